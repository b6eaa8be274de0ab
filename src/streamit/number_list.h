/* number_list.h: a text file that holds one list of numbers, such as a filter's taps. */
#ifndef WEIR_STREAMIT_NUMBER_LIST_H
#define WEIR_STREAMIT_NUMBER_LIST_H

#include "base/diag.h"

typedef struct {
    GArray *cells;       /* double: at least one number. A complex one is two cells */
    const char *problem; /* NULL, or "file:line: cause" */
} NumberList;

NumberList number_list_parse(Arena *arena, const Source *source, bool complex_items);

#endif
