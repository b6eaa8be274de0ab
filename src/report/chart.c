/* chart.c: axes with round ticks, and a path for each series. */
#include "report/chart.h"

#include "report/sections.h"

#include <math.h>

enum { WIDTH = 720, LEFT = 62, RIGHT = 20, TOP = 10, BOTTOM = 40, X_TICKS = 10, Y_TICK_PIXELS = 24 };

/* 1, 2 or 5 times a power of ten. */
static double round_step(double span, int most_steps) {
    const double least = span / most_steps, power = pow(10, floor(log10(least))), ratio = least / power - 1e-9;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static int y_ticks(int height) {
    return (height - TOP - BOTTOM) / Y_TICK_PIXELS;
}

Axis axis_around(const char *title, double low, double high, int height) {
    const double step = round_step(high - low, y_ticks(height));
    return (Axis){title, step * floor(low / step + 1e-6), step * ceil(high / step - 1e-6), 0};
}

static double along(const Axis *axis, double value) {
    value = CLAMP(value, axis->low, axis->high);
    return axis->base ? log(value / axis->low) / log(axis->high / axis->low)
                      : (value - axis->low) / (axis->high - axis->low);
}

static double x_of(const Chart *chart, double value) {
    return LEFT + along(&chart->x, value) * (WIDTH - LEFT - RIGHT);
}

static double y_of(const Chart *chart, double value) {
    return TOP + (1 - along(&chart->y, value)) * (chart->height - TOP - BOTTOM);
}

static const char *tick_text(Arena *arena, double value) {
    const double size = fabs(value);
    const char *sign = value < 0 ? "−" : "";
    return size >= 1e6   ? arena_printf(arena, "%s%gM", sign, size / 1e6)
           : size >= 1e3 ? arena_printf(arena, "%s%gk", sign, size / 1e3)
                         : arena_printf(arena, "%s%g", sign, size);
}

static void write_tick(Arena *arena, GString *page, const Chart *chart, const Axis *axis, double value, bool named) {
    const double slack = 1e-9 * (axis->high - axis->low);
    if (value < axis->low - slack || value > axis->high + slack)
        return;
    const bool across = axis == &chart->x;
    const double x = across ? x_of(chart, value) : LEFT, y = across ? chart->height - BOTTOM : y_of(chart, value);
    html(page, "<path class=\"%s\" d=\"M%.2f %.2f%s%d\"/>", named ? "grid" : "grid minor", x, y, across ? "V" : "H",
         across ? TOP : WIDTH - RIGHT);
    if (named)
        html(page, "<text class=\"%s\" x=\"%.2f\" y=\"%.2f\" dx=\"%d\" dy=\"%d\">%s</text>\n", across ? "x" : "y", x, y,
             across ? 0 : -7, across ? 16 : 4, tick_text(arena, value));
}

static void write_ticks(Arena *arena, GString *page, const Chart *chart, const Axis *axis, int most) {
    if (!axis->base) {
        const double step = round_step(axis->high - axis->low, most), first = floor(axis->low / step);
        for (int i = 0; i <= most + 1; i++)
            write_tick(arena, page, chart, axis, (first + i) * step, true);
        return;
    }
    for (int power = (int)floor(log(axis->low) / log(axis->base)); pow(axis->base, power) <= axis->high; power++) {
        for (int digit = 1; digit < axis->base; digit++)
            write_tick(arena, page, chart, axis, digit * pow(axis->base, power), digit <= 2 || digit == 5);
    }
}

static void write_series(GString *page, const Chart *chart, int index) {
    const Series *series = &chart->series[index];
    html(page, "<path class=\"series c%d\" d=\"", index % PAGE_COLOURS);
    for (int i = 0; i < series->count; i++) {
        if (!isnan(series->y[i]))
            g_string_append_printf(page, "%c%.2f %.2f", i == 0 || isnan(series->y[i - 1]) ? 'M' : 'L',
                                   x_of(chart, series->x[i]), y_of(chart, series->y[i]));
    }
    html(page, "\"><title>%s</title></path>\n", series->name);
}

static void write_marker(GString *page, const Chart *chart, const Marker *marker) {
    const double x = x_of(chart, marker->x), y = y_of(chart, marker->y);
    if (marker->link)
        html(page, "<a href=\"#%s\">", marker->link);
    html(page, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\">", marker->kind, x, y, marker->radius);
    if (marker->title)
        html(page, "<title>%s</title>", marker->title);
    g_string_append(page, marker->link ? "</circle></a>\n" : "</circle>\n");
    if (marker->label)
        html(page, "<text class=\"y\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", x - marker->radius - 4, y + 4, marker->label);
}

void write_chart(Arena *arena, GString *page, const Chart *chart) {
    html(page, "<svg class=\"chart %s\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">\n",
         chart->kind, WIDTH, chart->height, chart->y.title, chart->x.title);
    write_ticks(arena, page, chart, &chart->x, X_TICKS);
    write_ticks(arena, page, chart, &chart->y, y_ticks(chart->height) + 2);
    html(page, "<rect class=\"frame\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n", LEFT, TOP,
         WIDTH - LEFT - RIGHT, chart->height - TOP - BOTTOM);
    html(page, "<text class=\"title\" x=\"%d\" y=\"%d\">%s</text>\n", (LEFT + WIDTH - RIGHT) / 2, chart->height - 6,
         chart->x.title);
    html(page, "<text class=\"title\" transform=\"translate(13 %d) rotate(-90)\">%s</text>\n",
         (TOP + chart->height - BOTTOM) / 2, chart->y.title);
    for (int i = 0; i < chart->series_count; i++)
        write_series(page, chart, i);
    for (int i = 0; i < chart->marker_count; i++)
        write_marker(page, chart, &chart->markers[i]);
    html(page, "</svg>\n");
}

void write_legend(GString *page, const Chart *chart) {
    html(page, "<p class=legend>");
    for (int i = 0; i < chart->series_count; i++)
        html(page, "<span><i class=c%d></i>%s</span> ", i % PAGE_COLOURS, chart->series[i].name);
    html(page, "</p>\n");
}
