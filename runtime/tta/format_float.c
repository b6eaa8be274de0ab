/* format_float.c: %f, %e, %g and %a. The digits are exact, and rounded to nearest even, from additions alone. */
#include "format.h"

enum {
    FRACTION_BITS = 52,
    MAX_EXPONENT = 2047,
    BIAS = 1023,
    MAX_DIGITS = 776, /* no double has more that are significant */
    LIMB_DIGITS = 9,
    LIMB = 1000000000,
    MAX_LIMBS = 35,
    PIECE_BITS = 16,
    MAX_PIECES = 68,
    HEX_DIGITS = FRACTION_BITS / 4,
};

/* 0.DIGITS times 10 to the `point`. The digits past `count` are zeros. */
typedef struct {
    char digits[MAX_DIGITS];
    int count, point;
} Decimal;

/* What follows the binary point. Only the pieces from `first` to before `end` are set, and the rest are zeros. */
typedef struct {
    uint16_t pieces[MAX_PIECES];
    int first, end;
} Fraction;

/* Shifts `count` bits, from the top of `bits` and then zeros, into a decimal number. Returns the bits left. */
static uint64_t take_whole(Decimal *decimal, uint64_t bits, int count) {
    uint32_t limbs[MAX_LIMBS];
    int used = 0;
    for (; count > 0; count--, bits += bits) {
        uint32_t carry = (int64_t)bits < 0;
        for (int i = 0; i < used; i++) {
            uint32_t doubled = limbs[i] + limbs[i] + carry;
            carry = doubled >= LIMB;
            limbs[i] = carry ? doubled - LIMB : doubled;
        }
        if (carry)
            limbs[used++] = 1;
    }
    int digits = 0;
    while (used-- > 0)
        digits += __weir_decimal(decimal->digits + digits, limbs[used], digits ? LIMB_DIGITS : 0);
    decimal->count = decimal->point = digits;
    return bits;
}

static void set_fraction(Fraction *fraction, uint64_t bits, unsigned zeros) {
    uint32_t spill = 0;
    int at = fraction->first = (int)(zeros / PIECE_BITS);
    for (; bits || spill; bits <<= PIECE_BITS) {
        uint32_t piece = (uint32_t)(bits >> 48) << (PIECE_BITS - zeros % PIECE_BITS);
        fraction->pieces[at++] = spill | piece >> PIECE_BITS;
        spill = (uint16_t)piece;
    }
    fraction->end = at;
}

static int next_digit(Fraction *fraction) {
    uint32_t carry = 0;
    for (int i = fraction->end; i-- > fraction->first; carry >>= PIECE_BITS)
        fraction->pieces[i] = carry += fraction->pieces[i] * 10U;
    if (carry && fraction->first) {
        fraction->pieces[--fraction->first] = carry;
        carry = 0;
    }
    while (fraction->end > fraction->first && !fraction->pieces[fraction->end - 1])
        fraction->end--;
    return (int)carry;
}

static void round_to(Decimal *decimal, int kept, bool inexact) {
    if (kept < 0)
        decimal->count = 0;
    if (kept < 0 || kept >= decimal->count)
        return;
    char *digits = decimal->digits;
    for (int i = kept + 1; i < decimal->count; i++)
        inexact |= digits[i] != '0';
    decimal->count = kept;
    if (digits[kept] + (inexact || (kept && digits[kept - 1] & 1)) <= '5')
        return;
    while (kept && digits[kept - 1] == '9')
        kept--;
    if (!kept) {
        digits[kept++] = '0';
        decimal->point++;
    }
    digits[kept - 1]++;
    decimal->count = kept;
}

/* Keeps `wanted` digits: after the point if `fixed`, else in all. */
static void to_decimal(Decimal *decimal, uint64_t significand, int exponent, int wanted, bool fixed) {
    Fraction fraction;
    set_fraction(&fraction, take_whole(decimal, significand << (63 - FRACTION_BITS), exponent + 1),
                 exponent < 0 ? -exponent - 1 : 0);
    while (fraction.first < fraction.end && decimal->count - (fixed ? decimal->point : 0) <= wanted) {
        int digit = next_digit(&fraction);
        if (digit || decimal->count)
            decimal->digits[decimal->count++] = '0' + digit;
        else
            decimal->point--;
    }
    round_to(decimal, wanted + (fixed ? decimal->point : 0), fraction.first < fraction.end);
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
    if (!decimal->count)
        decimal->point = 1;
}

