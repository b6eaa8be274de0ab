/* fft_form.h: turns a description of a long FIR into a call of the FFT convolution in runtime/fft_fir.h. */
#ifndef WEIR_LINEAR_FFT_FORM_H
#define WEIR_LINEAR_FFT_FORM_H

#include "linear/fir_form.h"
#include "linear/outlook.h"

enum { LEAST_FFT_TAPS = 16 }; /* for each output, to be worth a plan */
/* An FFT is priced on long calls. On short ones it loses to the direct sums that it only just beats there. */
#define FFT_HANDICAP 1.25

/* NULL if the form does not suit the filter or the target. Its cycles and flops are on fir_routine's scale, and may be
 * the greater. `error_db` gets the predicted error. That is against the level of the input for some windows around,
 * not of each output, and the last bits depend on the sizes of the calls. */
const Routine *fft_routine(Arena *arena, const Target *target, const Fir *fir, Sequel sequel, double *error_db);

#endif
