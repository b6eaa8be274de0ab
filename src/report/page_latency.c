/* page_latency.c: how much input each output waits for. The optimiser keeps that as written, so the rates tell it. */
#include "report/sections.h"

#include "stream/flow.h"
#include "stream/rates.h"

#include <inttypes.h>

enum { MOST_ROWS = 40, MOST_LAPS = 1000, FAR_ITEMS = 1 << 26 };

/* In items. */
typedef struct {
    const char *unknown;  /* why there are no figures, or NULL */
    int64_t takes, gives; /* in a steady state */
    int64_t first;        /* in, for the first out */
    int64_t look_ahead;   /* in, beyond a whole number of steady states, for all their outputs */
} Latency;

/* Demand goes upstream, and round each feedback loop until the items that start there meet it. */
static int64_t inputs_for(const Graph *graph, int64_t outputs) {
    int64_t *steps = NEW_ARRAY(graph->arena, int64_t, graph->nodes->len);
    steps[graph->output->index] = outputs;
    bool again = true;
    for (int lap = 0; again && lap < MOST_LAPS; lap++) {
        again = false;
        for (guint i = graph->nodes->len; i-- > 0;) {
            EACH_IN(Channel, channel, graph_node(graph, i)->inputs) {
                const int64_t needed = steps_to_push(channel, cells_needed(&channel->to, steps[i]));
                int64_t *producer = &steps[channel->from.node->index];
                if (needed >= ENDLESS >> 8)
                    return ENDLESS;
                again |= channel->back && needed > *producer;
                *producer = MAX(*producer, needed);
            }
        }
    }
    return again ? ENDLESS : steps[graph->input->index];
}

static Latency latency_of(Arena *arena, Stream *stream) {
    if (!stream || !stream->input.width || !stream->output.width)
        return (Latency){.unknown = "there is no way through it from an input to an output"};
    Graph *graph = graph_flatten(arena, stream);
    EACH_IN(Channel, channel, graph->channels) {
        if (channel->from.dynamic || channel->to.dynamic)
            return (Latency){.unknown = "it depends on the data, as a rate is dynamic"};
    }
    if (!graph->output || !balance_graph(graph, NULL) || !rates_are_tied(graph->input, graph->output))
        return (Latency){.unknown = "its output does not keep step with its input"};
    Latency latency = {NULL, graph->input->steady, graph->output->steady, inputs_for(graph, 1), 0};
    const int64_t states = FAR_ITEMS / MAX(latency.takes, latency.gives) + 2;
    const int64_t far = inputs_for(graph, states * latency.gives);
    latency.look_ahead = far - states * latency.takes;
    return far < ENDLESS ? latency : (Latency){.unknown = "its output stops"};
}

/* The top level's stages, less its sources and sinks. */
static void list_stages(Stream *stream, bool whole, GPtrArray *stages) {
    const bool through = stream->input.width && stream->output.width;
    if (stream->kind == STREAM_PIPELINE && (whole || !through)) {
        EACH_IN(Stream, child, stream->children)
            list_stages(child, whole && stream->children->len == 1, stages);
    } else if (through) {
        g_ptr_array_add(stages, stream);
    }
}

static GPtrArray *stages_of(const Report *report) {
    GPtrArray *stages = arena_list(report->arena);
    list_stages(report->fresh, true, stages);
    return stages;
}

static void count_ends(void *count, Stream *stream) {
    for (guint i = 1; stream->kind == STREAM_PIPELINE && i < stream->children->len; i++)
        *(int *)count += stream_child(stream, i)->input.width == 0;
}

/* NULL if there is no stage, or a void between two filters may part them. */
static Stream *whole_path(const Report *report) {
    const GPtrArray *stages = stages_of(report);
    int gaps = 0;
    stream_walk(report->fresh, count_ends, &gaps);
    return stages->len && !gaps ? stream_pipeline(report->arena, stages, 0, stages->len) : NULL;
}

/* Without a `name`, it takes the stream's. */
static void write_row(const Report *report, GString *page, const char *name, Stream *stream) {
    Arena *arena = report->arena;
    const Latency latency = latency_of(arena, stream);
    html(page, "<tr><th>%s <small>%s</small>", name ? name : stream->name, name ? "" : place_text(arena, stream->loc));
    if (latency.unknown) {
        html(page, "<td colspan=4>%s\n", latency.unknown);
        return;
    }
    const double rate = report_rate(report, stream);
    html(page, "<td>%s<td>%" PRId64 " → %" PRId64 "<td>%s<td>%s\n", rate ? with_prefix(arena, rate, "Hz") : "",
         latency.takes, latency.gives, items_text(arena, (double)latency.first, rate),
         items_text(arena, (double)latency.look_ahead, rate));
}

void write_latency(const Report *report, GString *page) {
    const GPtrArray *stages = stages_of(report);
    html(page, "<section id=latency><h2>Latency</h2>\n");
    if (stages->len == 0) {
        html(page, "<p class=aside>No stage lies between a source and a sink.</p></section>\n");
        return;
    }
    html(page,
         "<p class=aside>In items at each stage's own input, from the rates. The look-ahead is what it must have "
         "beyond a steady state's input to give that state's output; a delay line takes from it. Group delay and the "
         "time to compute come on top.%s</p>\n<div class=card><table class=figures><thead><tr><th>stage<th>%s"
         "<th>items in → out<th>input for the first output<th>steady look-ahead<tbody>\n",
         report->plan->routes->len ? " A filter that waits for a message may add to these." : "",
         report->timing.rate ? "rate in" : "");
    for (guint i = 0; i < MIN(stages->len, MOST_ROWS); i++)
        write_row(report, page, NULL, stages->pdata[i]);
    if (stages->len > MOST_ROWS)
        html(page, "<tr><th>%u more<td colspan=4>\n", stages->len - MOST_ROWS);
    html(page, "<tfoot>");
    write_row(report, page, "in all", whole_path(report));
    html(page, "</table></div></section>\n");
}

const char *latency_headline(const Report *report) {
    Stream *path = whole_path(report);
    const Latency latency = latency_of(report->arena, path);
    return latency.unknown ? NULL : items_text(report->arena, (double)latency.first, report_rate(report, path));
}

json_t *latency_figures(const Report *report) {
    const Latency latency = latency_of(report->arena, whole_path(report));
    return latency.unknown ? json_null()
                           : json_pack("{s:I,s:I,s:I,s:I}", "first_output", (json_int_t)latency.first, "look_ahead",
                                       (json_int_t)latency.look_ahead, "steady_inputs", (json_int_t)latency.takes,
                                       "steady_outputs", (json_int_t)latency.gives);
}
