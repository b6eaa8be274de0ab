/* audio_output.c: write audio files through libsndfile.
 *
 * We round and clip the samples ourselves, so that audio and raw files agree and clipping can be counted. libsndfile
 * will not write WAV to a pipe, so there we write the header that SoX and FFmpeg do, whose length says "unknown". */
#include "host/encoder.h"

#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_FRAMES = 1024, INT_BITS = 32, WAVE_PCM = 1, WAVE_FLOAT = 3, CHUNK_HEADER_BYTES = 8 };

typedef struct {
    Encoder base;
    SNDFILE *file;
    Sample sample;
    size_t channels, held; /* `held` samples await the rest of their frame */
    sf_count_t position, length;
    bool plain_header;       /* for one or two channels of WAV */
    sf_count_t tag_position; /* of the format tag in the header last written, or 0 if it is to stay as it is */
    uint8_t *samples;
    int32_t *widened;
} AudioEncoder;

static sf_count_t on_length(void *context) {
    return ((AudioEncoder *)context)->length;
}

static sf_count_t on_tell(void *context) {
    return ((AudioEncoder *)context)->position;
}

static sf_count_t on_seek(sf_count_t offset, int whence, void *context) {
    AudioEncoder *audio = context;
    sf_count_t from = whence == SEEK_END ? audio->length : audio->position;
    audio->position = (whence == SEEK_SET ? 0 : from) + offset;
    if (audio->base.writer->seekable)
        host_writer_seek(audio->base.writer, audio->position);
    return audio->position;
}

/* On a pipe, a return to fill in the header is dropped: the formats allowed there are sound without it. */
static sf_count_t on_write(const void *bytes, sf_count_t size, void *context) {
    AudioEncoder *audio = context;
    const char *chunk = audio->plain_header && !audio->position ? memmem(bytes, (size_t)size, "fmt ", 4) : NULL;
    if (chunk)
        audio->tag_position = chunk - (const char *)bytes + CHUNK_HEADER_BYTES;
    if (audio->base.writer->seekable || audio->position == audio->length)
        host_writer_put(audio->base.writer, bytes, (size_t)size);
    audio->position += size;
    if (audio->position > audio->length)
        audio->length = audio->position;
    return size;
}

static sf_count_t write_frames(AudioEncoder *audio, size_t frames) {
    if (audio->sample == SAMPLE_F32)
        return sf_writef_float(audio->file, (const float *)audio->samples, (sf_count_t)frames);
    if (audio->sample == SAMPLE_F64)
        return sf_writef_double(audio->file, (const double *)audio->samples, (sf_count_t)frames);
    /* libsndfile takes a short sample from the high bits of an int. */
    size_t count = frames * audio->channels, shift = INT_BITS - 8 * host_sample_size(audio->sample);
    int32_t *widened = audio->widened;
    host_decode(audio->samples, audio->sample, widened, WEIR_INT, count);
    for (size_t i = 0; i < count; i++)
        widened[i] = (int32_t)((uint32_t)widened[i] << shift);
    return sf_writef_int(audio->file, widened, (sf_count_t)frames);
}

static void write_audio(Encoder *encoder, const void *cells, weir_cell cell, size_t count) {
    AudioEncoder *audio = (AudioEncoder *)encoder;
    size_t size = host_sample_size(audio->sample);
    for (size_t done = 0, piece = 0; done < count; done += piece) {
        piece = host_min(count - done, PIECE_FRAMES * audio->channels - audio->held);
        encoder->clipped += host_encode((const char *)cells + done * host_cell_size(cell), cell,
                                        audio->samples + audio->held * size, audio->sample, piece);
        size_t frames = (audio->held + piece) / audio->channels;
        if (frames && write_frames(audio, frames) != (sf_count_t)frames)
            host_writer_fail(encoder->writer, sf_strerror(audio->file));
        audio->held = (audio->held + piece) % audio->channels;
        memmove(audio->samples, audio->samples + frames * audio->channels * size, audio->held * size);
    }
}

static void put_number(Writer *writer, uint32_t number, size_t size) {
    host_writer_put(writer, &number, size);
}

static void put_format_tag(Writer *writer, Sample sample) {
    put_number(writer, host_sample_is_float(sample) ? WAVE_FLOAT : WAVE_PCM, 2);
}

/* libsndfile marks every header that could have grown into RF64 as extensible, which Python's `wave` and other simple
 * readers refuse. With one or two channels the extension says nothing, so the plain tag is as true. */
static void restore_plain_tag(const AudioEncoder *audio) {
    host_writer_seek(audio->base.writer, audio->tag_position);
    put_format_tag(audio->base.writer, audio->sample);
    host_writer_seek(audio->base.writer, audio->length);
}

