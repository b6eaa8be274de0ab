/* console.c: standard output with no FILE or buffer. It is linked in place of stdio if a program needs nothing more. */
#include "format.h"
#include "system.h"

static void put(Printer *printer, const char *text, size_t size) {
    printer->failed |= host_write(1, text, size) < 0;
}

int vprintf(const char *format, va_list values) {
    return __weir_format(&(Printer){.put = put}, format, values);
}

int printf(const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vprintf(format, values);
    va_end(values);
    return count;
}

int putchar(int character) {
    char byte = (char)character;
    return host_write(1, &byte, 1) < 0 ? -1 : (unsigned char)byte;
}

int puts(const char *text) {
    const char *end = text;
    for (; *end; end++)
        if (__weir_has_stdout)
            weir_op_stdout((unsigned char)*end);
    if (!__weir_has_stdout)
        host_write(1, text, end - text);
    return host_write(1, "\n", 1);
}
