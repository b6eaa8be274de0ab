/* recursive_pole.c: the table and the call for a filter with one pole, runtime/recursive_pole.h. */
#include "linear/guard.h"
#include "linear/recursive_parts.h"

#include <math.h>

enum { MOST_CHANNELS = 2, MOST_TABLE_CELLS = 6 * 16, LEDGER_BYTES = 64 };

/* A smaller pole may be a delay, but for rounding, and a NaN would pass through that and not stay. */
#define LEAST_POLE 1e-9
#define ROUNDING 1e-12
#define GUARDED_ERROR_DB (-135.0)

static bool is_one_pole(const Recurrence *filter, const Lifted *firing) {
    if (firing->f.rows != 1 || filter->peek != 1 || filter->push != 1 || fabs(firing->f.cells[0]) < LEAST_POLE)
        return false;
    for (int channel = 0; channel < filter->channels; channel++)
        if (firing->state_offset.cells[channel] != 0 || firing->output_offset.cells[channel] != 0)
            return false;
    return firing->o.cells[0] * firing->k.cells[0] != 0;
}

/* Whether the output is a multiple of the state that its input leads to, as in y = pole * y + gain * u. */
static bool outputs_next_state(const Lifted *firing) {
    const double through_state = firing->o.cells[0] * firing->k.cells[0];
    return fabs(firing->h.cells[0] * firing->f.cells[0] - through_state) <= ROUNDING * fabs(through_state);
}

static const char *output_name(const Lifted *firing) {
    return firing->h.cells[0] == 0 ? "BEFORE" : outputs_next_state(firing) ? "AFTER" : "MIXED";
}

/* The state is scaled so that it goes to the output as it is. */
static double state_scale(const Lifted *firing) {
    return firing->o.cells[0] / (outputs_next_state(firing) ? firing->f.cells[0] : 1);
}

static const char *add_exact(Arena *arena, Routine *routine, int lanes, int channels, const Lifted *firing,
                             double decay) {
    double cells[MOST_TABLE_CELLS] = {0};
    for (int lane = 0; lane < lanes; lane++)
        cells[lane] = state_scale(firing) * firing->k.cells[0] *
                      pow(firing->f.cells[0], floor((double)(lanes - 1 - lane) / channels));
    cells[lanes] = decay;
    for (int channel = 0; channel < channels; channel++)
        cells[2 * lanes + 1 - channels + channel] = firing->initial.cells[channel] / firing->k.cells[0];
    return fir_add_table(arena, routine, "exact", SCALAR_DOUBLE, cells, 2 * lanes + 1);
}

/* A weir_pole_table. */
static const char *add_table(Arena *arena, Routine *routine, int lanes, int channels, const Lifted *firing,
                             double decay) {
    const bool after = outputs_next_state(firing);
    const double pole = firing->f.cells[0], scale = state_scale(firing);
    double cells[MOST_TABLE_CELLS];
    int count = 0;
    for (int lane = 0; lane < lanes; lane++)
        cells[count++] = pow(pole, floor((double)lane / channels) + after);
    for (int run = 1; run < lanes; run *= 2)
        for (int lane = 0; lane < lanes; lane++)
            cells[count++] = pow(pole, floor((double)(lane % run) / channels) + 1);
    cells[count++] = decay - is_slow_pole(decay);
    cells[count++] = scale * firing->k.cells[0];
    cells[count++] = firing->h.cells[0];
    for (int channel = 0; channel < MOST_CHANNELS; channel++)
        cells[count++] = scale * firing->initial.cells[channel % channels];
    return fir_add_table(arena, routine, "pole", SCALAR_FLOAT, cells, count);
}

static void add_guard(Arena *arena, Routine *routine, const Lifted *firing, const char *arguments,
                      const Outlook *outlook) {
    const double exact[] = {firing->f.cells[0], state_scale(firing) * firing->k.cells[0], firing->h.cells[0],
                            guard_price(GUARDED_ERROR_DB, (Sequel){0})};
    const char *table = fir_add_table(arena, routine, "exact", SCALAR_DOUBLE, exact, G_N_ELEMENTS(exact));
    routine->runtime_file = "pole_guard.h";
    routine->state_bytes += LEDGER_BYTES;
    routine->call = arena_printf(arena, "weir_guarded_pole(%s,\n        (const weir_pole_exact *)%s, %s);", arguments,
                                 table, outlook_argument(arena, outlook, routine));
}

Routine *recursive_pole_routine(Arena *arena, const Target *target, const Recurrence *filter, const Lifted *firing,
                                bool precise, const Outlook *outlook) {
    if (!is_one_pole(filter, firing))
        return NULL;
    const int items = target->lanes / filter->channels;
    const double decay = pow(firing->f.cells[0], items), steps = log2(items);
    Routine *routine = NEW(arena, Routine);
    routine->form = "a one-pole filter, by prefix sums";
    routine->runtime_file = "recursive_pole.h";
    routine->tables = arena_list(arena);
    const char *table = add_table(arena, routine, target->lanes, filter->channels, firing, decay);
    const char *arguments = arena_printf(
        arena,
        "block, (weir_pole_shape){.channels = %d, .slow = %d, .output = WEIR_POLE_%s,\n        .precise = %d, .exact = "
        "%s}, %s",
        filter->channels, is_slow_pole(decay), output_name(firing), precise,
        precise ? add_exact(arena, routine, target->lanes, filter->channels, firing, decay) : "NULL", table);
    routine->call = arena_printf(arena, "weir_recursive_pole(%s);", arguments);
    routine->batch = items;
    routine->slack = target->lanes;
    routine->state_bytes = 6 * (int64_t)sizeof(float) * target->lanes;
    routine->flops = (2 * steps + 7 + 2 * precise) * filter->channels;
    routine->cycles = fmax((2 * steps + 6 + 8 * precise) * FIR_MULTIPLY_CYCLES, FIR_MULTIPLY_LATENCY + 2) / items;
    if (outlook)
        add_guard(arena, routine, firing, arguments, outlook);
    return routine;
}
