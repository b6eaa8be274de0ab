/* image_file.c: a header of little-endian words, the instructions, and then the contents of each memory. */
#include "driver/image_file.h"

#include "base/integers.h"

enum { IMAGE_FILE_VERSION = 1 };

static void append_word(GString *bytes, uint32_t word) {
    const uint32_t stored = GUINT32_TO_LE(word);
    g_string_append_len(bytes, (const char *)&stored, sizeof stored);
}

void image_file_append(GString *bytes, const Image *image) {
    const int memories = image->machine->memory_count;
    g_string_append(bytes, "weir");
    append_word(bytes, IMAGE_FILE_VERSION);
    append_word(bytes, (uint32_t)image->instruction_bits);
    append_word(bytes, image->instruction_count);
    append_word(bytes, (uint32_t)memories);
    for (int i = 0; i < memories; i++)
        append_word(bytes, image->contents[i].size);
    g_string_append_len(bytes, (const char *)image->words,
                        divide_up(image->instruction_bits, 8) * image->instruction_count);
    for (int i = 0; i < memories; i++)
        g_string_append_len(bytes, (const char *)image->contents[i].bytes, image->contents[i].size);
}
