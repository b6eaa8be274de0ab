/* loop_page.c: a page with each loop's stages against its source lines, beside the graph of its components. */
#include "report/loops.h"

#include "base/embedded.h"
#include "report/drawing.h"
#include "report/explain.h"
#include "report/sections.h"

enum { MOST_DRAWN_COMPONENTS = 60, MOST_LABEL_LINES = 4 };

static const double least_share = 0.005;

/* ---- The graph ---- */

static const char *component_label(Arena *arena, const LoopOutline *loop, const ComponentOutline *component) {
    GString *label = arena_string(arena);
    g_string_append_printf(label, "%.0f%%", 100 * component->share);
    if (loop->form != FORM_SERIAL)
        g_string_append_printf(label, ", stage %d", component->stage + 1);
    const guint count = component->lines ? component->lines->len : 0;
    for (guint i = 0; i < MIN(count, MOST_LABEL_LINES); i++)
        g_string_append_printf(label, "\n%s",
                               shown_text(arena, place_text(arena, g_array_index(component->lines, Loc, i))));
    if (count > MOST_LABEL_LINES)
        g_string_append_printf(label, "\nand %u more", count - MOST_LABEL_LINES);
    g_string_replace(label, "&", "&amp;", 0); /* Graphviz reads entities */
    return dot_quoted(arena, label->str);
}

static int heavier_first(const void *first, const void *second) {
    const ComponentOutline *one = *(ComponentOutline *const *)first, *other = *(ComponentOutline *const *)second;
    return one->is_carried != other->is_carried ? other->is_carried - one->is_carried
                                                : (one->share < other->share) - (one->share > other->share);
}

/* One that is only the compiler's bookkeeping has no line, and next to no work. */
static bool is_worth_drawing(const ComponentOutline *component) {
    return component->is_carried || component->share >= least_share || (component->lines && component->lines->len);
}

/* Of too many, those are drawn that are carried or heaviest. */
static GHashTable *choose_components(Arena *arena, const GPtrArray *components) {
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, (GPtrArray *)components, NULL, NULL);
    g_ptr_array_sort(ranked, heavier_first);
    GHashTable *drawn = arena_table(arena, NULL, NULL);
    EACH_IN(ComponentOutline, component, ranked)
        if (is_worth_drawing(component) && g_hash_table_size(drawn) < MOST_DRAWN_COMPONENTS)
            g_hash_table_add(drawn, component);
    return drawn;
}

/* An edge goes on through components that are not drawn. */
static void write_edges(GString *dot, const GPtrArray *components, GHashTable *drawn, guint from) {
    g_autofree bool *reached = g_new0(bool, components->len);
    for (guint i = from; i < components->len; i++) {
        const ComponentOutline *component = components->pdata[i];
        if (reached[i] && g_hash_table_contains(drawn, component))
            g_string_append_printf(dot, "n%u -> n%u;\n", from, i);
        else if (reached[i] || i == from)
            for (guint k = 0; component->successors && k < component->successors->len; k++)
                reached[g_array_index(component->successors, int, k)] = true;
    }
}

static const char *component_graph(Arena *arena, const LoopOutline *loop, GHashTable *drawn, guint index) {
    GString *dot = dot_begin(arena, arena_printf(arena, "components%u", index));
    for (guint i = 0; i < loop->components->len; i++) {
        const ComponentOutline *component = loop->components->pdata[i];
        if (!g_hash_table_contains(drawn, component))
            continue;
        const char *colour = loop->form != FORM_SERIAL
                                 ? arena_printf(arena, "team c%d", component->stage % PAGE_COLOURS)
                             : component->is_carried ? "heat3"
                                                     : "heat0";
        g_string_append_printf(dot, "n%u [label=%s, class=\"filter %s\"];\n", i,
                               component_label(arena, loop, component), colour);
        if (component->is_carried)
            g_string_append_printf(dot, "n%u -> n%u;\n", i, i);
        write_edges(dot, loop->components, drawn, i);
    }
    return g_string_append(dot, "}\n")->str;
}

static bool write_components(Arena *arena, Diags *diags, GString *page, const LoopOutline *loop, guint index) {
    const guint count = loop->components ? loop->components->len : 0;
    if (!count)
        return true;
    GHashTable *chosen = choose_components(arena, loop->components);
    const guint shown = g_hash_table_size(chosen);
    html(page,
         "<figure class=card><figcaption><b>%s%u component%s</b> One that points to itself waits for the iteration "
         "before.</figcaption>\n",
         shown < count ? arena_printf(arena, "%u of ", shown) : "", count, count == 1 ? "" : "s");
    const bool drawn = write_drawing(arena, diags, page, component_graph(arena, loop, chosen, index));
    html(page, "</figure>\n");
    return drawn;
}

/* ---- The plan ---- */

static void write_line(Arena *arena, GString *page, const char *label, Loc loc) {
    if (loc.source)
        html(page, "<tr><th><small>%s%s</small><td class=\"wide quote\">%s\n", label,
             shown_text(arena, place_text(arena, loc)), quoted_line(arena, loc));
}

static void write_stage(Arena *arena, GString *page, const StageOutline *stage, guint index) {
    html(page, "<p class=\"legend stage\"><i class=c%u></i><b>Stage %u</b> %s, %.0f%% of the work</p>\n<table>\n",
         index % PAGE_COLOURS, index + 1, stage_traits(arena, stage), 100 * stage->share);
    for (guint i = 0; stage->lines && i < stage->lines->len; i++)
        write_line(arena, page, "", g_array_index(stage->lines, Loc, i));
    html(page, "</table>\n");
}

static void write_plan(Arena *arena, GString *page, const LoopOutline *loop) {
    html(page, "<div class=\"card plan\"><h3>%s</h3>\n<table>\n", loop_verdict(arena, loop));
    write_line(arena, page, cause_has_two_lines(loop) ? "from " : "at ", loop->from);
    if (cause_has_two_lines(loop))
        write_line(arena, page, "to ", loop->to);
    html(page, "</table>\n");
    for (guint i = 0; loop->stages && i < loop->stages->len; i++)
        write_stage(arena, page, loop->stages->pdata[i], i);
    html(page, "<ul>\n");
    for (guint i = 0; loop->notes && i < loop->notes->len; i++)
        html(page, "<li>%s\n", shown_text(arena, loop->notes->pdata[i]));
    html(page, "</ul></div>\n");
}

const char *loops_page(Arena *arena, Diags *diags, const char *title, const LoopAccount *account) {
    GString *page = g_string_append(arena_string(arena), embedded_file("report_head.html")->data);
    html(page, "<title>%s: weir explain</title>\n<header><h1>%s</h1><p class=aside>%s</p></header>\n",
         shown_text(arena, title), shown_text(arena, title), loops_summary(arena, account));
    const GPtrArray *shown = loops_shown(arena, account);
    for (guint i = 0; i < shown->len; i++) {
        const LoopOutline *loop = shown->pdata[i];
        html(page, "<section id=loop%u><h2>%s <small>about %.0f%% of the time</small></h2>\n<div class=pair>", i + 1,
             loop_title(arena, loop), 100 * loop->share);
        write_plan(arena, page, loop);
        if (!write_components(arena, diags, page, loop, i + 1))
            return NULL;
        html(page, "</div></section>\n");
    }
    return page->str;
}
