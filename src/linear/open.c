/* open.c: tells coefficients from signals in a firing, and looks through the tree for stages to combine. */
#include "linear/open_parts.h"

#include "fuse/fuse.h"
#include "kernel/cost.h"
#include "kernel/walk.h"
#include "linear/fft_form.h"
#include "linear/fir_find.h"

#include <inttypes.h>

enum { EFFORT = 4 * 1000 * 1000, MOST_CYCLES = 200 * 1000, STEPS_A_CYCLE = 16 };
enum { MOST_GAIN_CYCLES = 2000, MOST_FFT_CYCLES = 2 * 1000 * 1000 };

Role role_of(const LinearFiring *firing, const Expr *value) {
    return value ? firing->roles[as_value(value)->id] : ROLE_COEFFICIENT;
}

static bool is_signal(const LinearFiring *firing, const Expr *value) {
    return role_of(firing, value) == ROLE_SIGNAL || expr_is_constant(value, 0);
}

static Role find_role(const LinearFiring *firing, const Expr *value) {
    const Role a = role_of(firing, value->a), b = role_of(firing, value->b);
    const bool varies = value->var && value->var->storage != STORAGE_TABLE && value->var->storage != STORAGE_OPEN;
    if (!varies && a == ROLE_COEFFICIENT && b == ROLE_COEFFICIENT && role_of(firing, value->c) == ROLE_COEFFICIENT)
        return ROLE_COEFFICIENT;
    bool linear = false;
    if (value->op == OP_LOAD)
        linear = varies && (!value->a || value->a->op == OP_CONSTANT);
    else if (value->op == OP_NEG || value->op == OP_CONVERT)
        linear = a == ROLE_SIGNAL;
    else if (value->op == OP_ADD || value->op == OP_SUB)
        linear = is_signal(firing, value->a) && is_signal(firing, value->b);
    else if (value->op == OP_MUL || value->op == OP_DIV)
        linear = (a == ROLE_SIGNAL && b == ROLE_COEFFICIENT) ||
                 (value->op == OP_MUL && a == ROLE_COEFFICIENT && b == ROLE_SIGNAL);
    return linear && value->type != SCALAR_INT ? ROLE_SIGNAL : ROLE_OTHER;
}

const LinearFiring *linear_firing(const Trace *trace) {
    Role *roles = NEW_ARRAY(trace->arena, Role, trace->values->len);
    LinearFiring firing = {trace, roles, trace_uses(trace), false, false};
    EACH_IN(Value, value, trace->values) {
        const Var *var = firing.uses[value->id] ? value->expr.var : NULL;
        roles[value->id] = find_role(&firing, &value->expr);
        firing.open |= var && var->storage == STORAGE_OPEN;
        firing.live |= var && var->live;
    }
    bool linear = trace->guards->len == 0 && trace->push > 0;
    for (int64_t i = 0; i < trace->push; i++)
        linear &= role_of(&firing, trace->outputs[i]) == ROLE_SIGNAL;
    for (guint i = 0; i < trace->updates->len; i++)
        linear &= role_of(&firing, g_array_index(trace->updates, Update, i).value) == ROLE_SIGNAL;
    return linear ? CLONE(trace->arena, LinearFiring, &firing) : NULL;
}

/* NULL unless the stream is a plain filter on reals, whose firing takes at most `most_cycles`. */
static const Trace *trace_plain_filter(Arena *arena, const Stream *stream, double most_cycles, int64_t *effort) {
    Kernel *kernel = stream->kernel;
    if (!kernel || kernel->prework || kernel->handlers->len || kernel->work.pop == 0 || !kernel->output ||
        stream->input.cell == SCALAR_INT || stream->input.cell != stream->output.cell)
        return NULL;
    const double cycles = block_cost(&kernel->work.body, 1).cycles;
    if (cycles > most_cycles || *effort < 0)
        return NULL;
    *effort -= (int64_t)cycles;
    return trace_phase(arena, kernel, &kernel->work, &(TraceOptions){.steps = (int64_t)cycles * STEPS_A_CYCLE + 1000});
}

static const LinearFiring *find_firing(Opener *opener, const Stream *stream) {
    const Trace *trace = trace_plain_filter(opener->arena, stream, MOST_CYCLES, &opener->effort);
    return trace ? linear_firing(trace) : NULL;
}

const LinearFiring *firing_of(Opener *opener, Stream *stream) {
    if (!g_hash_table_contains(opener->firings, stream))
        g_hash_table_insert(opener->firings, stream, (void *)find_firing(opener, stream));
    return g_hash_table_lookup(opener->firings, stream);
}

Block *begin_setup_step(const Opener *opener, Loc loc) {
    return &block_if(opener->arena, opener->setup, loc, expr_int(opener->arena, 1))->body;
}

const Expr *new_loop_counter(Arena *arena, const char *name) {
    return expr_load(arena, var_new(arena, name, SCALAR_INT, STORAGE_LOCAL, 0), NULL);
}

/* ---- The tree ---- */

static void note_live(void *found, Stream *stream) {
    *(bool *)found |= stream->kernel && kernel_is_live(stream->kernel);
}

static void note_peeking(void *found, Stream *stream) {
    *(bool *)found |= stream->kernel && stream->kernel->work.peek > stream->kernel->work.pop;
}

