/* lazy.c: finds the function behind a stub. */
#include "base/lazy.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void *lazy_symbol(const LazyLibrary *library, const char *name) {
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_NODELETE);
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (symbol)
        return symbol;
    fprintf(stderr, "weir: error: %s\nweir: note: install the package %s\n", dlerror(), library->package);
    exit(1);
}
