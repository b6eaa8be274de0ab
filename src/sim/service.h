/* service.h: the host as the simulators see it. */
#ifndef WEIR_SIM_SERVICE_H
#define WEIR_SIM_SERVICE_H

#include "sim/files.h"
#include "sim/record.h"
#include "sim/rig.h"

/* How often a run looks at the interrupt, and flushes its output. */
enum { POLL_INTERVAL = 1 << 20 };

struct SimHost {
    SimHostOptions options;
    GuestFiles *files;
    ExchangeRecord *record;
    uint64_t position;    /* in the record */
    uint64_t clock_start; /* so that time does not go back after a replay */
    uint64_t clock;
    bool checks_output;
    bool is_followed;
    struct OwnFunctions *own_functions; /* or NULL; a follower has its leader's */
    SimHost *leader;                    /* of a follower, which has no files */
    uint64_t refusals;                  /* times that a follower has been told "not yet" */
    SimHost *echo;                      /* also records what this one answers, from a record or not; or NULL */
    const SimOutcome *ending;           /* of an echo: how the run that it hears stands */
};

/* ---- host.c ---- */

/* A host that replays what `leader` does from now on, and says "not yet" once it has caught up. */
SimHost *host_follow(Arena *arena, SimHost *leader);
/* A follower for a run that must make the very exchanges that the user of `leader` makes. Once it has caught up, it
 * ends as that has, if `ending` says so. */
SimHost *host_echo(Arena *arena, SimHost *leader, const SimOutcome *ending);
/* The bytes of the record that are kept only for this follower. */
uint64_t host_backlog(const SimHost *follower);
void host_drop_replayed(SimHost *follower);
void host_unfollow(SimHost *follower);

typedef enum { REPLAY_ANSWERED, REPLAY_REFUSED, REPLAY_PAST_END } ReplayVerdict;

/* `exchange` comes with the result that output has if all goes well. Past the end, the caller serves and records it. */
ReplayVerdict host_replay(Rig *rig, Exchange *exchange);
void host_record(SimHost *host, const Exchange *exchange);

/* Flushes the output, and ends the run if that fails or it has been interrupted. */
void host_poll(Rig *rig);

/* Carries out `stdout`, `receive` or `send`. Like host_call(), it returns false if the run has ended or must wait. */
bool host_port(Rig *rig, Opcode code, int channel, uint32_t *item);

/* ---- calls.c ---- */

/* Serves the word that was stored at HOST_CALL_ADDRESS. */
bool host_call(Rig *rig, uint32_t word, uint64_t cycle);

#endif
