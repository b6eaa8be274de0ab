/* library.h: runs a graph between two arrays, for the functions of a generated library. */
#ifndef WEIR_LIBRARY_H
#define WEIR_LIBRARY_H

#include "scheduler.h"

/* Counts are in items. */
typedef struct {
    const char *in;
    char *out;
    size_t in_bytes, out_bytes; /* of an item */
    size_t count, capacity;
    size_t consumed, produced;
} weir_arrays;

static size_t weir_read_array(void *context, int port, void *cells, size_t items, bool wait) {
    weir_arrays *arrays = context;
    (void)port;
    (void)wait;
    items = weir_smaller(items, arrays->count - arrays->consumed);
    if (items > 0)
        memcpy(cells, arrays->in + arrays->consumed * arrays->in_bytes, items * arrays->in_bytes);
    arrays->consumed += items;
    return items;
}

static size_t weir_write_array(void *context, int port, const void *cells, size_t items) {
    weir_arrays *arrays = context;
    (void)port;
    items = weir_smaller(items, arrays->capacity - arrays->produced);
    /* In place, an output waits until the input that it would overwrite has been read. */
    if (arrays->out == arrays->in && arrays->consumed < arrays->count)
        items = weir_smaller(items, arrays->consumed * arrays->in_bytes / arrays->out_bytes - arrays->produced);
    if (items > 0)
        memcpy(arrays->out + arrays->produced * arrays->out_bytes, cells, items * arrays->out_bytes);
    arrays->produced += items;
    return items;
}

WEIR_HELPER void weir_run_arrays(void *memory, weir_arrays *arrays) {
    const weir_io io = {arrays, weir_read_array, weir_write_array, NULL, NULL};
    size_t moved;
    do
        moved = arrays->consumed + arrays->produced;
    while (weir_run(weir_aligned(memory), &io) == WEIR_STOPPED && arrays->produced < arrays->capacity &&
           arrays->consumed + arrays->produced > moved);
}

#endif
