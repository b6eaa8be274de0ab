/* frame.h: the addresses at which a subroutine keeps what does not fit in registers.
 *
 * They lie above those of everything that it calls, so subroutines that are never active together share them. */
#ifndef WEIR_TTA_FRAME_H
#define WEIR_TTA_FRAME_H

#include "code/code.h"

/* The next free address in low memory, and past the program's data. */
typedef struct {
    uint32_t low, high;
} FrameEnd;

typedef struct {
    FrameEnd end;
    uint32_t *slots;       /* by variable, and then by result; 0 until it is needed */
    const double *weights; /* likewise: how often it is used */
    double busy_weight;    /* from which a slot is worth low memory */
    GArray *spares[2];     /* uint32_t, by whether they are busy */
} Frame;

uint32_t frame_slot(Frame *frame, int variable);
/* The slots for values within a block, which every block may use. */
uint32_t frame_spare(Frame *frame, guint index, double frequency);

#endif
