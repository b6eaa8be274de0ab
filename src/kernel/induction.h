/* induction.h: int state whose value some firings later has a closed form, so that those firings need not wait. */
#ifndef WEIR_KERNEL_INDUCTION_H
#define WEIR_KERNEL_INDUCTION_H

#include "kernel/kernel.h"

enum { INDUCTION_MOST_FIRINGS = 512 }; /* that a closed form may skip */

/* A firing adds `step` to `var`, and `carry` too if `low` wraps round. Neither amount changes from firing to firing,
 * though both may be open. */
typedef struct Induction Induction;
struct Induction {
    Var *var;
    const Expr *step;
    int64_t modulus;      /* `var` stays from 0 to below this; or 0 if it wraps as ints do */
    const Induction *low; /* which has no `low` of its own; or NULL */
    const Expr *carry;
    bool unsigned_low; /* a `low` without a modulus wraps from -1 to 0, and not at the ends of an int's range */
};

/* An Induction for each STATE variable that `work` changes. NULL if one has none; `recurrent` is then that one. */
GPtrArray *find_inductions(Arena *arena, Kernel *kernel, const Var **recurrent);
/* The value of the variable after `firings` more. */
const Expr *induction_after(Arena *arena, const Induction *induction, const Expr *firings);

#endif
