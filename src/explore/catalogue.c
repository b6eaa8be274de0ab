/* catalogue.c: groups of base operations, and mined patterns read as a description's operations are. */
#include "explore/catalogue.h"

#include "explore/parts.h"
#include "machine/definition.h"
#include "rtl/unit.h"

G_STATIC_ASSERT(OPCODE_CUSTOM <= 64);

const OperationGroup operation_groups[GROUP_COUNT] = {
    {"logic", CODE(AND) | CODE(IOR) | CODE(XOR), FAMILY_ALU, 0},
    {"sums", CODE(ADD) | CODE(SUB), FAMILY_ALU, 0},
    {"tests", CODE(EQ) | CODE(GT) | CODE(GTU), FAMILY_ALU, 0},
    {"ne", CODE(NE), FAMILY_ALU, 0.3},
    {"shifts", CODE(SHL) | CODE(SHR) | CODE(SHRU), FAMILY_ALU, 8},
    {"single shifts", CODE(SHR1) | CODE(SHRU1), FAMILY_ALU, 0.2},
    {"rotates", CODE(ROTL) | CODE(ROTR), FAMILY_ALU, 2},
    {"extensions", CODE(SXQW) | CODE(SXHW), FAMILY_ALU, 1},
    {"min and max", CODE(MIN) | CODE(MAX) | CODE(MINU) | CODE(MAXU), FAMILY_ALU, 1.5},
    {"scaled sums", CODE(SHL1ADD) | CODE(SHL2ADD), FAMILY_ALU, 1},
    {"neg and abs", CODE(NEG) | CODE(ABS), FAMILY_ALU, 0.7},
    {"mul", CODE(MUL), FAMILY_MULTIPLY, 30},
    {"high products", CODE(MULHI) | CODE(MULHIU), FAMILY_MULTIPLY, 14},
    {"mac", CODE(MAC), FAMILY_MULTIPLY, 0.7},
    {"divides", CODE(DIV) | CODE(DIVU) | CODE(MOD) | CODE(MODU), FAMILY_DIVIDE, 40},
    {"float sums", CODE(ADDF) | CODE(SUBF), FAMILY_FLOAT, 50},
    {"mulf", CODE(MULF), FAMILY_FLOAT, 40},
    {"divf", CODE(DIVF), FAMILY_FLOAT, 100},
    {"sqrtf", CODE(SQRTF), FAMILY_FLOAT, 200},
    {"float tests", CODE(EQF) | CODE(GTF) | CODE(GEF), FAMILY_FLOAT, 12},
    {"conversions", CODE(CIF) | CODE(CIFU) | CODE(CFI) | CODE(CFIU), FAMILY_FLOAT, 25},
    {"words", CODE(LD32) | CODE(ST32), FAMILY_MEMORY, 0},
    {"bytes", CODE(LD8) | CODE(LDU8) | CODE(ST8), FAMILY_MEMORY, 5},
    {"half-words", CODE(LD16) | CODE(LDU16) | CODE(ST16), FAMILY_MEMORY, 5},
    {"ports", CODE(STDOUT) | CODE(RECEIVE) | CODE(SEND), FAMILY_PORT, 10},
};

Catalogue *catalogue_new(Arena *arena, const Machine *start) {
    const Catalogue catalogue = {arena, start, .patterns = arena_list(arena),
                                 .pattern_numbers = arena_table(arena, g_str_hash, g_str_equal)};
    return CLONE(arena, Catalogue, &catalogue);
}

/* ---- Patterns ---- */

/* A unit with the pattern's operations, from the least machine that can hold it; or NULL. */
static const FunctionUnit *read_pattern(Arena *arena, json_t *entry) {
    json_t *root =
        json_pack("{si s[{ss}] s[{ss si}{ss si si}] s[{ss sO}{ss s[ssss]}] sO}", "version", 1, "buses", "name", "b",
                  "register_files", "name", "r", "registers", 8, "name", "flag", "registers", 1, "bits", 1, "units",
                  "name", "pattern", "operations", json_object_get(entry, "uses"), "name", "rest", "operations",
                  "@basic", "shru", "ld32", "st32", "operations", json_object_get(entry, "operations"));
    const Machine *machine = machine_from_json(arena, root);
    return machine ? machine->units : NULL;
}

static bool has_new_names(const Catalogue *catalogue, const FunctionUnit *unit) {
    for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
        if (g_hash_table_contains(catalogue->pattern_numbers, use->operation->name) ||
            machine_custom_operation(catalogue->start, use->operation->name))
            return false;
    return true;
}

