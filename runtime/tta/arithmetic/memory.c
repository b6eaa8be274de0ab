/* memory.c: copying and filling. A trip loads four items before it stores any, so that their latencies overlap. */
#include "multiply.h"

typedef uint32_t __attribute__((may_alias)) Word;
typedef unsigned char Byte;

/* Below this, finding the words costs more than it saves. */
enum { LEAST_FOR_WORDS = 12 };

/* `step` is 1 or -1. */
#define DEFINE_COPY(name, Item)                                                                                        \
    INLINE void name(Item *to, const Item *from, size_t count, ptrdiff_t step) {                                       \
        for (; count >= 4; count -= 4, to += 4 * step, from += 4 * step) {                                             \
            Item a = from[0], b = from[step], c = from[2 * step], d = from[3 * step];                                  \
            to[0] = a, to[step] = b, to[2 * step] = c, to[3 * step] = d;                                               \
        }                                                                                                              \
        for (; count; count--, to += step, from += step)                                                               \
            *to = *from;                                                                                               \
    }
DEFINE_COPY(copy_words, Word)
DEFINE_COPY(copy_bytes, Byte)

INLINE void copy_aligned(Byte *to, const Byte *from, size_t size) {
    copy_words((Word *)to, (const Word *)from, size / sizeof(Word), 1);
    for (size_t i = size & -sizeof(Word); i < size; i++)
        to[i] = from[i];
}

void __weir_memcpy4(void *to, const void *from, size_t size) {
    copy_aligned(to, from, size);
}

/* It goes upwards, which memmove relies on. */
__attribute__((noinline)) void __weir_memcpy(void *to, const void *from, size_t size) {
    Byte *target = to;
    const Byte *source = from;
    if (size < LEAST_FOR_WORDS || ((uintptr_t)to ^ (uintptr_t)from) % sizeof(Word)) {
        copy_bytes(target, source, size, 1);
        return;
    }
    for (; (uintptr_t)target % sizeof(Word); size--)
        *target++ = *source++;
    copy_aligned(target, source, size);
}

void __weir_memmove(void *to, const void *from, size_t size) {
    if ((uintptr_t)to - (uintptr_t)from >= size)
        __weir_memcpy(to, from, size);
    else if (((uintptr_t)to | (uintptr_t)from | size) % sizeof(Word))
        copy_bytes((Byte *)to + size - 1, (const Byte *)from + size - 1, size, -1);
    else
        copy_words((Word *)((Byte *)to + size) - 1, (const Word *)((const Byte *)from + size) - 1, size / sizeof(Word),
                   -1);
}

INLINE void fill_aligned(Byte *to, uint32_t byte, size_t size) {
    Word word = (byte & 0xff) * 0x01010101U, *at = (Word *)to;
    for (; size >= 4 * sizeof(Word); size -= 4 * sizeof(Word), at += 4)
        at[0] = at[1] = at[2] = at[3] = word;
    for (; size >= sizeof(Word); size -= sizeof(Word))
        *at++ = word;
    for (to = (Byte *)at; size; size--)
        *to++ = (Byte)byte;
}

void __weir_memset4(void *to, uint32_t byte, size_t size) {
    fill_aligned(to, byte, size);
}

void __weir_memset(void *to, uint32_t byte, size_t size) {
    Byte *target = to;
    for (; size && (uintptr_t)target % sizeof(Word); size--)
        *target++ = (Byte)byte;
    fill_aligned(target, byte, size);
}
