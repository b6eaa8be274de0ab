/* own_instance.c: instantiates the user's modules. Wires are numbered, so that no name of the user's can clash. */
#include "rtl/own_instance.h"

typedef struct {
    Arena *arena;
    GString *text;
    GPtrArray *uses;  /* OwnUse: those of this module */
    const char *name; /* of the instance */
    GString *connections, *unused;
    GHashTable *wires; /* by the name of a port */
} Instance;

static const OwnOperation *own_of(const OwnUse *use) {
    return own_operation(use->operation);
}

static void connect_port(Instance *instance, const char *port, const char *value) {
    g_string_append_printf(instance->connections, "%s\n        .%s(%s)", instance->connections->len ? "," : "", port,
                           value);
}

static const char *new_wire(Instance *instance, const OwnPort *port) {
    char *wire =
        arena_printf(instance->arena, "%s_%u_%s", instance->name, g_hash_table_size(instance->wires), port->name);
    g_hash_table_insert(instance->wires, (void *)port->name, wire);
    return wire;
}

/* What each operation with an input of that name gives it, when it starts. */
static const char *chosen_input(const Instance *instance, const char *name) {
    const char *chosen = NULL;
    EACH_IN(OwnUse, use, instance->uses) {
        const OwnOperation *own = own_of(use);
        for (const OwnPort *port = own->inputs; port < own->inputs + own->input_count; port++) {
            if (!g_str_equal(port->name, name))
                continue;
            const char *value = use->inputs[port->word];
            if (own_port_words(port) == 2)
                value = arena_printf(instance->arena, "{%s, %s}", use->inputs[port->word + 1], value);
            chosen = !chosen || g_str_equal(chosen, value)
                         ? value
                         : arena_printf(instance->arena, "(%s) ? (%s) : (%s)", use->start, value, chosen);
        }
    }
    return chosen;
}

static void connect_input(Instance *instance, const OwnPort *port) {
    if (g_hash_table_contains(instance->wires, port->name))
        return;
    const char *wire = new_wire(instance, port);
    g_string_append_printf(instance->text, "    wire [%d:0] %s = %s;\n", 32 * own_port_words(port) - 1, wire,
                           chosen_input(instance, port->name));
    if (port->bits < 32) {
        g_string_append_printf(instance->unused, ", %s[31:%d]", wire, port->bits);
        wire = arena_printf(instance->arena, "%s[%d:0]", wire, port->bits - 1);
    }
    connect_port(instance, port->name, wire);
}

static const char *word_wire(Instance *instance, const char *wire, const OwnPort *port, int word) {
    return port->bits == 32 ? wire : arena_printf(instance->arena, "%s_word%d", wire, word);
}

static const char *connect_output(Instance *instance, const OwnPort *port) {
    const char *wire = g_hash_table_lookup(instance->wires, port->name);
    if (wire)
        return wire;
    wire = new_wire(instance, port);
    g_string_append_printf(instance->text, "    wire [%d:0] %s;\n", port->bits - 1, wire);
    if (port->bits < 32)
        g_string_append_printf(instance->text, "    wire [31:0] %s = {%d'd0, %s};\n",
                               word_wire(instance, wire, port, 0), 32 - port->bits, wire);
    for (int word = 0; port->bits == 64 && word < 2; word++)
        g_string_append_printf(instance->text, "    wire [31:0] %s = %s[%d:%d];\n",
                               word_wire(instance, wire, port, word), wire, 32 * word + 31, 32 * word);
    connect_port(instance, port->name, wire);
    return wire;
}

static void connect_use(Instance *instance, OwnUse *use) {
    const OwnOperation *own = own_of(use);
    if (own->start)
        connect_port(instance, own->start, arena_printf(instance->arena, "run & (%s)", use->start));
    else
        g_string_append_printf(instance->unused, ", %s", use->start);
    for (int i = 0; i < own->input_count; i++)
        connect_input(instance, &own->inputs[i]);
    for (const OwnPort *port = own->outputs; port < own->outputs + own->output_count; port++) {
        const char *wire = connect_output(instance, port);
        for (int word = 0; word < own_port_words(port); word++)
            use->outputs[port->word + word] = word_wire(instance, wire, port, word);
    }
}

/* The ports of an operation that the unit lacks. */
static void tie_off(Instance *instance, const OwnOperation *own) {
    connect_port(instance, own->start, "1'b0");
    for (const OwnPort *port = own->inputs; port < own->inputs + own->input_count; port++) {
        if (g_hash_table_contains(instance->wires, port->name))
            continue;
        g_hash_table_insert(instance->wires, (void *)port->name, NULL);
        connect_port(instance, port->name, arena_printf(instance->arena, "%d'd0", port->bits));
    }
    for (const OwnPort *port = own->outputs; port < own->outputs + own->output_count; port++) {
        const char *wire = connect_output(instance, port);
        for (int word = 0; word < own_port_words(port); word++)
            g_string_append_printf(instance->unused, ", %s", word_wire(instance, wire, port, word));
    }
}

static bool is_used(const Instance *instance, const OwnOperation *own) {
    EACH_IN(OwnUse, use, instance->uses)
        if (own_of(use) == own)
            return true;
    return false;
}

static void write_instance(Instance *instance, const OwnModule *module) {
    g_string_append_printf(instance->text, "\n    // The module %s, which is written by hand.\n", module->name);
    if (module->has_clock)
        connect_port(instance, "clk", "clk");
    if (module->has_reset)
        connect_port(instance, "reset", "reset");
    if (module->has_enable)
        connect_port(instance, "enable", "run");
    EACH_IN(OwnUse, use, instance->uses)
        connect_use(instance, use);
    EACH_IN(OwnOperation, own, module->operations)
        if (!is_used(instance, own))
            tie_off(instance, own);
    g_string_append_printf(instance->text, "    %s %s (%s\n    );\n", module->name, instance->name,
                           instance->connections->str);
}

void own_instances_write(Arena *arena, GString *text, OwnUse *uses, int count) {
    GPtrArray *modules = arena_list(arena);
    GString *unused = arena_string(arena);
    for (int i = 0; i < count; i++) {
        const OwnModule *module = own_of(&uses[i])->module;
        if (g_ptr_array_find(modules, module, NULL))
            continue;
        Instance instance = {.arena = arena,
                             .text = text,
                             .uses = arena_list(arena),
                             .name = arena_printf(arena, "own_%u", modules->len),
                             .connections = arena_string(arena),
                             .unused = unused,
                             .wires = arena_table(arena, g_str_hash, g_str_equal)};
        g_ptr_array_add(modules, (void *)module);
        for (int j = i; j < count; j++)
            if (own_of(&uses[j])->module == module)
                g_ptr_array_add(instance.uses, &uses[j]);
        write_instance(&instance, module);
    }
    if (count)
        g_string_append_printf(text, "    wire own_unused = &{1'b0, clk, reset, run%s};\n", unused->str);
}
