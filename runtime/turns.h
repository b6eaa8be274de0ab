/* turns.h: the turn of a filter, a reader or a writer. Each returns whether the node moved, and if not notes why. */
#ifndef WEIR_TURNS_H
#define WEIR_TURNS_H

#include "messages.h"

enum { WEIR_MOST_IDLE_FIRINGS = 1 << 20 };

WEIR_HELPER size_t weir_firings_by_input(const weir_phase *phase, size_t available) {
    return available < phase->peek ? 0 : phase->pop > 0 ? (available - phase->peek) / phase->pop + 1 : SIZE_MAX;
}

/* The input that one firing or more look at. */
WEIR_HELPER size_t weir_window(const weir_phase *phase, size_t firings) {
    return (firings - 1) * phase->pop + phase->peek;
}

/* The firings that the block allows. Unless the round is settling, they are a whole number of grains. */
WEIR_TURN size_t weir_count_firings(weir_call *call, const weir_phase *phase) {
    const weir_block *block = &call->block;
    weir_wait_for_input(call, call->node->input);
    if (block->available < phase->peek)
        return 0;
    const size_t by_input = weir_firings_by_input(phase, block->available);
    size_t firings = by_input;
    if (phase->push > 0 && (phase->pop == 0 || block->room < (uint64_t)firings * phase->push))
        firings = block->room / phase->push;
    else if (phase->pop == 0)
        firings = weir_graph_of(call->self)->batch;
    if (firings < by_input)
        weir_wait_for_room(call, call->node->output);
    const size_t grain = call->node->grain;
    return grain == 0 || call->self->settling ? firings : firings - firings % grain;
}

WEIR_HELPER size_t weir_within_quota(const weir_node_status *status, size_t firings) {
    return status->quota > 0 && status->quota - status->fired < firings ? (size_t)(status->quota - status->fired)
                                                                        : firings;
}

/* On a machine doubles are dear, and a limit is small enough for its products to fit. */
#ifdef WEIR_ON_CORE
typedef uint64_t weir_tally;
#else
typedef double weir_tally;
#endif

/* A slow filter starts with few firings a turn, and takes fewer again as the last wanted output nears. Going by its
 * firings for each output so far, it stays well short of those that the run does not need. */
static size_t weir_pace(weir_call *call, size_t firings) {
    weir_instance *self = call->self;
    const weir_tally fired = (weir_tally)call->status->fired, outputs = (weir_tally)self->outputs;
    weir_tally most = call->node->most && (weir_tally)call->node->most < fired ? (weir_tally)call->node->most : fired;
    if (self->io->limit > 0) {
        const weir_tally needed = outputs > 0 ? ((weir_tally)self->io->limit - outputs) * fired / outputs : fired / 2;
        most = needed / 4 < most ? needed / 4 : most;
    }
    firings = weir_within_quota(call->status, firings);
    if ((weir_tally)firings <= most || firings == 1)
        return firings;
    self->held = self->settling = true;
    return most < 1 ? 1 : (size_t)most;
}

/* A filter that goes on firing without any effect has nothing left to give, and is retired. */
static void weir_note_idleness(weir_call *call, size_t firings, bool effective) {
    weir_node_status *status = call->status;
    status->idle = effective ? 0 : status->idle + firings;
    if (status->idle >= WEIR_MOST_IDLE_FIRINGS && status->wait != WEIR_BROKEN)
        status->wait = WEIR_RETIRED;
}

/* Of the cells just written, keeps those that have not been pushed already. */
static void weir_drop_early_cells(weir_call *call, size_t written) {
    const size_t cell_bytes = weir_graph_of(call->self)->channels[call->node->output].cell_bytes,
                 early = call->status->ahead;
    call->block.produced = written - early;
    weir_move_cells(call->block.out, (char *)call->block.out + early * cell_bytes, call->block.produced * cell_bytes);
}

/* Pushes what fused filters would have pushed by now as written. It fires them on a copy of their state, with stale
 * cells for the input still to come, on which none of these outputs depends. */
