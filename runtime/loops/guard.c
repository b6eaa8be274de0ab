/* guard.c: signal handlers that jump out of a guess, and pass all else to the program's own.
 *
 * The timers count their own thread's time. So a thread that is preempted is not taken for one that spins, and one that
 * is blocked in the program's system call is never interrupted. */
#include "loops/guard.h"

#include "float_modes.h"
#include "loops/entry.h"
#include "loops/system.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* A tick that comes late does no harm, as this signal is ignored by default. */
enum { TICK = SIGURG, TICK_MICROSECONDS = 2000, SIGNAL_STACK_BYTES = 256 << 10, LOAD_SIGNALS = 2, SIGNALS = 6 };
static const int signals[SIGNALS] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, TICK};

typedef struct {
    sigjmp_buf out;
    const Leash *leash;
    const volatile int64_t *progress;
    int64_t seen, waited, patience;
    volatile unsigned flags;
} Attempt;

typedef struct {
    _Alignas(CACHE_LINE) bool entered;
    pthread_t thread;
    timer_t timer;
    char *stack;
    stack_t usual_stack;
} Watch;

static _Thread_local __attribute__((tls_model("initial-exec"))) Attempt *volatile attempt;

static struct {
    int handled; /* the first so many of `signals` */
    struct sigaction usual[SIGNALS];
    pthread_t opener;
    sigset_t usual_mask;
    Watch watches[MOST_WORKERS];
} guard;

