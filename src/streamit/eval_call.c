/* eval_call.c: calls. In code, a call is worked out at once if it can be, and is otherwise inlined. Only a recursive
 * function is written as a procedure of its own. A parameter that is an array or a struct shares the columns of its
 * argument, so all the names of a variable agree on what is known of it. */
#include "kernel/walk.h"
#include "streamit/evaluator.h"

enum { STEPS_AN_ATTEMPT = 20 * 1000 * 1000, STEPS_A_CALL = 6, FRAME_BYTES = 128 };

/* A recursive function, and the state through which its callers reach it. */
typedef struct {
    int site;
    Place *arguments; /* with no shape where the argument is built in. For a reference, its offset */
    Place result;
} Outline;

static Place *bound(const Evaluator *ev, const Symbol *symbol) {
    return &ev->bindings[symbol->id]->place;
}

/* A stream's arguments are values, but an array that nothing changes during the `add` need not be copied. A kernel
 * cannot read a local of the setup code, so a stream gets no place whose offset is in one. */
static bool can_share(Evaluator *ev, Node *add, const Node *argument, const Value *value) {
    if (!shape_is_aggregate(value->shape) || value->place.fresh || value->place.offset.code)
        return false;
    const Symbol *root = node_root(argument);
    GPtrArray *writes = effects_in(ev, add)->writes;
    spend_steps(ev, writes->len);
    return !root || !g_ptr_array_find(writes, root, NULL);
}

/* It stays where it is now, whatever happens to the variables in its indices. */
static Place eval_reference(Evaluator *ev, Node *argument) {
    Place place = eval_place(ev, argument);
    if (place.offset.code && argument->kind != NODE_NAME)
        place.offset = number_let(ev, "index", SCALAR_INT, place.offset);
    return place;
}

static Place eval_argument(Evaluator *ev, Node *call, Node *argument, const Symbol *parameter) {
    if (call->kind == NODE_CALL && type_is_aggregate(parameter->type) && node_root(argument))
        return eval_reference(ev, argument);
    if (argument->kind == NODE_NAME && !argument->symbol->assigned && !parameter->assigned)
        return eval_place(ev, argument);
    Value value = eval_value(ev, argument);
    if (call->kind != NODE_CALL && can_share(ev, call, argument, &value))
        return value.place;
    return place_holding(ev, &value, parameter->name);
}

void bind_arguments(Evaluator *ev, Node *call, const GPtrArray *parameters) {
    Place *places = scope_alloc(ev, sizeof(Place) * parameters->len);
    for (guint i = 0; i < parameters->len; i++)
        places[i] = eval_argument(ev, call, call->list->pdata[i], parameters->pdata[i]);
    for (guint i = 0; i < parameters->len; i++)
        scope_bind(ev, parameters->pdata[i], places[i]);
    for (guint i = 0; i < parameters->len; i++) {
        const Symbol *parameter = parameters->pdata[i];
        if (parameter->type->kind == TYPE_ARRAY)
            require_shape(ev, places[i].shape, shape_of(ev, parameter->type), node_item(call, i)->loc);
    }
}

static bool returns_early(Evaluator *ev, const Function *function) {
    const GPtrArray *statements = function->body->list;
    for (guint i = 0; i < statements->len; i++) {
        Node *statement = statements->pdata[i];
        if (statement->kind != NODE_RETURN && (effects_in(ev, statement)->flags & EFFECT_JUMPS))
            return true;
    }
    return false;
}

void run_function(Evaluator *ev, const Function *function, const Place *result) {
    Standing outer = ev->at;
    if (++ev->at.calls > MAX_CALL_DEPTH)
        eval_fail(ev, *ev->loc, "calls are nested more than %d deep; does '%s' ever stop calling itself?",
                  MAX_CALL_DEPTH, function->name);
    if (ev->at.depth > 0) {
        EACH_IN(Symbol, parameter, function->parameters) {
            if (parameter->assigned)
                place_unsettle(ev, bound(ev, parameter));
        }
    } else if (ev->causes && returns_early(ev, function) && should_defer(ev, function->body)) {
        /* Where it returns may depend on an open parameter. */
        if (result)
            place_unsettle(ev, result);
        begin_code(ev, function->body, NULL);
    }
    run_body(ev, function->body, result);
    ev->at = outer;
}

static bool is_constant_call(Evaluator *ev, const Function *function) {
    const Effects *effects = effects_in(ev, function->body);
    EACH_IN(Symbol, symbol, effects->writes) {
        if (symbol->function != function)
            return false;
    }
    return reads_only_known(ev, function->body) && !(effects->flags & ~(unsigned)EFFECT_JUMPS);
}

static void run_on_copies(Evaluator *ev, const Function *function, const Place *result) {
    EACH_IN(Symbol, parameter, function->parameters) {
        if (!parameter->assigned)
            continue;
        Value value = place_read(ev, *bound(ev, parameter));
        scope_bind(ev, parameter, place_holding(ev, &value, parameter->name));
    }
    run_function(ev, function, result);
}

