/* read_print.c: read, compute, print. For each number on standard input it prints the largest prime factor. */
#include <stdio.h>

static unsigned long largest_factor(unsigned long n) {
    for (unsigned long d = 2; d * d <= n; d++)
        while (n % d == 0 && n > d)
            n /= d;
    return n;
}

int main(void) {
    unsigned long n;
    while (scanf("%lu", &n) == 1)
        printf("%lu: %lu\n", n, largest_factor(n));
    return 0;
}
