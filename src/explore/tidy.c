/* tidy.c: after many changes a unit may hold anything, so names follow from contents. */
#include "explore/change.h"

#include "explore/parts.h"

static int operation_order(const void *first, const void *second) {
    const UnitOperation *a = first, *b = second;
    const int a_latency = a->operation->outputs ? a->latencies[0] : 1,
              b_latency = b->operation->outputs ? b->latencies[0] : 1;
    if (a_latency != b_latency)
        return a_latency - b_latency;
    return a->operation->code != b->operation->code ? (int)a->operation->code - (int)b->operation->code
                                                    : strcmp(a->operation->name, b->operation->name);
}

/* "alu_mul". */
static const char *unit_stem(Arena *arena, const Catalogue *catalogue, const FunctionUnit *unit) {
    static const char *const stems[] = {[FAMILY_ALU] = "alu",   [FAMILY_MULTIPLY] = "mul", [FAMILY_DIVIDE] = "div",
                                        [FAMILY_FLOAT] = "fpu", [FAMILY_MEMORY] = "lsu",   [FAMILY_PORT] = "io"};
    const uint64_t codes = set_of_unit(catalogue, unit).codes;
    GString *stem = arena_string(arena);
    for (Family family = 0; family < G_N_ELEMENTS(stems); family++)
        if (codes & family_codes(family))
            g_string_append_printf(stem, "%s%s", stem->len ? "_" : "", stems[family]);
    return stem->len ? stem->str : "mined";
}

static bool keeps_name(const Catalogue *catalogue, const Machine *machine, int unit) {
    return unit == machine->control || has_own_operations(catalogue, &machine->units[unit]);
}

static void tidy_units(Arena *arena, const Catalogue *catalogue, Machine *machine) {
    const FunctionUnit control = machine->units[machine->control];
    memmove(machine->units + machine->control, machine->units + machine->control + 1,
            sizeof control * (size_t)(machine->unit_count - 1 - machine->control));
    machine->units[machine->control = machine->unit_count - 1] = control;
    for (int i = 0; i < machine->unit_count; i++)
        machine->units[i].name = keeps_name(catalogue, machine, i) ? machine->units[i].name : "";
    for (int i = 0; i < machine->unit_count; i++) {
        FunctionUnit *unit = &machine->units[i];
        if (keeps_name(catalogue, machine, i))
            continue;
        qsort(unit->operations, (size_t)unit->operation_count, sizeof(UnitOperation), operation_order);
        unit->name = unused_name(arena, machine, unit_stem(arena, catalogue, unit));
    }
}

void tidy_machine(Arena *arena, const Catalogue *catalogue, Machine *machine) {
    for (int i = 0; i < machine->bus_count; i++)
        machine->buses[i].name = arena_printf(arena, "b%d", i);
    for (int i = 0; i < machine->file_count; i++)
        machine->files[i].name = holds_words(&machine->files[i]) ? "" : machine->files[i].name;
    for (int i = 0; i < machine->file_count; i++)
        machine->files[i].name = *machine->files[i].name ? machine->files[i].name : unused_name(arena, machine, "r");
    tidy_units(arena, catalogue, machine);
}
