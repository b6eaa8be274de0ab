/* proposing.h: what the files that propose changes share. */
#ifndef WEIR_EXPLORE_PROPOSING_H
#define WEIR_EXPLORE_PROPOSING_H

#include "explore/change.h"
#include "explore/parts.h"

/* The bits of Change.topics. Those below are the groups of operations, and then the patterns, folded. */
enum {
    TOPIC_FIRST_PATTERN = GROUP_COUNT,
    TOPIC_UNITS = 48,
    TOPIC_BUSES,
    TOPIC_WIRING,
    TOPIC_IMMEDIATES,
    TOPIC_TIMING,
    TOPIC_MEMORY,
    TOPIC_FIRST_FILE,
};

#define TOPIC(number) ((uint64_t)1 << (number))

typedef struct {
    const Catalogue *catalogue;
    const CoreTraffic *traffic;
    const Machine *machine;
    const GArray *cuts;
    const Hardware *hardware;
    UnitCosts *unit_costs;
    Measures measures; /* of the machine as it is */
    GArray *changes;
} Proposing;

/* Of the machine after a change, but for its cycles. */
Measures measures_after(const Proposing *proposing, const Change *change);
/* `guess` is the share by which cycles would grow. Changes with the same name share a habit, unless it has one. */
void propose(const Proposing *proposing, Change change, double guess, const char *format, ...) G_GNUC_PRINTF(4, 5);

static inline double cycle_share(const Proposing *proposing, double cycles) {
    return cycles / proposing->traffic->cycles;
}

/* About how many cycles one more operation adds. */
static inline double operation_cycles(const Proposing *proposing) {
    return 0.2 + 2.2 / proposing->machine->bus_count;
}

/* ---- propose_units.c ---- */

void propose_operations(const Proposing *proposing);
void propose_units(const Proposing *proposing);
void propose_timings(const Proposing *proposing);

#endif