static bool weir_fire_early(weir_call *call) {
    const weir_node *node = call->node;
    weir_block *block = &call->block;
    weir_open_block(call);
    size_t ready = call->status->ahead;
    while (ready < node->work.push && node->need[ready] <= block->available)
        ready++;
    if (ready == call->status->ahead || block->available >= node->work.peek)
        return false;
    if (block->room < node->work.push)
        return weir_wait_for_room(call, node->output);
    void *copy = memcpy((char *)block->state + node->state_bytes, block->state, node->state_bytes);
    node->work.work(call, copy, block->in, block->out, 1);
    weir_drop_early_cells(call, ready);
    call->status->ahead = ready;
    return weir_close_block(call);
}

WEIR_TURN bool weir_fire(weir_call *call) {
    const weir_node *node = call->node;
    weir_block *block = &call->block;
    const bool first = node->prework.work && call->status->fired == 0;
    const weir_phase *phase = first ? &node->prework : &node->work;
    weir_open_block(call);
    size_t firings = weir_count_firings(call, phase);
    if (first && firings > 0) {
        firings = 1;
        call->self->held = true;
    }
    if (phase->pop == 0)
        firings = weir_within_need(call, firings);
    if (node->paced && firings > 0)
        firings = weir_pace(call, firings);
    if (WEIR_MESSAGES && firings > 0 && node->sends.count + node->receives.count > 0)
        firings = weir_attend_to_messages(call, firings);
    if (firings == 0)
        return false;
    const uint64_t outputs = call->self->outputs;
    firings = phase->work(call, block->state, block->in, block->out, firings);
    if (phase->pop == 0 && phase->push == 0 && node->sends.count == 0)
        weir_note_idleness(call, firings, call->self->outputs != outputs);
    call->status->fired += firings;
    block->consumed = firings * phase->pop;
    block->produced = firings * phase->push;
    if (call->status->ahead > 0) {
        weir_drop_early_cells(call, block->produced);
        call->status->ahead = 0;
    }
    weir_close_block(call);
    return true;
}

WEIR_TURN bool weir_filter_turn(weir_call *call) {
    const bool fired = weir_fire(call);
    return (call->node->need && call->self->settling && weir_fire_early(call)) || fired;
}

/* Only a host needs to know how far a routine has got. */
WEIR_TURN void weir_count_routine_firings(weir_call *call) {
#ifdef WEIR_SAME_BITS
    const size_t firings = call->block.consumed / call->node->work.pop;
    call->status->fired += firings;
    if (call->node->divisible || call->node->quantum > 0)
        call->status->ahead += call->block.produced - firings * call->node->work.push;
#else
    (void)call;
#endif
}

/* Completes so many firings, unless one fails, and starts no other. The block has their input and room. */
WEIR_HELPER void weir_fire_exactly(weir_call *call, size_t firings) {
    const weir_node *node = call->node;
    const weir_phase *phase = &node->work;
    weir_block *block = &call->block, whole = *block;
    if (node->kind == WEIR_FILTER) {
        firings = phase->work(call, block->state, block->in, block->out, firings);
        block->consumed = firings * phase->pop;
        block->produced = firings * phase->push;
        return;
    }
    const weir_channel *channels = weir_graph_of(call->self)->channels;
    do {
        *block = whole;
        block->in = (const char *)whole.in + whole.consumed * channels[node->input].cell_bytes;
        block->out = (char *)whole.out + whole.produced * channels[node->output].cell_bytes;
        block->available = weir_window(phase, firings) - whole.consumed;
        block->room = firings * phase->push - call->status->ahead - whole.produced;
        block->consumed = block->produced = 0;
        phase->work(call, block->state, block->in, block->out, firings - whole.consumed / phase->pop);
        whole.consumed += block->consumed;
        whole.produced += block->produced;
    } while (block->consumed > 0 && whole.consumed < firings * phase->pop);
    *block = whole;
}

