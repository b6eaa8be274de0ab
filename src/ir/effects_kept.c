/* effects_kept.c: whether an address is used for anything but reaching memory. */
#include "ir/finder.h"
#include "ir/origins.h"

#include <string.h>

static bool is_only_from(LLVMValueRef pointer, LLVMValueRef origin) {
    Origins origins = origins_of(pointer);
    return origins.count == 1 && origins.values[0] == origin;
}

/* A comparison with null, or within one block, does not show where the block lies. */
static bool comparison_shows(LLVMValueRef comparison, LLVMValueRef origin) {
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    return !LLVMIsAConstantPointerNull(right) && !(is_only_from(left, origin) && is_only_from(right, origin));
}

static bool call_keeps_value(EffectFinder *finder, LLVMValueRef call, LLVMValueRef value) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == value && call_keeps_argument(finder, call, i))
            return true;
    return LLVMGetCalledValue(call) == value;
}

static bool use_keeps(EffectFinder *finder, LLVMValueRef origin, LLVMValueRef value, LLVMValueRef user) {
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMLoad:
        return false;
    case LLVMStore:
        return LLVMGetOperand(user, 0) == value;
    case LLVMICmp:
        return comparison_shows(user, origin);
    case LLVMCall:
        return call_keeps_value(finder, user, value);
    default:
        return true;
    }
}

static bool search_uses(EffectFinder *finder, LLVMValueRef origin) {
    g_autoptr(GPtrArray) derived = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(derived, origin);
    for (guint i = 0; i < derived->len; i++) {
        EACH_USE(use, derived->pdata[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
                if (g_hash_table_add(seen, user))
                    g_ptr_array_add(derived, user);
            } else if (use_keeps(finder, origin, derived->pdata[i], user)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_promised_free(LLVMValueRef origin) {
    return LLVMIsAArgument(origin) &&
           LLVMGetEnumAttributeAtIndex(LLVMGetParamParent(origin), parameter_index(origin) + 1,
                                       LLVMGetEnumAttributeKindForName("nocapture", strlen("nocapture")));
}

static bool is_kept(EffectFinder *finder, LLVMValueRef origin) {
    void *answer;
    if (g_hash_table_lookup_extended(finder->kept, origin, NULL, &answer))
        return answer;
    /* Recursion gets LLVM's answer. */
    g_hash_table_insert(finder->kept, origin, GINT_TO_POINTER(!is_promised_free(origin)));
    bool kept = search_uses(finder, origin);
    g_hash_table_insert(finder->kept, origin, GINT_TO_POINTER(kept));
    return kept;
}

static bool function_keeps(EffectFinder *finder, LLVMValueRef function, unsigned index) {
    return !LLVMIsAFunction(function) || !is_final_definition(function) || index >= LLVMCountParams(function) ||
           !ir_is_pointer(LLVMGetParam(function, index)) || is_kept(finder, LLVMGetParam(function, index));
}

static bool is_only_tested(LLVMValueRef call) {
    EACH_USE(use, call)
        if (!LLVMIsAICmpInst(LLVMGetUser(use)) || !LLVMIsAConstantPointerNull(LLVMGetOperand(LLVMGetUser(use), 1)))
            return false;
    return true;
}

static bool library_keeps(EffectFinder *finder, const LibcModel *model, LLVMValueRef call, unsigned index) {
    bool is_yielded = model->yield == YIELD_ANY_ARGUMENT || model->yield == (char)('0' + MIN(index, 9));
    if (model->traits & EFFECT_UNKNOWN || (is_yielded && !is_only_tested(call)))
        return true;
    if (index >= strlen(model->roles))
        return libc_format_use(model, call).has_addresses;
    LLVMValueRef end = libc_argument(model, call, ROLE_END), comparison = libc_argument(model, call, ROLE_COMPARISON);
    if (comparison && model->roles[index] != ROLE_COMPARISON)
        return function_keeps(finder, comparison, 0) || function_keeps(finder, comparison, 1);
    return model->roles[index] == ROLE_KEPT || (model->roles[index] == ROLE_FREED && model->yield == YIELD_BLOCK) ||
           (!index && end && !LLVMIsAConstantPointerNull(end));
}

bool call_keeps_argument(EffectFinder *finder, LLVMValueRef call, unsigned index) {
    if (ir_byval_type(call, index))
        return false;
    g_autoptr(GPtrArray) callees = g_ptr_array_new();
    if (!find_callees(finder, LLVMGetCalledValue(call), callees))
        return true;
    EACH_VALUE(callee, callees) {
        const LibcModel *model = libc_model(callee, call);
        if (model ? library_keeps(finder, model, call, index) : function_keeps(finder, callee, index))
            return true;
    }
    return false;
}

bool is_temporary(EffectFinder *finder, LLVMValueRef value) {
    return is_fresh_allocation(value) && !libc_argument(libc_model_of_call(value), value, ROLE_FREED) &&
           !is_kept(finder, value);
}
