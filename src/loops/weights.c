/* weights.c: each function is weighed for one call; then cycles rise from callees to callers, and calls descend.
 *
 * A cycle of calls counts as a loop whose trips are shared among its members. A call through a pointer goes to a body
 * without a function, which calls in equal shares the functions of that type whose addresses are taken. */
#include "loops/weights.h"

#include "base/digraph.h"
#include "ir/frequency.h"
#include "ir/libc.h"
#include "loops/guesses.h"

enum { CALL_CYCLES = 5, UNKNOWN_CYCLES = 200, DIVISION_CYCLES = 20, BYTES_PER_CYCLE = 16, COMPARISONS = 100 };
/* They keep products finite, and above 0. */
#define LEAST_RUNS 1e-9
#define MOST 1e60

typedef struct Body Body;

typedef struct {
    Body *callee;
    double runs; /* for each call of the caller */
} Site;

struct Body {
    LLVMValueRef function;
    int index, cycle, members; /* the last two of its cycle of calls, if it is in one */
    const IrLoops *loops;
    GPtrArray *sites;
    double *runs, *block_cycles; /* by block: for one call, and for one run */
    double calls, cycles;        /* in a run of the program; and of one call from outside its cycle */
};

struct Weights {
    Arena *arena;
    Guesses *guesses;
    GPtrArray *bodies;
    GHashTable *by_key; /* function, or the type of those called through a pointer: Body */
    double cycles;
};

static Body *body_for(const Weights *weights, const void *key) {
    return g_hash_table_lookup(weights->by_key, key);
}

static Body *add_body(Weights *weights, void *key, LLVMValueRef function) {
    Body *body = NEW(weights->arena, Body);
    *body = (Body){.function = function, .index = (int)weights->bodies->len, .sites = arena_list(weights->arena)};
    g_ptr_array_add(weights->bodies, body);
    g_hash_table_insert(weights->by_key, key, body);
    return body;
}

static void add_site(Weights *weights, Body *caller, Body *callee, double runs) {
    g_ptr_array_add(caller->sites, CLONE(weights->arena, Site, &((Site){callee, runs})));
}

static void add_bodies(Weights *weights, LLVMModuleRef module) {
    EACH_FUNCTION(function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        Body *body = add_body(weights, function, function);
        LLVMTypeRef type = LLVMGlobalGetValueType(function);
        if (alias_address_taken(function))
            add_site(weights, body_for(weights, type) ? body_for(weights, type) : add_body(weights, type, NULL), body,
                     1);
    }
    EACH_IN(Body, body, weights->bodies)
        EACH_IN(Site, site, body->sites)
            site->runs /= body->sites->len;
}

/* What of the program a call runs, and how often. */
static Site site_of(const Weights *weights, LLVMValueRef call) {
    const LibcModel *model = libc_model_of_call(call);
    if (model)
        return (Site){body_for(weights, libc_argument(model, call, ROLE_COMPARISON)), COMPARISONS};
    return (Site){
        ir_callee(call) ? body_for(weights, ir_callee(call)) : body_for(weights, LLVMGetCalledFunctionType(call)), 1};
}

static void find_runs(Weights *weights, Body *body) {
    body->loops = ir_loops_find(weights->arena, body->function);
    body->runs = ir_block_runs(weights->arena, body->loops, guess_flow(weights->guesses, body->loops));
    EACH_IN(IrBlock, block, body->loops->blocks) {
        double runs = body->runs[block->index] = CLAMP(body->runs[block->index], LEAST_RUNS, MOST);
        EACH_INSTRUCTION(instruction, block->block) {
            Site site = LLVMIsACallInst(instruction) ? site_of(weights, instruction) : (Site){0};
            if (site.callee)
                add_site(weights, body, site.callee, site.runs * runs);
        }
    }
}

static double call_cycles(const Weights *weights, LLVMValueRef call) {
    const LibcModel *model = libc_model_of_call(call);
    Site site = site_of(weights, call);
    double cycles = model ? model->cycles : site.callee ? CALL_CYCLES : UNKNOWN_CYCLES;
    LLVMValueRef bytes = model && model->flags & LIBC_FILLS ? libc_argument(model, call, ROLE_COUNT) : NULL;
    if (bytes && LLVMIsAConstantInt(bytes))
        cycles = 1 + (double)LLVMConstIntGetZExtValue(bytes) / BYTES_PER_CYCLE;
    return cycles + (site.callee ? site.runs * site.callee->cycles : 0);
}

double instruction_cycles(Weights *weights, LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:
        return call_cycles(weights, instruction);
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return LLVMIsAConstant(LLVMGetOperand(instruction, 1)) ? 3 : DIVISION_CYCLES;
    case LLVMFDiv:
        return DIVISION_CYCLES / 2.0;
    case LLVMFRem:
        return DIVISION_CYCLES * 2;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMMul:
        return 1.5;
    case LLVMLoad:
    case LLVMStore:
        return 1;
    case LLVMSwitch:
    case LLVMIndirectBr:
        return 4;
    case LLVMPHI:
    case LLVMAlloca:
    case LLVMBitCast:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
    case LLVMGetElementPtr:
        return 0.1;
    default:
        return 0.5;
    }
}

