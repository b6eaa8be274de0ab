/* complex.c: the products, quotients and powers that clang leaves to a library. Infinities follow C's Annex G. */

#define DEFINE_ARITHMETIC(Real, f, multiply, divide)                                                                   \
    /* The direction of a number with an infinite part; or else the number, with each NaN as 0. */                     \
    static Real tamed##f(Real part, int is_infinite) {                                                                 \
        if (is_infinite || __builtin_isnan(part))                                                                      \
            return __builtin_copysign##f(__builtin_isinf(part) ? 1 : 0, part);                                         \
        return part;                                                                                                   \
    }                                                                                                                  \
                                                                                                                       \
    Real _Complex multiply(Real a, Real b, Real c, Real d) {                                                           \
        Real ac = a * c, bd = b * d, ad = a * d, bc = b * c, x = ac - bd, y = ad + bc, huge = __builtin_inf##f();      \
        int first = __builtin_isinf(a) || __builtin_isinf(b), second = __builtin_isinf(c) || __builtin_isinf(d);       \
        if (!__builtin_isnan(x) || !__builtin_isnan(y) ||                                                              \
            !(first || second || __builtin_isinf(ac) || __builtin_isinf(bd) || __builtin_isinf(ad) ||                  \
              __builtin_isinf(bc)))                                                                                    \
            return __builtin_complex(x, y);                                                                            \
        a = tamed##f(a, first), b = tamed##f(b, first), c = tamed##f(c, second), d = tamed##f(d, second);              \
        return __builtin_complex(huge * (a * c - b * d), huge * (a * d + b * c));                                      \
    }                                                                                                                  \
                                                                                                                       \
    Real _Complex divide(Real a, Real b, Real c, Real d) {                                                             \
        double _Complex quotient = divide_finite##f(a, b, c, d);                                                       \
        Real x = (Real) __real__ quotient, y = (Real) __imag__ quotient, scale = __builtin_inf##f();                   \
        int first = __builtin_isinf(a) || __builtin_isinf(b), second = __builtin_isinf(c) || __builtin_isinf(d);       \
        if (!__builtin_isnan(x) || !__builtin_isnan(y))                                                                \
            return __builtin_complex(x, y);                                                                            \
        if (c == 0 && d == 0)                                                                                          \
            return __builtin_complex(__builtin_copysign##f(scale, c) * a, __builtin_copysign##f(scale, c) * b);        \
        if (first && __builtin_isfinite(c) && __builtin_isfinite(d))                                                   \
            a = tamed##f(a, 1), b = tamed##f(b, 1);                                                                    \
        else if (second && __builtin_isfinite(a) && __builtin_isfinite(b))                                             \
            c = tamed##f(c, 1), d = tamed##f(d, 1), scale = 0;                                                         \
        else                                                                                                           \
            return __builtin_complex(x, y);                                                                            \
        return __builtin_complex(scale * (a * c + b * d), scale * (b * c - a * d));                                    \
    }                                                                                                                  \
                                                                                                                       \
    Real __weir_powi##f(Real base, int power) {                                                                        \
        Real product = 1;                                                                                              \
        for (unsigned bits = power < 0 ? -(unsigned)power : (unsigned)power; bits; bits >>= 1, base *= base)           \
            product = bits & 1 ? product * base : product;                                                             \
        return power < 0 ? 1 / product : product;                                                                      \
    }

/* The squares of floats cannot overflow a double. */
static double _Complex divide_finitef(double a, double b, double c, double d) {
    double norm = c * c + d * d;
    return __builtin_complex((a * c + b * d) / norm, (b * c - a * d) / norm);
}

/* Smith's method, which squares nothing. */
static double _Complex divide_finite(double a, double b, double c, double d) {
    if (__builtin_fabs(c) < __builtin_fabs(d)) {
        double ratio = c / d, norm = c * ratio + d;
        return __builtin_complex((a * ratio + b) / norm, (b * ratio - a) / norm);
    }
    double ratio = d / c, norm = d * ratio + c;
    return __builtin_complex((b * ratio + a) / norm, (b - a * ratio) / norm);
}

DEFINE_ARITHMETIC(float, f, __mulsc3, __divsc3)
DEFINE_ARITHMETIC(double, , __muldc3, __divdc3)
