/* parcel.c: both ends know the layout, so a parcel is just its records in order: the totals and the open values, each
 * channel's limit, the part's nodes, and the channels that they read. */
#include "parallel/parcel.h"

#include "channel.h"

#include <stdlib.h>

typedef struct {
    uint64_t outputs, messages;
} Totals;

typedef struct {
    weir_node_status status;
    Failure failure;
} NodeRecord;

typedef struct {
    size_t cells;
    Failure failure;
} ChannelRecord;

Failure failure_of(const weir_instance *self, const weir_node_status *status) {
    return (Failure){status->wait == WEIR_BROKEN, status->shown,
                     (intptr_t)status->message - (intptr_t)self->graph->nodes};
}

static void apply_failure(weir_instance *self, int node, Failure failure) {
    weir_call call = {.self = self, .node = &self->graph->nodes[node], .status = weir_status_of(self, node)};
    if (failure.failed)
        weir_fail(&call, (const char *)self->graph->nodes + failure.message, failure.shown);
}

static bool reads_channel(const weir_graph *graph, const Layout *layout, int part, int channel) {
    return layout->nodes[graph->channels[channel].consumer].home == part;
}

/* ---- Packing ---- */

static void pack_node(Bytes *parcel, weir_instance *self, int number) {
    const weir_node *node = &self->graph->nodes[number];
    const weir_node_status *status = weir_status_of(self, number);
    bytes_put(parcel, &(NodeRecord){*status, failure_of(self, status)}, sizeof(NodeRecord));
    bytes_put(parcel, weir_at(self, node->state), node->state_bytes);
}

static void pack_channel(Bytes *parcel, weir_instance *self, int channel, const Backlog *backlog) {
    const size_t cell_bytes = self->graph->channels[channel].cell_bytes, cells = weir_available(self, channel);
    const ChannelRecord record = {cells + backlog->cells.size / cell_bytes, backlog->failure};
    bytes_put(parcel, &record, sizeof record);
    bytes_put(parcel, weir_head(self, channel), cells * cell_bytes);
    bytes_put(parcel, backlog->cells.data, backlog->cells.size);
}

void parcel_pack(Bytes *parcel, weir_instance *self, const Layout *layout, int part, const Backlog *backlogs) {
    const weir_graph *graph = self->graph;
    bytes_put(parcel, &(Totals){self->outputs, self->messages}, sizeof(Totals));
    bytes_put(parcel, weir_at(self, graph->open), graph->open_bytes);
    for (int i = 0; i < graph->channel_count; i++)
        bytes_put(parcel, &weir_fifo_of(self, i)->limit, sizeof(size_t));
    for (int i = 0; i < graph->node_count; i++)
        if (layout->nodes[i].home == part)
            pack_node(parcel, self, i);
    for (int i = 0; i < graph->channel_count; i++)
        if (reads_channel(graph, layout, part, i))
            pack_channel(parcel, self, i, backlogs ? &backlogs[i] : &(Backlog){0});
}

/* ---- Overflow ---- */

/* The buffer leaves the same room for drift, and for junk past the end, as the channel's own. */
static void move_out(Overflow *overflow, weir_instance *self, int number, size_t cells) {
    if (!overflow->original) {
        const size_t count = (size_t)self->graph->channel_count;
        overflow->original = self->graph;
        overflow->graph = *self->graph;
        overflow->graph.channels = overflow->channels = host_allocate(count * sizeof(weir_channel));
        memcpy(overflow->channels, self->graph->channels, count * sizeof(weir_channel));
        overflow->buffers = (void **)host_allocate(count * sizeof(void *));
        self->graph = &overflow->graph;
    }
    weir_channel *channel = &overflow->channels[number];
    const size_t room = 2 * (cells + channel->capacity + WEIR_LEAST_DRIFT) + channel->slack;
    overflow->buffers[number] = host_allocate(room * channel->cell_bytes);
    channel->offset = (intptr_t)overflow->buffers[number] - (intptr_t)self;
}

