/* signals.h: turn Ctrl-C into a request to stop, so that output files can be completed first. */
#ifndef WEIR_HOST_SIGNALS_H
#define WEIR_HOST_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

enum { HANDLED_SIGNAL_COUNT = 5 };

typedef struct {
    struct sigaction actions[HANDLED_SIGNAL_COUNT];
} SavedSignals;

void host_signals_catch(SavedSignals *saved);
/* Does not return if a signal was caught: the process dies by it, as its parent expects. */
void host_signals_release(const SavedSignals *saved);
bool host_interrupted(void);

/* Sleeps until the descriptor is ready for the `poll` events. False if a signal came first. */
bool host_await(int descriptor, short events);
bool host_is_ready(int descriptor, short events, int milliseconds);

/* On a clock that never goes back. */
double host_seconds(void);

#endif
