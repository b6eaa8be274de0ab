/* Packed fields, vectors, atomics, blocks of bytes, addresses in initial values, and loops over arrays. */
// targets: wide ../machines/bare.json
#include "checks.h"

#include <stdatomic.h>
#include <string.h>

typedef struct __attribute__((packed)) {
    char tag;
    int64_t wide;
    short half;
    int field : 19;
} Packed;
typedef short Shorts __attribute__((vector_size(8)));

static int table[40] = {[3] = 7};
static int *into_table = table + 3;
static _Thread_local int own = 5;
static int started, calls;

__attribute__((constructor)) static void start(void) {
    started = HIDDEN(1);
}

static APART void bump(Packed *packed) {
    packed->wide += packed->half;
    packed->field -= 2;
    calls++;
}

static APART Shorts reversed_squares(Shorts v, int lane) {
    v[lane] = -3;
    return __builtin_shufflevector(v * v, v, 3, 2, 1, 4) + (v > 2);
}

/* A pointer that stood in for this counter would seem to reach the end after 5 trips. */
static APART int find(const int *items, unsigned count, int wanted) {
    for (unsigned i = 0; i != count; i++)
        if (items[i] == wanted)
            return (int)(items + i - table);
    return -1;
}

static APART int column_sum(const int *items, int stride, int rows) {
    int sum = 0;
    for (int i = rows - 1; i >= 0; i--)
        sum += items[i * stride + 1] - table[i];
    return sum;
}

int main(void) {
    Packed packed[2] = {[1] = {1, 1LL << 32, -2, 1}};
    for (int i = 0; i < HIDDEN(20); i++)
        bump(HIDDEN(packed + 1));
    CHECK(packed[1].wide == 0xffffffd8 && packed[1].field == -39 && packed[1].tag == 1 && calls == 20);
    Shorts v = reversed_squares((Shorts){1, 2, 3, HIDDEN(4)}, HIDDEN(1));
    CHECK(v[0] == 16 && v[1] == 9 && v[2] == 8 && v[3] == 0 && (long long)v == 0x800090010);
    static _Atomic short shared = 3;
    short expected = 4;
    CHECK(atomic_fetch_add(HIDDEN(&shared), 2) == 3 && !atomic_compare_exchange_strong(&shared, &expected, 9));
    CHECK(expected == 5 && *HIDDEN(into_table) == 7 && ++*HIDDEN(&own) == 6 && started);
    for (int i = 0; i < 40; i++)
        table[i] = HIDDEN(i) * i;
    CHECK(find(HIDDEN(&table[0]), HIDDEN(0x40000005U), 81) == 9);
    CHECK(column_sum(HIDDEN(&table[0]), HIDDEN(3), HIDDEN(4)) == 152);
    _Alignas(4) char text[72];
    memset(text, HIDDEN('x'), 71);
    memcpy(text + 1, HIDDEN(&"abcdefg"[0]), 7);
    memmove(text + 2, text, 6);
    CHECK(memcmp(HIDDEN(&text[0]), "xaxabcdex", 9) == 0 && HIDDEN(&text[0])[70] == 'x');
    return done();
}
// expect: 7 checks
