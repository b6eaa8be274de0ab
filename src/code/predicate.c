/* predicate.c: makes one block of an acyclic region.
 *
 * Every step runs, into a fresh variable, and only those with effects are guarded. Where paths meet, selects choose
 * among their values. The program's own variables change only at the end. Even the logic of the guards is written as
 * selects, since a test on a path that is not taken may give anything; the rewriter makes it cheaper where it can. */
#include "code/shaper.h"

typedef struct {
    CodeBlock *target;
    Operand taken;
    double share;
    GHashTable *renamed; /* variable -> the fresh one that holds its value on this path */
    const SourceLine *line;
} Route;

typedef struct {
    Shaper *shaper;
    const LiveSet *live;
    GPtrArray *steps;   /* Step: the new ones */
    GPtrArray *pending; /* Route: those that have not been followed */
    GHashTable *set;    /* variables that some route has renamed */
} Predicator;

static const Operand always = {OPERAND_CONSTANT, 1}, never = {OPERAND_CONSTANT, 0};

bool can_predicate(const Shaper *shaper, const CodeBlock *block, int position) {
    for (; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        bool takes_guard = step->kind == STEP_OPERATE && !step->output_count && !step->counts_as_float &&
                           can_guard(&shaper->costs, step);
        if (!is_harmless(step) && !takes_guard && step->kind != STEP_JUMP)
            return false;
    }
    return true;
}

static int name_on(const Route *route, int variable) {
    void *fresh = g_hash_table_lookup(route->renamed, GINT_TO_POINTER(variable));
    return fresh ? GPOINTER_TO_INT(fresh) - 1 : variable;
}

static void rename_on(Route *route, int variable, int fresh) {
    g_hash_table_insert(route->renamed, GINT_TO_POINTER(variable), GINT_TO_POINTER(fresh + 1));
}

static Operand pick(Predicator *predicator, Operand test, Operand yes, Operand no, const SourceLine *line) {
    return shape_select(predicator->shaper, predicator->steps, test, yes, no, line);
}

static int held(Predicator *predicator, Operand value, const SourceLine *line) {
    return (int)shape_hold(predicator->shaper, predicator->steps, value, line).value;
}

/* Whether the route is taken, and the step's guard is as given. */
static Operand narrowed(Predicator *predicator, const Route *route, const Step *step, bool holds) {
    if (step->guard == NONE)
        return route->taken;
    Operand test = variable_operand(name_on(route, step->guard));
    if (holds == step->inverted)
        return pick(predicator, test, never, route->taken, step->line);
    return pick(predicator, route->taken, test, never, step->line);
}

static Route *route_new(Predicator *predicator, Route route) {
    route.renamed = arena_table(predicator->shaper->scratch, NULL, NULL);
    return CLONE(predicator->shaper->scratch, Route, &route);
}

static void branch_off(Predicator *predicator, Route *route, const Step *jump) {
    double share = route->share * (is_branch(jump) ? jump->probability : 1);
    Route *off = route_new(
        predicator, (Route){jump->targets[0], narrowed(predicator, route, jump, true), share, .line = jump->line});
    LiveSet live = predicator->live[off->target->index];
    for (const int *variable = live.variables; variable < live.variables + live.count; variable++)
        if (name_on(route, *variable) != *variable) {
            rename_on(off, *variable, name_on(route, *variable));
            g_hash_table_add(predicator->set, GINT_TO_POINTER(*variable));
        }
    g_ptr_array_add(predicator->pending, off);
    route->taken = narrowed(predicator, route, jump, false);
    route->share -= share;
}

static void add_step(Predicator *predicator, Route *route, const Step *step) {
    int guard = is_harmless(step) ? NONE : held(predicator, narrowed(predicator, route, step, true), step->line);
    Step *clone = shape_clone(predicator->shaper, predicator->steps, step);
    EACH_READ(variable, step)
        set_variable_read(clone, variable_slot, name_on(route, variable));
    clone->guard = guard;
    clone->inverted = false;
    clone->speculative |= step_may_fault(step) && !is_constant(route->taken);
    for (int i = 0; i < step->output_count; i++) {
        Variable like = {.name = variable_at(predicator->shaper->subroutine, step->outputs[i])->name};
        rename_on(route, step->outputs[i], clone->outputs[i] = variable_new(predicator->shaper->subroutine, like));
    }
}

static void add_steps(Predicator *predicator, Route *route, const CodeBlock *block, int position) {
    for (; position < step_count(block); position++)
        if (step_at(block, position)->kind == STEP_JUMP)
            branch_off(predicator, route, step_at(block, position));
        else
            add_step(predicator, route, step_at(block, position));
}

