/* trips.c: finds a loop's recurrences and its bounds. */
#include "tta/trips.h"

const Exit *loop_exit(const Dataflow *flow) {
    const Exit *exit = &flow->exits[MAX(flow->exit_count - 2, 0)];
    return exit->task->guard && exit->step->targets[0] == flow->block ? exit : NULL;
}

/* ---- What goes round ---- */

static void add_register_recurrences(const Dataflow *flow, const Value *current, const Value *next, GArray *found) {
    EACH_IN(Task, user, flow->tasks) {
        bool uses = user->guard == current;
        for (int i = 0; i < user->input_count; i++)
            uses |= user->inputs[i] == current;
        if (uses)
            g_array_append_vals(
                found,
                &(Recurrence){next->producer, user, next->latency + (next->producer->kind != TASK_SELECT), 1, false},
                1);
    }
}

/* A store comes in the last period of its trip, so only a later trip's load could pass it. */
static void add_memory_recurrences(const Dataflow *flow, Task *store, GArray *found) {
    EACH_IN(Task, load, flow->tasks) {
        if (!task_has(load, OP_LOADS) || load->step->access.is_constant)
            continue;
        int rounds = 1;
        while (rounds < MAX_STAGES && !store->step->access.is_volatile &&
               !may_overlap(flow->addresses, store->position, load->position, rounds))
            rounds++;
        if (rounds < MAX_STAGES)
            g_array_append_vals(found, &(Recurrence){store, load, 1, rounds, true}, 1);
    }
}

GArray *find_recurrences(Arena *arena, const Dataflow *flow, const Exit *back) {
    GArray *found = arena_array(arena, sizeof(Recurrence));
    for (int i = 0; i < back->count; i++)
        if (back->handovers[i].value->producer)
            add_register_recurrences(flow, flow->entries[i], back->handovers[i].value, found);
    EACH_IN(Task, task, flow->tasks)
        if (task_has(task, OP_STORES))
            add_memory_recurrences(flow, task, found);
    return found;
}

int reset_heights(const Problem *problem) {
    EACH_IN(Task, task, problem->flow->tasks)
        task->height = task->exit ? problem->network->machine->delay_slots + 1 : 1;
    return dataflow_raise_heights(problem->flow);
}

int set_heights(const Problem *problem, const GArray *recurrences, int period) {
    int greatest = reset_heights(problem);
    for (int pass = 0; pass < 24; pass++) {
        bool raised = false;
        for (guint i = 0; i < recurrences->len; i++) {
            const Recurrence *edge = &g_array_index(recurrences, Recurrence, i);
            int height = edge->to->height + edge->latency - edge->rounds * period;
            raised |= height > edge->from->height;
            edge->from->height = MAX(edge->from->height, height);
        }
        if (!raised)
            return greatest;
        greatest = dataflow_raise_heights(problem->flow);
    }
    return NONE;
}

/* ---- Bounds ---- */

static void raise_bound(TripBound *bound, double cycles, const char *cause) {
    if ((int)ceil(cycles - 1e-6) > bound->cycles)
        *bound = (TripBound){(int)ceil(cycles - 1e-6), cause};
}

static void bound_by_units(Arena *arena, const Problem *problem, TripBound *bound) {
    const Machine *machine = problem->network->machine;
    double busy[MAX_UNITS] = {0};
    int moves = 0;
    EACH_IN(Task, task, problem->flow->tasks) {
        moves += task->kind == TASK_OPERATE ? MAX(task->input_count, 1) : task->guard != NULL;
        const GPtrArray *ways = task->kind == TASK_OPERATE ? network_ways(problem->network, task->operation) : NULL;
        for (guint i = 0; ways && i < ways->len; i++) {
            const Way *way = ways->pdata[i];
            busy[way->unit] += (double)way->operation->interval / ways->len;
        }
    }
    for (int unit = 0; unit < machine->unit_count; unit++)
        raise_bound(bound, busy[unit], arena_printf(arena, "the unit '%s'", machine->units[unit].name));
    raise_bound(bound, 0.85 * moves / machine->bus_count, "the buses");
}

static int shortest_period(const Problem *problem, const GArray *recurrences, int least) {
    int most = MAX(reset_heights(problem) + 2, least);
    while (least < most) {
        int middle = (least + most) / 2;
        if (set_heights(problem, recurrences, middle) == NONE)
            least = middle + 1;
        else
            most = middle;
    }
    reset_heights(problem);
    return least;
}

TripBound find_bound(Arena *arena, const Problem *problem, const GArray *recurrences) {
    TripBound bound = {problem->network->machine->delay_slots + 1, "the jump and its delay slots"};
    bound_by_units(arena, problem, &bound);
    if (recurrences)
        raise_bound(&bound, shortest_period(problem, recurrences, bound.cycles),
                    "values that each trip passes to the next");
    return bound;
}

TripBound trip_bound(Arena *arena, const Problem *problem, int moves) {
    const Exit *back = loop_exit(problem->flow);
    bool is_small = problem->flow->tasks->len <= MAX_TASKS;
    TripBound bound =
        find_bound(arena, problem, back && is_small ? find_recurrences(arena, problem->flow, back) : NULL);
    raise_bound(&bound, (double)moves / problem->network->machine->bus_count, "the buses");
    return bound;
}
