/* offers.c: asks each form what it would cost, and keeps the cheapest that is accurate enough. */
#include "linear/offers.h"

#include "kernel/cost.h"
#include "linear/basis.h"
#include "linear/cancel.h"
#include "linear/direct_form.h"
#include "linear/fft_form.h"
#include "linear/guard.h"
#include "linear/precision.h"

#include <math.h>

enum {
    MOST_VECTOR_TERMS = 128, /* in straight code, when time counts */
    MOST_SCALAR_TERMS = 160,
    MOST_COUNTED_TERMS = 640,
    OFFER_WORK = 20 * 1000,
    TERM_WORK = 40,
    RECURSIVE_WORK = 500 * 1000,
};

/* The promise is -100 dB for the whole program, which may have several regions. */
#define MOST_ERROR_DB (-106.0)
/* Or no worse than as written, which one run on noise shows only roughly. */
#define WRITTEN_MARGIN_DB 3.0
/* A form may err by 6 dB more than the program as written, which rounds more often than `leak_db` supposes. */
#define MOST_LEAK_DB 3.0
/* What straight code for a recursive filter needs beyond that, before another filter. */
#define FILTERED_MARGIN_DB 15.0
/* Combined coefficients must leave a float's range to the signal. */
#define MOST_GAIN 1e18

/* Cycles for a vector. A routine cannot fuse with its neighbours, so its cells always pass through memory. */
#define FLOP_CYCLES 0.45
#define CELL_CYCLES 0.5
#define ROUTINE_CELL_CYCLES 1.0
/* What a block form spends on each call, spread over a short one. A single pole takes a fifth of that. */
#define BLOCK_CALL_CYCLES 2.2
/* On a machine, what an operation costs beside one of a filter as written. Looped sums keep a floating-point unit
 * busier. A transform spills, and its guard works in doubles, which are always done in software. */
#define CORE_DIRECT_WEIGHT 0.8
#define CORE_FFT_WEIGHT 12.0
#define SOFT_FFT_WEIGHT 2.5

typedef struct {
    Arena *arena;
    Algebra *algebra;
    const Target *target;
    Setting setting;
    const Stream *like;
    Offer best;
    Window window; /* the best offer's */
} Auction;

bool counts_operations(const Target *target) {
    return target->goal == COST_FLOPS || target->lanes == 1;
}

double stateless_cost(const Target *target, double flops, int64_t pop, int64_t push) {
    return counts_operations(target) ? flops
                                     : (FLOP_CYCLES * flops + CELL_CYCLES * (double)(pop + push)) / target->lanes;
}

static Stream *leaf_like(Auction *auction, StreamKind kind, const Window *window) {
    const Stream *like = auction->like;
    Stream *leaf = stream_new(auction->arena, kind, like->name, like->loc, like->input, like->output);
    const Fusion fusion = {.need = window->early && kind == STREAM_FILTER ? window->need : NULL,
                           .filters = stream_filters(like)};
    leaf->fusion = CLONE(auction->arena, Fusion, &fusion);
    return leaf;
}

static void bid(Auction *auction, const Window *window, Offer offer) {
    offer.states = window->system->states;
    offer.delay = window->lead;
    offer.flops *= (double)window->system->output_width / (double)window->system->push;
    offer.refusal = auction->best.refusal;
    if (!auction->best.stream || offer.cost < auction->best.cost) {
        auction->best = offer;
        auction->window = *window;
    }
}

static void bid_routine(Auction *auction, const Window *window, const Routine *routine, double error_db,
                        double handicap) {
    if (!routine)
        return;
    const Target *target = auction->target;
    const double traffic = ROUTINE_CELL_CYCLES * (double)(window->system->pop + window->system->push) / target->lanes;
    /* A routine may do several of the system's firings in one. */
    const double share = (double)window->system->pop / (double)routine->pop;
    Stream *leaf = leaf_like(auction, STREAM_ROUTINE, window);
    leaf->routine = routine;
    const double weight = target->on_core && target->goal == COST_TIME ? handicap : 1;
    const double cost =
        counts_operations(target) ? routine->flops * share * weight : handicap * routine->cycles * share + traffic;
    bid(auction, window, (Offer){leaf, routine, routine->form, cost, routine->flops * share, error_db, 0, 0, NULL});
}

/* `written_db` is the least that the region errs as written. */
static bool is_accurate(Auction *auction, double error_db, double written_db) {
    const bool accurate = error_db <= fmax(MOST_ERROR_DB, written_db - WRITTEN_MARGIN_DB);
    if (!accurate)
        auction->best.refusal = "a faster form would not be accurate enough";
    return accurate;
}

