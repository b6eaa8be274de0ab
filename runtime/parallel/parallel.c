/* parallel.c: when to go parallel.
 *
 * A run starts on one thread. Once it has been busy for a while it surveys itself, and if a partition of what it found
 * should be quicker, a crew runs that for a spell. Spells that paid grow longer, and one that did not is followed by a
 * long rest. None of this can change an output. */
#include "parallel/parallel.h"

#include "host/signals.h"
#include "parallel/ranks.h"
#include "parallel/slicer.h"
#include "scheduler.h"

#include <stdlib.h>

static const double longest_survey = 20e-3, longest_spell = 8;
/* A read that takes so long has slept, so the program is keeping up with its input. */
static const double sleep_seconds = 200e-6;
static const double good_gain = 1.12, least_first_gain = 0.3, least_gain = 1.02, fair_share_of_promise = 0.9;
static const double slice_overhead = 1.1, longest_slice = 30e-3;
enum { FIRST_SPELL_SURVEYS = 10, SPELL_GROWTH = 5, ROUNDS_AFTER_STALL = 4, QUOTA_GROWTH = 15 };

typedef enum { SLICE_IF_BETTER, SLICE_NEVER, SLICE_ALWAYS } Slicing;

/* Times are in seconds. */
typedef struct {
    double warm_up, first_survey, shortest_spell;
    double slice;         /* 0 for the slicer's smallest */
    double rest_factor;   /* of the time that went on a try that failed */
    double least_promise; /* of a layout that is worth trying */
    double traffic;       /* how far the cost of bytes between parts counts */
    bool judges;          /* it goes on with spells that paid, and gives up those that did not */
    Slicing slicing;
} Timings;

static const Timings timings_by_eagerness[] = {
    [EAGER_NOT] = {.warm_up = 1e-3,
                   .first_survey = 1e-3,
                   .shortest_spell = 10e-3,
                   .slice = 1e-3,
                   .rest_factor = 80,
                   .least_promise = 1.12,
                   .traffic = 1,
                   .judges = true,
                   .slicing = SLICE_IF_BETTER},
    [EAGER_FOR_PARTS] = {.slicing = SLICE_NEVER},
    [EAGER_FOR_SLICES] = {.slicing = SLICE_ALWAYS},
};

typedef enum {
    LEADER_ALONE,
    LEADER_DUE,          /* it has broken off to try more threads */
    LEADER_DISAPPOINTED, /* by that try */
    LEADER_STOPPED       /* the run ended during it */
} Standing;

typedef struct {
    const Timings *timings;
    Standing standing;
    Yard yard;
    Parallelism *parallelism;
    weir_instance *self;
    Overflow overflow;
    Survey survey;
    double busy_since, rest; /* it runs alone until it has been busy for `rest` seconds */
    double survey_seconds, spell_seconds;
    int rounds_owed; /* and for so many rounds, in which the scheduler can get to the bottom of a stall */
    int spells;
    Ports *ports; /* NULL unless it may yet run in slices */
    bool piped;   /* whoever takes its output may end the run */
    bool sliced;  /* its program is a slicer's */
} Leader;

/* ---- Alone ---- */

static size_t on_read(void *context, int port, void *cells, size_t items, bool wait) {
    Leader *leader = context;
    const weir_io *io = leader->yard.io;
    const double before = wait ? host_seconds() : 0;
    items = io->read(io->context, port, cells, items, wait);
    if (wait && host_seconds() - before > sleep_seconds)
        leader->busy_since = host_seconds();
    return items;
}

static size_t on_write(void *context, int port, const void *cells, size_t items) {
    const weir_io *io = ((Leader *)context)->yard.io;
    return io->write(io->context, port, cells, items);
}

static bool on_print(void *context, const weir_part *parts, int count, bool newline) {
    const weir_io *io = ((Leader *)context)->yard.io;
    return io->print(io->context, parts, count, newline);
}

static bool on_interrupted(void *context) {
    Leader *leader = context;
    const weir_io *io = leader->yard.io;
    if (io->interrupted(io->context))
        return true;
    leader->rounds_owed -= leader->rounds_owed > 0;
    if (leader->rounds_owed == 0 && leader->self->troubled == WEIR_NONE &&
        host_seconds() - leader->busy_since >= leader->rest && overflow_recede(&leader->overflow, leader->self))
        leader->standing = LEADER_DUE;
    return leader->standing == LEADER_DUE;
}

/* Returns whether it is time to try more threads. If not, the run has ended with `status`. */
static bool run_alone(Leader *leader, weir_status *status) {
    const weir_io io = {leader, on_read, on_write, on_print, on_interrupted, leader->yard.io->limit, false};
    /* The scheduler asks only after a round, which would be one more than the run needs. */
    if (leader->yard.io->interrupted(leader->yard.io->context))
        return false;
    leader->busy_since = host_seconds();
    leader->standing = LEADER_ALONE;
    /* The program's own scheduler may have its tables built in, and would not find a channel that has moved. */
    *status = leader->overflow.original ? weir_run(leader->self, &io) : leader->yard.program->run(leader->self, &io);
    return leader->standing == LEADER_DUE;
}