bool overflow_recede(Overflow *overflow, weir_instance *self) {
    const int count = overflow->original ? overflow->graph.channel_count : 0;
    for (int i = 0; i < count; i++)
        if (overflow->buffers[i] && weir_available(self, i) > overflow->channels[i].capacity)
            return false;
    for (int i = 0; i < count; i++) {
        if (!overflow->buffers[i])
            continue;
        const weir_channel *own = &overflow->original->channels[i];
        const size_t cells = weir_available(self, i);
        memcpy((char *)self + own->offset, weir_head(self, i), cells * own->cell_bytes);
        *weir_fifo_of(self, i) = (weir_fifo){0, cells, weir_fifo_of(self, i)->limit};
    }
    overflow_discard(overflow, self);
    return true;
}

void overflow_discard(Overflow *overflow, weir_instance *self) {
    if (!overflow->original)
        return;
    self->graph = overflow->original;
    for (int i = 0; i < self->graph->channel_count; i++)
        free(overflow->buffers[i]);
    free((void *)overflow->buffers);
    free(overflow->channels);
    *overflow = (Overflow){0};
}

/* ---- Unpacking ---- */

/* A divided node's failure comes with its output, perhaps before its home's record, which knows nothing of it. */
static void unpack_node(Bytes *parcel, weir_instance *self, int number) {
    const weir_node *node = &self->graph->nodes[number];
    NodeRecord record;
    bytes_get(parcel, &record, sizeof record);
    bytes_get(parcel, weir_at(self, node->state), node->state_bytes);
    if (weir_status_of(self, number)->wait != WEIR_BROKEN)
        *weir_status_of(self, number) = record.status;
    apply_failure(self, number, record.failure);
}

static void unpack_channel(Bytes *parcel, weir_instance *self, int channel, Overflow *overflow) {
    ChannelRecord record;
    bytes_get(parcel, &record, sizeof record);
    if (overflow && record.cells > self->graph->channels[channel].capacity)
        move_out(overflow, self, channel, record.cells);
    weir_fifo_of(self, channel)->head = 0;
    weir_fifo_of(self, channel)->tail = record.cells;
    bytes_get(parcel, weir_head(self, channel), record.cells * self->graph->channels[channel].cell_bytes);
    apply_failure(self, self->graph->channels[channel].producer, record.failure);
}

void parcel_merge(Bytes *parcel, weir_instance *self, const Layout *layout, int part, Overflow *overflow) {
    const weir_graph *graph = self->graph;
    Totals totals;
    bytes_get(parcel, &totals, sizeof totals);
    self->outputs = totals.outputs > self->outputs ? totals.outputs : self->outputs;
    self->messages = totals.messages > self->messages ? totals.messages : self->messages;
    bytes_get(parcel, weir_at(self, graph->open), graph->open_bytes);
    for (int i = 0; i < graph->channel_count; i++)
        bytes_get(parcel, &weir_fifo_of(self, i)->limit, sizeof(size_t));
    for (int i = 0; i < graph->node_count; i++)
        if (layout->nodes[i].home == part)
            unpack_node(parcel, self, i);
    for (int i = 0; i < graph->channel_count; i++)
        if (reads_channel(graph, layout, part, i))
            unpack_channel(parcel, self, i, overflow);
}

void parcel_unpack(Bytes *parcel, weir_instance *self, const weir_graph *graph, const Layout *layout, int part) {
    *self = (weir_instance){.graph = graph, .troubled = WEIR_NONE};
    memset(weir_fifo_of(self, 0), 0, (size_t)graph->channel_count * sizeof(weir_fifo));
    memset(weir_status_of(self, 0), 0, (size_t)graph->node_count * sizeof(weir_node_status));
    parcel_merge(parcel, self, layout, part, NULL);
}
