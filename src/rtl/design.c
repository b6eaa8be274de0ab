/* design.c: names the modules of a design, and gathers its files. */
#include "rtl/design.h"

#include "base/embedded.h"
#include "machine/own.h"
#include "rtl/core_module.h"
#include "rtl/names.h"
#include "rtl/rom.h"

#include <string.h>

enum { WORD_BYTES = 4, MOST_WRITTEN_BYTES = 64 << 20, LEAST_COUNT_BITS = 10 /* of a full queue */ };

static const char LIBRARY_FOLDER[] = "rtl/";

typedef struct {
    DesignParts parts;
    VerilogNames *names;
    GPtrArray *files;
} DesignWriter;

static void add_file(DesignWriter *writer, const char *path, const char *text) {
    g_ptr_array_add(writer->files, CLONE(writer->parts.arena, Source, &((Source){path, text})));
}

static void add_module(DesignWriter *writer, const char *name, const char *text) {
    add_file(writer, arena_printf(writer->parts.arena, "%s.v", name), text);
}

static char *base_name(Arena *arena, const char *path) {
    return arena_adopt(arena, g_path_get_basename(path), g_free);
}

static void append_stem(GString *names, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    g_string_append_printf(names, "%.*s ", (int)strcspn(name, "."), name);
}

/* No generated module may take the name of one of weir's own, or of the user's. */
static VerilogNames *module_names(Arena *arena, const Machine *machine) {
    GString *taken = arena_string(arena);
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++)
        if (g_str_has_prefix(file->name, LIBRARY_FOLDER))
            append_stem(taken, file->name);
    const GPtrArray *sources = own_files(arena, machine), *operations = own_operations(arena, machine);
    EACH_IN(Source, source, sources)
        append_stem(taken, source->path);
    EACH_IN(Operation, operation, operations)
        append_stem(taken, own_operation(operation)->module->name);
    return verilog_names_new(arena, taken->str);
}

static const char *module_name(const DesignWriter *writer, const char *role) {
    return verilog_name(writer->names, "%.40s_%s", writer->parts.hardware->machine->name, role);
}

static void add_units(DesignWriter *writer) {
    DesignParts *parts = &writer->parts;
    const Machine *machine = parts->hardware->machine;
    parts->unit_names = NEW_ARRAY(parts->arena, const char *, machine->unit_count);
    parts->units = NEW_ARRAY(parts->arena, const UnitModule *, machine->unit_count);
    for (int i = 0; i < machine->unit_count; i++) {
        if (i == machine->control)
            continue;
        parts->unit_names[i] = module_name(writer, machine->units[i].name);
        parts->units[i] = unit_module(parts->arena, machine, &machine->units[i], parts->unit_names[i], 0);
        add_module(writer, parts->unit_names[i], parts->units[i]->text);
        EACH_IN(char, name, parts->units[i]->files)
            g_hash_table_add(parts->library, name);
    }
}

static void add_library(DesignWriter *writer) {
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++)
        if (g_hash_table_contains(writer->parts.library, file->name))
            add_file(writer, file->name + strlen(LIBRARY_FOLDER), file->data);
}

static bool add_own_files(DesignWriter *writer, Diags *diags) {
    Arena *arena = writer->parts.arena;
    const GPtrArray *sources = own_files(arena, writer->parts.hardware->machine);
    EACH_IN(Source, source, sources) {
        const char *name = base_name(arena, source->path);
        EACH_IN(Source, file, writer->files) {
            if (g_ascii_strcasecmp(file->path, name) == 0) {
                diag_error(diags, (Loc){0}, "'%s' has the name of one of weir's own files; rename it", source->path);
                return false;
            }
        }
        add_file(writer, name, source->text);
    }
    return true;
}

/* ---- What only a design with an image has ---- */

