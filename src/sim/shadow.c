/* shadow.c: keeping the sequential run up with the core. */
#include "sim/shadow.h"

#include "sim/service.h"

enum {
    /* Past this the shadow runs even with no doubt, so that the record can be dropped. */
    MAX_BACKLOG_BYTES = 250 << 20,
    /* A shadow that needs more steps has gone another way, as after a read of a variable that was never set. */
    MAX_STEPS_A_CYCLE = 256,
    SPARE_STEPS = 1 << 20,
};

void shadow_start(Shadow *shadow, const Rig *rig, const Machine *machine, CoreOptions options) {
    *shadow = (Shadow){.options = options, .buses = machine->bus_count};
    if (options.reference && rig_is_running(rig)) {
        shadow->host = host_follow(rig->arena, rig->host);
        shadow->heap_start = load_bytes(rig->memories->bytes + HEAP_START_ADDRESS, 4);
    }
}

void shadow_stop(Shadow *shadow) {
    if (shadow->host)
        host_unfollow(shadow->host);
    shadow->host = NULL;
}

static bool is_needed(Shadow *shadow, const Rig *rig) {
    if (!shadow->host || (!shadow->doubts && !shadow->keeps_up && host_backlog(shadow->host) < MAX_BACKLOG_BYTES))
        return false;
    if (shadow->sim)
        return true;
    const Sequential *code = shadow->options.reference(shadow->options.context);
    if (code)
        shadow->sim =
            sequential_sim_new(rig->arena, code, shadow->host, (SequentialOptions){.heap_start = shadow->heap_start});
    else
        shadow_stop(shadow);
    return code != NULL;
}

/* Until it has made `steps` since reset. Returns whether it has caught up. */
static bool run_shadow(Shadow *shadow, Rig *rig, uint64_t steps) {
    const SimOutcome *outcome = sequential_sim_run(shadow->sim, steps - MIN(steps, sequential_sim_steps(shadow->sim)));
    if (outcome->state == SIM_FAULT || outcome->state == SIM_INTERRUPTED)
        rig->outcome = *outcome;
    if (outcome->state != SIM_RUNNING) {
        shadow_stop(shadow);
        return false;
    }
    shadow->doubts = sequential_sim_steps(shadow->sim) >= steps;
    if (!shadow->doubts)
        host_drop_replayed(shadow->host);
    return !shadow->doubts;
}

void shadow_catch_up(Shadow *shadow, Rig *rig, uint64_t cycle) {
    if (is_needed(shadow, rig) && !run_shadow(shadow, rig, cycle * MAX_STEPS_A_CYCLE + SPARE_STEPS))
        shadow_stop(shadow);
}

void shadow_advance(Shadow *shadow, Rig *rig, uint64_t cycle) {
    if (is_needed(shadow, rig))
        run_shadow(shadow, rig, cycle * (uint64_t)(shadow->buses + 2) + SPARE_STEPS);
}
