/* sigmf.c: read and write the metadata of SigMF 1.x recordings. The samples are left to the raw code. */
#include "host/sigmf.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CHANNELS = 1000 };

typedef struct {
    RawLayout layout;
    bool iq;
    double rate;
    const char *datatype, *dataset; /* these belong to the JSON */
    json_int_t channels, header_bytes, trailing_bytes;
} Recording;

/* The path with the other extension, or with this one added to a stem. The caller frees it. */
static char *part_path(const char *path, const char *extension) {
    const char *dot = strrchr(host_base_name(path), '.');
    if (!dot || strncasecmp(dot, ".sigmf-", strlen(".sigmf-")) != 0)
        return host_string("%s%s", path, extension);
    return host_string("%.*s%s", (int)(dot - path), path, strcasecmp(dot, extension) == 0 ? dot : extension);
}

static int check_path(const char *path) {
    if (host_is_standard_stream(path))
        return host_usage_error("a SigMF recording is two files, so it cannot go through a pipe; name one of them");
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".sigmf") == 0)
        return host_usage_error("%s: .sigmf is a tar archive; name a .sigmf-meta or .sigmf-data file instead", path);
    return WEIR_EXIT_OK;
}

/* "ci16_le": complex or real, the type, and the byte order unless it is one byte wide. */
static bool parse_datatype(Recording *recording) {
    const char *text = recording->datatype;
    if (*text != 'c' && *text != 'r')
        return false;
    recording->iq = *text++ == 'c';
    for (Sample sample = SAMPLE_UNSPECIFIED + 1; sample < SAMPLE_COUNT; sample++) {
        const char *name = host_sample_sigmf_name(sample);
        if (!name || strncmp(text, name, strlen(name)) != 0)
            continue;
        const char *order = text + strlen(name);
        recording->layout = (RawLayout){sample, strcmp(order, "_be") == 0, UNKNOWN_LENGTH};
        return recording->layout.big_endian || strcmp(order, "_le") == 0 || (!*order && host_sample_size(sample) == 1);
    }
    return false;
}

static int read_captures(const char *name, const json_t *captures, Recording *recording) {
    for (size_t i = 0; i < json_array_size(captures); i++) {
        json_int_t bytes = json_integer_value(json_object_get(json_array_get(captures, i), "core:header_bytes"));
        if (i && bytes)
            return host_error("%s: core:header_bytes is supported only in the first capture", name);
        recording->header_bytes += bytes;
    }
    return WEIR_EXIT_OK;
}

static int describe(const char *name, json_t *root, Recording *recording) {
    json_error_t error;
    *recording = (Recording){.channels = 1};
    if (json_unpack_ex(root, &error, 0, "{s:{s:s, s?F, s?I, s?s, s?I}}", "global", "core:datatype",
                       &recording->datatype, "core:sample_rate", &recording->rate, "core:num_channels",
                       &recording->channels, "core:dataset", &recording->dataset, "core:trailing_bytes",
                       &recording->trailing_bytes) != 0)
        return host_error("%s is not SigMF metadata: %s", name, error.text);
    if (!parse_datatype(recording))
        return host_error("%s: unknown core:datatype '%s'; expected one such as cf32_le, ci16_le or cu8", name,
                          recording->datatype);
    if (recording->channels < 1 || recording->channels > MOST_CHANNELS || recording->rate < 0)
        return host_error("%s: core:num_channels or core:sample_rate is out of range", name);
    return read_captures(name, json_object_get(root, "captures"), recording);
}

static size_t read_json(void *into, size_t size, void *reader) {
    return host_reader_take(reader, into, 1, size, true);
}

static json_t *load_metadata(Files *files, const char *path) {
    Reader *reader = host_reader_open(files, path);
    if (!reader)
        return NULL;
    json_error_t error;
    json_t *root = json_load_callback(read_json, reader, 0, &error);
    if (!root)
        host_error("%s:%d:%d: %s", path, error.line, error.column, error.text);
    host_reader_free(reader);
    return root;
}

static Decoder *decode_samples(Reader *reader, weir_cell cell, const Recording *recording) {
    RawLayout layout = recording->layout;
    uint64_t header = (uint64_t)recording->header_bytes, trailer = (uint64_t)recording->trailing_bytes;
    if (!host_reader_seek(reader, header) || trailer > reader->size - header) {
        host_reader_fail(reader, " is shorter than its core:header_bytes and core:trailing_bytes");
        return NULL;
    }
    if (header || trailer)
        layout.bytes = reader->size - header - trailer;
    Decoder *decoder = host_decode_raw(reader, cell, layout);
    decoder->iq = recording->iq;
    decoder->channels = (int)recording->channels * (recording->iq ? 2 : 1);
    decoder->rate = recording->rate;
    return decoder;
}

Decoder *host_decode_sigmf(Files *files, const char *path, weir_cell cell, Reader **reader) {
    *reader = NULL;
    if (check_path(path))
        return NULL;
    char *metadata = part_path(path, ".sigmf-meta");
    json_t *root = load_metadata(files, metadata);
    Recording recording;
    if (root && !describe(metadata, root, &recording)) {
        char *samples = recording.dataset ? host_path_beside(path, host_base_name(recording.dataset))
                                          : part_path(path, ".sigmf-data");
        *reader = host_reader_open(files, samples);
        free(samples);
    }
    json_decref(root);
    free(metadata);
    return *reader ? decode_samples(*reader, cell, &recording) : NULL;
}

static void write_metadata(Writer *writer, Sample sample, bool iq, int channels, double rate) {
    char *datatype = host_string("%c%s%s", iq ? 'c' : 'r', host_sample_sigmf_name(sample),
                                 host_sample_size(sample) > 1 ? "_le" : "");
    json_t *root = json_pack("{s:{s:s, s:s, s:o*, s:i, s:s}, s:[{s:i}], s:[]}", "global", "core:datatype", datatype,
                             "core:version", "1.2.0", "core:sample_rate", rate > 0 ? json_real(rate) : NULL,
                             "core:num_channels", iq ? channels / 2 : channels, "core:recorder", "weir", "captures",
                             "core:sample_start", 0, "annotations");
    host_writer_put_json(writer, root);
    free(datatype);
}

static Writer *open_part(Files *files, const char *path, const char *extension) {
    char *part = part_path(path, extension);
    Writer *writer = host_writer_open(files, part);
    free(part);
    return writer;
}

int host_encode_sigmf(Files *files, const char *path, Format format, const Signal *signal, Encoder **encoder) {
    Sample sample = format.sample ? format.sample : host_sample_of_cell(signal->cell);
    bool iq = format.iq || (signal->iq && !format.sample);
    if (check_path(path))
        return WEIR_EXIT_USAGE;
    if (!host_sample_sigmf_name(sample))
        return host_usage_error("%s: SigMF has no 24-bit samples", path);
    if (iq && signal->channels % 2)
        return host_usage_error("%s: I/Q samples come in pairs, but the output has %d channel%s; give --out-channels 2 "
                                "if the program writes I and Q in turn",
                                path, signal->channels, host_plural((uint64_t)signal->channels));
    Writer *samples = open_part(files, path, ".sigmf-data");
    Writer *metadata = samples ? open_part(files, path, ".sigmf-meta") : NULL;
    if (!metadata)
        return WEIR_EXIT_FAILURE;
    write_metadata(metadata, sample, iq, signal->channels, signal->rate);
    *encoder = host_encode_raw(samples, sample);
    return WEIR_EXIT_OK;
}
