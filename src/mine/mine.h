/* mine.h: finding the patterns of operations that programs run most, as operations for a machine to have. */
#ifndef WEIR_MINE_MINE_H
#define WEIR_MINE_MINE_H

#include "code/code.h"

#include <jansson.h>

enum { MAX_MINED_SIZE = 12 };

typedef struct {
    int count;     /* patterns to choose, at most */
    int most_size; /* base operations in each */
    int most_inputs, most_outputs;
    bool classes;   /* like operations may stand in for each other within a pattern */
    bool uses_area; /* choose by gain for area, and not by gain alone */
} MiningOptions;

typedef struct {
    const char *name;
    json_t *operations; /* one or, for a class, several: entries for a description's "operations". The arena owns it */
    json_t *uses;       /* for each of those, its entry in a unit's "operations", with its latencies */
    int size, inputs, outputs;
    bool reaches_memory; /* so that it belongs in a unit with loads and stores */
    double gain;         /* the share of executed operations that it removes, once those before it are there */
    double luts, nanoseconds;
} MinedPattern;

/* `programs` are Sequential, as the scheduler gets them and with measured frequencies. Each counts the same. Returns a
 * list of MinedPattern, best first. A machine that has their operations gets them with no change to the program. */
GPtrArray *mine_patterns(Arena *arena, const GPtrArray *programs, MiningOptions options);

/* The machine with the first `count` patterns. Those that reach memory join its load-store units, and the rest make
 * `copies` new units; new ports are on every bus. NULL if that would pass a limit of descriptions. */
const Machine *mined_machine(Arena *arena, const Machine *machine, const GPtrArray *patterns, int count, int copies);

#endif
