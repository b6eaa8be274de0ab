/* cancel.c: follows sums of input cells for as long as their weights are powers of two. */
#include "linear/cancel.h"

#include "linear/affine.h"

#include <math.h>

typedef struct {
    bool exact, varies;
    double weight, offset; /* a steady input of 1 gives their sum */
} Level;

bool is_power_of_two(double weight) {
    int exponent;
    return fabs(frexp(weight, &exponent)) == 0.5;
}

static const Expr *load_of(const Trace *trace, const Update *update) {
    const Expr cell = {.op = OP_CONSTANT, .type = SCALAR_INT, .value = update->cell};
    const Expr *index = update->var->length ? g_hash_table_lookup(trace->interned, &cell) : NULL;
    const Expr load = {.op = OP_LOAD, .type = update->var->type, .var = update->var, .a = index};
    return g_hash_table_lookup(trace->interned, &load);
}

/* Marks the input cells, and the states that hold the last few of them. */
static void mark_inputs(const Trace *trace, Level *levels) {
    enum { MOST_DELAY = 4 };
    const Level input = {true, true, 1, 0};
    EACH_IN(Value, value, trace->values) {
        if (value_input_cell(&value->expr) >= 0)
            levels[value->id] = input;
    }
    for (guint i = 0; i < MOST_DELAY * trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i % trace->updates->len);
        const Expr *load = load_of(trace, update);
        if (load && levels[as_value(update->value)->id].exact)
            levels[as_value(load)->id] = input;
    }
}

static Level level_of_sum(const Level *levels, const Share *shares, int count) {
    Level sum = {.exact = true};
    for (int i = 0; i < count; i++) {
        const Level *part = &levels[as_value(shares[i].operand)->id];
        sum.exact &= part->exact && is_power_of_two(shares[i].weight);
        sum.varies |= part->varies;
        sum.weight += shares[i].weight * part->weight;
        sum.offset += shares[i].weight * part->offset;
    }
    return sum;
}

static bool cancels(const Level *levels, const Expr *value) {
    const Level *level = &levels[as_value(value)->id];
    return level->exact && level->varies && (level->weight == 0 || level->offset != 0);
}

bool trace_cancels(const Trace *trace, bool recursive) {
    Level *levels = NEW_ARRAY(trace->arena, Level, trace->values->len);
    const int *uses = trace_uses(trace);
    mark_inputs(trace, levels);
    bool found = false;
    EACH_IN(Value, value, trace->values) {
        Share shares[2];
        const int count = affine_shares(&value->expr, shares);
        if (value->expr.op == OP_CONSTANT)
            levels[value->id] = (Level){.exact = true, .offset = value->expr.value};
        else if (count > 0)
            levels[value->id] = level_of_sum(levels, shares, count);
        const bool rounds = uses[value->id] && !levels[value->id].exact && (count == 1 || recursive);
        for (int i = 0; rounds && i < count; i++)
            found |= cancels(levels, shares[i].operand);
    }
    for (int64_t i = 0; i < trace->push; i++)
        found |= cancels(levels, trace->outputs[i]);
    return found;
}

bool linear_is_exact(const Linear *system) {
    bool exact = system->states == 0;
    for (int64_t i = 0; exact && i < system->push; i++)
        EACH_TERM(term, system->outputs[i].taps)
            exact &= is_power_of_two(term->weight);
    return exact;
}
