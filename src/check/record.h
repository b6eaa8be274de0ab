/* record.h: run one version of a program in this process, and keep what it puts out. Its files are not touched. */
#ifndef WEIR_CHECK_RECORD_H
#define WEIR_CHECK_RECORD_H

#include "check/feed.h"

#include <stdio.h>

/* A sample is one cell or one number of a `print`. Each `print` also ends with a hash of its text. */
typedef enum { SAMPLE_FLOAT, SAMPLE_INT, SAMPLE_TEXT, SAMPLE_KIND_COUNT } SampleKind;

typedef struct {
    double value;
    int64_t kind; /* a SampleKind, widened so that no padding goes to disk */
} Sample;

/* One output of the program: a port, or all that it prints. */
typedef struct {
    const char *name;
    FILE *samples; /* at its start */
    uint64_t outputs;
} Track;

typedef enum {
    END_LIMIT,   /* it gave as many outputs as were asked for */
    END_DRAINED, /* its input ended */
    END_FAILED,  /* a run-time error */
    END_SILENT   /* it ran for seconds without an output, and was stopped */
} Ending;

typedef struct {
    GPtrArray *tracks; /* Track; the same in every version of a program */
    uint64_t outputs;
    Ending ending;
    const char *error; /* END_FAILED */
} Recording;

/* `feeds` has a Feed for each input port. Returns NULL, having reported why. */
Recording *record_program(Arena *arena, Diags *diags, const weir_program *program, const GPtrArray *feeds,
                          uint64_t limit);

#endif