static bool attempt(Evaluator *ev, const Function *function, const Place *result) {
    jmp_buf escape;
    ev->escape = &escape;
    if (setjmp(escape))
        return false;
    run_on_copies(ev, function, result);
    return true;
}

/* Runs now a call that belongs to code. That code may never run, so a call that fails or goes on is left to it. */
static bool try_now(Evaluator *ev, const Function *function, const Place *result) {
    Standing outer = ev->at;
    Scope scope = ev->scope;
    jmp_buf *escape = ev->escape;
    const Loc *loc = ev->loc;
    int64_t reserve = MAX(ev->steps_left - STEPS_AN_ATTEMPT, 0);
    ev->steps_left -= reserve;
    ev->at.depth = 0;
    ev->trying = true;
    bool done = attempt(ev, function, result);
    ev->trying = false;
    ev->steps_left += reserve;
    ev->at = outer;
    ev->escape = escape;
    ev->loc = loc;
    scope_end(ev, scope);
    return done;
}

/* A recursive function is written once for each value of the arguments that must be known inside it, and for each
 * choice of the Vars that its references reach. */
static bool is_built_in(const Symbol *parameter, const Place *argument) {
    TypeKind kind = parameter->type->kind;
    bool needed = kind == TYPE_STRING || kind == TYPE_PORTAL || (parameter->gives_size && kind <= TYPE_DOUBLE);
    return needed && !parameter->assigned && place_is_known(argument);
}

static char *outline_key(Evaluator *ev, const Function *function) {
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%p", (const void *)function);
    EACH_IN(Symbol, parameter, function->parameters) {
        const Place *argument = bound(ev, parameter);
        if (is_built_in(parameter, argument))
            g_string_append_printf(key, " %a", argument->columns->values[0]);
        else
            g_string_append_printf(key, " %s", parameter->type->kind == TYPE_ARRAY ? argument->shape->name : "_");
        for (int i = 0; type_is_aggregate(parameter->type) && i < argument->shape->leaf_count; i++)
            g_string_append_printf(key, " %p", (void *)argument->columns[i].var);
    }
    return arena_adopt(ev->arena, g_string_free(key, FALSE), g_free);
}

/* STATE that outlasts the scope at hand. */
static Place lasting_state(Evaluator *ev, const Shape *shape, const char *name) {
    Place place = place_new(ev, shape, name);
    place_make_state(ev, &place);
    place.columns = arena_copy(ev->arena, place.columns, sizeof(Column) * (size_t)shape->leaf_count);
    place.fresh = false;
    return place;
}

static Var *state_int(Evaluator *ev, Var **var, const char *name) {
    return *var = *var ? *var : var_new(ev->arena, name, SCALAR_INT, STORAGE_STATE, 0);
}

static void count_frame(void *bytes, Stmt *stmt) {
    if (stmt->kind == STMT_DECLARE)
        *(int64_t *)bytes += (int64_t)sizeof(double) * var_cells(stmt->var);
}

/* Wraps the code of a procedure in a count of the stack that it takes. */
static void guard_stack(Evaluator *ev, const Function *function, Block body) {
    int64_t bytes = FRAME_BYTES;
    walk_stmts(&body, count_frame, &bytes);
    bytes = MIN(bytes, MAX_RUN_STACK_BYTES + 1);
    Var *stack = state_int(ev, &ev->outlines.stack, "stack_bytes");
    emit_increment(ev, stack, bytes);
    emit_check(ev, function->loc, int_apply(ev, OP_LE, number_in(ev, stack), known(MAX_RUN_STACK_BYTES)), known(0),
               "'%s' calls itself too deeply: the limit is %d KB of stack", function->name, MAX_RUN_STACK_BYTES >> 10);
    block_splice(ev->at.block, body);
    emit_increment(ev, stack, -bytes);
}

/* What a caller hands to a procedure for one parameter. */
static Value handed_value(Evaluator *ev, const Symbol *parameter) {
    const Place *argument = bound(ev, parameter);
    if (type_is_aggregate(parameter->type))
        return (Value){.shape = ev->basic_shapes[TYPE_INT], .number.real = argument->offset};
    return place_read(ev, *argument);
}

static void receive_argument(Evaluator *ev, const Symbol *parameter, Place handed) {
    Place place = *bound(ev, parameter);
    Value value = place_read(ev, handed.shape ? handed : place);
    if (type_is_aggregate(parameter->type))
        place.offset = number_let(ev, "index", SCALAR_INT, value.number.real);
    else
        place = place_holding(ev, &value, parameter->name);
    scope_bind(ev, parameter, place);
}

