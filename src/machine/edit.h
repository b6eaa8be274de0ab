/* edit.h: making a smaller machine from another: copy it, strike parts out, and sweep up.
 *
 * Striking out moves nothing, so indices hold until the sweep. To strike out
 *   a connection    clear its bit in Socket.buses        an operation   set UnitOperation.operation to NULL
 *   a guard         set BusGuard.file to NONE            a template     set Template.file to NONE
 *   registers       lower RegisterFile.size, to 0 for the whole file
 * Any width or latency may be changed in place too. Nothing here checks that the result can run C: machine_reread does.
 */
#ifndef WEIR_MACHINE_EDIT_H
#define WEIR_MACHINE_EDIT_H

#include "machine/machine.h"

/* For each old index the new one, or NONE. */
typedef struct {
    int *buses, *sockets, *files, *templates, *units;
    int **guards;              /* by old bus */
    int **ports, **operations; /* by old unit */
} Renumbering;

/* It shares only names and Operations with the original. */
Machine *machine_copy(Arena *arena, const Machine *machine);

void machine_strike_bus(Machine *machine, int bus);
void machine_strike_unit(Machine *machine, int unit);

/* Removes what was struck out, and then what is left with no use:
 *   - a unit with no operation, and a unit's port that none of its operations binds;
 *   - a file's port with no bus; a file with no port to read it and no guard; an immediate file with no template;
 *   - a guard on a register that has gone, and a template of a file that has;
 *   - a socket with no port, a bus with no socket, and a defined operation that no unit has.
 * The control unit, the return-address file, triggers and memories always stay, and so does a port with no bus if an
 * operation binds it. A template keeps its width when it loses a bus. */
Renumbering machine_sweep(Arena *arena, Machine *machine);

/* As machine_to_json, but for people to read. It has no name, and so takes that of its file. */
const char *machine_describe(Arena *arena, const Machine *machine);
/* The machine as a reader would get it from `text`, which describes it so; or NULL if it would be refused. */
const Machine *machine_reread(Arena *arena, const Machine *machine, const char **text);

/* The defined operation of that name, or NULL. */
const Operation *machine_custom_operation(const Machine *machine, const char *name);
/* Pairs of a socket and a bus. */
int machine_connections(const Machine *machine);
/* For reading and for writing, of the general files of words. */
int machine_register_ports(const Machine *machine);

#endif
