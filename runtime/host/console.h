/* console.h: where `print` and `println` go. */
#ifndef WEIR_HOST_CONSOLE_H
#define WEIR_HOST_CONSOLE_H

#include "host/decimal.h"
#include "host/sink.h"

/* All zeros is a console that is not open. */
typedef struct {
    Writer *text; /* NULL if only the numbers are kept, in `numbers` */
    Sink numbers;
    Writer *floats; /* that of `numbers`, if it takes plain floats: a print then needs no encoder */
    Powers powers;
} Console;

bool host_program_prints(const weir_program *program);

/* `top` is the open top-level output, or NULL; without one, prints take -o and --out-format. `input` may be NULL.
 * Returns an exit status. */
int host_console_open(Console *console, Files *files, const weir_program *program, const Sink *top,
                      const weir_source *input, const weir_host_options *options);
void host_console_print(Console *console, const weir_part *parts, int count, bool newline);
void host_console_print_items(Console *console, const weir_port *port, const void *cells, size_t items);

static inline Writer *host_console_writer(const Console *console) {
    return console->text ? console->text : console->numbers.encoder->writer;
}

#endif
