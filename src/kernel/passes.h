/* passes.h: the clean-ups that every kernel gets, whatever form it then runs in. */
#ifndef WEIR_KERNEL_PASSES_H
#define WEIR_KERNEL_PASSES_H

#include "kernel/kernel.h"

/* Turns tape counters into offsets where it can, so that both arms of an `if` address a tape alike. */
void sink_tape_counters(Arena *arena, Kernel *kernel);

/* Finds the range of every int. With `apply`, it drops the checks and branches that cannot be taken and marks what
 * cannot overflow. It always counts loop trips. Returns false, having reported it, if a check surely fails.
 * `effort` is the work that the whole program may still spend here; past it, fewer checks are dropped. */
bool prove_kernel(Arena *arena, Diags *diags, Kernel *kernel, bool apply, int64_t *effort);

/* Removes what no output, state or effect depends on. */
void remove_dead_code(Arena *arena, Kernel *kernel);

/* Makes locals of the fields that carry nothing from one firing to the next. `effort` is in statements run. */
void localise_scratch_state(Arena *arena, Kernel *kernel, int64_t *effort);

/* Reorders the float sums of short innermost loops, so that a pipelined adder is kept busy. */
void interleave_sums(Arena *arena, Block *block);

/* Takes the checks that do not change, and the waits that only grow, out of innermost loops. */
void hoist_checks_and_waits(Arena *arena, Kernel *kernel);

/* Makes STATE of each local that must outlast a wait, and folds `prework` into `work`. For dynamic rates. */
void make_resumable(Arena *arena, Kernel *kernel);

/* The amount that `stmt` adds to an int scalar, if it is `v = v + constant`. */
bool stmt_is_increment(const Stmt *stmt, int64_t *amount);

/* The STATE that `work` changes. */
GPtrArray *written_state(Arena *arena, Kernel *kernel);
/* Whether `work` changes `var` only by adding a constant, once a firing. */
bool counts_firings(const Kernel *kernel, const Var *var, int64_t *amount);
/* Whether it is short, needs no check before it, and reads nothing that a firing changes. Any local in it must be one
 * from outside the firing. */
bool expr_is_steady(const Expr *expr);

#endif
