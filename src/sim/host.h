/* host.h: the world outside a simulated program: its arguments, files, clock and streams. */
#ifndef WEIR_SIM_HOST_H
#define WEIR_SIM_HOST_H

#include "sim/outcome.h"

#include <signal.h>

typedef struct SimHost SimHost;

typedef enum { SIM_PORT_DONE, SIM_PORT_NOT_YET, SIM_PORT_ENDED } SimPortAnswer;

/* What `receive` and `send` reach. After SIM_PORT_NOT_YET the core stalls, and asks again in the next cycle. A stream
 * that has ended must go on saying so. The callbacks must not run a simulator. */
typedef struct {
    SimPortAnswer (*receive)(void *context, int channel, uint32_t *item);
    SimPortAnswer (*send)(void *context, int channel, uint32_t item);
    void *context;
} SimStreams;

/* Any of these may be left 0. */
typedef struct {
    const char *const *arguments;             /* argv, from the program's name to a NULL */
    GString *output;                          /* gets what is written to file 1, in place of weir's standard output */
    SimStreams streams;                       /* without a callback, channel 0 is raw words on file 0 or 1 */
    const volatile sig_atomic_t *interrupted; /* a run ends soon after this is set */
    bool records;                             /* so that it can be rewound */
    bool is_sealed;                           /* it has no input and no files, and only `output` is written */
} SimHostOptions;

/* Files 0 to 2 are weir's own. Output is flushed whenever a simulator returns, and files are closed with the arena. */
SimHost *sim_host_new(Arena *arena, SimHostOptions options);

/* Readies a host that records for another run of the same program, on either simulator. That run gets the recorded
 * answers and has no effects, until it passes the end of the record: from there it is served like the first.
 *
 * It ends as SIM_DIVERGED if it makes other calls. Unless `checks_output`, it may write other bytes to files, as a
 * program does that prints an address. */
void sim_host_rewind(SimHost *host, bool checks_output);

/* A host that only replays the record of one that records, from its start, and then makes its program wait. */
SimHost *sim_host_replay(Arena *arena, SimHost *host);

#endif
