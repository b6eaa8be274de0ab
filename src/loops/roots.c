/* roots.c: the objects that a loop's pointers lead into. */
#include "loops/memory.h"

#include <llvm-c/Target.h>

enum { MOST_ROOT_STEPS = 64 };

static bool is_offset(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

static void add_once(GPtrArray *list, LLVMValueRef value) {
    if (!g_ptr_array_find(list, value, NULL))
        g_ptr_array_add(list, value);
}

LLVMValueRef pointer_root(const Body *body, LLVMValueRef pointer) {
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, pointer);
    LLVMValueRef root = NULL;
    for (guint i = 0; i < sources->len; i++) {
        LLVMValueRef value = sources->pdata[i];
        const bool merges = body_defines(body, value) && (LLVMIsAPHINode(value) || LLVMIsASelectInst(value));
        if (i == MOST_ROOT_STEPS || (root && !merges && !is_offset(value)))
            return NULL;
        if (is_offset(value))
            add_once(sources, LLVMGetOperand(value, 0));
        else if (!merges)
            root = value;
        for (int k = LLVMIsASelectInst(value) != NULL; merges && k < LLVMGetNumOperands(value); k++)
            add_once(sources, LLVMGetOperand(value, (unsigned)k));
    }
    return root;
}

ObjectSize object_size(const Body *body, LLVMValueRef root) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(body->function));
    if (LLVMIsAGlobalVariable(root)) {
        const bool is_final =
            ir_is_local(root) || (LLVMGetLinkage(root) == LLVMExternalLinkage && !LLVMIsDeclaration(root));
        return (ObjectSize){is_final ? (int64_t)LLVMABISizeOfType(layout, LLVMGlobalGetValueType(root)) : 0, {NULL}};
    }
    if (LLVMIsAAllocaInst(root))
        return (ObjectSize){(int64_t)LLVMABISizeOfType(layout, LLVMGetAllocatedType(root)), {LLVMGetOperand(root, 0)}};
    const char *callee = ir_callee(root) && LLVMIsDeclaration(ir_callee(root)) ? ir_name(ir_callee(root)) : "";
    const unsigned factors = g_str_equal(callee, "malloc") ? 1 : g_str_equal(callee, "calloc") ? 2 : 0;
    if (factors == 0 || LLVMGetNumArgOperands(root) != factors)
        return (ObjectSize){0, {NULL}};
    return (ObjectSize){1, {LLVMGetOperand(root, 0), factors == 2 ? LLVMGetOperand(root, 1) : NULL}};
}

int64_t object_bytes(const Body *body, LLVMValueRef root) {
    ObjectSize size = object_size(body, root);
    for (size_t i = 0; i < G_N_ELEMENTS(size.factors) && size.factors[i]; i++) {
        if (!LLVMIsAConstantInt(size.factors[i]) ||
            __builtin_mul_overflow(size.bytes, LLVMConstIntGetSExtValue(size.factors[i]), &size.bytes))
            return 0;
    }
    return MAX(size.bytes, 0);
}

GPtrArray *pointer_users(const Body *body, LLVMValueRef pointer) {
    GPtrArray *users = arena_list(body->arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i <= users->len; i++) {
        LLVMValueRef value = i ? users->pdata[i - 1] : pointer;
        if (i && !is_offset(value) && !LLVMIsAPHINode(value) && !LLVMIsASelectInst(value))
            continue;
        EACH_USE(use, value)
            if (g_hash_table_add(seen, LLVMGetUser(use)))
                g_ptr_array_add(users, LLVMGetUser(use));
    }
    return users;
}

bool comes_first(const Body *body, LLVMValueRef first, LLVMValueRef second) {
    if (body_block(body, first) != body_block(body, second))
        return ir_dominates(body_block(body, first), body_block(body, second));
    while (first && first != second)
        first = LLVMGetNextInstruction(first);
    return first != NULL;
}

/* Outside the loop it may only be given offsets, and be said to end. */
static bool is_born_at(const Body *body, LLVMValueRef start) {
    const GPtrArray *users = pointer_users(body, LLVMGetOperand(start, 1));
    EACH_VALUE(user, users) {
        if (is_offset(user) || calls_intrinsic(user, "llvm.lifetime.end"))
            continue;
        if (!body_defines(body, user) || !comes_first(body, start, user))
            return false;
    }
    return true;
}

GPtrArray *find_locals(const Body *body) {
    GPtrArray *locals = arena_list(body->arena);
    EACH_IN(IrBlock, block, body->loop->blocks) {
        EACH_INSTRUCTION(instruction, block->block) {
            LLVMValueRef object =
                calls_intrinsic(instruction, "llvm.lifetime.start") ? LLVMGetOperand(instruction, 1) : NULL;
            if (object && LLVMIsAAllocaInst(object) && object_bytes(body, object) &&
                LLVMGetAlignment(object) <= WEIR_RECORD_ALIGNMENT && is_born_at(body, instruction))
                add_once(locals, object);
        }
    }
    return locals;
}

static bool is_restricted(LLVMValueRef root) {
    if (!LLVMIsAArgument(root))
        return false;
    LLVMValueRef function = LLVMGetParamParent(root);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != root)
        index++;
    return LLVMGetEnumAttributeAtIndex(function, index + 1,
                                       LLVMGetEnumAttributeKindForName("noalias", strlen("noalias")));
}

/* What the function makes, or is promised, can be reached by none of its arguments. */
static bool is_own(LLVMValueRef root) {
    return LLVMIsAAllocaInst(root) || is_restricted(root) || (LLVMIsACallInst(root) && is_fresh_allocation(root));
}

static bool are_distinct(LLVMValueRef first, LLVMValueRef second) {
    if (!first || !second || first == second)
        return false;
    const bool first_is_named = is_own(first) || LLVMIsAGlobalVariable(first);
    const bool second_is_named = is_own(second) || LLVMIsAGlobalVariable(second);
    return (first_is_named && second_is_named) || (is_own(first) && LLVMIsAArgument(second)) ||
           (is_own(second) && LLVMIsAArgument(first));
}

bool touches_may_meet(const Touch *first, const Touch *second) {
    return (first->access.writes || second->access.writes) && !are_distinct(first->root, second->root) &&
           accesses_may_meet(&first->access, &second->access);
}
