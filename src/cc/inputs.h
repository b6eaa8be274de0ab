/* inputs.h: the objects and libraries that a link really used, from the linker's trace. */
#ifndef WEIR_CC_INPUTS_H
#define WEIR_CC_INPUTS_H

#include "cc/object.h"

typedef struct {
    const char *name; /* its path, or "archive(member)" */
    Object *object;
    bool is_member;
    bool is_system; /* a member of the C library or of the compiler's */
    bool is_merged; /* its code is in the whole program's module */
} Input;

typedef struct {
    GPtrArray *objects;   /* Input, in the order of loading */
    GPtrArray *libraries; /* Input: the shared ones, but for the C library's and the compiler's */
    bool has_other_text;  /* the linker printed more than its trace */
    const char *unknown;  /* the name of an input whose symbols cannot be told, or NULL */
} Inputs;

/* `takes_whole_archives` tells which of several members with one name came first. */
const Inputs *inputs_read(Arena *arena, const char *trace, bool takes_whole_archives);

#endif
