/* switch.c: branches, and switches as tables, searches and chains of comparisons.
 *
 * A computed goto is a switch too: the address of a label is a small number. */
#include "lower/translator.h"

#include <string.h>

/* A chain takes about a cycle for each test, and a table about as long as these. */
enum { LONGEST_CHAIN = 5, ENTRIES_PER_CASE = 8, MAX_TABLE_ENTRIES = 4096 };

typedef struct {
    int64_t low, high;
    SsaBlock *target;
    double weight;
} CaseRange;

typedef struct {
    Translator *t;
    SsaNode *value;
    SsaBlock *otherwise; /* NULL if it is never reached */
    double other_weight;
} Dispatch;

static SsaBlock *successor(Translator *t, LLVMValueRef instruction, int index) {
    return g_hash_table_lookup(t->blocks, LLVMGetSuccessor(instruction, index));
}

/* One for each successor, all 0 if there are none. */
static double *branch_weights(Translator *t, LLVMValueRef instruction) {
    int count = (int)LLVMGetNumSuccessors(instruction);
    double *weights = NEW_ARRAY(t->ssa->arena, double, count);
    unsigned kind = LLVMGetMDKindIDInContext(t->lowering->program->context, "prof", strlen("prof"));
    LLVMValueRef profile = LLVMGetMetadata(instruction, kind);
    int operand_count = profile ? (int)LLVMGetMDNodeNumOperands(profile) : 0;
    if (operand_count <= count)
        return weights;
    LLVMValueRef *operands = NEW_ARRAY(t->ssa->arena, LLVMValueRef, operand_count);
    LLVMGetMDNodeOperands(profile, operands);
    for (int i = 0; i < count; i++) {
        LLVMValueRef weight = operands[operand_count - count + i];
        weights[i] = LLVMIsAConstantInt(weight) ? MAX((double)LLVMConstIntGetZExtValue(weight), 1) : 0;
    }
    return weights;
}

static double share(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static double weight_of(const CaseRange *cases, int count) {
    double weight = 0;
    for (int i = 0; i < count; i++)
        weight += cases[i].weight;
    return weight;
}

static void leave_if(Ssa *ssa, SsaNode *condition, SsaBlock *target, double probability) {
    SsaBlock *onward = ssa_block(ssa);
    ssa_branch(ssa, condition, target, onward, probability);
    ssa->at = onward;
}

static void dispatch_by_chain(const Dispatch *dispatch, const CaseRange *cases, int count) {
    Ssa *ssa = dispatch->t->ssa;
    int tests = dispatch->otherwise ? count : count - 1;
    for (int i = 0; i < tests; i++) {
        uint32_t low = (uint32_t)cases[i].low, width = (uint32_t)(cases[i].high - cases[i].low);
        SsaNode *matches = width ? NOT(OPK(GTU, OPK(SUB, dispatch->value, low), width)) : OPK(EQ, dispatch->value, low);
        leave_if(ssa, matches, cases[i].target,
                 share(cases[i].weight, weight_of(cases + i, count - i) + dispatch->other_weight));
    }
    ssa_jump(ssa, dispatch->otherwise ? dispatch->otherwise : cases[count - 1].target);
}

/* Nothing but the switch may lead to its targets, so each has a block of its own. Gives the edge's position. */
static int table_edge(Ssa *ssa, SsaBlock *from, SsaBlock *target, GHashTable *edges) {
    if (!g_hash_table_contains(edges, target)) {
        g_hash_table_insert(edges, target, GINT_TO_POINTER(from->out->len));
        ssa->at = ssa_block(ssa);
        ssa_edge(ssa, from, ssa->at);
        ssa_jump(ssa, target);
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(edges, target));
}

static void dispatch_by_table(const Dispatch *dispatch, const CaseRange *cases, int count) {
    static const Reach constant = {.is_constant = true};
    Ssa *ssa = dispatch->t->ssa;
    int64_t first = cases[0].low > 0 && cases[0].low <= 4 ? 0 : cases[0].low;
    JumpTable *table = NEW(ssa->arena, JumpTable);
    table->count = (int)(cases[count - 1].high - first + 1);
    table->edges = NEW_ARRAY(ssa->arena, int, table->count);
    table->address = reserve_data(ssa->lowering, "a jump table", 4 * (uint64_t)table->count, true);
    double weight = weight_of(cases, count);
    if (dispatch->otherwise)
        leave_if(ssa, OPK(GTU, OPK(SUB, dispatch->value, (uint32_t)first), table->count - 1), dispatch->otherwise,
                 share(dispatch->other_weight, weight + dispatch->other_weight));
    SsaNode *entry = OPK(ADD, OPK(SHL, dispatch->value, 2), table->address - 4 * (uint32_t)first);
    ssa_end(ssa, SSA_SWITCH, ssa_access(ssa, OPCODE_LD32, entry, NULL, &constant))->table = table;
    SsaBlock *from = ssa->at;
    g_autoptr(GHashTable) edges = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < table->count; i++) {
        cases += first + i > cases->high;
        bool is_gap = first + i < cases->low;
        table->edges[i] =
            table_edge(ssa, from, is_gap && dispatch->otherwise ? dispatch->otherwise : cases->target, edges);
        if (first + i == cases->low)
            edge_at(from->out, table->edges[i])->probability += share(cases->weight, weight);
    }
}

