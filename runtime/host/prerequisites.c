/* prerequisites.c: check that this CPU has the program's instructions, and that each open parameter has a value. */
#include "host/prerequisites.h"

#include "cpu_check.h"
#include "host/report.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool is_named(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

int host_check_cpu(const weir_program *program) {
    char lacking[WEIR_LACKING_BYTES];
    if (!weir_cpu_lacks(program->cpu_features, lacking))
        return WEIR_EXIT_OK;
    return host_error("%s was built for a CPU with %swhich this one lacks; build it again here, or with another --cpu",
                      program->name, lacking);
}

/* Returns what the value should have been, or NULL if it is sound. */
static const char *parse_value(const char *text, weir_part_kind kind, double *value) {
    if (kind == WEIR_PART_BOOLEAN) {
        *value = strcmp(text, "true") == 0;
        return *value > 0 || strcmp(text, "false") == 0 ? NULL : "true or false";
    }
    bool number = host_parse_number(text, value);
    if (kind == WEIR_PART_INT)
        return number && host_is_whole(*value, INT32_MIN, INT32_MAX) ? NULL : "a whole number that fits an int";
    return number && (kind == WEIR_PART_DOUBLE || fabs(*value) <= FLT_MAX) ? NULL : "a finite number";
}

static int bind(const weir_program *program, const char *setting, double *values) {
    size_t length = strcspn(setting, "=");
    for (int i = 0; i < program->parameter_count; i++) {
        const weir_parameter *parameter = &program->parameters[i];
        if (!is_named(setting, length, parameter->name))
            continue;
        const char *wanted = parse_value(setting + length + (setting[length] == '='), parameter->kind, &values[i]);
        return wanted ? host_usage_error("--set %s: '%s' must be %s", setting, parameter->name, wanted) : WEIR_EXIT_OK;
    }
    return host_usage_error("--set %s: %s has no parameter '%.*s' that is open until run time", setting, program->name,
                            (int)length, setting);
}

int host_bind_parameters(const weir_program *program, const weir_host_options *options, double *values) {
    for (int i = 0; i < program->parameter_count; i++)
        values[i] = NAN;
    for (int i = 0; i < options->setting_count; i++)
        if (bind(program, options->settings[i], values))
            return WEIR_EXIT_USAGE;
    int status = WEIR_EXIT_OK;
    for (int i = 0; i < program->parameter_count; i++) {
        const char *name = program->parameters[i].name;
        if (isnan(values[i]))
            status = host_usage_error("the parameter '%s' has no value; give --set %s=VALUE", name, name);
    }
    return status;
}
