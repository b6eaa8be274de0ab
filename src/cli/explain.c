/* explain.c: `weir explain` plans a program as `weir build` would, and says what came of it. */
#include "cli/machine.h"

#include "base/files.h"
#include "check/timing.h"
#include "driver/cpu.h"
#include "driver/loaded.h"
#include "emit/emit.h"
#include "report/explain.h"
#include "report/mesh.h"

static int dump(Compilation *compilation) {
    const Program *program = compile_to_program(compilation);
    if (!program)
        return failure_status(compilation);
    GString *text = arena_string(compilation->arena);
    if (program->setup)
        kernel_print(text, program->setup);
    stream_print(text, program->top, true);
    fputs(text->str, stdout);
    return WEIR_EXIT_OK;
}

static const char *describe(const Request *request, const Plan *plan) {
    if (request->dump_c)
        return emit_hosted(request->arena, plan);
    return request->dot ? explain_dot(request->arena, plan, "") : explain_text(request->arena, plan);
}

/* `report` may be NULL. */
static int write_figures(const Request *request, const Plan *plan, const Report *report) {
    if (!request->host.stats)
        return WEIR_EXIT_OK;
    json_t *figures = plan_figures(plan);
    if (report)
        report_figures(report, figures);
    return write_stats(request, figures) ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

/* ---- --html ---- */

/* The options that a run would need, or NULL if every parameter has a value. */
static const char *missing_settings(Arena *arena, const Program *program) {
    GString *text = arena_string(arena);
    EACH_IN(Parameter, parameter, program->parameters) {
        if (!parameter->preset)
            g_string_append_printf(text, " --set %s=VALUE", parameter->name);
    }
    return text->len ? text->str : NULL;
}

static bool outputs_spare(const Request *request, const char *input) {
    const char *const outputs[] = {request->html, request->host.stats};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs) && input; i++) {
        if (outputs[i] && file_same(outputs[i], g_str_equal(input, "-") ? "/dev/stdin" : input)) {
            diag_error(request->diags, (Loc){0}, "the output '%s' is also the input '%s'", outputs[i], input);
            return false;
        }
    }
    return true;
}

/* Neither file need exist yet. */
static bool is_same_place(const char *first, const char *second) {
    g_autofree char *one = g_canonicalize_filename(first, NULL), *other = g_canonicalize_filename(second, NULL);
    return g_str_equal(one, other) || file_same(first, second);
}

