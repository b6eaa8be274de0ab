/* workers.c: a worker goes in through a door to join a spell, so the holder never waits for one that has not come. */
#include "loops/workers.h"

#include "loops/guard.h"
#include "loops/output.h"
#include "loops/system.h"
#include "parallel/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* The door's word, from its lowest byte: the workers inside; the threads invited, or 0 if it is shut; and the spell. */
enum { INSIDE = 0xFF, INVITED_SHIFT = 8, INVITED = 0xFF << INVITED_SHIFT, SPELL_SHIFT = 16 };
enum { KEPT_MEMORY = 64 << 20, STACK_MARGIN = 256 << 10 };

static const double limits_period = 0.25, load_period = 0.03;
static const double holder_spin = 150e-6, worker_spin = 30e-6, crowded_spin = 2e-6, worker_linger = 200e-6;
static const double longest_nap = 0.01, eager_wait = 50e-6;

/* glibc runs these when longjmp, pthread_exit or a cancellation leaves their frame. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, Action *routine, void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t door;
    Work *work;
    void *context;
    Modes modes;

    _Alignas(2 * CACHE_LINE) Pool *pool;
    int size;
    atomic_bool dismissed, crowded;
    sigset_t worker_mask;
    atomic_int ids[MOST_WORKERS];

    _Alignas(2 * CACHE_LINE) _Atomic pthread_t holder;
    Action *halt; /* while the door is open */
    char *memory;
    int64_t memory_bytes;
    int most, width, cores, refused; /* the last is a size that the system did not allow */
    size_t stack_bytes, stack_needed;
    pthread_t stack_owner;
    double limits_time, load_time, delay;
    bool minds_forks;
    pid_t process; /* that started the pool */
} team;

/* ---- Waiting ---- */

static bool spin(double seconds, Condition *met, void *context) {
    double until = 0;
    for (;;) {
        for (int i = 0; i < 32; i++, __builtin_ia32_pause())
            if (met(context))
                return true;
        const double now = pool_seconds();
        if (until == 0)
            until = now + seconds;
        else if (now > until)
            return false;
    }
}

/* A handler that jumped out of the holder's sleep would leave the pool locked, so its signals wait for a nap's end. */
static void nap(void) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cancel;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
    pool_sleep(team.pool, 0, longest_nap);
    pthread_setcancelstate(cancel, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

/* The holder never yields, since on a busy machine that would lose it a whole time slice. */
void workers_await(int member, Condition *met, void *context) {
    if (spin(team.crowded ? crowded_spin : member ? worker_spin : holder_spin, met, context))
        return;
    for (double since = team.crowded ? 0 : pool_seconds() + worker_linger; !met(context);) {
        if (!team.pool || (member > 0 && pool_spin(&since)))
            continue;
        pool_get_drowsy(team.pool, member);
        if (met(context))
            pool_stay_up(team.pool, member);
        else if (member > 0)
            pool_sleep(team.pool, member, 0);
        else
            nap();
    }
}

bool workers_wake(int member) {
    return team.pool && pool_wake(team.pool, member);
}

/* ---- A worker's life ---- */

typedef struct {
    int member;
    uint64_t last_spell;
} Worker;

static bool invites(uint64_t door, const Worker *worker) {
    return (int)((door & INVITED) >> INVITED_SHIFT) > worker->member && door >> SPELL_SHIFT != worker->last_spell;
}

static bool is_called(void *worker) {
    return invites(team.door, worker) || team.dismissed;
}

static void serve(void *unused, int member) {
    (void)unused;
    pthread_sigmask(SIG_SETMASK, &team.worker_mask, NULL);
    team.ids[member] = gettid();
    for (Worker worker = {member, 0}; !team.dismissed; workers_await(member, is_called, &worker)) {
        uint64_t door = team.door;
        if (!invites(door, &worker) || !atomic_compare_exchange_strong(&team.door, &door, door + 1))
            continue;
        worker.last_spell = door >> SPELL_SHIFT;
        modes_give(&team.modes);
        team.work(team.context, member);
        if ((--team.door & (INSIDE | INVITED)) == 0)
            workers_wake(0);
    }
}

static bool has_company(void *unused) {
    (void)unused;
    return team.door & INSIDE;
}

static bool is_alone(void *unused) {
    return !has_company(unused);
}

void workers_open(Work *work, Action *halt, void *context, int threads, const Modes *modes) {
    team.work = work;
    team.halt = halt;
    team.context = context;
    team.modes = *modes;
    team.door += (1 << SPELL_SHIFT) + (threads << INVITED_SHIFT);
    for (int member = 1; member < threads; member++)
        workers_wake(member);
    if (threads > 1 && system_is_eager())
        spin(eager_wait, has_company, NULL);
}

void workers_close(void) {
    if (atomic_fetch_and(&team.door, ~(uint64_t)INVITED) & INSIDE)
        workers_await(0, is_alone, NULL);
    team.halt = NULL;
}

/* ---- How many ---- */

static void learn_limits(double now) {
    const int asked = system_threads_asked(), before = team.most;
    team.cores = system_cores();
    team.most = (int)lesser(asked ? asked : team.cores, team.refused ? team.refused / 2 : MOST_WORKERS);
    if (team.most != before)
        team.width = system_is_eager() ? team.most : (int)lesser(team.most, greater(team.cores, 2));
    team.limits_time = now;
    team.stack_owner = 0;
}

/* Sheds as many threads as have stood waiting for a core. Whether two beat one is for each loop to measure. */
static void follow_load(double now) {
    double delay = system_delay(gettid());
    for (int member = 1; member < team.size; member++)
        delay += system_delay(team.ids[member]);
    const double waiting = (delay - team.delay) / (now - team.load_time);
    if (waiting > 0.4)
        team.width = (int)greater(team.width - count_within(waiting + 0.5, 1, team.width / 2), 2);
    else if (waiting < 0.1)
        team.width = (int)lesser(team.width + 1 + team.width / 8, greater(team.width, lesser(team.most, team.cores)));
    team.delay = delay;
    team.load_time = now;
}

int workers_width(double now) {
    if (!team.most || now > team.limits_time + limits_period)
        learn_limits(now);
    if (team.pool && team.size > 2 && team.most > 2 && now > team.load_time + load_period && !system_is_eager())
        follow_load(now);
    return team.width;
}

/* ---- Starting and stopping ---- */

bool workers_are_running(void) {
    return team.pool;
}

/* A worker takes only the signals that its own instructions and writes cause. */
static void choose_worker_mask(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}, writes[] = {SIGPIPE, SIGXFSZ};
    sigset_t own;
    pthread_sigmask(SIG_SETMASK, NULL, &own);
    sigfillset(&team.worker_mask);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&team.worker_mask, faults[i]);
    for (size_t i = 0; i < sizeof writes / sizeof *writes; i++)
        if (!sigismember(&own, writes[i]))
            sigdelset(&team.worker_mask, writes[i]);
}

