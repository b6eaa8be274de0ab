/* steps.h: the steps of planning, in the order in which plan.c takes them. */
#ifndef WEIR_PLAN_STEPS_H
#define WEIR_PLAN_STEPS_H

#include "plan/plan.h"

/* Marks the OPEN variables that depend on a live parameter. Returns whether any parameter is live. */
bool mark_live_variables(Arena *arena, const Program *program);
/* Has each statement of the setup run only if the returned variable has a bit for a parameter that it depends on. */
Var *guard_setup(Arena *arena, const Program *program, Kernel *setup);
/* The tree with gates before the live filters that could run ahead; or NULL, having reported why there can be none. */
Stream *add_gates(Plan *plan, Diags *diags, Stream *top);

/* The items that a channel aims to hold in vector code, where memory allows. */
enum { FULL_BATCH = 4096 };

/* Proves what it can about each filter, and tidies its code. Returns false, having reported it, if one surely fails. */
bool prepare_kernels(Arena *arena, Diags *diags, const Target *target, Stream *top);
/* A tree in which filters that only print are ports, and a `prework` that only pushes constants is items on a wire. */
Stream *simplify_stream(Arena *arena, Stream *stream);

/* The tree as a mesh needs it: a filter pushes to each channel that starts with anything but zeros, and a firing that
 * would never end fails. */
Stream *ready_for_rounds(Arena *arena, Stream *stream);
bool cells_are_zeros(const double *cells, int64_t count);

/* A filter that prints integers and that rounds floats to them, or follows one that does; or NULL. */
const Node *printer_of_rounded_floats(const Graph *graph);

/* By node of a balanced graph: how often it fires beside the others, if a dynamic rate counts as one item. */
const double *typical_firings(const Graph *graph);
/* Floating-point operations for each output of a balanced graph. */
double flops_per_output(const Graph *graph);

/* Gives each filter its Code and each task its grain. */
void choose_forms(Plan *plan, Block *setup);
/* Code for some of the nodes that share `code`, with the numbers of those alone. */
Code *code_for_nodes(const Plan *plan, const Code *code, GPtrArray *nodes);
Code *code_for_setup(Arena *arena, Kernel *setup);
/* Finds the ports, and what each task means to the run. */
void assign_roles(Plan *plan);
/* Finds the nodes that take turns with each other within a round. */
void find_cycles(Plan *plan);
/* Returns false, having reported it, if the buffers would be too large. */
bool size_buffers(Plan *plan, Diags *diags);

/* A routine whose bits depend on the sizes of its calls, and the one size at which a host calls it. */
bool node_is_fickle(const Node *node);
int64_t quantum_of(const Plan *plan, const Node *node);
/* Decides what threads may do with each node, once the batch is known. */
void plan_threads(Plan *plan);
/* Puts two nodes, and those between them, on one thread. */
void tie_range(Plan *plan, int a, int b);
/* Ties nodes wherever running further ahead than one thread does would change the outcome. */
void limit_leads(Plan *plan);
/* Whether every firing is sure to end, or to wait for its tapes. */
bool kernel_surely_ends(Arena *arena, Kernel *kernel);
/* Stmt: the loops of `block` that are not. */
GPtrArray *unproven_loops(Arena *arena, const Kernel *kernel, const Block *block);
/* Whether any filter has a run-time check left. */
bool plan_may_fail(const Plan *plan);
/* All zeros unless threads can each run the whole program on slices of its input. */
Period find_period(const Plan *plan);

/* The length of a path that is `before` long, and then goes by `channel` to `node`. With no channel it starts there. */
typedef int64_t PathStep(const Plan *plan, const void *context, const Node *node, const Channel *channel,
                         int64_t before);
/* Among the nodes from `first` to `last`, leaving out feedback. */
int64_t longest_path(const Plan *plan, int first, int last, PathStep *step, const void *context);

bool node_prints(const Node *node);
/* It prints or writes. */
bool node_speaks(const Node *node);

#endif
