/* read_units.c: builds the function units: their operations, and ports for those unless the description lists some. */
#include "machine/reader.h"

#include "base/suggest.h"
#include "machine/own.h"

enum { MAX_UNIT_OPERATIONS = OPCODE_CUSTOM + MAX_CUSTOM_OPERATIONS, MAX_CHANNEL = 63 };

/* Descriptions rely on these, so none may ever change. */
static const struct {
    const char *name, *members;
} groups[] = {
    {"@basic", "add sub and ior xor eq gt gtu"},
    {"@shifts", "shl shr shru"},
    {"@rotates", "rotl rotr"},
    {"@extensions", "sxqw sxhw"},
    {"@min_max", "min max minu maxu"},
    {"@multiplies", "mul mulhi mulhiu"},
    {"@divides", "div divu mod modu"},
    {"@float_tests", "eqf gtf gef"},
    {"@float_conversions", "cif cifu cfi cfiu"},
    {"@loads", "ld8 ldu8 ld16 ldu16 ld32"},
    {"@stores", "st8 st16 st32"},
};

/* An operation of a unit, and the entry that gave it. */
typedef struct {
    const Operation *operation;
    Entry entry;
} Listed;

/* ---- Operations ---- */

/* The machine's own come first, so that a base operation of a later release cannot change what a file means. */
static const Operation *find_operation(MachineReader *reader, const char *name, Loc loc) {
    const Machine *machine = reader->machine;
    Suggestion near = {.wanted = name};
    for (int i = 0; i < machine->custom_operation_count + OPCODE_CUSTOM; i++) {
        int code = i - machine->custom_operation_count;
        const Operation *operation = code < 0 ? machine->custom_operations[i] : &base_operations[code];
        if (g_str_equal(operation->name, name))
            return operation;
        suggestion_offer(&near, operation->name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        suggestion_offer(&near, groups[i].name);
    document_fail(reader->document, loc, "there is no operation '%s'%s", name, suggestion_text(reader->arena, &near));
}

static void list_operation(MachineReader *reader, GArray *listed, const char *name, Loc loc, Entry entry) {
    Listed item = {find_operation(reader, name, loc), entry};
    for (guint i = 0; i < listed->len; i++)
        if (g_array_index(listed, Listed, i).operation == item.operation)
            document_fail(reader->document, loc, "the unit already has '%s'", name);
    g_array_append_val(listed, item);
}

static void list_operation_or_group(MachineReader *reader, GArray *listed, Entry name, Entry entry) {
    const char *text = entry_text(reader->document, name);
    int group = find_named(NAMED(groups, G_N_ELEMENTS(groups)), text);
    if (group < 0) {
        list_operation(reader, listed, text, name.loc, entry);
        return;
    }
    char **members = arena_adopt(reader->arena, g_strsplit(groups[group].members, " ", -1), (GDestroyNotify)g_strfreev);
    for (; *members; members++)
        list_operation(reader, listed, *members, name.loc, entry);
}

static GArray *list_operations(MachineReader *reader, Entry list) {
    Document *document = reader->document;
    GArray *listed = arena_array(reader->arena, sizeof(Listed));
    for (int i = 0, length = entry_length(document, list, MAX_UNIT_OPERATIONS); i < length; i++) {
        Entry entry = entry_at(document, list, i), names = entry;
        if (json_is_object(entry.json)) {
            entry_check_keys(document, entry, "name latency interval inputs outputs");
            names = entry_required(document, entry, "name");
        }
        names = entry_as_list(document, names);
        for (int j = 0, count = entry_length(document, names, MAX_UNIT_OPERATIONS); j < count; j++)
            list_operation_or_group(reader, listed, entry_at(document, names, j), entry);
    }
    if (listed->len == 0)
        document_fail(document, list.loc, "a unit needs an operation");
    return listed;
}

/* ---- Ports ---- */

/* Returns their number, which is `needed` unless they are listed. */
static int read_ports(MachineReader *reader, FunctionUnit *unit, Entry entry, bool are_inputs, int needed) {
    Document *document = reader->document;
    Entry list = entry_member(document, entry, are_inputs ? "inputs" : "outputs");
    int count = list.json ? entry_length(document, list, MAX_UNIT_PORTS) : needed;
    if (count < needed)
        document_fail(document, list.loc, "the operations of '%s' need %d %s, but it has %d", unit->name, needed,
                      list.key, count);
    if (unit->port_count + count > MAX_UNIT_PORTS)
        document_fail(document, list.loc, "the unit '%s' has too many ports: the limit is %d", unit->name,
                      MAX_UNIT_PORTS);
    BusSet buses = read_buses_of(reader, entry, machine_all_buses(reader->machine));
    for (int i = 0; i < count; i++) {
        Entry port = entry_at(document, list, i), given = entry_member(document, port, "name");
        const char *name = given.json ? entry_name(document, given)
                                      : arena_printf(reader->arena, "%s%d", are_inputs ? "in" : "out", i + 1);
        if (find_named(NAMED(unit->ports, unit->port_count), name) >= 0)
            document_fail(document, port.loc, "two ports of '%s' are named '%s'", unit->name, name);
        document_place(document, name, port.loc);
        Socket own = {arena_printf(reader->arena, "%s.%s", unit->name, name), are_inputs, buses};
        unit->ports[unit->port_count++] = (Port){
            .name = name,
            .socket = read_socket(reader, port, "name bits buses socket", own),
            .bits = (int)entry_number(document, entry_member(document, port, "bits"), 1, 32, 32),
        };
    }
    return count;
}

/* Binds `count` operands among the `port_count` ports from `first`: in order, unless `list` names them. */
static void bind_operands(MachineReader *reader, const FunctionUnit *unit, Entry list, int first, int port_count,
                          int count, int *bound) {
    Document *document = reader->document;
    if (list.json && entry_length(document, list, MAX_UNIT_PORTS) != count)
        document_fail(document, list.loc, "'%s' must name a port for each of the operation's, which are %d", list.key,
                      count);
    const char *noun = first == 0 ? "input port" : "output port";
    for (int i = 0; i < count; i++) {
        Entry name = entry_at(document, list, i);
        bound[i] = first + (list.json ? document_find(document, name.loc, noun, NAMED(unit->ports + first, port_count),
                                                      entry_text(document, name))
                                      : i);
        for (int j = 0; j < i; j++)
            if (bound[j] == bound[i])
                document_fail(document, name.loc, "the port '%s' cannot hold two operands", unit->ports[bound[i]].name);
    }
}

/* ---- Units ---- */

/* The operation's own, or else its unit's. */
static Entry timing(const Document *document, Entry operation, Entry unit, const char *key) {
    Entry own = entry_member(document, operation, key);
    return own.json ? own : entry_member(document, unit, key);
}

static void read_timing(Document *document, Entry entry, Entry unit, UnitOperation *use) {
    Entry latency = timing(document, entry, unit, "latency");
    bool is_list = json_is_array(latency.json);
    if (is_list && entry_length(document, latency, MAX_OPERATION_OUTPUTS) != use->operation->outputs)
        document_fail(document, latency.loc,
                      "'latency' must be one number, or one for each output of '%s', which has %d",
                      use->operation->name, use->operation->outputs);
    for (int i = 0; i < use->operation->outputs; i++)
        use->latencies[i] =
            (int)entry_number(document, is_list ? entry_at(document, latency, i) : latency, 1, MAX_LATENCY, 1);
    use->interval = (int)entry_number(document, timing(document, entry, unit, "interval"), 1, MAX_LATENCY, 1);
}

/* A unit may be slower than a module that is written by hand, but not faster. */
static void wait_for_module(Document *document, Entry entry, const OwnOperation *own, UnitOperation *use) {
    Entry latency = entry_member(document, entry, "latency"), interval = entry_member(document, entry, "interval");
    for (int i = 0; i < use->operation->outputs; i++) {
        if (latency.json && use->latencies[i] < own->latency)
            document_fail(document, latency.loc, "the module of '%s' has a latency of %d", own->name, own->latency);
        use->latencies[i] = MAX(use->latencies[i], own->latency);
    }
    if (interval.json && use->interval < own->interval)
        document_fail(document, interval.loc, "the module of '%s' has an interval of %d", own->name, own->interval);
    use->interval = MAX(use->interval, own->interval);
}

static UnitOperation read_use(MachineReader *reader, const FunctionUnit *unit, Entry unit_entry, int inputs,
                              Listed item) {
    Document *document = reader->document;
    const Operation *operation = item.operation;
    UnitOperation use = {.operation = operation};
    bind_operands(reader, unit, entry_member(document, item.entry, "inputs"), 0, inputs, operation->inputs, use.inputs);
    bind_operands(reader, unit, entry_member(document, item.entry, "outputs"), inputs, unit->port_count - inputs,
                  operation->outputs, use.outputs);
    bool is_triggered = operation->inputs == 0;
    for (int i = 0; i < operation->inputs; i++)
        is_triggered |= use.inputs[i] == unit->trigger;
    if (!is_triggered)
        document_fail(document, item.entry.loc, "no input of '%s' is on '%s', the unit's first port, which triggers it",
                      operation->name, unit->ports[unit->trigger].name);
    read_timing(document, item.entry, unit_entry, &use);
    if (own_operation(operation))
        wait_for_module(document, item.entry, own_operation(operation), &use);
    return use;
}

static int state_words_of(const Operation *operation) {
    int words = 0;
    for (int i = 0; operation->definition && i < operation->definition->state_count; i++)
        words = MAX(words, operation->definition->state[i].word + 1);
    return words;
}

static int read_memory_of(MachineReader *reader, Entry entry, unsigned flags) {
    Document *document = reader->document;
    const Machine *machine = reader->machine;
    Entry name = entry_member(document, entry, "memory");
    bool accesses = flags & (OP_LOADS | OP_STORES);
    if (!name.json)
        return accesses ? 0 : NONE;
    if (!accesses)
        document_fail(document, name.loc, "a unit with no loads or stores has no 'memory'");
    return document_find(document, name.loc, "memory", NAMED(machine->memories, machine->memory_count),
                         entry_text(document, name));
}

static void read_unit(MachineReader *reader, PartEntry part, const GArray *listed) {
    Document *document = reader->document;
    Machine *machine = reader->machine;
    FunctionUnit *unit = &machine->units[machine->unit_count++];
    *unit = (FunctionUnit){
        .name = part.name,
        .ports = NEW_ARRAY(reader->arena, Port, MAX_UNIT_PORTS),
        .operations = NEW_ARRAY(reader->arena, UnitOperation, listed->len),
        .channel = (int)entry_number(document, entry_member(document, part.entry, "channel"), 0, MAX_CHANNEL, 0),
    };
    int inputs = 1, outputs = 0;
    unsigned flags = 0;
    for (guint i = 0; i < listed->len; i++) {
        const Operation *operation = g_array_index(listed, Listed, i).operation;
        inputs = MAX(inputs, operation->inputs);
        outputs = MAX(outputs, operation->outputs);
        flags |= operation->flags;
        unit->state_words = MAX(unit->state_words, state_words_of(operation));
    }
    inputs = read_ports(reader, unit, part.entry, true, inputs);
    read_ports(reader, unit, part.entry, false, outputs);
    for (guint i = 0; i < listed->len; i++)
        unit->operations[unit->operation_count++] =
            read_use(reader, unit, part.entry, inputs, g_array_index(listed, Listed, i));
    unit->memory = read_memory_of(reader, part.entry, flags);
    if (!(flags & OP_CONTROL))
        return;
    if (machine->control != NONE)
        document_fail(document, part.entry.loc, "only one unit may jump or call, and '%s' does",
                      machine->units[machine->control].name);
    machine->control = machine->unit_count - 1;
}

/* One that the description left out, with the operations from `first` to `last`. */
static void add_unit(MachineReader *reader, Loc loc, const char *name, Opcode first, Opcode last, const char *listing) {
    const Machine *machine = reader->machine;
    if (machine->unit_count == MAX_UNITS || find_named(NAMED(machine->units, machine->unit_count), name) >= 0)
        document_fail(reader->document, loc,
                      "no unit has %s, and one that weir adds needs the name '%s' and one of the %d places for units",
                      listing, name, MAX_UNITS);
    Entry none = {.loc = loc};
    GArray *listed = arena_array(reader->arena, sizeof(Listed));
    for (Opcode code = first; code <= last; code++)
        g_array_append_vals(listed, &(Listed){&base_operations[code], none}, 1);
    read_unit(reader, (PartEntry){name, none}, listed);
}

void read_units(MachineReader *reader, Entry list) {
    Document *document = reader->document;
    Machine *machine = reader->machine;
    GArray *parts = read_parts(reader, list,
                               "name count operations latency interval buses inputs outputs memory channel", MAX_UNITS);
    machine->units = NEW_ARRAY(reader->arena, FunctionUnit, parts->len + 2);
    for (guint i = 0; i < parts->len; i++) {
        PartEntry part = g_array_index(parts, PartEntry, i);
        read_unit(reader, part, list_operations(reader, entry_required(document, part.entry, "operations")));
    }
    if (document->is_of_tile && !network_unit(machine))
        add_unit(reader, list.loc, "network", OPCODE_GET0, OPCODE_PUT1, "'get0', 'put0', 'get1' and 'put1'");
    if (machine->control == NONE)
        add_unit(reader, list.loc, "control", OPCODE_JUMP, OPCODE_CALL, "'jump' and 'call'");
}
