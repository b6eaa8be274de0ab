/* downsample.c: keeps the first of every DOWN items. */
#include "../shape.h"
#include "../stage.h"

/* The state is where, in the next block, the next item to keep lies. */
void *stage_new(const float *coefficients) {
    (void)coefficients;
    return allocate(sizeof(size_t));
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    size_t *next = state;
    size_t at = *next, outputs = 0;
    for (; at < count; at += DOWN)
        ((float *)out)[outputs++] = ((const float *)in)[at];
    *next = at - count;
    return outputs;
}
