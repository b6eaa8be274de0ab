/* explain.c: `weir explain` plans a program as `weir build` would, and says what came of it. */
#include "cli/request.h"

#include "emit/emit.h"
#include "report/explain.h"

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
    return request->dot ? explain_dot(request->arena, plan) : explain_text(request->arena, plan);
}

static bool write_flops(const Request *request, const Plan *plan) {
    /* A figure that is not finite has no JSON number, and becomes null. */
    return write_stats(request, json_pack("{s:{s:o?,s:o?}}", "flops_per_output", "before",
                                          json_real(plan->flops_written), "after", json_real(plan->flops_planned)));
}

static int explain(Request *request) {
    if (request->dot + request->dump + request->dump_c > 1)
        return usage_error(request->diags, "choose one of --dot, --dump and --dump-c");
    if (request->dump && request->host.stats)
        return usage_error(request->diags, "--dump stops before there are any figures for --stats");
    request->compile.load.allow_open = true;
    request->compile.load.allow_live = !request->dump_c;
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    if (request->dump)
        return dump(compilation);
    const Plan *plan = compile_to_plan(compilation);
    if (!plan || !outputs_spare_sources(request, compilation))
        return failure_status(compilation);
    fputs(describe(request, plan), stdout);
    return !request->host.stats || write_flops(request, plan) ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

const Command explain_command = {
    .name = "explain",
    .operands = "PROGRAM.str",
    .summary = "show the graph and schedule, what was optimised, and why not more",
    .examples = "  weir explain radio.str --cpu avx2\n"
                "  weir explain radio.str --dot | dot -Tsvg > radio.svg\n",
    .host_options = (const char *const[]){"stats", NULL},
    .carry_out = explain,
};
