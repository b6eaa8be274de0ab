/* loaded.h: a program's machine code in this process, from the cache if nothing has changed. */
#ifndef WEIR_DRIVER_LOADED_H
#define WEIR_DRIVER_LOADED_H

#include "driver/compile.h"
#include "program.h"

/* It stays loaded until the compilation's arena is freed. Fills the compilation's dependencies either way. Returns
 * NULL, having reported why. */
const weir_program *compile_and_load(Compilation *compilation);

/* Loads a shared library, and finds a name in it. Returns NULL, having reported why. */
const void *load_symbol(Arena *arena, Diags *diags, GBytes *code, const char *name);

/* Replaces weir with an executable. It returns only to have reported why it could not. */
void become_executable(Arena *arena, Diags *diags, GBytes *executable, const char *const *arguments);

#endif
