/* rom_module.c: a compressed program as a Verilog module. */
#include "rtl/rom.h"

#include <inttypes.h>

static const RomPart *part_at(const Rom *rom, guint index) {
    return &g_array_index(rom->parts, RomPart, index);
}

static void append_stored_word(GString *text, const Rom *rom, uint32_t address) {
    const char *separator = "{";
    for (guint i = rom->parts->len; i-- > 0;) {
        const RomPart *part = part_at(rom, i);
        if (!part->stored.bits)
            continue;
        g_string_append_printf(text, "%s%d'h%" PRIx64, separator, part->stored.bits,
                               rom_stored_value(rom, part, address));
        separator = ", ";
    }
    g_string_append_c(text, '}');
}

static void append_store(GString *text, const Rom *rom) {
    const uint32_t count = rom->image->instruction_count;
    g_string_append_printf(text,
                           "    (* rom_style = \"%s\" *) reg [%d:0] words [0:%u];\n"
                           "    reg [%d:0] stored;\n"
                           "    always @(posedge clk) if (enable) stored <= words[address];\n\n",
                           rom->in_logic ? "logic" : "block", rom->stored_bits - 1, count - 1, rom->stored_bits - 1);
}

static void append_table(GString *text, const RomPart *part) {
    const BitField field = part->field, stored = part->stored;
    g_string_append_printf(text, "\n    reg [%d:0] from_%d;\n    assign word[%d:%d] = from_%d;\n", field.bits - 1,
                           field.start, field.start + field.bits - 1, field.start, field.start);
    g_string_append_printf(text, "    always @* case (stored[%d:%d])\n", stored.start + stored.bits - 1, stored.start);
    for (guint i = 0; i < part->table->len; i++) {
        if (i + 1 < part->table->len)
            g_string_append_printf(text, "        %d'h%x: ", stored.bits, i);
        else
            g_string_append(text, "        default: ");
        g_string_append_printf(text, "from_%d = %d'h%" PRIx64 ";\n", field.start, field.bits,
                               g_array_index(part->table, uint64_t, i));
    }
    g_string_append(text, "    endcase\n\n");
}

/* Each run of bits is either stored or constant. */
static void append_plain(GString *text, const RomPart *part) {
    int stored = part->stored.start;
    for (int low = 0, end = 0; low < part->field.bits; low = end) {
        const bool varies = part->varying >> low & 1;
        while (end < part->field.bits && (part->varying >> end & 1) == varies)
            end++;
        g_string_append_printf(text, "    assign word[%d:%d] = ", part->field.start + end - 1, part->field.start + low);
        if (varies)
            g_string_append_printf(text, "stored[%d:%d];\n", stored + end - low - 1, stored);
        else
            g_string_append_printf(text, "%d'h%" PRIx64 ";\n", end - low, low_bits(part->first >> low, end - low));
        stored += varies ? end - low : 0;
    }
}

const char *rom_module(Arena *arena, const Rom *rom, const char *name, int address_bits) {
    const Image *image = rom->image;
    GString *text = arena_string(arena);
    g_string_append_printf(text,
                           "// The program: %u instructions of %d bits, each stored in %d. `word` follows an enabled "
                           "address by one clock.\nmodule %s (\n    input wire clk,\n    input wire enable,\n"
                           "    input wire [%d:0] address,\n    output wire [%d:0] word\n);\n",
                           image->instruction_count, image->instruction_bits, rom->stored_bits, name, address_bits - 1,
                           image->instruction_bits - 1);
    append_store(text, rom);
    for (guint i = 0; i < rom->parts->len; i++)
        (part_at(rom, i)->table ? append_table : append_plain)(text, part_at(rom, i));
    g_string_append(text, "\n    initial begin\n");
    for (uint32_t address = 0; address < image->instruction_count; address++) {
        g_string_append_printf(text, "        words[%u] = ", address);
        append_stored_word(text, rom, address);
        g_string_append(text, ";\n");
    }
    g_string_append(text, "    end\nendmodule\n");
    return text->str;
}
