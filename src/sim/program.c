/* program.c: the cells of a machine, and the runs that have been decoded so far. */
#include "sim/program.h"

static Cell cell_new(CoreProgram *program, uint32_t value) {
    g_array_append_val(program->initial, value);
    return program->initial->len - 1;
}

static Cell holder_new(CoreProgram *program, int bits) {
    Holder holder = {bits, program->holders->len, 1};
    g_array_append_val(program->holders, holder);
    return cell_new(program, 0);
}

static void add_guard_view(CoreProgram *program, const BusGuard *guard) {
    const RegisterFile *file = &program->machine->files[guard->file];
    Cell cell = program->first_register[guard->file] + (Cell)guard->index;
    if (g_array_index(program->holders, Holder, cell).guard_latency >= file->guard_latency)
        return;
    Cell view = holder_new(program, file->bits);
    g_array_index(program->holders, Holder, cell) = (Holder){file->bits, view, file->guard_latency};
}

static void lay_out(CoreProgram *program) {
    const Machine *machine = program->machine;
    Cell always = holder_new(program, 1);
    g_array_index(program->initial, uint32_t, always) = 1;
    for (int file = 0; file < machine->file_count; file++) {
        program->first_register[file] = program->initial->len;
        for (int i = 0; i < machine->files[file].size; i++)
            holder_new(program, machine->files[file].bits);
    }
    for (int unit = 0; unit < machine->unit_count; unit++) {
        program->first_port[unit] = program->initial->len;
        for (int i = 0; i < machine->units[unit].port_count; i++)
            holder_new(program, machine->units[unit].ports[i].bits);
    }
    for (int bus = 0; bus < machine->bus_count; bus++)
        for (int i = 0; i < machine->buses[bus].guard_count; i++)
            add_guard_view(program, &machine->buses[bus].guards[i]);
    for (int unit = 0; unit < machine->unit_count; unit++) {
        program->first_state[unit] = program->initial->len;
        g_array_set_size(program->initial, program->initial->len + (guint)machine->units[unit].state_words);
    }
}

CoreProgram *core_program_new(Arena *arena, const Image *image) {
    CoreProgram program = {.arena = arena,
                           .image = image,
                           .machine = image->machine,
                           .holders = arena_array(arena, sizeof(Holder)),
                           .initial = arena_array(arena, sizeof(uint32_t)),
                           .slots = arena_array(arena, sizeof(Cell)),
                           .scratch = arena_array(arena, sizeof(Cell)),
                           .constants = arena_table(arena, NULL, NULL),
                           .flights = arena_table(arena, g_bytes_hash, g_bytes_equal),
                           .runs = NEW_ARRAY(arena, Run *, image->instruction_count + 1),
                           .all_runs = arena_list(arena),
                           .counted = arena_array(arena, sizeof(CountedMove))};
    lay_out(&program);
    return CLONE(arena, CoreProgram, &program);
}

Cell program_constant(CoreProgram *program, uint32_t value) {
    Cell cell = GPOINTER_TO_UINT(g_hash_table_lookup(program->constants, GUINT_TO_POINTER(value)));
    if (!cell) {
        cell = cell_new(program, value);
        g_hash_table_insert(program->constants, GUINT_TO_POINTER(value), GUINT_TO_POINTER(cell));
    }
    return cell;
}

Cell program_counter(CoreProgram *program) {
    Cell aligned = (program->initial->len + 1) & ~1U;
    g_array_set_size(program->initial, aligned + 2);
    return aligned;
}

Cell program_pooled(CoreProgram *program, GArray *pool, guint index) {
    while (pool->len <= index) {
        Cell cell = cell_new(program, 0);
        g_array_append_val(pool, cell);
    }
    return g_array_index(pool, Cell, index);
}

GBytes *program_intern(CoreProgram *program, const void *flights, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(flights, size);
    GBytes *interned = g_hash_table_lookup(program->flights, bytes);
    if (!interned) {
        interned = arena_adopt(program->arena, g_bytes_ref(bytes), (GDestroyNotify)g_bytes_unref);
        g_hash_table_add(program->flights, interned);
    }
    return interned;
}

const Run *program_run(CoreProgram *program, uint32_t address, GBytes *in_flight) {
    const Run *found = program_find_run(program, address, in_flight);
    if (found)
        return found;
    Run *run = NEW(program->arena, Run);
    *run = (Run){.start = address, .in_flight = in_flight, .other = program->runs[address]};
    translate_run(program, run);
    g_ptr_array_add(program->all_runs, run);
    return program->runs[address] = run;
}

const SourceLine *program_line_of(const CoreProgram *program, uint32_t address, const Operation *operation) {
    Move moves[MAX_BUSES];
    Instruction instruction = {.moves = moves};
    if (address >= program->image->instruction_count || !image_decode(program->image, address, &instruction))
        return NULL;
    for (int i = 0; i < instruction.move_count; i++)
        if (moves[i].operation != NONE && triggered_by(program->machine, &moves[i])->operation == operation)
            return moves[i].note.line;
    return NULL;
}

const SourceLine *program_line_near(const CoreProgram *program, uint32_t address) {
    const Image *image = program->image;
    const Stretch *holder = NULL;
    for (guint i = 0; i < image->stretches->len && g_array_index(image->stretches, Stretch, i).start <= address; i++)
        holder = &g_array_index(image->stretches, Stretch, i);
    uint32_t first = image->first_note[holder ? holder->start : 0];
    for (uint32_t note = image->first_note[MIN(address + 1, image->instruction_count)]; note > first; note--)
        if (image->notes[note - 1].line)
            return image->notes[note - 1].line;
    for (uint32_t note = first; holder && note < image->first_note[holder->start + holder->length]; note++)
        if (image->notes[note].line)
            return image->notes[note].line;
    return holder && holder->subroutine ? holder->subroutine->line : NULL;
}
