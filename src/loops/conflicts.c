/* conflicts.c: which pairs of accesses may overlap, within an iteration and across iterations. */
#include "loops/memory.h"

#include <llvm-c/Target.h>

enum { MOST_CONFLICTS = 20000 };

static bool expects(const Memory *memory, CheckKind kind, const Touch *first, const Touch *second) {
    const Check check = {kind, first->reach, second->reach, 0, 0, 0};
    return first->reach.address && second->reach.address && table_expects(memory->table, &check, 1);
}

bool expects_apart(const Memory *memory, const Touch *first, const Touch *second) {
    return expects(memory, CHECK_APART, first, second);
}

/* Strips constant offsets, and adds them up. */
static LLVMValueRef field_base(const Memory *memory, LLVMValueRef pointer, int64_t *offset) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(memory->body->function));
    while (LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) == 2 &&
           LLVMIsAConstantInt(LLVMGetOperand(pointer, 1))) {
        *offset += LLVMConstIntGetSExtValue(LLVMGetOperand(pointer, 1)) *
                   (int64_t)LLVMABISizeOfType(layout, LLVMGetGEPSourceElementType(pointer));
        pointer = LLVMGetOperand(pointer, 0);
    }
    return pointer;
}

/* Of a pointer that has one value in an iteration. */
static bool are_other_fields(const Memory *memory, const Access *first, const Access *second) {
    if (!first->pointer || !second->pointer || !LLVMIsAConstantInt(first->bytes) || !LLVMIsAConstantInt(second->bytes))
        return false;
    int64_t first_start = 0, second_start = 0;
    LLVMValueRef base = field_base(memory, first->pointer, &first_start);
    const Step *step = body_step(memory->body, base);
    return base == field_base(memory, second->pointer, &second_start) && (!step || step->instruction) &&
           (first_start + LLVMConstIntGetSExtValue(first->bytes) <= second_start ||
            second_start + LLVMConstIntGetSExtValue(second->bytes) <= first_start);
}

static bool is_snapshot_read(const Touch *touch) {
    return touch->copy && touch->copy->taker;
}

static bool share_new_block(const Memory *memory, const Touch *first, const Touch *second) {
    return first->root && first->root == second->root && body_defines(memory->body, first->root) &&
           is_fresh_allocation(first->root);
}

Conflict conflict_between(const Memory *memory, Touch *first, Touch *second) {
    const bool swaps = first->step->index > second->step->index;
    Conflict conflict = {swaps ? second : first, swaps ? first : second, false, false, false};
    if (!touches_may_meet(first, second) || is_snapshot_read(first) || is_snapshot_read(second))
        return conflict;
    const bool is_private = first->is_local || second->is_local || (first->copy && first->copy == second->copy) ||
                            share_new_block(memory, first, second);
    const bool are_apart = !is_private && expects_apart(memory, first, second);
    conflict.within = !are_apart && !are_other_fields(memory, &first->access, &second->access);
    conflict.is_checked = are_apart || (!is_private && expects(memory, CHECK_UNCARRIED, first, second));
    conflict.across = !is_private && !conflict.is_checked;
    return conflict;
}

bool find_conflicts(const Memory *memory) {
    const GPtrArray *touches = memory->touches;
    for (guint i = 0; i < touches->len && memory->conflicts->len < MOST_CONFLICTS; i++) {
        for (guint k = i; k < touches->len; k++) {
            Conflict conflict = conflict_between(memory, touches->pdata[i], touches->pdata[k]);
            conflict.across &= !memory->is_asserted;
            if (conflict.within || conflict.across || conflict.is_checked)
                g_ptr_array_add(memory->conflicts, CLONE(memory->body->arena, Conflict, &conflict));
        }
    }
    return memory->conflicts->len < MOST_CONFLICTS;
}
