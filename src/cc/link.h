/* link.h: links a program as it is, and then again with its loops parallelised. */
#ifndef WEIR_CC_LINK_H
#define WEIR_CC_LINK_H

#include "base/process.h"

/* What became of a program's loops. */
typedef struct {
    GPtrArray *loops;       /* LoopOutline; NULL if the program was not analysed */
    const char *why_serial; /* a clause, if something keeps the whole program serial */
} LoopAccount;

/* Runs one of clang's jobs, through an @file if it is long. The rest is as for `workspace_call`. */
int job_run(Arena *arena, const Workspace *workspace, const GPtrArray *job, const char *output, const char *errors);

/* `job` is the linker's. `account` may be NULL. Returns the exit status of the ordinary link. */
int link_program(Arena *arena, const Workspace *workspace, const GPtrArray *job, LoopAccount *account);

#endif
