/* audio_input.c: read audio files through libsndfile, from files and pipes alike.
 *
 * libsndfile sees the input through our reader, whose buffer lets it step back over a header on a pipe. For plain PCM
 * and floats it reads only the header: the raw decoder then takes the samples, since it can do so without blocking. */
#include "host/decoder.h"

#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

/* A decoder cannot be asked what it has ready, so on a pipe it is asked for little at a time. */
enum { LIVE_FRAMES = 256, INT_BITS = 32 };

typedef struct {
    Decoder base;
    SNDFILE *file;
    SF_INFO info;
    sf_count_t length, position; /* as libsndfile is told; the position may lie where the reader cannot go */
    bool short_reads;            /* the codec takes whatever bytes have arrived */
    bool starved;                /* it has asked for bytes beyond the end of the input */
    uint64_t promised, consumed; /* frames */
} AudioDecoder;

/* After the first byte, '.' is any byte. */
static const char *const signatures[] = {
    "RIFF....WAVE", "RIFX....WAVE", "RF64....WAVE", "FORM....AIF", "riff.\x91\xCF\x11", "fLaC...\x22",
    "OggS.\x02",    "caff....desc", ".snd",         "ID3\x03",     "ID3\x04",
};

static bool starts_with(Reader *reader, const char *signature, bool wait) {
    for (size_t i = 0; signature[i]; i++) {
        if (host_reader_fill(reader, i + 1, wait) <= i)
            return false;
        bool any = i && signature[i] == '.';
        if (!any && host_reader_bytes(reader)[i] != (uint8_t)signature[i])
            return false;
    }
    return true;
}

bool host_looks_like_audio(Reader *reader, bool wait) {
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (starts_with(reader, signatures[i], wait))
            return true;
    return false;
}

static sf_count_t on_length(void *context) {
    return ((AudioDecoder *)context)->length;
}

static sf_count_t on_tell(void *context) {
    return ((AudioDecoder *)context)->position;
}

static sf_count_t on_seek(sf_count_t offset, int whence, void *context) {
    AudioDecoder *audio = context;
    if (whence == SEEK_END && audio->length == SF_COUNT_MAX)
        return -1;
    sf_count_t from = whence == SEEK_END ? audio->length : audio->position;
    audio->position = (sf_count_t)((whence == SEEK_SET ? 0 : (uint64_t)from) + (uint64_t)offset);
    return audio->position;
}

/* Where the reader cannot go there seems to be nothing, so a look for chunks after the samples finds none. */
static sf_count_t on_read(void *into, sf_count_t size, void *context) {
    AudioDecoder *audio = context;
    Reader *reader = audio->base.reader;
    if (size <= 0 || !host_reader_seek(reader, (uint64_t)audio->position))
        return 0;
    size_t count = host_min((size_t)size, host_reader_fill(reader, audio->short_reads ? 1 : (size_t)size, true));
    memcpy(into, host_reader_bytes(reader), count);
    reader->start += count;
    audio->starved = count < (size_t)size;
    audio->position += (sf_count_t)count;
    return (sf_count_t)count;
}

static bool open_file(AudioDecoder *audio, sf_count_t length) {
    SF_VIRTUAL_IO calls = {.get_filelen = on_length, .seek = on_seek, .read = on_read, .tell = on_tell};
    audio->info = (SF_INFO){0};
    audio->length = length;
    audio->position = 0;
    audio->file = sf_open_virtual(&calls, SFM_READ, &audio->info, audio);
    return audio->file != NULL;
}

static bool stores_samples_plainly(int format) {
    int container = format & SF_FORMAT_TYPEMASK;
    return container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX || container == SF_FORMAT_RF64 ||
           container == SF_FORMAT_W64 || container == SF_FORMAT_AIFF || container == SF_FORMAT_AU ||
           container == SF_FORMAT_CAF;
}

/* The type of sample that holds what the codec gives. */
static Sample sample_of(int format) {
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
        return SAMPLE_S8;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_ALAC_20:
    case SF_FORMAT_ALAC_24:
        return SAMPLE_S24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_ALAC_32:
        return SAMPLE_S32;
    case SF_FORMAT_FLOAT:
    case SF_FORMAT_VORBIS:
    case SF_FORMAT_OPUS:
    case SF_FORMAT_MPEG_LAYER_I:
    case SF_FORMAT_MPEG_LAYER_II:
    case SF_FORMAT_MPEG_LAYER_III:
        return SAMPLE_F32;
    case SF_FORMAT_DOUBLE:
        return SAMPLE_F64;
    default:
        return SAMPLE_S16;
    }
}

static bool is_raw_inside(int format) {
    int codec = format & SF_FORMAT_SUBMASK;
    return stores_samples_plainly(format) &&
           (codec == SF_FORMAT_PCM_16 || codec == SF_FORMAT_PCM_24 || codec == SF_FORMAT_PCM_32 ||
            codec == SF_FORMAT_FLOAT || codec == SF_FORMAT_DOUBLE);
}

/* A program that writes to a pipe cannot know the length, and puts about the largest that the header can hold. */
static bool is_placeholder(double bytes) {
    static const double placeholders[] = {0x7F000000, 0x80000000, 0xFFFFFFFF};
    static const double slack = 0x10000, beyond_any_file = 1e15;
    for (size_t i = 0; i < sizeof placeholders / sizeof *placeholders; i++)
        if (fabs(bytes - placeholders[i]) < slack)
            return true;
    return bytes > beyond_any_file;
}

