/* loaded.c: how a program's machine code, which the cache may hold, becomes running code. */
#include "driver/loaded.h"

#include "base/files.h"
#include "driver/cached.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void close_descriptor(void *descriptor) {
    close(GPOINTER_TO_INT(descriptor));
}

static void close_library(void *library) {
    dlclose(library);
}

/* The path of a file in memory that holds `code`. Code loads from there even if the cache is unwritable or forbids
 * execution. The file stays open, because the loader takes two libraries with one path to be the same. */
static const char *memory_file(Arena *arena, Diags *diags, GBytes *code) {
    int first = memfd_create("weir-program", MFD_CLOEXEC);
    /* If stdin or stdout is closed, the file must not take its place. */
    int descriptor = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (descriptor < 0) {
        diag_error(diags, (Loc){0}, "cannot load the compiled program: %s", g_strerror(errno));
        return NULL;
    }
    close(first);
    arena_adopt(arena, GINT_TO_POINTER(descriptor), close_descriptor);
    /* A debugger reads the same path, and would take "self" to mean itself. */
    g_autofree char *process = g_file_read_link("/proc/self", NULL);
    const char *path = arena_printf(arena, "/proc/%s/fd/%d", process ? process : "self", descriptor);
    return file_write(diags, path, g_bytes_get_data(code, NULL), g_bytes_get_size(code), FILE_MODE_PRIVATE) ? path
                                                                                                            : NULL;
}

const void *load_symbol(Arena *arena, Diags *diags, GBytes *code, const char *name) {
    const char *path = memory_file(arena, diags, code);
    if (!path)
        return NULL;
    /* A thread may still be in a firing that never ends when the run is over. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const void *symbol = library ? dlsym(arena_adopt(arena, library, close_library), name) : NULL;
    if (!symbol)
        diag_error(diags, (Loc){0}, "cannot load the compiled program: %s", dlerror());
    return symbol;
}

static GBytes *make_shared_library(Compilation *compilation) {
    return compile_to_binary(compilation, CC_SHARED_LIBRARY);
}

const weir_program *compile_and_load(Compilation *compilation) {
    GBytes *code = compile_cached(compilation, "hosted", make_shared_library);
    return code ? load_symbol(compilation->arena, compilation->diags, code, "weir_main_program") : NULL;
}

void become_executable(Arena *arena, Diags *diags, GBytes *executable, const char *const *arguments) {
    const char *path = memory_file(arena, diags, executable);
    if (path && execv(path, (char *const *)arguments) != 0)
        diag_error(diags, (Loc){0}, "cannot start the compiled program: %s", g_strerror(errno));
}