static void bid_kernel(Auction *auction, const Window *window, const char *form, double error_db) {
    const Target *target = auction->target;
    const Linear *system = window->system;
    const int64_t terms = linear_terms(system) + system->push / 2;
    const int64_t most = target->lanes == 1          ? MOST_SCALAR_TERMS
                         : counts_operations(target) ? MOST_COUNTED_TERMS
                                                     : MOST_VECTOR_TERMS;
    const bool may_loop = counts_operations(target) && !system->cancels &&
                          (!target->memory_budget || 2 * terms * (int64_t)sizeof(float) <= target->memory_budget);
    Kernel *kernel = direct_kernel(auction->arena, window, auction->like);
    if (terms <= most)
        write_straight(auction->arena, window, kernel);
    else if (!may_loop || !write_looped(auction->arena, target, window, kernel))
        return;
    Stream *leaf = leaf_like(auction, STREAM_FILTER, window);
    leaf->kernel = kernel;
    const double flops = block_cost(&kernel->work.body, 1).flops;
    /* A shared multiplication saves no time, since each term still has to be loaded. */
    const double work = counts_operations(target) ? flops : fmax(flops, 2.0 * (double)linear_terms(system));
    const bool brisk = target->on_core && !target->soft_floats && target->goal == COST_TIME && terms > most;
    const double cost = stateless_cost(target, brisk ? CORE_DIRECT_WEIGHT * work : work, system->pop, system->push);
    bid(auction, window, (Offer){leaf, NULL, form, cost, flops, error_db, 0, 0, NULL});
}

static const Target *fft_target(const Auction *auction) {
    Target *target = CLONE(auction->arena, Target, auction->target);
    target->lanes = widest_lanes(target);
    return target;
}

static double fft_handicap(const Target *target) {
    return !target->on_core ? FFT_HANDICAP : target->soft_floats ? SOFT_FFT_WEIGHT : CORE_FFT_WEIGHT;
}

/* A guard's verdicts depend on the sizes of calls, which a feedback loop cannot hold steady. */
static void offer_direct_routine(Auction *auction, const Window *window, const Fir *fir, double error_db) {
    const bool leaks = window->system->leak_db > MOST_LEAK_DB;
    if (leaks && auction->setting.in_loop)
        return;
    const Routine *routine = fir_routine(auction->arena, auction->target, fir);
    if (routine && leaks)
        routine = guarded_routine(auction->arena, auction->target, fir, routine, auction->setting.sequel);
    bid_routine(auction, window, routine, error_db, 1);
}

static void offer_fir(Auction *auction, const Window *window) {
    const Linear *system = window->system;
    const double direct_db = sum_error_db(system, auction->like->input.cell);
    const bool may_reorder = auction->like->input.cell == SCALAR_FLOAT && !system->cancels;
    const Fir *fir = may_reorder ? window_fir(auction->arena, window) : NULL;
    if (fir && algebra_spend(auction->algebra, 8 * window->peek)) {
        offer_direct_routine(auction, window, fir, direct_db);
        double fft_db = 0;
        const bool is_long = linear_terms(system) >= LEAST_FFT_TAPS * system->push;
        const Routine *fft = is_long && !auction->setting.delicate ? fft_routine(auction->arena, fft_target(auction),
                                                                                 fir, auction->setting.sequel, &fft_db)
                                                                   : NULL;
        if (fft && is_accurate(auction, fft_db, -INFINITY))
            bid_routine(auction, window, fft, fft_db, fft_handicap(auction->target));
    }
    if (system->leak_db > MOST_LEAK_DB && auction->like->input.cell == SCALAR_FLOAT &&
        auction->target->goal != COST_FLOPS)
        return;
    bid_kernel(auction, window, system->push > system->output_width ? "direct sums, polyphase" : "a direct sum",
               direct_db);
}

static void offer_block_form(Auction *auction, const Window *window, const StateSpace *dense) {
    if (auction->target->lanes == 1 || !algebra_spend(auction->algebra, RECURSIVE_WORK))
        return;
    RecursiveVerdict verdict = {0};
    StateSpace system = *dense;
    system.wants_local = auction->setting.delicate;
    system.sequel = auction->setting.sequel;
    const Routine *routine = recursive_routine(auction->arena, auction->target, &system, &verdict);
    if (!routine)
        auction->best.refusal = verdict.reason;
    else if (auction->setting.delicate && !verdict.local)
        auction->best.refusal = "the errors of a block form would reach a filter that is not linear";
    else if (is_accurate(auction, verdict.error_db, verdict.written_db))
        bid_routine(auction, window, routine, verdict.error_db,
                    1 + BLOCK_CALL_CYCLES / (routine->batch <= auction->target->lanes ? 5 : 1) * (double)routine->pop /
                            routine->cycles);
}

