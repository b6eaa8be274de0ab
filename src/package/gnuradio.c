/* gnuradio.c: a program as a GNU Radio out-of-tree module. The block is templates/gnuradio_block.h.in; this file
 * writes what depends on the program's items, rates and parameters. */
#include "package/parts.h"

#include "driver/cpu.h"
#include "emit/unit.h"

#include <inttypes.h>

/* What GRC gives every block, and what its templates' language keeps for itself. */
#define GRC_RESERVED " affinity alias comment id maxoutbuf minoutbuf context loop UNDEFINED STOP_RENDERING no_quotes "

typedef struct {
    GString *table, *arguments, *values, *methods; /* C++ */
    GString *keywords, *bindings;                  /* pybind11 */
    GString *fields, *grc_arguments, *callbacks;   /* GRC */
    bool any_live;
} ParameterTexts;

static const char *cpp_type(const Parameter *parameter) {
    return parameter->var->length ? "const std::vector<double> &" : parameter->boolean ? "bool " : "double ";
}

static const char *grc_type(const Parameter *parameter) {
    if (parameter->var->length)
        return parameter->var->type == SCALAR_INT ? "int_vector" : "real_vector";
    return parameter->boolean ? "bool" : parameter->var->type == SCALAR_INT ? "int" : "real";
}

/* The numbers of a preset, between commas, in a way that Python and C++ both read. */
static const char *preset_numbers(Arena *arena, const Parameter *parameter) {
    GString *numbers = arena_string(arena);
    for (int i = 0; i < var_cells(parameter->var); i++) {
        g_string_append_printf(numbers, "%s%s", i ? ", " : "",
                               c_number(arena, parameter->var->type, parameter_default(parameter, i)));
        g_string_truncate(numbers, numbers->len - g_str_has_suffix(numbers->str, "F"));
    }
    g_string_replace(numbers, "INT32_MIN", "-2147483648", 0);
    return numbers->str;
}

static const char *cpp_default(Arena *arena, const Parameter *parameter) {
    if (!parameter_has_default(parameter))
        return "";
    return arena_printf(arena,
                        parameter->var->length ? " = std::vector<double>{%s}"
                        : parameter->boolean   ? " = bool(%s)"
                                               : " = %s",
                        preset_numbers(arena, parameter));
}

/* With no preset the field starts empty, and GRC asks for a value. */
static const char *grc_default(Arena *arena, const Parameter *parameter) {
    if (!parameter_has_default(parameter))
        return "";
    if (parameter->boolean && !parameter->var->length)
        return parameter->value != 0 ? "True" : "False";
    return arena_printf(arena, parameter->var->length ? "[%s]" : "%s", preset_numbers(arena, parameter));
}

static void add_live(ParameterTexts *texts, const Parameter *parameter, guint index, const char *field) {
    const char *name = parameter->name, *type = cpp_type(parameter);
    texts->any_live = true;
    g_string_append_printf(texts->methods, "    void set_%s(%svalue) { change({{%u, numbers(value)}}); }\n", name, type,
                           index);
    g_string_append_printf(texts->bindings,
                           "\n        .def(\"set_%s\", &block::set_%s, py::arg(\"value\"), unlocked())", name, name);
    g_string_append_printf(texts->callbacks, "%s\"set_%s(${%s})\"", texts->callbacks->len ? ", " : "", name, field);
}

static void add_parameter(Arena *arena, ParameterTexts *texts, const Parameter *parameter, guint index) {
    const char *name = parameter->name, *comma = index ? ", " : "", *field = python_name(arena, name, GRC_RESERVED);
    const char *argument = arena_printf(arena, "%s_value", name);
    g_string_append_printf(texts->table, "\n            {\"%s\", kind::%s_, %d, %s},", name, parameter_type(parameter),
                           var_cells(parameter->var), parameter->live ? "true" : "false");
    g_string_append_printf(texts->arguments, "%s%s%s", comma, cpp_type(parameter), argument);
    g_string_append_printf(texts->values, "%snumbers(%s)", comma, argument);
    g_string_append_printf(texts->keywords, ", py::arg(\"%s\")%s", python_name(arena, name, ""),
                           cpp_default(arena, parameter));
    g_string_append_printf(texts->fields, "\n- id: \"%s\"\n  label: \"%s\"\n  dtype: %s\n  default: \"%s\"", field,
                           name, grc_type(parameter), grc_default(arena, parameter));
    g_string_append_printf(texts->grc_arguments, "%s${%s}", comma, field);
    if (parameter->live)
        add_live(texts, parameter, index, field);
}

