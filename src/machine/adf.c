/* adf.c: translates an OpenASIP file to weir's JSON, so that one reader and one set of checks serve both.
 *
 * What a program can do without is left unused, with a note. What would change how the rest behaves is refused. */
#include "machine/adf.h"

void adf_refuse(const Adf *adf, const xmlNode *element, const char *feature) {
    document_fail(adf->document, xml_loc(adf->document, element), "weir does not support %s", feature);
}

void adf_note(const Adf *adf, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *note = arena_adopt(adf->document->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    if (!g_ptr_array_find_with_equal_func(adf->document->notes, note, g_str_equal, NULL))
        g_ptr_array_add(adf->document->notes, note);
}

json_t *adf_name(const char *name) {
    g_autofree char *copy = g_strdelimit(g_strdup(name), ":", '_');
    return json_string(copy);
}

static json_t *list_in(const Adf *adf, const xmlNode *element, json_t *parent, const char *key) {
    json_t *list = json_object_get(parent, key);
    return list ? list : xml_put(adf->document, element, parent, key, json_array());
}

json_t *adf_add_part(const Adf *adf, const xmlNode *element, json_t *parent, const char *key) {
    json_t *part = xml_put(adf->document, element, list_in(adf, element, parent, key), NULL, json_object());
    xml_put(adf->document, element, part, "name", adf_name(xml_name(adf->document, element)));
    return part;
}

void adf_put_number(const Adf *adf, const xmlNode *element, json_t *object, const char *key, int64_t number) {
    xml_put(adf->document, element, object, key, json_integer(number));
}

int adf_bits(const Adf *adf, const xmlNode *element) {
    int64_t width = xml_number(adf->document, element, "width");
    return (int)MIN(width, 32);
}

static bool child_says(const Adf *adf, const xmlNode *parent, const char *tag, const char *text) {
    return g_str_equal(xml_text(adf->document, xml_child(parent, tag)), text);
}

static bool extends_sign(const Adf *adf, const xmlNode *element) {
    const xmlNode *extension = xml_required(adf->document, element, "extension");
    if (!child_says(adf, element, "extension", "sign") && !child_says(adf, element, "extension", "zero"))
        document_fail(adf->document, xml_loc(adf->document, extension), "<extension> must be 'sign' or 'zero'");
    return child_says(adf, element, "extension", "sign");
}

/* ---- Sockets ---- */

static PortDirection socket_direction(const Adf *adf, const xmlNode *connection) {
    const xmlNode *socket =
        xml_named(adf->document, adf->root, "socket", xml_text(adf->document, connection), connection);
    return xml_child(socket, "reads-from")  ? PORT_INPUT
           : xml_child(socket, "writes-to") ? PORT_OUTPUT
                                            : PORT_UNCONNECTED;
}

PortDirection adf_direction(const Adf *adf, const xmlNode *port) {
    const xmlNode *connection = xml_child(port, "connects-to");
    if (connection && xml_next(connection->next, "connects-to"))
        adf_refuse(adf, port, "bidirectional ports, which have two sockets");
    return connection ? socket_direction(adf, connection) : PORT_UNCONNECTED;
}

static void add_socket(const Adf *adf, const xmlNode *socket) {
    Document *document = adf->document;
    if (xml_child(socket, "reads-from") && xml_child(socket, "writes-to"))
        adf_refuse(adf, socket, "a socket that both reads and writes buses");
    json_t *buses = list_in(adf, socket, adf_add_part(adf, socket, adf->machine, "sockets"), "buses");
    EACH_CHILD(link, socket, NULL)
        xml_put(document, link, buses, NULL, adf_name(xml_text(document, xml_required(document, link, "bus"))));
}

/* ---- Register files ---- */

static void add_file_port(const Adf *adf, json_t *file, const xmlNode *connection) {
    Document *document = adf->document;
    PortDirection direction = socket_direction(adf, connection);
    if (direction == PORT_UNCONNECTED)
        return;
    json_t *port =
        xml_put(document, connection, list_in(adf, connection, file, direction == PORT_INPUT ? "writes" : "reads"),
                NULL, json_object());
    xml_put(document, connection, port, "socket", adf_name(xml_text(document, connection)));
}

static json_t *add_file(const Adf *adf, const xmlNode *element, FileKind kind) {
    json_t *file = adf_add_part(adf, element, adf->machine, "register_files");
    xml_put(adf->document, element, file, "kind", json_string(file_kind_names[kind]));
    adf_put_number(adf, element, file, "bits", adf_bits(adf, element));
    list_in(adf, element, file, "reads");
    if (kind != FILE_IMMEDIATE)
        list_in(adf, element, file, "writes");
    /* <max-reads> and <max-writes> are not limits: OpenASIP recounts them from the ports. */
    EACH_CHILD(port, element, "port")
        if (adf_direction(adf, port) != PORT_UNCONNECTED)
            add_file_port(adf, file, xml_child(port, "connects-to"));
    return file;
}

/* How many registers at the start of a file programs may not use. */
static int64_t unusable_registers(const Adf *adf, const xmlNode *file) {
    if (!child_says(adf, file, "type", "normal"))
        return xml_number(adf->document, file, "size");
    return child_says(adf, file, "zero-register", "true") || child_says(adf, file, "zero-register", "1");
}

static void add_general_file(const Adf *adf, const xmlNode *element) {
    Document *document = adf->document;
    const char *name = xml_name(document, element);
    int64_t unusable = unusable_registers(adf, element), size = xml_number(document, element, "size") - unusable;
    if (size <= 0) {
        adf_note(adf, "the register file '%s' is reserved, and is left unused", name);
        return;
    }
    if (unusable)
        adf_note(adf, "the zero register of '%s' is left unused, and the others are numbered from 0", name);
    if (xml_number(document, element, "width") > 32)
        adf_note(adf, "only 32 bits of the registers of '%s' are used", name);
    json_t *file = add_file(adf, element, FILE_GENERAL);
    adf_put_number(adf, element, file, "registers", size);
    int64_t latency = xml_number(document, adf->control, "guard-latency") +
                      (xml_child(element, "guard-latency") ? xml_number(document, element, "guard-latency") : 0);
    adf_put_number(adf, element, file, "guard_latency", MAX(latency, 1));
}

static const xmlNode *return_address_port(const Adf *adf) {
    Document *document = adf->document;
    const xmlNode *name = xml_required(document, adf->control, "return-address");
    if (!*xml_text(document, name))
        document_fail(document, xml_loc(document, name),
                      "the control unit has no return-address port, which calls need");
    return xml_named(document, adf->control, "special-port", xml_text(document, name), name);
}

static void add_return_address(const Adf *adf) {
    const xmlNode *port = return_address_port(adf);
    json_t *file = add_file(adf, port, FILE_RETURN_ADDRESS);
    EACH_CHILD(connection, port, "connects-to")
        add_file_port(adf, file, connection);
}

/* ---- Long immediates ---- */

/* How many immediate units the template of that name writes. */
static int units_written(const Adf *adf, const char *template) {
    int count = 0;
    EACH_CHILD(unit, adf->root, "immediate-unit")
        count += xml_child(xml_find(adf->document, unit, "template", template), "slot") != NULL;
    return count;
}

static void add_template(const Adf *adf, json_t *file, const xmlNode *element) {
    Document *document = adf->document;
    json_t *template = adf_add_part(adf, element, file, "templates"), *buses = list_in(adf, element, template, "buses");
    int64_t bits = 0, most = adf_bits(adf, element->parent);
    EACH_CHILD(slot, element, "slot") {
        const char *name = xml_text(document, xml_required(document, slot, "name"));
        if (!xml_find(document, adf->root, "immediate-slot", name))
            xml_put(document, slot, buses, NULL, adf_name(name));
        bits += xml_number(document, slot, "width");
    }
    adf_put_number(adf, element, template, "bits", MIN(bits, most));
}

static void add_immediate_file(const Adf *adf, const xmlNode *unit) {
    Document *document = adf->document;
    if (xml_child(unit, "latency") && xml_number(document, unit, "latency") != 1)
        adf_refuse(adf, xml_child(unit, "latency"), "an immediate unit whose latency is not 1");
    json_t *file = NULL;
    EACH_CHILD(template, unit, "template") {
        const char *name = xml_name(document, template);
        if (!xml_child(template, "slot"))
            continue;
        if (units_written(adf, name) > 1) {
            adf_note(adf, "the template '%s' writes several immediate units, and is left unused", name);
            continue;
        }
        if (!file) {
            file = add_file(adf, unit, FILE_IMMEDIATE);
            adf_put_number(adf, unit, file, "registers", xml_number(document, unit, "size"));
            xml_put(document, unit, file, "signed", json_boolean(extends_sign(adf, unit)));
        }
        add_template(adf, file, template);
    }
    if (!file)
        adf_note(adf, "the immediate unit '%s' has no template of its own, and is left unused",
                 xml_name(document, unit));
}

static void check_empty_template(const Adf *adf) {
    const xmlNode *any = NULL;
    EACH_CHILD(unit, adf->root, "immediate-unit") {
        EACH_CHILD(template, unit, "template") {
            if (units_written(adf, xml_name(adf->document, template)) == 0)
                return;
            any = template;
        }
    }
    if (any && !xml_child(adf->root, "template"))
        adf_refuse(adf, any, "a machine with no empty template, whose every instruction writes a long immediate");
}

/* ---- Buses ---- */

static void add_guard(const Adf *adf, json_t *guards, const xmlNode *test) {
    Document *document = adf->document;
    bool inverted = g_str_equal(test->name, "inverted-expr");
    const xmlNode *reg = inverted || g_str_equal(test->name, "simple-expr") ? xml_child(test, "bool") : NULL;
    if (!reg) {
        adf_note(adf, "%s are left unused", xml_child(test, "unit") ? "port guards" : "guards of two terms");
        return;
    }
    const char *name = xml_text(document, xml_required(document, reg, "name"));
    if (xml_find(document, adf->root, "immediate-unit", name)) {
        adf_note(adf, "guards on the immediate unit '%s' are left unused", name);
        return;
    }
    int64_t index = xml_number(document, reg, "index") -
                    unusable_registers(adf, xml_named(document, adf->root, "register-file", name, reg));
    if (index >= 0)
        xml_put(document, reg, guards, NULL,
                adf_name(arena_printf(document->arena, "%s%s.%" G_GINT64_FORMAT, inverted ? "!" : "", name, index)));
}

static void add_bus(const Adf *adf, const xmlNode *element) {
    Document *document = adf->document;
    const xmlNode *segment = xml_child(element, "segment"),
                  *immediate = xml_required(document, element, "short-immediate");
    if (segment && xml_next(segment->next, "segment"))
        adf_refuse(adf, segment, "a bus of several segments");
    json_t *bus = adf_add_part(adf, element, adf->machine, "buses"), *guards = list_in(adf, element, bus, "guards");
    int bits = adf_bits(adf, element), immediate_bits = adf_bits(adf, immediate);
    adf_put_number(adf, element, bus, "bits", bits);
    adf_put_number(adf, immediate, bus, "immediate_bits", MIN(immediate_bits, bits));
    xml_put(document, immediate, bus, "immediate_signed", json_boolean(extends_sign(adf, immediate)));
    bool moves_always = !xml_child(element, "guard");
    EACH_CHILD(guard, element, "guard") {
        if (xml_child(guard, "always-true"))
            moves_always = true;
        else if (xml_child(guard, NULL) && !xml_child(guard, "always-false"))
            add_guard(adf, guards, xml_child(guard, NULL));
    }
    if (!moves_always)
        adf_note(adf, "buses with guards but no <always-true> are given one, as OpenASIP's scheduler assumes");
}

/* ---- Address spaces ---- */

/* How many of its addresses a port of `bits` reaches. */
static int64_t space_size(const Adf *adf, const xmlNode *space, int bits, int64_t most) {
    if (xml_number(adf->document, space, "min-address") != 0)
        adf_refuse(adf, xml_child(space, "min-address"), "an address space that does not start at 0");
    int64_t size = xml_number(adf->document, space, "max-address") + 1, usable = MIN((int64_t)1 << bits, most);
    if (size > usable + 1) /* many files give the size where they mean the last address */
        adf_note(adf, "only the first %" G_GINT64_FORMAT " addresses of '%s' are used", usable,
                 xml_name(adf->document, space));
    return MIN(size, usable);
}

static void put_instructions(const Adf *adf) {
    Document *document = adf->document;
    const xmlNode *name = xml_required(document, adf->control, "address-space");
    const xmlNode *space = xml_named(document, adf->root, "address-space", xml_text(document, name), name);
    int bits = adf_bits(adf, return_address_port(adf));
    EACH_CHILD(port, adf->control, "port") {
        int width = xml_child(port, "triggers") ? adf_bits(adf, port) : 32;
        bits = MIN(bits, width);
    }
    adf_put_number(adf, space, adf->machine, "instructions", space_size(adf, space, bits, MAX_INSTRUCTIONS));
}

/* The least number by which C knows it, or INT32_MAX. */
static int64_t space_id(const Adf *adf, const xmlNode *space) {
    int64_t least = INT32_MAX;
    EACH_CHILD(id, space, "numerical-id") {
        int64_t number = g_ascii_strtoll(xml_text(adf->document, id), NULL, 10);
        least = MIN(least, number);
    }
    return least;
}

static int compare_spaces(const void *a, const void *b, void *adf) {
    int64_t first = space_id(adf, *(const xmlNode *const *)a), second = space_id(adf, *(const xmlNode *const *)b);
    return (first > second) - (first < second);
}

static void add_memories(const Adf *adf) {
    Document *document = adf->document;
    GPtrArray *spaces = arena_list(document->arena);
    EACH_CHILD(space, adf->root, "address-space")
        if (g_hash_table_contains(adf->address_bits, space))
            g_ptr_array_add(spaces, (void *)space);
    g_ptr_array_sort_with_data(spaces, compare_spaces, (void *)adf);
    for (guint i = 0; i < spaces->len; i++) {
        const xmlNode *space = spaces->pdata[i];
        if (xml_number(document, space, "width") != 8)
            adf_refuse(adf, xml_child(space, "width"), "a data memory whose addresses are not of 8-bit bytes");
        if (spaces->len > 1 && space_id(adf, space) != i)
            adf_note(adf, "the address space '%s' is number %u in C", xml_name(document, space), i);
        int64_t size =
            space_size(adf, space, GPOINTER_TO_INT(g_hash_table_lookup(adf->address_bits, space)), MAX_MEMORY_BYTES);
        adf_put_number(adf, space, adf_add_part(adf, space, adf->machine, "memories"), "bytes", size / 16 * 16);
    }
}

/* ---- The whole ---- */

/* These bound the searches by name, so that no file takes long. */
static void check_counts(const Adf *adf, const xmlNode *parent) {
    static const struct {
        const char *tag;
        int most;
    } limits[] = {
        {"address-space", 64}, {"bus", MAX_BUSES},     {"function-unit", 256},
        {"guard", 512},        {"immediate-slot", 64}, {"immediate-unit", MAX_FILES},
        {"operation", 1024},   {"port", 64},           {"register-file", MAX_FILES},
        {"resource", 128},     {"slot", 128},          {"socket", 2048},
        {"template", 64},
    };
    int counts[G_N_ELEMENTS(limits)] = {0};
    EACH_CHILD(child, parent, NULL) {
        int index = find_named(NAMED(limits, G_N_ELEMENTS(limits)), (const char *)child->name);
        if (index >= 0 && ++counts[index] > limits[index].most)
            document_fail(adf->document, xml_loc(adf->document, child), "<%s> has too many of <%s>: the limit is %d",
                          parent->name, child->name, limits[index].most);
        check_counts(adf, child);
    }
}

static void check_elements(const Adf *adf) {
    static const struct {
        const char *tag, *refusal;
    } elements[] = {
        {"address-space", NULL},
        {"bus", NULL},
        {"function-unit", NULL},
        {"global-control-unit", NULL},
        {"immediate-slot", NULL},
        {"immediate-unit", NULL},
        {"little-endian", NULL},
        {"register-file", NULL},
        {"socket", NULL},
        {"template", NULL},
        {"always-write-back-results", "<always-write-back-results>"},
        {"bitness64", "64-bit machines"},
        {"bridge", "bridges between buses"},
        {"fu-ordered", "<fu-ordered>"},
        {"ota-format", "operation-triggered instruction formats"},
        {"trigger-invalidates-old-results", "<trigger-invalidates-old-results>"},
    };
    EACH_CHILD(child, adf->root, NULL) {
        int index = document_find(adf->document, xml_loc(adf->document, child), "element",
                                  NAMED(elements, G_N_ELEMENTS(elements)), (const char *)child->name);
        if (elements[index].refusal)
            adf_refuse(adf, child, elements[index].refusal);
    }
}

Entry translate_adf(Document *document) {
    const xmlNode *root = xml_parse(document);
    if (!g_str_equal(root->name, "adf"))
        document_fail(document, xml_loc(document, root), "expected <adf>, and found <%s>", root->name);
    json_t *machine = arena_adopt(document->arena, json_pack("{si}", "version", 1), (GDestroyNotify)json_delete);
    Adf *adf = &(Adf){document, root, .machine = machine, .address_bits = arena_table(document->arena, NULL, NULL)};
    check_elements(adf);
    check_counts(adf, root);
    adf->control = xml_required(document, root, "global-control-unit");
    xml_required(document, root, "bus");
    check_empty_template(adf);

    EACH_CHILD(bus, root, "bus")
        add_bus(adf, bus);
    EACH_CHILD(socket, root, "socket")
        add_socket(adf, socket);
    EACH_CHILD(file, root, "register-file")
        add_general_file(adf, file);
    EACH_CHILD(unit, root, "immediate-unit")
        add_immediate_file(adf, unit);
    add_return_address(adf);
    list_in(adf, root, machine, "units");
    EACH_CHILD(unit, root, "function-unit")
        adf_add_unit(adf, unit, "operation");
    adf_add_unit(adf, adf->control, "ctrl-operation");
    add_memories(adf);
    put_instructions(adf);
    adf_put_number(adf, xml_required(document, adf->control, "delay-slots"), machine, "delay_slots",
                   xml_number(document, adf->control, "delay-slots"));
    return (Entry){machine, "machine", xml_loc(document, root)};
}
