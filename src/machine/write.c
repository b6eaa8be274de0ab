/* write.c: a Machine as JSON, a part to a line, leaving out what a reader would assume. */
#include "machine/reader.h"

#include "machine/own.h"

#include <stdlib.h>

static void put_unless(json_t *object, const char *key, int64_t number, int64_t assumed) {
    if (number != assumed)
        json_object_set_new(object, key, json_integer(number));
}

static json_t *add_part(json_t *list, const char *name) {
    json_t *part = json_pack("{ss}", "name", name);
    json_array_append_new(list, part);
    return part;
}

static json_t *put_list(json_t *object, const char *key) {
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static void put_names(json_t *object, const char *key, const char *const *names, int count) {
    json_t *list = put_list(object, key);
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
}

static void put_buses(json_t *object, const Machine *machine, BusSet buses) {
    json_t *list = put_list(object, "buses");
    for (int i = 0; i < machine->bus_count; i++)
        if (buses >> i & 1)
            json_array_append_new(list, json_string(machine->buses[i].name));
}

/* ---- Sockets ---- */

static bool is_shared(const Machine *machine, int socket) {
    int users = 0;
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        for (int i = 0; i < MAX_FILE_PORTS; i++)
            users += (i < file->read_count && file->reads[i] == socket) +
                     (i < file->write_count && file->writes[i] == socket);
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->port_count; i++)
            users += unit->ports[i].socket == socket;
    return users > 1;
}

static void put_connection(json_t *port, const Machine *machine, int socket) {
    if (is_shared(machine, socket))
        json_object_set_new(port, "socket", json_string(machine->sockets[socket].name));
    else if (machine->sockets[socket].buses != machine_all_buses(machine))
        put_buses(port, machine, machine->sockets[socket].buses);
}

/* ---- Parts ---- */

static void add_bus(json_t *list, const Machine *machine, const Bus *bus) {
    json_t *part = add_part(list, bus->name);
    put_unless(part, "bits", bus->bits, 32);
    put_unless(part, "immediate_bits", bus->immediate_bits, bus->bits);
    if (!bus->immediate_signed)
        json_object_set_new(part, "immediate_signed", json_false());
    json_t *guards = put_list(part, "guards");
    for (int i = 0; i < bus->guard_count; i++) {
        BusGuard guard = bus->guards[i];
        json_array_append_new(
            guards, json_sprintf("%s%s.%d", guard.inverted ? "!" : "", machine->files[guard.file].name, guard.index));
    }
}

static void put_file_ports(json_t *file, const char *key, const Machine *machine, const int *sockets, int count) {
    json_t *ports = put_list(file, key);
    size_t said = 0;
    for (int i = 0; i < count; i++) {
        json_t *port = json_object();
        put_connection(port, machine, sockets[i]);
        said += json_object_size(port);
        json_array_append_new(ports, port);
    }
    if (!said)
        json_object_set_new(file, key, json_integer(count));
}

static void add_file(json_t *list, const Machine *machine, int index) {
    const RegisterFile *file = &machine->files[index];
    json_t *part = add_part(list, file->name);
    if (file->kind != FILE_GENERAL)
        json_object_set_new(part, "kind", json_string(file_kind_names[file->kind]));
    put_unless(part, "registers", file->size, file->kind != FILE_GENERAL);
    put_unless(part, "bits", file->bits, 32);
    put_unless(part, "guard_latency", file->guard_latency, 1);
    put_file_ports(part, "reads", machine, file->reads, file->read_count);
    if (file->kind != FILE_IMMEDIATE) {
        put_file_ports(part, "writes", machine, file->writes, file->write_count);
        return;
    }
    json_object_set_new(part, "signed", json_boolean(file->is_signed));
    json_t *templates = put_list(part, "templates");
    for (const Template *template = machine->templates;
         template <machine->templates + machine->template_count; template ++) {
        if (template->file != index)
            continue;
        json_t *entry = add_part(templates, template->name);
        put_unless(entry, "bits", template->bits, file->bits);
        put_buses(entry, machine, template->buses);
    }
}

