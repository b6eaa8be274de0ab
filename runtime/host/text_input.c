/* text_input.c: read numbers as text. A row is a frame and a column is a channel, except that a lone row is a list.
 *
 * Anything that could be read in two ways stops the run with its line, since a wrong guess would go unnoticed. */
#include "host/decoder.h"
#include "host/text_row.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line longer than PIECE_BYTES is taken in pieces, so that memory stays bounded. */
enum { PIECE_BYTES = 1 << 20, MOST_HEADINGS = 100, MOST_QUOTED = 40 };

typedef struct {
    Decoder base;
    RowSyntax syntax;
    uint64_t line;     /* the number of the line last taken */
    bool after_return; /* that line ended in CR, so an LF may follow */
    bool unfinished;   /* only a piece of it was taken */
    bool named;        /* a heading has shown that commas part the columns */
    size_t columns;    /* that every row must have, or 0 for a list */
    double *values;    /* parsed and not yet read */
    size_t start, end;
} TextDecoder;

/* The length of the next line or piece, or SIZE_MAX if it is not all here. */
static size_t measure_line(Reader *reader, bool wait) {
    for (size_t length = 0; length < PIECE_BYTES;) {
        size_t available = host_min(host_reader_fill(reader, length + 1, wait), PIECE_BYTES);
        if (available == length)
            return reader->ended && length ? length : SIZE_MAX;
        for (const uint8_t *bytes = host_reader_bytes(reader); length < available; length++)
            if (bytes[length] == '\n' || bytes[length] == '\r')
                return length;
    }
    return PIECE_BYTES;
}

static size_t last_gap(const char *line, size_t length) {
    size_t gap = length - 1;
    while (gap && !strchr(" \t,;", line[gap]))
        gap--;
    return gap;
}

/* The next line, which lasts until the reader is next used. NULL if there is none now. */
static char *take_line(TextDecoder *text, bool wait) {
    Reader *reader = text->base.reader;
    if (text->after_return && host_reader_fill(reader, 1, wait)) {
        reader->start += *host_reader_bytes(reader) == '\n';
        text->after_return = false;
    }
    size_t length = text->after_return ? SIZE_MAX : measure_line(reader, wait);
    if (length == SIZE_MAX)
        return NULL;
    char *line = (char *)host_reader_bytes(reader);
    text->line += !text->unfinished;
    text->unfinished = length == PIECE_BYTES;
    if (memchr(line, '\0', length) || (text->unfinished && !last_gap(line, length))) {
        host_reader_fail(reader, ":%" PRIu64 ": this is binary or UTF-16; text must be UTF-8 or ASCII", text->line);
        return NULL;
    }
    length = text->unfinished ? last_gap(line, length) : length;
    bool terminated = reader->start + length < reader->end;
    text->after_return = terminated && line[length] == '\r';
    reader->start += length + terminated;
    line[length] = '\0';
    return line;
}

/* The next line that is not blank or a comment. */
static const char *take_row(TextDecoder *text, bool wait) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    for (char *line = take_line(text, wait); line; line = take_line(text, wait)) {
        if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
            line += strlen(byte_order_mark);
        line = host_row_trim(line);
        if (*line)
            return line;
    }
    return NULL;
}

static const char *comma_advice(const char *line) {
    for (const char *comma = strchr(line, ','); comma; comma = strchr(comma + 1, ','))
        if (comma > line && comma[-1] >= '0' && comma[-1] <= '9' && comma[1] >= '0' && comma[1] <= '9')
            return " (numbers take a decimal point, and no decimal comma or thousands separator)";
    return "";
}

/* Adds a row to the values, and returns how many it has; 0 on a failure. */
static size_t add_row(TextDecoder *text, const char *line) {
    Row row = host_row_parse(&text->syntax, line, text->values + text->end);
    if (row.problem) {
        bool numeric = strspn(row.field, "\"+-0123456789") && row.field_length;
        host_reader_fail(text->base.reader, ":%" PRIu64 ": '%.*s' %s%s", text->line,
                         (int)host_min((size_t)row.field_length, MOST_QUOTED), row.field, row.problem,
                         numeric ? comma_advice(line) : "");
        return 0;
    }
    if (text->columns && (row.count != text->columns || text->unfinished)) {
        host_reader_fail(text->base.reader,
                         ":%" PRIu64 ": this row has %zu column%s where %zu %s expected%s; --channels interleaved "
                         "reads rows of any length as one list",
                         text->line, row.count, host_plural(row.count), text->columns,
                         text->columns == 1 ? "is" : "are", comma_advice(line));
        return 0;
    }
    text->end += row.count;
    return row.count;
}

