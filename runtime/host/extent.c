/* extent.c: reads by position, straight into the program's buffer where the samples need no conversion. */
#include "host/extent.h"

#include "host/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 15 };

/* A network file system shows each machine the same numbers, but for the device's. */
static void find_identity(int descriptor, int64_t *identity) {
    struct stat status = {0};
    fstat(descriptor, &status);
    const int64_t found[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    memcpy(identity, found, sizeof found);
}

void extent_identify(Extent *extent) {
    char *link = host_string("/proc/self/fd/%d", extent->descriptor);
    if (!realpath(link, extent->path))
        *extent->path = '\0';
    free(link);
    find_identity(extent->descriptor, extent->identity);
}

bool extent_reopen(Extent *extent) {
    int64_t identity[sizeof extent->identity / sizeof(int64_t)];
    extent->descriptor = open(extent->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (extent->descriptor < 0)
        return false;
    find_identity(extent->descriptor, identity);
    return memcmp(identity, extent->identity, sizeof identity) == 0;
}

static size_t read_samples(const Extent *extent, uint64_t first, size_t count, void *into) {
    const size_t size = host_sample_size(extent->sample);
    const ssize_t bytes = pread(extent->descriptor, into, count * size, (off_t)(extent->offset + first * size));
    return bytes < 0 ? 0 : (size_t)bytes / size;
}

size_t extent_read(const Extent *extent, uint64_t first, size_t count, void *cells) {
    count = first < extent->cells ? host_min(count, extent->cells - first) : 0;
    if (extent->sample == host_sample_of_cell(extent->cell) && !extent->big_endian)
        return read_samples(extent, first, count, cells);
    _Alignas(double) uint8_t piece[PIECE_BYTES];
    size_t done = 0;
    for (size_t got = 1; got > 0 && done < count; done += got) {
        got = read_samples(extent, first + done, host_min(count - done, PIECE_BYTES / host_sample_size(extent->sample)),
                           piece);
        if (extent->big_endian)
            host_swap_bytes(piece, extent->sample, got);
        host_decode(piece, extent->sample, (char *)cells + done * host_cell_size(extent->cell), extent->cell, got);
    }
    return done;
}
