/* seeds.c: the machines that a search starts from. They are far enough apart that each leads to its own part of the
 * front. */
#include "explore/change.h"

#include "explore/parts.h"

typedef struct {
    int buses, alus, memory_units, other_units; /* the last is of each other family that the programs want */
    int files, registers, reads, writes, flags;
    double least_worth; /* of an operation: the share of more operations that would run without it */
    int patterns;
} Shape;

/* In the order in which they are tried, so that a short search has both ends. */
static const Shape shapes[] = {
    {2, 1, 1, 1, 1, 32, 1, 1, 2, 0.01, 0},  {6, 3, 2, 1, 2, 32, 3, 1, 5, 0.002, 8},
    {1, 1, 1, 1, 1, 16, 1, 1, 1, 0.04, 0},  {3, 2, 1, 1, 1, 32, 2, 1, 3, 0.005, 0},
    {4, 2, 1, 1, 2, 32, 2, 1, 3, 0.003, 4}, {3, 1, 1, 1, 1, 32, 2, 1, 3, 0.005, 2},
    {8, 4, 2, 2, 2, 32, 3, 2, 7, 0.001, 0},
};

static const Shape survey_shape = {4, 2, 1, 1, 1, 32, 4, 2, 7, -1, 0};

/* It has the least that a reader takes, in a unit that is struck out afterwards. */
static Machine *skeleton(Arena *arena, const Shape *shape) {
    json_t *root = json_pack(
        "{si s[{ss si si}] s[{ss si si si si} {ss si si} {ss ss si s[{ss s[s]}]}] s[{ss s[ssss]}]}", "version", 1,
        "buses", "name", "b", "count", MAX(shape->buses, 2), "immediate_bits", 16, "register_files", "name", "r",
        "count", shape->files, "registers", shape->registers, "reads", shape->reads, "writes", shape->writes, "name",
        "flag", "registers", shape->flags, "bits", 1, "name", "long", "kind", "immediate", "registers",
        shape->buses > 3 ? 2 : 1, "templates", "name", "word", "buses", arena_printf(arena, "b%d", shape->buses - 1),
        "units", "name", "skeleton", "operations", "@basic", "shru", "ld32", "st32");
    Machine *machine = machine_copy(arena, machine_from_json(arena, root));
    machine_strike_unit(machine, 0);
    if (shape->buses == 1)
        machine_strike_bus(machine, 1);
    machine_sweep(arena, machine);
    return machine;
}

static uint64_t worthy_codes(const Catalogue *catalogue, double least_worth) {
    uint64_t codes = CODE(SHL) | CODE(SHRU);
    for (const OperationGroup *group = operation_groups; group < operation_groups + GROUP_COUNT; group++)
        for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
            if (group->codes >> code & 1 &&
                (group->stand_ins == 0 || catalogue->shares[code] * group->stand_ins > least_worth))
                codes |= (uint64_t)1 << code;
    return codes & ~(CODE(SHR1) | CODE(SHRU1) | CODE(MAC));
}

static void add_units(Arena *arena, const Catalogue *catalogue, Machine *machine, const char *stem, OperationSet set,
                      int count) {
    const GPtrArray *operations = set_members(arena, catalogue, set);
    for (int i = 0; i < count && operations->len; i++) {
        const int unit = add_unit(arena, machine, stem, machine_all_buses(machine));
        EACH_IN(Operation, operation, operations)
            add_operation(arena, machine, unit, usual_timing(catalogue, operation));
    }
}

/* The first of those that do, or do not, reach memory. */
static uint64_t best_patterns(const Catalogue *catalogue, int count, bool reach_memory) {
    uint64_t patterns = 0;
    for (int i = 0; i < MIN(count, (int)catalogue->patterns->len); i++)
        patterns |= (uint64_t)(((Pattern *)catalogue->patterns->pdata[i])->reaches_memory == reach_memory) << i;
    return patterns;
}

