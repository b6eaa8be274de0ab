/* unit.c: writes a unit's datapath as a Verilog module. */
#include "rtl/unit.h"

#include "machine/own.h"
#include "rtl/own_instance.h"
#include "rtl/unit_text.h"

enum { MOST_NAMED_OPERATIONS = 3 }; /* in the name of a tracker */

static const char fixed_names[] =
    "clk reset run operation waiting unused memory_read memory_write memory_address memory_write_data memory_read_data "
    "stdout_valid stdout_ready stdout_data send_valid send_ready send_data receive_valid receive_ready receive_data "
    "forward i " NETWORK_SIGNALS;

/* own_instances_write keeps names that begin with "own_" to itself. */
static const char *users_name(UnitWriter *writer, const char *name, const char *suffix) {
    const char *word = name + strspn(name, "_");
    bool is_kept = g_str_has_prefix(word, "own_") || g_str_equal(word, "own");
    return verilog_name(writer->names, "%s%s%s", is_kept ? "the_" : "", name, suffix);
}

static const char *operation_name(const UnitWriter *writer, int index) {
    return writer->unit->operations[index].operation->name;
}

static const char *stream_of(const Cell *cell) {
    return cell->kind == PART_SEND || cell->kind == PART_RECEIVE ? base_operations[cell->detail].name : NULL;
}

static bool is_input(const UnitWriter *writer, int port) {
    return writer->module->strobes[port] != NULL;
}

/* ---- Names and declarations ---- */

static const char *state_name(const FunctionUnit *unit, int word) {
    for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++) {
        const Definition *definition = use->operation->definition;
        for (int i = 0; definition && i < definition->state_count; i++)
            if (definition->state[i].word == word)
                return definition->state[i].name;
    }
    g_assert_not_reached();
}

static bool is_idle(const Cell *cell) {
    int low;
    return part_is_source(cell->kind) && cell_read_range(cell, &low) == 0;
}

static const char *cell_name(UnitWriter *writer, const Cell *cell) {
    const Port *ports = writer->unit->ports;
    const Cell *first = cell;
    int delays = 0;
    switch (cell->kind) {
    case PART_PORT:
        return users_name(writer, ports[cell->detail].name, "");
    case PART_ARRIVING:
        return cell->detail == writer->unit->trigger ? writer->module->data[cell->detail]
                                                     : users_name(writer, ports[cell->detail].name, "_now");
    case PART_STATE:
    case PART_UPDATE:
        return users_name(writer, state_name(writer->unit, cell->detail), cell->kind == PART_STATE ? "" : "_next");
    case PART_DELAY:
        for (; first->delayed; first = first->delayed)
            delays++;
        return verilog_name(writer->names, cell->detail ? "%s_kept%d" : "%s_d%d", writer->cell_names[first->index],
                            delays);
    case PART_EARLY_RESULT:
    case PART_LATE_RESULT:
        return users_name(writer, ports[cell->detail].name, cell->kind == PART_LATE_RESULT ? "_late" : "_early");
    case PART_MEMORY:
        return verilog_name(writer->names, "word");
    default:
        return verilog_name(writer->names, "%s", part_types[cell->kind].name);
    }
}

/* Those of the set, with `between` between them, and no more than `most`. */
static const char *set_text(const UnitWriter *writer, const OperationSet *set, const char *between, int most,
                            int *count) {
    GString *text = arena_string(writer->arena);
    *count = 0;
    for (int i = 0; i < writer->unit->operation_count; i++)
        if (operation_set_has(set, i) && ++*count <= most)
            g_string_append_printf(text, "%s%s", text->len ? between : "", operation_name(writer, i));
    return text->str;
}

