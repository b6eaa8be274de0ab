/* files.c: a simulated program's files. It has numbers of its own for them, so it cannot reach those that weir uses. */
#include "sim/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_GUEST_FILES = 256, BUFFER_BYTES = 1 << 16, CLOSED = -1, LAST_COMMON_ERRNO = 34 };

typedef struct {
    int host, guest;
} Translation;

static const Translation later_errors[] = {{ENOSYS, 88},  {ENOTEMPTY, 90}, {ENAMETOOLONG, 91}, {ELOOP, 92},
                                           {EDQUOT, 132}, {ENOTSUP, 134},  {EILSEQ, 138},      {EOVERFLOW, 139}};
static const Translation open_flags[] = {{O_WRONLY, 1},    {O_RDWR, 2},     {O_APPEND, 8},    {O_CREAT, 0x200},
                                         {O_TRUNC, 0x400}, {O_EXCL, 0x800}, {O_SYNC, 0x2000}, {O_NONBLOCK, 0x4000}};

typedef struct {
    int descriptor;
    bool is_standard; /* one of weir's own three */
} GuestFile;

struct GuestFiles {
    GuestFile table[MAX_GUEST_FILES];
    GString *output, *buffer;
    int buffered_for; /* the descriptor */
    int lost;         /* the errno of a flush that failed */
};

static int32_t failure(int error) {
    if (error <= LAST_COMMON_ERRNO)
        return -error;
    for (size_t i = 0; i < G_N_ELEMENTS(later_errors); i++)
        if (later_errors[i].host == error)
            return -later_errors[i].guest;
    return -EIO;
}

static int32_t checked(int64_t result) {
    return result < 0 ? failure(errno) : result > INT32_MAX ? failure(EOVERFLOW) : (int32_t)result;
}

static void close_all(void *object) {
    GuestFiles *files = object;
    for (uint32_t file = 0; file < MAX_GUEST_FILES; file++)
        guest_close(files, file);
    g_string_free(files->buffer, true);
    g_free(files);
}

GuestFiles *guest_files_new(Arena *arena, GString *output) {
    GuestFiles *files = arena_adopt(arena, g_new0(GuestFiles, 1), close_all);
    for (int file = 0; file < MAX_GUEST_FILES; file++)
        files->table[file] = file <= STDERR_FILENO ? (GuestFile){file, true} : (GuestFile){CLOSED, false};
    files->output = output;
    files->buffer = g_string_new(NULL);
    return files;
}

int guest_flush(GuestFiles *files) {
    if (!files->buffer->len)
        return files->lost;
    for (size_t done = 0; done < files->buffer->len && !files->lost;) {
        ssize_t written = write(files->buffered_for, files->buffer->str + done, files->buffer->len - done);
        if (written < 0)
            files->lost = errno;
        else
            done += (size_t)written;
    }
    g_string_truncate(files->buffer, 0);
    return files->lost;
}

static GuestFile file_at(const GuestFiles *files, uint32_t file) {
    return file < MAX_GUEST_FILES ? files->table[file] : (GuestFile){CLOSED, false};
}

static bool is_captured(const GuestFiles *files, uint32_t file) {
    return files->output && file_at(files, file).is_standard && file == STDOUT_FILENO;
}

/* The descriptor to hand to the system, or CLOSED. */
static int ready(GuestFiles *files, uint32_t file) {
    guest_flush(files);
    return is_captured(files, file) ? CLOSED : file_at(files, file).descriptor;
}

int32_t guest_open(GuestFiles *files, const char *path, uint32_t flags, uint32_t mode) {
    int file = 0;
    while (file < MAX_GUEST_FILES && files->table[file].descriptor != CLOSED)
        file++;
    if (file == MAX_GUEST_FILES)
        return failure(EMFILE);
    int host_flags = O_CLOEXEC | O_NOCTTY;
    for (size_t i = 0; i < G_N_ELEMENTS(open_flags); i++)
        if (flags & (uint32_t)open_flags[i].guest)
            host_flags |= open_flags[i].host;
    guest_flush(files);
    int descriptor = open(path, host_flags, mode & ACCESSPERMS);
    if (descriptor < 0)
        return failure(errno);
    files->table[file] = (GuestFile){descriptor, false};
    return file;
}

int32_t guest_close(GuestFiles *files, uint32_t file) {
    GuestFile closed = file_at(files, file);
    if (closed.descriptor == CLOSED)
        return failure(EBADF);
    guest_flush(files);
    files->table[file] = (GuestFile){CLOSED, false};
    return closed.is_standard ? 0 : checked(close(closed.descriptor));
}

int32_t guest_read(GuestFiles *files, uint32_t file, void *buffer, uint32_t size) {
    return checked(read(ready(files, file), buffer, MIN(size, INT32_MAX)));
}

int32_t guest_write(GuestFiles *files, uint32_t file, const void *buffer, uint32_t size) {
    GuestFile to = file_at(files, file);
    size = MIN(size, INT32_MAX);
    if (!to.is_standard || to.descriptor == STDIN_FILENO)
        return checked(write(ready(files, file), buffer, size));
    if (to.descriptor != files->buffered_for || files->buffer->len >= BUFFER_BYTES)
        guest_flush(files);
    files->buffered_for = to.descriptor;
    g_string_append_len(is_captured(files, file) ? files->output : files->buffer, buffer, size);
    return (int32_t)size;
}

int32_t guest_lseek(GuestFiles *files, uint32_t file, int32_t offset, uint32_t whence) {
    int descriptor = ready(files, file);
    if (descriptor < 0)
        return failure(is_captured(files, file) ? ESPIPE : EBADF);
    return whence > SEEK_END ? failure(EINVAL) : checked(lseek(descriptor, offset, (int)whence));
}

/* The bits of a mode are the same in newlib. */
int32_t guest_stat(GuestFiles *files, const char *path, uint32_t file, HostStat *status) {
    struct stat found = {.st_mode = S_IFIFO};
    int descriptor = ready(files, file);
    if (!path && descriptor < 0 && !is_captured(files, file))
        return failure(EBADF);
    if (path ? stat(path, &found) : descriptor >= 0 && fstat(descriptor, &found))
        return failure(errno);
    *status = (HostStat){found.st_mode, (uint32_t)found.st_size};
    return found.st_size > INT32_MAX ? failure(EOVERFLOW) : 0;
}

int32_t guest_isatty(GuestFiles *files, uint32_t file) {
    int descriptor = ready(files, file);
    if (descriptor < 0)
        return failure(is_captured(files, file) ? ENOTTY : EBADF);
    return isatty(descriptor) ? 1 : failure(errno);
}

int32_t guest_unlink(GuestFiles *files, const char *path) {
    guest_flush(files);
    return checked(unlink(path));
}

int32_t guest_rename(GuestFiles *files, const char *from, const char *to) {
    guest_flush(files);
    return checked(rename(from, to));
}
