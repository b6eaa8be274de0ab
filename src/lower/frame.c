/* frame.c: entering and leaving functions, local memory, and setjmp.
 *
 * The stack pointer lives in memory, since few functions have any use for it. */
#include "lower/translator.h"
#include "tta/host_calls.h"

SsaNode *load_stack_pointer(Ssa *ssa) {
    return load_unit(ssa, any_location(WORD(STACK_POINTER_ADDRESS), 4), 4);
}

/* It may touch any object, which keeps apart the accesses to those that take turns at the same place in the stack. */
void store_stack_pointer(Ssa *ssa, SsaNode *value) {
    store_unit(ssa, any_location(WORD(STACK_POINTER_ADDRESS), 4), 4, value);
}

/* `bytes` is a multiple of STACK_ALIGNMENT, and at most a little above MAX_MEMORY_BYTES. */
static SsaNode *push(Ssa *ssa, SsaNode *top, SsaNode *bytes, uint32_t alignment) {
    SsaNode *room = OP2(SUB, top, load_unit(ssa, any_location(WORD(HEAP_START_ADDRESS), 4), 4));
    ssa_fail_if(ssa, OP2(GTU, OPK(ADD, bytes, alignment - STACK_ALIGNMENT), room), HOST_STACK_OVERFLOW);
    SsaNode *bottom = OP2(SUB, top, bytes);
    bottom = alignment > STACK_ALIGNMENT ? OPK(AND, bottom, -alignment) : bottom;
    store_stack_pointer(ssa, bottom);
    return bottom;
}

static bool has_dynamic_alloca(LLVMValueRef function) {
    EACH_BLOCK(block, function)
        EACH_INSTRUCTION(instruction, block)
            if (LLVMIsAAllocaInst(instruction) && !is_static_alloca(instruction))
                return true;
    return false;
}

static void take_parameters(Translator *t) {
    LLVMValueRef function = t->plan->function;
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter)) {
        SsaNode **words = new_words(t, LLVMTypeOf(parameter));
        for (int i = 0; i < words_in(LLVMTypeOf(parameter)); i++) {
            words[i] = ssa_parameter(t->ssa);
            if (lane_bits(LLVMTypeOf(parameter)) == 1)
                words[i] = ssa_operate(t->ssa, OPCODE_AND, words[i], ssa_constant(t->ssa, 1));
        }
        g_hash_table_insert(t->values, parameter, words);
    }
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        t->variable_arguments = ssa_parameter(t->ssa);
}

void open_frame(Translator *t) {
    Ssa *ssa = t->ssa;
    const FunctionPlan *plan = t->plan;
    take_parameters(t);
    plan->subroutine->result_count = words_in(LLVMGetReturnType(LLVMGlobalGetValueType(plan->function)));
    bool is_on_stack = plan->cycle && plan->frame_bytes;
    if (is_on_stack || has_dynamic_alloca(plan->function))
        t->stack_on_entry = load_stack_pointer(ssa);
    t->frame = is_on_stack ? push(ssa, t->stack_on_entry, WORD((uint32_t)MIN(plan->frame_bytes, MAX_MEMORY_BYTES)),
                                  (uint32_t)plan->frame_alignment)
                           : WORD((uint32_t)plan->frame_address);
}

SsaNode *translate_alloca(Translator *t, LLVMValueRef alloca) {
    Ssa *ssa = t->ssa;
    if (is_static_alloca(alloca))
        return OPK(ADD, t->frame, (uint32_t)place_alloca(t->lowering, alloca, &t->frame_used));
    uint64_t size = LLVMABISizeOfType(t->lowering->layout, LLVMGetAllocatedType(alloca));
    SsaNode *count = word_of(t, LLVMGetOperand(alloca, 0), false);
    SsaNode *bytes = OPK(AND, OPK(ADD, OPK(MUL, count, (uint32_t)size), STACK_ALIGNMENT - 1), -STACK_ALIGNMENT);
    bytes = ssa_select(ssa, OPK(GTU, count, MAX_MEMORY_BYTES / MAX(size, 1)), WORD(MAX_MEMORY_BYTES), bytes);
    return push(ssa, load_stack_pointer(ssa), bytes, MAX(LLVMGetAlignment(alloca), STACK_ALIGNMENT));
}

static void return_to(Ssa *ssa, SsaNode *address, SsaNode *const *results, int count) {
    SsaNode *end = ssa->at->end = ssa_node(ssa, SSA_RETURN, 1 + count);
    end->block = ssa->at;
    end->in[0] = address;
    copy_words(end->in + 1, results, count);
}

void translate_return(Translator *t, LLVMValueRef instruction) {
    Ssa *ssa = t->ssa;
    int count = t->plan->subroutine->result_count;
    if (t->stack_on_entry)
        store_stack_pointer(ssa, t->stack_on_entry);
    return_to(ssa, ssa->parameters->pdata[0], count ? value_of(t, LLVMGetOperand(instruction, 0)) : NULL, count);
}

/* Both return to where setjmp was called, with its value and the buffer. */
void define_jump_function(Translator *t) {
    Ssa *ssa = t->ssa;
    Location buffer = any_location(ssa_parameter(ssa), 4);
    Location address = location_at(ssa, buffer, JUMP_BUFFER_ADDRESS),
             stack = location_at(ssa, buffer, JUMP_BUFFER_STACK);
    t->plan->subroutine->result_count = 2;
    if (is_setjmp(t->plan->function)) {
        store_unit(ssa, address, 4, ssa->parameters->pdata[0]);
        store_unit(ssa, stack, 4, load_stack_pointer(ssa));
        return_to(ssa, ssa->parameters->pdata[0], (SsaNode *[]){WORD(0), buffer.address}, 2);
        return;
    }
    SsaNode *value = ssa_parameter(ssa);
    store_stack_pointer(ssa, load_unit(ssa, stack, 4));
    return_to(ssa, load_unit(ssa, address, 4), (SsaNode *[]){OP2(IOR, value, OPK(EQ, value, 0)), buffer.address}, 2);
}
