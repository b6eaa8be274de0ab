/* window.h: a flat buffer that joins the unconsumed end of one block to the next. */
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include "stage.h"

typedef struct {
    float *cells;
    size_t count;
} Window;

static inline Window window_new(void) {
    return (Window){allocate_cells(MAX_CELLS), 0};
}

static inline void window_append(Window *window, const void *in, size_t count) {
    memcpy(window->cells + window->count, in, count * sizeof(float));
    window->count += count;
}

/* How often a filter can fire if it reads `peek` cells and advances by `pop`. */
static inline size_t window_firings(const Window *window, size_t peek, size_t pop) {
    size_t need = peek > pop ? peek : pop;
    return window->count < need ? 0 : (window->count - need) / pop + 1;
}

static inline size_t window_fill(Window *window, const void *in, size_t count, size_t peek, size_t pop) {
    window_append(window, in, count);
    return window_firings(window, peek, pop);
}

static inline void window_drop(Window *window, size_t count) {
    if (count == 0)
        return;
    window->count -= count;
    memmove(window->cells, window->cells + count, window->count * sizeof(float));
}

/* In cells a firing. */
typedef struct {
    size_t peek, pop, push;
} Rates;

/* Fires `firings` times. It may read and write a little past the end, where every buffer has room. */
typedef void Kernel(const void *context, const float *x, size_t firings, float *y);

/* Runs a kernel over a block and returns the cells written. Of a long block, only the two ends are copied. */
static inline size_t window_run(Window *window, Rates rates, Kernel *kernel, const void *context, const float *in,
                                size_t count, float *out) {
    if (count < 8 * (rates.peek + rates.pop)) {
        size_t firings = window_fill(window, in, count, rates.peek, rates.pop);
        kernel(context, window->cells, firings, out);
        window_drop(window, firings * rates.pop);
        return firings * rates.push;
    }
    size_t straddling = (window->count + rates.pop - 1) / rates.pop, start = straddling * rates.pop - window->count;
    window_append(window, in, rates.peek);
    kernel(context, window->cells, straddling, out);

    Window rest = {(float *)in + start, count - start};
    size_t firings = window_firings(&rest, rates.peek, rates.pop);
    kernel(context, rest.cells, firings, out + straddling * rates.push);
    window->count = 0;
    window_append(window, rest.cells + firings * rates.pop, rest.count - firings * rates.pop);
    return (straddling + firings) * rates.push;
}

/* The state of a stage that needs only its input and its coefficients. */
typedef struct {
    Window window;
    const float *coefficients;
} Filter;

static inline Filter *filter_new(const float *coefficients) {
    Filter *filter = allocate(sizeof *filter);
    *filter = (Filter){window_new(), coefficients};
    return filter;
}

/* The state of a stage whose library object takes a fixed number of items at a time. */
typedef struct {
    void *object;
    Window window;
} Framed;

static inline Framed *framed_new(void *object) {
    Framed *self = allocate(sizeof *self);
    *self = (Framed){object, window_new()};
    return self;
}

#endif
