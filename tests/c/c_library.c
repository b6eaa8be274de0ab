// The parts of the C library that rest on weir's own runtime.
// targets: tta
// input: 12 0x1f 2.5e3 -9000000000 word
// expect: constructed
// expect: 12 31 2500.00 -9000000000 word
// expect: cut at 7: [ 3.142 | 12
// expect: missing: 1
// expect: sorted 1 2 3 5 8, aligned 0
// expect: 0.841471 2.718282 1.414214 -3.000000 1.500000 0.750000 3
// expect: -5+10i 2.2-0.4i inf
// expect: 1 7
// expect: at exit
// expect: destructed
// expect status: 3
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static volatile double one = 1;
static _Thread_local int own = 7;

__attribute__((constructor)) static void construct(void) {
    puts("constructed");
}

__attribute__((destructor)) static void destruct(void) {
    fputs("destructed\n", stdout);
}

static void at_exit(void) {
    puts("at exit");
}

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void read_and_format(void) {
    int decimal, hexadecimal;
    double real;
    long long big;
    char word[9];
    if (scanf("%d %i %lf %lld %8s", &decimal, &hexadecimal, &real, &big, word) == 5)
        printf("%d %d %.2f %lld %s\n", decimal, hexadecimal, real, big, word);
    int size = snprintf(word, 8, "[%6.3f] %s", 3.14159 * one, "end");
    printf("cut at 7: %s | %d\n", word, size);
    FILE *file = fopen("no such file", "r");
    printf("missing: %d\n", !file && errno == ENOENT);
    if (file)
        fclose(file);
}

static void use_heap(void) {
    int *items = calloc(2, sizeof(int));
    void *between = aligned_alloc(64, 64);
    items[0] = 8, items[1] = 2;
    int *more = realloc(items, 500 * sizeof(int));
    if (!more)
        abort();
    more[2] = 5, more[3] = 1, more[4] = 3;
    qsort(more, 5, sizeof(int), compare);
    printf("sorted %d %d %d %d %d, aligned %d\n", more[0], more[1], more[2], more[3], more[4],
           (int)((uintptr_t)between % 64));
    free(more);
    free(between);
}

int main(void) {
    atexit(at_exit);
    read_and_format();
    use_heap();
    int power;
    double fraction = frexp(6 * one, &power);
    printf("%f %f %f %f %f %f %d\n", sin(one), exp(one), sqrt(2 * one), floor(-2.5 * one), fmod(7.5, 2 * one), fraction,
           power);
    double complex a = 3 * one + 4 * I, b = one + 2 * I;
    printf("%g%+gi %g%+gi %g\n", creal(a * b), cimag(a * b), creal(a / b), cimag(a / b), creal(a / (b - b)));
    atomic_int count = 0;
    atomic_fetch_add(&count, (int)one);
    printf("%d %d\n", atomic_load(&count), own);
    return 3;
}
