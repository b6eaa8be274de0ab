/* call.c: calls of functions, of the runtime's helpers, of the host, and of the machine's own operations.
 *
 * Arguments are passed as their words. Variable ones are laid out in the caller's frame, as riscv32's va_arg expects
 * them, and their address is one more argument. */
#include "lower/translator.h"

#include "machine/own.h"

#include <string.h>

SsaNode **ssa_call_helper(Ssa *ssa, const char *name, SsaNode *const *arguments, int count) {
    Lowering *lowering = ssa->lowering;
    if (!lowering->helpers)
        lowering->helpers = front_helpers(lowering->scratch, lowering->program);
    LLVMValueRef helper = LLVMGetNamedFunction(lowering->helpers, arena_printf(ssa->arena, "__weir_%s", name));
    g_assert(helper);
    SsaNode *call = ssa_call(ssa, ssa_subroutine(ssa, subroutine_of(lowering, helper)), arguments, count);
    int results = words_in(LLVMGetReturnType(LLVMGlobalGetValueType(helper)));
    call->is_pure_call = results > 0;
    return ssa_results(ssa, call, results);
}

static bool argument_has(LLVMValueRef call, int argument, const char *attribute) {
    return LLVMGetCallSiteEnumAttribute(call, argument + 1,
                                        LLVMGetEnumAttributeKindForName(attribute, strlen(attribute)));
}

/* A narrow integer is extended only if the other side may take it for a whole word. */
static SsaNode **argument_words(Translator *t, LLVMValueRef call, int argument, bool extends) {
    LLVMValueRef value = LLVMGetOperand(call, argument);
    if (!extends || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind)
        return value_of(t, value);
    return wide_cleaned(t->ssa, lane_of(t, value, 0), argument_has(call, argument, "signext")).words;
}

static Location outgoing_room(Translator *t, LLVMTypeRef type, unsigned alignment, uint64_t *used) {
    uint64_t offset = aligned_up(*used, alignment);
    *used = offset + LLVMABISizeOfType(t->lowering->layout, type);
    return any_location(ssa_operate(t->ssa, OPCODE_ADD, t->frame, ssa_constant(t->ssa, (uint32_t)offset)), alignment);
}

static SsaNode *copy_for_callee(Translator *t, LLVMValueRef pointer, LLVMTypeRef type, uint64_t *used) {
    Location copy = outgoing_room(t, type, STACK_ALIGNMENT, used);
    copy_memory(t->ssa, copy, location_of(t, pointer, 1, false),
                ssa_constant(t->ssa, (uint32_t)LLVMABISizeOfType(t->lowering->layout, type)), false);
    return copy.address;
}

static void pass_variable_argument(Translator *t, LLVMTypeRef type, SsaNode **words, uint64_t *used) {
    unsigned alignment = CLAMP(LLVMABIAlignmentOfType(t->lowering->layout, type), 4, 8);
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && lane_bits(type) < 32)
        type = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
    store_value(t, type, words, outgoing_room(t, type, alignment, used));
}

static int parameter_words(LLVMValueRef function) {
    int count = 0;
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
        count += words_in(LLVMTypeOf(parameter));
    return count;
}

static GPtrArray *pass_arguments(Translator *t, LLVMValueRef call, LLVMValueRef defined) {
    Ssa *ssa = t->ssa;
    LLVMTypeRef type = called_type(call);
    int count = (int)LLVMGetNumArgOperands(call), fixed = (int)LLVMCountParamTypes(type);
    SsaNode ***values = NEW_ARRAY(ssa->arena, SsaNode **, count);
    uint64_t used = t->plan->outgoing_offset;
    for (int i = 0; i < count; i++) {
        values[i] = argument_words(t, call, i, !defined || type != LLVMGetCalledFunctionType(call));
        if (byval_type(call, i))
            values[i] =
                wide_word(ssa, copy_for_callee(t, LLVMGetOperand(call, i), byval_type(call, i), &used), 32).words;
    }
    used = aligned_up(used, STACK_ALIGNMENT);
    SsaNode *rest = OPK(ADD, t->frame, (uint32_t)used);
    GPtrArray *words = arena_list(ssa->arena);
    for (int i = 0; i < count; i++) {
        LLVMTypeRef passed = LLVMTypeOf(LLVMGetOperand(call, i));
        if (i >= fixed && LLVMIsFunctionVarArg(type))
            pass_variable_argument(t, passed, values[i], &used);
        else
            for (int j = 0; j < words_in(passed); j++)
                g_ptr_array_add(words, values[i][j]);
    }
    /* Old C may call a function with the wrong number of arguments. */
    int wanted = defined ? parameter_words(defined) : (int)words->len;
    while ((int)words->len < wanted)
        g_ptr_array_add(words, WORD(0));
    g_ptr_array_set_size(words, wanted);
    if (LLVMIsFunctionVarArg(type))
        g_ptr_array_add(words, rest);
    return words;
}

