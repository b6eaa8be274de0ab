/* main.c: the `weir` command. */
#include <stdio.h>

int main(void) {
    return puts("weir " WEIR_VERSION) < 0;
}
