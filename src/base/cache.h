/* cache.h: bytes kept on disk under a key. A cache that cannot be read or written just never has anything. */
#ifndef WEIR_BASE_CACHE_H
#define WEIR_BASE_CACHE_H

#include "base/arena.h"

typedef struct {
    const char *folder;
    int64_t capacity; /* bytes; beyond it the entries used longest ago go */
} Cache;

/* In $WEIR_CACHE, or else under the user's cache folder. */
Cache cache_default(Arena *arena);
/* What was stored under `key`, which is any text; NULL if it is missing or damaged. The arena owns the bytes. */
GBytes *cache_load(Arena *arena, const Cache *cache, const char *key);
void cache_store(Arena *arena, const Cache *cache, const char *key, GBytes *contents);

#endif
