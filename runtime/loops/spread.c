/* spread.c: a counted loop of one parallel stage (DOALL).
 *
 * The iterations are cut into cells, and each thread has the same share of them at every entry, so its data stay in its
 * cache. It takes ever smaller runs from the front of its share, and then from the backs of the others'. */
#include "loops/system.h"
#include "loops/workers.h"
#include "parallel/pool.h"

#include <stdatomic.h>

enum { MOST_CELLS_EACH = 256, LEAST_CELLS_EACH = 8, TAKEN_PART = 4, HALF = 32 };

static const double cell_seconds = 0.7e-6;

typedef struct {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t untaken; /* the first cell, and above it the one after the last */
    Residue residue;
    int64_t error_cell; /* the last of its cells that set errno */
} Share;

/* The start of each run of cells has one, followed by the run's partials. */
typedef struct {
    _Alignas(CACHE_LINE) int64_t cells;
} Run;

typedef struct {
    const Entry *entry;
    int64_t first, each, longer; /* the first `longer` cells have one iteration more than `each` */
    int64_t cells, run_bytes, copy_bytes;
    int threads;
    bool ends_loop, eager;
    unsigned flags;
    Share *shares;
    char *runs, *copies; /* of each thread, and then of the loop's last run */
} Spread;

bool spread_suits(const weir_loop *loop) {
    for (int64_t i = 0; i < loop->copy_count; i++)
        if (loop->copy_traits[i] & WEIR_COPY_EACH_ITERATION)
            return false;
    return loop->traits & WEIR_LOOP_COUNTED && loop->stage_count == 1 &&
           loop->stages[0].traits == WEIR_STAGE_PARALLEL && loop->output < 0 && loop->record_bytes == 0;
}

static int64_t cell_start(const Spread *spread, int64_t cell) {
    return spread->first + cell * spread->each + lesser(cell, spread->longer);
}

static Run *run_at(const Spread *spread, int64_t cell) {
    return (Run *)(spread->runs + cell * spread->run_bytes);
}

static void place_copies(const Spread *spread, int set, weir_span *span) {
    char *room = spread->copies + set * spread->copy_bytes;
    for (int64_t i = 0; i < spread->entry->loop->copy_count; room += copy_room(&spread->entry->copies[i++]))
        span->copies[i] = copy_at(&spread->entry->copies[i], room, 0);
}

/* Returns how many cells it took, from `*cell` on. */
static int64_t take(Share *share, bool from_front, int64_t *cell) {
    for (uint64_t untaken = share->untaken;;) {
        const uint64_t front = (uint32_t)untaken, back = untaken >> HALF;
        if (front == back)
            return 0;
        const uint64_t cells = (back - front + TAKEN_PART - 1) / TAKEN_PART;
        *cell = (int64_t)(from_front ? front : back - cells);
        if (atomic_compare_exchange_weak(&share->untaken, &untaken, untaken + (from_front ? cells : -cells << HALF)))
            return (int64_t)cells;
    }
}

static int64_t run_cells(const Spread *spread, int member, int64_t cell, int64_t cells) {
    const weir_loop *loop = spread->entry->loop;
    weir_span span;
    span.first = cell_start(spread, cell);
    span.count = cell_start(spread, cell + cells) - span.first;
    span.records = NULL;
    span.output = NULL;
    span.partials = (char *)(run_at(spread, cell) + 1);
    place_copies(spread, spread->ends_loop && cell + cells == spread->cells ? spread->threads : member, &span);
    Residue residue = {ERRNO_UNTOUCHED, spread->flags};
    ambient_run(loop->stages[0].code, spread->entry->frame, &span, &residue);
    if (loop->merge)
        run_at(spread, cell)->cells = cells;
    Share *own = &spread->shares[member];
    if (residue.error != ERRNO_UNTOUCHED && cell > own->error_cell) {
        own->residue.error = residue.error;
        own->error_cell = cell;
    }
    if (residue.flags & ~own->residue.flags)
        own->residue.flags |= residue.flags;
    return span.count;
}

