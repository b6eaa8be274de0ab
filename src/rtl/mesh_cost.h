/* mesh_cost.h: the area and clock of a mesh: those of its cores by cost.h, and a count of its switches. */
#ifndef WEIR_RTL_MESH_COST_H
#define WEIR_RTL_MESH_COST_H

#include "rtl/cost.h"
#include "rtl/mesh_hardware.h"

/* The clock is the slowest core's. Switches count as AREA_BUSES. `known` may be NULL. */
HardwareCost mesh_cost(const MeshHardware *hardware, UnitCosts *known);

#endif
