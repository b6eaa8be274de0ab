/* loop.h: what the code of a parallel loop and its runtime say to each other.
 *
 * The compiler cuts a loop's body into stages, and each stage runs a span of iterations at a call. An iteration passes
 * through the stages in their order, and carries values from one to the next in its record. A sequential stage takes
 * the iterations in order, and a parallel one in any order and on any number of threads.
 *
 * Every field is a pointer or an int64_t, so that src/loops/descriptor.c can write these types without a table. */
#ifndef WEIR_LOOPS_LOOP_H
#define WEIR_LOOPS_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { WEIR_MOST_STAGES = 7, WEIR_MOST_COPIES = 8, WEIR_HISTORY_WORDS = 24, WEIR_RECORD_ALIGNMENT = 64 };

/* The values that the loop takes, keeps and gives. The rest of it is known only to the compiler. */
typedef struct {
    int64_t exit;     /* 0 until a sequential stage, `serial` or `redo` has run the iteration that ends the loop */
    int64_t values[]; /* for the survey */
} weir_frame;

/* The copy of `bytes` at `real` that iteration `first + k` uses is at `start + k * stride`. Its addresses equal the
 * real ones modulo WEIR_RECORD_ALIGNMENT. It need not be cleared. */
typedef struct {
    char *start;
    int64_t stride;
    char *real;
    int64_t bytes;
} weir_copy;

typedef struct {
    int64_t first, count;  /* iterations count from 0 at each entry of the loop; `count` is at least 1 */
    volatile int64_t done; /* a stage that guesses or reads input stores k here as iteration `first + k` starts */
    char *records;         /* that of iteration `first`; that of a batch's first is aligned */
    char *partials;        /* the batch's, aligned; a stage writes its own afresh at each call */
    FILE *output;          /* where a parallel stage prints, if the loop has an `output` */
    weir_copy copies[WEIR_MOST_COPIES];
} weir_span;

/* Returns the iterations that it ran. They are fewer than `count` only if the last of them ended the loop; or, for the
 * last stage of a loop that guesses, if weir_loop_commit refused the next.
 *
 * The records of the iterations before `done` must be in memory when it is stored. A parallel stage must not read an
 * `errno` that its iteration has not set. Only one stage may print to `output`, and it may flush it. */
typedef int64_t weir_stage_code(weir_frame *frame, weir_span *span);

enum {
    WEIR_STAGE_PARALLEL = 1,
    WEIR_STAGE_PINNED = 2,  /* only the thread that entered the loop may run it */
    WEIR_STAGE_GUESSES = 4, /* it writes no shared memory and does no I/O, but may fault, spin or give up */
};

typedef struct {
    weir_stage_code *code;
    int64_t traits;
} weir_stage;

enum {
    WEIR_COPY_EACH_ITERATION = 1, /* several stages use it. Otherwise a batch needs one, with a stride of 0 */
    WEIR_COPY_BACK = 2,           /* if stages run the loop's last iteration, its copy then replaces the real bytes */
};

enum {
    WEIR_LOOP_COUNTED = 1,   /* the survey gives its trips, and nothing sets `exit` */
    WEIR_LOOP_TRANSIENT = 2, /* the program needs its threads gone when the loop ends, as pthread_exit does */
};

/* In a loop that is not counted, only the first stage sets `exit`, and it is sequential; unless the loop guesses.
 *
 * A loop that guesses has at most a sequential stage, then a parallel one that guesses, and last a pinned sequential
 * one that commits. Only this last one, `serial` and `redo` set `exit`. If the first is sequential and guesses too, it
 * returns early where it sees the loop end, and it runs from a copy of the loop's state: whenever it starts afresh,
 * the `state_bytes` at `state_offset` in the frame must first be copied to `guess_offset`.
 *
 * An iteration that a stage could not finish, or that is refused, is run in order by `redo` if there is one, on the
 * same record. Otherwise `serial` runs it, and if the first stage is sequential all later iterations are dropped.
 * `redo` is there exactly when the first stage is sequential and does not guess; that stage then sets `exit`, and no
 * other does. */
typedef struct {
    const char *name; /* for the log */
    int64_t traits;
    int64_t stage_count;
    weir_stage stages[WEIR_MOST_STAGES];
    /* The loop as written, for the entering thread once all earlier iterations are complete. It uses only `first` and
     * `count`. If it is NULL there is one stage, which is as quick. */
    weir_stage_code *serial;
    weir_stage_code *redo;
    /* For each batch in order, after its last stage, on any thread. It may be NULL, and is in a loop that guesses. */
    void (*merge)(weir_frame *frame, const char *partials);
    int64_t record_bytes, partial_bytes;
    int64_t state_offset, guess_offset, state_bytes;
    int64_t copy_count;
    int64_t copy_traits[WEIR_MOST_COPIES];
    int64_t output;        /* the index in `values` of the FILE that gets each batch's output, in order; or -1 */
    const int64_t *survey; /* see survey.h */
} weir_loop;

/* What one thread has learnt of one loop. It is thread-local, and zeros at first. */
typedef struct {
    int64_t skips; /* the entries that may yet run as written without a call; generated code counts it down to 0 */
    int64_t words[WEIR_HISTORY_WORDS - 1];
} weir_history;

/* Runs the whole loop; or returns false, having run none of it. `errno` and the floating-point flags end up as the loop
 * would leave them. */
bool weir_loop_run(const weir_loop *loop, weir_history *history, weir_frame *frame);

/* The first stage calls this before it reads from a stream, if a later stage has output. The read takes at most
 * `bytes`, or stops after `delimiter` if that is not EOF; `bytes` is 0 if unknown. Where the read could wait, or see
 * what the loop writes, all the iterations before `first + done` are completed first. `span` is the very one that the
 * stage was given, and `done` may equal its `count`. */
void weir_loop_before_read(weir_span *span, FILE *stream, int64_t bytes, int64_t delimiter);

/* ---- Guessing ---- */

typedef struct {
    char *address;
    uint64_t value;
    int64_t bytes; /* 1 to 8; negative for a store */
} weir_log_entry;

/* Each record of a loop that guesses starts with one. The first stage that guesses sets `count` and `room`. */
typedef struct {
    int64_t count, room;
    weir_log_entry entries[];
} weir_log;

/* A load sees the iteration's earlier stores. These two give up when the log is full. */
uint64_t weir_loop_load(weir_log *log, char *address, int64_t bytes);
void weir_loop_store(weir_log *log, char *address, int64_t bytes, uint64_t value);
/* Abandons the iteration that this thread is guessing. */
_Noreturn void weir_loop_give_up(void);
/* If memory still holds all that was loaded, it makes the stores and returns true. It checks the loads in their order,
 * and stops at the first that differs, since later addresses may then be wild. */
bool weir_loop_commit(const weir_log *log);

#endif
