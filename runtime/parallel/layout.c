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

static size_t packet_firings(weir_instance *self, const Survey *survey, int number) {
    const weir_node *node = &self->graph->nodes[number];
    if (node->quantum > 0)
        return node->quantum;
    const size_t grain = node->grain > 0 ? node->grain : 1;
    const size_t by_input = (weir_fifo_of(self, node->input)->limit - node->work.peek) / node->work.pop + 1;
    const size_t by_output = weir_fifo_of(self, node->output)->limit / node->work.push;
    const double by_time = packet_seconds * survey->firings[number] / fmax(survey->work[number], 1e-12);
    const size_t firings = (size_t)fmin((double)weir_smaller(by_input, by_output), by_time);
    return firings < grain ? grain : firings - firings % grain;
}

static Job describe_node(weir_instance *self, const Survey *survey, int number) {
    const weir_node *node = &self->graph->nodes[number];
    Job job = {.work = survey->work[number], .tied = node->tied, .divisible = node->divisible};
    job.pin = layout_pin(node->speaks, node->kind == WEIR_READER);
    if (job.divisible)
        job.overlap = (double)(node->work.peek - node->work.pop) /
                      (double)(packet_firings(self, survey, number) * node->work.pop);
    return job;
}

static Partition partition_graph(weir_instance *self, const Survey *survey, Cluster cluster) {
    const weir_graph *graph = self->graph;
    Job *jobs = host_allocate((size_t)graph->node_count * sizeof *jobs);
    Flow *flows = host_allocate((size_t)graph->channel_count * sizeof *flows);
    for (int i = 0; i < graph->node_count; i++)
        jobs[i] = describe_node(self, survey, i);
    for (int i = 0; i < graph->channel_count; i++) {
        const weir_channel *channel = &graph->channels[i];
        flows[i] = (Flow){channel->producer, channel->consumer, survey->cells[i] * (double)channel->cell_bytes};
    }
    Partition partition =
        partition_workload(&(Workload){jobs, flows, graph->node_count, graph->channel_count, cluster});
    free(jobs);
    free(flows);
    return partition;
}

Layout *layout_choose(weir_instance *self, const Survey *survey, Cluster cluster) {
    const int nodes = self->graph->node_count;
    Partition partition = partition_graph(self, survey, cluster);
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
        placement->packet = packet_firings(self, survey, share->job);
    }
    partition_free(&partition);
    return layout;
}
