/* input.c: it looks into glibc's buffer first, and asks the kernel only when that is not enough. */
#include "loops/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { ASSUMED_BYTES = 512 };

static bool is_open_for_writing(const struct stat *file) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return true;
    bool found = false;
    for (const struct dirent *name; !found && (name = readdir(folder));) {
        const int descriptor = (int)strtol(name->d_name, NULL, 10);
        struct stat other;
        found = name->d_name[0] != '.' && fstat(descriptor, &other) == 0 && other.st_dev == file->st_dev &&
                other.st_ino == file->st_ino && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    }
    closedir(folder);
    return found;
}

static bool is_written(Inputs *inputs, const struct stat *file) {
    for (int i = 0; i < inputs->count; i++)
        if (inputs->files[i].device == file->st_dev && inputs->files[i].inode == file->st_ino)
            return inputs->files[i].written;
    const int place = inputs->count < KNOWN_FILES ? inputs->count++ : KNOWN_FILES - 1;
    inputs->files[place].device = file->st_dev;
    inputs->files[place].inode = file->st_ino;
    return inputs->files[place].written = is_open_for_writing(file);
}

static bool kernel_has(Inputs *inputs, FILE *stream, int64_t buffered, int64_t needed) {
    const int descriptor = fileno_unlocked(stream);
    struct stat file;
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return false;
    int available = 0;
    if (!S_ISREG(file.st_mode))
        return ioctl(descriptor, FIONREAD, &available) == 0 && buffered + available >= needed;
    if (is_written(inputs, &file))
        return false;
    inputs->free_stream = stream;
    inputs->free_buffered = buffered;
    return true;
}

bool input_is_ready(Inputs *inputs, FILE *stream, int64_t bytes, int64_t delimiter) {
    const int64_t buffered = stream->_IO_read_end - stream->_IO_read_ptr, needed = bytes > 0 ? bytes : ASSUMED_BYTES;
    const bool delimited = delimiter != EOF;
    if (buffered >= needed && (bytes > 0 || !delimited))
        return true;
    if (delimited && buffered > 0 && memchr(stream->_IO_read_ptr, (int)delimiter, (size_t)buffered))
        return true;
    /* A new stream at the same address would first come here with nothing in its buffer. */
    if (stream == inputs->free_stream && buffered > 0 && buffered <= inputs->free_buffered)
        return true;
    inputs->free_stream = NULL;
    const int error = errno;
    const bool ready = kernel_has(inputs, stream, buffered, delimited && bytes <= 0 ? buffered + needed : needed);
    errno = error;
    return ready;
}
