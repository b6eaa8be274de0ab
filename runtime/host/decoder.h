/* decoder.h: what every input format provides: frames of cells, and what its header says about them. */
#ifndef WEIR_HOST_DECODER_H
#define WEIR_HOST_DECODER_H

#include "host/extent.h"
#include "host/reader.h"

#include <inttypes.h>

typedef struct Decoder Decoder;

/* The first member of each format's own struct. */
struct Decoder {
    Reader *reader;
    weir_cell cell;
    int channels;   /* cells a frame. If the format leaves it 0, the source sets it before the first read */
    bool iq;        /* the channels are I/Q pairs */
    double rate;    /* frames a second, or 0 */
    Sample sample;  /* as stored, if that is known */
    uint64_t cells; /* in the whole input, or 0 if that is not known */
    /* Returns at most `frames`, and 0 only if there is nothing now or ever. Failures are left in the reader. */
    size_t (*read)(Decoder *decoder, void *cells, size_t frames, bool wait);
    void (*close)(Decoder *decoder); /* may be NULL */
};

#define UNKNOWN_LENGTH UINT64_MAX
#define TRUNCATED_FRAMES " is truncated: its header promises %" PRIu64 " frames, but it holds %" PRIu64

typedef struct {
    Sample sample;
    bool big_endian;
    uint64_t bytes; /* as promised by a header, or UNKNOWN_LENGTH to read to the end */
} RawLayout;

/* None of these owns the reader. One that fails returns NULL and leaves the cause in the reader. */
Decoder *host_decode_raw(Reader *reader, weir_cell cell, RawLayout layout);
Decoder *host_decode_bits(Reader *reader);
Decoder *host_decode_text(Reader *reader, const weir_port *port, const weir_host_options *options);
Decoder *host_decode_audio(Reader *reader, weir_cell cell);

/* False unless the decoder reads plain samples from a regular file. The other call needs such a decoder. */
bool host_raw_extent(const Decoder *decoder, Extent *extent);
void host_raw_seek(Decoder *decoder, uint64_t cell);

/* Whether the input starts as an audio file does. It waits for more bytes only while those so far leave that open. */
bool host_looks_like_audio(Reader *reader, bool wait);

#endif
