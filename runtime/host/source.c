/* source.c: choose the decoder for an input, and fit its frames to the items of the port.
 *
 * Where a frame is one item the decoder writes straight into the program's buffer. Otherwise frames pass through a
 * block, from which they are dealt out, mixed down or taken sample by sample. */
#include "host/source.h"

#include "host/format.h"
#include "host/sigmf.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCK_CELLS = 1 << 16 };

static Decoder *decode_raw_format(const weir_source *source, Format format, int channels) {
    const weir_port *port = source->port;
    Sample sample = format.sample ? format.sample : host_sample_of_cell(port->cell);
    Decoder *decoder = port->kind == WEIR_BIT && !format.sample
                           ? host_decode_bits(source->reader)
                           : host_decode_raw(source->reader, port->cell, (RawLayout){sample, false, UNKNOWN_LENGTH});
    decoder->iq = format.iq;
    decoder->channels = !channels && format.iq && port->width % 2 ? 2 : channels;
    return decoder;
}

static int check_terminal(const Reader *reader, Format format) {
    if (!reader->terminal)
        return WEIR_EXIT_OK;
    if (format.kind != FORMAT_TEXT)
        return host_usage_error("the program needs input, and %s is a terminal; give -i FILE, pipe something in, or "
                                "give --in-format text to type numbers",
                                reader->name);
    host_note("type numbers, an item to a line, and Ctrl-D to end");
    return WEIR_EXIT_OK;
}

static int open_decoder(weir_source *source, Files *files, const char *path, Format format,
                        const weir_host_options *options) {
    weir_cell cell = source->port->cell;
    if (format.kind == FORMAT_SIGMF) {
        source->decoder = host_decode_sigmf(files, path, cell, &source->reader);
        return WEIR_EXIT_OK;
    }
    source->reader = host_reader_open(files, path);
    if (!source->reader)
        return WEIR_EXIT_FAILURE;
    if (check_terminal(source->reader, format))
        return WEIR_EXIT_USAGE;
    bool wait = !options->limited || options->limit;
    if (format.kind == FORMAT_AUDIO || (!format.kind && host_looks_like_audio(source->reader, wait)))
        source->decoder = host_decode_audio(source->reader, cell);
    else if (format.kind == FORMAT_TEXT)
        source->decoder = host_decode_text(source->reader, source->port, options);
    else
        source->decoder = decode_raw_format(source, format, options->in_channels);
    return WEIR_EXIT_OK;
}

/* Tells from how the program takes its input. AUTO if that leaves it open. */
static weir_channel_mode infer_mode(const weir_port *port, const Decoder *decoder) {
    int64_t lanes = decoder->channels / port->width;
    bool single = port->width == 1 || (port->width == 2 && port->kind == WEIR_COMPLEX && decoder->iq);
    if (port->role != WEIR_PORT_TOP || !single || decoder->channels % port->width)
        return WEIR_CHANNELS_AUTO;
    bool takes_pairs = decoder->iq && decoder->channels == 2;
    if (port->group == lanes && (port->dealt || takes_pairs))
        return WEIR_CHANNELS_INTERLEAVED;
    return port->group % lanes ? WEIR_CHANNELS_EACH : WEIR_CHANNELS_AUTO;
}

static int refuse_channels(const weir_source *source) {
    const weir_port *port = source->port;
    int channels = source->decoder->channels;
    const char *name = source->reader->name;
    if (channels % port->width)
        return host_usage_error("%s has %d channel%s, but a %s item needs %d; --channels interleaved fills each item "
                                "with consecutive samples",
                                name, channels, host_plural((uint64_t)channels), port->item_name, port->width);
    if (port->role != WEIR_PORT_TOP)
        return host_usage_error("%s has %d channels, but the FileReader at %s reads %s items; give --channels "
                                "interleaved|mix",
                                name, channels, port->position, port->item_name);
    return host_usage_error("%s has %d channels, and the program, which takes %" PRId64 " %s item%s at a time, may or "
                            "may not expect them interleaved; give --channels each|interleaved|mix",
                            name, channels, port->group, port->item_name, host_plural((uint64_t)port->group));
}

