/* portals.h: when teleport messages are due. */
#ifndef WEIR_STREAM_PORTALS_H
#define WEIR_STREAM_PORTALS_H

#include "stream/graph.h"

/* From one statement that sends a message to one of its receivers. */
typedef struct {
    Kernel *sender, *receiver;
    int site, handler;
    /* int64_t: a message from the sender's firing n, counted from 0, is due when the receiver has fired due[n] times.
     * Past the table, each `sender_period` adds `receiver_period`. */
    GArray *due;
    int64_t sender_period, receiver_period;
} Route;

/* The Routes of a balanced graph. Returns NULL, having reported why, if a message has no moment of delivery. */
GPtrArray *route_messages(const Graph *graph, Diags *diags);

#endif
