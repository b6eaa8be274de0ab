/* loops.c: dominators by Cooper, Harvey and Kennedy's iteration, and the loops that their back edges close. */
#include "ir/loops.h"

#include <llvm-c/Target.h>

typedef struct {
    IrBlock *block;
    unsigned next_edge;
} Visit;

IrBlock *ir_block(const IrLoops *loops, LLVMBasicBlockRef block) {
    return g_hash_table_lookup(loops->by_block, block);
}

bool ir_loop_contains(const IrLoop *loop, const IrBlock *block) {
    const IrLoop *around = block->loop;
    while (around && around->depth > loop->depth)
        around = around->parent;
    return around == loop;
}

static IrBlock *discover(Arena *arena, IrLoops *loops, GArray *stack, LLVMBasicBlockRef block) {
    IrBlock *found = ir_block(loops, block);
    if (found)
        return found;
    found = NEW(arena, IrBlock);
    *found = (IrBlock){.block = block, .predecessors = arena_list(arena), .successors = arena_list(arena)};
    g_hash_table_insert(loops->by_block, block, found);
    g_array_append_vals(stack, &(Visit){found, 0}, 1);
    return found;
}

static void order_blocks(Arena *arena, IrLoops *loops, LLVMValueRef function) {
    GArray *stack = arena_array(arena, sizeof(Visit));
    GPtrArray *postorder = arena_list(arena);
    discover(arena, loops, stack, LLVMGetEntryBasicBlock(function));
    while (stack->len) {
        Visit *visit = &g_array_index(stack, Visit, stack->len - 1);
        IrBlock *from = visit->block;
        LLVMValueRef end = LLVMGetBasicBlockTerminator(from->block);
        if (visit->next_edge == LLVMGetNumSuccessors(end)) {
            g_ptr_array_add(postorder, from);
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        IrBlock *to = discover(arena, loops, stack, LLVMGetSuccessor(end, visit->next_edge++));
        g_ptr_array_add(from->successors, to);
        g_ptr_array_add(to->predecessors, from);
    }
    for (guint i = postorder->len; i-- > 0;) {
        ((IrBlock *)postorder->pdata[i])->index = (int)loops->blocks->len;
        g_ptr_array_add(loops->blocks, postorder->pdata[i]);
    }
}

static IrBlock *common_dominator(IrBlock *a, IrBlock *b) {
    while (a && b && a != b) {
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return b;
}

static void find_dominators(const IrLoops *loops) {
    for (bool changed = true; changed;) {
        changed = false;
        EACH_IN(IrBlock, block, loops->blocks) {
            IrBlock *dominator = NULL;
            EACH_IN(IrBlock, before, block->predecessors)
                if (before->dominator || before->index == 0)
                    dominator = common_dominator(dominator, before);
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

/* A dominator comes before its blocks in reverse postorder, so sizes go up the tree in one pass and numbers come down
 * in another. Meanwhile `last` is the last number given out in the subtree. */
static void number_tree(Arena *arena, const IrLoops *loops) {
    int *below = NEW_ARRAY(arena, int, loops->blocks->len);
    for (guint i = loops->blocks->len; i-- > 1;)
        below[((IrBlock *)loops->blocks->pdata[i])->dominator->index] += below[i] + 1;
    EACH_IN(IrBlock, block, loops->blocks) {
        if (!block->dominator)
            continue;
        block->first = block->last = block->dominator->last + 1;
        block->dominator->last += below[block->index] + 1;
    }
}

/* Walks back from the latches. Inner loops are known already, and are passed in one step. */
static void claim_blocks(IrLoop *loop) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_extend(waiting, loop->latches, NULL, NULL);
    loop->header->loop = loop;
    while (waiting->len) {
        IrBlock *block = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);
        IrLoop *outermost = block->loop;
        while (outermost && outermost->parent)
            outermost = outermost->parent;
        if (outermost == loop)
            continue;
        if (outermost)
            outermost->parent = loop;
        else
            block->loop = loop;
        g_ptr_array_extend(waiting, (outermost ? outermost->header : block)->predecessors, NULL, NULL);
    }
}

static void find_loop(Arena *arena, IrBlock *header) {
    IrLoop *loop = NULL;
    EACH_IN(IrBlock, before, header->predecessors) {
        if (!ir_dominates(header, before))
            continue;
        if (!loop)
            loop = CLONE(arena, IrLoop,
                         &((IrLoop){.header = header,
                                    .blocks = arena_list(arena),
                                    .latches = arena_list(arena),
                                    .inductions = arena_array(arena, sizeof(IrInduction))}));
        if (!loop->latches->len || loop->latches->pdata[loop->latches->len - 1] != before)
            g_ptr_array_add(loop->latches, before);
    }
    if (loop)
        claim_blocks(loop);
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
    IrBlock *passed = NULL;
    EACH_IN(IrBlock, latch, loop->latches)
        passed = common_dominator(passed, latch);
    for (; passed && passed != loop->header->dominator; passed = passed->dominator) {
        uint64_t trips = trips_by_exit(loop, passed);
        if (trips && (!loop->trips || trips < loop->trips))
            loop->trips = trips;
    }
}

IrLoops *ir_loops_find(Arena *arena, LLVMValueRef function) {
    IrLoops *loops = NEW(arena, IrLoops);
    *loops = (IrLoops){arena_list(arena), arena_list(arena), arena_table(arena, NULL, NULL)};
    order_blocks(arena, loops, function);
    find_dominators(loops);
    number_tree(arena, loops);
    for (guint i = loops->blocks->len; i-- > 0;)
        find_loop(arena, loops->blocks->pdata[i]);
    EACH_IN(IrBlock, block, loops->blocks) {
        if (block->loop && block->loop->header == block) {
            block->loop->depth = block->loop->parent ? block->loop->parent->depth + 1 : 1;
            g_ptr_array_add(loops->loops, block->loop);
        }
        for (IrLoop *loop = block->loop; loop; loop = loop->parent)
            g_ptr_array_add(loop->blocks, block);
    }
    EACH_IN(IrLoop, loop, loops->loops)
        describe_loop(loops, loop);
    return loops;
}
