/* Prints a line, and then faults in the way that FAULT chooses. */
#include <stdio.h>
#include <stdlib.h>

#ifndef FAULT
#define FAULT 0
#endif

static volatile int zero;
static const char constant[] = "constant";

static int deeper(int depth) {
    volatile char room[4000];
    room[zero] = 1;
    return depth < 0 ? 0 : deeper(depth + 1) + room[zero];
}

int main(void) {
    puts("before");
    switch (FAULT) {
    case 0:
        abort();
    case 1:
        zero = 7 / zero;
        break;
    case 2:
        zero = deeper(zero);
        break;
    case 3:
        *(volatile int *)(0x40000000 + zero) = 1;
        break;
    case 4:
        zero = *(volatile int *)(zero + 32);
        break;
    case 5:
        ((void (*)(void))(zero + 0x7654321))();
        break;
    case 6:
        ((volatile char *)constant)[zero] = 0;
        break;
    default:
        while (!zero)
            continue;
    }
    puts("after");
}
