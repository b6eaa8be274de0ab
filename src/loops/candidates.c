/* candidates.c: chooses loops by their estimated time, and inlines in them one level of calls at a time. */
#include "loops/candidates.h"

#include "ir/libc.h"
#include "loops/expand.h"
#include "loops/guesses.h"
#include "loops/parallelise.h"

#include <llvm-c/Transforms/PassBuilder.h>

enum {
    MOST_CANDIDATES = 48,
    MOST_LEVELS = 6,
    LEAST_ENTRY_CYCLES = 4000,    /* for a loop whose trips are known: fewer do not pay for waking a thread */
    LEAST_GUESSED_CYCLES = 20000, /* without a profile, these are enough whatever their share */
    LEAST_BUDGET = 3000,          /* instructions to inline and to simplify */
    BUDGET_DIVISOR = 5,           /* and this part of the program */
};
/* Low, since each level of loops with unknown trips may be wrong by a large factor. */
#define LEAST_SHARE 5e-4

#define PREPARED_ATTRIBUTE "weir-prepared"
#define COMBINE "instcombine<no-verify-fixpoint>"
/* An adaptor for loops analyses even a function that is optnone, unless the whole pipeline passes it by. */
#define UNLESS_SHIELDED(passes)                                                                                        \
    "function(require<should-not-run-function-passes>,invalidate<should-not-run-function-passes>),"                    \
    "cgscc(function<no-rerun>(" passes "))"

static const char constant_passes[] = "ipsccp<no-func-spec>,globalopt,globaldce,cgscc(function-attrs)";
static const char simplifying_passes[] = "require<globals-aa>," UNLESS_SHIELDED(
    "invalidate<aa>,sroa<modify-cfg>,early-cse," COMBINE ",simplifycfg,loop-mssa(licm,loop-rotate,licm),gvn," COMBINE
    ",loop(indvars),adce,simplifycfg,loop-simplify,lcssa");
static const char shaping_passes[] = "function(loop-simplify,lcssa)";

