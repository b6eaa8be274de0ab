/* expr.c: kernel expressions as C, scalar or vector. */
#include "emit/function.h"

/* C compilers give up at 256 brackets. */
enum { DEEPEST = 64 };

typedef enum { BINDS_LOOSELY, BINDS_AS_SUM, BINDS_AS_PRODUCT, BINDS_AS_SIGN, BINDS_TIGHTLY } Binding;

typedef struct {
    const char *text;
    Binding binding;
} Text;

static const char *const wrapping_names[] = {
    [OP_NEG] = "negate", [OP_ADD] = "add",       [OP_SUB] = "subtract",   [OP_MUL] = "multiply",
    [OP_DIV] = "divide", [OP_REM] = "remainder", [OP_SHL] = "shift_left", [OP_SHR] = "shift_right"};

#define TEXT(function, binding, ...) ((Text){arena_printf((function)->arena, __VA_ARGS__), binding})

const char *vector_suffix(Scalar type) {
    return type == SCALAR_INT ? "i" : type == SCALAR_FLOAT ? "f" : "d";
}

const char *variable_name(Function *function, Var *var) {
    const char *name = g_hash_table_lookup(function->names, var);
    if (name)
        return name;
    g_assert(var->storage == STORAGE_TABLE || var->storage == STORAGE_OPEN);
    name = unit_global(function->unit, var);
    return var->storage == STORAGE_OPEN ? arena_printf(function->arena, "WEIR_OPEN(call->self).%s", name) : name;
}

const char *scalar_place(Function *function, Var *var) {
    const char *name = variable_name(function, var);
    return var->vector && function->strands > 1 ? arena_printf(function->arena, "%s[%d]", name, function->strand)
                                                : name;
}

static Text text_of(Function *function, const Expr *expr, int depth);
static Text mask_of(Function *function, const Expr *expr, int depth);

static const char *bound(Function *function, Text text, Binding least) {
    return text.binding >= least ? text.text : arena_printf(function->arena, "(%s)", text.text);
}

static const char *operand(Function *function, const Expr *expr, int depth, Binding least) {
    return bound(function, text_of(function, expr, depth + 1), least);
}

static const char *argument(Function *function, const Expr *expr, int depth) {
    return text_of(function, expr, depth + 1).text;
}

static const char *arguments(Function *function, const Expr *expr, int depth) {
    const char *first = argument(function, expr->a, depth);
    return expr->b ? arena_printf(function->arena, "%s, %s", first, argument(function, expr->b, depth)) : first;
}

static Text infix(Function *function, const Expr *expr, int depth) {
    Op op = expr->op;
    Binding binding = op == OP_ADD || op == OP_SUB                   ? BINDS_AS_SUM
                      : op == OP_MUL || op == OP_DIV || op == OP_REM ? BINDS_AS_PRODUCT
                                                                     : BINDS_LOOSELY;
    const char *spelling = op_info(op)->spelling;
    if (!expr->b)
        return TEXT(function, op == OP_NEG ? BINDS_AS_SIGN : BINDS_LOOSELY, "%s%s", spelling,
                    operand(function, expr->a, depth, BINDS_TIGHTLY));
    bool compares = op_info(op)->class == CLASS_COMPARE;
    Binding left = binding != BINDS_LOOSELY ? binding : compares ? BINDS_AS_SUM : BINDS_AS_SIGN;
    const char *first = operand(function, expr->a, depth, left);
    return TEXT(function, binding, "%s %s %s", first, spelling,
                operand(function, expr->b, depth, binding != BINDS_LOOSELY ? binding + 1 : left));
}

static const Expr *constant_in(const Expr *expr) {
    expr = expr->op == OP_SPLAT ? expr->a : expr;
    return expr->op == OP_CONSTANT ? expr : NULL;
}

