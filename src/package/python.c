/* python.c: a program as a Python package: its machine code, a typed class, and the binding that `import weir` has. */
#include "package/parts.h"

#include "driver/cached.h"
#include "driver/cpu.h"
#include "emit/unit.h"
#include "report/explain.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

/* The machine code and __init__.py. */
#define MADE_TYPE "(ayay)"

static const char *module_name(const Compilation *compilation) {
    return python_name(compilation->arena, c_identifier(compilation->arena, package_stem(compilation)), "");
}

/* The sizes in the type's name, and then the numbers of a struct. */
static json_t *item_shape(const ItemType *type) {
    json_t *shape = json_array();
    int64_t numbers = type->kind == ITEM_COMPLEX ? type->width / 2 : type->width;
    for (const char *size = strchr(type->name, '['); size; size = strchr(size + 1, '[')) {
        int64_t length = g_ascii_strtoll(size + 1, NULL, 10);
        json_array_append_new(shape, json_integer(length));
        numbers /= length;
    }
    if (numbers > 1)
        json_array_append_new(shape, json_integer(numbers));
    return shape;
}

static json_t *describe_item(const ItemType *type) {
    static const char *const dtypes[] = {
        [SCALAR_INT] = "int32", [SCALAR_FLOAT] = "float32", [SCALAR_DOUBLE] = "float64"};
    if (!type->width)
        return json_null();
    return json_pack("{s:s,s:s,s:o}", "name", type->name, "dtype",
                     type->kind == ITEM_COMPLEX ? "complex64" : dtypes[type->cell], "shape", item_shape(type));
}

static json_t *preset_json(const Parameter *parameter, int index) {
    double number = parameter_default(parameter, index);
    if (parameter->var->type == SCALAR_INT)
        return parameter->boolean ? json_boolean(number != 0) : json_integer((json_int_t)number);
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *describe_preset(const Parameter *parameter) {
    if (!parameter->var->length)
        return parameter->preset ? preset_json(parameter, 0) : json_null();
    json_t *list = json_array();
    for (int i = 0; i < parameter->var->length; i++)
        json_array_append_new(list, preset_json(parameter, i));
    return list;
}

static json_t *describe_parameter(const Parameter *parameter) {
    return json_pack("{s:s,s:s,s:i,s:b,s:o}", "name", parameter->name, "type", parameter_type(parameter), "length",
                     parameter->var->length, "live", parameter->live, "preset", describe_preset(parameter));
}

/* What `Program` in _stream.py reads. */
static const char *describe(Arena *arena, const Plan *plan) {
    const Stream *top = plan->program->top;
    json_t *parameters = json_array();
    EACH_IN(Parameter, parameter, plan->program->parameters)
        json_array_append_new(parameters, describe_parameter(parameter));
    int64_t gives, takes;
    json_t *rate = module_rate(plan, &gives, &takes) ? json_pack("[I,I]", (json_int_t)gives, (json_int_t)takes) : NULL;
    g_autofree char *explanation = g_utf8_make_valid(explain_text(arena, plan), -1);
    json_t *description =
        json_pack("{s:s,s:o,s:o,s:o?,s:o,s:s}", "name", top->name, "input", describe_item(&top->input), "output",
                  describe_item(&top->output), "rate", rate, "parameters", parameters, "explanation", explanation);
    const char *text = arena_adopt(arena, json_dumps(description, JSON_ENSURE_ASCII), free);
    json_decref(description);
    return text;
}

static const char *type_hint(const Parameter *parameter) {
    if (parameter->var->length)
        return "ArrayLike";
    return parameter->boolean ? "bool" : parameter->var->type == SCALAR_INT ? "int" : "float";
}

static const char *write_class(const Compilation *compilation, const Program *program) {
    /* The members of Stream, which a parameter does not hide. */
    static const char members[] =
        " explain fresh generate input max_output output parameters process_some rate reset set ";
    Arena *arena = compilation->arena;
    GString *attributes = arena_string(arena), *arguments = arena_string(arena), *values = arena_string(arena);
    EACH_IN(Parameter, parameter, program->parameters) {
        const char *name = python_name(arena, parameter->name, " super _PROGRAM "), *hint = type_hint(parameter);
        if (python_name(arena, parameter->name, members) == parameter->name)
            g_string_append_printf(attributes, "    %s: %s\n", name, hint);
        g_string_append_printf(arguments, "%s, %s: %s%s", arguments->len ? "" : ", *", name, hint,
                               parameter_has_default(parameter) ? " | None = None" : "");
        g_string_append_printf(values, "%s\"%s\": %s", values->len ? ", " : "", parameter->name, name);
    }
    const TemplateField fields[] = {
        {"NAME", module_name(compilation)},
        {"TOP", program->top->name},
        {"INPUT", program->top->input.name},
        {"OUTPUT", program->top->output.name},
        {"ATTRIBUTES", attributes->len ? arena_printf(arena, "\n%s", attributes->str) : ""},
        {"ARGUMENTS", arguments->str},
        {"VALUES", values->str},
    };
    return template_fill(arena, "python_module.py.in", fields);
}

static GBytes *make(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const Plan *plan = compile_to_plan(compilation);
    const char *source =
        plan ? module_source(compilation, plan, "program", "weir_python_module", describe(arena, plan)) : NULL;
    Cpu cpu;
    if (!source || cpu_find(arena, compilation->diags, compilation->options.cpu, &cpu) != CPU_FOUND)
        return NULL;
    if (cpu.foreign) {
        diag_error(compilation->diags, (Loc){0},
                   "this machine cannot make machine code for '%s'; build the module there", compilation->options.cpu);
        compilation->misused = true;
        return NULL;
    }
    const char *const flags[] = {"-fvisibility=hidden", cpu.flags[0], cpu.flags[1], NULL};
    GBytes *code = cc_build(arena, compilation->diags, source, flags, CC_SHARED_LIBRARY);
    if (!code)
        return NULL;
    g_autoptr(GVariant) made =
        g_variant_ref_sink(g_variant_new("(@ay^ay)", g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, code, TRUE),
                                         write_class(compilation, plan->program)));
    return arena_adopt(arena, g_variant_get_data_as_bytes(made), (GDestroyNotify)g_bytes_unref);
}

GPtrArray *package_python(Compilation *compilation) {
    static const char *const binding[] = {"_binding.abi3.so", "_binding.pyi", "_stream.py", "py.typed"};
    Arena *arena = compilation->arena;
    GBytes *bytes = compile_cached(compilation, "python", make);
    if (!bytes)
        return NULL;
    g_autoptr(GVariant) made = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(MADE_TYPE), bytes, FALSE));
    g_autoptr(GVariant) code = NULL;
    const char *class_text, *folder = module_name(compilation);
    g_variant_get(made, "(@ay^&ay)", &code, &class_text);
    GPtrArray *files = arena_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(binding); i++)
        package_add_embedded(arena, files, folder, binding[i]);
    package_add(arena, files, arena_printf(arena, "%s/_program.so", folder), g_variant_get_data(code),
                g_variant_get_size(code));
    package_add_text(arena, files, arena_printf(arena, "%s/__init__.py", folder), class_text);
    return files;
}
