/* console.c: write prints as text or, in a binary format, only the numbers in them. */
#include "host/console.h"

#include "host/text_output.h"

#include <string.h>

static const weir_port *first_print_port(const weir_program *program) {
    for (int i = 0; i < program->output_count; i++)
        if (program->outputs[i].role == WEIR_PORT_PRINT || program->outputs[i].role == WEIR_PORT_PRINTLN)
            return &program->outputs[i];
    return NULL;
}

bool host_program_prints(const weir_program *program) {
    return program->prints || first_print_port(program);
}

static int open_numbers(Console *console, Files *files, const weir_program *program, Format format,
                        const weir_source *input, const weir_host_options *options) {
    /* A print port speaks for all the prints only if there are no others. */
    weir_port port = {.role = WEIR_PORT_PRINT, .cell = WEIR_FLOAT, .width = 1};
    if (!program->prints && program->output_count == 1)
        port = *first_print_port(program);
    Signal signal = host_describe_output(&port, input, options);
    int status = host_sink_open(&console->numbers, files, options->output, format, &signal);
    if (!status && format.kind == FORMAT_RAW && format.sample == SAMPLE_F32)
        console->floats = console->numbers.encoder->writer;
    return status;
}

int host_console_open(Console *console, Files *files, const weir_program *program, const Sink *top,
                      const weir_source *input, const weir_host_options *options) {
    if (top) {
        bool taken = host_is_standard_stream(options->output) && top->kind != FORMAT_TEXT;
        console->text = taken ? host_writer_open_stderr(files) : host_writer_open(files, NULL);
        return console->text ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
    }
    Format format;
    if (host_format_choose(options->out_format, options->output, true, &format))
        return WEIR_EXIT_USAGE;
    if (format.kind != FORMAT_UNSPECIFIED && format.kind != FORMAT_TEXT)
        return open_numbers(console, files, program, format, input, options);
    console->text = host_writer_open(files, options->output);
    return console->text ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

static void print_value(Console *console, const void *value, weir_cell cell, bool boolean) {
    if (console->text)
        host_put_value(console->text, &console->powers, value, cell, boolean);
    else
        host_sink_write(&console->numbers, value, cell, 1);
}

static void print_part(Console *console, const weir_part *part) {
    switch (part->kind) {
    case WEIR_PART_TEXT:
        if (console->text)
            host_writer_put(console->text, part->text, strlen(part->text));
        break;
    case WEIR_PART_BOOLEAN:
    case WEIR_PART_INT:
        print_value(console, &(int32_t){(int32_t)part->number}, WEIR_INT, part->kind == WEIR_PART_BOOLEAN);
        break;
    case WEIR_PART_FLOAT:
        print_value(console, &(float){(float)part->number}, WEIR_FLOAT, false);
        break;
    case WEIR_PART_DOUBLE:
        print_value(console, &part->number, WEIR_DOUBLE, false);
        break;
    }
}

static void print_floats(Writer *writer, const weir_part *parts, int count) {
    for (int i = 0; i < count; i++) {
        if (parts[i].kind == WEIR_PART_TEXT)
            continue;
        memcpy(host_writer_reserve(writer, sizeof(float)), &(float){(float)parts[i].number}, sizeof(float));
        writer->used += sizeof(float);
    }
}

void host_console_print(Console *console, const weir_part *parts, int count, bool newline) {
    if (console->floats) {
        print_floats(console->floats, parts, count);
        return;
    }
    for (int i = 0; i < count; i++)
        print_part(console, &parts[i]);
    if (newline && console->text)
        host_writer_put_byte(console->text, '\n');
}

void host_console_print_items(Console *console, const weir_port *port, const void *cells, size_t items) {
    if (!console->text) {
        host_sink_write(&console->numbers, cells, port->cell, items * (size_t)port->width);
        return;
    }
    const char *value = cells;
    for (size_t item = 0; item < items; item++) {
        for (int i = 0; i < port->width; i++, value += host_cell_size(port->cell)) {
            if (i)
                host_writer_put_byte(console->text, ' ');
            print_value(console, value, port->cell, port->kind == WEIR_BOOLEAN);
        }
        if (port->role == WEIR_PORT_PRINTLN)
            host_writer_put_byte(console->text, '\n');
    }
}