/* Does whole quanta and nothing else, so that the calls are the same however the input arrives. */
static bool weir_quantum_turn(weir_call *call) {
    const weir_node *node = call->node;
    for (bool moved = false;; moved = true) {
        weir_open_block(call);
        call->self->held = true;
        if (call->block.available < weir_window(&node->work, node->quantum))
            return weir_wait_for_input(call, node->input) || moved;
        if (call->block.room < node->quantum * node->work.push)
            return weir_wait_for_room(call, node->output) || moved;
        weir_fire_exactly(call, node->quantum);
        weir_count_routine_firings(call);
        weir_close_block(call);
        if (node->divisible)
            memset(call->block.state, 0, node->progress_bytes);
    }
}

WEIR_TURN bool weir_routine_turn(weir_call *call) {
    if (call->node->quantum > 0 && !call->self->flushing)
        return weir_quantum_turn(call);
    const weir_phase *phase = &call->node->work;
    weir_block *block = &call->block;
    weir_open_block(call);
    const size_t firings = weir_count_firings(call, phase);
    if (!call->self->settling) {
        if (firings == 0)
            return false;
        block->available = weir_window(phase, firings);
    }
    if (block->room < phase->push)
        return weir_wait_for_room(call, call->node->output);
    phase->work(call, block->state, block->in, block->out, firings);
    weir_count_routine_firings(call);
    call->self->held |=
        block->available - block->consumed >= phase->peek || block->room - block->produced < phase->push;
    return weir_close_block(call);
}

static bool weir_dynamic_turn(weir_call *call) {
    weir_node_status *status = call->status;
    weir_block *block = &call->block;
    weir_open_block(call);
    if ((status->wait == WEIR_ON_ROOM ? block->room : block->available) < status->wanted)
        return false;
    size_t firings = weir_graph_of(call->self)->batch;
    if (call->node->paced)
        firings = weir_pace(call, firings);
    if (WEIR_MESSAGES && status->wanted == 0)
        firings = weir_attend_to_messages(call, firings);
    else if (call->node->receives.count > 0)
        firings = 1;
    if (firings == 0)
        return false;
    const uint64_t outputs = call->self->outputs;
    status->wanted = 0;
    firings = call->node->work.work(call, block->state, block->in, block->out, firings);
    status->fired += firings;
    const bool effective = weir_close_block(call) || call->self->outputs != outputs;
    weir_note_idleness(call, firings, effective);
    return effective || firings > 0;
}

/* For a dynamic filter that is about to end its turn. */
WEIR_HELPER void weir_await(weir_call *call, bool room, int32_t cells) {
    call->status->wanted = (size_t)cells;
    if (room)
        weir_wait_for_room(call, call->node->output);
    else
        weir_wait_for_input(call, call->node->input);
}

WEIR_TURN bool weir_read(weir_call *call, bool wait) {
    const weir_node *node = call->node;
    weir_instance *self = call->self;
    /* While its consumer has work in hand, reading would only top the channel up in small pieces. */
    const int consumer = weir_graph_of(self)->channels[node->output].consumer;
    if (!self->settling && weir_status_of(self, consumer)->wait == WEIR_ON_ROOM &&
        weir_available(self, node->output) >= weir_graph_of(self)->batch)
        return weir_wait_for_room(call, node->output);
    weir_open_block(call);
    const size_t asked = weir_within_need(call, call->block.room / node->work.push);
    if (asked == 0)
        return weir_wait_for_room(call, node->output);
    const size_t items = weir_take_items(call, asked, wait);
    call->status->wait = wait && items == 0 ? WEIR_AT_END : WEIR_ON_PORT;
    self->settling |= items < asked;
    self->held |= items == asked;
    call->status->fired += items;
    call->block.produced = items * node->work.push;
    return weir_close_block(call);
}

WEIR_TURN bool weir_write(weir_call *call) {
    const weir_node *node = call->node;
    weir_instance *self = call->self;
    weir_open_block(call);
    const size_t items = call->block.available / node->work.pop;
    weir_wait_for_input(call, node->input);
    if (items == 0)
        return false;
    const size_t taken = weir_give_items(call, items);
    self->outputs += taken;
    self->stopping |= taken < items;
    call->block.consumed = taken * node->work.pop;
    return weir_close_block(call);
}

#endif
