/* exit.c: ending the program. The weak functions are null unless something else has brought them in. */
#include "system.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((weak)) void __weir_run_atexit(void);
__attribute__((weak)) void __weir_run_destructors(void);
__attribute__((weak)) void _cleanup(void); /* newlib's, which flushes every FILE */
#pragma weak raise

__attribute__((always_inline)) void _exit(int status) {
    __weir_host_call((void *)(intptr_t)(HOST_EXITED | (status & UINT8_MAX)));
    __builtin_unreachable();
}

/* A return from `main` comes here, even if the program has a function of its own named `exit`. */
__attribute__((always_inline)) void __weir_exit(int status) {
    if (__weir_run_atexit)
        __weir_run_atexit();
    if (__weir_run_destructors)
        __weir_run_destructors();
    if (_cleanup)
        _cleanup();
    _exit(status);
}

void exit(int status) {
    __weir_exit(status);
    __builtin_unreachable();
}

/* Inlined, it has the line of its call. */
__attribute__((always_inline)) void abort(void) {
    if (raise)
        raise(SIGABRT);
    __weir_host_call((void *)HOST_ABORT);
    __builtin_unreachable();
}
