/* package.h: the files that `weir build --emit` writes for a program that other code calls. */
#ifndef WEIR_PACKAGE_PACKAGE_H
#define WEIR_PACKAGE_PACKAGE_H

#include "driver/compile.h"

typedef struct {
    const char *path; /* within the output folder */
    const char *data;
    size_t size;
} PackageFile;

/* Each returns a list of PackageFile, or NULL having reported why. */
GPtrArray *package_c(Compilation *compilation);
GPtrArray *package_python(Compilation *compilation);
GPtrArray *package_gnuradio(Compilation *compilation);

#endif
