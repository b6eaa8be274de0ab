/* program.h: the native executable of C files that `weir run`, `weir build` or `weir explain` was given. */
#ifndef WEIR_CC_PROGRAM_H
#define WEIR_CC_PROGRAM_H

#include "cc/link.h"
#include "driver/compile.h"

/* With `trial`, an argv that ends with NULL, a run on those arguments guides the compilation. `account` may be NULL.
 * The arena owns the bytes. Returns NULL, having reported why. */
GBytes *c_program_build(Compilation *compilation, const char *const *trial, LoopAccount *account);

#endif