/* ---- Together ---- */

/* How long the firings so far would have taken one thread, over the nodes that count them. */
static double worth_of_firings(const Leader *leader) {
    const Survey *survey = &leader->survey;
    double worth = 0, covered = 1e-30;
    for (int i = 0; i < leader->self->graph->node_count; i++) {
        if (survey->firings[i] > 0) {
            worth += survey->work[i] / survey->firings[i] * (double)weir_status_of(leader->self, i)->fired;
            covered += survey->work[i];
        }
    }
    return worth * survey->seconds / covered;
}

static Cluster cluster_of(const Leader *leader) {
    const Parallelism *allowed = leader->parallelism;
    Cluster cluster = layout_cluster(allowed->network ? allowed->network->ranks : 1, allowed->threads);
    cluster.near *= leader->timings->traffic;
    cluster.far *= leader->timings->traffic;
    return cluster;
}

/* Threads run far ahead of the output. Under a limit, a filter whose firings may be long is therefore held well
 * short of those that the run may not need, going by its firings for each output so far. */
static void set_quotas(weir_instance *self, uint64_t limit) {
    for (int i = 0; i < self->graph->node_count && limit > 0; i++) {
        weir_node_status *status = weir_status_of(self, i);
        const double more = 0.75 * (double)(limit - self->outputs) / ((double)self->outputs + 1);
        if (self->graph->nodes[i].uneven)
            status->quota = status->fired + 1 + (uint64_t)((double)status->fired * fmin(more, QUOTA_GROWTH));
    }
}

/* Returns whether any was reached. */
static bool lift_quotas(weir_instance *self) {
    bool reached = false;
    for (int i = 0; i < self->graph->node_count; i++) {
        weir_node_status *status = weir_status_of(self, i);
        reached |= status->quota > 0 && status->fired >= status->quota;
        status->quota = 0;
    }
    return reached;
}

static SpellEnd run_spell(Leader *leader, const Layout *layout) {
    const double start = host_seconds();
    set_quotas(leader->self, leader->yard.io->limit);
    const SpellEnd end = ranks_run_spell(&leader->yard, leader->self, layout, leader->spell_seconds, &leader->overflow);
    const bool worth_more = lift_quotas(leader->self) && host_seconds() - start > leader->survey.seconds;
    return end == SPELL_STALLED && worth_more ? SPELL_TIMED_OUT : end;
}

/* Sets the length of the next spell, or of the rest. Returns whether this one paid. */
static bool judge_spell(Leader *leader, double seconds, double gain) {
    /* The first spell also pays for the first touch of its memory. */
    const bool first = leader->spells++ == 0;
    if (gain < (first ? least_first_gain : least_gain) * (leader->sliced ? slice_overhead : 1)) {
        leader->standing = LEADER_DISAPPOINTED;
        leader->spell_seconds = 0;
        leader->rest = leader->timings->rest_factor * seconds * fmax(1 - gain, 0.1);
        return false;
    }
    leader->spell_seconds = fmin((gain < good_gain ? 1 : SPELL_GROWTH) * seconds, longest_spell);
    return true;
}

/* Runs spells for as long as the layout keeps its promise. */
static void run_spells(Leader *leader, const Layout *layout) {
    Parallelism *parallelism = leader->parallelism;
    for (bool kept = true; kept;) {
        const double start = host_seconds(), worth = worth_of_firings(leader);
        const SpellEnd end = run_spell(leader, layout);
        if (end == SPELL_REFUSED)
            parallelism->threads = layout->parts / 2;
        else if (layout->parts > parallelism->parts)
            parallelism->parts = layout->parts;
        if (end == SPELL_STOPPED)
            leader->standing = LEADER_STOPPED;
        leader->rounds_owed = end == SPELL_STALLED ? ROUNDS_AFTER_STALL : 0;
        if (end != SPELL_TIMED_OUT || !leader->timings->judges || leader->self->troubled != WEIR_NONE)
            return;
        const double seconds = host_seconds() - start, gain = (worth_of_firings(leader) - worth) / seconds;
        kept = judge_spell(leader, seconds, gain) && gain >= fair_share_of_promise * layout->speed_up &&
               overflow_recede(&leader->overflow, leader->self) && layout_fits(layout, leader->self);
    }
}

static void try_layout(Leader *leader, const Layout *layout, double spent) {
    const Timings *timings = leader->timings;
    const bool promising = layout->parts > 1 && layout->speed_up >= timings->least_promise &&
                           yard_reserve(&leader->yard, crew_size(layout, 0));
    leader->survey_seconds = fmin(2 * leader->survey_seconds, longest_survey);
    leader->rest = promising ? timings->warm_up / 4 : timings->rest_factor * spent;
    leader->spell_seconds = fmax(leader->spell_seconds, fmax(FIRST_SPELL_SURVEYS * spent, timings->shortest_spell));
    if (promising)
        run_spells(leader, layout);
    else if (timings->judges)
        leader->standing = LEADER_DISAPPOINTED;
}

