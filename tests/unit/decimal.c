/* decimal.c: the host's printing of numbers, against libc's slow search for the shortest form. */
#include "host/decimal.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

enum { RANDOM_NUMBERS = 200000 };

static double read_back(const char *text, weir_cell cell) {
    return cell == WEIR_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text) {
    int count = 0, significant = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        if (*text != '.' && *text != '0')
            significant = count;
    }
    return significant;
}

static void check_number(Powers *powers, double value, weir_cell cell) {
    if (!isfinite(value) || value == 0)
        return;
    char text[DECIMAL_BYTES + 1] = "", other[2 * DECIMAL_BYTES];
    float narrow = (float)value;
    host_decimal(powers, cell == WEIR_FLOAT ? (void *)&narrow : (void *)&value, cell, text);
    g_assert_cmpfloat(read_back(text, cell), ==, value);
    g_assert_nonnull(strchr(text, '.'));

    int digits = significant_digits(text);
    snprintf(other, sizeof other, "%.*g", digits - 1, value);
    if (digits > 1)
        g_assert_cmpfloat(read_back(other, cell), !=, value);
    /* Of the forms with that length, it is the nearest. */
    snprintf(other, sizeof other, "%.*g", digits, value);
    if (read_back(other, cell) == value)
        g_assert_true(strtold(other, NULL) == strtold(text, NULL));
}

static void test_random_bits(void) {
    Powers powers = {0};
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (int i = 0; i < RANDOM_NUMBERS; i++) {
        union {
            guint32 words[2];
            float narrow;
            double wide;
        } number = {{g_rand_int(generator), g_rand_int(generator)}};
        check_number(&powers, number.narrow, WEIR_FLOAT);
        check_number(&powers, number.wide, WEIR_DOUBLE);
    }
}

/* The gap between numbers changes at each of these, and they run from the least denormal to the largest number. */
static void test_powers_of_two(void) {
    Powers powers = {0};
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent <= DBL_MAX_EXP; exponent++) {
        double wide = ldexp(1, exponent);
        float narrow = ldexpf(1, exponent);
        check_number(&powers, wide, WEIR_DOUBLE);
        check_number(&powers, nextafter(wide, 0), WEIR_DOUBLE);
        check_number(&powers, narrow, WEIR_FLOAT);
        check_number(&powers, nextafterf(narrow, 0), WEIR_FLOAT);
    }
}

static void test_ints(void) {
    static const int32_t values[] = {0, 7, -10, INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        char text[DECIMAL_BYTES + 1] = "";
        host_decimal(NULL, &values[i], WEIR_INT, text);
        g_autofree char *expected = g_strdup_printf("%d", values[i]);
        g_assert_cmpstr(text, ==, expected);
    }
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/decimal/random-bits", test_random_bits);
    g_test_add_func("/decimal/powers-of-two", test_powers_of_two);
    g_test_add_func("/decimal/ints", test_ints);
    return g_test_run();
}