static void write_tracker(UnitWriter *writer, const Tracker *tracker, const char **codes) {
    int count;
    const char *name = set_text(writer, &tracker->operations, "_", MOST_NAMED_OPERATIONS, &count), *decoded = NULL;
    if (count == writer->unit->operation_count) {
        name = "any";
    } else {
        name = count > MOST_NAMED_OPERATIONS ? arena_printf(writer->arena, "%s_etc", name) : name;
        GString *test = arena_string(writer->arena);
        for (int i = 0; i < writer->unit->operation_count; i++)
            if (operation_set_has(&tracker->operations, i))
                g_string_append_printf(test, "%soperation == %s", test->len ? " || " : "", codes[i]);
        decoded = writer->decoded_names[tracker->index] = verilog_name(writer->names, "is_%s", name);
        unit_line(writer, "wire %s = %s;", decoded, test->str);
    }
    if (tracker->depth == 0)
        return;
    name = writer->tracker_names[tracker->index] = users_name(writer, name, "_in");
    Condition start = {arena_array(writer->arena, sizeof(Tap)), tracker->is_exact};
    g_array_append_val(start.taps, ((Tap){(Tracker *)tracker, 0, 0}));
    const char *next = unit_condition_text(writer, &start);
    if (tracker->depth > 1)
        next = arena_printf(writer->arena, "{%s[%d:1], %s}", name, tracker->depth - 1, next);
    unit_line(writer, "reg [%d:1] %s = %d'd0;", tracker->depth, name, tracker->depth);
    if (tracker->is_exact)
        unit_line(writer, "always @(posedge clk) if (reset) %s <= %d'd0; else if (run) %s <= %s;", name, tracker->depth,
                  name, next);
    else
        unit_line(writer, "always @(posedge clk) if (run) %s <= %s;", name, next);
}

static void write_trackers(UnitWriter *writer) {
    int operations = writer->unit->operation_count, bits = writer->module->operation_bits;
    const char **codes = NEW_ARRAY(writer->arena, const char *, operations);
    EACH_IN(Tracker, tracker, writer->datapath->trackers) {
        int count;
        set_text(writer, &tracker->operations, "", 0, &count);
        for (int i = 0; count < operations && i < operations; i++)
            codes[i] = operation_set_has(&tracker->operations, i) ? "" : codes[i];
    }
    for (int i = 0; i < operations; i++) {
        g_autofree char *upper = g_ascii_strup(operation_name(writer, i), -1);
        if (codes[i])
            unit_line(writer, "localparam [%d:0] %s = %d'd%d;", bits - 1,
                      codes[i] = verilog_name(writer->names, "OP_%s", upper), bits, i);
    }
    unit_line(writer, "%s", "");
    unit_line(writer, "// Bit n of each says that one of its operations was triggered n cycles ago.");
    EACH_IN(Tracker, tracker, writer->datapath->trackers)
        write_tracker(writer, tracker, codes);
    unit_line(writer, "%s", "");
}

static void declare(UnitWriter *writer, const Cell *cell) {
    const char *name = writer->cell_names[cell->index];
    int low = 0, width = cell->kind == PART_DELAY ? cell_read_range(cell, &low) : cell->width;
    const char *range = unit_range_text(writer, low, width);
    if (cell->kind == PART_PORT || cell->kind == PART_STATE || cell->kind == PART_DELAY)
        unit_line(writer, "reg %s%s = %d'd0;", range, name, width);
    else if (width && !(cell->kind == PART_ARRIVING && cell->detail == writer->unit->trigger))
        unit_line(writer, "wire %s%s;", range, name);
}

/* ---- Cells ---- */

static void write_source(UnitWriter *writer, const Cell *cell) {
    const char *name = writer->cell_names[cell->index];
    const UnitModule *module = writer->module;
    int low, width = cell_read_range(cell, &low);
    if (cell->kind == PART_PORT)
        unit_line(writer, "always @(posedge clk) if (run && %s) %s <= %s;", module->strobes[cell->detail], name,
                  module->data[cell->detail]);
    else if (cell->kind == PART_ARRIVING && cell->detail != writer->unit->trigger)
        unit_line(writer, "assign %s = %s ? %s : %s;", name, module->strobes[cell->detail], module->data[cell->detail],
                  writer->cell_names[datapath_find(writer->datapath, PART_PORT, cell->detail)->index]);
    else if (cell->kind == PART_STATE && !datapath_find(writer->datapath, PART_UPDATE, cell->detail))
        unit_line(writer, "always @(posedge clk) if (reset) %s <= 32'd0;", name);
    else if (cell->kind == PART_DELAY)
        unit_line(writer, "always @(posedge clk) if (run%s%s) %s <= %s;", cell->condition ? " && " : "",
                  cell->condition ? unit_condition_text(writer, cell->condition) : "", name,
                  unit_wires_text(writer, wires_slice(wires_of(cell->delayed->index, cell->width), low, width)));
}

