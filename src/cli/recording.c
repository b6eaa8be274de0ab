/* recording.c: runs of a stream program on a test input, whose outputs are kept and not written. */
#include "cli/request.h"

#include "base/files.h"
#include "check/judge.h"

enum { DEFAULT_OUTPUTS = 100000 };

int check_inputs(const Request *request, const weir_program *program) {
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

bool close_feeds(const GPtrArray *feeds) {
    bool good = true;
    EACH_IN(Feed, feed, feeds)
        good = feed_close(feed) && good;
    return good;
}

const GPtrArray *open_feeds(const Request *request, const weir_program *program) {
    GPtrArray *feeds = arena_list(request->arena);
    for (int i = 0; i < program->input_count; i++) {
        Feed *feed = feed_open(request->arena, request->diags, &program->inputs[i], &request->host);
        if (!feed) {
            close_feeds(feeds);
            return NULL;
        }
        g_ptr_array_add(feeds, feed);
    }
    return feeds;
}

bool record_programs(const Request *request, const weir_program *const *programs, int count, Recording **recordings) {
    const GPtrArray *feeds = open_feeds(request, programs[MIN(count - 1, VERSION_WRITTEN)]);
    if (!feeds)
        return false;
    bool good = true;
    uint64_t limit = request->host.limited      ? request->host.limit
                     : request->compile.machine ? DEFAULT_MACHINE_OUTPUTS
                                                : DEFAULT_OUTPUTS;
    for (int version = 0; version < count && good; version++) {
        recordings[version] = record_program(request->arena, request->diags, programs[version], feeds, limit);
        good = recordings[version] != NULL;
    }
    return close_feeds(feeds) && good;
}
