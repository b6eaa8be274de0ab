/* vectorise.c: runs many copies of a block at once, one in each lane.
 *
 * First it finds how each variable changes from lane to lane: not at all, by a fixed stride, or freely. Only the last
 * kind becomes a vector; a strided int keeps lane 0's value, and as an index it gives a contiguous load. Then an `if`
 * or a `while` on a vector condition becomes code under a mask. */
#include "kernel/vectorise.h"

#include "kernel/cost.h"
#include "kernel/walk.h"

typedef struct {
    bool varies;
    int64_t stride;
} Spread;

static const Spread UNIFORM = {false, 0}, VARYING = {true, 0};

typedef struct {
    Spread spread;
    bool assigned, owned; /* `owned`: each lane has its own */
    int depth;            /* masks around its declaration */
    Var *wide;
} Usage;

typedef struct {
    Arena *arena;
    const Lanes *lanes;
    GHashTable *usage; /* Var to Usage */
    bool changed;
    int depth;
    const Expr *mask; /* NULL at depth 0 */
    VectorCode result;
} Vectoriser;

static Usage *usage_of(Vectoriser *v, const Var *var) {
    Usage *usage = g_hash_table_lookup(v->usage, var);
    if (usage)
        return usage;
    usage = NEW(v->arena, Usage);
    usage->assigned = true;
    usage->owned = var->storage == STORAGE_STATE && v->lanes->private_state && !var->lane_major;
    usage->spread = var == v->lanes->lane ? (Spread){false, 1} : var->vector ? VARYING : UNIFORM;
    usage->wide = var->vector ? (Var *)var : NULL;
    g_hash_table_insert(v->usage, (void *)var, usage);
    return usage;
}

static bool is_uniform(Spread spread) {
    return !spread.varies && spread.stride == 0;
}

static Spread spread_of(Vectoriser *v, const Expr *expr) {
    if (!expr)
        return UNIFORM;
    Spread a = spread_of(v, expr->a), b = spread_of(v, expr->b), c = spread_of(v, expr->c);
    if (expr->op == OP_LOAD)
        return is_uniform(a) ? usage_of(v, expr->var)->spread : VARYING;
    if (is_uniform(a) && is_uniform(b) && is_uniform(c))
        return UNIFORM;
    if (a.varies || b.varies || expr->type != SCALAR_INT)
        return VARYING;
    int64_t stride = expr->op == OP_ADD                                 ? a.stride + b.stride
                     : expr->op == OP_SUB                               ? a.stride - b.stride
                     : expr->op == OP_NEG                               ? -a.stride
                     : expr->op == OP_MUL && expr->b->op == OP_CONSTANT ? a.stride * (int64_t)expr->b->value
                                                                        : INT64_MAX;
    return ABS(stride) <= 1 << 20 ? (Spread){false, stride} : VARYING;
}

static void note_store(Vectoriser *v, const Stmt *stmt) {
    Usage *usage = usage_of(v, stmt->var);
    if (stmt->kind == STMT_DECLARE && !usage->owned)
        *usage = (Usage){.owned = true};
    if (stmt->kind == STMT_DECLARE)
        usage->depth = v->depth;
    if (!usage->owned || usage->spread.varies)
        return;
    Spread spread = spread_of(v, stmt->value);
    bool masked = usage->depth != v->depth;
    if (masked || (stmt->index && !(is_uniform(spread) && is_uniform(spread_of(v, stmt->index)))) ||
        (usage->assigned && spread.stride != usage->spread.stride))
        spread = VARYING;
    v->changed |= spread.varies || !usage->assigned;
    usage->spread = spread;
    usage->assigned = true;
}

static void analyse(Vectoriser *v, const Block *block) {
    EACH_STMT(stmt, block) {
        if (stmt->var)
            note_store(v, stmt);
        bool masks = (stmt->kind == STMT_IF || stmt->kind == STMT_WHILE) && !is_uniform(spread_of(v, stmt->value));
        v->depth += masks;
        analyse(v, &stmt->body);
        analyse(v, &stmt->otherwise);
        v->depth -= masks;
    }
}

static const Expr *special(Vectoriser *v, Expr expr) {
    return CLONE(v->arena, Expr, &expr);
}

static const Expr *splat(Vectoriser *v, const Expr *expr) {
    return expr->vector ? expr : special(v, (Expr){.op = OP_SPLAT, .type = expr->type, .vector = true, .a = expr});
}

static const Expr *any(Vectoriser *v, const Expr *mask) {
    return special(v, (Expr){.op = OP_ANY, .type = SCALAR_INT, .a = mask});
}

