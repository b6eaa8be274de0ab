/* ports.c: open a program's inputs and outputs, and serve its reads, writes and prints.
 *
 * Outputs are buffered, and flushed before any wait for input and a few times a second, so a live pipe sees each
 * result soon while a busy run still makes few system calls. */
#include "host/ports.h"

#include "host/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double flush_seconds = 0.05;

static bool has_top(const weir_port *ports, int count) {
    return count && ports[0].role == WEIR_PORT_TOP;
}

static int check_options(const weir_program *program, const weir_host_options *options) {
    if (options->input && !has_top(program->inputs, program->input_count))
        return host_usage_error("%s takes no input, so -i has no use", program->name);
    if (options->output && !has_top(program->outputs, program->output_count) && !host_program_prints(program))
        return host_usage_error("%s has no top-level output and does not print, so -o has no use", program->name);
    return WEIR_EXIT_OK;
}

/* Instances advance in step only at a fixed rate, and could not share other files. */
static int check_lanes(const weir_program *program, const weir_source *source) {
    bool alone = program->input_count == 1 && has_top(program->outputs, program->output_count);
    for (int i = 0; i < program->output_count; i++)
        alone &= program->outputs[i].role != WEIR_PORT_FILE;
    if (source->lanes == 1 || (alone && program->inputs[0].steady_items && program->outputs[0].steady_items))
        return WEIR_EXIT_OK;
    return host_usage_error("%s has %d channels, and %s cannot be run on each, since %s; give --channels "
                            "interleaved|mix",
                            source->reader->name, source->decoder->channels, program->name,
                            alone ? "its rates are dynamic" : "it has files of its own or no top-level output");
}

static int open_inputs(Ports *ports) {
    const weir_program *program = ports->program;
    for (int i = 0; i < program->input_count; i++) {
        int status = host_source_open(&ports->files, &program->inputs[i], ports->options, &ports->sources[i]);
        if (status || (status = check_lanes(program, ports->sources[i])))
            return status;
    }
    return WEIR_EXIT_OK;
}

/* The input whose sample rate the outputs follow, or NULL. */
static const weir_source *leading_input(const Ports *ports) {
    for (int i = 0; i < ports->program->input_count; i++)
        if (ports->sources[i]->rate > 0)
            return ports->sources[i];
    return ports->program->input_count ? ports->sources[0] : NULL;
}

static int open_output(Ports *ports, const weir_port *port, Sink *sink) {
    const weir_host_options *options = ports->options;
    bool top = port->role == WEIR_PORT_TOP;
    if (!top && port->role != WEIR_PORT_FILE)
        return WEIR_EXIT_OK;
    Format format = host_format_of_file_port(port->path);
    if (top && host_format_choose(options->out_format, options->output, true, &format))
        return WEIR_EXIT_USAGE;
    Signal signal = host_describe_output(port, leading_input(ports), options);
    return host_sink_open(sink, &ports->files, top ? options->output : port->path, format, &signal);
}

static int open_outputs(Ports *ports) {
    const weir_program *program = ports->program;
    int status = WEIR_EXIT_OK;
    for (int i = 0; i < program->output_count && !status; i++)
        status = open_output(ports, &program->outputs[i], &ports->sinks[i]);
    if (status || !host_program_prints(program))
        return status;
    const Sink *top = has_top(program->outputs, program->output_count) ? &ports->sinks[0] : NULL;
    return host_console_open(&ports->console, &ports->files, program, top, leading_input(ports), ports->options);
}

int host_ports_open(const weir_program *program, const weir_host_options *options, Ports **ports) {
    Ports *self = *ports = host_allocate(sizeof *self);
    self->program = program;
    self->options = options;
    self->files.relayed = options->network != NULL;
    self->sources = host_allocate((size_t)program->input_count * sizeof *self->sources);
    self->sinks = host_allocate((size_t)program->output_count * sizeof *self->sinks);
    self->stopped = options->limited && !options->limit;
    int status = check_options(program, options);
    if (!status)
        status = open_inputs(self);
    return status ? status : open_outputs(self);
}

uint64_t host_ports_finish(Ports *ports) {
    host_progress_clear(&ports->progress);
    host_sink_close(&ports->console.numbers);
    uint64_t clipped = ports->console.numbers.clipped;
    for (int i = 0; i < ports->program->output_count; i++) {
        host_sink_close(&ports->sinks[i]);
        clipped += ports->sinks[i].clipped;
    }
    return clipped;
}

void host_ports_free(Ports *ports) {
    /* After a failure to open, what is still buffered must not come out. */
    for (Writer *writer = ports->files.writers; writer; writer = writer->next)
        writer->closed = true;
    host_ports_finish(ports);
    host_writers_free(&ports->files);
    host_claims_free(&ports->files);
    for (int i = 0; i < ports->program->input_count; i++)
        host_source_free(ports->sources[i]);
    free(ports->sources);
    free(ports->sinks);
    free(ports);
}

static void flush_all(Ports *ports) {
    for (Writer *writer = ports->files.writers; writer; writer = writer->next) {
        host_writer_flush(writer);
        if (host_writer_is_done(writer))
            ports->stopped = true;
    }
}

bool host_ports_are_piped(const Ports *ports) {
    bool piped = false;
    for (const Writer *writer = ports->files.writers; writer; writer = writer->next)
        piped |= !writer->regular && !writer->seekable;
    return piped;
}

