/* raw_input.c: read plain samples, and bits packed eight to a byte. Uncompressed audio and SigMF come here too, once
 * their headers are read. */
#include "host/decoder.h"

#include <inttypes.h>
#include <limits.h>

typedef struct {
    Decoder base;
    RawLayout layout;
    uint64_t consumed; /* bytes */
} RawDecoder;

typedef struct {
    Decoder base;
    size_t offset; /* bits of the reader's next byte that are used already */
} BitDecoder;

static void check_ending(const RawDecoder *raw, size_t frame_size) {
    Reader *reader = raw->base.reader;
    uint64_t found = raw->consumed + (reader->end - reader->start), promised = raw->layout.bytes;
    uint64_t stray = (promised == UNKNOWN_LENGTH ? found : promised) % frame_size;
    if (promised != UNKNOWN_LENGTH && found < promised)
        host_reader_fail(reader, TRUNCATED_FRAMES, promised / frame_size, found / frame_size);
    else if (stray)
        host_reader_fail(reader, " is truncated: it ends %" PRIu64 " byte%s into an item of %zu bytes", stray,
                         host_plural(stray), frame_size);
}

static size_t convert_frames(const RawDecoder *raw, void *cells, size_t frame_size, size_t frames, bool wait) {
    Reader *reader = raw->base.reader;
    frames = host_min(frames, host_reader_fill(reader, frame_size, wait) / frame_size);
    size_t count = frames * (size_t)raw->base.channels;
    if (raw->layout.big_endian)
        host_swap_bytes(host_reader_bytes(reader), raw->layout.sample, count);
    host_decode(host_reader_bytes(reader), raw->layout.sample, cells, raw->base.cell, count);
    reader->start += frames * frame_size;
    return frames;
}

static size_t read_raw(Decoder *decoder, void *cells, size_t frames, bool wait) {
    RawDecoder *raw = (RawDecoder *)decoder;
    size_t frame_size = host_sample_size(raw->layout.sample) * (size_t)decoder->channels;
    frames = host_min(frames, (raw->layout.bytes - raw->consumed) / frame_size);
    bool native = raw->layout.sample == host_sample_of_cell(decoder->cell) && !raw->layout.big_endian;
    size_t count = 0;
    if (frames)
        count = native ? host_reader_take(decoder->reader, cells, frame_size, frames, wait)
                       : convert_frames(raw, cells, frame_size, frames, wait);
    raw->consumed += count * frame_size;
    if (!count && decoder->reader->ended)
        check_ending(raw, frame_size);
    return count;
}

Decoder *host_decode_raw(Reader *reader, weir_cell cell, RawLayout layout) {
    RawDecoder *raw = host_allocate(sizeof *raw);
    raw->base = (Decoder){.reader = reader, .cell = cell, .sample = layout.sample, .read = read_raw};
    raw->layout = layout;
    uint64_t bytes = layout.bytes == UNKNOWN_LENGTH ? reader->size : layout.bytes;
    raw->base.cells = bytes / host_sample_size(layout.sample);
    return &raw->base;
}

static uint64_t first_position(const RawDecoder *raw) {
    return host_reader_position(raw->base.reader) - raw->consumed;
}

bool host_raw_extent(const Decoder *decoder, Extent *extent) {
    const RawDecoder *raw = (const RawDecoder *)decoder;
    const Reader *reader = decoder->reader;
    if (decoder->read != read_raw || !reader->regular || reader->size < first_position(raw))
        return false;
    const uint64_t bytes = host_min(raw->layout.bytes, reader->size - first_position(raw));
    const uint64_t cells = bytes / host_sample_size(raw->layout.sample);
    *extent = (Extent){.descriptor = reader->descriptor,
                       .offset = reader->base + first_position(raw),
                       .cells = cells - cells % (uint64_t)decoder->channels,
                       .sample = raw->layout.sample,
                       .big_endian = raw->layout.big_endian,
                       .cell = decoder->cell,
                       .channels = decoder->channels};
    extent_identify(extent);
    return true;
}

void host_raw_seek(Decoder *decoder, uint64_t cell) {
    RawDecoder *raw = (RawDecoder *)decoder;
    const uint64_t first = first_position(raw);
    raw->consumed = cell * host_sample_size(raw->layout.sample);
    /* What has been read is no longer as the file has it, if its bytes were swapped. */
    decoder->reader->origin = UINT64_MAX;
    if (!host_reader_seek(decoder->reader, first + raw->consumed)) {
        host_reader_fail(decoder->reader, " cannot be read: it does not let weir seek");
        decoder->read = NULL;
    }
}

static size_t read_bits(Decoder *decoder, void *cells, size_t frames, bool wait) {
    BitDecoder *bits = (BitDecoder *)decoder;
    Reader *reader = decoder->reader;
    size_t width = (size_t)decoder->channels, first = bits->offset;
    size_t available = host_reader_fill(reader, (first + width + CHAR_BIT - 1) / CHAR_BIT, wait) * CHAR_BIT - first;
    frames = host_min(frames, available / width);
    /* Less than a byte left over is padding. */
    if (!frames && reader->ended && available >= CHAR_BIT)
        host_reader_fail(reader, " is truncated: it ends %zu bits into an item of %zu bits", available, width);
    const uint8_t *bytes = host_reader_bytes(reader);
    size_t end = first + frames * width;
    int32_t *out = cells;
    for (size_t i = first; i < end; i++)
        *out++ = bytes[i / CHAR_BIT] >> (CHAR_BIT - 1 - i % CHAR_BIT) & 1;
    reader->start += end / CHAR_BIT;
    bits->offset = end % CHAR_BIT;
    return frames;
}

Decoder *host_decode_bits(Reader *reader) {
    BitDecoder *bits = host_allocate(sizeof *bits);
    bits->base = (Decoder){.reader = reader, .cell = WEIR_INT, .cells = reader->size * CHAR_BIT, .read = read_bits};
    return &bits->base;
}