static uint64_t frame_size(const SF_INFO *info) {
    bool companded =
        (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_ULAW || (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_ALAW;
    return (companded ? 1 : host_sample_size(sample_of(info->format))) * (uint64_t)info->channels;
}

/* libsndfile quietly trims the header's count to the file's length, so to learn it we hide the length. */
static uint64_t promised_frames(const AudioDecoder *audio) {
    AudioDecoder probe = {.base = audio->base, .info = audio->info};
    if (audio->base.reader->regular && stores_samples_plainly(audio->info.format)) {
        if (open_file(&probe, SF_COUNT_MAX))
            sf_close(probe.file);
        else
            probe.info = audio->info;
    }
    bool estimated = (probe.info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
    if (estimated || probe.info.frames < 0 ||
        is_placeholder((double)probe.info.frames * (double)frame_size(&probe.info)))
        return UNKNOWN_LENGTH;
    return (uint64_t)probe.info.frames;
}

static Decoder *hand_to_raw_decoder(AudioDecoder *audio) {
    Reader *reader = audio->base.reader;
    RawLayout layout = {.sample = audio->base.sample, .bytes = UNKNOWN_LENGTH};
    layout.big_endian = sf_command(audio->file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    if (sf_seek(audio->file, 0, SEEK_SET) < 0 || !host_reader_seek(reader, (uint64_t)audio->position)) {
        host_reader_fail(reader, ": cannot get back to the samples after reading the header");
        return NULL;
    }
    /* A recorder that never came back to its header leaves a length of zero before the samples. */
    bool unfinished = !audio->promised && !starts_with(reader, "LIST", true);
    if (audio->promised != UNKNOWN_LENGTH && !unfinished)
        layout.bytes = audio->promised * frame_size(&audio->info);
    Decoder *raw = host_decode_raw(reader, audio->base.cell, layout);
    raw->channels = audio->base.channels;
    raw->rate = audio->base.rate;
    return raw;
}

static size_t decode_frames(const AudioDecoder *audio, void *cells, sf_count_t frames) {
    if (audio->base.cell == WEIR_FLOAT)
        return (size_t)sf_readf_float(audio->file, cells, frames);
    if (audio->base.cell == WEIR_DOUBLE)
        return (size_t)sf_readf_double(audio->file, cells, frames);
    /* libsndfile puts a short sample in the high bits of an int. */
    int32_t *numbers = cells;
    size_t count = (size_t)sf_readf_int(audio->file, numbers, frames);
    size_t shift = INT_BITS - 8 * host_sample_size(audio->base.sample);
    for (size_t i = 0; i < count * (size_t)audio->base.channels; i++)
        numbers[i] >>= shift;
    return count;
}

/* An Ogg file has no length in its header, but libsndfile finds one if its last page is there. */
static bool lacks_last_page(const AudioDecoder *audio) {
    return (audio->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG && audio->base.reader->regular &&
           audio->promised == UNKNOWN_LENGTH;
}

static size_t read_audio(Decoder *decoder, void *cells, size_t frames, bool wait) {
    AudioDecoder *audio = (AudioDecoder *)decoder;
    Reader *reader = decoder->reader;
    if (reader->failure || (!reader->regular && !wait))
        return 0;
    frames = reader->regular ? frames : host_min(frames, LIVE_FRAMES);
    audio->starved = false;
    size_t count = decode_frames(audio, cells, (sf_count_t)frames);
    /* On a pipe, the ADPCM decoders make up whatever is missing. */
    if (audio->starved && count == frames && !reader->regular && stores_samples_plainly(audio->info.format))
        count = 0;
    audio->consumed += count;
    bool short_of_promise = audio->promised != UNKNOWN_LENGTH && audio->consumed < audio->promised;
    if (sf_error(audio->file))
        host_reader_fail(reader, " is truncated or damaged after %" PRIu64 " frames: %s", audio->consumed,
                         sf_strerror(audio->file));
    else if (!count && short_of_promise)
        host_reader_fail(reader, TRUNCATED_FRAMES, audio->promised, audio->consumed);
    else if (!count && lacks_last_page(audio))
        host_reader_fail(reader, " is truncated after %" PRIu64 " frames: its last page is missing", audio->consumed);
    return count;
}

static void close_audio(Decoder *decoder) {
    AudioDecoder *audio = (AudioDecoder *)decoder;
    if (audio->file)
        sf_close(audio->file);
}

static bool read_header(AudioDecoder *audio) {
    Decoder *base = &audio->base;
    Reader *reader = base->reader;
    if (!open_file(audio, reader->regular ? (sf_count_t)reader->size : SF_COUNT_MAX)) {
        host_reader_fail(reader, " cannot be read as audio%s: %s", reader->regular ? "" : " from a pipe",
                         sf_strerror(NULL));
        return false;
    }
    base->channels = audio->info.channels;
    base->rate = audio->info.samplerate;
    base->sample = sample_of(audio->info.format);
    if (base->cell == WEIR_INT && host_sample_is_float(base->sample)) {
        host_reader_fail(reader, " holds floating-point samples, but the program takes integers");
        return false;
    }
    audio->promised = promised_frames(audio);
    base->cells = audio->promised == UNKNOWN_LENGTH ? 0 : audio->promised * (uint64_t)base->channels;
    audio->short_reads = (audio->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
    return true;
}

Decoder *host_decode_audio(Reader *reader, weir_cell cell) {
    AudioDecoder *audio = host_allocate(sizeof *audio);
    audio->base = (Decoder){.reader = reader, .cell = cell, .read = read_audio, .close = close_audio};
    bool opened = read_header(audio);
    if (opened && !is_raw_inside(audio->info.format))
        return &audio->base;
    Decoder *raw = opened ? hand_to_raw_decoder(audio) : NULL;
    close_audio(&audio->base);
    free(audio);
    return raw;
}
