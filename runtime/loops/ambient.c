/* ambient.c: it has no floating-point arithmetic, which a compiler could move across the program's code. */
#include "loops/ambient.h"

#include "float_modes.h"

#include <errno.h>

enum { FLAGS = WEIR_STICKY_FLAGS, SSE_MASKS = FLAGS << 7 };

static unsigned sse_state(void) {
    unsigned state;
    WEIR_GET_MODES(state);
    return state;
}

/* <fenv.h> shows the union of the two units' flags, so those of the x87 can move to the other. */
Residue residue_take(void) {
    uint16_t x87;
    __asm__ volatile("fnstsw %0" : "=a"(x87));
    if (x87 & FLAGS)
        __asm__ volatile("fnclex");
    return (Residue){errno, (sse_state() | x87) & FLAGS};
}

void residue_give(Residue residue) {
    const unsigned state = sse_state();
    if ((state & FLAGS) != residue.flags)
        WEIR_SET_MODES((state & ~FLAGS) | residue.flags);
    errno = residue.error;
}

void residue_add(Residue *total, Residue later) {
    total->flags |= later.flags;
    if (later.error != ERRNO_UNTOUCHED)
        total->error = later.error;
}

static uint16_t x87_modes(void) {
    uint16_t modes;
    __asm__ volatile("fnstcw %0" : "=m"(modes));
    return modes;
}

Modes modes_take(void) {
    return (Modes){sse_state() & ~FLAGS, x87_modes(), uselocale(NULL)};
}

void modes_give(const Modes *modes) {
    if ((sse_state() & ~FLAGS) != modes->sse)
        WEIR_SET_MODES(modes->sse);
    if (x87_modes() != modes->x87)
        __asm__ volatile("fldcw %0" : : "m"(modes->x87));
    uselocale(modes->locale); /* even the same one: after a setlocale, this renews the thread's ctype tables */
}

bool modes_trap(const Modes *modes) {
    return (modes->sse & SSE_MASKS) != SSE_MASKS || (modes->x87 & FLAGS) != FLAGS;
}

int64_t ambient_run(weir_stage_code *code, weir_frame *frame, weir_span *span, Residue *residue) {
    residue_give(*residue);
    const int64_t ran = code(frame, span);
    *residue = residue_take();
    return ran;
}

void ambient_merge(const weir_loop *loop, weir_frame *frame, const char *partials, Residue *residue) {
    residue_give(*residue);
    loop->merge(frame, partials);
    *residue = residue_take();
}
