/* page.c: the front as a plot, a table and a drawing of each machine. The page has no script: a point is a link to its
 * machine, and the style shows whichever is pointed at or was chosen last. */
#include "explore/results.h"

#include "base/embedded.h"
#include "machine/definition.h"
#include "report/chart.h"
#include "report/sections.h"
#include "report/usage.h"

enum { PLOT_HEIGHT = 400, COLUMNS = 9, HEADLINES = 3 };
static const double PLOT_MARGIN = 1.12;

static const char *file_of(const Findings *findings, const Point *point) {
    guint index = 0;
    g_ptr_array_find((GPtrArray *)findings->front, point, &index);
    return findings->files[index];
}

/* ---- What the text and the page share ---- */

static const char *const headings[COLUMNS] = {"machine",    "time",        "cycles",      "MHz",           "LUTs",
                                              "block RAMs", "multipliers", "connections", "register ports"};

/* The page's table has no room for all. */
static bool is_on_page(const Findings *findings, int column) {
    enum { BRAM_COLUMN = 5, CONNECTION_COLUMN = 7 };
    return findings->ranking->by_connections ? column < BRAM_COLUMN || column >= CONNECTION_COLUMN
                                             : column < CONNECTION_COLUMN;
}

typedef const char *Cell;

static const char **cells_of(Arena *arena, const char *name, const Point *point) {
    const char *cells[COLUMNS] = {name,
                                  with_prefix(arena, point_seconds(point), "s"),
                                  items_text(arena, point->cycles, 0),
                                  arena_printf(arena, "%.1f", point->mhz),
                                  items_text(arena, point->luts, 0),
                                  items_text(arena, point->brams, 0),
                                  items_text(arena, point_figure(point, "multipliers"), 0),
                                  items_text(arena, point_figure(point, "connections"), 0),
                                  items_text(arena, point_figure(point, "register_ports"), 0)};
    return arena_copy(arena, (const void *)cells, sizeof cells);
}

typedef struct {
    const char *figure, *meaning;
} Headline;

static Headline removal(const Findings *findings, const Point *point, const char *key, const char *noun) {
    const double before = point_figure(findings->start, key), after = point_figure(point, key);
    return (Headline){arena_printf(findings->arena, "%.1f%%", 100 * (1 - after / before)),
                      arena_printf(findings->arena, "of the %s are removed, from %.0f to %.0f", noun, before, after)};
}

static void make_headlines(const Findings *findings, Headline headlines[HEADLINES]) {
    Arena *arena = findings->arena;
    const Point *start = findings->start, *best = front_best(findings->ranking, findings->front);
    if (findings->ranking->by_connections) {
        headlines[0] = removal(findings, best, "connections", "connections");
        headlines[1] = removal(findings, best, "register_ports", "register ports");
        headlines[2] = (Headline){arena_printf(arena, "%+.1f%%", 100 * (best->cycles / start->cycles - 1)),
                                  arena_printf(arena, "cycles, on %s", file_of(findings, best))};
        return;
    }
    const Point *fastest = findings->front->pdata[0], *smallest = fastest;
    EACH_IN(Point, point, findings->front)
        smallest = point->luts < smallest->luts ? point : smallest;
    headlines[0] = (Headline){
        arena_printf(arena, "%.2f×", point_seconds(start) / point_seconds(fastest)),
        arena_printf(arena, "the speed of %s, on the fastest: %s", findings->start_name, file_of(findings, fastest))};
    headlines[1] = (Headline){
        arena_printf(arena, "%.2f×", point_seconds(start) * start->luts / (point_seconds(best) * best->luts)),
        arena_printf(arena, "its speed for each LUT, on the most efficient: %s", file_of(findings, best))};
    headlines[2] = (Headline){items_text(arena, smallest->luts, 0),
                              arena_printf(arena, "LUTs, in the smallest: %s", file_of(findings, smallest))};
}

static void add_miss(const Findings *findings, GString *text, double value, double limit, const char *noun) {
    if (limit > 0 && value > limit)
        g_string_append_printf(text, "%s%s %s against a limit of %s", text->len ? ", and " : "",
                               items_text(findings->arena, value, 0), noun, items_text(findings->arena, limit, 0));
}

