/* values.h: numbering and simplifying the values of a block, for the rewriter. A value is a constant or a temporary. */
#ifndef WEIR_CODE_VALUES_H
#define WEIR_CODE_VALUES_H

#include "code/shaper.h"

typedef struct {
    const Step *maker; /* NULL for what comes from outside the block */
    uint32_t bits;     /* that may be set */
    int truth;         /* what a jump that was not taken has shown a flag to be, or NONE */
} ValueFacts;

typedef struct {
    Shaper *shaper;
    GPtrArray *steps; /* Step: the block so far */
    GHashTable *made; /* Step: its functions */
    GArray *facts;    /* ValueFacts, for each variable from `first` on */
    int first;
    const SourceLine *line; /* for new steps */
} BlockValues;

/* ---- values.c ---- */

BlockValues block_values_new(Shaper *shaper);
void block_values_reset(BlockValues *values);
ValueFacts *value_facts(const BlockValues *values, Operand variable);
uint32_t value_bits(const BlockValues *values, Operand value);
/* The step that made it, if there is one and it has this operation. */
const Step *value_made_by(const BlockValues *values, Operand value, Opcode code);
/* A temporary that takes the name of `like`, and is a flag if that is. */
Operand value_new(BlockValues *values, const Step *maker, Variable like);
/* The value of a function with one output: one that is known already, or else that of the step, which is appended. */
Operand value_intern(BlockValues *values, Step *step, Variable like);
/* OPERAND_NONE if the block has not computed it. */
Operand value_find(const BlockValues *values, Opcode code, Operand a, Operand b);

/* ---- fold.c ---- */

/* A simpler way to the result of a step whose inputs are values, or OPERAND_NONE. It may rearrange the step. */
Operand value_fold(BlockValues *values, Step *step);
/* The flag that `test` is, or is the opposite of, in which case `inverted` is flipped. A constant if it is known. */
Operand value_as_test(const BlockValues *values, Operand test, bool *inverted);

#endif
