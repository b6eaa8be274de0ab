/* plans.c: the call graph, which says what can be entered twice at once, and whose frames can share memory. */
#include "lower/lowering.h"

#include "base/digraph.h"

#include <string.h>

static bool is_undefined_as(LLVMValueRef function, const char *name) {
    return function && LLVMIsDeclaration(function) && strcmp(ir_name(function), name) == 0;
}

bool is_setjmp(LLVMValueRef function) {
    return is_undefined_as(function, "setjmp") || is_undefined_as(function, "_setjmp");
}

bool is_longjmp(LLVMValueRef function) {
    return is_undefined_as(function, "longjmp") || is_undefined_as(function, "_longjmp");
}

bool is_static_alloca(LLVMValueRef instruction) {
    return LLVMIsAAllocaInst(instruction) && LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)) &&
           !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(instruction));
}

uint64_t place_alloca(const Lowering *lowering, LLVMValueRef alloca, uint64_t *end) {
    uint64_t count = MIN(LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0)), UINT32_MAX);
    uint64_t offset = aligned_up(*end, MAX(LLVMGetAlignment(alloca), 4));
    *end = offset + MIN(count * LLVMABISizeOfType(lowering->layout, LLVMGetAllocatedType(alloca)), UINT32_MAX);
    return offset;
}

LLVMTypeRef byval_type(LLVMValueRef call, int argument) {
    unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, (unsigned)argument + 1, kind);
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

LLVMTypeRef called_type(LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    return callee && !LLVMIsDeclaration(callee) ? LLVMGlobalGetValueType(callee) : LLVMGetCalledFunctionType(call);
}

/* Enough for copies of its byval arguments and for its variable ones, however they are aligned. */
static uint64_t outgoing_bytes(const Lowering *lowering, LLVMValueRef call) {
    LLVMTypeRef type = called_type(call);
    uint64_t bytes = 0;
    for (int i = 0; i < (int)LLVMGetNumArgOperands(call); i++) {
        LLVMTypeRef copied = byval_type(call, i), passed = LLVMTypeOf(LLVMGetOperand(call, i));
        if (copied)
            bytes +=
                LLVMABISizeOfType(lowering->layout, copied) + MAX(LLVMABIAlignmentOfType(lowering->layout, copied), 8);
        if (LLVMIsFunctionVarArg(type) && i >= (int)LLVMCountParamTypes(type) && LLVMTypeIsSized(passed))
            bytes += aligned_up(LLVMABISizeOfType(lowering->layout, passed), 8) + 4;
    }
    return bytes;
}

static void measure_frame(const Lowering *lowering, FunctionPlan *plan) {
    uint64_t locals = 0, outgoing = 0;
    plan->frame_alignment = STACK_ALIGNMENT;
    EACH_BLOCK(block, plan->function)
        EACH_INSTRUCTION(instruction, block) {
            if (is_static_alloca(instruction)) {
                place_alloca(lowering, instruction, &locals);
                plan->frame_alignment = MAX(plan->frame_alignment, LLVMGetAlignment(instruction));
            } else if (LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction)) {
                uint64_t bytes = outgoing_bytes(lowering, instruction);
                outgoing = MAX(outgoing, bytes);
            }
        }
    plan->outgoing_offset = aligned_up(locals, STACK_ALIGNMENT);
    plan->frame_bytes = aligned_up(plan->outgoing_offset + outgoing, STACK_ALIGNMENT);
}

FunctionPlan *plan_of(Lowering *lowering, LLVMValueRef function) {
    FunctionPlan *plan = g_hash_table_lookup(lowering->plans, function);
    if (!plan) {
        plan = NEW(lowering->scratch, FunctionPlan);
        *plan = (FunctionPlan){.function = function, .callees = arena_list(lowering->scratch)};
        measure_frame(lowering, plan);
        g_hash_table_insert(lowering->plans, function, plan);
    }
    return plan;
}

