/* options.h: the table of options, for the parser. */
#ifndef WEIR_CLI_OPTIONS_H
#define WEIR_CLI_OPTIONS_H

#include "cli/request.h"

/* What an option needs to be of use. */
enum {
    NEEDS_STREAM = 1,
    NEEDS_C = 2,
    NEEDS_NATIVE = 4,
    NEEDS_MACHINE = 8,
    NEEDS_STREAM_OR_MACHINE = 16,
    NEEDS_C_OR_MACHINE = 32,
};

typedef struct {
    weir_host_option text;  /* a NULL `argument` means that it takes no value */
    const Command *command; /* the one that takes it, or NULL for all */
    /* Returns false, having reported why. NULL hands the option to the host. */
    bool (*apply)(Request *request, const char *value);
    unsigned needs;
} Option;

/* Option: all that the command takes. */
GArray *options_of(Arena *arena, const Command *command);

#endif
