/* precision.h: the errors of the direct forms, as their power over that of the output, in dB. */
#ifndef WEIR_LINEAR_PRECISION_H
#define WEIR_LINEAR_PRECISION_H

#include "kernel/ir.h"
#include "linear/system.h"

/* Of a system without states, on white noise. */
double sum_error_db(const Linear *system, Scalar type);
/* Of `candidate` in floats against `reference` in doubles. It is infinite unless the reference forgets its state soon
 * enough for a run to show the worst. */
double simulated_error_db(Algebra *algebra, const Linear *reference, const Linear *candidate);

#endif
