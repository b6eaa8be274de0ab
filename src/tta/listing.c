/* listing.c: moves as text. A program has an instruction to a line, labels, and its source in comments. */
#include "tta/listing.h"

#include "base/text_file.h"

#include <string.h>

enum { LONGEST_QUOTE = 100, MAX_QUOTED_FILE_BYTES = 16 << 20 };

/* ---- Instructions ---- */

static void append_number(GString *text, uint32_t value) {
    int32_t number = (int32_t)value;
    g_string_append_printf(text, number >= -65536 && number < 65536 ? "%d" : "%#x", number);
}

static void append_register(GString *text, const RegisterFile *file, int index) {
    g_string_append_printf(text, file->kind == FILE_RETURN_ADDRESS ? "%s" : "%s.%d", file->name, index);
}

static void append_terminal(GString *text, const Machine *machine, const Terminal *terminal) {
    if (terminal->kind == TERMINAL_IMMEDIATE)
        append_number(text, terminal->value);
    else if (terminal->kind == TERMINAL_REGISTER)
        append_register(text, &machine->files[terminal->owner], terminal->index);
    else
        g_string_append_printf(text, "%s.%s", machine->units[terminal->owner].name,
                               machine->units[terminal->owner].ports[terminal->index].name);
}

/* A jump goes past the instructions at its target that were copied into its delay slots: "main+2". */
static void append_address(GString *text, GHashTable *labels, uint32_t address) {
    for (uint32_t past = 0; past <= MIN(address, MAX_DELAY_SLOTS); past++) {
        const char *label = g_hash_table_lookup(labels, GUINT_TO_POINTER(address - past));
        if (label) {
            g_string_append_printf(text, past ? "%s+%u" : "%s", label, past);
            return;
        }
    }
    append_number(text, address);
}

/* `labels` has the names of addresses, for jumps and calls. It may be NULL. */
static void append_move(GString *text, const Machine *machine, const Move *move, GHashTable *labels) {
    const Bus *bus = &machine->buses[move->bus];
    if (move->guard >= 0 && move->guard < bus->guard_count) {
        BusGuard guard = bus->guards[move->guard];
        g_string_append_printf(text, "%c%s.%d ", guard.inverted ? '!' : '?', machine->files[guard.file].name,
                               guard.index);
    }
    bool triggers = move->to.kind == TERMINAL_PORT && move->operation != NONE;
    bool jumps = labels && triggers && move->to.owner == machine->control && move->from.kind == TERMINAL_IMMEDIATE;
    if (jumps)
        append_address(text, labels, move->from.value);
    else
        append_terminal(text, machine, &move->from);
    g_string_append(text, " -> ");
    append_terminal(text, machine, &move->to);
    if (triggers)
        g_string_append_printf(text, ".%s", machine->units[move->to.owner].operations[move->operation].operation->name);
}

/* A bus with no move shows as "...", unless no later one has any. */
static void append_instruction(GString *text, const Machine *machine, const Instruction *instruction,
                               GHashTable *labels) {
    int bus = 0;
    for (int i = 0; i < instruction->move_count; i++, bus++) {
        g_string_append(text, i ? ", " : "");
        for (; bus < instruction->moves[i].bus; bus++)
            g_string_append(text, "..., ");
        append_move(text, machine, &instruction->moves[i], labels);
    }
    if (instruction->template != NONE) {
        g_string_append(text, instruction->move_count ? " [" : "[");
        append_register(text, &machine->files[machine->templates[instruction->template].file],
                        instruction->immediate_register);
        g_string_append(text, " = ");
        append_number(text, instruction->immediate);
        g_string_append_c(text, ']');
    } else if (instruction->move_count == 0) {
        g_string_append(text, instruction->is_stop ? "(never reached)" : "...");
    }
}

void listing_append_move(GString *text, const Machine *machine, const Move *move) {
    append_move(text, machine, move, NULL);
}

void listing_append_instruction(GString *text, const Machine *machine, const Instruction *instruction) {
    append_instruction(text, machine, instruction, NULL);
}

/* ---- Source lines ---- */

typedef struct {
    Arena *arena;
    GString *text;
    const Image *image;
    GHashTable *labels; /* by address */
    GHashTable *files;  /* from a path to its lines, a GPtrArray */
    GHashTable *quoted; /* "path:line", for those of this stretch */
} Lister;

/* Other people's text must stay on its line. */
static const char *one_line(Arena *arena, const char *text) {
    char *copy = arena_adopt(arena, g_utf8_make_valid(text, -1), g_free);
    for (char *at = copy; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (g_utf8_strlen(g_strstrip(copy), -1) > LONGEST_QUOTE)
        *g_utf8_offset_to_pointer(copy, LONGEST_QUOTE) = '\0';
    return copy;
}

/* None, if the file can no longer be read. */
static GPtrArray *lines_of(const Lister *lister, const char *path) {
    GPtrArray *lines = g_hash_table_lookup(lister->files, path);
    if (lines)
        return lines;
    g_hash_table_insert(lister->files, (void *)path, lines = arena_list(lister->arena));
    const Source *source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR)
            ? text_file_read(lister->arena, diags_new(lister->arena), path, MAX_QUOTED_FILE_BYTES, (Loc){0}, NULL)
            : NULL;
    for (char *rest = source ? arena_printf(lister->arena, "%s", source->text) : NULL; rest;)
        g_ptr_array_add(lines, strsep(&rest, "\n"));
    return lines;
}

