/* options.c: the run-time options, which `weir run` and built programs share. */
#include "host/format.h"
#include "host/report.h"

#include <string.h>

enum { MOST_CHANNELS = 1024 };

/* X(name, letter, argument, the call that sets it, description) */
#define OPTIONS(X)                                                                                                     \
    X("input", 'i', "FILE", set_path(name, value, &options->input), "read the top-level input from FILE, not stdin")   \
    X("output", 'o', "FILE", set_path(name, value, &options->output), "write the output to FILE, not stdout")          \
    X("limit", 'n', "N", set_limit(value, options), "stop after exactly N outputs")                                    \
    X("in-format", 0, "FORMAT", set_format(value, &options->in_format),                                                \
      "f32, f64, s16, s32, cu8, cs8, cs16, cf32, text, wav, flac, ... (default: by extension, else raw items)")        \
    X("out-format", 0, "FORMAT", set_format(value, &options->out_format),                                              \
      "the same, or one such as wav:s16; a binary format makes prints write numbers only")                             \
    X("rate", 0, "HZ", set_rate(name, value, &options->rate),                                                          \
      "the sample rate of raw input, or of a program with no input: 48000, 2.4M")                                      \
    X("out-rate", 0, "HZ", set_rate(name, value, &options->out_rate),                                                  \
      "the output's sample rate (default: the input's, times the program's ratio)")                                    \
    X("channels", 0, "MODE", set_mode(value, options),                                                                 \
      "give several channels to a program for one: each (an instance a channel), interleaved or mix")                  \
    X("in-channels", 0, "N", set_channels(name, value, &options->in_channels),                                         \
      "the numbers in a frame of raw input, or in a row of text")                                                      \
    X("out-channels", 0, "N", set_channels(name, value, &options->out_channels),                                       \
      "the numbers in a frame of output (default: follows the input)")                                                 \
    X("set", 0, "NAME=VALUE", add_setting(value, options), "give a parameter of the top-level stream its value")       \
    X("threads", 0, "N", host_parse_threads("--threads", value, &options->threads),                                    \
      "the most threads to use (default: $WEIR_THREADS, or the cores that help)")                                      \
    X("stats", 0, "FILE", set_path(name, value, &options->stats), "write the run's figures to FILE as JSON")

const weir_host_option weir_host_option_table[] = {
#define OPTION_ROW(text, letter, argument, call, description) {text, letter, argument, description},
    OPTIONS(OPTION_ROW){0}
#undef OPTION_ROW
};

static int set_path(const char *name, const char *value, const char **path) {
    *path = value;
    return *value ? WEIR_EXIT_OK : host_usage_error("--%s needs the name of a file", name);
}

static int set_limit(const char *value, weir_host_options *options) {
    double number = 0;
    if (!host_parse_number(value, &number) || !host_is_whole(number, 0, 0x1p53))
        return host_usage_error("-n needs a whole number of outputs, such as 1000 or 1e6, not '%s'", value);
    options->limited = true;
    options->limit = (uint64_t)number;
    return WEIR_EXIT_OK;
}

static int set_format(const char *value, const char **name) {
    Format format;
    *name = value;
    return host_format_parse(value, &format);
}

static int set_rate(const char *name, const char *value, double *rate) {
    static const struct {
        const char *text;
        double factor;
    } suffixes[] = {{"", 1}, {"Hz", 1}, {"k", 1e3}, {"K", 1e3}, {"kHz", 1e3}, {"M", 1e6}, {"MHz", 1e6}, {"G", 1e9}};
    const char *suffix = NULL;
    double number = host_scan_number(value, &suffix, WEIR_DOUBLE);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        *rate = number * suffixes[i].factor;
        if (strcmp(suffix, suffixes[i].text) == 0 && *rate > 0 && *rate <= 1e12)
            return WEIR_EXIT_OK;
    }
    return host_usage_error("--%s needs a sample rate in Hz, such as 48000, 44.1k or 2.4M, not '%s'", name, value);
}

static int set_mode(const char *value, weir_host_options *options) {
    static const char *const names[] = {
        [WEIR_CHANNELS_EACH] = "each", [WEIR_CHANNELS_INTERLEAVED] = "interleaved", [WEIR_CHANNELS_MIX] = "mix"};
    for (weir_channel_mode mode = WEIR_CHANNELS_EACH; mode <= WEIR_CHANNELS_MIX; mode++) {
        if (strcmp(value, names[mode]) == 0) {
            options->channels = mode;
            return WEIR_EXIT_OK;
        }
    }
    return host_usage_error("--channels is each, interleaved or mix, not '%s'; a count goes in --in-channels or "
                            "--out-channels",
                            value);
}

static int set_channels(const char *name, const char *value, int *channels) {
    double number = 0;
    if (!host_parse_number(value, &number) || !host_is_whole(number, 1, MOST_CHANNELS))
        return host_usage_error("--%s needs a number from 1 to %d, not '%s'", name, MOST_CHANNELS, value);
    *channels = (int)number;
    return WEIR_EXIT_OK;
}

int host_parse_threads(const char *source, const char *value, int *threads) {
    double number = 0;
    if (!host_parse_number(value, &number) || !host_is_whole(number, 1, INT32_MAX))
        return host_usage_error("%s takes a positive number, not '%s'", source, value);
    *threads = (int)number;
    return WEIR_EXIT_OK;
}

static int add_setting(const char *value, weir_host_options *options) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return host_usage_error("--set needs NAME=VALUE, not '%s'", value);
    if (options->setting_count == WEIR_HOST_MAX_SETTINGS)
        return host_usage_error("--set may be given at most %d times", WEIR_HOST_MAX_SETTINGS);
    options->settings[options->setting_count++] = value;
    return WEIR_EXIT_OK;
}

bool weir_host_set_option(weir_host_options *options, const char *name, const char *value) {
#define OPTION_CASE(text, letter, argument, call, description)                                                         \
    if (strcmp(name, text) == 0)                                                                                       \
        return (call) == WEIR_EXIT_OK;
    OPTIONS(OPTION_CASE)
#undef OPTION_CASE
    host_usage_error("unknown option --%s", name);
    return false;
}