/* For $readmemh. Words are little-endian, and those past `size` bytes are 0. */
static const char *hex_words(Arena *arena, const uint8_t *bytes, size_t size, int word_bits, size_t count) {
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

static void add_contents(DesignWriter *writer) {
    const DesignParts *parts = &writer->parts;
    const Hardware *hardware = parts->hardware;
    const Image *image = hardware->image;
    if (!hardware->rom)
        add_file(writer, instructions_file_name(parts),
                 hex_words(parts->arena, image->words, encoding_bytes(image->encoding) * image->instruction_count,
                           image->instruction_bits, hardware->instructions));
    for (int i = 0; i < hardware->machine->memory_count; i++) {
        const Contents *contents = &image->contents[i];
        for (int bank = 0; bank < MIN(memory_port_count(hardware->machine, i), 2); bank++)
            add_file(writer, memory_file_name(parts, i, bank > 0),
                     hex_words(parts->arena, contents->bytes, bank ? 0 : contents->size, WORD_BYTES * 8,
                               hardware->memory_bytes[i] / WORD_BYTES));
    }
}

/* An embedded file, in which each of `changes` is replaced by the text after it. NULL ends them. */
static const char *adapted(Arena *arena, const char *name, const char *const *changes) {
    GString *text = g_string_assign(arena_string(arena), embedded_file(name)->data);
    for (; *changes; changes += 2)
        g_string_replace(text, changes[0], changes[1], 0);
    return text->str;
}

static const char *as_word(Arena *arena, const char *name) {
    return arena_printf(arena, " %s ", name);
}

/* The end of the processor's connections. A tile by itself has nothing at its networks. */
static const char *last_connections(const Machine *machine) {
    return !network_unit(machine) ? ".load_result(load_result)\n"
                                  : ".load_result(load_result),\n        /* verilator lint_off PINCONNECTEMPTY */\n"
                                    "        .get0_valid(1'b0), .get0_ready(), .get0_data(32'd0), .put0_valid(), "
                                    ".put0_ready(1'b0), .put0_data(),\n"
                                    "        .get1_valid(1'b0), .get1_ready(), .get1_data(32'd0), .put1_valid(), "
                                    ".put1_ready(1'b0), .put1_data()\n"
                                    "        /* verilator lint_on PINCONNECTEMPTY */\n";
}

static void add_system(DesignWriter *writer, const char *name) {
    const DesignParts *parts = &writer->parts;
    Arena *arena = parts->arena;
    const Hardware *hardware = parts->hardware;
    const char *const changes[] = {
        " weir_top ",
        as_word(arena, name),
        "  weir_processor ",
        arena_printf(arena, "  %s ", parts->processor),
        "ADDRESS_BITS = 30;",
        arena_printf(arena, "ADDRESS_BITS = %u;", g_bit_storage(hardware->memory_bytes[0] - 1)),
        "SERVES_CALLS = 0,",
        arena_printf(arena, "SERVES_CALLS = %d,", hardware->image->calls_host),
        ".load_result(load_result)\n",
        last_connections(hardware->machine),
        NULL,
    };
    add_module(writer, name, adapted(arena, "rtl/weir_top.v", changes));
    g_hash_table_add(parts->library, "rtl/weir_call_server.v");
}

/* Adds each port to a comment, and to the front of a concatenation. */
static void list_ports(const GArray *ports, const char *kind, guint first, GString *comment, GString *words) {
    for (guint i = 0; i < ports->len; i++) {
        const DesignPort *port = &g_array_index(ports, DesignPort, i);
        g_autofree char *description = g_strescape(port->description, NULL);
        g_autofree char *size = g_strdup_printf("32'd%zu%s", port->item_words, words->len ? ", " : "");
        g_string_append_printf(comment, "// %s %u: %s, in %zu word%s\n", kind, first + i, description, port->item_words,
                               port->item_words == 1 ? "" : "s");
        g_string_prepend(words, size);
    }
}

static guint input_count(const StreamLayout *streams) {
    return MAX(streams->inputs->len, 1);
}

static void add_stream_top(DesignWriter *writer, const char *name, const StreamLayout *streams) {
    Arena *arena = writer->parts.arena;
    const char *system = module_name(writer, "system");
    add_system(writer, system);
    GString *comment = arena_string(arena), *inputs = arena_string(arena), *outputs = arena_string(arena);
    list_ports(streams->inputs, "Input", 0, comment, inputs);
    list_ports(streams->outputs, "Output", 0, comment, outputs);
    list_ports(streams->prints, "Output", streams->outputs->len, comment, outputs);
    const char *const changes[] = {
        " weir_top ",
        as_word(arena, system),
        " weir_stream_top ",
        as_word(arena, name),
        "INPUTS = 1 ",
        arena_printf(arena, "INPUTS = %u ", input_count(streams)),
        ".INPUTS(INPUTS)",
        arena_printf(arena,
                     ".INPUTS(INPUTS), .OUTPUTS(%u), .PORTS(%u), .COUNT_BITS(%u),\n"
                     "        .INPUT_WORDS({%s}), .OUTPUT_WORDS({%s})",
                     streams->outputs->len, MAX(streams->outputs->len + streams->prints->len, 1),
                     MAX(g_bit_storage(writer->parts.hardware->memory_bytes[0] / WORD_BYTES), LEAST_COUNT_BITS),
                     inputs->len ? inputs->str : "32'd1", outputs->len ? outputs->str : "32'd1"),
        "// PORTS\n",
        comment->str,
        NULL,
    };
    add_module(writer, name, adapted(arena, "rtl/weir_stream_top.v", changes));
    g_hash_table_add(writer->parts.library, "rtl/weir_stream_link.v");
    g_hash_table_add(writer->parts.library, "rtl/weir_item_queue.v");
}

static void add_bench(DesignWriter *writer, const char *name, const char *top, const StreamLayout *streams) {
    Arena *arena = writer->parts.arena;
    const char *const changes[] = {
        "module weir_bench;",
        arena_printf(arena, "%smodule %s;", streams ? "`define WEIR_STREAM_PROGRAM\n" : "", name),
        " weir_top ",
        as_word(arena, top),
        "INPUTS = 1;",
        arena_printf(arena, "INPUTS = %u;", streams ? input_count(streams) : 1),
        NULL,
    };
    add_module(writer, arena_printf(arena, "sim/%s", name), adapted(arena, "rtl/weir_bench.v", changes));
}

/* The synthesisable files, for a tool's -f. The folder may hold others from an earlier design. */
static void add_file_list(DesignWriter *writer, const char *top) {
    GString *list = arena_string(writer->parts.arena);
    EACH_IN(Source, file, writer->files)
        if (!g_str_has_suffix(file->path, ".hex") && !strchr(file->path, '/'))
            g_string_append_printf(list, "%s\n", file->path);
    add_file(writer, arena_printf(writer->parts.arena, "%s.f", top), list->str);
}

static bool memories_are_small(Diags *diags, const Hardware *hardware) {
    for (int i = 0; i < hardware->machine->memory_count; i++) {
        if (hardware->memory_bytes[i] > MOST_WRITTEN_BYTES) {
            diag_error(diags, (Loc){0}, "the memory '%s' would have %u bytes, and weir writes none of more than %d MiB",
                       hardware->machine->memories[i].name, hardware->memory_bytes[i], MOST_WRITTEN_BYTES >> 20);
            return false;
        }
    }
    return true;
}

const Design *design_for_streams(Arena *arena, Diags *diags, const Hardware *hardware, const StreamLayout *streams) {
    if (hardware->image && !memories_are_small(diags, hardware))
        return NULL;
    DesignWriter writer = {{arena, hardware, .library = arena_table(arena, g_str_hash, g_str_equal)},
                           module_names(arena, hardware->machine),
                           arena_list(arena)};
    DesignParts *parts = &writer.parts;
    const char *top = module_name(&writer, "top"), *bench = module_name(&writer, "bench");
    parts->processor = module_name(&writer, "processor");
    parts->core = module_name(&writer, "core");
    parts->rom = module_name(&writer, "rom");
    add_units(&writer);
    add_module(&writer, parts->core, core_module(parts));
    add_module(&writer, parts->processor, processor_module(parts));
    if (hardware->rom)
        add_module(&writer, parts->rom, rom_module(arena, hardware->rom, parts->rom, hardware_address_bits(hardware)));
    if (hardware->image) {
        add_contents(&writer);
        if (streams)
            add_stream_top(&writer, top, streams);
        else
            add_system(&writer, top);
        add_bench(&writer, bench, top, streams);
    }
    add_library(&writer);
    if (!add_own_files(&writer, diags))
        return NULL;
    if (hardware->image)
        add_file_list(&writer, top);
    return CLONE(arena, Design, &((Design){writer.files, parts->processor, hardware->image ? top : NULL}));
}

const Design *design_new(Arena *arena, Diags *diags, const Hardware *hardware) {
    return design_for_streams(arena, diags, hardware, NULL);
}
