/* reader.c: read in large pieces, and from a pipe only what has arrived unless asked to wait.
 *
 * Readiness comes from `poll` and not from O_NONBLOCK, which would change the pipe for all who share it. */
#include "host/reader.h"

#include "host/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The buffer stays in the second-level cache. From DIRECT_BYTES up, a system call costs less than a copy. */
enum { BUFFER_BYTES = 1 << 18, DIRECT_BYTES = 12 << 10, FAILURE_BYTES = 512 };

/* Returns 0 or an `errno`. */
static int examine(Reader *reader, Files *files) {
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    host_claim_input(files, reader->name, &status);
    host_widen_pipe(reader->descriptor);
    reader->terminal = isatty(reader->descriptor);
    reader->regular = S_ISREG(status.st_mode);
    off_t base = lseek(reader->descriptor, 0, SEEK_CUR);
    if (reader->regular && base >= 0 && base <= status.st_size) {
        reader->base = (uint64_t)base;
        reader->size = (uint64_t)(status.st_size - base);
    }
    return 0;
}

Reader *host_reader_open(Files *files, const char *path) {
    bool standard = host_is_standard_stream(path);
    Reader *reader = host_allocate(sizeof *reader);
    reader->name = host_string("%s", standard ? "stdin" : path);
    reader->capacity = BUFFER_BYTES;
    reader->buffer = host_allocate(reader->capacity + 1);
    reader->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    int cause = examine(reader, files);
    if (!cause)
        return reader;
    if (!host_interrupted())
        host_error("cannot read %s: %s", reader->name, strerror(cause));
    host_reader_free(reader);
    return NULL;
}

void host_reader_free(Reader *reader) {
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->name);
    free(reader->buffer);
    free(reader->failure);
    free(reader);
}

void host_reader_fail(Reader *reader, const char *format, ...) {
    /* Ctrl-C also stops whatever feeds us, and may cut it short in the middle of an item. */
    if (reader->failure || host_interrupted())
        return;
    char cause[FAILURE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    reader->failure = host_string("%s%s", reader->name, cause);
}

/* Returns 0 at the end, on an error or a signal, or if it would have to wait and may not. */
static size_t read_some(Reader *reader, void *into, size_t room, bool wait) {
    while (!reader->ended) {
        if (!reader->regular && !host_is_ready(reader->descriptor, POLLIN, 0) &&
            !(wait && host_await(reader->descriptor, POLLIN)))
            return 0;
        ssize_t count = read(reader->descriptor, into, room);
        if (count > 0)
            return (size_t)count;
        if (count < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (count < 0)
            host_reader_fail(reader, " cannot be read: %s", strerror(errno));
        reader->ended = true;
    }
    return 0;
}

static void drop_consumed(Reader *reader) {
    memmove(reader->buffer, host_reader_bytes(reader), reader->end - reader->start);
    reader->origin += reader->start;
    reader->end -= reader->start;
    reader->start = 0;
}

static void make_room(Reader *reader, size_t need) {
    if (reader->start + need > reader->capacity)
        drop_consumed(reader);
    if (need > reader->capacity) {
        reader->capacity = 2 * need;
        reader->buffer = host_resize(reader->buffer, reader->capacity + 1);
    }
}

size_t host_reader_fill(Reader *reader, size_t need, bool wait) {
    while (reader->end - reader->start < need) {
        make_room(reader, need);
        size_t count = read_some(reader, reader->buffer + reader->end, reader->capacity - reader->end, wait);
        if (!count)
            break;
        reader->end += count;
    }
    return reader->end - reader->start;
}

/* Reads past the buffer, which holds less than one unit. The part of a unit that comes last is put back. */
static size_t take_directly(Reader *reader, uint8_t *into, size_t unit, size_t count) {
    drop_consumed(reader);
    make_room(reader, unit);
    memcpy(into, reader->buffer, reader->end);
    size_t bytes = reader->end + read_some(reader, into + reader->end, unit * count - reader->end, false);
    reader->end = bytes % unit;
    reader->origin += bytes - reader->end;
    memcpy(reader->buffer, into + bytes - reader->end, reader->end);
    return bytes / unit;
}

size_t host_reader_take(Reader *reader, void *into, size_t unit, size_t count, bool wait) {
    if (unit * count >= DIRECT_BYTES && reader->end - reader->start < unit) {
        size_t taken = take_directly(reader, into, unit, count);
        if (taken)
            return taken;
    }
    count = host_min(count, host_reader_fill(reader, unit, wait) / unit);
    memcpy(into, host_reader_bytes(reader), unit * count);
    reader->start += unit * count;
    return count;
}

bool host_reader_seek(Reader *reader, uint64_t position) {
    if (position >= reader->origin && position - reader->origin <= reader->end) {
        reader->start = position - reader->origin;
        return true;
    }
    if (!reader->regular || position > reader->size ||
        lseek(reader->descriptor, (off_t)(reader->base + position), SEEK_SET) < 0)
        return false;
    reader->origin = position;
    reader->start = reader->end = 0;
    reader->ended = false;
    return true;
}
