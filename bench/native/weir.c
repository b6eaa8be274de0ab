/* weir.c: a library from `weir build --emit c` as a stage. PROGRAM is its name. */
#include "stage.h"

#ifndef PROGRAM
#define PROGRAM program
#define IN_WIDTH 1 /* cells an item */
#define OUT_WIDTH 1
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* Declared without the generated header, so that one adapter serves every item type. */
size_t JOIN(PROGRAM, _size)(void);
void *JOIN(PROGRAM, _init)(void *memory);
size_t JOIN(PROGRAM, _process_some)(void *self, const void *in, size_t count, void *out, size_t capacity,
                                    size_t *consumed);
/* A program with dynamic rates has none. */
__attribute__((weak)) size_t JOIN(PROGRAM, _process)(void *self, const void *in, size_t count, void *out);

void *stage_new(const float *coefficients) {
    (void)coefficients;
    return JOIN(PROGRAM, _init)(allocate(JOIN(PROGRAM, _size)()));
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    size_t consumed;
    if (!JOIN(PROGRAM, _process))
        return JOIN(PROGRAM, _process_some)(state, in, count / IN_WIDTH, out, (size_t)-1, &consumed) * OUT_WIDTH;
    return JOIN(PROGRAM, _process)(state, in, count / IN_WIDTH, out) * OUT_WIDTH;
}
