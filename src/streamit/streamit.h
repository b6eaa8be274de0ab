/* streamit.h: StreamIt text to a stream program. */
#ifndef WEIR_STREAMIT_STREAMIT_H
#define WEIR_STREAMIT_STREAMIT_H

#include "stream/stream.h"

typedef struct {
    const char *path;
    const char *top;             /* --top, or NULL */
    const char *const *settings; /* each --set as "NAME=VALUE", then NULL; or NULL */
    bool allow_open;             /* a top-level parameter with no setting stays open, and is not an error */
    bool allow_live;             /* one that is marked live may change as the program runs, and is not ordinary */
} LoadOptions;

/* A file that the compilation read: the program, an import or an array's numbers. */
typedef struct {
    const char *path;   /* as opened, so it may be relative to the current directory */
    const char *sha256; /* of the bytes that were read, in hex */
} Dependency;

/* Returns NULL, having reported why, if the program is in error. Adds each file that it reads to `dependencies`. */
Program *streamit_load(Arena *arena, Diags *diags, const LoadOptions *options, GPtrArray *dependencies);

#endif
