/* pool.c: a lock is taken only to sleep, and to wake a member that may be asleep.
 * The runtime of parallel loops has it too, so it may need nothing but libc. */
#include "parallel/pool.h"

#include "network.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

/* Recursive StreamIt functions count on more than a small `ulimit -s` would give. */
enum { STACK_BYTES = 2 << 20, GUARD_BYTES = 1 << 20 };

/* Waking a thread costs its waker more than a batch of a quick program does. */
static const double spin_seconds = 100e-6;

typedef struct {
    Pool *pool;
    pthread_t thread;
    pthread_cond_t bell;
    atomic_bool drowsy;
    bool asleep;
    char apart[WEIR_CACHE_LINE];
    bool nudged[MOST_THREADS]; /* by it, since it was last drowsy */
    char further_apart[WEIR_CACHE_LINE];
} Member;

struct Pool {
    PoolWork *work;
    void *context;
    pthread_mutex_t lock;
    cpu_set_t allowed;
    size_t stack_bytes;
    bool complete;
    int count, started, sleepers; /* member 0 is not among the sleepers */
    Member members[];
};

int weir_host_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

Pool *pool_new(int members) {
    Pool *pool = calloc(1, sizeof *pool + (size_t)members * sizeof(Member));
    if (!pool)
        return NULL;
    pool->stack_bytes = STACK_BYTES;
    pool->count = members;
    pool->started = 1;
    pthread_mutex_init(&pool->lock, NULL);
    for (int i = 0; i < members; i++) {
        pool->members[i].pool = pool;
        pthread_cond_init(&pool->members[i].bell, NULL);
    }
    return pool;
}

void pool_free(Pool *pool) {
    for (int i = 0; i < pool->count; i++)
        pthread_cond_destroy(&pool->members[i].bell);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_abandon(Pool *pool) {
    free(pool);
}

void pool_widen_stacks(Pool *pool, size_t bytes) {
    if (bytes > pool->stack_bytes)
        pool->stack_bytes = bytes;
}

static void *run_member(void *argument) {
    Member *member = argument;
    Pool *pool = member->pool;
    pthread_setaffinity_np(pthread_self(), sizeof(cpu_set_t), &pool->allowed);
    pthread_mutex_lock(&pool->lock);
    const bool all_started = pool->complete;
    pthread_mutex_unlock(&pool->lock);
    if (all_started)
        pool->work(pool->context, (int)(member - pool->members));
    return NULL;
}

/* The kernel may leave a new thread on its creator's core for longer than a spell lasts. */
static void start_elsewhere(Pool *pool, pthread_attr_t *attributes) {
    sched_getaffinity(0, sizeof pool->allowed, &pool->allowed);
    cpu_set_t others = pool->allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (CPU_COUNT(&others) >= pool->count - 1)
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

bool pool_start(Pool *pool, PoolWork *work, void *context) {
    pool->work = work;
    pool->context = context;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, pool->stack_bytes);
    pthread_attr_setguardsize(&attributes, GUARD_BYTES);
    start_elsewhere(pool, &attributes);
    pthread_mutex_lock(&pool->lock);
    for (; pool->started < pool->count; pool->started++) {
        Member *member = &pool->members[pool->started];
        if (pthread_create(&member->thread, &attributes, run_member, member) != 0)
            break;
    }
    pool->complete = pool->started == pool->count;
    pthread_mutex_unlock(&pool->lock);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!pool->complete)
        pool_join(pool, 0);
    return pool->complete;
}

static struct timespec time_after(double seconds) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    const double later = (double)time.tv_nsec * 1e-9 + seconds;
    const time_t whole = (time_t)later;
    return (struct timespec){time.tv_sec + whole, (long)((later - (double)whole) * 1e9)};
}

bool pool_join(Pool *pool, double seconds) {
    const struct timespec deadline = time_after(seconds);
    for (; pool->started > 1; pool->started--) {
        pthread_t thread = pool->members[pool->started - 1].thread;
        if ((seconds > 0 ? pthread_timedjoin_np(thread, NULL, &deadline) : pthread_join(thread, NULL)) != 0)
            return false;
    }
    return true;
}

double pool_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

bool pool_spin(double *since) {
    const double now = pool_seconds();
    *since = *since > 0 ? *since : now;
    return now - *since < spin_seconds && sched_yield() == 0;
}

void pool_get_drowsy(Pool *pool, int member) {
    Member *own = &pool->members[member];
    own->drowsy = true;
    atomic_thread_fence(memory_order_seq_cst);
    for (int other = 0; other < pool->count; own->nudged[other++] = false)
        if (own->nudged[other])
            pool_wake(pool, other);
}

void pool_stay_up(Pool *pool, int member) {
    pool->members[member].drowsy = false;
}

static void ring(Pool *pool, Member *member) {
    member->drowsy = false;
    pool->sleepers -= member->asleep;
    member->asleep = false;
    pthread_cond_signal(&member->bell);
}

void pool_sleep(Pool *pool, int member, double seconds) {
    Member *own = &pool->members[member];
    const struct timespec deadline = time_after(seconds);
    pthread_mutex_lock(&pool->lock);
    own->asleep = member > 0 && own->drowsy;
    if (own->asleep && ++pool->sleepers == pool->count - 1)
        ring(pool, pool->members);
    for (int late = 0; own->drowsy && !late;)
        late = seconds > 0 ? pthread_cond_timedwait(&own->bell, &pool->lock, &deadline)
                           : pthread_cond_wait(&own->bell, &pool->lock);
    ring(pool, own);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_wake(Pool *pool, int member) {
    if (!pool->members[member].drowsy)
        return false;
    pthread_mutex_lock(&pool->lock);
    ring(pool, &pool->members[member]);
    pthread_mutex_unlock(&pool->lock);
    return true;
}

void pool_nudge(Pool *pool, int caller, int member) {
    if (caller == member)
        return;
    pool->members[caller].nudged[member] = true;
    pool_wake(pool, member);
}

void pool_wake_all(Pool *pool) {
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < pool->count; i++)
        pool_wake(pool, i);
}

bool pool_is_idle(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    const bool idle = pool->members[0].drowsy && pool->sleepers == pool->count - 1;
    pthread_mutex_unlock(&pool->lock);
    return idle;
}
