/* guesses.c: a profile is believed first, then a counter whose bounds are constants here or in the callers. */
#include "loops/guesses.h"

#include "ir/origins.h"

#include <math.h>

enum { MOST_STEPS = 200, MOST_DEPTH = 12 };
#define COLD_ODDS 1e-4

struct Guesses {
    Arena *arena;
    GHashTable *trips; /* IrLoop: double */
    /* Of the function at hand. */
    bool is_profiled;
    bool *is_doomed; /* by block: all its ways lead to a call that does not return */
};

Guesses *guesses_new(Arena *arena) {
    return CLONE(arena, Guesses, &((Guesses){.arena = arena, .trips = arena_table(arena, NULL, NULL)}));
}

bool profiled_calls(LLVMValueRef function, double *calls) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
    bool is_found = false;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef node = LLVMMetadataAsValue(LLVMGetTypeContext(LLVMTypeOf(function)),
                                                LLVMValueMetadataEntriesGetMetadata(entries, i));
        if (ir_node_is(node, "function_entry_count")) {
            *calls = fmax((double)LLVMConstIntGetSExtValue(LLVMGetOperand(node, 1)), 0);
            is_found = true;
        }
    }
    LLVMDisposeValueMetadataEntries(entries);
    return is_found;
}

/* The chance of an edge by the weights of its branch; NAN if it has none. */
static double weighted_chance(const IrBlock *block, unsigned edge) {
    LLVMValueRef node = ir_metadata(LLVMGetBasicBlockTerminator(block->block), "prof");
    int count = (int)block->successors->len;
    if (!ir_node_is(node, "branch_weights") || LLVMGetNumOperands(node) <= count || count < 2)
        return NAN;
    int first = LLVMGetNumOperands(node) - count;
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)LLVMConstIntGetZExtValue(LLVMGetOperand(node, first + i));
    return fmax((double)LLVMConstIntGetZExtValue(LLVMGetOperand(node, first + (int)edge)), COLD_ODDS) / fmax(sum, 1);
}

static double likely_value(int *steps, LLVMValueRef value, int depth);

/* The largest that is passed to a parameter, or stored in a variable, if all are known. */
static double largest_given(int *steps, LLVMValueRef receiver, unsigned index, int depth) {
    double largest = NAN;
    EACH_USE(use, receiver) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user))
            continue;
        bool gives = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 1) == receiver
                                            : ir_callee(user) == receiver && index < LLVMGetNumArgOperands(user);
        double given = gives ? likely_value(steps, LLVMGetOperand(user, index), depth) : NAN;
        if (isnan(given))
            return NAN;
        largest = fmax(largest, given);
    }
    return largest;
}

static double likely_content(int *steps, LLVMValueRef variable, int depth) {
    if (!LLVMIsAGlobalVariable(variable) || !ir_is_local(variable))
        return NAN;
    double initial = likely_value(steps, LLVMGetInitializer(variable), depth);
    EACH_USE(use, variable)
        if (!LLVMIsALoadInst(LLVMGetUser(use))) {
            double stored = largest_given(steps, variable, 0, depth);
            return isnan(stored) ? NAN : fmax(stored, initial);
        }
    return initial;
}

static double likely_result(LLVMOpcode opcode, double left, double right) {
    switch (opcode) {
    case LLVMAdd:
        return left + right;
    case LLVMSub:
        return left - right;
    case LLVMMul:
        return left * right;
    case LLVMShl:
        return left * exp2(right);
    case LLVMLShr:
    case LLVMAShr:
        return floor(left / exp2(right));
    case LLVMSDiv:
    case LLVMUDiv:
        return trunc(left / right);
    case LLVMAnd:
        return right < 0 || left < right ? left : isnan(left) ? NAN : right;
    default:
        return NAN;
    }
}

