/* sketch.c: from some steps of a program to an operation: its form, a key for finding its like, and its text. */
#include "mine/miner.h"

static const char *const input_names[MAX_OPERATION_INPUTS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
static const char *const output_names[MAX_OPERATION_OUTPUTS] = {"x", "y", "z", "w"};

/* Operations that one circuit can do, given a few bits to say which. Each class is a run of operations.def. */
static const struct {
    const char *name;
    Opcode first, last;
    bool is_symmetrical; /* its operands may be swapped by those bits too */
} classes[] = {
    {"alu", OPCODE_ADD, OPCODE_XOR, true},       {"alu", OPCODE_EQ, OPCODE_GTU, true},
    {"alu", OPCODE_NEG, OPCODE_SHL2ADD, true},   {"shift", OPCODE_SHL, OPCODE_ROTR, false},
    {"extend", OPCODE_SXQW, OPCODE_SXHW, false}, {"product", OPCODE_MUL, OPCODE_MULHIU, true},
    {"load", OPCODE_LD8, OPCODE_LD32, false},    {"store", OPCODE_ST8, OPCODE_ST32, false},
    {"sumf", OPCODE_ADDF, OPCODE_SUBF, true},    {"testf", OPCODE_EQF, OPCODE_GEF, true},
};

static int class_of(int kind) {
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (kind >= (int)classes[i].first && kind <= (int)classes[i].last)
            return (int)i;
    return NONE;
}

static const char *kind_name(int kind, bool by_class) {
    int class = by_class ? class_of(kind) : NONE;
    return class != NONE ? classes[class].name : kind == KIND_SELECT ? "select" : base_operations[kind].name;
}

static bool kind_has(int kind, unsigned flags) {
    return kind != KIND_SELECT && base_operations[kind].flags & flags;
}

/* ---- Forms ---- */

typedef struct {
    const Occurrence *occurrence;
    Sketch *sketch;
    int values[3 * MAX_MINED_SIZE], readers[3 * MAX_MINED_SIZE]; /* by input; the first part that reads it */
    int pieces[MAX_MINED_SIZE], piece_count;                     /* by part: the same for those that are joined */
    bool has_twins;                                              /* two inputs of one value */
    bool is_new;
} Sketcher;

static void join_parts(Sketcher *sketcher, int first, int second) {
    int from = sketcher->pieces[first], to = sketcher->pieces[second];
    for (int i = 0; from != to && i < sketcher->sketch->size; i++)
        sketcher->pieces[i] = sketcher->pieces[i] == from ? to : sketcher->pieces[i];
    sketcher->piece_count -= from != to;
}

/* Unless it `always_shares`, it shares an input only to join two pieces: elsewhere the values may well differ. */
static void take_input(Sketcher *sketcher, int part, int slot, int value, bool always_shares) {
    Sketch *sketch = sketcher->sketch;
    int input = 0;
    for (; input < sketch->inputs; input++) {
        if (sketcher->values[input] != value)
            continue;
        if (always_shares || sketcher->pieces[sketcher->readers[input]] != sketcher->pieces[part])
            break;
        sketcher->has_twins = true;
    }
    if (input == sketch->inputs) {
        sketcher->values[sketch->inputs] = value;
        sketcher->readers[sketch->inputs++] = part;
    }
    join_parts(sketcher, sketcher->readers[input], part);
    sketch->parts[part].kinds[slot] = ARGUMENT_INPUT;
    sketch->parts[part].arguments[slot] = (uint32_t)input;
}

static void take_parts(Sketcher *sketcher, int part) {
    const StepGraph *graph = sketcher->occurrence->site->graph;
    const int *nodes = sketcher->occurrence->nodes;
    SketchPart *made = &sketcher->sketch->parts[part];
    for (int slot = 0; slot < made->argument_count; slot++) {
        const StepValue *value = &graph->values[graph->nodes[nodes[part]].inputs[slot]];
        int earlier = 0;
        while (earlier < part && nodes[earlier] != value->maker)
            earlier++;
        made->arguments[slot] = (uint32_t)earlier;
        made->kinds[slot] = earlier < part                            ? ARGUMENT_PART
                            : value->operand.kind == OPERAND_CONSTANT ? ARGUMENT_CONSTANT
                                                                      : ARGUMENT_INPUT;
        if (earlier < part)
            join_parts(sketcher, earlier, part);
    }
}

static void take_constant(Sketcher *sketcher, int part, int slot, int value, OperationForm form) {
    SketchPart *made = &sketcher->sketch->parts[part];
    bool is_count = slot == 1 && made->kind >= OPCODE_SHL && made->kind <= OPCODE_ROTR;
    sketcher->is_new |= form == (is_count ? FORM_WIRED : FORM_CONSTANTS);
    if (form < (is_count ? FORM_WIRED : FORM_CONSTANTS)) {
        take_input(sketcher, part, slot, value, false);
        return;
    }
    made->kinds[slot] = ARGUMENT_CONSTANT;
    made->arguments[slot] = sketcher->occurrence->site->graph->values[value].operand.value;
}

static void take_operands(Sketcher *sketcher, ArgumentKind kind, OperationForm form) {
    for (int part = 0; part < sketcher->sketch->size; part++) {
        const StepNode *node = &sketcher->occurrence->site->graph->nodes[sketcher->occurrence->nodes[part]];
        for (int slot = 0; slot < node->step->input_count; slot++) {
            if (sketcher->sketch->parts[part].kinds[slot] != kind)
                continue;
            if (kind == ARGUMENT_CONSTANT)
                take_constant(sketcher, part, slot, node->inputs[slot], form);
            else
                take_input(sketcher, part, slot, node->inputs[slot], form != FORM_OPEN);
        }
    }
}

bool sketch_occurrence(const Occurrence *occurrence, OperationForm form, Sketch *sketch) {
    const StepGraph *graph = occurrence->site->graph;
    Sketcher sketcher = {occurrence, sketch, .piece_count = occurrence->size, .is_new = form == FORM_PLAIN};
    sketch->size = occurrence->size;
    sketch->inputs = sketch->outputs = 0;
    sketch->reaches_memory = false;
    for (int part = 0; part < sketch->size; part++) {
        const StepNode *node = &graph->nodes[occurrence->nodes[part]];
        bool is_needed = is_needed_outside(graph, occurrence->nodes, occurrence->size, occurrence->nodes[part]);
        bool is_output = is_needed || (form == FORM_OPEN && node->output != NONE);
        sketch->parts[part] = (SketchPart){node->kind, node->step->input_count, .is_output = is_output};
        sketch->outputs += is_output;
        sketch->reaches_memory |= kind_has(node->kind, OP_LOADS | OP_STORES);
        sketcher.is_new |= is_output != is_needed;
        sketcher.pieces[part] = part;
    }
    for (int part = 0; part < sketch->size; part++)
        take_parts(&sketcher, part);
    take_operands(&sketcher, ARGUMENT_INPUT, form);
    sketcher.is_new |= sketcher.has_twins;
    take_operands(&sketcher, ARGUMENT_CONSTANT, form);
    return sketcher.is_new && sketcher.piece_count == 1;
}

/* ---- Keys ---- */

/* Each round gives every part a key from those of its arguments, and every input one from those of its readers. */
uint64_t sketch_key(const Sketch *sketch, bool by_class) {
    uint64_t labels[MAX_MINED_SIZE], parts[MAX_MINED_SIZE], inputs[2][3 * MAX_MINED_SIZE], key = 0;
    bool commutes[MAX_MINED_SIZE];
    memset(inputs[0], 0, sizeof inputs[0][0] * (size_t)sketch->inputs);
    for (int i = 0; i < sketch->size; i++) {
        int kind = sketch->parts[i].kind, class = by_class ? class_of(kind) : NONE;
        labels[i] = mix_key(class == NONE ? (guint)kind : g_str_hash(classes[class].name),
                            sketch->parts[i].is_output && !by_class);
        commutes[i] = class == NONE ? kind_has(kind, OP_COMMUTES) : classes[class].is_symmetrical;
    }
    for (int round = 0; round < 2; round++) {
        memset(inputs[!round], 0, sizeof inputs[0][0] * (size_t)sketch->inputs);
        for (int i = 0; i < sketch->size; i++) {
            const SketchPart *part = &sketch->parts[i];
            parts[i] = labels[i];
            for (int slot = 0; slot < part->argument_count; slot++) {
                uint32_t argument = part->arguments[slot];
                uint64_t seen = part->kinds[slot] == ARGUMENT_PART    ? parts[argument]
                                : part->kinds[slot] == ARGUMENT_INPUT ? inputs[round][argument]
                                                                      : mix_key(1, by_class ? 0 : argument);
                parts[i] += mix_key(seen, commutes[i] ? 0 : (uint64_t)slot + 1);
            }
            parts[i] = mix_key(parts[i], labels[i]);
            for (int slot = 0; slot < part->argument_count; slot++)
                if (part->kinds[slot] == ARGUMENT_INPUT)
                    inputs[!round][part->arguments[slot]] += mix_key(parts[i], commutes[i] ? 0 : (uint64_t)slot + 1);
            key += parts[i];
        }
    }
    return key;
}

/* ---- Operations ---- */

static int add_constant(Definition *definition, uint32_t value) {
    for (int i = 0; i < definition->node_count; i++)
        if (definition->nodes[i].kind == DEFINED_CONSTANT && definition->nodes[i].value == value)
            return i;
    definition->nodes[definition->node_count] = (DefinedNode){.kind = DEFINED_CONSTANT, .value = value};
    return definition->node_count++;
}

const Operation *sketch_operation(Arena *arena, const Sketch *sketch) {
    Definition *definition = NEW(arena, Definition);
    Operation operation = {.code = OPCODE_CUSTOM, .inputs = sketch->inputs, .definition = definition};
    definition->nodes = NEW_ARRAY(arena, DefinedNode, 4 * sketch->size);
    for (; definition->node_count < sketch->inputs; definition->node_count++)
        definition->nodes[definition->node_count] = (DefinedNode){DEFINED_INPUT, (uint32_t)definition->node_count, {0}};
    int nodes[MAX_MINED_SIZE];
    for (int i = 0; i < sketch->size; i++) {
        const SketchPart *part = &sketch->parts[i];
        DefinedNode node = {.kind = DEFINED_SELECT};
        if (part->kind != KIND_SELECT)
            node = (DefinedNode){.kind = DEFINED_OPERATE, .value = (uint32_t)part->kind};
        for (int slot = 0; slot < part->argument_count; slot++)
            node.arguments[slot] = part->kinds[slot] == ARGUMENT_PART ? nodes[part->arguments[slot]]
                                   : part->kinds[slot] == ARGUMENT_INPUT
                                       ? (int)part->arguments[slot]
                                       : add_constant(definition, part->arguments[slot]);
        definition->nodes[nodes[i] = definition->node_count++] = node;
        if (part->is_output)
            definition->outputs[operation.outputs++] = nodes[i];
        if (kind_has(part->kind, OP_LOADS | OP_STORES)) {
            definition->access = nodes[i];
            operation.flags = base_operations[part->kind].flags;
        }
    }
    return CLONE(arena, Operation, &operation);
}

/* ---- Text ---- */

const char *sketch_name(Arena *arena, const Sketch *sketch, bool by_class) {
    GString *name = arena_string(arena);
    for (int i = 0; i < sketch->size; i++)
        g_string_append_printf(name, "%s%s", i ? "_" : "", kind_name(sketch->parts[i].kind, by_class));
    return name->str;
}

static const char *infix_of(int kind) {
    static const char *const signs[KIND_COUNT] = {
        [OPCODE_ADD] = " + ", [OPCODE_SUB] = " - ",  [OPCODE_AND] = " & ",   [OPCODE_IOR] = " | ",
        [OPCODE_XOR] = " ^ ", [OPCODE_SHL] = " << ", [OPCODE_SHRU] = " >> ", [OPCODE_EQ] = " == ",
        [OPCODE_NE] = " != ", [OPCODE_GTU] = " > ",  [OPCODE_MUL] = " * ",   [KIND_SELECT] = " ? "};
    return signs[kind];
}

static int readers_of(const Sketch *sketch, int index) {
    int count = 0;
    for (const SketchPart *part = sketch->parts; part < sketch->parts + sketch->size; part++)
        for (int slot = 0; slot < part->argument_count; slot++)
            count += part->kinds[slot] == ARGUMENT_PART && (int)part->arguments[slot] == index;
    return count;
}

static bool has_own_line(const Sketch *sketch, int index) {
    return sketch->parts[index].is_output || readers_of(sketch, index) != 1;
}

static void append_name(GString *text, const Sketch *sketch, int index) {
    int outputs = 0;
    for (int i = 0; i < index; i++)
        outputs += sketch->parts[i].is_output;
    if (sketch->parts[index].is_output)
        g_string_append(text, output_names[outputs]);
    else
        g_string_append_printf(text, "t%d", index);
}

static void append_part(GString *text, const Sketch *sketch, int index, bool is_operand) {
    const SketchPart *part = &sketch->parts[index];
    const char *infix = infix_of(part->kind);
    g_string_append_printf(text, "%s%s", infix ? "" : kind_name(part->kind, false), !infix || is_operand ? "(" : "");
    for (int slot = 0; slot < part->argument_count; slot++) {
        uint32_t argument = part->arguments[slot];
        int32_t number = (int32_t)argument;
        g_string_append(text, !slot ? "" : !infix ? ", " : slot == 1 ? infix : " : ");
        if (part->kinds[slot] == ARGUMENT_INPUT)
            g_string_append(text, input_names[argument]);
        else if (part->kinds[slot] == ARGUMENT_CONSTANT)
            g_string_append_printf(text, number > -255 && number < 255 ? "%d" : "%#x", number);
        else if (has_own_line(sketch, number))
            append_name(text, sketch, number);
        else
            append_part(text, sketch, number, infix != NULL);
    }
    g_string_append(text, !infix || is_operand ? ")" : "");
}

static json_t *names_json(const char *const *names, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    return list;
}

json_t *sketch_json(const Sketch *sketch, const char *name) {
    g_autoptr(GString) body = g_string_new(NULL);
    for (int i = 0; i < sketch->size; i++) {
        if (!has_own_line(sketch, i))
            continue;
        g_string_append(body, body->len ? "; " : "");
        if (!kind_has(sketch->parts[i].kind, OP_STORES)) {
            append_name(body, sketch, i);
            g_string_append(body, " = ");
        }
        append_part(body, sketch, i, false);
    }
    return json_pack("{ss so so ss}", "name", name, "inputs", names_json(input_names, sketch->inputs), "outputs",
                     names_json(output_names, sketch->outputs), "body", body->str);
}