static int choose_mode(weir_source *source, weir_channel_mode asked) {
    const weir_port *port = source->port;
    int channels = source->decoder->channels;
    source->mode = asked ? asked : infer_mode(port, source->decoder);
    if (!source->mode || (source->mode != WEIR_CHANNELS_INTERLEAVED && channels % port->width) ||
        (source->mode == WEIR_CHANNELS_EACH && port->role != WEIR_PORT_TOP))
        return refuse_channels(source);
    if (source->mode == WEIR_CHANNELS_EACH)
        source->lanes = channels / port->width;
    source->block_frames = host_min(BLOCK_FRAMES, MOST_BLOCK_CELLS / (size_t)channels + 1);
    size_t cells = source->block_frames * (size_t)channels + (size_t)port->width;
    source->block = host_allocate(cells * host_cell_size(port->cell));
    return WEIR_EXIT_OK;
}

static int fit_to_port(weir_source *source, const weir_host_options *options) {
    Decoder *decoder = source->decoder;
    int width = source->port->width;
    if (!decoder->channels)
        decoder->channels = width;
    if (options->in_channels && options->in_channels != decoder->channels && decoder->sample)
        return host_usage_error("--in-channels is %d, but %s says that it has %d", options->in_channels,
                                source->reader->name, decoder->channels);
    if (decoder->channels != width && choose_mode(source, options->channels))
        return WEIR_EXIT_USAGE;
    source->rate = options->rate > 0 ? options->rate : decoder->rate;
    if (source->mode == WEIR_CHANNELS_INTERLEAVED)
        source->rate *= (double)decoder->channels / width;
    source->items = decoder->cells / (uint64_t)(source->mode == WEIR_CHANNELS_MIX ? decoder->channels : width);
    return WEIR_EXIT_OK;
}

static int prepare(weir_source *source, Files *files, const weir_host_options *options) {
    const weir_port *port = source->port;
    bool top = port->role == WEIR_PORT_TOP;
    Format format = host_format_of_file_port(port->path);
    int status = top ? host_format_choose(options->in_format, options->input, false, &format) : WEIR_EXIT_OK;
    if (!status)
        status = open_decoder(source, files, top ? options->input : port->path, format, options);
    if (status || source->decoder)
        return status ? status : fit_to_port(source, options);
    if (source->reader && source->reader->failure)
        host_error("%s", source->reader->failure);
    return WEIR_EXIT_FAILURE;
}

int host_source_open(Files *files, const weir_port *port, const weir_host_options *options, weir_source **source) {
    *source = host_allocate(sizeof **source);
    **source = (weir_source){.port = port, .lanes = 1};
    int status = prepare(*source, files, options);
    if (status) {
        host_source_free(*source);
        *source = NULL;
    }
    return status;
}

void host_source_free(weir_source *source) {
    if (!source)
        return;
    if (source->decoder && source->decoder->close)
        source->decoder->close(source->decoder);
    if (source->reader)
        host_reader_free(source->reader);
    free(source->decoder);
    free(source->block);
    free(source);
}

/* A program may rely on a bit being 0 or 1. Returns the frames before the first that breaks this. */
static size_t sound_bit_frames(const weir_source *source, const int32_t *cells, size_t frames) {
    size_t channels = (size_t)source->decoder->channels;
    for (size_t i = 0; i < frames * channels; i++) {
        if (cells[i] & ~1) {
            host_reader_fail(source->reader, " holds the value %d, but a %s item takes only 0 or 1", cells[i],
                             source->port->item_name);
            source->decoder->read = NULL;
            return i / channels;
        }
    }
    return frames;
}

static bool takes_bits(const weir_source *source) {
    return source->port->kind == WEIR_BIT || source->port->kind == WEIR_BOOLEAN;
}

bool host_source_extent(const weir_source *source, Extent *extent) {
    const bool in_order = source->mode == WEIR_CHANNELS_AUTO || source->mode == WEIR_CHANNELS_INTERLEAVED;
    return in_order && !takes_bits(source) && host_raw_extent(source->decoder, extent);
}

void host_source_seek(weir_source *source, uint64_t item) {
    source->start = source->end = 0;
    host_raw_seek(source->decoder, item * (uint64_t)source->port->width);
}

