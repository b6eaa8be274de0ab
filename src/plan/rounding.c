/* rounding.c: finds programs that print integers which were rounded from floats.
 *
 * The least reordering changes some of those by one. In a stream of samples that is one more rounding error, but
 * printed integers are read and compared as they stand, and printing takes longer than exact arithmetic does. */
#include "plan/steps.h"

#include "kernel/walk.h"

typedef struct {
    bool rounds, prints_ints;
} Findings;

static void note_rounding(void *findings, const Expr *expr) {
    ((Findings *)findings)->rounds |= expr->op == OP_CONVERT && expr->type == SCALAR_INT;
}

static void note_stmt(void *findings, Stmt *stmt) {
    walk_own_exprs(stmt, note_rounding, findings);
    for (int i = 0; i < stmt->part_count; i++)
        ((Findings *)findings)->prints_ints |=
            stmt->parts[i].kind == PRINT_NUMBER && stmt->parts[i].value->type == SCALAR_INT;
}

const Node *printer_of_rounded_floats(const Graph *graph) {
    /* By node: it or something upstream of it rounds. */
    bool *rounded = NEW_ARRAY(graph->arena, bool, graph->nodes->len);
    EACH_IN(Node, node, graph->nodes) {
        Findings findings = {0};
        if (node_kernel(node))
            walk_stmts(&node_kernel(node)->work.body, note_stmt, &findings);
        EACH_IN(Channel, channel, node->inputs)
            findings.rounds |= rounded[channel->from.node->index];
        if (findings.rounds && findings.prints_ints)
            return node;
        rounded[node->index] = findings.rounds;
    }
    return NULL;
}
