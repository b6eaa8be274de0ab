/* progress.h: a line on the terminal that shows how a long run is going. */
#ifndef WEIR_HOST_PROGRESS_H
#define WEIR_HOST_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool enabled, shown;
    double start, due;
} Progress;

/* It stays off unless it is `wanted` and stderr is a terminal. */
Progress host_progress_start(bool wanted);
/* `fraction` is the part that is done, or 0 if that is not known. */
void host_progress_show(Progress *progress, uint64_t outputs, double fraction);
void host_progress_clear(Progress *progress);

#endif
