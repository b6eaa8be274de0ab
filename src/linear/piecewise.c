/* piecewise.c: an operation on straight pieces is straight between the points where a remainder wraps or a comparison
 * turns, and bisection finds those. */
#include "linear/piecewise.h"

#include "linear/system.h"

typedef struct {
    Piece pieces[MOST_PIECES];
    int count;
} Builder;

int64_t piece_at(const Piece *piece, int64_t x) {
    return piece->base + piece->slope * x;
}

static bool lies_on(const Piece *piece, const Piece *line) {
    return piece_at(piece, piece->first) == piece_at(line, piece->first) &&
           piece_at(piece, piece->last) == piece_at(line, piece->last);
}

static bool append(Builder *builder, Piece piece) {
    Piece *previous = builder->count ? &builder->pieces[builder->count - 1] : NULL;
    if (previous && lies_on(&piece, previous))
        previous->last = piece.last;
    else if (previous && lies_on(previous, &piece))
        *previous = (Piece){previous->first, piece.last, piece.base, piece.slope};
    else if (builder->count < MOST_PIECES)
        builder->pieces[builder->count++] = piece;
    else
        return false;
    return true;
}

static bool is_supported(Op op, const Piece *a, const Piece *b) {
    const bool fixed = b->slope == 0 || b->first == b->last;
    const int64_t right = piece_at(b, b->first);
    if (op == OP_REM || op == OP_BIT_AND)
        return fixed && right > 0 && (op == OP_REM || (right & (right + 1)) == 0);
    if (op == OP_MUL)
        return fixed || a->slope == 0;
    if (op_info(op)->class == CLASS_LOGIC)
        return a->slope == 0 && b->slope == 0;
    return op == OP_ADD || op == OP_SUB || op == OP_NEG || op_info(op)->class == CLASS_COMPARE;
}

/* A number that never comes back once it has changed, and while it stays the operation is straight. */
static int64_t regime(Op op, int64_t a, int64_t b) {
    if (op == OP_REM || op == OP_BIT_AND)
        return op == OP_REM ? a / b : floor_divide(a, b + 1);
    return op_info(op)->class == CLASS_COMPARE ? (a > b) - (a < b) : 0;
}

static int64_t regime_end(Op op, const Piece *a, const Piece *b, int64_t first, int64_t last) {
    const int64_t start = regime(op, piece_at(a, first), piece_at(b, first));
    for (int64_t middle = last; first < last; middle = (first + last + 1) / 2) {
        if (regime(op, piece_at(a, middle), piece_at(b, middle)) == start)
            first = middle;
        else
            last = middle - 1;
    }
    return last;
}

static int64_t folded(Op op, const Piece *a, const Piece *b, int64_t x) {
    return (int64_t)op_fold(op, SCALAR_INT, (double)piece_at(a, x), (double)piece_at(b, x));
}

/* Finds the piece of the result that starts at `first`. Returns false if it is not straight, as after an overflow. */
static bool operate(Op op, const Piece *const *operands, Piece *result) {
    const Piece *a = operands[0], *b = operands[1] ? operands[1] : a;
    const int64_t first = result->first;
    if (op == OP_SELECT) {
        const Piece *chosen = piece_at(a, first) ? b : operands[2];
        *result = (Piece){first, result->last, chosen->base, chosen->slope};
        return a->slope == 0;
    }
    if (!is_supported(op, a, b))
        return false;
    const int64_t last = regime_end(op, a, b, first, result->last), value = folded(op, a, b, first);
    const int64_t slope = last > first ? folded(op, a, b, first + 1) - value : 0;
    *result = (Piece){first, last, value - slope * first, slope};
    return piece_at(result, last) == folded(op, a, b, last);
}

static bool build(Builder *builder, const Piecewise *known, const Expr *expr, int64_t size) {
    const Expr *operands[] = {expr->a, expr->b, expr->c};
    for (int64_t x = 0; x < size; x = builder->pieces[builder->count - 1].last + 1) {
        const Piece *at[3] = {NULL, NULL, NULL};
        Piece piece = {x, size - 1, 0, 0};
        for (int i = 0; i < 3 && operands[i]; i++) {
            const Piecewise *operand = &known[as_value(operands[i])->id];
            if (operand->count == 0)
                return false;
            for (at[i] = operand->pieces; at[i]->last < x;)
                at[i]++;
            piece.last = MIN(piece.last, at[i]->last);
        }
        if (!at[0] || (expr->op == OP_SELECT && !at[2]) || !operate(expr->op, at, &piece) || !append(builder, piece))
            return false;
    }
    return true;
}

const Piecewise *piecewise_values(const Trace *trace, const Var *var, int64_t size) {
    Piecewise *known = NEW_ARRAY(trace->arena, Piecewise, trace->values->len);
    EACH_IN(Value, value, trace->values) {
        const Expr *expr = &value->expr;
        Builder builder = {0};
        if (expr->type != SCALAR_INT)
            continue;
        if (expr->op == OP_CONSTANT)
            append(&builder, (Piece){0, size - 1, (int64_t)expr->value, 0});
        else if (expr->op == OP_LOAD && expr->var == var)
            append(&builder, (Piece){0, size - 1, 0, 1});
        else if (!build(&builder, known, expr, size))
            continue;
        known[value->id] =
            (Piecewise){builder.count, arena_copy(trace->arena, builder.pieces, sizeof(Piece) * (size_t)builder.count)};
    }
    return known;
}
