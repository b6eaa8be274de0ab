/* report.c: messages on stderr under the running program's name, allocation that cannot fail, and number parsing. */
#include "host/report.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void say(const char *label, const char *format, va_list arguments) {
    fprintf(stderr, "%s: %s: ", program_invocation_short_name, label);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int host_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("error", format, arguments);
    va_end(arguments);
    return WEIR_EXIT_FAILURE;
}

int host_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("error", format, arguments);
    va_end(arguments);
    return WEIR_EXIT_USAGE;
}

void host_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("note", format, arguments);
    va_end(arguments);
}

void *host_or_exit(void *memory) {
    if (!memory)
        exit(host_error("out of memory"));
    return memory;
}

void *host_allocate(size_t size) {
    return host_or_exit(calloc(1, size ? size : 1));
}

void *host_resize(void *memory, size_t size) {
    return host_or_exit(realloc(memory, size));
}

char *host_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return host_or_exit(length < 0 ? NULL : text);
}

double host_scan_number(const char *text, const char **end, weir_cell cell) {
    locale_t plain = host_or_exit(newlocale(LC_ALL_MASK, "C", NULL));
    char *rest = NULL;
    double number = cell == WEIR_FLOAT ? strtof_l(text, &rest, plain) : strtod_l(text, &rest, plain);
    int cause = errno;
    freelocale(plain);
    errno = cause;
    *end = rest;
    return number;
}

bool host_parse_number(const char *text, double *number) {
    const char *end = NULL;
    *number = host_scan_number(text, &end, WEIR_DOUBLE);
    return end != text && !*end && isfinite(*number);
}

bool host_is_whole(double number, double least, double most) {
    return number >= least && number <= most && number == floor(number);
}
