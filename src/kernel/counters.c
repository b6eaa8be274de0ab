/* counters.c: delays the updates of tape counters, and reads them as constants or offsets meanwhile.
 *
 * `if (x > 0) push(1); else push(0);` changes its counter under a condition on the data, though by the same amount
 * either way. Moving the update past the `if` lets every lane of a vector share the counter. */
#include "kernel/passes.h"
#include "kernel/walk.h"

/* The counter's true value is `offset`, or the variable plus `offset`. */
typedef struct {
    bool constant, stored;
    int64_t offset;
} Pending;

typedef struct {
    Arena *arena;
    Var *counter;
    Pending pending;
} Sinker;

static const Expr *true_value(const Sinker *sinker) {
    const Expr *offset = expr_int(sinker->arena, sinker->pending.offset);
    if (sinker->pending.constant)
        return offset;
    return expr_binary(sinker->arena, OP_ADD, expr_load(sinker->arena, sinker->counter, NULL), offset);
}

static const Expr *read_counter(Rewriter *rewriter, const Expr *expr) {
    const Sinker *sinker = rewriter->context;
    return expr->var == sinker->counter ? true_value(sinker) : expr;
}

static void store(Sinker *sinker, Block *block, Loc loc) {
    if (!sinker->pending.stored)
        block_assign(sinker->arena, block, loc, sinker->counter, NULL, true_value(sinker));
    sinker->pending = (Pending){.stored = true};
}

static void sink_block(Sinker *sinker, Block *block);

static void sink_through_if(Sinker *sinker, Stmt *stmt) {
    Sinker yes = *sinker, no = *sinker;
    sink_block(&yes, &stmt->body);
    sink_block(&no, &stmt->otherwise);
    if (yes.pending.constant != no.pending.constant || yes.pending.offset != no.pending.offset) {
        store(&yes, &stmt->body, stmt->loc);
        store(&no, &stmt->otherwise, stmt->loc);
    }
    sinker->pending = yes.pending;
    sinker->pending.stored &= no.pending.stored;
}

static void sink_block(Sinker *sinker, Block *block) {
    Block result = {0};
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        int64_t amount;
        if (stmt->var == sinker->counter && stmt_is_increment(stmt, &amount)) {
            sinker->pending.offset += amount;
            sinker->pending.stored = false;
            continue;
        }
        bool loop_counts = stmt->kind == STMT_WHILE && block_assigns(&stmt->body, sinker->counter);
        if (loop_counts)
            store(sinker, &result, stmt->loc);
        rewrite_own(&(Rewriter){.arena = sinker->arena, .context = sinker, .expr = read_counter}, stmt);
        if (stmt->var == sinker->counter) {
            bool constant = stmt->value && stmt->value->op == OP_CONSTANT;
            sinker->pending = (Pending){constant, true, constant ? (int64_t)stmt->value->value : 0};
        }
        if (stmt->kind == STMT_IF)
            sink_through_if(sinker, stmt);
        else
            sink_block(sinker, &stmt->body);
        if (loop_counts)
            store(sinker, &stmt->body, stmt->loc);
        block_append(&result, stmt);
    }
    *block = result;
}

/* The front end declares the counters first in a phase. */
static void sink_phase(Arena *arena, Phase *phase) {
    Var *counters[2];
    int count = 0;
    for (Stmt *stmt = phase->body.first; stmt && count < 2; stmt = stmt->next) {
        if (stmt->kind == STMT_DECLARE && stmt->var->type == SCALAR_INT && stmt->var->length == 0)
            counters[count++] = stmt->var;
    }
    for (int i = 0; i < count; i++)
        sink_block(&(Sinker){arena, counters[i], {.stored = true}}, &phase->body);
}

void sink_tape_counters(Arena *arena, Kernel *kernel) {
    sink_phase(arena, &kernel->work);
    if (kernel->prework)
        sink_phase(arena, kernel->prework);
}
