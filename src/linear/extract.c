/* extract.c: traces a filter, and reads a row for each output and for each state that an output depends on.
 *
 * Int state is not data but position, such as the index of a circular buffer. Where ring.c cannot show that all
 * firings are alike, it is run from its first value for as many firings as bring it back there. */
#include "linear/extract.h"

#include "kernel/cost.h"
#include "kernel/passes.h"
#include "kernel/walk.h"
#include "linear/affine.h"
#include "linear/cancel.h"
#include "linear/combine.h"
#include "linear/memory.h"
#include "linear/ring.h"

#include <math.h>

enum { STEPS_A_CYCLE = 16, CYCLE_WORK = 40, MOST_PERIODS = 12, MOST_TRACED_CYCLES = 1500 * 1000 };
/* The turns that block_cost allows for two loops of unknown length, such as the halves of a walk round a buffer. */
enum { GUESSED_TURNS = 16 };

bool carries_reals(const Stream *stream) {
    const ItemType *in = &stream->input, *out = &stream->output;
    return in->width && out->width && in->cell == out->cell && in->cell != SCALAR_INT && in->kind != ITEM_MIXED &&
           out->kind != ITEM_MIXED;
}

/* ---- Tracing ---- */

typedef struct {
    GPtrArray *written;
    bool ints_known;
} Knowledge;

static bool known_state(void *context, const Var *var, int cell, double *value) {
    const Knowledge *knowledge = context;
    const bool varies = g_ptr_array_find(knowledge->written, var, NULL);
    if (var->origin || (varies && !(knowledge->ints_known && var->type == SCALAR_INT)))
        return false;
    *value = var_initial(var, cell);
    return true;
}

static const char *kernel_obstacle(const Kernel *kernel, const Phase *phase) {
    if (kernel_is_dynamic(kernel))
        return "it has a dynamic rate";
    if (kernel->sends->len || kernel->handlers->len)
        return "it sends or receives messages";
    return block_find(&phase->body, EFFECT_KINDS) ? "it prints, or calls a recursive function" : NULL;
}

static void note_uncounted(void *found, Stmt *stmt) {
    *(bool *)found |= stmt->kind == STMT_WHILE && stmt->trips == 0;
}

static bool has_uncounted_loop(const Phase *phase) {
    bool found = false;
    walk_stmts(&phase->body, note_uncounted, &found);
    return found;
}

/* The cells of the longest array of state, if there is also int state that could be a place in it; or 0. */
static int longest_buffer(const GPtrArray *written) {
    int longest = 0;
    bool placed = false;
    EACH_IN(Var, var, written) {
        placed |= var->type == SCALAR_INT;
        longest = var->type == SCALAR_INT ? longest : MAX(longest, var->length);
    }
    return placed ? longest : 0;
}

/* Pays for a firing of about `cycles`, and gives up on one that is much longer. */
static Trace *trace_within(Algebra *algebra, Arena *arena, Kernel *kernel, const Phase *phase, Knowledge *knowledge,
                           double cycles) {
    int64_t cells = 0;
    EACH_IN(Var, var, knowledge->written)
        cells += var_cells(var);
    if (!algebra_spend(algebra, ((int64_t)cycles + cells) * CYCLE_WORK))
        return NULL;
    const int64_t steps = (int64_t)cycles * STEPS_A_CYCLE + cells + 1000;
    return trace_phase(arena, kernel, phase, &(TraceOptions){steps, false, known_state, knowledge});
}

Trace *trace_with_checks(Algebra *algebra, Arena *arena, Kernel *kernel, const Phase *phase, bool ints_known) {
    algebra->obstacle = kernel_obstacle(kernel, phase);
    const double cycles = block_cost(&phase->body, 1).cycles + (double)phase->push;
    if (!algebra->obstacle && (cycles > MOST_TRACED_CYCLES || phase->peek > LINEAR_MOST_CELLS))
        algebra->obstacle = "its firing is too long to examine";
    if (algebra->obstacle)
        return NULL;
    Knowledge knowledge = {written_state(arena, kernel), ints_known};
    Trace *trace = trace_within(algebra, arena, kernel, phase, &knowledge, cycles);
    if (trace || algebra->obstacle)
        return trace;
    /* A loop that ends at a place in a buffer has no count, and may be as long as the buffer. */
    const bool uncounted = has_uncounted_loop(phase);
    const double longer = cycles * longest_buffer(knowledge.written) / GUESSED_TURNS;
    if (uncounted && ints_known && longer > cycles && longer <= MOST_TRACED_CYCLES) {
        algebra_skimp(algebra);
        trace = trace_within(algebra, arena, kernel, phase, &knowledge, longer);
    }
    if (!trace && !algebra->obstacle)
        algebra->obstacle = uncounted ? "a loop or an index depends on its data, or its loops are too long to follow"
                                      : "a loop or an index depends on its data";
    return trace;
}

Trace *trace_filter(Algebra *algebra, Arena *arena, Kernel *kernel, const Phase *phase, bool ints_known) {
    Trace *trace = trace_with_checks(algebra, arena, kernel, phase, ints_known);
    if (trace && trace->guards->len)
        algebra->obstacle = "it has a check that may fail";
    return algebra->obstacle ? NULL : trace;
}

