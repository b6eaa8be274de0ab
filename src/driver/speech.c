/* speech.c: the host has all the text. */
#include "driver/speech.h"

enum { MAX_ERROR_BYTES = 4096 };

static double take_number(Scalar type, const char **bytes) {
    union {
        int32_t whole;
        float single;
        double wide;
    } cell;
    memcpy(&cell, *bytes, (size_t)scalar_bytes(type));
    *bytes += scalar_bytes(type);
    return type == SCALAR_INT ? (double)cell.whole : type == SCALAR_FLOAT ? cell.single : cell.wide;
}

bool pass_print(const weir_io *io, const InitPrint *print, const char *numbers) {
    static const weir_part_kind kinds[] = {WEIR_PART_INT, WEIR_PART_FLOAT, WEIR_PART_DOUBLE};
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(weir_part));
    for (const PrintPart *part = print->parts; part < print->parts + print->part_count; part++) {
        weir_part shown = {WEIR_PART_TEXT, part->text, 0};
        if (part->kind != PRINT_TEXT)
            shown = (weir_part){part->kind == PRINT_BOOLEAN ? WEIR_PART_BOOLEAN : kinds[part->value->type], NULL,
                                numbers ? take_number(part->value->type, &numbers) : part->value->value};
        g_array_append_val(parts, shown);
    }
    return io->print(io->context, (weir_part *)(void *)parts->data, (int)parts->len, print->newline);
}

const char *word_error(Arena *arena, const weir_node_status *status, const char *position) {
    char *error = arena_alloc(arena, MAX_ERROR_BYTES);
    weir_word_error(error, MAX_ERROR_BYTES, status, position);
    return error;
}
