/* linear.c: what the linear optimiser did, a paragraph for each region. */
#include "report/explain.h"

#include "linear/linear.h"

#include <inttypes.h>

typedef struct {
    GPtrArray *names;
    GHashTable *counts;
} Roll;

static void count_filter(void *context, Stream *stream) {
    Roll *roll = context;
    if (stream->kind != STREAM_FILTER)
        return;
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(roll->counts, stream->name));
    if (count == 0)
        g_ptr_array_add(roll->names, (char *)stream->name);
    g_hash_table_insert(roll->counts, (char *)stream->name, GUINT_TO_POINTER(count + 1));
}

const char *explain_filters(Arena *arena, Stream *stream) {
    Roll roll = {arena_list(arena), arena_table(arena, g_str_hash, g_str_equal)};
    stream_walk(stream, count_filter, &roll);
    GString *text = arena_string(arena);
    EACH_IN(char, name, roll.names) {
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(roll.counts, name));
        g_string_append_printf(text, "%s%s%s", text->len ? ", " : "",
                               count > 1 ? arena_printf(arena, "%u times ", count) : "", name);
    }
    return text->len ? text->str : "none";
}

static const char *region_text(Arena *arena, const LinearRegion *region) {
    const char *delay =
        region->delay ? arena_printf(arena, ", and %" PRId64 " cells of delay on its tape", region->delay) : "";
    return arena_printf(arena,
                        "  %s\n"
                        "    filters: %s\n"
                        "    states: %" PRId64 " before, %" PRId64 " after%s\n"
                        "    FLOPs an output: %.6g before, %.6g after\n"
                        "    form: %s\n"
                        "    predicted error: %.0f dB\n",
                        region->written->name, explain_filters(arena, region->written), region->states_before,
                        region->states_after, delay, region->flops_before, region->flops_after, region->form,
                        region->error_db);
}

void explain_linear(Arena *arena, const Plan *plan, GString *text) {
    const GPtrArray *regions = plan->linear_regions;
    if (regions->len)
        g_string_append(text, "\nLinear regions\n");
    for (guint i = 0, count; i < regions->len; i += count) {
        const char *paragraph = region_text(arena, regions->pdata[i]);
        count = 1;
        while (i + count < regions->len && g_str_equal(paragraph, region_text(arena, regions->pdata[i + count])))
            count++;
        g_string_append(text, paragraph);
        if (count > 1)
            g_string_append_printf(text, "  ... and %u more like it\n", count - 1);
    }
}
