/* format.c: one table of formats, whose names serve both as extensions and as values of the options. */
#include "host/format.h"

#include "host/files.h"
#include "host/report.h"

#include <sndfile.h>
#include <string.h>
#include <strings.h>

#define REAL(text, type) {.name = (text), .kind = FORMAT_RAW, .sample = (type)}
#define IQ(text, type) {.name = (text), .kind = FORMAT_RAW, .sample = (type), .iq = true}
#define TEXT(text, between) {.name = (text), .kind = FORMAT_TEXT, .separator = (between)}
#define AUDIO(text, code) {.name = (text), .kind = FORMAT_AUDIO, .audio = (code)}
#define OTHER(text, which) {.name = (text), .kind = (which)}

static const Format formats[] = {
    REAL("f32", SAMPLE_F32),
    REAL("f64", SAMPLE_F64),
    REAL("u8", SAMPLE_U8),
    REAL("s8", SAMPLE_S8),
    REAL("u16", SAMPLE_U16),
    REAL("s16", SAMPLE_S16),
    REAL("s24", SAMPLE_S24),
    REAL("s32", SAMPLE_S32),
    IQ("cf32", SAMPLE_F32),
    IQ("cfile", SAMPLE_F32),
    IQ("cf64", SAMPLE_F64),
    IQ("cu8", SAMPLE_U8),
    IQ("cs8", SAMPLE_S8),
    IQ("cs16", SAMPLE_S16),
    IQ("cs32", SAMPLE_S32),
    TEXT("text", ' '),
    TEXT("txt", ' '),
    TEXT("csv", ','),
    TEXT("tsv", '\t'),
    AUDIO("wav", SF_FORMAT_WAV),
    AUDIO("rf64", SF_FORMAT_RF64),
    AUDIO("w64", SF_FORMAT_W64),
    AUDIO("flac", SF_FORMAT_FLAC),
    AUDIO("aiff", SF_FORMAT_AIFF),
    AUDIO("aif", SF_FORMAT_AIFF),
    AUDIO("aifc", SF_FORMAT_AIFF),
    AUDIO("au", SF_FORMAT_AU),
    AUDIO("caf", SF_FORMAT_CAF),
    AUDIO("ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS),
    AUDIO("opus", SF_FORMAT_OGG | SF_FORMAT_OPUS),
    AUDIO("mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III),
    OTHER("raw", FORMAT_RAW),
    OTHER("sigmf", FORMAT_SIGMF),
    OTHER("sigmf-meta", FORMAT_SIGMF),
    OTHER("sigmf-data", FORMAT_SIGMF),
    OTHER("m4a", FORMAT_FOREIGN),
    OTHER("aac", FORMAT_FOREIGN),
    OTHER("mp4", FORMAT_FOREIGN),
    OTHER("npy", FORMAT_FOREIGN),
    OTHER("mat", FORMAT_FOREIGN),
    OTHER("xlsx", FORMAT_FOREIGN),
    OTHER("json", FORMAT_FOREIGN),
    OTHER("gz", FORMAT_FOREIGN),
    OTHER("zip", FORMAT_FOREIGN),
};

static Format find(const char *name, size_t length) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strlen(formats[i].name) == length && strncasecmp(formats[i].name, name, length) == 0)
            return formats[i];
    return (Format){.name = "raw"};
}

static Format by_extension(const char *path) {
    const char *dot = path ? strrchr(host_base_name(path), '.') : NULL;
    const char *extension = dot ? dot + 1 : "";
    Format format = find(extension, strlen(extension));
    /* ".raw" says no more about the contents than ".bin" does. */
    if (format.kind == FORMAT_RAW && !format.sample)
        format.kind = FORMAT_UNSPECIFIED;
    return format;
}

static bool is_container(Format format) {
    return format.kind == FORMAT_AUDIO || format.kind == FORMAT_SIGMF;
}

static Format holding(Format container, Format samples) {
    container.sample = samples.sample;
    container.iq = samples.iq;
    return container;
}

int host_format_parse(const char *name, Format *format) {
    size_t length = strcspn(name, ":");
    *format = find(name, length);
    if (format->kind == FORMAT_UNSPECIFIED || format->kind == FORMAT_FOREIGN)
        return host_usage_error("unknown format '%s'; the usual ones are raw, f32, f64, s16, s32, cu8, cs8, cs16, "
                                "cf32, text, csv, wav, flac, aiff and sigmf",
                                name);
    if (!name[length])
        return WEIR_EXIT_OK;
    Format samples = find(name + length + 1, strlen(name + length + 1));
    if (!is_container(*format) || !samples.sample)
        return host_usage_error("unknown format '%s'; a colon joins an audio or SigMF format to a type of sample, as "
                                "in wav:s16",
                                name);
    *format = holding(*format, samples);
    return WEIR_EXIT_OK;
}

int host_format_choose(const char *name, const char *path, bool output, Format *format) {
    Format implied = by_extension(path);
    *format = implied;
    if (!name && implied.kind == FORMAT_FOREIGN)
        return host_usage_error("%s: .%s files are not supported; convert it, or give --%s-format if the extension "
                                "is misleading",
                                path, implied.name, output ? "out" : "in");
    int status = name ? host_format_parse(name, format) : WEIR_EXIT_OK;
    /* `-o x.wav --out-format s16` asks for a 16-bit WAV file, and not for one without a header. */
    if (output && format->kind == FORMAT_RAW && format->sample && is_container(implied))
        *format = holding(implied, *format);
    return status;
}

Format host_format_of_file_port(const char *path) {
    Format format = by_extension(path);
    return is_container(format) || format.kind == FORMAT_TEXT ? format : by_extension(NULL);
}
