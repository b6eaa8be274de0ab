/* ring.c: batches go round a ring, and any free thread runs any stage that is ready.
 *
 * A thread keeps to a sequential stage that is a large part of the work, so that its state stays in one cache (DSWP).
 * Otherwise it carries its batch on through the stages, so that the records do (DOACROSS). The entering thread finishes
 * the batches in order. One lock covers the few lines of the schedule, and is taken once for each stage of a batch. */
#include "loops/batch.h"
#include "loops/system.h"
#include "loops/workers.h"
#include "parallel/pool.h"

#include <sched.h>
#include <stddef.h>

enum { NOBODY = -1, DELIVER = -1, SPINS_BEFORE_YIELD = 2000, EAGER_ITERATIONS = 8, LEAST_JUDGED = 16 };

static const double batch_seconds = 80e-6;

/* Reasons to take a task, the best last. */
typedef enum { UNREADY, STOLEN, FRESH, OLDEST, CARRIED, OWNED, PINNED } Claim;

typedef struct {
    uint8_t stage; /* the next, or that which is running */
    bool running : 1;
    bool cut : 1;      /* its first stage waits to read until the iterations so far are finished */
    bool spilling : 1; /* a stage waits until its output is delivered */
} Slot;

typedef struct {
    int64_t number;
    int stage;     /* or DELIVER; or the one after the last, to finish the batch */
    int32_t fresh; /* the iterations of a batch that this task begins */
    int64_t first;
} Task;

typedef struct {
    Batches batches;
    int threads;
    bool eager;
    int64_t start, soonest_end, latest_end, expected_end;
    double deadline;
    uint8_t traits[WEIR_MOST_STAGES];

    struct {
        _Alignas(2 * CACHE_LINE) atomic_uint count;
    } news[2]; /* for the entering thread, and for the workers */

    _Alignas(2 * CACHE_LINE) atomic_int locker; /* the member plus 1 */
    bool closed;                                /* no batch may begin, for the rest of the spell */
    bool blocked;                               /* or until the next drop */
    bool dropping;
    bool changed; /* since it was last published */
    atomic_bool over;
    int64_t head, tail, next; /* the batches in flight, and the iteration that the next begins with */
    uint64_t busy, paused;    /* bits for the workers in a task, and for those that wait in the middle of one */
    int32_t size;
    int8_t owners[WEIR_MOST_STAGES];
    uint8_t turns[WEIR_MOST_STAGES];   /* the slot that each sequential stage takes next */
    float costs[WEIR_MOST_STAGES + 1]; /* of an iteration */
    double work;
    Slot slots[MOST_BATCHES];

    _Alignas(CACHE_LINE) double stalled;
} Ring;

static Ring *ring_of(const Batch *batch) {
    return (Ring *)((char *)batch->batches - offsetof(Ring, batches));
}

static int index_of(const Ring *ring, int64_t number) {
    return (int)(number & (ring->batches.count - 1));
}

static uint64_t bit(int member) {
    return 1ULL << (unsigned)member % MOST_WORKERS;
}

static void lock(Ring *ring, int member) {
    for (int spins = 0;; spins++) {
        int nobody = 0;
        if ((spins == 0 || !ring->locker) && atomic_compare_exchange_strong(&ring->locker, &nobody, member + 1))
            return;
        if (spins < SPINS_BEFORE_YIELD)
            __builtin_ia32_pause();
        else
            sched_yield();
    }
}

static void unlock(Ring *ring) {
    atomic_store_explicit(&ring->locker, 0, memory_order_release);
}

/* ---- Choosing a task ---- */

static float iteration_cost(const Ring *ring) {
    float sum = 0;
    for (int stage = 0; stage <= ring->batches.stages; stage++)
        sum += ring->costs[stage];
    return sum;
}

static bool is_sequential(const Ring *ring, int stage) {
    return !(ring->traits[stage] & WEIR_STAGE_PARALLEL);
}

