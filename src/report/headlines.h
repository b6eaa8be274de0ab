/* headlines.h: how a report on a machine or a mesh begins, as text and as a page. */
#ifndef WEIR_REPORT_HEADLINES_H
#define WEIR_REPORT_HEADLINES_H

#include "base/arena.h"

enum { KEY_FIGURES = 6 };

typedef struct {
    const char *figure, *meaning;
} KeyFigure;

typedef struct {
    const char *program, *machine;
    const char *ending; /* what was run, as a clause */
    const char *notice; /* sentences that must not be missed, or NULL */
    KeyFigure lines[KEY_FIGURES];
} Heading;

GString *heading_text(Arena *arena, const Heading *heading);
GString *heading_page(Arena *arena, const Heading *heading);
/* Adds `plan`, which is text or NULL, and returns the whole page. */
const char *finish_page(Arena *arena, GString *page, const char *plan);

#endif
