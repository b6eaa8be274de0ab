/* files.c: lists of files, templates, and the simplest package, which is a C library. */
#include "package/parts.h"

#include "base/embedded.h"
#include "emit/emit.h"

#include <string.h>

const char *package_stem(const Compilation *compilation) {
    g_autofree char *name = g_path_get_basename(compilation->options.load.path);
    return arena_printf(compilation->arena, "%.*s", (int)(strrchr(name, '.') - name), name);
}

void package_add(Arena *arena, GPtrArray *files, const char *path, const char *data, size_t size) {
    g_ptr_array_add(files, CLONE(arena, FileContents, &((FileContents){path, data, size})));
}

void package_add_text(Arena *arena, GPtrArray *files, const char *path, const char *text) {
    package_add(arena, files, path, text, strlen(text));
}

void package_add_embedded(Arena *arena, GPtrArray *files, const char *folder, const char *name) {
    const EmbeddedFile *file = embedded_file(name);
    package_add(arena, files, arena_printf(arena, "%s/%s", folder, name), file->data, file->size);
}

/* One pass, so that a value which looks like a key stays as it is. */
const char *template_fill(Arena *arena, const char *name, const TemplateField *fields) {
    g_auto(GStrv) pieces = g_strsplit(embedded_file(name)->data, "@", -1);
    GString *text = g_string_append(arena_string(arena), pieces[0]);
    for (char **piece = pieces + 1; *piece; piece += 2) {
        const TemplateField *field = fields;
        while (!g_str_equal(field->key, piece[0]))
            field++;
        g_string_append(g_string_append(text, field->value), piece[1]);
    }
    return text->str;
}

const char *python_name(Arena *arena, const char *name, const char *reserved) {
    static const char keywords[] = " False None True and as assert async await break class continue def del elif else "
                                   "except finally for from global if import in is lambda nonlocal not or pass raise "
                                   "return self try while with yield ";
    const char *word = arena_printf(arena, " %s ", name);
    return strstr(keywords, word) || strstr(reserved, word) ? arena_printf(arena, "%s_", name) : name;
}

GPtrArray *package_c(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const char *stem = package_stem(compilation);
    const Plan *plan = compile_to_plan(compilation);
    const Library *library = plan ? emit_library(arena, compilation->diags, plan, stem) : NULL;
    if (!library)
        return NULL;
    GPtrArray *files = arena_list(arena);
    package_add_text(arena, files, arena_printf(arena, "%s.h", stem), library->header);
    package_add_text(arena, files, arena_printf(arena, "%s.c", stem), library->source);
    return files;
}
