/* writer.c: write in large pieces, and never leave half an output in place of a good one.
 *
 * A file that exists is replaced only when the run's outcome is known; until then the output is in a file
 * with no name, which vanishes if the process is killed. A new file is written in place, where it can be watched as it
 * grows. */
#include "host/writer.h"

#include "host/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From DIRECT_BYTES up, a system call costs less than a copy. */
enum { DIRECT_BYTES = 1 << 16, PATIENCE_MILLISECONDS = 250, PERMISSIONS = 0777, NEW_FILE_PERMISSIONS = 0666 };

static Writer *add_writer(Files *files, const char *name) {
    Writer *writer = host_allocate(sizeof *writer);
    writer->name = host_string("%s", name);
    writer->descriptor = writer->unnamed = -1;
    Writer **last = &files->writers;
    while (*last)
        last = &(*last)->next;
    *last = writer;
    return writer;
}

static int cannot_write(const Writer *writer, const char *cause) {
    return host_error("cannot write %s: %s", writer->name, cause);
}

static int attach(Writer *writer, int descriptor) {
    struct stat status;
    writer->descriptor = descriptor;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return cannot_write(writer, strerror(errno));
    host_widen_pipe(descriptor);
    writer->regular = S_ISREG(status.st_mode);
    writer->terminal = isatty(descriptor);
    writer->seekable = lseek(descriptor, 0, SEEK_CUR) == 0 && !(fcntl(descriptor, F_GETFL) & O_APPEND);
    return WEIR_EXIT_OK;
}

static int attach_stdout(Files *files, Writer *writer) {
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && host_claim_output(files, writer->name, &status))
        return WEIR_EXIT_FAILURE;
    const int result = attach(writer, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
    writer->terminal &= !files->relayed;
    return result;
}

static int attach_new(Files *files, Writer *writer) {
    if (attach(writer, open(writer->name, O_WRONLY | O_CREAT | O_CLOEXEC, NEW_FILE_PERMISSIONS)))
        return WEIR_EXIT_FAILURE;
    struct stat status;
    writer->target = realpath(writer->name, NULL);
    if (!writer->target || stat(writer->target, &status) != 0)
        return cannot_write(writer, strerror(errno));
    return host_claim_output(files, writer->name, &status);
}

static char *path_of_descriptor(int descriptor) {
    return host_string("/proc/self/fd/%d", descriptor);
}

