/* loops.c: the loops' outlines as text and as JSON. */
#include "report/loops.h"

#include <string.h>

enum { MOST_SERIAL_LOOPS = 20, MOST_STAGE_LINES = 24, LONGEST_LINE = 100 };

static const double least_share = 0.01;
static const char *const form_names[] = {
    [FORM_SERIAL] = "serial",   [FORM_DOALL] = "DOALL",       [FORM_DSWP] = "DSWP",
    [FORM_PS_DSWP] = "PS-DSWP", [FORM_DOACROSS] = "DOACROSS",
};

const char *shown_text(Arena *arena, const char *text) {
    char *shown = arena_adopt(arena, g_utf8_make_valid(text ? text : "", -1), g_free), *end = shown;
    for (const char *at = shown; *at; at++)
        if (!g_ascii_iscntrl(*at) || g_ascii_isspace(*at))
            *end++ = g_ascii_isspace(*at) ? ' ' : *at;
    *end = 0;
    return shown;
}

const char *quoted_line(Arena *arena, Loc loc) {
    const char *line = loc.source ? loc.source->text : NULL;
    for (int i = 1; line && i < loc.line; i++)
        line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    if (!line)
        return "";
    const char *text = shown_text(arena, g_strstrip(arena_printf(arena, "%.*s", (int)strcspn(line, "\n"), line)));
    if (g_utf8_strlen(text, -1) <= LONGEST_LINE)
        return text;
    return arena_printf(arena, "%.*s...", (int)(g_utf8_offset_to_pointer(text, LONGEST_LINE) - text), text);
}

static const char *line_name(Arena *arena, Loc loc) {
    return arena_printf(arena, "%s:%d", shown_text(arena, loc.source->path), loc.line);
}

static guint count_loops(const LoopAccount *account) {
    return account->loops ? account->loops->len : 0;
}

GPtrArray *loops_shown(Arena *arena, const LoopAccount *account) {
    GPtrArray *shown = arena_list(arena);
    for (guint i = 0, serial = 0; i < count_loops(account); i++) {
        LoopOutline *loop = account->loops->pdata[i];
        if (loop->form != FORM_SERIAL || ((i == 0 || loop->share >= least_share) && serial++ < MOST_SERIAL_LOOPS))
            g_ptr_array_add(shown, loop);
    }
    return shown;
}

static guint count_parallel(const LoopAccount *account) {
    guint count = 0;
    for (guint i = 0; i < count_loops(account) && !account->why_serial; i++)
        count += ((LoopOutline *)account->loops->pdata[i])->form != FORM_SERIAL;
    return count;
}

const char *loops_summary(Arena *arena, const LoopAccount *account) {
    const guint all = count_loops(account), parallel = count_parallel(account);
    const guint left_out = all - loops_shown(arena, account)->len;
    if (account->why_serial)
        return arena_printf(arena, "The whole program stays serial, since %s.", shown_text(arena, account->why_serial));
    if (!all)
        return "The program has no loop that is worth running in parallel.";
    return arena_printf(arena, "Parallel loops: %u of the %u considered.%s", parallel, all,
                        left_out ? arena_printf(arena, " Not shown: %u of the cooler serial ones.", left_out) : "");
}

const char *loop_title(Arena *arena, const LoopOutline *loop) {
    return arena_printf(arena, "%s in %s", loop->loc.source ? line_name(arena, loop->loc) : "A loop",
                        shown_text(arena, loop->function));
}

const char *loop_verdict(Arena *arena, const LoopOutline *loop) {
    if (loop->form == FORM_SERIAL)
        return loop->why ? arena_printf(arena, "serial: %s", shown_text(arena, loop->why)) : "serial";
    return arena_printf(arena, "%s, an estimated %.1fx on %d cores", form_names[loop->form], loop->speed_up,
                        PLANNED_CORES);
}

bool cause_has_two_lines(const LoopOutline *loop) {
    const Loc from = loop->from, to = loop->to;
    return to.source && (!from.source || from.line != to.line || !g_str_equal(from.source->path, to.source->path));
}

const char *stage_traits(Arena *arena, const StageOutline *stage) {
    return arena_printf(arena, "%s%s%s", stage->is_parallel ? "parallel" : "sequential",
                        stage->guesses ? ", speculative" : "", stage->is_pinned ? ", on the loop's own thread" : "");
}

/* ---- Text ---- */

static void write_line(Arena *arena, GString *text, const char *label, Loc loc) {
    if (loc.source)
        g_string_append_printf(text, "    %s%-16s %s\n", label, line_name(arena, loc), quoted_line(arena, loc));
}

