/* transpose_checks.h: deals and collects tapes of many widths, and checks each cell. vector.c builds it natively. */
#include "transpose.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COLUMNS = 3 * WEIR_LANES, PITCH = COLUMNS + WEIR_LANES, FENCED_BYTES = 1 << 18, UNTOUCHED = 0xee };

/* Each is the bytes in a cell, the width, and the rows that are dealt. */
// clang-format off
#define SHAPES(X)                                                                                                      \
    X(4, 1, 1) X(4, 2, 2) X(4, 2, 1) X(4, 3, 3) X(4, 3, 2) X(4, 4, 4) X(4, 5, 5) X(4, 6, 6) X(4, 7, 3) X(4, 8, 8)      \
    X(4, 9, 9) X(4, 12, 12) X(4, 15, 15) X(4, 16, 16) X(4, 16, 5) X(4, 17, 17) X(4, 23, 23) X(4, 27, 27) X(4, 32, 32)  \
    X(4, 50, 1) X(4, 50, 29) X(4, 256, 256)                                                                            \
    X(8, 1, 1) X(8, 2, 2) X(8, 3, 3) X(8, 4, 4) X(8, 5, 5) X(8, 5, 2) X(8, 7, 7) X(8, 8, 8) X(8, 10, 10) X(8, 13, 13)  \
    X(8, 40, 3) X(8, 64, 64)
// clang-format on

typedef struct {
    const char *name;
    size_t bytes, width, rows;
    void (*deal)(void *planes, const void *in);
    void (*collect)(void *out, const void *planes);
} Shape;

#define DEFINE(bytes, width, rows)                                                                                     \
    static void deal_##bytes##_##width##_##rows(void *planes, const void *in) {                                        \
        weir_deal##bytes(planes, PITCH, in, width, rows, COLUMNS);                                                     \
    }                                                                                                                  \
    static void collect_##bytes##_##width##_##rows(void *out, const void *planes) {                                    \
        weir_collect##bytes(out, planes, PITCH, width, COLUMNS);                                                       \
    }
SHAPES(DEFINE)

#define DESCRIBE(bytes, width, rows)                                                                                   \
    {#rows " rows of " #width " cells of " #bytes " bytes",                                                            \
     bytes,                                                                                                            \
     width,                                                                                                            \
     rows,                                                                                                             \
     deal_##bytes##_##width##_##rows,                                                                                  \
     collect_##bytes##_##width##_##rows},
static const Shape shapes[] = {SHAPES(DESCRIBE)};

/* Every word differs, and as a float is a signalling NaN, which arithmetic would alter. */
static void fill(unsigned char *memory, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 4)
        memcpy(memory + at, &(uint32_t){0x7f800001 + (uint32_t)at}, 4);
}

static int agree(const Shape *shape, const unsigned char *tape, const unsigned char *planes, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < COLUMNS; column++)
            if (memcmp(planes + (row * PITCH + column) * shape->bytes,
                       tape + (column * shape->width + row) * shape->bytes, shape->bytes) != 0)
                return 0;
    return 1;
}

/* The tape and the planes end, but for the slack that is allowed, at pages that fault. */
static int moves_every_cell(const Shape *shape, unsigned char *tape_end, unsigned char *planes_end) {
    const size_t tape_bytes = (COLUMNS * shape->width + WEIR_LANES) * shape->bytes, plane_bytes = PITCH * shape->bytes;
    const size_t filled = (shape->rows + WEIR_LANES - 1) / WEIR_LANES * WEIR_LANES;
    unsigned char *tape = tape_end - tape_bytes, *planes = planes_end - filled * plane_bytes;
    fill(tape, tape_bytes);
    memset(planes, UNTOUCHED, filled * plane_bytes);
    shape->deal(planes, tape);
    if (!agree(shape, tape, planes, shape->rows) || planes[COLUMNS * shape->bytes] != UNTOUCHED)
        return 0;
    planes = planes_end - shape->width * plane_bytes;
    fill(planes, shape->width * plane_bytes);
    memset(tape - 1, UNTOUCHED, tape_bytes + 1);
    shape->collect(tape, planes);
    return agree(shape, tape, planes, shape->width) && tape[-1] == UNTOUCHED;
}

const char *first_failure(void) {
    const size_t part = FENCED_BYTES + (size_t)getpagesize();
    unsigned char *memory = mmap(NULL, 2 * part, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, FENCED_BYTES, PROT_READ | PROT_WRITE) != 0 ||
        mprotect(memory + part, FENCED_BYTES, PROT_READ | PROT_WRITE) != 0)
        return "no memory";
    const char *failure = NULL;
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0] && !failure; i++)
        if (!moves_every_cell(&shapes[i], memory + FENCED_BYTES, memory + part + FENCED_BYTES))
            failure = shapes[i].name;
    munmap(memory, 2 * part);
    return failure;
}
