/* heap.c: the end of the heap, and the program's arguments, which are the first thing on it. */
#include "system.h"

#include <errno.h>

/* As in syscalls.c. */
#undef errno
extern int errno;

enum { STACK_MARGIN = 256, ALIGNMENT = 16 };

/* The compiler checks the stack against this word. */
#define HEAP_END (*(char *volatile *)HOST_HEAP_START_WORD)
#define STACK_POINTER (*(char *volatile *)(HOST_HEAP_START_WORD + 4))

void *_sbrk(ptrdiff_t growth) {
    char *end = HEAP_END;
    size_t room = (uintptr_t)STACK_POINTER - (uintptr_t)end;
    if (growth > 0 && (size_t)growth + STACK_MARGIN > room) {
        errno = ENOMEM;
        return (void *)-1;
    }
    HEAP_END = end + growth;
    return end;
}

/* argc, and then argv. */
uintptr_t *__weir_arguments(void) {
    uint32_t size = (host_call(HOST_ARGUMENTS, 0, 0, 0) + ALIGNMENT - 1) & -ALIGNMENT;
    void *block = _sbrk((ptrdiff_t)size);
    if (block == (void *)-1)
        __weir_host_call((void *)HOST_STACK_OVERFLOW);
    host_call(HOST_ARGUMENTS, (uintptr_t)block, size, 0);
    return block;
}
