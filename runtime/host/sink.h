/* sink.h: an output's file, as the rest of the host sees it. */
#ifndef WEIR_HOST_SINK_H
#define WEIR_HOST_SINK_H

#include "host/encoder.h"
#include "host/source.h"

/* All zeros is a sink that is not open. */
typedef struct {
    Encoder *encoder;
    FormatKind kind;
    size_t channels;
    uint64_t cells, clipped; /* `clipped` is set on closing */
} Sink;

/* The channels and sample rate of an output, which follow from those of the `input`. That may be NULL. */
Signal host_describe_output(const weir_port *port, const weir_source *input, const weir_host_options *options);

/* Returns an exit status. */
int host_sink_open(Sink *sink, Files *files, const char *path, Format format, const Signal *signal);
void host_sink_write(Sink *sink, const void *cells, weir_cell cell, size_t count);
/* Completes the format. The writer stays open. */
void host_sink_close(Sink *sink);

#endif
