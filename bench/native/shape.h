/* shape.h: the sizes that a peer is compiled for. The driver sets them with -D, so that the compiler knows them as it
 * would in a program written for one job. The values here only let each file compile alone. */
#ifndef BENCH_SHAPE_H
#define BENCH_SHAPE_H

#ifndef TAPS
#define TAPS 64
#endif
#ifndef UP /* the rate changes by UP / DOWN */
#define UP 1
#endif
#ifndef DOWN
#define DOWN 1
#endif
#ifndef WIDTH /* cells an item: 1 for real, 2 for complex */
#define WIDTH 1
#endif
#ifndef SECTIONS /* biquads in a cascade */
#define SECTIONS 4
#endif
#ifndef BRANCHES
#define BRANCHES 2
#endif
#ifndef FRAME /* items that a transform takes at a time */
#define FRAME 64
#endif

#endif
