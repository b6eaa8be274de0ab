/* open_sections.c: turns a cascade of recursive sections with open coefficients into one call of
 * runtime/cascade.h, and writes the setup code that finds its weights. */
#include "linear/open_parts.h"

#include "base/integers.h"
#include "linear/affine.h"

enum { MOST_OPERATIONS = 400, MOST_SECTIONS = 32, LEAST_STATE_LIMIT = 8 };
enum { MOST_VECTORS = 8, MOST_BLOCKS = 4 }; /* as in runtime/cascade.h */

enum { SHORT_CALL = 64, MOST_STEPS = 24 };
enum { BATCH = 32 }; /* which divides the usual sizes of call, so that the scheduler does not cut them in two */

#define WAIT_CYCLES 8.0

/* One firing of the sections in a row. */
typedef struct {
    Trace *trace;
    int *numbers; /* by update: its place among the distinct states */
    int state_count;
} Cascade;

static const Update *update_at(const Trace *trace, guint number) {
    return &g_array_index(trace->updates, Update, number);
}

/* The update of the state that `value` loads; -1 if there is none. */
static int update_of(const Trace *trace, const Expr *value) {
    for (guint i = 0; value->op == OP_LOAD && i < trace->updates->len; i++) {
        const Update *update = update_at(trace, i);
        if (update->var == value->var && update->cell == (value->a ? (int)value->a->value : 0))
            return (int)i;
    }
    return -1;
}

static bool starts_at_rest(const LinearFiring *firing) {
    EACH_IN(Value, value, firing->trace->values) {
        const Expr *load = &value->expr;
        if (firing->uses[value->id] && load->var && load->var->storage == STORAGE_STATE &&
            (load->var->origin || first_value(load) != 0 || update_of(firing->trace, load) < 0))
            return false;
    }
    return true;
}

/* Fires on NaNs as marks: `states` says by update which hold one. Returns whether the output does. */
static bool spread_nan(const Trace *trace, bool input, uint64_t *states) {
    bool *marks = NEW_ARRAY(trace->arena, bool, trace->values->len);
    EACH_IN(Value, value, trace->values) {
        const Expr *expr = &value->expr;
        const int update = update_of(trace, expr);
        marks[value->id] = update >= 0
                               ? *states >> update & 1
                               : (input && value_input_cell(expr) >= 0) || (expr->a && marks[as_value(expr->a)->id]) ||
                                     (expr->b && marks[as_value(expr->b)->id]);
    }
    *states = 0;
    for (guint i = 0; i < trace->updates->len; i++)
        *states |= (uint64_t)marks[as_value(update_at(trace, i)->value)->id] << i;
    return marks[as_value(trace->outputs[0])->id];
}

/* In the block form a NaN spoils every later output. Returns whether it does as written, and sets `direct` to whether
 * it spoils its own. */
static bool never_recovers(const Trace *trace, bool *direct) {
    uint64_t states = 0;
    *direct = spread_nan(trace, true, &states);
    for (guint step = 0; step <= 2 * trace->updates->len; step++) {
        const uint64_t before = states;
        if (!spread_nan(trace, false, &states))
            return false;
        if ((states & before) == before)
            return true;
    }
    return false;
}

static int state_limit(const Target *target) {
    return MAX(target->lanes, LEAST_STATE_LIMIT);
}

/* The firing of a stage that may join a cascade: a gain, or a recursion with open coefficients. Otherwise NULL. */
static const Trace *section_of(Opener *opener, Stream *stage, bool *direct) {
    const Phase *work = stage->kernel ? &stage->kernel->work : NULL;
    const LinearFiring *firing = work && work->peek == 1 && work->push == 1 ? firing_of(opener, stage) : NULL;
    if (!firing || firing->trace->values->len > MOST_OPERATIONS)
        return NULL;
    const Trace *trace = firing->trace;
    *direct = true;
    if (trace->updates->len == 0 || !firing->open)
        return trace->updates->len == 0 && starts_at_rest(firing) ? trace : NULL;
    const char *obstacle = (int)trace->updates->len > state_limit(opener->target) ? "it has too many states"
                           : !starts_at_rest(firing)                              ? "its state does not start at zero"
                           : !never_recovers(trace, direct) ? "a NaN would spoil more of its outputs"
                                                            : NULL;
    if (obstacle)
        stream_note(opener->arena, stage, "linear with open coefficients, but not run in blocks: %s", obstacle);
    return obstacle ? NULL : trace;
}

