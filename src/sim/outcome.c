/* outcome.c: telling the user why a run stopped. */
#include "sim/outcome.h"

#include "code/generated.h"

#include <string.h>

enum { MAX_QUOTED_FILE_BYTES = 64 << 20 };

/* NULL if there is no such text to quote. */
static char *read_source(const char *path) {
    char *text = NULL;
    gsize size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    g_autofree char *raw = text;
    return size > MAX_QUOTED_FILE_BYTES ? NULL : g_strdelimit(g_utf8_make_valid(raw, (gssize)size), "\r", ' ');
}

/* Of the first character that is not a space. */
static int first_column(const char *text, int line) {
    for (int i = 1; i < line && strchr(text, '\n'); i++)
        text = strchr(text, '\n') + 1;
    return (int)strspn(text, " \t") + 1;
}

SimOutcome sim_limit_outcome(Arena *arena, uint64_t cycles) {
    return (SimOutcome){
        .state = SIM_LIMIT,
        .cause = arena_printf(arena, "the program is still running after %" G_GUINT64_FORMAT " cycles", cycles)};
}

bool sim_report(Diags *diags, const SimOutcome *outcome) {
    if (!outcome->cause)
        return false;
    const SourceLine *line = outcome->line;
    g_autofree char *cause =
        outcome->within ? g_strdup_printf("%s, in '%s'", outcome->cause, outcome->within) : g_strdup(outcome->cause);
    g_autofree char *text = line && line->file && line->line > 0 && !line->in_library ? read_source(line->file) : NULL;
    if (text)
        diag_error(diags, (Loc){&(Source){line->file, text}, line->line, first_column(text, line->line)}, "%s", cause);
    else if (line_is_generated(line))
        diag_error(diags, (Loc){0}, "%s, in weir's run-time support", cause);
    else if (line && line->file)
        diag_error(diags, (Loc){0}, "%s:%d: %s", line->file, line->line, cause);
    else
        diag_error(diags, (Loc){0}, "%s", cause);
    return true;
}
