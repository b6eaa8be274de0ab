/* samples.c: convert between stored samples and cells at vector speed.
 *
 * The loops are written over any types. They are inlined for each pair with the types as constants, which leaves the
 * compiler a branch-free loop to vectorise. The general one works in double precision, which holds every sample
 * exactly. Where a float is enough, as for radio and most audio, twice as many fit in a vector. */
#include "host/samples.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw samples are copied as little-endian bytes");

#define SPECIALISED static inline __attribute__((always_inline))
/* The loader chooses among clones before ThreadSanitizer has started. */
#if defined(__x86_64__) && !__has_feature(thread_sanitizer)
#define VECTORISED static __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORISED static
#endif

static const struct {
    size_t size;
    double least, most;
    const char *sigmf_name;
} types[SAMPLE_COUNT] = {
#define SAMPLE_ROW(id, ...) [id] = {__VA_ARGS__},
    SAMPLE_TYPES(SAMPLE_ROW)
#undef SAMPLE_ROW
};

size_t host_sample_size(Sample sample) {
    return types[sample].size;
}

bool host_sample_is_float(Sample sample) {
    return sample == SAMPLE_F32 || sample == SAMPLE_F64;
}

const char *host_sample_sigmf_name(Sample sample) {
    return types[sample].sigmf_name;
}

Sample host_sample_of_cell(weir_cell cell) {
    if (cell == WEIR_INT)
        return SAMPLE_S32;
    return cell == WEIR_FLOAT ? SAMPLE_F32 : SAMPLE_F64;
}

/* What stands for 0.0 and how far from it 1.0 lies: 127.5 and 127.5 for u8, 0 and 32768 for s16. */
SPECIALISED double centre(Sample sample) {
    return types[sample].least < 0 ? 0 : types[sample].most / 2;
}

SPECIALISED double full_scale(Sample sample) {
    return centre(sample) - types[sample].least;
}

/* Samples in a file need not be aligned. */
#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))
#define STORE(type, bytes, value) memcpy(bytes, &(type){(type)(value)}, sizeof(type))

SPECIALISED double load(const uint8_t *bytes, Sample sample) {
    switch (sample) {
    case SAMPLE_U8:
        return bytes[0];
    case SAMPLE_S8:
        return (int8_t)bytes[0];
    case SAMPLE_U16:
        return LOAD(uint16_t, bytes);
    case SAMPLE_S16:
        return LOAD(int16_t, bytes);
    case SAMPLE_S24:
        return bytes[0] + bytes[1] * 256 + (int8_t)bytes[2] * 65536;
    case SAMPLE_U32:
        return LOAD(uint32_t, bytes);
    case SAMPLE_S32:
        return LOAD(int32_t, bytes);
    case SAMPLE_F32:
        return LOAD(float, bytes);
    default:
        return LOAD(double, bytes);
    }
}

SPECIALISED void store(uint8_t *bytes, Sample sample, double value) {
    if (sample == SAMPLE_F32)
        STORE(float, bytes, value);
    else if (sample == SAMPLE_F64)
        STORE(double, bytes, value);
    else if (sample == SAMPLE_U32)
        STORE(uint32_t, bytes, value);
    else
        memcpy(bytes, &(int32_t){(int32_t)value}, types[sample].size);
}

/* `stored` is the file's side, whose range sets the scale. NaN becomes silence. */
SPECIALISED size_t convert(const uint8_t *restrict in, Sample from, uint8_t *restrict out, Sample to, Sample stored,
                           size_t count) {
    bool scaled = !host_sample_is_float(stored) && host_sample_is_float(from == stored ? to : from);
    size_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        double value = load(in + i * types[from].size, from);
        if (scaled && to == stored)
            value = value * full_scale(stored) + centre(stored);
        else if (scaled)
            value = (value - centre(stored)) / full_scale(stored);
        if (!host_sample_is_float(to)) {
            double rounded = rint(value);
            value = isnan(rounded) ? ceil(centre(to)) : rounded;
            value = value < types[to].least ? types[to].least : value;
            value = value > types[to].most ? types[to].most : value;
            clipped += value != rounded;
        }
        store(out + i * types[to].size, to, value);
    }
    return clipped;
}

SPECIALISED void decode_floats(const uint8_t *restrict in, Sample stored, float *restrict out, size_t count) {
    /* Dividing by 127.5 is slow, and one product would be off in the last bit. With the reciprocal in two parts, the
     * first of which multiplies exactly, the sum is the rounded quotient. */
    float high = stored == SAMPLE_U8 ? 0x1.01p-7F : (float)(1 / full_scale(stored));
    float low = (float)(1 / full_scale(stored) - high);
    for (size_t i = 0; i < count; i++) {
        float value = (float)load(in + i * types[stored].size, stored) - (float)centre(stored);
        out[i] = stored == SAMPLE_U8 ? value * high + value * low : value * high;
    }
}

