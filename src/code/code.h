/* code.h: sequential code for one machine. Lowering makes it, passes reshape it, and the scheduler turns it into moves.
 *
 * Every value is a 32-bit word, held in a variable that may be assigned many times. Every operation is one that the
 * machine has, and every constant is one that its immediates can give. Data has its final addresses.
 *
 * A block is entered only at its top, and may be left by a guarded jump anywhere. It is also the scheduler's region, so
 * passes grow hot blocks by if-conversion, tail duplication and unrolling.
 *
 * The scheduler knows nothing of a stack. It keeps what does not fit in registers at fixed addresses, so no variable
 * may be live across a call that can come back into its function: the code itself saves those on the stack. */
#ifndef WEIR_CODE_CODE_H
#define WEIR_CODE_CODE_H

#include "machine/machine.h"

typedef struct CodeBlock CodeBlock;
typedef struct Subroutine Subroutine;

/* The start of memory 0. The program's own data begins at LOW_MEMORY_END, so a null pointer leads to none of it. */
enum {
    HOST_CALL_ADDRESS = 4,      /* a word stored here calls the host; see runtime/tta/host_calls.h */
    HEAP_START_ADDRESS = 8,     /* a word that starts as the first address past everything static; sbrk moves it up */
    STACK_POINTER_ADDRESS = 12, /* a word that holds the lowest address of the stack, a multiple of 8 */
    LOW_SLOTS_START = 16,       /* from here, the scheduler's busiest slots, in reach of short immediates */
    LOW_MEMORY_END = 256,
};

/* A line of the user's source. `file` is NULL where there is none. */
typedef struct SourceLine {
    const char *file, *function;
    int line;
    bool in_library;
    const struct SourceLine *inlined_at; /* the call that it was inlined into, or NULL */
} SourceLine;

typedef enum { OPERAND_NONE, OPERAND_VARIABLE, OPERAND_CONSTANT, OPERAND_SUBROUTINE } OperandKind;

typedef struct {
    OperandKind kind;
    uint32_t value; /* the variable's index in its subroutine, the constant, or the subroutine's index in the code */
} Operand;

typedef struct {
    const char *name; /* may be NULL */
    bool is_flag;     /* always 0 or 1, so that a one-bit register can hold it */
    /* The address of a global of the program that lives in this variable, and is passed to and from the subroutines
     * that use it; else 0. Such a variable holds nothing else, and only the scheduler reads or writes the address. */
    uint32_t home;
} Variable;

typedef enum {
    STEP_OPERATE, /* outputs = operation(inputs) */
    STEP_COPY,    /* outputs[0] = inputs[0] */
    STEP_SELECT,  /* outputs[0] = inputs[0] ? inputs[1] : inputs[2], where inputs[0] is 0 or 1 */
    STEP_JUMP,    /* to targets[0] */
    /* These, and an unguarded jump, end a block. */
    STEP_SWITCH, /* to the address inputs[0], which is that of one of `targets`. Only it and its copies lead there */
    STEP_CALL,   /* inputs[0] is the subroutine, and the rest its parameters; then on to targets[0], if it returns */
    STEP_RETURN, /* to the address inputs[0], with the rest as the subroutine's results */
    STEP_STOP,   /* never reached; a simulation that gets here fails */
} StepKind;

/* What a load or a store may touch. */
typedef struct {
    int memory;
    uint64_t objects; /* two accesses in one subroutine can overlap only if these share a bit */
    bool is_volatile; /* kept in order with other volatile accesses and effects, and never speculated */
    bool is_constant; /* a load of what nothing writes */
    int base;         /* accesses with different ones never conflict, by `restrict`; 0 if it is not known */
} Access;

typedef struct {
    StepKind kind;
    const Operation *operation;
    Operand *inputs;
    int *outputs; /* variables */
    CodeBlock **targets;
    int input_count, output_count, target_count;

    /* A variable that is 0 or 1, or NONE. Only on jumps, and on operations with no outputs. */
    int guard;
    bool inverted;
    /* How many of the guarded jumps just before it are never taken when its own guard holds, even if all that is
     * between were run regardless. It may stand in their delay slots. */
    int excludes;

    Access access;
    /* A load or operation by hand that the source might not make. If it would fault it gives 0, and is no error. */
    bool speculative;
    /* It stands for one operation on floats that is done in software, and counts as such when it is run. */
    bool counts_as_float;
    double probability; /* of a guarded jump: that it is taken, once reached */
    double *odds;       /* of a switch: the probability of each target */
    const SourceLine *line;
} Step;

struct CodeBlock {
    int index;         /* in its subroutine's `blocks` */
    GPtrArray *steps;  /* Step */
    double frequency;  /* entries in a run of the program, measured or estimated */
    const char *notes; /* what passes did to it, for `weir explain`: "unrolled 4 times" */
};

struct Subroutine {
    const char *name;
    int index;
    GPtrArray *blocks; /* CodeBlock, in the order of their addresses. Nothing jumps to the first, which is the entry */
    GArray *variables; /* Variable */
    int *parameters;   /* variables, all different */
    int parameter_count, result_count;
    uint32_t *result_homes; /* for each result, the `home` of the global that it is, or 0. NULL if none is one */
    int return_address;     /* the variable that holds it on entry */
    /* It may be called through a pointer, or be in a cycle of calls. All such subroutines take parameters and give
     * results in the same places, so a call may pass more or fewer than they declare; and none of those has a `home`.
     */
    bool is_open;
    const SourceLine *line;
};

/* A word of data that holds the address of code. */
typedef struct {
    int memory;
    uint32_t address;
    Subroutine *subroutine;
    CodeBlock *block; /* the target of a switch, or NULL for the subroutine itself */
} CodeAddress;

/* What a memory holds at reset, from address 0. The rest of it is 0. */
typedef struct {
    uint8_t *bytes;
    uint32_t size;
} Contents;

typedef struct {
    Arena *arena;
    const Machine *machine;
    GPtrArray *subroutines; /* Subroutine. The first runs at reset, has no parameters, and never returns */
    Contents *contents;     /* for each memory; `size` covers all static data, and is a multiple of 16 */
    GArray *code_addresses; /* CodeAddress */
    uint32_t constants_start, constants_end; /* addresses of memory 0 that the program must not write */
    bool calls_host;                         /* otherwise than to exit or to fail */
} Sequential;

static inline Operand variable_operand(int variable) {
    return (Operand){OPERAND_VARIABLE, (uint32_t)variable};
}

static inline Operand constant_operand(uint32_t value) {
    return (Operand){OPERAND_CONSTANT, value};
}

static inline Variable *variable_at(const Subroutine *subroutine, int variable) {
    return &g_array_index(subroutine->variables, Variable, variable);
}

static inline Step *last_step(const CodeBlock *block) {
    return block->steps->pdata[block->steps->len - 1];
}

/* ---- code.c ---- */

Sequential *sequential_new(Arena *arena, const Machine *machine);
/* Each of these appends what it makes. */
Subroutine *subroutine_new(Sequential *code, const char *name);
CodeBlock *block_new(Sequential *code, Subroutine *subroutine);
int variable_new(Subroutine *subroutine, Variable variable);
/* With room for its inputs, outputs and targets, no guard, and an access that may touch anything. */
Step *step_new(Sequential *code, StepKind kind, int inputs, int outputs, int targets);

/* ---- print.c, verify.c ---- */

void code_print(GString *text, const Sequential *code);
/* Aborts, naming the step, if the code breaks a rule of this file. */
void code_verify(const Sequential *code);

#endif