/* Returns a descriptor to write to, or -1 where a file must have a name, as on NFS, or could not be given one later. */
static int open_unnamed(Writer *writer, const char *target, const char *stem) {
    char *folder = host_path_beside(target, ".");
    const int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    char *path = path_of_descriptor(descriptor);
    if (descriptor >= 0 && access(path, F_OK) == 0) {
        writer->unnamed = descriptor;
        writer->temporary = host_string("%s.new", stem);
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    free(folder);
    free(path);
    return writer->temporary ? fcntl(descriptor, F_DUPFD_CLOEXEC, 3) : -1;
}

static int attach_temporary(Writer *writer, mode_t permissions) {
    /* A rename would get past the file's own protection. */
    char target[PATH_MAX];
    if (!realpath(writer->name, target) || access(target, W_OK) != 0)
        return cannot_write(writer, strerror(errno));
    const char *base = host_base_name(target);
    char *stem = host_string("%.*s%.200s", (int)(base - target), target, base);
    int descriptor = open_unnamed(writer, target, stem);
    if (!writer->temporary) {
        writer->temporary = host_string("%s.XXXXXX", stem);
        descriptor = mkostemp(writer->temporary, O_CLOEXEC);
    }
    const int cause = errno;
    free(stem);
    if (descriptor < 0)
        return host_error("cannot replace %s, since no file can be made beside it: %s", writer->name, strerror(cause));
    writer->target = host_string("%s", target);
    fchmod(descriptor, permissions);
    return attach(writer, descriptor);
}

/* Whoever holds such a descriptor would not see a file that was renamed over it. */
static bool names_a_descriptor(const char *path) {
    static const char *const prefixes[] = {"/dev/fd/", "/dev/std", "/proc/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int attach_path(Files *files, Writer *writer) {
    struct stat status;
    if (stat(writer->name, &status) != 0)
        return errno == ENOENT ? attach_new(files, writer) : cannot_write(writer, strerror(errno));
    if (host_claim_output(files, writer->name, &status))
        return WEIR_EXIT_FAILURE;
    if (S_ISREG(status.st_mode) && !names_a_descriptor(writer->name))
        return attach_temporary(writer, status.st_mode & PERMISSIONS);
    return attach(writer, open(writer->name, O_WRONLY | O_TRUNC | O_CLOEXEC));
}

Writer *host_writer_open(Files *files, const char *path) {
    if (!host_is_standard_stream(path)) {
        Writer *writer = add_writer(files, path);
        return attach_path(files, writer) ? NULL : writer;
    }
    for (Writer *writer = files->writers; writer; writer = writer->next)
        if (writer->standard)
            return writer;
    Writer *writer = add_writer(files, "stdout");
    writer->standard = true;
    return attach_stdout(files, writer) ? NULL : writer;
}

Writer *host_writer_open_stderr(Files *files) {
    Writer *writer = add_writer(files, "stderr");
    return attach(writer, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) ? NULL : writer;
}

void host_writer_fail(Writer *writer, const char *cause) {
    if (!host_writer_is_done(writer))
        writer->failure = host_string("%s", cause);
}

/* How much to pass to `write`. After a signal it must not block, or a stalled reader would keep us alive. */
static size_t writable(Writer *writer, size_t size) {
    if (writer->regular || !host_interrupted())
        return size;
    writer->closed = !host_is_ready(writer->descriptor, POLLOUT, PATIENCE_MILLISECONDS);
    return writer->closed ? 0 : host_min(size, PIPE_BUF);
}

static void write_all(Writer *writer, const uint8_t *bytes, size_t size) {
    while (size && !host_writer_is_done(writer)) {
        ssize_t count = write(writer->descriptor, bytes, writable(writer, size));
        if (count >= 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (errno == EPIPE || errno == ECONNRESET) {
            writer->closed = true;
        } else if (errno == EAGAIN) {
            host_await(writer->descriptor, POLLOUT);
        } else if (errno != EINTR) {
            host_writer_fail(writer, strerror(errno));
        }
    }
}

void host_writer_flush(Writer *writer) {
    write_all(writer, writer->buffer, writer->used);
    writer->used = 0;
}

void host_writer_put(Writer *writer, const void *bytes, size_t size) {
    if (size >= DIRECT_BYTES) {
        host_writer_flush(writer);
        write_all(writer, bytes, size);
        return;
    }
    memcpy(host_writer_reserve(writer, size), bytes, size);
    writer->used += size;
}

static int put_json_piece(const char *text, size_t size, void *writer) {
    host_writer_put(writer, text, size);
    return 0;
}

void host_writer_put_json(Writer *writer, json_t *value) {
    if (json_dump_callback(value, put_json_piece, writer, JSON_INDENT(2)) != 0)
        host_writer_fail(writer, strerror(ENOMEM));
    host_writer_put(writer, "\n", 1);
    json_decref(value);
}

void host_writer_seek(Writer *writer, int64_t position) {
    host_writer_flush(writer);
    if (lseek(writer->descriptor, position, SEEK_SET) < 0)
        host_writer_fail(writer, strerror(errno));
}

int host_writer_close(Writer *writer) {
    host_writer_flush(writer);
    /* A network file system may report a full disk only now. */
    if (close(writer->descriptor) != 0 && errno != EINTR)
        host_writer_fail(writer, strerror(errno));
    writer->descriptor = -1;
    return writer->failure ? cannot_write(writer, writer->failure) : WEIR_EXIT_OK;
}

static void keep_partial(const Files *files, const Writer *writer) {
    char *partial = host_string("%s.partial", writer->target);
    bool renamed = !host_is_claimed(files, partial) && rename(writer->temporary, partial) == 0;
    host_note("%s is unchanged; the output so far is in %s", writer->name, renamed ? partial : writer->temporary);
    free(partial);
}

static int replace_target(const Writer *writer) {
    if (rename(writer->temporary, writer->target) == 0)
        return WEIR_EXIT_OK;
    return host_error("cannot replace %s: %s; the output is in %s", writer->name, strerror(errno), writer->temporary);
}

/* A link cannot replace a file, so the output has a temporary name for a moment: the first that is free. */
static int give_name(Writer *writer) {
    char *path = path_of_descriptor(writer->unnamed), *stem = writer->temporary;
    writer->temporary = NULL;
    int cause = EEXIST;
    for (unsigned number = 0; cause == EEXIST; number++) {
        free(writer->temporary);
        writer->temporary = host_string("%s%u", stem, number);
        cause = linkat(AT_FDCWD, path, AT_FDCWD, writer->temporary, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
    }
    free(stem);
    free(path);
    return cause ? cannot_write(writer, strerror(cause)) : WEIR_EXIT_OK;
}

static int keep_temporary(const Files *files, Writer *writer, Outcome outcome) {
    if (writer->unnamed >= 0 && give_name(writer))
        return WEIR_EXIT_FAILURE;
    if (outcome == OUTCOME_COMPLETE)
        return replace_target(writer);
    keep_partial(files, writer);
    return WEIR_EXIT_OK;
}

int host_writer_settle(const Files *files, Writer *writer, Outcome outcome) {
    int status = WEIR_EXIT_OK;
    if (outcome != OUTCOME_DISCARDED && writer->temporary)
        status = keep_temporary(files, writer, outcome);
    else if (outcome == OUTCOME_DISCARDED && writer->target && writer->unnamed < 0)
        unlink(writer->temporary ? writer->temporary : writer->target);
    if (writer->unnamed >= 0)
        close(writer->unnamed);
    writer->unnamed = -1;
    free(writer->target);
    free(writer->temporary);
    writer->target = writer->temporary = NULL;
    return status;
}

void host_writers_free(Files *files) {
    while (files->writers) {
        Writer *writer = files->writers;
        files->writers = writer->next;
        if (writer->descriptor >= 0)
            close(writer->descriptor);
        host_writer_settle(files, writer, OUTCOME_DISCARDED);
        free(writer->name);
        free(writer->failure);
        free(writer);
    }
}
