/* traffic.h: what runs asked of each part of a machine, from which to guess what a change to it would cost. */
#ifndef WEIR_EXPLORE_TRAFFIC_H
#define WEIR_EXPLORE_TRAFFIC_H

#include "sim/core.h"

/* One end of a move: the read or the write ports of a file, which are alike to a program; or a unit's socket. */
enum { END_IMMEDIATE = -1, END_FIRST_SOCKET = 2 * MAX_FILES };

static inline int file_end(int file, bool for_writing) {
    return 2 * file + for_writing;
}

/* A move, less its bus and its ports. */
typedef struct {
    BusSet buses; /* that are wide enough for it, and for its immediate */
    int from, to; /* ends */
    int source;   /* equal for two hops of a bundle if they read the same register or port */
    int is_guarded;
} BusHop;

/* Hops that were made in one cycle. */
typedef struct {
    double cycles;
    BusHop *hops;
    int count;
} Bundle;

/* Each count is of cycles. Every instruction counts for a little more than it ran, since code takes room. */
typedef struct {
    Arena *arena;
    const Machine *machine;
    double cycles;
    double **operations;                                     /* by unit, and then its operation: triggers */
    double *sockets;                                         /* moves through each */
    double bus_moves[MAX_BUSES], busy_buses[MAX_BUSES + 1];  /* on each; and cycles in which that many were taken */
    double busy_ports[END_FIRST_SOCKET][MAX_FILE_PORTS + 1]; /* by end of a file, likewise */
    double immediates[33];                                   /* short and long, by the bits that they need */
    double long_immediates, spills;
    GHashTable *bundles, *hops; /* GBytes of hops to Bundle: whole instructions, and single moves */
} CoreTraffic;

CoreTraffic *traffic_new(Arena *arena, const Machine *machine);
void traffic_add(CoreTraffic *traffic, const Image *image, const CoreCounts *counts);

/* ---- wiring.c ---- */

enum { CUT_GUARDS = -1, CUT_IMMEDIATE = -2 };

typedef struct {
    int socket, bus; /* or in place of a socket, the bus's guards or its short immediate */
    double loss;     /* moves a cycle that this cut and those before it would put off */
} Cut;

/* Cut: all that can be cut while every port stays one move from the registers, in the order that loses least. */
GArray *plan_cuts(const CoreTraffic *traffic);
/* How many of those moves the machine lacks, and of the immediates for its addresses. With none, it can run any program
 * that fits its memories. */
int wiring_gaps(const Machine *machine);

#endif
