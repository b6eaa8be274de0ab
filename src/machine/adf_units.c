/* adf_units.c: translates OpenASIP's function units, with the operations that weir knows and the ports of those. */
#include "machine/adf.h"

/* Operations that OpenASIP names otherwise. The first eight are big-endian, and weir's memory is not. */
static const struct {
    const char *name;
    Opcode code;
} twins[] = {
    {"ldq", OPCODE_LD8},    {"ldqu", OPCODE_LDU8},    {"ldh", OPCODE_LD16},       {"ldhu", OPCODE_LDU16},
    {"ldw", OPCODE_LD32},   {"stq", OPCODE_ST8},      {"sth", OPCODE_ST16},       {"stw", OPCODE_ST32},
    {"ldu32", OPCODE_LD32}, {"shr1_32", OPCODE_SHR1}, {"shru1_32", OPCODE_SHRU1},
};

/* An operation that will be used. */
typedef struct {
    const xmlNode *element;
    const Operation *operation;
    const xmlNode *ports[MAX_OPERATION_INPUTS + MAX_OPERATION_OUTPUTS]; /* of its inputs, and then its outputs */
} Bound;

static const Operation *known_operation(const char *name) {
    int twin = find_named(NAMED(twins, G_N_ELEMENTS(twins)), name);
    if (twin >= 0)
        return &base_operations[twins[twin].code];
    int code = find_named(NAMED(base_operations, OPCODE_CUSTOM), name);
    /* OpenASIP has none of these, so they would be somebody's own, and could mean anything. */
    bool is_only_ours = code == OPCODE_SHR1 || code == OPCODE_SHRU1 || code == OPCODE_RECEIVE || code == OPCODE_SEND ||
                        opcode_uses_network((Opcode)code);
    return code < 0 || is_only_ours ? NULL : &base_operations[code];
}

/* Operands are named by their numbers, from 1. */
static const char *operand_name(const Adf *adf, int operand) {
    return arena_printf(adf->document->arena, "%d", operand + 1);
}

/* Returns why the operation cannot be used, or NULL. */
static const char *bind_ports(const Adf *adf, const xmlNode *unit, Bound *bound) {
    Document *document = adf->document;
    const Operation *operation = bound->operation;
    bool is_triggered = false;
    for (int i = 0; i < operation->inputs + operation->outputs; i++) {
        const xmlNode *bind = xml_named(document, bound->element, "bind", operand_name(adf, i), bound->element);
        const xmlNode *port = bound->ports[i] = xml_named(document, unit, "port", xml_text(document, bind), bind);
        if (adf_bits(adf, port) < operand_bits(operation, i, 1))
            return "has a port that is too narrow";
        if (xml_child(port, "no-register") && !xml_child(port, "triggers"))
            adf_refuse(adf, port, "a port with <no-register>, unless it triggers");
        if (adf_direction(adf, port) == (i < operation->inputs ? PORT_OUTPUT : PORT_INPUT))
            document_fail(document, xml_loc(document, bind),
                          "operand %d of '%s' is an %s, but the socket of '%s' goes the other way", i + 1,
                          operation->name, i < operation->inputs ? "input" : "output", xml_name(document, port));
        is_triggered |= i < operation->inputs && xml_child(port, "triggers");
    }
    return is_triggered ? NULL : "has no input on the port that triggers";
}

static bool is_bound(const GArray *used, const Operation *operation) {
    for (guint i = 0; i < used->len; i++)
        if (g_array_index(used, Bound, i).operation == operation)
            return true;
    return false;
}

static GArray *usable_operations(const Adf *adf, const xmlNode *unit, const char *tag) {
    Document *document = adf->document;
    GArray *used = arena_array(document->arena, sizeof(Bound));
    GString *unknown = arena_string(document->arena);
    EACH_CHILD(element, unit, tag) {
        const char *written = xml_text(document, xml_required(document, element, "name"));
        const char *name = arena_adopt(document->arena, g_ascii_strdown(written, -1), g_free), *why;
        Bound bound = {element, known_operation(name), {0}};
        if (!bound.operation || !(bound.operation->flags & OP_CONTROL) != (unit != adf->control))
            g_string_append_printf(unknown, ", %s", name);
        else if ((why = bind_ports(adf, unit, &bound)))
            adf_note(adf, "'%s' of the unit '%s' %s, and is left unused", name, xml_name(document, unit), why);
        else if (!is_bound(used, bound.operation))
            g_array_append_val(used, bound);
    }
    if (unknown->len)
        adf_note(adf, "operations of the unit '%s' that weir does not know are left unused: %s",
                 xml_name(document, unit), unknown->str + 2);
    return used;
}

/* ---- Pipelines ---- */

/* The cycle after its last, counted from the trigger. */
static int64_t use_end(const Adf *adf, const xmlNode *use) {
    return xml_number(adf->document, use, "start-cycle") + xml_number(adf->document, use, "cycles");
}

/* The first cycle in which any operation holds the resource. */
static int64_t earliest_use(const Adf *adf, const GArray *used, const char *resource) {
    int64_t earliest = INT64_MAX;
    for (guint i = 0; i < used->len; i++) {
        EACH_CHILD(use, xml_child(g_array_index(used, Bound, i).element, "pipeline"), "resource") {
            int64_t start = xml_number(adf->document, use, "start-cycle");
            if (g_str_equal(xml_name(adf->document, use), resource))
                earliest = MIN(earliest, start);
        }
    }
    return earliest;
}

