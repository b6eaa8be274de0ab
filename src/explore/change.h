/* change.h: one step from a machine to a neighbour, with what it is expected to do to the machine's figures. */
#ifndef WEIR_EXPLORE_CHANGE_H
#define WEIR_EXPLORE_CHANGE_H

#include "explore/catalogue.h"
#include "explore/traffic.h"
#include "rtl/cost.h"

/* Several are made in this order. */
typedef enum {
    CHANGE_PRUNE,           /* `value` cuts of the machine's plan, from number `other` */
    CHANGE_CONNECT,         /* the socket `part` to the bus `other` */
    CHANGE_LOOSEN,          /* connect each socket to `value` more buses, from bus `other` round */
    CHANGE_DROP_OPERATIONS, /* from the unit `part`, or with NONE from all */
    CHANGE_RETIME,          /* `value` more cycles for the operations, `part` for jumps and `other` for guards */
    CHANGE_ADD_OPERATIONS,  /* to the unit `part`, or with NONE to a new one */
    CHANGE_SPLIT_UNIT,      /* the operations go from `part` to a new unit */
    CHANGE_MERGE_UNITS,     /* `part` into `other` */
    CHANGE_COPY_UNIT,       /* `part` */
    CHANGE_REGISTERS,       /* the file `part`, and any like it, get `value` */
    CHANGE_ADD_PORT,        /* to the file `part`; a write port if `value` */
    CHANGE_DROP_PORT,       /* likewise its port `other` */
    CHANGE_COPY_FILE,       /* `part` */
    CHANGE_DROP_FILE,       /* `part`; the hub gets its registers if `value` */
    CHANGE_IMMEDIATE,       /* `value` bits for the bus `part`, or with NONE for all that have a short immediate */
    CHANGE_TEMPLATE,        /* long immediates take the `value` buses that end at `part` */
    CHANGE_ADD_BUS,         /* like `part` */
    CHANGE_DROP_BUS,        /* `part`, whose connections go to `other` */
    CHANGE_INSTRUCTIONS,    /* the instruction memory holds `value` */
} ChangeKind;

typedef enum { CYCLES, MHZ, LUT_COUNT, BRAM_COUNT, MULTIPLIER_COUNT, CONNECTIONS, PORTS, MEASURE_COUNT } Measure;

/* Logarithms, so that the effects of changes add up. */
typedef struct {
    double of[MEASURE_COUNT];
} Measures;

typedef struct {
    ChangeKind kind;
    int part, other, value;
    OperationSet operations;
    uint64_t topics; /* two changes can be made together if these share no bit */
    bool grows;      /* it adds connections that pruning should follow */
    bool refills;    /* all is connected to all afterwards, so that the wiring is planned afresh for what is left */
    Measures effect; /* that on cycles is a guess; the rest are the cost model's */
    double doubt;    /* the standard deviation of that guess */
    guint habit;     /* equal for changes whose guesses are likely to be out in the same way */
    int tries;
    char name[64];
} Change;

/* ---- apply.c ---- */

/* A swept copy, which may be one that cannot run C. `cuts` is the machine's plan. */
Machine *changes_apply(Arena *arena, const Catalogue *catalogue, const Machine *machine, const GArray *cuts,
                       const Change *changes, int count);

/* ---- tidy.c ---- */

/* Names the parts of a swept machine for what they are now, and puts them in order. */
void tidy_machine(Arena *arena, const Catalogue *catalogue, Machine *machine);

/* ---- propose.c ---- */

Measures measures_from(double cycles, HardwareCost cost, const Machine *machine);
/* Change: all that seem worth knowing of. `hardware` is the traffic's machine as it would be built. */
GArray *changes_propose(const Catalogue *catalogue, const CoreTraffic *traffic, const GArray *cuts,
                        const Hardware *hardware);

/* ---- seeds.c ---- */

/* Machine: fully connected ones, from one bus to many, with the operations that the programs want. Each has the
 * memories of `start`, and its own operations. */
GPtrArray *seed_machines(Arena *arena, const Catalogue *catalogue, const Machine *start);
/* Machine: for pruning a fully connected one, copies with half its ports to files of words. */
GPtrArray *halved_machines(Arena *arena, const Machine *start);
/* A machine with every base operation, to see which a program would use. */
Machine *survey_machine(Arena *arena, const Catalogue *catalogue);

#endif
