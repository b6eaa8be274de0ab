/* Empty assembly gives each output the bits of the input that is tied to it. */
// expect: 7 checks
#include "checks.h"

int main(void) {
    int a = 1, b = 2, copy = 0;
    __asm__("" : "+r"(a), "+g"(b));
    CHECK(a == 1 && b == 2);
    __asm__("" : "+g"(a), "+r"(b));
    CHECK(a == 1 && b == 2);
    __asm__("" : "=g"(copy) : "0"(b));
    CHECK(copy == 2);
    __asm__("" : "+m,r"(a), "+r,m"(b));
    CHECK(a == 1 && b == 2);

    float real = 1.5F;
    int bits;
    __asm__("" : "=r"(bits) : "0"(real));
    CHECK(bits == 0x3fc00000);
    __asm__("" : "=r"(real) : "0"(bits + 0x800000));
    CHECK(real == 3);

    long long wide = 0x100000005;
    int *pointer = &a;
    __asm__("" : "+r"(wide), "+rm"(real), "+g"(pointer), "+r"(b));
    CHECK(wide == 0x100000005 && real == 3 && pointer == &a && b == 2);
    return done();
}
