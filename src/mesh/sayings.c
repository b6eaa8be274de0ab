/* sayings.c: the first word of a message tells how many follow. */
#include "mesh/sayings.h"

#include "core_link.h"

Listener listener_new(Arena *arena, const CoreSource *source) {
    return (Listener){.source = source, .words = arena_array(arena, sizeof(uint32_t))};
}

bool listener_take(Listener *listener, uint32_t word) {
    if (listener->words->len < listener->awaited)
        return g_array_append_val(listener->words, word)->len == listener->awaited;
    g_array_set_size(listener->words, 0);
    listener->kind = word & ((1U << WEIR_SAYING_BITS) - 1);
    listener->number = word >> WEIR_SAYING_BITS;
    listener->awaited = listener->kind == WEIR_TILE_FAILS ? 2 : 0;
    if (listener->kind == WEIR_TILE_PRINTS) {
        const uint32_t statement = listener->number & ((1U << WEIR_STATEMENT_BITS) - 1);
        listener->print = &g_array_index(listener->source->prints, InitPrint, statement);
        listener->number >>= WEIR_STATEMENT_BITS;
        listener->awaited = print_words(listener->print);
    }
    return listener->awaited == 0;
}
