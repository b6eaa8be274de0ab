/* fir_through.h: a library that is nothing but one very short FIR, run from the caller's input to its output.
 *
 * Copying would take longer than the sums do. Here each vector is loaded once and stored once, and the earlier items
 * that its outputs need come from the vector before it, which is still in a register. */
#ifndef WEIR_FIR_THROUGH_H
#define WEIR_FIR_THROUGH_H

#include "chain.h"

/* With more taps than this, on more vectors than this, shuffles cost more than the copies do. */
enum { WEIR_THROUGH_TAPS = 7, WEIR_THROUGH_VECTORS = 16 };
enum { WEIR_THROUGH_GROUP = 3 }; /* vectors that are loaded together */

/* The taps, but for the last, cover at most a vector. */
typedef struct {
    const float *taps;
    size_t count;
    size_t channels; /* cells in an item */
} weir_through_form;

/* With `loads`, both vectors are still in memory, `now` at `in`, and loads take some of the work from shuffles. */
WEIR_INLINE weir_vf weir_through_outputs(weir_through_form form, weir_vf before, weir_vf now, const float *in,
                                         bool loads) {
    weir_vf sum = weir_splat_f(0);
    WEIR_UNROLL
    for (size_t tap = 0; tap < form.count; tap++) {
        const size_t back = form.count - 1 - tap;
        const weir_vi lanes = WEIR_LANE_NUMBERS + (int)(WEIR_LANES - back * form.channels);
        weir_vf cells = (weir_vf)weir_permute((weir_vi)before, (weir_vi)now, lanes);
        if (loads && back % 2 == 1)
            cells = weir_load_f(in - back * form.channels);
        if (form.taps[tap] != 0)
            sum = weir_multiply_add(weir_splat_f(form.taps[tap]), cells, sum);
    }
    return sum;
}

/* Returns the last of them. */
WEIR_INLINE weir_vf weir_through_vectors(weir_through_form form, weir_vf before, const float *in, float *out,
                                         size_t count) {
    weir_vf inputs[WEIR_THROUGH_GROUP + 1] = {before}, outputs[WEIR_THROUGH_GROUP];
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        inputs[i + 1] = weir_hold(weir_load_f(in + i * WEIR_LANES));
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        outputs[i] = weir_through_outputs(form, inputs[i], inputs[i + 1], in + i * WEIR_LANES, i > 0);
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        weir_store_f(out + i * WEIR_LANES, outputs[i]);
    return inputs[count];
}

/* `cells` is at least two vectors, and `in` may be `out`. Returns the last vector of input. */
WEIR_INLINE weir_vf weir_through_run(weir_through_form form, weir_vf before, const float *in, float *out,
                                     size_t cells) {
    const size_t last = cells - WEIR_LANES;
    const weir_vf last_but_one = weir_load_f(in + last - WEIR_LANES), last_input = weir_load_f(in + last);
    size_t at = 0;
    WEIR_ROLLED
    for (; at + (size_t)WEIR_THROUGH_GROUP * WEIR_LANES <= last; at += (size_t)WEIR_THROUGH_GROUP * WEIR_LANES)
        before = weir_through_vectors(form, before, in + at, out + at, WEIR_THROUGH_GROUP);
    WEIR_ROLLED
    for (; at < last; at += WEIR_LANES)
        before = weir_through_vectors(form, before, in + at, out + at, 1);
    weir_store_f(out + last, weir_through_outputs(form, last_but_one, last_input, in, false));
    return last_input;
}

/* Returns false, having done nothing, unless the only items in the graph are those that the next output peeks at. */
WEIR_INLINE bool weir_run_through(void *memory, weir_arrays *arrays, weir_through_form form) {
    weir_instance *self = weir_aligned(memory);
    weir_fifo *fifo = weir_fifo_of(self, 0);
    const size_t held = (form.count - 1) * form.channels, cells = arrays->count * form.channels;
    const bool pays = form.count <= WEIR_THROUGH_TAPS || cells <= (size_t)WEIR_THROUGH_VECTORS * WEIR_LANES;
    if (!pays || self->failed || weir_available(self, 0) != held || fifo->tail < WEIR_LANES ||
        weir_available(self, 1) > 0 || cells < (size_t)2 * WEIR_LANES || arrays->capacity < arrays->count)
        return false;
    const unsigned long modes = weir_enter_filter_modes();
    const weir_vf before = weir_load_f((const float *)weir_tail(self, 0) - WEIR_LANES);
    weir_store_f((float *)weir_cell_at(self, 0, 0),
                 weir_through_run(form, before, (const float *)arrays->in, (float *)arrays->out, cells));
    weir_leave_filter_modes(modes);
    fifo->head = WEIR_LANES - held;
    fifo->tail = WEIR_LANES;
    arrays->consumed = arrays->produced = arrays->count;
    return true;
}

#endif
