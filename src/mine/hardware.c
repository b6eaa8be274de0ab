/* hardware.c: the area and latencies of a candidate, and a machine that has the chosen ones. */
#include "mine/miner.h"

#include "rtl/unit.h"

/* How much longer than the slowest operation of one cycle a stage may be. */
static const double CYCLE_SLACK = 1.15;
/* The logic before an access, in cycles' worth, where area and so the clock are no concern. */
static const double LONGEST_LEAD = 2;

void study_machine(Miner *miner) {
    const Machine *machine = miner->machine;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++) {
            const Operation *operation = use->operation;
            Opcode code = operation->code;
            if (code == OPCODE_CUSTOM || miner->latencies[code] || use->interval > 1 || unit->memory > 0 ||
                operation->flags & (OP_EFFECT | OP_CONTROL) || (code >= OPCODE_DIV && code <= OPCODE_MODU))
                continue;
            miner->latencies[code] = machine_latency(machine, code);
            miner->costs[code] = operation_cost(operation);
            if (code < OPCODE_MUL)
                miner->cycle =
                    fmax(miner->cycle, CYCLE_SLACK * miner->costs[code].nanoseconds / miner->latencies[code]);
        }
    }
    miner->latencies[KIND_SELECT] = 1;
    miner->costs[KIND_SELECT] = operation_cost(&base_operations[OPCODE_XOR]);
}

static bool is_wiring(const SketchPart *part) {
    bool by_constant = part->kinds[1] == ARGUMENT_CONSTANT;
    return (by_constant && part->kind >= OPCODE_AND && part->kind <= OPCODE_ROTR) || part->kind == OPCODE_SXQW ||
           part->kind == OPCODE_SXHW || part->kind == OPCODE_SHR1 || part->kind == OPCODE_SHRU1;
}

static double whole_cycles(double cycles) {
    return ceil(cycles - 1e-6);
}

bool sketch_cost(const Miner *miner, const Sketch *sketch, SketchCost *cost) {
    double done[MAX_MINED_SIZE], depth[MAX_MINED_SIZE]; /* in cycles: with registers between stages, and without */
    cost->luts = 0;
    for (int i = 0; i < sketch->size; i++) {
        const SketchPart *part = &sketch->parts[i];
        double start = 0, lead = 0;
        cost->floors[i] = miner->latencies[part->kind];
        for (int slot = 0; slot < part->argument_count; slot++) {
            if (part->kinds[slot] != ARGUMENT_PART)
                continue;
            start = fmax(start, done[part->arguments[slot]]);
            lead = fmax(lead, depth[part->arguments[slot]]);
            cost->floors[i] = MAX(cost->floors[i], cost->floors[part->arguments[slot]]);
        }
        LogicCost logic = is_wiring(part) ? (LogicCost){0} : miner->costs[part->kind];
        bool is_access = part->kind != KIND_SELECT && operation_bytes(&base_operations[part->kind]);
        bool is_slow = part->kind >= OPCODE_MUL && part->kind != KIND_SELECT;
        double cycles = is_slow ? miner->latencies[part->kind] : logic.nanoseconds / miner->cycle;
        double longest =
            miner->options.uses_area ? miner->costs[OPCODE_SHL2ADD].nanoseconds / miner->cycle : LONGEST_LEAD;
        if (is_access && lead > fmax(longest, miner->costs[OPCODE_ADD].nanoseconds / miner->cycle))
            return false;
        bool fits = whole_cycles(start + cycles) == whole_cycles(start);
        done[i] = (is_access ? 0 : fits ? start : whole_cycles(start)) + cycles;
        depth[i] = lead + cycles;
        cost->latencies[i] = CLAMP((int)whole_cycles(done[i]), 1, MAX_LATENCY);
        cost->luts += is_access ? 0 : logic.luts;
    }
    return true;
}

/* The machine's slow operations may be given fewer cycles than suit them, so a pattern of those is not made slower. */
void set_latencies(const Miner *miner, const Sketch *sketch, const Operation *operation, int *latencies) {
    SketchCost cost = {0};
    sketch_cost(miner, sketch, &cost);
    int natural = unit_natural_latency(operation), slowest = 0;
    for (int part = 0; part < sketch->size; part++)
        slowest = MAX(slowest, cost.latencies[part]);
    for (int part = 0; part < sketch->size; part++) {
        bool is_last = cost.latencies[part] == slowest && cost.floors[part] == 1;
        if (sketch->parts[part].is_output)
            *latencies++ = MAX(is_last ? natural : MIN(cost.latencies[part], natural), cost.floors[part]);
    }
}

/* ---- Machines ---- */

static bool has_name(const json_t *parts, const char *name) {
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (g_strcmp0(json_string_value(json_object_get(json_array_get(parts, i), "name")), name) == 0)
            return true;
    return false;
}

static json_t *part_new(const json_t *parts, const char *stem, size_t number) {
    for (;; number++) {
        g_autofree char *name = g_strdup_printf("%s%zu", stem, number);
        if (!has_name(parts, name))
            return json_pack("{ss}", "name", name);
    }
}

/* Its operands take the first ports, which must then be words. */
static void provide_ports(json_t *ports, const char *stem, int count) {
    for (size_t i = 0; i < (size_t)count; i++) {
        if (i == json_array_size(ports))
            json_array_append_new(ports, part_new(ports, stem, i + 1));
        json_object_del(json_array_get(ports, i), "bits");
    }
}

static void add_to_unit(json_t *unit, const MinedPattern *pattern) {
    json_array_extend(json_object_get(unit, "operations"), pattern->uses);
    provide_ports(json_object_get(unit, "inputs"), "in", MAX(pattern->inputs, 1));
    provide_ports(json_object_get(unit, "outputs"), "out", pattern->outputs);
}

static void add_pattern(json_t *root, const Machine *machine, const MinedPattern *pattern, int copies) {
    json_t *units = json_object_get(root, "units");
    if (!json_object_get(root, "operations"))
        json_object_set_new(root, "operations", json_array());
    json_array_extend(json_object_get(root, "operations"), pattern->operations);
    for (int i = 0; pattern->reaches_memory && i < machine->unit_count; i++)
        if (machine->units[i].memory == 0)
            add_to_unit(json_array_get(units, (size_t)i), pattern);
    for (int i = 0; !pattern->reaches_memory && i < copies; i++) {
        size_t index = (size_t)machine->unit_count + (size_t)i;
        if (index == json_array_size(units)) {
            json_t *unit = part_new(units, "mined", 0);
            json_object_update_new(unit, json_pack("{s[] s[] s[]}", "operations", "inputs", "outputs"));
            json_array_append_new(units, unit);
        }
        add_to_unit(json_array_get(units, index), pattern);
    }
}

const Machine *mined_machine(Arena *arena, const Machine *machine, const GPtrArray *patterns, int count, int copies) {
    json_t *root = json_loads(machine_to_json(arena, machine), 0, NULL);
    for (int i = 0; i < MIN(count, (int)patterns->len); i++)
        add_pattern(root, machine, patterns->pdata[i], MAX(copies, 1));
    const Source source = {"mined.json", arena_adopt(arena, json_dumps(root, JSON_INDENT(1)), free)};
    json_decref(root);

    return machine_parse(arena, diags_new(arena), CLONE(arena, Source, &source));
}
