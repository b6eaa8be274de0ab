/* reader.h: the steps from a description to a checked Machine. Each gives up through `Document.escape`. */
#ifndef WEIR_MACHINE_READER_H
#define WEIR_MACHINE_READER_H

#include "machine/document.h"
#include "machine/machine.h"

enum { MACHINE_FORMAT_VERSION = 1 };

/* A socket with a name, which becomes one of the machine's when a port first uses it. */
typedef struct {
    const char *name;
    BusSet buses;
    int socket; /* or NONE */
} SharedSocket;

typedef struct {
    Document *document;
    Arena *arena;
    Machine *machine;
    SharedSocket *shared;
    int shared_count;
    GPtrArray *state_names; /* char, by word */
    GPtrArray *own_modules, *verilog_files;
} MachineReader;

/* One of the parts that an entry of a list stands for, by its "count". */
typedef struct {
    const char *name;
    Entry entry;
} PartEntry;

/* ---- adf.c ---- */

/* The source, which is an OpenASIP file, as the JSON that says the same. */
Entry translate_adf(Document *document);

/* ---- load.c ---- */

Document *document_new(Arena *arena, Diags *diags, const Source *source);
/* Whether it is meshWxH, with any numbers. */
bool is_mesh_name(const char *target);
bool is_machine_file(const char *target);
/* The text of a shipped machine or of a machine file. Returns NULL, having reported why at `loc`. */
const Source *machine_source(Arena *arena, Diags *diags, const char *target, Loc loc);
/* Reads and checks `root`, or if that is left out, the whole source. Returns NULL, having reported why. */
Machine *machine_of_document(Document *document, Entry root);

/* ---- read.c ---- */

/* Before all else, since a later version may have other keys. */
void check_version(Document *document, Entry root);
const char *read_machine_name(Document *document, Entry root);
Machine *read_machine(Document *document, Entry root);
/* PartEntry, for each part of a list of objects with those `keys`. */
GArray *read_parts(MachineReader *reader, Entry list, const char *keys, int most);
/* A path that the document gives, which is relative to its folder. */
const char *path_beside(const Document *document, const char *path);
/* The "buses" of an object. */
BusSet read_buses_of(MachineReader *reader, Entry object, BusSet fallback);
/* The socket of a port, which is a list of buses, an object with `keys`, or left out. `name` is for a new socket. */
int read_socket(MachineReader *reader, Entry port, const char *keys, Socket fallback);

/* ---- read_units.c, read_definition.c ---- */

void read_units(MachineReader *reader, Entry list);
const Operation *read_definition(MachineReader *reader, PartEntry part);

/* ---- read_own.c ---- */

#define OWN_OPERATION_KEYS                                                                                             \
    "name inputs outputs state function verilog module latency interval luts multipliers nanoseconds"

const Operation *read_own_operation(MachineReader *reader, PartEntry part);
/* Once all operations have been read. */
void check_own_modules(MachineReader *reader);

/* ---- check.c, check_paths.c ---- */

/* How many bits of an operand matter. Inputs count from 0, and outputs follow. Addresses have `address_bits`. */
int operand_bits(const Operation *operation, int operand, int address_bits);
void check_machine(Document *document, const Machine *machine);
/* Also finds the machine's `isolated_buses`. */
void check_paths(Document *document, Machine *machine);

#endif
