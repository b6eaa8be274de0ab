/* system.h: what the environment and the kernel allow the loops. */
#ifndef WEIR_LOOPS_SYSTEM_H
#define WEIR_LOOPS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether WEIR_EAGER_THREADS is set. */
bool system_is_eager(void);
/* A number below `bound`, for the whims of an eager run. The program's own generator is left alone. */
int64_t system_whim(int64_t bound);

/* WEIR_THREADS, or 0. */
int system_threads_asked(void);
/* The cores that affinity and the cgroups' quotas leave. It takes some tens of microseconds. */
int system_cores(void);
/* The time that a thread of this process has waited for a core, or 0 if the kernel does not say. */
double system_delay(int thread);
/* The size that the caller's stack may reach. */
size_t system_stack_bytes(void);

/* Zeroed pages that leave the program's heap alone, or NULL. */
void *system_map(size_t bytes);

#endif
