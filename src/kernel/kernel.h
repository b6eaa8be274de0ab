/* kernel.h: one filter instance as code, rates and state. Parameters and `init` have been evaluated.
 *
 * Rates count cells. An item of a tape is a fixed number of cells of one type: two floats for a complex. */
#ifndef WEIR_KERNEL_KERNEL_H
#define WEIR_KERNEL_KERNEL_H

#include "kernel/ir.h"

typedef struct Kernel Kernel;

/* `work` or `prework`.
 *
 * With fixed rates, the body declares its own tape counters, starts them at 0 and CHECKs them against the rates.
 * With dynamic ones it uses the kernel's `popped` and `pushed`, and AWAITs before each use of a tape. A wait may move
 * the tapes and change those two counters to match, so no other variable may keep a position across it. */
typedef struct {
    Loc loc;
    int64_t pop, peek, push; /* peek >= pop. A dynamic rate gives its declared maximum, or else one item */
    bool dynamic_input, dynamic_output;
    bool unbounded_peek; /* it may peek further than `peek` */
    Block body;
} Phase;

/* A message handler, or a function that calls itself and so could not be inlined. A function shares only STATE with
 * its callers, which is how arguments, results and tape counters travel. It never waits. */
typedef struct {
    const char *name;
    Var *message; /* a handler's arguments; its length is their cells. NULL if there are none */
    Block body;
} Procedure;

typedef struct {
    Kernel *kernel;
    int handler; /* index in kernel->handlers */
} Receiver;

/* One place in the code that sends a message. */
typedef struct {
    Loc loc;
    int latency;          /* the upper bound, at which it is delivered */
    int cells;            /* of its arguments */
    GPtrArray *receivers; /* Receiver */
} Send;

struct Kernel {
    const char *name;
    Loc loc;
    Var *input, *output;  /* NULL for a void end */
    Var *popped, *pushed; /* STATE counters, if either phase has a dynamic rate; both phases then AWAIT */
    Phase work;
    Phase *prework;       /* NULL if there is none */
    GPtrArray *handlers;  /* Procedure */
    GPtrArray *functions; /* Procedure */
    GPtrArray *sends;     /* Send */
};

/* An empty kernel with no tapes. */
Kernel *kernel_new(Arena *arena, const char *name, Loc loc);
/* Every block of code in it: work, prework, handlers and functions. */
GPtrArray *kernel_blocks(Arena *arena, Kernel *kernel);
/* Every variable that it mentions, in order of first mention. Sets each one's `slot` to its place in the list. */
GPtrArray *kernel_variables(Arena *arena, Kernel *kernel);
/* That its variables of one storage take. */
int64_t kernel_bytes(Arena *arena, Kernel *kernel, Storage storage);
bool kernel_is_dynamic(const Kernel *kernel);
/* Whether it reads a live variable, so that it matters when it fires. */
bool kernel_is_live(Kernel *kernel);

/* The IR as text, for people and tests. */
void block_print(GString *text, const Block *block, int depth);
void kernel_print(GString *text, Kernel *kernel);
/* NULL if the kernel is well formed; otherwise what is wrong, which is a bug in weir. `given` is a local that is
 * declared for it, or NULL. */
const char *kernel_verify(Arena *arena, Kernel *kernel, Var *given);

#endif