static void write_stage(Arena *arena, GString *text, const StageOutline *stage, guint index) {
    g_string_append_printf(text, "  stage %u: %s, %.0f%% of the work\n", index + 1, stage_traits(arena, stage),
                           100 * stage->share);
    const guint count = stage->lines ? stage->lines->len : 0;
    for (guint i = 0; i < MIN(count, MOST_STAGE_LINES); i++)
        write_line(arena, text, "", g_array_index(stage->lines, Loc, i));
    if (count > MOST_STAGE_LINES)
        g_string_append_printf(text, "    and %u more\n", count - MOST_STAGE_LINES);
}

const char *loops_text(Arena *arena, const LoopAccount *account) {
    GString *text = arena_string(arena);
    g_string_append_printf(text, "%s\n", loops_summary(arena, account));
    const GPtrArray *shown = loops_shown(arena, account);
    EACH_IN(LoopOutline, loop, shown) {
        g_string_append_printf(text, "\n%s, about %.0f%% of the time\n  %s\n", loop_title(arena, loop),
                               100 * loop->share, loop_verdict(arena, loop));
        write_line(arena, text, cause_has_two_lines(loop) ? "from " : "at ", loop->from);
        if (cause_has_two_lines(loop))
            write_line(arena, text, "to   ", loop->to);
        for (guint i = 0; loop->stages && i < loop->stages->len; i++)
            write_stage(arena, text, loop->stages->pdata[i], i);
        for (guint i = 0; loop->notes && i < loop->notes->len; i++)
            g_string_append_printf(text, "  note: %s\n", shown_text(arena, loop->notes->pdata[i]));
    }
    return text->str;
}

/* ---- JSON ---- */

static json_t *text_figure(Arena *arena, const char *text) {
    return text ? json_string(shown_text(arena, text)) : json_null();
}

static json_t *place_figure(Arena *arena, Loc loc) {
    return loc.source ? json_pack("{s:o,s:i}", "file", text_figure(arena, loc.source->path), "line", loc.line)
                      : json_null();
}

static json_t *line_figures(Arena *arena, const GArray *lines) {
    json_t *list = json_array();
    for (guint i = 0; lines && i < lines->len; i++)
        if (g_array_index(lines, Loc, i).source)
            json_array_append_new(list, place_figure(arena, g_array_index(lines, Loc, i)));
    return list;
}

static json_t *stage_figures(Arena *arena, const void *item) {
    const StageOutline *stage = item;
    return json_pack("{s:b,s:b,s:b,s:o?,s:o}", "parallel", stage->is_parallel, "pinned", stage->is_pinned,
                     "speculative", stage->guesses, "share", json_real(stage->share), "lines",
                     line_figures(arena, stage->lines));
}

static json_t *component_figures(Arena *arena, const void *item) {
    const ComponentOutline *component = item;
    json_t *successors = json_array();
    for (guint i = 0; component->successors && i < component->successors->len; i++)
        json_array_append_new(successors, json_integer(g_array_index(component->successors, int, i)));
    return json_pack("{s:i,s:b,s:o?,s:o,s:o}", "stage", component->stage, "carried", component->is_carried, "share",
                     json_real(component->share), "lines", line_figures(arena, component->lines), "successors",
                     successors);
}

static json_t *note_figure(Arena *arena, const void *item) {
    return text_figure(arena, item);
}

static json_t *list_figures(Arena *arena, const GPtrArray *items, json_t *(*figure)(Arena *, const void *)) {
    json_t *list = json_array();
    for (guint i = 0; items && i < items->len; i++)
        json_array_append_new(list, figure(arena, items->pdata[i]));
    return list;
}

static json_t *loop_figures(Arena *arena, const void *item) {
    const LoopOutline *loop = item;
    return json_pack("{s:o,s:o,s:o?,s:s,s:o?,s:o,s:o,s:o,s:o,s:o,s:o}", "function", text_figure(arena, loop->function),
                     "at", place_figure(arena, loop->loc), "share", json_real(loop->share), "form",
                     form_names[loop->form], "speed_up", json_real(loop->speed_up), "stages",
                     list_figures(arena, loop->stages, stage_figures), "components",
                     list_figures(arena, loop->components, component_figures), "notes",
                     list_figures(arena, loop->notes, note_figure), "why", text_figure(arena, loop->why), "from",
                     place_figure(arena, loop->from), "to", place_figure(arena, loop->to));
}

json_t *loops_figures(Arena *arena, const LoopAccount *account) {
    return json_pack("{s:i,s:o,s:o}", "parallel_loops", (int)count_parallel(account), "why_serial",
                     text_figure(arena, account->why_serial), "loops",
                     list_figures(arena, account->loops, loop_figures));
}
