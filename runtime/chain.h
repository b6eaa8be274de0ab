/* chain.h: the quick way through a library whose graph is a reader, filters with fixed rates and a writer, in a row.
 *
 * Most calls need only one turn of each filter, so there is nothing to schedule. Whatever that leaves undone, such as
 * a full channel or an error to report, it leaves as the scheduler would have, and the scheduler goes on from there. */
#ifndef WEIR_CHAIN_H
#define WEIR_CHAIN_H

#include "library.h"
#include "vector.h"

/* A short copy goes in line, by loads that can take their bytes straight from the stores that wrote them. */
WEIR_INLINE void weir_copy(char *to, const char *from, size_t bytes) {
    enum { MOST_IN_LINE = 1024 };
    if (bytes > MOST_IN_LINE) {
        memcpy(to, from, bytes);
        return;
    }
    if (bytes < sizeof(weir_vf)) {
        WEIR_ROLLED
        for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, from + at, sizeof word);
            __asm__("" : "+r"(word)); /* or the loop would become a call of memcpy */
            memcpy(to + at, &word, sizeof word);
        }
        return;
    }
    const size_t last = bytes - sizeof(weir_vf);
    WEIR_ROLLED
    for (size_t at = 0; at < last; at += sizeof(weir_vf))
        weir_store_f((float *)(to + at), weir_hold(weir_load_f((const float *)(from + at))));
    weir_store_f((float *)(to + last), weir_load_f((const float *)(from + last)));
}

/* Returns whether the first channel took all the input that is left. */
WEIR_INLINE bool weir_chain_read(weir_instance *self, weir_arrays *arrays) {
    const weir_node *reader = &weir_graph_of(self)->nodes[0];
    const size_t items = arrays->count - arrays->consumed;
    if (items > weir_make_room(self, reader->output) / reader->work.push)
        return false;
    if (items > 0)
        weir_copy(weir_tail(self, reader->output), arrays->in + arrays->consumed * arrays->in_bytes,
                  items * arrays->in_bytes);
    weir_fifo_of(self, reader->output)->tail += items * reader->work.push;
    arrays->consumed += items;
    return true;
}

/* Returns whether the caller's array took all the output. */
WEIR_INLINE bool weir_chain_write(weir_instance *self, weir_arrays *arrays) {
    const weir_node *writer = &weir_graph_of(self)->nodes[weir_graph_of(self)->node_count - 1];
    const size_t items = weir_available(self, writer->input) / writer->work.pop;
    if (items > arrays->capacity - arrays->produced)
        return false;
    if (items > 0)
        weir_copy(arrays->out + arrays->produced * arrays->out_bytes, weir_head(self, writer->input),
                  items * arrays->out_bytes);
    weir_fifo_of(self, writer->input)->head += items * writer->work.pop;
    arrays->produced += items;
    return true;
}

/* Returns whether the filters did all that their input allows. */
WEIR_INLINE bool weir_chain_turns(weir_instance *self) {
    const unsigned long modes = weir_enter_filter_modes();
    self->held = false;
    WEIR_EACH_NODE
    for (int node = 1; node < weir_graph_of(self)->node_count - 1; node++) {
        weir_call call = weir_call_to(self, node);
        self->settling = true;
        weir_take_turn(&call);
    }
    weir_leave_filter_modes(modes);
    return !self->held && self->troubled == WEIR_NONE;
}

/* Takes all but the end of a long input. */
WEIR_SHARED void weir_chain_lend(weir_instance *self, weir_arrays *arrays) {
    const unsigned long modes = weir_enter_filter_modes();
    weir_lend_input(self, arrays);
    weir_leave_filter_modes(modes);
}

/* The input is copied before the modes change, since the wait for that hides the wait for the stores. */
WEIR_INLINE void weir_run_chain(void *memory, weir_arrays *arrays) {
    weir_instance *self = weir_aligned(memory);
    const bool suits = !self->failed && self->troubled == WEIR_NONE && arrays->count <= weir_graph_of(self)->batch;
    weir_arrays shared;
    if (suits && weir_is_worth_lending(arrays)) {
        shared = *arrays;
        weir_chain_lend(self, &shared);
        arrays->consumed = shared.consumed;
        arrays->produced = shared.produced;
    }
    if (suits && self->troubled == WEIR_NONE && weir_chain_read(self, arrays) && weir_chain_turns(self) &&
        weir_chain_write(self, arrays))
        return;
    shared = *arrays;
    weir_run_arrays(memory, &shared);
    *arrays = shared;
}

#endif
