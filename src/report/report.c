/* report.c: what several sections of the page need: rates in Hz, costs and shares, and numbers as text. */
#include "report/sections.h"

#include "plan/steps.h"
#include "stream/rates.h"

#include <math.h>

/* ---- Text ---- */

void html(GString *page, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(page, text);
}

const char *with_prefix(Arena *arena, double value, const char *unit) {
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G"};
    const double thousands = floor(log10(fabs(value) * 1.0005) / 3);
    const int power = value == 0 ? 0 : (int)CLAMP(thousands, -3, 3);
    return arena_printf(arena, "%.3g %s%s", value / pow(1000, power), prefixes[power + 3], unit);
}

const char *items_text(Arena *arena, double items, double rate) {

    GString *text = arena_string(arena);
    g_string_printf(text, "%.15g", items);
    for (gssize at = (gssize)strcspn(text->str, ".e") - 3; at > (items < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    if (rate && items)
        g_string_append_printf(text, " (%s)", with_prefix(arena, items / rate, "s"));
    return text->str;
}

const char *place_text(Arena *arena, Loc loc) {
    g_autofree char *name = loc.source ? g_path_get_basename(loc.source->path) : NULL;
    return name ? arena_printf(arena, "%s:%d", name, loc.line) : "";
}

/* ---- Rates ---- */

/* The halves of a filter each keep one of its tapes. */
const Node *report_twin(const Report *report, const Stream *filter) {
    const Kernel *kernel = filter->kernel;
    const Node *twin = kernel ? g_hash_table_lookup(report->twins, kernel->input) : NULL;
    return kernel && !twin ? g_hash_table_lookup(report->twins, kernel->output) : twin;
}

/* The first reader, or else the last node that only takes items. */
static const Node *find_anchor(const Graph *graph) {
    const Node *anchor = NULL;
    EACH_IN(Node, node, graph->nodes) {
        if (node->kind == NODE_READER)
            return node;
        if (node_input(node) && node->outputs->len == 0)
            anchor = node;
    }
    return anchor;
}

static double firings_a_second(const Report *report, const Node *node) {
    const Node *anchor = report->anchor;
    if (!node || !anchor || !rates_are_tied(anchor, node))
        return 0;
    const Channel *input = node_input(anchor);
    const double items = input ? (double)input->to.rate / input->type.width : 1;
    return report->timing.rate * (double)node->steady / ((double)anchor->steady * items);
}

double report_rate(const Report *report, Stream *stream) {
    Graph *graph = report->timing.rate ? graph_flatten(report->arena, stream) : NULL;
    if (!graph || !graph->input || !balance_graph(graph, NULL))
        return 0;
    EACH_IN(Node, node, graph->nodes) {
        const double firings = node_kernel(node) ? firings_a_second(report, report_twin(report, node->stream)) : 0;
        if (firings && rates_are_tied(graph->input, node))
            return firings * (double)graph->input->steady / (double)node->steady;
    }
    return 0;
}

static void add_twins(Report *report, const Graph *graph) {
    for (guint i = 0; i < MIN(graph->nodes->len, report->plan->written->nodes->len); i++) {
        const Kernel *kernel = node_kernel(graph_node(graph, i));
        if (kernel && kernel->input)
            g_hash_table_insert(report->twins, kernel->input, graph_node(report->plan->written, i));
        if (kernel && kernel->output)
            g_hash_table_insert(report->twins, kernel->output, graph_node(report->plan->written, i));
    }
}

/* ---- Costs ---- */

/* The timed program read from memory and wrote to nowhere, so a port's estimate stands in for its time. */
static Costs measured_costs(const Report *report, const double *estimates) {
    const Graph *graph = report->plan->graph;
    const Timing *timing = &report->timing;
    const double *typical = typical_firings(graph);
    double *seconds = arena_copy(report->arena, timing->seconds, graph->nodes->len * sizeof(double));
    double *bytes = NEW_ARRAY(report->arena, double, graph->channels->len);
    EACH_IN(Channel, channel, graph->channels)
        bytes[channel->index] = timing->cells[channel->index] * scalar_bytes(channel->type.cell);
    EACH_IN(Node, node, graph->nodes) {
        const int i = node->index;
        const Channel *tape = node->kind == NODE_READER ? node_output(node) : node_input(node);
        if (node_is_port(node) && tape && typical[i] > 0)
            seconds[i] = estimates[i] / typical[i] * timing->cells[tape->index] / tape->type.width;
    }
    return (Costs){seconds, bytes};
}

static double seconds_of_work(const Graph *graph, Costs costs) {
    double seconds = 0;
    EACH_IN(Node, node, graph->nodes)
        seconds += node_is_port(node) ? 0 : costs.seconds[node->index];
    return seconds;
}

double node_share(const Report *report, const Node *node) {
    return node_is_port(node) || report->seconds == 0 ? 0 : report->costs.seconds[node->index] / report->seconds;
}

double box_share(const Report *report, const Box *box) {
    double share = 0;
    EACH_IN(Node, node, box->nodes)
        share += node_share(report, node);
    return share;
}

int tied_followers(const Report *report, const Node *node) {
    const Task *tasks = report->plan->tasks;
    int end = node->index + 1;
    while (report->timing.seconds && end < (int)report->plan->graph->nodes->len && tasks[end].tied)
        end++;
    return end - node->index - 1;
}

const char *box_title(const Report *report, const Box *box) {
    const Node *node = box->first;
    GString *title = arena_string(report->arena);
    if (box->nodes->len > 1)
        g_string_append_printf(title, "%u × ", box->nodes->len);
    g_string_append(title, node_name(node));
    if (node_is_router(node) && !g_str_equal(node->stream->name, "splitjoin"))
        g_string_append_printf(title, " of %s", node->stream->name);
    if (tied_followers(report, node))
        g_string_append_printf(title, " and %d more timed with it", tied_followers(report, node));
    return title->str;
}

const char *box_colour(const Report *report, const Box *box) {
    guint rank;
    return g_ptr_array_find(report->ranked, box, &rank) && rank < PAGE_COLOURS
               ? arena_printf(report->arena, "c%u", rank)
               : "other";
}

static int by_falling_share(const void *a, const void *b, void *report) {
    const double first = box_share(report, *(const Box *const *)a), second = box_share(report, *(const Box *const *)b);
    return (first < second) - (first > second);
}

Report *report_new(Arena *arena, Diags *diags, const Plan *plan, Program *fresh, Timing timing) {
    Report *report = NEW(arena, Report);
    *report = (Report){.arena = arena,
                       .diags = diags,
                       .plan = plan,
                       .timing = timing,
                       .fresh = fresh->top,
                       .twins = arena_table(arena, NULL, NULL),
                       .anchor = find_anchor(plan->written),
                       .written = boxes_of(arena, plan, plan->written),
                       .run = boxes_of(arena, plan, plan->graph),
                       .ranked = arena_list(arena)};
    prepare_kernels(arena, diags_new(arena), CLONE(arena, Target, &((Target){.optimise = true})), fresh->top);
    add_twins(report, plan->written);
    add_twins(report, graph_flatten(arena, fresh->top));
    const Costs estimates = estimate_costs(arena, plan);
    const Costs costs = timing.seconds ? measured_costs(report, estimates.seconds) : estimates;
    report->costs = costs;
    report->seconds = seconds_of_work(plan->graph, costs);
    EACH_IN(Box, box, report->run.list) {
        if (box_share(report, box) > 0)
            g_ptr_array_add(report->ranked, box);
    }
    g_ptr_array_sort_with_data(report->ranked, by_falling_share, report);
    return report;
}
