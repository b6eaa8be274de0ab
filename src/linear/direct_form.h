/* direct_form.h: a linear system as the code of an ordinary filter, which fusion and the vectoriser then take on. */
#ifndef WEIR_LINEAR_DIRECT_FORM_H
#define WEIR_LINEAR_DIRECT_FORM_H

#include "linear/window.h"
#include "stream/target.h"

/* A kernel with the tapes and the name of `like` and the window's rates, and no code yet. */
Kernel *direct_kernel(Arena *arena, const Window *window, const Stream *like);
/* Gives it straight code, without zeros and ones, in which terms of equal size share a multiplication. */
void write_straight(Arena *arena, const Window *window, Kernel *kernel);
/* Gives it a loop over a table of taps. Returns false if there are states, or taps that are not evenly spaced. */
bool write_looped(Arena *arena, const Target *target, const Window *window, Kernel *kernel);

#endif
