/* bytes.h: a growing run of bytes, which is written at its end and read from its start. */
#ifndef WEIR_PARALLEL_BYTES_H
#define WEIR_PARALLEL_BYTES_H

#include "host/report.h"

#include <string.h>

/* All zeros is empty. Its owner frees `data`. */
typedef struct {
    char *data;
    size_t size, capacity, position;
} Bytes;

static inline void bytes_put(Bytes *bytes, const void *from, size_t size) {
    if (size == 0)
        return;
    if (bytes->size + size > bytes->capacity) {
        bytes->capacity = 2 * bytes->capacity + size;
        bytes->data = host_resize(bytes->data, bytes->capacity);
    }
    memcpy(bytes->data + bytes->size, from, size);
    bytes->size += size;
}

static inline void bytes_get(Bytes *bytes, void *to, size_t size) {
    memcpy(to, bytes->data + bytes->position, size);
    bytes->position += size;
}

#endif
