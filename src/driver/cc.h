/* cc.h: the C compiler, which turns generated C into machine code. It is clang-19, or the command in $WEIR_CC. */
#ifndef WEIR_DRIVER_CC_H
#define WEIR_DRIVER_CC_H

#include "base/diag.h"

typedef enum { CC_SHARED_LIBRARY, CC_EXECUTABLE, CC_MPI_EXECUTABLE } CcProduct;

/* Text that changes with the compiler, found without running it. */
const char *cc_identity(Arena *arena);

/* The "#define" lines that the compiler starts with under `-march=march`; "" if it rejects that name. Returns NULL,
 * having reported why, if the compiler cannot be run. */
const char *cc_macros(Arena *arena, Diags *diags, const char *march);

/* `source` exports `weir_main_program`. `flags` name the processor, and end with NULL. The arena owns the bytes.
 * Returns NULL, having reported why. */
GBytes *cc_build(Arena *arena, Diags *diags, const char *source, const char *const *flags, CcProduct product);

#endif
