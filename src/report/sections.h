/* sections.h: what the sections of the page share. */
#ifndef WEIR_REPORT_SECTIONS_H
#define WEIR_REPORT_SECTIONS_H

#include "report/boxes.h"
#include "report/page.h"
#include "report/partition.h"

enum { PAGE_COLOURS = 8 };

struct Report {
    Arena *arena;
    Diags *diags;
    const Plan *plan;
    Timing timing;
    Stream *fresh;      /* the program as written, with its kernels prepared and no more */
    GHashTable *twins;  /* each tape's Var of a filter, the plan's or a fresh one, to its Node as written */
    const Node *anchor; /* as written: where the timing's rate applies */
    Boxes written, run;
    Costs costs;       /* measured where they can be, and otherwise estimated */
    double seconds;    /* of all nodes but the ports */
    GPtrArray *ranked; /* Box: those of `run` that took time, dearest first */
};

/* As printf, but what the arguments give stays text. */
void html(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "2.4 MHz", to three figures. */
const char *with_prefix(Arena *arena, double value, const char *unit);
/* "7,351", and with a rate in Hz "7,351 (3.06 ms)". */
const char *items_text(Arena *arena, double items, double rate);
/* "radio.str:12". */
const char *place_text(Arena *arena, Loc loc);

/* The node as written that a filter is, or that it was split from; or NULL. */
const Node *report_twin(const Report *report, const Stream *filter);
/* The items a second that enter a stream, or 0 if that is not known. */
double report_rate(const Report *report, Stream *stream);
/* Of the time; 0 for a port. */
double node_share(const Report *report, const Node *node);
double box_share(const Report *report, const Box *box);
/* The nodes after it that were timed as one with it. */
int tied_followers(const Report *report, const Node *node);
/* "12 × Fir", with what is tied to it. */
const char *box_title(const Report *report, const Box *box);
/* The CSS class that colours a box of `run` wherever it shows. */
const char *box_colour(const Report *report, const Box *box);

/* Returns false, having reported why. */
bool write_graphs(const Report *report, GString *page);
void write_responses(const Report *report, GString *page);
void write_latency(const Report *report, GString *page);
void write_threads(const Report *report, GString *page);

/* For the head of the page; NULL if there is nothing to say. */
const char *latency_headline(const Report *report);
const char *threads_headline(const Report *report);

json_t *latency_figures(const Report *report);
json_t *threads_figures(const Report *report);

#endif
