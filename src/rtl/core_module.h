/* core_module.h: the Verilog of a core: all of a processor but its memories. */
#ifndef WEIR_RTL_CORE_MODULE_H
#define WEIR_RTL_CORE_MODULE_H

#include "rtl/hardware.h"
#include "rtl/unit.h"

/* What the modules of one design know of each other. */
typedef struct {
    Arena *arena;
    const Hardware *hardware;
    const char *core, *processor, *rom; /* the names of modules */
    const char **unit_names;            /* likewise, by unit */
    const UnitModule **units;           /* NULL for the control unit */
    GHashTable *library;                /* char: the embedded files that are needed */
} DesignParts;

/* The core has these ports, besides `clk`, `reset` and `run`:
 *
 *   started              the pipeline has filled since reset
 *   instruction_address  of a synchronous memory, which is read when `run` is 1 and gives `instruction`
 *   console_, in_, out_  valid, ready and data; and `waiting`, which must make `run` 0
 *   memoryN_             read, write, address, write_data and read_data, as in unit.h: a vector of all its units' */
const char *core_module(const DesignParts *parts);

/* How many units reach a memory. */
int memory_port_count(const Machine *machine, int memory);
int hardware_address_bits(const Hardware *hardware);
/* The cycles from an instruction's address to its moves. */
int hardware_fetch_stages(const Hardware *hardware);
/* How many bits of a file's registers are built, and whether in distributed RAM or in flip-flops. */
int hardware_file_bits(const Hardware *hardware, int index);
bool hardware_file_is_ram(const Hardware *hardware, int file);

/* processor.c: the core with its memories, its caches, and ports for loading and for a host. The files that fill the
 * memories are named, unless the hardware has no image. */
const char *processor_module(const DesignParts *parts);
const char *instructions_file_name(const DesignParts *parts);
/* With `zeros`, that of the further banks of a memory that several units reach. */
const char *memory_file_name(const DesignParts *parts, int memory, bool zeros);

typedef struct {
    const char *name;
    Opcode operation; /* after which a unit's ports are named */
    int bits;
    bool is_input;
} StreamPort;

/* Every core has those to the host. The rest are get0, put0, get1 and put1, if it has those operations. */
enum { HOST_STREAM_PORTS = 3, STREAM_PORTS = 7 };
extern const StreamPort stream_ports[STREAM_PORTS];

static inline int stream_port_count(const Machine *machine) {
    return network_unit(machine) ? STREAM_PORTS : HOST_STREAM_PORTS;
}

typedef struct {
    const char *name;
    int bits; /* for each unit */
} MemorySignal;

/* The last is the only one that the core takes. */
enum { MEMORY_SIGNALS = 5 };
extern const MemorySignal memory_signals[MEMORY_SIGNALS];

#endif
