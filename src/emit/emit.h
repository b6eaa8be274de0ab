/* emit.h: a plan as C. The C sets its own floating-point contraction, and needs no flags to be right. */
#ifndef WEIR_EMIT_EMIT_H
#define WEIR_EMIT_EMIT_H

#include "plan/plan.h"

#include <program.h> /* runtime/'s, and not the one beside this file */

/* One self-contained file that exports `weir_main_program` (runtime/program.h). */
const char *emit_hosted(Arena *arena, const Plan *plan);
/* One of the plan's inputs or outputs, as a host sees it. */
weir_port describe_port(Arena *arena, const Plan *plan, const Node *port);

/* A program for a machine, and what its host must know to follow it. */
typedef struct {
    const char *text;
    GPtrArray *texts; /* char: messages and positions, by number */
    GArray *prints;   /* InitPrint: the print statements, by number. Their values need not be constants */
} CoreSource;

const CoreSource *emit_for_core(Arena *arena, const Plan *plan);
/* The words that a machine sends for the numbers in a print. */
size_t print_words(const InitPrint *print);

/* How a tile's table of steps calls a filter; see runtime/tile_steps.h. */
typedef struct {
    uint32_t work, prework, number;
} TileEntry;

/* A program for tiles that run some of these filters. It fills in `entries`, by node. */
const CoreSource *emit_for_tile(Arena *arena, const Plan *plan, const GPtrArray *nodes, TileEntry *entries);
/* The bytes of a filter's state, at the start. */
GByteArray *tile_first_state(Arena *arena, const GPtrArray *variables);
/* Appends cells as a machine holds them. NULL `values` are zeros. */
void append_cells(GByteArray *bytes, Scalar type, const double *values, int64_t count);

typedef struct {
    const char *name; /* the C identifier that starts each function's name */
    const char *header, *source;
} Library;

/* `stem`.h and `stem`.c. Returns NULL, having reported why, if the program has no library interface. */
const Library *emit_library(Arena *arena, Diags *diags, const Plan *plan, const char *stem);

#endif
