/* source.c: reads a text file, and records it as a dependency. */
#include "streamit/source.h"

#include "base/embedded.h"
#include "base/text_file.h"

const Source *source_read(const Loader *loader, const char *path, size_t max_bytes, Loc loc) {
    const char *sha256;
    const Source *source = text_file_read(loader->arena, loader->diags, path, max_bytes, loc, &sha256);
    if (source)
        g_ptr_array_add(loader->dependencies, CLONE(loader->arena, Dependency, &((Dependency){path, sha256})));
    return source;
}

const Source *source_of_library(Arena *arena, size_t *cursor) {
    for (const EmbeddedFile *file; (file = embedded_file_at((*cursor)++));) {
        if (g_str_has_suffix(file->name, ".str"))
            return CLONE(arena, Source, &((Source){arena_printf(arena, "<weir>/%s", file->name), file->data}));
    }
    return NULL;
}

bool loc_in_library(Loc loc) {
    for (size_t i = 0; loc.source && embedded_file_at(i); i++) {
        if (embedded_file_at(i)->data == loc.source->text)
            return true;
    }
    return false;
}
