/* emit.h: a plan as C. The C sets its own floating-point contraction, and needs no flags to be right. */
#ifndef WEIR_EMIT_EMIT_H
#define WEIR_EMIT_EMIT_H

#include "plan/plan.h"

/* One self-contained file that exports `weir_main_program` (runtime/program.h). */
const char *emit_hosted(Arena *arena, const Plan *plan);

typedef struct {
    const char *name; /* the C identifier that starts each function's name */
    const char *header, *source;
} Library;

/* `stem`.h and `stem`.c. Returns NULL, having reported why, if the program has no library interface. */
const Library *emit_library(Arena *arena, Diags *diags, const Plan *plan, const char *stem);

#endif
