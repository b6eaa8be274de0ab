/* text_file.c: reads a text file however an editor saved it. */
#include "base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Reads a little past `max_bytes` at most, since the file may be endless. Returns 0 or an errno. */
static int read_bytes(const char *path, size_t max_bytes, GString *bytes) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno;
    char buffer[1 << 14];
    size_t count = sizeof buffer;
    while (count == sizeof buffer && bytes->len <= max_bytes) {
        count = fread(buffer, 1, sizeof buffer, file);
        g_string_append_len(bytes, buffer, (gssize)count);
    }
    int error = ferror(file) ? errno : 0;
    (void)fclose(file);
    return error;
}

/* NULL if it is not text. Bytes that are not UTF-8 become U+FFFD, which is harmless in a comment. */
static char *decode(const GString *bytes) {
    if (g_str_has_prefix(bytes->str, "\xFF\xFE") || g_str_has_prefix(bytes->str, "\xFE\xFF"))
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (strlen(bytes->str) != bytes->len)
        return NULL;
    return g_utf8_make_valid(bytes->str + (g_str_has_prefix(bytes->str, "\xEF\xBB\xBF") ? 3 : 0), -1);
}

static void unify_line_ends(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

const Source *text_file_read(Arena *arena, Diags *diags, const char *path, size_t max_bytes, Loc loc,
                             const char **sha256) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    int error = read_bytes(path, max_bytes, bytes);
    if (error) {
        diag_error(diags, loc, "cannot read '%s': %s", path, g_strerror(error));
        return NULL;
    }
    if (bytes->len > max_bytes) {
        diag_error(diags, loc, "'%s' is too large: the limit is %zu MB", path, max_bytes >> 20);
        return NULL;
    }
    char *text = decode(bytes);
    if (!text) {
        diag_error(diags, loc, "'%s' is not a text file", path);
        return NULL;
    }
    unify_line_ends(arena_adopt(arena, text, g_free));
    if (sha256)
        *sha256 = arena_adopt(
            arena, g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes->str, bytes->len), g_free);
    return CLONE(arena, Source, &((Source){path, text}));
}