typedef struct {
    const Kernel *kernel;
    const Expr *firing;
} Repetition;

static void place_in_firing(Rewriter *rewriter, Var **var, const Expr **index) {
    const Repetition *repetition = rewriter->context;
    const Kernel *kernel = repetition->kernel;
    if (*var == kernel->input || *var == kernel->output)
        *index = expr_scale_add(rewriter->arena, repetition->firing,
                                *var == kernel->input ? kernel->work.pop : kernel->work.push, *index);
}

/* A kernel that does several firings in one. */
static Kernel *repeated(Arena *arena, const Kernel *kernel, int64_t firings) {
    Kernel *copy = CLONE(arena, Kernel, kernel);
    const Phase *work = &kernel->work;
    copy->work = (Phase){.loc = work->loc,
                         .pop = firings * work->pop,
                         .peek = (firings - 1) * work->pop + work->peek,
                         .push = firings * work->push};
    Var *counter = var_new(arena, "firing", SCALAR_INT, STORAGE_LOCAL, 0);
    Repetition repetition = {kernel, expr_load(arena, counter, NULL)};
    Rewriter rewriter = {.arena = arena, .context = &repetition, .place = place_in_firing};
    block_repeat(arena, &copy->work.body, work->loc, counter, firings, rewrite_block(&rewriter, &work->body));
    return copy;
}

/* ---- Rows ---- */

/* Makes the firing move the contents of its circular buffers, in place of its position in them. */
static void shift_rings(Trace *trace, const GArray *rotations) {
    GHashTable *next = next_values(trace);
    for (guint i = 0; i < rotations->len; i++) {
        const Rotation *rotation = &g_array_index(rotations, Rotation, i);
        Var *array = rotation->array;
        for (int cell = 0; cell < array->length; cell++) {
            const Expr *load = trace_cell(trace, array, (cell + rotation->cells) % array->length);
            const Expr *stored = g_hash_table_lookup(next, load);
            g_array_append_val(trace->updates, ((Update){array, cell, stored ? stored : load}));
        }
    }
}

Trace *trace_without_rings(Algebra *algebra, Arena *arena, Kernel *kernel) {
    const GArray *rotations = ring_rotations(algebra, arena, kernel);
    Trace *trace = rotations ? trace_filter(algebra, arena, kernel, &kernel->work, true) : NULL;
    if (!trace)
        return NULL;
    const guint written = trace->updates->len;
    shift_rings(trace, rotations);
    /* The shifts stand for every store to an array. */
    GArray *updates = arena_array(arena, sizeof(Update));
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        if (i >= written || (update->var->type != SCALAR_INT && !update->var->length))
            g_array_append_val(updates, *update);
    }
    trace->updates = updates;
    return trace;
}

static bool read_updates(AffineReader *reader, Linear *system) {
    GArray *rows = arena_array(reader->algebra->arena, sizeof(Row));
    GArray *initial = arena_array(reader->algebra->arena, sizeof(double));
    for (guint s = 0; s < reader->leaves->len; s++) {
        const Expr *load = reader->leaves->pdata[s], *value = g_hash_table_lookup(reader->next, load);
        const double first = first_value(load);
        if (load->var->origin || !isfinite(first))
            return algebra_fail(reader->algebra, "its state does not start as a known number");
        Row row;
        if (!affine_read(reader, value ? value : load, &row))
            return false;
        g_array_append_val(rows, row);
        g_array_append_val(initial, first);
    }
    system->states = rows->len;
    system->updates = (const Row *)(void *)rows->data;
    system->initial = (const double *)(void *)initial->data;
    return true;
}

static const Linear *read_system(Algebra *algebra, const Stream *filter, Trace *trace, int64_t firings) {
    const Phase *work = &filter->kernel->work;
    const int64_t *need = filter->fusion ? filter->fusion->need : NULL;
    Row *outputs = NEW_ARRAY(algebra->arena, Row, trace->push);
    Linear system = {firings * work->pop, trace->push,          0,
                     filter->input.width, filter->output.width, .outputs = outputs};
    AffineReader reader = affine_reader(algebra, trace);
    for (int64_t i = 0; i < trace->push; i++) {
        if (!affine_read(&reader, trace->outputs[i], &outputs[i]))
            return NULL;
        outputs[i].need = i / work->push * work->pop + (need ? need[i % work->push] : work->peek);
    }
    return read_updates(&reader, &system) ? CLONE(algebra->arena, Linear, &system) : NULL;
}

static const Linear *simplest(Algebra *algebra, const Linear *system, const Trace *trace, const Comb **comb) {
    const Linear *fir = system->states ? states_as_past(algebra, system) : system;
    const bool cancels = trace_cancels(trace, !fir);
    *comb = fir || cancels ? NULL : comb_of_states(algebra, system);
    if (!fir && system->states > LINEAR_MOST_STATES)
        return algebra_fail(algebra, "it has too many states that are not a plain delay line");
    Linear *result = CLONE(algebra->arena, Linear, fir ? shortest_period(algebra->arena, fir) : system);
    result->cancels = cancels;
    return result;
}

