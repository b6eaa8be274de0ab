/* parallelise.h: makes the hot loops of a whole program run on several threads, and says what it did. */
#ifndef WEIR_LOOPS_PARALLELISE_H
#define WEIR_LOOPS_PARALLELISE_H

#include "ir/ir.h"

/* `#pragma weir independent` reaches the IR as this llvm.loop.pipeline.initiationinterval. */
enum { INDEPENDENT_MARK = 31337 };

typedef enum { FORM_SERIAL, FORM_DOALL, FORM_DSWP, FORM_PS_DSWP, FORM_DOACROSS } LoopForm;

typedef struct {
    bool is_parallel, is_pinned, guesses;
    double share;  /* of an iteration's work */
    GArray *lines; /* Loc: one for each source line, in order */
} StageOutline;

/* A strongly connected component of the dependence graph. */
typedef struct {
    int stage;
    bool is_carried; /* an iteration of it waits for the one before */
    double share;
    GArray *lines;      /* Loc */
    GArray *successors; /* int: the components that depend on it */
} ComponentOutline;

/* A Loc has no source unless the module has line tables. */
typedef struct {
    const char *function;
    Loc loc;
    double share; /* of the program's estimated time */
    LoopForm form;
    double speed_up;       /* estimated, on PLANNED_CORES */
    GPtrArray *stages;     /* StageOutline; none for a serial loop */
    GPtrArray *components; /* ComponentOutline, each before its successors; only if asked for */
    GPtrArray *notes;      /* char: clauses on what is private, reduced, checked at entry or guessed */
    const char *why;       /* a clause, for a serial loop */
    Loc from, to;          /* the ends of the dependence that is the cause; or only `from`; or neither */
} LoopOutline;

enum { PLANNED_CORES = 4 };

typedef struct {
    bool explains; /* fill in the lines and the components */
} LoopOptions;

/* The module has been simplified, but not yet vectorised or unrolled; and whatever nothing outside it uses is internal.
 * Returns a LoopOutline for each loop that was considered, the hottest first. Unless all are FORM_SERIAL, the module is
 * left in the same state, and needs runtime/loops. It may have changed either way. */
GPtrArray *loops_parallelise(Arena *arena, LLVMModuleRef module, LoopOptions options);

#endif
