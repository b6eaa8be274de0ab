/* reader.h: buffered bytes from a file or a live pipe. */
#ifndef WEIR_HOST_READER_H
#define WEIR_HOST_READER_H

#include "host/files.h"
#include "host/report.h"

typedef struct {
    char *name;
    int descriptor;
    bool regular; /* it never makes us wait, it can seek, and `size` is known */
    bool terminal;
    bool ended;
    uint64_t base, size; /* stdin may begin part of the way into a file; positions count from there */
    uint8_t *buffer;
    size_t capacity, start, end; /* bytes before `start` are consumed, and kept until their room is needed */
    uint64_t origin;             /* the position of buffer[0] */
    char *failure;               /* held back until the outputs that precede it are out */
} Reader;

/* NULL or "-" is stdin. Returns NULL, having reported why. */
Reader *host_reader_open(Files *files, const char *path);
void host_reader_free(Reader *reader);

/* Tries to have `need` bytes at `host_reader_bytes`, and returns how many there are. One byte past them is writable. */
size_t host_reader_fill(Reader *reader, size_t need, bool wait);
/* Moves up to `count` units of `unit` bytes to `into`, and returns how many. */
size_t host_reader_take(Reader *reader, void *into, size_t unit, size_t count, bool wait);
/* On a pipe this reaches only the bytes that are still in the buffer. */
bool host_reader_seek(Reader *reader, uint64_t position);

/* Keeps the first failure. `format` continues the file's name, so it starts with a space or a colon. */
void host_reader_fail(Reader *reader, const char *format, ...) HOST_PRINTF(2);

static inline uint8_t *host_reader_bytes(const Reader *reader) {
    return reader->buffer + reader->start;
}

static inline uint64_t host_reader_position(const Reader *reader) {
    return reader->origin + reader->start;
}

#endif
