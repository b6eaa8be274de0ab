/* overlay.c: lets the arrays of a function share memory if they are never alive together. Without it, each inlined
 * call would keep a copy of its callee's arrays. */
#include "ir/loops.h"
#include "ir/prepare.h"

#include <llvm-c/Target.h>

/* Smaller ones are left apart, so that their accesses stay independent. Only the largest of many are tried. */
enum { LEAST_BYTES = 64, MAX_ARRAYS = 64 };

typedef uint64_t ArraySet;

typedef struct {
    LLVMValueRef array;
    uint64_t bytes;
    ArraySet conflicts;
} Array;

static bool calls(LLVMValueRef instruction, const char *prefix) {
    return ir_callee(instruction) && g_str_has_prefix(ir_name(ir_callee(instruction)), prefix);
}

static bool has_lifetime(LLVMValueRef array) {
    EACH_USE(use, array)
        if (calls(LLVMGetUser(use), "llvm.lifetime.start"))
            return true;
    return false;
}

/* A longjmp may bring a scope back, and a marker on a pointer that was chosen at run time may be for any array. */
static bool has_plain_lifetimes(LLVMValueRef function) {
    EACH_BLOCK(block, function)
        EACH_INSTRUCTION(instruction, block)
            if (calls(instruction, "setjmp") || calls(instruction, "llvm.eh.sjlj") ||
                (calls(instruction, "llvm.lifetime") && !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1))))
                return false;
    return true;
}

static int largest_first(const void *first, const void *second) {
    const Array *a = first, *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static GArray *find_arrays(Arena *arena, LLVMValueRef function) {
    GArray *arrays = arena_array(arena, sizeof(Array));
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    EACH_INSTRUCTION(instruction, LLVMGetEntryBasicBlock(function)) {
        if (!LLVMIsAAllocaInst(instruction) || !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)))
            continue;
        Array array = {instruction,
                       LLVMABISizeOfType(layout, LLVMGetAllocatedType(instruction)) *
                           LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0)),
                       0};
        if (array.bytes >= LEAST_BYTES && has_lifetime(instruction))
            g_array_append_val(arrays, array);
    }
    g_array_sort(arrays, largest_first);
    return g_array_set_size(arrays, MIN(arrays->len, MAX_ARRAYS));
}

/* Returns what may be alive at the end of the block. */
static ArraySet walk_block(GArray *arrays, LLVMBasicBlockRef block, ArraySet alive) {
    EACH_INSTRUCTION(instruction, block) {
        for (guint i = calls(instruction, "llvm.lifetime") ? arrays->len : 0; i-- > 0;) {
            Array *array = &g_array_index(arrays, Array, i);
            if (array->array != LLVMGetOperand(instruction, 1))
                continue;
            bool starts = calls(instruction, "llvm.lifetime.start");
            array->conflicts |= starts ? alive : 0;
            alive = starts ? alive | 1ULL << i : alive & ~(1ULL << i);
        }
    }
    return alive;
}

static void find_conflicts(Arena *arena, LLVMValueRef function, GArray *arrays) {
    const IrLoops *loops = ir_loops_find(arena, function);
    ArraySet *at_entry = NEW_ARRAY(arena, ArraySet, loops->blocks->len);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_IN(IrBlock, block, loops->blocks) {
            ArraySet alive = walk_block(arrays, block->block, at_entry[block->index]);
            EACH_IN(IrBlock, next, block->successors) {
                changed |= next->index <= block->index && alive & ~at_entry[next->index];
                at_entry[next->index] |= alive;
            }
        }
    }
}

/* The larger array goes first in the function, to be before every use of either. */
static void merge(LLVMValueRef larger, LLVMValueRef smaller) {
    LLVMBasicBlockRef entry = LLVMGetInstructionParent(larger);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(larger)));
    LLVMSetAlignment(larger, MAX(LLVMGetAlignment(larger), LLVMGetAlignment(smaller)));
    ir_replace(smaller, larger);
    LLVMInstructionRemoveFromParent(larger);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(entry));
    LLVMInsertIntoBuilder(builder, larger);
    LLVMDisposeBuilder(builder);
}

static void share(const GArray *arrays) {
    const Array *array = (const Array *)arrays->data;
    ArraySet placed = 0;
    for (guint i = 0; i < arrays->len; i++) {
        ArraySet group = 1ULL << i, conflicts = array[i].conflicts;
        for (guint j = i + 1; j < arrays->len && !(placed >> i & 1); j++) {
            if ((placed | conflicts) >> j & 1 || array[j].conflicts & group)
                continue;
            merge(array[i].array, array[j].array);
            group |= 1ULL << j;
            placed |= 1ULL << j;
            conflicts |= array[j].conflicts;
        }
    }
}

void overlay_arrays(Arena *arena, LLVMModuleRef module) {
    EACH_FUNCTION(function, module) {
        GArray *arrays = LLVMIsDeclaration(function) ? NULL : find_arrays(arena, function);
        if (!arrays || arrays->len < 2 || !has_plain_lifetimes(function))
            continue;
        find_conflicts(arena, function, arrays);
        share(arrays);
    }
}
