/* request.c: the few steps that several commands share. */
#include "cli/request.h"

#include "base/files.h"

void show_diagnostics(Diags *diags) {
    fputs(diags->text->str, stderr);
    g_string_truncate(diags->text, 0);
}

const char *const *program_arguments(const Request *request) {
    const char *path = request->compile.c.sources->pdata[0];
    const guint count = g_strv_length(request->arguments);
    const char **arguments = NEW_ARRAY(request->arena, const char *, count + 2);
    arguments[0] = arena_printf(request->arena, "%.*s", (int)(strlen(path) - strlen(".c")), path);
    for (guint i = 0; i < count; i++)
        arguments[i + 1] = request->arguments[i];
    return arguments;
}

const char *const *trial_arguments(const Request *request) {
    return request->simulation.profile ? program_arguments(request) : NULL;
}

int usage_error(Diags *diags, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    diag_error(diags, (Loc){0}, "%s", message);
    return WEIR_EXIT_USAGE;
}

int failure_status(const Compilation *compilation) {
    return compilation->misused ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILURE;
}

bool outputs_spare_sources(const Request *request, const Compilation *compilation) {
    const char *output = request->host.output, *stats = request->host.stats;
    return (!output || compilation_spares(compilation, output)) && (!stats || compilation_spares(compilation, stats));
}

bool write_stats(const Request *request, json_t *figures) {
    char *json = arena_adopt(request->arena, json_dumps(figures, JSON_INDENT(2) | JSON_REAL_PRECISION(10)), free);
    json_decref(figures);
    const char *text = arena_printf(request->arena, "%s\n", json);
    if (file_same(request->host.stats, "/dev/stdout"))
        return fputs(text, stdout) != EOF; /* opening it again would empty it */
    fflush(stdout);                        /* it may be the same pipe */
    return file_write(request->diags, request->host.stats, text, strlen(text), FILE_MODE_DATA);
}

json_t *plan_figures(const Plan *plan) {
    /* A figure that is not finite has no JSON number, and becomes null. */
    return json_pack("{s:{s:o?,s:o?}}", "flops_per_output", "before", json_real(plan->flops_written), "after",
                     json_real(plan->flops_planned));
}
