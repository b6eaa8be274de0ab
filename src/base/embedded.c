/* embedded.c: looks files up in the table that CMakeLists.txt lists and the preprocessor fills. */
#include "base/embedded.h"

#include <embedded_files.h>
#include <glib.h>

#define ENTRY(name, bytes) {name, (const char *)(bytes), sizeof(bytes) - 1},
static const EmbeddedFile files[] = {EMBEDDED_FILES(ENTRY)};

const EmbeddedFile *embedded_file(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_equal(files[i].name, name))
            return &files[i];
    g_error("no file named '%s' is embedded", name);
}

const EmbeddedFile *embedded_file_at(size_t index) {
    return index < G_N_ELEMENTS(files) ? &files[index] : NULL;
}