/* The claim of `member` on a stage of a batch that is waiting for it, given its claim if no thread were special. */
static Claim claim_on(const Ring *ring, int member, int64_t number, int stage, Claim usual) {
    if (is_sequential(ring, stage) && ring->turns[stage] != index_of(ring, number))
        return UNREADY;
    if (ring->traits[stage] & WEIR_STAGE_PINNED)
        return member == 0 ? PINNED : UNREADY;
    if (!is_sequential(ring, stage) || ring->owners[stage] == NOBODY ||
        ring->costs[stage] * (float)ring->threads < 0.6F * iteration_cost(ring))
        return usual;
    return ring->owners[stage] == member ? OWNED : STOLEN;
}

static Claim claim_on_batch(const Ring *ring, int member, int64_t number, int64_t carried, int *stage) {
    const Slot slot = ring->slots[index_of(ring, number)];
    *stage = slot.spilling ? DELIVER : slot.stage;
    if (slot.spilling || slot.stage == ring->batches.stages)
        return member == 0 && number == ring->head && (slot.spilling || !slot.running) ? PINNED : UNREADY;
    return slot.running ? UNREADY : claim_on(ring, member, number, slot.stage, number == carried ? CARRIED : OLDEST);
}

static Claim claim_on_fresh(const Ring *ring, int member) {
    if (ring->closed || ring->blocked || ring->tail - ring->head == ring->batches.count)
        return UNREADY;
    const Claim claim = claim_on(ring, member, ring->tail, 0, FRESH);
    return claim == PINNED ? OWNED : claim;
}

/* A member that waits in the middle of a batch helps only with those up to `limit`, which never wait for it. */
static bool choose(const Ring *ring, int member, int64_t carried, int64_t limit, Task *task) {
    int64_t best = UNREADY;
    for (int64_t number = ring->head; number <= lesser(ring->tail, limit) && !ring->dropping; number++) {
        int stage = 0;
        int64_t claim =
            number == ring->tail ? claim_on_fresh(ring, member) : claim_on_batch(ring, member, number, carried, &stage);
        if (ring->eager && claim != UNREADY)
            claim = 1 + system_whim(PINNED);
        if (claim > best) {
            best = claim;
            *task = (Task){.number = number, .stage = stage};
        }
    }
    return best != UNREADY;
}

/* Batches start small to fill the pipeline, and shrink toward the end so that the threads finish together. */
static int32_t next_size(Ring *ring) {
    const int64_t most = lesser(ring->batches.capacity, ring->latest_end - ring->next);
    if (ring->eager)
        return (int32_t)lesser(1 + system_whim(EAGER_ITERATIONS), most);
    const int64_t usual = count_within(batch_seconds / iteration_cost(ring), 1, ring->batches.capacity);
    const int64_t left = ring->expected_end - ring->next, part = (left < 0 ? -left : left) / (3 * ring->threads);
    const int64_t size = lesser(lesser(usual, greater(part, usual / 8)), ring->size ? 2 * ring->size : usual / 4);
    return ring->size = (int32_t)greater(lesser(size, most), 1);
}

static void start_task(Ring *ring, int member, Task *task) {
    Slot *slot = &ring->slots[index_of(ring, task->number)];
    ring->changed = true;
    if (task->number == ring->tail) {
        *slot = (Slot){0};
        task->first = ring->next;
        task->fresh = next_size(ring);
        ring->tail++;
        ring->next += task->fresh;
        ring->closed = ring->next == ring->latest_end;
    }
    if (task->stage == DELIVER)
        return;
    slot->running = true;
    if (task->stage < ring->batches.stages)
        ring->owners[task->stage] = (int8_t)member;
    ring->busy |= bit(member);
}

/* Unlocks, and tells those who could now do something. */
static void publish(Ring *ring, int member) {
    if (!ring->changed) {
        unlock(ring);
        return;
    }
    ring->changed = false;
    Task task;
    const bool for_holder = member != 0 && (ring->paused & 1 || ring->dropping || ring->head == ring->tail ||
                                            choose(ring, 0, NOBODY, INT64_MAX, &task));
    const bool for_all = ring->paused > 1 || ring->over;
    const bool for_one = ring->threads > (member ? 2 : 1) && choose(ring, MOST_WORKERS, NOBODY, INT64_MAX, &task);
    unlock(ring);
    if (for_holder) {
        ring->news[0].count++;
        workers_wake(0);
    }
    if (!for_all && !for_one)
        return;
    ring->news[1].count++;
    for (int other = 1; other < ring->threads; other++)
        if (workers_wake(other) && !for_all)
            break;
}

