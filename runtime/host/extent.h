/* extent.h: plain samples in a regular file, which any thread can read at any place. */
#ifndef WEIR_HOST_EXTENT_H
#define WEIR_HOST_EXTENT_H

#include "host/samples.h"

#include <limits.h>

/* Plain data, which can be sent to another process. */
typedef struct {
    int descriptor;
    uint64_t offset, cells; /* where they start, in bytes, and how many there are */
    Sample sample;
    bool big_endian;
    weir_cell cell;
    int channels;
    char path[PATH_MAX];
    int64_t identity[4];
} Extent;

/* Fills in the path and identity of its descriptor. */
void extent_identify(Extent *extent);
/* In another process: gives it a descriptor there, if the very same file is at its path. The caller closes that. */
bool extent_reopen(Extent *extent);
/* Returns how many cells it read, which is fewer than `count` at the end or at an error. */
size_t extent_read(const Extent *extent, uint64_t first, size_t count, void *cells);

#endif