static void to_hexadecimal(Decimal *number, const Conversion *conversion, uint64_t significand) {
    if ((unsigned)conversion->precision < HEX_DIGITS) {
        uint64_t unit = 1ULL << FRACTION_BITS;
        for (int i = 0; i < conversion->precision; i++)
            unit >>= 4;
        significand = (significand + (unit >> 1) - !(significand & unit)) & -unit;
    }
    number->count = 0;
    number->point = 1;
    do {
        number->digits[number->count++] = hex_digit(conversion, (int)(significand >> FRACTION_BITS));
        significand = (significand & ((1ULL << FRACTION_BITS) - 1)) << 4;
    } while (significand);
}

/* `start` may be negative. */
__attribute__((noinline)) static void put_digits(Printer *printer, const Decimal *number, int start, int count) {
    for (int i = start; i - start < count; i++)
        __weir_put(printer, i >= 0 && i < number->count ? number->digits + i : "0", 1);
}

/* `marker` is the letter before the exponent, or 0 for none. */
static void put_number(Printer *printer, const Conversion *conversion, const Decimal *number, int places, char marker,
                       int exponent) {
    char tail[8] = {marker - conversion->capitals, exponent < 0 ? '-' : '+'};
    int tail_size = marker ? 2 + __weir_decimal(tail + 2, exponent < 0 ? -exponent : exponent, 1 + (marker == 'e')) : 0;
    int point = marker ? 1 : number->point, whole = point > 0 ? point : 1;
    bool has_point = places || conversion->flags & FLAG_ALTERNATE;
    int after = __weir_open_field(printer, conversion, whole + has_point + places + tail_size);
    put_digits(printer, number, point - whole, whole);
    __weir_put(printer, ".", has_point);
    put_digits(printer, number, point, places);
    __weir_put(printer, tail, tail_size);
    __weir_repeat(printer, ' ', after);
}

static void put_special(Printer *printer, Conversion *conversion, bool is_nan) {
    conversion->flags &= FLAG_LEFT;
    int after = __weir_open_field(printer, conversion, 3);
    __weir_put(printer, &(is_nan ? "nanNAN" : "infINF")[conversion->capitals ? 3 : 0], 3);
    __weir_repeat(printer, ' ', after);
}

/* Returns the places after the point, and sets `marker`. */
static int choose_general(const Conversion *conversion, const Decimal *number, int significant, char *marker) {
    *marker = number->point < -3 || number->point > significant ? 'e' : 0;
    int places = (conversion->flags & FLAG_ALTERNATE ? significant : number->count) - (*marker ? 1 : number->point);
    return places > 0 ? places : 0;
}

void __weir_format_float(Printer *printer, Conversion *conversion, uint64_t bits) {
    int field = (int)(bits >> FRACTION_BITS) & MAX_EXPONENT;
    uint64_t significand = bits & ((1ULL << FRACTION_BITS) - 1);
    add_sign(conversion, (int64_t)bits < 0);
    if (field == MAX_EXPONENT) {
        put_special(printer, conversion, significand);
        return;
    }
    significand |= field ? 1ULL << FRACTION_BITS : 0;
    int exponent = field ? field - BIAS : significand ? 1 - BIAS : 0, places = conversion->precision;
    char letter = conversion->letter, marker = letter == 'a' ? 'p' : letter == 'e' ? 'e' : 0;
    Decimal number;
    if (letter == 'a') {
        add_hex_prefix(conversion);
        to_hexadecimal(&number, conversion, significand);
        places = places < 0 ? number.count - 1 : places;
    } else {
        places = places < 0 ? 6 : places;
        int wanted = places + (letter == 'e' || (letter == 'g' && !places));
        to_decimal(&number, significand, exponent, wanted, letter == 'f');
        exponent = number.point - 1;
        if (letter == 'g')
            places = choose_general(conversion, &number, wanted, &marker);
    }
    put_number(printer, conversion, &number, places, marker, exponent);
}