/* States that always get the same value are one, as a section's past outputs and the next one's past inputs are. */
static void number_states(Cascade *cascade) {
    const Trace *trace = cascade->trace;
    const int count = (int)trace->updates->len;
    int *twin = NEW_ARRAY(trace->arena, int, count), *source = NEW_ARRAY(trace->arena, int, count);
    for (int i = 0; i < count; i++) {
        twin[i] = i;
        source[i] = update_of(trace, update_at(trace, (guint)i)->value);
    }
    for (bool merged = true; merged;) {
        merged = false;
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < twin[i]; k++) {
                const bool same = update_at(trace, (guint)i)->value == update_at(trace, (guint)k)->value ||
                                  (source[i] >= 0 && source[k] >= 0 && twin[source[i]] == twin[source[k]]);
                twin[i] = same ? k : twin[i];
                merged |= same;
            }
        }
    }
    cascade->numbers = NEW_ARRAY(trace->arena, int, count);
    for (int i = 0; i < count; i++)
        cascade->numbers[i] = twin[i] == i ? cascade->state_count++ : cascade->numbers[twin[i]];
}

static Cascade compose(Arena *arena, const GPtrArray *sections, Var *input) {
    Cascade cascade = {.trace = trace_new(arena, 1)};
    Trace *trace = cascade.trace;
    trace->outputs[0] = trace_cell(trace, input, 0);
    EACH_IN(Trace, section, sections) {
        const Expr **twins = NEW_ARRAY(arena, const Expr *, section->values->len);
        EACH_IN(Value, value, section->values) {
            if (value_input_cell(&value->expr) >= 0)
                twins[value->id] = trace->outputs[0];
            else
                trace_adopt(trace, value, twins);
        }
        for (guint i = 0; i < section->updates->len; i++) {
            Update update = *update_at(section, i);
            update.value = twins[as_value(update.value)->id];
            g_array_append_val(trace->updates, update);
        }
        trace->outputs[0] = twins[as_value(section->outputs[0])->id];
    }
    number_states(&cascade);
    return cascade;
}

/* ---- The setup code ---- */

typedef struct {
    Arena *arena;
    Loc loc;
    const Cascade *cascade;
    const LinearFiring *firing;
    const Expr **twins; /* by Value id: the local that holds it. A signal's is a double */
    Var **states;
    Var *results, *futures; /* as in weir_cascade */
    int steps, padded_states;
} Prober;

static const Expr *twin_of(const Prober *p, const Expr *value, bool wide) {
    const Expr *twin = value ? p->twins[as_value(value)->id] : NULL;
    return twin && wide ? expr_convert(p->arena, SCALAR_DOUBLE, twin) : twin;
}

/* A coefficient is rounded as it is in the filter. */
static void write_coefficients(const Prober *p, Block *block) {
    EACH_IN(Value, value, p->cascade->trace->values) {
        const Expr *expr = &value->expr;
        if (!p->firing->uses[value->id] || role_of(p->firing, expr) != ROLE_COEFFICIENT)
            continue;
        const Expr *copy = expr_rebuild(p->arena, expr, twin_of(p, expr->a, false), twin_of(p, expr->b, false),
                                        twin_of(p, expr->c, false));
        p->twins[value->id] = copy->op == OP_CONSTANT ? copy : block_let(p->arena, block, p->loc, "coefficient", copy);
    }
}

static const Expr *signal_in_double(const Prober *p, const Expr *value, const Expr *input) {
    const int update = update_of(p->cascade->trace, value);
    if (value->op == OP_LOAD)
        return update < 0 ? input : expr_load(p->arena, p->states[p->cascade->numbers[update]], NULL);
    const Expr *a = twin_of(p, value->a, true);
    return value->op == OP_CONVERT ? a
           : value->op == OP_NEG   ? expr_unary(p->arena, OP_NEG, a)
                                   : expr_binary(p->arena, value->op, a, twin_of(p, value->b, true));
}

static const Expr *one_if(Arena *arena, const Expr *counter, int value) {
    return expr_convert(arena, SCALAR_DOUBLE, expr_binary(arena, OP_EQ, counter, expr_int(arena, value)));
}