/* The ports of one direction, as they are written: the trigger is first. Returns their number. */
static int order_ports(const Machine *machine, const FunctionUnit *unit, bool are_inputs, int *order) {
    int count = 0;
    if (are_inputs)
        order[count++] = unit->trigger;
    for (int i = 0; i < unit->port_count; i++)
        if (i != unit->trigger && machine->sockets[unit->ports[i].socket].is_input == are_inputs)
            order[count++] = i;
    return count;
}

static void put_binding(json_t *entry, const Machine *machine, const FunctionUnit *unit, bool are_inputs,
                        const int *ports, int count) {
    int order[MAX_UNIT_PORTS] = {0};
    const char *names[MAX_OPERATION_INPUTS];
    order_ports(machine, unit, are_inputs, order);
    bool in_order = true;
    for (int i = 0; i < count; i++) {
        names[i] = unit->ports[ports[i]].name;
        in_order &= ports[i] == order[i];
    }
    if (!in_order)
        put_names(entry, are_inputs ? "inputs" : "outputs", names, count);
}

static void add_operation(json_t *list, const Machine *machine, const FunctionUnit *unit, const UnitOperation *use) {
    const Operation *operation = use->operation;
    json_t *entry = add_part(list, operation->name);
    if (operation->outputs == 1)
        put_unless(entry, "latency", use->latencies[0], 1);
    json_t *latencies = operation->outputs > 1 ? put_list(entry, "latency") : NULL;
    for (int i = 0; latencies && i < operation->outputs; i++)
        json_array_append_new(latencies, json_integer(use->latencies[i]));
    put_unless(entry, "interval", use->interval, 1);
    put_binding(entry, machine, unit, true, use->inputs, operation->inputs);
    put_binding(entry, machine, unit, false, use->outputs, operation->outputs);
    if (json_object_size(entry) == 1)
        json_array_set_new(list, json_array_size(list) - 1, json_string(operation->name));
}

static void put_unit_ports(json_t *part, const Machine *machine, const FunctionUnit *unit, bool are_inputs) {
    int order[MAX_UNIT_PORTS];
    json_t *list = put_list(part, are_inputs ? "inputs" : "outputs");
    for (int i = 0, count = order_ports(machine, unit, are_inputs, order); i < count; i++) {
        const Port *port = &unit->ports[order[i]];
        json_t *entry = add_part(list, port->name);
        put_unless(entry, "bits", port->bits, 32);
        put_connection(entry, machine, port->socket);
    }
}

static void add_unit(json_t *list, const Machine *machine, const FunctionUnit *unit) {
    json_t *part = add_part(list, unit->name), *operations = put_list(part, "operations");
    for (int i = 0; i < unit->operation_count; i++)
        add_operation(operations, machine, unit, &unit->operations[i]);
    put_unit_ports(part, machine, unit, true);
    put_unit_ports(part, machine, unit, false);
    if (unit->memory > 0)
        json_object_set_new(part, "memory", json_string(machine->memories[unit->memory].name));
    put_unless(part, "channel", unit->channel, 0);
}

static void add_memory(json_t *list, const Memory *memory) {
    json_t *part = add_part(list, memory->name);
    json_object_set_new(part, "bytes", json_integer((json_int_t)memory->bytes));
    MemoryCache cache = memory->cache;
    if (cache.lines)
        json_object_set_new(part, "cache",
                            json_pack("{si si si}", "lines", cache.lines, "line_bytes", cache.line_bytes, "miss_cycles",
                                      cache.miss_cycles));
}

static void add_definition(json_t *list, const Operation *operation) {
    const Definition *definition = operation->definition;
    json_t *part = add_part(list, operation->name);
    put_names(part, "inputs", definition->input_names, operation->inputs);
    put_names(part, "outputs", definition->output_names, operation->outputs);
    json_t *state = definition->state_count ? put_list(part, "state") : NULL;
    for (int i = 0; i < definition->state_count; i++)
        json_array_append_new(state, json_string(definition->state[i].name));
    if (operation->flags & OP_EFFECT)
        json_object_set_new(part, "effect", json_true());
    put_names(part, "body", definition->lines, definition->line_count);
}

static void put_own_ports(json_t *part, const char *key, const OwnPort *ports, int count) {
    json_t *list = put_list(part, key);
    for (const OwnPort *port = ports; port < ports + count; port++)
        json_array_append_new(list, port->bits == 32 ? json_string(port->name)
                                                     : json_pack("{ss si}", "name", port->name, "bits", port->bits));
}

