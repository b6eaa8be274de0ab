/* core.h: a stream program on a transport-triggered machine. Its stream ports take the place of `weir_io`, and the host
 * holds all text. */
#ifndef WEIR_CORE_H
#define WEIR_CORE_H

#include "core_words.h"
#include "graph.h"

#ifdef WEIR_ON_CORE
unsigned weir_op_receive(void);

WEIR_HELPER void weir_say_print(weir_call *call, uint32_t statement) {
    call->self->outputs++;
    weir_say(WEIR_SAYS_PRINT, statement);
}

WEIR_HELPER void weir_say_failure(const weir_node_status *status, const char *position) {
    weir_say(WEIR_SAYS_FAILED, status->wait);
    weir_op_send((uintptr_t)status->message);
    weir_op_send((uint32_t)status->shown);
    weir_op_send((uintptr_t)position);
}

/* Moves them down, or apart. The C library would first have to find out that these are whole words. Loads come in
 * groups, so that none waits for a store that might overlap it. */
static __attribute__((noinline, unused)) void weir_move_words(weir_word *to, const weir_word *from, size_t count) {
    enum { GROUP = 8 };
    for (; count >= GROUP; count -= GROUP) {
        weir_word group[GROUP];
        for (int i = 0; i < GROUP; i++)
            group[i] = *from++;
        for (int i = 0; i < GROUP; i++)
            *to++ = group[i];
    }
    while (count-- > 0)
        *to++ = *from++;
}

WEIR_HELPER void weir_move_cells(void *to, const void *from, size_t bytes) {
    if (__builtin_constant_p(bytes))
        memmove(__builtin_assume_aligned(to, sizeof(weir_word)), __builtin_assume_aligned(from, sizeof(weir_word)),
                bytes);
    else
        weir_move_words(to, from, bytes / sizeof(weir_word));
}

#define weir_copy_cells weir_move_cells

/* Short runs go a column at a time, which makes one long loop of many short ones. Steps are in bytes. */
static __attribute__((noinline, unused)) void weir_copy_runs(char *restrict to, size_t to_step,
                                                             const char *restrict from, size_t from_step, size_t bytes,
                                                             size_t count) {
    enum { LONG_RUN_BYTES = 64 };
    for (size_t run = 0; run < count && bytes >= LONG_RUN_BYTES; run++)
        weir_move_cells(to + run * to_step, from + run * from_step, bytes);
    for (size_t column = 0; column < bytes && bytes < LONG_RUN_BYTES; column += sizeof(weir_word)) {
        for (size_t run = 0; run < count; run++)
            *(weir_word *)(void *)(to + column + run * to_step) =
                *(const weir_word *)(const void *)(from + column + run * from_step);
    }
}

/* Of the firings that a source or a reader has room for, those that are likely to be needed. With a limit it starts
 * with few, and ends with as many as the outputs so far suggest. */
WEIR_HELPER size_t weir_within_need(const weir_call *call, size_t firings) {
    enum { FEW = 16 };
    const uint32_t limit = (uint32_t)call->self->io->limit, outputs = (uint32_t)call->self->outputs;
    const uint32_t fired = (uint32_t)call->status->fired;
    if (limit == 0)
        return firings;
    const uint64_t needed_by_outputs = (uint64_t)(limit - outputs) * fired;
    if (fired < firings)
        firings = weir_smaller(firings, fired + FEW);
    if (needed_by_outputs < (uint64_t)firings * outputs)
        firings = weir_smaller(firings, (size_t)(needed_by_outputs / outputs) + FEW);
    return firings;
}

WEIR_TURN size_t weir_take_items(const weir_call *call, size_t asked, bool wait) {
    const weir_node *node = call->node;
    weir_say(wait ? WEIR_SAYS_AWAIT : WEIR_SAYS_READ, (uint32_t)node->number);
    weir_op_send(asked);
    const size_t items = weir_op_receive();
    const size_t bytes = items * node->work.push * weir_graph_of(call->self)->channels[node->output].cell_bytes;
    for (weir_word *word = call->block.out, *end = word + bytes / sizeof *word; word != end; word++)
        *word = weir_op_receive();
    return items;
}

/* The host stops the core when it wants no more. */
WEIR_TURN size_t weir_give_items(const weir_call *call, size_t items) {
    const weir_node *node = call->node;
    weir_say(WEIR_SAYS_WRITE, (uint32_t)node->number);
    weir_op_send(items);
    weir_say_words(call->block.in,
                   items * node->work.pop * weir_graph_of(call->self)->channels[node->input].cell_bytes);
    return items;
}

#define weir_is_interrupted(self) false
#endif

#endif