/* The user's line that it comes from, through any inlined library code, or NULL. */
static const SourceLine *users_line(const SourceLine *line) {
    while (line && (line->in_library || !line->file || line->line <= 0))
        line = line->inlined_at;
    return line;
}

static void quote_line(const Lister *lister, const SourceLine *line) {
    if (!g_hash_table_add(lister->quoted, g_strdup_printf("%s:%d", line->file, line->line)))
        return;
    const GPtrArray *lines = lines_of(lister, line->file);
    g_autofree char *name = g_path_get_basename(line->file);
    g_string_append_printf(lister->text, "        # %s:%d", one_line(lister->arena, name), line->line);
    if ((guint)line->line <= lines->len)
        g_string_append_printf(lister->text, ": %s", one_line(lister->arena, lines->pdata[line->line - 1]));
    g_string_append_c(lister->text, '\n');
}

/* ---- Programs ---- */

static void list_instruction(const Lister *lister, uint32_t address) {
    GString *text = lister->text;
    Move moves[MAX_BUSES];
    Instruction instruction = {.moves = moves};
    if (!image_decode(lister->image, address, &instruction)) {
        g_string_append_printf(text, "%6u  (no instruction)\n", address);
        return;
    }
    for (int i = 0; i < instruction.move_count; i++)
        if (users_line(moves[i].note.line))
            quote_line(lister, users_line(moves[i].note.line));
    g_string_append_printf(text, "%6u  ", address);
    append_instruction(text, lister->image->machine, &instruction, lister->labels);
    g_string_append_c(text, '\n');
}

static bool starts_subroutine(const Image *image, guint index) {
    const Stretch *stretch = &g_array_index(image->stretches, Stretch, index);
    return index == 0 || stretch[-1].subroutine != stretch->subroutine;
}

static bool has_prologue(const Stretch *stretch) {
    return stretch->loop_cycles && stretch->loop_start != stretch->start;
}

static void add_label(const Lister *lister, uint32_t address, const char *name, bool is_entry) {
    if (is_entry || !g_hash_table_contains(lister->labels, GUINT_TO_POINTER(address)))
        g_hash_table_insert(lister->labels, GUINT_TO_POINTER(address),
                            is_entry ? (void *)name : arena_printf(lister->arena, "%s.%u", name, address));
}

static void find_labels(const Lister *lister) {
    const GArray *stretches = lister->image->stretches;
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        const char *name = stretch->subroutine ? one_line(lister->arena, stretch->subroutine->name) : "reset";
        add_label(lister, stretch->start, name, starts_subroutine(lister->image, i));
        if (has_prologue(stretch))
            add_label(lister, stretch->loop_start, name, false);
    }
}

static void list_remarks(GString *text, const Stretch *stretch, uint32_t address) {
    if (address == stretch->start && stretch->block && stretch->block->notes)
        g_string_append_printf(text, "        # %s\n", stretch->block->notes);
    if (!stretch->loop_cycles || address != stretch->loop_start)
        return;
    g_string_append_printf(text, "        # loop: %d cycle%s a trip", stretch->loop_cycles,
                           stretch->loop_cycles == 1 ? "" : "s");
    if (stretch->stages > 1)
        g_string_append_printf(text, ", %d trips at once", stretch->stages);
    if (stretch->bound)
        g_string_append_printf(text, "; bound by %s", stretch->bound);
    g_string_append_c(text, '\n');
}

static void list_heading(GString *text, const Image *image) {
    const Machine *machine = image->machine;
    g_string_append_printf(text, "# %u instructions of %d bits for %s, with %d delay slots\n# buses:",
                           image->instruction_count, image->instruction_bits, machine->name, machine->delay_slots);
    for (int i = 0; i < machine->bus_count; i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", machine->buses[i].name);
    g_string_append_c(text, '\n');
    for (int i = 0; i < machine->memory_count; i++)
        g_string_append_printf(text, "# %s: %u bytes of static data\n", machine->memories[i].name,
                               image->contents[i].size);
}

void listing_append_image(GString *text, const Image *image) {
    Arena *arena = arena_new();
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Lister lister = {arena, text, image, arena_table(arena, NULL, NULL), arena_table(arena, g_str_hash, g_str_equal),
                     quoted};
    find_labels(&lister);
    list_heading(text, image);
    const Stretch *stretch = NULL;
    guint next = 0;
    for (uint32_t address = 0; address < image->instruction_count; address++) {
        for (; next < image->stretches->len && g_array_index(image->stretches, Stretch, next).start <= address;
             next++) {
            stretch = &g_array_index(image->stretches, Stretch, next);
            g_string_append(text, starts_subroutine(image, next) ? "\n" : "");
            g_hash_table_remove_all(quoted);
        }
        const char *label = g_hash_table_lookup(lister.labels, GUINT_TO_POINTER(address));
        if (label)
            g_string_append_printf(text, "%s:\n", label);
        if (stretch)
            list_remarks(text, stretch, address);
        list_instruction(&lister, address);
    }
    arena_free(arena);
}
