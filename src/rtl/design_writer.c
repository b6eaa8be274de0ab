/* design_writer.c: the parts that every design has. */
#include "rtl/design_writer.h"

#include "base/embedded.h"
#include "machine/own.h"
#include "rtl/rom.h"

#include <string.h>

enum { WORD_BYTES = 4, MOST_WRITTEN_BYTES = 64 << 20 };

static const char LIBRARY_FOLDER[] = "rtl/";

static void append_stem(GString *names, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    g_string_append_printf(names, "%.*s ", (int)strcspn(name, "."), name);
}

static gboolean is_same_file(const void *first, const void *second) {
    const Source *a = first, *b = second;
    g_autofree char *a_name = g_path_get_basename(a->path), *b_name = g_path_get_basename(b->path);
    return g_str_equal(a_name, b_name) && g_str_equal(a->text, b->text);
}

/* No generated module may take the name of one of weir's own, or of the user's. */
DesignWriter *design_writer_new(Arena *arena, const GPtrArray *machines) {
    GString *taken = arena_string(arena);
    GPtrArray *all_sources = arena_list(arena);
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++)
        if (g_str_has_prefix(file->name, LIBRARY_FOLDER))
            append_stem(taken, file->name);
    EACH_IN(Machine, machine, machines) {
        const GPtrArray *sources = own_files(arena, machine), *operations = own_operations(arena, machine);
        EACH_IN(Source, source, sources) {
            append_stem(taken, source->path);
            if (!g_ptr_array_find_with_equal_func(all_sources, source, is_same_file, NULL))
                g_ptr_array_add(all_sources, source);
        }
        EACH_IN(Operation, operation, operations)
            append_stem(taken, own_operation(operation)->module->name);
    }
    const DesignWriter writer = {arena,
                                 verilog_names_new(arena, taken->str),
                                 .files = arena_list(arena),
                                 .own_files = all_sources,
                                 .processors = arena_list(arena),
                                 .library = arena_table(arena, g_str_hash, g_str_equal)};
    return CLONE(arena, DesignWriter, &writer);
}

const char *design_module_name(const DesignWriter *writer, const char *owner, const char *role) {
    return verilog_name(writer->names, "%.40s_%s", owner, role);
}

void design_add_file(DesignWriter *writer, const char *path, const char *text) {
    g_ptr_array_add(writer->files, CLONE(writer->arena, Source, &((Source){path, text})));
}

void design_add_module(DesignWriter *writer, const char *name, const char *text) {
    design_add_file(writer, arena_printf(writer->arena, "%s.v", name), text);
}

/* What the benches include is pasted in, so that no tool needs a search path. */
void design_add_adapted(DesignWriter *writer, const char *name, const char *embedded, const char *const *changes) {
    GString *text = g_string_assign(arena_string(writer->arena), embedded_file(embedded)->data);
    g_string_replace(text, "`include \"weir_next_word.vh\"\n", embedded_file("rtl/weir_next_word.vh")->data, 0);
    for (; *changes; changes += 2)
        g_string_replace(text, changes[0], changes[1], 0);
    design_add_module(writer, name, text->str);
}

const char *design_word(const DesignWriter *writer, const char *name) {
    return arena_printf(writer->arena, " %s ", name);
}

/* ---- Processors ---- */

static void add_units(DesignWriter *writer, DesignParts *parts) {
    const Machine *machine = parts->hardware->machine;
    EACH_IN(DesignParts, earlier, writer->processors) {
        if (earlier->hardware->machine == machine) {
            parts->unit_names = earlier->unit_names;
            parts->units = earlier->units;
            return;
        }
    }
    parts->unit_names = NEW_ARRAY(parts->arena, const char *, machine->unit_count);
    parts->units = NEW_ARRAY(parts->arena, const UnitModule *, machine->unit_count);
    for (int i = 0; i < machine->unit_count; i++) {
        if (i == machine->control)
            continue;
        parts->unit_names[i] = design_module_name(writer, machine->name, machine->units[i].name);
        parts->units[i] = unit_module(parts->arena, machine, &machine->units[i], parts->unit_names[i], 0);
        design_add_module(writer, parts->unit_names[i], parts->units[i]->text);
        EACH_IN(char, name, parts->units[i]->files)
            g_hash_table_add(parts->library, name);
    }
}

/* A frozen machine is one program's alone, so the ROMs need no comparing. */
static bool has_same_modules(const Hardware *a, const Hardware *b) {
    return a->machine == b->machine && a->instructions == b->instructions &&
           memcmp(a->memory_bytes, b->memory_bytes, sizeof a->memory_bytes) == 0;
}