static int64_t run_all_left(const Spread *spread, int member) {
    int64_t ran = 0, cell = 0;
    for (int step = 0; step < spread->threads; step++) {
        Share *share = &spread->shares[(member + step) % spread->threads];
        for (int64_t cells; (cells = take(share, spread->eager ? system_whim(2) : step == 0, &cell));)
            ran += run_cells(spread, member, cell, cells);
    }
    return ran;
}

static void help(void *spread, int member) {
    run_all_left(spread, member);
}

static void halt(void *context) {
    const Spread *spread = context;
    for (int member = 0; member < spread->threads; member++)
        spread->shares[member].untaken = 0;
}

static bool lay_out(Spread *spread) {
    const weir_loop *loop = spread->entry->loop;
    for (int64_t i = 0; i < loop->copy_count; i++)
        spread->copy_bytes += copy_room(&spread->entry->copies[i]);
    spread->run_bytes =
        loop->merge || loop->partial_bytes ? (int64_t)sizeof(Run) + whole_lines(loop->partial_bytes) : 0;
    const int64_t shares = spread->threads * (int64_t)sizeof(Share), runs = spread->cells * spread->run_bytes;
    char *memory = workers_memory(shares + runs + (spread->threads + 1) * spread->copy_bytes);
    if (!memory)
        return false;
    spread->shares = (Share *)memory;
    spread->runs = memory + shares;
    spread->copies = spread->runs + runs;
    for (int member = 0; member < spread->threads; member++) {
        const uint64_t front = (uint64_t)(spread->cells * member / spread->threads);
        const uint64_t back = (uint64_t)(spread->cells * (member + 1) / spread->threads);
        Share *share = &spread->shares[member];
        atomic_store_explicit(&share->untaken, front | back << HALF, memory_order_relaxed);
        share->residue = (Residue){ERRNO_UNTOUCHED, spread->flags};
        share->error_cell = -1;
    }
    return true;
}

static void gather(const Spread *spread, Entry *entry) {
    int64_t error_cell = -1;
    for (const Share *share = spread->shares; share < spread->shares + spread->threads; share++) {
        entry->residue.flags |= share->residue.flags;
        if (share->error_cell > error_cell) {
            error_cell = share->error_cell;
            entry->residue.error = share->residue.error;
        }
    }
    for (int64_t cell = 0; entry->loop->merge && cell < spread->cells; cell += run_at(spread, cell)->cells)
        ambient_merge(entry->loop, entry->frame, (char *)(run_at(spread, cell) + 1), &entry->residue);
    if (spread->ends_loop) {
        weir_span last = {0};
        place_copies(spread, spread->threads, &last);
        copy_back(entry->loop, &last);
    }
}

bool spread_run(Entry *entry, Spell *spell) {
    const int threads = spell->threads;
    const double wanted = (double)spell->count * spell->iteration / cell_seconds;
    const int64_t each = count_within(wanted / threads, LEAST_CELLS_EACH, MOST_CELLS_EACH);
    const int64_t cells = lesser(each * threads, spell->count);
    Spread spread = {.entry = entry,
                     .first = entry->done,
                     .each = spell->count / cells,
                     .longer = spell->count % cells,
                     .cells = cells,
                     .threads = threads,
                     .ends_loop = entry->done + spell->count == entry->trips,
                     .eager = system_is_eager(),
                     .flags = entry->residue.flags};
    if (!lay_out(&spread))
        return false;
    workers_open(help, halt, &spread, threads, &entry->modes);
    const double start = pool_seconds();
    const int64_t own = run_all_left(&spread, 0);
    const double idle = pool_seconds();
    workers_close();
    spell->stalled = pool_seconds() - idle;
    gather(&spread, entry);
    spell->work = (idle - start + spell->stalled) * (own < spell->count ? threads : 1);
    entry->done += spell->count;
    entry->ended = spread.ends_loop;
    return true;
}
