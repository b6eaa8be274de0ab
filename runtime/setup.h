/* setup.h: runs the code that derives a program's tables from its parameters. */
#ifndef WEIR_SETUP_H
#define WEIR_SETUP_H

#include "float_modes.h"

/* The modes in which weir runs `init` itself: round to nearest, no traps, and denormals kept. */
#if defined(__GNUC__) && defined(__SSE2__)
#define WEIR_SETUP_MODES 0x1F80UL
#else
#define WEIR_SETUP_MODES 0UL
#endif

/* `values` are the numbers of all the parameters, and `changed` has the bits of the live ones that are new. */
typedef void weir_setup(void *instance, const double *values, int32_t changed);

WEIR_HELPER void weir_run_setup(void *instance, weir_setup *setup, const double *values, int32_t changed) {
    /* The C compiler cannot see through this call, so it moves no arithmetic past a change of modes. */
    weir_setup *volatile opaque = setup;
    unsigned long found;
    WEIR_GET_MODES(found);
    const int usual = (found & ~WEIR_STICKY_FLAGS) == WEIR_SETUP_MODES;
    if (!usual)
        WEIR_SET_MODES(WEIR_SETUP_MODES | (found & WEIR_STICKY_FLAGS));
    opaque(instance, values, changed);
    if (!usual)
        WEIR_SET_MODES(found);
}

#endif
