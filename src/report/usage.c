/* usage.c: spreads the count of each instruction over its moves, and so over lines, functions, sockets and buses. */
#include "report/usage.h"

typedef struct {
    Usage *usage;
    const char *generated;
    GHashTable *functions, *lines; /* name to Spending */
    GHashTable *block_lines;       /* likewise, within the stretch at hand */
    const Stretch *stretch;
} Census;

/* The innermost line that the user wrote, or NULL. */
static const SourceLine *user_line(const Census *census, const SourceLine *line) {
    while (line && (!line->file || !line->line || line->in_library || !g_strcmp0(line->file, census->generated)))
        line = line->inlined_at;
    return line;
}

static void spend(Arena *arena, GHashTable *table, const char *name, const SourceLine *line, double cycles) {
    Spending *spending = g_hash_table_lookup(table, name);
    if (!spending) {
        spending = CLONE(arena, Spending, &((Spending){arena_printf(arena, "%s", name), line, 0}));
        g_hash_table_insert(table, (char *)spending->name, spending);
    }
    spending->cycles += cycles;
}

static void charge(Census *census, const SourceLine *inner, double cycles) {
    Arena *arena = census->usage->arena;
    const SourceLine *line = user_line(census, inner), *named = line ? line : inner;
    const char *function = named && named->function ? named->function : census->stretch->subroutine->name;
    if (!line && named && named->file && !g_strcmp0(named->file, census->generated))
        function = "weir's run-time support";
    g_autofree char *place =
        line ? g_strdup_printf("%s:%d", line->file, line->line) : g_strdup_printf("(in %s)", function);
    spend(arena, census->functions, function, NULL, cycles);
    spend(arena, census->lines, place, line, cycles);
    if (line)
        spend(arena, census->block_lines, place, line, cycles);
}

static void count_terminal(Usage *usage, const Instruction *instruction, int number, bool is_source, uint64_t runs) {
    const Move *move = &instruction->moves[number];
    const Terminal *end = is_source ? &move->from : &move->to;
    if (end->kind == TERMINAL_IMMEDIATE)
        return;
    usage->connection_moves[end->socket * usage->image->machine->bus_count + move->bus] += runs;
    for (const Move *earlier = instruction->moves; earlier < move && is_source; earlier++) {
        if (earlier->from.kind != TERMINAL_IMMEDIATE && earlier->from.socket == end->socket)
            return;
    }
    usage->socket_cycles[end->socket] += runs;
}

static void count_resources(Usage *usage, const Instruction *instruction, uint64_t runs) {
    const Machine *machine = usage->image->machine;
    usage->moves += runs * (uint64_t)instruction->move_count;
    usage->empty_cycles += instruction->move_count == 0 && instruction->template == NONE ? runs : 0;
    for (int i = 0; i < instruction->move_count; i++) {
        count_terminal(usage, instruction, i, true, runs);
        count_terminal(usage, instruction, i, false, runs);
    }
    for (int bus = 0; bus < machine->bus_count && instruction->template != NONE; bus++)
        usage->immediate_cycles[bus] += machine->templates[instruction->template].buses >> bus & 1 ? runs : 0;
}

static int dearest_first(const void *first, const void *second) {
    const Spending *a = *(Spending *const *)first, *b = *(Spending *const *)second;
    return a->cycles != b->cycles ? (a->cycles < b->cycles ? 1 : -1) : strcmp(a->name, b->name);
}

static GPtrArray *ranked(Arena *arena, GHashTable *table) {
    GPtrArray *list = arena_list(arena);
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *spending; g_hash_table_iter_next(&each, NULL, &spending);)
        g_ptr_array_add(list, spending);
    g_ptr_array_sort(list, dearest_first);
    return list;
}

/* A cycle is shared among its moves that have lines. One with none waits for the last move that had. */
static void charge_instruction(Census *census, const Instruction *instruction, double cycles, const SourceLine **last) {
    int lined = 0;
    for (int i = 0; i < instruction->move_count; i++)
        lined += instruction->moves[i].note.line != NULL;
    for (int i = 0; i < instruction->move_count; i++) {
        if (instruction->moves[i].note.line)
            charge(census, *last = instruction->moves[i].note.line, cycles / lined);
    }
    if (!lined)
        charge(census, *last, cycles);
}

static void count_stretch(Census *census, const Stretch *stretch) {
    Usage *usage = census->usage;
    const InstructionCounts *counts = usage->counts.instructions;
    HotBlock block = {stretch, 0, 0, 0, NULL};
    const SourceLine *last = stretch->subroutine->line;
    census->stretch = stretch;
    g_hash_table_remove_all(census->block_lines);
    for (uint32_t address = stretch->start; address < stretch->start + stretch->length; address++) {
        Move moves[MAX_BUSES];
        Instruction instruction = {.moves = moves};
        if (!counts[address].runs || !image_decode(usage->image, address, &instruction))
            continue;
        const uint64_t cycles = counts[address].runs + counts[address].stall_cycles;
        block.cycles += cycles;
        /* A jump may have its first instructions in its own delay slots, and come in past them. */
        block.entries = MAX(block.entries, counts[address].runs);
        count_resources(usage, &instruction, counts[address].runs);
        charge_instruction(census, &instruction, (double)cycles, &last);
    }
    if (!block.cycles)
        return;
    const GPtrArray *lines = ranked(usage->arena, census->block_lines);
    block.line = lines->len ? ((Spending *)lines->pdata[0])->line : NULL;
    block.trips = stretch->loop_cycles ? counts[stretch->loop_start].runs : 0;
    g_ptr_array_add(usage->blocks, CLONE(usage->arena, HotBlock, &block));
}

static int hottest_first(const void *first, const void *second) {
    const HotBlock *a = *(HotBlock *const *)first, *b = *(HotBlock *const *)second;
    return (a->cycles < b->cycles) - (a->cycles > b->cycles);
}

Usage *usage_measure(Arena *arena, const Image *image, CoreCounts counts, const char *generated) {
    const Machine *machine = image->machine;
    Usage *usage = CLONE(arena, Usage, &((Usage){arena, image, counts, .blocks = arena_list(arena)}));
    usage->socket_cycles = NEW_ARRAY(arena, uint64_t, machine->socket_count);
    usage->connection_moves = NEW_ARRAY(arena, uint64_t, machine->socket_count * machine->bus_count);
    usage->immediate_cycles = NEW_ARRAY(arena, uint64_t, machine->bus_count);
    Census census = {usage,
                     generated,
                     arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal),
                     NULL};
    for (guint i = 0; i < image->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(image->stretches, Stretch, i);
        if (stretch->length)
            count_stretch(&census, stretch);
    }
    usage->functions = ranked(arena, census.functions);
    usage->lines = ranked(arena, census.lines);
    g_ptr_array_sort(usage->blocks, hottest_first);
    return usage;
}

double usage_share(const Usage *usage, double cycles) {
    return usage->counts.cycles ? cycles / (double)usage->counts.cycles : 0;
}

double bus_share(const Usage *usage, int bus) {
    return usage_share(usage, (double)(usage->counts.bus_moves[bus] + usage->immediate_cycles[bus]));
}
