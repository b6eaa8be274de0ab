/* index_map.c: fits strides where it can, and falls back on tables. */
#include "fuse/index_map.h"

#define UNKNOWN INT64_MIN

static IndexLine table_line(Arena *arena, const int64_t *numbers, int64_t count, int64_t unknown) {
    double *values = NEW_ARRAY(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = numbers[i] == unknown ? 0 : (double)numbers[i];
    Var *table = var_new(arena, "place", SCALAR_INT, STORAGE_TABLE, (int)count);
    table->values = values;
    return (IndexLine){.table = table};
}

static IndexLine fit_line(Arena *arena, const int64_t *numbers, int64_t count) {
    IndexLine line = {0};
    int64_t first = -1, known = 0;
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] == UNKNOWN)
            continue;
        first = known++ == 0 ? i : first;
        if (known == 2)
            line.step = (numbers[i] - numbers[first]) / (i - first);
        line.base = numbers[first] - line.step * first;
        if (numbers[i] != line.base + line.step * i)
            return table_line(arena, numbers, count, UNKNOWN);
    }
    return line;
}

static int64_t first_full_column(const int64_t *addresses, int64_t rows, int64_t columns) {
    for (int64_t column = 0; column < columns; column++) {
        int64_t row = 0;
        while (row < rows && addresses[row * columns + column] != ANY_ADDRESS)
            row++;
        if (row == rows)
            return column;
    }
    return -1;
}

/* Finds starts and offsets whose sums are the addresses, if there are any. */
static bool separate(const int64_t *addresses, int64_t rows, int64_t columns, int64_t *starts, int64_t *offsets) {
    int64_t anchor = first_full_column(addresses, rows, columns);
    for (int64_t column = 0; column < columns; column++)
        offsets[column] = UNKNOWN;
    for (int64_t row = 0; row < rows && anchor >= 0; row++) {
        const int64_t *line = addresses + row * columns;
        starts[row] = line[anchor];
        for (int64_t column = 0; column < columns; column++) {
            if (line[column] == ANY_ADDRESS)
                continue;
            if (offsets[column] != UNKNOWN && offsets[column] != line[column] - starts[row])
                return false;
            offsets[column] = line[column] - starts[row];
        }
    }
    return anchor >= 0;
}

IndexMap index_map_fit(Arena *arena, const int64_t *addresses, int64_t rows, int64_t columns) {
    int64_t *starts = NEW_ARRAY(arena, int64_t, rows), *offsets = NEW_ARRAY(arena, int64_t, columns);
    if (columns == 0)
        return (IndexMap){0};
    if (separate(addresses, rows, columns, starts, offsets))
        return (IndexMap){fit_line(arena, starts, rows), fit_line(arena, offsets, columns), 0};
    return (IndexMap){.rows = table_line(arena, addresses, rows * columns, ANY_ADDRESS), .width = columns};
}

static const Expr *apply_line(Arena *arena, const IndexLine *line, const Expr *index) {
    return line->table ? expr_load(arena, line->table, index)
                       : expr_scale_add(arena, index, line->step, expr_int(arena, line->base));
}

const Expr *index_map_apply(Arena *arena, const IndexMap *map, const Expr *row, const Expr *column) {
    if (map->width)
        return apply_line(arena, &map->rows, expr_scale_add(arena, row, map->width, column));
    return expr_binary(arena, OP_ADD, apply_line(arena, &map->rows, row), apply_line(arena, &map->columns, column));
}