static void run_passes(LLVMModuleRef module, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, options);
    if (error)
        g_error("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

/* The other functions are optnone for the while. */
static void run_passes_on(LLVMModuleRef module, const char *attribute, const char *passes) {
    g_autoptr(GPtrArray) shielded = g_ptr_array_new();
    bool has_work = false;
    EACH_FUNCTION(function, module) {
        if (LLVMIsDeclaration(function) || ir_has_attribute(function, "optnone"))
            continue;
        if (ir_has_attribute(function, attribute)) {
            has_work = true;
        } else {
            ir_add_attribute(function, "optnone");
            g_ptr_array_add(shielded, function);
        }
    }
    if (has_work)
        run_passes(module, passes);
    EACH_VALUE(function, shielded)
        ir_remove_attribute(function, "optnone");
}

void simplify_marked(LLVMModuleRef module) {
    run_passes_on(module, UNSIMPLIFIED_ATTRIBUTE, simplifying_passes);
    EACH_FUNCTION(function, module)
        ir_remove_attribute(function, UNSIMPLIFIED_ATTRIBUTE);
}

bool loop_is_marked_independent(const IrLoop *loop) {
    EACH_IN(IrBlock, latch, loop->latches) {
        LLVMValueRef hints = ir_metadata(LLVMGetBasicBlockTerminator(latch->block), "llvm.loop");
        for (int i = 1; hints && i < LLVMGetNumOperands(hints); i++) {
            LLVMValueRef hint = LLVMGetOperand(hints, i);
            if (ir_node_is(hint, "llvm.loop.pipeline.initiationinterval") &&
                LLVMConstIntGetZExtValue(LLVMGetOperand(hint, 1)) == INDEPENDENT_MARK)
                return true;
        }
    }
    return false;
}

static LLVMValueRef function_of(const IrLoop *loop) {
    return LLVMGetBasicBlockParent(loop->header->block);
}

typedef struct {
    IrLoop *loop;
    double cycles;
    bool is_marked;
} Ranked;

static int hotter_first(const void *first, const void *second) {
    double one = ((const Ranked *)first)->cycles, other = ((const Ranked *)second)->cycles;
    return (one < other) - (one > other);
}

static bool is_hot(Weights *weights, const IrLoop *loop, double cycles) {
    double entries = block_runs(weights, loop->header->block) / loop_trips(weights, loop);
    if (cycles < LEAST_SHARE * program_cycles(weights) &&
        (cycles < LEAST_GUESSED_CYCLES || profiled_calls(function_of(loop), &(double){0})))
        return false;
    if (!loop->trips || cycles / entries >= LEAST_ENTRY_CYCLES)
        return true;
    /* The estimate is no bound if the loop holds another, or a call. */
    EACH_IN(IrBlock, block, loop->blocks) {
        if (block->loop != loop && !block->loop->trips)
            return true;
        EACH_INSTRUCTION(instruction, block->block)
            if (ir_callee(instruction) && !LLVMIsDeclaration(ir_callee(instruction)))
                return true;
    }
    return false;
}

/* Among the functions that have `attribute`, unless that is NULL. */
static GPtrArray *choose(Arena *arena, LLVMModuleRef module, Weights *weights, Expander *expander,
                         const char *attribute) {
    GArray *ranking = arena_array(arena, sizeof(Ranked));
    EACH_FUNCTION(function, module) {
        if (LLVMIsDeclaration(function) || LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage ||
            (attribute && !ir_has_attribute(function, attribute)))
            continue;
        EACH_IN(IrLoop, loop, weights_loops(weights, function)->loops) {
            Ranked ranked = {loop, loop_cycles(weights, loop), loop_is_marked_independent(loop)};
            if ((ranked.is_marked || is_hot(weights, loop, ranked.cycles)) &&
                (attribute || !function_is_off_limits(expander, function)))
                g_array_append_val(ranking, ranked);
        }
    }
    g_array_sort(ranking, hotter_first);
    GPtrArray *loops = arena_list(arena);
    for (guint i = 0; i < ranking->len; i++)
        if (i < MOST_CANDIDATES || g_array_index(ranking, Ranked, i).is_marked)
            g_ptr_array_add(loops, g_array_index(ranking, Ranked, i).loop);
    return loops;
}

GPtrArray *candidates_list(Arena *arena, LLVMModuleRef module, Weights *weights) {
    return choose(arena, module, weights, NULL, PREPARED_ATTRIBUTE);
}

/* The module as it stands between two changes. */
typedef struct {
    Arena *arena;
    Expander *expander;
    GPtrArray *loops;
} Round;

static Round round_new(LLVMModuleRef module) {
    Arena *arena = arena_new();
    Weights *weights = weights_find(arena, module);
    Expander *expander = expander_new(arena, weights);
    return (Round){arena, expander, choose(arena, module, weights, expander, NULL)};
}

static void renew(Round *round, LLVMModuleRef module, const char *passes) {
    arena_free(round->arena);
    run_passes(module, passes);
    *round = round_new(module);
}

/* Returns whether the function is to be simplified, which it pays for once. */
static bool admit(const Round *round, LLVMValueRef function, bool is_owed, int *budget) {
    if (ir_has_attribute(function, UNSIMPLIFIED_ATTRIBUTE))
        return true;
    int size = function_size(round->expander, function);
    if (size > *budget && !is_owed)
        return false;
    *budget = MAX(*budget - size, 0);
    ir_add_attribute(function, UNSIMPLIFIED_ATTRIBUTE);
    return true;
}

static bool mark_calls(const Round *round, int *budget) {
    bool has_marked = false;
    EACH_IN(IrLoop, loop, round->loops)
        if (!loop_is_blocked(round->expander, loop) &&
            admit(round, function_of(loop), loop_is_marked_independent(loop), budget))
            has_marked |= mark_hiding_calls(round->expander, loop, budget);
    return has_marked;
}

bool candidates_prepare(Arena *arena, LLVMModuleRef module) {
    Round round = round_new(module);
    if (!round.loops->len) {
        arena_free(round.arena);
        return false;
    }
    libc_describe(module);
    renew(&round, module, constant_passes);
    int budget = LEAST_BUDGET + (int)ir_instructions(arena, module)->len / BUDGET_DIVISOR;
    if (mark_allocator_calls(round.expander, module, &(int){budget / 2}))
        renew(&round, module, "always-inline,globaldce");
    for (int level = 0; level < MOST_LEVELS && mark_calls(&round, &budget); level++)
        renew(&round, module, "always-inline,globaldce");
    EACH_IN(IrLoop, loop, round.loops)
        ir_add_attribute(function_of(loop), PREPARED_ATTRIBUTE);
    arena_free(round.arena);
    simplify_marked(module);
    run_passes_on(module, PREPARED_ATTRIBUTE, shaping_passes);
    return true;
}
