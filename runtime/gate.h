/* gate.h: holds back a live filter that takes none of the program's input, so that it fires only when it is needed. */
#ifndef WEIR_GATE_H
#define WEIR_GATE_H

#include "live.h"

/* After n items, due[n] cells may have passed. Past the table, each `period` items add `period_cells`. */
typedef struct {
    const double *due;
    uint64_t count, period, period_cells;
    size_t cell_bytes; /* 0 if the cells are only tokens, of its own making */
    bool counts_input;
} weir_gate;

WEIR_HELPER uint64_t weir_cells_due(const weir_gate *gate, uint64_t items) {
    const uint64_t periods = items < gate->count ? 0 : (items - gate->count) / gate->period + 1;
    return (uint64_t)gate->due[items - periods * gate->period] + periods * gate->period_cells;
}

WEIR_HELPER void weir_gate_turn(weir_call *call, const weir_live *live, weir_gate gate) {
    weir_block *block = &call->block;
    uint64_t *passed = block->state;
    const weir_arrays *arrays = call->self->io->context;
    const uint64_t left = weir_cells_due(&gate, live->clock + (gate.counts_input ? arrays->consumed : 0)) - *passed;
    const size_t most = gate.cell_bytes ? weir_smaller(block->available, block->room) : block->room;
    block->produced = left < most ? (size_t)left : most;
    *passed += block->produced;
    if (gate.cell_bytes) {
        memcpy(block->out, block->in, block->produced * gate.cell_bytes);
        block->consumed = block->produced;
    }
    if (left > block->produced)
        return;
    if (gate.counts_input)
        weir_wait_for_input(call, weir_graph_of(call->self)->nodes[0].output);
    else
        call->status->wait = WEIR_AT_END;
}

/* Comes before a run that asks for `items` more outputs. */
WEIR_HELPER void weir_open_gates(weir_live *live, size_t items) {
    weir_instance *self = live->instance;
    live->clock += items;
    for (int i = 0; i < weir_graph_of(self)->node_count; i++) {
        if (weir_graph_of(self)->nodes[i].kind == WEIR_ROUTINE && weir_status_of(self, i)->wait == WEIR_AT_END)
            weir_status_of(self, i)->wait = WEIR_ON_PRODUCER;
    }
}

#endif
