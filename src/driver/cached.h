/* cached.h: what is made from a program, taken from the cache if nothing has changed. */
#ifndef WEIR_DRIVER_CACHED_H
#define WEIR_DRIVER_CACHED_H

#include "driver/compile.h"

/* The hash of a dependency that must not exist. */
#define ABSENT_FILE "absent"

/* The compilation's arena owns the bytes. Returns NULL, having reported why. */
typedef GBytes *Maker(Compilation *compilation);
typedef GBytes *ProductMaker(Compilation *compilation, void *context);

/* A key holds all that is known of a product without parsing. A NULL value is left out. */
GString *cache_key_new(Arena *arena, const char *product);
void cache_key_add(GString *key, const char *label, const char *value);

/* Adds to the compilation's dependencies, whether or not `make` is called. With no key, the cache is left alone. */
GBytes *cached_product(Compilation *compilation, const char *key, ProductMaker *make, void *context);
/* The same for a stream program's native code. `product` names what `make` makes. */
GBytes *compile_cached(Compilation *compilation, const char *product, Maker *make);

#endif
