/* period.c: finds whether a program can be started afresh at a later place in its input and give the same bits. */
#include "plan/steps.h"

#include "base/integers.h"
#include "stream/rates.h"

enum { MOST_PERIOD_ITEMS = 1 << 22 };

/* A slice cannot be kept short of a firing that never ends. */
static bool forgets_all(const Plan *plan) {
    bool forgets = plan->one_way && !plan->why_one_thread && plan->inputs->len == 1 && plan->outputs->len == 1;
    EACH_IN(Node, node, plan->graph->nodes)
        forgets &= plan->tasks[node->index].component >= 0 && !plan->tasks[node->index].spins &&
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

/* The periods over which some cells of each channel make themselves felt, along the longest path. */
static int64_t reach_in_periods(const Plan *plan, int64_t states, int64_t (*cells)(const Channel *)) {
    int64_t *reach = NEW_ARRAY(plan->arena, int64_t, plan->graph->nodes->len), most = 0;
    EACH_IN(Node, node, plan->graph->nodes) {
        int64_t *own = &reach[node->index];
        EACH_IN(Channel, channel, node->inputs)
            *own = MAX(*own, reach[channel->from.node->index] +
                                 divide_up(cells(channel), MAX(node->steady * channel->to.rate, 1)));
        if (plan->tasks[node->index].quantum)
            *own = divide_up(*own, states) * states;
        most = MAX(most, *own);
    }
    return divide_up(most, states);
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