/* A sentence, or NULL if the limits are met. */
static const char *miss_of(const Findings *findings) {
    const Point *point = findings->front->pdata[0];
    GString *text = arena_string(findings->arena);
    add_miss(findings, text, point->luts, findings->ranking->most_luts, "LUTs");
    add_miss(findings, text, point->brams, findings->ranking->most_brams, "block RAMs");
    add_miss(findings, text, point->cycles, findings->ranking->most_cycles, "cycles");
    return text->len ? arena_printf(findings->arena, "No machine that was tried meets the limits. The nearest has %s.",
                                    text->str)
                     : NULL;
}

/* ---- As text ---- */

const char *findings_text(const Findings *findings) {
    Arena *arena = findings->arena;
    GPtrArray *rows = arena_list(arena);
    g_ptr_array_add(rows, (void *)headings);
    for (guint i = 0; i < findings->front->len; i++)
        g_ptr_array_add(rows, (void *)cells_of(arena, findings->files[i], findings->front->pdata[i]));
    g_ptr_array_add(rows, (void *)cells_of(arena, arena_printf(arena, "(%s)", findings->start_name), findings->start));
    long widths[COLUMNS] = {0};
    EACH_IN(Cell, cells, rows)
        for (int i = 0; i < COLUMNS; i++)
            widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));
    GString *text = arena_string(arena);
    EACH_IN(Cell, cells, rows)
        for (int i = 0; i < COLUMNS; i++)
            g_string_append_printf(text, "%s%*s%s%s", i ? "  " : cells[i],
                                   (int)(widths[i] - g_utf8_strlen(cells[i], -1)), "", i ? cells[i] : "",
                                   i + 1 < COLUMNS ? "" : "\n");
    Headline headlines[HEADLINES];
    make_headlines(findings, headlines);
    for (int i = 0; i < HEADLINES; i++)
        g_string_append_printf(text, "%s%s %s\n", i ? "" : "\n", headlines[i].figure, headlines[i].meaning);
    if (miss_of(findings))
        g_string_append_printf(text, "%s\n", miss_of(findings));
    return text->str;
}

/* ---- The plot ---- */

typedef struct {
    const Findings *findings;
    double time_unit; /* in seconds */
} Plot;

static double x_of(const Plot *plot, const Point *point) {
    return plot->findings->ranking->by_connections ? point_figure(point, "connections") : point->luts;
}

static double y_of(const Plot *plot, const Point *point) {
    return plot->findings->ranking->by_connections ? point->cycles : point_seconds(point) / plot->time_unit;
}

static Axis axis_for(const Plot *plot, const char *title, double (*along)(const Plot *, const Point *)) {
    double low = along(plot, plot->findings->start), high = low;
    EACH_IN(Point, point, plot->findings->front) {
        low = fmin(low, along(plot, point));
        high = fmax(high, along(plot, point));
    }
    return high > 4 * low
               ? (Axis){title, low / PLOT_MARGIN, high * PLOT_MARGIN, 10}
               : (Axis){title, low - 0.08 * (high - low) - 0.01 * low, high + 0.08 * (high - low) + 0.01 * low, 0};
}

static Marker marker_of(const Plot *plot, const Point *point, const char *kind, const char *name) {
    Arena *arena = plot->findings->arena;
    const char **cells = cells_of(arena, name, point);
    return (Marker){x_of(plot, point), y_of(plot, point), .radius = 3 + sqrt(MIN(point->brams, 200)) / 2, .kind = kind,
                    .title = arena_printf(arena, "%s: %s, %s LUTs, %s block RAMs", name, cells[1], cells[4], cells[5])};
}

/* What its colour shows: its buses, or its mesh's width and height together. */
static int breadth_of(const Point *point) {
    return point->mesh ? point->mesh->width + point->mesh->height - 1 : point->machine->bus_count;
}

