/* source.h: reads the text files that a compilation depends on. */
#ifndef WEIR_STREAMIT_SOURCE_H
#define WEIR_STREAMIT_SOURCE_H

#include "streamit/streamit.h"

/* What each stage of the front end is given. */
typedef struct {
    Arena *arena;
    Diags *diags;
    GPtrArray *dependencies; /* Dependency */
} Loader;

/* The file as UTF-8 with \n line ends. If it cannot be read or has more than `max_bytes`, reports that at `loc` and
 * returns NULL. */
const Source *source_read(const Loader *loader, const char *path, size_t max_bytes, Loc loc);
/* Each file of the standard library in turn, and then NULL. `cursor` starts at 0. */
const Source *source_of_library(Arena *arena, size_t *cursor);
bool loc_in_library(Loc loc);

#endif
