/* fir_few.c: gives a decimating routine a second path, for calls that have only a few outputs. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CELLS = 8192 };

/* What a call of the other routines costs beyond their arithmetic, and what adding up the lanes of a vector does. */
#define CALL_CYCLES 60.0
#define FOLD_CYCLES 3.0

static const char *add_window(const FirProblem *problem, Routine *routine, int64_t cells) {
    const Fir *fir = problem->fir;
    const int64_t lanes = problem->target->lanes, length = divide_up(cells, lanes) * lanes;
    double *taps = NEW_ARRAY(problem->arena, double, length);
    for (int64_t cell = 0; cell < cells; cell++)
        taps[cell < length - lanes ? cell : cell + length - cells] = fir->outputs[0].taps[cell / fir->channels];
    return fir_add_table(problem->arena, routine, "window", SCALAR_FLOAT, taps, length);
}

void fir_add_short_path(const FirProblem *problem, const FirOffer *offer, Routine *routine) {
    const Fir *fir = problem->fir;
    const int64_t lanes = problem->target->lanes, cells = fir->outputs[0].count * fir->channels;
    if (fir->push != 1 || fir->pop == 1 || fir->open_taps || cells < lanes || cells > MOST_CELLS ||
        problem->target->memory_budget)
        return;
    const double cycles =
        (double)divide_up(cells, lanes) * (FIR_LOAD_CYCLES + fir_unaligned_cycles(lanes)) / 2 + FOLD_CYCLES;
    /* Where the two paths take equally long, though never so far out that an error in the estimates would matter. */
    const int64_t outputs = (int64_t)((offer->least_cycles + CALL_CYCLES) / fmax(cycles - offer->cycles, cycles / 2));
    const char *window = add_window(problem, routine, cells), *offset = fir_add_offsets(problem, routine, 1);
    routine->call = arena_printf(problem->arena,
                                 "if (weir_is_few(block, %" PRId64 ")) weir_fir_few(block, (weir_fir_rates)%s, %" PRId64
                                 ", %" PRId64 ", %s, %s); else %s",
                                 routine->peek + outputs * routine->pop, fir_rates(problem),
                                 fir->outputs[0].first * fir->channels, cells, window, offset, routine->call);
}
