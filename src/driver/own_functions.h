/* own_functions.h: compiles the C functions of a machine's operations by hand, for the simulators to run. */
#ifndef WEIR_DRIVER_OWN_FUNCTIONS_H
#define WEIR_DRIVER_OWN_FUNCTIONS_H

#include "driver/cross.h"
#include "sim/own.h"

typedef enum {
    OWN_AS_COMPILED, /* with the program's own options */
    OWN_AS_WRITTEN,  /* not optimised */
    OWN_CHECKED,     /* what C leaves undefined is a fault */
} OwnBuild;

/* Nothing is compiled until a function is called. So an image from the cache needs no more than one that is new. */
OwnFunctionOptions own_function_options(const Cross *cross, OwnBuild build);
/* Lets runs on this host carry out the machine's operations by hand, if it has any. */
void own_functions_attach(const Cross *cross, SimHost *host);

#endif