/* The routes exclude one another, so the value that most of them have needs no select. */
static int merge_values(Predicator *predicator, const GPtrArray *routes, int variable) {
    int commonest = NONE, most = 0;
    EACH_IN(Route, route, routes) {
        int count = 0;
        EACH_IN(Route, other, routes)
            count += name_on(other, variable) == name_on(route, variable);
        if (count >= most) {
            commonest = name_on(route, variable);
            most = count;
        }
    }
    Operand value = variable_operand(commonest);
    EACH_IN(Route, route, routes)
        if (name_on(route, variable) != commonest)
            value = pick(predicator, route->taken, variable_operand(name_on(route, variable)), value, route->line);
    return (int)value.value;
}

/* Takes the pending routes to `target`, and makes one of them. */
static Route *meet(Predicator *predicator, CodeBlock *target) {
    GPtrArray *routes = arena_list(predicator->shaper->scratch);
    for (guint i = 0; i < predicator->pending->len;)
        if (((Route *)predicator->pending->pdata[i])->target == target)
            g_ptr_array_add(routes, g_ptr_array_steal_index(predicator->pending, i));
        else
            i++;
    Route *met = route_new(predicator, (Route){.target = target, .taken = never});
    EACH_IN(Route, route, routes) {
        met->taken = pick(predicator, met->taken, always, route->taken, met->line = route->line);
        met->share += route->share;
    }
    LiveSet live = predicator->live[target->index];
    for (const int *variable = live.variables; variable < live.variables + live.count; variable++)
        if (g_hash_table_contains(predicator->set, GINT_TO_POINTER(*variable)))
            rename_on(met, *variable, merge_values(predicator, routes, *variable));
    return met;
}

/* ---- The end of the block ---- */

/* Gives Step: the copies that set the variables for whichever of `exits` is taken. They read only fresh variables. */
static GPtrArray *settle(Predicator *predicator, const GPtrArray *exits) {
    Arena *arena = predicator->shaper->scratch;
    GPtrArray *copies = arena_list(arena), *wanting = arena_list(arena);
    GHashTable *done = arena_table(arena, NULL, NULL);
    EACH_IN(Route, exit, exits) {
        LiveSet live = predicator->live[exit->target->index];
        for (const int *variable = live.variables; variable < live.variables + live.count; variable++) {
            void *key = GINT_TO_POINTER(*variable);
            if (!g_hash_table_contains(predicator->set, key) || !g_hash_table_add(done, key))
                continue;
            g_ptr_array_set_size(wanting, 0);
            EACH_IN(Route, other, exits)
                if (live_set_has(predicator->live[other->target->index], *variable))
                    g_ptr_array_add(wanting, other);
            int value = held(predicator, variable_operand(merge_values(predicator, wanting, *variable)), exit->line);
            shape_copy(predicator->shaper, copies, *variable, variable_operand(value), exit->line);
        }
    }
    return copies;
}

static void leave(Predicator *predicator, const GPtrArray *exits, GPtrArray *copies, double *share) {
    g_ptr_array_extend(predicator->steps, copies, NULL, NULL);
    EACH_IN(Route, exit, exits) {
        Step *jump = shape_jump(predicator->shaper, predicator->steps, exit->target, exit->line);
        jump->guard = (int)exit->taken.value;
        jump->probability = *share > exit->share ? MAX(exit->share, 0) / *share : 1;
        *share -= exit->share;
    }
}

static int rarer_first(const void *first, const void *second) {
    const Route *a = *(Route *const *)first, *b = *(Route *const *)second;
    return (a->share > b->share) - (a->share < b->share);
}

/* A jump back to the top comes first, and has values of its own, so that no trip waits for the tests of the last. */
static void finish(Predicator *predicator, const CodeBlock *head) {
    GPtrArray *back = arena_list(predicator->shaper->scratch), *out = arena_list(predicator->shaper->scratch);
    while (predicator->pending->len) {
        Route *exit = meet(predicator, ((Route *)predicator->pending->pdata[0])->target);
        g_ptr_array_add(exit->target == head ? back : out, exit);
    }
    g_ptr_array_sort(out, rarer_first);
    GPtrArray *back_copies = settle(predicator, back), *out_copies = settle(predicator, out);
    double share = 1;
    leave(predicator, back, back_copies, &share);
    leave(predicator, out, out_copies, &share);
    Step *last = predicator->steps->pdata[predicator->steps->len - 1];
    last->guard = NONE;
    last->probability = 0;
}

void shape_predicate(Shaper *shaper, const LiveSet *live, CodeBlock *head, int position, const GPtrArray *blocks) {
    Arena *arena = shaper->scratch;
    Predicator predicator = {shaper, live, arena_list(arena), arena_list(arena), arena_table(arena, NULL, NULL)};
    add_steps(&predicator, route_new(&predicator, (Route){.taken = always, .share = 1}), head, position);
    EACH_IN(CodeBlock, block, blocks) {
        Route *route = meet(&predicator, block);
        if (!predicator.pending->len)
            route->taken = always;
        add_steps(&predicator, route, block, 0);
        shape_note(shaper, head, block->notes);
    }
    finish(&predicator, head);
    g_ptr_array_set_size(head->steps, position);
    g_ptr_array_extend(head->steps, predicator.steps, NULL, NULL);
}
