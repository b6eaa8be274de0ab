/* usage.h: where the cycles of a simulated run went, and how busy it kept each part of the machine. */
#ifndef WEIR_REPORT_USAGE_H
#define WEIR_REPORT_USAGE_H

#include "report/headlines.h"
#include "rtl/hardware.h"
#include "sim/core.h"

/* A function or a line, and its cycles. */
typedef struct {
    const char *name;
    const SourceLine *line; /* NULL for a function, or for code that has no line */
    double cycles;
} Spending;

typedef struct {
    const Stretch *stretch;
    uint64_t cycles, entries, trips;
    const SourceLine *line; /* the one that it spends most on, or NULL */
} HotBlock;

typedef struct {
    Arena *arena;
    const Image *image;
    CoreCounts counts;
    uint64_t moves, empty_cycles;
    GPtrArray *functions, *lines; /* Spending, dearest first */
    GPtrArray *blocks;            /* HotBlock: those that ran, dearest first */
    uint64_t *socket_cycles;      /* by socket: the cycles in which it was in use */
    uint64_t *connection_moves;   /* by socket, and then bus */
    uint64_t *immediate_cycles;   /* by bus: those that it gave to a long immediate */
    GPtrArray *patterns;          /* MinedPattern, each of one operation; NULL unless the caller mines some */
    const Hardware *hardware;     /* NULL unless the caller sets it, which the tables need */
} Usage;

/* Lines in the file `generated`, which may be NULL, are not the user's. */
Usage *usage_measure(Arena *arena, const Image *image, CoreCounts counts, const char *generated);
/* Of all the cycles. */
double usage_share(const Usage *usage, double cycles);
double bus_share(const Usage *usage, int bus);

/* These fill in the heading's lines. */
const char *usage_text(const Usage *usage, Heading heading);
/* `plan` is text for the foot of the page, or NULL. */
const char *usage_page(const Usage *usage, Heading heading, const char *plan);
#define MACHINE_DRAWING_KEY                                                                                            \
    "Redder is busier. Units have round corners, and a filled arrow is a trigger. A dot joins a socket to a bus and "  \
    "grows with its moves; a hollow one had none."
/* The machine as SVG, shaded by use. */
void draw_machine(const Usage *usage, GString *page);

#endif
