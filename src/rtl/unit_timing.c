/* unit_timing.c: tries longer and longer periods, placing each part as soon as it fits, until all results are in time.
 */
#include "rtl/unit_timing.h"

enum {
    LEAST_PERIOD = 90, /* the rest of a core is no faster */
    LAST_STATE_STAGE = 6,
    MOST_STEPS = 32,
    RESULT_TIME = LUT_TIME + BUS_TIME,
};

static bool is_before(Moment a, Moment b) {
    return a.stage != b.stage ? a.stage < b.stage : a.time < b.time;
}

/* NONE for logic, which can be in any. */
static int fixed_stage(const NetNode *node, UnitTiming timing) {
    switch (node->kind) {
    case PART_STATE:
    case PART_UPDATE:
        return timing.state_stage;
    case PART_MEMORY:
        return timing.access_stage;
    case PART_LATE_RESULT:
        return node->due;
    default:
        return part_is_logic(node->kind) ? NONE : 1;
    }
}

static int allowed_time(const Staging *staging, const NetNode *node) {
    return node->kind == PART_DIVIDE_STEP ? MAX(node->time, staging->step_time) : node->time;
}

static bool begins_a_cycle(const Staging *staging, const NetNode *node) {
    return staging->aligns_steps && node->kind == PART_DIVIDE_STEP && net_previous_step(staging->net, node) == NONE;
}

Moment staging_earliest(const Staging *staging, int index) {
    const NetNode *node = net_node(staging->net, index);
    int last = staging->latest[index].stage;
    Moment start = last == 0 ? (Moment){0, ARRIVAL_TIME} : (Moment){1, 0};
    for (const int *source = node->sources; source < node->sources + node->source_count; source++)
        if (net_node(staging->net, *source)->kind != PART_PORT && is_before(start, staging->ready[*source]))
            start = staging->ready[*source];
    if (start.stage >= last)
        return start;
    if (!part_is_logic(node->kind) && node->kind != PART_LATE_RESULT)
        return (Moment){last, 0};
    bool overruns = start.time + allowed_time(staging, node) > staging->timing.period;
    return start.time > 0 && (overruns || begins_a_cycle(staging, node)) ? (Moment){start.stage + 1, 0} : start;
}

void staging_place(Staging *staging, int index, int stage) {
    const NetNode *node = net_node(staging->net, index);
    Moment start = staging_earliest(staging, index);
    int time = stage == start.stage && !node->cycles ? start.time : 0;
    staging->ready[index] = (Moment){stage + node->cycles, time + allowed_time(staging, node)};
}

/* With `in_time`, so that what follows keeps to the period; else only so that it keeps to its stages. */
static void find_latest(Staging *staging, bool in_time) {
    const Net *net = staging->net;
    int period = staging->timing.period;
    for (guint i = 0; i < net->nodes->len; i++)
        staging->latest[i] = (Moment){MAX_LATENCY, period};
    for (int i = (int)net->nodes->len - 1; i >= 0; i--) {
        const NetNode *node = net_node(net, i);
        if (!node)
            continue;
        Moment *latest = &staging->latest[i];
        int time = in_time ? allowed_time(staging, node) : 0, stage = fixed_stage(node, staging->timing);
        if (stage != NONE)
            *latest = (Moment){stage, period - (node->kind == PART_LATE_RESULT ? RESULT_TIME : 0)};
        else
            *latest = latest->time >= time ? (Moment){latest->stage, latest->time - time}
                                           : (Moment){latest->stage - 1, period - time};
        if (in_time && begins_a_cycle(staging, node))
            latest->time = 0;
        for (const int *source = node->sources; source < node->sources + node->source_count; source++)
            if (is_before(*latest, staging->latest[*source]))
                staging->latest[*source] = *latest;
    }
}

static bool fits(Staging *staging) {
    const Net *net = staging->net;
    for (guint i = 0; i < net->nodes->len; i++) {
        const NetNode *node = net_node(net, (int)i);
        if (!node)
            continue;
        Moment start = staging_earliest(staging, (int)i);
        staging_place(staging, (int)i, start.stage);
        bool is_late = node->kind == PART_LATE_RESULT && start.stage == node->due;
        if (begins_a_cycle(staging, node) && start.time > 0)
            return false;
        if (staging->ready[i].time + (is_late ? RESULT_TIME : 0) > staging->timing.period)
            return false;
    }
    return true;
}

static Staging loose_staging(const Net *net, UnitTiming timing) {
    Staging staging = {net, timing, .latest = NEW_ARRAY(net->arena, Moment, net->nodes->len),
                       .ready = NEW_ARRAY(net->arena, Moment, net->nodes->len)};
    find_latest(&staging, false);
    return staging;
}

Staging staging_new(const Net *net, UnitTiming timing) {
    Staging staging = loose_staging(net, timing);
    for (int steps = 1; net->has_steps && steps <= MOST_STEPS + 1; steps++) {
        staging.aligns_steps = steps <= MOST_STEPS;
        staging.step_time = staging.aligns_steps ? timing.period / steps : 0;
        if (fits(&staging))
            break;
    }
    find_latest(&staging, true);
    return staging;
}

static int least_period(const Net *nets, int count, UnitTiming timing) {
    for (const Net *net = nets; net < nets + count; net++) {
        Staging staging = loose_staging(net, timing);
        while (!fits(&staging))
            staging.timing.period += staging.timing.period / 24;
        timing = staging.timing;
    }
    return timing.period;
}

/* A result can come no sooner than the state is read. */
static int last_state_stage(const Net *nets, int count) {
    int last = LAST_STATE_STAGE;
    bool has_state = false;
    for (const Net *net = nets; net < nets + count; net++) {
        has_state |= net->has_state;
        for (int i = 0; net->has_state && i < net->use->operation->outputs; i++)
            last = MIN(last, net->use->latencies[i]);
    }
    return has_state ? last : 1;
}

UnitTiming unit_timing(const Net *nets, int count, int access_stage) {
    UnitTiming best = {.period = INT_MAX};
    for (int stage = 1, last = last_state_stage(nets, count); stage <= last; stage++) {
        UnitTiming timing = {LEAST_PERIOD, stage, access_stage};
        timing.period = least_period(nets, count, timing);
        if (timing.period < best.period)
            best = timing;
    }
    return best;
}

int net_time(const Net *net) {
    int *ends = g_new0(int, net->nodes->len);
    int longest = 0;
    for (guint i = 0; i < net->nodes->len; i++) {
        const NetNode *node = net_node(net, (int)i);
        for (int j = 0; node && j < node->source_count; j++)
            ends[i] = MAX(ends[i], ends[node->sources[j]]);
        ends[i] += node ? node->time : 0;
        longest = MAX(longest, ends[i]);
    }
    g_free(ends);
    return longest;
}