static bool gather_frame(TextDecoder *text, bool wait) {
    Reader *reader = text->base.reader;
    while (text->end - text->start < (size_t)text->base.channels) {
        text->end -= text->start;
        memmove(text->values, text->values + text->start, text->end * sizeof *text->values);
        text->start = 0;
        const char *line = reader->failure ? NULL : take_row(text, wait);
        if (!line && reader->ended && text->end)
            host_reader_fail(reader, ":%" PRIu64 ": the input is truncated: its last item has %zu of %d numbers",
                             text->line, text->end, text->base.channels);
        if (!line || !add_row(text, line))
            return false;
    }
    return true;
}

static size_t read_text(Decoder *decoder, void *cells, size_t frames, bool wait) {
    TextDecoder *text = (TextDecoder *)decoder;
    size_t done = 0, width = (size_t)decoder->channels;
    while (done < frames && gather_frame(text, wait && !done)) {
        size_t count = host_min(frames - done, (text->end - text->start) / width);
        host_decode(text->values + text->start, SAMPLE_F64,
                    (char *)cells + done * width * host_cell_size(decoder->cell), decoder->cell, count * width);
        text->start += count * width;
        done += count;
    }
    return done;
}

/* Passes titles and column names, and says so, since one of them might have been meant as data. */
static const char *take_first_row(TextDecoder *text) {
    Reader *reader = text->base.reader;
    const char *line = take_row(text, true);
    int headings = 0;
    char last[MOST_QUOTED + 1];
    for (; line && headings <= MOST_HEADINGS && host_row_is_heading(line); headings++) {
        snprintf(last, sizeof last, "%s", line);
        text->named = host_row_names_columns(line);
        line = take_row(text, true);
    }
    if (headings > MOST_HEADINGS || (headings && !line)) {
        host_reader_fail(reader, ":%" PRIu64 ": no line so far starts with a number", text->line);
        return NULL;
    }
    if (headings)
        host_note("%s: skipped %d heading line%s, up to '%s'; the numbers start on line %" PRIu64, reader->name,
                  headings, host_plural((uint64_t)headings), last, text->line);
    if (!line && reader->ended && !reader->failure)
        host_note("%s holds no numbers", reader->name);
    return line;
}

/* Learns the number of columns from the first row. */
static void find_columns(TextDecoder *text, const char *line, weir_channel_mode mode) {
    size_t width = (size_t)text->syntax.port->width;
    if (width == 1 && mode == WEIR_CHANNELS_AUTO && !text->named && host_row_may_be_one_number(line)) {
        host_reader_fail(text->base.reader,
                         ":%" PRIu64 ": '%.*s' may be several columns, or one number with a decimal comma or a "
                         "thousands separator; give --in-channels for columns, or write numbers with a point only",
                         text->line, MOST_QUOTED, line);
        return;
    }
    size_t count = add_row(text, line);
    if (!count || text->unfinished)
        return;
    text->columns = count;
    if (count <= width || mode != WEIR_CHANNELS_AUTO)
        return;
    line = take_row(text, true);
    if (line)
        add_row(text, line);
    else
        text->columns = 0;
}

static void close_text(Decoder *decoder) {
    free(((TextDecoder *)decoder)->values);
}

Decoder *host_decode_text(Reader *reader, const weir_port *port, const weir_host_options *options) {
    TextDecoder *text = host_allocate(sizeof *text);
    text->base = (Decoder){.reader = reader, .cell = port->cell, .read = read_text, .close = close_text};
    text->syntax.port = port;
    /* Two rows and the start of a frame. Pages that are never touched cost nothing. */
    size_t most_values = 2 * ((size_t)PIECE_BYTES + 1) + (size_t)port->width + (size_t)options->in_channels;
    text->values = host_allocate(most_values * sizeof *text->values);
    bool list = options->channels == WEIR_CHANNELS_INTERLEAVED;
    text->columns = list ? 0 : (size_t)options->in_channels;
    const char *line = take_first_row(text);
    if (line && (list || text->columns))
        add_row(text, line);
    else if (line)
        find_columns(text, line, options->channels);
    text->base.channels = (int)text->columns;
    text->base.iq = text->syntax.pairs;
    return &text->base;
}