static size_t decode(const weir_source *source, void *cells, size_t frames, bool wait) {
    Decoder *decoder = source->decoder;
    size_t count = decoder->read ? decoder->read(decoder, cells, frames, wait) : 0;
    return takes_bits(source) ? sound_bit_frames(source, cells, count) : count;
}

size_t host_source_next_block(weir_source *source, bool wait) {
    return decode(source, source->block, source->block_frames, wait);
}

void host_source_copy_lane(const weir_source *source, int lane, size_t first, size_t count, void *cells) {
    size_t size = host_item_size(source->port), stride = size * (size_t)source->lanes;
    host_copy_strided(cells, size, source->block + first * stride + (size_t)lane * size, stride, size, count);
}

static double cell_value(const void *cells, weir_cell cell, size_t index) {
    if (cell == WEIR_INT)
        return ((const int32_t *)cells)[index];
    return cell == WEIR_FLOAT ? ((const float *)cells)[index] : ((const double *)cells)[index];
}

static size_t read_mixed(weir_source *source, void *cells, size_t items, bool wait) {
    weir_cell cell = source->port->cell;
    size_t width = (size_t)source->port->width, channels = (size_t)source->decoder->channels, parts = channels / width;
    items = decode(source, source->block, host_min(items, source->block_frames), wait);
    for (size_t done = 0, count = 0; done < items * width; done += count) {
        double means[BLOCK_FRAMES];
        count = host_min(items * width - done, BLOCK_FRAMES);
        for (size_t i = 0; i < count; i++) {
            size_t first = (done + i) / width * channels + (done + i) % width;
            double sum = 0;
            for (size_t part = 0; part < parts; part++)
                sum += cell_value(source->block, cell, first + part * width);
            means[i] = sum / (double)parts;
        }
        host_decode(means, SAMPLE_F64, (uint8_t *)cells + done * host_cell_size(cell), cell, count);
    }
    return items;
}

static size_t read_interleaved(weir_source *source, void *cells, size_t items, bool wait) {
    size_t width = (size_t)source->port->width, size = host_cell_size(source->port->cell);
    size_t channels = (size_t)source->decoder->channels;
    /* Whole frames that are whole items need no stop in the block. */
    if (source->start == source->end && channels % width == 0 && items * width >= channels)
        return decode(source, cells, items * width / channels, wait) * (channels / width);
    while (source->end - source->start < width) {
        source->end -= source->start;
        memmove(source->block, source->block + source->start * size, source->end * size);
        source->start = 0;
        size_t frames = decode(source, source->block + source->end * size, source->block_frames, wait);
        if (!frames && source->end && (wait || source->reader->regular))
            host_reader_fail(source->reader, " is truncated: its last item has %zu of %zu numbers", source->end, width);
        if (!frames)
            return 0;
        source->end += frames * channels;
    }
    items = host_min(items, (source->end - source->start) / width);
    memcpy(cells, source->block + source->start * size, items * width * size);
    source->start += items * width;
    return items;
}

static size_t read_some(weir_source *source, void *cells, size_t items, bool wait) {
    switch (source->mode) {
    case WEIR_CHANNELS_INTERLEAVED:
        return read_interleaved(source, cells, items, wait);
    case WEIR_CHANNELS_MIX:
        return read_mixed(source, cells, items, wait);
    case WEIR_CHANNELS_EACH:
        items = decode(source, source->block, host_min(items, source->block_frames), wait);
        host_source_copy_lane(source, 0, 0, items, cells);
        return items;
    default:
        return decode(source, cells, items, wait);
    }
}

size_t weir_source_read(weir_source *source, void *cells, size_t items, bool wait) {
    size_t done = 0;
    for (size_t count = 1; count && done < items; done += count)
        count = read_some(source, (uint8_t *)cells + done * host_item_size(source->port), items - done, wait && !done);
    return done;
}

weir_source *weir_source_open(const weir_port *port, const weir_host_options *options) {
    Files files = {0};
    weir_source *source = NULL;
    host_source_open(&files, port, options, &source);
    host_claims_free(&files);
    return source;
}

bool weir_source_close(weir_source *source) {
    bool sound = !source->reader->failure;
    if (!sound)
        host_error("%s", source->reader->failure);
    host_source_free(source);
    return sound;
}
