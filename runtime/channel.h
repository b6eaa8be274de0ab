/* channel.h: a channel is a flat buffer, so that a filter sees its input and its room as plain arrays. */
#ifndef WEIR_CHANNEL_H
#define WEIR_CHANNEL_H

#include "graph.h"

enum { WEIR_LEAST_DRIFT = 256, WEIR_ALIGNED_CELLS = 16 };

WEIR_HELPER char *weir_cell_at(weir_instance *self, int channel, size_t position) {
    const weir_channel *fixed = &weir_graph_of(self)->channels[channel];
    return (char *)self + fixed->offset + position * fixed->cell_bytes;
}

WEIR_HELPER char *weir_head(weir_instance *self, int channel) {
    return weir_cell_at(self, channel, weir_fifo_of(self, channel)->head);
}

WEIR_HELPER char *weir_tail(weir_instance *self, int channel) {
    return weir_cell_at(self, channel, weir_fifo_of(self, channel)->tail);
}

WEIR_HELPER size_t weir_available(weir_instance *self, int channel) {
    const weir_fifo *fifo = weir_fifo_of(self, channel);
    return fifo->tail - fifo->head;
}

/* The cells that may be pushed. It first moves the contents back to the start, once they have drifted further than
 * they are long, and lines up their end for the producer's vectors. */
WEIR_TURN size_t weir_make_room(weir_instance *self, int channel) {
    weir_fifo *fifo = weir_fifo_of(self, channel);
    const size_t live = fifo->tail - fifo->head;
    const bool frugal = weir_graph_of(self)->frugal;
    if (live == 0) {
        fifo->head = fifo->tail = 0;
    } else if (frugal ? fifo->head > 0 : fifo->head >= live && fifo->head >= WEIR_LEAST_DRIFT) {
        const size_t start = frugal ? 0 : (0 - live) % WEIR_ALIGNED_CELLS;
        weir_move_cells(weir_cell_at(self, channel, start), weir_head(self, channel),
                        live * weir_graph_of(self)->channels[channel].cell_bytes);
        fifo->head = start;
        fifo->tail = start + live;
    }
    return fifo->limit > live ? fifo->limit - live : 0;
}

/* Shows a node its input and its room. */
WEIR_TURN void weir_open_block(weir_call *call) {
    weir_instance *self = call->self;
    const weir_node *node = call->node;
    weir_block *block = &call->block;
    *block = (weir_block){.state = weir_at(self, node->state), .scratch = weir_at(self, weir_graph_of(self)->scratch)};
    if (call->lent_output) {
        block->room = call->lent_room;
        block->out = call->lent_output;
    } else if (node->output != WEIR_NONE) {
        block->room = weir_make_room(self, node->output);
        block->out = weir_tail(self, node->output);
    }
    if (call->lent_input) {
        block->available = call->lent_available;
        block->in = call->lent_input;
    } else if (node->input != WEIR_NONE) {
        block->available = weir_available(self, node->input);
        block->in = weir_head(self, node->input);
    }
}

/* Takes what the node consumed and adds what it produced. Returns whether there was any. */
WEIR_TURN bool weir_close_block(weir_call *call) {
    const weir_block *block = &call->block;
    const weir_channel *channels = weir_graph_of(call->self)->channels;
    if (call->lent_input) {
        call->lent_input += block->consumed * channels[call->node->input].cell_bytes;
        call->lent_available -= block->consumed;
    } else if (block->consumed > 0) {
        weir_fifo_of(call->self, call->node->input)->head += block->consumed;
    }
    if (call->lent_output) {
        call->lent_output += block->produced * channels[call->node->output].cell_bytes;
        call->lent_room -= block->produced;
    } else if (block->produced > 0) {
        weir_fifo_of(call->self, call->node->output)->tail += block->produced;
    }
    return block->consumed > 0 || block->produced > 0;
}

#endif
