/* across.c: lays out the tapes so that a cell of every lane's firing is one vector, and vectorises over the lane. */
#include "plan/across.h"

#include "base/integers.h"
#include "kernel/cost.h"
#include "kernel/induction.h"
#include "kernel/passes.h"
#include "kernel/vectorise.h"
#include "kernel/walk.h"

enum {
    MOST_WORKING_BYTES = 4 << 20,
    LOOPED_STRANDS = 4, /* a short loop waits on its own last turn, so several go at once */
    SHORT_LOOP_SIZE = 48,
    PEEKING_CHUNK_CELLS = 4096,
};

static const double TRANSPOSE_CYCLES = 2;

typedef struct {
    Arena *arena;
    const Kernel *kernel;
    Across *across;
    const Expr *lane;
    GHashTable *own_counters; /* STATE Var to the local that stands for it */
} Layout;

typedef struct {
    const Var *input;
    int64_t loads, last;
    bool computed; /* some index is not a constant */
    int64_t local_cells;
} Usage;

static void note_load(void *context, const Expr *expr) {
    Usage *usage = context;
    if (!expr->var || expr->var != usage->input)
        return;
    usage->loads++;
    usage->computed |= expr->a->op != OP_CONSTANT;
    usage->last = MAX(usage->last, (int64_t)expr->a->value);
}

static void note_array(void *context, Stmt *stmt) {
    ((Usage *)context)->local_cells += stmt->kind == STMT_DECLARE ? stmt->var->length : 0;
}

static const Expr *input_index(const Layout *layout, const Expr *index) {
    Arena *arena = layout->arena;
    const Phase *work = &layout->kernel->work;
    const Across *across = layout->across;
    if (!across->input_planes)
        return expr_scale_add(arena, layout->lane, work->pop, index);
    if (across->lookahead == 0)
        return expr_scale_add(arena, index, across->chunk, layout->lane);
    const Expr *row = expr_binary(arena, OP_REM, index, expr_int(arena, work->pop));
    const Expr *column = expr_binary(arena, OP_DIV, index, expr_int(arena, work->pop));
    return expr_binary(arena, OP_ADD, layout->lane,
                       expr_scale_add(arena, row, across->chunk + across->lookahead, column));
}

static void place_in_lane(Rewriter *rewriter, Var **var, const Expr **index) {
    const Layout *layout = rewriter->context;
    const Across *across = layout->across;
    if (*var == layout->kernel->input) {
        *index = input_index(layout, *index);
        *var = across->input_planes ? across->input_planes : *var;
    } else if (*var == layout->kernel->output) {
        *index = expr_scale_add(layout->arena, *index, across->output_planes ? across->chunk : 1, layout->lane);
        *var = across->output_planes ? across->output_planes : *var;
    } else if (g_hash_table_contains(layout->own_counters, *var)) {
        *var = g_hash_table_lookup(layout->own_counters, *var);
    }
}

static Var *add_state(Arena *arena, Across *across, const char *name) {
    Var *var = var_new(arena, name, SCALAR_INT, STORAGE_STATE, 0);
    g_ptr_array_add(across->more_state, var);
    return var;
}

/* The amount as it was at the last catching up, since a live one may have changed. `saves` gets the code for that. */
static const Expr *last_amount(Arena *arena, Loc loc, Across *across, Block *saves, const Expr *amount) {
    if (!amount || amount->op == OP_CONSTANT)
        return amount;
    Var *saved = add_state(arena, across, "last_step");
    block_assign(arena, saves, loc, saved, NULL, amount);
    return expr_load(arena, saved, NULL);
}

/* All but the plainest counters lag behind, by firings that such a counter holds. They catch up before they are next
 * used. A low word comes before its high one in `lagging`. */
static void let_lag(Arena *arena, Loc loc, Across *across, const GPtrArray *lagging) {
    Var *lag = add_state(arena, across, "lag");
    Induction *last = NEW_ARRAY(arena, Induction, lagging->len);
    Block stores = {0};
    for (guint i = 0, low; i < lagging->len; i++) {
        last[i] = *(Induction *)lagging->pdata[i];
        last[i].step = last_amount(arena, loc, across, &stores, last[i].step);
        last[i].carry = last_amount(arena, loc, across, &stores, last[i].carry);
        if (g_ptr_array_find((GPtrArray *)lagging, last[i].low, &low))
            last[i].low = &last[low];
        const Expr *value = induction_after(arena, &last[i], expr_load(arena, lag, NULL));
        block_assign(arena, &stores, loc, last[i].var, NULL, block_let(arena, &across->catch_up, loc, "now", value));
    }
    block_assign(arena, &stores, loc, lag, NULL, expr_int(arena, 0));
    block_splice(&across->catch_up, stores);
    g_array_append_val(across->counters, ((Counter){lag, 1}));
}

static bool is_plain_counter(const Induction *counter, const GPtrArray *inductions) {
    bool plain = counter->step->op == OP_CONSTANT && !counter->modulus && !counter->low;
    EACH_IN(Induction, other, inductions)
        plain &= other->low != counter;
    return plain;
}