typedef struct {
    const atomic_uint *news;
    unsigned seen;
} Listener;

static bool has_news(void *context) {
    const Listener *listener = context;
    return *listener->news != listener->seen;
}

/* It gives up the lock meanwhile. */
static void await_news(Ring *ring, int member) {
    Listener listener = {&ring->news[member > 0].count, ring->news[member > 0].count};
    publish(ring, member);
    const double start = member ? 0 : pool_seconds();
    workers_await(member, has_news, &listener);
    if (member == 0)
        ring->stalled += pool_seconds() - start;
    lock(ring, member);
}

/* ---- Doing a task ---- */

static void reset(Ring *ring) {
    ring->head = ring->tail;
    ring->next = ring->batches.entry->done;
    ring->blocked = ring->dropping = false;
    for (int stage = 0; stage < ring->batches.stages; stage++)
        ring->turns[stage] = (uint8_t)index_of(ring, ring->tail);
    batches_restart(&ring->batches);
}

static void drop_later_batches(Ring *ring) {
    ring->dropping = ring->batches.leash.dropped = true;
    for (int member = 1; member < ring->threads && ring->batches.guesses; member++)
        if (ring->busy & bit(member))
            guard_tug(member);
    while (ring->busy > 1)
        await_news(ring, 0);
    reset(ring);
    ring->closed = ring->batches.entry->ended || ring->next >= ring->latest_end;
}

static void end_stage(Ring *ring, const Task *task, const Batch *batch) {
    Slot *slot = &ring->slots[index_of(ring, task->number)];
    slot->running = false;
    slot->stage++;
    if (!slot->cut)
        ring->turns[task->stage] = (uint8_t)index_of(ring, task->number + 1);
    ring->blocked |= batch->broken || batch->last;
}

static void end_batch(Ring *ring, const Task *task, bool goes_on, double now) {
    Slot *slot = &ring->slots[index_of(ring, task->number)];
    if (slot->cut) {
        *slot = (Slot){.running = true};
        return;
    }
    ring->head++;
    if (!goes_on)
        drop_later_batches(ring);
    const int64_t redone = ring->batches.redone, done = ring->batches.entry->done;
    const bool futile = !ring->eager && redone >= LEAST_JUDGED && 2 * redone > done - ring->start;
    ring->closed |= futile || (now > ring->deadline && ring->next >= ring->soonest_end);
}

/* A thread that was preempted must not shrink the batches much. */
static void record_cost(Ring *ring, int stage, int32_t count, double seconds) {
    ring->work += seconds;
    if (count <= 0)
        return;
    const float cost = (float)seconds / (float)count, known = ring->costs[stage];
    ring->costs[stage] = known == 0 ? cost : 0.6F * known + 0.4F * (cost < 8 * known ? cost : 8 * known);
}

/* It gives up the lock meanwhile. */
static void perform(Ring *ring, int member, Task *task, bool nested) {
    Batch *batch = &ring->batches.all[index_of(ring, task->number)];
    start_task(ring, member, task);
    publish(ring, member);
    if (task->stage == DELIVER) {
        batch_deliver(batch);
        lock(ring, member);
        ring->slots[index_of(ring, task->number)].spilling = false;
        ring->changed = true;
        return;
    }
    if (task->fresh)
        batch_begin(batch, task->first, task->fresh);
    const int32_t count = batch->count - batch->from;
    const double start = pool_seconds();
    const bool finishes = task->stage == ring->batches.stages;
    bool goes_on = true;
    if (finishes)
        goes_on = batch_finish(batch);
    else
        batch_run_stage(batch, task->stage, member, nested);
    const double now = pool_seconds();
    lock(ring, member);
    ring->changed = true;
    if (!nested)
        ring->busy &= ~bit(member);
    record_cost(ring, task->stage, count, now - start);
    if (finishes)
        end_batch(ring, task, goes_on, now);
    else
        end_stage(ring, task, batch);
}