uint64_t host_ports_inputs_used(const Ports *ports) {
    const weir_program *program = ports->program;
    uint64_t steady_outputs = 0, used = 0;
    bool fixed = !program->prints && program->output_count > 0;
    for (int i = 0; i < program->output_count; i++) {
        steady_outputs += (uint64_t)program->outputs[i].steady_items;
        fixed &= program->outputs[i].steady_items > 0;
    }
    for (int i = 0; i < program->input_count; i++) {
        const uint64_t steady = (uint64_t)program->inputs[i].steady_items, all = ports->sources[i]->items;
        if (!fixed || steady == 0)
            return ports->inputs;
        const uint64_t rest = (ports->outputs % steady_outputs * steady + steady_outputs - 1) / steady_outputs;
        used += host_min(ports->outputs / steady_outputs * steady + rest, all ? all : UINT64_MAX);
    }
    return used;
}

static double fraction_done(const Ports *ports) {
    double total = 0;
    for (int i = 0; i < ports->program->input_count; i++)
        total += ports->sources[i]->items ? (double)ports->sources[i]->items : INFINITY;
    /* The items read would leave out the slices that threads read for themselves. */
    double of_input = total > 0 ? (double)host_ports_inputs_used(ports) / total : 0;
    return ports->options->limited ? fmax(of_input, (double)ports->outputs / (double)ports->options->limit) : of_input;
}

static bool on_interrupted(void *context) {
    Ports *ports = context;
    double now = host_seconds();
    if (now >= ports->next_flush && !ports->stopped) {
        ports->next_flush = now + flush_seconds;
        flush_all(ports);
        host_progress_show(&ports->progress, ports->outputs, fraction_done(ports));
    }
    return ports->stopped || host_interrupted();
}

/* With no `cells` it fills the source's own block. */
static size_t take(weir_source *source, void *cells, size_t items, bool wait) {
    return cells ? weir_source_read(source, cells, items, wait) : host_source_next_block(source, wait);
}

static size_t on_read(void *context, int port, void *cells, size_t items, bool wait) {
    Ports *ports = context;
    weir_source *source = ports->sources[port];
    if (ports->stopped || host_interrupted())
        return 0;
    size_t count = take(source, cells, items, false);
    if (!count && wait && !source->reader->regular) {
        flush_all(ports);
        count = ports->stopped ? 0 : take(source, cells, items, true);
    }
    if (!count && wait && !ports->input_failure)
        ports->input_failure = source->reader->failure;
    ports->inputs += count * (size_t)source->lanes;
    return count;
}

size_t host_ports_next_block(Ports *ports) {
    return on_read(ports, 0, NULL, BLOCK_FRAMES, true);
}

static void count_outputs(Ports *ports, size_t count, const Writer *writer) {
    ports->outputs += count;
    if (host_writer_is_done(writer) || (ports->options->limited && ports->outputs == ports->options->limit))
        ports->stopped = true;
}

static size_t write_items(Ports *ports, int index, const void *cells, size_t items) {
    const weir_port *port = &ports->program->outputs[index];
    Sink *sink = &ports->sinks[index];
    if (ports->stopped)
        return 0;
    if (ports->options->limited)
        items = host_min(items, ports->options->limit - ports->outputs);
    if (sink->encoder)
        host_sink_write(sink, cells, port->cell, items * (size_t)port->width);
    else
        host_console_print_items(&ports->console, port, cells, items);
    count_outputs(ports, items, sink->encoder ? sink->encoder->writer : host_console_writer(&ports->console));
    return items;
}

/* Where two NaNs meet, the order of operands decides which survives, and that can change with the size of a turn. */
static size_t write_with_plain_nans(Ports *ports, int index, const void *cells, size_t items) {
    const weir_port *port = &ports->program->outputs[index];
    const size_t count = items * (size_t)port->width, bytes = items * host_item_size(port);
    if (!ports->program->computes || !host_has_nan(cells, port->cell, count))
        return write_items(ports, index, cells, items);
    void *copy = memcpy(host_allocate(bytes), cells, bytes);
    host_make_nans_plain(copy, port->cell, count);
    items = write_items(ports, index, copy, items);
    free(copy);
    return items;
}

static size_t on_write(void *context, int index, const void *cells, size_t items) {
    Ports *ports = context;
    const size_t dropped = host_min(items, ports->repeats), size = host_item_size(&ports->program->outputs[index]);
    ports->repeats -= dropped;
    return dropped + (dropped < items
                          ? write_with_plain_nans(ports, index, (const char *)cells + dropped * size, items - dropped)
                          : 0);
}

static bool on_print(void *context, const weir_part *parts, int count, bool newline) {
    Ports *ports = context;
    if (ports->stopped)
        return false;
    host_console_print(&ports->console, parts, count, newline);
    count_outputs(ports, 1, host_console_writer(&ports->console));
    return !ports->stopped && !host_interrupted();
}

weir_io host_ports_connect(Ports *ports) {
    bool terminal_is_free = true;
    for (const Writer *writer = ports->files.writers; writer; writer = writer->next)
        terminal_is_free &= !writer->terminal;
    ports->progress = host_progress_start(terminal_is_free);
    return (weir_io){
        ports, on_read, on_write, on_print, on_interrupted, ports->options->limited ? ports->options->limit : 0, false};
}