/* Whether C's own operator on ints does what StreamIt's does here. */
static bool is_safe_in_c(const Function *function, const Expr *expr) {
    const Expr *right = expr->b ? constant_in(expr->b) : NULL;
    if (expr->op == OP_DIV || expr->op == OP_REM)
        return right && right->value != 0 && right->value != -1;
    if (expr->op == OP_SHR)
        return right && right->value >= 0 && right->value < 32;
    return expr->op != OP_SHL && function->cannot_wrap && !expr->vector;
}

static Text arithmetic(Function *function, const Expr *expr, int depth) {
    if (expr->type != SCALAR_INT || is_safe_in_c(function, expr))
        return infix(function, expr, depth);
    return TEXT(function, BINDS_TIGHTLY, "weir_%s%s(%s)", wrapping_names[expr->op], expr->vector ? "_i" : "",
                arguments(function, expr, depth));
}

static Text call_in_one_lane(Function *function, const Expr *expr, int depth) {
    const char *first = argument(function, expr->a, depth);
    const char *second =
        expr->b ? arena_printf(function->arena, ", weir_splat_f(%s)", argument(function, expr->b, depth)) : "";
    unit_require(function->unit, "vector_math.h");
    return TEXT(function, BINDS_TIGHTLY, "weir_%s_f(weir_splat_f(%s)%s)[0]", op_info(expr->op)->spelling, first,
                second);
}

static Text scalar_call(Function *function, const Expr *expr, int depth) {
    bool single = unit_type(function->unit, expr->type) == SCALAR_FLOAT;
    bool approximate = single && op_info(expr->op)->class == CLASS_TRANSCENDENTAL;
    if (approximate && function->twinned)
        return call_in_one_lane(function, expr, depth);
    const char *name = op_info(expr->op)->spelling, *given = arguments(function, expr, depth);
    if (approximate && function->exact)
        return TEXT(function, BINDS_AS_SIGN, "(float)%s(%s)", name, given);
    bool own = expr->op == OP_MIN || expr->op == OP_MAX || expr->op == OP_ROUND;
    return TEXT(function, BINDS_TIGHTLY, "%s%s%s(%s)", own ? "weir_" : "", name, single ? "f" : "", given);
}

static Text vector_call(Function *function, const Expr *expr, int depth) {
    const char *name = op_info(expr->op)->spelling, *suffix = vector_suffix(expr->type);
    const char *given = arguments(function, expr, depth);
    bool transcendental = op_info(expr->op)->class == CLASS_TRANSCENDENTAL;
    if (transcendental && (function->exact || expr->type == SCALAR_DOUBLE))
        return TEXT(function, BINDS_TIGHTLY, "weir_each_%s%s(%s, %s)", expr->b ? "pair_" : "", suffix, name, given);
    if (transcendental)
        unit_require(function->unit, "vector_math.h");
    return TEXT(function, BINDS_TIGHTLY, "weir_%s_%s(%s)", name, suffix, given);
}

static Text convert(Function *function, const Expr *expr, int depth) {
    g_assert(expr->a);
    Scalar from = unit_type(function->unit, expr->a->type);
    if (expr->type == SCALAR_INT) {
        const char *suffix = expr->vector ? (from == SCALAR_FLOAT ? "_f" : "_d") : from == SCALAR_FLOAT ? "f" : "";
        return TEXT(function, BINDS_TIGHTLY, "weir_truncate%s(%s)", suffix, argument(function, expr->a, depth));
    }
    if (expr->vector && from == SCALAR_INT && expr->type == SCALAR_DOUBLE)
        return TEXT(function, BINDS_TIGHTLY, "weir_double_of_int(%s)", argument(function, expr->a, depth));
    if (expr->vector)
        return TEXT(function, BINDS_TIGHTLY, "__builtin_convertvector(%s, weir_v%s)",
                    argument(function, expr->a, depth), vector_suffix(expr->type));
    return TEXT(function, BINDS_AS_SIGN, "(%s)%s", unit_type_name(function->unit, expr->type),
                operand(function, expr->a, depth, BINDS_AS_SIGN));
}

