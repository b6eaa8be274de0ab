/* cached.h: what is made from a program, taken from the cache if nothing has changed. */
#ifndef WEIR_DRIVER_CACHED_H
#define WEIR_DRIVER_CACHED_H

#include "driver/compile.h"

/* The compilation's arena owns the bytes. Returns NULL, having reported why. */
typedef GBytes *Maker(Compilation *compilation);

/* `product` names what `make` makes. Fills the compilation's dependencies, whether or not `make` is called. */
GBytes *compile_cached(Compilation *compilation, const char *product, Maker *make);

#endif