const DesignParts *design_add_processor(DesignWriter *writer, const Hardware *hardware) {
    EACH_IN(DesignParts, earlier, writer->processors)
        if (has_same_modules(earlier->hardware, hardware))
            return earlier;
    Arena *arena = writer->arena;
    DesignParts *parts = CLONE(arena, DesignParts, &((DesignParts){arena, hardware, .library = writer->library}));
    parts->processor = design_module_name(writer, hardware->machine->name, "processor");
    parts->core = design_module_name(writer, hardware->machine->name, "core");
    parts->rom = design_module_name(writer, hardware->machine->name, "rom");
    add_units(writer, parts);
    design_add_module(writer, parts->core, core_module(parts));
    design_add_module(writer, parts->processor, processor_module(parts));
    if (hardware->rom)
        design_add_module(writer, parts->rom,
                          rom_module(arena, hardware->rom, parts->rom, hardware_address_bits(hardware)));
    g_ptr_array_add(writer->processors, parts);
    return parts;
}

/* ---- The contents of memories ---- */

char *hex_words(Arena *arena, const uint8_t *bytes, size_t size, int word_bits, size_t count) {
    const size_t digits = ((size_t)word_bits + 3) / 4, word_bytes = (digits + 1) / 2;
    char *text = arena_alloc(arena, count * (digits + 1) + 1), *next = text;
    for (size_t word = 0; word < count; word++) {
        for (size_t digit = digits; digit-- > 0;) {
            const size_t at = word * word_bytes + digit / 2;
            *next++ = "0123456789abcdef"[at < size ? bytes[at] >> digit % 2 * 4 & 15 : 0];
        }
        *next++ = '\n';
    }
    return text;
}

bool design_add_contents(DesignWriter *writer, Diags *diags, const DesignParts *parts, const Hardware *hardware,
                         const char *prefix) {
    Arena *arena = writer->arena;
    const Image *image = hardware->image;
    if (!hardware->rom)
        design_add_file(writer, arena_printf(arena, "%s%s", prefix, instructions_file_name(parts)),
                        hex_words(arena, image->words, encoding_bytes(image->encoding) * image->instruction_count,
                                  image->instruction_bits, hardware->instructions));
    for (int i = 0; i < hardware->machine->memory_count; i++) {
        if (hardware->memory_bytes[i] > MOST_WRITTEN_BYTES) {
            diag_error(diags, (Loc){0}, "the memory '%s' would have %u bytes, and weir writes none of more than %d MiB",
                       hardware->machine->memories[i].name, hardware->memory_bytes[i], MOST_WRITTEN_BYTES >> 20);
            return false;
        }
        const Contents *contents = &image->contents[i];
        for (int bank = 0; bank < MIN(memory_port_count(hardware->machine, i), 2); bank++)
            design_add_file(writer, arena_printf(arena, "%s%s", prefix, memory_file_name(parts, i, bank > 0)),
                            hex_words(arena, contents->bytes, bank ? 0 : contents->size, WORD_BYTES * 8,
                                      hardware->memory_bytes[i] / WORD_BYTES));
    }
    return true;
}

/* ---- The last files ---- */

static bool add_own_file(DesignWriter *writer, Diags *diags, const Source *source, guint weirs_files) {
    const char *name = arena_adopt(writer->arena, g_path_get_basename(source->path), g_free);
    for (guint i = 0; i < writer->files->len; i++) {
        if (g_ascii_strcasecmp(((const Source *)writer->files->pdata[i])->path, name) == 0) {
            diag_error(diags, (Loc){0}, "'%s' has the name of %s; rename it", source->path,
                       i < weirs_files ? "one of weir's own files" : "another file in the design");
            return false;
        }
    }
    design_add_file(writer, name, source->text);
    return true;
}

/* The synthesisable files, for a tool's -f. The folder may hold others from an earlier design. */
static void add_file_list(DesignWriter *writer, const char *top) {
    GString *list = arena_string(writer->arena);
    EACH_IN(Source, file, writer->files)
        if (!g_str_has_suffix(file->path, ".hex") && !strchr(file->path, '/'))
            g_string_append_printf(list, "%s\n", file->path);
    design_add_file(writer, arena_printf(writer->arena, "%s.f", top), list->str);
}

bool design_finish(DesignWriter *writer, Diags *diags, const char *top) {
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++)
        if (g_hash_table_contains(writer->library, file->name))
            design_add_file(writer, file->name + strlen(LIBRARY_FOLDER), file->data);
    const guint weirs_files = writer->files->len;
    EACH_IN(Source, source, writer->own_files)
        if (!add_own_file(writer, diags, source, weirs_files))
            return false;
    if (top)
        add_file_list(writer, top);
    return true;
}
