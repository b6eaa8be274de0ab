/* core_words.h: how a stream program on a machine says things to its host, which holds all text. */
#ifndef WEIR_CORE_WORDS_H
#define WEIR_CORE_WORDS_H

#include "core_link.h"
#include "scalar.h"

#ifdef WEIR_ON_CORE
void weir_op_send(unsigned word);

/* Stands for a text that the host has. */
#define WEIR_TEXT(number) ((const char *)(number))

typedef uint32_t __attribute__((may_alias)) weir_word;

WEIR_HELPER void weir_say(uint32_t kind, uint32_t number) {
    weir_op_send(kind | number << WEIR_SAYING_BITS);
}

WEIR_HELPER void weir_say_words(const void *cells, size_t bytes) {
    for (const weir_word *word = cells, *end = word + bytes / sizeof *word; word != end; word++)
        weir_op_send(*word);
}

WEIR_HELPER void weir_say_int32_t(int32_t value) {
    weir_op_send((uint32_t)value);
}

WEIR_HELPER void weir_say_float(float value) {
    weir_say_words(&value, sizeof value);
}

WEIR_HELPER void weir_say_double(double value) {
    weir_say_words(&value, sizeof value);
}
#endif

#endif
