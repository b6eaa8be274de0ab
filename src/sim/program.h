/* program.h: an image as the cycle-exact simulator runs it.
 *
 * The unit of decoding is a run: instructions from some address up to where the next jump takes effect, together with
 * what is in flight at that address. Since that is part of a run's identity, the decoder knows when every result lands
 * and checks every rule, and nothing is queued or checked while cores run. Within a run, moves are only renamings:
 * what is left is an action for each operation, and copies to the registers and ports that end up changed.
 *
 * All of a core's state is one array of cells: registers, ports, values in flight, constants and counters. */
#ifndef WEIR_SIM_PROGRAM_H
#define WEIR_SIM_PROGRAM_H

#include "machine/definition.h"
#include "sim/core.h"

typedef uint32_t Cell;
typedef struct Run Run;
typedef struct CoreAction CoreAction;

/* Cell 0 holds 1. It is the guard of what has none, and any input that is not used. */
enum { ALWAYS = 0, MICRO_GUARD = MAX_OPERATION_INPUTS, MICRO_READS };
/* Marks a value that lives within one run, until it is given a cell. */
#define TEMPORARY 0x80000000U

typedef enum {
    MICRO_COPY,
    MICRO_SELECT, /* input 0 if the guard holds, else input 1 */
    MICRO_PURE,
    /* The rest have effects, if their guards hold. */
    MICRO_COUNT,
    MICRO_ACCESS,
    MICRO_PORT,
    MICRO_CUSTOM,
    MICRO_FAIL,
    MICRO_EXIT,          /* to `target`. If its guard does not hold, what follows it runs */
    MICRO_COMPUTED_EXIT, /* to input 0 */
} MicroKind;

/* One thing that a run does. */
typedef struct {
    MicroKind kind;
    const Operation *operation;
    Cell reads[MICRO_READS], writes[MAX_OPERATION_OUTPUTS];
    bool inverted; /* its guard */
    Cell counter;  /* of the times that its guard held: two cells */
    const Run *run;
    int offset; /* of its instruction in the run */
    int unit;
    MoveNote note;
    bool low_is_meant;  /* its address, if that is a low one, is the compiler's own */
    SimOutcome failure; /* a stop has no cause */
    uint32_t target;
    GBytes *in_flight; /* at the target; interned */
} Micro;

typedef struct {
    Cell to, from;
} CellCopy;

/* `fuel` is the cycles from the start of the current run to the core's deadline. */
#define CORE_ACTION(name) void name(CoreAction *action, uint32_t *cells, Core *core, uint8_t *memory, int64_t fuel)
typedef CORE_ACTION(CoreHandler);

struct CoreAction {
    CoreHandler *run;
    Cell out, a, b, c;
    const Micro *micro; /* of one that has effects */
    CoreAction *next;   /* of an exit, once it has been taken */
};

struct Run {
    uint32_t start, length;
    GBytes *in_flight;
    Run *other; /* at the same address */
    CoreAction *actions;
    Cell exit_counters[2]; /* or 0 */
};

/* A guarded move that must be counted when it is made. */
typedef struct {
    Cell counter;
    uint32_t address;
    int unit;   /* that it triggers, or NONE */
    int floats; /* operations on them */
} CountedMove;

/* A register or a port. */
typedef struct {
    int bits;
    Cell guard_view; /* the cell that guards read, which may lag behind it */
    int guard_latency;
} Holder;

struct CoreProgram {
    Arena *arena;
    const Image *image;
    const Machine *machine;
    Cell first_register[MAX_FILES], first_port[MAX_UNITS], first_state[MAX_UNITS];
    GArray *holders; /* Holder, for the first cells */
    GArray *initial; /* uint32_t: every cell at reset. It grows as runs are decoded */
    GArray *slots;   /* Cell: for what is in flight between runs */
    GArray *scratch; /* Cell: for temporaries */
    GHashTable *constants, *flights;
    Run **runs; /* by address */
    GPtrArray *all_runs;
    GArray *counted;     /* CountedMove */
    struct Known *known; /* the decoder's, for each holder */
};

/* ---- program.c ---- */

Cell program_constant(CoreProgram *program, uint32_t value);
Cell program_counter(CoreProgram *program);
/* Cell number `index` of `slots` or `scratch`. */
Cell program_pooled(CoreProgram *program, GArray *pool, guint index);
GBytes *program_intern(CoreProgram *program, const void *flights, size_t size);
/* Decodes it if need be. */
const Run *program_run(CoreProgram *program, uint32_t address, GBytes *in_flight);
/* Of the move at `address` that triggers `operation`; NULL if there is none. */
const SourceLine *program_line_of(const CoreProgram *program, uint32_t address, const Operation *operation);
/* A line for an instruction that may have none of its own. */
const SourceLine *program_line_near(const CoreProgram *program, uint32_t address);

static inline const Run *program_find_run(const CoreProgram *program, uint32_t address, const GBytes *in_flight) {
    const Run *run = program->runs[address];
    while (run && run->in_flight != in_flight)
        run = run->other;
    return run;
}

/* Only reset leads to address 0. */
static inline bool program_has_target(const CoreProgram *program, uint32_t address) {
    return address != 0 && address < program->image->instruction_count;
}

/* NULL unless the move is a trigger. */
static inline const UnitOperation *triggered_by(const Machine *machine, const Move *move) {
    return move->operation == NONE ? NULL : &machine->units[move->to.owner].operations[move->operation];
}

static inline int move_floats(const Machine *machine, const Move *move) {
    const UnitOperation *triggered = triggered_by(machine, move);
    return move->note.counts_as_float ? 1 : triggered ? operation_floats(triggered->operation) : 0;
}

/* ---- rules.c ---- */

/* The rule that an instruction breaks by itself, or NULL. */
const char *broken_rule(Arena *arena, const Machine *machine, const Instruction *instruction);

/* ---- translate.c ---- */

/* Fills in the rest of a run, from its `start` and `in_flight`. */
void translate_run(CoreProgram *program, Run *run);

/* ---- settle.c ---- */

/* A run as it is translated: each temporary is written once, and nothing else is until `copies` are all made at once.
 */
typedef struct {
    GArray *body, *exits; /* Micro */
    GArray *copies;       /* CellCopy */
    uint32_t temporaries;
} Draft;

/* Leaves the whole run in `body`, in order, and with no temporaries. */
void draft_settle(CoreProgram *program, Draft *draft);

/* ---- actions.c ---- */

CoreAction *actions_new(CoreProgram *program, const GArray *micros);

#endif