SPECIALISED size_t encode_floats(const float *restrict in, uint8_t *restrict out, Sample stored, size_t count) {
    float least = (float)types[stored].least, most = (float)types[stored].most;
    uint32_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        float rounded = rintf(in[i] * (float)full_scale(stored) + (float)centre(stored));
        float value = isnan(rounded) ? (float)ceil(centre(stored)) : rounded;
        value = value > least ? value : least;
        value = value < most ? value : most;
        clipped += value != rounded;
        store(out + i * types[stored].size, stored, value);
    }
    return clipped;
}

SPECIALISED void widen(const uint8_t *restrict in, Sample stored, int32_t *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (int32_t)load(in + i * types[stored].size, stored);
}

SPECIALISED size_t convert_cells(const void *in, void *out, Sample stored, Sample cell, bool encodes, size_t count) {
    bool narrow = types[stored].size < sizeof(float), in_floats = narrow && cell == SAMPLE_F32 && stored != SAMPLE_U16;
    if (encodes)
        return in_floats ? encode_floats(in, out, stored, count) : convert(in, cell, out, stored, stored, count);
    if (in_floats || (cell == SAMPLE_F32 && stored == SAMPLE_S32))
        decode_floats(in, stored, out, count);
    else if (narrow && cell == SAMPLE_S32)
        widen(in, stored, out, count);
    else
        convert(in, stored, out, cell, stored, count);
    return 0;
}

SPECIALISED size_t for_each_cell(const void *in, void *out, Sample stored, weir_cell cell, bool encodes, size_t count) {
    if (cell == WEIR_INT)
        return convert_cells(in, out, stored, SAMPLE_S32, encodes, count);
    if (cell == WEIR_FLOAT)
        return convert_cells(in, out, stored, SAMPLE_F32, encodes, count);
    return convert_cells(in, out, stored, SAMPLE_F64, encodes, count);
}

VECTORISED size_t transcode(const void *in, void *out, Sample stored, weir_cell cell, bool encodes, size_t count) {
    if (stored == host_sample_of_cell(cell)) {
        memcpy(out, in, count * types[stored].size);
        return 0;
    }
    switch (stored) {
#define SAMPLE_CASE(id, ...)                                                                                           \
    case id:                                                                                                           \
        return for_each_cell(in, out, id, cell, encodes, count);
        SAMPLE_TYPES(SAMPLE_CASE)
#undef SAMPLE_CASE
    default:
        return 0;
    }
}

void host_decode(const void *samples, Sample sample, void *cells, weir_cell cell, size_t count) {
    transcode(samples, cells, sample, cell, false, count);
}

size_t host_encode(const void *cells, weir_cell cell, void *samples, Sample sample, size_t count) {
    return transcode(cells, samples, sample, cell, true, count);
}

void host_swap_bytes(void *samples, Sample sample, size_t count) {
    size_t size = types[sample].size;
    for (uint8_t *bytes = samples; count--; bytes += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t first = bytes[i];
            bytes[i] = bytes[size - 1 - i];
            bytes[size - 1 - i] = first;
        }
    }
}

SPECIALISED void copy_pieces(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, size_t size,
                             size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

void host_copy_strided(void *to, size_t to_step, const void *from, size_t from_step, size_t size, size_t count) {
    if (size == sizeof(float))
        copy_pieces(to, to_step, from, from_step, sizeof(float), count);
    else if (size == sizeof(double))
        copy_pieces(to, to_step, from, from_step, sizeof(double), count);
    else
        copy_pieces(to, to_step, from, from_step, size, count);
}

VECTORISED bool has_nan(const void *cells, weir_cell cell, size_t count) {
    int found = 0;
    if (cell == WEIR_FLOAT) {
        for (size_t i = 0; i < count; i++)
            found |= isnan(((const float *)cells)[i]);
    } else if (cell == WEIR_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            found |= isnan(((const double *)cells)[i]);
    }
    return found;
}

bool host_has_nan(const void *cells, weir_cell cell, size_t count) {
    return has_nan(cells, cell, count);
}

void host_make_nans_plain(void *cells, weir_cell cell, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (cell == WEIR_FLOAT && isnan(((float *)cells)[i]))
            ((float *)cells)[i] = NAN;
        else if (cell == WEIR_DOUBLE && isnan(((double *)cells)[i]))
            ((double *)cells)[i] = NAN;
    }
}
