/* restrict.c: what `restrict` on a function's parameters promises of its accesses. */
#include "lower/translator.h"

enum { MOST_TRACED_VALUES = 64 };

static bool is_restricted(LLVMValueRef function, unsigned parameter) {
    const unsigned noalias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
    return LLVMGetEnumAttributeAtIndex(function, parameter + 1, noalias) != NULL;
}

/* Whatever surely comes from no restricted parameter has the same number. */
static int base_of_root(LLVMValueRef function, LLVMValueRef root) {
    const unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count && LLVMIsAArgument(root); i++) {
        if (LLVMGetParam(function, i) == root && is_restricted(function, i))
            return 2 + (int)i;
    }
    return LLVMIsAArgument(root) || LLVMIsAGlobalVariable(root) || LLVMIsAAllocaInst(root);
}

static bool is_offset(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

int restrict_base(LLVMValueRef function, LLVMValueRef pointer) {
    g_autoptr(GPtrArray) traced = g_ptr_array_new();
    g_ptr_array_add(traced, pointer);
    int base = 0;
    for (guint i = 0; i < traced->len; i++) {
        LLVMValueRef value = traced->pdata[i];
        const int first = LLVMIsASelectInst(value) != NULL;
        const int end = first || LLVMIsAPHINode(value) ? LLVMGetNumOperands(value) : is_offset(value);
        for (int k = first; k < end && traced->len <= MOST_TRACED_VALUES; k++) {
            if (!g_ptr_array_find(traced, LLVMGetOperand(value, (unsigned)k), NULL))
                g_ptr_array_add(traced, LLVMGetOperand(value, (unsigned)k));
        }
        const int found = end ? base : base_of_root(function, value);
        if (traced->len > MOST_TRACED_VALUES || (!end && (!found || (base && found != base))))
            return 0;
        base = found;
    }
    return base;
}
