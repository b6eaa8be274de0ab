/* samples.h: the ways that a file stores one number, and conversion between them and a program's cells. */
#ifndef WEIR_HOST_SAMPLES_H
#define WEIR_HOST_SAMPLES_H

#include "program.h"

/* X(id, bytes, least, most, name in SigMF). Floats have no range. */
#define SAMPLE_TYPES(X)                                                                                                \
    X(SAMPLE_U8, 1, 0, UINT8_MAX, "u8")                                                                                \
    X(SAMPLE_S8, 1, INT8_MIN, INT8_MAX, "i8")                                                                          \
    X(SAMPLE_U16, 2, 0, UINT16_MAX, "u16")                                                                             \
    X(SAMPLE_S16, 2, INT16_MIN, INT16_MAX, "i16")                                                                      \
    X(SAMPLE_S24, 3, -8388608, 8388607, NULL)                                                                          \
    X(SAMPLE_U32, 4, 0, UINT32_MAX, "u32")                                                                             \
    X(SAMPLE_S32, 4, INT32_MIN, INT32_MAX, "i32")                                                                      \
    X(SAMPLE_F32, 4, 0, 0, "f32")                                                                                      \
    X(SAMPLE_F64, 8, 0, 0, "f64")

#define SAMPLE_ID(id, ...) id,
typedef enum { SAMPLE_UNSPECIFIED, SAMPLE_TYPES(SAMPLE_ID) SAMPLE_COUNT } Sample;
#undef SAMPLE_ID

size_t host_sample_size(Sample sample);
bool host_sample_is_float(Sample sample);
/* NULL if SigMF has no such type. */
const char *host_sample_sigmf_name(Sample sample);
/* The sample with the same bytes as a cell. */
Sample host_sample_of_cell(weir_cell cell);

/* Integer samples are scaled to and from -1..1 for floating-point cells, and keep their values for int cells. */
void host_decode(const void *samples, Sample sample, void *cells, weir_cell cell, size_t count);
/* Rounds to nearest. Returns how many were out of range or NaN. `count` is under 2^32. */
size_t host_encode(const void *cells, weir_cell cell, void *samples, Sample sample, size_t count);
void host_swap_bytes(void *samples, Sample sample, size_t count);
/* Copies `count` pieces of `size` bytes that lie the given steps apart: one channel into or out of frames. */
void host_copy_strided(void *to, size_t to_step, const void *from, size_t from_step, size_t size, size_t count);

bool host_has_nan(const void *cells, weir_cell cell, size_t count);
/* Gives each NaN a positive sign and no payload. */
void host_make_nans_plain(void *cells, weir_cell cell, size_t count);

#endif
