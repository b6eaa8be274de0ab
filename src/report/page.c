/* page.c: the page from top to bottom, with its head, the shares of the time and the notes. */
#include "report/sections.h"

#include "base/embedded.h"
#include "report/explain.h"

#include <math.h>

enum { MOST_TIME_ROWS = 16, MOST_NOTES = 100 };

/* ---- The head ---- */

static void write_tile(GString *page, const char *figure, const char *meaning) {
    if (figure)
        html(page, "<li class=card><b>%s</b>%s\n", figure, meaning);
}

/* Items a second through the first input, or else the last output; 0 if there is neither. */
static double measured_pace(const Report *report) {
    const Plan *plan = report->plan;
    const Channel *tape = plan->inputs->len    ? node_output(plan->inputs->pdata[0])
                          : plan->outputs->len ? node_input(plan->outputs->pdata[plan->outputs->len - 1])
                                               : NULL;
    return tape && report->timing.cells && report->seconds > 0
               ? report->timing.cells[tape->index] / tape->type.width / report->seconds
               : 0;
}

static void write_head(const Report *report, GString *page) {
    Arena *arena = report->arena;
    const Plan *plan = report->plan;
    const Stream *top = plan->program->top;
    html(page, "<title>%s: weir explain</title>\n<header><h1>%s</h1><p class=aside>%s → %s, in %s", top->name,
         top->name, top->input.name, top->output.name, top->loc.source->path);
    if (report->timing.rate)
        html(page, ", at %s", with_prefix(arena, report->timing.rate, "Hz"));
    html(page, "</p>\n<nav><a href=#graphs>Graph</a><a href=#time>Time</a><a href=#responses>Responses</a>"
               "<a href=#latency>Latency</a><a href=#threads>Threads</a><a href=#notes>Notes</a></nav></header>\n"
               "<ul class=tiles>\n");
    const double pace = measured_pace(report);
    write_tile(page, pace ? with_prefix(arena, pace, " items/s") : NULL,
               plan->inputs->len ? "in, measured on one thread, less I/O" : "out, measured on one thread, less I/O");
    if (isfinite(plan->flops_written) && plan->flops_written > 0)
        write_tile(page,
                   arena_printf(arena, "%s → %s", items_text(arena, round(plan->flops_written), 0),
                                items_text(arena, round(plan->flops_planned), 0)),
                   "FLOPs an output, as written and as run");
    write_tile(page, latency_headline(report), "items in for the first output");
    write_tile(page, threads_headline(report), "predicted for the graph in parts");
    write_tile(page, with_prefix(arena, (double)plan->memory, "B"), "of memory at most");
    html(page, "</ul>\n");
}

/* ---- Time ---- */

static void write_time(const Report *report, GString *page) {
    const GPtrArray *ranked = report->ranked;
    html(page, "<section id=time><h2>Where the time goes</h2>\n<p class=aside>%s %s</p>\n", report->timing.remark,
         report->timing.seconds ? "Reading, writing and printing are left out, as they depend on the format and device."
                                : "The shares below are estimates.");
    html(page, "<div class=card><table class=parts>\n");
    double rest = 0;
    for (guint i = 0; i < ranked->len; i++) {
        const Box *box = ranked->pdata[i];
        const double share = box_share(report, box);
        rest += i < MOST_TIME_ROWS ? 0 : share;
        if (i < MOST_TIME_ROWS)
            html(page,
                 "<tr><th>%s <small>%s</small><td class=wide><div class=bar><i class=%s style=\"width:%.2f%%\"></i>"
                 "</div><td>%.1f%%\n",
                 box_title(report, box), place_text(report->arena, box->first->loc), box_colour(report, box),
                 100 * share, 100 * share);
    }
    if (ranked->len > MOST_TIME_ROWS)
        html(page, "<tr><th>%u more<td><td>%.1f%%\n", ranked->len - MOST_TIME_ROWS, 100 * rest);
    if (ranked->len == 0)
        html(page, "<tr><th>It does nothing but read and write.\n");
    html(page, "</table></div></section>\n");
}

/* ---- Notes ---- */

typedef struct {
    Arena *arena;
    GString *page;
    GHashTable *said;
} Notes;

/* Each is said once, however many instances it is true of. */
static void write_note(Notes *notes, const Stream *stream, const char *note) {
    GString *row = arena_string(notes->arena);
    html(row, "<tr><th>%s <small>%s</small><td>%s\n", stream->name, place_text(notes->arena, stream->loc), note);
    if (g_hash_table_add(notes->said, row->str) && g_hash_table_size(notes->said) <= MOST_NOTES)
        g_string_append(notes->page, row->str);
}

static void write_notes_of(void *notes, Stream *stream) {
    EACH_IN(char, note, stream->notes)
        write_note(notes, stream, note);
}

static void write_notes(const Report *report, GString *page) {
    Arena *arena = report->arena;
    Notes notes = {arena, page, arena_table(arena, g_str_hash, g_str_equal)};
    html(page, "<section id=notes><h2>Why not more</h2>\n<div class=card><table class=notes>\n");
    stream_walk(report->plan->program->top, write_notes_of, &notes);
    EACH_IN(Node, node, report->plan->graph->nodes) {
        const Code *code = report->plan->tasks[node->index].code;
        if (code && code->why_scalar && !(node->stream->fusion && node->stream->fusion->branches))
            write_note(&notes, node->stream, explain_form(arena, report->plan, node));
    }
    const guint count = g_hash_table_size(notes.said);
    if (count == 0)
        html(page, "<tr><td>The optimiser met no obstacle.\n");
    if (count > MOST_NOTES)
        html(page, "<tr><th>%u more<td>are in the text below\n", count - MOST_NOTES);
    html(page,
         "</table></div>\n<details><summary>All that <code>weir explain</code> prints</summary>"
         "<pre class=card>%s</pre></details></section>\n",
         explain_text(arena, report->plan));
}

/* ---- The whole ---- */

const char *report_page(const Report *report) {
    /* The search for responses leaves notes of its own, which are not about this plan. */
    GString *notes = arena_string(report->arena);
    write_notes(report, notes);
    GString *page = g_string_append(arena_string(report->arena), embedded_file("report_head.html")->data);
    write_head(report, page);
    if (!write_graphs(report, page))
        return NULL;
    write_time(report, page);
    write_responses(report, page);
    write_latency(report, page);
    write_threads(report, page);
    g_string_append(page, notes->str);
    /* A file's name may be any bytes. */
    return arena_adopt(report->arena, g_utf8_make_valid(page->str, -1), g_free);
}

void report_figures(const Report *report, json_t *figures) {
    json_t *shares = json_array();
    EACH_IN(Node, node, report->plan->graph->nodes) {
        if (!node_is_port(node))
            json_array_append_new(shares, json_pack("{s:s,s:i,s:f}", "name", node_name(node), "line", node->loc.line,
                                                    "share", node_share(report, node)));
    }
    json_object_update_new(figures,
                           json_pack("{s:b,s:o,s:o,s:o}", "measured", report->timing.seconds != NULL, "shares", shares,
                                     "latency", latency_figures(report), "prediction", threads_figures(report)));
}
