/* Uses every kind of hardware in few cycles. Its output depends on nothing but the language. */
#include <stdint.h>
#include <stdio.h>

static volatile uint32_t seed = 0x9e3779b9;
static int8_t bytes[24];
static uint16_t halves[24];
static uint32_t words[96];

static uint32_t next(void) {
    uint32_t x = seed;
    x ^= x << 13;
    x ^= x >> 17;
    return seed = x ^ x << 5;
}

static __attribute__((noinline)) int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static uint32_t quotient(uint32_t a, uint32_t b) {
    return a / (b >> 9 | 1) + (uint32_t)((int32_t)a % (int32_t)(b >> 3 | 2));
}

static uint32_t product(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32) + a * b;
}

static uint32_t floats(uint32_t a, uint32_t b) {
    float x = (float)(a & 0xffff) + 0.5F, y = (float)(int16_t)b;
    return (uint32_t)(int32_t)(x > y ? y / x * 4096 : x - y);
}

static uint32_t (*volatile const mixers[])(uint32_t, uint32_t) = {quotient, product, floats};

typedef struct Node {
    struct Node *next;
    uint32_t value;
} Node;

static Node nodes[6];

/* The compiler loads past the end of the list before it has tested for that. */
static __attribute__((noinline)) uint32_t walk(const Node *node) {
    uint32_t sum = 0;
    for (; node; node = node->next)
        sum = (sum << 1) + words[node->value % 64];
    return sum;
}

static __attribute__((noinline)) uint32_t choose(uint32_t x) {
    switch (x % 8) {
    case 0:
        return x >> 7;
    case 1:
        return seed;
    case 2:
        return (uint32_t)((int32_t)x >> 11);
    case 3:
        return words[5] + 0x12345678;
    case 4:
        return x << 3 | x >> 29;
    case 5:
        return (uint32_t)bytes[x >> 28];
    default:
        return ~x;
    }
}

static void show(uint32_t word) {
    for (int digit = 0; digit < 8; digit++, word <<= 4)
        putchar("0123456789abcdef"[word >> 28]);
    putchar('\n');
}

int main(void) {
    uint32_t sum = 0;
    for (int i = 0; i < 24; i++) {
        uint32_t x = next();
        bytes[i] = (int8_t)x;
        halves[23 - i] = (uint16_t)(x >> 9);
        words[4 * i] = x;
        words[4 * i + 1] = words[2 * i] + sum;
        sum += choose(x);
    }
    show(sum);
    for (int i = 0; i < 24; i++)
        sum = (sum << 1) + (uint32_t)bytes[i] + (uint32_t)(int16_t)halves[i] + (uint8_t)bytes[23 - i] + words[3 * i];
    show(sum);
    for (int i = 0; i < 6; i++) {
        sum = mixers[i % 3](sum, next());
        nodes[i] = (Node){i ? &nodes[i - 1] : NULL, sum};
    }
    show(walk(&nodes[5]));
    return fibonacci((int)(seed % 2) + 6);
}
