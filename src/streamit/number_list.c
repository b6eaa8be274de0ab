/* number_list.c: reads a list of numbers as MATLAB, NumPy, GNU Radio and spreadsheets save it.
 *
 * Each line is parsed as a line of a program's text input is. What could be read in two ways, such as a table of
 * several rows and columns, is refused. */
#include "streamit/number_list.h"

#include "host/text_row.h"

#include <math.h>
#include <string.h>

enum { MOST_QUOTED = 40, MOST_HEADINGS = 100 };

/* A list in brackets, after any headings and comments, and perhaps inside `name = ...;` or `array(...)`. */
static const char BRACKETED[] = "^[ \\t]*+(?<name>[A-Za-z_][][\\w .]*+=[ \\t]*+)?(?:[\\w.]*array\\()?"
                                "(?:\\[(?<items>[^][]*+)\\]|\\{(?<items>[^{}]*+)\\}|\\((?<items>[^(),]*+,[^()]*+)\\))"
                                "(?:,\\s*+dtype=[\\w.]++)?[ \\t);']*+$";
/* GNU Radio's filter designer saves a row for each setting, and then this one. */
static const char LABELLED[] = "^taps,(?<items>[-+(.\\d].*+)$";
/* Skipping such a line as a heading would lose numbers: a label and a list, one word and a fraction, or digits of
 * another script. */
static const char LABEL_AND_NUMBERS[] = "^[^=:,]*+[=:,][ \\t[{(]*+[-+]?\\.?\\d[-+.\\de]*+(?:,$|[, \\t]++[-+]?\\.?\\d)"
                                        "|^\\W*+[a-z]++\\.? *+[-+]?\\d*+\\.\\d++\\W*+$|^[^\\pL]*[^\\P{Nd}0-9]";

typedef struct {
    Arena *arena;
    const Source *source;
    bool complex_items;
    bool wrapped;   /* the list's ends are marked, so its rows may have any lengths */
    bool continued; /* as in MATLAB, a row may end in "..." */
    bool pairs;     /* a number has an imaginary part */
    int line, headings, rows;
    size_t columns;  /* of the first row */
    bool lone_comma; /* the only row could be one number, such as 1,5 */
    bool empty_cell; /* a line has been two quotes, which is how a column shows a missing value */
    NumberList list; /* two cells a number, until the end */
} ListReader;

G_GNUC_PRINTF(2, 3) static void refuse(ListReader *reader, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    if (!reader->list.problem)
        reader->list.problem = arena_printf(reader->arena, "%s:%d: %s", reader->source->path, reader->line, cause);
}

static void check_columns(ListReader *reader, size_t columns) {
    reader->columns = reader->rows++ ? reader->columns : columns;
    size_t most = reader->complex_items && !reader->pairs ? 2 : 1;
    if (!reader->wrapped && reader->rows > 1 && (columns != reader->columns || columns > most))
        refuse(reader, "the numbers must be one row, one column or a list in brackets, with no column of indices and "
                       "no decimal commas");
}

static void read_row(ListReader *reader, const char *line) {
    RowSyntax syntax = {.port = &(weir_port){.cell = WEIR_FLOAT}, .pairs = false};
    GArray *cells = reader->list.cells;
    g_autoptr(GArray) parsed = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(double)), (guint)strlen(line) + 2);
    const double *values = &g_array_index(parsed, double, 0);
    Row row = host_row_parse(&syntax, line, &g_array_index(parsed, double, 0));
    if (row.problem) {
        g_autofree char *field = g_utf8_make_valid(row.field, MIN(row.field_length, MOST_QUOTED));
        refuse(reader, "'%s' %s", field, row.problem);
        return;
    }
    if (reader->empty_cell)
        refuse(reader, "a cell before this line is empty");
    reader->pairs |= syntax.pairs;
    reader->lone_comma = !reader->wrapped && !reader->rows && host_row_may_be_one_number(line);
    for (size_t i = 0; i < row.count; i += 1 + syntax.pairs) {
        double parts[] = {values[i], syntax.pairs ? values[i + 1] : 0};
        if (!isfinite(parts[0]) || !isfinite(parts[1]))
            refuse(reader, "a number here is not finite");
        if (parts[1] != 0 && !reader->complex_items)
            refuse(reader, "a number here is complex, but real ones are wanted");
        g_array_append_vals(cells, parts, 2);
    }
    check_columns(reader, row.count / (1 + syntax.pairs));
}

