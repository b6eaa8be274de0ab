/* assembly.h: a scheduled program, as moves. */
#ifndef WEIR_TTA_ASSEMBLY_H
#define WEIR_TTA_ASSEMBLY_H

#include "code/code.h"

typedef enum { TERMINAL_IMMEDIATE, TERMINAL_REGISTER, TERMINAL_PORT } TerminalKind;

/* The source or the destination of a move. */
typedef struct {
    TerminalKind kind;
    int owner;      /* the file or the unit */
    int index;      /* the register or the port */
    int socket;     /* which says what port of a file it is */
    uint32_t value; /* of an immediate, extended */
} Terminal;

/* What is known of a move besides its bits, for errors and reports. */
typedef struct {
    const SourceLine *line; /* may be NULL */
    bool speculative;       /* it triggers a load that the source might not make */
    bool is_slot;           /* it triggers a load or store of the scheduler's own, which may be in low memory */
    bool counts_as_float;   /* as in Step */
} MoveNote;

typedef struct {
    int bus;
    int guard; /* among the bus's guards, or NONE */
    Terminal from, to;
    int operation; /* of the unit, if `to` is its trigger port; else NONE */
    MoveNote note;
} Move;

typedef struct {
    Move *moves; /* by ascending bus */
    int move_count;
    int template; /* or NONE */
    int immediate_register;
    uint32_t immediate; /* extended */
    bool is_stop;       /* the program never gets here. It has no moves, and this is a note and not in its bits */
} Instruction;

/* The instructions of one block. */
typedef struct {
    const Subroutine *subroutine;
    const CodeBlock *block; /* NULL for moves that only put values where the next block wants them */
    uint32_t start, length;
    /* Of a block that jumps to itself: */
    uint32_t loop_start; /* past the prologue, if it is software-pipelined */
    int loop_cycles;     /* a trip; 0 for any other block */
    int stages;          /* trips in flight at once */
    const char *bound;   /* what keeps a trip from being shorter: "the unit 'lsu', busy for 6 cycles" */
    int spills, reloads;
} Stretch;

typedef struct {
    const Sequential *code;
    Instruction *instructions; /* the first runs at reset */
    uint32_t instruction_count;
    Contents *contents; /* for each memory, with the addresses of code and HEAP_START_ADDRESS filled in */
    GArray *stretches; /* Stretch, by ascending address. A subroutine starts at its first, and only the first is at 0 */
} Assembly;

#endif
