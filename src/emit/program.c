/* program.c: puts a generated file together: the runtime, the instance, the filters, the graph and its setup. */
#include "emit/program.h"

#include "base/embedded.h"
#include "emit/code.h"

#include <inttypes.h>

enum { SMALL_GRAPH_NODES = 12 };

void write_switches(const Unit *unit, GString *text) {
    const Plan *plan = unit->plan;
    bool routers = false, dynamic = false, tight = false;
    EACH_IN(Node, node, plan->graph->nodes) {
        tight |= plan->tasks[node->index].tight;
        routers |= node_is_router(node);
        dynamic |= node_kernel(node) && kernel_is_dynamic(node_kernel(node));
    }
    g_string_append_printf(
        text,
        "#define WEIR_LANES %d\n#define WEIR_ROUTERS %d\n#define WEIR_DYNAMIC_RATES %d\n#define WEIR_MESSAGES %d\n\n",
        widest_lanes(plan->target), routers, dynamic, plan->routes->len > 0);
    if (unit->core)
        g_string_append(text, "#define WEIR_ON_CORE\n");
    if ((unit->short_calls || tight) && plan->target->optimise && (!plan->frugal || unit->core) &&
        plan->graph->nodes->len <= SMALL_GRAPH_NODES)
        g_string_append(text, "#define WEIR_SMALL_GRAPH\n\n");
    g_string_append(text, embedded_file("preamble.h")->data);
    g_string_append(text, plan->target->exact || !plan->target->optimise ? "WEIR_ROUND_PRODUCTS\n\n"
                                                                         : "WEIR_FUSE_PRODUCTS\n\n");
}

static void write_open_members(const Unit *unit, GString *text) {
    if (unit->open->len == 0)
        return;
    g_string_append(text, "    struct {\n");
    EACH_IN(Var, var, unit->open) {
        const char *size =
            var->length ? arena_printf(unit->arena, "[%" PRId64 "]", unit_padded(unit, var->length)) : "";
        g_string_append_printf(text, "        %s%s %s%s;\n", var->length ? unit_alignment(unit) : "",
                               unit_type_name(unit, var->type), (const char *)g_hash_table_lookup(unit->names, var),
                               size);
    }
    g_string_append(text, "    } open;\n");
}

int parameter_cell(const Program *program, guint number) {
    int cell = 0;
    for (guint i = 0; i < number; i++)
        cell += var_cells(((Parameter *)program->parameters->pdata[i])->var);
    return cell;
}

static void write_memory_type(const Unit *unit, GString *text) {
    const Plan *plan = unit->plan;
    const int cells = parameter_cell(plan->program, plan->program->parameters->len);
    g_string_append_printf(
        text,
        "typedef struct {\n    weir_instance core;\n    weir_fifo fifos[%u];\n    weir_node_status statuses[%u];\n"
        "    double parameters[%d];\n    bool prepared;\n    char error[%zu];\n",
        MAX(plan->graph->channels->len + plan->routes->len, 1), plan->graph->nodes->len, MAX(cells, 1),
        unit->core ? 1 : unit->longest_error + 1);
    if (plan->changed)
        g_string_append_printf(text, "    weir_live live;\n    double asked[%d], in_force[%d];\n", cells, cells);
    write_open_members(unit, text);
    g_string_append_printf(text, "%s    %sdouble scratch[%" PRId64 "];\n} weir_memory;\n\n", unit->members->str,
                           unit_alignment(unit), unit->scratch_bytes / 8 + 1);
    if (unit->open->len)
        g_string_append(text, "#define WEIR_OPEN(instance) (((weir_memory *)(instance))->open)\n\n");
    if (plan->changed)
        g_string_append(text, "#define WEIR_LIVE(instance) (&((weir_memory *)(instance))->live)\n\n");
}

static void write_open_values(Unit *unit, GString *text) {
    if (unit->open->len)
        g_string_append(text, "    memset(&self->open, 0, sizeof self->open);\n");
    EACH_IN(Var, var, unit->open) {
        if (unit_initialiser(unit, var->type, var->values, var_cells(var)))
            g_string_append_printf(text, "    memcpy(&self->open.%s, %s, %d * sizeof(%s));\n", unit_global(unit, var),
                                   unit_table(unit, var->name, var->type, var->values, var_cells(var)), var_cells(var),
                                   unit_type_name(unit, var->type));
    }
}

