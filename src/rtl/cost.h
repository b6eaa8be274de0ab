/* cost.h: the area, clock and energy of hardware on a Lattice ECP5, from a model that is fitted to Yosys and nextpnr.
 */
#ifndef WEIR_RTL_COST_H
#define WEIR_RTL_COST_H

#include "rtl/hardware.h"

#include <jansson.h>

typedef struct {
    double luts; /* of four inputs: logic, carry chains and distributed RAM */
    double flip_flops;
    double multipliers; /* of 18 by 18 bits */
    double brams;       /* of 18 kbit, for instructions and data */
    double mhz;
} HardwareCost;

/* What a run did. */
typedef struct {
    double cycles, moves, operations;
} Activity;

HardwareCost hardware_cost(const Hardware *hardware);
double hardware_joules(const Hardware *hardware, Activity activity);
/* Sets the figures of `--stats` in a JSON object. Energy is added to any that it has from other runs. */
void hardware_figures(const Hardware *hardware, Activity activity, json_t *figures);

typedef struct {
    double luts, multipliers;
    double nanoseconds; /* from its inputs to its outputs, with no register between */
} LogicCost;

/* Of the logic of one operation alone, base or defined, without ports. */
LogicCost operation_cost(const Operation *operation);

#endif
