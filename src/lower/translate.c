/* translate.c: walks an LLVM function, and makes the nodes of each instruction. */
#include "ir/loops.h"
#include "lower/translator.h"

/* They get their inputs once every edge exists. */
static SsaNode **start_phis(Translator *t, LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    SsaNode **words = new_words(t, type);
    for (int i = 0; i < words_in(type); i++) {
        words[i] = ssa_phi(t->ssa, t->ssa->at, 0);
        words[i]->bits = lane_bits(type) == 1 ? FLAG_BITS : ANY_BITS;
    }
    return words;
}

static void finish_phis(Translator *t, LLVMValueRef instruction, const SsaBlock *block, GHashTable *incoming) {
    SsaNode **phis = value_of(t, instruction);
    int count = words_in(LLVMTypeOf(instruction));
    for (unsigned i = 0; i < LLVMCountIncoming(instruction); i++)
        g_hash_table_insert(incoming, LLVMGetIncomingBlock(instruction, i), LLVMGetIncomingValue(instruction, i));
    for (int i = 0; i < count; i++) {
        phis[i]->count = (int)block->in->len;
        phis[i]->in = NEW_ARRAY(t->ssa->arena, SsaNode *, block->in->len);
    }
    t->place = instruction;
    EACH_IN(SsaEdge, edge, block->in) {
        t->ssa->at = edge->from;
        SsaNode **words = value_of(t, g_hash_table_lookup(incoming, edge->from->origin));
        for (int i = 0; i < count; i++)
            phis[i]->in[edge->position] = words[i];
    }
}

static SsaNode **translate_instruction(Translator *t, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    switch (opcode) {
    case LLVMPHI:
        return start_phis(t, instruction);
    case LLVMAlloca:
        return wide_word(t->ssa, translate_alloca(t, instruction), 32).words;
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return translate_access(t, instruction);
    case LLVMCall:
        return translate_call(t, instruction);
    case LLVMBr:
    case LLVMSwitch:
    case LLVMIndirectBr:
        translate_jump(t, instruction);
        return NULL;
    case LLVMRet:
        translate_return(t, instruction);
        return NULL;
    case LLVMUnreachable:
        ssa_end(t->ssa, SSA_STOP, NULL);
        return NULL;
    case LLVMFence:
        return NULL;
    default:
        return compute_value(t, instruction, opcode);
    }
}

static void translate_block(Translator *t, LLVMBasicBlockRef block) {
    t->ssa->at = g_hash_table_lookup(t->blocks, block);
    EACH_INSTRUCTION(instruction, block) {
        const SourceLine *line = source_line(t->lowering, instruction);
        t->ssa->line = line ? line : t->plan->subroutine->line->in_library ? t->plan->subroutine->line : t->ssa->line;
        t->place = instruction;
        SsaNode **words = translate_instruction(t, instruction);
        if (words)
            g_hash_table_insert(t->values, instruction, words);
    }
}

static void translate_body(Translator *t) {
    Ssa *ssa = t->ssa;
    const GPtrArray *blocks = ir_loops_find(ssa->arena, t->plan->function)->blocks;
    EACH_IN(IrBlock, block, blocks) {
        SsaBlock *first = ssa_block(ssa);
        first->origin = block->block;
        g_hash_table_insert(t->blocks, block->block, first);
    }
    open_frame(t);
    ssa_jump(ssa, g_hash_table_lookup(t->blocks, LLVMGetEntryBasicBlock(t->plan->function)));
    EACH_IN(IrBlock, block, blocks)
        translate_block(t, block->block);
    g_autoptr(GHashTable) incoming = g_hash_table_new(NULL, NULL);
    EACH_IN(IrBlock, block, blocks)
        for (LLVMValueRef phi = LLVMGetFirstInstruction(block->block); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi))
            finish_phis(t, phi, g_hash_table_lookup(t->blocks, block->block), incoming);
}

Ssa *translate_function(Arena *arena, Lowering *lowering, const FunctionPlan *plan) {
    Translator *t = translator_new(arena, lowering, plan);
    t->place = plan->function;
    t->ssa->line = plan->subroutine->line;
    if (LLVMIsDeclaration(plan->function))
        define_jump_function(t);
    else
        translate_body(t);
    return t->ssa;
}
