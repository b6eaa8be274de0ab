/* package.h: the files that `weir build --emit` writes for a program that other code calls. */
#ifndef WEIR_PACKAGE_PACKAGE_H
#define WEIR_PACKAGE_PACKAGE_H

#include "base/files.h"
#include "driver/compile.h"

void package_add_text(Arena *arena, GPtrArray *files, const char *path, const char *text);

/* Each returns a list of FileContents, with paths within the output folder, or NULL having reported why. */
GPtrArray *package_c(Compilation *compilation);
GPtrArray *package_python(Compilation *compilation);
GPtrArray *package_gnuradio(Compilation *compilation);

#endif
