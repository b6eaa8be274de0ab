/* Buffers that iterations share, and that they only seem to. */
#include "work.h"

static uint32_t results[COUNT], buffer[WIDTH], large[COUNT];

APART void refilled(uint32_t *room, int count, int width) {
    for (int i = 0; i < count; i++) { /* DOALL: private */
        room[0] = (uint32_t)i;
        for (int j = 1; j < width; j++)
            room[j] = churn(room[j - 1]);
        for (int j = width - 1; j >= 0; j--)
            results[i] += room[j] >> j % 8;
    }
}

APART void half_filled(int count, int width) {
    for (int i = 0; i < count; i++) { /* any */
        for (int j = i % 2; j < width; j += 2)
            buffer[j] = churn((uint32_t)(i + j));
        for (int j = 0; j < width; j++)
            results[i] += buffer[j];
    }
}

APART void looked_up(int count, int width) {
    for (int i = 0; i < count; i++) { /* DOALL: private */
        for (int j = 0; j < width; j++)
            buffer[j] = churn((uint32_t)(i + j));
        results[i] += buffer[buffer[0] & 3];
    }
}

APART void scattered(uint32_t *room, int count, int width) {
    for (int i = 0; i < count; i++) { /* DOACROSS: private */
        for (int j = 0; j < width; j++)
            room[j] = churn((uint32_t)(i + j));
        for (int j = 0; j < width; j++)
            room[(uint64_t)room[j] * (uint32_t)(width + (i % 50 == 0)) >> 32] += (uint32_t)j;
        results[i] += room[width - 1];
    }
}

APART void handed_on(int count, uint32_t seed) {
    for (int i = 0; i < count; i++) { /* PS-DSWP */
        uint32_t block[WIDTH];
        for (int j = 0; j < WIDTH; j++)
            block[j] = seed = seed * 1664525 + 1013904223;
        for (int j = 0; j < WIDTH; j++)
            results[i] += churn(block[block[j] % WIDTH]);
    }
}

APART void allocated(int count, int width) {
    for (int i = 0; i < count; i++) { /* DOALL */
        uint32_t *block = calloc((size_t)width, sizeof *block);
        for (int j = 0; j < width; j++)
            block[churn((uint32_t)(i + j)) % (uint32_t)width]++;
        results[i] += block[i % width];
        free(block);
    }
}

int main(int count, char **words) {
    const int size = COUNT + 1 - count, width = WIDTH - (words[1] != NULL);
    for (int shift = 0; shift < 3; shift++) {
        refilled(shift == 1 ? results + WIDTH : buffer, size, width - shift);
        show(buffer, sizeof buffer);
        half_filled(size, width - shift);
        looked_up(size, shift == 1 ? 2 : width);
        show(buffer, sizeof buffer);
        scattered(large, size, width - 1 - shift);
        show(large, sizeof large);
        handed_on(size, (uint32_t)shift);
        allocated(size, width - shift);
        show(results, sizeof results);
    }
}
