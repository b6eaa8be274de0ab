/* unit_text.c: writes bundles of wires as slices, repeats and constants, and spans as multiplexers. */
#include "rtl/unit_text.h"

#include <string.h>

enum { COLUMNS = 120, INDENT = 4 };

void unit_line(UnitWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *rest = line, *start = g_str_has_prefix(line, "//") ? "// " : "        ";
    g_string_append_printf(writer->text, "%*s", *line ? INDENT : 0, "");
    for (size_t room = COLUMNS - INDENT; strnlen(rest, room + 1) > room; room = COLUMNS - INDENT - strlen(start)) {
        const char *space = memrchr(rest + INDENT, ' ', room - INDENT);
        if (!space)
            break;
        g_string_append_printf(writer->text, "%.*s\n%*s%s", (int)(space - rest), rest, INDENT, "", start);
        rest = space + 1;
    }
    g_string_append_printf(writer->text, "%s\n", rest);
}

const char *unit_range_text(const UnitWriter *writer, int low, int width) {
    return width == 1 && low == 0 ? "" : arena_printf(writer->arena, "[%d:%d] ", low + width - 1, low);
}

static const char *slice_text(const UnitWriter *writer, const char *name, int declared_low, int declared_width, int low,
                              int width) {
    if (low == declared_low && width == declared_width)
        return name;
    return width == 1 ? arena_printf(writer->arena, "%s[%d]", name, low)
                      : arena_printf(writer->arena, "%s[%d:%d]", name, low + width - 1, low);
}

/* `width` bits of a cell, from `wire` up. */
static const char *run_text(const UnitWriter *writer, Wire wire, int width) {
    const Cell *cell = datapath_cell(writer->datapath, wire.source);
    int low = 0, declared = cell->kind == PART_DELAY ? cell_read_range(cell, &low) : cell->width;
    return arena_printf(writer->arena, "%s%s", wire.inverted ? "~" : "",
                        slice_text(writer, writer->cell_names[cell->index], low, declared, wire.bit, width));
}

/* The number of wires from `top` down whose bits go by `step`. */
static int run_length(const Wires *wires, int top, int step) {
    Wire first = wires->at[top];
    int length = 1;
    for (; length <= top; length++) {
        Wire wire = wires->at[top - length];
        if (wire.source != first.source || wire.inverted != first.inverted || wire.bit != first.bit + step * length)
            break;
    }
    return length;
}

/* `width` bits of a cell, from `wire` up, and the other way round. */
static const char *reversed_text(UnitWriter *writer, Wire wire, int width) {
    if (!writer->reversers[width])
        writer->reversers[width] = verilog_name(writer->names, "reversed%d", width);
    return arena_printf(writer->arena, "%s(%s)", writer->reversers[width], run_text(writer, wire, width));
}

/* Of the wires from `top` down. Sets `length` to the number that it stands for. */
static const char *piece_text(UnitWriter *writer, const Wires *wires, int top, int *length) {
    if (wires->at[top].source < 0) {
        uint64_t value = 0;
        for (*length = 0; *length <= MIN(top, 63) && wires->at[top - *length].source < 0; ++*length)
            value = value << 1 | wires->at[top - *length].inverted;
        return arena_printf(writer->arena, *length == 1 ? "%d'b%" G_GINT64_MODIFIER "x" : "%d'h%" G_GINT64_MODIFIER "x",
                            *length, value);
    }
    int repeats = run_length(wires, top, 0);
    if (repeats > 1) {
        /* The last may begin a slice, as when a sign is extended. */
        *length = repeats - (run_length(wires, top - repeats + 1, -1) > 1);
        const char *bit = run_text(writer, wires->at[top], 1);
        return *length == 1 ? bit : arena_printf(writer->arena, "{%d{%s}}", *length, bit);
    }
    if ((*length = run_length(wires, top, 1)) > 3)
        return reversed_text(writer, wires->at[top], *length);
    *length = run_length(wires, top, -1);
    return run_text(writer, wires->at[top - *length + 1], *length);
}

