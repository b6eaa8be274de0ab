/* explore.c: `weir explore`. Each program of a set is read as a request of its own. */
#include "cli/request.h"

#include "network.h"

/* What is about the search, and not about one program, may be given with any of them. */
static void share_options(Request *to, const Request *from) {
    to->search = from->search;
    to->simulation = from->simulation;
    to->host.output = from->host.output;
    to->host.threads = from->host.threads;
    to->compile.machine = from->compile.machine;
    to->compile.frozen = from->compile.frozen;
    to->compile.without = from->compile.without;
}

/* Request; or NULL, having reported why. */
static GPtrArray *read_set(Request *first) {
    GPtrArray *requests = arena_list(first->arena);
    g_ptr_array_add(requests, first);
    for (Request *last = first; last->next_program && !last->help; last = requests->pdata[requests->len - 1]) {
        Request *request = CLONE(first->arena, Request, &((Request){first->arena, .diags = first->diags}));
        share_options(request, last);
        if (!request_parse(request, &explore_command, last->next_program))
            return NULL;
        g_ptr_array_add(requests, request);
    }
    EACH_IN(Request, request, requests)
        share_options(request, requests->pdata[requests->len - 1]);
    return requests;
}

static SubjectOptions subject_of(const Request *request) {
    SubjectOptions subject = {request->compile, request->compile.load.path ? NULL : program_arguments(request),
                              request->host};
    subject.host.output = NULL;
    subject.host.limit = request->host.limited ? request->host.limit : DEFAULT_MACHINE_OUTPUTS;
    return subject;
}

static int check_options(const Request *request, guint programs) {
    const SearchOptions *search = &request->search;
    if (!search->patterns && (search->pattern_size || search->has_no_classes))
        return usage_error(request->diags, "--pattern-size and --no-classes have a use only with --patterns");
    if (search->patterns && (search->trials || search->only_prunes || search->most_luts || search->most_brams ||
                             request->simulation.max_cycles))
        return usage_error(request->diags,
                           "--patterns makes no search, so --trials, --prune-only and limits have no use");
    if (search->patterns && !(request->host.output && g_str_has_suffix(request->host.output, ".json")))
        return usage_error(request->diags, "--patterns needs -o FILE.json, the machine file to write");
    if (!request->host.output)
        return usage_error(request->diags, "'weir explore' needs -o DIR, the folder for its results");
    if (request->search.only_prunes && !request->compile.machine)
        return usage_error(request->diags, "--prune-only needs --target, the machine to prune");
    if ((search->patterns || search->only_prunes) && request->compile.machine &&
        target_is_mesh(request->arena, request->compile.machine))
        return usage_error(request->diags, "--%s is for one core, and not for a mesh",
                           search->patterns ? "patterns" : "prune-only");
    if (request->compile.frozen && programs > 1)
        return usage_error(request->diags, "--frozen makes a core for one program, and cannot go with --and");
    return WEIR_EXIT_OK;
}

static int explore_set(Request *request) {
    const GPtrArray *requests = read_set(request);
    if (!requests)
        return WEIR_EXIT_USAGE;
    if (((Request *)requests->pdata[requests->len - 1])->help)
        return WEIR_EXIT_OK;
    const int status = check_options(request, requests->len);
    if (status != WEIR_EXIT_OK)
        return status;
    ExploreOptions options = {
        request->search, request->host.output, arena_array(request->arena, sizeof(SubjectOptions)),
        request->host.threads ? request->host.threads : weir_host_cores(), request->simulation.profile};
    options.search.most_cycles = (double)request->simulation.max_cycles;
    EACH_IN(Request, program, requests) {
        const SubjectOptions subject = subject_of(program);
        if (program->host.limited && !program->host.limit)
            return usage_error(request->diags, "with -n 0 there is nothing to run");
        g_array_append_val(options.subjects, subject);
    }
    return explore(request->arena, request->diags, &options);
}

const Command explore_command = {
    .name = "explore",
    .operands = "PROGRAM... -o DIR [-- ARGUMENT...] [--and PROGRAM...]",
    .summary = "design machines for a program, and show how they trade speed against area",
    .examples = "  weir explore main.c crc.c -o cores --budget 120 --max-luts 2500 -- input.bin\n"
                "  weir explore fir.str -i speech.wav -n 2000 --and crc.c -o cores\n"
                "  weir explore sha.c --target wide --prune-only -o pruned\n"
                "  weir explore radar.str -i antennas.cf32 --target mesh4x4 -o meshes\n",
    .host_options = (const char *const[]){"limit", "input", "in-format", "rate", "channels", "in-channels", NULL},
    .carry_out = explore_set,
};