static void take_part(Ring *ring, int member) {
    lock(ring, member);
    for (Task task = {.number = NOBODY}; !ring->over;) {
        if (choose(ring, member, task.number, INT64_MAX, &task))
            perform(ring, member, &task, false);
        else if (member == 0 && ring->head == ring->tail)
            ring->over = ring->changed = true;
        else
            await_news(ring, member);
    }
    publish(ring, member);
}

/* ---- Waiting in the middle of a stage ---- */

/* Its arithmetic must not move into a caller that has the program's flags in place. */
__attribute__((noinline)) static void pause_batch(Batch *batch, int member, bool cut) {
    Ring *ring = ring_of(batch);
    const int index = (int)(batch - ring->batches.all);
    Slot *slot = &ring->slots[index];
    lock(ring, member);
    const int64_t number = ring->head + index_of(ring, index - ring->head);
    const uint64_t already = ring->paused & bit(member);
    if (cut)
        *slot = (Slot){.stage = 1, .cut = true};
    else
        slot->spilling = true;
    ring->paused |= bit(member);
    ring->changed = true;
    for (Task task = {.number = NOBODY}; (cut ? slot->cut : slot->spilling) && !ring->over;) {
        if (choose(ring, member, task.number, number, &task))
            perform(ring, member, &task, true);
        else
            await_news(ring, member);
    }
    if (ring->over && !cut)
        output_deliver(batch->output, NULL);
    ring->paused = (ring->paused & ~bit(member)) | already;
    publish(ring, member);
}

static void spill(void *context) {
    Batch *batch = context;
    pause_batch(batch, batch->printer, false);
}

void weir_loop_before_read(weir_span *span, FILE *stream, int64_t bytes, int64_t delimiter) {
    const Call *call = (const Call *)span;
    Batch *batch = call->batch;
    if (!batch || input_is_ready(&batch->batches->inputs, stream, bytes, delimiter))
        return;
    const Residue residue = residue_take();
    batch->count = (int32_t)span->done;
    batch->last = false;
    batch->cut = true;
    pause_batch(batch, call->member, true);
    residue_give(residue);
}

/* ---- A spell ---- */

static void help(void *context, int member) {
    Ring *ring = context;
    if (!ring->batches.guesses) {
        take_part(ring, member);
    } else if (guard_enter(member)) {
        take_part(ring, member);
        guard_leave(member);
    }
}

static void halt(void *context) {
    Ring *ring = context;
    if (ring->locker != 1)
        lock(ring, 0);
    ring->over = ring->changed = ring->batches.leash.dropped = true;
    publish(ring, 0);
}

static void set_up(Ring *ring, const Entry *entry, const Spell *spell) {
    ring->threads = spell->threads;
    ring->eager = system_is_eager();
    ring->start = entry->done;
    ring->soonest_end = entry->done + spell->least;
    ring->latest_end = entry->done + spell->most;
    ring->expected_end = entry->done + spell->expected;
    ring->deadline = pool_seconds() + spell->seconds;
    for (int stage = 0; stage < ring->batches.stages; stage++) {
        ring->traits[stage] = (uint8_t)entry->loop->stages[stage].traits;
        ring->owners[stage] = NOBODY;
        ring->costs[stage] = (float)spell->iteration / (float)ring->batches.stages;
    }
    reset(ring);
}

bool ring_run(Entry *entry, Spell *spell) {
    Ring ring = {0};
    if (!batches_lay_out(&ring.batches, entry, spell, spill))
        return false;
    if (ring.batches.guesses) {
        guard_open(true);
        if (!guard_enter(0))
            return false;
    }
    set_up(&ring, entry, spell);
    workers_open(help, halt, &ring, ring.threads, &entry->modes);
    take_part(&ring, 0);
    const double idle = pool_seconds();
    workers_close();
    spell->stalled = ring.stalled + pool_seconds() - idle;
    spell->work = ring.work;
    spell->redone = ring.batches.redone;
    return true;
}
