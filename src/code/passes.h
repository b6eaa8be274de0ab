/* passes.h: growing basic blocks into regions for the scheduler. */
#ifndef WEIR_CODE_PASSES_H
#define WEIR_CODE_PASSES_H

#include "code/features.h"
#include "code/profile.h"

typedef struct {
    Features features;
    const Profile *profile; /* counted on the code as it is given, or NULL for estimates */
    /* If not NULL, it is called after each pass, when the code is whole: for tests and dumps. */
    void (*after_pass)(const Sequential *code, const char *pass, void *context);
    void *context;
} PassOptions;

/* Sets the frequencies, reshapes the code for its machine, and puts its blocks in order. */
void code_optimise(Sequential *code, const PassOptions *options);

#endif
