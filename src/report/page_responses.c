/* page_responses.c: a card for each kind of linear span, with its magnitude and its group delay. */
#include "report/sections.h"

#include "report/chart.h"
#include "report/explain.h"
#include "report/response.h"
#include "report/spans.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CARDS = 24, MOST_CURVES = PAGE_COLOURS, MOST_POINTS = 1025, LEAST_POINTS = 129, LONG_FIR_TERMS = 1024 };
enum { GAIN_HEIGHT = 270, DELAY_HEIGHT = 170 };

/* Terms that are summed for one curve, which bounds the time that a page takes. */
static const double most_work = 2e7;
/* Decibels under the peak: the foot of the plot, the end of a delay that means anything, and the pass band. */
static const double plot_depth = 180, delay_depth = 40, band_depth = 3.02;
static const double log_axis_ratio = 2400;

typedef struct {
    const Report *report;
    const GPtrArray *spans;
    Passage shape; /* of the first span */
    double rate;   /* frames a second in, or 0 */
    Axis axis;
    int points;
    double *x;
    Series gains[MOST_CURVES], delays[MOST_CURVES];
    int count;
    bool partial;                /* some spans or lanes were left out */
    double peak, foot;           /* of the gains */
    double shown[2], in_band[2]; /* the least and the most delay */
} Plot;

/* ---- Curves ---- */

/* There is a lane for each element of an array, for each branch of a split-join that deals single items, and for each
 * value that passes between the halves of a filter. */
static Framing framing_of(const Report *report, const Stream *stream, bool output, int64_t cells) {
    while (stream->kind == STREAM_PIPELINE)
        stream = stream_child(stream, output ? stream->children->len - 1 : 0);
    const ItemType type = output ? stream->output : stream->input;
    const int parts = type.kind == ITEM_COMPLEX ? 2 : 1;
    const Kernel *kernel = stream->kernel;
    if (kernel && !g_hash_table_contains(report->twins, output ? kernel->output : kernel->input))
        return (Framing){output ? kernel->work.push : kernel->work.pop, 1};
    const int64_t branches = stream->children->len;
    bool dealt =
        stream->kind == STREAM_SPLITJOIN && (output || !stream->duplicate) && cells % (branches * type.width) == 0;
    for (int64_t i = 0; dealt && i < branches; i++)
        dealt = (output ? stream->join : stream->split)[i] == type.width;
    return (Framing){type.width / parts * (dealt ? branches : 1), parts};
}

static double work_a_point(const Linear *system) {
    return (double)linear_terms(system) + 10 * (double)system->push + pow((double)system->states, 3) / 3;
}

static bool can_plot(const Linear *system) {
    return system && system->pop && system->push && work_a_point(system) * LEAST_POINTS <= 2 * most_work;
}

/* What is narrow lies near 0 Hz more often than not, where a logarithmic axis has room for it. */
static void choose_axis(Plot *plot) {
    const Passage *shape = &plot->shape;
    const Linear *system = shape->system;
    const double ratio = (double)frames_out(shape) / (double)frames_in(shape);
    const double top = fmax(ratio, 1) / 2 * (plot->rate ? plot->rate : 1);
    const bool two_sided = shape->input.parts == 2 || shape->output.parts == 2;
    const bool logarithmic = !two_sided && (system->states || system->outputs->taps.count > LONG_FIR_TERMS);
    plot->axis = (Axis){plot->rate ? "frequency (Hz)" : "frequency (cycles an input sample)",
                        logarithmic ? top / log_axis_ratio
                        : two_sided ? -top
                                    : 0,
                        top, logarithmic ? 10 : 0};
    plot->points = (int)CLAMP(most_work / work_a_point(system), LEAST_POINTS, MOST_POINTS);
    plot->x = NEW_ARRAY(plot->report->arena, double, plot->points);
    for (int i = 0; i < plot->points; i++) {
        const double part = (double)i / (plot->points - 1), low = plot->axis.low;
        plot->x[i] = logarithmic ? low * pow(log_axis_ratio, part) : low + part * (top - low);
    }
}

static void widen(double range[2], double value) {
    range[0] = fmin(range[0], value);
    range[1] = fmax(range[1], value);
}

static bool is_drawn(const Plot *plot, const double *gains) {
    for (int i = 0; i < plot->count; i++) {
        if (memcmp(plot->gains[i].y, gains, sizeof *gains * (size_t)plot->points) == 0)
            return true;
    }
    return false;
}

