/* promises.c: takes `restrict` from parameters that are compared with other pointers.
 *
 * Where two pointers are equal, LLVM may use either for the other. An access through the parameter would then seem to
 * be apart from the rest of them. */
#include "ir/ir.h"
#include "ir/optimise.h"

#include <string.h>

enum { MOST_FOLLOWED_VALUES = 2000 };

typedef struct {
    GPtrArray *values; /* that come from the parameter */
    GHashTable *seen;
    GPtrArray *comparisons;
} Descent;

static void add_value(Descent *descent, LLVMValueRef value) {
    if (g_hash_table_add(descent->seen, value))
        g_ptr_array_add(descent->values, value);
}

/* The callee may be inlined. */
static bool follow_call(Descent *descent, LLVMValueRef call, LLVMValueRef value) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee)
        return false;
    for (unsigned i = 0; !LLVMIsDeclaration(callee) && i < MIN(LLVMCountParams(callee), LLVMGetNumArgOperands(call));
         i++)
        if (LLVMGetOperand(call, i) == value)
            add_value(descent, LLVMGetParam(callee, i));
    if (ir_is_pointer(call))
        add_value(descent, call);
    return true;
}

/* False if the value goes out of sight. */
static bool follow_use(Descent *descent, LLVMValueRef user, LLVMValueRef value) {
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMICmp:
    case LLVMSub:
        g_ptr_array_add(descent->comparisons, user);
        return true;
    case LLVMStore:
        return LLVMGetOperand(user, 0) != value || LLVMGetVolatile(user);
    case LLVMCall:
        return follow_call(descent, user, value);
    case LLVMGetElementPtr:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        add_value(descent, user);
        return true;
    default:
        return true;
    }
}

static bool is_foreign(const Descent *descent, LLVMValueRef value) {
    return !LLVMIsNull(value) && !g_hash_table_contains(descent->seen, value);
}

static bool may_be_compared(Arena *arena, LLVMValueRef parameter) {
    Descent descent = {arena_list(arena), arena_table(arena, NULL, NULL), arena_list(arena)};
    add_value(&descent, parameter);
    for (guint i = 0; i < descent.values->len; i++)
        EACH_USE(use, descent.values->pdata[i])
            if (i >= MOST_FOLLOWED_VALUES || !follow_use(&descent, LLVMGetUser(use), descent.values->pdata[i]))
                return true;
    EACH_VALUE(comparison, descent.comparisons)
        if (is_foreign(&descent, LLVMGetOperand(comparison, 0)) || is_foreign(&descent, LLVMGetOperand(comparison, 1)))
            return true;
    return false;
}

void unrestrict_compared_parameters(Arena *arena, LLVMModuleRef module) {
    unsigned noalias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
    EACH_FUNCTION(function, module)
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (LLVMGetEnumAttributeAtIndex(function, i + 1, noalias) &&
                may_be_compared(arena, LLVMGetParam(function, i)))
                LLVMRemoveEnumAttributeAtIndex(function, i + 1, noalias);
}
