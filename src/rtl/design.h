/* design.h: all the files of a processor in Verilog. */
#ifndef WEIR_RTL_DESIGN_H
#define WEIR_RTL_DESIGN_H

#include "rtl/hardware.h"

typedef struct {
    GPtrArray *files;      /* Source, whose path is within the design's folder */
    const char *processor; /* the module that a host drives */
    const char *top;       /* the one that needs no host. NULL if the hardware has no image */
} Design;

/* An input or an output of a stream program. */
typedef struct {
    const char *description;
    size_t item_words;
} DesignPort;

typedef struct {
    GArray *inputs, *outputs, *prints; /* DesignPort */
} StreamLayout;

/* A line of Verilog comment for each port. */
const char *design_port_remarks(Arena *arena, const StreamLayout *streams);

/* With an image, there are also the memories' contents, the top module, and a test bench in sim/. Returns NULL, having
 * reported why. */
const Design *design_new(Arena *arena, Diags *diags, const Hardware *hardware);
/* Likewise, for an image of a stream program, whose top module takes and gives bare items. */
const Design *design_for_streams(Arena *arena, Diags *diags, const Hardware *hardware, const StreamLayout *streams);

#endif
