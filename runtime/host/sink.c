/* sink.c: carry channels and sample rate from the input through the program, and choose an output's encoder. */
#include "host/sink.h"

#include "host/sigmf.h"

#include <stdlib.h>

/* Interleaved channels stay so if a steady state gives whole frames. A mixer gives fewer, and I/Q is demodulated. */
static int channels_out(const weir_port *port, const weir_source *input) {
    if (!input || port->role != WEIR_PORT_TOP)
        return port->width;
    const Decoder *decoder = input->decoder;
    bool interleaved = input->mode == WEIR_CHANNELS_INTERLEAVED && input->port->width == 1 && port->width == 1;
    bool demodulated = decoder->iq && port->steady_items != input->port->steady_items;
    if (interleaved && !demodulated && port->steady_items % decoder->channels == 0)
        return decoder->channels;
    return port->width * input->lanes;
}

/* Output items for each input item, or 0 if that varies. */
static double item_ratio(const weir_port *port, const weir_source *input) {
    return input->port->steady_items ? (double)port->steady_items / (double)input->port->steady_items : 0;
}

static void find_rate(Signal *signal, const weir_port *port, const weir_source *input,
                      const weir_host_options *options) {
    if (options->out_rate > 0) {
        signal->rate = options->out_rate;
    } else if (!input) {
        signal->rate = options->rate;
        signal->rate_advice = "the program has no input to take one from; give --rate HZ";
    } else if (item_ratio(port, input) > 0) {
        signal->rate = input->rate * item_ratio(port, input) * input->lanes * port->width / signal->channels;
        signal->rate_advice = "the input does not state its own; give the input's with --rate HZ";
    } else {
        signal->rate_advice = "the program's outputs bear no fixed ratio to its inputs; give --out-rate HZ";
    }
}

Signal host_describe_output(const weir_port *port, const weir_source *input, const weir_host_options *options) {
    Signal signal = {.cell = port->cell, .kind = port->kind};
    signal.channels = options->out_channels ? options->out_channels : channels_out(port, input);
    signal.iq = port->kind == WEIR_COMPLEX;
    find_rate(&signal, port, input, options);
    if (!input)
        return signal;
    signal.iq |= input->decoder->iq && input->port->kind != WEIR_COMPLEX && signal.channels == input->decoder->channels;
    signal.input_sample = input->decoder->sample;
    return signal;
}

int host_sink_open(Sink *sink, Files *files, const char *path, Format format, const Signal *signal) {
    *sink = (Sink){.kind = format.kind, .channels = (size_t)signal->channels};
    if (format.kind == FORMAT_SIGMF)
        return host_encode_sigmf(files, path, format, signal, &sink->encoder);
    Writer *writer = host_writer_open(files, path);
    if (!writer)
        return WEIR_EXIT_FAILURE;
    if (writer->terminal && format.kind != FORMAT_TEXT)
        return host_usage_error("the output is binary, and %s is a terminal; give -o FILE, pipe it somewhere, or give "
                                "--out-format text to see the numbers",
                                writer->name);
    if (format.kind == FORMAT_AUDIO)
        return host_encode_audio(writer, format, signal, &sink->encoder);
    if (format.kind == FORMAT_TEXT)
        sink->encoder = host_encode_text(writer, format.separator, signal);
    else if (signal->kind == WEIR_BIT && !format.sample)
        sink->encoder = host_encode_bits(writer);
    else
        sink->encoder = host_encode_raw(writer, format.sample ? format.sample : host_sample_of_cell(signal->cell));
    return WEIR_EXIT_OK;
}

void host_sink_write(Sink *sink, const void *cells, weir_cell cell, size_t count) {
    sink->encoder->write(sink->encoder, cells, cell, count);
    sink->cells += count;
}

static void complete_frame(Sink *sink) {
    if (sink->cells % sink->channels == 0 || (sink->kind != FORMAT_AUDIO && sink->kind != FORMAT_SIGMF))
        return;
    host_note("%s: the last frame was incomplete, and is filled with zeros", sink->encoder->writer->name);
    while (sink->cells % sink->channels)
        host_sink_write(sink, &(float){0}, WEIR_FLOAT, 1);
}

void host_sink_close(Sink *sink) {
    Encoder *encoder = sink->encoder;
    if (!encoder)
        return;
    complete_frame(sink);
    if (encoder->finish)
        encoder->finish(encoder);
    sink->clipped = encoder->clipped;
    if (sink->clipped && !host_writer_is_done(encoder->writer))
        host_note("%s: %" PRIu64 " of %" PRIu64 " samples were out of range, and were clipped", encoder->writer->name,
                  sink->clipped, sink->cells);
    free(encoder);
    sink->encoder = NULL;
}
