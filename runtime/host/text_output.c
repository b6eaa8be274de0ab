/* text_output.c: write numbers as text, a frame to a row. */
#include "host/text_output.h"

#include "host/encoder.h"

#include <string.h>

typedef struct {
    Encoder base;
    char separator;
    bool boolean;
    int columns, column;
    Powers powers;
} TextEncoder;

void host_put_value(Writer *writer, Powers *powers, const void *value, weir_cell cell, bool boolean) {
    if (boolean) {
        const char *word = *(const int32_t *)value ? "true" : "false";
        host_writer_put(writer, word, strlen(word));
        return;
    }
    size_t length = host_decimal(powers, value, cell, (char *)host_writer_reserve(writer, DECIMAL_BYTES));
    writer->used += length;
}

static void finish_row(Encoder *encoder) {
    TextEncoder *text = (TextEncoder *)encoder;
    if (text->column)
        host_writer_put_byte(encoder->writer, '\n');
    text->column = 0;
}

static void write_text(Encoder *encoder, const void *cells, weir_cell cell, size_t count) {
    TextEncoder *text = (TextEncoder *)encoder;
    for (size_t i = 0; i < count; i++) {
        if (text->column)
            host_writer_put_byte(encoder->writer, text->separator);
        host_put_value(encoder->writer, &text->powers, (const char *)cells + i * host_cell_size(cell), cell,
                       text->boolean);
        if (++text->column == text->columns)
            finish_row(encoder);
    }
}

Encoder *host_encode_text(Writer *writer, char separator, const Signal *signal) {
    TextEncoder *text = host_allocate(sizeof *text);
    text->base = (Encoder){.writer = writer, .write = write_text, .finish = finish_row};
    text->separator = separator;
    text->boolean = signal->kind == WEIR_BOOLEAN;
    text->columns = signal->channels;
    return &text->base;
}
