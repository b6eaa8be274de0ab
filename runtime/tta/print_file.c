/* print_file.c: what newlib's printf and fprintf come down to. */
#include "format.h"

#include <stdio.h>

static void put(Printer *printer, const char *text, size_t size) {
    printer->failed |= _fwrite_r(_REENT, text, 1, size, printer->target) != size;
}

int _vfprintf_r(struct _reent *state, FILE *file, const char *format, va_list values) {
    (void)state;
    return __weir_format(&(Printer){.put = put, .target = file}, format, values);
}

int vfprintf(FILE *file, const char *format, va_list values) {
    return _vfprintf_r(_REENT, file, format, values);
}
