/* The results that C99's annex F fixes, where newlib alone has others. */
// expect: 13 checks
// targets: tta
#include "checks.h"

#include <math.h>

int main(void) {
    CHECK(fma(HIDDEN(1 + 0x1p-30), 1 - 0x1p-30, -1) == -0x1p-60);
    CHECK(fma(HIDDEN(0x1p1023), 2, -0x1p1023) == 0x1p1023);
    CHECK(fma(HIDDEN(0x1.8p-538), 0x1p-537, 0x1p-1074) == 0x1p-1073);
    CHECK(!signbit(fma(HIDDEN(-3.0), 5, 15)));
    CHECK(fmaf(HIDDEN(1 + 0x1p-12F), 1 + 0x1p-12F, 0x1p-80F) == 1 + 0x1p-11F + 0x1p-23F);
    CHECK(isnan(pow(HIDDEN(-1.0), HIDDEN((double)NAN))) && isnan(powf(HIDDEN(-1.0F), HIDDEN(NAN))));
    CHECK(pow(HIDDEN(-3.0), HIDDEN(0x1p40 + 1)) == -INFINITY);
    CHECK(fdim(HIDDEN(-(double)INFINITY), 1) == 0 && fdimf(HIDDEN(INFINITY), INFINITY) == 0);
    CHECK(signbit(nextafter(HIDDEN(0.0), -0.0)) && nextafterf(HIDDEN(0.0F), -1) == -0x1p-149F);
    CHECK(ldexpf(HIDDEN(1.5F), HIDDEN(-150)) == 0x1p-149F && ldexpf(HIDDEN(1.5F), HIDDEN(3)) == 12);
    CHECK(tgamma(HIDDEN(8.0)) == 5040 && tgammaf(HIDDEN(8.0F)) == 5040);
    CHECK(isnan(tgamma(HIDDEN(-3.0))) && tgamma(HIDDEN(-0.0)) == -INFINITY);
    CHECK(fabs(tgamma(HIDDEN(-0.5)) + 2 * sqrt(M_PI)) < 1e-14);
    return done();
}
