/* page_graphs.c: the graph as written and as run, laid out by Graphviz and coloured by the page's own style. */
#include "report/sections.h"

#include "base/files.h"
#include "base/process.h"
#include "report/drawing.h"
#include "report/explain.h"

#include <inttypes.h>
#include <math.h>

enum { LINE_LENGTH = 42, HEAT_LEVELS = 5 };

/* A drawing may shrink so far to fit its column, and then scrolls. */
static const double least_scale = 0.7, pixels_a_point = 4.0 / 3;

static const char *wrapped(Arena *arena, const char *words) {
    char *text = arena_printf(arena, "%s", words), *line = text, *space = NULL;
    for (char *at = text; *at; at++) {
        if (*at == ';')
            line = at + 1;
        else if (*at == ' ')
            space = at;
        if (at - line > LINE_LENGTH && space > line) {
            *space = '\n';
            line = space;
        }
    }
    return text;
}

/* The box that holds its time: its own, unless it is tied to nodes before it. */
static const Box *timed_box(const Report *report, const Box *box) {
    int first = box->first->index;
    while (report->plan->tasks[first].tied)
        first--;
    return report->run.of_node[first];
}

/* `report` is NULL unless the box is to show its time. */
static void write_box(Arena *arena, GString *dot, const Box *box, const Report *report) {
    const Box *timed = report ? timed_box(report, box) : NULL;
    const double share = timed ? box_share(report, timed) : 0;
    const bool filter = box->first->kind <= NODE_ROUTINE;
    GString *label = arena_string(arena);
    if (box->nodes->len > 1)
        g_string_append_printf(label, "%u × ", box->nodes->len);
    g_string_append_printf(label, "%.90s", node_name(box->first));
    if (share >= 0.0005)
        g_string_append_printf(label, " · %s%.1f%%",
                               timed != box || tied_followers(report, box->first) ? "part of " : "", 100 * share);
    if (filter)
        g_string_append_printf(label, "\n%s", wrapped(arena, box->detail));
    g_string_append_printf(dot, "n%u [label=%s, class=\"%s heat%d\"%s];\n", box->index, dot_quoted(arena, label->str),
                           filter ? "filter" : "plumbing", (int)round(sqrt(share) * HEAT_LEVELS),
                           box->nodes->len > 1 ? ", peripheries=2" : "");
}

/* Boxes past the limit are all one. */
static void write_edges(Arena *arena, GString *dot, const Graph *graph, const Boxes *boxes) {
    GHashTable *drawn = arena_table(arena, g_str_hash, g_str_equal);
    EACH_IN(Channel, channel, graph->channels) {
        const guint from = MIN(boxes->of_node[channel->from.node->index]->index, MOST_DRAWN_BOXES);
        const guint to = MIN(boxes->of_node[channel->to.node->index]->index, MOST_DRAWN_BOXES);
        char *edge = arena_printf(arena, "n%u -> n%u", from, to);
        if (from == to || !g_hash_table_add(drawn, edge))
            continue;
        const char *held = channel->cell_count ? arena_printf(arena, ", %" PRId64 " to start",
                                                              channel->cell_count / channel->type.width)
                                               : "";
        const bool typed = !node_is_router(channel->from.node) || channel->from.node->outputs->len == 1;
        const char *label = typed || *held ? arena_printf(arena, "  %.40s%s", channel->type.name, held) : "";
        g_string_append_printf(dot, "%s [label=%s%s];\n", edge, dot_quoted(arena, label),
                               channel->back ? ", constraint=false, style=dashed" : "");
    }
}

GString *dot_begin(Arena *arena, const char *id) {
    GString *dot = arena_string(arena);
    g_string_append_printf(dot, "digraph %s {\nid=%s;\n%s", id, id,
                           "bgcolor=transparent; ranksep=0.12; nodesep=0.2; nslimit=20;\n"
                           "node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=10, height=0.25, "
                           "margin=\"0.16,0.05\"];\nedge [fontname=Helvetica, fontsize=8, arrowsize=0.6];\n");
    return dot;
}

static const char *dot_text(Arena *arena, const char *id, const Graph *graph, const Boxes *boxes, const Report *timed) {
    GString *dot = dot_begin(arena, id);
    guint left_out = 0;
    EACH_IN(Box, box, boxes->list) {
        if (box->index < MOST_DRAWN_BOXES)
            write_box(arena, dot, box, timed);
        else
            left_out += box->nodes->len;
    }
    if (left_out)
        g_string_append_printf(dot, "n%d [label=\"%u more nodes, past the limit of %d boxes\", class=plumbing];\n",
                               MOST_DRAWN_BOXES, left_out, MOST_DRAWN_BOXES);
    write_edges(arena, dot, graph, boxes);
    return g_string_append(dot, "}\n")->str;
}

const char *dot_as_written(Arena *arena, const Plan *plan) {
    const Boxes boxes = boxes_of(arena, plan, plan->written);
    return dot_text(arena, "written", plan->written, &boxes, NULL);
}

/* The <svg> element alone, or NULL. */
static const char *lay_out(Arena *arena, Diags *diags, const Workspace *workspace, const char *dot) {
    const char *source = workspace_path(workspace, "graph.dot"), *drawing = workspace_path(workspace, "graph.svg");
    const char *const words[] = {"dot", "-Tsvg", "-o", drawing, source};
    GPtrArray *arguments = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(arguments, (char *)words[i]);
    if (!file_write(diags, source, dot, strlen(dot), FILE_MODE_PRIVATE))
        return NULL;
    const ProcessResult *result = workspace_run(workspace, arguments);
    if (!result) {
        diag_note(diags, (Loc){0}, "--html needs the program 'dot', which comes with Graphviz");
        return NULL;
    }
    GBytes *bytes = result->succeeded ? file_read(arena, diags, drawing) : NULL;
    const char *svg = bytes ? strstr(g_bytes_get_data(bytes, NULL), "<svg width=\"") : NULL;
    if (!svg)
        diag_error(diags, (Loc){0}, "Graphviz's 'dot' did not draw the graph: %s", result->output);
    return svg;
}

bool write_drawing(Arena *arena, Diags *diags, GString *page, const char *dot) {
    Workspace *workspace = workspace_open(arena, diags);
    if (!workspace)
        return false;
    const char *svg = lay_out(arena, diags, workspace, dot);
    workspace_close(workspace);
    if (!svg)
        return false;
    const double pixels = pixels_a_point * g_ascii_strtod(strchr(svg, '"') + 1, NULL);
    g_string_append_printf(page, "<div class=drawing><div style=\"min-width:%.0fpx\">%s</div></div>",
                           least_scale * pixels, svg);
    return true;
}

static bool write_graph(const Report *report, GString *page, bool run) {
    const Graph *graph = run ? report->plan->graph : report->plan->written;
    const Report *timed = run && report->timing.seconds ? report : NULL;
    const char *name = run ? "run" : "written";
    html(page, "<figure class=card><figcaption><b>As %s</b> %u node%s%s</figcaption>\n", name, graph->nodes->len,
         graph->nodes->len == 1 ? "" : "s", timed ? ", shaded by their share of the time" : "");
    const bool drawn =
        write_drawing(report->arena, report->diags, page,
                      dot_text(report->arena, name, graph, run ? &report->run : &report->written, timed));
    html(page, "</figure>\n");
    return drawn;
}

bool write_graphs(const Report *report, GString *page) {
    html(page, "<section id=graphs><h2>The graph</h2>\n<div class=pair>");
    const bool drawn = write_graph(report, page, false) && write_graph(report, page, true);
    html(page, "</div></section>\n");
    return drawn;
}
