/* decimal.h: numbers as the shortest text that reads back to the same bits. */
#ifndef WEIR_HOST_DECIMAL_H
#define WEIR_HOST_DECIMAL_H

#include "program.h"

enum { DECIMAL_BYTES = 32, LEAST_POWER = -292, MOST_POWER = 324 };

__extension__ typedef unsigned __int128 Wide;

/* The leading bits of powers of ten, worked out when first needed. It starts as zeros. */
typedef struct {
    Wide leading[MOST_POWER - LEAST_POWER + 1];
} Powers;

/* Writes at most DECIMAL_BYTES and no terminator, and returns how many. */
size_t host_decimal(Powers *powers, const void *value, weir_cell cell, char *text);

#endif
