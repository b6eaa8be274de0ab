/* recursive_form.c: tries a recursive filter's block form in one basis after another, until one is good enough.
 *
 * The balanced basis is the smallest and the most precise overall, but it mixes the stages of a cascade: at the start
 * of a burst, the first stage's rounding errors swamp the last one's output. Treating each feedback loop on its own
 * avoids that, with more states. The basis as written is the least precise, and keeps every zero. */
#include "linear/guard.h"
#include "linear/recursive_parts.h"

#include <math.h>

enum { MOST_STATES = 128, MOST_CELLS = 1 << 16 };

#define GOOD_DB (-110.0) /* no other basis is worth trying */
#define USELESS_DB (-20.0)
/* On a tone that it stops, a single pole's errors pile up for as long as it remembers: to -110 dB in this many firings.
 * A precise one remembers them for a few hundred. */
#define MOST_POLE_MEMORY 131072.0
#define PRECISE_POLE_DB (-127.0)
/* The error on input that is stopped. What a form has beyond this on noise is from its poles, and follows the output.
 */
#define LEAST_LEAK_DB (-140.0)
#define MOST_LEAK_DB (-133.0)

typedef struct {
    Arena *arena; /* for the routine */
    Arena *work;
    const Target *target;
    Recurrence filter;
    double memory;
    Sequel sequel;
} Problem;

typedef struct {
    Routine *routine;
    RecursiveVerdict verdict;
} Offer;

static Offer decline(const char *reason) {
    return (Offer){.verdict = {.reason = reason}};
}

static Offer offer_in(const Problem *problem, const Basis *basis) {
    const Recurrence *filter = &problem->filter;
    Lifted lifted = recurrence_lift(problem->work, filter, basis, 1);
    const bool precise = problem->memory > MOST_POLE_MEMORY;
    /* As written, a pole that needs to be precise errs far more than its routine does. */
    const Outlook *outlook = precise ? NULL : problem->sequel.outlook;
    Routine *routine = recursive_pole_routine(problem->arena, problem->target, filter, &lifted, precise, outlook);
    BlockLayout layout;
    if (!routine && !recursive_choose_layout(problem->target, filter, basis->to.rows, &layout))
        return decline("its tables would be too large");
    /* Prefix sums round no worse than a block of the same length. */
    lifted = recurrence_lift(problem->work, filter, basis, routine ? routine->batch : layout.firings);
    RecursiveVerdict verdict = recursive_measure(problem->work, filter, &lifted, problem->memory);
    if (!routine && verdict.error_db > GOOD_DB && layout.stride == problem->target->lanes) {
        lifted.refined = true;
        verdict = recursive_measure(problem->work, filter, &lifted, problem->memory);
    }
    if (routine && precise)
        verdict.error_db = PRECISE_POLE_DB;
    const double price =
        verdict.gain * guard_price(CLAMP(verdict.error_db, LEAST_LEAK_DB, MOST_LEAK_DB), problem->sequel);
    if (!routine)
        routine = recursive_block_routine(problem->arena, problem->target, filter, &lifted, &layout, price,
                                          problem->sequel.outlook);
    return verdict.error_db < USELESS_DB ? (Offer){routine, verdict} : decline("floats are too coarse for its blocks");
}

typedef bool FindBasis(Arena *arena, const Recurrence *filter, double memory, Basis *basis);

static bool keep_basis(Arena *arena, const Recurrence *filter, G_GNUC_UNUSED double memory, Basis *basis) {
    basis->to = basis->from = dense_identity(arena, filter->states);
    return true;
}

static bool is_better(const Offer *offer, const Offer *best, bool wants_local) {
    if (!offer->routine)
        return false;
    if (wants_local && offer->verdict.local != best->verdict.local)
        return offer->verdict.local;
    return offer->verdict.error_db < best->verdict.error_db;
}

static Offer best_offer(const Problem *problem, bool wants_local) {
    static FindBasis *const finders[] = {recurrence_balance, recurrence_whiten_loops, keep_basis};
    const size_t count = G_N_ELEMENTS(finders);
    Offer best = decline(NULL);
    /* A single state has only one basis. */
    for (size_t i = problem->filter.states == 1 ? count - 1 : 0; i < count; i++) {
        Basis basis;
        if (!finders[i](problem->work, &problem->filter, problem->memory, &basis))
            continue;
        if (basis.to.rows == 0)
            return decline("its state has no effect on its output");
        const Offer offer = offer_in(problem, &basis);
        if (!best.routine || is_better(&offer, &best, wants_local))
            best = offer;
        if (best.routine && best.verdict.error_db < GOOD_DB && (best.verdict.local || !wants_local))
            break;
    }
    return best;
}

/* Rounding would move any other pole on the unit circle, and the error would grow for ever. */
static bool is_plain_integrator(const StateSpace *system) {
    return system->states == 1 && fabs(system->a[0]) <= 1;
}

/* Whether a firing's first output may be due before the firing before it has all the input that its state takes. */
static bool overtakes_itself(const Recurrence *filter) {
    return MAX(filter->need[0] + filter->pop, filter->need[filter->push - 1]) < filter->peek;
}

static bool has_finite_numbers(const Recurrence *filter) {
    for (int64_t i = 0; i < filter->starts[filter->states + filter->push]; i++)
        if (!isfinite(filter->weights[i]))
            return false;
    for (int64_t i = 0; i < filter->states * filter->channels; i++)
        if (!isfinite(filter->initial.cells[i]))
            return false;
    return true;
}

static Offer solve(Problem *problem, const StateSpace *system) {
    const Target *target = problem->target;
    if (target->lanes < 4 || target->exact || target->reference)
        return decline("the target does not allow vectors of reordered sums");
    if (system->states < 1 || system->pop < 1 || system->push < 1)
        return decline("it lacks state, input or output");
    if (system->states > MOST_STATES || (system->states + system->push) * (system->states + system->peek) > MOST_CELLS)
        return decline("its matrices are too large");
    problem->filter = recurrence_new(problem->work, system);
    if (!has_finite_numbers(&problem->filter))
        return decline("its coefficients are not all finite");
    if (overtakes_itself(&problem->filter))
        return decline("its state looks further ahead than its outputs may wait");
    problem->memory = recurrence_memory(problem->work, &problem->filter);
    if (!isfinite(problem->memory) && !is_plain_integrator(system))
        return decline("its state does not die away");
    return best_offer(problem, system->wants_local);
}

const Routine *recursive_routine(Arena *arena, const Target *target, const StateSpace *system,
                                 RecursiveVerdict *verdict) {
    Problem problem = {.arena = arena, .work = arena_new(), .target = target, .sequel = system->sequel};
    const Offer offer = solve(&problem, system);
    arena_free(problem.work);
    *verdict = offer.verdict;
    if (offer.routine) {
        offer.routine->pop = system->pop;
        offer.routine->peek = system->peek;
        offer.routine->push = system->push;
    }
    return offer.routine;
}
