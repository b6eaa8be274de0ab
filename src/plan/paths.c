/* paths.c: the longest path through a run of nodes, by any measure. */
#include "plan/steps.h"

int64_t longest_path(const Plan *plan, int first, int last, PathStep *step, const void *context) {
    int64_t *lengths = NEW_ARRAY(plan->arena, int64_t, last - first + 1), longest = 0;
    for (int i = first; i <= last; i++) {
        const Node *node = graph_node(plan->graph, (guint)i);
        int64_t length = step(plan, context, node, NULL, 0);
        EACH_IN(Channel, channel, node->inputs) {
            const int from = channel->from.node->index;
            const int64_t through =
                from >= first && !channel->back ? step(plan, context, node, channel, lengths[from - first]) : 0;
            length = MAX(length, through);
        }
        lengths[i - first] = length;
        longest = MAX(longest, length);
    }
    return longest;
}
