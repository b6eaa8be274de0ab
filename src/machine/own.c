/* own.c: which of the user's functions and modules a machine uses. */
#include "machine/own.h"

static bool is_in_a_unit(const Machine *machine, const Operation *operation) {
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation == operation)
                return true;
    return false;
}

GPtrArray *own_operations(Arena *arena, const Machine *machine) {
    GPtrArray *operations = arena_list(arena);
    for (int i = 0; i < machine->custom_operation_count; i++)
        if (own_operation(machine->custom_operations[i]) && is_in_a_unit(machine, machine->custom_operations[i]))
            g_ptr_array_add(operations, (void *)machine->custom_operations[i]);
    return operations;
}

GPtrArray *own_files(Arena *arena, const Machine *machine) {
    GPtrArray *operations = own_operations(arena, machine), *files = arena_list(arena);
    EACH_IN(Operation, operation, operations) {
        const GPtrArray *needed = own_operation(operation)->module->files;
        EACH_IN(Source, file, needed)
            if (!g_ptr_array_find(files, file, NULL))
                g_ptr_array_add(files, file);
    }
    return files;
}
