/* unit.c: names, literals and tables. Whatever text came from the user leaves here as harmless C. */
#include "emit/unit.h"

#include "base/embedded.h"
#include "base/integers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_IDENTIFIER = 48, TABLE_COLUMNS = 112, LONGEST_LIST = 1 << 17 };

Unit *unit_new(Arena *arena, const Plan *plan) {
    Unit unit = {.arena = arena, .plan = plan, .runtime_files = arena_list(arena), .open = arena_list(arena)};
    unit.types = arena_string(arena);
    unit.tables = arena_string(arena);
    unit.functions = arena_string(arena);
    unit.graph = arena_string(arena);
    unit.members = arena_string(arena);
    unit.taken = arena_table(arena, g_str_hash, g_str_equal);
    unit.names = arena_table(arena, NULL, NULL);
    unit.table_texts = arena_table(arena, g_str_hash, g_str_equal);
    return CLONE(arena, Unit, &unit);
}

void unit_require(Unit *unit, const char *runtime_file) {
    if (!g_ptr_array_find_with_equal_func(unit->runtime_files, runtime_file, g_str_equal, NULL))
        g_ptr_array_add(unit->runtime_files, (char *)runtime_file);
}

static void paste_file(GString *text, GHashTable *pasted, const char *name) {
    static const char include[] = "#include \"";
    if (!g_hash_table_add(pasted, g_strdup(name)))
        return;
    g_auto(GStrv) lines = g_strsplit(embedded_file(name)->data, "\n", -1);
    g_autoptr(GString) own = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, include))
            paste_file(text, pasted, g_strdelimit(*line + strlen(include), "\"", '\0'));
        else
            g_string_append_printf(own, "%s\n", *line);
    }
    g_string_append(text, own->str);
}

void unit_paste_runtime(const Unit *unit, GString *text) {
    g_autoptr(GHashTable) pasted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH_IN(char, name, unit->runtime_files)
        paste_file(text, pasted, name);
}

const char *c_identifier(Arena *arena, const char *wish) {
    wish += strspn(wish, "_");
    bool needs_prefix = !g_ascii_isalpha(*wish) || g_ascii_strncasecmp(wish, "weir", 4) == 0;
    char *name = arena_printf(arena, "%s%.*s", needs_prefix ? "stream_" : "", LONGEST_IDENTIFIER, wish);
    return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

const char *unique_name(Arena *arena, GHashTable *taken, const char *wish, const char *suffix) {
    const char *stem = c_identifier(arena, wish);
    char *first = arena_printf(arena, "%s%s", stem, suffix), *name = first;
    /* The first name of a stem remembers the last number that was given out. */
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, first));
    while (g_hash_table_contains(taken, name))
        name = arena_printf(arena, "%s%u%s", stem, ++number, suffix);
    g_hash_table_insert(taken, name, GUINT_TO_POINTER(1));
    g_hash_table_insert(taken, first, GUINT_TO_POINTER(MAX(number, 1)));
    return name;
}

const char *c_string(Arena *arena, const char *text) {
    GString *literal = g_string_append(arena_string(arena), arena_adopt(arena, g_strescape(text, NULL), g_free));
    g_string_replace(literal, "?", "\\?", 0);
    return arena_printf(arena, "\"%s\"", literal->str);
}

const char *c_comment(Arena *arena, const char *text) {
    return g_strcanon(arena_printf(arena, "%s", text),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " !\"#$%&'()+,-./:;<=>@[]^_`{|}~", '_');
}

