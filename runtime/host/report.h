/* report.h: the host's messages on stderr, and the few helpers that all of it needs. */
#ifndef WEIR_HOST_REPORT_H
#define WEIR_HOST_REPORT_H

#include "host/host.h"

#define HOST_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

/* Each returns the exit status that suits its message. */
int host_error(const char *format, ...) HOST_PRINTF(1);
int host_usage_error(const char *format, ...) HOST_PRINTF(1);
void host_note(const char *format, ...) HOST_PRINTF(1);

/* These four end the process if memory runs out. New memory from `host_allocate` is zeroed. */
void *host_or_exit(void *memory);
void *host_allocate(size_t size);
void *host_resize(void *memory, size_t size);
char *host_string(const char *format, ...) HOST_PRINTF(1);

/* `strtod`, rounded once to the precision of `cell`, and with a decimal point whatever the locale. */
double host_scan_number(const char *text, const char **end, weir_cell cell);
/* Whether all of `text` is one finite number. */
bool host_parse_number(const char *text, double *number);
bool host_is_whole(double number, double least, double most);

/* Returns an exit status. `source` names the option or variable that gave the value. */
int host_parse_threads(const char *source, const char *value, int *threads);

static inline size_t host_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t host_cell_size(weir_cell cell) {
    return cell == WEIR_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline size_t host_item_size(const weir_port *port) {
    return host_cell_size(port->cell) * (size_t)port->width;
}

static inline const char *host_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