static Text load(Function *function, const Expr *expr, int depth) {
    if (!expr->a)
        return (Text){scalar_place(function, expr->var), BINDS_TIGHTLY};
    const char *name = variable_name(function, expr->var), *index = argument(function, expr->a, depth);
    if (!expr->vector)
        return TEXT(function, BINDS_TIGHTLY, "%s[%s]", name, index);
    if (expr->var->storage == STORAGE_TABLE || expr->var->storage == STORAGE_OPEN)
        return TEXT(function, BINDS_TIGHTLY, "weir_lookup_%s(%s, %d, %s)", vector_suffix(expr->type), name,
                    expr->var->length, index);
    return TEXT(function, BINDS_TIGHTLY, "weir_gather_%s(%s, %s)", vector_suffix(expr->type), name, index);
}

const char *write_span(Function *function, Var *var, const Expr *index, int stride) {
    int skipped = function->strand * function->unit->plan->target->lanes * stride;
    const char *start =
        arena_printf(function->arena, "&%s[%s]", variable_name(function, var), write_value(function, index));
    return skipped ? arena_printf(function->arena, "%s + %d", start, skipped) : start;
}

static Text span(Function *function, const Expr *expr) {
    const char *start = write_span(function, expr->var, expr->a, expr->stride), *suffix = vector_suffix(expr->type);
    return expr->stride == 1
               ? TEXT(function, BINDS_TIGHTLY, "weir_load_%s(%s)", suffix, start)
               : TEXT(function, BINDS_TIGHTLY, "weir_load_strided_%s(%s, %d)", suffix, start, expr->stride);
}

/* ANY or SUM, which take in all the strands. */
static Text reduce(Function *function, const Expr *expr, int depth) {
    int strand = function->strand;
    const char *all = NULL;
    for (function->strand = 0; function->strand < function->strands; function->strand++) {
        Text text = expr->op == OP_ANY ? mask_of(function, expr->a, depth + 1) : text_of(function, expr->a, depth + 1);
        const char *part = bound(function, text, function->strands > 1 ? BINDS_AS_SIGN : BINDS_LOOSELY);
        const char *format = expr->op == OP_ANY         ? "%s | %s"
                             : expr->type == SCALAR_INT ? "weir_add_i(%s, %s)"
                                                        : "%s + %s";
        all = all ? arena_printf(function->arena, format, all, part) : part;
    }
    function->strand = strand;
    return expr->op == OP_ANY ? TEXT(function, BINDS_TIGHTLY, "weir_any(%s)", all)
                              : TEXT(function, BINDS_TIGHTLY, "weir_sum_%s(%s)", vector_suffix(expr->type), all);
}

static Text choose(Function *function, const Expr *expr, int depth) {
    if (expr->vector) {
        const char *mask = mask_of(function, expr->a, depth + 1).text, *yes = argument(function, expr->b, depth);
        return TEXT(function, BINDS_TIGHTLY, "weir_select_%s(%s, %s, %s)", vector_suffix(expr->type), mask, yes,
                    argument(function, expr->c, depth));
    }
    const char *condition = operand(function, expr->a, depth, BINDS_AS_SIGN);
    const char *yes = operand(function, expr->b, depth, BINDS_AS_SUM);
    return TEXT(function, BINDS_LOOSELY, "%s ? %s : %s", condition, yes,
                operand(function, expr->c, depth, BINDS_AS_SUM));
}

static Text special(Function *function, const Expr *expr, int depth) {
    switch (expr->op) {
    case OP_CONSTANT: {
        const char *number = c_number(function->arena, unit_type(function->unit, expr->type), expr->value);
        return (Text){number, *number == '-' ? BINDS_AS_SIGN : BINDS_TIGHTLY};
    }
    case OP_LOAD:
        return load(function, expr, depth);
    case OP_CONVERT:
        return convert(function, expr, depth);
    case OP_SELECT:
        return choose(function, expr, depth);
    case OP_LANE:
        return TEXT(function, BINDS_AS_SUM, "WEIR_LANE_NUMBERS + %d",
                    function->strand * function->unit->plan->target->lanes);
    case OP_SPLAT:
        return TEXT(function, BINDS_TIGHTLY, "weir_splat_%s(%s)", vector_suffix(expr->type),
                    argument(function, expr->a, depth));
    case OP_SPAN:
        return span(function, expr);
    default:
        return reduce(function, expr, depth);
    }
}

