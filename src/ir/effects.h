/* effects.h: what an instruction of a program that runs on the host does, with all that it calls. */
#ifndef WEIR_IR_EFFECTS_H
#define WEIR_IR_EFFECTS_H

#include "ir/alias.h"

typedef enum {
    /* Anything at all: unknown code, longjmp, threads, atomics, fences, assembly, the stack pointer, a dynamic alloca,
     * floating-point modes; or exit, if something is registered to run then. The accesses are then incomplete. */
    EFFECT_UNKNOWN = 1 << 0,
    EFFECT_ENDS = 1 << 1,   /* it may end the process */
    EFFECT_INPUT = 1 << 2,  /* it uses a stream that is open only for reading */
    EFFECT_OUTPUT = 1 << 3, /* it writes or flushes a stream */
    /* It keeps its order with these three and its like: volatile accesses, clocks, opening files, system calls. */
    EFFECT_WORLD = 1 << 4,
    EFFECT_RANDOM = 1 << 5, /* the hidden state of rand, drand48 or strtok */
    EFFECT_HEAP = 1 << 6,   /* it allocates or frees a block that is not a temporary */
    /* It allocates or frees a temporary, whose address is only used to reach it, so that no order can show. */
    EFFECT_TEMPORARY = 1 << 7,
    EFFECT_SETS_ERRNO = 1 << 8,
    EFFECT_USES_ERRNO = 1 << 9, /* it reads it, or takes its address */
    EFFECT_THREAD = 1 << 10,    /* it takes the address of a thread-local variable */
    /* It is a call that, on wild arguments, could write outside the locals of its callees and the memory of its
     * `accesses` with `bytes`, or jump anywhere; or one that may not be left by a jump from a signal handler. */
    EFFECT_FRAGILE = 1 << 11,
} EffectTrait;

typedef struct {
    /* The instruction's operand from which the address is derived by offsets, or NULL if it is reached another way. */
    LLVMValueRef pointer;
    LLVMValueRef bytes; /* an integer: it touches at most so many from `pointer` on. NULL if unknown */
    ObjectSet objects;
    LLVMValueRef tag; /* its !tbaa, or NULL for any type */
    bool writes;      /* or else it reads. Freeing a block writes it */
    bool is_certain;  /* it writes each of the `bytes`, whenever it returns */
} Access;

typedef struct {
    GArray *accesses; /* Access. Those of the callees' own locals and temporaries, and of constants, are left out */
    unsigned traits;
    LLVMValueRef culprit; /* the instruction, perhaps in a callee, that gave it EFFECT_UNKNOWN */
    bool keeps_pointers;  /* it is a call that may store, return or compare an address derived from an operand */
    /* Of a direct call of the library with EFFECT_INPUT or EFFECT_OUTPUT. */
    bool is_stream_call;
    LLVMValueRef stream;     /* NULL for stdin or stdout by implication */
    LLVMValueRef factors[2]; /* a read takes at most the product of those that are not NULL; unknown if both are */
    int delimiter;           /* after which a read stops, or EOF */
} Effects;

typedef struct EffectFinder EffectFinder;

/* All that is not internal is in sight of unknown code. Returns NULL if the analysis would take much longer than
 * compiling the module does. Summaries of functions are made when first asked for. */
EffectFinder *effect_finder_new(Arena *arena, LLVMModuleRef module);
/* For an instruction that was in the module then, while it and the functions that it may call are as they were. The
 * answer stays valid when the module changes. */
const Effects *effects_of(EffectFinder *finder, LLVMValueRef instruction);
Aliases *effect_aliases(const EffectFinder *finder);

/* Whether a call may store, return or compare an address derived from that argument. */
bool call_keeps_argument(EffectFinder *finder, LLVMValueRef call, unsigned index);

/* By their objects and their types alone. */
bool accesses_may_meet(const Access *first, const Access *second);
/* Whether it is a call of malloc or the like, whose result is new memory each time. */
bool is_fresh_allocation(LLVMValueRef instruction);
bool function_is_recursive(EffectFinder *finder, LLVMValueRef function);

/* Why no loop of the program may run in parallel, as a clause; or NULL. `culprit` gets the instruction. */
const char *program_obstacle(EffectFinder *finder, LLVMValueRef *culprit);
/* Whether it calls pthread_exit, unshare or the like, which other threads of the process would upset. */
bool program_minds_threads(EffectFinder *finder);

/* For a call with EFFECT_OUTPUT: whether all that it does is append to its stream or flush it, and its result is
 * unused. */
bool output_can_be_redirected(LLVMValueRef call);
/* Replaces such a call, or a copy of one, by one that writes the same bytes to `stream`. */
void output_redirect(LLVMValueRef call, LLVMValueRef stream);

#endif
