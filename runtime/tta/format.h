/* format.h: printf's formats, in about a fifth of the code that newlib's take, and with no heap or float arithmetic. */
#ifndef WEIR_TTA_FORMAT_H
#define WEIR_TTA_FORMAT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Printer Printer;

struct Printer {
    void (*put)(Printer *printer, const char *text, size_t size);
    void *target; /* these two are for `put` */
    size_t room;
    size_t count;
    bool failed;
};

/* The flags are in the order of FORMAT_FLAGS. */
#define FORMAT_FLAGS "-+ #0"
enum { FLAG_LEFT = 1, FLAG_PLUS = 2, FLAG_SPACE = 4, FLAG_ALTERNATE = 8, FLAG_ZEROS = 16 };

typedef struct {
    int flags, width, precision; /* the last is negative if none is given */
    char letter;                 /* in lower case */
    char capitals;               /* 'a' - 'A' if it was a capital, else 0 */
    char prefix[4];              /* the sign, and 0x */
    int prefix_size;
} Conversion;

/* Returns what printf does. */
int __weir_format(Printer *printer, const char *format, va_list values);

void __weir_put(Printer *printer, const char *text, int size);
void __weir_repeat(Printer *printer, char character, int count);
/* Prints what goes before `size` characters. Returns the spaces that go after them. */
int __weir_open_field(Printer *printer, const Conversion *conversion, int size);
/* Writes at least `least` digits, and no more than it must. Returns how many. */
int __weir_decimal(char *digits, uint64_t value, int least);
/* Linked only if the program passes a float to some variadic function. */
void __weir_format_float(Printer *printer, Conversion *conversion, uint64_t bits);

static inline void add_sign(Conversion *conversion, bool negative) {
    if (negative || conversion->flags & (FLAG_PLUS | FLAG_SPACE))
        conversion->prefix[conversion->prefix_size++] = negative ? '-' : conversion->flags & FLAG_PLUS ? '+' : ' ';
}

static inline void add_hex_prefix(Conversion *conversion) {
    conversion->prefix[conversion->prefix_size++] = '0';
    conversion->prefix[conversion->prefix_size++] = 'x' - conversion->capitals;
}

static inline char hex_digit(const Conversion *conversion, int value) {
    return value < 10 ? '0' + value : 'a' - conversion->capitals + value - 10;
}

#endif