/* Paths are absolute, since the text may be put in any folder. */
static void add_own_operation(json_t *list, const OwnOperation *own) {
    json_t *part = add_part(list, own->name);
    json_object_update_new(part, json_pack("{ss ss}", "function", own->function, "module", own->module->name));
    json_t *paths = put_list(part, "verilog");
    EACH_IN(Source, file, own->module->files) {
        g_autofree char *folder = g_path_get_dirname(file->path), *name = g_path_get_basename(file->path);
        char *real = realpath(folder, NULL);
        json_array_append_new(paths, json_sprintf("%s/%s", real ? real : folder, name));
        free(real);
    }
    put_own_ports(part, "inputs", own->inputs, own->input_count);
    put_own_ports(part, "outputs", own->outputs, own->output_count);
    json_object_update_new(part, json_pack("{sb si si si si sf}", "state", own_has_state(own), "latency", own->latency,
                                           "interval", own->interval, "luts", own->luts, "multipliers",
                                           own->multipliers, "nanoseconds", own->nanoseconds));
}

static bool defines(const Machine *machine, const OwnOperation *own) {
    for (int i = 0; i < machine->custom_operation_count; i++)
        if (own_operation(machine->custom_operations[i]) == own)
            return true;
    return false;
}

/* An operation that was struck out still accounts for its ports, if another keeps its module. */
static void add_definitions(json_t *list, const Machine *machine) {
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    for (int i = 0; i < machine->custom_operation_count; i++) {
        const OwnOperation *own = own_operation(machine->custom_operations[i]);
        if (own)
            add_own_operation(list, own);
        else if (machine->custom_operations[i]->definition)
            add_definition(list, machine->custom_operations[i]);
        if (own && !g_ptr_array_find(modules, own->module, NULL))
            g_ptr_array_add(modules, (void *)own->module);
    }
    EACH_IN(OwnModule, module, modules)
        EACH_IN(OwnOperation, own, module->operations)
            if (!defines(machine, own))
                add_own_operation(list, own);
}

/* ---- The whole ---- */

static json_t *machine_json(const Machine *machine) {
    json_t *root = json_pack("{si ss si si}", "version", MACHINE_FORMAT_VERSION, "name", machine->name, "delay_slots",
                             machine->delay_slots, "instructions", (int)machine->instructions);
    json_t *buses = put_list(root, "buses"), *sockets = put_list(root, "sockets");
    json_t *files = put_list(root, "register_files"), *units = put_list(root, "units");
    json_t *memories = put_list(root, "memories"), *definitions = put_list(root, "operations");
    for (int i = 0; i < machine->bus_count; i++)
        add_bus(buses, machine, &machine->buses[i]);
    for (int i = 0; i < machine->socket_count; i++)
        if (is_shared(machine, i))
            put_buses(add_part(sockets, machine->sockets[i].name), machine, machine->sockets[i].buses);
    for (int i = 0; i < machine->file_count; i++)
        add_file(files, machine, i);
    for (int i = 0; i < machine->unit_count; i++)
        add_unit(units, machine, &machine->units[i]);
    for (int i = 0; i < machine->memory_count; i++)
        add_memory(memories, &machine->memories[i]);
    add_definitions(definitions, machine);
    return root;
}

static void append_json(GString *text, const char *before, const json_t *value) {
    char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append_printf(text, "%s%s", before, dumped);
    free(dumped);
}

const char *machine_to_json(Arena *arena, const Machine *machine) {
    GString *text = arena_string(arena);
    json_t *root = machine_json(machine), *value;
    const char *key;
    json_object_foreach(root, key, value) {
        if (json_is_array(value) && json_array_size(value) == 0)
            continue;
        g_string_append_printf(text, "%s\n  \"%s\": ", text->len ? "," : "{", key);
        for (size_t i = 0; i < json_array_size(value); i++)
            append_json(text, i ? ",\n    " : "[\n    ", json_array_get(value, i));
        if (json_is_array(value))
            g_string_append(text, "\n  ]");
        else
            append_json(text, "", value);
    }
    json_decref(root);
    return g_string_append(text, "\n}\n")->str;
}
