/* sayings.h: puts together what a tile says to its host, as runtime/tile_steps.h has it. */
#ifndef WEIR_MESH_SAYINGS_H
#define WEIR_MESH_SAYINGS_H

#include "emit/emit.h"
#include "tile_steps.h"

typedef struct {
    const CoreSource *source;
    /* The message that is coming in. */
    weir_tile_saying kind;
    uint32_t number;        /* of a print, its firing */
    const InitPrint *print; /* or NULL */
    GArray *words;          /* uint32_t */
    size_t awaited;
} Listener;

Listener listener_new(Arena *arena, const CoreSource *source);
/* Returns whether the message is now whole. */
bool listener_take(Listener *listener, uint32_t word);

#endif
