/* entry.h: one entry of a loop. It runs as a series of spells, each serial or parallel, and each complete before the
 * next begins. Times are in seconds. */
#ifndef WEIR_LOOPS_ENTRY_H
#define WEIR_LOOPS_ENTRY_H

#include "loops/ambient.h"

enum { MOST_WORKERS = 64, CACHE_LINE = 64 };

typedef struct {
    const weir_loop *loop;
    weir_frame *frame;
    int64_t trips; /* INT64_MAX unless the loop is counted */
    Modes modes;
    weir_copy copies[WEIR_MOST_COPIES]; /* each is the real bytes */
    /* Only the entering thread uses the rest. */
    _Alignas(CACHE_LINE) int64_t done;
    bool ended;
    Residue residue;
} Entry;

typedef struct {
    int threads;         /* 0 for a serial spell */
    int64_t count;       /* the iterations to run, if the spell cannot watch the clock */
    int64_t least, most; /* otherwise the bounds on them, */
    double seconds;      /* and when to stop between the two */
    int64_t expected;    /* the iterations that the loop probably has left */
    double iteration;    /* the time that one probably takes */
    /* What came of it. */
    int64_t ran, redone;
    double took;
    double work;    /* the time that one thread would have taken, roughly */
    double stalled; /* the entering thread's time with nothing to do */
} Spell;

/* Each runs a parallel spell, for the holder of the workers; or returns false, having run nothing, if the system
 * refuses what it needs. The first is for a loop that `spread_suits`. */
bool spread_run(Entry *entry, Spell *spell);
bool ring_run(Entry *entry, Spell *spell);
bool spread_suits(const weir_loop *loop);

static inline int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* `number` as a count between two bounds, of which `least` prevails. It may be infinite, or not a number. */
static inline int64_t count_within(double number, int64_t least, int64_t most) {
    return greater(number < (double)most ? (int64_t)number : most, least);
}

static inline int64_t whole_lines(int64_t bytes) {
    return (bytes + CACHE_LINE - 1) & -CACHE_LINE;
}

static inline bool loop_guesses(const weir_loop *loop) {
    return loop->stage_count > 1 && loop->stages[loop->stage_count - 2].traits & WEIR_STAGE_GUESSES;
}

static inline FILE *entry_output(const Entry *entry) {
    return entry->loop->output < 0 ? NULL : (FILE *)entry->frame->values[entry->loop->output];
}

/* The room that one copy takes, wherever in a line its real bytes start. */
static inline int64_t copy_room(const weir_copy *copy) {
    return whole_lines(copy->bytes + (int64_t)((uintptr_t)copy->real % CACHE_LINE));
}

static inline weir_copy copy_at(const weir_copy *copy, char *room, int64_t stride) {
    return (weir_copy){room + (uintptr_t)copy->real % CACHE_LINE, stride, copy->real, copy->bytes};
}

/* Replaces the real bytes by the copies that the span's first iteration used, where the loop asks for that. */
static inline void copy_back(const weir_loop *loop, const weir_span *span) {
    for (int64_t i = 0; i < loop->copy_count; i++)
        if (loop->copy_traits[i] & WEIR_COPY_BACK && span->copies[i].bytes > 0)
            __builtin_memcpy(span->copies[i].real, span->copies[i].start, (size_t)span->copies[i].bytes);
}

#endif
