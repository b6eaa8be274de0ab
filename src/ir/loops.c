/* loops.c: a function's loops, and the counters that bound them. */
#include "ir/loops.h"

#include "base/digraph.h"

#include <llvm-c/Target.h>

IrBlock *ir_block(const IrLoops *loops, LLVMBasicBlockRef block) {
    return g_hash_table_lookup(loops->by_block, block);
}

bool ir_loop_contains(const IrLoop *loop, const IrBlock *block) {
    const IrLoop *around = block->loop;
    while (around && around->depth > loop->depth)
        around = around->parent;
    return around == loop;
}

/* Gives all the function's blocks, numbered in its own order. */
static IrBlock *add_blocks(IrLoops *loops, LLVMValueRef function, Digraph *graph) {
    Arena *arena = graph->arena;
    IrBlock *blocks = NEW_ARRAY(arena, IrBlock, graph->count);
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    for (int i = 0; i < graph->count; i++, block = LLVMGetNextBasicBlock(block)) {
        blocks[i] = (IrBlock){.block = block, .predecessors = arena_list(arena), .successors = arena_list(arena)};
        g_hash_table_insert(loops->by_block, block, &blocks[i]);
    }
    for (int i = 0; i < graph->count; i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(blocks[i].block);
        for (unsigned edge = 0; edge < LLVMGetNumSuccessors(end); edge++) {
            IrBlock *to = ir_block(loops, LLVMGetSuccessor(end, edge));
            g_ptr_array_add(blocks[i].successors, to);
            digraph_add(graph, i, (int)(to - blocks));
        }
    }
    return blocks;
}

static IrLoop *loop_new(Arena *arena, IrBlock *header, IrLoop *parent) {
    IrLoop loop = {header,
                   parent,
                   parent ? parent->depth + 1 : 1,
                   arena_list(arena),
                   arena_list(arena),
                   arena_array(arena, sizeof(IrInduction)),
                   0};
    return CLONE(arena, IrLoop, &loop);
}

/* In reverse postorder, so that its dominator and its loops come before it. */
static void place_block(Arena *arena, IrLoops *loops, IrBlock *blocks, const Dominance *found, int node) {
    IrBlock *block = &blocks[node];
    int header = found->loop[node], outer = found->outer_loop[node];
    block->index = found->order.rank[node];
    block->dominator = node ? &blocks[found->dominator[node]] : NULL;
    block->first = found->first[node];
    block->last = found->last[node];
    if (header == node)
        g_ptr_array_add(loops->loops,
                        block->loop = loop_new(arena, block, outer == NO_VERTEX ? NULL : blocks[outer].loop));
    block->loop = header == NO_VERTEX ? NULL : blocks[header].loop;
    for (IrLoop *loop = block->loop; loop; loop = loop->parent)
        g_ptr_array_add(loop->blocks, block);
    EACH_IN(IrBlock, successor, block->successors)
        g_ptr_array_add(successor->predecessors, block);
    g_ptr_array_add(loops->blocks, block);
}

static void find_latches(const IrLoop *loop) {
    EACH_IN(IrBlock, before, loop->header->predecessors)
        if (ir_dominates(loop->header, before) && !g_ptr_array_find(loop->latches, before, NULL))
            g_ptr_array_add(loop->latches, before);
}

static bool small_constant(LLVMValueRef value, int64_t *number) {
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return *number >= INT32_MIN && *number <= INT32_MAX;
}

/* What `value` adds to `phi`, or 0 if that is no constant. */
static int64_t step_from(LLVMValueRef phi, LLVMValueRef value) {
    int64_t sum = 0;
    for (int64_t term; value != phi; value = LLVMGetOperand(value, 0)) {
        LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
        if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) || LLVMGetNumOperands(value) != 2 ||
            !small_constant(LLVMGetOperand(value, 1), &term))
            return 0;
        if (opcode == LLVMGetElementPtr)
            term *= (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(ir_function_of(phi))),
                                               LLVMGetGEPSourceElementType(value));
        sum += opcode == LLVMSub ? -term : term;
    }
    return sum;
}

static void add_induction(const IrLoops *loops, const IrLoop *loop, LLVMValueRef phi) {
    IrInduction induction = {.phi = phi};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const IrBlock *from = ir_block(loops, LLVMGetIncomingBlock(phi, i));
        if (!from)
            continue;
        LLVMValueRef *known = ir_loop_contains(loop, from) ? &induction.next : &induction.start;
        if (*known && *known != LLVMGetIncomingValue(phi, i))
            return;
        *known = LLVMGetIncomingValue(phi, i);
    }
    induction.step = step_from(phi, induction.next);
    if (induction.step)
        g_array_append_val(loop->inductions, induction);
}

