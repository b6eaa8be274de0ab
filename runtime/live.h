/* live.h: changes parameters between the calls of a library.
 *
 * A change falls between the firings that the input so far allows and all later ones. The first have been done by the
 * end of a call, unless its output filled up. A change then waits for them, and no input is taken meanwhile. */
#ifndef WEIR_LIVE_H
#define WEIR_LIVE_H

#include "library.h"
#include "setup.h"

typedef struct {
    weir_instance *instance;
    weir_setup *setup;
    /* The numbers of all the parameters: as last accepted; with those of a change that is being tried; and, while one
     * waits, as the filters still see them. */
    double *latest, *asked, *in_force;
    size_t bytes;    /* of each of those */
    uint64_t clock;  /* the items that gates count: those taken by earlier calls, or those asked for */
    uint64_t setups; /* since the start */
    int32_t waiting; /* the bits of the parameters whose changes wait */
    bool held;       /* firings may be left over for want of room */
    bool refused;
} weir_live;

WEIR_HELPER void weir_start_live(weir_live *live, weir_instance *instance, weir_setup *setup, double *latest,
                                 double *asked, double *in_force, size_t bytes) {
    *live = (weir_live){instance, setup, latest, asked, in_force, bytes, 0, 0, 0, false, false};
    memcpy(asked, latest, bytes);
}

WEIR_HELPER void weir_set_up_again(weir_live *live, const double *values, int32_t changed) {
    live->setups++;
    weir_run_setup(live->instance, live->setup, values, changed);
}

/* For a routine whose state is `bytes` that it has made from live tables, and then room for a count of setups. */
WEIR_HELPER void weir_forget_if_changed(const weir_live *live, void *state, size_t bytes) {
    if (memcmp((char *)state + bytes, &live->setups, sizeof live->setups) == 0)
        return;
    memset(state, 0, bytes);
    memcpy((char *)state + bytes, &live->setups, sizeof live->setups);
}

/* Beside a dynamic rate, channels grow only as outputs need, so a filter may have input in hand and no room. */
WEIR_HELPER void weir_fire_stragglers(weir_instance *self) {
    const weir_graph *graph = weir_graph_of(self);
    for (bool grew = !graph->one_way && graph->nodes[0].kind == WEIR_READER; grew && !self->failed;) {
        grew = false;
        for (int i = 1; i < graph->node_count; i++) {
            const weir_node_status *status = weir_status_of(self, i);
            grew |= graph->nodes[i].fed && status->wait == WEIR_ON_ROOM && weir_grow(self, status->channel);
        }
        weir_arrays none = {.in_bytes = 1, .out_bytes = 1};
        if (grew)
            weir_run_arrays(self, &none);
    }
}

WEIR_HELPER void weir_apply_waiting(weir_live *live) {
    if (!live->waiting)
        return;
    if (!live->held)
        weir_fire_stragglers(live->instance);
    weir_set_up_again(live, live->latest, live->waiting);
    live->waiting = 0;
}

/* Runs the setup on what has been asked for, and returns whether it passed its checks. */
WEIR_HELPER bool weir_try_change(weir_live *live, int32_t bit) {
    weir_instance *self = live->instance;
    if (live->held && !live->waiting)
        memcpy(live->in_force, live->latest, live->bytes);
    weir_set_up_again(live, live->asked, live->waiting | bit);
    const bool passed = !self->failed;
    self->failed = false;
    if (live->held || !passed)
        weir_set_up_again(live, live->held ? live->in_force : live->latest, live->waiting | bit);
    if (live->held && passed)
        live->waiting |= bit;
    return passed;
}

/* The new numbers of one parameter are in `asked`. An instance that has failed only keeps them for its reset. */
WEIR_HELPER void weir_change(weir_live *live, size_t first, size_t count, int32_t bit) {
    if (!live->held)
        weir_fire_stragglers(live->instance);
    live->refused = !live->instance->failed && !weir_try_change(live, bit);
    memcpy((live->refused ? live->asked : live->latest) + first, (live->refused ? live->latest : live->asked) + first,
           count * sizeof(double));
}

WEIR_HELPER const char *weir_refusal(const weir_live *live) {
    weir_instance *self = live->instance;
    return live->refused && !self->failed ? weir_at(self, weir_graph_of(self)->error) : NULL;
}

/* After each run. Its room for output was `bounded` by the caller, or else is sure to suffice for its own input. */
WEIR_HELPER void weir_note_run(weir_live *live, const weir_arrays *arrays, bool bounded, bool gates_count_input) {
    live->held = (bounded || live->held) && arrays->produced == arrays->capacity;
    live->clock += gates_count_input ? arrays->consumed : 0;
    if (!live->held)
        weir_apply_waiting(live);
}

#endif
