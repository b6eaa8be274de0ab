/* describe.c: a description as a person would write it, with the short forms of things and lines of limited length. */
#include "machine/edit.h"

#include <jansson.h>

enum { LINE_COLUMNS = 120, INDENT = 2 };

/* ---- Short forms ---- */

/* A port with nothing to say but its buses is a list of them; and a unit whose ports say nothing need not list them. */
static void shorten_ports(json_t *part, const char *key, const char *stem, size_t usual_count) {
    json_t *ports = json_object_get(part, key);
    size_t silent = 0;
    for (size_t i = 0; i < json_array_size(ports); i++) {
        json_t *port = json_array_get(ports, i), *buses = json_object_get(port, "buses");
        g_autofree char *usual_name = g_strdup_printf("%s%zu", stem, i + 1);
        if (g_strcmp0(json_string_value(json_object_get(port, "name")), usual_name) == 0)
            json_object_del(port, "name");
        silent += json_object_size(port) == 0;
        if (buses && json_object_size(port) == 1)
            json_array_set(ports, i, buses);
    }
    if (json_is_array(ports) ? silent == json_array_size(ports) && silent == usual_count
                             : json_integer_value(ports) == 1)
        json_object_del(part, key);
}

static json_t *without_name(json_t *entry) {
    json_t *rest = json_copy(entry);
    json_object_del(rest, "name");
    return rest;
}

/* Neighbours with the same timing share an entry. */
static void join_operations(json_t *operations) {
    for (size_t i = 1; i < json_array_size(operations); i++) {
        json_t *first = json_array_get(operations, i - 1), *second = json_array_get(operations, i);
        json_t *first_rest = without_name(first), *second_rest = without_name(second);
        if (json_is_object(first) && json_equal(first_rest, second_rest)) {
            if (json_is_string(json_object_get(first, "name")))
                json_object_set_new(first, "name", json_pack("[O]", json_object_get(first, "name")));
            json_array_append(json_object_get(first, "name"), json_object_get(second, "name"));
            json_array_remove(operations, i--);
        }
        json_decref(first_rest);
        json_decref(second_rest);
    }
}

static void shorten_unit(json_t *part, const FunctionUnit *unit) {
    int inputs = 1, outputs = 0;
    for (int i = 0; i < unit->operation_count; i++) {
        inputs = MAX(inputs, unit->operations[i].operation->inputs);
        outputs = MAX(outputs, unit->operations[i].operation->outputs);
    }
    shorten_ports(part, "inputs", "in", (size_t)inputs);
    shorten_ports(part, "outputs", "out", (size_t)outputs);
    join_operations(json_object_get(part, "operations"));
}

/* A bus that has just the guards of one whole file names the file. */
static void shorten_guards(json_t *part, const Machine *machine, const Bus *bus) {
    const RegisterFile *file = bus->guard_count ? &machine->files[bus->guards->file] : NULL;
    bool is_whole = file && bus->guard_count == 2 * file->size;
    for (int i = 0; i < bus->guard_count && is_whole; i++)
        is_whole = bus->guards[i].file == bus->guards->file && bus->guards[i].index == i / 2 &&
                   bus->guards[i].inverted == i % 2;
    if (is_whole)
        json_object_set_new(part, "guards", json_pack("[s]", file->name));
}

/* ---- Lines ---- */

static size_t column_of(const GString *text) {
    const char *line = strrchr(text->str, '\n');
    return line ? strlen(line + 1) : text->len;
}

static void start_line(GString *text, int depth) {
    g_string_append_printf(text, "\n%*s", INDENT * depth, "");
}

static void append_value(GString *text, json_t *value, int depth);

static void append_object(GString *text, json_t *object, int depth) {
    const char *key, *before = "{";
    json_t *value;
    json_object_foreach(object, key, value) {
        start_line(g_string_append(text, before), depth + 1);
        g_string_append_printf(text, "\"%s\": ", key);
        append_value(text, value, depth + 1);
        before = ",";
    }
    start_line(text, depth);
    g_string_append_c(text, '}');
}

/* Names fill their lines, and anything else starts one. */
static void append_list(GString *text, json_t *list, int depth) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        g_string_append_c(text, i ? ',' : '[');
        if (i && json_is_string(item) && json_is_string(json_array_get(list, i - 1)) &&
            !strchr(json_string_value(item), ' ') &&
            column_of(text) + json_string_length(item) + strlen(" \"\",") <= LINE_COLUMNS)
            g_string_append_c(text, ' ');
        else
            start_line(text, depth + 1);
        append_value(text, item, depth + 1);
    }
    start_line(text, depth);
    g_string_append_c(text, ']');
}

static void append_value(GString *text, json_t *value, int depth) {
    g_autofree char *flat = json_dumps(value, JSON_ENCODE_ANY);
    const bool fits = depth > 1 && column_of(text) + strlen(flat) < LINE_COLUMNS;
    if (!fits && json_object_size(value))
        append_object(text, value, depth);
    else if (!fits && json_array_size(value))
        append_list(text, value, depth);
    else
        g_string_append(text, flat);
}

const char *machine_describe(Arena *arena, const Machine *machine) {
    json_t *root = json_loads(machine_to_json(arena, machine), 0, NULL);
    json_object_del(root, "name");
    for (int i = 0; i < machine->bus_count; i++)
        shorten_guards(json_array_get(json_object_get(root, "buses"), (size_t)i), machine, &machine->buses[i]);
    for (int i = 0; i < machine->file_count; i++) {
        json_t *file = json_array_get(json_object_get(root, "register_files"), (size_t)i);
        if (json_is_true(json_object_get(file, "signed")))
            json_object_del(file, "signed");
        shorten_ports(file, "reads", "", 1);
        shorten_ports(file, "writes", "", 1);
    }
    for (int i = 0; i < machine->unit_count; i++)
        shorten_unit(json_array_get(json_object_get(root, "units"), (size_t)i), &machine->units[i]);
    GString *text = arena_string(arena);
    append_value(text, root, 0);
    json_decref(root);
    return g_string_append_c(text, '\n')->str;
}
