/* fit_program.c: short kernels of several kinds, which the cost model's machines run. Each bit of KERNELS adds one. */
#include <stdint.h>
#include <stdio.h>

enum { COUNT = 8 };

/* Volatile, so that the compiler cannot work the results out. */
static volatile uint32_t seed = 0x2545f491;
static int32_t words[COUNT];
static int16_t halves[COUNT];
static uint8_t bytes[COUNT];

static void fill(void) {
    uint32_t state = seed;
    for (int i = 0; i < COUNT; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        words[i] = (int32_t)state;
        halves[i] = (int16_t)(state >> 7);
        bytes[i] = (uint8_t)(state >> 3);
    }
}

static uint32_t sort(void) {
    for (int i = 1; i < COUNT; i++) {
        const int32_t word = words[i];
        int at = i;
        for (; at > 0 && words[at - 1] > word; at--)
            words[at] = words[at - 1];
        words[at] = word;
    }
    return (uint32_t)words[COUNT / 2];
}

static uint32_t hash(void) {
    uint32_t a = seed, b = ~a;
    for (int i = 0; i < 2 * COUNT; i++) {
        const uint32_t mixed = (a << 5 | a >> 27) + (b & (uint32_t)words[i % COUNT]) + bytes[a % COUNT];
        b = a ^ b >> (mixed & 7);
        a = mixed + 0x5a827999;
    }
    return a ^ b;
}

static uint32_t filter(void) {
    uint32_t total = 0;
    for (int lag = 0; lag < COUNT / 2; lag++) {
        int32_t sum = 0;
        for (int i = lag; i < COUNT; i++)
            sum += halves[i] * halves[i - lag] >> 12;
        total += (uint32_t)(sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum);
    }
    return total;
}

static uint32_t divide(void) {
    return (uint32_t)words[0] / (bytes[1] + 1U) + (uint32_t)(words[2] % (bytes[3] + 1));
}

static uint32_t polynomial(void) {
    float value = 0;
    for (int i = 0; i < COUNT; i++)
        value = value * 0.37F + (float)halves[i];
    return (uint32_t)(int32_t)(value > 0 ? value : value / 3);
}

int main(void) {
    fill();
    uint32_t sum = KERNELS & 1 ? sort() : 0;
    sum += KERNELS & 2 ? hash() : 0;
    sum += KERNELS & 4 ? filter() : 0;
    sum += KERNELS & 8 ? divide() : 0;
    sum += KERNELS & 16 ? polynomial() : 0;
    seed = sum;
    if (KERNELS & 32 && seed == 0) /* which gives the design a server of host calls */
        puts("zero");
    return 0;
}
