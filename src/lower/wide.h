/* wide.h: integers of any width, as words.
 *
 * The bits of the top word above the width may hold anything, so an operation that looks at them cleans them first. */
#ifndef WEIR_LOWER_WIDE_H
#define WEIR_LOWER_WIDE_H

#include "lower/ssa.h"

typedef struct {
    SsaNode **words; /* the lowest first */
    int bits;
} Wide;

static inline int word_count(Wide a) {
    return (a.bits + 31) / 32;
}

/* ---- wide.c ---- */

/* Its words are 0. */
Wide wide_new(Ssa *ssa, int bits);
Wide wide_word(Ssa *ssa, SsaNode *word, int bits);
Wide wide_constant(Ssa *ssa, int64_t value, int bits);
/* Only its top bit is set. */
Wide wide_sign_bit(Ssa *ssa, int bits);
Wide wide_resized(Ssa *ssa, Wide a, int bits, bool is_signed);
/* Extended to a whole number of words. */
Wide wide_cleaned(Ssa *ssa, Wide a, bool is_signed);
/* Whether a cleaned value is its lowest word, extended. */
bool wide_is_narrow(Wide a, bool is_signed);

/* For add, sub, and, ior, xor, mul and the shifts. */
Wide wide_operate(Ssa *ssa, Opcode code, Wide a, Wide b);
Wide wide_shifted(Ssa *ssa, Opcode code, Wide a, int count);
Wide wide_select(Ssa *ssa, SsaNode *condition, Wide if_set, Wide if_clear);
SsaNode *wide_equal(Ssa *ssa, Wide a, Wide b);
SsaNode *wide_greater(Ssa *ssa, Wide a, Wide b, bool is_signed);
SsaNode *wide_is_negative(Ssa *ssa, Wide a);
Wide wide_negated_if(Ssa *ssa, SsaNode *condition, Wide a);

/* ---- divide.c ---- */

/* For div, divu, mod and modu. It may add blocks. */
Wide wide_divide(Ssa *ssa, Opcode code, Wide a, Wide b);
/* Stops the run with one of the errors of host_calls.h: always if `condition` is NULL, when it also ends the block. */
void ssa_fail_if(Ssa *ssa, SsaNode *condition, uint32_t error);

#endif
