/* recursive_tables.c: writes a block's matrices as the tables of runtime/recursive.h, and the call that runs them. */
#include "linear/fir_variant.h"
#include "linear/recursive_parts.h"

#include "base/integers.h"

#include <inttypes.h>

enum { PROGRESS_BYTES = 16, LEDGER_BYTES = 128, SAMPLE_CELLS = 128 };

typedef struct {
    Arena *arena;
    int64_t lanes, channels;
    Routine *routine;
    GArray *cells; /* double: the table being written */
} Tables;

static void put(const Tables *tables, double value) {
    g_array_append_val(tables->cells, value);
}

/* Ends a table, and returns how the call names it. */
static const char *finish(const Tables *tables, const char *name, Scalar type) {
    const char *reference = fir_add_table(tables->arena, tables->routine, name, type,
                                          &g_array_index(tables->cells, double, 0), tables->cells->len);
    g_array_set_size(tables->cells, 0);
    return reference;
}

static double cell_or_zero(Dense matrix, int64_t row, int64_t column) {
    return row < matrix.rows && column < matrix.columns ? *dense_at(matrix, row, column) : 0;
}

/* ---- K, O and H ---- */

static void put_offsets(const Tables *tables, Dense offsets, int64_t group, int64_t band) {
    for (int64_t lane = 0; lane < tables->lanes; lane++)
        put(tables, cell_or_zero(offsets, (band * tables->lanes + lane) / group, lane % group));
}

static void put_columns(const Tables *tables, Dense matrix, int64_t group, int64_t band, int64_t cells) {
    for (int64_t first = 0; first < cells; first += group)
        for (int64_t lane = 0; lane < tables->lanes; lane++)
            put(tables,
                cell_or_zero(matrix, (band * tables->lanes + lane) / group, (first + lane % group) / tables->channels));
}

static const char *add_k(const Tables *tables, const Lifted *lifted, const BlockLayout *layout) {
    for (int64_t band = 0; band < layout->k.bands; band++) {
        put_offsets(tables, lifted->state_offset, layout->k.group, band);
        put_columns(tables, lifted->k, layout->k.group, band, layout->span);
    }
    return finish(tables, "into_state", SCALAR_FLOAT);
}

static const char *add_oh(const Tables *tables, const Lifted *lifted, const BlockLayout *layout) {
    for (int64_t band = 0; band < layout->oh.bands; band++) {
        put_offsets(tables, lifted->output_offset, layout->oh.group, band);
        put_columns(tables, lifted->o, layout->oh.group, band, layout->states);
        put_columns(tables, lifted->h, layout->oh.group, band, layout->span);
    }
    return finish(tables, "into_output", SCALAR_FLOAT);
}

/* ---- The state ---- */

static const char *add_f(const Tables *tables, const Lifted *lifted, const BlockLayout *layout) {
    const Dense f = lifted->f;
    const bool diagonals = layout->stride == tables->lanes;
    const int64_t count = diagonals ? f.rows : divide_up(f.rows, PARTIAL_SUMS) * PARTIAL_SUMS;
    for (int64_t first = 0; first < layout->stride; first += tables->lanes) {
        for (int64_t cell = first; cell < first + tables->lanes; cell++)
            put(tables, is_slow_pole(cell_or_zero(f, cell / tables->channels, cell / tables->channels)));
        for (int64_t i = 0; i < count * (1 + lifted->refined); i++) {
            for (int64_t cell = first; cell < first + tables->lanes; cell++) {
                const int64_t row = cell / tables->channels, column = diagonals ? (row + i) % f.rows : i;
                put(tables, row < f.rows && column < f.rows ? stored_transition(f, row, column, i >= count) : 0);
            }
        }
    }
    return finish(tables, "transition", SCALAR_FLOAT);
}

static int64_t count_nonzero(Dense matrix) {
    int64_t count = 0;
    for (int64_t i = 0; i < matrix.rows * matrix.columns; i++)
        count += matrix.cells[i] != 0;
    return count;
}

static const char *add_initial(const Tables *tables, Dense initial, const BlockLayout *layout) {
    if (count_nonzero(initial) == 0)
        return "NULL";
    for (int64_t cell = 0; cell < layout->stride; cell++)
        put(tables, cell_or_zero(initial, cell / tables->channels, cell % tables->channels));
    return finish(tables, "initial", SCALAR_FLOAT);
}

/* ---- The filter as written ---- */

static const char *add_needs(const Tables *tables, const Recurrence *filter) {
    if (filter->need[0] == filter->need[filter->push - 1])
        return "NULL";
    for (int64_t i = 0; i < filter->push; i++)
        put(tables, (double)(filter->need[i] * tables->channels));
    return finish(tables, "needs", SCALAR_INT);
}

static const char *add_sources(const Tables *tables, const Recurrence *filter) {
    const int64_t rows = filter->states + filter->push;
    g_array_set_size(tables->cells, (guint)rows + 1);
    for (int64_t row = 0; row < rows; row++) {
        g_array_index(tables->cells, double, row) = tables->cells->len;
        for (int64_t i = filter->starts[row]; i < filter->starts[row + 1]; i++)
            if (filter->columns[i] < filter->states + filter->peek)
                put(tables, (double)filter->columns[i]);
    }
    g_array_index(tables->cells, double, rows) = tables->cells->len;
    return finish(tables, "sources", SCALAR_INT);
}

/* ---- The shadow in doubles ---- */

static int64_t shadow_rows(int64_t lanes, const Lifted *lifted) {
    return round_up(lifted->f.rows + lifted->o.rows, 2 * lanes);
}

