/* machine.h: a transport-triggered processor, as the compiler, the simulator and the hardware all see it.
 *
 * An instruction holds at most one move for each bus. In a cycle:
 *   1. Every move reads its guard and its source, as they stood when the cycle began.
 *   2. Every move whose guard holds writes its destination, cut to the narrowest of the bus and the destination.
 *      A long immediate is written too.
 *   3. Triggered operations read their unit's input ports, with this cycle's writes. Loads go before stores.
 * A result of latency n can be read n cycles after its trigger, and stays in its port until the next one comes. Input
 * ports keep their values too. A stall freezes the whole core, so no schedule can see one.
 *
 * The rules, which hold whatever the guards are: an input socket takes one move a cycle, and an output socket carries
 * one source, to any number of buses; a register is written once a cycle; two results never reach a port together; and
 * a unit's input ports are not written in the `interval - 1` cycles after a trigger.
 *
 * A jump or call in cycle t takes effect in cycle t + delay_slots + 1. One may stand in the delay slots of another, if
 * their guards never both hold. A call writes the address after its delay slots to the return-address register. */
#ifndef WEIR_MACHINE_MACHINE_H
#define WEIR_MACHINE_MACHINE_H

#include "base/diag.h"
#include "machine/operation.h"

enum {
    MAX_BUSES = 64,
    MAX_UNITS = 64,
    MAX_UNIT_PORTS = 16,
    MAX_FILES = 32,
    MAX_FILE_PORTS = 16,  /* for reading, and as many for writing */
    MAX_REGISTERS = 1024, /* in all files together */
    MAX_LATENCY = 40,     /* also of an interval */
    MAX_DELAY_SLOTS = 7,
    MAX_GUARD_LATENCY = 4,
    MAX_BUS_GUARDS = 254,
    MAX_TEMPLATES = 63,
    MAX_MEMORIES = 16,
    MAX_MEMORY_BYTES = 1 << 30,
    MEMORY_GRAIN = 16, /* the size of a memory is a multiple of this */
    MAX_INSTRUCTIONS = 1 << 30,
    MAX_CUSTOM_OPERATIONS = 1024,
    NONE = -1, /* in place of any index */
};

typedef uint64_t BusSet; /* bit i is bus i */

/* Joins ports to buses, in one direction. Several ports may share one. */
typedef struct {
    const char *name;
    bool is_input; /* it takes values from the buses */
    BusSet buses;
} Socket;

/* True when the lowest bit of a register is set, or if `inverted` when it is clear. */
typedef struct {
    int file, index;
    bool inverted;
} BusGuard;

/* Any bus can move without a guard. */
typedef struct {
    const char *name;
    int bits;
    int immediate_bits; /* of a short immediate; 0 for none */
    bool immediate_signed;
    BusGuard *guards;
    int guard_count;
} Bus;

typedef enum {
    FILE_GENERAL,
    FILE_IMMEDIATE,      /* written only by long immediates, which are readable in the next cycle */
    FILE_RETURN_ADDRESS, /* one register, which a call writes as a move in the same cycle would */
} FileKind;

extern const char *const file_kind_names[3];

typedef struct {
    const char *name;
    FileKind kind;
    int size, bits;
    int reads[MAX_FILE_PORTS], read_count;   /* the socket of each port */
    int writes[MAX_FILE_PORTS], write_count; /* likewise */
    int guard_latency;                       /* a write in cycle t is seen by guards from t + this; at least 1 */
    bool is_signed;                          /* FILE_IMMEDIATE: how a shorter template is extended */
} RegisterFile;

/* A kind of instruction that gives up the moves of some buses, to write a register of an immediate file. */
typedef struct {
    const char *name;
    int file, bits;
    BusSet buses;
} Template;

/* An input or an output, as its socket is. */
typedef struct {
    const char *name;
    int bits, socket;
} Port;

/* An operation as one unit carries it out. Exactly one input is bound to the unit's trigger port, unless it has no
 * inputs: then the value moved there is ignored. */
typedef struct {
    const Operation *operation;
    int inputs[MAX_OPERATION_INPUTS], outputs[MAX_OPERATION_OUTPUTS]; /* ports of the unit */
    int latencies[MAX_OPERATION_OUTPUTS];                             /* at least 1 */
    int interval;                                                     /* 1 if it is pipelined */
} UnitOperation;

typedef struct {
    const char *name;
    Port *ports;
    int port_count, trigger;
    UnitOperation *operations;
    int operation_count;
    int memory;      /* that its loads and stores reach, or NONE */
    int channel;     /* that its `send` and `receive` use */
    int state_words; /* of its custom operations */
} FunctionUnit;

/* A direct-mapped cache in front of a memory. A miss stalls the core. `lines` is 0 for none. */
typedef struct {
    int lines, line_bytes, miss_cycles;
} MemoryCache;

/* Little-endian bytes, from address 0. Memory 0 holds the program's data and stack. C reaches another through
 * __attribute__((address_space(N))), where N is its index. */
typedef struct {
    const char *name;
    uint64_t bytes;
    MemoryCache cache;
} Memory;

typedef struct {
    const char *name;
    Bus *buses;
    Socket *sockets;
    RegisterFile *files;
    Template *templates;
    FunctionUnit *units;
    Memory *memories;
    const Operation **custom_operations;
    int bus_count, socket_count, file_count, template_count, unit_count, memory_count, custom_operation_count;
    int control;        /* the unit with `jump` and `call` */
    int return_address; /* the file */
    int delay_slots;
    uint32_t instructions; /* that the instruction memory holds */
    BusSet isolated_buses; /* from which no path takes a word to the general registers */
    GPtrArray *notes;      /* char: what the description has that weir leaves unused */
} Machine;

/* `target` is the name of a shipped machine, or the path of a .json or .adf file. Returns NULL, having reported why,
 * if it cannot be read or could run no program. */
const Machine *machine_load(Arena *arena, Diags *diags, const char *target);
/* The same for the text of a description, which is an OpenASIP one if its path ends in .adf. */
const Machine *machine_parse(Arena *arena, Diags *diags, const Source *source);
/* A description in JSON that gives the same machine, but for its notes and the names of sockets that are not shared. */
const char *machine_to_json(Arena *arena, const Machine *machine);

/* How a unit carries out a base operation, or NULL. */
const UnitOperation *machine_unit_operation(const FunctionUnit *unit, Opcode code);
/* The least latency of a base operation on any unit; 1 if it has no result, and 0 if no unit has it. */
int machine_latency(const Machine *machine, Opcode code);
/* Whether a unit has that load or store for that memory. */
bool machine_memory_has(const Machine *machine, int memory, Opcode code);
/* The first unit with an operation that uses a network of a mesh, or NULL. */
const FunctionUnit *network_unit(const Machine *machine);
bool machine_has_cache(const Machine *machine);
/* Whether a long immediate can give `value`; and whether a short or a long one can. */
bool machine_has_long_immediate(const Machine *machine, uint32_t value);
bool machine_has_immediate(const Machine *machine, uint32_t value);

static inline BusSet machine_all_buses(const Machine *machine) {
    return UINT64_MAX >> (MAX_BUSES - machine->bus_count);
}

/* Whether `value` is `bits` bits, extended. */
static inline bool immediate_fits(uint32_t value, int bits, bool is_signed) {
    if (bits <= 0 || bits >= 32)
        return bits > 0;
    return (value + (is_signed ? 1U << (bits - 1) : 0)) >> bits == 0;
}

/* A copy whose first memory has another size. */
const Machine *machine_with_memory(Arena *arena, const Machine *machine, uint64_t bytes);

#endif
