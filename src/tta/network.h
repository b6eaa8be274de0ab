/* network.h: a machine as the scheduler sees it: places that hold values, and the ways between them. */
#ifndef WEIR_TTA_NETWORK_H
#define WEIR_TTA_NETWORK_H

#include "base/bits.h"
#include "machine/machine.h"

/* A port's way onto or off the buses. */
typedef struct {
    int socket;
    BusSet buses;
    bool is_contended; /* two moves in a cycle could want different things of it */
} Tap;

typedef enum { PLACE_REGISTERS, PLACE_IMMEDIATES, PLACE_RETURN_ADDRESS, PLACE_RESULT, PLACE_OPERAND } PlaceKind;

/* A register file, or a port of a unit. Each of its words is a cell; those of files are numbered first. */
typedef struct {
    PlaceKind kind;
    int owner, port; /* the file; or the unit and its port */
    int first_cell, cell_count;
    Tap *reads, *writes;
    int read_count, write_count;
    BusSet buses_out, buses_in;
    bool is_uniform; /* each of its taps has all of those */
    bool relays;     /* it is the output of a Relay, so no result may wait in it */
    bool is_narrow;  /* registers that hold only flags */
} Place;

/* One unit's way to carry out an operation. */
typedef struct {
    int unit, index;
    const UnitOperation *operation;
    const Place *ports; /* the unit's */
    const Place *trigger;
    int tail; /* cycles from its trigger until it can no longer disturb another block's use of the unit */
} Way;

/* A unit that passes a value on by combining it with 0, where no register file joins two places. */
typedef struct {
    const Way *way;
    const Place *input, *zero, *output;
} Relay;

typedef struct {
    const Machine *machine;
    Place *places; /* by file, and then the units' ports */
    int place_count, cell_count, file_cell_count;
    const Place **place_of; /* by cell */
    GPtrArray *files;       /* Place: the general ones */
    GArray *relays;         /* Relay; empty if the files join everything */
    GHashTable *ways;       /* Operation to a GPtrArray of Way */

    bool *is_general; /* by cell: it may hold any variable */
    int registers;    /* how many do */
    int return_cell;
    bool is_direct; /* it has one file of words, and one move joins any two places */
    bool is_sparse; /* some values must pass through a register on their way */

    const Place *guards;   /* the file whose registers guard moves */
    bool *is_guard;        /* by cell */
    BusSet guard_buses[2]; /* by whether the guard is inverted */
    int guard_lag;         /* cycles by which a guard sees a register later than a move does */

    bool can_select; /* by a guarded move */

    BusSet word_buses, template_buses;
    BusSet joint_template_buses; /* of the templates that take more than one */
    int bus_costs[MAX_BUSES];    /* higher for those that more moves could want */
} Network;

const Network *network_new(Arena *arena, const Machine *machine);
/* Way. The machine must have the operation. */
const GPtrArray *network_ways(const Network *network, const Operation *operation);
/* The least latency of its result `output`. */
int network_latency(const Network *network, const Operation *operation, int output);
/* The buses whose short immediates can give `value`. */
BusSet network_immediate_buses(const Network *network, uint32_t value);

#endif
