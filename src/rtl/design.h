/* design.h: all the files of a processor in Verilog. */
#ifndef WEIR_RTL_DESIGN_H
#define WEIR_RTL_DESIGN_H

#include "rtl/hardware.h"

typedef struct {
    GPtrArray *files;      /* Source, whose path is within the design's folder */
    const char *processor; /* the module that a host drives */
    const char *top;       /* the one that needs no host. NULL if the hardware has no image */
} Design;

/* With an image, there are also the memories' contents, the top module, and a test bench in sim/. Returns NULL, having
 * reported why. */
const Design *design_new(Arena *arena, Diags *diags, const Hardware *hardware);

#endif
