/* link.c: packets of cells, and the firing of a divided node on one. */
#include "parallel/link.h"

#include "scheduler.h"

typedef struct {
    weir_batch batch;
    uint64_t sequence;
    size_t firings; /* that a helper is to do */
    size_t skip;    /* output cells at its start that the consumer has had already */
    Failure failure;
} Packet;
_Static_assert(sizeof(Packet) <= PACKET_HEADER_BYTES, "cells follow the header");

static char *cells_of(Packet *packet) {
    return (char *)packet + PACKET_HEADER_BYTES;
}

static void publish(Link *link, Packet *packet, size_t bytes) {
    packet->batch.bytes = PACKET_HEADER_BYTES + bytes;
    weir_queue_publish(&link->queue);
    pool_nudge(link->pool, link->producer, link->consumer);
}

static void release(Link *link) {
    weir_queue_release(&link->queue);
    pool_nudge(link->pool, link->consumer, link->producer);
}

static size_t cell_bytes(const weir_instance *self, int channel) {
    return self->graph->channels[channel].cell_bytes;
}

/* ---- Channels ---- */

bool outlet_send(Outlet *outlet, weir_instance *self) {
    const uint64_t first = outlet->sequence;
    Packet *packet = NULL;
    while (weir_available(self, outlet->channel) > 0 && (packet = weir_queue_vacancy(&outlet->link->queue, 0))) {
        const size_t cells = weir_smaller(weir_available(self, outlet->channel), outlet->link->cells);
        const size_t bytes = cells * cell_bytes(self, outlet->channel);
        *packet = (Packet){.sequence = outlet->sequence++};
        memcpy(cells_of(packet), weir_head(self, outlet->channel), bytes);
        weir_fifo_of(self, outlet->channel)->head += cells;
        publish(outlet->link, packet, bytes);
    }
    return outlet->sequence > first;
}

static Link *next_link(const Inlet *inlet) {
    for (int i = 0; i < inlet->links.count; i++) {
        const Packet *packet = weir_queue_oldest(&inlet->links.at[i]->queue, 0);
        if (packet && packet->sequence == inlet->sequence)
            return inlet->links.at[i];
    }
    return NULL;
}

/* Those after a failure are dropped. */
static size_t cells_left(const Inlet *inlet, const weir_instance *self, const Packet *packet) {
    const size_t all = (packet->batch.bytes - PACKET_HEADER_BYTES) / cell_bytes(self, inlet->channel);
    return all > packet->skip && !inlet->backlog->failure.failed ? all - packet->skip : 0;
}

static const char *next_cell(const Inlet *inlet, const weir_instance *self, Packet *packet) {
    return cells_of(packet) + packet->skip * cell_bytes(self, inlet->channel);
}

/* Copies up to `most` of the link's next cells into the channel, or with `spill` into the backlog. Returns whether that
 * was the end of their packet. */
static bool take_cells(Inlet *inlet, weir_instance *self, Link *link, size_t most, bool spill) {
    Packet *packet = weir_queue_oldest(&link->queue, 0);
    const size_t left = cells_left(inlet, self, packet), size = cell_bytes(self, inlet->channel);
    const size_t cells = spill ? left : weir_smaller(weir_smaller(left, most), weir_make_room(self, inlet->channel));
    if (spill) {
        bytes_put(&inlet->backlog->cells, next_cell(inlet, self, packet), cells * size);
    } else {
        memcpy(weir_tail(self, inlet->channel), next_cell(inlet, self, packet), cells * size);
        weir_fifo_of(self, inlet->channel)->tail += cells;
    }
    packet->skip += cells;
    inlet->copied += cells;
    if (cells < left)
        return false;
    if (!inlet->backlog->failure.failed)
        inlet->backlog->failure = packet->failure;
    inlet->sequence++;
    inlet->copied = 0;
    release(link);
    return true;
}

bool inlet_receive(Inlet *inlet, weir_instance *self, bool spill) {
    const size_t available = weir_available(self, inlet->channel);
    const uint64_t first = inlet->sequence;
    /* After a failure it lets the links fill, so that the run stalls and the failure is looked into. */
    for (Link *link = NULL; (spill || !inlet->backlog->failure.failed) && (link = next_link(inlet));)
        if (!take_cells(inlet, self, link, SIZE_MAX, spill))
            break;
    return inlet->sequence > first || weir_available(self, inlet->channel) > available;
}

/* ---- Turns in place ---- */

static bool take_turn(weir_call *call) {
    return call->status->wait < WEIR_AT_END && !call->self->halted && weir_take_turn(call);
}

/* The input of the fewest firings that the node does outside a settling round. */
static size_t least_window(const weir_node *node) {
    return weir_window(&node->work, node->quantum > 0 ? node->quantum : node->grain > 0 ? node->grain : 1);
}

/* A window may span two packets. The channel holds the seam, until all that is left in it came from the second. */
static bool cross_seam(weir_call *call, Inlet *inlet, Link *link) {
    weir_instance *self = call->self;
    bool moved = false;
    if (weir_available(self, inlet->channel) > inlet->copied) {
        if (inlet->copied < least_window(call->node))
            take_cells(inlet, self, link, least_window(call->node), false);
        moved = take_turn(call);
    }
    const size_t held = weir_available(self, inlet->channel);
    if (held <= inlet->copied) {
        ((Packet *)weir_queue_oldest(&link->queue, 0))->skip -= held;
        weir_fifo_of(self, inlet->channel)->tail -= held;
        inlet->copied = 0;
    }
    return moved;
}