static int64_t guard_bytes(int64_t lanes, int64_t channels, const Lifted *lifted) {
    return LEDGER_BYTES + channels * shadow_rows(lanes, lifted) * (int64_t)sizeof(double);
}

static void put_stacked(const Tables *tables, Dense top, Dense bottom, int64_t first_row) {
    for (int64_t column = 0; column < top.columns; column++)
        for (int64_t row = first_row; row < first_row + 2 * tables->lanes; row++)
            put(tables, row < top.rows ? *dense_at(top, row, column) : cell_or_zero(bottom, row - top.rows, column));
}

static const char *add_shadow(const Tables *tables, const Lifted *lifted, double price) {
    put(tables, price);
    for (int64_t row = 0; row < shadow_rows(tables->lanes, lifted); row += 2 * tables->lanes) {
        put_stacked(tables, lifted->state_offset, lifted->output_offset, row);
        put_stacked(tables, lifted->f, lifted->o, row);
        put_stacked(tables, lifted->k, lifted->h, row);
    }
    return finish(tables, "shadow", SCALAR_DOUBLE);
}

/* ---- The routine ---- */

static const char *shape_text(Arena *arena, const Recurrence *filter, const BlockLayout *layout, bool refined) {
    const int channels = filter->channels;
    return arena_printf(arena,
                        "{.pop = %" PRId64 ", .peek = %" PRId64 ", .push = %" PRId64 ", .channels = %d, "
                        ".need = %" PRId64 ", .firings = %" PRId64 ",\n            .span = %" PRId64 ", "
                        ".states = %" PRId64 ", .stride = %" PRId64 ", .written_states = %" PRId64 ", "
                        ".tile = %" PRId64 ", .period = %" PRId64 ",\n            .k = {%" PRId64 ", %" PRId64
                        "}, .oh = {%" PRId64 ", %" PRId64 "}, .refined = %d}",
                        filter->pop * channels, filter->peek * channels, filter->push * channels, channels,
                        filter->need[filter->push - 1] * channels, layout->firings, layout->span, layout->states,
                        layout->stride, filter->states, layout->tile, layout->period, layout->k.group, layout->k.bands,
                        layout->oh.group, layout->oh.bands, refined);
}

static const char *call_text(const Tables *tables, const Recurrence *filter, const Lifted *lifted,
                             const BlockLayout *layout, double price, const Outlook *outlook) {
    const char *k = add_k(tables, lifted, layout);
    const char *oh = add_oh(tables, lifted, layout);
    const char *f = add_f(tables, lifted, layout);
    const char *initial = add_initial(tables, lifted->initial, layout);
    const char *needs = add_needs(tables, filter);
    const char *sources = add_sources(tables, filter);
    const char *shadow = add_shadow(tables, lifted, price);
    const char *later = outlook_argument(tables->arena, outlook, tables->routine);
    return arena_printf(tables->arena,
                        "weir_guarded_recursive(block,\n        (weir_recursive_shape)%s,\n"
                        "        (weir_recursive_tables){%s, %s, %s, %s, %s, %s},\n"
                        "        (weir_recursive_guard){%s, %" PRId64 ", %" PRId64 ", %s});",
                        shape_text(tables->arena, filter, layout, lifted->refined), k, oh, f, initial, needs, sources,
                        shadow, guard_bytes(tables->lanes, tables->channels, lifted),
                        divide_up(SAMPLE_CELLS, layout->firings * filter->pop * filter->channels), later);
}

static void set_memory(Routine *routine, int64_t lanes, const Recurrence *filter, const Lifted *lifted,
                       const BlockLayout *layout) {
    const int64_t cell = sizeof(float), vector = lanes * cell;
    const int64_t state = layout->stride * cell + (layout->k.bands + layout->oh.bands) * vector + PROGRESS_BYTES +
                          2 * filter->states * filter->channels;
    routine->state_bytes = guard_bytes(lanes, filter->channels, lifted) + round_up(state, vector);
    /* A trial state and three tiles of them; or a block's outputs; or its inputs in doubles. */
    routine->scratch_bytes = MAX(MAX((3 * layout->tile + 4) * layout->stride * cell, layout->oh.bands * vector),
                                 round_up(lifted->h.columns * (int64_t)sizeof(double), vector));
    /* Only a block's last band of outputs can spill. */
    const int64_t rows = layout->oh.bands * (lanes / layout->oh.group);
    routine->slack = (rows - layout->firings * filter->push) * filter->channels;
}

Routine *recursive_block_routine(Arena *arena, const Target *target, const Recurrence *filter, const Lifted *lifted,
                                 const BlockLayout *layout, double price, const Outlook *outlook) {
    Routine *routine = NEW(arena, Routine);
    routine->form = arena_printf(arena, "a block state-space filter of order %" PRId64 ", %" PRId64 " firing%s a block",
                                 lifted->f.rows, layout->firings, layout->firings == 1 ? "" : "s");
    routine->runtime_file = "recursive_guard.h";
    routine->tables = arena_list(arena);
    const Tables tables = {arena, target->lanes, filter->channels, routine, arena_array(arena, sizeof(double))};
    set_memory(routine, target->lanes, filter, lifted, layout);
    routine->call = call_text(&tables, filter, lifted, layout, price, outlook);
    routine->batch = layout->firings * layout->tile;
    const int64_t products = count_nonzero(lifted->f) * (1 + lifted->refined) + count_nonzero(lifted->k) +
                             count_nonzero(lifted->o) + count_nonzero(lifted->h);
    routine->flops = 2.0 * (double)(products * filter->channels) / (double)layout->firings;
    routine->cycles = layout->cycles +
                      (lifted->refined ? FIR_MULTIPLY_LATENCY * (double)lifted->f.rows / (double)layout->firings : 0);
    return routine;
}