/* ---- Periods ---- */

static bool ints_return(const Trace *trace) {
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        if (update->var->type == SCALAR_INT && !expr_is_constant(update->value, var_initial(update->var, update->cell)))
            return false;
    }
    return true;
}

static void offer_period(GArray *periods, int64_t period) {
    guint place = 0;
    while (place < periods->len && g_array_index(periods, int64_t, place) < period)
        place++;
    const bool known = place < periods->len && g_array_index(periods, int64_t, place) == period;
    if (!known && period > 1 && period <= LINEAR_MOST_CELLS)
        g_array_insert_val(periods, place, period);
}

static void offer_bounds(void *periods, const Expr *expr) {
    if (!expr->b || expr->b->op != OP_CONSTANT || expr->b->type != SCALAR_INT)
        return;
    const int64_t bound = (int64_t)expr->b->value;
    if (expr->op == OP_REM || op_info(expr->op)->class == CLASS_COMPARE)
        offer_period(periods, bound);
    if (expr->op == OP_BIT_AND || expr->op == OP_GT || expr->op == OP_EQ)
        offer_period(periods, bound + 1);
}

/* Numbers of firings after which the int state may be back where it started, in ascending order. */
static GArray *likely_periods(Arena *arena, Kernel *kernel) {
    GArray *periods = arena_array(arena, sizeof(int64_t));
    GPtrArray *written = written_state(arena, kernel);
    int64_t amount;
    EACH_IN(Var, var, written) {
        if (counts_firings(kernel, var, &amount))
            return g_array_set_size(periods, 0);
        offer_period(periods, var->type == SCALAR_INT ? 2 : var->length);
    }
    walk_exprs(&kernel->work.body, offer_bounds, periods);
    return g_array_set_size(periods, MIN(periods->len, MOST_PERIODS));
}

static double trace_flops(const Trace *trace) {
    const int *uses = trace_uses(trace);
    double flops = 0;
    EACH_IN(Value, value, trace->values)
        flops += uses[value->id] ? op_cost(&value->expr, 1).flops : 0;
    return flops;
}

static const Linear *extract_period(Algebra *algebra, Arena *scratch, const Stream *filter) {
    const GArray *periods = likely_periods(scratch, filter->kernel);
    algebra_skimp(algebra);
    for (guint i = 0; i < periods->len; i++) {
        const int64_t firings = g_array_index(periods, int64_t, i);
        Kernel *kernel = repeated(scratch, filter->kernel, firings);
        Trace *trace = trace_filter(algebra, scratch, kernel, &kernel->work, true);
        if (!trace || ints_return(trace))
            return trace ? read_system(algebra, filter, trace, firings) : NULL;
    }
    return algebra_fail(algebra, "its int state does not repeat");
}

static const Linear *extract_work(Algebra *algebra, Arena *scratch, const Stream *filter, Extraction *found) {
    Kernel *kernel = filter->kernel;
    Trace *trace = trace_filter(algebra, scratch, kernel, &kernel->work, true);
    /* Whatever its int state does, one firing shows at little cost that most filters are not linear. */
    const Linear *system = trace ? read_system(algebra, filter, trace, 1) : NULL;
    if (!system)
        return NULL;
    found->flops = trace_flops(trace);
    if (!ints_return(trace)) {
        const GArray *rotations = ring_rotations(algebra, scratch, kernel);
        if (rotations)
            shift_rings(trace, rotations);
        system = rotations ? read_system(algebra, filter, trace, 1) : extract_period(algebra, scratch, filter);
    }
    return system ? simplest(algebra, system, trace, &found->comb) : NULL;
}

/* A `prework` that only pushes constants has become a wire by now. One that only skips input is a shift. */
static const Linear *extract_prework(Algebra *algebra, Arena *scratch, const Stream *filter) {
    const Phase *prework = filter->kernel->prework;
    const int width = filter->input.width;
    const Trace *trace = trace_filter(algebra, scratch, filter->kernel, prework, false);
    if (!trace || trace->updates->len || prework->push || prework->peek > prework->pop + filter->kernel->work.peek)
        return algebra_fail(algebra, "its prework does more than push constants or skip input");
    return linear_selector(algebra, width, width, prework->pop, width);
}

Extraction extract_filter(Algebra *algebra, const Stream *filter) {
    if (filter->kernel->work.pop == 0 || filter->kernel->work.push == 0)
        return (Extraction){.system = algebra_fail(algebra, "one of its rates is zero")};
    Arena *scratch = arena_new();
    Extraction found = {0};
    found.system = extract_work(algebra, scratch, filter, &found);
    found.comb = filter->kernel->prework ? NULL : found.comb;
    if (found.system && filter->kernel->prework) {
        const Linear *skip = extract_prework(algebra, scratch, filter);
        found.system = skip ? linear_series(algebra, skip, found.system) : NULL;
    }
    arena_free(scratch);
    return found;
}