/* The units that no seed has the like of: those with own operations, with other memories, or with ports. */
static void inherit_units(Arena *arena, const Catalogue *catalogue, Machine *machine, const Machine *start) {
    for (int index = 0; index < start->unit_count; index++) {
        const FunctionUnit *unit = &start->units[index];
        const uint64_t ports = set_of_unit(catalogue, unit).codes & family_codes(FAMILY_PORT);
        if (!has_own_operations(catalogue, unit) && unit->memory <= 0 && !ports)
            continue;
        const int number = add_unit_like(arena, machine, start, index, machine_all_buses(machine));
        FunctionUnit *copy = &machine->units[number];
        for (UnitOperation *use = copy->operations; use < copy->operations + copy->operation_count; use++) {
            const uint64_t code = set_of(catalogue, use->operation).codes;
            const bool is_kept = !code || (code & ports & wanted_codes(catalogue)) ||
                                 (code & family_codes(FAMILY_MEMORY) && unit->memory > 0);
            use->operation = is_kept ? use->operation : NULL;
        }
    }
}

static Machine *seed(Arena *arena, const Catalogue *catalogue, const Machine *start, const Shape *shape) {
    Machine *machine = skeleton(arena, shape);
    machine->instructions = start->instructions;
    machine->memories = start->memories;
    machine->memory_count = start->memory_count;
    const uint64_t codes = worthy_codes(catalogue, shape->least_worth);
    const uint64_t patterns = best_patterns(catalogue, shape->patterns, false);
    const bool stand_apart = shape->buses > 3;
    add_units(arena, catalogue, machine, "alu",
              (OperationSet){codes & family_codes(FAMILY_ALU), stand_apart ? 0 : patterns}, shape->alus);
    add_units(arena, catalogue, machine, "lsu",
              (OperationSet){codes & family_codes(FAMILY_MEMORY), best_patterns(catalogue, shape->patterns, true)},
              shape->memory_units);
    add_units(arena, catalogue, machine, "mul", (OperationSet){codes & family_codes(FAMILY_MULTIPLY), 0},
              shape->other_units);
    add_units(arena, catalogue, machine, "div", (OperationSet){codes & family_codes(FAMILY_DIVIDE), 0}, 1);
    add_units(arena, catalogue, machine, "fpu", (OperationSet){codes & family_codes(FAMILY_FLOAT), 0},
              shape->other_units);
    add_units(arena, catalogue, machine, "special", (OperationSet){0, patterns}, stand_apart);
    inherit_units(arena, catalogue, machine, start);
    machine_sweep(arena, machine);
    tidy_machine(arena, catalogue, machine);
    return machine;
}

GPtrArray *seed_machines(Arena *arena, const Catalogue *catalogue, const Machine *start) {
    GPtrArray *seeds = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        g_ptr_array_add(seeds, seed(arena, catalogue, start, &shapes[i]));
    return seeds;
}

static Machine *with_half_the_ports(Arena *arena, const Machine *start) {
    Machine *machine = machine_copy(arena, start);
    for (RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++) {
        file->read_count -= holds_words(file) ? file->read_count / 2 : 0;
        file->write_count -= holds_words(file) ? file->write_count / 2 : 0;
    }
    return machine;
}

static Machine *with_half_the_files(Arena *arena, const Machine *start, bool folds) {
    Machine *machine = machine_copy(arena, start);
    for (int i = 0, others = 0; i < start->file_count; i++)
        if (holds_words(&start->files[i]) && i != hub_file(start) && others++ % 2 == 0)
            strike_file(machine, i, folds);
    return machine;
}

GPtrArray *halved_machines(Arena *arena, const Machine *start) {
    GPtrArray *seeds = arena_list(arena);
    g_ptr_array_add(seeds, with_half_the_ports(arena, start));
    g_ptr_array_add(seeds, with_half_the_files(arena, start, false));
    g_ptr_array_add(seeds, with_half_the_files(arena, start, true));
    EACH_IN(Machine, seed, seeds)
        machine_sweep(arena, seed);
    return seeds;
}

Machine *survey_machine(Arena *arena, const Catalogue *catalogue) {
    Catalogue wanting = *catalogue;
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        wanting.shares[code] = 1;
    return seed(arena, &wanting, catalogue->start, &survey_shape);
}
