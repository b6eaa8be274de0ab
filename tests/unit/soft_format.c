/* The runtime's printf, built for the host and compared with the host's own. */
#include "tta/format.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

enum { TRIALS = 20000 };

static void append(Printer *printer, const char *text, size_t size) {
    g_string_append_len(printer->target, text, (gssize)size);
}

static void check(const char *format, ...) {
    g_autoptr(GString) got = g_string_new("");
    va_list values;
    va_start(values, format);
    int count = __weir_format(&(Printer){.put = append, .target = got}, format, values);
    va_end(values);
    va_start(values, format);
    g_autofree char *wanted = g_strdup_vprintf(format, values);
    va_end(values);
    if (!g_str_equal(got->str, wanted) || count != (int)got->len)
        g_error("%s gives '%s' and %d, not '%s'", format, got->str, count, wanted);
}

static char *random_format(GRand *random, const char *flags, const char *length, char letter) {
    GString *format = g_string_new("<%");
    for (; *flags; flags++)
        if (g_rand_int(random) % 4 == 0)
            g_string_append_c(format, *flags);
    if (g_rand_boolean(random))
        g_string_append_printf(format, "%u", 1 + g_rand_int(random) % 30);
    if (g_rand_boolean(random))
        g_string_append_printf(format, ".%u", g_rand_int(random) % (g_rand_int(random) % 20 ? 18 : 1200));
    g_string_append_printf(format, "%s%c>", length, letter);
    return g_string_free(format, FALSE);
}

static uint64_t random_bits(GRand *random) {
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static void test_integers(void) {
    static const char *const lengths[] = {"hh", "h", "", "ll", "j"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autofree char *format = random_format(random, FORMAT_FLAGS, lengths[trial % 5], "diuoxX"[trial % 6]);
        int64_t value = (int64_t)random_bits(random) >> g_rand_int(random) % 64;
        if (trial % 5 < 3)
            check(format, (int)value);
        else
            check(format, value);
    }
    check("%lld %llu %llo %d", INT64_MIN, UINT64_MAX, UINT64_MAX, INT32_MIN);
}

static double random_double(GRand *random) {
    union {
        uint64_t bits;
        double real;
    } any = {random_bits(random)};
    double small = g_rand_int_range(random, -2000, 2000);
    double choices[] = {any.real,
                        small / 8,
                        small / 1000,
                        pow(10, small / 100),
                        1 - pow(10, -fabs(small) / 100),
                        ldexp(any.real, -1500),
                        ldexp(small, -1080),
                        small / 0.0,
                        0};
    return choices[g_rand_int(random) % G_N_ELEMENTS(choices)];
}

static void test_floats(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autofree char *format = random_format(random, FORMAT_FLAGS, "", "feEgGaAF"[trial % 8]);
        check(format, random_double(random));
    }
    check("%.1100f %.800e %f %.0f %.0f", 0x1.fffffffffffffp-1022, 0x0.fffffffffffffp-1022, 0x1.fffffffffffffp1023, 0.5,
          2.5);
    check("%g %g %g %g %5f %F", 999999.5, 0.0001, 0.00009999996, -0.0, NAN, NAN);
}

static void test_text(void) {
    check("%s|%8s|%-8s|%.2s|%c|%3c|%%|%ls|%lc", "one", "two", "three", "four", 'x', 'y', L"wide", L'z');
    check("%*d|%*d|%.*d|%.*d|%.*s", 5, 1, -5, 2, 3, 4, -1, 5, 2, (char[]){'a', 'b'});
    check("%p", (void *)0x1234);
    int count = -1;
    check("four%n", &count);
    g_assert_cmpint(count, ==, 4);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/format/integers", test_integers);
    g_test_add_func("/format/floats", test_floats);
    g_test_add_func("/format/text", test_text);
    return g_test_run();
}
