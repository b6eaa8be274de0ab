/* dot.c: the graph as written and as run, side by side, for Graphviz. */
#include "report/explain.h"

#include "report/boxes.h"

#include <inttypes.h>

const char *dot_quoted(Arena *arena, const char *text) {
    GString *label = g_string_append(arena_string(arena), text);
    g_string_replace(label, "\\", "\\\\", 0);
    g_string_replace(label, "\"", "\\\"", 0);
    g_string_replace(label, "; ", "\n", 0);
    g_string_replace(label, "\n", "\\n", 0);
    return arena_printf(arena, "\"%s\"", label->str);
}

static void write_node(Arena *arena, GString *text, const Plan *plan, const Graph *graph, const Node *node) {
    const char *label = node->stream ? node_name(node) : node_description(arena, node);
    if (node->kind <= NODE_ROUTINE)
        label = arena_printf(arena, "%s\n%s\n%s", label, explain_rates(arena, node),
                             graph == plan->graph ? explain_form(arena, plan, node)
                                                  : arena_printf(arena, "steady state %" PRId64, node->steady));
    g_string_append_printf(text, "    %s%d [label=%s, shape=%s];\n", graph == plan->graph ? "run" : "written",
                           node->index, dot_quoted(arena, label), node->kind <= NODE_ROUTINE ? "box" : "ellipse");
}

static void write_graph(Arena *arena, GString *text, const Plan *plan, const Graph *graph) {
    const char *prefix = graph == plan->graph ? "run" : "written";
    g_string_append_printf(text, "  subgraph cluster_%s {\n    label=\"as %s\";\n", prefix, prefix);
    EACH_IN(Node, node, graph->nodes)
        write_node(arena, text, plan, graph, node);
    EACH_IN(Channel, channel, graph->channels) {
        const char *label = channel->cell_count ? arena_printf(arena, "%s\n%" PRId64 " to start", channel->type.name,
                                                               channel->cell_count / channel->type.width)
                                                : channel->type.name;
        g_string_append_printf(text, "    %s%d -> %s%d [label=%s%s];\n", prefix, channel->from.node->index, prefix,
                               channel->to.node->index, dot_quoted(arena, label),
                               channel->back ? ", constraint=false" : "");
    }
    g_string_append(text, "  }\n");
}

const char *explain_dot(Arena *arena, const Plan *plan, const char *more) {
    GString *text = arena_string(arena);
    g_string_append_printf(text, "digraph %s {\n", dot_quoted(arena, plan->program->top->name));
    write_graph(arena, text, plan, plan->written);
    write_graph(arena, text, plan, plan->graph);
    return arena_printf(arena, "%s%s}\n", text->str, more);
}