static bool try_start(int threads) {
    team.pool = pool_new(threads);
    if (!team.pool)
        return false;
    team.size = threads;
    team.process = getpid();
    team.stack_bytes = team.stack_needed;
    team.dismissed = false;
    team.delay = 0;
    team.load_time = pool_seconds();
    choose_worker_mask();
    pool_widen_stacks(team.pool, team.stack_bytes + STACK_MARGIN);
    if (pool_start(team.pool, serve, NULL))
        return true;
    pool_free(team.pool);
    team.pool = NULL;
    return false;
}

int workers_start(int threads) {
    if (threads > 1 && team.stack_owner != pthread_self()) {
        team.stack_owner = pthread_self();
        team.stack_needed = system_stack_bytes();
    }
    if (threads > 1 && (threads > team.size || team.stack_needed > team.stack_bytes))
        workers_stop();
    while (threads > 1 && !team.pool && !try_start(team.most)) {
        team.refused = team.most;
        team.width = team.most = team.refused / 2;
        threads = (int)lesser(threads, team.most);
    }
    if (team.crowded != (threads > team.cores))
        team.crowded = threads > team.cores;
    return threads;
}

void workers_stop(void) {
    if (!team.pool)
        return;
    team.dismissed = true;
    pool_wake_all(team.pool);
    int cancel;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
    pool_join(team.pool, 0);
    pthread_setcancelstate(cancel, NULL);
    pool_free(team.pool);
    team.pool = NULL;
}

static void free_memory(void) {
    if (team.memory)
        munmap(team.memory, (size_t)team.memory_bytes);
    team.memory = NULL;
    team.memory_bytes = 0;
}

char *workers_memory(int64_t bytes) {
    if (bytes > team.memory_bytes) {
        free_memory();
        team.memory = system_map((size_t)bytes);
        team.memory_bytes = team.memory ? bytes : 0;
    }
    return team.memory;
}

/* ---- Holding ---- */

/* The child of a fork has none of the workers, and no holder unless that is the thread which forked. */
static void forget_workers(void) {
    pool_abandon(team.pool);
    team.pool = NULL;
    team.door = 0;
    team.most = 0;
    if (team.holder && team.holder != pthread_self()) {
        guard_close();
        output_forget_all();
        team.halt = NULL;
        team.memory = NULL;
        team.memory_bytes = 0;
        team.holder = 0;
    }
}

static void release(void *unused) {
    (void)unused;
    if (team.halt) {
        team.halt(team.context);
        workers_close();
        output_forget_all();
    }
    guard_close();
    if (team.memory_bytes > KEPT_MEMORY)
        free_memory();
    atomic_store_explicit(&team.holder, 0, memory_order_release);
}

bool workers_are_held(void) {
    return atomic_load_explicit(&team.holder, memory_order_relaxed);
}

static bool take_hold(void) {
    pthread_t nobody = 0;
    return atomic_compare_exchange_strong(&team.holder, &nobody, pthread_self());
}

/* glibc goes by the address of `cleanup`, which must therefore be on the real stack. */
__attribute__((no_sanitize("address"))) bool workers_hold(Action *act, void *context) {
    if (!take_hold())
        return false;
    struct _pthread_cleanup_buffer cleanup;
    _pthread_cleanup_push(&cleanup, release, NULL);
    if (!team.minds_forks)
        team.minds_forks = pthread_atfork(NULL, NULL, forget_workers) == 0;
    act(context);
    _pthread_cleanup_pop(&cleanup, true);
    return true;
}

/* No worker may outlive a library that is unloaded. If there is a holder, the process is exiting in mid-loop. The hold
 * is kept, so that the loops of later destructors run as written. */
__attribute__((destructor(101))) static void unload(void) {
    if (!take_hold() || (team.pool && team.process != getpid()))
        return;
    workers_stop();
    free_memory();
    output_free_all();
    guard_free();
}