Subroutine *subroutine_of(Lowering *lowering, LLVMValueRef function) {
    FunctionPlan *plan = plan_of(lowering, function);
    if (plan->subroutine)
        return plan->subroutine;
    plan->subroutine = subroutine_new(lowering->code, arena_printf(lowering->code->arena, "%s", ir_name(function)));
    plan->subroutine->is_open = plan->is_open || LLVMIsDeclaration(function);
    plan->subroutine->line = source_line(lowering, function);
    if (!plan->frame_address && !plan->cycle && plan->frame_bytes)
        plan->frame_address =
            aligned_up(reserve_data(lowering, ir_name(function), plan->frame_bytes + plan->frame_alignment, false),
                       plan->frame_alignment);
    g_ptr_array_add(lowering->wanted, plan);
    return plan->subroutine;
}

/* A call through a pointer leads to `pointer` if there is one, and else to what the pointer may hold. */
static void find_callees(Lowering *lowering, FunctionPlan *plan, FunctionPlan *pointer) {
    g_ptr_array_set_size(plan->callees, 0);
    EACH_BLOCK(block, plan->function)
        EACH_INSTRUCTION(instruction, block) {
            if (!LLVMIsACallInst(instruction) || LLVMIsAIntrinsicInst(instruction))
                continue;
            if (ir_callee(instruction))
                g_ptr_array_add(plan->callees, plan_of(lowering, ir_callee(instruction)));
            else if (pointer)
                g_ptr_array_add(plan->callees, pointer);
            else
                EACH_IN(struct LLVMOpaqueValue, callee, alias_callees(lowering->aliases, instruction))
                    g_ptr_array_add(plan->callees, plan_of(lowering, callee));
        }
}

/* Gives the plans, callees first. */
static GPtrArray *find_cycles(Lowering *lowering, FunctionPlan *pointer) {
    Arena *arena = lowering->scratch;
    GPtrArray *plans = arena_list(arena), *order = arena_list(arena);
    EACH_FUNCTION(function, lowering->program->module) {
        g_ptr_array_add(plans, plan_of(lowering, function));
        find_callees(lowering, plan_of(lowering, function), pointer);
    }
    if (pointer)
        g_ptr_array_add(plans, pointer);
    GHashTable *numbers = arena_table(arena, NULL, NULL);
    Digraph graph = digraph_new(arena, (int)plans->len);
    for (int i = 0; i < graph.count; i++)
        g_hash_table_insert(numbers, plans->pdata[i], GINT_TO_POINTER(i));
    for (int i = 0; i < graph.count; i++)
        EACH_IN(FunctionPlan, callee, ((FunctionPlan *)plans->pdata[i])->callees)
            digraph_add(&graph, i, GPOINTER_TO_INT(g_hash_table_lookup(numbers, callee)));
    Components components = digraph_components(&graph);
    for (int i = 0; i < graph.count; i++) {
        FunctionPlan *plan = plans->pdata[components.nodes[i]];
        plan->cycle = components.cycle[components.nodes[i]];
        g_ptr_array_add(order, plan);
    }
    return order;
}

/* The scheduler takes a call through a pointer to reach any function whose address is taken. */
static void find_open_functions(Lowering *lowering) {
    FunctionPlan pointer = {.callees = arena_list(lowering->scratch)};
    EACH_FUNCTION(function, lowering->program->module)
        if (alias_address_taken(function)) {
            plan_of(lowering, function)->is_open = true;
            g_ptr_array_add(pointer.callees, plan_of(lowering, function));
        }
    const GPtrArray *plans = find_cycles(lowering, &pointer);
    EACH_IN(FunctionPlan, plan, plans)
        plan->is_open |= plan->cycle != 0;
}

/* Each frame lies above those of all its callees. The members of a cycle are next to each other, and have none. */
static void overlay_frames(const GPtrArray *callees_first) {
    FunctionPlan **plans = (FunctionPlan **)callees_first->pdata;
    for (guint first = 0, end; first < callees_first->len; first = end) {
        uint64_t address = 0;
        end = first;
        do {
            EACH_IN(FunctionPlan, callee, plans[end]->callees)
                address = MAX(address, callee->frame_address + (callee->cycle ? 0 : callee->frame_bytes));
            end++;
        } while (end < callees_first->len && plans[first]->cycle && plans[end]->cycle == plans[first]->cycle);
        for (guint i = first; i < end; i++)
            plans[i]->frame_address = aligned_up(address, plans[i]->frame_alignment);
    }
}

GPtrArray *plan_functions(Lowering *lowering) {
    find_open_functions(lowering);
    GPtrArray *plans = find_cycles(lowering, NULL);
    overlay_frames(plans);
    return plans;
}
