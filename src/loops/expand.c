/* expand.c: a quick look at each function, without points-to sets, says whether to inline it. */
#include "loops/expand.h"

#include "ir/libc.h"
#include "ir/origins.h"

#include <string.h>

enum {
    LARGEST_CALLEE = 1200, /* instructions, with all that would be inlined in it */
    LARGEST_LOOP = 3000,
    LARGEST_ALLOCATOR = 80,
    LARGEST_FRAME = 1 << 16,
    LARGEST_REPEATED_FRAME = 256, /* in a recursive function */
};
/* Shares of a loop's trips, or of a function's calls. */
#define OFTEN 0.2
#define SELDOM 0.002

typedef struct {
    int size, expanded_size;
    uint64_t frame_bytes;
    bool hides;      /* it has effects, or reads what a loop may write */
    bool is_blocked; /* it often calls unknown code */
    bool is_off_limits, is_fixed, is_allocator;
} Nature;

struct Expander {
    Arena *arena;
    Weights *weights;
    GHashTable *natures; /* function: Nature */
    GHashTable *marked;  /* calls */
};

Expander *expander_new(Arena *arena, Weights *weights) {
    Expander expander = {arena, weights, arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL)};
    return CLONE(arena, Expander, &expander);
}

static const Nature *nature_of(Expander *expander, LLVMValueRef function);

static LLVMValueRef own_callee(LLVMValueRef instruction) {
    LLVMValueRef callee = ir_callee(instruction);
    return callee && is_final_definition(callee) ? callee : NULL;
}

static bool is_shared_memory(LLVMValueRef pointer) {
    Origins origins = origins_of(pointer);
    for (int i = 0; i < origins.count; i++) {
        LLVMValueRef origin = origins.values[i];
        if (!LLVMIsAAllocaInst(origin) && !(LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin)))
            return true;
    }
    return false;
}

static bool hides(Expander *expander, LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction))
        return !LLVMIsAConstant(LLVMGetOperand(instruction, 0)) && is_shared_memory(LLVMGetOperand(instruction, 0));
    if (LLVMIsAStoreInst(instruction))
        return is_shared_memory(LLVMGetOperand(instruction, 1));
    if (own_callee(instruction))
        return nature_of(expander, own_callee(instruction))->hides;
    const LibcModel *model = libc_model_of_call(instruction);
    for (unsigned i = 0; model && model->roles[i]; i++)
        if (ir_is_pointer(LLVMGetOperand(instruction, i)) && is_shared_memory(LLVMGetOperand(instruction, i)))
            return true;
    return model && model->traits & ~(EFFECT_SETS_ERRNO | EFFECT_FRAGILE);
}

static bool is_blocked(Expander *expander, LLVMValueRef instruction) {
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
               LLVMIsAInvokeInst(instruction);
    if (own_callee(instruction))
        return nature_of(expander, own_callee(instruction))->is_blocked;
    const LibcModel *model = libc_model_of_call(instruction);
    if (model)
        return model->traits & EFFECT_UNKNOWN && !(model->flags & LIBC_STACK);
    return ir_callee(instruction) || LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static bool agree_on(LLVMValueRef first, LLVMValueRef second, const char *name) {
    return LLVMGetStringAttributeAtIndex(first, LLVMAttributeFunctionIndex, name, strlen(name)) ==
           LLVMGetStringAttributeAtIndex(second, LLVMAttributeFunctionIndex, name, strlen(name));
}

static bool are_compiled_alike(LLVMValueRef caller, LLVMValueRef callee) {
    return agree_on(caller, callee, "target-features") && agree_on(caller, callee, "target-cpu") &&
           agree_on(caller, callee, "denormal-fp-math") &&
           ir_has_attribute(caller, "strictfp") == ir_has_attribute(callee, "strictfp") &&
           ir_has_attribute(caller, "no-builtins") == ir_has_attribute(callee, "no-builtins");
}

/* The nature of the callee, if the call can be inlined. */
static const Nature *inlinable(Expander *expander, LLVMValueRef call) {
    LLVMValueRef callee = own_callee(call);
    if (!callee || weights_is_recursive(expander->weights, callee) ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        return NULL;
    LLVMValueRef caller = ir_function_of(call);
    const Nature *nature = nature_of(expander, callee);
    uint64_t frame = weights_is_recursive(expander->weights, caller) ? LARGEST_REPEATED_FRAME : LARGEST_FRAME;
    bool fits = nature->frame_bytes <= frame && nature->expanded_size <= LARGEST_CALLEE;
    return fits && !nature->is_fixed && !nature->is_off_limits && are_compiled_alike(caller, callee) ? nature : NULL;
}

static int size_if_inlined(Expander *expander, LLVMValueRef instruction) {
    const Nature *nature = inlinable(expander, instruction);
    return nature && nature->hides ? nature->expanded_size : 0;
}

static bool is_filled_by_allocation(LLVMValueRef local) {
    EACH_USE(use, local) {
        const LibcModel *model = libc_model_of_call(LLVMGetUser(use));
        if (model && libc_argument(model, LLVMGetUser(use), ROLE_NEW_BLOCK) == local)
            return true;
    }
    return false;
}

static bool is_new_block(Expander *expander, LLVMValueRef pointer) {
    Origins origins = origins_of(pointer);
    for (int i = 0; i < origins.count; i++) {
        LLVMValueRef origin = origins.values[i];
        if (is_fresh_allocation(origin) ||
            (own_callee(origin) && nature_of(expander, own_callee(origin))->is_allocator))
            return true;
        if (LLVMIsALoadInst(origin) && LLVMIsAAllocaInst(LLVMGetOperand(origin, 0)) &&
            is_filled_by_allocation(LLVMGetOperand(origin, 0)))
            return true;
    }
    return false;
}

static void note_limits(Expander *expander, Nature *nature, LLVMValueRef instruction) {
    const LibcModel *model = libc_model_of_call(instruction);
    nature->is_off_limits |= LLVMIsAIndirectBrInst(instruction) ||
                             (ir_callee(instruction) && ir_has_attribute(ir_callee(instruction), "returns_twice"));
    nature->is_fixed |= (model && model->traits & EFFECT_UNKNOWN) || LLVMIsACallBrInst(instruction) ||
                        (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)));
    if (ir_is_fixed_local(instruction))
        nature->frame_bytes += LLVMABISizeOfType(ir_layout_of(instruction), LLVMGetAllocatedType(instruction)) *
                               LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0));
    else if (LLVMIsAAllocaInst(instruction))
        nature->is_fixed = true;
    if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction) &&
        ir_is_pointer(LLVMGetOperand(instruction, 0)))
        nature->is_allocator |= is_new_block(expander, LLVMGetOperand(instruction, 0));
}

