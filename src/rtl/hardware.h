/* hardware.h: what is built for a program: its machine, with memories of the sizes that it needs. */
#ifndef WEIR_RTL_HARDWARE_H
#define WEIR_RTL_HARDWARE_H

#include "tta/encoding.h"

enum {
    /* A memory that is described as no larger than this is taken to be meant for an FPGA, and is built as it is. */
    MOST_KEPT_BYTES = 256 << 10,
    MOST_KEPT_INSTRUCTIONS = 1 << 14,
};

typedef struct Rom Rom;

typedef struct {
    const Machine *machine;
    const Encoding *encoding;
    const Image *image;    /* what its memories hold at the start; NULL if they are to be loaded */
    uint32_t instructions; /* the depth of the instruction memory */
    uint32_t memory_bytes[MAX_MEMORIES];
    const Rom *rom; /* of a frozen core, in place of an instruction memory; else NULL */
} Hardware;

/* A memory that is described as larger than an FPGA's is cut to what the program needs, and the stack starts at its new
 * end. `data_bytes` is the size of the first memory, or 0 for weir to choose. Returns NULL, having reported it, if the
 * program does not fit in that. */
Hardware *hardware_new(Arena *arena, Diags *diags, const Image *image, uint32_t data_bytes);
/* What a program needs of a memory, but for its heap and stack. */
uint32_t hardware_static_bytes(const Image *image, int memory);
/* The sizes that memories are given if they must hold so much. */
uint64_t hardware_depth(uint64_t instructions);
uint64_t hardware_data_bytes(uint64_t bytes);
/* For a simulation that must match the simulator's: the data memories are as described, and all are to be loaded. */
Hardware *hardware_as_described(Arena *arena, const Image *image);

#endif
