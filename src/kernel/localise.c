/* localise.c: a field that each firing writes before it reads is only scratch space, and no state. */
#include "kernel/passes.h"

#include "kernel/cost.h"
#include "kernel/trace.h"

enum { MOST_TRACED_CYCLES = 12000, STEPS_A_CYCLE = 16, SPARE_STEPS = 1000 };

static bool is_load_of(const Expr *value, const Var *var) {
    return value && value->op == OP_LOAD && value->var == var;
}

/* Even by an operation whose result is of no use, since an unset local must never be read. */
static bool is_ever_loaded(const Trace *trace, const Var *var) {
    const int *uses = trace_uses(trace);
    EACH_IN(Value, value, trace->values) {
        const Expr *expr = &value->expr;
        if ((uses[value->id] && is_load_of(expr, var)) || is_load_of(expr->a, var) || is_load_of(expr->b, var) ||
            is_load_of(expr->c, var))
            return true;
    }
    return false;
}

void localise_scratch_state(Arena *arena, Kernel *kernel, int64_t *effort) {
    if (kernel->prework || kernel->handlers->len || kernel->functions->len || kernel_is_dynamic(kernel))
        return;
    Arena *scratch = arena_new();
    const GPtrArray *written = written_state(scratch, kernel);
    const double cycles = written->len ? block_cost(&kernel->work.body, 1).cycles : 0;
    const bool affordable = written->len && cycles <= MOST_TRACED_CYCLES && *effort > 0;
    const TraceOptions options = {.steps = affordable ? (int64_t)cycles * STEPS_A_CYCLE + SPARE_STEPS : 0,
                                  .exact = true};
    const Trace *trace = affordable ? trace_phase(scratch, kernel, &kernel->work, &options) : NULL;
    *effort -= options.steps;
    Block body = {0};
    EACH_IN(Var, var, written) {
        if (!trace || var->origin || is_ever_loaded(trace, var))
            continue;
        var->storage = STORAGE_LOCAL;
        var->values = NULL;
        block_declare(arena, &body, kernel->work.loc, var, NULL)->unset = var->length > 0;
    }
    block_splice(&body, kernel->work.body);
    kernel->work.body = body;
    arena_free(scratch);
}
