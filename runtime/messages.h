/* messages.h: teleport messages. Each route queues them on a channel of doubles: when due, a serial number, and the
 * arguments. A receiver never fires past the moment at which a message not yet sent could be due. */
#ifndef WEIR_MESSAGES_H
#define WEIR_MESSAGES_H

#include "channel.h"

enum { WEIR_MESSAGE_DUE, WEIR_MESSAGE_SERIAL, WEIR_MESSAGE_HEADER };

/* `firing` counts from 0. */
WEIR_TURN uint64_t weir_due(const weir_route *route, uint64_t firing) {
    const int64_t beyond = (int64_t)firing - route->due_count;
    const int64_t periods = beyond < 0 ? 0 : beyond / route->sender_period + 1;
    return (uint64_t)(route->due[(int64_t)firing - periods * route->sender_period] + periods * route->receiver_period);
}

/* `done` is the firings finished in this turn. Returns false if a queue has no room. */
WEIR_HELPER bool weir_send(weir_call *call, int site, size_t done, const double *arguments) {
    weir_instance *self = call->self;
    for (int i = 0; i < call->node->sends.count; i++) {
        const weir_route *route = &weir_graph_of(self)->routes[call->node->sends.at[i]];
        if (route->site != site)
            continue;
        const size_t cells = WEIR_MESSAGE_HEADER + route->cells;
        call->crowded |= weir_make_room(self, route->channel) <= cells;
        if (weir_available(self, route->channel) + cells > weir_graph_of(self)->channels[route->channel].capacity)
            return false;
        double *message = (double *)(void *)weir_tail(self, route->channel);
        message[WEIR_MESSAGE_DUE] = (double)weir_due(route, call->status->fired + done);
        message[WEIR_MESSAGE_SERIAL] = (double)self->messages++;
        if (arguments)
            memcpy(message + WEIR_MESSAGE_HEADER, arguments, route->cells * sizeof(double));
        weir_fifo_of(self, route->channel)->tail += cells;
    }
    return true;
}

static const double *weir_first_message(weir_instance *self, const weir_route *route) {
    return (const double *)(void *)weir_head(self, route->channel);
}

/* Senders take turns in the order of the graph, so that the order of delivery does not depend on the schedule. */
static bool weir_comes_before(weir_instance *self, const weir_route *a, const weir_route *b) {
    const double *first = weir_first_message(self, a), *second = weir_first_message(self, b);
    const int a_sender = weir_graph_of(self)->channels[a->channel].producer;
    const int b_sender = weir_graph_of(self)->channels[b->channel].producer;
    if (first[WEIR_MESSAGE_DUE] != second[WEIR_MESSAGE_DUE])
        return first[WEIR_MESSAGE_DUE] < second[WEIR_MESSAGE_DUE];
    return a_sender != b_sender ? a_sender < b_sender : first[WEIR_MESSAGE_SERIAL] < second[WEIR_MESSAGE_SERIAL];
}

static const weir_route *weir_next_route(weir_call *call) {
    const weir_route *next = NULL;
    for (int i = 0; i < call->node->receives.count; i++) {
        const weir_route *route = &weir_graph_of(call->self)->routes[call->node->receives.at[i]];
        if (weir_available(call->self, route->channel) > 0 && (!next || weir_comes_before(call->self, route, next)))
            next = route;
    }
    return next;
}

/* Runs the handlers that are due, and returns how many of `firings` come before the next one. */
static size_t weir_deliver(weir_call *call, size_t firings) {
    weir_instance *self = call->self;
    for (const weir_route *route; (route = weir_next_route(call));) {
        const double *message = weir_first_message(self, route);
        const uint64_t due = (uint64_t)message[WEIR_MESSAGE_DUE];
        if (due > call->status->fired)
            return due - call->status->fired < firings ? (size_t)(due - call->status->fired) : firings;
        route->handler(call, call->block.state, message + WEIR_MESSAGE_HEADER);
        weir_fifo_of(self, route->channel)->head += WEIR_MESSAGE_HEADER + route->cells;
        if (call->status->wait == WEIR_BROKEN || self->halted)
            return 0;
    }
    return firings;
}

/* How many of `firings` the filter's messages allow now. If none, it is waiting or has failed. */
WEIR_TURN size_t weir_attend_to_messages(weir_call *call, size_t firings) {
    weir_instance *self = call->self;
    const weir_node *node = call->node;
    for (int i = 0; i < node->sends.count; i++) {
        const int channel = weir_graph_of(self)->routes[node->sends.at[i]].channel;
        if (weir_make_room(self, channel) == 0)
            return weir_wait_for_room(call, channel);
    }
    for (int i = 0; i < node->receives.count; i++) {
        const weir_route *route = &weir_graph_of(self)->routes[node->receives.at[i]];
        const uint64_t bound =
            weir_due(route, weir_status_of(self, weir_graph_of(self)->channels[route->channel].producer)->fired);
        if (bound <= call->status->fired)
            return weir_wait_for_input(call, route->channel);
        if (bound - call->status->fired < firings)
            firings = (size_t)(bound - call->status->fired);
    }
    return weir_deliver(call, firings);
}

#endif
