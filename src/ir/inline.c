/* inline.c: puts a price in cycles on each operation of code, and inlines the calls that save more than they cost. The
 * price is the lowest at which the program stays within its limit. */
#include "ir/inline.h"

#include "ir/alias.h"
#include "ir/frequency.h"

#include <math.h>

enum {
    CALL_CYCLES = 24,    /* two jumps, the pipelines drained twice, and the registers shuffled */
    CONSTANT_CYCLES = 8, /* more, for each constant argument */
    ASSUMED_TRIPS = 10,
    SMALL_SIZE = 60, /* about what LLVM inlines unasked */
    MAX_CALLEE_SIZE = 1500,
    MAX_GROWTH = 4000, /* which bounds the time that compiling takes */
};
#define LEAST_PRICE 0.25
#define PRICE_STEP 1.5
/* An operation must also save this share of the whole run. */
#define LEAST_SHARE 2e-7

typedef struct Body Body;

typedef struct {
    LLVMValueRef call;
    Body *callee;
    double runs; /* for each call of the caller */
    bool inlined;
} Site;

struct Body {
    LLVMValueRef function;
    GPtrArray *sites;
    double size, work; /* its own operations: as written, and as run in one call */
    double calls, grown_size;
    int callers, blocks;
    bool is_open, is_recursive, has_arrays, is_kept;
};

typedef struct {
    Arena *arena;
    GHashTable *bodies;
    GPtrArray *order; /* Body, callees first */
} Plan;

static double size_of(LLVMValueRef instruction) {
    if (LLVMIsAPHINode(instruction) || LLVMIsAIntrinsicInst(instruction) || LLVMIsAAllocaInst(instruction))
        return 0;
    if (LLVMIsACallInst(instruction) || LLVMIsASwitchInst(instruction))
        return 2 + LLVMGetNumOperands(instruction);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
    if (kind == LLVMDoubleTypeKind || kind == LLVMFloatTypeKind)
        return 4;
    return kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(LLVMTypeOf(instruction)) > 32 ? 3 : 1;
}

static double assumed_trips(G_GNUC_UNUSED void *context, const IrLoop *loop) {
    return loop->trips ? (double)loop->trips : ASSUMED_TRIPS;
}

static Body *measure(Plan *plan, LLVMValueRef function) {
    Body *body = NEW(plan->arena, Body);
    *body = (Body){.function = function, .sites = arena_list(plan->arena)};
    const IrLoops *loops = ir_loops_find(plan->arena, function);
    body->blocks = (int)loops->blocks->len;
    const double *runs = ir_block_runs(plan->arena, loops, (FlowGuess){.trips = assumed_trips});
    EACH_IN(IrBlock, block, loops->blocks) {
        EACH_INSTRUCTION(instruction, block->block) {
            body->size += size_of(instruction);
            body->work += size_of(instruction) * runs[block->index];
            body->has_arrays |= LLVMIsAAllocaInst(instruction) != NULL;
            if (ir_callee(instruction) && !LLVMIsDeclaration(ir_callee(instruction)))
                g_ptr_array_add(body->sites,
                                CLONE(plan->arena, Site, &((Site){.call = instruction, .runs = runs[block->index]})));
        }
    }
    return body;
}

static Body *visit(Plan *plan, LLVMValueRef function) {
    Body *body = g_hash_table_lookup(plan->bodies, function);
    if (body) {
        body->is_recursive |= body->is_open;
        return body;
    }
    body = measure(plan, function);
    g_hash_table_insert(plan->bodies, function, body);
    body->is_open = true;
    EACH_IN(Site, site, body->sites) {
        site->callee = visit(plan, ir_callee(site->call));
        site->callee->callers++;
    }
    body->is_open = false;
    g_ptr_array_add(plan->order, body);
    return body;
}

/* Returns the work of the whole run. */
static double count_calls(const Plan *plan) {
    double work = 0;
    for (guint i = plan->order->len; i-- > 0;) {
        Body *body = plan->order->pdata[i];
        if (alias_address_taken(body->function))
            body->calls += ASSUMED_TRIPS;
        body->calls = MAX(body->calls, !body->callers) * (body->is_recursive ? ASSUMED_TRIPS : 1);
        work += body->calls * body->work;
        EACH_IN(Site, site, body->sites)
            if (site->callee != body)
                site->callee->calls += body->calls * site->runs;
    }
    return work;
}

/* Arrays inlined into a recursive function would be on the stack at every level. */
static bool can_inline(const Body *caller, const Body *callee) {
    return !callee->is_recursive && !ir_has_attribute(callee->function, "noinline") &&
           !(caller->is_recursive && callee->has_arrays);
}

static double cycles_saved(const Body *caller, const Site *site) {
    double cycles = CALL_CYCLES;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(site->call); i++)
        cycles += LLVMIsAConstant(LLVMGetOperand(site->call, i)) ? CONSTANT_CYCLES : 0;
    return caller->calls * site->runs * cycles;
}

/* Returns the size of the program. */
static double choose(const Plan *plan, double price) {
    EACH_IN(Body, body, plan->order)
        body->is_kept = !body->callers || alias_address_taken(body->function);
    EACH_IN(Body, body, plan->order) {
        body->grown_size = body->size;
        EACH_IN(Site, site, body->sites) {
            double size = site->callee->grown_size;
            site->inlined =
                can_inline(body, site->callee) && size <= MAX_CALLEE_SIZE && cycles_saved(body, site) >= price * size;
            body->grown_size += site->inlined ? size : 0;
            site->callee->is_kept |= !site->inlined;
        }
    }
    double size = 0;
    EACH_IN(Body, body, plan->order)
        size += body->is_kept ? body->grown_size : 0;
    return size;
}

/* Counts the callee's blocks as the caller's; or forbids inlining, if they would be too many. */
static bool admit(Body *caller, const Site *site) {
    int added = site->callee->blocks - 1;
    bool fits = !added || caller->blocks + added <= MAX_OPTIMISED_BLOCKS ||
                ir_has_attribute(site->callee->function, "alwaysinline");
    if (fits)
        caller->blocks += added;
    else
        ir_add_attribute(site->call, "noinline");
    return fits;
}

void mark_hot_calls(Arena *arena, LLVMModuleRef module, double limit) {
    Plan plan = {arena, arena_table(arena, NULL, NULL), arena_list(arena)};
    EACH_FUNCTION(function, module)
        if (!LLVMIsDeclaration(function))
            visit(&plan, function);
    double work = count_calls(&plan), price = MAX(LEAST_PRICE, work * LEAST_SHARE);
    double allowed = MIN(limit, choose(&plan, INFINITY) + MAX_GROWTH);
    while (choose(&plan, price) > allowed && isfinite(price))
        price = price < work * CALL_CYCLES ? price * PRICE_STEP : INFINITY;
    EACH_IN(Body, body, plan.order) {
        EACH_IN(Site, site, body->sites)
            if (site->inlined && admit(body, site))
                ir_add_attribute(site->call, "alwaysinline");
        EACH_IN(Site, site, body->sites)
            if (!site->inlined && (site->callee->callers == 1 || site->callee->size <= SMALL_SIZE))
                admit(body, site);
    }
}
