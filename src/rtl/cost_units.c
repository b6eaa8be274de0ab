/* cost_units.c: the costs of function units and of single operations, from the generator's own counts. */
#include "rtl/cost_terms.h"

#include "machine/own.h"

UnitCosts *unit_costs_new(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
                       (GDestroyNotify)g_hash_table_unref);
}

static void append_numbers(GString *key, const int *numbers, int count) {
    g_string_append_len(key, (const char *)numbers, (gssize)sizeof(int) * count);
}

/* All that its logic depends on. */
static GBytes *unit_key(const FunctionUnit *unit) {
    GString *key = g_string_new(NULL);
    append_numbers(key, (int[]){unit->trigger, unit->port_count}, 2);
    for (int i = 0; i < unit->port_count; i++)
        append_numbers(key, &unit->ports[i].bits, 1);
    for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++) {
        const Operation *operation = use->operation;
        g_string_append_len(key, operation->name, (gssize)strlen(operation->name) + 1);
        append_numbers(key, (int[]){(int)operation->code, use->interval}, 2);
        append_numbers(key, use->inputs, operation->inputs);
        append_numbers(key, use->outputs, operation->outputs);
        append_numbers(key, use->latencies, operation->outputs);
    }
    return g_string_free_to_bytes(key);
}

static UnitStudy remembered_study(const FunctionUnit *unit, UnitCosts *known) {
    g_autoptr(GBytes) key = unit_key(unit);
    const UnitStudy *found = g_hash_table_lookup(known, key);
    if (found)
        return *found;
    const UnitStudy study = study_unit(unit);
    g_hash_table_insert(known, g_bytes_ref(key), g_memdup2(&study, sizeof study));
    return study;
}

static void tally_unit(Tally *tally, const UnitCost *cost, bool has_floats) {
    tally->of[has_floats ? TERM_FLOAT_LOGIC : TERM_UNIT_LOGIC] += cost->logic_luts;
    tally->of[TERM_UNIT_CARRIES] += cost->carry_luts;
    tally->of[TERM_UNIT_MULTIPLEXERS] += cost->multiplexer_luts;
    tally->of[TERM_UNIT_CONTROL] += cost->control_luts;
    tally->of[TERM_UNIT_BITS] += cost->flip_flops;
    tally->of[TERM_PARTIAL_PRODUCTS] += cost->multipliers;
}

void survey_units(Survey *survey, UnitCosts *known) {
    const Machine *machine = survey->machine;
    for (int i = 0; i < machine->unit_count; i++) {
        const FunctionUnit *unit = &machine->units[i];
        if (i == machine->control)
            continue;
        unsigned flags = 0;
        for (int use = 0; use < unit->operation_count; use++)
            flags |= unit->operations[use].operation->flags;
        const UnitStudy study = known ? remembered_study(unit, known) : study_unit(unit);
        survey->units[i] = study.paths;
        tally_unit(&survey->areas[AREA_UNITS], &study.area, flags & OP_FLOAT);
    }
}

LogicCost operation_cost(const Operation *operation) {
    const OwnOperation *own = own_operation(operation);
    if (own)
        return (LogicCost){own->luts, own->multipliers, own->nanoseconds * own->latency};
    double nanoseconds;
    const UnitCost cost = unit_logic_cost(operation, &nanoseconds);
    Tally tally = {0};
    tally_unit(&tally, &cost, operation->flags & OP_FLOAT);
    return (LogicCost){tally_total(&tally, LUTS), cost.multipliers, nanoseconds};
}
