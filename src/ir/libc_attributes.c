/* libc_attributes.c: LLVM takes sqrt, rand and printf to write any variable, and so keeps a loop's globals in memory.
 */
#include "ir/libc.h"

#include <string.h>

/* In LLVM's encoding: arguments and inaccessible memory may be read and written. */
enum { ARGUMENTS_AND_HIDDEN_STATE = 3 | 3 << 2 };

/* NULL unless each use is a call that fits the model. */
static const LibcModel *model_of_uses(LLVMValueRef function) {
    const LibcModel *model = NULL;
    EACH_USE(use, function)
        if (ir_callee(LLVMGetUser(use)) != function || !(model = libc_model_of_call(LLVMGetUser(use))))
            return NULL;
    return model;
}

/* Whether only the library runs beside the module, so that no stream or allocator leads back into it. */
static bool is_closed(LLVMModuleRef module) {
    EACH_FUNCTION(function, module) {
        if (ir_is_local(function) || LLVMGetIntrinsicID(function) || g_str_equal(ir_name(function), "main"))
            continue;
        bool is_declared = LLVMIsDeclaration(function) || LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage;
        if (!is_declared || (LLVMGetFirstUse(function) && !model_of_uses(function)))
            return false;
    }
    return true;
}

static void limit_memory(LLVMValueRef function) {
    unsigned kind = LLVMGetEnumAttributeKindForName("memory", strlen("memory"));
    LLVMAttributeRef old = LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
    uint64_t effects = ARGUMENTS_AND_HIDDEN_STATE & (old ? LLVMGetEnumAttributeValue(old) : UINT64_MAX);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)), kind, effects));
}

void libc_describe(LLVMModuleRef module) {
    bool closed = is_closed(module);
    /* errno is hidden if the module cannot name it; the generator's state, unless unknown code has moved it. */
    unsigned hidden = (ir_symbol(module, "__errno_location") ? 0 : EFFECT_SETS_ERRNO) | (closed ? EFFECT_RANDOM : 0);
    EACH_FUNCTION(function, module) {
        const LibcModel *model =
            LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) ? model_of_uses(function) : NULL;
        if (!model || model->traits & (EFFECT_UNKNOWN | EFFECT_ENDS) || strchr(model->roles, ROLE_COMPARISON))
            continue;
        if (closed) {
            ir_add_attribute(function, "nocallback");
            ir_add_attribute(function, "nosync");
        }
        if (!*model->roles && !(model->flags & ~LIBC_FLOATS) && model->traits & hidden &&
            !(model->traits & ~(hidden | EFFECT_FRAGILE)))
            limit_memory(function);
    }
}