/* In a recursion, a function that is being looked at counts for what has been seen of it. */
static const Nature *nature_of(Expander *expander, LLVMValueRef function) {
    Nature *nature = g_hash_table_lookup(expander->natures, function);
    if (nature)
        return nature;
    nature = NEW(expander->arena, Nature);
    g_hash_table_insert(expander->natures, function, nature);
    nature->is_off_limits = ir_has_attribute(function, "optnone") || ir_has_attribute(function, "naked");
    nature->is_fixed = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    double calls = block_runs(expander->weights, LLVMGetEntryBasicBlock(function));
    EACH_BLOCK(block, function) {
        double share = block_runs(expander->weights, block) / calls;
        EACH_INSTRUCTION(instruction, block) {
            nature->size++;
            nature->expanded_size += 1 + (share > SELDOM ? size_if_inlined(expander, instruction) : 0);
            nature->hides = nature->hides || hides(expander, instruction);
            nature->is_blocked = nature->is_blocked || (share >= OFTEN && is_blocked(expander, instruction));
            note_limits(expander, nature, instruction);
        }
    }
    nature->is_allocator &= nature->size <= LARGEST_ALLOCATOR;
    return nature;
}

int function_size(Expander *expander, LLVMValueRef function) {
    return nature_of(expander, function)->size;
}

bool function_is_off_limits(Expander *expander, LLVMValueRef function) {
    return nature_of(expander, function)->is_off_limits;
}

static double share_of_trips(const Expander *expander, const IrLoop *loop, const IrBlock *block) {
    return block_runs(expander->weights, block->block) / block_runs(expander->weights, loop->header->block);
}

bool loop_is_blocked(Expander *expander, const IrLoop *loop) {
    EACH_IN(IrBlock, block, loop->blocks)
        if (share_of_trips(expander, loop, block) >= OFTEN)
            EACH_INSTRUCTION(instruction, block->block)
                if (is_blocked(expander, instruction))
                    return true;
    return false;
}

static bool mark(Expander *expander, LLVMValueRef call, int size, int *budget) {
    if (size > *budget || !g_hash_table_add(expander->marked, call))
        return false;
    ir_add_attribute(call, "alwaysinline");
    *budget -= size;
    return true;
}

bool mark_hiding_calls(Expander *expander, const IrLoop *loop, int *budget) {
    GPtrArray *calls = arena_list(expander->arena);
    int size = 0;
    EACH_IN(IrBlock, block, loop->blocks) {
        bool is_warm = share_of_trips(expander, loop, block) > SELDOM;
        EACH_INSTRUCTION(instruction, block->block) {
            int added = is_warm ? size_if_inlined(expander, instruction) : 0;
            if (added)
                g_ptr_array_add(calls, instruction);
            size += 1 + added;
        }
    }
    bool has_marked = false;
    EACH_VALUE(call, calls)
        has_marked |= size <= LARGEST_LOOP && mark(expander, call, function_size(expander, ir_callee(call)), budget);
    return has_marked;
}

static bool has_several_callers(Expander *expander, LLVMValueRef function) {
    LLVMUseRef use = LLVMGetFirstUse(function);
    if (!use || LLVMGetNextUse(use))
        return use;
    LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
    return call && !weights_is_recursive(expander->weights, ir_function_of(call)) &&
           nature_of(expander, ir_function_of(call))->is_allocator &&
           has_several_callers(expander, ir_function_of(call));
}

bool mark_allocator_calls(Expander *expander, LLVMModuleRef module, int *budget) {
    bool has_marked = false;
    EACH_FUNCTION(function, module) {
        if (!is_final_definition(function) ||
            LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMPointerTypeKind ||
            !nature_of(expander, function)->is_allocator || !has_several_callers(expander, function))
            continue;
        EACH_USE(use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            const Nature *nature = ir_callee(call) == function ? inlinable(expander, call) : NULL;
            if (nature && !function_is_off_limits(expander, ir_function_of(call)))
                has_marked |= mark(expander, call, nature->expanded_size, budget);
        }
    }
    return has_marked;
}
