/* own_heap.c: linked in place of newlib's allocator if a program has its own malloc and free, which the rest of the
 * library must then use too. */
#include <stdlib.h>
#include <string.h>

void *_malloc_r(struct _reent *state, size_t size) {
    (void)state;
    return malloc(size);
}

void _free_r(struct _reent *state, void *block) {
    (void)state;
    free(block);
}

void *_calloc_r(struct _reent *state, size_t count, size_t size) {
    void *block = __builtin_mul_overflow(count, size, &size) ? NULL : _malloc_r(state, size);
    return block ? memset(block, 0, size) : NULL;
}

void *_realloc_r(struct _reent *state, void *block, size_t size) {
    (void)state;
    return realloc(block, size);
}

/* Only the program knows the size of a block, so without a realloc of its own none can grow. */
__attribute__((weak)) void *realloc(void *block, size_t size) {
    return block ? NULL : malloc(size);
}
