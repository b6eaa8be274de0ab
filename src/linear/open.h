/* open.h: linear filters whose coefficients are not known until run time, because they are open or live.
 *
 * The algebra that other linear filters get from the compiler, these get from the program's setup code. */
#ifndef WEIR_LINEAR_OPEN_H
#define WEIR_LINEAR_OPEN_H

#include "kernel/trace.h"
#include "linear/outlook.h"
#include "stream/target.h"

/* Returns a new tree, in which each filter that a live parameter reaches fires at the same moments. `setup` gets the
 * code that fills its tables. */
Stream *optimise_open(Arena *arena, const Target *target, Stream *top, Block *setup);

/* Whether it is a filter whose `work` reads an open or a live number. */
bool has_open_numbers(const Stream *stream);
/* In these two, `effort` is what the whole program may still spend. */
/* Whether it is a linear filter without memory, and has open coefficients. */
bool is_open_gain(Arena *arena, const Stream *stream, int64_t *effort);
/* An FFT routine in place of a FIR with open taps, if that would be the faster; otherwise `stream`. */
Stream *open_fir_by_fft(Arena *arena, const Target *target, Stream *stream, Sequel sequel, int64_t *effort);

/* As tune_fir, but a routine with live taps forgets what it has made of them when they change. */
const Routine *tune_open_fir(Arena *arena, const Target *target, const Trace *trace, const Phase *work);

#endif
