/* chart.h: line charts and scatter plots as inline SVG, which the page's style colours. */
#ifndef WEIR_REPORT_CHART_H
#define WEIR_REPORT_CHART_H

#include "base/arena.h"

typedef struct {
    const char *title;
    double low, high;
    int base; /* 2 or 10 for a logarithmic axis; 0 for a linear one */
} Axis;

/* A value that is not a number leaves a gap, and one past the axis is drawn at its end. */
typedef struct {
    const char *name;
    const double *x, *y;
    int count;
} Series;

/* A dot. Its last three may be NULL. */
typedef struct {
    double x, y, radius;
    const char *kind;  /* its CSS class */
    const char *title; /* shown when it is pointed at */
    const char *link;  /* an id on the page */
    const char *label; /* written beside it */
} Marker;

typedef struct {
    const char *kind; /* its CSS class */
    Axis x, y;
    int height;
    const Series *series;
    int series_count;
    const Marker *markers;
    int marker_count;
} Chart;

/* A linear y axis for a chart of this height, that holds the range, and ends on round numbers. */
Axis axis_around(const char *title, double low, double high, int height);
void write_chart(Arena *arena, GString *page, const Chart *chart);
/* The names of its series, in their colours. */
void write_legend(GString *page, const Chart *chart);

#endif
