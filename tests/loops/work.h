/* work.h: what the programs here share. A loop's comment has its form, and words from its notes or its cause. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline)) static

enum { COUNT = 300, WIDTH = 48, ROUNDS = 100 };

APART uint32_t churn(uint32_t value) {
    for (int round = 0; round < ROUNDS; round++)
        value = (value ^ value >> 13) * 2654435761U + 1;
    return value;
}

APART void show(const void *data, size_t bytes) {
    uint32_t hash = 0;
    for (size_t i = 0; i < bytes; i++)
        hash = hash * 31 + ((const unsigned char *)data)[i];
    printf("%u\n", hash);
}
