/* text_row.h: the numbers on one line of text. */
#ifndef WEIR_HOST_TEXT_ROW_H
#define WEIR_HOST_TEXT_ROW_H

#include "program.h"

typedef struct {
    const weir_port *port;
    bool pairs; /* a number with an imaginary part has been seen, so each number gives two values */
} RowSyntax;

typedef struct {
    size_t count;
    const char *problem; /* NULL, or what is wrong with the field: "is not a number" */
    const char *field;
    int field_length;
} Row;

/* Cuts off a comment, and blanks and empty cells at the ends. Returns what is left, which may be nothing. */
char *host_row_trim(char *line);
/* Whether a trimmed line starts with a word, as a title or a row of column names does. */
bool host_row_is_heading(const char *line);
/* Whether a heading is names with commas between, as a program writes them and a sentence does not: left,right. */
bool host_row_names_columns(const char *heading);
/* Whether a trimmed line could be a single number written with commas: 1,5 or 1,234.5. */
bool host_row_may_be_one_number(const char *line);
/* `values` has room for one more value than the trimmed line has bytes. */
Row host_row_parse(RowSyntax *syntax, const char *line, double *values);

#endif
