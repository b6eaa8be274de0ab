/* stream.c: building and printing stream trees. */
#include "stream/stream.h"

Stream *stream_new(Arena *arena, StreamKind kind, const char *name, Loc loc, ItemType input, ItemType output) {
    Stream stream = {.kind = kind, .name = name, .loc = loc, .input = input, .output = output};
    stream.children = arena_list(arena);
    stream.notes = arena_list(arena);
    stream.split_loc = stream.join_loc = loc;
    return CLONE(arena, Stream, &stream);
}

Stream *stream_child(const Stream *stream, guint index) {
    return g_ptr_array_index(stream->children, index);
}

void stream_note(Arena *arena, Stream *stream, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_ptr_array_add(stream->notes, arena_adopt(arena, g_strdup_vprintf(format, values), g_free));
    va_end(values);
}

static void print_weights(GString *text, const char *label, const int64_t *weights, guint count) {
    g_string_append(text, label);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, " %" G_GINT64_FORMAT, weights[i]);
}

static void print_tree(GString *text, const Stream *stream, bool kernels, int depth) {
    static const char *const kinds[] = {"filter", "routine",  "wire",      "reader",
                                        "writer", "pipeline", "splitjoin", "feedbackloop"};
    g_string_append_printf(text, "%*s%s->%s %s %s", 2 * depth, "", stream->input.name, stream->output.name,
                           kinds[stream->kind], stream->name);
    if (stream->split) {
        print_weights(text, stream->duplicate ? ", duplicate" : ", split", stream->split, stream->children->len);
        print_weights(text, ", join", stream->join, stream->children->len);
    }
    if (stream->item_cells)
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " cells to start", stream->item_cells);
    g_string_append_c(text, '\n');
    if (kernels && stream->kernel)
        kernel_print(text, stream->kernel);
    EACH_IN(Stream, child, stream->children)
        print_tree(text, child, kernels, depth + 1);
}

void stream_print(GString *text, const Stream *stream, bool kernels) {
    print_tree(text, stream, kernels, 0);
}
