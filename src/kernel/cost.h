/* cost.h: rough costs of running code, for choosing between forms of it. */
#ifndef WEIR_KERNEL_COST_H
#define WEIR_KERNEL_COST_H

#include "kernel/ir.h"

typedef struct {
    double flops;      /* arithmetic operations and function calls on floats */
    double operations; /* all that would be left if the loops were unrolled */
    double cycles;     /* on a wide out-of-order core, a vector operation taking as long as a scalar one */
} Cost;

/* One operation, without its operands. */
Cost op_cost(const Expr *expr, int lanes);
/* One run through the block. `lanes` is the width of its vectors. */
Cost block_cost(const Block *block, int lanes);

#endif