/* Calls within its cycle count as the callee's `cycles` stand. */
static double weigh(Weights *weights, Body *body) {
    double cycles = 0;
    if (!body->function) {
        EACH_IN(Site, site, body->sites)
            cycles += site->runs * site->callee->cycles;
        return cycles;
    }
    body->block_cycles = NEW_ARRAY(weights->arena, double, body->loops->blocks->len);
    EACH_IN(IrBlock, block, body->loops->blocks) {
        EACH_INSTRUCTION(instruction, block->block)
            body->block_cycles[block->index] += instruction_cycles(weights, instruction);
        cycles += body->runs[block->index] * body->block_cycles[block->index];
    }
    return MIN(cycles, MOST);
}

static double calls_per_member(int count) {
    return MAX((double)ASSUMED_TRIPS / count, 1);
}

static void weigh_group(Weights *weights, Body **group, int count) {
    double cycles = 0;
    for (int i = 0; i < count; i++)
        cycles += weigh(weights, group[i]);
    for (int i = 0; i < count; i++) {
        group[i]->members = count;
        group[i]->cycles = group[i]->cycle ? cycles * calls_per_member(count) : cycles;
    }
    for (int i = 0; group[0]->cycle && i < count; i++)
        weigh(weights, group[i]);
}

static void count_group(Body **group, int count) {
    double entries = 0;
    for (int i = 0; i < count; i++)
        entries += group[i]->calls;
    for (int i = 0; i < count; i++) {
        Body *body = group[i];
        body->calls = body->cycle ? entries * calls_per_member(count) : entries;
        if (body->function)
            profiled_calls(body->function, &body->calls);
        body->calls = CLAMP(body->calls, LEAST_RUNS, MOST);
        EACH_IN(Site, site, body->sites)
            if (!body->cycle || site->callee->cycle != body->cycle)
                site->callee->calls += body->calls * site->runs;
    }
}

/* Callees first, and the members of a cycle together. */
static Body **order_bodies(const Weights *weights) {
    Digraph graph = digraph_new(weights->arena, (int)weights->bodies->len);
    EACH_IN(Body, body, weights->bodies)
        EACH_IN(Site, site, body->sites)
            digraph_add(&graph, body->index, site->callee->index);
    Components components = digraph_components(&graph);
    Body **order = NEW_ARRAY(weights->arena, Body *, graph.count + 1);
    for (int i = 0; i < graph.count; i++) {
        order[i] = weights->bodies->pdata[components.nodes[i]];
        order[i]->cycle = components.cycle[components.nodes[i]];
    }
    return order;
}

/* What is exported, or is handed to the library as a thread or a handler, runs once unless the program calls it. */
static void add_roots(Weights *weights) {
    bool *is_called = NEW_ARRAY(weights->arena, bool, weights->bodies->len + 1);
    EACH_IN(Body, body, weights->bodies)
        EACH_IN(Site, site, body->sites)
            is_called[site->callee->index] |= site->callee != body;
    EACH_IN(Body, body, weights->bodies) {
        if (body->function ? !ir_is_local(body->function) : !is_called[body->index]) {
            body->calls = 1;
            weights->cycles += body->cycles;
        }
    }
}

static bool are_together(const Body *first, const Body *second) {
    return first->cycle && first->cycle == second->cycle;
}

Weights *weights_find(Arena *arena, LLVMModuleRef module) {
    Weights *weights = NEW(arena, Weights);
    *weights = (Weights){arena, guesses_new(arena), arena_list(arena), arena_table(arena, NULL, NULL), 1};
    add_bodies(weights, module);
    EACH_IN(Body, body, weights->bodies)
        if (body->function)
            find_runs(weights, body);
    Body **order = order_bodies(weights);
    int count = (int)weights->bodies->len;
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && are_together(order[first], order[end]))
            end++;
        weigh_group(weights, order + first, end - first);
    }
    add_roots(weights);
    for (int end = count, first = count - 1; end > 0; end = first--) {
        while (first > 0 && are_together(order[first], order[first - 1]))
            first--;
        count_group(order + first, end - first);
    }
    return weights;
}

const IrLoops *weights_loops(Weights *weights, LLVMValueRef function) {
    return body_for(weights, function)->loops;
}

bool weights_is_recursive(Weights *weights, LLVMValueRef function) {
    return body_for(weights, function)->cycle;
}

double block_runs(Weights *weights, LLVMBasicBlockRef block) {
    const Body *body = body_for(weights, LLVMGetBasicBlockParent(block));
    const IrBlock *found = ir_block(body->loops, block);
    return body->calls * (found ? body->runs[found->index] : LEAST_RUNS);
}

double loop_trips(Weights *weights, const IrLoop *loop) {
    return guess_trips(weights->guesses, loop);
}

double loop_cycles(Weights *weights, const IrLoop *loop) {
    const Body *body = body_for(weights, LLVMGetBasicBlockParent(loop->header->block));
    double cycles = 0;
    EACH_IN(IrBlock, block, loop->blocks)
        cycles += body->runs[block->index] * body->block_cycles[block->index];
    /* A recursion would be counted again at each level. */
    if (body->cycle)
        cycles = MIN(cycles, body->cycles / calls_per_member(body->members));
    return MIN(body->calls * cycles, weights->cycles);
}

double program_cycles(Weights *weights) {
    return weights->cycles;
}