static void describe_uses(UnitWriter *writer, const Cell *cell) {
    OperationSet set = {0};
    int first = MAX_LATENCY, last = 0, count;
    for (guint i = 0; i < cell->uses->len; i++) {
        CellUse use = cell_use(cell->uses, i);
        set.words[use.operation / 64] |= (uint64_t)1 << use.operation % 64;
        first = MIN(first, use.stage), last = MAX(last, use.stage);
    }
    const char *names = set_text(writer, &set, ", ", INT_MAX, &count);
    unit_line(writer, "%s", "");
    if (first == last)
        unit_line(writer, "// For %s, in cycle %d.", names, first);
    else
        unit_line(writer, "// For %s, in cycles from %d to %d.", names, first, last);
}

static void need_module(UnitWriter *writer, const char *name) {
    char *path = name ? arena_printf(writer->arena, "rtl/%s.v", name) : NULL;
    if (path && !g_ptr_array_find_with_equal_func(writer->module->files, path, g_str_equal, NULL))
        g_ptr_array_add(writer->module->files, path);
}

static void write_instance(UnitWriter *writer, const Cell *cell, const char **inputs) {
    const PartType *type = &part_types[cell->kind];
    const char *name = writer->cell_names[cell->index], *stream = stream_of(cell), *parameters = "";
    GString *ports = arena_string(writer->arena);
    for (int i = 0; i < cell->input_count; i++)
        g_string_append_printf(ports, ", .%s(%s)", type->inputs[i].name, inputs[i]);
    for (int i = 0, low = 0, bits; i < MAX_PART_OUTPUTS && type->outputs[i].name; i++, low += bits) {
        bits = type->outputs[i].bits ? type->outputs[i].bits : i == 0 ? cell->detail : cell->width - low;
        g_string_append_printf(ports, ", .%s(%s)", type->outputs[i].name,
                               unit_wires_text(writer, wires_slice(wires_of(cell->index, cell->width), low, bits)));
    }
    if (stream) {
        unit_line(writer, "wire %s_waiting;", stream);
        g_string_append_printf(ports,
                               ", .clk(clk), .reset(reset), .run(run), .waiting(%s_waiting), .valid(%s_valid), "
                               ".ready(%s_ready), .data(%s_data)",
                               stream, stream, stream, stream);
    }
    if (cell->kind == PART_SEND)
        parameters = arena_printf(writer->arena, " #(.WIDTH(%d))", cell->inputs[0].width);
    if (cell->kind == PART_DIVIDE_STEP)
        parameters = arena_printf(writer->arena, " #(.WIDTH(%d), .CARRIED(%d))", cell->detail, cell->inputs[2].width);
    unit_line(writer, "%s%s %s (%s);", type->module, parameters, verilog_name(writer->names, "%s_part", name),
              ports->str + 2);
    need_module(writer, type->module);
    for (size_t i = 0; i < G_N_ELEMENTS(type->needs); i++)
        need_module(writer, type->needs[i]);
}

/* -1 if the input varies. */
static int constant_flag(const Cell *cell, int input) {
    Wires wires;
    return unit_input_is_plain(cell, input, &wires) && wires.at[0].source < 0 ? wires.at[0].inverted : -1;
}

static bool is_inverted(const Cell *cell, int input, Wires *wires) {
    bool inverted = unit_input_is_plain(cell, input, wires) && !wires_are_constant(wires, NULL);
    for (int i = 0; inverted && i < wires->width; i++)
        inverted = wires->at[i].source < 0 || wires->at[i].inverted;
    return inverted;
}

/* A carry chain inverts for nothing, but only if it is asked for a difference. A carry goes in as a bit below the rest,
 * which also keeps Yosys from merging a series of sums into one tree of twice the size. */
static void write_sum(UnitWriter *writer, const Cell *cell, const char **inputs) {
    const char *name = writer->cell_names[cell->index];
    Wires b;
    bool subtracts = is_inverted(cell, 1, &b);
    for (int i = 0; subtracts && i < b.width; i++)
        b.at[i] = b.at[i].source == WIRE_ANY ? wire_constant(true) : wire_not(b.at[i]);
    const char *right = subtracts ? unit_wires_text(writer, b) : inputs[1];
    const char *spare = verilog_name(writer->names, "unused_%s", name);
    unit_line(writer, "wire %s;", spare);
    unit_line(writer, "assign {%s, %s} = {%s, %s} %c {%s, 1'b1};", name, spare, inputs[0], inputs[2],
              subtracts ? '-' : '+', right);
}

