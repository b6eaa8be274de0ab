/* rom.c: chooses the cheapest way to cut instructions into parts, by dynamic programming over their fields. */
#include "rtl/rom.h"

#include <stdlib.h>

enum {
    MOST_PART_BITS = 56,
    MOST_TABLE_ENTRIES = 128, /* which an FPGA looks up with one level of LUTs and its fast multiplexers */
    LUT_BITS = 16,
    BLOCK_BITS = 18432,
    BLOCK_LEAST_WORDS = 512,
    BLOCK_LUTS = 200, /* what a block RAM is taken to be worth. An ECP5 has about 400 LUTs for each */
};

/* The best way to store the bits below some boundary, and the last part of it. */
typedef struct {
    double luts;
    int from;
    RomPart part;
} Cut;

static uint64_t field_at(const Image *image, uint32_t address, BitField field) {
    return encoding_get(image->words + encoding_bytes(image->encoding) * address, field);
}

static int by_value(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Returns false if there are too many to be worth a table. */
static bool add_entry(GArray *table, uint64_t value) {
    if (g_array_binary_search(table, &value, by_value, NULL))
        return true;
    g_array_append_val(table, value);
    g_array_sort(table, by_value);
    return table->len <= MOST_TABLE_ENTRIES;
}

static double table_bits(const RomPart *part) {
    return part->table ? MAX(part->table->len, LUT_BITS) * __builtin_popcountll(part->varying) : 0;
}

static double part_luts(const RomPart *part, double column_luts) {
    return part->stored.bits * column_luts + table_bits(part) / LUT_BITS;
}

static RomPart best_part(Arena *arena, const Image *image, BitField field, double column_luts) {
    RomPart plain = {.field = field, .first = field_at(image, 0, field)};
    GArray *table = arena_array(arena, sizeof(uint64_t));
    for (uint32_t address = 0; address < image->instruction_count; address++) {
        const uint64_t value = field_at(image, address, field);
        plain.varying |= value ^ plain.first;
        table = table && add_entry(table, value) ? table : NULL;
    }
    plain.stored.bits = __builtin_popcountll(plain.varying);
    if (!table || !plain.varying)
        return plain;
    const RomPart indexed = {field, {0, (int)g_bit_storage(table->len - 1)}, plain.varying, plain.first, table};
    return part_luts(&indexed, column_luts) < part_luts(&plain, column_luts) ? indexed : plain;
}

static void add_boundary(GArray *boundaries, BitField field) {
    for (int done = 0; done < field.bits; done += MOST_PART_BITS)
        g_array_append_vals(boundaries, &(int){field.start + MIN(done + MOST_PART_BITS, field.bits)}, 1);
}

static GArray *field_boundaries(Arena *arena, const Image *image) {
    const Encoding *encoding = image->encoding;
    GArray *boundaries = arena_array(arena, sizeof(int));
    g_array_append_vals(boundaries, &(int){0}, 1);
    add_boundary(boundaries, encoding->template);
    for (const MoveSlot *slot = encoding->slots; slot < encoding->slots + image->machine->bus_count; slot++) {
        add_boundary(boundaries, slot->guard);
        add_boundary(boundaries, slot->source.field);
        add_boundary(boundaries, slot->destination.field);
    }
    add_boundary(boundaries, encoding->spare);
    return boundaries;
}

/* `column_luts` is the price of one bit in every stored word. */
static Cut *best_cuts(Arena *arena, const Image *image, const GArray *boundaries, double column_luts) {
    const int *at = (const int *)boundaries->data;
    Cut *cuts = NEW_ARRAY(arena, Cut, boundaries->len);
    for (int end = 1; end < (int)boundaries->len; end++) {
        cuts[end].luts = INFINITY;
        for (int from = end - 1; from >= 0 && at[end] - at[from] <= MOST_PART_BITS; from--) {
            const RomPart part = best_part(arena, image, (BitField){at[from], at[end] - at[from]}, column_luts);
            const double luts = cuts[from].luts + part_luts(&part, column_luts);
            if (luts < cuts[end].luts)
                cuts[end] = (Cut){luts, from, part};
            if (!part.table && part.varying)
                break; /* a wider part would have no table either */
        }
    }
    return cuts;
}

const Rom *rom_new(Arena *arena, const Image *image) {
    const double words = image->instruction_count;
    const double in_logic = words / LUT_BITS, in_blocks = fmax(words, BLOCK_LEAST_WORDS) * BLOCK_LUTS / BLOCK_BITS;
    Rom rom = {image, arena_array(arena, sizeof(RomPart)), .in_logic = in_logic < in_blocks};
    const GArray *boundaries = field_boundaries(arena, image);
    const Cut *cuts = best_cuts(arena, image, boundaries, fmin(in_logic, in_blocks));
    for (int end = (int)boundaries->len - 1; end > 0; end = cuts[end].from)
        g_array_prepend_vals(rom.parts, &cuts[end].part, 1);
    for (guint i = 0; i < rom.parts->len; i++) {
        RomPart *part = &g_array_index(rom.parts, RomPart, i);
        part->stored.start = rom.stored_bits;
        rom.stored_bits += part->stored.bits;
        rom.logic_bits += table_bits(part) + (rom.in_logic ? words * part->stored.bits : 0);
        rom.index_bits = part->table ? MAX(rom.index_bits, part->stored.bits) : rom.index_bits;
    }
    return CLONE(arena, Rom, &rom);
}

uint64_t rom_stored_value(const Rom *rom, const RomPart *part, uint32_t address) {
    const uint64_t value = field_at(rom->image, address, part->field);
    guint index = 0;
    if (part->table && g_array_binary_search(part->table, &value, by_value, &index))
        return index;
    uint64_t packed = 0;
    for (uint64_t left = part->varying; left; left &= left - 1)
        packed |= (value >> __builtin_ctzll(left) & 1) << index++;
    return packed;
}
