/* origins.c: short walks back from an address. */
#include "ir/origins.h"

static bool is_offset(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

static bool trace(LLVMValueRef value, Origins *seen, Origins *found) {
    while (is_offset(value) && !LLVMIsAConstantPointerNull(LLVMGetOperand(value, 0)) &&
           LLVMGetOperand(value, 0) != value)
        value = LLVMGetOperand(value, 0);
    if (LLVMIsAConstantPointerNull(value) || LLVMIsUndef(value))
        return true;
    for (int i = 0; i < seen->count; i++)
        if (seen->values[i] == value)
            return true;
    if (seen->count == MOST_ORIGINS)
        return false;
    seen->values[seen->count++] = value;
    if (!LLVMIsAPHINode(value) && !LLVMIsASelectInst(value)) {
        found->values[found->count++] = value;
        return true;
    }
    for (int i = LLVMIsASelectInst(value) != NULL; i < LLVMGetNumOperands(value); i++)
        if (!trace(LLVMGetOperand(value, i), seen, found))
            return false;
    return true;
}

Origins origins_of(LLVMValueRef pointer) {
    Origins seen = {0}, found = {0};
    return trace(pointer, &seen, &found) ? found : (Origins){{pointer}, 1};
}

static bool add_offset(LLVMTargetDataRef layout, LLVMValueRef step, int64_t *offset) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(step);
    uint64_t sum = (uint64_t)*offset;
    for (int i = 1; i < LLVMGetNumOperands(step); i++) {
        LLVMValueRef index = LLVMGetOperand(step, i);
        if (!LLVMIsAConstantInt(index) || LLVMGetIntTypeWidth(LLVMTypeOf(index)) > 64)
            return false;
        uint64_t number = (uint64_t)LLVMConstIntGetSExtValue(index);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            sum += LLVMOffsetOfElement(layout, type, number);
            type = LLVMStructGetTypeAtIndex(type, number);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            sum += number * LLVMABISizeOfType(layout, type);
        }
    }
    *offset = (int64_t)sum;
    return true;
}

LLVMValueRef strip_constant_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer, int64_t *offset) {
    *offset = 0;
    while (is_offset(pointer) && LLVMGetOperand(pointer, 0) != pointer && add_offset(layout, pointer, offset))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

unsigned parameter_index(LLVMValueRef parameter) {
    unsigned index = 0;
    while ((parameter = LLVMGetPreviousParam(parameter)))
        index++;
    return index;
}