/* NAN if it is unknown. */
static double likely_value(int *steps, LLVMValueRef value, int depth) {
    if (++*steps > MOST_STEPS || ++depth > MOST_DEPTH || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return NAN;
    if (LLVMIsAConstantInt(value))
        return (double)LLVMConstIntGetSExtValue(value);
    if (LLVMIsAArgument(value))
        return largest_given(steps, LLVMGetParamParent(value), parameter_index(value), depth);
    if (LLVMIsALoadInst(value))
        return likely_content(steps, LLVMGetOperand(value, 0), depth);
    if (LLVMIsACastInst(value) || LLVMIsAFreezeInst(value))
        return likely_value(steps, LLVMGetOperand(value, 0), depth);
    bool is_maximum = ir_callee(value) && (g_str_has_prefix(ir_name(ir_callee(value)), "llvm.smax") ||
                                           g_str_has_prefix(ir_name(ir_callee(value)), "llvm.umax"));
    if (!is_maximum && !LLVMIsABinaryOperator(value))
        return NAN;
    double left = likely_value(steps, LLVMGetOperand(value, 0), depth);
    double right = likely_value(steps, LLVMGetOperand(value, 1), depth);
    if (is_maximum)
        return isnan(left + right) ? NAN : fmax(left, right);
    return likely_result(LLVMGetInstructionOpcode(value), left, right);
}

/* By a test of a counter in `block`; NAN if there is none. */
static double counted_trips(const IrLoop *loop, const IrBlock *block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->block);
    LLVMValueRef test =
        LLVMIsABranchInst(end) && LLVMIsConditional(end) ? LLVMIsAICmpInst(LLVMGetCondition(end)) : NULL;
    for (guint i = 0; test && i < loop->inductions->len * 2; i++) {
        const IrInduction *induction = &g_array_index(loop->inductions, IrInduction, i / 2);
        LLVMValueRef counter = LLVMGetOperand(test, i % 2);
        if (counter != induction->phi && counter != induction->next)
            continue;
        double bound = likely_value(&(int){0}, LLVMGetOperand(test, 1 - i % 2), 0);
        double start = likely_value(&(int){0}, induction->start, 0);
        /* As in a triangle. */
        if (isnan(start) && induction->step > 0 && bound > 0)
            start = bound / 2;
        double trips = (bound - start) / (double)induction->step + (counter == induction->phi);
        return trips >= 1 && isfinite(trips) ? trips : NAN;
    }
    return NAN;
}

static bool is_on_every_trip(const IrLoop *loop, const IrBlock *block) {
    EACH_IN(IrBlock, latch, loop->latches)
        if (!ir_dominates(block, latch))
            return false;
    return block->loop == loop;
}

static double find_trips(const Guesses *guesses, const IrLoop *loop) {
    double counted = loop->trips ? (double)loop->trips : NAN, leaving = 0;
    EACH_IN(IrBlock, block, loop->blocks) {
        for (unsigned edge = 0; edge < block->successors->len; edge++) {
            if (ir_loop_contains(loop, block->successors->pdata[edge]) || !is_on_every_trip(loop, block))
                continue;
            leaving += fmax(weighted_chance(block, edge), 0);
            counted = loop->trips ? counted : fmin(counted, counted_trips(loop, block));
        }
    }
    if (guesses->is_profiled && leaving > 0)
        return fmin(fmax(1 / leaving, 1), counted);
    /* __builtin_expect says that a loop is short, but not how long. */
    double assumed = leaving > 0 ? CLAMP(1 / leaving, 1, ASSUMED_TRIPS) : ASSUMED_TRIPS;
    return isnan(counted) ? assumed : counted;
}

double guess_trips(const Guesses *guesses, const IrLoop *loop) {
    return *(const double *)g_hash_table_lookup(guesses->trips, loop);
}

static double trips_of(void *guesses, const IrLoop *loop) {
    return guess_trips(guesses, loop);
}

static double odds_of(void *context, const IrBlock *block, unsigned edge) {
    const Guesses *guesses = context;
    const IrBlock *next = block->successors->pdata[edge];
    double chance = weighted_chance(block, edge);
    bool leaves = block->loop && !ir_loop_contains(block->loop, next);
    if (!isnan(chance) && (!leaves || guesses->is_profiled))
        return leaves ? fmin(chance * guess_trips(guesses, block->loop), 1) : chance;
    return guesses->is_doomed[next->index] && !guesses->is_doomed[block->index] ? COLD_ODDS : 1;
}

/* A main that ends in `exit(0)` is not doomed on that account. */
static bool is_dead_end(const IrBlock *block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->block), last = LLVMGetPreviousInstruction(end);
    bool succeeds =
        last && ir_callee(last) && g_str_equal(ir_name(ir_callee(last)), "exit") && LLVMIsNull(LLVMGetOperand(last, 0));
    return LLVMIsAUnreachableInst(end) && !succeeds;
}

FlowGuess guess_flow(Guesses *guesses, const IrLoops *loops) {
    const IrBlock *entry = loops->blocks->pdata[0];
    guesses->is_profiled = profiled_calls(LLVMGetBasicBlockParent(entry->block), &(double){0});
    guesses->is_doomed = NEW_ARRAY(guesses->arena, bool, loops->blocks->len);
    for (guint i = loops->blocks->len; i-- > 0;) {
        const IrBlock *block = loops->blocks->pdata[i];
        bool is_doomed = block->successors->len || is_dead_end(block);
        EACH_IN(IrBlock, next, block->successors)
            is_doomed &= guesses->is_doomed[next->index];
        guesses->is_doomed[i] = is_doomed;
    }
    EACH_IN(IrLoop, loop, loops->loops)
        g_hash_table_insert(guesses->trips, loop, CLONE(guesses->arena, double, &(double){find_trips(guesses, loop)}));
    return (FlowGuess){trips_of, odds_of, guesses};
}