/* One firing, and a record of it. The probes are a 1 in each state in turn, and last a 1 at the input. */
static Block probe_step(const Prober *p, const Expr *probe, const Expr *step) {
    Arena *arena = p->arena;
    const Cascade *cascade = p->cascade;
    const Expr *row = expr_scale_add(arena, step, cascade->state_count + 1, probe);
    Block block = {0};
    EACH_IN(Value, value, cascade->trace->values) {
        if (p->firing->uses[value->id] && role_of(p->firing, &value->expr) == ROLE_SIGNAL)
            p->twins[value->id] =
                block_let(arena, &block, p->loc, value->name ? value->name : "signal",
                          signal_in_double(p, &value->expr, one_if(arena, row, cascade->state_count)));
    }
    block_assign(arena, &block, p->loc, p->results, expr_scale_add(arena, probe, p->steps + cascade->state_count, step),
                 twin_of(p, cascade->trace->outputs[0], true));
    for (int i = 0, number = 0; number < cascade->state_count; i++) {
        if (cascade->numbers[i] < number)
            continue;
        const Expr *next = twin_of(p, update_at(cascade->trace, (guint)i)->value, true);
        block_assign(arena, &block, p->loc, p->states[number], NULL, next);
        block_assign(arena, &block, p->loc, p->futures,
                     expr_scale_add(arena, row, p->padded_states,
                                    expr_int(arena, p->padded_states - cascade->state_count + number++)),
                     next);
    }
    return block;
}

static void write_probes(const Prober *p, Block *block) {
    Arena *arena = p->arena;
    const Expr *probe = new_loop_counter(arena, "probe"), *step = new_loop_counter(arena, "step");
    Block run = {0};
    for (int i = 0; i < p->cascade->state_count; i++)
        p->states[i] = block_let(arena, &run, p->loc, "state", one_if(arena, probe, i))->var;
    block_repeat(arena, &run, p->loc, step->var, p->steps, probe_step(p, probe, step));
    block_repeat(arena, block, p->loc, probe->var, p->cascade->state_count + 1, run);
}

/* Copies `count` cells into the results. */
static void write_copy(const Prober *p, Block *block, const Expr *to, Var *table, const Expr *from, int count) {
    Arena *arena = p->arena;
    const Expr *cell = new_loop_counter(arena, "cell");
    Block copy = {0};
    block_assign(arena, &copy, p->loc, p->results, expr_binary(arena, OP_ADD, cell, to),
                 expr_load(arena, table, expr_binary(arena, OP_ADD, cell, from)));
    block_repeat(arena, block, p->loc, cell->var, count, copy);
}

/* The outputs for each later input are the first one's, delayed. The state after a block is among the futures. */
static void write_other_results(const Prober *p, Block *block) {
    Arena *arena = p->arena;
    const int states = p->cascade->state_count, width = p->steps + states, step_cells = (states + 1) * p->padded_states;
    const int last = p->steps * step_cells - states; /* the state after the last step of the last probe */
    for (int delay = 1; delay < p->steps; delay++)
        write_copy(p, block, expr_int(arena, (states + delay) * width + delay), p->results,
                   expr_int(arena, (int64_t)states * width), p->steps - delay);
    const Expr *state = new_loop_counter(arena, "state"), *input = new_loop_counter(arena, "input");
    Block of_state = {0}, of_input = {0};
    write_copy(p, &of_state, expr_scale_add(arena, state, width, expr_int(arena, p->steps)), p->futures,
               expr_scale_add(arena, state, p->padded_states, expr_int(arena, last - states * p->padded_states)),
               states);
    write_copy(p, &of_input, expr_scale_add(arena, input, width, expr_int(arena, states * width + p->steps)),
               p->futures, expr_scale_add(arena, input, -step_cells, expr_int(arena, last)), states);
    block_repeat(arena, block, p->loc, state->var, states, of_state);
    block_repeat(arena, block, p->loc, input->var, p->steps, of_input);
}

/* Of vectors of `lanes` doubles, for one block. An input has no part in the outputs before it. */
static int block_products(int states, int steps, int lanes) {
    int products = (states + steps) * (states + steps) / lanes;
    for (int step = 0; step < steps; step++)
        products -= step / lanes;
    return products;
}

/* A block also waits for the state from the one before, and what a short call has left over goes more slowly. */
static double sample_cycles(int states, int steps, int lanes) {
    return (block_products(states, steps, lanes) / 2.0 + WAIT_CYCLES) / steps *
           (1 + (double)(SHORT_CALL % steps) / SHORT_CALL / 2);
}

