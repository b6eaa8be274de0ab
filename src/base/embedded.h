/* embedded.h: the files of runtime/, stdlib/ and templates/, built into weir so that it needs nothing beside it. */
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
/* Each file in turn, and then NULL. */
const EmbeddedFile *embedded_file_at(size_t index);

#endif
