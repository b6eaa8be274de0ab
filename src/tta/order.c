/* order.c: the order in which tasks claim resources: the longest path first, as far as the registers allow. */
#include "tta/attempt.h"

typedef struct {
    const Attempt *attempt;
    const GPtrArray *tasks;
    int *waiting;  /* by task: how many of its waits are not in the order yet; NONE once it is itself */
    int *priority; /* by task */
    int live;      /* values that would be in registers */
} Ordering;

/* Counts uses in `pending`, which is back at 0 when the order is complete. Returns how many values that starts or
 * ends. */
static int count_use(Value *value, int change) {
    bool was_live = value->now.pending;
    value->now.pending += change;
    return !value->is_constant && !value->is_guard && was_live != (value->now.pending != 0);
}

static int count_uses(const Task *task, int change) {
    int changed = task->guard ? count_use(task->guard, change) : 0;
    for (int i = 0; i < task->input_count; i++)
        changed += count_use(task->inputs[i], change);
    for (int i = 0; task->exit && i < task->exit->count; i++)
        changed += count_use(task->exit->handovers[i].value, change);
    return changed;
}

static int values_made(const Task *task) {
    int made = 0;
    for (int i = 0; i < task->output_count; i++)
        made += task->outputs[i]->now.pending && !task->outputs[i]->is_guard;
    return made;
}

static int growth(const Task *task) {
    if (task->exit)
        return 0;
    int ended = count_uses(task, -1);
    count_uses(task, 1);
    return values_made(task) - ended;
}

static void set_priorities(Ordering *ordering) {
    const Attempt *attempt = ordering->attempt;
    const Tactics *tactics = &attempt->tactics;
    bool speculates = attempt->board->features & FEATURE_SPECULATION;
    int *served_by = NEW_ARRAY(attempt->arena, int, ordering->tasks->len); /* splitting exits from there to the end */
    for (int i = (int)ordering->tasks->len, splits = 0; i-- > 0;) {
        const Task *task = ordering->tasks->pdata[i];
        splits += task->exit && (task->exit->odds > tactics->split_odds || !speculates);
        if (task->exit || !speculates)
            served_by[i] = splits;
        for (int j = 0; j < task->wait_count; j++)
            served_by[task->waits[j].task->index] = MAX(served_by[task->waits[j].task->index], served_by[i]);
        ordering->waiting[i] = task->wait_count;
        ordering->priority[i] = (MIN(served_by[i], 4000) << 18) +
                                MIN(4 * (task->height + (tactics->urgency ? tactics->urgency[i] : 0)), 200000) +
                                attempt_chance(attempt, i, 0, 4 * tactics->jitter);
    }
}

/* `first` is the first task that is not in the order, and so is always ready. */
static int choose_next(const Ordering *ordering, int first) {
    const Attempt *attempt = ordering->attempt;
    bool is_crowded = ordering->live >= attempt->problem.network->registers + attempt->tactics.surplus;
    bool speculates = attempt->board->features & FEATURE_SPECULATION;
    int best = NONE, end = MIN(first + attempt->tactics.window, (int)ordering->tasks->len);
    const Task *oldest = ordering->tasks->pdata[first];
    for (int i = first; i < end; i++) {
        const Task *task = ordering->tasks->pdata[i];
        if (!speculates && task->exits_before > oldest->exits_before)
            break;
        if (ordering->waiting[i] == 0 && (best == NONE || ordering->priority[i] > ordering->priority[best]) &&
            (!is_crowded || i == first || growth(task) <= 0))
            best = i;
    }
    return best;
}

Task **order_tasks(const Attempt *attempt) {
    const Dataflow *flow = attempt->problem.flow;
    int count = (int)flow->tasks->len;
    Ordering ordering = {attempt, flow->tasks, NEW_ARRAY(attempt->arena, int, count),
                         NEW_ARRAY(attempt->arena, int, count), 0};
    set_priorities(&ordering);
    EACH_IN(Task, task, flow->tasks)
        count_uses(task, 1);
    for (int i = 0; i < flow->live->count; i++)
        ordering.live += flow->entries[i]->now.pending && attempt->problem.entry[i].cell != NONE;
    Task **order = NEW_ARRAY(attempt->arena, Task *, count);
    for (int position = 0, first = 0; position < count; position++) {
        while (ordering.waiting[first] == NONE)
            first++;
        Task *task = order[position] = flow->tasks->pdata[choose_next(&ordering, first)];
        ordering.waiting[task->index] = NONE;
        ordering.live += values_made(task);
        ordering.live -= count_uses(task, -1);
        EACH_IN(Task, follower, task->followers)
            ordering.waiting[follower->index]--;
    }
    return order;
}
