/* tile.h: the program of a tile of a mesh. All tiles can run the same one, each with its own table of steps. */
#ifndef WEIR_TILE_H
#define WEIR_TILE_H

#include "core_words.h"
#include "tile_steps.h"

#include <stddef.h>
#include <string.h>

#ifdef WEIR_ON_CORE
unsigned weir_op_get0(void), weir_op_get1(void);
void weir_op_put0(unsigned word), weir_op_put1(unsigned word);

void *_sbrk(ptrdiff_t growth);

#define WEIR_WORD(address) (*(weir_word *)(address))
#define WEIR_INLINE static inline __attribute__((always_inline))

/* What a filter's code expects of its caller. */
typedef struct {
    struct {
        void *scratch;
    } block;
    const weir_fire_step *node;
} weir_call;

#define weir_say_print(call, statement) weir_say(WEIR_TILE_PRINTS, (statement) | done << WEIR_STATEMENT_BITS)
#define weir_fail(call, message, shown)                                                                                \
    (weir_say(WEIR_TILE_FAILS, done), weir_op_send((uintptr_t)(message)), weir_op_send((uint32_t)(shown)))

/* The generated code defines this. It returns the firings that it finished. */
static size_t weir_fire(const weir_fire_step *step, uint32_t function, uint32_t input, uint32_t output, size_t firings);

WEIR_INLINE uint32_t weir_take(int kind, uint32_t from) {
    return kind == WEIR_GET ? weir_op_get0() : kind == WEIR_GET + 1 ? weir_op_get1() : WEIR_WORD(from);
}

WEIR_INLINE void weir_give(int kind, uint32_t to, uint32_t word) {
    if (kind == WEIR_PUT)
        weir_op_put0(word);
    else if (kind == WEIR_PUT + 1)
        weir_op_put1(word);
    else
        WEIR_WORD(to) = word;
}

/* Loads come in groups, so that none waits for a store that might overlap it. */
enum { WEIR_GROUP = 8, WEIR_LIST_GROUP = 4 };

WEIR_INLINE uint32_t *weir_do_run(int kind, uint32_t *at) {
    const weir_run_step step = *(const weir_run_step *)at;
    uint32_t count = step.count, from = step.from, to = step.to;
    for (uint32_t groups = count / WEIR_GROUP; groups > 0; groups--) {
        uint32_t group[WEIR_GROUP];
        for (int i = 0; i < WEIR_GROUP; i++, from += step.from_step)
            group[i] = weir_take(kind, from);
        for (int i = 0; i < WEIR_GROUP; i++, to += step.to_step)
            weir_give(kind, to, group[i]);
    }
    for (count %= WEIR_GROUP; count > 0; count--, from += step.from_step, to += step.to_step)
        weir_give(kind, to, weir_take(kind, from));
    return at + sizeof step / sizeof *at;
}

WEIR_INLINE uint32_t *weir_do_list(int kind, uint32_t *at) {
    const weir_list_step step = *(const weir_list_step *)at;
    const int width = kind == WEIR_MOVE ? 2 : 1;
    uint32_t *const list = at + sizeof step / sizeof *at, *const end = list + step.count * width;
    uint32_t from = 0, to = 0;
    for (uint32_t left = step.repeats; left > 0; left--, from += step.from_step, to += step.to_step) {
        const uint32_t *entry = list;
        for (uint32_t groups = step.count / WEIR_LIST_GROUP; groups > 0; groups--) {
            uint32_t words[WEIR_LIST_GROUP], places[WEIR_LIST_GROUP];
            for (int i = 0; i < WEIR_LIST_GROUP; i++, entry += width) {
                places[i] = to + entry[width - 1];
                words[i] = weir_take(kind, from + entry[0]);
            }
            for (int i = 0; i < WEIR_LIST_GROUP; i++)
                weir_give(kind, places[i], words[i]);
        }
        for (; entry != end; entry += width)
            weir_give(kind, to + entry[width - 1], weir_take(kind, from + entry[0]));
    }
    return end;
}

/* From now on it gives zeros. The host drops what depends on them. */
WEIR_INLINE void weir_retire(weir_fire_step *step) {
    step->early = (int32_t)step->count;
    step->round = step->start = 0;
}

static void weir_run_prework(weir_fire_step *step, const weir_start *start) {
    const uint32_t firing = (uint32_t)(step->early - start->early);
    if (!start->function || firing >= step->count)
        return;
    weir_say(WEIR_TILE_PREWORK, 1);
    if (weir_fire(step, start->function, step->input + firing * step->pop_bytes + start->input, start->output, 1) == 0)
        weir_retire(step);
    weir_say(WEIR_TILE_PREWORK, 0);
}

/* Returns the firings of this round that come before the filter's first. */
static __attribute__((noinline)) uint32_t weir_stand_in(weir_fire_step *step) {
    if (step->start)
        weir_run_prework(step, (const weir_start *)step->start);
    const weir_start *start = (const weir_start *)step->start;
    const uint32_t early = (uint32_t)step->early, firings = early < step->count ? early : step->count;
    const uint32_t known = start ? start->word_count : 0, end = start ? start->words + 4 * known : 0;
    for (uint32_t i = 0, back = early * step->push_words; i < firings * step->push_words; i++, back--)
        WEIR_WORD(step->output + 4 * i) = back <= known ? WEIR_WORD(end - 4 * back) : 0;
    step->early = early > step->round ? (int32_t)(early - step->round) : 0;
    return firings;
}

WEIR_INLINE uint32_t *weir_do_firings(uint32_t *at) {
    weir_fire_step *step = (weir_fire_step *)at;
    uint32_t input = step->input, output = step->output, firings = step->count;
    if (__builtin_expect(step->early != 0, 0)) {
        const uint32_t skipped = weir_stand_in(step);
        input += skipped * step->pop_bytes;
        output += skipped * step->push_words * 4;
        firings -= skipped;
    }
    if (__builtin_expect(firings > 0 && weir_fire(step, step->function, input, output, firings) < firings, 0))
        weir_retire(step);
    return at + sizeof *step / sizeof *at;
}

#define WEIR_COPY_CASES(kind)                                                                                          \
    case kind:                                                                                                         \
        return weir_do_run(kind, at);                                                                                  \
    case (kind) + WEIR_LISTED:                                                                                         \
        return weir_do_list(kind, at);

WEIR_INLINE uint32_t *weir_do_step(uint32_t *at, uint32_t *first) {
    switch (*at) {
        WEIR_COPY_CASES(WEIR_GET)
        WEIR_COPY_CASES(WEIR_GET + 1)
        WEIR_COPY_CASES(WEIR_PUT)
        WEIR_COPY_CASES(WEIR_PUT + 1)
        WEIR_COPY_CASES(WEIR_MOVE)
    case WEIR_FIRE:
        return weir_do_firings(at);
    case WEIR_ANNOUNCE:
        weir_say(WEIR_TILE_PASSES, at[1]);
        return at + 2;
    case WEIR_AGAIN:
        return first;
    default:
        __builtin_unreachable();
    }
}

int main(void) {
    uint32_t *const first = ((uint32_t **)_sbrk(0))[-1];
    for (uint32_t *at = first;;)
        at = weir_do_step(at, first);
}
#endif

#endif
