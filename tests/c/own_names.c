/* Names that ISO C leaves to the program are its own, though the library has and calls functions of those names. */
// expect: 3 checks
// args: -std=c11
#include "checks.h"

double ldexp(double fraction, int exponent);
float ldexpf(float fraction, int exponent);

int finite(int states) {
    return states > 1000;
}

int finitef(int states) {
    return states > 100;
}

int main(void) {
    CHECK(ldexp(HIDDEN(1.0), HIDDEN(4)) == 16);
    CHECK(!finite(HIDDEN(3)));
    CHECK(ldexpf(HIDDEN(1.0F), HIDDEN(3)) == 8 && !finitef(HIDDEN(3)));
    return done();
}
