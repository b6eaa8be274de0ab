/* page_threads.c: the partition that the costs predict, and how it would scale. */
#include "report/sections.h"

#include "report/chart.h"

#include <math.h>

enum { RANK_COUNTS = 7, MOST_NAMED_BOXES = 6 };

/* On 1, 2, 4... ranks. */
typedef struct {
    double ranks[RANK_COUNTS], parted[RANK_COUNTS], sliced[RANK_COUNTS];
} Scaling;

static const Prediction *prediction_here(const Report *report) {
    return predict(report->arena, report->plan, report->costs, 1, threads_allowed(report->plan));
}

static Scaling scaling_of(const Report *report) {
    Scaling scaling = {{1}, {1}, {1}};
    for (int i = 1; i < RANK_COUNTS; i++) {
        const Prediction *prediction = predict(report->arena, report->plan, report->costs, 1 << i, 1);
        scaling.ranks[i] = 1 << i;
        scaling.parted[i] = prediction->partition.speed_up;
        scaling.sliced[i] = fmax(prediction->sliced_speed_up, scaling.parted[i]);
    }
    return scaling;
}

/* By box: the seconds of it that a part does. */
static const double *work_in_part(const Report *report, const Partition *partition, int part) {
    double *work = NEW_ARRAY(report->arena, double, report->run.list->len);
    EACH_IN(Node, node, report->plan->graph->nodes)
        work[report->run.of_node[node->index]->index] +=
            report->costs.seconds[node->index] * fraction_in_part(partition, node->index, part);
    return work;
}

static int by_falling_work(const void *a, const void *b, void *by_box) {
    const double *work = by_box, first = work[(*(const Box *const *)a)->index];
    const double second = work[(*(const Box *const *)b)->index];
    return (first < second) - (first > second);
}

static void write_part(const Report *report, GString *page, const Partition *partition, int part, double longest) {
    const double *work = work_in_part(report, partition, part);
    GString *names = arena_string(report->arena);
    double passing = partition->loads[part];
    int count = 0;
    html(page, "<tr><th>thread %d<td class=wide><div class=bar>", part + 1);
    g_autoptr(GPtrArray) boxes = g_ptr_array_copy(report->run.list, NULL, NULL);
    g_ptr_array_sort_with_data(boxes, by_falling_work, (void *)work);
    EACH_IN(Box, box, boxes) {
        double whole = 0;
        EACH_IN(Node, node, box->nodes)
            whole += report->costs.seconds[node->index];
        passing -= work[box->index];
        if (work[box->index] < longest / 500)
            continue;
        const double percent = round(100 * work[box->index] / whole);
        const char *title = box_title(report, box);
        html(page, "<i class=%s style=\"width:%.2f%%\" title=\"%s\"></i>", box_colour(report, box),
             100 * work[box->index] / longest, title);
        if (count++ < MOST_NAMED_BOXES)
            html(names, "<span><i class=%s></i>%s%s</span> ", box_colour(report, box),
                 percent < 100 ? arena_printf(report->arena, "%.0f%% of ", percent) : "", title);
    }
    if (count > MOST_NAMED_BOXES)
        html(names, "and %d more", count - MOST_NAMED_BOXES);
    html(page, "<i class=passing style=\"width:%.2f%%\" title=\"passing items on, and small parts\"></i></div>",
         100 * fmax(passing, 0) / longest);
    g_string_append_printf(page, "<p class=legend>%s</p><td>%.0f%% busy\n", names->str,
                           100 * partition->loads[part] / longest);
}