static uint64_t codes_in(const Definition *definition) {
    uint64_t codes = 0;
    for (const DefinedNode *node = definition->nodes; node < definition->nodes + definition->node_count; node++)
        codes |= node->kind == DEFINED_OPERATE ? (uint64_t)1 << node->value : 0;
    return codes;
}

void catalogue_add_patterns(Catalogue *catalogue, json_t *patterns) {
    Arena *arena = catalogue->arena;
    for (size_t i = 0; i < json_array_size(patterns) && catalogue->patterns->len < MAX_PATTERNS; i++) {
        json_t *entry = json_array_get(patterns, i);
        const FunctionUnit *unit = read_pattern(arena, entry);
        if (!unit || !has_new_names(catalogue, unit))
            continue;
        const Pattern pattern = {unit->operations->operation->name, unit, unit->memory != NONE,
                                 codes_in(unit->operations->operation->definition),
                                 json_number_value(json_object_get(entry, "gain"))};
        g_ptr_array_add(catalogue->patterns, CLONE(arena, Pattern, &pattern));
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
            g_hash_table_insert(catalogue->pattern_numbers, (char *)use->operation->name,
                                GUINT_TO_POINTER(catalogue->patterns->len));
    }
}

/* ---- Sets ---- */

OperationSet set_of(const Catalogue *catalogue, const Operation *operation) {
    if (operation->code != OPCODE_CUSTOM)
        return (OperationSet){(uint64_t)1 << operation->code, 0};
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(catalogue->pattern_numbers, operation->name));
    return (OperationSet){0, number ? (uint64_t)1 << (number - 1) : 0};
}

OperationSet set_of_unit(const Catalogue *catalogue, const FunctionUnit *unit) {
    OperationSet set = {0};
    for (int i = 0; i < unit->operation_count; i++)
        if (unit->operations[i].operation)
            set = set_union(set, set_of(catalogue, unit->operations[i].operation));
    return set;
}

OperationSet set_of_machine(const Catalogue *catalogue, const Machine *machine) {
    OperationSet set = {0};
    for (int i = 0; i < machine->unit_count; i++)
        set = set_union(set, set_of_unit(catalogue, &machine->units[i]));
    return set;
}

GPtrArray *set_members(Arena *arena, const Catalogue *catalogue, OperationSet set) {
    GPtrArray *members = arena_list(arena);
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        if (set.codes >> code & 1)
            g_ptr_array_add(members, (void *)&base_operations[code]);
    for (guint i = 0; i < catalogue->patterns->len; i++) {
        const FunctionUnit *unit = ((Pattern *)catalogue->patterns->pdata[i])->unit;
        for (int j = 0; j < unit->operation_count && set.patterns >> i & 1; j++)
            g_ptr_array_add(members, (void *)unit->operations[j].operation);
    }
    return members;
}

bool has_own_operations(const Catalogue *catalogue, const FunctionUnit *unit) {
    for (int i = 0; i < unit->operation_count; i++) {
        const Operation *operation = unit->operations[i].operation;
        if (operation && operation->code == OPCODE_CUSTOM && !set_of(catalogue, operation).patterns)
            return true;
    }
    return false;
}

uint64_t family_codes(Family family) {
    uint64_t codes = 0;
    for (int i = 0; i < GROUP_COUNT; i++)
        codes |= operation_groups[i].family == family ? operation_groups[i].codes : 0;
    return codes;
}

uint64_t wanted_codes(const Catalogue *catalogue) {
    uint64_t codes = 0;
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        codes |= (uint64_t)(catalogue->shares[code] > 0) << code;
    return codes;
}

UnitOperation usual_timing(const Catalogue *catalogue, const Operation *operation) {
    EACH_IN(Pattern, pattern, catalogue->patterns)
        for (int i = 0; i < pattern->unit->operation_count; i++)
            if (pattern->unit->operations[i].operation == operation)
                return pattern->unit->operations[i];
    const uint64_t code = operation->code == OPCODE_CUSTOM ? 0 : (uint64_t)1 << operation->code;
    const bool iterates = code & (family_codes(FAMILY_DIVIDE) | CODE(DIVF) | CODE(SQRTF));
    const int latency = unit_natural_latency(operation);
    UnitOperation use = {operation, .interval = iterates ? MAX(latency - 1, 1) : 1};
    for (int i = 0; i < operation->outputs; i++)
        use.latencies[i] = MIN(latency, MAX_LATENCY);
    return use;
}
