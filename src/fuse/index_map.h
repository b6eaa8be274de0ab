/* index_map.h: the cheapest arithmetic that gives a matrix of addresses from a row and a column. */
#ifndef WEIR_FUSE_INDEX_MAP_H
#define WEIR_FUSE_INDEX_MAP_H

#include "kernel/ir.h"

enum { ANY_ADDRESS = -1 };

/* `base + step * i`, or `table[i]`. */
typedef struct {
    int64_t base, step;
    Var *table;
} IndexLine;

/* `rows(row) + columns(column)`; or, if `width` is not 0, `rows(row * width + column)`. */
typedef struct {
    IndexLine rows, columns;
    int64_t width;
} IndexMap;

/* `addresses` has `rows` rows of `columns`, and ANY_ADDRESS where none will be asked for. */
IndexMap index_map_fit(Arena *arena, const int64_t *addresses, int64_t rows, int64_t columns);
const Expr *index_map_apply(Arena *arena, const IndexMap *map, const Expr *row, const Expr *column);

#endif
