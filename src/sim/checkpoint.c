/* checkpoint.c: copying state aside, and back. */
#include "sim/checkpoint.h"

#include <string.h>

enum { PAGE_BYTES = 4096 };

typedef struct {
    void *live, *saved;
    size_t size;
} Covered;

struct Checkpoint {
    Arena *arena;
    GPtrArray *stretches, *arrays; /* Covered */
    size_t bytes;
};

Checkpoint *checkpoint_new(Arena *arena) {
    return CLONE(arena, Checkpoint, (&(Checkpoint){arena, arena_list(arena), arena_list(arena), 0}));
}

void checkpoint_cover(Checkpoint *checkpoint, void *bytes, size_t size) {
    Covered stretch = {bytes, arena_alloc(checkpoint->arena, size), size};
    g_ptr_array_add(checkpoint->stretches, CLONE(checkpoint->arena, Covered, &stretch));
    checkpoint->bytes += size;
}

void checkpoint_cover_array(Checkpoint *checkpoint, GArray *array) {
    Covered covered = {array, arena_array(checkpoint->arena, g_array_get_element_size(array)), 0};
    g_ptr_array_add(checkpoint->arrays, CLONE(checkpoint->arena, Covered, &covered));
}

size_t checkpoint_bytes(const Checkpoint *checkpoint) {
    return checkpoint->bytes;
}

/* Most of a large memory is never written, and takes no room as long as that stays so. */
static void copy_changes(char *to, const char *from, size_t size) {
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        if (memcmp(to + at, from + at, MIN(PAGE_BYTES, size - at)) != 0)
            memcpy(to + at, from + at, MIN(PAGE_BYTES, size - at));
}

static void copy_array(GArray *to, const GArray *from) {
    g_array_append_vals(g_array_set_size(to, 0), from->data, from->len);
}

void checkpoint_save(Checkpoint *checkpoint) {
    EACH_IN(Covered, stretch, checkpoint->stretches)
        copy_changes(stretch->saved, stretch->live, stretch->size);
    EACH_IN(Covered, array, checkpoint->arrays)
        copy_array(array->saved, array->live);
}

void checkpoint_restore(const Checkpoint *checkpoint) {
    EACH_IN(Covered, stretch, checkpoint->stretches)
        copy_changes(stretch->live, stretch->saved, stretch->size);
    EACH_IN(Covered, array, checkpoint->arrays)
        copy_array(array->live, array->saved);
}
