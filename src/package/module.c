/* module.c: puts a generated library behind the table of templates/module.h, for Python and GNU Radio to call. */
#include "package/parts.h"

#include "base/embedded.h"
#include "emit/emit.h"
#include "emit/program.h"
#include "stream/rates.h"

bool module_rate(const Plan *plan, int64_t *gives, int64_t *takes) {
    const Graph *graph = plan->written;
    if (!graph->input || !rates_are_tied(graph->input, graph->output))
        return false;
    int64_t common = greatest_common_divisor(graph->input->steady, graph->output->steady);
    *gives = graph->output->steady / common;
    *takes = graph->input->steady / common;
    return true;
}

const char *parameter_type(const Parameter *parameter) {
    static const char *const names[] = {[SCALAR_INT] = "int", [SCALAR_FLOAT] = "float", [SCALAR_DOUBLE] = "double"};
    return parameter->boolean ? "boolean" : names[parameter->var->type];
}

bool parameter_has_default(const Parameter *parameter) {
    return parameter->preset || parameter->var->length;
}

double parameter_default(const Parameter *parameter, int index) {
    const Var *var = parameter->var;
    return !var->length ? parameter->value : var->values ? var->values[index] : 0;
}

static void add_set_case(GString *cases, const Parameter *parameter, guint number, const char *library) {
    const Var *var = parameter->var;
    const char *type = parameter->boolean ? "bool" : var->type == SCALAR_INT ? "int32_t" : parameter_type(parameter);
    g_string_append_printf(cases,
                           "    case %u: {\n        %s typed[%d];\n        for (int i = 0; i < %d; i++)\n"
                           "            typed[i] = (%s)values[i];\n        %s_set_%s(memory, %styped);\n"
                           "        return %s_refusal(memory);\n    }\n",
                           number, type, var_cells(var), var_cells(var), type, library, parameter->name,
                           var->length ? "" : "*", library);
}

const char *module_source(Compilation *compilation, const Plan *plan, const char *stem, const char *symbol,
                          const char *description) {
    Arena *arena = compilation->arena;
    const Library *library = emit_library(arena, compilation->diags, plan, stem);
    if (!library)
        return NULL;
    const GPtrArray *parameters = plan->program->parameters;
    GString *cases = arena_string(arena);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        if (parameter->live)
            add_set_case(cases, parameter, i, library->name);
    }
    int64_t gives, takes;
    const TemplateField fields[] = {
        {"LIBRARY", library->name},
        {"SYMBOL", symbol},
        {"DESCRIPTION", description ? c_string(arena, description) : "NULL"},
        {"HAS_INPUT", plan->written->input ? "1" : "0"},
        {"MAX_OUTPUT",
         module_rate(plan, &gives, &takes) ? arena_printf(arena, "%s_max_output", library->name) : "NULL"},
        {"SET_CASES", cases->str},
        {"PARAMETER_CELLS", arena_printf(arena, "%d", parameter_cell(plan->program, parameters->len))},
    };
    return arena_printf(arena, "%s%s\n%s\n%s", library->source, embedded_file("cpu_needs.h")->data,
                        embedded_file("module.h")->data, template_fill(arena, "module.c.in", fields));
}