/* Long enough for it to have read its inputs, and to have let go of each resource before any other could want it. */
static int64_t pipeline_interval(const Adf *adf, const GArray *used, const xmlNode *pipeline) {
    int64_t interval = 1;
    EACH_CHILD(use, pipeline, NULL) {
        int64_t wait = use_end(adf, use);
        if (g_str_equal(use->name, "resource"))
            wait -= earliest_use(adf, used, xml_name(adf->document, use));
        if (!g_str_equal(use->name, "writes"))
            interval = MAX(interval, wait);
    }
    return interval;
}

static int64_t pipeline_latency(const Adf *adf, const xmlNode *pipeline, const char *output) {
    int64_t latency = use_end(adf, xml_named(adf->document, pipeline, "writes", output, pipeline));
    EACH_CHILD(use, pipeline, "writes") {
        int64_t end = use_end(adf, use);
        if (g_str_equal(xml_name(adf->document, use), output))
            latency = MAX(latency, end);
    }
    return latency;
}

static void add_operation(const Adf *adf, json_t *list, const GArray *used, const Bound *bound) {
    Document *document = adf->document;
    const Operation *operation = bound->operation;
    const xmlNode *element = bound->element, *pipeline = xml_required(document, element, "pipeline");
    json_t *entry =
        xml_put(document, element, list, NULL, json_pack("{ss s[] s[]}", "name", operation->name, "inputs", "outputs"));
    for (int i = 0; i < operation->inputs + operation->outputs; i++)
        xml_put(document, element, json_object_get(entry, i < operation->inputs ? "inputs" : "outputs"), NULL,
                adf_name(xml_name(document, bound->ports[i])));
    if (operation->outputs)
        adf_put_number(adf, pipeline, entry, "latency",
                       pipeline_latency(adf, pipeline, operand_name(adf, operation->inputs)));
    adf_put_number(adf, pipeline, entry, "interval", pipeline_interval(adf, used, pipeline));
}

/* ---- Ports ---- */

/* "inputs", "outputs", or NULL if no operation has an operand there. */
static const char *port_role(const GArray *used, const xmlNode *port) {
    for (guint i = 0; i < used->len; i++) {
        const Bound *bound = &g_array_index(used, Bound, i);
        for (int j = 0; j < bound->operation->inputs + bound->operation->outputs; j++)
            if (bound->ports[j] == port)
                return j < bound->operation->inputs ? "inputs" : "outputs";
    }
    return NULL;
}

static void add_port(const Adf *adf, json_t *unit, const GArray *used, const xmlNode *element) {
    Document *document = adf->document;
    const char *role = port_role(used, element);
    if (!role)
        return;
    if (xml_child(element, "triggers") && json_object_get(unit, "inputs"))
        adf_refuse(adf, element, "a unit with several ports that trigger");
    json_t *port = adf_add_part(adf, element, unit, role);
    adf_put_number(adf, element, port, "bits", adf_bits(adf, element));
    if (adf_direction(adf, element) == PORT_UNCONNECTED)
        xml_put(document, element, port, "buses", json_array());
    else
        xml_put(document, element, port, "socket", adf_name(xml_text(document, xml_child(element, "connects-to"))));
}

static void put_memory(const Adf *adf, json_t *unit, const xmlNode *element, const Bound *access) {
    Document *document = adf->document;
    const xmlNode *name = xml_required(document, element, "address-space");
    if (!*xml_text(document, name))
        document_fail(document, xml_loc(document, name), "the unit '%s' has '%s', but no address space",
                      xml_name(document, element), access->operation->name);
    const xmlNode *space = xml_named(document, adf->root, "address-space", xml_text(document, name), name);
    int bits = adf_bits(adf, access->ports[0]), others = GPOINTER_TO_INT(g_hash_table_lookup(adf->address_bits, space));
    g_hash_table_insert(adf->address_bits, (void *)space, GINT_TO_POINTER(others ? MIN(others, bits) : bits));
    if (!json_object_get(unit, "memory"))
        xml_put(document, name, unit, "memory", adf_name(xml_text(document, name)));
}

void adf_add_unit(const Adf *adf, const xmlNode *element, const char *tag) {
    Document *document = adf->document;
    GArray *used = usable_operations(adf, element, tag);
    if (used->len == 0 && element == adf->control)
        document_fail(document, xml_loc(document, element), "the control unit has neither 'jump' nor 'call'");
    if (used->len == 0)
        return;
    json_t *unit = adf_add_part(adf, element, adf->machine, "units");
    EACH_CHILD(port, element, "port")
        if (xml_child(port, "triggers"))
            add_port(adf, unit, used, port);
    EACH_CHILD(port, element, "port")
        if (!xml_child(port, "triggers"))
            add_port(adf, unit, used, port);
    json_t *operations = xml_put(document, element, unit, "operations", json_array());
    for (guint i = 0; i < used->len; i++) {
        const Bound *bound = &g_array_index(used, Bound, i);
        add_operation(adf, operations, used, bound);
        if (bound->operation->flags & (OP_LOADS | OP_STORES))
            put_memory(adf, unit, element, bound);
    }
}
