/* affine.h: a loop's integers and addresses as forms; see runtime/loops/survey_table.h. */
#ifndef WEIR_LOOPS_AFFINE_H
#define WEIR_LOOPS_AFFINE_H

#include "loops/body.h"
#include "loops/survey_table.h"

/* A value equals its form modulo 2 to the power of its width, provided that the premises hold. */
typedef struct {
    GArray *terms;       /* SurveyTerm, in one order, none with a coefficient of 0 */
    GPtrArray *premises; /* Premise */
    bool is_exact;       /* it equals the value, taken as signed */
} Affine;

typedef struct {
    const Affine *form;
    int64_t least, most;
} Premise;

typedef struct {
    SymbolKind kind;
    LLVMValueRef value;    /* from outside the loop, or else a load in it */
    const Affine *address; /* of that load */
    int counter;
} Symbol;

typedef struct {
    const IrLoop *loop; /* NULL for a value */
    BoundKind kind;
    const Affine *last;
    int64_t divisor;
    bool is_exact; /* the loop has no other way out, and leaves at its latch */
} Level;

typedef struct {
    const Body *body;
    GHashTable *unstable; /* loads that must not become symbols */
    GPtrArray *symbols, *levels;
    GHashTable *forms; /* by value */
} Space;

/* ---- affine.c: each gives NULL if an operand is NULL, or if the result is no form ---- */

Affine *affine_constant(Arena *arena, int64_t value);
Affine *affine_counter(Arena *arena, int level);
Affine *affine_symbol(Arena *arena, int symbol);
/* first + factor * second. It and the product are not marked as exact. */
Affine *affine_sum(Arena *arena, const Affine *first, int64_t factor, const Affine *second);
Affine *affine_plus(Arena *arena, const Affine *form, int64_t constant);
Affine *affine_product(Arena *arena, const Affine *first, const Affine *second);
/* If each coefficient is a multiple of 2 to that power. */
Affine *affine_halved(Arena *arena, const Affine *form, int times);
Affine *affine_within(Arena *arena, const Affine *form, int64_t least, int64_t most);
bool affine_is_constant(const Affine *form, int64_t *value);
/* A bit for each level. */
uint64_t affine_counters(const Affine *form);
/* The coefficient of a counter, if that is a constant other than 0; or else 0. */
int64_t affine_stride(const Affine *form, int level);

#define EACH_TERM(term, form)                                                                                          \
    for (const SurveyTerm *term = (const SurveyTerm *)(void *)(form)->terms->data,                                     \
                          *term##_end = (form)->terms->len ? term + (form)->terms->len : term;                         \
         term != term##_end; term++)

/* ---- subscripts.c ---- */

/* NULL if it has too many inner loops. */
Space *space_new(const Body *body, GHashTable *unstable);
/* NULL if it has none. */
const Affine *space_form(Space *space, LLVMValueRef value);
/* The form of an integer that has been widened to 64 bits. */
const Affine *space_widened(Space *space, LLVMValueRef value, bool is_signed);
/* A new counter that runs from 0 to `last`. */
const Affine *space_range(Space *space, const Affine *last);
int space_level(const Space *space, const IrLoop *loop);
/* Whether it goes through a table of pointers. */
bool space_has_rows(const Space *space, const Affine *form);

/* ---- bounds.c ---- */

void space_bound_loop(Space *space, Level *level);

#endif