static int by_rising_gain(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The lowest gain, but for the few points in the nulls. */
static double foot_of(const Plot *plot, const double *gains) {
    enum { POINTS_A_NULL = 50 };
    double *sorted = NEW_ARRAY(plot->report->arena, double, plot->points);
    for (int i = 0; i < plot->points; i++)
        sorted[i] = isnan(gains[i]) ? INFINITY : gains[i];
    qsort(sorted, (size_t)plot->points, sizeof *sorted, by_rising_gain);
    return fmax(sorted[0], sorted[plot->points / POINTS_A_NULL] - band_depth);
}

static void add_curve(Plot *plot, const Passage *passage, const char *name) {
    static const double any_frequency = 0.0618034;
    if (response_at(passage, any_frequency).decibels == -INFINITY)
        return;
    if (plot->count == MOST_CURVES) {
        plot->partial = true;
        return;
    }
    double *gains = NEW_ARRAY(plot->report->arena, double, 2 * plot->points), *delays = gains + plot->points;
    double peak = -INFINITY;
    for (int i = 0; i < plot->points; i++) {
        const Response response = response_at(passage, plot->x[i] / (plot->rate ? plot->rate : 1));
        gains[i] = response.decibels < INFINITY ? response.decibels : NAN;
        delays[i] = response.delay;
        peak = fmax(peak, gains[i]);
    }
    if (!isfinite(peak) || is_drawn(plot, gains))
        return;
    for (int i = 0; i < plot->points; i++) {
        delays[i] = gains[i] >= peak - delay_depth ? delays[i] : NAN;
        widen(plot->shown, delays[i]);
        widen(plot->in_band, gains[i] >= peak - band_depth ? delays[i] : NAN);
    }
    plot->foot = fmin(plot->foot, foot_of(plot, gains));
    plot->peak = fmax(plot->peak, peak);
    plot->gains[plot->count] = (Series){name, plot->x, gains, plot->points};
    plot->delays[plot->count++] = (Series){name, plot->x, delays, plot->points};
}

static void add_curves(Plot *plot, guint number) {
    Passage passage = plot->shape;
    passage.system = ((const Span *)plot->spans->pdata[number])->system;
    plot->partial |= MAX(passage.input.lanes, passage.output.lanes) > MOST_CURVES;
    for (passage.to = 0; passage.to < MIN(passage.output.lanes, MOST_CURVES); passage.to++) {
        for (passage.from = 0; passage.from < MIN(passage.input.lanes, MOST_CURVES); passage.from++) {
            GString *name = arena_string(plot->report->arena);
            if (plot->spans->len > 1)
                g_string_append_printf(name, "no. %u ", number + 1);
            if (passage.input.lanes > 1)
                g_string_append_printf(name, "from input %" PRId64 " ", passage.from + 1);
            if (passage.output.lanes > 1)
                g_string_append_printf(name, "to output %" PRId64, passage.to + 1);
            add_curve(plot, &passage, g_strchomp(name->str));
        }
    }
}

static Plot plot_of(const Report *report, const GPtrArray *spans) {
    const Span *span = spans->pdata[0];
    const Linear *system = span->system;
    Plot plot = {report, spans, .peak = -INFINITY, .foot = INFINITY, .shown = {NAN, NAN}, .in_band = {NAN, NAN}};
    if (!can_plot(system))
        return plot;
    plot.shape = (Passage){.system = system,
                           .input = framing_of(report, span->stream, false, system->pop),
                           .output = framing_of(report, span->stream, true, system->push)};
    plot.rate = span->rate * system->input_width * (double)frames_in(&plot.shape) / (double)system->pop;
    choose_axis(&plot);
    const guint picks = MIN(spans->len, MOST_CURVES);
    plot.partial = picks < spans->len;
    for (guint i = 0; i < picks; i++) {
        const guint number = i * (spans->len - 1) / MAX(picks - 1, 1);
        if (can_plot(((const Span *)spans->pdata[number])->system))
            add_curves(&plot, number);
    }
    return plot;
}

/* ---- A card ---- */

static void write_charts(const Plot *plot, GString *page) {
    Arena *arena = plot->report->arena;
    const double foot = CLAMP(plot->foot, plot->peak - plot_depth, plot->peak - 1);
    const double top = plot->peak + (plot->peak - foot) / 50;
    const Chart gains = {"magnitude", plot->axis,  axis_around("magnitude (dB)", foot, top, GAIN_HEIGHT),
                         GAIN_HEIGHT, plot->gains, .series_count = plot->count};
    const double longest = fmax(plot->shown[1], 0), least = plot->shown[0] < -1e-3 ? plot->shown[0] : 0;
    const Chart delays = {
        "delay",      plot->axis,   axis_around("group delay (samples)", least, fmax(1.1 * longest, 1), DELAY_HEIGHT),
        DELAY_HEIGHT, plot->delays, .series_count = plot->count};
    write_chart(arena, page, &gains);
    write_chart(arena, page, &delays);
    if (plot->count > 1)
        write_legend(page, &gains);
}

static void write_region(const GPtrArray *spans, GString *page) {
    const LinearRegion *region = ((const Span *)spans->pdata[0])->region;
    if (!region) {
        html(page, "<dt>form<dd>not rewritten\n");
        return;
    }
    double error = -INFINITY;
    EACH_IN(Span, span, spans)
        error = fmax(error, span->region->error_db);
    html(page, "<dt>form<dd>%s\n<dt>states<dd>%" PRId64 " → %" PRId64 "\n", region->form, region->states_before,
         region->states_after);
    html(page, "<dt>FLOPs an output<dd>%.4g → %.4g\n<dt>predicted error<dd>%.0f dB\n", region->flops_before,
         region->flops_after, error);
}

/* Adding zero takes the sign off a zero. */
static double hundredths(double value) {
    return round(100 * value) / 100 + 0.0;
}

static const char *range_text(Arena *arena, const char *least, const char *most) {
    return g_str_equal(least, most) ? most : arena_printf(arena, "%s to %s", least, most);
}

static void write_figures(const Plot *plot, GString *page) {
    Arena *arena = plot->report->arena;
    const int64_t in = frames_in(&plot->shape), out = frames_out(&plot->shape);
    const double least = hundredths(plot->in_band[0]), most = hundredths(plot->in_band[1]);
    if (plot->rate)
        html(page, "<dt>sample rate<dd>%s%s%s\n", with_prefix(arena, plot->rate, "Hz"), in == out ? "" : " → ",
             in == out ? "" : with_prefix(arena, plot->rate * (double)out / (double)in, "Hz"));
    html(page, "<dt>peak gain<dd>%.2f dB\n<dt>group delay<dd>", hundredths(plot->peak));
    html(page, "%s input samples", range_text(arena, items_text(arena, least, 0), items_text(arena, most, 0)));
    if (plot->rate && most != 0)
        html(
            page, " (%s)",
            range_text(arena, with_prefix(arena, least / plot->rate, "s"), with_prefix(arena, most / plot->rate, "s")));
    html(page, " within 3 dB of the peak\n");
}

static void write_caveats(const Plot *plot, GString *page) {
    const Passage *shape = &plot->shape;
    const int64_t in = frames_in(shape), out = frames_out(shape);
    html(page, "<p class=aside>");
    if (shape->input.lanes > 1 || shape->output.lanes > 1)
        html(page, "It is taken as interleaved signals: %" PRId64 " in and %" PRId64 " out. ", shape->input.lanes,
             shape->output.lanes);
    if (in != out)
        html(page, "It takes %" PRId64 " samples for %" PRId64 " out. %s ", in, out,
             in > out ? "The plot is the gain of a tone at the input; one past half the output rate comes out aliased."
                      : "Past half the input rate, the plot is the gain of a tone's images.");
    if (in > 1 && out > 1)
        html(page, "It works on blocks; what it moves to other frequencies is not shown. ");
    if (shape->input.parts != shape->output.parts)
        html(page, "%s ",
             shape->input.parts == 2 ? "The gain is the amplitude out for a complex tone of amplitude 1."
                                     : "A real tone is two halves, at plus and minus its frequency.");
    if (system_is_unstable(shape->system))
        html(page, "<b>It is unstable:</b> its output grows without bound, whatever this transfer function shows. ");
    if (shape->system->history + linear_reach(shape->system) >
        (int64_t)plot->points * shape->system->input_width * shape->input.lanes)
        html(page, "It is so long that its response may have finer ripples than the %d points of the plot. ",
             plot->points);
    if (plot->partial)
        html(page, "Only a sample of the curves was computed, at most %d. ", MOST_CURVES);
    if (plot->spans->len > 1)
        html(page, "Equal curves are drawn once.");
    html(page, "</p>\n");
}

static void write_card(const Report *report, const GPtrArray *spans, GString *page) {
    Stream *stream = ((const Span *)spans->pdata[0])->stream;
    const Plot plot = plot_of(report, spans);
    html(page, "<article class=\"card region\"><div><h3>");
    if (spans->len > 1)
        html(page, "%u × ", spans->len);
    html(page, "%s</h3><p class=aside>%s → %s, at %s</p>\n<dl><dt>filters<dd>%s\n", stream->name, stream->input.name,
         stream->output.name, place_text(report->arena, stream->loc), explain_filters(report->arena, stream));
    write_region(spans, page);
    if (plot.count)
        write_figures(&plot, page);
    html(page, "</dl>\n");
    if (plot.count)
        write_caveats(&plot, page);
    html(page, "</div><div>\n");
    if (plot.count)
        write_charts(&plot, page);
    else
        html(page, "<p class=aside>%s</p>", plot.points ? "No tone gets through it." : "It is too large to plot.");
    html(page, "</div></article>\n");
}

void write_responses(const Report *report, GString *page) {
    const GPtrArray *groups = find_spans(report);
    html(page, "<section id=responses><h2>Frequency responses</h2>\n<p class=aside>%s%s</p>\n",
         groups->len ? "Of each linear part, from its coefficients. Group delay counts from the newest input that the "
                       "first output waits for, and is drawn within 40 dB of the peak."
                     : "No linear filter with memory was found.",
         report->plan->program->parameters->len ? " A filter that depends on an open parameter needs --set to be shown."
         : groups->len && !report->timing.rate  ? " Give --rate for Hz."
                                                : "");
    for (guint i = 0; i < MIN(groups->len, MOST_CARDS); i++)
        write_card(report, groups->pdata[i], page);
    if (groups->len > MOST_CARDS)
        html(page, "<p class=aside>%u more are past the limit of %d.</p>\n", groups->len - MOST_CARDS, MOST_CARDS);
    html(page, "</section>\n");
}
