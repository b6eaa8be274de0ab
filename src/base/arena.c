/* arena.c: a bump allocator, with a list of the objects that die with it. */
#include "base/arena.h"

#include <stdalign.h>
#include <string.h>

/* Chunks double in size, since most arenas are small and each chunk has to be cleared. */
enum { FIRST_CHUNK_BYTES = 8 * 1024, CHUNK_BYTES = 256 * 1024 };

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

struct Arena {
    GArray *owned;
    char *next;
    size_t left, chunk_bytes;
};

Arena *arena_new(void) {
    Arena *arena = g_new0(Arena, 1);
    arena->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    return arena;
}

void arena_free(Arena *arena) {
    for (guint i = arena->owned->len; i-- > 0;) {
        Owned owned = g_array_index(arena->owned, Owned, i);
        owned.destroy(owned.object);
    }
    g_array_unref(arena->owned);
    g_free(arena);
}

void *arena_adopt(Arena *arena, void *object, GDestroyNotify destroy) {
    Owned owned = {object, destroy};
    g_array_append_val(arena->owned, owned);
    return object;
}

void *arena_alloc(Arena *arena, size_t bytes) {
    bytes = (MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > CHUNK_BYTES / 8)
        return arena_adopt(arena, g_malloc0(bytes), g_free);
    if (bytes > arena->left) {
        arena->left = arena->chunk_bytes = CLAMP(2 * arena->chunk_bytes, MAX(bytes, FIRST_CHUNK_BYTES), CHUNK_BYTES);
        arena->next = arena_adopt(arena, g_malloc0(arena->left), g_free);
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(arena, text, g_free);
}

GPtrArray *arena_list(Arena *arena) {
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

/* Its data is never NULL, to which C allows not even 0 to be added. */
GArray *arena_array(Arena *arena, size_t element_bytes) {
    return arena_adopt(arena, g_array_sized_new(FALSE, TRUE, (guint)element_bytes, 1), (GDestroyNotify)g_array_unref);
}

GHashTable *arena_table(Arena *arena, GHashFunc hash, GEqualFunc equal) {
    return arena_adopt(arena, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

GString *arena_string(Arena *arena) {
    return arena_adopt(arena, g_string_new(NULL), free_string);
}
