/* encoder.h: what every output format provides: it takes cells, in pieces that need not be whole frames. */
#ifndef WEIR_HOST_ENCODER_H
#define WEIR_HOST_ENCODER_H

#include "host/format.h"
#include "host/writer.h"

/* What is known of an output before it is written. */
typedef struct {
    weir_cell cell;
    weir_item_kind kind;
    int channels;            /* cells a frame */
    bool iq;                 /* the channels are I/Q pairs */
    double rate;             /* frames a second, or 0 */
    const char *rate_advice; /* why the rate is not known, and how to give it */
    Sample input_sample;     /* the range that integers came in with, if that is known */
} Signal;

typedef struct Encoder Encoder;

/* The first member of each format's own struct. Failures are left in the writer. */
struct Encoder {
    Writer *writer;
    uint64_t clipped;
    /* The type of cell may change from call to call, as prints do. */
    void (*write)(Encoder *encoder, const void *cells, weir_cell cell, size_t count);
    void (*finish)(Encoder *encoder); /* may be NULL */
};

Encoder *host_encode_raw(Writer *writer, Sample sample);
Encoder *host_encode_bits(Writer *writer);
Encoder *host_encode_text(Writer *writer, char separator, const Signal *signal);
/* Returns an exit status. */
int host_encode_audio(Writer *writer, Format format, const Signal *signal, Encoder **encoder);

#endif
