/* spool.h: numbers on their way through a check. They wait in nameless files, so memory does not grow with them. */
#ifndef WEIR_CHECK_SPOOL_H
#define WEIR_CHECK_SPOOL_H

#include "base/diag.h"
#include "program.h"

#include <stdio.h>

/* An empty file for reading and writing, which the arena closes. Returns NULL, having reported why. */
FILE *spool_new(Arena *arena, Diags *diags);
/* Goes back to the start. Returns false, having reported it, if anything written was lost. */
bool spool_rewind(Diags *diags, FILE *spool);
/* In a forked process that only reads it: gives it a position of its own. Returns false if that cannot be had. */
bool spool_unshare(FILE *spool);

/* A double holds a cell of any type exactly. */
double cell_load(weir_cell type, const void *cells, size_t index);
void cell_store(weir_cell type, void *cells, size_t index, double value);

#endif
