/* pragma.h: `#pragma weir`, which clang does not know. */
#ifndef WEIR_CC_PRAGMA_H
#define WEIR_CC_PRAGMA_H

#include "base/files.h"
#include "cc/words.h"

/* FileContents: each source or header of the call that has such a pragma, with the text that clang is to read in its
 * place. Every line keeps its number. */
GPtrArray *pragmas_translate(Arena *arena, const Call *call);

#endif