/* Offers straight code for a system that behaves as the window's does, if it also does so in floats. */
static void offer_realisation(Auction *auction, const Window *written, const Linear *system, const char *form) {
    Window window;
    if (!system || linear_terms(system) > MOST_COUNTED_TERMS || !window_of(auction->arena, system, &window))
        return;
    const Auction before = *auction;
    bid_kernel(auction, &window, form, 0);
    if (auction->best.stream == before.best.stream)
        return;
    Auction after = *auction;
    *auction = before;
    after.best.error_db = simulated_error_db(auction->algebra, written->system, system);
    /* The sections of a cascade add their errors up, and later ones raise those of the earlier. */
    const double margin_db = auction->setting.filtered ? FILTERED_MARGIN_DB : 0;
    if (is_accurate(auction, after.best.error_db + margin_db, -INFINITY))
        *auction = after;
}

static void offer_recursive(Auction *auction, const Window *window) {
    const StateSpace *dense = window_state_space(auction->arena, window);
    if (!dense || auction->like->input.cell != SCALAR_FLOAT) {
        auction->best.refusal = dense ? "it recurses on doubles" : "it recurses, and reads too many cells in a firing";
        return;
    }
    const StateSpace *paired = state_space_in_pairs(auction->arena, dense);
    if (state_space_is_mixed(paired))
        offer_block_form(auction, window, paired);
    else
        auction->best.refusal = "a change of basis would let a NaN spread further";
    if (!counts_operations(auction->target))
        return;
    offer_realisation(auction, window, window->system, "state-space in the basis as written");
    if (!state_space_is_mixed(dense))
        return;
    const Linear *steered = controller_form(auction->algebra, window->system);
    offer_realisation(auction, window, steered, "state-space in controller form");
    offer_realisation(auction, window, observer_form(auction->algebra, window->system), "state-space in observer form");
    if (steered && steered->states < window->system->states)
        offer_realisation(auction, window, observer_form(auction->algebra, steered), "state-space in observer form");
}

static bool is_well_scaled(const Linear *system) {
    for (int64_t i = 0; i < linear_rows(system); i++) {
        const Row *row = linear_row(system, i);
        double size = 0;
        EACH_TERM(term, row->taps)
            size += fabs(term->weight);
        EACH_TERM(term, row->states)
            size += fabs(term->weight);
        const bool faint = size > 0 && size < 1 / MOST_GAIN && system->states == 0 && system->push == 1;
        if (faint || !(size + fabs(row->offset) < MOST_GAIN))
            return false;
    }
    return true;
}

static Stream *behind_its_lead(Auction *auction) {
    Arena *arena = auction->arena;
    const Stream *like = auction->like;
    if (auction->window.lead == 0)
        return auction->best.stream;
    Stream *wire = stream_new(arena, STREAM_WIRE, like->name, like->loc, like->input, like->input);
    wire->items = window_lead(arena, &auction->window);
    wire->item_cells = auction->window.lead;
    GPtrArray *both = arena_list(arena);
    g_ptr_array_add(both, wire);
    g_ptr_array_add(both, auction->best.stream);
    return stream_pipeline(arena, both, 0, 2);
}

Offer best_offer(Arena *arena, Algebra *algebra, const Target *target, Setting setting, const Linear *system,
                 const Stream *like) {
    Auction auction = {arena, algebra, target, setting, like, {0}, {0}};
    Window window;
    if (!algebra_spend(algebra, OFFER_WORK + TERM_WORK * (linear_terms(system) + system->push)))
        return (Offer){.refusal = algebra->obstacle};
    if (!window_of(arena, system, &window) || (setting.in_loop && window.early))
        return (Offer){.refusal = "as one filter, its outputs would come late"};
    if (system->cancels && !linear_is_exact(system))
        return (Offer){.refusal = "an exact difference of inputs would be lost in rounding"};
    if (system->levels_off && setting.delicate)
        return (Offer){.refusal = "the exact zeros that it gives for a steady input would be lost in rounding"};
    if (!is_well_scaled(system))
        return (Offer){.refusal = "its coefficients are near the ends of a float's range"};
    (system->states ? offer_recursive : offer_fir)(&auction, &window);
    auction.best.stream = auction.best.stream ? behind_its_lead(&auction) : NULL;
    return auction.best;
}

Offer comb_offer(Arena *arena, const Target *target, const Comb *comb, const Stream *like) {
    Auction auction = {.arena = arena, .target = target, .like = like};
    Window window;
    bool as_written = false;
    const double error_db = comb_error_db(comb, &as_written);
    if (counts_operations(target) || like->input.cell != SCALAR_FLOAT || !window_of(arena, &comb->system, &window))
        return auction.best;
    if (comb->system.leak_db <= MOST_LEAK_DB && (as_written || is_accurate(&auction, error_db, -INFINITY)))
        bid_routine(&auction, &window, comb_routine(arena, target, comb, &window), error_db, 1);
    auction.best.stream = auction.best.stream ? behind_its_lead(&auction) : NULL;
    auction.best.states = comb->length;
    return auction.best;
}
