/* flow.h: the graph of a subroutine's blocks, and small questions about steps. Private to this folder. */
#ifndef WEIR_CODE_FLOW_H
#define WEIR_CODE_FLOW_H

#include "base/digraph.h"
#include "code/analysis.h"
#include "machine/own.h"

/* A way out of a block: one target of one step. */
typedef struct {
    CodeBlock *from;
    Step *step;
    int position, slot; /* of the step in its block, and of the target in the step */
} Way;

typedef struct {
    Way *ways;
    int count;
} Ways;

typedef struct {
    Ways *into, *out_of; /* by block index. Ways from blocks that cannot be reached do not count as ways in */
    GPtrArray *order;    /* CodeBlock: those that can be reached, in reverse postorder */
    int *rank;           /* by block index: its place in `order`, or NONE */
    Digraph graph;
} BlockFlow;

#define EACH_WAY(way, list)                                                                                            \
    for (const Way *way = (list).ways, *way##_end = (list).count ? way + (list).count : way; way != way##_end; way++)

BlockFlow *block_flow(Arena *arena, const Subroutine *subroutine);
/* As innermost_loops. Each loop's blocks are in the order of the flow. */
CodeLoop **loops_of_flow(Arena *arena, const Subroutine *subroutine, const BlockFlow *flow);
bool code_loop_holds(CodeLoop *const *innermost, const CodeLoop *loop, const CodeBlock *block);

/* By subroutine index: whether its address is used for anything but a call. */
bool *subroutines_pointed_to(Arena *arena, const Sequential *code);

static inline CodeBlock *way_target(const Way *way) {
    return way->step->targets[way->slot];
}

static inline CodeBlock *block_at(const Subroutine *subroutine, int index) {
    return subroutine->blocks->pdata[index];
}

static inline Step *step_at(const CodeBlock *block, int position) {
    return block->steps->pdata[position];
}

static inline int step_count(const CodeBlock *block) {
    return (int)block->steps->len;
}

static inline bool is_variable(Operand operand) {
    return operand.kind == OPERAND_VARIABLE;
}

static inline bool is_constant(Operand operand) {
    return operand.kind == OPERAND_CONSTANT;
}

static inline bool same_operand(Operand a, Operand b) {
    return a.kind == b.kind && a.value == b.value;
}

static inline bool step_has(const Step *step, unsigned flags) {
    return step->kind == STEP_OPERATE && step->operation->flags & flags;
}

static inline bool step_is(const Step *step, Opcode code) {
    return step && step->kind == STEP_OPERATE && step->operation->code == code;
}

static inline Opcode opcode_of(const Step *step) {
    return step && step->kind == STEP_OPERATE ? step->operation->code : OPCODE_CUSTOM;
}

/* A load, or an operation whose meaning is a C function. */
static inline bool step_may_fault(const Step *step) {
    return step->kind == STEP_OPERATE && (step->operation->flags & OP_LOADS || own_operation(step->operation));
}

static inline bool is_branch(const Step *step) {
    return step->kind == STEP_JUMP && step->guard != NONE;
}

/* Whether all that it does is give its outputs, so that it may be dropped, or run when the source would not. */
static inline bool is_harmless(const Step *step) {
    if (step->counts_as_float)
        return false;
    if (step->kind != STEP_OPERATE)
        return step->kind == STEP_COPY || step->kind == STEP_SELECT;
    return !step_has(step, OP_STORES | OP_EFFECT | OP_STALLS | OP_CONTROL) && !step->access.is_volatile;
}

/* Whether its outputs depend on its inputs alone. */
static inline bool is_function(const Step *step) {
    return is_harmless(step) && (!step_has(step, OP_LOADS) || step->access.is_constant);
}

/* The variables that a step reads are those of these slots that are not NONE. */
static inline int read_slots(const Step *step) {
    return step->input_count + 1;
}

static inline int variable_read(const Step *step, int slot) {
    if (slot == step->input_count)
        return step->guard;
    return is_variable(step->inputs[slot]) ? (int)step->inputs[slot].value : NONE;
}

static inline void set_variable_read(Step *step, int slot, int variable) {
    if (slot == step->input_count)
        step->guard = variable;
    else
        step->inputs[slot] = variable_operand(variable);
}

#define EACH_READ(variable, step)                                                                                      \
    for (int variable##_slot = 0, variable; variable##_slot < read_slots(step); variable##_slot++)                     \
        if ((variable = variable_read(step, variable##_slot)) != NONE)

#endif