/* Writes the setup function, and returns the statements that call it. */
static const char *write_setup(Unit *unit, GString *text) {
    const Code *code = unit->plan->setup;
    if (!code)
        return "";
    g_string_append(text, "/* What `init` does with the open parameters, rounded as it would have been at compile time "
                          "*/\nWEIR_ROUND_PRODUCTS\n");
    const CodeNames *names = emit_code(unit, code, text);
    if (!names->state)
        return arena_printf(unit->arena, "    weir_set_up(&self->core, %s, NULL);\n", names->work);
    GString *calls = g_string_append(arena_string(unit->arena), "    memset(&self->setup, 0, sizeof self->setup);\n");
    g_string_append_printf(unit->members, "    %s setup;\n", names->state);
    for (guint i = 0; i < code->state->len; i++) {
        const Var *var = code->state->pdata[i];
        if (var->values)
            g_string_append_printf(
                calls, "    memcpy(&self->setup.%s, %s, sizeof self->setup.%s);\n", names->members[i],
                unit_table(unit, var->name, var->type, var->values, var_cells(var)), names->members[i]);
    }
    g_string_append_printf(calls, "    weir_set_up(&self->core, %s, &self->setup);\n", names->work);
    return calls->str;
}

/* The statements that copy the parameters from `values` to their variables. */
static const char *take_parameters(Unit *unit) {
    const GPtrArray *parameters = unit->plan->program->parameters;
    GString *text = arena_string(unit->arena);
    for (guint i = 0; i < parameters->len; i++) {
        Var *var = ((Parameter *)parameters->pdata[i])->var;
        const char *name = unit_global(unit, var), *type = unit_type_name(unit, var->type);
        const int cell = parameter_cell(unit->plan->program, i);
        if (var->length)
            g_string_append_printf(text,
                                   "    for (int i = 0; i < %d && (changed & %d); i++)\n"
                                   "        self->open.%s[i] = (%s)values[%d + i];\n",
                                   var->length, live_bit(i), name, type, cell);
        else
            g_string_append_printf(text, "    self->open.%s = (%s)values[%d];\n", name, type, cell);
    }
    if (unit->plan->changed)
        g_string_append_printf(text, "    self->open.%s = changed;\n", unit_global(unit, unit->plan->changed));
    return text->str;
}

static const char *write_preparation(Unit *unit, const char *copies) {
    GString *text = arena_string(unit->arena);
    const char *setup = write_setup(unit, text), *given = take_parameters(unit), *start = "";
    if (*setup) {
        g_string_append_printf(
            text,
            "static void weir_derive(void *memory, const double *values, int32_t changed) {\n"
            "    weir_memory *const self = memory;\n    (void)values;\n    (void)changed;\n%s%s}\n\n",
            given, setup);
        start = "    weir_run_setup(self, weir_derive, self->parameters, -1);\n";
        unit_require(unit, unit->plan->changed ? "live.h" : "setup.h");
    }
    g_string_append(text,
                    "static void weir_begin(weir_memory *self) {\n    weir_start(&self->core, &weir_this_graph);\n"
                    "    self->prepared = false;\n}\n\nstatic void weir_prepare(weir_memory *self) {\n");
    write_open_values(unit, text);
    if (unit->plan->changed)
        g_string_append(text,
                        "    weir_start_live(&self->live, &self->core, weir_derive, self->parameters, self->asked,\n"
                        "        self->in_force, sizeof self->asked);\n");
    g_string_append_printf(text, "%s%s    self->prepared = true;\n}\n\n", start, copies);
    return text->str;
}

GString *emit_program(Unit *unit) {
    Arena *arena = unit->arena;
    const Stream *top = unit->plan->program->top;
    GString *copies = arena_string(arena), *text = arena_string(arena);
    unit_require(unit, "scheduler.h");
    emit_graph(unit, copies);
    const char *preparation = write_preparation(unit, copies->str);
    g_string_append_printf(text,
                           "/* %s, from %s. Generated by weir, and yours to use with no conditions.\n"
                           " * The run-time support comes first; the program starts at \"The program\". */\n",
                           c_comment(arena, top->name), c_comment(arena, loc_text(arena, top->loc)));
    write_switches(unit, text);
    unit_paste_runtime(unit, text);
    g_string_append_printf(text, "/* ==== The program ==== */\n\n%s", unit->types->str);
    write_memory_type(unit, text);
    g_string_append_printf(text, "%s\n%s%s%s", unit->tables->str, unit->functions->str, unit->graph->str, preparation);
    return text;
}