static bool may_reenter(Translator *t, LLVMValueRef call) {
    if (!t->plan->cycle)
        return false;
    if (ir_callee(call))
        return plan_of(t->lowering, ir_callee(call))->cycle == t->plan->cycle;
    const GPtrArray *callees = alias_callees(t->lowering->aliases, call);
    EACH_IN(struct LLVMOpaqueValue, callee, callees)
        if (plan_of(t->lowering, callee)->cycle == t->plan->cycle)
            return true;
    return false;
}

static SsaNode **as_value_of(Translator *t, LLVMValueRef call, SsaNode *const *results, int count) {
    LLVMTypeRef type = LLVMTypeOf(call);
    SsaNode **words = new_words(t, type);
    copy_words(words, results, MIN(count, words_in(type)));
    return lane_bits(type) == 1 && !is_vector(type) ? unpacked_value(t, type, (Wide){words, 1}) : words;
}

static SsaNode **call_function(Translator *t, LLVMValueRef call) {
    Ssa *ssa = t->ssa;
    LLVMValueRef callee = ir_callee(call), defined = callee && !LLVMIsDeclaration(callee) ? callee : NULL;
    SsaNode *target = defined || is_setjmp(callee) ? ssa_subroutine(ssa, subroutine_of(t->lowering, callee))
                                                   : word_of(t, LLVMGetCalledValue(call), false);
    GPtrArray *arguments = pass_arguments(t, call, defined);
    SsaNode *node = ssa_call(ssa, target, (SsaNode **)arguments->pdata, (int)arguments->len);
    node->is_setjmp = is_setjmp(callee);
    node->reenters = may_reenter(t, call);
    int count = node->is_setjmp ? 2 : words_in(LLVMGetReturnType(called_type(call)));
    return as_value_of(t, call, ssa_results(ssa, node, count), count);
}

static const Operation *operation_named(const Ssa *ssa, const char *name) {
    for (int i = 0; i < ssa->machine->custom_operation_count; i++)
        if (strcmp(ssa->machine->custom_operations[i]->name, name) == 0)
            return ssa->machine->custom_operations[i];
    for (int code = 0; code < OPCODE_CUSTOM; code++)
        if (strcmp(base_operations[code].name, name) == 0 && ssa->latencies[code] &&
            !(base_operations[code].flags & (OP_CONTROL | OP_LOADS | OP_STORES)))
            return &base_operations[code];
    return NULL;
}

static bool names_network_operation(const char *name) {
    for (Opcode code = OPCODE_GET0; code <= OPCODE_PUT1; code++)
        if (strcmp(base_operations[code].name, name) == 0)
            return true;
    return false;
}

/* Returns NULL, having refused the call. */
static const Operation *operation_called(Translator *t, const char *function) {
    bool is_own = g_str_has_prefix(function, OWN_OPERATION_PREFIX);
    const char *name = function + strlen(is_own ? OWN_OPERATION_PREFIX : OPERATION_PREFIX);
    const Operation *operation = operation_named(t->ssa, name);
    if (!operation)
        refuse(t, "this call: '%s' has no operation '%s'%s", t->ssa->machine->name, name,
               names_network_operation(name) && !network_unit(t->ssa->machine) ? ", which only the tiles of a mesh have"
                                                                               : "");
    else if (own_operation(operation) && !is_own)
        refuse(t, "this call: the operation '%s' is written by hand, so define and call its function '%s'", name,
               own_operation(operation)->function);
    else
        return operation;
    return NULL;
}

