/* format.c: reads a format, and prints all but floats. It neither multiplies nor divides, which a machine may lack. */
#include "format.h"

#pragma weak __weir_format_float
#define SHARED __attribute__((noinline))

enum { MAX_DIGITS = 22, DECIMAL_DIGITS = 20 };

SHARED void __weir_put(Printer *printer, const char *text, int size) {
    if (size <= 0)
        return;
    printer->put(printer, text, size);
    printer->count += size;
}

SHARED void __weir_repeat(Printer *printer, char character, int count) {
    for (; count > 0; count--)
        __weir_put(printer, &character, 1);
}

SHARED int __weir_open_field(Printer *printer, const Conversion *conversion, int size) {
    int padding = conversion->width - conversion->prefix_size - size;
    int place = conversion->flags & FLAG_LEFT ? FLAG_LEFT : conversion->flags & FLAG_ZEROS;
    __weir_repeat(printer, ' ', place ? 0 : padding);
    __weir_put(printer, conversion->prefix, conversion->prefix_size);
    __weir_repeat(printer, '0', place == FLAG_ZEROS ? padding : 0);
    return place == FLAG_LEFT ? padding : 0;
}

SHARED int __weir_decimal(char *digits, uint64_t value, int least) {
    uint64_t powers[DECIMAL_DIGITS], power = 1;
    int count = 0;
    for (; count < least || (count < DECIMAL_DIGITS && power <= value); power *= 10)
        powers[count++] = power;
    for (int i = count; i-- > 0;) {
        char digit = '0';
        for (; value >= powers[i]; value -= powers[i])
            digit++;
        *digits++ = digit;
    }
    return count;
}

static int read_number(const char **at, va_list *values) {
    if (**at == '*') {
        ++*at;
        return va_arg(*values, int);
    }
    unsigned number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = number * 10 + (**at - '0');
    return (int)number;
}

static int flag_of(char character) {
    int flag = 1;
    for (const char *known = FORMAT_FLAGS "'"; *known; known++, flag += flag)
        if (*known == character)
            return flag;
    return 0;
}

/* Returns the bytes of an integer argument; for a character or a string, 0 if it is wide. */
static int read_length(const char **at) {
    int bytes = sizeof(int), longs = 0;
    for (;; ++*at) {
        char letter = **at;
        if (letter == 'h')
            bytes = bytes == sizeof(short) ? 1 : sizeof(short);
        else if (letter == 'j' || letter == 'L' || (letter == 'l' && longs++))
            bytes = sizeof(long long);
        else if (letter == 'l' || letter == 'z' || letter == 't')
            bytes = sizeof(long);
        else
            return longs && (letter == 's' || letter == 'c') ? 0 : bytes;
    }
}

static int read_conversion(const char **at, va_list *values, Conversion *conversion) {
    for (int flag; (flag = flag_of(**at)); ++*at)
        conversion->flags |= flag;
    conversion->width = read_number(at, values);
    if (conversion->width < 0) {
        conversion->flags |= FLAG_LEFT;
        conversion->width = -conversion->width;
    }
    if (**at == '.') {
        ++*at;
        conversion->precision = read_number(at, values);
    }
    int bytes = read_length(at);
    conversion->capitals = **at >= 'A' && **at <= 'Z' ? 'a' - 'A' : 0;
    conversion->letter = **at + conversion->capitals;
    *at += **at != 0;
    return bytes;
}

/* Gives the magnitude, and puts the sign in the prefix. */
static uint64_t take_integer(va_list *values, int bytes, Conversion *conversion) {
    uint64_t value = bytes == sizeof(uint64_t) ? va_arg(*values, uint64_t) : va_arg(*values, uint32_t);
    uint64_t top = bytes == 1 ? 1U << 7 : bytes == 2 ? 1U << 15 : bytes == 4 ? 1U << 31 : 1ULL << 63;
    if (conversion->letter == 'd' || conversion->letter == 'i') {
        add_sign(conversion, value & top);
        value = value & top ? -value : value;
    }
    return value & (top + top - 1);
}

static void print_integer(Printer *printer, Conversion *conversion, uint64_t value) {
    char buffer[MAX_DIGITS], *digits = buffer + MAX_DIGITS;
    bool is_octal = conversion->letter == 'o', alternate = conversion->flags & FLAG_ALTERNATE;
    if (conversion->letter == 'p' || (conversion->letter == 'x' && alternate && value))
        add_hex_prefix(conversion);
    int count = 0;
    if (is_octal || conversion->letter == 'x' || conversion->letter == 'p')
        for (; value; value = is_octal ? value >> 3 : value >> 4, count++)
            *--digits = hex_digit(conversion, (int)value & (is_octal ? 7 : 15));
    else
        count = __weir_decimal(digits = buffer, value, 0);
    if (conversion->precision >= 0)
        conversion->flags &= ~FLAG_ZEROS;
    int zeros = (conversion->precision < 0 ? 1 : conversion->precision) - count;
    if (zeros <= 0)
        zeros = is_octal && alternate;
    int after = __weir_open_field(printer, conversion, zeros + count);
    __weir_repeat(printer, '0', zeros);
    __weir_put(printer, digits, count);
    __weir_repeat(printer, ' ', after);
}

/* In the C locale a wide character is its first byte. */
static void print_text(Printer *printer, Conversion *conversion, va_list *values, bool is_wide) {
    char character = conversion->letter == 'c' ? va_arg(*values, int) : conversion->letter;
    const char *text = &character;
    int size = 1, stride = is_wide ? sizeof(wchar_t) : 1;
    if (conversion->letter == 's') {
        if (!(text = va_arg(*values, const char *)))
            text = "(null)", stride = 1;
        size = 0;
        for (const char *at = text; size != conversion->precision && *at; at += stride)
            size++;
    }
    conversion->flags &= FLAG_LEFT;
    int after = __weir_open_field(printer, conversion, size);
    for (int run = stride == 1 ? size : 1; size > 0; size -= run, text += stride)
        __weir_put(printer, text, run);
    __weir_repeat(printer, ' ', after);
}

static void store_count(unsigned char *to, int bytes, uint32_t count) {
    for (; bytes > 0; bytes--, count >>= 8)
        *to++ = count;
}

static void convert(Printer *printer, const char **at, va_list *values) {
    Conversion conversion = {.precision = -1};
    int bytes = read_conversion(at, values, &conversion);
    char letter = conversion.letter;
    if (letter == 'd' || letter == 'i' || letter == 'u' || letter == 'x' || letter == 'o' || letter == 'p') {
        print_integer(printer, &conversion, take_integer(values, letter == 'p' ? sizeof(void *) : bytes, &conversion));
    } else if (__weir_format_float && (letter == 'a' || (letter >= 'e' && letter <= 'g'))) {
        union {
            double real;
            uint64_t bits;
        } value = {va_arg(*values, double)};
        __weir_format_float(printer, &conversion, value.bits);
    } else if (letter == 'n') {
        store_count(va_arg(*values, unsigned char *), bytes, printer->count);
    } else if (letter) {
        print_text(printer, &conversion, values, bytes == 0);
    }
}

SHARED int __weir_format(Printer *printer, const char *format, va_list values) {
    va_list rest;
    va_copy(rest, values);
    for (;;) {
        const char *text = format;
        while (*format && *format != '%')
            format++;
        __weir_put(printer, text, format - text);
        if (!*format++)
            break;
        convert(printer, &format, &rest);
    }
    va_end(rest);
    return printer->failed ? -1 : (int)printer->count;
}
