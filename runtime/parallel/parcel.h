/* parcel.h: all that one part of a layout holds of a running graph, as bytes: its nodes, and their input. */
#ifndef WEIR_PARALLEL_PARCEL_H
#define WEIR_PARALLEL_PARCEL_H

#include "parallel/bytes.h"
#include "parallel/layout.h"

/* A run-time error. Each process has the program at its own address, so `message` counts from the graph. */
typedef struct {
    bool failed;
    int32_t shown;
    intptr_t message;
} Failure;

Failure failure_of(const weir_instance *self, const weir_node_status *status);

/* What came for a channel from other parts, and is not in it. */
typedef struct {
    Bytes cells;
    Failure failure; /* of a divided producer, after those cells */
} Backlog;

/* Channels that have been moved out of the instance, because they were given more than they can hold. The instance's
 * `graph` points here meanwhile. All zeros is none. */
typedef struct {
    weir_graph graph;
    const weir_graph *original;
    weir_channel *channels;
    void **buffers;
} Overflow;

/* `backlogs` has one for each channel, or is NULL. */
void parcel_pack(Bytes *parcel, weir_instance *self, const Layout *layout, int part, const Backlog *backlogs);
/* Makes `self` a part's own instance, in memory that has been one before or is zeroed. */
void parcel_unpack(Bytes *parcel, weir_instance *self, const weir_graph *graph, const Layout *layout, int part);
/* Brings a part back into the instance that it came from. */
void parcel_merge(Bytes *parcel, weir_instance *self, const Layout *layout, int part, Overflow *overflow);

/* Moves the channels back if they all fit now, and returns whether none is left outside. */
bool overflow_recede(Overflow *overflow, weir_instance *self);
/* For the end of a run: drops them. */
void overflow_discard(Overflow *overflow, weir_instance *self);

#endif
