/* cpu.h: what a `--cpu` name means to the planner and to the C compiler. */
#ifndef WEIR_DRIVER_CPU_H
#define WEIR_DRIVER_CPU_H

#include "base/diag.h"

typedef enum { CPU_FOUND, CPU_UNKNOWN, CPU_NO_COMPILER } CpuLookup;

typedef struct {
    int lanes, registers; /* as in Target */
    bool foreign;         /* of another architecture than this machine: weir can write C for it, but not compile it */
    const char *flags[3]; /* for the C compiler; they end with NULL */
} Cpu;

/* `name` is "native", one of weir's short names or any of the C compiler's -march names; only the last kind runs the
 * compiler. Reports why if it is not found. */
CpuLookup cpu_find(Arena *arena, Diags *diags, const char *name, Cpu *cpu);

/* Text that differs between machines on which `name` means different code. */
const char *cpu_identity(Arena *arena, const char *name);

#endif
