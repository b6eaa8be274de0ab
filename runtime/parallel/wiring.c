/* wiring.c: every process walks all the links of the layout in one order, and makes those that have an end in it. */
#include "parallel/wiring.h"

#include "scheduler.h"

#include <stdlib.h>

/* A queue of larger slots has fewer, so that it stays in the cache. */
enum { AMPLE_SLOT_BYTES = 64 << 10, LEAST_SLOTS = 3 };

typedef struct {
    Wiring *wiring;
    weir_instance *self; /* any part's, for the graph and the channels' limits */
    Station **stations;  /* by node; NULL for those elsewhere */
} Wirer;

/* Zeroed, and on cache lines of its own. */
static void *own(Wiring *wiring, size_t count, size_t size) {
    void *memory = host_allocate(count * size + 2 * (size_t)WEIR_CACHE_LINE);
    bytes_put(&wiring->owned, (const void *)&memory, sizeof memory);
    return weir_aligned(memory);
}

/* NULL if it is in another process. */
static Part *local_part(const Wiring *wiring, int part) {
    const int member = part - wiring->first_part;
    return member >= 0 && member < wiring->part_count ? &wiring->parts[member] : NULL;
}

/* NULL if neither end is here. A node may fire on a packet in place, so each has the channel's slack. */
static Link *make_link(const Wirer *wirer, int from, int to, int channel, size_t cells, size_t slots) {
    Wiring *wiring = wirer->wiring;
    const bool sends = local_part(wiring, from), receives = local_part(wiring, to);
    if (!sends && !receives)
        return NULL;
    const weir_channel *fixed = &wirer->self->graph->channels[channel];
    const size_t lines = (PACKET_HEADER_BYTES + (cells + fixed->slack) * fixed->cell_bytes) / WEIR_CACHE_LINE + 1;
    Link *link = own(wiring, 1, sizeof *link);
    link->queue.slot_bytes = lines * WEIR_CACHE_LINE;
    link->queue.slots = weir_smaller(slots, LEAST_SLOTS + slots * AMPLE_SLOT_BYTES / link->queue.slot_bytes);
    link->queue.memory = own(wiring, link->queue.slots, link->queue.slot_bytes);
    link->cells = cells;
    link->pool = wiring->pool;
    link->producer = sends ? from - wiring->first_part : 0;
    link->consumer = receives ? to - wiring->first_part : 0;
    if (sends != receives)
        wiring->network->connect(wiring->network, &link->queue, (sends ? to : from) / wiring->layout->parts_per_site,
                                 sends);
    return link;
}

static int count_channels(const weir_graph *graph, int first, int last) {
    int channels = 0;
    for (int i = first; i <= last; i++)
        channels += 1 + graph->nodes[i].branches.count;
    return channels;
}

static void make_stations(const Wirer *wirer) {
    Wiring *wiring = wirer->wiring;
    const weir_graph *graph = wirer->self->graph;
    for (Part *part = wiring->parts; part < wiring->parts + wiring->part_count; part++) {
        part->stations = (Station **)own(wiring, (size_t)graph->node_count, sizeof(Station *));
        part->helpers = own(wiring, (size_t)graph->node_count, sizeof(Helper));
        part->backlogs = own(wiring, (size_t)graph->channel_count, sizeof(Backlog));
    }
    for (int first = 0, last = 0; first < graph->node_count; first = last + 1) {
        last = last_tied_node(graph, first);
        Part *part = local_part(wiring, wiring->layout->nodes[first].home);
        if (!part)
            continue;
        const size_t channels = (size_t)count_channels(graph, first, last);
        Station *station = part->stations[part->station_count++] = own(wiring, 1, sizeof *station);
        *station = (Station){.first = first, .last = last, .source = true};
        station->inlets = own(wiring, channels, sizeof(Inlet));
        station->outlets = own(wiring, channels, sizeof(Outlet));
        for (int i = first; i <= last; i++)
            wirer->stations[i] = station;
    }
}

