/* host.h: run a compiled stream program on real input and output.
 *
 * `weir run` and every built executable share this code, so they take the same options and read and write the same
 * formats. Whatever goes wrong is reported on stderr here; callers only pass on the status. */
#ifndef WEIR_HOST_H
#define WEIR_HOST_H

#include "program.h"

enum { WEIR_EXIT_OK = 0, WEIR_EXIT_FAILURE = 1, WEIR_EXIT_USAGE = 2 };
enum { WEIR_HOST_MAX_SETTINGS = 256 };

/* What a program for single numbers does with an input of several channels. */
typedef enum {
    WEIR_CHANNELS_AUTO,        /* tell from the program, or stop if it could mean either */
    WEIR_CHANNELS_EACH,        /* one instance of the program a channel */
    WEIR_CHANNELS_INTERLEAVED, /* one instance sees every sample in turn */
    WEIR_CHANNELS_MIX          /* one instance sees the mean of the channels */
} weir_channel_mode;

/* All zeros is the default. Strings are borrowed, and must outlive the run. */
typedef struct {
    bool limited; /* stop after `limit` outputs */
    uint64_t limit;
    const char *input, *output;         /* NULL or "-": stdin, stdout */
    const char *in_format, *out_format; /* NULL: by extension, else the port's raw items */
    double rate, out_rate;              /* in Hz; 0 if not given */
    weir_channel_mode channels;
    int in_channels, out_channels;                /* 0 if not given */
    const char *settings[WEIR_HOST_MAX_SETTINGS]; /* "NAME=VALUE", for the parameters left open until run time */
    int setting_count;
    const char *stats;
    int threads;                  /* the most in each process; 0 if not given */
    struct weir_network *network; /* NULL unless it was built for MPI */
    /* If it is not NULL, it adds to the JSON object of `stats` when the run has ended. */
    void (*add_figures)(const weir_program *program, void *figures);
} weir_host_options;

/* A run-time option. Every one takes a value. */
typedef struct {
    const char *name;     /* without dashes: "in-format" */
    char letter;          /* 0 if there is no short form */
    const char *argument; /* "FILE" */
    const char *description;
} weir_host_option;

/* Ends with an entry whose name is NULL. */
extern const weir_host_option weir_host_option_table[];

/* Sets the option of that `name` in the table. Returns false, having reported why, on a usage error. */
bool weir_host_set_option(weir_host_options *options, const char *name, const char *value);

/* Runs the program to its end and returns the exit status. After Ctrl-C or SIGTERM it completes the output files and
 * then dies by that signal. */
int weir_host_run(const weir_program *program, const weir_host_options *options);

/* The input of one port, decoded to the port's items. */
typedef struct weir_source weir_source;

/* Opens `options->input` for a top-level port, or the port's own file for a FileReader. Returns NULL, having reported
 * why. Where a run would give each channel to an instance of its own, reads give the first channel. */
weir_source *weir_source_open(const weir_port *port, const weir_host_options *options);

/* As `weir_io.read`: with `wait`, 0 means the end. From a regular file, fewer than `items` means the end too. */
size_t weir_source_read(weir_source *source, void *cells, size_t items, bool wait);

/* Frees the source. Returns false, having reported why, if reading ended at bad or truncated input. */
bool weir_source_close(weir_source *source);

#endif
