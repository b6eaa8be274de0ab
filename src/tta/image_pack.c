/* image_pack.c: an image as one GVariant, after a digest of it and of its machine. Pointers become numbers from 1. */
#include "tta/encoding.h"

#include <string.h>

enum { DIGEST_BYTES = 32 };
enum { NOTE_SPECULATIVE = 1, NOTE_SLOT = 2, NOTE_FLOAT = 4, NOTE_LINE_SHIFT = 3 };

/* Text is in bytes, since the names of files need not be UTF-8. */
#define LINE_TYPE "(maymayibu)"
#define SUBROUTINE_TYPE "(mayiu)"
#define BLOCK_TYPE "(idmay)"
#define STRETCH_TYPE "(uuuuuiimayii)"
#define CONTENTS_TYPE "(uay)"
#define IMAGE_TYPE "(uubbayauauaya" CONTENTS_TYPE "a" LINE_TYPE "a" SUBROUTINE_TYPE "a" BLOCK_TYPE "a" STRETCH_TYPE ")"

enum {
    PART_CONSTANTS_START,
    PART_CONSTANTS_END,
    PART_USES_FREE_MEMORY,
    PART_CALLS_HOST,
    PART_WORDS,
    PART_NOTES,
    PART_FIRST_NOTES,
    PART_STOPS,
    PART_CONTENTS,
    PART_LINES,
    PART_SUBROUTINES,
    PART_BLOCKS,
    PART_STRETCHES,
    PART_COUNT
};

static void digest_of(Arena *arena, const Machine *machine, const void *data, size_t size, uint8_t *digest) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)IMAGE_TYPE, -1);
    g_checksum_update(sum, (const guchar *)machine_to_json(arena, machine), -1);
    g_checksum_update(sum, data, (gssize)size);
    g_checksum_get_digest(sum, digest, &(gsize){DIGEST_BYTES});
}

/* ---- Packing ---- */

/* The things of one kind that have been given numbers. */
typedef struct {
    GHashTable *numbers;
    GVariantBuilder list;
} PackedTable;

typedef struct {
    PackedTable lines, subroutines, blocks;
} Packer;

static void table_start(Arena *arena, PackedTable *table, const char *type) {
    table->numbers = arena_table(arena, NULL, NULL);
    g_variant_builder_init(&table->list, G_VARIANT_TYPE(type));
}

static uint32_t table_number(const PackedTable *table, const void *thing) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(table->numbers, thing));
}

static void table_add(PackedTable *table, const void *thing, GVariant *packed) {
    g_variant_builder_add_value(&table->list, packed);
    g_hash_table_insert(table->numbers, (void *)thing, GUINT_TO_POINTER(g_hash_table_size(table->numbers) + 1));
}

static GVariant *pack_text(const char *text) {
    return text ? g_variant_new_bytestring(text) : NULL;
}

static uint32_t pack_line(Packer *packer, const SourceLine *line) {
    if (line && !table_number(&packer->lines, line))
        table_add(&packer->lines, line,
                  g_variant_new("(m@aym@ayibu)", pack_text(line->file), pack_text(line->function), line->line,
                                line->in_library, pack_line(packer, line->inlined_at)));
    return table_number(&packer->lines, line);
}

static GVariant *pack_stretch(Packer *packer, const Stretch *stretch) {
    const Subroutine *subroutine = stretch->subroutine;
    const CodeBlock *block = stretch->block;
    if (subroutine && !table_number(&packer->subroutines, subroutine))
        table_add(&packer->subroutines, subroutine,
                  g_variant_new("(m@ayiu)", pack_text(subroutine->name), subroutine->index,
                                pack_line(packer, subroutine->line)));
    if (block && !table_number(&packer->blocks, block))
        table_add(&packer->blocks, block,
                  g_variant_new("(idm@ay)", block->index, block->frequency, pack_text(block->notes)));
    return g_variant_new("(uuuuuiim@ayii)", table_number(&packer->subroutines, subroutine),
                         table_number(&packer->blocks, block), stretch->start, stretch->length, stretch->loop_start,
                         stretch->loop_cycles, stretch->stages, pack_text(stretch->bound), stretch->spills,
                         stretch->reloads);
}

static GVariant *pack_bytes(const void *bytes, size_t count) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, count, 1);
}

static GVariant *pack_words(const uint32_t *words, size_t count) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, words, count, sizeof *words);
}

static GVariant *pack_notes(Arena *arena, Packer *packer, const Image *image) {
    uint32_t count = image->first_note[image->instruction_count], *words = NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        MoveNote note = image->notes[i];
        words[i] = pack_line(packer, note.line) << NOTE_LINE_SHIFT | note.speculative * NOTE_SPECULATIVE |
                   note.is_slot * NOTE_SLOT | note.counts_as_float * NOTE_FLOAT;
    }
    return pack_words(words, count);
}

/* Without the zeros at its end, which are most of a program with big arrays. */
static GVariant *pack_contents(Contents contents) {
    uint32_t used = contents.size;
    while (used > 0 && contents.bytes[used - 1] == 0)
        used--;
    return g_variant_new("(u@ay)", contents.size, pack_bytes(contents.bytes, used));
}

