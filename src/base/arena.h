/* arena.h: memory that lives until a compilation ends, and is freed all at once. */
#ifndef WEIR_BASE_ARENA_H
#define WEIR_BASE_ARENA_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);

/* Zeroed memory. */
void *arena_alloc(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Calls `destroy` on `object` when the arena is freed. Returns `object`. */
void *arena_adopt(Arena *arena, void *object, GDestroyNotify destroy);

/* GLib containers that the arena owns. */
GPtrArray *arena_list(Arena *arena);
GArray *arena_array(Arena *arena, size_t element_bytes);
GHashTable *arena_table(Arena *arena, GHashFunc hash, GEqualFunc equal);
GString *arena_string(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define CLONE(arena, Type, object) ((Type *)arena_copy(arena, object, sizeof(Type)))

/* Loops over a GPtrArray of `Type *`, which must not change meanwhile. */
#define EACH_IN(Type, item, list)                                                                                      \
    for (Type * item, **item##_at = (Type **)(list)->pdata,                                                            \
                      **item##_end = (list)->len ? item##_at + (list)->len : item##_at;                                \
         item##_at != item##_end && (item = *item##_at, true); item##_at++)

#endif
