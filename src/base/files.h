/* files.h: telling files apart, and writing them so that nobody ever sees half of one. */
#ifndef WEIR_BASE_FILES_H
#define WEIR_BASE_FILES_H

#include "base/diag.h"

enum { FILE_MODE_PRIVATE = 0600, FILE_MODE_DATA = 0666, FILE_MODE_PROGRAM = 0777 };

typedef struct {
    const char *path;
    const char *data;
    size_t size;
} FileContents;

/* Renames a complete new file onto `path`. A link, a device or a pipe there is written through, and not replaced. */
bool file_write(Diags *diags, const char *path, const void *data, size_t size, int mode);
/* Likewise for a list of FileContents, but none is renamed until all are complete. */
bool files_write(Diags *diags, const GPtrArray *files, int mode);
/* The arena owns the bytes, which a NUL follows. Returns NULL, having reported why. */
GBytes *file_read(Arena *arena, Diags *diags, const char *path);

/* Whether both names lead to the same regular file. */
bool file_same(const char *first, const char *second);
/* The SHA-256 of a regular file, in hex. NULL for anything else, since reading a pipe would empty it. */
const char *file_digest(Arena *arena, const char *path);
/* Text that changes when the file is replaced or written, and costs no reading. */
const char *file_stamp(Arena *arena, const char *path);

#endif