const char *unit_wires_text(UnitWriter *writer, Wires wires) {
    GString *text = arena_string(writer->arena);
    int pieces = 0;
    for (int top = wires.width - 1, length; top >= 0; top -= length)
        g_string_append_printf(text, "%s%s", pieces++ ? ", " : "", piece_text(writer, &wires, top, &length));
    return pieces == 1 ? text->str : arena_printf(writer->arena, "{%s}", text->str);
}

static const char *tap_text(const UnitWriter *writer, Tap tap, bool is_exact) {
    const char *decoded = writer->decoded_names[tap.tracker->index], *name = writer->tracker_names[tap.tracker->index];
    const char *trigger = writer->module->strobes[writer->unit->trigger];
    if (tap.first == 0)
        return !decoded ? trigger : is_exact ? arena_printf(writer->arena, "(%s && %s)", trigger, decoded) : decoded;
    return tap.first == tap.last ? arena_printf(writer->arena, "%s[%d]", name, tap.first)
                                 : arena_printf(writer->arena, "(|%s[%d:%d])", name, tap.last, tap.first);
}

const char *unit_condition_text(const UnitWriter *writer, const Condition *condition) {
    GString *text = arena_string(writer->arena);
    for (guint i = 0; i < condition->taps->len; i++)
        g_string_append_printf(text, "%s%s", i ? " || " : "",
                               tap_text(writer, g_array_index(condition->taps, Tap, i), condition->is_exact));
    return condition->taps->len == 1 ? text->str : arena_printf(writer->arena, "(%s)", text->str);
}

static const char *gated_text(UnitWriter *writer, const Feed *way) {
    int width = way->wires.width;
    if (!way->condition)
        return unit_wires_text(writer, way->wires);
    const char *gate = unit_condition_text(writer, way->condition);
    gate = width == 1 ? gate : arena_printf(writer->arena, "{%d{%s}}", width, gate);
    Wires inverse = wires_not(way->wires);
    return wires_significant(&inverse) == 0
               ? gate
               : arena_printf(writer->arena, "%s & %s", gate, unit_wires_text(writer, way->wires));
}

static const char *span_text(UnitWriter *writer, const Span *span) {
    if (span->ways->len == 0)
        return unit_wires_text(writer, wires_constant(0, span->width));
    const Feed *first = span->ways->pdata[0], *last = span->ways->pdata[span->ways->len - 1];
    if (!span->is_sum && first == last)
        return unit_wires_text(writer, first->wires);
    if (!span->is_sum)
        return arena_printf(writer->arena, "%s ? %s : %s", unit_condition_text(writer, first->condition),
                            unit_wires_text(writer, first->wires), unit_wires_text(writer, last->wires));
    GString *text = arena_string(writer->arena);
    EACH_IN(Feed, way, span->ways)
        g_string_append_printf(text, "%s%s", way == first ? "" : " | ", gated_text(writer, way));
    return text->str;
}

bool unit_input_is_plain(const Cell *cell, int input, Wires *wires) {
    *wires = wires_any(0);
    EACH_IN(Span, span, cell->inputs[input].spans) {
        const Feed *way = span->ways->len ? span->ways->pdata[0] : NULL;
        if (span->ways->len > 1 || (way && way->condition))
            return false;
        *wires = wires_join(way ? way->wires : wires_constant(0, span->width), *wires);
    }
    return true;
}

const char *unit_input_text(UnitWriter *writer, const Cell *cell, int index) {
    Wires wires;
    if (unit_input_is_plain(cell, index, &wires))
        return unit_wires_text(writer, wires);
    const CellInput *input = &cell->inputs[index];
    const char *name = verilog_name(writer->names, "%s_%s", writer->cell_names[cell->index],
                                    part_types[cell->kind].inputs[index].name);
    const char *range = unit_range_text(writer, 0, input->width);
    if (input->spans->len == 1) {
        unit_line(writer, "wire %s%s = %s;", range, name, span_text(writer, input->spans->pdata[0]));
        return name;
    }
    unit_line(writer, "wire %s%s;", range, name);
    for (int i = (int)input->spans->len - 1; i >= 0; i--) {
        const Span *span = input->spans->pdata[i];
        unit_line(writer, "assign %s = %s;", slice_text(writer, name, 0, input->width, span->low, span->width),
                  span_text(writer, span));
    }
    return name;
}
