/* listing.h: moves, as text for people to read. */
#ifndef WEIR_TTA_LISTING_H
#define WEIR_TTA_LISTING_H

#include "tta/image.h"

/* "?flag.0 r.3 -> alu.in1.add" */
void listing_append_move(GString *text, const Machine *machine, const Move *move);
/* Its moves and its long immediate, on one line, with no line end. */
void listing_append_instruction(GString *text, const Machine *machine, const Instruction *instruction);
/* The whole program, decoded from its bits, for `--emit asm`. */
void listing_append_image(GString *text, const Image *image);

#endif
