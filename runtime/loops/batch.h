/* batch.h: runs of iterations that go through the stages together: their memory, and what is done to each. When and by
 * whom is for ring.c to say. */
#ifndef WEIR_LOOPS_BATCH_H
#define WEIR_LOOPS_BATCH_H

#include "loops/entry.h"
#include "loops/guard.h"
#include "loops/input.h"
#include "loops/output.h"

enum { MOST_BATCHES = MOST_OUTPUTS, MOST_FAILURES = 16 };

typedef struct Batches Batches;

/* Places in a batch count from its first iteration. */
typedef struct {
    _Alignas(CACHE_LINE) int64_t first;
    int32_t from, count; /* stages run the places between these; those before were completed ahead of a read */
    int32_t sound;       /* no guess from here on is of use */
    int32_t failures;
    bool last;   /* the loop ends with it */
    bool cut;    /* part of it has gone ahead of a read, and may turn out to end the loop */
    bool broken; /* a first stage that guesses cannot go on after it */
    Residue residue, guessed;
    _Alignas(CACHE_LINE) int32_t failed[MOST_FAILURES]; /* the guesses that were abandoned, in order */
    /* These stay as they are for a spell. */
    _Alignas(CACHE_LINE) Batches *batches;
    char *records, *partials, *copies;
    Output *output;
    int printer; /* the member that runs its stage, if it has an output */
} Batch;

struct Batches {
    Entry *entry;
    Batch *all;
    int count;        /* a power of two */
    int32_t capacity; /* the iterations in one */
    int stages;       /* those that come before it is finished, which leaves out one that commits */
    bool guesses, front_guesses;
    unsigned flags;
    unsigned each_iteration; /* a bit for each copy */
    char *own_copies;        /* each member's */
    int64_t own_copy_bytes;
    Leash leash;
    struct {
        _Alignas(CACHE_LINE) int error;
    } carried[WEIR_MOST_STAGES]; /* a sequential stage's errno */
    _Alignas(CACHE_LINE) Inputs inputs;
    _Alignas(CACHE_LINE) int64_t redone; /* the entering thread's */
    double longest_redo;
};

/* A stage's span leads back to its batch. */
typedef struct {
    weir_span span;
    Batch *batch; /* NULL where the iterations run in order */
    int member;
} Call;

/* `overflow` is called with a batch whose output is full. Returns false if memory is refused. */
bool batches_lay_out(Batches *batches, Entry *entry, const Spell *spell, void (*overflow)(void *batch));
/* Before the first batch, and after batches are dropped. */
void batches_restart(Batches *batches);

void batch_begin(Batch *batch, int64_t first, int32_t count);
/* `nested` is whether the member is in the middle of another stage. */
void batch_run_stage(Batch *batch, int stage, int member, bool nested);

/* The entering thread does these to the oldest batch. The second returns false if all later ones must be dropped. */
void batch_deliver(Batch *batch);
bool batch_finish(Batch *batch);

#endif