static bool play_on_packet(weir_call *call, Inlet *inlet, Link *link) {
    weir_instance *self = call->self;
    Packet *packet = weir_queue_oldest(&link->queue, 0);
    bool moved = cross_seam(call, inlet, link);
    if (weir_available(self, inlet->channel) > 0)
        return moved;
    const size_t left = call->lent_available = cells_left(inlet, self, packet);
    call->lent_input = next_cell(inlet, self, packet);
    moved |= take_turn(call);
    call->lent_input = NULL;
    packet->skip += left - call->lent_available;
    if (call->lent_available < least_window(call->node))
        moved |= take_cells(inlet, self, link, SIZE_MAX, false);
    return moved;
}

static bool is_worth_lending(const Inlet *inlet, const weir_instance *self, Link *link, const weir_node *node) {
    enum { LEAST_WINDOWS = 4, LEAST_CELLS = 512 };
    const size_t left = cells_left(inlet, self, weir_queue_oldest(&link->queue, 0)), window = least_window(node);
    return left > window && left + inlet->copied >= LEAST_WINDOWS * window + LEAST_CELLS;
}

bool inlet_play(Inlet *inlet, weir_instance *self, int node) {
    weir_call call = weir_call_to(self, node);
    Link *link = inlet->backlog->failure.failed ? NULL : next_link(inlet);
    if (link && is_worth_lending(inlet, self, link, call.node))
        return play_on_packet(&call, inlet, link);
    const bool received = link && take_cells(inlet, self, link, SIZE_MAX, false);
    return take_turn(&call) || received;
}

/* ---- Divided nodes ---- */

/* Does what `order` says with the cells at `in`, and sends the result on `results`, which has room. */
static void fire(weir_instance *self, int number, const Packet *order, const void *in, Link *results) {
    const weir_node *node = &self->graph->nodes[number];
    Packet *result = weir_queue_vacancy(&results->queue, 0);
    weir_node_status status = {0};
    weir_call call = {.self = self, .node = node, .status = &status};
    call.block = (weir_block){.in = in,
                              .out = cells_of(result),
                              .state = weir_at(self, node->state),
                              .scratch = weir_at(self, self->graph->scratch)};
    memset(call.block.state, 0, node->progress_bytes);
    weir_fire_exactly(&call, order->firings);
    /* The node may go on from this state once the spell is over. */
    memset(call.block.state, 0, node->progress_bytes);
    *result = (Packet){.sequence = order->sequence, .skip = order->skip, .failure = failure_of(self, &status)};
    publish(results, result, call.block.produced * cell_bytes(self, node->output));
}

static size_t firings_to_deal(const Dealer *dealer, weir_instance *self, Dealing dealing) {
    const weir_node *node = &self->graph->nodes[dealer->node];
    const size_t ready = weir_within_quota(weir_status_of(self, dealer->node),
                                           weir_firings_by_input(&node->work, weir_available(self, node->input)));
    if (ready >= dealer->firings || dealing == DEAL_FULL || node->quantum > 0)
        return ready >= dealer->firings ? dealer->firings : 0;
    return dealing == DEAL_GRAINS && node->grain > 0 ? ready - ready % node->grain : ready;
}

/* Moves the node on as if it had done these firings, and returns the order for them. */
static Packet take_firings(Dealer *dealer, weir_instance *self, size_t firings) {
    const weir_node *node = &self->graph->nodes[dealer->node];
    weir_node_status *status = weir_status_of(self, dealer->node);
    const Packet order = {.sequence = dealer->sequence++, .firings = firings, .skip = status->ahead};
    *status = (weir_node_status){.fired = status->fired + firings, .quota = status->quota, .channel = node->input};
    memset(weir_at(self, node->state), 0, node->progress_bytes);
    weir_fifo_of(self, node->input)->head += firings * node->work.pop;
    return order;
}

static Link *idlest_helper(const Dealer *dealer) {
    Link *idlest = dealer->helpers.at[0];
    for (int i = 1; i < dealer->helpers.count; i++)
        if (weir_queue_length(&dealer->helpers.at[i]->queue) < weir_queue_length(&idlest->queue))
            idlest = dealer->helpers.at[i];
    return idlest;
}

bool dealer_deal(Dealer *dealer, weir_instance *self, Dealing dealing) {
    const weir_node *node = &self->graph->nodes[dealer->node];
    const uint64_t first = dealer->sequence;
    for (size_t firings = 0; (firings = firings_to_deal(dealer, self, dealing)) > 0;) {
        Link *link = idlest_helper(dealer);
        Packet *packet = weir_queue_vacancy(&link->queue, 0);
        if (!packet)
            break;
        const size_t bytes = weir_window(&node->work, firings) * cell_bytes(self, node->input);
        memcpy(cells_of(packet), weir_head(self, node->input), bytes);
        *packet = take_firings(dealer, self, firings);
        publish(link, packet, bytes);
    }
    return dealer->sequence > first;
}

bool dealer_work(Dealer *dealer, weir_instance *self, Dealing dealing) {
    const size_t firings = firings_to_deal(dealer, self, dealing);
    if (firings == 0 || !weir_queue_vacancy(&dealer->results->queue, 0))
        return false;
    const void *in = weir_head(self, self->graph->nodes[dealer->node].input);
    const Packet order = take_firings(dealer, self, firings);
    fire(self, dealer->node, &order, in, dealer->results);
    return true;
}

bool helper_work(const Helper *helper, weir_instance *self) {
    Packet *packet = weir_queue_oldest(&helper->packets->queue, 0);
    if (!packet || !weir_queue_vacancy(&helper->results->queue, 0))
        return false;
    fire(self, helper->node, packet, cells_of(packet), helper->results);
    release(helper->packets);
    return true;
}
