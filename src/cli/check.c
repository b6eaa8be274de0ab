/* check.c: `weir check` builds three versions of a program, runs them on one input and has them judged. */
#include "cli/request.h"

#include "base/files.h"
#include "check/judge.h"
#include "driver/loaded.h"

enum { DEFAULT_OUTPUTS = 100000 };

static Compilation *compilation_of(const Request *request, Version version) {
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    Target *target = &compilation->options.target;
    if (version != VERSION_OPTIMISED) {
        target->optimise = target->linear = target->exact = false;
        target->memory_budget = 0;
        target->goal = COST_TIME;
        target->reference = version == VERSION_REFERENCE;
    }
    return compilation;
}

/* Returns the compilation that failed, if one did. */
static const Compilation *load_versions(const Request *request, const weir_program **programs) {
    for (Version version = 0; version < VERSION_COUNT; version++) {
        Compilation *compilation = compilation_of(request, version);
        programs[version] = compile_and_load(compilation);
        if (!programs[version] || !outputs_spare_sources(request, compilation))
            return compilation;
    }
    return NULL;
}

static int check_inputs(const Request *request, const weir_program *program) {
    const weir_host_options *host = &request->host;
    if (host->input && (program->input_count == 0 || program->inputs[0].role != WEIR_PORT_TOP))
        return usage_error(request->diags, "%s takes no input, so -i has no use", program->name);
    for (int i = 0; i < program->input_count && host->stats; i++) {
        const char *path = program->inputs[i].role == WEIR_PORT_TOP ? host->input : program->inputs[i].path;
        if (path && file_same(path, host->stats)) {
            diag_error(request->diags, (Loc){0}, "the output '%s' is also the input '%s'", host->stats, path);
            return WEIR_EXIT_FAILURE;
        }
    }
    return WEIR_EXIT_OK;
}

static bool record_versions(const Request *request, const weir_program *const *programs, Recording **recordings) {
    const weir_program *written = programs[VERSION_WRITTEN];
    GPtrArray *feeds = arena_list(request->arena);
    bool good = true;
    for (int i = 0; i < written->input_count && good; i++) {
        Feed *feed = feed_open(request->arena, request->diags, &written->inputs[i], &request->host);
        good = feed != NULL;
        if (good)
            g_ptr_array_add(feeds, feed);
    }
    uint64_t limit = request->host.limited ? request->host.limit : DEFAULT_OUTPUTS;
    for (Version version = 0; version < VERSION_COUNT && good; version++) {
        recordings[version] = record_program(request->arena, request->diags, programs[version], feeds, limit);
        good = recordings[version] != NULL;
    }
    EACH_IN(Feed, feed, feeds)
        good = feed_close(feed) && good;
    return good;
}

static int check(Request *request) {
    const weir_program *programs[VERSION_COUNT];
    const Compilation *failed = load_versions(request, programs);
    if (failed)
        return failure_status(failed);
    int status = check_inputs(request, programs[VERSION_WRITTEN]);
    if (status != WEIR_EXIT_OK)
        return status;
    Recording *recordings[VERSION_COUNT];
    if (!record_versions(request, programs, recordings))
        return WEIR_EXIT_FAILURE;
    Verdict verdict = judge_recordings(request->arena, recordings, request->compile.target.exact);
    fputs(verdict.report, stdout);
    if (request->host.stats && !write_stats(request, json_pack("{s:f}", "snr_db", verdict.snr_db)))
        return WEIR_EXIT_FAILURE;
    return verdict.passed ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

const Command check_command = {
    .name = "check",
    .operands = "PROGRAM.str",
    .summary = "compare the optimised program with the program as written",
    .examples = "  weir check low_pass.str\n"
                "  weir check radio.str -i capture.cu8 -n 1000000 --stats figures.json\n",
    .host_options =
        (const char *const[]){"limit", "input", "in-format", "rate", "channels", "in-channels", "stats", NULL},
    .carry_out = check,
};
