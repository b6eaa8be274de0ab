/* archive.h: newlib and weir's runtime as bitcode, each compiled on first use and then kept in the cache. */
#ifndef WEIR_IR_ARCHIVE_H
#define WEIR_IR_ARCHIVE_H

#include "base/process.h"

typedef struct {
    const char *name;
    GBytes *bitcode;
    const char **defines, **needs; /* each ends with NULL. What it refers to weakly is not needed */
} Member;

/* Writes the headers to the workspace's include/. Returns the members, the runtime's first; or NULL, having reported
 * why. */
GPtrArray *archives_open(Arena *arena, Diags *diags, const Workspace *workspace);

#endif
