/* open.c: tells what is known at compile time from what waits for an open parameter, and says which one it waits for.
 */
#include "streamit/evaluator.h"

static const char *cause_of(const Evaluator *ev, const Expr *expr) {
    if (!expr || !ev->causes)
        return NULL;
    const char *cause = g_hash_table_lookup(ev->causes, expr->var);
    const Expr *operands[] = {expr->a, expr->b, expr->c};
    for (size_t i = 0; i < G_N_ELEMENTS(operands) && !cause; i++)
        cause = cause_of(ev, operands[i]);
    return cause;
}

void note_cause(Evaluator *ev, const Var *var, const Expr *source) {
    const char *cause = cause_of(ev, source);
    if (cause || (ev->at.cause && !g_hash_table_contains(ev->causes, var)))
        g_hash_table_insert(ev->causes, (void *)var, (void *)(cause ? cause : ev->at.cause));
}

static bool names_live_parameter(const Evaluator *ev, const char *name) {
    const GPtrArray *parameters = ev->program->parameters;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (parameter && parameter->live && g_str_equal(parameter->name, name))
            return true;
    }
    return false;
}

void fail_unknown(Evaluator *ev, const Expr *code, Loc loc, const char *what) {
    const char *cause = cause_of(ev, code);
    cause = cause ? cause : ev->at.cause;
    if (cause && names_live_parameter(ev, cause))
        eval_fail(ev, loc, "%s cannot change as the program runs, but this depends on '%s', which is live", what,
                  cause);
    if (cause)
        eval_fail(ev, loc, "%s must be known at compile time, but this depends on '%s'; give it with --set %s=VALUE",
                  what, cause, cause);
    eval_fail(ev, loc, "%s must be known at compile time, but this can change as the program runs", what);
}

double require_known(Evaluator *ev, Number number, Loc loc, const char *what) {
    if (number.code)
        fail_unknown(ev, number.code, loc, what);
    return number.constant;
}

int eval_known_int(Evaluator *ev, Node *node, const char *what) {
    return (int)require_known(ev, eval_number(ev, node), node->loc, what);
}

static void add_candidate(Evaluator *ev, GArray *found, double value) {
    spend_steps(ev, found->len);
    for (guint i = 0; i < found->len; i++) {
        if (g_array_index(found, double, i) == value)
            return;
    }
    g_array_append_val(found, value);
}

static bool find_candidates(Evaluator *ev, const Expr *expr, GArray *found) {
    if (expr->op == OP_SELECT)
        return find_candidates(ev, expr->b, found) && find_candidates(ev, expr->c, found);
    if (expr->op == OP_CONSTANT) {
        add_candidate(ev, found, expr->value);
        return true;
    }
    bool table = expr->op == OP_LOAD && expr->var->storage == STORAGE_TABLE;
    for (int i = 0; table && i < var_cells(expr->var); i++)
        add_candidate(ev, found, var_initial(expr->var, i));
    return table;
}

GArray *number_candidates(Evaluator *ev, Number number, Loc loc, const char *what) {
    GArray *found = arena_array(ev->arena, sizeof(double));
    if (!find_candidates(ev, number_code(ev, SCALAR_INT, number), found))
        fail_unknown(ev, number.code, loc, what);
    return found;
}

/* Some part of a variable that `node` uses and that is not known; or NULL. */
static const Expr *unknown_use(Evaluator *ev, Node *node) {
    const Effects *effects = effects_in(ev, node);
    spend_steps(ev, effects->uses->len + 8 * (int64_t)effects->calls->len);
    EACH_IN(Symbol, symbol, effects->uses) {
        const Place *place = ev->bindings[symbol->id] ? &ev->bindings[symbol->id]->place : NULL;
        if (place && place->offset.code)
            return place->offset.code;
        for (int i = 0; place && i < place->shape->leaf_count; i++) {
            if (!place->columns[i].known)
                return expr_load(ev->arena, place->columns[i].var, NULL);
        }
    }
    return NULL;
}

bool reads_only_known(Evaluator *ev, Node *node) {
    return !unknown_use(ev, node);
}

bool should_defer(Evaluator *ev, Node *node) {
    return ev->causes && !(effects_in(ev, node)->flags & (EFFECT_BUILDS | EFFECT_OUTPUT)) &&
           !reads_only_known(ev, node);
}

void begin_code(Evaluator *ev, Node *node, const Expr *condition) {
    if (ev->at.depth > 0)
        return;
    ev->at.cause = cause_of(ev, condition ? condition : unknown_use(ev, node));
    /* What the recursive functions knew when they were last written may have changed. */
    ev->outlines = (Outlines){0};
    EACH_IN(Symbol, symbol, effects_in(ev, node)->writes) {
        if (ev->bindings[symbol->id])
            place_unsettle(ev, &ev->bindings[symbol->id]->place);
    }
    ev->at.depth = 1;
}
