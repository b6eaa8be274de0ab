/* layout.c: puts a surveyed graph to the partitioner, and sizes the packets of the nodes that it divides. */
#include "parallel/layout.h"

#include "channel.h"
#include "host/report.h"

#include <stdlib.h>

/* Long enough to hide the cost of passing a packet on, and short enough to share out evenly. */
static const double packet_seconds = 50e-6;

/* What a byte costs the part at either end: between two cores, and between two processes on one machine. */
static const double near_seconds = 0.02e-9, far_seconds = 0.06e-9;
/* Of the input, slices read about so much twice. */
static const double slice_overlap = 0.05;

enum { MOST_PACKET_CELLS = 1 << 15 };

Cluster layout_cluster(int ranks, int threads) {
    return (Cluster){ranks, threads, near_seconds, far_seconds};
}

/* Files are open only on rank 0, and signals reach only its first thread. */
Pin layout_pin(bool speaks, bool reads) {
    return speaks ? PIN_FIRST_PART : reads ? PIN_FIRST_SITE : PIN_NONE;
}

double layout_sliced_speed_up(Cluster cluster, double seconds, double writing, double bytes) {
    const double parts = cluster.sites * cluster.parts_per_site;
    const double passing = bytes * (cluster.sites > 1 ? cluster.far : cluster.near) * (parts - 1) / parts;
    return seconds / fmax((seconds * (1 + slice_overlap) + 2 * passing) / parts, writing + passing);
}

/* ---- Room ---- */

size_t layout_packet_cells(weir_instance *self, int channel) {
    return weir_smaller(weir_fifo_of(self, channel)->limit, MOST_PACKET_CELLS);
}

/* The cells that links may add to a channel. One that can grow ends the run when it is full, so its two ends and its
 * links together must stay within its capacity. */
static size_t spare_cells(weir_instance *self, int channel) {
    const weir_channel *fixed = &self->graph->channels[channel];
    const size_t limit = weir_fifo_of(self, channel)->limit, available = weir_available(self, channel);
    const size_t ends = limit + (available > limit ? available : limit);
    return fixed->capacity == fixed->limit ? SIZE_MAX : fixed->capacity > ends ? fixed->capacity - ends : 0;
}

static bool may_cut(weir_instance *self, int channel) {
    return CHANNEL_SLOTS * layout_packet_cells(self, channel) <= spare_cells(self, channel);
}

/* The firings in a packet of a divided node for which its output has room. */
static size_t largest_packet(weir_instance *self, int number, int helpers) {
    const weir_node *node = &self->graph->nodes[number];
    const size_t packets = HOME_RESULT_SLOTS + (size_t)helpers * (HELPER_SLOTS + RESULT_SLOTS);
    return spare_cells(self, node->output) / packets / node->work.push;
}

bool layout_fits(const Layout *layout, weir_instance *self) {
    for (int i = 0; i < self->graph->channel_count; i++) {
        const weir_channel *channel = &self->graph->channels[i];
        const Placement *from = &layout->nodes[channel->producer];
        if (from->helper_count > 0 ? from->packet > largest_packet(self, channel->producer, from->helper_count)
                                   : from->home != layout->nodes[channel->consumer].home && !may_cut(self, i))
            return false;
    }
    return true;
}

/* ---- Choosing ---- */

static int most_helpers(Cluster cluster) {
    return cluster.sites * cluster.parts_per_site - 1;
}

static size_t packet_firings(weir_instance *self, const Survey *survey, Cluster cluster, int number) {
    const weir_node *node = &self->graph->nodes[number];
    if (node->quantum > 0)
        return node->quantum;
    const size_t grain = node->grain > 0 ? node->grain : 1;
    const size_t by_input = (weir_fifo_of(self, node->input)->limit - node->work.peek) / node->work.pop + 1;
    const size_t by_output = weir_smaller(weir_fifo_of(self, node->output)->limit / node->work.push,
                                          largest_packet(self, number, most_helpers(cluster)));
    const double by_time = packet_seconds * survey->firings[number] / fmax(survey->work[number], 1e-12);
    const size_t firings = (size_t)fmin((double)weir_smaller(by_input, by_output), by_time);
    return firings < grain ? grain : firings - firings % grain;
}

static Job describe_node(weir_instance *self, const Survey *survey, Cluster cluster, int number) {
    const weir_node *node = &self->graph->nodes[number];
    Job job = {.work = survey->work[number], .tied = node->tied};
    job.pin = layout_pin(node->speaks, node->kind == WEIR_READER);
    if (node->divisible) {
        const size_t packet = packet_firings(self, survey, cluster, number);
        job.divisible = packet <= largest_packet(self, number, most_helpers(cluster));
        job.overlap = (double)(node->work.peek - node->work.pop) / (double)(packet * node->work.pop);
    }
    return job;
}

static void tie_jobs(Job *jobs, int first, int last) {
    for (int i = first; i <= last; i++) {
        jobs[i].tied |= i > first;
        jobs[i].divisible = false;
    }
}

static Partition partition_graph(weir_instance *self, const Survey *survey, Cluster cluster, bool wary) {
    const weir_graph *graph = self->graph;
    Job *jobs = host_allocate((size_t)graph->node_count * sizeof *jobs);
    Flow *flows = host_allocate((size_t)graph->channel_count * sizeof *flows);
    for (int i = 0; i < graph->node_count; i++)
        jobs[i] = describe_node(self, survey, cluster, i);
    for (int i = 0; i < graph->channel_count; i++) {
        const weir_channel *channel = &graph->channels[i];
        flows[i] = (Flow){channel->producer, channel->consumer, survey->cells[i] * (double)channel->cell_bytes};
        if (!may_cut(self, i) || (wary && graph->nodes[channel->producer].wary))
            tie_jobs(jobs, channel->producer, channel->consumer);
    }
    Partition partition =
        partition_workload(&(Workload){jobs, flows, graph->node_count, graph->channel_count, cluster, false});
    free(jobs);
    free(flows);
    return partition;
}

Layout *layout_choose(weir_instance *self, const Survey *survey, Cluster cluster, bool wary) {
    const int nodes = self->graph->node_count;
    Partition partition = partition_graph(self, survey, cluster, wary);
    const size_t bytes =
        sizeof(Layout) + (size_t)nodes * sizeof(Placement) + (size_t)partition.share_count * sizeof(int);
    Layout *layout = host_allocate(bytes);
    *layout = (Layout){bytes, partition.parts, cluster.parts_per_site, nodes, false, partition.speed_up};
    for (int i = 0; i < nodes; i++)
        layout->nodes[i].home = partition.home[i];
    int *helpers = (int *)(layout->nodes + nodes);
    for (int i = partition.share_count - 1; i >= 0; i--) {
        const Share *share = &partition.shares[i];
        Placement *placement = &layout->nodes[share->job];
        helpers[placement->first_helper = i] = share->part;
        placement->helper_count++;
        placement->packet = packet_firings(self, survey, cluster, share->job);
    }
    partition_free(&partition);
    return layout;
}
