/* pattern.c: plans the search for a definition, as it is written and in the form that lowering gives the same C. */
#include "code/fusion.h"
#include "code/shaper.h"

enum { MAX_PATTERN_NODES = 8 * MAX_FUSED, SPARE_REGISTERS = 2 };

typedef struct {
    const Machine *machine; /* NULL to leave the definition as it is */
    bool has_changed;
    DefinedNode nodes[MAX_PATTERN_NODES + 4];
    int count;
} Normaliser;

static int add_node(Normaliser *normaliser, DefinedNode node) {
    for (int i = 0; i < normaliser->count; i++)
        if (memcmp(&normaliser->nodes[i], &node, sizeof node) == 0)
            return i;
    normaliser->nodes[normaliser->count] = node;
    return normaliser->count++;
}

static int add_constant(Normaliser *normaliser, uint32_t value) {
    return add_node(normaliser, (DefinedNode){.kind = DEFINED_CONSTANT, .value = value});
}

static int add_operation(Normaliser *normaliser, Opcode code, int a, int b) {
    return add_node(normaliser, (DefinedNode){DEFINED_OPERATE, code, {a, b, 0}});
}

/* The count of a shift by a constant, or 0. */
static uint32_t shift_count(const Normaliser *normaliser, int index, Opcode code) {
    const DefinedNode *node = &normaliser->nodes[index], *count = &normaliser->nodes[node->arguments[1]];
    return defined_kind(node) == (int)code && count->kind == DEFINED_CONSTANT ? count->value % 32 : 0;
}

/* The form that lowering would give the operation on `a` and `b`, or NONE if it is the same. */
static int better_form(Normaliser *normaliser, int kind, int a, int b) {
    const Machine *machine = normaliser->machine;
    const DefinedNode *nodes = normaliser->nodes;
    bool by_constant = nodes[b].kind == DEFINED_CONSTANT;
    uint32_t left = shift_count(normaliser, a, OPCODE_SHL), right = shift_count(normaliser, b, OPCODE_SHRU);
    Opcode scaled = left == 1 ? OPCODE_SHL1ADD : OPCODE_SHL2ADD;
    if (kind == OPCODE_SUB && by_constant && machine_has_immediate(machine, -nodes[b].value))
        return add_operation(normaliser, OPCODE_ADD, a, add_constant(normaliser, -nodes[b].value));
    if (kind == OPCODE_NEG && !machine_latency(machine, OPCODE_NEG))
        return add_operation(normaliser, OPCODE_SUB, add_constant(normaliser, 0), a);
    if (kind == OPCODE_MUL && by_constant && __builtin_popcount(nodes[b].value) == 1)
        return add_operation(normaliser, OPCODE_SHL, a, add_constant(normaliser, __builtin_ctz(nodes[b].value)));
    if (kind == OPCODE_ADD && (left == 1 || left == 2) && machine_latency(machine, scaled))
        return add_operation(normaliser, scaled, nodes[a].arguments[0], b);
    if (kind == OPCODE_IOR && left + right == 32 && nodes[a].arguments[0] == nodes[b].arguments[0] &&
        machine_latency(machine, OPCODE_ROTL))
        return add_operation(normaliser, OPCODE_ROTL, nodes[a].arguments[0], add_constant(normaliser, left));
    return NONE;
}

static int normalise(Normaliser *normaliser, DefinedNode node) {
    int kind = defined_kind(&node), a = node.arguments[0], b = node.arguments[1];
    if (!normaliser->machine || node.kind != DEFINED_OPERATE)
        return add_node(normaliser, node);
    int better = better_form(normaliser, kind, a, b);
    if (better == NONE && base_operations[kind].flags & OP_COMMUTES)
        better = better_form(normaliser, kind, b, a);
    normaliser->has_changed |= better != NONE;
    return better == NONE ? add_node(normaliser, node) : better;
}

/* How readily a part is found from those before it: as the maker of a value, as a reader of one, or by search. */
static int nearness(const DefinedNode *nodes, const bool *is_bound, int index) {
    int near = is_bound[index] ? 3 : 0;
    for (int i = 0; i < defined_argument_count(&nodes[index]); i++) {
        int argument = nodes[index].arguments[i];
        if (is_bound[argument] && nodes[argument].kind != DEFINED_CONSTANT)
            near = MAX(near, nodes[argument].kind == DEFINED_INPUT ? 1 : 2);
    }
    return near;
}

