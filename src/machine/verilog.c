/* verilog.c: finds modules and their ports. Macros are not expanded, and the tools check the rest. */
#include "machine/verilog.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$`"

/* The end of the space, comment or string that begins at `at`; else `at`. */
static const char *past_ignored(const char *at) {
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"')
        return at + strspn(at, " \t\r\n\f");
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

GArray *verilog_tokens(Arena *arena, const Source *source) {
    GArray *tokens = arena_array(arena, sizeof(VerilogToken));
    Loc loc = {source, 1, 1};
    for (const char *at = source->text; *at;) {
        const char *end = past_ignored(at);
        if (end == at) {
            size_t length = strspn(at, WORD_CHARACTERS);
            end = length ? at + length : g_utf8_next_char(at);
            VerilogToken token = {arena_printf(arena, "%.*s", (int)(end - at), at), loc};
            g_array_append_val(tokens, token);
        }
        for (; at < end; at = g_utf8_next_char(at)) {
            loc.line += *at == '\n';
            loc.column = *at == '\n' ? 1 : loc.column + 1;
        }
    }
    return tokens;
}

static const char *text_at(const GArray *tokens, guint index) {
    return index < tokens->len ? g_array_index(tokens, VerilogToken, index).text : ";";
}

int verilog_find_module(const GArray *tokens, const char *name) {
    for (guint i = 1; i < tokens->len; i++)
        if (g_str_equal(text_at(tokens, i - 1), "module") && g_str_equal(text_at(tokens, i), name))
            return (int)i;
    return -1;
}

/* A port's name is the last word before its comma or its '=' that is in no further brackets. */
GArray *verilog_ports(Arena *arena, const GArray *tokens, int module) {
    GArray *ports = arena_array(arena, sizeof(VerilogToken));
    const VerilogToken *name = NULL;
    bool in_parameters = false, in_value = false;
    int depth = 0;
    for (guint i = (guint)module + 1; *text_at(tokens, i) != ';'; i++) {
        const char first = *text_at(tokens, i);
        if (depth == 0)
            in_parameters = *text_at(tokens, i - 1) == '#';
        if (depth == 1 && (first == ',' || first == ')')) {
            if (name && !in_parameters)
                g_array_append_val(ports, *name);
            name = NULL;
            in_value = false;
        } else if (depth == 1 && !in_value && (g_ascii_isalpha(first) || first == '_')) {
            name = &g_array_index(tokens, VerilogToken, i);
        }
        in_value |= depth == 1 && first == '=';
        depth += (strchr("([{", first) != NULL) - (strchr(")]}", first) != NULL);
    }
    return ports;
}