/* The runs of a test that goes on while `first + k * step` stands in `relation` to `bound`; or 0 if the counter might
 * wrap round first. */
static uint64_t count_trips(int64_t first, int64_t step, int64_t bound, LLVMIntPredicate relation, unsigned width) {
    bool is_unsigned = relation >= LLVMIntUGT && relation <= LLVMIntULE;
    int64_t limit = width < 62 ? 1LL << (width - 1) : 1LL << 61, least = is_unsigned ? 0 : -limit;
    if (first < least || first >= limit || bound < least)
        return 0;
    int64_t distance = step > 0 ? bound - first : first - bound, stride = step > 0 ? step : -step;
    if (relation == LLVMIntNE)
        return distance >= 0 && distance % stride == 0 ? (uint64_t)(distance / stride) + 1 : 0;
    relation += is_unsigned ? LLVMIntSGT - LLVMIntUGT : 0;
    if (relation != (step > 0 ? LLVMIntSLT : LLVMIntSGT) && relation != (step > 0 ? LLVMIntSLE : LLVMIntSGE))
        return 0;
    distance += relation == LLVMIntSLE || relation == LLVMIntSGE;
    int64_t steps = distance > 0 ? (distance + stride - 1) / stride : 0, last = first + steps * step;
    return last >= least && last < limit ? (uint64_t)steps + 1 : 0;
}

static uint64_t trips_by_exit(const IrLoop *loop, const IrBlock *block) {
    static const LLVMIntPredicate opposites[] = {LLVMIntNE,  LLVMIntEQ,  LLVMIntULE, LLVMIntULT, LLVMIntUGE,
                                                 LLVMIntUGT, LLVMIntSLE, LLVMIntSLT, LLVMIntSGE, LLVMIntSGT};
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->block);
    LLVMValueRef test =
        LLVMIsABranchInst(end) && LLVMIsConditional(end) ? LLVMIsAICmpInst(LLVMGetCondition(end)) : NULL;
    int64_t bound, start;
    if (!test || !small_constant(LLVMGetOperand(test, 1), &bound))
        return 0;
    bool stays_if_true = ir_loop_contains(loop, block->successors->pdata[0]);
    if (stays_if_true == ir_loop_contains(loop, block->successors->pdata[1]))
        return 0;
    LLVMIntPredicate relation = LLVMGetICmpPredicate(test);
    LLVMValueRef counter = LLVMGetOperand(test, 0);
    for (guint i = 0; i < loop->inductions->len; i++) {
        const IrInduction *induction = &g_array_index(loop->inductions, IrInduction, i);
        if ((counter == induction->phi || counter == induction->next) && small_constant(induction->start, &start))
            return count_trips(start + (counter == induction->next ? induction->step : 0), induction->step, bound,
                               stays_if_true ? relation : opposites[relation - LLVMIntEQ],
                               LLVMGetIntTypeWidth(LLVMTypeOf(counter)));
    }
    return 0;
}

/* Only the exits that every trip passes can bound the loop. */
static void describe_loop(const IrLoops *loops, IrLoop *loop) {
    for (LLVMValueRef phi = LLVMGetFirstInstruction(loop->header->block); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        add_induction(loops, loop, phi);
    IrBlock *passed = loop->latches->pdata[0];
    EACH_IN(IrBlock, latch, loop->latches)
        while (!ir_dominates(passed, latch))
            passed = passed->dominator;
    for (; passed && passed != loop->header->dominator; passed = passed->dominator) {
        uint64_t trips = trips_by_exit(loop, passed);
        if (trips && (!loop->trips || trips < loop->trips))
            loop->trips = trips;
    }
}

IrLoops *ir_loops_find(Arena *arena, LLVMValueRef function) {
    IrLoops *loops = NEW(arena, IrLoops);
    *loops = (IrLoops){arena_list(arena), arena_list(arena), arena_table(arena, NULL, NULL)};
    Digraph graph = digraph_new(arena, (int)LLVMCountBasicBlocks(function));
    IrBlock *blocks = add_blocks(loops, function, &graph);
    Dominance found = digraph_dominance(&graph);
    for (int i = 0; i < found.order.count; i++)
        place_block(arena, loops, blocks, &found, found.order.nodes[i]);
    for (int i = 0; i < graph.count; i++)
        if (found.order.rank[i] == NO_VERTEX)
            g_hash_table_remove(loops->by_block, blocks[i].block);
    EACH_IN(IrLoop, loop, loops->loops) {
        find_latches(loop);
        describe_loop(loops, loop);
    }
    return loops;
}
