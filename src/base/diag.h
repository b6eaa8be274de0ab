/* diag.h: source positions, and messages that show them with the line and a caret. */
#ifndef WEIR_BASE_DIAG_H
#define WEIR_BASE_DIAG_H

#include "base/arena.h"

typedef struct {
    const char *path; /* as the user wrote it */
    const char *text; /* UTF-8, with lines that end in \n */
} Source;

/* Lines and columns count from 1, and columns count characters. `source` is NULL where there is no position. */
typedef struct {
    const Source *source;
    int line, column;
} Loc;

typedef struct {
    GString *text; /* everything reported so far, for the caller to print */
    int errors;
} Diags;

Diags *diags_new(Arena *arena);
void diag_error(Diags *diags, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds to the error before it. */
void diag_note(Diags *diags, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "file:line:column". */
const char *loc_text(Arena *arena, Loc loc);

#endif
