/* partition.c: asks the partitioner that a run uses what it would make of a plan. */
#include "report/partition.h"

#include "network.h"
#include "parallel/layout.h"
#include "parallel/parallel.h"
#include "plan/steps.h"

#include <math.h>

enum { MOST_NAMED_NODES = 6, MOST_RANKS = 64 };

static const double cycles_a_second = 4e9;

Costs estimate_costs(Arena *arena, const Plan *plan) {
    const double *firings = typical_firings(plan->graph);
    double *seconds = NEW_ARRAY(arena, double, plan->graph->nodes->len);
    double *bytes = NEW_ARRAY(arena, double, plan->graph->channels->len);
    EACH_IN(Node, node, plan->graph->nodes)
        seconds[node->index] = firings[node->index] * plan->tasks[node->index].cycles / cycles_a_second;
    EACH_IN(Channel, channel, plan->graph->channels)
        bytes[channel->index] =
            firings[channel->from.node->index] * (double)channel->from.rate * scalar_bytes(channel->type.cell);
    return (Costs){seconds, bytes};
}

int threads_allowed(const Plan *plan) {
    return MIN(plan->target->threads ? plan->target->threads : weir_host_cores(), MOST_THREADS);
}

static Job job_of(const Plan *plan, const Node *node, double seconds) {
    const Task *task = &plan->tasks[node->index];
    const End *input = task->divisible ? &node_input(node)->to : NULL;
    return (Job){seconds, task->tied, task->divisible,
                 input ? (double)(input->peek - input->rate) / (double)MAX(plan->batch, input->rate) : 0,
                 layout_pin(node_speaks(node), node->kind == NODE_READER)};
}

static void free_prediction(void *prediction) {
    partition_free(&((Prediction *)prediction)->partition);
}

const Prediction *predict(Arena *arena, const Plan *plan, Costs costs, int ranks, int threads) {
    const Graph *graph = plan->graph;
    Job *jobs = NEW_ARRAY(arena, Job, graph->nodes->len);
    Flow *flows = NEW_ARRAY(arena, Flow, graph->channels->len);
    double total = 0;
    EACH_IN(Node, node, graph->nodes) {
        jobs[node->index] = job_of(plan, node, costs.seconds[node->index]);
        total += costs.seconds[node->index];
    }
    EACH_IN(Channel, channel, graph->channels)
        flows[channel->index] = (Flow){channel->from.node->index, channel->to.node->index, costs.bytes[channel->index]};
    const Cluster cluster = layout_cluster(ranks, threads);
    Prediction *prediction = NEW(arena, Prediction);
    prediction->partition =
        partition_workload(&(Workload){jobs, flows, (int)graph->nodes->len, (int)graph->channels->len, cluster, false});
    const Node *writer = plan->period.inputs ? plan->outputs->pdata[0] : NULL;
    if (writer)
        prediction->sliced_speed_up = layout_sliced_speed_up(cluster, total, costs.seconds[writer->index],
                                                             costs.bytes[node_input(writer)->index]);
    return arena_adopt(arena, prediction, free_prediction);
}

double fraction_in_part(const Partition *partition, int job, int part) {
    double fraction = partition->home[job] == part;
    for (const Share *share = partition->shares; share < partition->shares + partition->share_count; share++) {
        if (share->job == job)
            fraction += share->part == part ? share->fraction : partition->home[job] == part ? -share->fraction : 0;
    }
    return fraction;
}

const char *describe_part(Arena *arena, const Plan *plan, const Partition *partition, int part) {
    GString *text = arena_string(arena);
    int count = 0;
    EACH_IN(Node, node, plan->graph->nodes) {
        const double percent = round(100 * fraction_in_part(partition, node->index, part));
        if (percent > 0 && count++ < MOST_NAMED_NODES)
            g_string_append_printf(text, "%s%s%s", count > 1 ? ", " : "",
                                   percent < 100 ? arena_printf(arena, "%.0f%% of ", percent) : "",
                                   node_description(arena, node));
    }
    if (count > MOST_NAMED_NODES)
        g_string_append_printf(text, " and %d more", count - MOST_NAMED_NODES);
    return count ? text->str : "nothing";
}

static void explain_ranks(Arena *arena, const Plan *plan, Costs costs, GString *text) {
    GString *parted = arena_string(arena), *sliced = arena_string(arena);
    for (int ranks = 2; ranks <= MOST_RANKS; ranks *= 2) {
        const Prediction *prediction = predict(arena, plan, costs, ranks, 1);
        g_string_append_printf(parted, " %.1f", prediction->partition.speed_up);
        g_string_append_printf(sliced, " %.1f", fmax(prediction->sliced_speed_up, prediction->partition.speed_up));
    }
    g_string_append_printf(text, "  on 2, 4, 8, 16, 32 and 64 MPI ranks of one thread:%s\n", parted->str);
    if (plan->period.inputs)
        g_string_append_printf(text, "  and from a file that they all see:%s\n", sliced->str);
}

void explain_threads(Arena *arena, const Plan *plan, Costs costs, GString *text) {
    if (plan->why_one_thread) {
        g_string_append_printf(text, "  one thread: %s\n", plan->why_one_thread);
        return;
    }
    const int threads = threads_allowed(plan);
    const Prediction *prediction = predict(arena, plan, costs, 1, threads);
    const Partition *partition = &prediction->partition;
    if (partition->parts == 1)
        g_string_append_printf(text, "  no partition among up to %d should be quicker than one thread\n", threads);
    else
        g_string_append_printf(text, "  %d threads should be %.1f times as quick as one\n", partition->parts,
                               partition->speed_up);
    for (int part = 0; part < partition->parts && partition->parts > 1; part++)
        g_string_append_printf(text, "    %d: %s\n", part + 1, describe_part(arena, plan, partition, part));
    if (prediction->sliced_speed_up > partition->speed_up)
        g_string_append_printf(text, "  from a file, %d threads can each run all of it on slices: %.1f times\n",
                               threads, prediction->sliced_speed_up);
    explain_ranks(arena, plan, costs, text);
}
