/* stream.c: building and printing stream trees. */
#include "stream/stream.h"

Stream *stream_new(Arena *arena, StreamKind kind, const char *name, Loc loc, ItemType input, ItemType output) {
    Stream stream = {.kind = kind, .name = name, .loc = loc, .input = input, .output = output};
    stream.children = arena_list(arena);
    stream.notes = arena_list(arena);
    stream.split_loc = stream.join_loc = loc;
    return CLONE(arena, Stream, &stream);
}

Stream *stream_child(const Stream *stream, guint index) {
    return g_ptr_array_index(stream->children, index);
}

Stream *stream_pipeline(Arena *arena, const GPtrArray *streams, guint first, guint count) {
    Stream *head = streams->pdata[first], *tail = streams->pdata[first + count - 1];
    if (count == 1)
        return head;
    const char *name = g_str_equal(head->name, tail->name)
                           ? head->name
                           : arena_printf(arena, "%.40s to %.40s", head->name, tail->name);
    Stream *pipeline = stream_new(arena, STREAM_PIPELINE, name, head->loc, head->input, tail->output);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(pipeline->children, streams->pdata[first + i]);
    return pipeline;
}

void stream_list_stages(Stream *stream, GPtrArray *stages) {
    if (stream->kind == STREAM_PIPELINE) {
        EACH_IN(Stream, child, stream->children)
            stream_list_stages(child, stages);
    } else if (stream->kind != STREAM_WIRE || stream->item_cells) {
        g_ptr_array_add(stages, stream);
    }
}

int64_t total_weight(const int64_t *weights, guint count) {
    int64_t total = 0;
    for (guint i = 0; i < count; i++)
        total += weights[i];
    return total;
}

int stream_filters(const Stream *stream) {
    if (stream->fusion)
        return stream->fusion->filters;
    int filters = stream->children->len == 0 && stream->kind != STREAM_WIRE;
    EACH_IN(Stream, child, stream->children)
        filters += stream_filters(child);
    return filters;
}

void stream_walk(Stream *stream, void (*visit)(void *context, Stream *stream), void *context) {
    visit(context, stream);
    EACH_IN(Stream, child, stream->children)
        stream_walk(child, visit, context);
}

void stream_note(Arena *arena, Stream *stream, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *note = arena_adopt(arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    if (!g_ptr_array_find_with_equal_func(stream->notes, note, g_str_equal, NULL))
        g_ptr_array_add(stream->notes, note);
}

static void print_weights(GString *text, const char *label, const int64_t *weights, guint count) {
    g_string_append(text, label);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, " %" G_GINT64_FORMAT, weights[i]);
}

static void print_tree(GString *text, const Stream *stream, bool kernels, int depth) {
    static const char *const kinds[] = {"filter", "routine",  "wire",      "reader",
                                        "writer", "pipeline", "splitjoin", "feedbackloop"};
    g_string_append_printf(text, "%*s%s->%s %s %s", 2 * depth, "", stream->input.name, stream->output.name,
                           kinds[stream->kind], stream->name);
    if (stream->split) {
        print_weights(text, stream->duplicate ? ", duplicate" : ", split", stream->split, stream->children->len);
        print_weights(text, ", join", stream->join, stream->children->len);
    }
    if (stream->item_cells)
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " cells to start", stream->item_cells);
    g_string_append_c(text, '\n');
    if (kernels && stream->kernel)
        kernel_print(text, stream->kernel);
    EACH_IN(Stream, child, stream->children)
        print_tree(text, child, kernels, depth + 1);
}

void stream_print(GString *text, const Stream *stream, bool kernels) {
    print_tree(text, stream, kernels, 0);
}