static GVariant *pack_image(Arena *arena, const Image *image) {
    Packer packer;
    table_start(arena, &packer.lines, "a" LINE_TYPE);
    table_start(arena, &packer.subroutines, "a" SUBROUTINE_TYPE);
    table_start(arena, &packer.blocks, "a" BLOCK_TYPE);
    GVariantBuilder contents, stretches;
    g_variant_builder_init(&contents, G_VARIANT_TYPE("a" CONTENTS_TYPE));
    g_variant_builder_init(&stretches, G_VARIANT_TYPE("a" STRETCH_TYPE));
    for (int i = 0; i < image->machine->memory_count; i++)
        g_variant_builder_add_value(&contents, pack_contents(image->contents[i]));
    for (guint i = 0; i < image->stretches->len; i++)
        g_variant_builder_add_value(&stretches, pack_stretch(&packer, &g_array_index(image->stretches, Stretch, i)));
    GVariant *notes = pack_notes(arena, &packer, image);
    GVariant *parts[PART_COUNT] = {
        [PART_CONSTANTS_START] = g_variant_new_uint32(image->constants_start),
        [PART_CONSTANTS_END] = g_variant_new_uint32(image->constants_end),
        [PART_USES_FREE_MEMORY] = g_variant_new_boolean(image->uses_free_memory),
        [PART_CALLS_HOST] = g_variant_new_boolean(image->calls_host),
        [PART_WORDS] = pack_bytes(image->words, encoding_bytes(image->encoding) * image->instruction_count),
        [PART_NOTES] = notes,
        [PART_FIRST_NOTES] = pack_words(image->first_note, image->instruction_count + 1),
        [PART_STOPS] = pack_bytes(image->stops, image->instruction_count),
        [PART_CONTENTS] = g_variant_builder_end(&contents),
        [PART_LINES] = g_variant_builder_end(&packer.lines.list),
        [PART_SUBROUTINES] = g_variant_builder_end(&packer.subroutines.list),
        [PART_BLOCKS] = g_variant_builder_end(&packer.blocks.list),
        [PART_STRETCHES] = g_variant_builder_end(&stretches),
    };
    return g_variant_ref_sink(g_variant_new_tuple(parts, PART_COUNT));
}

GBytes *image_pack(Arena *arena, const Image *image) {
    g_autoptr(GVariant) packed = pack_image(arena, image);
    size_t size = g_variant_get_size(packed);
    uint8_t *bytes = arena_alloc(arena, DIGEST_BYTES + size);
    g_variant_store(packed, bytes + DIGEST_BYTES);
    digest_of(arena, image->machine, bytes + DIGEST_BYTES, size, bytes);
    return arena_adopt(arena, g_bytes_new_static(bytes, DIGEST_BYTES + size), (GDestroyNotify)g_bytes_unref);
}

/* ---- Unpacking ---- */

typedef struct {
    Arena *arena;
    GVariant *parts[PART_COUNT];
    SourceLine *lines;
    Subroutine *subroutines;
    CodeBlock *blocks;
} Unpacker;

#define NUMBERED(things, number) ((number) ? &(things)[(number) - 1] : NULL)

/* Frees `packed`. Equal texts become one pointer. */
static const char *unpack_text(GHashTable *texts, GVariant *packed) {
    if (!packed)
        return NULL;
    const char *text = g_hash_table_lookup(texts, g_variant_get_bytestring(packed));
    if (!text)
        g_hash_table_add(texts, (void *)(text = g_variant_dup_bytestring(packed, NULL)));
    g_variant_unref(packed);
    return text;
}

static void unpack_tables(Unpacker *unpacker, GHashTable *texts) {
    GVariant *lines = unpacker->parts[PART_LINES], *subroutines = unpacker->parts[PART_SUBROUTINES],
             *blocks = unpacker->parts[PART_BLOCKS];
    unpacker->lines = NEW_ARRAY(unpacker->arena, SourceLine, g_variant_n_children(lines));
    unpacker->subroutines = NEW_ARRAY(unpacker->arena, Subroutine, g_variant_n_children(subroutines));
    unpacker->blocks = NEW_ARRAY(unpacker->arena, CodeBlock, g_variant_n_children(blocks));
    GVariant *file, *text;
    int index;
    uint32_t line;
    for (size_t i = 0; i < g_variant_n_children(lines); i++) {
        gboolean in_library;
        g_variant_get_child(lines, i, "(m@aym@ayibu)", &file, &text, &index, &in_library, &line);
        unpacker->lines[i] = (SourceLine){unpack_text(texts, file), unpack_text(texts, text), index, in_library,
                                          NUMBERED(unpacker->lines, line)};
    }
    for (size_t i = 0; i < g_variant_n_children(subroutines); i++) {
        g_variant_get_child(subroutines, i, "(m@ayiu)", &text, &index, &line);
        unpacker->subroutines[i] =
            (Subroutine){.name = unpack_text(texts, text), .index = index, .line = NUMBERED(unpacker->lines, line)};
    }
    for (size_t i = 0; i < g_variant_n_children(blocks); i++) {
        CodeBlock *block = &unpacker->blocks[i];
        g_variant_get_child(blocks, i, "(idm@ay)", &block->index, &block->frequency, &text);
        block->notes = unpack_text(texts, text);
    }
}

