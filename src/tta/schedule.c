/* schedule.c: schedules the subroutines, callees first, and lays them out. */
#include "tta/schedule.h"

#include "tta/subroutine.h"

enum {
    OPEN_REGISTERS = 6,    /* that pass the first parameters and results of open subroutines */
    SEARCH_BUDGET = 36000, /* steps scheduled in search of better schedules, shared out by where the time goes */
};

typedef struct {
    int steps, most_passed;
    double roots, cycles; /* sums over blocks: of their search weights, and of frequency times size */
} Census;

static Census take_census(const Sequential *code) {
    Census census = {0};
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        census.most_passed =
            MAX(census.most_passed, subroutine->is_open * MAX(subroutine->parameter_count, subroutine->result_count));
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            const Step *last = last_step(block);
            if (last->kind == STEP_CALL)
                census.most_passed = MAX(census.most_passed, MAX(last->input_count, last->output_count));
            census.steps += (int)block->steps->len;
            census.roots += search_weight(block);
            census.cycles += block->frequency * block->steps->len;
        }
    }
    return census;
}

static void set_open_convention(Scheduling *scheduling, int most_passed) {
    const Network *network = scheduling->network;
    Spot *spots = NEW_ARRAY(scheduling->arena, Spot, most_passed);
    int count = 0, wanted = MIN(most_passed, MIN(OPEN_REGISTERS, network->registers / 2));
    EACH_IN(Place, file, network->files)
        for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
            if (network->is_general[cell] && count < wanted)
                spots[count++] = (Spot){.cell = cell};
    for (; count < most_passed; scheduling->frames_start.high += sizeof(uint32_t))
        spots[count++] = (Spot){NONE, scheduling->frames_start.high, false, 0, NULL};
    bool *clobbers = NEW_ARRAY(scheduling->arena, bool, network->cell_count);
    memset(clobbers, true, network->cell_count);
    scheduling->frames_end = scheduling->frames_start;
    scheduling->open = (Convention){spots, spots, clobbers, scheduling->frames_start};
}

/* The greatest address that the narrowest immediate to reach `instructions` can give; or failing that, the widest. */
static uint32_t label_limit_for(const Machine *machine, uint32_t instructions) {
    uint32_t limit = 0;
    for (int i = 0; i < machine->bus_count + machine->template_count; i++) {
        const Template *template = i < machine->bus_count ? NULL : &machine->templates[i - machine->bus_count];
        int bits = template ? template->bits - machine->files[template->file].is_signed
                            : machine->buses[i].immediate_bits - machine->buses[i].immediate_signed;
        uint32_t most = (1U << CLAMP(bits, 0, 30)) - 1;
        if (limit < instructions ? most > limit : most >= instructions && most < limit)
            limit = most;
    }
    return limit;
}

static void put_word(Contents *contents, uint32_t address, uint32_t word) {
    word = GUINT32_TO_LE(word);
    memcpy(contents->bytes + address, &word, sizeof word);
}

static void fill_contents(const Scheduling *scheduling, Assembly *assembly) {
    const Sequential *code = assembly->code;
    assembly->contents = NEW_ARRAY(scheduling->arena, Contents, code->machine->memory_count);
    for (int i = 0; i < code->machine->memory_count; i++)
        assembly->contents[i] = (Contents){
            arena_copy(scheduling->arena, code->contents[i].bytes, code->contents[i].size), code->contents[i].size};
    put_word(assembly->contents, HEAP_START_ADDRESS, (scheduling->frames_end.high + 15) & ~15U);
    for (guint i = 0; i < code->code_addresses->len; i++) {
        const CodeAddress *word = &g_array_index(code->code_addresses, CodeAddress, i);
        const Piece *piece = scheduling->pieces[word->subroutine->index][word->block ? word->block->index : 0];
        put_word(&assembly->contents[word->memory], word->address, piece ? piece->stretch.start : 0);
    }
}

static Scheduling scheduling_new(Arena *arena, Diags *diags, const Sequential *code, const Network *network) {
    guint count = code->subroutines->len;
    Scheduling scheduling = {arena,
                             diags,
                             network,
                             .frames_start = {LOW_SLOTS_START, code->contents[0].size},
                             .conventions = NEW_ARRAY(arena, Convention, count),
                             .entry_labels = NEW_ARRAY(arena, Label, count),
                             .pieces = NEW_ARRAY(arena, Piece **, count),
                             .layouts = NEW_ARRAY(arena, GPtrArray *, count),
                             .links = arena_array(arena, sizeof(Link))};
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        Piece **pieces = scheduling.pieces[subroutine->index] = NEW_ARRAY(arena, Piece *, subroutine->blocks->len);
        g_array_append_vals(scheduling.links, &(Link){&scheduling.entry_labels[subroutine->index], pieces, false}, 1);
    }
    return scheduling;
}

static Assembly *schedule_all(Scheduling *scheduling, const Sequential *code) {
    GPtrArray *order = subroutines_callees_first(scheduling->arena, code);
    EACH_IN(Subroutine, subroutine, order)
        if (!schedule_subroutine(scheduling, subroutine))
            return NULL;
    const Memory *memory = &code->machine->memories[0];
    if (scheduling->frames_end.high > memory->bytes) {
        diag_error(
            scheduling->diags, (Loc){0},
            "the program needs %u bytes of memory '%s', with what does not fit in registers, but machine '%s' has "
            "%" G_GUINT64_FORMAT,
            scheduling->frames_end.high, memory->name, code->machine->name, memory->bytes);
        return NULL;
    }
    GPtrArray *pieces = arena_list(scheduling->arena);
    for (guint i = 0; i < code->subroutines->len; i++)
        g_ptr_array_extend(pieces, scheduling->layouts[i], NULL, NULL);
    Assembly *assembly = NEW(scheduling->arena, Assembly);
    assembly->code = code;
    link_pieces(scheduling->arena, pieces, scheduling->links, scheduling->features, assembly);
    fill_contents(scheduling, assembly);
    return assembly;
}

/* A jump's immediate is chosen before its target is known, so a wrong guess at the size means starting again. */
Assembly *schedule_code(Arena *arena, Diags *diags, const Sequential *code, Features features) {
    const Machine *machine = code->machine;
    const Network *network = network_new(arena, machine);
    Census census = take_census(code);
    uint32_t size = MIN((uint32_t)(census.steps * (1.2 + 3.0 / machine->bus_count)), machine->instructions - 1);
    for (;;) {
        Scheduling scheduling = scheduling_new(arena, diags, code, network);
        scheduling.features = features;
        scheduling.label_limit = label_limit_for(machine, size);
        scheduling.busy_weight = census.cycles / 20000;
        scheduling.effort = census.roots > 0 ? SEARCH_BUDGET / census.roots : 0;
        set_open_convention(&scheduling, census.most_passed);
        Assembly *assembly = schedule_all(&scheduling, code);
        if (!assembly || assembly->instruction_count - 1 <= scheduling.label_limit ||
            assembly->instruction_count > machine->instructions)
            return assembly;
        size = assembly->instruction_count;
        if (label_limit_for(machine, size) < size) {
            diag_error(diags, (Loc){0},
                       "the program has %u instructions, but no immediate of machine '%s' can give an "
                       "address above %u",
                       size, machine->name, scheduling.label_limit);
            return NULL;
        }
    }
}