static int best_steps(int states, int lanes) {
    int best = lanes - states % lanes;
    for (int steps = best; steps <= MIN(MOST_STEPS, MOST_VECTORS * lanes - states); steps += lanes)
        best = sample_cycles(states, steps, lanes) < sample_cycles(states, best, lanes) ? steps : best;
    return best;
}

static Prober write_setup(const Opener *opener, const Cascade *cascade, Loc loc) {
    Arena *arena = opener->arena;
    const int states = cascade->state_count, lanes = opener->target->lanes;
    Prober p = {arena, loc, cascade, linear_firing(cascade->trace), .steps = best_steps(states, lanes / 2)};
    p.twins = NEW_ARRAY(arena, const Expr *, cascade->trace->values->len);
    p.states = NEW_ARRAY(arena, Var *, states);
    p.padded_states = (int)round_up(states, lanes / 2);
    p.results = var_new(arena, "results", SCALAR_DOUBLE, STORAGE_OPEN, (states + p.steps) * (states + p.steps));
    p.futures = var_new(arena, "futures", SCALAR_DOUBLE, STORAGE_OPEN, p.steps * (states + 1) * p.padded_states);
    p.results->live = p.futures->live = p.firing->live;
    Block *block = begin_setup_step(opener, loc);
    write_coefficients(&p, block);
    write_probes(&p, block);
    write_other_results(&p, block);
    return p;
}

static const Routine *cascade_routine(const Opener *opener, const Cascade *cascade, const Stream *span, bool direct) {
    Arena *arena = opener->arena;
    const Prober p = write_setup(opener, cascade, span->loc);
    const int states = cascade->state_count, half = opener->target->lanes / 2;
    const int vectors = (states + p.steps) / half,
              blocks = CLAMP((opener->target->registers - 4) / vectors, 1, MIN(MOST_BLOCKS, SHORT_CALL / p.steps));
    Routine routine = {.runtime_file = "cascade.h", .pop = 1, .peek = 1, .push = 1, .batch = BATCH, .fickle = true};
    routine.form = arena_printf(arena, "a block form of %d state%s, with weights from the setup code", states,
                                states == 1 ? "" : "s");
    routine.call = arena_printf(
        arena,
        "weir_run_cascade(block, (weir_cascade){%d, %d, %d, %d, %d, (const weir_half *)$0, (const weir_half *)$1});",
        states, p.steps, blocks, direct, span->input.cell == SCALAR_DOUBLE);
    routine.tables = arena_list(arena);
    g_ptr_array_add(routine.tables, p.results);
    g_ptr_array_add(routine.tables, p.futures);
    routine.state_bytes = (states + p.steps) * (int64_t)sizeof(double);
    routine.flops = 2.0 * half * block_products(states, p.steps, half) / p.steps;
    routine.cycles = sample_cycles(states, p.steps, half);
    return CLONE(arena, Routine, &routine);
}

Stream *combine_open_sections(Opener *opener, const GPtrArray *stages, guint first, guint *count) {
    if (opener->target->lanes == 1 || opener->target->memory_budget || opener->target->goal == COST_FLOPS)
        return NULL;
    Arena *arena = opener->arena;
    GPtrArray *sections = arena_list(arena);
    Cascade cascade = {0};
    bool all_direct = true, direct = true;
    for (*count = 0; first + *count < stages->len && *count < MOST_SECTIONS; ++*count, all_direct &= direct) {
        const Trace *section = section_of(opener, stages->pdata[first + *count], &direct);
        if (!section || (!direct && !all_direct))
            break;
        g_ptr_array_add(sections, (void *)section);
        const Cascade longer = compose(arena, sections, ((Stream *)stages->pdata[first])->kernel->input);
        opener->effort -= longer.trace->values->len;
        if (longer.state_count > state_limit(opener->target) || opener->effort < 0)
            break;
        cascade = longer;
    }
    if (cascade.state_count == 0)
        return NULL;
    const Stream *span = stream_pipeline(arena, stages, first, *count);
    Stream *made = stream_new(arena, STREAM_ROUTINE, span->name, span->loc, span->input, span->output);
    made->routine = cascade_routine(opener, &cascade, span, all_direct);
    return made;
}