static const Expr *lane_numbers(Vectoriser *v) {
    return special(v, (Expr){.op = OP_LANE, .type = SCALAR_INT, .vector = true});
}

static Var *spread_origin(Vectoriser *v, Var *origin) {
    Arena *arena = v->arena;
    Var *wide = var_new(arena, origin->name, origin->type, STORAGE_OPEN, var_cells(origin) * v->lanes->lanes);
    Var *cell = var_new(arena, "cell", SCALAR_INT, STORAGE_LOCAL, 0);
    const Expr *index = expr_load(arena, cell, NULL);
    const Expr *source = origin->length ? expr_binary(arena, OP_DIV, index, expr_int(arena, v->lanes->lanes)) : NULL;
    Block copy = {0};
    block_assign(arena, &copy, (Loc){0}, wide, index, expr_load(arena, origin, source));
    block_repeat(arena, v->lanes->setup, (Loc){0}, cell, wide->length, copy);
    return wide;
}

/* The variable that holds `var` for every lane: a vector, or an array with a run of lanes for each cell. */
static Var *wide_var(Vectoriser *v, Var *var) {
    Usage *usage = usage_of(v, var);
    if (!usage->spread.varies || usage->wide)
        return usage->wide ? usage->wide : var;
    int lanes = v->lanes->lanes;
    Var *wide = usage->wide = var_new(v->arena, var->name, var->type, var->storage, var->length * lanes);
    wide->vector = var->length == 0;
    wide->origin = var->origin ? spread_origin(v, (Var *)var->origin) : NULL;
    if (var->values) {
        double *values = NEW_ARRAY(v->arena, double, var_cells(var) * lanes);
        for (int i = 0; i < var_cells(var) * lanes; i++)
            values[i] = var->values[i / lanes];
        wide->values = values;
    }
    return wide;
}

static const Expr *widen(Vectoriser *v, const Expr *expr);

/* Where an array access goes: `index + lane * stride` if `index` is not a vector. */
typedef struct {
    Var *var;
    const Expr *index;
    int stride;
} Place;

static Place place_of(Vectoriser *v, Var *var, const Expr *index) {
    Arena *arena = v->arena;
    Spread spread = spread_of(v, index);
    Var *wide = wide_var(v, var);
    int lanes = v->lanes->lanes;
    if (wide != var && is_uniform(spread))
        return (Place){wide, expr_binary(arena, OP_MUL, index, expr_int(arena, lanes)), 1};
    if (wide == var && !spread.varies) {
        v->result.masked_span |= v->mask && spread.stride;
        return (Place){var, index, (int)spread.stride};
    }
    index = widen(v, index);
    if (v->mask)
        index = expr_select(arena, v->mask, index, splat(v, expr_int(arena, 0)));
    if (wide != var)
        index = expr_binary(arena, OP_ADD, expr_binary(arena, OP_MUL, index, splat(v, expr_int(arena, lanes))),
                            lane_numbers(v));
    return (Place){wide, index, 0};
}

static const Expr *widen_load(Vectoriser *v, const Expr *expr) {
    if (!expr->a)
        return expr_load(v->arena, wide_var(v, expr->var), NULL);
    Place place = place_of(v, expr->var, expr->a);
    if (place.index->vector)
        return expr_load(v->arena, place.var, place.index);
    return special(v, (Expr){OP_SPAN, expr->type, true, place.stride, .a = place.index, .var = place.var});
}

/* `expr` as a vector. */
static const Expr *widen(Vectoriser *v, const Expr *expr) {
    if (!expr)
        return NULL;
    Spread spread = spread_of(v, expr);
    if (is_uniform(spread))
        return splat(v, expr);
    if (!spread.varies) {
        const Expr *steps = expr_binary(v->arena, OP_MUL, lane_numbers(v), splat(v, expr_int(v->arena, spread.stride)));
        return expr_binary(v->arena, OP_ADD, splat(v, expr), steps);
    }
    if (expr->op == OP_LOAD)
        return widen_load(v, expr);
    return expr_rebuild(v->arena, expr, widen(v, expr->a), widen(v, expr->b), widen(v, expr->c));
}

static const Expr *within_mask(Vectoriser *v, const Expr *condition) {
    return v->mask ? expr_binary(v->arena, OP_AND, v->mask, condition) : condition;
}

static void convert_store(Vectoriser *v, Stmt *stmt) {
    const Usage *usage = usage_of(v, stmt->var);
    const Expr *mask = usage->depth != v->depth ? v->mask : NULL;
    if (stmt->index && (usage->spread.varies || !is_uniform(spread_of(v, stmt->index)))) {
        Place place = place_of(v, stmt->var, stmt->index);
        stmt->value = widen(v, stmt->value);
        stmt->var = place.var;
        stmt->index = place.index;
        stmt->stride = place.stride;
        stmt->mask = place.index->vector ? v->mask : mask;
    } else if (usage->spread.varies) {
        stmt->var = wide_var(v, stmt->var);
        stmt->value = widen(v, stmt->value);
        if (mask)
            stmt->value = expr_select(v->arena, mask, stmt->value, expr_load(v->arena, stmt->var, NULL));
    }
}

