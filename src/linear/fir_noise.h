/* fir_noise.h: predicts how much more a FIR rounds, for the order of its sum, than it does as written. */
#ifndef WEIR_LINEAR_FIR_NOISE_H
#define WEIR_LINEAR_FIR_NOISE_H

#include "linear/fir_form.h"

#include <complex.h>

/* Tones from 0 Hz to half the sample rate, among them all that a stride of up to 16 taps aliases to 0 Hz. */
enum { FIR_TONES = 49 };

/* A partial sum's response to each tone. It starts as zeros. */
typedef struct {
    double complex response[FIR_TONES];
    bool started;
} FirSum;

/* The rounding of one output, in units of the rounding of 1. */
typedef struct {
    const FirOutput *output;
    double complex turns[2 * (FIR_TONES - 1)];
    double power[FIR_TONES];     /* of the additions so far */
    double allowance[FIR_TONES]; /* the power that is as good as written */
} FirNoise;

void fir_noise_start(FirNoise *noise, const FirOutput *output);
/* Adds a tap's term to a sum; and with it, if `mirrored`, that of the tap as far from the other end. */
void fir_noise_add_tap(FirNoise *noise, FirSum *sum, int64_t tap, bool mirrored);
void fir_noise_add_sum(FirNoise *noise, FirSum *sum, const FirSum *other);
/* The power so far as a multiple of the allowance, at the worst tone. It then starts again from none. */
double fir_noise_finish(FirNoise *noise);

#endif