static GArray *unpack_stretches(const Unpacker *unpacker, GHashTable *texts) {
    GVariant *packed = unpacker->parts[PART_STRETCHES], *bound;
    GArray *stretches = g_array_set_size(arena_array(unpacker->arena, sizeof(Stretch)), g_variant_n_children(packed));
    for (guint i = 0; i < stretches->len; i++) {
        Stretch *stretch = &g_array_index(stretches, Stretch, i);
        uint32_t subroutine, block;
        g_variant_get_child(packed, i, "(uuuuuiim@ayii)", &subroutine, &block, &stretch->start, &stretch->length,
                            &stretch->loop_start, &stretch->loop_cycles, &stretch->stages, &bound, &stretch->spills,
                            &stretch->reloads);
        stretch->subroutine = NUMBERED(unpacker->subroutines, subroutine);
        stretch->block = NUMBERED(unpacker->blocks, block);
        stretch->bound = unpack_text(texts, bound);
    }
    return stretches;
}

static MoveNote *unpack_notes(const Unpacker *unpacker) {
    gsize count;
    const uint32_t *words = g_variant_get_fixed_array(unpacker->parts[PART_NOTES], &count, sizeof *words);
    MoveNote *notes = NEW_ARRAY(unpacker->arena, MoveNote, count);
    for (gsize i = 0; i < count; i++)
        notes[i] = (MoveNote){NUMBERED(unpacker->lines, words[i] >> NOTE_LINE_SHIFT), words[i] & NOTE_SPECULATIVE,
                              words[i] & NOTE_SLOT, words[i] & NOTE_FLOAT};
    return notes;
}

static Contents *unpack_contents(const Unpacker *unpacker, int memories) {
    Contents *contents = NEW_ARRAY(unpacker->arena, Contents, memories);
    for (int i = 0; i < memories; i++) {
        g_autoptr(GVariant) used = NULL;
        g_variant_get_child(unpacker->parts[PART_CONTENTS], i, "(u@ay)", &contents[i].size, &used);
        contents[i].bytes = arena_alloc(unpacker->arena, contents[i].size);
        g_variant_store(used, contents[i].bytes);
    }
    return contents;
}

static void *unpack_array(const Unpacker *unpacker, int part) {
    return arena_copy(unpacker->arena, g_variant_get_data(unpacker->parts[part]),
                      g_variant_get_size(unpacker->parts[part]));
}

static bool is_whole(Arena *arena, const Machine *machine, GBytes *bytes) {
    gsize size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size <= DIGEST_BYTES)
        return false;
    uint8_t digest[DIGEST_BYTES];
    digest_of(arena, machine, data + DIGEST_BYTES, size - DIGEST_BYTES, digest);
    return memcmp(digest, data, DIGEST_BYTES) == 0;
}

Image *image_unpack(Arena *arena, const Machine *machine, GBytes *bytes) {
    if (!is_whole(arena, machine, bytes))
        return NULL;
    g_autoptr(GBytes) body = g_bytes_new_from_bytes(bytes, DIGEST_BYTES, g_bytes_get_size(bytes) - DIGEST_BYTES);
    g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(IMAGE_TYPE), body, TRUE));
    Unpacker unpacker = {.arena = arena};
    for (int i = 0; i < PART_COUNT; i++)
        unpacker.parts[i] = g_variant_get_child_value(packed, i);
    GHashTable *texts = arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                    (GDestroyNotify)g_hash_table_unref);
    unpack_tables(&unpacker, texts);
    const Encoding *encoding = encoding_new(arena, machine);
    Image image = {
        .machine = machine,
        .encoding = encoding,
        .instruction_bits = encoding->bits,
        .instruction_count = (uint32_t)g_variant_n_children(unpacker.parts[PART_STOPS]),
        .words = unpack_array(&unpacker, PART_WORDS),
        .contents = unpack_contents(&unpacker, machine->memory_count),
        .constants_start = g_variant_get_uint32(unpacker.parts[PART_CONSTANTS_START]),
        .constants_end = g_variant_get_uint32(unpacker.parts[PART_CONSTANTS_END]),
        .uses_free_memory = g_variant_get_boolean(unpacker.parts[PART_USES_FREE_MEMORY]),
        .calls_host = g_variant_get_boolean(unpacker.parts[PART_CALLS_HOST]),
        .notes = unpack_notes(&unpacker),
        .first_note = unpack_array(&unpacker, PART_FIRST_NOTES),
        .stops = unpack_array(&unpacker, PART_STOPS),
        .stretches = unpack_stretches(&unpacker, texts),
    };
    for (int i = 0; i < PART_COUNT; i++)
        g_variant_unref(unpacker.parts[i]);
    return CLONE(arena, Image, &image);
}
