/* bits.h: sets of up to 64 small numbers. */
#ifndef WEIR_BASE_BITS_H
#define WEIR_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

#define EACH_BIT(index, set)                                                                                           \
    for (uint64_t index##_rest = (set), index; index##_rest && (index = __builtin_ctzll(index##_rest), true);          \
         index##_rest &= index##_rest - 1)

#endif
