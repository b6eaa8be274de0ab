/* cost.h: the area, clock and energy of hardware on a Lattice ECP5, from a model that is fitted to Yosys and nextpnr.
 */
#ifndef WEIR_RTL_COST_H
#define WEIR_RTL_COST_H

#include "rtl/hardware.h"

#include <jansson.h>

typedef enum { AREA_CONTROL, AREA_BUSES, AREA_FILES, AREA_UNITS, AREA_MEMORIES, HARDWARE_PARTS } HardwarePart;

typedef struct {
    double luts; /* of four inputs: logic, carry chains and distributed RAM */
    double flip_flops;
    double multipliers; /* of 18 by 18 bits */
    double brams;       /* of 18 kbit, for instructions and data */
    double mhz;
    double part_luts[HARDWARE_PARTS];
    const char *path_from, *path_to; /* the parts at the ends of the path that sets the clock */
} HardwareCost;

/* What a run did. */
typedef struct {
    double cycles, moves, operations;
} Activity;

/* Remembers the costs of units, which take most of the time, for one thread. An operation is known by its name. */
typedef GHashTable UnitCosts;

UnitCosts *unit_costs_new(Arena *arena);

HardwareCost hardware_cost(const Hardware *hardware);
HardwareCost hardware_cost_with(const Hardware *hardware, UnitCosts *known);
double hardware_joules(const Hardware *hardware, Activity activity);
/* Sets the figures of `--stats` in a JSON object. Energy is added to any that it has from other runs. */
void cost_figures(HardwareCost cost, double joules, json_t *figures);
void hardware_figures(const Hardware *hardware, Activity activity, json_t *figures);
/* Sets the counts behind those figures, which bench/fit_costs.py weighs. */
void hardware_cost_terms(const Hardware *hardware, Activity activity, json_t *figures);

typedef struct {
    double luts, multipliers;
    double nanoseconds; /* from its inputs to its outputs, with no register between */
} LogicCost;

/* Of the logic of one operation alone, base or defined, without ports. */
LogicCost operation_cost(const Operation *operation);

#endif
