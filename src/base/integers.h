/* integers.h: rounding of counts and sizes, which are not negative. */
#ifndef WEIR_BASE_INTEGERS_H
#define WEIR_BASE_INTEGERS_H

#include <stdint.h>

static inline int64_t divide_up(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

static inline int64_t round_up(int64_t count, int64_t multiple) {
    return divide_up(count, multiple) * multiple;
}

/* These two take any `number`. */
static inline int64_t divide_down(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

static inline int64_t modulo(int64_t number, int64_t divisor) {
    return number - divide_down(number, divisor) * divisor;
}

#endif
