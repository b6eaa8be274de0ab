/* rom.h: the program of a frozen core, compressed. Each part of an instruction is stored without the bits that never
 * change, or as an index into a table of its values. */
#ifndef WEIR_RTL_ROM_H
#define WEIR_RTL_ROM_H

#include "rtl/hardware.h"

typedef struct {
    BitField field;   /* of the instruction */
    BitField stored;  /* of the stored word */
    uint64_t varying; /* the bits of the field that differ between instructions */
    uint64_t first;   /* its value in the first instruction */
    GArray *table;    /* uint64_t: its values, ascending; or NULL if the varying bits are stored themselves */
} RomPart;

struct Rom {
    const Image *image;
    GArray *parts; /* RomPart, from the lowest bit */
    int stored_bits;
    bool in_logic;     /* the stored words are in LUTs, and not in block RAM */
    double logic_bits; /* that LUTs hold: those of the tables, and of the stored words if `in_logic` */
    int index_bits;    /* of the largest table, through which a word passes after it is read; 0 if there is none */
};

const Rom *rom_new(Arena *arena, const Image *image);
/* What is stored of one part of an instruction. */
uint64_t rom_stored_value(const Rom *rom, const RomPart *part, uint32_t address);

/* A module with the ports clk, enable, address and word, which is read as a synchronous memory is. */
const char *rom_module(Arena *arena, const Rom *rom, const char *name, int address_bits);

#endif
