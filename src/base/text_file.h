/* text_file.h: reads a text file however an editor saved it. */
#ifndef WEIR_BASE_TEXT_FILE_H
#define WEIR_BASE_TEXT_FILE_H

#include "base/diag.h"

/* The file as UTF-8 with \n line ends, and the digest of its bytes unless `sha256` is NULL. If it cannot be read or has
 * more than `max_bytes`, reports that at `loc` and returns NULL. */
const Source *text_file_read(Arena *arena, Diags *diags, const char *path, size_t max_bytes, Loc loc,
                             const char **sha256);

#endif
