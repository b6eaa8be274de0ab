/* open_sums.h: streams whose outputs are sums of input cells, each times a constant and a few open coefficients. */
#ifndef WEIR_LINEAR_OPEN_SUMS_H
#define WEIR_LINEAR_OPEN_SUMS_H

#include "linear/open_parts.h"

enum { MOST_FACTORS = 4 };

typedef struct {
    int64_t cell;
    double constant;
    int factor_count;
    const Expr *factors[MOST_FACTORS];
} Product;

typedef struct {
    int64_t pop, peek, push;
    int64_t delay;    /* zeros that come before its input, and count among its cells */
    GArray **outputs; /* Product */
    int64_t products;
    int firs;      /* filters in it that sum several cells and peek */
    bool open_fir; /* one of them has open taps */
    bool live;
    bool cancels; /* it takes an exact difference of its input, which taps would round */
} Sums;

static inline const Product *product_at(const GArray *products, guint number) {
    return &g_array_index(products, Product, number);
}

/* NULL unless the stream is such sums, and each live filter in it fires at the same moment as the whole. */
const Sums *sums_of(Opener *opener, Stream *stream);
/* Likewise for two in a pipeline. Either may be NULL. */
const Sums *sums_in_series(Opener *opener, const Sums *a, const Sums *b);

#endif