static ParameterTexts parameter_texts(Arena *arena, const GPtrArray *parameters) {
    ParameterTexts texts = {
        arena_string(arena), arena_string(arena), arena_string(arena), arena_string(arena), arena_string(arena),
        arena_string(arena), arena_string(arena), arena_string(arena), arena_string(arena), false};
    for (guint i = 0; i < parameters->len; i++)
        add_parameter(arena, &texts, parameters->pdata[i], i);
    return texts;
}

static const char *grc_port(Arena *arena, const ItemType *type) {
    static const char *const dtypes[] = {[SCALAR_INT] = "int", [SCALAR_FLOAT] = "float", [SCALAR_DOUBLE] = "f64"};
    bool complex = type->kind == ITEM_COMPLEX;
    return !type->width
               ? ""
               : arena_printf(arena, "\n- domain: stream\n  dtype: %s\n  vlen: %d",
                              complex ? "complex" : dtypes[type->cell], complex ? type->width / 2 : type->width);
}

static const char *grc_inputs(Arena *arena, const ItemType *type, bool any_live) {
    const char *messages = any_live ? "\n- domain: message\n  id: set\n  optional: true" : "";
    return type->width || any_live ? arena_printf(arena, "%s%s", grc_port(arena, type), messages) : " []";
}

static const char *item_bytes(Arena *arena, const ItemType *type) {
    return arena_printf(arena, "%d", type->width * scalar_bytes(type->cell));
}

static void add_templates(Compilation *compilation, GPtrArray *files, const Plan *plan, const char *name,
                          const Cpu *cpu) {
    Arena *arena = compilation->arena;
    const Stream *top = plan->program->top;
    ParameterTexts texts = parameter_texts(arena, plan->program->parameters);
    int64_t gives = 0, takes = 0;
    module_rate(plan, &gives, &takes);
    const TemplateField fields[] = {
        {"NAME", name},
        {"TOP", top->name},
        {"INPUT", top->input.name},
        {"OUTPUT", top->output.name},
        {"CPU_FLAGS", arena_adopt(arena, g_strjoinv(" ", (char **)cpu->flags), g_free)},
        {"INPUT_BYTES", item_bytes(arena, &top->input)},
        {"OUTPUT_BYTES", item_bytes(arena, &top->output)},
        {"GIVES", arena_printf(arena, "%" PRId64, gives)},
        {"TAKES", arena_printf(arena, "%" PRId64, takes)},
        {"TABLE", texts.table->str},
        {"ARGUMENTS", texts.arguments->str},
        {"VALUES", texts.values->str},
        {"METHODS", texts.methods->str},
        {"KEYWORDS", texts.keywords->str},
        {"BINDINGS", texts.bindings->str},
        {"FIELDS", texts.fields->len ? texts.fields->str : " []"},
        {"GRC_ARGUMENTS", texts.grc_arguments->str},
        {"CALLBACKS", texts.callbacks->str},
        {"INPUTS", grc_inputs(arena, &top->input, texts.any_live)},
        {"OUTPUTS", grc_port(arena, &top->output)},
    };
    const char *const paths[][2] = {{"gnuradio_block.h.in", arena_printf(arena, "include/gnuradio/%s/block.h", name)},
                                    {"gnuradio_binding.cc.in", "python/binding.cc"},
                                    {"gnuradio_block.yml.in", arena_printf(arena, "grc/%s.block.yml", name)},
                                    {"gnuradio_cmake.txt.in", "CMakeLists.txt"}};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        package_add_text(arena, files, paths[i][1], template_fill(arena, paths[i][0], fields));
}

GPtrArray *package_gnuradio(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const char *stem = c_identifier(arena, package_stem(compilation)), *name = arena_printf(arena, "weir_%s", stem);
    const Plan *plan = compile_to_plan(compilation);
    const char *source = plan ? module_source(compilation, plan, arena_printf(arena, "%s_stream", stem),
                                              arena_printf(arena, "%s_stream_module", name), NULL)
                              : NULL;
    Cpu cpu;
    if (!source || cpu_find(arena, compilation->diags, compilation->options.cpu, &cpu) != CPU_FOUND)
        return NULL;
    GPtrArray *files = arena_list(arena);
    const char *headers = arena_printf(arena, "include/gnuradio/%s", name);
    package_add_text(arena, files, "lib/stream.c", source);
    package_add_embedded(arena, files, headers, "module.h");
    package_add_embedded(arena, files, headers, "cpu_check.h");
    add_templates(compilation, files, plan, name, &cpu);
    return files;
}
