/* outlet.h: passes on those outputs of a mesh that the program gives as written, and knows when the run is over.
 *
 * An output waits until the input that has been read, and the firings that have not failed, are enough for it. */
#ifndef WEIR_DRIVER_OUTLET_H
#define WEIR_DRIVER_OUTLET_H

#include "driver/spread.h"

typedef struct Outlet Outlet;

/* It stops the run in the cycle in which `outlet_rounds` reaches `most_rounds`, unless that is 0. */
Outlet *outlet_new(Arena *arena, const Spread *spread, int64_t most_rounds);
/* At the start of each run. The first prints what was printed while the graph was built. */
void outlet_connect(Outlet *outlet, const weir_io *io);

/* More items of an input port have been fetched; 0 for its end. */
void outlet_note_input(Outlet *outlet, int port, size_t items);
/* A word from an output port, and one from a tile's own port. */
void outlet_take_output(Outlet *outlet, int port, uint32_t word);
void outlet_take_saying(Outlet *outlet, int number, uint32_t word);
void outlet_release(Outlet *outlet);
/* Whole rounds of output so far, which leaves out those that fill the pipeline. */
int64_t outlet_rounds(const Outlet *outlet);

/* WEIR_STOPPED if the host wants no more. Otherwise every output has been given, and `error` may follow them. */
typedef struct {
    weir_status status;
    const char *error;
} Ending;

/* NULL until then. */
const Ending *outlet_ending(const Outlet *outlet);

#endif
