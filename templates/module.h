/* module.h: a generated library as a table of functions, so that one binding serves every program.
 *
 * Counts are in items. Parameters are doubles, which hold every type exactly, and are numbered as they are declared. */
#ifndef WEIR_MODULE_H
#define WEIR_MODULE_H

#include <stddef.h>

typedef struct {
    const char *cpu_features; /* check these before any call */
    const char *description;  /* JSON, for Python */
    size_t (*size)(void);
    /* `values` has the numbers of every parameter, in order. */
    void (*init)(void *memory, const double *values);
    void (*reset)(void *memory);
    /* Returns NULL, or why the value was refused. */
    const char *(*set)(void *memory, int live_parameter, const double *values);
    const char *(*error)(const void *memory);
    /* NULL if the program has no input, or a dynamic rate. */
    size_t (*max_output)(size_t count);
    /* Returns the items written. After a call that fills `out` there may be more, even for no input. */
    size_t (*process)(void *memory, const void *in, size_t count, void *out, size_t capacity, size_t *consumed);
} weir_module;

#endif
