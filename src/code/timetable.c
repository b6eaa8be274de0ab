/* timetable.c: tells whether nodes can be joined, by giving them one time and putting off all that follows.
 *
 * If that comes round to the group itself, a path leaves the group and comes back, or a recurrence has outgrown its
 * period. If it ends with every deadline met, every edge holds, so the joined graph has no cycle. */
#include "code/fusion.h"

typedef struct {
    int time, latency;
    int group, next; /* one of its group's nodes, and the next in their ring */
} Slot;

typedef struct {
    int node;
    Slot slot;
} SlotChange;

struct Timetable {
    const StepGraph *graph;
    Slot *slots;
    /* What each node was before it was changed. It is also the queue of nodes whose followers may have to move. */
    SlotChange *changes;
    int change_count, most_changes;
};

Timetable *timetable_new(Arena *arena, const StepGraph *graph) {
    int most_changes = 2 * graph->node_count + MAX_FUSED;
    Timetable timetable = {graph, NEW_ARRAY(arena, Slot, graph->node_count), NEW_ARRAY(arena, SlotChange, most_changes),
                           0, most_changes};
    for (int i = 0; i < graph->node_count; i++)
        timetable.slots[i] = (Slot){graph->nodes[i].time, graph->nodes[i].latency, i, i};
    return CLONE(arena, Timetable, &timetable);
}

static Slot *change(Timetable *timetable, int node) {
    timetable->changes[timetable->change_count++] = (SlotChange){node, timetable->slots[node]};
    return &timetable->slots[node];
}

static int time_after(const Timetable *timetable, const StepEdge *edge) {
    const Slot *from = &timetable->slots[edge->from];
    return from->time + edge_ticks(edge, from->latency);
}

static bool put_off(Timetable *timetable, int first, int time) {
    int node = first;
    do {
        if (time > timetable->graph->nodes[node].deadline || timetable->change_count == timetable->most_changes)
            return false;
        change(timetable, node)->time = time;
        node = timetable->slots[node].next;
    } while (node != first);
    return true;
}

static bool settle(Timetable *timetable, int group) {
    const Slot *slots = timetable->slots;
    for (int i = 0; i < timetable->change_count; i++) {
        int node = timetable->changes[i].node;
        for (const StepEdge *edge = timetable->graph->nodes[node].out; edge; edge = edge->next_out) {
            const Slot *to = &slots[edge->to];
            int time = time_after(timetable, edge);
            if (time <= to->time || (to->group == slots[node].group && edge->ticks > 0))
                continue;
            if (to->group == group || !put_off(timetable, edge->to, time))
                return false;
        }
    }
    return true;
}

bool timetable_join(Timetable *timetable, const int *nodes, const int *latencies, int count, bool keeps) {
    int start = 0, deadline = INT32_MAX;
    timetable->change_count = 0;
    for (int i = 0; i < count; i++)
        *change(timetable, nodes[i]) = (Slot){0, latencies[i], nodes[0], nodes[(i + 1) % count]};
    for (int i = 0; i < count; i++) {
        start = MAX(start, timetable->graph->nodes[nodes[i]].opening);
        deadline = MIN(deadline, timetable->graph->nodes[nodes[i]].deadline);
        for (const StepEdge *edge = timetable->graph->nodes[nodes[i]].in; edge; edge = edge->next_in)
            if (timetable->slots[edge->from].group != nodes[0])
                start = MAX(start, time_after(timetable, edge));
    }
    for (int i = 0; i < count; i++)
        timetable->slots[nodes[i]].time = start;
    bool fits = start <= deadline && settle(timetable, nodes[0]);
    for (int i = fits && keeps ? 0 : timetable->change_count; i-- > 0;)
        timetable->slots[timetable->changes[i].node] = timetable->changes[i].slot;
    return fits;
}