static void write_mesh_legend(const Findings *findings, GString *page) {
    for (int breadth = 1; breadth < 2 * MAX_MESH_SIDE; breadth++) {
        const Mesh *mesh = NULL;
        EACH_IN(Point, point, findings->front)
            mesh = point->mesh && breadth_of(point) == breadth ? point->mesh : mesh;
        if (mesh)
            html(page, "<span><i class=\"meshed c%d\"></i>%d×%d tiles</span> ", (breadth - 1) % PAGE_COLOURS,
                 mesh->width, mesh->height);
    }
}

static GArray *list_markers(const Plot *plot, const Chart *chart) {
    const Findings *findings = plot->findings;
    GArray *markers = arena_array(findings->arena, sizeof(Marker));
    EACH_IN(Point, point, findings->points)
        if (x_of(plot, point) > chart->x.low && x_of(plot, point) < chart->x.high && y_of(plot, point) > chart->y.low &&
            y_of(plot, point) < chart->y.high)
            g_array_append_vals(markers, &(Marker){x_of(plot, point), y_of(plot, point), 1.5, .kind = "tried"}, 1);
    Marker start = marker_of(plot, findings->start, "start", findings->start_name);
    start.link = "start";
    start.label = findings->start_name;
    g_array_append_val(markers, start);
    for (guint i = 0; i < findings->front->len; i++) {
        const Point *point = findings->front->pdata[i];
        Marker marker = marker_of(plot, point,
                                  arena_printf(findings->arena, point->mesh ? "point meshed c%d" : "point c%d",
                                               (breadth_of(point) - 1) % PAGE_COLOURS),
                                  findings->files[i]);
        marker.link = arena_printf(findings->arena, "m%u", i);
        g_array_append_val(markers, marker);
    }
    return markers;
}

static void write_plot(const Findings *findings, GString *page) {
    const double seconds = point_seconds(findings->front->pdata[0]);
    const Plot plot = {findings, seconds >= 1 ? 1 : seconds >= 1e-3 ? 1e-3 : 1e-6};
    const bool prunes = findings->ranking->by_connections;
    const char *time = seconds >= 1 ? "time, s" : seconds >= 1e-3 ? "time, ms" : "time, µs";
    Chart chart = {"front", axis_for(&plot, prunes ? "connections" : "LUTs", x_of),
                   axis_for(&plot, prunes ? "cycles" : time, y_of), .height = PLOT_HEIGHT};
    const GArray *markers = list_markers(&plot, &chart);
    chart.markers = (const Marker *)(void *)markers->data;
    chart.marker_count = (int)markers->len;
    html(page, "<div class=card>");
    write_chart(findings->arena, page, &chart);
    html(page, "<p class=legend>");
    uint64_t widths = 0;
    EACH_IN(Point, point, findings->front)
        widths |= (uint64_t)!point->mesh << (point->machine->bus_count - 1);
    for (int i = 0; i < MAX_BUSES; i++)
        if (widths >> i & 1)
            html(page, "<span><i class=c%d></i>%d bus%s</span> ", i % PAGE_COLOURS, i + 1, i ? "es" : "");
    write_mesh_legend(findings, page);
    html(page, "<span class=aside>A larger point has more block RAM. Grey dots are other machines that were tried. "
               "Point at a machine to see it, and click to keep it.</span></p></div>\n");
}

/* ---- Machines ---- */

static void write_unit(const FunctionUnit *unit, GString *page) {
    html(page, "<dt>%s<dd>", unit->name);
    for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++) {
        const Definition *definition = use->operation->definition;
        html(page, "<span class=%s title=\"", definition ? "mined" : "base");
        for (int i = 0; definition && i < definition->line_count; i++)
            html(page, "%s%s", i ? "; " : "", definition->lines[i]);
        html(page, "\">%s", use->operation->name);
        if (use->operation->outputs && use->latencies[0] > 1)
            html(page, "<sub>%d</sub>", use->latencies[0]);
        html(page, "</span> ");
    }
}

