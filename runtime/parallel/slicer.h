/* slicer.h: data fission of a whole program that has no state, over a file.
 *
 * Any stretch of such a program's output follows from a stretch of its input. So each thread can read a slice of the
 * file for itself and run all the filters on it, and only outputs pass between threads. The slicer presents that as a
 * program of three nodes, which can be divided like any other: the numbers of slices, their outputs, and the writer. */
#ifndef WEIR_PARALLEL_SLICER_H
#define WEIR_PARALLEL_SLICER_H

#include "graph.h"
#include "host/ports.h"
#include "parallel/bytes.h"

typedef struct Slicer Slicer;

/* Describes slices of about `*items` of the input of `ports`, or small ones for tests if that is 0, and sets it to
 * their true length. Returns no bytes if the program or the input does not allow slices, or too little is left. */
Bytes slicer_describe(weir_instance *self, const Ports *ports, uint64_t *items);

/* Takes over `description`. In another process it opens the file again, and returns NULL if it cannot. */
Slicer *slicer_new(const weir_program *program, Bytes description, bool elsewhere);
void slicer_free(Slicer *slicer);
const weir_program *slicer_program(const Slicer *slicer);

/* An instance of its program that goes on from the outputs so far. It fails at the first slice that is not whole. */
weir_instance *slicer_take_over(Slicer *slicer, Ports *ports);
/* Moves the program's own instance, and the input, on to the outputs so far. */
void slicer_hand_back(const Slicer *slicer, weir_instance *self, Ports *ports);

#endif