static Links make_list(const Wirer *wirer, int count) {
    return (Links){(Link **)own(wirer->wiring, (size_t)count, sizeof(Link *)), count};
}

static void add_inlet(const Wirer *wirer, int channel, Links links) {
    const int consumer = wirer->self->graph->channels[channel].consumer;
    Station *station = wirer->stations[consumer];
    if (station) {
        Backlog *backlogs = local_part(wirer->wiring, wirer->wiring->layout->nodes[consumer].home)->backlogs;
        station->inlets[station->inlet_count++] = (Inlet){channel, links, 0, &backlogs[channel], 0};
    }
}

static void cut_channel(const Wirer *wirer, int channel, int from, int to) {
    const size_t cells = layout_packet_cells(wirer->self, channel);
    const Links links = make_list(wirer, 1);
    links.at[0] = make_link(wirer, from, to, channel, cells, CHANNEL_SLOTS);
    Station *station = wirer->stations[wirer->self->graph->channels[channel].producer];
    if (station)
        station->outlets[station->outlet_count++] = (Outlet){channel, links.at[0], 0};
    add_inlet(wirer, channel, links);
}

static void divide_node(const Wirer *wirer, int number, int consumer_part) {
    Wiring *wiring = wirer->wiring;
    const weir_node *node = &wirer->self->graph->nodes[number];
    const Placement *placed = &wiring->layout->nodes[number];
    const size_t window = weir_window(&node->work, placed->packet), pushed = placed->packet * node->work.push;
    const Links packets = make_list(wirer, placed->helper_count), results = make_list(wirer, placed->helper_count + 1);
    results.at[0] = make_link(wirer, placed->home, consumer_part, node->output, pushed, HOME_RESULT_SLOTS);
    for (int i = 0; i < placed->helper_count; i++) {
        const int helper = layout_helper(wiring->layout, number, i);
        packets.at[i] = make_link(wirer, placed->home, helper, node->input, window, HELPER_SLOTS);
        results.at[i + 1] = make_link(wirer, helper, consumer_part, node->output, pushed, RESULT_SLOTS);
        Part *part = local_part(wiring, helper);
        if (part)
            part->helpers[part->helper_count++] = (Helper){number, packets.at[i], results.at[i + 1]};
    }
    Station *station = wirer->stations[number];
    if (station) {
        station->dealer = own(wiring, 1, sizeof(Dealer));
        *station->dealer = (Dealer){number, placed->packet, packets, results.at[0], 0};
    }
    add_inlet(wirer, node->output, results);
}

void wiring_connect(Wiring *wiring) {
    weir_instance *self = wiring->parts[0].self;
    const weir_graph *graph = self->graph;
    const Wirer wirer = {wiring, self, (Station **)own(wiring, (size_t)graph->node_count, sizeof(Station *))};
    make_stations(&wirer);
    for (int i = 0; i < graph->channel_count; i++) {
        const int producer = graph->channels[i].producer, consumer = graph->channels[i].consumer;
        const Placement *from = &wiring->layout->nodes[producer], *to = &wiring->layout->nodes[consumer];
        if (wirer.stations[consumer] && wirer.stations[consumer] != wirer.stations[producer])
            wirer.stations[consumer]->source = false;
        if (from->helper_count > 0)
            divide_node(&wirer, producer, to->home);
        else if (from->home != to->home)
            cut_channel(&wirer, i, from->home, to->home);
    }
}

void wiring_free(Wiring *wiring) {
    for (const Part *part = wiring->parts; part < wiring->parts + wiring->part_count; part++)
        for (int i = 0; i < part->self->graph->channel_count; i++)
            free(part->backlogs[i].cells.data);
    for (void *memory = NULL; wiring->owned.position < wiring->owned.size; free(memory))
        bytes_get(&wiring->owned, (void *)&memory, sizeof memory);
    free(wiring->owned.data);
}
