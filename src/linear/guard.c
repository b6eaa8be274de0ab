/* guard.c: prices a FIR's errors, and keeps its taps to more digits than the fast forms use. */
#include "linear/guard.h"

#include <inttypes.h>
#include <math.h>

enum { STATE_BYTES = 128 }; /* WEIR_GUARD_STATE_BYTES */

/* The promise is 100 dB, and the errors on one tone vary about their prediction. */
#define WANTED_SNR_DB 103.0
/* Of a direct routine. On input that is stopped its partial sums stay small, so their number matters little. */
#define DIRECT_ERROR_DB (-136.0)
/* Before a filter that is not known, a guard steps in this much sooner: about when the code as written is the better.
 */
#define UNFORESEEN_MARGIN_DB 15.0
#define CALL_CYCLES 0.05 /* for a cell, spread over a call of a few hundred */

TapSpan tap_span(const Fir *fir) {
    TapSpan span = {fir->peek, 0};
    for (const FirOutput *output = fir->outputs; output < fir->outputs + fir->push; output++)
        if (output->count > 0)
            span = (TapSpan){MIN(span.start, output->first), MAX(span.end, output->first + output->count)};
    return span;
}

double guard_price(double error_db, Sequel sequel) {
    return pow(10, (error_db + WANTED_SNR_DB + (sequel.unforeseen ? UNFORESEEN_MARGIN_DB : 0)) / 10);
}

void guard_routine_costs(const Target *target, Routine *routine, Sequel sequel) {
    const double cells = (double)(routine->pop + routine->push);
    routine->cycles += (FIR_MULTIPLY_CYCLES / target->lanes + CALL_CYCLES) * cells;
    routine->flops += 2 * cells;
    routine->slack = MAX(routine->slack, target->lanes);
    routine->fickle = true;
    /* A call that starts afresh must fill two of the outlook's windows, or it would all be redone. */
    routine->windowed &= !sequel.outlook || 2 * sequel.outlook->length <= routine->batch * routine->push;
}

static const char *add_outputs(const FirProblem *problem, Routine *routine) {
    const Fir *fir = problem->fir;
    double *outputs = NEW_ARRAY(problem->arena, double, 3 * fir->push);
    for (int64_t i = 0, taps = 0; i < fir->push; taps += fir->outputs[i++].count) {
        outputs[3 * i] = (double)fir->outputs[i].first;
        outputs[3 * i + 1] = (double)fir->outputs[i].count;
        outputs[3 * i + 2] = (double)taps;
    }
    return fir_add_table(problem->arena, routine, "outputs", SCALAR_INT, outputs, 3 * fir->push);
}

static const char *add_residues(Arena *arena, Routine *routine, const double *taps, int64_t count) {
    double *residues = NEW_ARRAY(arena, double, count);
    bool any = false;
    for (int64_t k = 0; k < count; k++) {
        residues[k] = taps[k] - (float)taps[k];
        any |= residues[k] != 0;
    }
    return any ? fir_add_table(arena, routine, "residues", SCALAR_FLOAT, residues, count) : "NULL";
}

static GuardTables add_open_tables(const FirProblem *problem, Routine *routine, double price) {
    GuardTables tables = {.residues = "NULL"};
    tables.taps = fir_add_taps(problem, routine, NULL);
    tables.outputs = add_outputs(problem, routine);
    tables.price = fir_add_table(problem->arena, routine, "price", SCALAR_DOUBLE, &price, 1);
    return tables;
}

GuardTables guard_add_tables(const FirProblem *problem, Routine *routine, double error_db, Sequel sequel) {
    Arena *arena = problem->arena;
    const Fir *fir = problem->fir;
    if (fir->open_taps)
        return add_open_tables(problem, routine, guard_price(error_db, sequel));
    GArray *all = arena_array(arena, sizeof(double));
    for (int64_t i = 0; i < fir->push; i++)
        g_array_append_vals(all, fir->outputs[i].taps, (guint)fir->outputs[i].count);
    const double *taps = &g_array_index(all, double, 0);
    double price = 0;
    for (guint k = 0; k < all->len; k++)
        price += taps[k] * taps[k];
    price *= guard_price(error_db, sequel) / (double)fir->push;
    GuardTables tables;
    tables.taps = fir_add_table(arena, routine, "taps", SCALAR_FLOAT, taps, all->len);
    tables.residues = add_residues(arena, routine, taps, all->len);
    tables.outputs = add_outputs(problem, routine);
    tables.price = fir_add_table(arena, routine, "price", SCALAR_DOUBLE, &price, 1);
    return tables;
}

static const char *guarded_call(const FirProblem *problem, Routine *routine, Sequel sequel) {
    const int channels = problem->fir->channels;
    const TapSpan span = tap_span(problem->fir);
    const GuardTables tables = guard_add_tables(problem, routine, DIRECT_ERROR_DB, sequel);
    const char *outlook = outlook_argument(problem->arena, sequel.outlook, routine);
    return arena_printf(problem->arena,
                        "{\n    weir_guard_begin(block);\n    %s\n    weir_guard_finish(block,\n"
                        "        (weir_sums_job){.shape = {%" PRId64 ", %" PRId64 ", %d, %" PRId64 ", %" PRId64 "},\n"
                        "            .taps = %s, .residues = %s, .outputs = (const weir_sums_output *)%s},\n"
                        "        (weir_guard){*%s, %" PRId64 "}, %s, %s);\n    }",
                        routine->call, problem->fir->pop * channels, problem->fir->push * channels, channels,
                        span.start * channels, span.end * channels, tables.taps, tables.residues, tables.outputs,
                        tables.price, span.end * channels, outlook, fir_add_offsets(problem, routine, 1));
}

static int64_t table_bytes(const Routine *routine) {
    int64_t bytes = 0;
    EACH_IN(Var, table, routine->tables)
        bytes += (int64_t)table->length * scalar_bytes(table->type);
    return bytes;
}

const Routine *guarded_routine(Arena *arena, const Target *target, const Fir *fir, const Routine *direct,
                               Sequel sequel) {
    FirProblem problem;
    fir_offers(arena, target, fir, &problem);
    Routine *routine = CLONE(arena, Routine, direct);
    routine->tables = arena_list(arena);
    g_ptr_array_extend(routine->tables, direct->tables, NULL, NULL);
    routine->state_bytes += STATE_BYTES;
    routine->call = guarded_call(&problem, routine, sequel);
    routine->form = arena_printf(arena, "%s, guarded", direct->form);
    routine->runtime_file = "guard.h";
    routine->plain_taps = NULL;
    routine->progress_bytes += STATE_BYTES;
    guard_routine_costs(target, routine, sequel);
    const int64_t bytes = table_bytes(routine) + routine->state_bytes + routine->scratch_bytes;
    return target->memory_budget && bytes > target->memory_budget ? NULL : routine;
}
