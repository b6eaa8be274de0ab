/* routine.h: a filter whose code is a tuned template from runtime/, and not a kernel.
 *
 * The generated C calls the template with constant arguments, so the C compiler specialises it. The template gets a
 * `weir_block` (runtime/block.h) and does all that the cells in it allow. */
#ifndef WEIR_STREAM_ROUTINE_H
#define WEIR_STREAM_ROUTINE_H

#include "stream/stream.h"

struct Routine {
    const char *form;         /* for `weir explain`: "a register-blocked FIR of 64 taps" */
    const char *runtime_file; /* the header that holds the template; what it includes from runtime/ comes with it */
    /* A C statement, in which `block` is the `weir_block *` and $0, $1... point to the tables. Routines whose calls
     * read the same share their code. */
    const char *call;
    GPtrArray *tables;       /* Var: TABLE or OPEN arrays, aligned to a vector in the generated C */
    int64_t pop, peek, push; /* given `peek` cells and room for `push`, it always makes progress */
    int64_t batch;           /* firings a call at which it reaches full speed */
    int64_t slack;           /* cells past the end of the input and of the room that it may read and write */
    int64_t state_bytes;     /* zeroed at the start, aligned to a vector */
    int64_t scratch_bytes;   /* aligned to a vector, and shared with other filters */
    bool fickle;             /* its bits depend on the sizes of calls */
    /* Once the first `progress_bytes` of its state are zeroed, a call gives the same bits whatever calls came before.
     * If it is fickle, that holds for multiples of `batch` firings. Threads may then share its work. */
    bool windowed;
    int64_t progress_bytes;
    const double *plain_taps; /* as `fir_plain_taps` gives them, if it is a direct FIR; otherwise NULL */
    double cycles, flops;     /* estimates for one firing */
};

#endif
