/* embedded.h: the files of runtime/, stdlib/, templates/ and machines/, built in so that weir is one file. */
#ifndef WEIR_BASE_EMBEDDED_H
#define WEIR_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name; /* "vector.h"; but the whole path in runtime/tta/ and machines/: "machines/tiny.json" */
    const char *data; /* followed by a NUL */
    size_t size;
} EmbeddedFile;

/* The file must exist. */
const EmbeddedFile *embedded_file(const char *name);
/* Each file in turn, and then NULL. */
const EmbeddedFile *embedded_file_at(size_t index);

#endif