/* ---- In slices ---- */

static Leader leader_new(const weir_program *program, weir_instance *self, const weir_io *io,
                         Parallelism *parallelism) {
    const Timings *timings = &timings_by_eagerness[parallelism->eager];
    return (Leader){.timings = timings,
                    .yard = {.program = program, .graph = program->graph, .io = io, .network = parallelism->network},
                    .parallelism = parallelism,
                    .self = self,
                    .survey = survey_new(program->graph),
                    .rest = timings->warm_up,
                    .survey_seconds = timings->first_survey};
}

static bool slices_promise_more(const Leader *leader, const Layout *layout, uint64_t items) {
    const Survey *survey = &leader->survey;
    const weir_graph *graph = leader->self->graph;
    const int writer = graph->node_count - 1, output = graph->nodes[writer].input;
    const double speed_up = layout_sliced_speed_up(cluster_of(leader), survey->seconds, survey->work[writer],
                                                   survey->cells[output] * (double)graph->channels[output].cell_bytes);
    return speed_up > fmax(layout->speed_up, leader->timings->least_promise) &&
           survey->seconds * (double)items < longest_slice * survey->firings[0];
}

/* NULL if slices are not to be tried. */
static Slicer *choose_slicer(Leader *leader, const Layout *layout) {
    const Timings *timings = leader->timings;
    const Survey *survey = &leader->survey;
    if (!leader->ports || timings->slicing == SLICE_NEVER)
        return NULL;
    uint64_t items = timings->slice > 0 ? 1 + (uint64_t)(timings->slice * survey->firings[0] / survey->seconds) : 0;
    Bytes description = slicer_describe(leader->self, leader->ports, &items);
    if (description.size > 0 && (timings->slicing == SLICE_ALWAYS || slices_promise_more(leader, layout, items))) {
        if (ranks_offer_slices(leader->yard.network, &description))
            return slicer_new(leader->yard.program, description, false);
        leader->ports = NULL;
    }
    free(description.data);
    return NULL;
}

static weir_status lead(Leader *leader);

/* The program's own instance does what is left after the last whole slice, and so meets the end or the error. */
static void run_slices(Leader *leader, Slicer *slicer) {
    Ports *ports = leader->ports;
    Leader sliced =
        leader_new(slicer_program(slicer), slicer_take_over(slicer, ports), leader->yard.io, leader->parallelism);
    sliced.sliced = true;
    sliced.rest = sliced.survey_seconds = 0;
    const weir_status status = lead(&sliced);
    const bool disappointed = sliced.standing == LEADER_DISAPPOINTED;
    leader->rest = sliced.rest;
    leader->ports = disappointed ? ports : NULL;
    if (status == WEIR_STOPPED && !disappointed)
        leader->standing = LEADER_STOPPED;
    else
        slicer_hand_back(slicer, leader->self, ports);
    if (!sliced.yard.stranded)
        slicer_free(slicer);
}

/* ---- A run ---- */

static void try_in_parallel(Leader *leader) {
    const double start = host_seconds();
    if (!survey_take(&leader->survey, leader->yard.program, leader->self, leader->yard.io, leader->survey_seconds)) {
        leader->rounds_owed = ROUNDS_AFTER_STALL;
        return;
    }
    Layout *layout = layout_choose(leader->self, &leader->survey, cluster_of(leader), leader->piped);
    layout->sliced = leader->sliced;
    Slicer *slicer = choose_slicer(leader, layout);
    if (slicer)
        run_slices(leader, slicer);
    else
        try_layout(leader, layout, host_seconds() - start);
    free(layout);
}

/* Slices are given up as soon as they disappoint, since they slow one thread down. */
static bool is_finished(const Leader *leader) {
    return leader->standing == LEADER_STOPPED || (leader->sliced && leader->standing == LEADER_DISAPPOINTED);
}

static weir_status lead(Leader *leader) {
    weir_status status = WEIR_STOPPED;
    while (!is_finished(leader) && run_alone(leader, &status))
        try_in_parallel(leader);
    overflow_discard(&leader->overflow, leader->self);
    survey_free(&leader->survey);
    yard_free(&leader->yard);
    return status;
}

/* How far one thread gets past the last output that is wanted depends on the sizes of its turns, which threads change.
 */
static bool might_overshoot(const weir_graph *graph, uint64_t limit) {
    return limit > 0 && graph->nodes[graph->node_count - 1].wary;
}

weir_status parallel_run(Ports *ports, void *instance, const weir_io *io, Parallelism *parallelism) {
    const weir_program *program = ports->program;
    if (!program->graph->splits || might_overshoot(program->graph, io->limit) ||
        (parallelism->threads == 1 && !parallelism->network))
        return program->run(instance, io);
    Leader leader = leader_new(program, instance, io, parallelism);
    leader.ports = ports;
    leader.piped = host_ports_are_piped(ports);
    return lead(&leader);
}
