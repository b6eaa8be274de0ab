/* lazy.h: shared libraries that are loaded when one of their functions is first called.
 *
 * Loading LLVM takes ten times as long as starting a cached StreamIt program. So weir links stubs, which lazy_stubs.py
 * writes from the library's headers. Callers just include those headers. Variables and variadic functions have none. */
#ifndef WEIR_BASE_LAZY_H
#define WEIR_BASE_LAZY_H

typedef struct {
    const char *file, *package;
} LazyLibrary;

/* Ends weir, naming the package, if the library or the function is missing. */
void *lazy_symbol(const LazyLibrary *library, const char *name);

#define LAZY_FUNCTION(variable, library, name)                                                                         \
    static __typeof__(name) *_Atomic variable;                                                                         \
    if (!variable)                                                                                                     \
    variable = (__typeof__(name) *)lazy_symbol(&library, #name)

#endif