static void pass_on(int number, siginfo_t *cause, void *context) {
    int index = 0;
    while (signals[index] != number)
        index++;
    const struct sigaction usual = guard.usual[index];
    const bool ignored = usual.sa_handler == SIG_IGN;
    if (ignored || usual.sa_handler == SIG_DFL) {
        if (number != TICK && !(ignored && cause->si_code <= 0)) {
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
            raise(number);
        }
        return;
    }
    if (usual.sa_flags & SA_RESETHAND)
        guard.usual[index] = (struct sigaction){.sa_handler = SIG_DFL};
    sigset_t mask;
    sigorset(&mask, &((ucontext_t *)context)->uc_sigmask, &usual.sa_mask);
    if (!(usual.sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (usual.sa_flags & SA_SIGINFO)
        usual.sa_sigaction(number, cause, context);
    else
        usual.sa_handler(number);
}

static bool has_overrun(Attempt *own, const siginfo_t *tick) {
    if (!own->progress)
        return false;
    const int64_t progress = *own->progress, ticks = tick->si_code == SI_TIMER ? 1 + tick->si_overrun : 0;
    own->waited = progress == own->seen ? own->waited + ticks * TICK_MICROSECONDS : 0;
    own->seen = progress;
    return own->leash->dropped || own->waited >= own->patience;
}

/* No tick may interrupt the jump that follows. */
static Attempt *let_go(void) {
    Attempt *own = attempt;
    attempt = NULL;
    return own;
}

static void handle(int number, siginfo_t *cause, void *context) {
    const bool is_tick =
        number == TICK && (cause->si_code == SI_TIMER || cause->si_code == SI_QUEUE) && cause->si_ptr == &guard;
    const bool is_fault = number != TICK && cause->si_code > 0;
    if (attempt && (is_fault || (is_tick && has_overrun(attempt, cause)))) {
        const ucontext_t *interrupted = context;
        attempt->flags = interrupted->uc_mcontext.fpregs->mxcsr | interrupted->uc_mcontext.fpregs->swd;
        pthread_sigmask(SIG_SETMASK, &interrupted->uc_sigmask, NULL);
        siglongjmp(let_go()->out, is_fault ? GUARD_FAILED : GUARD_OVERRAN);
    }
    if (!is_tick)
        pass_on(number, cause, context);
}

void weir_loop_give_up(void) {
    if (!attempt)
        abort();
    siglongjmp(let_go()->out, GUARD_FAILED);
}

/* A handler starts with the default modes and no flags, and a jump out of it keeps those. */
static Ending recover(const Attempt *own, Ending ending) {
    Residue residue = residue_take();
    residue.flags |= own->flags & WEIR_STICKY_FLAGS;
    modes_give(own->leash->modes);
    residue_give(residue);
    return ending;
}

Ending guard_try(void (*act)(void *context), void *context, const Leash *leash, const volatile int64_t *progress) {
    Attempt own;
    own.leash = leash;
    own.progress = progress;
    own.patience = leash->patience;
    own.seen = -1;
    own.waited = own.flags = 0;
    switch (sigsetjmp(own.out, 0)) {
    case GUARD_FINISHED:
        attempt = &own;
        if (leash->dropped)
            siglongjmp(let_go()->out, GUARD_OVERRAN);
        act(context);
        attempt = NULL;
        return GUARD_FINISHED;
    case GUARD_FAILED:
        return recover(&own, GUARD_FAILED);
    default:
        return recover(&own, GUARD_OVERRAN);
    }
}

void guard_open(bool guessing) {
    struct sigaction own = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    const int count = guessing ? SIGNALS : LOAD_SIGNALS;
    for (int i = 0; i < count; i++)
        sigaddset(&own.sa_mask, signals[i]);
    guard.opener = pthread_self();
    pthread_sigmask(SIG_UNBLOCK, &own.sa_mask, &guard.usual_mask);
    for (; guard.handled < count; guard.handled++)
        sigaction(signals[guard.handled], &own, &guard.usual[guard.handled]);
}

void guard_close(void) {
    if (!guard.handled)
        return;
    attempt = NULL;
    const bool is_opener = guard.opener == pthread_self(); /* it is not, in the child of another thread's fork */
    if (is_opener)
        guard_leave(0);
    sigset_t blocked = {0};
    for (int i = 0; i < guard.handled; i++) {
        struct sigaction found;
        sigaction(signals[i], &guard.usual[i], &found);
        if (found.sa_sigaction != handle) /* the program has set another meanwhile */
            sigaction(signals[i], &found, NULL);
        if (sigismember(&guard.usual_mask, signals[i]))
            sigaddset(&blocked, signals[i]);
    }
    if (is_opener && !sigisemptyset(&blocked))
        pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    guard.watches[0].entered = false;
    guard.handled = 0;
}

static void mask_ticks(int how) {
    sigset_t tick = {0};
    sigaddset(&tick, TICK);
    pthread_sigmask(how, &tick, NULL);
}

bool guard_enter(int member) {
    Watch *watch = &guard.watches[member];
    if (!watch->stack)
        watch->stack = system_map(SIGNAL_STACK_BYTES);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK, .sigev_value.sival_ptr = &guard};
    event._sigev_un._tid = gettid();
    if (!watch->stack || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watch->timer) != 0)
        return false;
    if (sigaltstack(&(stack_t){.ss_sp = watch->stack, .ss_size = SIGNAL_STACK_BYTES}, &watch->usual_stack) != 0) {
        timer_delete(watch->timer);
        return false;
    }
    const struct timespec period = {0, TICK_MICROSECONDS * 1000L};
    timer_settime(watch->timer, 0, &(struct itimerspec){period, period}, NULL);
    if (member > 0)
        mask_ticks(SIG_UNBLOCK);
    watch->thread = pthread_self();
    watch->entered = true;
    return true;
}

void guard_leave(int member) {
    Watch *watch = &guard.watches[member];
    if (!watch->entered)
        return;
    watch->entered = false;
    timer_delete(watch->timer);
    if (member > 0)
        mask_ticks(SIG_BLOCK);
    sigaltstack(&watch->usual_stack, NULL);
}

void guard_tug(int member) {
    pthread_sigqueue(guard.watches[member].thread, TICK, (union sigval){.sival_ptr = &guard});
}

void guard_free(void) {
    for (Watch *watch = guard.watches; watch < guard.watches + MOST_WORKERS; watch++)
        if (watch->stack)
            munmap(watch->stack, SIGNAL_STACK_BYTES);
}
