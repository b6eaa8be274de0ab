/* samples.c: the host's vector conversions, against their definitions, for each type of sample and of cell. */
#include "host/samples.h"

#include <glib.h>
#include <math.h>

/* Every value of a 16-bit sample, and enough more to leave the last vector partly filled. */
enum { COUNT = 65536 + 7 };

typedef struct {
    const char *name;
    Sample sample;
    double least, most, centre, scale;
} Case;

static const Case cases[] = {
    {"/samples/u8", SAMPLE_U8, 0, 255, 127.5, 127.5},
    {"/samples/s8", SAMPLE_S8, -128, 127, 0, 128},
    {"/samples/u16", SAMPLE_U16, 0, 65535, 32767.5, 32767.5},
    {"/samples/s16", SAMPLE_S16, -32768, 32767, 0, 32768},
    {"/samples/s24", SAMPLE_S24, -0x1p23, 0x1p23 - 1, 0, 0x1p23},
    {"/samples/s32", SAMPLE_S32, -0x1p31, 0x1p31 - 1, 0, 0x1p31},
};

static int32_t nth_value(const Case *type, size_t index) {
    return (int32_t)floor(type->least + (type->most - type->least) * (double)index / (COUNT - 1));
}

static void check_round_trip(const Case *type, const uint8_t *samples, const void *cells, weir_cell cell) {
    size_t bytes = COUNT * host_sample_size(type->sample);
    g_autofree uint8_t *encoded = g_malloc(bytes);
    g_assert_cmpuint(host_encode(cells, cell, encoded, type->sample, COUNT), ==, 0);
    g_assert_cmpmem(encoded, bytes, samples, bytes);
}

static void check_values(const Case *type) {
    size_t size = host_sample_size(type->sample);
    g_autofree uint8_t *memory = g_malloc(1 + COUNT * size);
    uint8_t *samples = memory + 1; /* as after a header of odd length */
    for (size_t i = 0; i < COUNT; i++)
        memcpy(samples + i * size, &(int32_t){nth_value(type, i)}, size);
    g_autofree int32_t *ints = g_new(int32_t, COUNT);
    g_autofree float *floats = g_new(float, COUNT);
    g_autofree double *doubles = g_new(double, COUNT);
    host_decode(samples, type->sample, ints, WEIR_INT, COUNT);
    host_decode(samples, type->sample, floats, WEIR_FLOAT, COUNT);
    host_decode(samples, type->sample, doubles, WEIR_DOUBLE, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double expected = (nth_value(type, i) - type->centre) / type->scale;
        g_assert_cmpint(ints[i], ==, nth_value(type, i));
        g_assert_cmpfloat(floats[i], ==, (float)expected);
        g_assert_cmpfloat(doubles[i], ==, expected);
    }
    check_round_trip(type, samples, ints, WEIR_INT);
    check_round_trip(type, samples, doubles, WEIR_DOUBLE);
    if (type->sample != SAMPLE_S32)
        check_round_trip(type, samples, floats, WEIR_FLOAT);
}

static void check_clipping(const Case *type) {
    enum { KINDS = 5, LENGTH = 21 * KINDS };
    const float wild[KINDS] = {2, -2, INFINITY, -1e30F, NAN};
    const double tame[KINDS] = {type->most, type->least, type->most, type->least, ceil(type->centre)};
    float floats[LENGTH];
    int32_t samples[LENGTH], ints[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        floats[i] = wild[i % KINDS];
    g_assert_cmpuint(host_encode(floats, WEIR_FLOAT, samples, type->sample, LENGTH), ==, LENGTH);
    host_decode(samples, type->sample, ints, WEIR_INT, LENGTH);
    for (size_t i = 0; i < LENGTH; i++)
        g_assert_cmpfloat(ints[i], ==, tame[i % KINDS]);
}

static void test_type(const void *type) {
    check_values(type);
    check_clipping(type);
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_type);
    return g_test_run();
}
