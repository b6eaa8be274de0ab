/* crew.h: one spell in which this process's threads run their parts of a layout.
 *
 * A crew only speeds a flowing graph up. When it stalls, at the end of the input or at an error, the spell ends and
 * the one scheduler takes over, so there is no second account of what a program means. */
#ifndef WEIR_PARALLEL_CREW_H
#define WEIR_PARALLEL_CREW_H

#include "parallel/parallel.h"
#include "parallel/wiring.h"

/* What lasts from spell to spell. */
typedef struct {
    const weir_program *program;
    const weir_graph *graph;
    const weir_io *io;
    weir_network *network;      /* or NULL */
    void *memory[MOST_THREADS]; /* an instance for each thread, made when it is first needed */
    bool stranded;              /* a thread is still in a firing that nobody wants, and uses its memory */
} Yard;

typedef enum { SPELL_TIMED_OUT, SPELL_STALLED, SPELL_STOPPED, SPELL_REFUSED } SpellEnd;

/* The parts that a rank runs, from `rank * parts_per_site` on. There is at least one, which may have no nodes. */
int crew_size(const Layout *layout, int rank);
/* Returns false if there is no memory for so many instances. */
bool yard_reserve(Yard *yard, int threads);
void yard_free(Yard *yard);

/* `parcels` holds this rank's parts in order. Unless it is stopped or refused, they are there again afterwards, moved
 * on. Only rank 0 minds `seconds`, or can tell a stall from a time-out. */
SpellEnd crew_run(Yard *yard, const Layout *layout, Bytes *parcels, double seconds);

#endif