static void write_procedure(Evaluator *ev, const Function *function, const Outline *outline, Procedure *procedure) {
    Standing outer = ev->at;
    Scope scope = ev->scope;
    Block body = {0};
    ev->at.block = &body;
    ev->at.depth = 1;
    for (guint i = 0; i < function->parameters->len; i++)
        receive_argument(ev, function->parameters->pdata[i], outline->arguments[i]);
    run_function(ev, function, &outline->result);
    ev->at.block = &procedure->body;
    guard_stack(ev, function, body);
    scope_end(ev, scope);
    ev->at = outer;
}

static const Outline *find_outline(Evaluator *ev, const Function *function, const Shape *result) {
    if (!ev->outlines.by_key)
        ev->outlines.by_key = arena_table(ev->arena, g_str_hash, g_str_equal);
    char *key = outline_key(ev, function);
    Outline *outline = g_hash_table_lookup(ev->outlines.by_key, key);
    if (outline)
        return outline;
    GPtrArray *procedures = (ev->at.firing ? ev->at.firing->kernel : ev->setup)->functions;
    Procedure *procedure = CLONE(ev->arena, Procedure, &((Procedure){.name = function->name}));
    outline = CLONE(ev->arena, Outline, &((Outline){.site = (int)procedures->len}));
    g_ptr_array_add(procedures, procedure);
    g_hash_table_insert(ev->outlines.by_key, key, outline);
    outline->result = lasting_state(ev, result, arena_printf(ev->arena, "%s_result", function->name));
    outline->arguments = NEW_ARRAY(ev->arena, Place, function->parameters->len);
    for (guint i = 0; i < function->parameters->len; i++) {
        const Symbol *parameter = function->parameters->pdata[i];
        if (!is_built_in(parameter, bound(ev, parameter)))
            outline->arguments[i] = lasting_state(ev, handed_value(ev, parameter).shape,
                                                  arena_printf(ev->arena, "%s_%s", function->name, parameter->name));
    }
    write_procedure(ev, function, outline, procedure);
    return outline;
}

static void call_outline(Evaluator *ev, const Function *function, const Place *result) {
    const GArray *loans = arrange_loans(ev, function);
    const Outline *outline = find_outline(ev, function, result->shape);
    for (guint i = 0; i < function->parameters->len; i++) {
        if (!outline->arguments[i].shape)
            continue;
        Value value = handed_value(ev, function->parameters->pdata[i]);
        place_write(ev, outline->arguments[i], &value);
    }
    exchange_loans(ev, loans);
    emit(ev, STMT_CALL, NULL)->site = outline->site;
    exchange_loans(ev, loans);
    if (result->shape->kind != TYPE_VOID) {
        Value value = place_read(ev, outline->result);
        place_write(ev, *result, &value);
    }
}

/* Carries on counting a tape in `counter`. */
static void hand_over(Evaluator *ev, Tape *tape, Var *counter) {
    if (tape->position != counter)
        emit_assign(ev, counter, NULL, number_in(ev, tape->position).code);
    tape->position = tape->count = counter;
}

static void call_recursive(Evaluator *ev, const Node *call, const Place *result) {
    Firing *firing = ev->at.firing;
    if (!firing || !firing->phase || !(effects_in(ev, call->function->body)->flags & EFFECT_TAPES)) {
        call_outline(ev, call->function, result);
        return;
    }
    if (kernel_is_dynamic(firing->kernel))
        eval_fail(ev, call->loc, "'%s' calls itself, so it cannot use the tapes of a filter with a dynamic rate",
                  call->name);
    Var *popped = firing->input.position, *pushed = firing->output.position;
    hand_over(ev, &firing->input, state_int(ev, &ev->outlines.popped, "popped_in_call"));
    hand_over(ev, &firing->output, state_int(ev, &ev->outlines.pushed, "pushed_in_call"));
    call_outline(ev, call->function, result);
    hand_over(ev, &firing->input, popped);
    hand_over(ev, &firing->output, pushed);
}

static void write_call(Evaluator *ev, const Node *call, const Place *result) {
    if (is_constant_call(ev, call->function) && try_now(ev, call->function, result))
        return;
    if (g_ptr_array_find(effects_in(ev, call->function->body)->calls, call->function, NULL))
        call_recursive(ev, call, result);
    else
        run_function(ev, call->function, result);
}

Value eval_call(Evaluator *ev, Node *call) {
    const Function *function = call->function;
    Scope scope = ev->scope;
    spend_steps(ev, STEPS_A_CALL);
    bind_arguments(ev, call, function->parameters);
    const Node *entry = ev->at.entry;
    note_entry(ev, call, function->loc);
    Place result = place_new(ev, shape_of(ev, function->result), function->name);
    if (ev->at.depth > 0)
        write_call(ev, call, &result);
    else
        run_function(ev, function, &result);
    ev->at.entry = entry;
    Value value = place_read(ev, result);
    (shape_is_aggregate(value.shape) ? scope_unbind : scope_end)(ev, scope);
    return value;
}
