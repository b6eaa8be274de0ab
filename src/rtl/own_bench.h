/* own_bench.h: runs one of the user's modules alone, cycle by cycle, under Icarus Verilog or Verilator. */
#ifndef WEIR_RTL_OWN_BENCH_H
#define WEIR_RTL_OWN_BENCH_H

#include "base/process.h"
#include "machine/own.h"

typedef struct OwnBench OwnBench;

typedef struct {
    bool reset, run;
    const Operation *started; /* or NULL */
    uint32_t inputs[MAX_OPERATION_INPUTS];
} BenchCycle;

/* `operations` lists Operation, all of one module. Icarus starts at once and knows undefined bits, so it is chosen
 * unless it is missing or the caller `prefers_verilator`. Returns NULL, having reported why. */
OwnBench *own_bench_new(Arena *arena, Diags *diags, const Workspace *workspace, const GPtrArray *operations,
                        bool prefers_verilator);
const char *own_bench_tool(const OwnBench *bench);

/* Adds a cycle to the next run. Returns the number of running cycles before it. */
size_t own_bench_add(OwnBench *bench, const BenchCycle *cycle);
/* Runs those cycles from power-up, and forgets them. Returns false, having reported why. */
bool own_bench_run(OwnBench *bench);
/* An operation's output words in a running cycle of the last run. Returns false if some bits are x or z. */
bool own_bench_outputs(const OwnBench *bench, const Operation *operation, size_t cycle, uint32_t *words);

#endif
