/* speech.h: turns the numbers that a machine sends into a program's prints and errors. */
#ifndef WEIR_DRIVER_SPEECH_H
#define WEIR_DRIVER_SPEECH_H

#include "emit/emit.h"
#include "graph.h"

/* Without `numbers`, its values are constants. Returns whether the host wants more. */
bool pass_print(const weir_io *io, const InitPrint *print, const char *numbers);
const char *word_error(Arena *arena, const weir_node_status *status, const char *position);

#endif
