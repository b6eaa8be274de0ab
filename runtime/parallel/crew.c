/* crew.c: each thread plays its part's rounds, spins briefly when they do nothing, and then sleeps. The first thread
 * also minds the clock, the outputs and the network, and moves the spell from stage to stage. */
#include "parallel/crew.h"

#include "host/signals.h"
#include "scheduler.h"

#include <stdlib.h>

/* The first thread must flush the outputs now and then. A network cannot wake it, so there it looks more often. */
static const double longest_sleep = 20e-3, longest_network_sleep = 2e-3;
/* For a firing that nobody wants any more. */
static const double patience_seconds = 0.1;

typedef struct {
    Wiring wiring;
    weir_io io;
    double deadline;
    bool leads, timed_out;
    char apart[WEIR_CACHE_LINE];
    _Atomic Stage stage;
} Crew;

int crew_size(const Layout *layout, int rank) {
    const int left = layout->parts - rank * layout->parts_per_site;
    return left < 1 ? 1 : left < layout->parts_per_site ? left : layout->parts_per_site;
}

bool yard_reserve(Yard *yard, int threads) {
    for (int i = 0; i < threads; i++)
        if (!yard->memory[i] && !(yard->memory[i] = calloc(1, yard->program->size)))
            return false;
    return true;
}

void yard_free(Yard *yard) {
    for (int i = 0; i < MOST_THREADS && !yard->stranded; i++)
        free(yard->memory[i]);
}

static void enter_stage(Crew *crew, Stage stage) {
    weir_network *network = crew->wiring.network;
    crew->stage = stage;
    pool_wake_all(crew->wiring.pool);
    if (network && crew->leads && !host_interrupted())
        network->announce(network, (int)stage);
}

/* The first thread's chores after each round. Returns whether anything changed. */
static bool supervise(Crew *crew) {
    weir_network *network = crew->wiring.network;
    const weir_instance *self = crew->wiring.parts[0].self;
    const Stage stage = crew->stage;
    const bool carried = network && network->carry(network);
    if (carried)
        pool_wake_all(crew->wiring.pool);
    if (!crew->leads) {
        if (network && (Stage)network->news != stage)
            enter_stage(crew, (Stage)network->news);
    } else if (self->halted || self->stopping || crew->io.interrupted(crew->io.context)) {
        enter_stage(crew, STAGE_ABANDONED);
    } else if (stage == STAGE_RUNNING && host_seconds() > crew->deadline) {
        crew->timed_out = true;
        enter_stage(crew, STAGE_DRAINING);
    }
    return carried || crew->stage != stage;
}

static bool play_round(Crew *crew, int member, bool settling) {
    Part *part = &crew->wiring.parts[member];
    const Stage stage = crew->stage;
    if (stage >= STAGE_DONE)
        return true;
    const bool moved = part_play_round(part, stage, settling);
    return (member == 0 && supervise(crew)) || moved;
}

static void rest_first_thread(Crew *crew, double idle_seconds) {
    weir_network *network = crew->wiring.network;
    const bool spilling = crew->stage == STAGE_SPILLING;
    if (pool_is_idle(crew->wiring.pool) && (!network || network->is_quiet(network, !spilling)))
        enter_stage(crew, spilling ? STAGE_DONE : STAGE_SPILLING);
    else
        pool_sleep(crew->wiring.pool, 0, network ? fmin(idle_seconds / 8, longest_network_sleep) : longest_sleep);
}

/* Looks for work once more, of any size, and otherwise sleeps. */
static void settle_or_sleep(Crew *crew, int member, double idle_seconds) {
    Pool *pool = crew->wiring.pool;
    pool_get_drowsy(pool, member);
    if (play_round(crew, member, true))
        pool_stay_up(pool, member);
    else if (member == 0)
        rest_first_thread(crew, idle_seconds);
    else
        pool_sleep(pool, member, 0);
}

static void run_part(void *context, int member) {
    Crew *crew = context;
    const unsigned long modes = weir_enter_filter_modes();
    for (double idle_since = 0; crew->stage < STAGE_DONE;) {
        if (play_round(crew, member, false))
            idle_since = 0;
        else if (!pool_spin(&idle_since))
            settle_or_sleep(crew, member, host_seconds() - idle_since);
    }
    weir_leave_filter_modes(modes);
}

static Crew *crew_new(const Yard *yard, const Layout *layout, Bytes *parcels) {
    const int rank = yard->network ? yard->network->rank : 0, size = crew_size(layout, rank);
    Crew *crew = host_allocate(sizeof *crew);
    Wiring *wiring = &crew->wiring;
    Pool *pool = host_or_exit(pool_new(size));
    *wiring = (Wiring){.layout = layout, .network = yard->network, .pool = pool, .part_count = size};
    wiring->first_part = rank * layout->parts_per_site;
    wiring->parts = host_allocate((size_t)size * sizeof(Part));
    crew->io = *yard->io;
    crew->io.limit = 0; /* a part cannot tell how near it is; quotas stand in for it */
    crew->leads = rank == 0;
    for (int i = 0; i < size; i++) {
        Part *part = &wiring->parts[i];
        *part = (Part){.program = yard->program, .self = weir_aligned(yard->memory[i])};
        parcel_unpack(parcels, part->self, yard->graph, layout, wiring->first_part + i);
        part->self->io = &crew->io;
    }
    wiring_connect(wiring);
    return crew;
}

static void crew_free(Crew *crew) {
    wiring_free(&crew->wiring);
    pool_free(crew->wiring.pool);
    free(crew->wiring.parts);
    free(crew);
}

/* Nothing has run yet, so one process can go on alone. Other ranks have begun. */
static SpellEnd refuse(const Yard *yard, Crew *crew) {
    if (yard->network)
        exit(host_error("cannot start %d threads; allow fewer with --threads", crew->wiring.part_count));
    crew_free(crew);
    return SPELL_REFUSED;
}

SpellEnd crew_run(Yard *yard, const Layout *layout, Bytes *parcels, double seconds) {
    Crew *crew = crew_new(yard, layout, parcels);
    const Wiring *wiring = &crew->wiring;
    crew->deadline = host_seconds() + seconds;
    if (!pool_start(wiring->pool, run_part, crew))
        return refuse(yard, crew);
    run_part(crew, 0);
    const SpellEnd end = crew->stage == STAGE_ABANDONED ? SPELL_STOPPED
                         : crew->timed_out              ? SPELL_TIMED_OUT
                                                        : SPELL_STALLED;
    yard->stranded = !pool_join(wiring->pool, end == SPELL_STOPPED ? patience_seconds : 0);
    /* After a signal the other ranks may be dead. */
    if (yard->network && !host_interrupted())
        yard->network->disconnect(yard->network);
    parcels->size = parcels->position = 0;
    for (int i = 0; i < wiring->part_count && end != SPELL_STOPPED; i++)
        parcel_pack(parcels, wiring->parts[i].self, layout, wiring->first_part + i, wiring->parts[i].backlogs);
    if (!yard->stranded)
        crew_free(crew);
    return end;
}
