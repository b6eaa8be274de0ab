/* Comparisons, classes and conversions of floats, in hardware and in software. */
// targets: tta ../machines/bare.json
#include "checks.h"

#include <math.h>

#define CLASS(x) __builtin_fpclassify(0, 1, 2, 3, 4, x)

int main(void) {
    float nan = HIDDEN(NAN), one = HIDDEN(1.0F), zero = HIDDEN(-0.0F);
    CHECK(!(nan == one) && nan != nan && !(nan < one) && !(nan >= one) && __builtin_isunordered(one, nan));
    CHECK(zero == 0 && zero >= 0 && __builtin_signbit(zero) && one > zero && __builtin_islessgreater(zero, one));
    CHECK(CLASS(nan) == 0 && CLASS(one / zero) == 1 && CLASS(one) == 2 && CLASS(HIDDEN(1e-310)) == 3);
    CHECK(__builtin_isfpclass(zero, 0x20) && !__builtin_isfpclass(zero, 0x40) && __builtin_isfpclass(nan, 2));
    CHECK(copysign(HIDDEN(2.5), zero) == -2.5 && fabs(HIDDEN(-3.0)) == 3 && sqrtf(HIDDEN(2.25F)) == 1.5F);
    CHECK((unsigned)HIDDEN(4e9F) == 4000000000U && (signed char)HIDDEN(-7.9F) == -7);
    CHECK((long long)HIDDEN(-1e15) == -1000000000000000 && (double)HIDDEN(UINT64_MAX) == 0x1p64);
    CHECK((float)HIDDEN(UINT32_MAX) == 0x1p32F && (float)HIDDEN((short)-3) - one == -4);
    CHECK((float)HIDDEN(0.1) == 0.1F && (double)HIDDEN(0.1F) != HIDDEN(0.1));
    return done();
}
// expect: 9 checks
