/* generated.h: the lines of a stream program's C that are weir's own. */
#ifndef WEIR_CODE_GENERATED_H
#define WEIR_CODE_GENERATED_H

#include "code/code.h"

/* The file that they go by. The others have the lines of the stream program. */
#define CORE_SOURCE_NAME "(generated).c"

static inline bool line_is_generated(const SourceLine *line) {
    return line && !g_strcmp0(line->file, CORE_SOURCE_NAME);
}

#endif
