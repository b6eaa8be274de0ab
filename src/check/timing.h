/* timing.h: run a program for a moment, to see where its time goes. It prints nothing and writes no file. */
#ifndef WEIR_CHECK_TIMING_H
#define WEIR_CHECK_TIMING_H

#include "host/host.h"
#include "report/page.h"

/* `program` was compiled from the source and options that gave `plan`. A program that cannot be timed is no error, and
 * the remark says why. Returns false, having reported why, if its input is bad. */
bool time_program(Arena *arena, Diags *diags, const Plan *plan, const weir_program *program,
                  const weir_host_options *options, Timing *timing);

#endif