static void write_partition(const Report *report, GString *page) {
    const int threads = threads_allowed(report->plan);
    const Prediction *prediction = prediction_here(report);
    const Partition *partition = &prediction->partition;
    html(page, "<div class=card><h3>On this machine</h3><p>");
    if (threads == 1)
        html(page, "Only one thread is allowed; --threads N predicts for more. ");
    else if (partition->parts == 1)
        html(page, "No partition among up to %d threads should be quicker than one. ", threads);
    else
        html(page, "%d threads, of the %d allowed, should be <b>%.2f times</b> as quick as one. ", partition->parts,
             threads, partition->speed_up);
    if (prediction->sliced_speed_up > partition->speed_up)
        html(page, "From a file, %d threads can each run all of it on slices: <b>%.2f times</b>.", threads,
             prediction->sliced_speed_up);
    double longest = 1e-30;
    for (int part = 0; part < partition->parts; part++)
        longest = fmax(longest, partition->loads[part]);
    html(page, "</p><table class=parts>\n");
    for (int part = 0; part < partition->parts; part++)
        write_part(report, page, partition, part, longest);
    html(page, "</table>");
    if (partition->parts > 1)
        html(page, "<p class=aside>Hatching is the cost of passing items between threads.</p>");
    html(page, "</div>\n");
}

static void write_scaling(const Report *report, GString *page) {
    const Scaling scaling = scaling_of(report);
    const Series series[] = {{"the graph in parts", scaling.ranks, scaling.parted, RANK_COUNTS},
                             {"slices of a shared file", scaling.ranks, scaling.sliced, RANK_COUNTS}};
    const double most = scaling.ranks[RANK_COUNTS - 1];
    const Chart chart = {"scaling",
                         {"MPI ranks of one thread", 1, most, 2},
                         {"predicted speed-up", 1, most, 2},
                         300,
                         series,
                         .series_count = report->plan->period.inputs ? 2 : 1};
    html(page, "<div class=card><h3>On MPI ranks: a prediction</h3>\n");
    write_chart(report->arena, page, &chart);
    html(page, "<table class=figures><thead><tr><th>ranks");
    for (int i = 1; i < RANK_COUNTS; i++)
        html(page, "<th>%.0f", scaling.ranks[i]);
    html(page, "<tbody>");
    for (int row = 0; row < chart.series_count; row++) {
        html(page, "\n<tr><th class=legend><i class=c%d></i>%s", row, series[row].name);
        for (int i = 1; i < RANK_COUNTS; i++)
            html(page, "<td>%.1f", series[row].y[i]);
    }
    html(page, "</table><p class=aside>No such run was made. The model passes bytes as fast as two processes on one "
               "machine do, so a slower network gives less.</p></div>\n");
}

void write_threads(const Report *report, GString *page) {
    html(page, "<section id=threads><h2>Threads and ranks</h2>\n");
    if (report->plan->why_one_thread) {
        html(page, "<p>It keeps to one thread: %s.</p></section>\n", report->plan->why_one_thread);
        return;
    }
    html(page,
         "<p class=aside>Predicted by the partitioner from %s. A run times itself again, and keeps a partition only "
         "while it pays.</p>\n<div class=pair>",
         report->timing.seconds ? "the measured times, with estimates for reading and writing" : "estimates alone");
    write_partition(report, page);
    write_scaling(report, page);
    html(page, "</div></section>\n");
}

const char *threads_headline(const Report *report) {
    const int threads = threads_allowed(report->plan);
    if (report->plan->why_one_thread || threads == 1)
        return NULL;
    return arena_printf(report->arena, "%.1f× on %d threads", prediction_here(report)->partition.speed_up, threads);
}

json_t *threads_figures(const Report *report) {
    if (report->plan->why_one_thread)
        return json_null();
    const Prediction *here = prediction_here(report);
    const Scaling scaling = scaling_of(report);
    json_t *ranks = json_array();
    for (int i = 1; i < RANK_COUNTS; i++)
        json_array_append_new(ranks, json_pack("{s:i,s:f,s:f}", "ranks", 1 << i, "speed_up", scaling.parted[i],
                                               "speed_up_from_file", scaling.sliced[i]));
    return json_pack("{s:i,s:f,s:f,s:o}", "threads", threads_allowed(report->plan), "speed_up",
                     here->partition.speed_up, "speed_up_from_file",
                     fmax(here->sliced_speed_up, here->partition.speed_up), "mpi", ranks);
}
