/* raw_output.c: write plain samples, and bits packed eight to a byte with the first in the high bit. */
#include "host/encoder.h"

#include <limits.h>

enum { PIECE_CELLS = 4096 };

typedef struct {
    Encoder base;
    Sample sample;
} RawEncoder;

typedef struct {
    Encoder base;
    unsigned bits;
    int count;
} BitEncoder;

static void write_raw(Encoder *encoder, const void *cells, weir_cell cell, size_t count) {
    Sample sample = ((RawEncoder *)encoder)->sample;
    size_t size = host_sample_size(sample);
    if (sample == host_sample_of_cell(cell)) {
        host_writer_put(encoder->writer, cells, count * size);
        return;
    }
    for (size_t done = 0, piece = 0; done < count; done += piece) {
        piece = host_min(count - done, PIECE_CELLS);
        uint8_t *room = host_writer_reserve(encoder->writer, piece * size);
        encoder->clipped += host_encode((const char *)cells + done * host_cell_size(cell), cell, room, sample, piece);
        encoder->writer->used += piece * size;
    }
}

Encoder *host_encode_raw(Writer *writer, Sample sample) {
    RawEncoder *raw = host_allocate(sizeof *raw);
    *raw = (RawEncoder){{.writer = writer, .write = write_raw}, sample};
    return &raw->base;
}

static void write_bits(Encoder *encoder, const void *cells, weir_cell cell, size_t count) {
    (void)cell;
    BitEncoder *packer = (BitEncoder *)encoder;
    unsigned bits = packer->bits;
    int held = packer->count;
    for (size_t i = 0; i < count; i++) {
        bits = bits << 1 | (((const int32_t *)cells)[i] != 0);
        held = (held + 1) % CHAR_BIT;
        if (!held)
            host_writer_put_byte(encoder->writer, bits);
    }
    packer->bits = bits;
    packer->count = held;
}

static void finish_bits(Encoder *encoder) {
    const BitEncoder *packer = (BitEncoder *)encoder;
    if (packer->count)
        host_writer_put_byte(encoder->writer, packer->bits << (CHAR_BIT - packer->count));
}

Encoder *host_encode_bits(Writer *writer) {
    BitEncoder *packer = host_allocate(sizeof *packer);
    packer->base = (Encoder){.writer = writer, .write = write_bits, .finish = finish_bits};
    return &packer->base;
}
