/* signals.c: the first SIGINT, SIGTERM or SIGHUP asks the run to stop, and a second one kills it. */
#include "host/signals.h"

#include "parallel/pool.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <time.h>

/* The others are ignored, so that a closed pipe or a file size limit shows as an error from `write`. */
enum { STOPPING_SIGNAL_COUNT = 3 };
static const int handled[HANDLED_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

/* `timeout` signals its child and then its whole group. Two signals as close as this are one request. */
static const double echo_seconds = 0.05;

static volatile struct {
    _Atomic int number;
    double time;
} caught;

double host_seconds(void) {
    return pool_seconds();
}

static void die_by(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    if (!caught.number) {
        caught.time = host_seconds();
        caught.number = number;
    } else if (host_seconds() - caught.time > echo_seconds) {
        die_by(number);
    }
}

static sigset_t stopping_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < STOPPING_SIGNAL_COUNT; i++)
        sigaddset(&set, handled[i]);
    return set;
}

void host_signals_catch(SavedSignals *saved) {
    for (int i = 0; i < HANDLED_SIGNAL_COUNT; i++) {
        sigaction(handled[i], NULL, &saved->actions[i]);
        /* What `nohup` or a shell's `&` ignores stays ignored. Without SA_RESTART, a blocked call returns. */
        bool stops = i < STOPPING_SIGNAL_COUNT && saved->actions[i].sa_handler != SIG_IGN;
        struct sigaction action = {.sa_handler = stops ? on_signal : SIG_IGN, .sa_mask = stopping_signals()};
        sigaction(handled[i], &action, NULL);
    }
}

void host_signals_release(const SavedSignals *saved) {
    for (int i = 0; i < HANDLED_SIGNAL_COUNT; i++)
        sigaction(handled[i], &saved->actions[i], NULL);
    if (caught.number)
        die_by(caught.number);
}

bool host_interrupted(void) {
    return caught.number != 0;
}

bool host_await(int descriptor, short events) {
    /* Signals are held back between the test of the flag and the sleep, where one would be missed. */
    sigset_t stopping = stopping_signals(), usual;
    sigprocmask(SIG_BLOCK, &stopping, &usual);
    struct pollfd request = {.fd = descriptor, .events = events};
    while (!caught.number && ppoll(&request, 1, NULL, &usual) < 0 && errno == EINTR)
        continue;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return !caught.number;
}

bool host_is_ready(int descriptor, short events, int milliseconds) {
    struct pollfd request = {.fd = descriptor, .events = events};
    return poll(&request, 1, milliseconds) > 0;
}
