/* diag.c: formats messages as `file:line:column: error: cause`, the source line and a caret. */
#include "base/diag.h"

#include <string.h>

enum { MAX_SHOWN_ERRORS = 20, CONTEXT_CHARACTERS = 100 };

Diags *diags_new(Arena *arena) {
    Diags *diags = NEW(arena, Diags);
    diags->text = arena_string(arena);
    return diags;
}

static const char *find_line(Loc loc) {
    const char *line = loc.source->text;
    for (int i = 1; i < loc.line && strchr(line, '\n'); i++)
        line = strchr(line, '\n') + 1;
    return line;
}

/* Shows only the part of a very long line that is near the caret. */
static void append_excerpt(GString *text, Loc loc) {
    g_autoptr(GString) caret = g_string_new("    ");
    g_string_append(text, "    ");
    const char *at = find_line(loc);
    for (int column = 1; *at && *at != '\n' && column < loc.column + CONTEXT_CHARACTERS; column++) {
        gunichar character = g_utf8_get_char(at);
        at = g_utf8_next_char(at);
        if (column < loc.column - CONTEXT_CHARACTERS)
            continue;
        g_string_append_unichar(text, character != '\t' && g_unichar_iscntrl(character) ? '?' : character);
        if (column < loc.column)
            g_string_append_c(caret, character == '\t' ? '\t' : ' ');
    }
    g_string_append_printf(text, "\n%s^\n", caret->str);
}

G_GNUC_PRINTF(4, 0) static void report(Diags *diags, Loc loc, const char *level, const char *format, va_list values) {
    if (diags->errors > MAX_SHOWN_ERRORS)
        return;
    if (loc.source)
        g_string_append_printf(diags->text, "%s:%d:%d: %s: ", loc.source->path, loc.line, loc.column, level);
    else
        g_string_append_printf(diags->text, "weir: %s: ", level);
    g_string_append_vprintf(diags->text, format, values);
    g_string_append_c(diags->text, '\n');
    if (loc.source)
        append_excerpt(diags->text, loc);
}

void diag_error(Diags *diags, Loc loc, const char *format, ...) {
    if (diags->errors++ == MAX_SHOWN_ERRORS)
        g_string_append(diags->text, "weir: note: further errors are not shown\n");
    va_list values;
    va_start(values, format);
    report(diags, loc, "error", format, values);
    va_end(values);
}

void diag_note(Diags *diags, Loc loc, const char *format, ...) {
    va_list values;
    va_start(values, format);
    report(diags, loc, "note", format, values);
    va_end(values);
}

const char *loc_text(Arena *arena, Loc loc) {
    return loc.source ? arena_printf(arena, "%s:%d:%d", loc.source->path, loc.line, loc.column) : "weir";
}
