/* module.c: declarations, slices and instances, laid out for people to read. */
#include "rtl/module.h"

#include <inttypes.h>
#include <string.h>

enum { COLUMNS = 120, INDENT = 4 };

Module *module_new(Arena *arena, const char *fixed) {
    const Module module = {arena,
                           verilog_names_new(arena, arena_printf(arena, "%s unused_bits", fixed)),
                           arena_list(arena),
                           arena_string(arena),
                           arena_list(arena),
                           arena_list(arena)};
    return CLONE(arena, Module, &module);
}

/* A long line is broken before an operator or after a comma, outside all brackets if it can be. */
static const char *find_break(const char *line, size_t room) {
    const char *best = NULL;
    int depth = 0, best_depth = G_MAXINT;
    for (const char *at = line; *at && (!best || (size_t)(at - line) <= room); at++) {
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        if (*at == ' ' && at > line && (at[-1] == ',' || strchr("|:?", at[1])) && depth <= best_depth) {
            best = at;
            best_depth = depth;
        }
    }
    return best;
}

static void append_broken(GString *text, const char *line) {
    const int first_indent = INDENT + (int)strspn(line, " ");
    line += strspn(line, " ");
    for (int indent = first_indent;; indent = first_indent + INDENT) {
        const size_t room = (size_t)(COLUMNS - indent);
        const char *end = strlen(line) > room && *line != '/' ? find_break(line, room) : NULL;
        g_string_append_printf(text, "%*s%.*s\n", indent, "", end ? (int)(end - line) : (int)strlen(line), line);
        if (!end)
            return;
        line = end + 1;
    }
}

void module_line(Module *module, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    append_broken(module->body, line);
}

static void write_updates(Module *module) {
    if (!module->updates->len)
        return;
    module_line(module, "always @(posedge clk) if (run) begin");
    EACH_IN(char, update, module->updates)
        module_line(module, "    %s", update);
    module_line(module, "end");
    g_ptr_array_set_size(module->updates, 0);
}

void module_section(Module *module, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    write_updates(module);
    g_strcanon(line, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " _.,:;'()", '?');
    g_string_append_printf(module->body, "%s    // %s\n", module->body->len ? "\n" : "", line);
}

void module_assign(Module *module, const char *kind, const char *name, const char *value) {
    module_line(module, "%s %s = %s;", kind, name, value);
}

static const char *typed(Module *module, const char *kind, int bits) {
    return bits > 1 ? TEXT(module, "%s [%d:0]", kind, bits - 1) : kind;
}

static Net *net_new(Module *module, const char *name, int bits) {
    Net *net = CLONE(module->arena, Net, &((Net){name, bits, NEW_ARRAY(module->arena, bool, bits)}));
    ADD(module->nets, net);
    return net;
}

Net *module_input(Module *module, const char *name, int bits) {
    ADD(module->ports, TEXT(module, "%s %s", typed(module, "input  wire", bits), name));
    return net_new(module, name, bits);
}

void module_output(Module *module, const char *name, int bits) {
    ADD(module->ports, TEXT(module, "%s %s", typed(module, "output wire", bits), name));
}

Net *module_wire(Module *module, const char *name, int bits, const char *value) {
    if (value)
        module_assign(module, typed(module, "wire", bits), name, value);
    else
        module_line(module, "%s %s;", typed(module, "wire", bits), name);
    return net_new(module, name, bits);
}

Net *module_register(Module *module, const char *name, int bits, const char *value) {
    module_line(module, "%s %s;", typed(module, "reg", bits), name);
    ADD(module->updates, TEXT(module, "%s <= %s;", name, value));
    return net_new(module, name, bits);
}

Net *module_register_with_reset(Module *module, const char *name, int bits, const char *value, const char *reset,
                                uint64_t initial) {
    module_line(module, "%s %s;", typed(module, "reg", bits), name);
    module_line(module, "always @(posedge clk)");
    module_line(module, "    if (%s) %s <= %s;", reset, name, module_number(module, bits, initial));
    module_line(module, "    else if (run) %s <= %s;", name, value);
    return net_new(module, name, bits);
}

