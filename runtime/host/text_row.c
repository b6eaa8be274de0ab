/* text_row.c: parse a line of numbers as people, spreadsheets, NumPy and MATLAB write them.
 *
 * A line's separator is the semicolon if it has one, else the comma, else blanks. Only one kind counts on a line, so
 * that a decimal comma is an error and never a second column. */
#include "host/text_row.h"

#include "host/report.h"

#include <errno.h>
#include <math.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t";

static const char *skip_blanks(const char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* These start as a comment does, but each stands where a number is missing. */
static bool is_spreadsheet_error(const char *text) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

char *host_row_trim(char *line) {
    line += strspn(line, blanks);
    if (line[0] == '%' || strncmp(line, "//", 2) == 0)
        *line = '\0';
    char *end = strchrnul(line, '#');
    if (*end && is_spreadsheet_error(end))
        return line;
    while (end > line && strchr(" \t,;", end[-1]))
        end--;
    *end = '\0';
    return line[strspn(line, " \t,;\"")] ? line : end;
}

/* Returns the end of the number, which is `text` if there is none. Sets `errno` as `strtod` does. */
static const char *scan(const char *text, weir_cell cell, double *value) {
    const char *end = text;
    *value = host_scan_number(text, &end, cell);
    if (end == text && strncasecmp(text, "true", 4) == 0) {
        *value = 1;
        return text + 4;
    }
    return end == text && strncasecmp(text, "false", 5) == 0 ? text + 5 : end;
}

static bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool host_row_is_heading(const char *line) {
    /* Data, sound or not, starts with a digit after any signs and quotes, or with a word that stands for a value. */
    return !matches(line, "^[^a-z0-9]*([0-9]|(inf|infinity|nan|true|false|na|n/a|null|none)([^a-z0-9_]|$))") &&
           !is_spreadsheet_error(line);
}

bool host_row_names_columns(const char *heading) {
    return matches(heading, "^[^,]*(,[^, ][^,]*)+$");
}

bool host_row_may_be_one_number(const char *line) {
    return matches(line, "^[-+]?(([0-9]+|[0-9]{1,3}(\\.[0-9]{3})+),[0-9]+(e[-+]?[0-9]+)?|"
                         "[0-9]{1,3}(,[0-9]{3})+(\\.[0-9]*)?)$");
}

static bool is_imaginary_unit(char letter) {
    return letter == 'i' || letter == 'j' || letter == 'I' || letter == 'J';
}

/* Scans "+ 2j" after a real part. Returns `text` if that is not what follows. */
static const char *scan_imaginary(const char *text, weir_cell cell, double *value) {
    const char *sign = skip_blanks(text);
    if ((*sign != '+' && *sign != '-') || !sign[strcspn(sign, "ijIJ,;")])
        return text;
    double magnitude = 0;
    const char *digits = skip_blanks(sign + 1), *end = scan(digits, cell, &magnitude);
    if (end == digits || !is_imaginary_unit(*end))
        return text;
    *value = *sign == '-' ? -magnitude : magnitude;
    return end + 1;
}

/* Scans a real or complex number into two parts. Returns NULL if there is none. */
static const char *scan_complex(RowSyntax *syntax, const char *text, double *parts) {
    const char *end = scan(text, syntax->port->cell, &parts[0]);
    parts[1] = 0;
    if (end == text)
        return NULL;
    const char *after = scan_imaginary(end, syntax->port->cell, &parts[1]);
    if (is_imaginary_unit(*end)) {
        parts[1] = parts[0];
        parts[0] = 0;
        after = end + 1;
    }
    syntax->pairs |= after != end;
    return after;
}

/* A number in any quotes. Only a complex one may be in brackets: accountants write -5 as (5). */
static const char *scan_field(RowSyntax *syntax, const char *text, double *parts) {
    char closers[2];
    int depth = 0;
    for (; depth < 2 && (*text == '"' || *text == '\'' || *text == '('); text = skip_blanks(text + 1))
        closers[depth++] = (char)(*text == '(' ? ')' : *text);
    const char *end = scan_complex(syntax, text, parts);
    while (end && depth--) {
        end = skip_blanks(end);
        end = *end == closers[depth] && (*end != ')' || syntax->pairs) ? end + 1 : NULL;
    }
    return end;
}

/* Where the next field starts, or NULL if something else follows this one. */
static const char *pass_separator(const char *end, char separator) {
    const char *next = skip_blanks(end);
    if (*next == separator)
        return skip_blanks(next + 1);
    return !*next || (separator == ' ' && next != end) ? next : NULL;
}

static const char *check_value(const weir_port *port, double value) {
    if (isinf(value) && errno == ERANGE)
        return port->cell == WEIR_FLOAT ? "is too large for a float" : "is too large";
    if (port->cell == WEIR_INT && !host_is_whole(value, INT32_MIN, INT32_MAX))
        return "is not a whole number that fits an int";
    return NULL;
}

static Row blame(Row row, const char *field, char separator, const char *problem) {
    const char *closer = *field == '"' ? strchr(field + 1, '"') : NULL;
    size_t length = strcspn(field, separator == ' ' ? blanks : (const char[]){separator, '\0'});
    row.field = field;
    row.field_length = (int)(closer && closer >= field + length ? (size_t)(closer - field) + 1 : length);
    row.problem = length ? problem : "is an empty cell where a number should be";
    return row;
}

static char separator_of(const char *line) {
    if (strchr(line, ';'))
        return ';';
    return strchr(line, ',') ? ',' : ' ';
}

static Row parse_fields(RowSyntax *syntax, const char *line, double *values) {
    char separator = separator_of(line);
    Row row = {0};
    for (const char *field = line, *next = NULL; *field; field = next) {
        double parts[2];
        errno = 0;
        const char *end = scan_field(syntax, field, parts);
        next = end ? pass_separator(end, separator) : NULL;
        if (!next)
            return blame(row, field, separator, "is not a number");
        for (int i = 0; i <= syntax->pairs; i++) {
            const char *problem = check_value(syntax->port, parts[i]);
            if (problem)
                return blame(row, field, separator, problem);
            values[row.count++] = parts[i];
        }
    }
    return row;
}

Row host_row_parse(RowSyntax *syntax, const char *line, double *values) {
    bool pairs = syntax->pairs;
    Row row = parse_fields(syntax, line, values);
    /* The fields before the first imaginary part are complex too. */
    return pairs == syntax->pairs ? row : parse_fields(syntax, line, values);
}
