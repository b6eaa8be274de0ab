/* judge.h: whether the optimised program gave the same result as the program as written. */
#ifndef WEIR_CHECK_JUDGE_H
#define WEIR_CHECK_JUDGE_H

#include "check/record.h"
#include "plan/plan.h"

typedef enum { VERSION_WRITTEN, VERSION_REFERENCE, VERSION_OPTIMISED, VERSION_COUNT } Version;

/* What that version is compiled for, given what the optimised one is. */
Target version_target(Target target, Version version);

/* No error at all is reported as this many decibels, so that the figure is always a number. */
enum { MAX_SNR_DB = 300 };

typedef struct {
    bool passed;
    double snr_db; /* of the optimised version's worst output */
    const char *report;
} Verdict;

/* Reads the recordings, one a Version. With `exact`, any difference from the program as written fails. */
Verdict judge_recordings(Arena *arena, Recording *const *recordings, bool exact);

#endif