static Block convert_block(Vectoriser *v, const Block *block);

static Block convert_under(Vectoriser *v, const Block *block, const Expr *mask) {
    const Expr *outer = v->mask;
    v->mask = mask;
    v->depth++;
    Block result = convert_block(v, block);
    v->depth--;
    v->mask = outer;
    return result;
}

static void note_computed_index(void *found, const Expr *expr) {
    *(bool *)found |= expr->var && expr->a && expr->a->op != OP_CONSTANT;
}

static void note_computed_store(void *found, Stmt *stmt) {
    *(bool *)found |= stmt->index && stmt->index->op != OP_CONSTANT;
}

/* Whether an arm must be skipped when no lane takes it, or is dear enough to be worth the test. */
static bool needs_skipping(const Block *arm) {
    bool indexes = false;
    walk_exprs(arm, note_computed_index, &indexes);
    walk_stmts(arm, note_computed_store, &indexes);
    return indexes || block_find(arm, KIND(STMT_WHILE) | KIND(STMT_CHECK)) || block_cost(arm, 1).cycles > 16;
}

static void convert_arm(Vectoriser *v, Block *into, Loc loc, const Block *arm, const Expr *condition) {
    if (!arm->first)
        return;
    const Expr *mask = v->mask ? block_let(v->arena, into, loc, "active", within_mask(v, condition)) : condition;
    if (needs_skipping(arm))
        into = &block_if(v->arena, into, loc, any(v, mask))->body;
    block_splice(into, convert_under(v, arm, mask));
}

static void convert_if(Vectoriser *v, Block *into, const Stmt *stmt) {
    const Expr *taken = block_let(v->arena, into, stmt->loc, "taken", widen(v, stmt->value));
    convert_arm(v, into, stmt->loc, &stmt->body, taken);
    convert_arm(v, into, stmt->loc, &stmt->otherwise, expr_unary(v->arena, OP_NOT, taken));
}

static void convert_while(Vectoriser *v, Block *into, const Stmt *stmt) {
    const Expr *outer = v->mask;
    const Expr *running = block_let(v->arena, into, stmt->loc, "running", within_mask(v, widen(v, stmt->value)));
    Stmt *loop = block_while(v->arena, into, stmt->loc, any(v, running));
    loop->trips = stmt->trips;
    loop->body = convert_under(v, &stmt->body, running);
    v->mask = running;
    block_assign(v->arena, &loop->body, stmt->loc, running->var, NULL, within_mask(v, widen(v, stmt->value)));
    v->mask = outer;
    v->result.careful |= stmt->trips == 0;
}

static void convert_check(Vectoriser *v, Stmt *stmt) {
    v->result.careful = true;
    stmt->index = NULL;
    if (is_uniform(spread_of(v, stmt->value)))
        return;
    const Expr *failing = within_mask(v, expr_unary(v->arena, OP_NOT, widen(v, stmt->value)));
    stmt->value = expr_unary(v->arena, OP_NOT, any(v, failing));
}

static Block convert_block(Vectoriser *v, const Block *block) {
    Block result = {0};
    EACH_STMT(original, block) {
        bool branches = original->kind == STMT_IF || original->kind == STMT_WHILE;
        if (branches && !is_uniform(spread_of(v, original->value))) {
            (original->kind == STMT_IF ? convert_if : convert_while)(v, &result, original);
            continue;
        }
        Stmt *stmt = CLONE(v->arena, Stmt, original);
        if (stmt->kind == STMT_CHECK)
            convert_check(v, stmt);
        else if (stmt->var)
            convert_store(v, stmt);
        stmt->body = convert_block(v, &original->body);
        stmt->otherwise = convert_block(v, &original->otherwise);
        block_append(&result, stmt);
    }
    return result;
}

VectorCode vectorise_block(Arena *arena, const Block *block, const Lanes *lanes) {
    g_autoptr(GHashTable) usage = g_hash_table_new(NULL, NULL);
    Vectoriser v = {.arena = arena, .lanes = lanes, .usage = usage, .changed = true};
    Block own = block_copy(arena, block);
    while (v.changed) {
        v.changed = false;
        analyse(&v, &own);
    }
    Block converted = convert_block(&v, &own);
    v.result.block = converted;
    return v.result;
}