const char *c_number(Arena *arena, Scalar type, double value) {
    if (type == SCALAR_INT)
        return value == INT32_MIN ? "INT32_MIN" : arena_printf(arena, "%d", (int)value);
    if (!isfinite(value))
        return isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    bool single = type == SCALAR_FLOAT;
    g_ascii_formatd(digits, sizeof digits, single ? "%.6g" : "%.15g", value);
    if (convert_constant(type, g_ascii_strtod(digits, NULL)) != value)
        g_ascii_formatd(digits, sizeof digits, single ? "%.9g" : "%.17g", value);
    return arena_printf(arena, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", single ? "F" : "");
}

const char *c_part_kind(bool boolean, Scalar type) {
    static const char *const kinds[] = {"WEIR_PART_INT", "WEIR_PART_FLOAT", "WEIR_PART_DOUBLE"};
    return boolean ? "WEIR_PART_BOOLEAN" : kinds[type];
}

const char *c_text_part(Arena *arena, const char *text) {
    return arena_printf(arena, "{WEIR_PART_TEXT, %s, 0}", c_string(arena, text));
}

const char *c_value_part(Arena *arena, PrintKind kind, Scalar type, const char *value) {
    return arena_printf(arena, "{%s, NULL, %s}", c_part_kind(kind == PRINT_BOOLEAN, type), value);
}

Scalar held_type(const Plan *plan, Scalar type) {
    return type == SCALAR_FLOAT && plan->target->reference ? SCALAR_DOUBLE : type;
}

Scalar unit_type(const Unit *unit, Scalar type) {
    return held_type(unit->plan, type);
}

const char *unit_type_name(const Unit *unit, Scalar type) {
    static const char *const names[] = {"int32_t", "float", "double"};
    return names[unit_type(unit, type)];
}

const char *unit_alignment(const Unit *unit) {
    return widest_lanes(unit->plan->target) > 1 ? "_Alignas(WEIR_ALIGNMENT) " : "";
}

const char *unit_initialiser(const Unit *unit, Scalar type, const double *values, int64_t count) {
    while (values && count > 0 && values[count - 1] == 0 && !signbit(values[count - 1]))
        count--;
    if (!values || count == 0)
        return NULL;
    Arena *scratch = arena_new();
    GString *text = g_string_append(arena_string(unit->arena), count > 4 ? "{\n    " : "{");
    for (size_t i = 0, line_start = 0; i < (size_t)count; i++) {
        const char *number = c_number(scratch, unit_type(unit, type), values[i]);
        bool wraps = text->len - line_start + strlen(number) > TABLE_COLUMNS;
        g_string_append(text, i == 0 ? "" : wraps ? ",\n    " : ", ");
        line_start = wraps ? text->len : line_start;
        g_string_append(text, number);
    }
    arena_free(scratch);
    return g_string_append_c(text, '}')->str;
}

int64_t unit_padded(const Unit *unit, int64_t cells) {
    return round_up(cells, widest_lanes(unit->plan->target));
}

/* A C compiler reads a string a hundred times faster than a list of numbers. Vector targets are all little-endian. */
static const char *table_as_bytes(Unit *unit, const char *wish, Scalar type, const double *values, int64_t count) {
    enum { BYTES_A_LINE = 28 };
    const char *name = unique_name(unit->arena, unit->taken, wish, "_table");
    int size = scalar_bytes(unit_type(unit, type));
    int64_t cells = unit_padded(unit, count);
    g_string_append_printf(
        unit->tables, "%sstatic const union {\n    char bytes[%" PRId64 "];\n    %s cells[%" PRId64 "];\n} %s = {\"",
        unit_alignment(unit), cells * size + 1, unit_type_name(unit, type), cells, name);
    for (int64_t i = 0; i < count; i++) {
        union {
            int32_t whole;
            float single;
            double wide;
            unsigned char bytes[sizeof(double)];
        } cell = {.wide = values[i]};
        if (type == SCALAR_INT)
            cell.whole = (int32_t)values[i];
        else if (size == sizeof(float))
            cell.single = (float)values[i];
        for (int k = 0; k < size; k++) {
            unsigned byte = cell.bytes[k];
            g_string_append_len(unit->tables, (char[]){'\\', '0' + byte / 64, '0' + byte / 8 % 8, '0' + byte % 8}, 4);
        }
        if ((i + 1) % (BYTES_A_LINE / size) == 0)
            g_string_append(unit->tables, "\"\n    \"");
    }
    g_string_append(unit->tables, "\"};\n");
    return arena_printf(unit->arena, "%s.cells", name);
}

const char *unit_table(Unit *unit, const char *wish, Scalar type, const double *values, int64_t count) {
    if (values && count > LONGEST_LIST && unit->plan->target->lanes > 1)
        return table_as_bytes(unit, wish, type, values, count);
    const char *contents = unit_initialiser(unit, type, values, count);
    char *key =
        arena_printf(unit->arena, "%d[%" PRId64 "] = %s", type, unit_padded(unit, count), contents ? contents : "{0}");
    const char *name = g_hash_table_lookup(unit->table_texts, key);
    if (name)
        return name;
    name = unique_name(unit->arena, unit->taken, wish, "_table");
    g_hash_table_insert(unit->table_texts, key, (char *)name);
    g_string_append_printf(unit->tables, "%sstatic const %s %s%s;\n", unit_alignment(unit), unit_type_name(unit, type),
                           name, strchr(key, '['));
    return name;
}

const char *unit_global(Unit *unit, Var *var) {
    const char *name = g_hash_table_lookup(unit->names, var);
    if (name)
        return name;
    if (var->storage == STORAGE_OPEN) {
        name = unique_name(unit->arena, unit->taken, var->name, "_");
        g_ptr_array_add(unit->open, var);
    } else {
        name = unit_table(unit, var->name, var->type, var->values, var_cells(var));
    }
    g_hash_table_insert(unit->names, var, (char *)name);
    return name;
}

void unit_mark_line(const Unit *unit, GString *text, Loc loc) {
    if (unit->core && loc.source)
        g_string_append_printf(text, "#line %d %s\n", loc.line, c_string(unit->arena, loc.source->path));
    else if (unit->core)
        g_string_append(text, OWN_LINE "\n");
}

const char *unit_text(Unit *unit, const char *text) {
    if (!unit->core)
        return c_string(unit->arena, text);
    g_ptr_array_add(unit->core->texts, (char *)text);
    return arena_printf(unit->arena, "WEIR_TEXT(%u)", unit->core->texts->len - 1);
}

const char *unit_error(Unit *unit, Loc loc, const char *message) {
    enum { LONGEST_INT = 12 };
    GString *position = g_string_append(arena_string(unit->arena), loc_text(unit->arena, loc));
    GString *cause = g_string_append(arena_string(unit->arena), message);
    g_string_replace(position, "%", "%%", 0);
    g_string_replace(cause, "%", "%%", 0);
    g_string_replace(cause, "{}", "%ld", 1);
    const char *format = arena_printf(unit->arena, "%s: error: %s", position->str, cause->str);
    unit->longest_error = MAX(unit->longest_error, strlen(format) + LONGEST_INT);
    return unit_text(unit, format);
}