static const char *logic_text(const UnitWriter *writer, const Cell *cell, const char **inputs) {
    int both = constant_flag(cell, 2), one = constant_flag(cell, 3);
    if (both >= 0 && one >= 0)
        return arena_printf(writer->arena, "%s %c %s", inputs[0], both && one ? '|' : both ? '&' : '^', inputs[1]);
    return arena_printf(writer->arena, "{%d{%s}} & %s & %s | {%d{%s}} & (%s ^ %s)", cell->width, inputs[2], inputs[0],
                        inputs[1], cell->width, inputs[3], inputs[0], inputs[1]);
}

static void write_cell(UnitWriter *writer, const Cell *cell, const char **inputs) {
    const char *name = writer->cell_names[cell->index];
    const Cell *state = cell->kind == PART_UPDATE ? datapath_find(writer->datapath, PART_STATE, cell->detail) : NULL;
    switch (cell->kind) {
    case PART_UPDATE:
        if (state)
            unit_line(writer, "always @(posedge clk) if (reset) %s <= 32'd0; else if (run && %s) %s <= %s;",
                      writer->cell_names[state->index], inputs[1], writer->cell_names[state->index], inputs[0]);
        else
            unit_line(writer, "wire %s = &{%s, %s};", verilog_name(writer->names, "unused_%s", name), inputs[0],
                      inputs[1]);
        break;
    case PART_MEMORY:
        for (int i = 0; i < cell->input_count; i++)
            unit_line(writer, "assign memory_%s = %s;", part_types[PART_MEMORY].inputs[i].name, inputs[i]);
        unit_line(writer, "assign %s = memory_read_data;", name);
        break;
    case PART_ADD:
        write_sum(writer, cell, inputs);
        break;
    case PART_LOGIC:
        unit_line(writer, "assign %s = %s;", name, logic_text(writer, cell, inputs));
        break;
    case PART_SELECT:
        unit_line(writer, "assign %s = {%d{%s}} & %s | {%d{%s}} & %s;", name, cell->width, inputs[2], inputs[0],
                  cell->width, inputs[3], inputs[1]);
        break;
    case PART_EQUAL:
        unit_line(writer, "assign %s = %s == %s;", name, inputs[0], inputs[1]);
        break;
    case PART_MULTIPLY:
        unit_line(writer, "assign %s = $signed(%s) * $signed(%s);", name, inputs[0], inputs[1]);
        break;
    case PART_FLOAT_UNROUNDED:
        unit_line(writer, "assign %s = {%s, %s, %s};", name, inputs[2], inputs[1], inputs[0]);
        break;
    default:
        write_instance(writer, cell, inputs);
    }
}

static void write_own_cells(UnitWriter *writer) {
    GArray *uses = arena_array(writer->arena, sizeof(OwnUse));
    GPtrArray *cells = arena_list(writer->arena);
    EACH_IN(Cell, cell, writer->datapath->cells) {
        if (cell->kind != PART_OWN)
            continue;
        describe_uses(writer, cell);
        OwnUse use = {writer->unit->operations[cell->detail].operation, .start = unit_input_text(writer, cell, 0)};
        for (int i = 1; i < cell->input_count; i++)
            use.inputs[i - 1] = unit_input_text(writer, cell, i);
        g_array_append_val(uses, use);
        g_ptr_array_add(cells, cell);
    }
    if (uses->len)
        own_instances_write(writer->arena, writer->text, (OwnUse *)uses->data, (int)uses->len);
    for (guint i = 0; i < uses->len; i++) {
        const Cell *cell = cells->pdata[i];
        for (int word = 0; word < cell->width / 32; word++)
            unit_line(writer, "assign %s[%d:%d] = %s;", writer->cell_names[cell->index], 32 * word + 31, 32 * word,
                      g_array_index(uses, OwnUse, i).outputs[word]);
    }
}

/* A late result leaves through logic, and is in the register only from the next cycle. The register is cleared for it,
 * which costs a flip-flop nothing, so that the two need no choosing between. */