static Text compare_doubles(Function *function, const Expr *expr, int depth) {
    Op op = expr->op;
    const char *a = argument(function, expr->a, depth), *b = argument(function, expr->b, depth);
    const char *name = op == OP_EQ || op == OP_NE ? "equal" : op == OP_LT || op == OP_GT ? "less" : "less_equal";
    bool swapped = op == OP_GT || op == OP_GE;
    return TEXT(function, BINDS_AS_SIGN, "%sweir_%s_d(%s, %s)", op == OP_NE ? "~" : "", name, swapped ? b : a,
                swapped ? a : b);
}

static Text mask_of(Function *function, const Expr *expr, int depth) {
    OpClass class = depth >= DEEPEST ? CLASS_SPECIAL : op_info(expr->op)->class;
    if (class == CLASS_COMPARE)
        return expr->a->type == SCALAR_DOUBLE ? compare_doubles(function, expr, depth) : infix(function, expr, depth);
    if (class != CLASS_LOGIC)
        return TEXT(function, BINDS_LOOSELY, "%s != 0", operand(function, expr, depth, BINDS_AS_SIGN));
    const char *first = bound(function, mask_of(function, expr->a, depth + 1), BINDS_AS_SIGN);
    if (expr->op == OP_NOT)
        return TEXT(function, BINDS_AS_SIGN, "~%s", first);
    return TEXT(function, BINDS_LOOSELY, "%s %s %s", first, expr->op == OP_AND ? "&" : "|",
                bound(function, mask_of(function, expr->b, depth + 1), BINDS_AS_SIGN));
}

static Text on_a_line_of_its_own(Function *function, const Expr *expr) {
    const char *value = write_value(function, expr), *name = unique_name(function->arena, function->taken, "part", "_");
    if (expr->vector)
        write_line(function, "const weir_v%s %s = %s;", vector_suffix(expr->type), name, value);
    else
        write_line(function, "const %s %s = %s;", unit_type_name(function->unit, expr->type), name, value);
    return (Text){name, BINDS_TIGHTLY};
}

static Text text_of(Function *function, const Expr *expr, int depth) {
    if (depth > DEEPEST && expr->a)
        return on_a_line_of_its_own(function, expr);
    switch (op_info(expr->op)->class) {
    case CLASS_SPECIAL:
        return special(function, expr, depth);
    case CLASS_ARITHMETIC:
        return arithmetic(function, expr, depth);
    case CLASS_BITS:
        return infix(function, expr, depth);
    case CLASS_LOGIC:
    case CLASS_COMPARE:
        if (expr->vector)
            return TEXT(function, BINDS_LOOSELY, "%s & 1",
                        bound(function, mask_of(function, expr, MIN(depth, DEEPEST - 1)), BINDS_AS_SIGN));
        return infix(function, expr, depth);
    default:
        return expr->vector ? vector_call(function, expr, depth) : scalar_call(function, expr, depth);
    }
}

const char *write_value(Function *function, const Expr *expr) {
    return text_of(function, expr, 0).text;
}

const char *write_mask(Function *function, const Expr *expr) {
    return mask_of(function, expr, 0).text;
}

static int height(const Expr *expr) {
    if (!expr)
        return 0;
    int a = height(expr->a), b = height(expr->b), c = height(expr->c);
    return 1 + MAX(a, MAX(b, c));
}

bool needs_lines(const Expr *expr) {
    return height(expr) > DEEPEST / 2;
}
