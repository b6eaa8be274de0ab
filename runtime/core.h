/* core.h: a stream program on a transport-triggered machine. Its stream ports take the place of `weir_io`, and the host
 * holds all text. */
#ifndef WEIR_CORE_H
#define WEIR_CORE_H

#include "core_link.h"
#include "graph.h"

#ifdef WEIR_ON_CORE
unsigned weir_op_receive(void);
void weir_op_send(unsigned word);

/* Stands for a text that the host has. */
#define WEIR_TEXT(number) ((const char *)(number))

typedef uint32_t __attribute__((may_alias)) weir_word;

WEIR_HELPER void weir_say(weir_saying kind, uint32_t number) {
    weir_op_send(kind | number << WEIR_SAYING_BITS);
}

WEIR_HELPER void weir_say_words(const void *cells, size_t bytes) {
    for (const weir_word *word = cells, *end = word + bytes / sizeof *word; word != end; word++)
        weir_op_send(*word);
}

WEIR_HELPER void weir_say_int32_t(int32_t value) {
    weir_op_send((uint32_t)value);
}

WEIR_HELPER void weir_say_float(float value) {
    weir_say_words(&value, sizeof value);
}

WEIR_HELPER void weir_say_double(double value) {
    weir_say_words(&value, sizeof value);
}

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

/* The C library would first have to find out that these are whole words. It moves them down, or apart. */
WEIR_HELPER void weir_move_cells(void *to, const void *from, size_t bytes) {
    weir_word *out = to;
    for (const weir_word *in = from, *end = in + bytes / sizeof *in; in != end;)
        *out++ = *in++;
}

#define weir_copy_cells weir_move_cells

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