static void write_output(UnitWriter *writer, int port) {
    const Cell *early = datapath_find(writer->datapath, PART_EARLY_RESULT, port);
    const Cell *late = datapath_find(writer->datapath, PART_LATE_RESULT, port);
    const char *data = writer->module->data[port], *next = data, *enable = "run", *clears = "";
    int bits = writer->unit->ports[port].bits;
    if (!early && !late) {
        unit_line(writer, "assign %s = %d'd0;", data, bits);
        return;
    }
    const char *held = users_name(writer, writer->unit->ports[port].name, "_held"), *value = held;
    if (early) {
        describe_uses(writer, early);
        const char *result = unit_input_text(writer, early, 0), *comes = unit_input_text(writer, early, 1);
        next = late ? arena_printf(writer->arena, "%s ? %s : %s", comes, result, data) : result;
        enable = late ? enable : arena_printf(writer->arena, "run && %s", comes);
    }
    if (late) {
        describe_uses(writer, late);
        value = arena_printf(writer->arena, "%s | %s", unit_input_text(writer, late, 0), held);
        clears = arena_printf(writer->arena, "if (run && %s) %s <= %d'd0; else ",
                              unit_condition_text(writer, late->condition), held, bits);
    }
    unit_line(writer, "reg %s%s = %d'd0;", unit_range_text(writer, 0, bits), held, bits);
    unit_line(writer, "always @(posedge clk) %sif (%s) %s <= %s;", clears, enable, held, next);
    unit_line(writer, "assign %s = %s;", data, value);
}

/* Lint takes a signal whose name has "unused" as leave to ignore what goes into it. */
static void write_unused(UnitWriter *writer) {
    GString *list = g_string_append(arena_string(writer->arena), "clk, reset, run");
    if (writer->module->operation_bits)
        g_string_append(list, ", operation");
    for (int port = 0; port < writer->unit->port_count; port++) {
        const Cell *cell = datapath_find(writer->datapath, PART_PORT, port);
        if (is_input(writer, port) && (!cell || is_idle(cell)))
            g_string_append_printf(list, ", %s, %s", writer->module->strobes[port], writer->module->data[port]);
    }
    EACH_IN(Cell, cell, writer->datapath->cells) {
        int low = 0, count = cell->kind == PART_DELAY ? cell_read_range(cell, &low) : cell->width;
        Wires unread = wires_any(0);
        for (int bit = low; writer->cell_names[cell->index] && bit < low + count; bit++)
            if (!cell->is_read[bit])
                unread.at[unread.width++] = (Wire){.source = cell->index, .bit = bit};
        if (unread.width)
            g_string_append_printf(list, ", %s", unit_wires_text(writer, unread));
    }
    unit_line(writer, "%s", "");
    unit_line(writer, "wire unused = &{%s};", list->str);
}

static void write_body(UnitWriter *writer) {
    const GPtrArray *cells = writer->datapath->cells;
    write_trackers(writer);
    EACH_IN(Cell, cell, cells) {
        if (is_idle(cell) && cell->kind != PART_STATE)
            continue;
        writer->cell_names[cell->index] = cell_name(writer, cell);
        declare(writer, cell);
    }
    unit_line(writer, "%s", "");
    EACH_IN(Cell, cell, cells)
        if (part_is_source(cell->kind) && writer->cell_names[cell->index])
            write_source(writer, cell);

    GString *waits = arena_string(writer->arena);
    EACH_IN(Cell, cell, cells) {
        if (part_is_source(cell->kind) || cell->kind == PART_EARLY_RESULT || cell->kind == PART_LATE_RESULT ||
            cell->kind == PART_OWN)
            continue;
        describe_uses(writer, cell);
        const char *inputs[MAX_PART_INPUTS] = {0};
        for (int i = 0; i < cell->input_count; i++)
            inputs[i] = unit_input_text(writer, cell, i);
        write_cell(writer, cell, inputs);
        if (stream_of(cell))
            g_string_append_printf(waits, "%s%s_waiting", waits->len ? " || " : "", stream_of(cell));
    }
    if (waits->len)
        unit_line(writer, "assign waiting = %s;", waits->str);
    if (writer->unit->memory != NONE && !datapath_find(writer->datapath, PART_MEMORY, 0)) {
        unit_line(writer, "assign {memory_address, memory_write_data, memory_write, memory_read} = 69'd0;");
        unit_line(writer, "wire %s = &memory_read_data;", verilog_name(writer->names, "unused_word"));
    }
    write_own_cells(writer);
    for (int port = 0; port < writer->unit->port_count; port++)
        if (!is_input(writer, port))
            write_output(writer, port);
    write_unused(writer);
}

