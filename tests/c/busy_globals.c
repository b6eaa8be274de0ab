/* Globals of each width that are busy enough to be kept in variables, and passed to the functions that use them. */
// targets: tta tiny
#include "checks.h"

static unsigned seed = 1;
static signed char drift = -3;
static unsigned short wraps;
static long long total;

static APART unsigned next(void) {
    seed = seed * 1103515245 + 12345;
    return seed >> 16;
}

static APART void take(void) {
    unsigned drawn = next();
    if (drawn & 1)
        drift += drawn;
    wraps += drawn;
    total += drift * (long long)wraps;
}

int main(void) {
    for (int i = 0; i < HIDDEN(1000); i++)
        take();
    printf("%u %d %u %lld\n", seed, drift, wraps, total);
    return 0;
}
// expect: 3366742873 0 9601 84200674
