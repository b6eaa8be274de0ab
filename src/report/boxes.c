/* boxes.c: two nodes share a box if they look alike, and so does all that leads to them and all that follows them. */
#include "report/boxes.h"

#include "report/explain.h"

const char *node_name(const Node *node) {
    static const char *const names[] = {[NODE_READER] = "input",
                                        [NODE_WRITER] = "output",
                                        [NODE_DUPLICATE] = "duplicate",
                                        [NODE_SPLIT] = "split",
                                        [NODE_JOIN] = "join"};
    return node->stream && !node_is_router(node) ? node->stream->name : names[node->kind];
}

bool node_is_port(const Node *node) {
    return node->kind == NODE_READER || node->kind == NODE_WRITER;
}

/* The reasons that follow a form are for the notes. */
static const char *node_detail(Arena *arena, const Plan *plan, const Graph *graph, const Node *node) {
    if (node->kind > NODE_ROUTINE)
        return "";
    if (graph != plan->graph)
        return explain_rates(arena, node);
    const char *form = explain_form(arena, plan, node);
    return arena_printf(arena, "%s; %.*s", explain_rates(arena, node), (int)strcspn(form, ";"), form);
}

static guint number_of(GHashTable *numbers, const char *text) {
    if (!g_hash_table_contains(numbers, text))
        g_hash_table_insert(numbers, (char *)text, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, text));
}

/* By node: a number for its looks together with those of all that lies upstream, or downstream. */
static const guint *lineages(Arena *arena, const Graph *graph, const char *const *looks, bool upstream) {
    const guint count = graph->nodes->len;
    guint *lineage = NEW_ARRAY(arena, guint, count);
    GHashTable *numbers = arena_table(arena, g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        const Node *node = graph_node(graph, upstream ? i : count - 1 - i);
        const GPtrArray *channels = upstream ? node->inputs : node->outputs;
        GString *text = g_string_append(arena_string(arena), looks[node->index]);
        EACH_IN(Channel, channel, channels) {
            if (!channel->back)
                g_string_append_printf(text, " %u", lineage[(upstream ? channel->from : channel->to).node->index]);
        }
        lineage[node->index] = number_of(numbers, text->str);
    }
    return lineage;
}

static Boxes gather(Arena *arena, const Graph *graph, const char *const *looks, const char *const *details) {
    const guint *before = lineages(arena, graph, looks, true), *after = lineages(arena, graph, looks, false);
    GHashTable *numbers = arena_table(arena, g_str_hash, g_str_equal);
    Boxes boxes = {arena_list(arena), NEW_ARRAY(arena, Box *, graph->nodes->len)};
    EACH_IN(Node, node, graph->nodes) {
        const guint index = number_of(numbers, arena_printf(arena, "%u %u", before[node->index], after[node->index]));
        if (index == boxes.list->len)
            g_ptr_array_add(boxes.list,
                            CLONE(arena, Box, &((Box){index, node, arena_list(arena), details[node->index]})));
        Box *box = boxes.of_node[node->index] = boxes.list->pdata[index];
        g_ptr_array_add(box->nodes, node);
        if (!g_str_equal(box->detail, details[node->index]))
            box->detail = "of several sizes";
    }
    return boxes;
}

Boxes boxes_of(Arena *arena, const Plan *plan, const Graph *graph) {
    enum { MOST_EXACT_BOXES = 32 };
    const char **names = NEW_ARRAY(arena, const char *, graph->nodes->len);
    const char **details = NEW_ARRAY(arena, const char *, graph->nodes->len);
    const char **both = NEW_ARRAY(arena, const char *, graph->nodes->len);
    EACH_IN(Node, node, graph->nodes) {
        names[node->index] = node_name(node);
        details[node->index] = node_detail(arena, plan, graph, node);
        both[node->index] = arena_printf(arena, "%s\n%s\n", names[node->index], details[node->index]);
    }
    const Boxes exact = gather(arena, graph, both, details);
    return exact.list->len <= MOST_EXACT_BOXES ? exact : gather(arena, graph, names, details);
}