/* ---- The module ---- */

static void add_port(UnitWriter *writer, bool is_in, int bits, const char *name) {
    g_string_append_printf(writer->text, ",\n    %s wire %s%s", is_in ? "input " : "output",
                           unit_range_text(writer, 0, bits), name);
}

static bool add_stream(UnitWriter *writer, Opcode code, int bits) {
    if (!machine_unit_operation(writer->unit, code))
        return false;
    const char *name = base_operations[code].name;
    const bool takes = base_operations[code].outputs;
    add_port(writer, takes, 1, arena_printf(writer->arena, "%s_valid", name));
    add_port(writer, !takes, 1, arena_printf(writer->arena, "%s_ready", name));
    add_port(writer, takes, bits, arena_printf(writer->arena, "%s_data", name));
    return true;
}

static void write_header(UnitWriter *writer, const Machine *machine, const char *name) {
    const FunctionUnit *unit = writer->unit;
    UnitModule *module = writer->module;
    g_string_append_printf(writer->text, "// The function unit %s, as weir generated it.\n", unit->name);
    g_string_append_printf(writer->text, "module %s (\n    input  wire clk", name);
    add_port(writer, true, 1, "reset");
    add_port(writer, true, 1, "run");
    if ((module->operation_bits = unit_operation_bits(unit)))
        add_port(writer, true, module->operation_bits, "operation");
    for (int i = 0; i < unit->port_count; i++) {
        bool is_in = machine->sockets[unit->ports[i].socket].is_input;
        if (is_in)
            add_port(writer, true, 1, module->strobes[i] = users_name(writer, unit->ports[i].name, "_write"));
        add_port(writer, is_in, unit->ports[i].bits,
                 module->data[i] = users_name(writer, unit->ports[i].name, "_data"));
    }
    if (unit->memory != NONE) {
        add_port(writer, false, 1, "memory_read");
        add_port(writer, false, 4, "memory_write");
        add_port(writer, false, 32, "memory_address");
        add_port(writer, false, 32, "memory_write_data");
        add_port(writer, true, 32, "memory_read_data");
    }
    module->has_stdout = add_stream(writer, OPCODE_STDOUT, 8);
    module->has_send = add_stream(writer, OPCODE_SEND, 32);
    module->has_receive = add_stream(writer, OPCODE_RECEIVE, 32);
    for (Opcode code = OPCODE_GET0; code <= OPCODE_PUT1; code++)
        module->has_network |= add_stream(writer, code, 32);
    if (module->has_stdout || module->has_send || module->has_receive || module->has_network)
        add_port(writer, false, 1, "waiting");
    g_string_append(writer->text, "\n);\n");
}

static void write_reversers(UnitWriter *writer) {
    for (int width = 0; width <= MAX_WIRES; width++) {
        const char *name = writer->reversers[width];
        if (!name)
            continue;
        unit_line(writer, "%s", "");
        unit_line(writer, "function [%d:0] %s(input [%d:0] forward);", width - 1, name, width - 1);
        unit_line(writer, "    integer i;");
        unit_line(writer, "    for (i = 0; i < %d; i = i + 1) %s[i] = forward[%d - i];", width, name, width - 1);
        unit_line(writer, "endfunction");
    }
}

const UnitModule *unit_module(Arena *arena, const Machine *machine, const FunctionUnit *unit, const char *name,
                              int access_delay) {
    const Datapath *datapath = datapath_new(arena, unit, access_delay);
    UnitWriter writer = {
        .arena = arena,
        .datapath = datapath,
        .unit = unit,
        .module = NEW(arena, UnitModule),
        .names = verilog_names_new(arena, arena_printf(arena, "%s %s", fixed_names, name)),
        .cell_names = NEW_ARRAY(arena, const char *, datapath->cells->len),
        .decoded_names = NEW_ARRAY(arena, const char *, datapath->trackers->len),
        .tracker_names = NEW_ARRAY(arena, const char *, datapath->trackers->len),
        .text = arena_string(arena),
    };
    writer.module->files = arena_list(arena);
    write_header(&writer, machine, name);
    write_body(&writer);
    write_reversers(&writer);
    writer.module->text = g_string_append(writer.text, "endmodule\n")->str;
    return writer.module;
}