/* Whether fusion will fill at least half of a vector with the branches, which a routine in them would prevent. */
static bool suits_lanes(const Opener *opener, Stream *splitjoin, const Stream *before) {
    const Stream *first = stream_child(splitjoin, 0);
    bool live = false, peeks = false, alike = 2 * (int)splitjoin->children->len >= MAX(opener->target->lanes, 8);
    EACH_IN(Stream, branch, splitjoin->children)
        alike &= g_str_equal(branch->name, first->name) && stream_filters(branch) == stream_filters(first);
    stream_walk(splitjoin, note_live, &live);
    stream_walk(splitjoin, note_peeking, &peeks);
    const bool whole_rounds =
        cells_at_a_time(before) % MAX(total_weight(splitjoin->split, splitjoin->children->len), 1) == 0;
    return alike && !peeks && (!live || splitjoin->duplicate || whole_rounds);
}

static Stream *rewrite(Opener *opener, Stream *stream);

static Stream *rewrite_inside(Opener *opener, Stream *stage, const Stream *before) {
    if (stage->children->len == 0 ||
        (stage->kind == STREAM_FEEDBACK ? loop_is_tight(stage) : suits_lanes(opener, stage, before)))
        return stage;
    Stream *copy = CLONE(opener->arena, Stream, stage);
    copy->children = arena_list(opener->arena);
    EACH_IN(Stream, child, stage->children)
        g_ptr_array_add(copy->children, rewrite(opener, child));
    return copy;
}

static Stream *rewrite(Opener *opener, Stream *stream) {
    GPtrArray *stages = arena_list(opener->arena), *chosen = arena_list(opener->arena);
    stream_list_stages(stream, stages);
    for (guint first = 0, count; first < stages->len; first += count) {
        Stream *made = combine_open_sums(opener, stages, first, &count);
        made = made ? made : combine_open_sections(opener, stages, first, &count);
        count = made ? count : 1;
        g_ptr_array_add(chosen, made ? made
                                     : rewrite_inside(opener, stages->pdata[first],
                                                      first > 0 ? chosen->pdata[chosen->len - 1] : NULL));
    }
    if (chosen->len == 0)
        return stream;
    if (stream->kind != STREAM_PIPELINE)
        return chosen->pdata[0];
    Stream *copy = CLONE(opener->arena, Stream, stream);
    copy->children = chosen;
    return copy;
}

Stream *optimise_open(Arena *arena, const Target *target, Stream *top, Block *setup) {
    Opener opener = {arena, target, setup, arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL), EFFORT};
    return rewrite(&opener, top);
}

/* ---- For the optimiser of fixed filters, which knows what follows each ---- */

static void note_open(void *found, const Expr *expr) {
    *(bool *)found |= expr->var && expr->var->storage == STORAGE_OPEN;
}

bool has_open_numbers(const Stream *stream) {
    bool found = false;
    if (stream->kernel)
        walk_exprs(&stream->kernel->work.body, note_open, &found);
    return found;
}

bool is_open_gain(Arena *arena, const Stream *stream, int64_t *effort) {
    const Trace *trace = has_open_numbers(stream) ? trace_plain_filter(arena, stream, MOST_GAIN_CYCLES, effort) : NULL;
    return trace && trace->updates->len == 0 && stream->kernel->work.peek == stream->kernel->work.pop &&
           linear_firing(trace);
}

Stream *open_fir_by_fft(Arena *arena, const Target *target, Stream *stream, Sequel sequel, int64_t *effort) {
    const Phase *work = stream->kernel ? &stream->kernel->work : NULL;
    if (!work || work->peek < LEAST_FFT_TAPS * work->push || work->push > 2 || !has_open_numbers(stream))
        return stream;
    Arena *scratch = arena_new();
    const Trace *trace = trace_plain_filter(scratch, stream, MOST_FFT_CYCLES, effort);
    const Fir *fir = trace ? fir_in_trace(scratch, trace, work) : NULL;
    const Routine *direct = fir && fir->open_taps ? fir_routine(scratch, target, fir) : NULL;
    double error_db;
    const Routine *fft = direct ? fft_routine(arena, target, fir, sequel, &error_db) : NULL;
    const bool wins =
        fft && (target->goal == COST_FLOPS ? fft->flops < direct->flops : FFT_HANDICAP * fft->cycles < direct->cycles);
    arena_free(scratch);
    if (!wins)
        return stream;
    Stream *made = stream_new(arena, STREAM_ROUTINE, stream->name, stream->loc, stream->input, stream->output);
    made->routine = fft;
    return made;
}

const Routine *tune_open_fir(Arena *arena, const Target *target, const Trace *trace, const Phase *work) {
    const Routine *tuned = tune_fir(arena, target, trace, work);
    bool live = false;
    for (guint i = 0; tuned && i < tuned->tables->len; i++)
        live |= ((Var *)tuned->tables->pdata[i])->live;
    if (!live || tuned->state_bytes == 0)
        return tuned;
    /* Such a routine pushes one item a firing, so its state holds nothing that it cannot make again. */
    Routine *routine = CLONE(arena, Routine, tuned);
    routine->call =
        arena_printf(arena, "weir_forget_if_changed(WEIR_LIVE(call->self), block->state, %" PRId64 ");\n    %s",
                     tuned->state_bytes, tuned->call);
    routine->state_bytes += sizeof(uint64_t);
    return routine;
}
