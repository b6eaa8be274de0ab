/* writer.h: buffered bytes to a pipe, a device, or a file that replaces an older one only once it is complete. */
#ifndef WEIR_HOST_WRITER_H
#define WEIR_HOST_WRITER_H

#include "host/files.h"
#include "host/report.h"

#include <jansson.h>

enum { WRITER_BYTES = 1 << 18 };

struct Writer {
    Writer *next;
    char *name;
    char *target;    /* the regular file to be made or replaced, past any links; else NULL */
    char *temporary; /* where the bytes wait, if `target` was there before */
    int unnamed;     /* keeps that file while it has no name, of which `temporary` is then the stem; else -1 */
    int descriptor;
    bool standard; /* it is stdout */
    bool regular, seekable, terminal;
    bool closed;   /* the other end of the pipe has gone, which is no error */
    char *failure; /* after this or `closed`, bytes are dropped */
    size_t used;
    uint8_t buffer[WRITER_BYTES];
};

typedef enum {
    OUTCOME_COMPLETE, /* put the file in place */
    OUTCOME_PARTIAL,  /* keep it, but not in place of an older file */
    OUTCOME_DISCARDED
} Outcome;

/* NULL or "-" is stdout, whose one writer is shared. `files` owns the result. Returns NULL, having reported why. */
Writer *host_writer_open(Files *files, const char *path);
Writer *host_writer_open_stderr(Files *files);

void host_writer_put(Writer *writer, const void *bytes, size_t size);
/* Takes over the reference to `value`. */
void host_writer_put_json(Writer *writer, json_t *value);
void host_writer_flush(Writer *writer);
void host_writer_seek(Writer *writer, int64_t position);
/* Keeps the first failure. */
void host_writer_fail(Writer *writer, const char *cause);

/* Room for `size` bytes, at most WRITER_BYTES. The caller adds what it wrote to `used`. */
static inline uint8_t *host_writer_reserve(Writer *writer, size_t size) {
    if (writer->used + size > WRITER_BYTES)
        host_writer_flush(writer);
    return writer->buffer + writer->used;
}

static inline void host_writer_put_byte(Writer *writer, unsigned byte) {
    *host_writer_reserve(writer, 1) = (uint8_t)byte;
    writer->used++;
}

static inline bool host_writer_is_done(const Writer *writer) {
    return writer->closed || writer->failure;
}

/* Flushes and closes. Returns an exit status, having reported any write that failed. */
int host_writer_close(Writer *writer);
/* Puts a closed writer's file in place, or removes it. Returns an exit status. */
int host_writer_settle(const Files *files, Writer *writer, Outcome outcome);
/* Frees every writer, and discards what was not settled. */
void host_writers_free(Files *files);

#endif
