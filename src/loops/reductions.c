/* reductions.c: a phi whose value only goes round the loop, through one kind of operation. */
#include "loops/graph.h"

typedef enum { NOT_REDUCING, SUM, PRODUCT, ALL_BITS, ANY_BITS, PARITY, SIGNED_LEAST, SIGNED_MOST, LEAST, MOST } Kind;

static bool may_reorder(LLVMValueRef instruction) {
    return LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc;
}

static Kind kind_of_call(LLVMValueRef call) {
    static const char *const names[] = {"llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax."};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (calls_intrinsic(call, names[i]))
            return SIGNED_LEAST + (int)i;
    return calls_intrinsic(call, "llvm.fmuladd.") && may_reorder(call) ? SUM : NOT_REDUCING;
}

static Kind kind_of(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
        return SUM;
    case LLVMFAdd:
    case LLVMFSub:
        return may_reorder(instruction) ? SUM : NOT_REDUCING;
    case LLVMMul:
        return PRODUCT;
    case LLVMFMul:
        return may_reorder(instruction) ? PRODUCT : NOT_REDUCING;
    case LLVMAnd:
        return ALL_BITS;
    case LLVMOr:
        return ANY_BITS;
    case LLVMXor:
        return PARITY;
    case LLVMCall:
        return kind_of_call(instruction);
    default:
        return NOT_REDUCING;
    }
}

/* A bit for each operand. */
static uint64_t chain_operands(const GPtrArray *chain, LLVMValueRef instruction) {
    uint64_t found = 0;
    for (int i = 0; i < MIN(LLVMGetNumOperands(instruction), 63); i++)
        found |= (uint64_t)g_ptr_array_find((GPtrArray *)chain, LLVMGetOperand(instruction, (unsigned)i), NULL) << i;
    return found;
}

static bool keeps_to_chain(Reduction *reduction, LLVMValueRef link) {
    const uint64_t operands = chain_operands(reduction->chain, link);
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(link);
    if (opcode == LLVMPHI)
        return LLVMCountIncoming(link) < 63 && operands == (1ULL << LLVMCountIncoming(link)) - 1;
    if (opcode == LLVMSelect)
        return operands == 6;
    if (kind_of(link) == NOT_REDUCING || (reduction->sample && kind_of(link) != kind_of(reduction->sample)))
        return false;
    reduction->sample = link;
    if (calls_intrinsic(link, "llvm.fmuladd."))
        return operands == 4;
    return operands == 1 || (operands == 2 && opcode != LLVMSub && opcode != LLVMFSub);
}

/* After the loop, only the whole of it may be used. */
static bool find_chain(const Body *body, Reduction *reduction) {
    enum { LONGEST_CHAIN = 200 };
    GPtrArray *chain = reduction->chain;
    LLVMValueRef last = phi_input(body, body->loop, reduction->phi, true);
    const bool leaves_at_latch = body->exits->len == 1 && g_array_index(body->exits, Way, 0).from == body->latch;
    g_ptr_array_add(chain, reduction->phi);
    for (guint i = 0; i < chain->len && i < LONGEST_CHAIN; i++) {
        EACH_USE(use, chain->pdata[i]) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!body_defines(body, user) && (chain->pdata[i] != last || !leaves_at_latch))
                return false;
            if (body_defines(body, user) && !g_ptr_array_find(chain, user, NULL))
                g_ptr_array_add(chain, user);
        }
    }
    return chain->len < LONGEST_CHAIN && g_ptr_array_find(chain, last, NULL);
}

static bool is_reduction(const Body *body, Reduction *reduction) {
    LLVMTypeRef type = LLVMTypeOf(reduction->phi);
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    if ((kind != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) > 64) && kind != LLVMFloatTypeKind &&
        kind != LLVMDoubleTypeKind)
        return false;
    if (!find_chain(body, reduction))
        return false;
    EACH_VALUE(link, reduction->chain)
        if (link != reduction->phi && !keeps_to_chain(reduction, link))
            return false;
    return reduction->sample != NULL;
}

GPtrArray *find_reductions(const Body *body) {
    GPtrArray *reductions = arena_list(body->arena);
    EACH_IN(Step, step, body->steps) {
        Reduction reduction = {step->instruction, NULL, step->is_state ? arena_list(body->arena) : NULL};
        if (step->is_state && is_reduction(body, &reduction))
            g_ptr_array_add(reductions, CLONE(body->arena, Reduction, &reduction));
    }
    return reductions;
}

LLVMValueRef reduction_identity(const Reduction *reduction) {
    LLVMTypeRef type = LLVMTypeOf(reduction->phi);
    const Kind kind = kind_of(reduction->sample);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return LLVMConstReal(type, kind == SUM ? -0.0 : 1);
    const uint64_t sign = 1ULL << (LLVMGetIntTypeWidth(type) - 1);
    if (kind == ALL_BITS || kind == LEAST)
        return LLVMConstAllOnes(type);
    return LLVMConstInt(type, kind == SIGNED_LEAST ? sign - 1 : kind == SIGNED_MOST ? sign : kind == PRODUCT, false);
}

LLVMValueRef reduction_combine(LLVMBuilderRef builder, const Reduction *reduction, LLVMValueRef first,
                               LLVMValueRef second) {
    const Kind kind = kind_of(reduction->sample);
    if (kind >= SIGNED_LEAST)
        return LLVMBuildCall2(builder, LLVMGetCalledFunctionType(reduction->sample), ir_callee(reduction->sample),
                              (LLVMValueRef[]){first, second}, 2, "");
    const LLVMOpcode sum = LLVMGetTypeKind(LLVMTypeOf(first)) == LLVMIntegerTypeKind ? LLVMAdd : LLVMFAdd;
    return LLVMBuildBinOp(builder, kind == SUM ? sum : LLVMGetInstructionOpcode(reduction->sample), first, second, "");
}