static Block one_lane(Arena *arena, Kernel *kernel, const GPtrArray *inductions, Across *across) {
    g_autoptr(GHashTable) own_counters = g_hash_table_new(NULL, NULL);
    Layout layout = {arena, kernel, across, expr_load(arena, across->lane, NULL), own_counters};
    Block block = {0};
    GPtrArray *lagging = arena_list(arena);
    EACH_IN(Induction, induction, inductions) {
        Var *var = induction->var;
        if (is_plain_counter(induction, inductions))
            g_array_append_val(across->counters, ((Counter){var, (int64_t)induction->step->value}));
        else
            g_ptr_array_add(lagging, induction);
        const Expr *value = induction_after(arena, induction, layout.lane);
        g_hash_table_insert(own_counters, var, block_let(arena, &block, kernel->loc, var->name, value)->var);
    }
    g_assert(across->chunk <= INDUCTION_MOST_FIRINGS);
    if (lagging->len)
        let_lag(arena, kernel->loc, across, lagging);
    block_splice(&block, rewrite_block(&(Rewriter){.arena = arena, .context = &layout, .place = place_in_lane},
                                       &kernel->work.body));
    return block;
}

static void lay_out_planes(Arena *arena, const Target *target, const Kernel *kernel, const Usage *usage,
                           Across *across) {
    const Phase *work = &kernel->work;
    bool sparse = !usage->computed && (usage->loads * 8 <= work->pop || (work->pop == 2 && usage->loads <= 4));
    int64_t read = usage->computed ? work->peek : usage->last + 1;
    across->chunk = across->lanes;
    if (work->pop > 1 && !sparse) {
        across->rows = MIN(read, work->pop);
        across->lookahead = round_up((read - 1) / work->pop, target->lanes);
        if (across->lookahead)
            across->chunk = round_up(MAX(PEEKING_CHUNK_CELLS / MAX(work->pop, MAX(work->push, 16)), 1), across->lanes);
        int64_t cells = round_up(across->rows, target->lanes) * (across->chunk + across->lookahead);
        across->input_planes = var_new(arena, "planes", kernel->input->type, STORAGE_LOCAL, (int)cells);
    }
    if (work->push > 1)
        across->output_planes = var_new(arena, "results", kernel->output->type, STORAGE_LOCAL,
                                        (int)(round_up(work->push, target->lanes) * across->chunk));
}

static const char *find_recurrence(Arena *arena, Kernel *kernel) {
    const Var *var;
    return find_inductions(arena, kernel, &var)
               ? NULL
               : arena_printf(arena, "'%s' carries state from one firing to the next", var->name);
}

static const char *find_obstacle(Arena *arena, Kernel *kernel) {
    if (kernel_is_dynamic(kernel))
        return "it has a dynamic rate";
    const Stmt *effect = block_find(&kernel->work.body, EFFECT_KINDS);
    if (effect)
        return effect->kind == STMT_PRINT  ? "it prints"
               : effect->kind == STMT_SEND ? "it sends messages"
                                           : "it is recursive";
    return kernel->work.push == 0 ? "it pushes nothing" : find_recurrence(arena, kernel);
}

static bool pays(const Target *target, const Kernel *kernel, const Across *across) {
    double moved = (double)(across->rows + (across->output_planes ? kernel->work.push : 0));
    double vector = block_cost(&across->block, target->lanes).cycles + TRANSPOSE_CYCLES * moved;
    return vector < 0.9 * target->lanes * block_cost(&kernel->work.body, 1).cycles;
}

const Across *vectorise_across(Arena *arena, const Target *target, Kernel *kernel, const char **obstacle) {
    const Phase *work = &kernel->work;
    Across across = {.lane = var_new(arena, "lane", SCALAR_INT, STORAGE_LOCAL, 0)};
    across.counters = arena_array(arena, sizeof(Counter));
    across.more_state = arena_list(arena);
    if ((*obstacle = find_obstacle(arena, kernel)))
        return NULL;
    Usage usage = {.input = kernel->input};
    walk_exprs(&work->body, note_load, &usage);
    walk_stmts(&work->body, note_array, &usage);
    int64_t cells = work->pop + work->push + usage.local_cells;
    *obstacle = "a vector of its firings would not fit in the cache";
    if ((cells * target->lanes + work->peek * 16) * 4 >
        (target->memory_budget ? target->memory_budget / 4 : MOST_WORKING_BYTES))
        return NULL;
    bool short_loop = block_find(&work->body, KIND(STMT_WHILE)) && block_size(&work->body) <= SHORT_LOOP_SIZE;
    across.strands = short_loop && cells <= 128 && !target->memory_budget ? LOOPED_STRANDS : 1;
    across.lanes = across.strands * target->lanes;
    lay_out_planes(arena, target, kernel, &usage, &across);
    const Var *recurrent;
    Block lane = one_lane(arena, kernel, find_inductions(arena, kernel, &recurrent), &across);
    VectorCode code = vectorise_block(arena, &lane, &(Lanes){.lane = across.lane, .lanes = across.lanes});
    across.block = block_copy(arena, &across.catch_up);
    block_splice(&across.block, code.block);
    across.careful = code.careful;
    *obstacle = code.masked_span && across.counters->len ? "it indexes an array by its firing, under a condition"
                : pays(target, kernel, &across)          ? NULL
                                                         : "its lanes would have to work one at a time";
    return *obstacle ? NULL : CLONE(arena, Across, &across);
}
