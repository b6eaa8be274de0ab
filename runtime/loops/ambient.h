/* ambient.h: the state of a thread that a program's code sees, and that must follow its iterations between threads. */
#ifndef WEIR_LOOPS_AMBIENT_H
#define WEIR_LOOPS_AMBIENT_H

#include "loops/loop.h"

#include <locale.h>

/* No call gives errno this value, so code that starts with it shows whether it set errno. */
enum { ERRNO_UNTOUCHED = INT32_MIN + 0x5EED };

/* What code leaves behind. The runtime's own arithmetic and calls disturb the real ones, so it keeps them here. */
typedef struct {
    int error;
    unsigned flags; /* the floating-point exceptions, as in MXCSR */
} Residue;

typedef struct {
    unsigned sse;
    uint16_t x87;
    locale_t locale;
} Modes;

Residue residue_take(void);
void residue_give(Residue residue);
void residue_add(Residue *total, Residue later);

Modes modes_take(void);
void modes_give(const Modes *modes);
bool modes_trap(const Modes *modes);

/* These run the program's code with `*residue` in place. */
int64_t ambient_run(weir_stage_code *code, weir_frame *frame, weir_span *span, Residue *residue);
void ambient_merge(const weir_loop *loop, weir_frame *frame, const char *partials, Residue *residue);

#endif