static void read_line(ListReader *reader, char *text) {
    reader->empty_cell |= g_str_equal(text, "\"\"");
    g_autofree char *whole = reader->rows ? NULL : g_strdup(text);
    if (reader->continued && g_str_has_suffix(g_strchomp(text), "..."))
        text[strlen(text) - strlen("...")] = '\0';
    const char *line = host_row_trim(text);
    if (!*line)
        return;
    if (reader->wrapped || reader->rows || !host_row_is_heading(line))
        read_row(reader, line);
    else if (g_regex_match_simple(LABEL_AND_NUMBERS, whole, G_REGEX_CASELESS, 0))
        refuse(reader, "this line has both words and numbers; remove the words, or start it with '#' to skip it");
    else if (++reader->headings > MOST_HEADINGS)
        refuse(reader, "there are no numbers in the first %d lines", MOST_HEADINGS);
}

static void read_lines(ListReader *reader, const char *start, const char *end) {
    g_autofree char *text = g_strndup(start, (size_t)(end - start));
    char *rest = text;
    for (char *line; !reader->list.problem && (line = strsep(&rest, "\n"));) {
        read_line(reader, line);
        reader->line += rest != NULL;
    }
}

static int count_lines(const char *start, const char *end) {
    int count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

/* Reads the list that `pattern` finds, if it finds one. No numbers may stand outside it. */
static bool read_marked(ListReader *reader, const char *pattern, bool among_settings) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_DUPNAMES | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *text = reader->source->text;
    int start, end, first, last, name = -1;
    if (!g_regex_match(regex, text, 0, &match))
        return false;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_match_info_fetch_named_pos(match, "items", &first, &last);
    g_match_info_fetch_named_pos(match, "name", &name, NULL);
    if (!among_settings)
        read_lines(reader, text, text + start);
    if (reader->rows)
        refuse(reader, "this list follows other numbers");
    reader->line = 1 + count_lines(text, text + first);
    reader->wrapped = true;
    reader->continued = name >= 0;
    read_lines(reader, text + first, text + last);
    guint count = reader->list.cells->len;
    read_lines(reader, text + end, text + strlen(text));
    if (reader->list.cells->len > count)
        refuse(reader, "more numbers follow the list");
    return true;
}

static void drop_imaginary_parts(GArray *cells) {
    for (guint i = 0; i < cells->len / 2; i++)
        g_array_index(cells, double, i) = g_array_index(cells, double, 2 * (size_t)i);
    g_array_set_size(cells, cells->len / 2);
}

NumberList number_list_parse(Arena *arena, const Source *source, bool complex_items) {
    ListReader reader = {arena, source, complex_items, .line = 1, .list.cells = arena_array(arena, sizeof(double))};
    if (!read_marked(&reader, LABELLED, true) && !read_marked(&reader, BRACKETED, false))
        read_lines(&reader, source->text, source->text + strlen(source->text));
    if (!reader.rows)
        refuse(&reader, "the file holds no numbers");
    if (reader.lone_comma)
        refuse(&reader, "a comma could be part of one number here; write a decimal point, or a blank after the comma");
    /* Two columns of real numbers are the parts of complex ones. */
    if (!complex_items || (!reader.wrapped && !reader.pairs && reader.rows > 1 && reader.columns == 2))
        drop_imaginary_parts(reader.list.cells);
    return reader.list;
}