static int returned_words(const Translator *t, LLVMValueRef call) {
    LLVMAttributeRef result =
        LLVMGetCallSiteEnumAttribute(call, 1, LLVMGetEnumAttributeKindForName("sret", strlen("sret")));
    return result ? (int)(LLVMABISizeOfType(t->lowering->layout, LLVMGetTypeAttributeValue(result)) / 4)
                  : words_in(LLVMTypeOf(call));
}

/* Its outputs are the result; or a struct that it returns; or what the pointers after its inputs lead to. */
static SsaNode **call_operation(Translator *t, LLVMValueRef call, const Operation *operation) {
    Ssa *ssa = t->ssa;
    int count = (int)LLVMGetNumArgOperands(call), first = count > 0 && argument_has(call, 0, "sret");
    int pointers = count - first - operation->inputs;
    bool is_ignored = !first && !LLVMGetFirstUse(call);
    bool fits = pointers >= 0 && (pointers + returned_words(t, call) == operation->outputs ||
                                  (is_ignored && (pointers == 0 || pointers == operation->outputs)));
    for (int i = first; i < count && fits; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, i));
        fits = i < count - pointers ? words_in(type) == 1 : LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    }
    if (!fits) {
        refuse(t, "this call: the operation '%s' takes %d word%s and gives %d", operation->name, operation->inputs,
               operation->inputs == 1 ? "" : "s", operation->outputs);
        return new_words(t, LLVMTypeOf(call));
    }
    SsaNode *node = ssa_node(ssa, SSA_OPERATE, operation->inputs);
    node->operation = operation;
    for (int i = 0; i < operation->inputs; i++)
        node->in[i] = argument_words(t, call, first + i, !own_operation(operation))[0];
    SsaNode **outputs = ssa_results(ssa, node, operation->outputs);
    for (int i = 0; first && i < operation->outputs; i++)
        store_unit(ssa, location_at(ssa, location_of(t, LLVMGetOperand(call, 0), 4, false), 4 * i), 4, outputs[i]);
    for (int i = 1; i <= pointers; i++)
        store_unit(ssa, location_of(t, LLVMGetOperand(call, count - i), 4, false), 4, outputs[operation->outputs - i]);
    return as_value_of(t, call, outputs, operation->outputs);
}

/* Whether it may be the address of a HostCall, and not a number. Calls that end a run may have been merged into one. */
static bool may_be_block(LLVMValueRef word, int depth) {
    if (LLVMIsAIntToPtrInst(word) || (LLVMIsAConstantExpr(word) && LLVMGetConstOpcode(word) == LLVMIntToPtr))
        return false;
    if (depth == 0 || !(LLVMIsAPHINode(word) || LLVMIsASelectInst(word)))
        return true;
    for (int i = LLVMIsASelectInst(word) ? 1 : 0; i < LLVMGetNumOperands(word); i++)
        if (may_be_block(LLVMGetOperand(word, i), depth - 1))
            return true;
    return false;
}

SsaNode **translate_call(Translator *t, LLVMValueRef call) {
    static const Reach host = {.is_volatile = true};
    Ssa *ssa = t->ssa;
    LLVMValueRef callee = ir_callee(call);
    const char *name = callee && LLVMIsDeclaration(callee) ? ir_name(callee) : "";
    if (g_str_has_prefix(name, "llvm."))
        return translate_intrinsic(t, call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
        refuse(t, "inline assembly");
    } else if (strcmp(name, HOST_CALL_NAME) == 0) {
        t->lowering->code->calls_host |= may_be_block(LLVMGetOperand(call, 0), 2);
        ssa_access(ssa, OPCODE_ST32, WORD(HOST_CALL_ADDRESS), word_of(t, LLVMGetOperand(call, 0), false), &host);
    } else if (g_str_has_prefix(name, OPERATION_PREFIX)) {
        const Operation *operation = operation_called(t, name);
        if (operation)
            return call_operation(t, call, operation);
    } else {
        return call_function(t, call);
    }
    return new_words(t, LLVMTypeOf(call));
}
