/* read_own.c: reads the entry of an operation by hand, and holds it against the ports of its module. */
#include "machine/reader.h"

#include "base/files.h"
#include "base/text_file.h"
#include "machine/own.h"
#include "machine/verilog.h"

#include <string.h>

enum { MAX_VERILOG_BYTES = 16 << 20, MAX_MODULE_FILES = 64, MAX_OWN_LUTS = 1000000, MAX_OWN_MULTIPLIERS = 1000 };
#define MAX_OWN_NANOSECONDS 1000.0

/* A module that is being read. */
typedef struct {
    OwnModule module;
    Loc loc;       /* in its file */
    GArray *ports; /* VerilogToken */
} ReadModule;

/* ---- Files ---- */

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *path_of(MachineReader *reader, Entry entry) {
    const char *path = entry_text(reader->document, entry);
    if (!g_regex_match_simple("^\\w[\\w.-]*\\.v$", base_name(path), G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        document_fail(reader->document, entry.loc,
                      "the name of a Verilog file must end in .v, and have only letters, digits, '_', '-' and '.'");
    return path_beside(reader->document, path);
}

static const Source *read_verilog(MachineReader *reader, Entry entry) {
    Document *document = reader->document;
    const char *path = path_of(reader, entry);
    EACH_IN(Source, earlier, reader->verilog_files) {
        if (file_same(earlier->path, path))
            return earlier;
        if (g_str_equal(base_name(earlier->path), base_name(path)))
            document_fail(document, entry.loc, "'%s' has the name of '%s', and a design keeps both in one folder", path,
                          earlier->path);
    }
    const Source *source = text_file_read(reader->arena, document->diags, path, MAX_VERILOG_BYTES, entry.loc, NULL);
    if (!source)
        longjmp(document->escape, 1);
    g_ptr_array_add(reader->verilog_files, (void *)source);
    return source;
}

/* ---- Modules ---- */

static void scan_file(MachineReader *reader, ReadModule *module, const Source *file) {
    const GArray *tokens = verilog_tokens(reader->arena, file);
    for (guint i = 0; i < tokens->len; i++) {
        const VerilogToken *token = &g_array_index(tokens, VerilogToken, i);
        if (g_str_equal(token->text, "`include") || g_str_has_prefix(token->text, "$readmem"))
            document_fail(reader->document, token->loc,
                          "%s reads a file that would not be part of the design: put its contents in a file that "
                          "'verilog' lists",
                          token->text);
    }
    int at = verilog_find_module(tokens, module->module.name);
    if (at < 0)
        return;
    module->loc = g_array_index(tokens, VerilogToken, at).loc;
    module->ports = verilog_ports(reader->arena, tokens, at);
}

static bool has_port(const ReadModule *module, const char *name) {
    return find_named(module->ports->data, sizeof(VerilogToken), (int)module->ports->len, name) >= 0;
}

static bool are_same_files(const GPtrArray *first, const GPtrArray *second) {
    return first->len == second->len && memcmp(first->pdata, second->pdata, first->len * sizeof(void *)) == 0;
}

static ReadModule *read_module(MachineReader *reader, const char *name, Entry paths) {
    Document *document = reader->document;
    GPtrArray *files = arena_list(reader->arena);
    for (int i = 0, count = entry_length(document, paths, MAX_MODULE_FILES); i < count; i++)
        g_ptr_array_add(files, (void *)read_verilog(reader, entry_at(document, paths, i)));
    if (files->len == 0)
        document_fail(document, paths.loc, "'verilog' names no file");
    EACH_IN(ReadModule, earlier, reader->own_modules) {
        if (!g_str_equal(earlier->module.name, name))
            continue;
        if (!are_same_files(earlier->module.files, files))
            document_fail(document, paths.loc, "another operation gives the module '%s' other files", name);
        return earlier;
    }
    ReadModule *module = NEW(reader->arena, ReadModule);
    module->module = (OwnModule){name, files, .operations = arena_list(reader->arena)};
    EACH_IN(Source, file, files)
        scan_file(reader, module, file);
    if (!module->ports)
        document_fail(document, paths.loc, "there is no module '%s' in '%s'%s", name,
                      ((const Source *)files->pdata[0])->path, files->len > 1 ? " or the other files" : "");
    module->module.has_clock = has_port(module, "clk");
    module->module.has_reset = has_port(module, "reset");
    module->module.has_enable = has_port(module, "enable");
    g_ptr_array_add(reader->own_modules, module);
    return module;
}

/* ---- Operations ---- */

static bool is_control_port(const char *name) {
    return g_strv_contains((const char *const[]){"clk", "reset", "enable", "start", NULL}, name) ||
           g_str_has_prefix(name, "start_");
}

static OwnPort read_port(Document *document, Entry entry, int word) {
    bool is_object = json_is_object(entry.json);
    if (is_object)
        entry_check_keys(document, entry, "name bits");
    Entry bits = entry_member(document, entry, "bits");
    OwnPort port = {entry_name(document, is_object ? entry_required(document, entry, "name") : entry),
                    (int)entry_number(document, bits, 1, 64, 32), word};
    if (port.bits != 1 && port.bits != 8 && port.bits != 16 && port.bits != 32 && port.bits != 64)
        document_fail(document, bits.loc, "'bits' must be that of a type of C: 1, 8, 16, 32 or 64");
    if (is_control_port(port.name))
        document_fail(document, entry.loc, "the name '%s' is kept for a port that controls the module", port.name);
    return port;
}

/* Returns the number of words, and gives each the name of its port. */
static int read_ports(Document *document, Entry list, int most, OwnPort *ports, int *count, const char **names) {
    int words = 0;
    *count = entry_length(document, list, most);
    for (int i = 0; i < *count; i++) {
        Entry entry = entry_at(document, list, i);
        ports[i] = read_port(document, entry, words);
        if (find_named(NAMED(ports, i), ports[i].name) >= 0)
            document_fail(document, entry.loc, "the operation already has something named '%s'", ports[i].name);
        if (words + own_port_words(&ports[i]) > most)
            document_fail(document, entry.loc, "the '%s' take too many words of 32 bits: the limit is %d", list.key,
                          most);
        for (int j = 0; j < own_port_words(&ports[i]); j++)
            names[words++] = ports[i].name;
    }
    return words;
}

static const char *name_or(Document *document, Entry object, const char *key, const char *fallback) {
    Entry entry = entry_member(document, object, key);
    return entry.json ? entry_name(document, entry) : fallback;
}

static void read_costs(Document *document, Entry entry, OwnOperation *own) {
    own->luts = (int)entry_number(document, entry_member(document, entry, "luts"), 0, MAX_OWN_LUTS, DEFAULT_OWN_LUTS);
    own->multipliers =
        (int)entry_number(document, entry_member(document, entry, "multipliers"), 0, MAX_OWN_MULTIPLIERS, 0);
    Entry delay = entry_member(document, entry, "nanoseconds");
    own->nanoseconds = delay.json ? json_number_value(delay.json) : DEFAULT_OWN_NANOSECONDS;
    if (own->nanoseconds <= 0 || own->nanoseconds > MAX_OWN_NANOSECONDS)
        document_fail(document, delay.loc, "'nanoseconds' must be a number above 0, and at most %g",
                      MAX_OWN_NANOSECONDS);
}

/* Its word tells the simulators' instances apart, and keeps the module in one unit. */
static void give_state(MachineReader *reader, OwnOperation *own) {
    const char *name = arena_printf(reader->arena, "module %s", own->module->name);
    guint word;
    if (!g_ptr_array_find_with_equal_func(reader->state_names, name, g_str_equal, &word)) {
        word = reader->state_names->len;
        g_ptr_array_add(reader->state_names, (void *)name);
    }
    if (word == MAX_STATE_WORDS)
        document_fail(reader->document, own->loc, "a machine may have at most %d words of state", MAX_STATE_WORDS);
    own->definition.state = CLONE(reader->arena, DefinedState, &((DefinedState){.name = name, .word = (int)word}));
    own->definition.state_count = 1;
}

static void check_is_new(MachineReader *reader, const OwnOperation *own) {
    int base = find_named(NAMED(base_operations, OPCODE_CUSTOM), own->name);
    if (base >= 0 && operation_reaches_host(&base_operations[base]))
        document_fail(reader->document, own->loc, "'%s' reaches the host, and cannot be defined anew", own->name);
    for (int i = 0; i < reader->machine->custom_operation_count; i++) {
        const OwnOperation *other = own_operation(reader->machine->custom_operations[i]);
        if (other && g_str_equal(other->function, own->function))
            document_fail(reader->document, own->loc, "the function '%s' is already the operation '%s'", own->function,
                          other->name);
    }
}

const Operation *read_own_operation(MachineReader *reader, PartEntry part) {
    Document *document = reader->document;
    Entry entry = part.entry;
    entry_check_keys(document, entry, OWN_OPERATION_KEYS);
    OwnOperation *own = NEW(reader->arena, OwnOperation);
    *own = (OwnOperation){
        .name = part.name,
        .function = name_or(document, entry, "function", part.name),
        .loc = entry.loc,
        .latency = (int)entry_number(document, entry_required(document, entry, "latency"), 1, MAX_LATENCY, 1),
        .interval = (int)entry_number(document, entry_member(document, entry, "interval"), 1, MAX_LATENCY, 1),
    };
    check_is_new(reader, own);
    Operation operation = {.name = part.name, .code = OPCODE_CUSTOM, .definition = &own->definition};
    operation.inputs = read_ports(document, entry_member(document, entry, "inputs"), MAX_OPERATION_INPUTS, own->inputs,
                                  &own->input_count, own->definition.input_names);
    operation.outputs = read_ports(document, entry_member(document, entry, "outputs"), MAX_OPERATION_OUTPUTS,
                                   own->outputs, &own->output_count, own->definition.output_names);
    read_costs(document, entry, own);
    own->module = &read_module(reader, name_or(document, entry, "module", part.name),
                               entry_as_list(document, entry_required(document, entry, "verilog")))
                       ->module;
    g_ptr_array_add(own->module->operations, own);
    if (entry_flag(document, entry_member(document, entry, "state"), false)) {
        give_state(reader, own);
        operation.flags = OP_EFFECT;
    } else if (operation.outputs == 0) {
        document_fail(document, entry.loc, "an operation with no outputs and no state does nothing");
    }
    return CLONE(reader->arena, Operation, &operation);
}

/* ---- Operations against their modules ---- */

typedef struct {
    const OwnOperation *own;
    const OwnPort *port;
    bool is_output;
} PortUse;

static void require_port(Document *document, const ReadModule *module, const OwnOperation *own, const char *port,
                         const char *why) {
    if (has_port(module, port))
        return;
    diag_error(document->diags, module->loc, "the module '%s' has no port '%s', which '%s' needs %s",
               module->module.name, port, own->name, why);
    diag_note(document->diags, own->loc, "the operation is described here");
    longjmp(document->escape, 1);
}

static void check_controls(Document *document, const ReadModule *module, OwnOperation *own) {
    const char *start = arena_printf(document->arena, "start_%s", own->name);
    if (module->module.operations->len > 1)
        require_port(document, module, own, start, "because the module has several operations");
    own->start = has_port(module, start) ? start : has_port(module, "start") ? "start" : NULL;
    if (own_has_state(own)) {
        require_port(document, module, own, "clk", "for its state");
        require_port(document, module, own, "reset", "for its state");
        require_port(document, module, own, own->start ? own->start : "start", "for its state");
    }
    if (own->latency > 1) {
        require_port(document, module, own, "clk", "for a latency above 1");
        require_port(document, module, own, "enable", "to wait while the core is stalled");
    }
}

/* With one latency, two results never meet in a port. */
static void check_port(Document *document, const ReadModule *module, GHashTable *uses, PortUse use) {
    const char *name = use.port->name;
    require_port(document, module, use.own, name, use.is_output ? "as an output" : "as an input");
    const PortUse *other = g_hash_table_lookup(uses, name);
    if (other && (other->is_output != use.is_output || other->port->bits != use.port->bits))
        document_fail(document, document_loc(document, name), "'%s' gives the port '%s' another direction or width",
                      other->own->name, name);
    if (other && use.is_output && other->own->latency != use.own->latency)
        document_fail(document, document_loc(document, name),
                      "'%s' has the output '%s' too, so it must have the same latency", other->own->name, name);
    g_hash_table_insert(uses, (void *)name, CLONE(document->arena, PortUse, &use));
}

static void check_module(Document *document, const ReadModule *module) {
    GHashTable *uses = arena_table(document->arena, g_str_hash, g_str_equal);
    EACH_IN(OwnOperation, own, module->module.operations) {
        check_controls(document, module, own);
        if (own->start)
            g_hash_table_insert(uses, (void *)own->start, NULL);
        for (int i = 0; i < own->input_count; i++)
            check_port(document, module, uses, (PortUse){own, &own->inputs[i], false});
        for (int i = 0; i < own->output_count; i++)
            check_port(document, module, uses, (PortUse){own, &own->outputs[i], true});
    }
    for (guint i = 0; i < module->ports->len; i++) {
        const VerilogToken *port = &g_array_index(module->ports, VerilogToken, i);
        if (!g_hash_table_contains(uses, port->text) &&
            (!is_control_port(port->text) || g_str_has_prefix(port->text, "start")))
            document_fail(document, port->loc,
                          "nothing would be connected to the port '%s': it is no input, output or start of an "
                          "operation, nor clk, reset or enable",
                          port->text);
    }
}

void check_own_modules(MachineReader *reader) {
    EACH_IN(ReadModule, module, reader->own_modules)
        check_module(reader->document, module);
}
