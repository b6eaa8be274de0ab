/* image.h: a program as the bits that a machine runs, with notes beside them for errors and reports. */
#ifndef WEIR_TTA_IMAGE_H
#define WEIR_TTA_IMAGE_H

#include "tta/assembly.h"

typedef struct Encoding Encoding;

typedef struct {
    const Machine *machine;
    const Encoding *encoding;
    int instruction_bits;
    uint32_t instruction_count;
    uint8_t *words;     /* the instructions, each in whole bytes, with its lowest bit first */
    Contents *contents; /* for each memory */

    /* The rest is in no memory of the machine. */
    uint32_t constants_start, constants_end; /* as in Sequential */
    bool uses_free_memory;                   /* it may use a heap or a stack, past its static data */
    bool calls_host;                         /* it may make other host calls than its exit and its faults */
    bool is_frozen;                          /* its machine is cut down to it; see freeze.h */
    MoveNote *notes;                         /* of every move, in order */
    uint32_t *first_note;                    /* for each instruction, and one more */
    bool *stops;                             /* for each instruction */
    GArray *stretches;                       /* Stretch */
} Image;

/* Returns NULL, having reported it, if the program does not fit the machine's memories. Aborts, naming the move, if one
 * has no encoding: its bus does not reach a socket, or its immediate does not fit. Other rules are the simulator's. */
Image *image_encode(Arena *arena, Diags *diags, const Assembly *assembly);
/* Encodes these in place of an image's instructions, for its machine as that now is. */
void image_set_instructions(Arena *arena, Image *image, const Instruction *instructions);

/* Reads an instruction back from its bits, and adds its notes. `instruction->moves` must have room for a move on every
 * bus. Returns false if the bits mean nothing. */
bool image_decode(const Image *image, uint32_t address, Instruction *instruction);

/* The whole image but its machine, for the build cache. The arena owns the bytes. */
GBytes *image_pack(Arena *arena, const Image *image);
/* NULL if the bytes are damaged. Of a stretch's subroutine there is only the name, index and line, and of its block
 * the index, frequency and notes. Pointers that were equal still are. */
Image *image_unpack(Arena *arena, const Machine *machine, GBytes *bytes);

#endif
