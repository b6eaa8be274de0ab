/* mesh_timeline.c: a row for each tile, with its last few rounds, its utilisation and its memory.
 *
 * A tile may stop and start thousands of times in a round, so time is cut into columns, each filled to the share of its
 * cycles in which the tile executed. That bounds the drawing, and shows a slow trickle of words as a low bar. */
#include "report/mesh_sections.h"

#include "base/bits.h"
#include "report/sections.h"

#include <math.h>

enum { SHOWN_ROUNDS = 3, COLUMNS = 600, LEVELS = 6, FEW_ROWS = 16 };

typedef struct {
    double start, cycles;
} Interval;

static double first_known(const MeshReport *report, const TileUse *use) {
    const GArray *spans = report->window.end.counts[use->tile].timeline;
    return spans && spans->len ? (double)g_array_index(spans, TileSpan, 0).start : 0;
}

/* The simulator forgets old spans, so there may be fewer rounds. A run with no steady state is shown whole. */
static Interval shown_interval(const MeshReport *report) {
    const double end = (double)report->window.end.cycles;
    if (report->window.why_unsteady)
        return (Interval){0, fmax(end, 1)};
    double known = report->cycles;
    for (int part = 0; part < report->round->part_count; part++)
        known = fmin(known, end - first_known(report, &report->uses[part]));
    const double cycles = CLAMP(floor(known / report->period + 1e-9), 1, SHOWN_ROUNDS) * report->period;
    return (Interval){end - cycles, cycles};
}

/* Adds to each column the share of it that goes to `doing`. */
static void add_spans(double *columns, const GArray *spans, TileDoing doing, Interval shown) {
    for (guint i = 0; spans && i < spans->len; i++) {
        const TileSpan *span = &g_array_index(spans, TileSpan, i);
        const double from = fmax(((double)span->start - shown.start) / shown.cycles * COLUMNS, 0);
        const double to = fmin(((double)span->end - shown.start) / shown.cycles * COLUMNS, COLUMNS);
        for (int column = (int)from; span->doing == doing && column < to; column++)
            columns[column] += fmin(to, column + 1) - fmax(from, column);
    }
}

static void draw_outline(GString *page, const char *kind, const double *columns) {
    html(page, "<path class=%s d=\"M0 %d", kind, LEVELS);
    for (int column = 0, last = 0; column <= COLUMNS; column++) {
        const int level = column < COLUMNS ? (int)round(columns[column] * LEVELS) : 0;
        if (level != last)
            g_string_append_printf(page, "H%dV%d", column, LEVELS - level);
        last = level;
    }
    html(page, "z\"/>");
}

/* Each is stacked on those before it, and so is drawn behind them. */
static void draw_strip(const MeshReport *report, const TileUse *use, Interval shown, GString *page) {
    static const TileDoing order[] = {TILE_EXECUTING, TILE_STALLED, TILE_BLOCKED};
    static const char *const kinds[] = {"executing", "stalled", "blocked"};
    double columns[COLUMNS] = {0};
    html(page, "<svg class=strip viewBox=\"0 0 %d %d\" preserveAspectRatio=none>", COLUMNS, LEVELS);
    const gssize behind = (gssize)page->len;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (order[i] == TILE_STALLED && use->stalled == 0)
            continue;
        add_spans(columns, report->window.end.counts[use->tile].timeline, order[i], shown);
        g_autoptr(GString) outline = g_string_new(NULL);
        draw_outline(outline, kinds[i], columns);
        g_string_insert(page, behind, outline->str);
    }
    const int rounds = report->window.why_unsteady ? 1 : (int)round(shown.cycles / report->period);
    for (int i = 1; i < rounds; i++)
        html(page, "<path class=lap d=\"M%d 0v%d\"/>", i * COLUMNS / rounds, LEVELS);
    html(page, "</svg>");
}

static void write_segment(GString *page, const char *kind, const char *meaning, double share) {
    if (share > 0)
        html(page, "<i class=%s style=\"width:%.1f%%\" title=\"%s: %.0f%%\"></i>", kind, 100 * share, meaning,
             100 * share);
}

static void write_row(const MeshReport *report, int part, const Team *team, Interval shown, GString *page) {
    Arena *arena = report->arena;
    const TileUse *use = &report->uses[part];
    html(page, "<tr class=\"team%d%s\"><th class=legend><i></i>%s<td class=wide>", team->index,
         part == report->bottleneck.part ? " slowest" : "", tile_text(arena, report->mesh, use->tile));
    draw_strip(report, use, shown, page);
    html(page, "<td><div class=bar>");
    write_segment(page, "executing", "in filters", use->executing * use->filtering);
    write_segment(page, "passing", "passing words and starting filters", use->executing * (1 - use->filtering));
    write_segment(page, "stalled", "stalled", use->stalled);
    write_segment(page, "blocked", "blocked", use->blocked);
    html(page, "</div><td>%.0f%%<td><div class=\"bar memory\">", 100 * use->executing);
    write_segment(page, "other", "in use", (double)use->bytes / (double)use->capacity);
    html(page, "</div><td>%s\n", memory_text(arena, use));
}

void write_timeline(const MeshReport *report, const Teams *teams, GString *page) {
    Arena *arena = report->arena;
    const Interval shown = shown_interval(report);
    html(page,
         "<section id=timeline><h2>Each tile's time and memory</h2>\n<div class=card><p class=legend>"
         "<span><i class=executing></i>executing</span> <span><i class=blocked></i>blocked on the network</span> "
         "<span><i class=stalled></i>stalled on a cache</span> <span><i class=passing></i>the part of executing that "
         "the compiler expects to go to passing words and starting filters</span></p>\n"
         "<table class=\"timeline%s\"><thead><tr><th>tile<th>%s: cycles %s to %s<th colspan=2>utilisation"
         "<th colspan=2>data memory<tbody>\n",
         report->round->part_count > FEW_ROWS ? " dense" : "",
         report->window.why_unsteady ? "the whole run" : counted(arena, shown.cycles / report->period, "round"),
         items_text(arena, round(shown.start), 0), items_text(arena, round(shown.start + shown.cycles), 0));
    EACH_IN(Team, team, teams->list) {
        EACH_BIT(part, team->parts)
            write_row(report, part, team, shown, page);
    }
    html(page, "</table></div></section>\n");
}