/* Takes each of the `wanted` nodes. Returns false if they are too many. */
static bool order_parts(OperationPattern *pattern, bool *wanted) {
    bool is_bound[MAX_PATTERN_NODES] = {0};
    for (;;) {
        int best = NONE, best_nearness = NONE;
        for (int i = pattern->node_count; i-- > 0;) {
            int near =
                wanted[i] && defined_kind(&pattern->nodes[i]) != NONE ? nearness(pattern->nodes, is_bound, i) : NONE;
            best = near > best_nearness ? i : best;
            best_nearness = MAX(best_nearness, near);
        }
        if (best == NONE || pattern->size == MAX_FUSED)
            return best == NONE;
        pattern->parts[pattern->size++] = best;
        wanted[best] = false;
        is_bound[best] = true;
        for (int i = 0; i < defined_argument_count(&pattern->nodes[best]); i++)
            is_bound[pattern->nodes[best].arguments[i]] = true;
    }
}

/* With a `machine`, it is NULL unless that has a better form. */
static OperationPattern *pattern_for(Arena *arena, const Operation *operation, const Machine *machine) {
    const Definition *definition = operation->definition;
    if (!definition || !definition->node_count || operation->flags & OP_EFFECT)
        return NULL;
    Normaliser normaliser = {.machine = machine};
    int renamed[MAX_DEFINITION_NODES] = {0};
    for (int i = 0; i < definition->node_count; i++) {
        DefinedNode node = definition->nodes[i];
        for (int j = 0; j < defined_argument_count(&node); j++)
            node.arguments[j] = renamed[node.arguments[j]];
        renamed[i] = normalise(&normaliser, node);
        if (normaliser.count > MAX_PATTERN_NODES)
            return NULL;
    }
    if (machine && !normaliser.has_changed)
        return NULL;
    OperationPattern pattern = {.operation = operation,
                                .nodes = arena_copy(arena, normaliser.nodes, sizeof(DefinedNode) * normaliser.count),
                                .node_count = normaliser.count,
                                .where.interval = 1};
    bool wanted[MAX_PATTERN_NODES] = {0};
    for (int i = 0; i < operation->outputs; i++)
        wanted[pattern.outputs[i] = renamed[definition->outputs[i]]] = true;
    if (operation_bytes(operation))
        wanted[renamed[definition->access]] = true;
    for (int i = pattern.node_count; i-- > 0;)
        for (int j = 0; wanted[i] && j < defined_argument_count(&pattern.nodes[i]); j++)
            wanted[pattern.nodes[i].arguments[j]] = true;
    return order_parts(&pattern, wanted) && pattern.size ? CLONE(arena, OperationPattern, &pattern) : NULL;
}

OperationPattern *pattern_new(Arena *arena, const Operation *operation) {
    return pattern_for(arena, operation, NULL);
}

static void add_better_forms(Arena *arena, const Machine *machine, GPtrArray *patterns) {
    for (guint i = 0, count = patterns->len; i < count; i++) {
        const OperationPattern *written = patterns->pdata[i];
        OperationPattern *better = pattern_for(arena, written->operation, machine);
        if (!better)
            continue;
        better->where = written->where;
        g_ptr_array_add(patterns, better);
    }
}

static void add_unit(OperationPattern *pattern, const UnitOperation *use, int unit) {
    for (int i = 0; i < use->operation->outputs; i++)
        pattern->where.latencies[i] =
            pattern->where.units ? MIN(pattern->where.latencies[i], use->latencies[i]) : use->latencies[i];
    pattern->where.interval = MAX(pattern->where.interval, use->interval);
    pattern->where.units |= (uint64_t)1 << unit;
}

static OperationPattern *find_pattern(const GPtrArray *patterns, const Operation *operation, int memory) {
    EACH_IN(OperationPattern, pattern, patterns)
        if (pattern->operation == operation && pattern->where.memory == memory)
            return pattern;
    return NULL;
}

GPtrArray *machine_patterns(Arena *arena, const Machine *machine) {
    GPtrArray *patterns = arena_list(arena);
    MachineCosts costs = machine_costs(machine);
    for (int index = 0; index < machine->unit_count; index++) {
        const FunctionUnit *unit = &machine->units[index];
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++) {
            const Operation *operation = use->operation;
            int memory = operation_bytes(operation) ? unit->memory : 0;
            OperationPattern *pattern = find_pattern(patterns, operation, memory);
            if (!pattern && MAX(operation->inputs, operation->outputs) + SPARE_REGISTERS <= costs.registers &&
                (pattern = pattern_new(arena, operation))) {
                pattern->where.memory = memory;
                pattern->where.can_be_guarded =
                    !operation->outputs && guards_hold_back(machine, &costs.guards, operation, memory);
                g_ptr_array_add(patterns, pattern);
            }
            if (pattern)
                add_unit(pattern, use, index);
        }
    }
    add_better_forms(arena, machine, patterns);
    return patterns;
}
