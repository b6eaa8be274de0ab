/* print_string.c: sprintf and its kin, without stdio. */
#include "format.h"

static void put(Printer *printer, const char *text, size_t size) {
    for (size_t at = printer->count; at < printer->room && size; size--)
        ((char *)printer->target)[at++] = *text++;
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list values) {
    Printer printer = {put, buffer, size, 0, false};
    int count = __weir_format(&printer, format, values);
    if (size)
        buffer[printer.count < size ? printer.count : size - 1] = 0;
    return count;
}

int vsprintf(char *buffer, const char *format, va_list values) {
    return vsnprintf(buffer, SIZE_MAX, format, values);
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vsnprintf(buffer, size, format, values);
    va_end(values);
    return count;
}

int sprintf(char *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vsnprintf(buffer, SIZE_MAX, format, values);
    va_end(values);
    return count;
}
