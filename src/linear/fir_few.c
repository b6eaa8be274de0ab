/* fir_few.c: gives a decimator or a resampler a second path, for calls that have only a few outputs. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CELLS = 8192 };

/* What a call of the other routines costs beyond their arithmetic, and what adding up the lanes of a vector does. */
#define CALL_CYCLES 60.0
#define FOLD_CYCLES 2.0
/* About what a very short call gains. */
#define MOST_HANDICAP 2.0

static const char *add_window(const FirProblem *problem, Routine *routine, int64_t cells) {
    const Fir *fir = problem->fir;
    const int64_t lanes = problem->target->lanes, length = divide_up(cells, lanes) * lanes;
    double *taps = NEW_ARRAY(problem->arena, double, length);
    for (int64_t cell = 0; cell < cells; cell++)
        taps[cell < length - lanes ? cell : cell + length - cells] = fir->outputs[0].taps[cell / fir->channels];
    return fir_add_table(problem->arena, routine, "window", SCALAR_FLOAT, taps, length);
}

/* The window's vectors go from each end to the middle, and then neighbouring lanes are added. */
static void rehearse(const FirProblem *problem, const FirOffer *offer, FirNoise *noise) {
    (void)offer;
    const int64_t lanes = problem->target->lanes / problem->fir->channels, taps = noise->output->count;
    const int64_t vectors = divide_up(taps, lanes), middle = vectors / 2 * lanes;
    FirSum *front = NEW_ARRAY(problem->arena, FirSum, lanes), *back = NEW_ARRAY(problem->arena, FirSum, lanes);
    for (int64_t tap = 0; tap < middle; tap++)
        fir_noise_add_tap(noise, &front[tap % lanes], tap, false);
    for (int64_t tap = taps - 1; tap >= middle; tap--)
        fir_noise_add_tap(noise, &back[(tap < (vectors - 1) * lanes ? tap : tap + lanes - taps) % lanes], tap, false);
    for (int64_t lane = 0; lane < lanes; lane++)
        fir_noise_add_sum(noise, &front[lane], &back[lane]);
    for (int64_t apart = 1; apart < lanes; apart *= 2)
        for (int64_t lane = 0; lane < lanes; lane += 2 * apart)
            fir_noise_add_sum(noise, &front[lane], &front[lane + apart]);
}

static void call_if_few(Arena *arena, Routine *routine, int64_t firings, const char *call) {
    routine->call = arena_printf(arena, "if (weir_is_few(block, %" PRId64 ")) %s else %s",
                                 routine->peek + firings * routine->pop, call, routine->call);
}

static void add_dot_products(const FirProblem *problem, const FirOffer *offer, Routine *routine) {
    const Fir *fir = problem->fir;
    const int64_t lanes = problem->target->lanes, cells = fir->outputs[0].count * fir->channels;
    if (fir->pop == 1 || cells < lanes || cells > MOST_CELLS ||
        fir_noise_handicap(problem, &(FirOffer){.rehearse = rehearse}) > MOST_HANDICAP)
        return;
    const double cycles =
        (double)divide_up(cells, lanes) * (FIR_LOAD_CYCLES + fir_unaligned_cycles(lanes)) / 2 + FOLD_CYCLES;
    /* Where the two paths take equally long, though never so far out that an error in the estimates would matter. */
    const int64_t outputs = (int64_t)((offer->least_cycles + CALL_CYCLES) / fmax(cycles - offer->cycles, cycles / 2));
    const char *window = add_window(problem, routine, cells), *offset = fir_add_offsets(problem, routine, 1);
    call_if_few(problem->arena, routine, outputs,
                arena_printf(problem->arena,
                             "weir_fir_few(block, (weir_fir_rates)%s, %" PRId64 ", %" PRId64 ", %s, %s);",
                             fir_rates(problem), fir->outputs[0].first * fir->channels, cells, window, offset));
}

/* For calls too short for the periods of a banded routine to go together, of which its batch is a few rounds. */
static void add_permutes(const FirProblem *problem, const FirOffer *offer, Routine *routine) {
    GArray *offers = arena_array(problem->arena, sizeof(FirOffer));
    fir_offer_permuted(problem, offers);
    const FirOffer *permuted = offers->len > 0 ? &g_array_index(offers, FirOffer, 0) : NULL;
    if (permuted && permuted->least_cycles < offer->least_cycles)
        call_if_few(problem->arena, routine, routine->batch / 4, fir_permuted_call(problem, permuted, routine));
}

void fir_add_short_path(const FirProblem *problem, const FirOffer *offer, Routine *routine) {
    if (problem->fir->open_taps || problem->target->memory_budget)
        return;
    (problem->fir->push == 1 ? add_dot_products : add_permutes)(problem, offer, routine);
}
