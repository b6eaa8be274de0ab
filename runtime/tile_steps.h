/* tile_steps.h: the table that a tile of a mesh goes through in each round, and what it says to its host.
 *
 * The table is words, and lies past the program's static data. The word before the heap's start has its address. */
#ifndef WEIR_TILE_STEPS_H
#define WEIR_TILE_STEPS_H

#include <stdint.h>

typedef enum {
    WEIR_GET,                 /* from network 0; the next is from network 1 */
    WEIR_PUT = WEIR_GET + 2,  /* likewise */
    WEIR_MOVE = WEIR_PUT + 2, /* no move of a step reads what an earlier one wrote */
    WEIR_LISTED,              /* added to any of those */
    WEIR_FIRE = 2 * WEIR_LISTED,
    WEIR_ANNOUNCE, /* the word after it is for WEIR_TILE_PASSES */
    WEIR_AGAIN     /* the end of the table */
} weir_step_kind;

/* Words at evenly spaced addresses. A get has no use for `from`, nor a put for `to`. */
typedef struct {
    uint32_t kind, count, from, from_step, to, to_step;
} weir_run_step;

/* It is followed by `count` addresses, or for a move by pairs of them. Each repeat adds the steps to these. */
typedef struct {
    uint32_t kind, count, repeats, from_step, to_step;
} weir_list_step;

/* Some firings of a filter. Those before its first give what is on its channel at the start, and before that zeros. */
typedef struct {
    uint32_t kind, function, number; /* `number` is which of the filters that share the function it is */
    uint32_t state, input, output, count;
    int32_t early;  /* how far this round's first firing is from the filter's first; it stays at 0 */
    uint32_t round; /* the filter's firings in a round, on all tiles */
    uint32_t pop_bytes, push_words;
    uint32_t start; /* the address of a weir_start, or 0 */
} weir_fire_step;

typedef struct {
    uint32_t words, word_count; /* on the channel at the start, with room at the end for what `prework` pushes */
    uint32_t function;          /* of `prework`, or 0 */
    int32_t early;              /* the firing in whose place that runs, counted as above */
    int32_t input;              /* in bytes, from that firing's input */
    uint32_t output;
} weir_start;

/* As in core_link.h. A firing is counted from the first real one of the piece in this round. */
typedef enum {
    WEIR_TILE_PASSES,  /* 1 at the end of a piece that prints or may fail; 0 at its start, if it is being timed */
    WEIR_TILE_PREWORK, /* 1 before `prework`, and 0 after it */
    WEIR_TILE_PRINTS,  /* the statement, and above that the firing. Sends the numbers in it */
    WEIR_TILE_FAILS    /* firing. Sends which text is the message, and the value to show */
} weir_tile_saying;

enum { WEIR_STATEMENT_BITS = 13, WEIR_MOST_FIRINGS = 1 << 16 };

#endif
