/* process.h: running other programs in a temporary folder that never outlives weir, Ctrl-C included. */
#ifndef WEIR_BASE_PROCESS_H
#define WEIR_BASE_PROCESS_H

#include "base/diag.h"

#include <signal.h>

/* Puts off Ctrl-C and other requests to end, so that temporary files can be removed first. Returns the signal mask
 * to give to `interrupts_release`, in which weir dies if one came meanwhile. */
sigset_t interrupts_hold(void);
void interrupts_release(const sigset_t *before);
bool interrupt_is_pending(void);

/* A temporary folder. Interrupts are held while it is open. */
typedef struct Workspace Workspace;

/* Returns NULL, having reported why. */
Workspace *workspace_open(Arena *arena, Diags *diags);
void workspace_close(Workspace *workspace);
const char *workspace_path(const Workspace *workspace, const char *name);

typedef struct {
    bool succeeded;
    const char *output; /* its stdout and stderr */
} ProcessResult;

/* Runs `arguments`, a list of strings, with no input and with the folder as its TMPDIR. An interrupt is passed on to
 * it. Returns NULL if one came; or, having reported why, if it cannot be started. */
const ProcessResult *workspace_run(const Workspace *workspace, const GPtrArray *arguments);
/* The same for a list of such lists, as many at once as there are cores. Returns a result for each. */
const ProcessResult *workspace_run_all(const Workspace *workspace, const GPtrArray *commands);
/* Runs `arguments` on weir's own stdin and other open files. Its stdout and stderr go to the files named, or with NULL
 * to weir's. Returns its exit status; or 1, having reported why unless an interrupt came, if it has none. */
int workspace_call(const Workspace *workspace, const GPtrArray *arguments, const char *output, const char *errors);
/* Calls `work` in a copy of this process, which an interrupt ends at once. Returns whether `work` returned. */
bool workspace_fork(const Workspace *workspace, void (*work)(void *context), void *context);

#endif
