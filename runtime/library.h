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
    /* The items at the end of each array that the first filter must leave to its channels, since it touches cells
     * beyond those that it uses. 0 if it must leave all of them. */
    size_t in_margin, out_margin;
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

/* A turn of the filter after the reader, which does all that it can. If it is the only one, it writes in place. */
static void weir_first_turn(weir_instance *self, weir_arrays *arrays, weir_call *call) {
    const weir_node *filter = &weir_graph_of(self)->nodes[1];
    const size_t width = weir_graph_of(self)->nodes[2].work.pop;
    const size_t room = weir_smaller(arrays->capacity - arrays->produced, SIZE_MAX / 8 / (width + 1));
    if (arrays->out_margin > 0 && room > 2 * arrays->out_margin && weir_available(self, filter->output) == 0) {
        call->lent_output = arrays->out + arrays->produced * arrays->out_bytes;
        call->lent_room = (room - arrays->out_margin) * width;
    }
    const size_t lent_room = call->lent_room;
    const bool settling = self->settling, held = self->held;
    self->settling = true;
    weir_take_turn(call);
    self->settling = settling;
    self->held = held;
    if (call->lent_output)
        arrays->produced += (lent_room - call->lent_room) / width;
}

enum { WEIR_ROUND_ITEMS = 16 };

static size_t weir_round_items(size_t items) {
    return items - items % WEIR_ROUND_ITEMS;
}

/* Leaves the reader's channel empty, if it can, by firing on what earlier calls left there. Returns whether it is. */
static bool weir_use_up_held_input(weir_instance *self, weir_arrays *arrays) {
    const weir_node *nodes = weir_graph_of(self)->nodes;
    const size_t width = nodes[0].work.push, window = nodes[1].work.peek;
    weir_fifo *fifo = weir_fifo_of(self, 0);
    if (weir_available(self, 0) > arrays->consumed * width && weir_make_room(self, 0) >= window) {
        /* A round number of items keeps the next output as well aligned as the first. */
        const size_t items =
            weir_smaller(weir_round_items(window / width + WEIR_ROUND_ITEMS - 1), weir_make_room(self, 0) / width);
        fifo->tail += width * weir_read_array(arrays, 0, weir_tail(self, 0), items, false);
        weir_call call = weir_call_to(self, 1);
        weir_first_turn(self, arrays, &call);
    }
    if (weir_available(self, 0) > arrays->consumed * width || self->troubled != WEIR_NONE)
        return false;
    arrays->consumed -= weir_available(self, 0) / width;
    fifo->head = fifo->tail;
    return true;
}

static inline bool weir_is_worth_lending(const weir_arrays *arrays) {
    enum { LEAST_MARGINS = 4, LEAST_ITEMS = 512 };
    return arrays->in_margin > 0 &&
           arrays->count - arrays->consumed >= LEAST_MARGINS * arrays->in_margin + LEAST_ITEMS &&
           arrays->in != arrays->out;
}

/* Saves copying a long input, by showing it to the first filter where it lies. Returns whether there is more to do in
 * this way. */
static bool weir_lend_input(weir_instance *self, weir_arrays *arrays) {
    const size_t width = weir_graph_of(self)->nodes[0].work.push;
    if (!weir_is_worth_lending(arrays) || self->troubled != WEIR_NONE || !weir_use_up_held_input(self, arrays))
        return false;
    weir_call call = weir_call_to(self, 1);
    const size_t cells = (weir_round_items(arrays->count - arrays->in_margin) - arrays->consumed) * width;
    call.lent_input = arrays->in + arrays->consumed * arrays->in_bytes;
    call.lent_available = cells;
    weir_first_turn(self, arrays, &call);
    arrays->consumed += (cells - call.lent_available) / width;
    return call.lent_available < cells && weir_is_worth_lending(arrays);
}

/* Returns whether the reader should miss its turn. */
static bool weir_feed_in_place(weir_instance *self) {
    const bool more = weir_lend_input(self, self->io->context);
    self->held |= more;
    return more;
}

WEIR_HELPER void weir_run_arrays(void *memory, weir_arrays *arrays) {
    weir_instance *self = weir_aligned(memory);
    self->feed = weir_is_worth_lending(arrays) ? weir_feed_in_place : NULL;
    const weir_io io = {arrays, weir_read_array, weir_write_array, NULL, NULL, 0, false};
    size_t moved;
    do
        moved = arrays->consumed + arrays->produced;
    while (weir_run(self, &io) == WEIR_STOPPED && arrays->produced < arrays->capacity &&
           arrays->consumed + arrays->produced > moved);
}

#endif
