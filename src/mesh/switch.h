/* switch.h: writes the programs of the switches. */
#ifndef WEIR_MESH_SWITCH_H
#define WEIR_MESH_SWITCH_H

#include "mesh/order.h"

/* Sets the layout's switches and hops. Returns the steps in the longest program. */
int switches_write(Arena *arena, const Rota *rota, Layout *layout);

#endif