/* `plan` is NULL for a C program. */
static int check_page_files(const Request *request, const Compilation *compilation, const Plan *plan) {
    const char *stats = request->host.stats;
    if (plan && request->host.input && !plan->written->input)
        return usage_error(request->diags, "%s takes no input, so -i has no use", plan->program->top->name);
    if (stats && is_same_place(stats, request->html))
        return usage_error(request->diags, "--html and --stats name the same file, '%s'", stats);
    bool spared = compilation_spares(compilation, request->html) && outputs_spare(request, request->host.input);
    for (guint i = 0; plan && i < plan->inputs->len; i++) {
        const Stream *reader = ((Node *)plan->inputs->pdata[i])->stream;
        spared = spared && (!reader || outputs_spare(request, reader->path));
    }
    return spared ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

/* It compiles with the very options of `weir run`, and so shares that entry in the cache. */
static bool take_timing(const Request *request, const Plan *plan, Timing *timing) {
    Arena *arena = request->arena;
    const char *missing = missing_settings(arena, plan->program);
    Cpu cpu;
    if (cpu_find(arena, request->diags, request->compile.cpu, &cpu) != CPU_FOUND)
        return false;
    if (missing || cpu.foreign) {
        timing->remark = missing ? arena_printf(arena, "It was not timed: that needs%s.", missing)
                                 : arena_printf(arena, "It was not timed: this machine cannot run code for --cpu %s.",
                                                request->compile.cpu);
        return true;
    }
    Compilation *compilation = compilation_new(arena, request->diags, &request->compile);
    compilation->options.load.allow_open = compilation->options.load.allow_live = false;
    compilation->options.target.threads = 0;
    const weir_program *program = compile_and_load(compilation);
    return program && time_program(arena, request->diags, plan, program, &request->host, timing);
}

static int write_page(const Request *request, Compilation *compilation, const Plan *plan) {
    const int status = check_page_files(request, compilation, plan);
    if (status != WEIR_EXIT_OK)
        return status;
    /* What can be timed is a run, and in a run a live parameter keeps its value. */
    const bool freezes = plan->program->parameters->len && !missing_settings(request->arena, plan->program);
    if (freezes) {
        compilation->options.load.allow_live = false;
        plan = compile_to_plan(compilation);
    }
    Timing timing = {.rate = request->host.rate};
    Program *fresh = plan && take_timing(request, plan, &timing) ? compile_to_program(compilation) : NULL;
    if (!fresh)
        return WEIR_EXIT_FAILURE;
    if (freezes)
        timing.remark =
            arena_printf(request->arena, "%s Live parameters are fixed at their --set, as in a run.", timing.remark);
    const Report *report = report_new(request->arena, request->diags, plan, fresh, timing);
    const char *page = report_page(report);
    if (!page || !file_write(request->diags, request->html, page, strlen(page), FILE_MODE_DATA))
        return WEIR_EXIT_FAILURE;
    return write_figures(request, plan, report);
}

/* ---- The command ---- */

static bool has_input_options(const weir_host_options *host) {
    return host->input || host->in_format || host->rate > 0 || host->channels || host->in_channels;
}

static int explain_for_machine(const Request *request) {
    Cross *cross = open_cross(request);
    if (!cross)
        return WEIR_EXIT_FAILURE;
    const int status = request->html ? check_page_files(request, cross->compilation, cross->plan) : WEIR_EXIT_OK;
    if (status != WEIR_EXIT_OK)
        return status;
    if (!request->dot && !request->dump_c)
        return cross->spread ? explain_on_mesh(request, cross) : explain_on_machine(request, cross);
    if (!outputs_spare_sources(request, cross->compilation))
        return WEIR_EXIT_FAILURE;
    const char *tiles = request->dot && cross->spread ? mesh_dot_cluster(request->arena, &cross->spread->mapping) : "";
    fputs(request->dump_c ? cross_c_text(cross) : explain_dot(request->arena, cross->plan, tiles), stdout);
    return write_figures(request, cross->plan, NULL);
}

static int explain_native_c(const Request *request) {
    if (request->dump)
        return usage_error(request->diags, "--dump takes a C program only for a machine, such as --target tta");
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    const int status = request->html ? check_page_files(request, compilation, NULL) : WEIR_EXIT_OK;
    return status == WEIR_EXIT_OK ? explain_loops(request, compilation) : status;
}

static int explain(Request *request) {
    if (request->dot + request->dump + request->dump_c + (request->html != NULL) > 1)
        return usage_error(request->diags, "choose one of --html, --dot, --dump and --dump-c");
    if (request->dump && request->host.stats)
        return usage_error(request->diags, "--dump stops before there are any figures for --stats");
    if (request->compile.machine)
        return explain_for_machine(request);
    if (!request->compile.load.path)
        return explain_native_c(request);
    if (!request->html && has_input_options(&request->host))
        return usage_error(request->diags, "-i, --rate and the other input options have a use only with --html");
    if (request->host.limited)
        return usage_error(request->diags, "-n has a use here only with a machine, such as --target tta");
    request->compile.load.allow_open = true;
    request->compile.load.allow_live = !request->dump_c;
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    if (request->dump)
        return dump(compilation);
    const Plan *plan = compile_to_plan(compilation);
    if (!plan || !outputs_spare_sources(request, compilation))
        return failure_status(compilation);
    if (request->html)
        return write_page(request, compilation, plan);
    fputs(describe(request, plan), stdout);
    return write_figures(request, plan, NULL);
}

const Command explain_command = {
    .name = "explain",
    .operands = "PROGRAM...",
    .summary = "show what was optimised and why not more, and where a machine's cycles go",
    .examples = "  weir explain radio.str --cpu avx2\n"
                "  weir explain radio.str --html radio.html --rate 2.4M\n"
                "  weir explain radio.str --dot | dot -Tsvg > radio.svg\n"
                "  weir explain trace.c --profile --html trace.html -- scene.txt\n"
                "  weir explain crc.c --target tta --html crc.html\n"
                "  weir explain radar.str --target mesh4x4 --html radar.html\n",
    .host_options =
        (const char *const[]){"limit", "input", "in-format", "rate", "channels", "in-channels", "stats", NULL},
    .carry_out = explain,
};