static void dispatch_cases(const Dispatch *dispatch, const CaseRange *cases, int count) {
    Ssa *ssa = dispatch->t->ssa;
    if (count <= LONGEST_CHAIN) {
        dispatch_by_chain(dispatch, cases, count);
    } else if (cases[count - 1].high - cases[0].low < MIN(ENTRIES_PER_CASE * count, MAX_TABLE_ENTRIES)) {
        dispatch_by_table(dispatch, cases, count);
    } else {
        int half = count / 2;
        SsaBlock *upper = ssa_block(ssa);
        leave_if(ssa, OPK(GT, dispatch->value, (uint32_t)cases[half - 1].high), upper,
                 share(weight_of(cases + half, count - half), weight_of(cases, count)));
        dispatch_cases(dispatch, cases, half);
        ssa->at = upper;
        dispatch_cases(dispatch, cases + half, count - half);
    }
}

static int compare_cases(const void *first, const void *second) {
    const CaseRange *a = first, *b = second;
    return (a->low > b->low) - (a->low < b->low);
}

/* Sorts the cases, and joins neighbours that go to the same place. */
static void dispatch_unsorted(const Dispatch *dispatch, CaseRange *cases, int count) {
    int kept = 0;
    qsort(cases, count, sizeof *cases, compare_cases);
    for (int i = 0; i < count; i++)
        if (kept && cases[kept - 1].target == cases[i].target && cases[kept - 1].high + 1 == cases[i].low) {
            cases[kept - 1].high = cases[i].high;
            cases[kept - 1].weight += cases[i].weight;
        } else {
            cases[kept++] = cases[i];
        }
    if (kept == 0 && !dispatch->otherwise)
        ssa_end(dispatch->t->ssa, SSA_STOP, NULL);
    else
        dispatch_cases(dispatch, cases, kept);
}

static CaseRange case_of(const SsaNode *constant, SsaBlock *target, double weight) {
    return (CaseRange){(int32_t)constant->value, (int32_t)constant->value, target, weight};
}

/* Cases that do not fit a word are tested one by one first. */
static void translate_switch(Translator *t, LLVMValueRef instruction) {
    Ssa *ssa = t->ssa;
    const double *weights = branch_weights(t, instruction);
    Wide value = wide_cleaned(ssa, lane_of(t, LLVMGetOperand(instruction, 0), 0), false);
    CaseRange *cases = NEW_ARRAY(ssa->arena, CaseRange, LLVMGetNumSuccessors(instruction));
    int count = 0;
    for (int i = 1; i < (int)LLVMGetNumSuccessors(instruction); i++) {
        Wide label = wide_cleaned(ssa, lane_of(t, LLVMGetOperand(instruction, 2 * i), 0), false);
        if (wide_is_narrow(label, false))
            cases[count++] = case_of(label.words[0], successor(t, instruction, i), weights[i]);
        else
            leave_if(ssa, wide_equal(ssa, value, label), successor(t, instruction, i), 0);
    }
    if (!wide_is_narrow(value, false))
        leave_if(ssa, NOT(wide_equal(ssa, value, wide_word(ssa, value.words[0], value.bits))),
                 successor(t, instruction, 0), 0);
    bool has_default = !LLVMIsAUnreachableInst(LLVMGetFirstInstruction(LLVMGetSuccessor(instruction, 0)));
    dispatch_unsorted(&(Dispatch){t, value.words[0], has_default ? successor(t, instruction, 0) : NULL, weights[0]},
                      cases, count);
}

static void translate_computed_goto(Translator *t, LLVMValueRef instruction) {
    CaseRange *cases = NEW_ARRAY(t->ssa->arena, CaseRange, LLVMGetNumSuccessors(instruction) + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int count = 0;
    for (int i = 0; i < (int)LLVMGetNumSuccessors(instruction); i++)
        if (g_hash_table_add(seen, LLVMGetSuccessor(instruction, i)))
            cases[count++] = case_of(label_code(t, LLVMGetSuccessor(instruction, i)), successor(t, instruction, i), 0);
    dispatch_unsorted(&(Dispatch){t, word_of(t, LLVMGetOperand(instruction, 0), false), NULL, 0}, cases, count);
}

void translate_jump(Translator *t, LLVMValueRef instruction) {
    if (LLVMIsASwitchInst(instruction)) {
        translate_switch(t, instruction);
    } else if (LLVMIsAIndirectBrInst(instruction)) {
        translate_computed_goto(t, instruction);
    } else if (LLVMIsConditional(instruction)) {
        const double *weights = branch_weights(t, instruction);
        ssa_branch(t->ssa, value_of(t, LLVMGetCondition(instruction))[0], successor(t, instruction, 0),
                   successor(t, instruction, 1), share(weights[0], weights[0] + weights[1]));
    } else {
        ssa_jump(t->ssa, successor(t, instruction, 0));
    }
}
