/* fft_open.h: an FFT convolution whose taps come at run time, and may change between calls.
 *
 * All that fft_fir.h keeps from one call to the next it can make again from its window and its taps. So a change has
 * only to forget that, and the very next output is the new filter's. */
#ifndef WEIR_FFT_OPEN_H
#define WEIR_FFT_OPEN_H

#include "fft_fir.h"

/* A copy of the taps follows it, at WEIR_OPEN_FFT_BYTES. */
typedef struct {
    uint64_t seen; /* one more than the count of setups, when the taps were last compared with the copy */
    weir_level taps;
} weir_open_fft;
enum { WEIR_OPEN_FFT_BYTES = 64 };

/* Most setups are for other parameters, and leave the spectra good. */
WEIR_SHARED void weir_fft_compare_taps(weir_open_fft *kept, float *state, const weir_fft_form *form, const float *taps,
                                       size_t count) {
    float *copy = (float *)((char *)kept + WEIR_OPEN_FFT_BYTES);
    if (__builtin_memcmp(copy, taps, count * sizeof(float)) == 0)
        return;
    __builtin_memcpy(copy, taps, count * sizeof(float));
    __builtin_memset(state, 0, form->made * sizeof(float));
    ((weir_fft_made *)(state + form->made))->spectra = 0;
    kept->taps = weir_level_of(copy, count);
}

WEIR_INLINE void weir_fft_follow_taps(weir_open_fft *kept, void *state, const weir_fft_form *form, const float *taps,
                                      size_t count, uint64_t setups) {
    if (kept->seen != setups + 1)
        weir_fft_compare_taps(kept, (float *)state, form, taps, count);
    kept->seen = setups + 1;
}

/* A tap that is not finite spoils even silence, and the transforms in doubles would pass over it. */
WEIR_SHARED void weir_fft_sum_plainly(const weir_sums_job *job) {
    WEIR_ROLLED
    for (size_t cell = 0; cell < job->firings * job->shape.push; cell++)
        weir_sums_add_up(job, cell / job->shape.push, cell % job->shape.push, 1);
}

/* As weir_fft_finish, with the price for taps of energy 1. */
WEIR_INLINE void weir_open_fft_finish(const weir_open_fft *kept, weir_fft_call *call, weir_block *block,
                                      const weir_fft_form *form, double price, weir_outlook outlook,
                                      const float *offsets) {
    if (kept->taps.spoilt) {
        *block = call->whole;
        weir_fft_sum_plainly(&call->job);
    } else {
        weir_fft_finish(call, block, form, price * kept->taps.energy, outlook, offsets);
    }
}

#endif