static void write_machine(const Findings *findings, GString *page, const Point *point, const char *id,
                          const char *name) {
    Arena *arena = findings->arena;
    const char **cells = cells_of(arena, name, point);
    html(page,
         "<article id=%s class=\"card%s\"><h3>%s</h3><p>%s: %s cycles at %s MHz. %s LUTs, %s block RAMs, %s "
         "multipliers.</p>\n",
         id, point == front_best(findings->ranking, findings->front) && *id == 'm' ? " first" : "", name, cells[1],
         cells[2], cells[3], cells[4], cells[5], cells[6]);
    g_string_append(page, point->drawing);
    if (point->mesh) {
        html(page, "</article>\n");
        return;
    }
    html(page, "<dl>");
    for (int i = 0; i < point->machine->unit_count; i++)
        if (i != point->machine->control)
            write_unit(&point->machine->units[i], page);
    html(page, "<dt>wiring<dd>%s connections, %s register ports", cells[7], cells[8]);
    html(page, "<dt>code<dd>%s instructions of %.0f bits, in room for %s; %d delay slot%s",
         items_text(arena, point_figure(point, "instructions"), 0), point_figure(point, "instruction_bits"),
         items_text(arena, point_figure(point, "instruction_memory"), 0), point->machine->delay_slots,
         point->machine->delay_slots == 1 ? "" : "s");
    html(page, "<dt>data<dd>%s static bytes, in room for %s</dl></article>\n",
         items_text(arena, point_figure(point, "data_bytes"), 0),
         items_text(arena, point_figure(point, "data_memory"), 0));
}

static void write_row(const Findings *findings, GString *page, const Point *point, const char *id, const char *name) {
    const char **cells = cells_of(findings->arena, name, point);
    html(page, "<tr><th><a href=#%s>%s</a>", id, name);
    for (int i = 1; i < COLUMNS; i++)
        if (is_on_page(findings, i))
            html(page, "<td>%s", cells[i]);
    html(page, "\n");
}

typedef void (*PointWriter)(const Findings *, GString *page, const Point *, const char *id, const char *name);

static void write_each(const Findings *findings, GString *page, PointWriter write) {
    for (guint i = 0; i < findings->front->len; i++)
        write(findings, page, findings->front->pdata[i], arena_printf(findings->arena, "m%u", i), findings->files[i]);
    write(findings, page, findings->start, "start", findings->start_name);
}

static void write_rule(G_GNUC_UNUSED const Findings *findings, GString *page, G_GNUC_UNUSED const Point *point,
                       const char *id, G_GNUC_UNUSED const char *name) {
    html(
        page,
        "body:has([href=\"#%s\"]:hover) #%s { display: block; } body:has(#%s:target) [href=\"#%s\"] { --chosen: 3; }\n",
        id, id, id, id);
}

const char *findings_page(const Findings *findings) {
    Arena *arena = findings->arena;
    GString *page = g_string_append(arena_string(arena), embedded_file("report_head.html")->data);
    g_string_append(page, PAGE_MARK "\n<style>\n");
    write_each(findings, page, write_rule);
    html(page,
         "</style>\n<title>%s: weir explore</title>\n<header><h1>Machines for %s</h1><p class=aside>%s</p></header>\n",
         findings->programs, findings->programs, findings->progress);
    if (miss_of(findings))
        html(page, "<p class=\"card miss\">%s</p>\n", miss_of(findings));
    Headline headlines[HEADLINES];
    make_headlines(findings, headlines);
    html(page, "<ul class=tiles>\n");
    for (int i = 0; i < HEADLINES; i++)
        html(page, "<li class=card><b>%s</b>%s\n", headlines[i].figure, headlines[i].meaning);
    html(page, "</ul>\n<div class=explored><div>");
    write_plot(findings, page);
    html(page, "<div class=card><table class=figures><thead><tr>");
    for (int i = 0; i < COLUMNS; i++)
        if (is_on_page(findings, i))
            html(page, "<th>%s", headings[i]);
    html(page, "<tbody>\n");
    write_each(findings, page, write_row);
    html(page, "</table></div></div>\n<div class=machines>\n");
    write_each(findings, page, write_machine);
    html(page,
         "<p class=aside>%s A small number is a latency. Bold operations "
         "are not base ones: point at one for its meaning.</p>\n<p class=aside>%s</p>\n<p "
         "class=aside>%s</p></div></div>\n",
         MACHINE_DRAWING_KEY, findings->memories, findings->next_step);
    return arena_adopt(arena, g_utf8_make_valid(page->str, -1), g_free);
}
