/* cut.h: makes a pipeline of one filter, from its trace and a stage for each Value. Each stage fires once for each
 * firing of the whole, and the Values that a later stage needs travel on a new tape. */
#ifndef WEIR_FUSE_CUT_H
#define WEIR_FUSE_CUT_H

#include "kernel/trace.h"
#include "stream/stream.h"

/* A Value that reads neither input nor state is worked out again wherever it is needed. */
enum { ANY_STAGE = INT32_MAX };

typedef struct {
    const Trace *trace;
    const int *uses;
    int first, last;    /* stages; the first reads the input, and the last pushes */
    int *stages;        /* by Value id */
    int *update_stages; /* by update */
    int *last_use;      /* by Value id */
} Cut;

/* The caller fills in `stages` and `update_stages`, and then calls `cut_find_uses`. */
Cut cut_new(Arena *arena, const Trace *trace, int first, int last);
/* The latest stage of a Value's operands, or `least`. ANY_STAGE counts as earlier than all. */
int cut_latest_operand(const Cut *cut, const Expr *value, int least);
void cut_find_uses(Cut *cut);
/* The Values that leave `stage` for a later one. */
GPtrArray *cut_crossing(Arena *arena, const Cut *cut, int stage);
/* `role` goes in brackets after the filter's name. */
Stream *cut_stage(Arena *arena, const Stream *filter, const Cut *cut, int stage, const char *role);

#endif
