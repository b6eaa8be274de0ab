/* fft_form.c: chooses the sizes of an FFT convolution, and builds its call. */
#include "linear/fft_form.h"

const Routine *fft_routine(Arena *arena, const Target *target, const Fir *fir, double *error_db) {
    (void)arena, (void)target, (void)fir;
    *error_db = 0;
    return NULL;
}
