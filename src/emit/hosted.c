/* hosted.c: describes a program to the host that gives it input and takes its output, as runtime/program.h has it. */
#include "emit/emit.h"

#include "emit/program.h"
#include "stream/rates.h"

#include <inttypes.h>

static weir_port_role port_role(const Node *port) {
    if (!port->stream || port->stream->path)
        return port->stream ? WEIR_PORT_FILE : WEIR_PORT_TOP;
    return port->stream->newline ? WEIR_PORT_PRINTLN : WEIR_PORT_PRINT;
}

static bool deals_items(const Node *node) {
    bool deals = node->kind == NODE_SPLIT;
    EACH_IN(Channel, branch, node->outputs)
        deals &= branch->from.rate == branch->type.width;
    return deals;
}

weir_port describe_port(Arena *arena, const Plan *plan, const Node *port) {
    static const weir_item_kind kinds[] = {WEIR_NUMBER, WEIR_BIT, WEIR_BOOLEAN, WEIR_COMPLEX, WEIR_NUMBER};
    static const weir_cell cells[] = {WEIR_INT, WEIR_FLOAT, WEIR_DOUBLE};
    const Stream *stream = port->stream ? port->stream : plan->program->top;
    bool reads = port->kind == NODE_READER;
    const ItemType *type = reads == (port->stream != NULL) ? &stream->output : &stream->input;
    const Node *first = (plan->inputs->len ? plan->inputs : plan->outputs)->pdata[0];
    const End *taker = port == plan->graph->input ? &node_output(plan->written->input)->to : NULL;
    return (weir_port){.role = port_role(port),
                       .path = port->stream ? stream->path : NULL,
                       .position = loc_text(arena, port->loc),
                       .item_name = type->name,
                       .kind = kinds[type->kind],
                       .cell = cells[held_type(plan, type->cell)],
                       .width = type->width,
                       .steady_items = rates_are_tied(first, port) ? port->steady : 0,
                       .group = taker ? MAX(taker->rate / type->width, 1) : 1,
                       .dealt = taker && deals_items(taker->node)};
}

static void write_port(const Unit *unit, GString *text, const Node *node) {
    static const char *const roles[] = {"TOP", "FILE", "PRINT", "PRINTLN"};
    static const char *const kinds[] = {"NUMBER", "BIT", "BOOLEAN", "COMPLEX"};
    static const char *const cells[] = {"INT", "FLOAT", "DOUBLE"};
    Arena *arena = unit->arena;
    const weir_port port = describe_port(arena, unit->plan, node);
    g_string_append_printf(text,
                           "    {WEIR_PORT_%s, %s, %s, %s, WEIR_%s, WEIR_%s, %d, %" PRId64 ", %" PRId64 ", %s},\n",
                           roles[port.role], port.path ? c_string(arena, port.path) : "NULL",
                           c_string(arena, port.position), c_string(arena, port.item_name), kinds[port.kind],
                           cells[port.cell], port.width, port.steady_items, port.group, port.dealt ? "true" : "false");
}

static const char *write_ports(const Unit *unit, GString *text, const char *name, const GPtrArray *ports) {
    if (ports->len == 0)
        return "NULL";
    g_string_append_printf(text, "static const weir_port %s[] = {\n", name);
    EACH_IN(Node, port, ports)
        write_port(unit, text, port);
    g_string_append(text, "};\n\n");
    return name;
}

static const char *write_parameters(const Unit *unit, GString *text) {
    const GPtrArray *parameters = unit->plan->program->parameters;
    if (parameters->len == 0)
        return "NULL";
    g_string_append(text, "static const weir_parameter weir_parameters[] = {\n");
    EACH_IN(Parameter, parameter, parameters)
        g_string_append_printf(text, "    {%s, %s},\n", c_string(unit->arena, parameter->name),
                               c_part_kind(parameter->boolean, parameter->var->type));
    g_string_append(text, "};\n\n");
    return "weir_parameters";
}

static void write_init_print(const Unit *unit, GString *text, const InitPrint *print) {
    g_string_append(text, print->part_count ? "    {(const weir_part[]){" : "    {NULL");
    for (int i = 0; i < print->part_count; i++) {
        const PrintPart *part = &print->parts[i];
        if (part->kind == PRINT_TEXT)
            g_string_append(text, c_text_part(unit->arena, part->text));
        else
            g_string_append(text, c_value_part(unit->arena, part->kind, part->value->type,
                                               c_number(unit->arena, SCALAR_DOUBLE, part->value->value)));
        g_string_append(text, i + 1 < print->part_count ? ", " : "}");
    }
    g_string_append_printf(text, ", %d, %s},\n", print->part_count, print->newline ? "true" : "false");
}

static void write_entry_points(const Unit *unit, GString *text) {
    const Program *program = unit->plan->program;
    g_string_append(text, "static const weir_remark weir_remarks[] = {\n");
    for (guint i = 0; i < program->init_prints->len; i++)
        write_init_print(unit, text, &g_array_index(program->init_prints, InitPrint, i));
    g_string_append_printf(
        text,
        "    {NULL, 0, false}};\n\n"
        "static void *weir_init(const weir_program *program, void *memory, const double *parameters) {\n"
        "    weir_memory *self = weir_aligned(memory);\n"
        "    for (int i = 0; i < %u; i++)\n        self->parameters[i] = parameters[i];\n"
        "    weir_begin(self);\n    return self;\n}\n\n"
        "static weir_status weir_prepare_and_run(void *instance, const weir_io *io) {\n"
        "    weir_memory *self = instance;\n"
        "    if (!self->prepared) {\n        weir_print_remarks(&self->core, io, weir_remarks, %u);\n"
        "        weir_prepare(self);\n    }\n    return weir_run(instance, io);\n}\n\n",
        program->parameters->len, program->init_prints->len);
}

const char *emit_hosted(Arena *arena, const Plan *plan) {
    Unit *unit = unit_new(arena, plan);
    unit->hosted = true;
    unit_require(unit, "hosted.h");
    GString *text = emit_program(unit);
    const char *inputs = write_ports(unit, text, "weir_inputs", plan->inputs);
    const char *outputs = write_ports(unit, text, "weir_outputs", plan->outputs);
    const char *parameters = write_parameters(unit, text);
    write_entry_points(unit, text);
    g_string_append_printf(
        text,
        "const weir_program weir_main_program = {\n    %s, weir_cpu_features, %s, %s, %u, %u, %s, %s, %u,\n"
        "    sizeof(weir_memory) + WEIR_ALIGNMENT, weir_init, weir_prepare_and_run, weir_error,\n"
        "    &weir_this_graph, weir_play, %d, %s};\n",
        c_string(arena, plan->program->top->name), inputs, outputs, plan->inputs->len, plan->outputs->len,
        plan->prints || plan->program->init_prints->len ? "true" : "false", parameters, plan->program->parameters->len,
        plan->target->threads, plan->flops_written > 0 ? "true" : "false");
    return g_string_prepend(text, "#define WEIR_SAME_BITS /* however the work is cut into calls */\n")->str;
}
