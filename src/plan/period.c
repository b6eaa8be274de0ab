/* period.c: finds whether a program can be started afresh at a later place in its input and give the same bits. */
#include "plan/steps.h"

#include "base/integers.h"
#include "stream/rates.h"

enum { MOST_PERIOD_ITEMS = 1 << 22 };

/* A slice cannot be kept short of a long firing that nobody needs. */
static bool forgets_all(const Plan *plan) {
    bool forgets = plan->one_way && !plan->why_one_thread && plan->inputs->len == 1 && plan->outputs->len == 1;
    EACH_IN(Node, node, plan->graph->nodes)
        forgets &= plan->tasks[node->index].component >= 0 && !plan->tasks[node->index].uneven &&
                   (node->kind > NODE_ROUTINE || plan->tasks[node->index].divisible);
    return forgets;
}

/* The fewest steady states after which every quantum has ended; 0 if they are too many. */
static int64_t steady_states_in_period(const Plan *plan) {
    int64_t states = 1;
    EACH_IN(Node, node, plan->graph->nodes) {
        int64_t quantum = MAX(plan->tasks[node->index].quantum, 1);
        int64_t own = quantum / greatest_common_divisor(quantum, node->steady);
        states = states / greatest_common_divisor(states, own) * own;
        if (states > MOST_PERIOD_ITEMS || node->steady > MOST_PERIOD_ITEMS)
            return 0;
    }
    return states;
}

static int64_t initial_cells(const Channel *channel) {
    return channel->cell_count;
}

static int64_t peeked_cells(const Channel *channel) {
    return MAX(channel->to.peek - channel->to.rate, 0);
}

typedef struct {
    int64_t states; /* in a period */
    int64_t (*cells)(const Channel *);
} Reach;

/* In steady states. A quantum spreads whatever reaches it over a whole period. */
static int64_t add_reach(const Plan *plan, const void *context, const Node *node, const Channel *channel,
                         int64_t before) {
    const Reach *reach = context;
    const int64_t own = channel ? divide_up(reach->cells(channel), MAX(node->steady * channel->to.rate, 1)) : 0;
    return plan->tasks[node->index].quantum ? divide_up(before + own, reach->states) * reach->states : before + own;
}

/* The periods over which some cells of each channel make themselves felt, along the longest path. */
static int64_t reach_in_periods(const Plan *plan, int64_t states, int64_t (*cells)(const Channel *)) {
    return divide_up(longest_path(plan, 0, (int)plan->graph->nodes->len - 1, add_reach, &(Reach){states, cells}),
                     states);
}

Period find_period(const Plan *plan) {
    int64_t states = forgets_all(plan) ? steady_states_in_period(plan) : 0;
    if (states == 0)
        return (Period){0};
    Period period = {states * ((Node *)plan->inputs->pdata[0])->steady,
                     states * ((Node *)plan->outputs->pdata[0])->steady, reach_in_periods(plan, states, initial_cells),
                     reach_in_periods(plan, states, peeked_cells)};
    /* A warm-up shows filters items that the true run never has. */
    return MAX(period.inputs, period.outputs) > MOST_PERIOD_ITEMS || (period.warm_up && plan_may_fail(plan))
               ? (Period){0}
               : period;
}