static void finish_audio(Encoder *encoder) {
    AudioEncoder *audio = (AudioEncoder *)encoder;
    /* A FLAC file gets its header with its first samples, and would have none if there were none. */
    if (!audio->length)
        sf_command(audio->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    int error = sf_close(audio->file);
    if (error)
        host_writer_fail(encoder->writer, sf_error_number(error));
    if (audio->tag_position && audio->length < UINT32_MAX)
        restore_plain_tag(audio);
    free(audio->samples);
    free(audio->widened);
}

static void put_streaming_wav_header(Writer *writer, Sample sample, const SF_INFO *info) {
    uint32_t size = (uint32_t)host_sample_size(sample), frame_size = size * (uint32_t)info->channels;
    static const char start[] = "RIFF\xFF\xFF\xFF\xFFWAVEfmt \x10\0\0\0", data[] = "data\xFF\xFF\xFF\xFF";
    host_writer_put(writer, start, sizeof start - 1);
    put_format_tag(writer, sample);
    put_number(writer, (uint32_t)info->channels, 2);
    put_number(writer, (uint32_t)info->samplerate, 4);
    put_number(writer, (uint32_t)info->samplerate * frame_size, 4);
    put_number(writer, frame_size, 2);
    put_number(writer, 8 * size, 2);
    host_writer_put(writer, data, sizeof data - 1);
}

static bool is_lossy(Format format) {
    return format.audio & SF_FORMAT_SUBMASK;
}

/* Floats stay floats where the format has them. Integers keep the width that they came in with. */
static Sample default_sample(Format format, const Signal *signal) {
    Sample input = signal->input_sample;
    bool flac = format.audio == SF_FORMAT_FLAC;
    if (signal->cell == WEIR_INT && input != SAMPLE_S24 && input != SAMPLE_S32)
        return SAMPLE_S16;
    if (flac)
        return SAMPLE_S24;
    return signal->cell == WEIR_INT ? input : host_sample_of_cell(signal->cell);
}

/* 0 if there is none. */
static int codec_of(Sample sample) {
    static const int codecs[SAMPLE_COUNT] = {[SAMPLE_S16] = SF_FORMAT_PCM_16,
                                             [SAMPLE_S24] = SF_FORMAT_PCM_24,
                                             [SAMPLE_S32] = SF_FORMAT_PCM_32,
                                             [SAMPLE_F32] = SF_FORMAT_FLOAT,
                                             [SAMPLE_F64] = SF_FORMAT_DOUBLE};
    return codecs[sample];
}

static int describe(const Writer *writer, Format format, const Signal *signal, SF_INFO *info) {
    if (signal->rate <= 0)
        return host_usage_error("%s needs a sample rate, and %s", writer->name, signal->rate_advice);
    if (signal->rate < 1 || signal->rate > INT32_MAX)
        return host_usage_error("%s cannot hold a sample rate of %g Hz; give --out-rate HZ", writer->name,
                                signal->rate);
    *info = (SF_INFO){.samplerate = (int)lrint(signal->rate), .channels = signal->channels};
    info->format = format.audio | (is_lossy(format) ? 0 : codec_of(format.sample));
    if (!codec_of(format.sample) || !sf_format_check(info))
        return host_usage_error("%s: cannot write %s with %d channel%s of %zu-bit %s samples", writer->name,
                                format.name, info->channels, host_plural((uint64_t)info->channels),
                                8 * host_sample_size(format.sample),
                                host_sample_is_float(format.sample) ? "floating-point" : "integer");
    if (!writer->seekable && format.audio != SF_FORMAT_WAV && format.audio != SF_FORMAT_FLAC && !is_lossy(format))
        return host_usage_error("%s cannot seek, as writing %s must; use wav or flac, or give -o FILE", writer->name,
                                format.name);
    if (fabs(signal->rate - info->samplerate) > 1e-6)
        host_note("%s: the sample rate of %.3f Hz is stored as %d Hz", writer->name, signal->rate, info->samplerate);
    return WEIR_EXIT_OK;
}

static bool open_file(AudioEncoder *audio, Format format, SF_INFO info) {
    /* WAV ends at 4 GB. So it is written as RF64, which libsndfile turns into WAV if it stays under that. */
    bool growing = format.audio == SF_FORMAT_WAV;
    audio->plain_header = growing && info.channels <= 2;
    if (growing)
        info.format = SF_FORMAT_RF64 | codec_of(format.sample);
    SF_VIRTUAL_IO calls = {.get_filelen = on_length, .seek = on_seek, .write = on_write, .tell = on_tell};
    audio->file = sf_open_virtual(&calls, SFM_WRITE, &info, audio);
    if (audio->file && growing)
        sf_command(audio->file, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    /* The PEAK chunk holds the time of day, so no two runs would give the same file. */
    if (audio->file && format.audio == SF_FORMAT_AIFF)
        sf_command(audio->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    return audio->file != NULL;
}

int host_encode_audio(Writer *writer, Format format, const Signal *signal, Encoder **encoder) {
    if (!format.sample)
        format.sample = default_sample(format, signal);
    SF_INFO info = {0};
    if (describe(writer, format, signal, &info))
        return WEIR_EXIT_USAGE;
    if (format.audio == SF_FORMAT_WAV && !writer->seekable) {
        put_streaming_wav_header(writer, format.sample, &info);
        *encoder = host_encode_raw(writer, format.sample);
        return WEIR_EXIT_OK;
    }
    AudioEncoder *audio = host_allocate(sizeof *audio);
    audio->base = (Encoder){.writer = writer, .write = write_audio, .finish = finish_audio};
    if (!open_file(audio, format, info)) {
        free(audio);
        return host_error("cannot write %s: %s", writer->name, sf_strerror(NULL));
    }
    audio->sample = format.sample;
    audio->channels = (size_t)signal->channels;
    audio->samples = host_allocate(PIECE_FRAMES * audio->channels * host_sample_size(format.sample));
    audio->widened = host_allocate(PIECE_FRAMES * audio->channels * sizeof *audio->widened);
    *encoder = &audio->base;
    return WEIR_EXIT_OK;
}
