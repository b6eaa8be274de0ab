/* arrays.h: how a library's functions run the program between the caller's arrays. */
#ifndef WEIR_EMIT_ARRAYS_H
#define WEIR_EMIT_ARRAYS_H

#include "emit/unit.h"

/* Asks for the run-time support that `emit_array_run` uses. */
void require_array_run(Unit *unit);

/* Statements that run `self` from `in` to `out`, and leave the counts in a `weir_arrays` called `arrays`. The arguments
 * are C expressions. */
const char *emit_array_run(Unit *unit, const char *in, const char *count, const char *capacity);

#endif