void module_instance(Module *module, const char *type, const char *parameters, const char *name,
                     const GPtrArray *connections) {
    write_updates(module);
    module_line(module, "%s %s%s (", type, parameters ? TEXT(module, "#(%s) ", parameters) : "", name);
    for (guint i = 0; i < connections->len; i++)
        module_line(module, "    %s%s", (const char *)connections->pdata[i], i + 1 < connections->len ? "," : "");
    module_line(module, ");");
}

void module_connect(Module *module, GPtrArray *connections, const char *port, const char *value) {
    ADD(connections, TEXT(module, ".%s(%s)", port, value));
}

void module_connect_alike(Module *module, GPtrArray *connections, const char *ports) {
    g_auto(GStrv) names = g_strsplit(ports, " ", -1);
    for (char **name = names; *name; name++) {
        module_connect(module, connections, *name, *name);
        EACH_IN(Net, net, module->nets)
            if (g_str_equal(net->name, *name))
                net_whole(module, net);
    }
}

const char *net_bits(Module *module, Net *net, int low, int count) {
    g_assert(low >= 0 && count > 0 && low + count <= net->bits);
    memset(net->is_read + low, true, (size_t)count);
    return count == net->bits ? net->name
           : count == 1       ? TEXT(module, "%s[%d]", net->name, low)
                              : TEXT(module, "%s[%d:%d]", net->name, low + count - 1, low);
}

const char *net_whole(Module *module, Net *net) {
    return net_bits(module, net, 0, net->bits);
}

const char *net_resized(Module *module, Net *net, int used, int bits, bool is_signed) {
    const int kept = MIN(MIN(used, net->bits), bits);
    const char *low = net_bits(module, net, 0, kept);
    if (kept == bits)
        return low;
    return is_signed ? TEXT(module, "{{%d{%s}}, %s}", bits - kept, net_bits(module, net, kept - 1, 1), low)
                     : TEXT(module, "{%d'd0, %s}", bits - kept, low);
}

const char *module_number(Module *module, int bits, uint64_t value) {
    return TEXT(module, bits == 1 ? "%d'b%" PRIu64 : "%d'd%" PRIu64, bits, value);
}

const char *module_join(Module *module, const GPtrArray *terms, const char *between, const char *empty) {
    GString *text = arena_string(module->arena);
    for (guint i = 0; i < terms->len; i++)
        g_string_append_printf(text, "%s%s", i ? between : "", (const char *)terms->pdata[i]);
    return terms->len ? text->str : empty;
}

const char *module_vector(Module *module, const GPtrArray *parts) {
    GPtrArray *reversed = arena_list(module->arena);
    for (guint i = parts->len; i-- > 0;)
        ADD(reversed, parts->pdata[i]);
    return TEXT(module, parts->len == 1 ? "%s" : "{%s}", module_join(module, reversed, ", ", ""));
}

static void add_unread(Module *module, Net *net, GPtrArray *unread) {
    for (int low = 0, end = 0; low < net->bits; low = ++end) {
        while (end < net->bits && !net->is_read[end])
            end++;
        if (end > low)
            ADD(unread, net_bits(module, net, low, end - low));
    }
}

const char *module_text(Module *module, const char *heading) {
    write_updates(module);
    GPtrArray *unread = arena_list(module->arena);
    EACH_IN(Net, net, module->nets)
        add_unread(module, net, unread);
    if (unread->len) {
        module_section(module, "What this machine has no use for.");
        module_line(module, "wire unused_bits = &{1'b0, %s};", module_join(module, unread, ", ", ""));
    }
    return TEXT(module, "%s (\n    %s\n);\n%sendmodule\n", heading, module_join(module, module->ports, ",\n    ", ""),
                module->body->str);
}
