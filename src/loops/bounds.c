/* bounds.c: the last value of a loop's counter, from a test that every trip passes. */
#include "loops/affine.h"

#include <stdlib.h>

static LLVMIntPredicate opposite(LLVMIntPredicate relation) {
    static const LLVMIntPredicate opposites[] = {LLVMIntNE,  LLVMIntEQ,  LLVMIntULE, LLVMIntULT, LLVMIntUGE,
                                                 LLVMIntUGT, LLVMIntSLE, LLVMIntSLT, LLVMIntSGE, LLVMIntSGT};
    return opposites[relation - LLVMIntEQ];
}

static int exit_count(const IrLoop *loop) {
    int count = 0;
    EACH_IN(IrBlock, block, loop->blocks)
        EACH_IN(IrBlock, next, block->successors)
            count += !ir_loop_contains(loop, next);
    return count;
}

/* What is left of `gap` at the first trip. NULL unless that has only the counters of loops further out. */
static const Affine *at_start(const Space *space, const Affine *gap, int number) {
    Arena *arena = space->body->arena;
    const Affine *start = affine_sum(arena, gap, -affine_stride(gap, number), affine_counter(arena, number));
    if (!start || space_has_rows(space, start))
        return NULL;
    for (guint i = (guint)number; i < space->levels->len; i++) {
        const Level *other = space->levels->pdata[i];
        if ((affine_counters(start) >> i & 1) && (other->loop || number == 0))
            return NULL;
    }
    return start;
}

/* The loop goes on while the two differ. A narrow counter would also meet its bound by wrapping round. */
static Level bound_by_meeting(Space *space, Level level, LLVMValueRef test, int number) {
    Arena *arena = space->body->arena;
    LLVMValueRef first = LLVMGetOperand(test, 0), second = LLVMGetOperand(test, 1);
    const Affine *gap = affine_sum(arena, space_form(space, second), -1, space_form(space, first));
    const int64_t stride = gap ? affine_stride(gap, number) : 0;
    if (stride == 0 || stride == INT64_MIN)
        return level;
    const unsigned width = ir_is_pointer(first) ? 64 : LLVMGetIntTypeWidth(LLVMTypeOf(first));
    const Affine *distance =
        affine_sum(arena, affine_constant(arena, 0), stride < 0 ? 1 : -1, at_start(space, gap, number));
    level.last = width < 64 && level.is_exact
                     ? affine_within(arena, distance, -(1LL << (width - 1)), (1LL << (width - 1)) - 1)
                     : distance;
    level.divisor = llabs(stride);
    level.kind = !level.last ? BOUND_NONE : level.is_exact && number > 0 && width >= 32 ? BOUND_MET : BOUND_IF_MET;
    return level;
}

/* Small enough that the difference of two does not overflow. */
static const Affine *compared(Space *space, LLVMValueRef value, bool is_signed) {
    const Affine *form = space_widened(space, value, is_signed);
    const bool is_wide = ir_is_pointer(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 60;
    return is_wide ? affine_within(space->body->arena, form, INT64_MIN / 4, INT64_MAX / 4) : form;
}

/* The loop goes on while one is below the other. */
static Level bound_by_order(Space *space, Level level, LLVMValueRef test, LLVMIntPredicate relation, int number) {
    Arena *arena = space->body->arena;
    const bool is_signed = relation >= LLVMIntSGT;
    relation += is_signed ? 0 : LLVMIntSGT - LLVMIntUGT;
    const bool rises = relation == LLVMIntSLT || relation == LLVMIntSLE;
    const Affine *gap = affine_sum(arena, compared(space, LLVMGetOperand(test, rises), is_signed), -1,
                                   compared(space, LLVMGetOperand(test, !rises), is_signed));
    const int64_t stride = gap ? affine_stride(gap, number) : 0;
    if (stride >= 0 || stride == INT64_MIN)
        return level;
    level.divisor = -stride;
    level.last = affine_plus(arena, at_start(space, gap, number),
                             level.divisor - (relation == LLVMIntSLT || relation == LLVMIntSGT));
    level.kind = level.last ? BOUND_CLAMPED : BOUND_NONE;
    return level;
}

/* The two conditions that must both have the value `stays` for this one to. */
static bool is_conjunction(LLVMValueRef condition, bool stays, LLVMValueRef *parts) {
    if (!LLVMIsAInstruction(condition))
        return false;
    parts[0] = LLVMGetNumOperands(condition) > 1 ? LLVMGetOperand(condition, 0) : NULL;
    if (LLVMIsASelectInst(condition)) {
        LLVMValueRef otherwise = LLVMGetOperand(condition, stays ? 2 : 1);
        parts[1] = LLVMGetOperand(condition, stays ? 1 : 2);
        return LLVMIsAConstantInt(otherwise) && LLVMIsNull(otherwise) == stays;
    }
    parts[1] = parts[0] ? LLVMGetOperand(condition, 1) : NULL;
    return LLVMGetInstructionOpcode(condition) == (stays ? LLVMAnd : LLVMOr);
}

static Level bound_by(Space *space, Level level, LLVMValueRef condition, bool stays) {
    LLVMValueRef parts[2];
    if (is_conjunction(condition, stays, parts)) {
        level.is_exact = false;
        const Level first = bound_by(space, level, parts[1], stays);
        return first.kind != BOUND_NONE || !LLVMIsAICmpInst(parts[0]) ? first : bound_by(space, level, parts[0], stays);
    }
    if (!LLVMIsAICmpInst(condition))
        return level;
    const LLVMIntPredicate relation =
        stays ? LLVMGetICmpPredicate(condition) : opposite(LLVMGetICmpPredicate(condition));
    const int number = space_level(space, level.loop);
    return relation == LLVMIntEQ   ? level
           : relation == LLVMIntNE ? bound_by_meeting(space, level, condition, number)
                                   : bound_by_order(space, level, condition, relation, number);
}

void space_bound_loop(Space *space, Level *level) {
    const IrLoop *loop = level->loop;
    const IrBlock *latch = loop->latches->len == 1 ? loop->latches->pdata[0] : NULL;
    for (const IrBlock *block = latch; block && block != loop->header->dominator; block = block->dominator) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block->block);
        if (block->loop != loop || !LLVMIsABranchInst(end) || !LLVMIsConditional(end))
            continue;
        const bool stays = ir_loop_contains(loop, block->successors->pdata[0]);
        if (stays == ir_loop_contains(loop, block->successors->pdata[1]))
            continue;
        const Level plain = {loop, BOUND_NONE, NULL, 1, block == latch && exit_count(loop) == 1};
        const Level found = bound_by(space, plain, LLVMGetCondition(end), stays);
        if (found.kind != BOUND_NONE) {
            *level = found;
            return;
        }
    }
}
