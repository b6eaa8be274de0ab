/* tally.c: a table with a row for each loop, which any thread may add to and which is written out at exit. */
#include "loops/tally.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 4093 };

typedef struct {
    const weir_loop *_Atomic loop;
    _Atomic int64_t counts[TALLY_COLUMNS];
} Row;

static Row *rows;
static char *path;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* The child of a fork counts only its own. */
static void clear(void) {
    memset(rows, 0, ROWS * sizeof *rows);
}

static void begin(void) {
    const char *named = secure_getenv("WEIR_LOOP_LOG");
    path = named && *named ? strdup(named) : NULL;
    rows = path ? calloc(ROWS, sizeof *rows) : NULL;
    if (rows)
        pthread_atfork(NULL, NULL, clear);
}

void tally_add(const weir_loop *loop, Column column, int64_t count) {
    pthread_once(&once, begin);
    for (uintptr_t step = 0; rows && step < ROWS; step++) {
        Row *row = &rows[((uintptr_t)loop + step) % ROWS];
        const weir_loop *found = row->loop;
        if (found == loop || (!found && (atomic_compare_exchange_strong(&row->loop, &found, loop) || found == loop))) {
            row->counts[column] += count;
            return;
        }
    }
}

__attribute__((destructor(101))) static void write_log(void) {
    FILE *log = rows ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    setvbuf(log, NULL, _IOLBF, 0); /* so that the lines of two processes do not mix */
    for (const Row *row = rows; row < rows + ROWS; row++) {
        const weir_loop *loop = row->loop;
        if (!loop)
            continue;
        fputs(loop->name, log);
        for (int column = 0; column < TALLY_COLUMNS; column++)
            fprintf(log, "\t%" PRId64, (int64_t)row->counts[column]);
        fputc('\n', log);
    }
    fclose(log);
}
