/* embedded.h: the files of runtime/, built into weir so that it needs nothing beside it. */
#ifndef WEIR_BASE_EMBEDDED_H
#define WEIR_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name; /* without a folder: "vector.h" */
    const char *data; /* followed by a NUL */
    size_t size;
} EmbeddedFile;

/* The file must exist. */
const EmbeddedFile *embedded_file(const char *name);

#endif
