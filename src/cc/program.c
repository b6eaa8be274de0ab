/* program.c: builds C files as `weir cc` would, after a trial run with clang's own counters if that is asked for. */
#include "cc/program.h"

#include "base/files.h"
#include "cc/drop_in.h"
#include "ir/clang.h"

#include <string.h>

#define PROFILE_TOOL "llvm-profdata-19"

static bool build(const Compilation *compilation, const char *flag, DropInOptions options) {
    Arena *arena = compilation->arena;
    const CSources *c = &compilation->options.c;
    GPtrArray *words = arena_list(arena);
    add_words(words, compilation->options.target.optimise ? "-O2" : "-O0", flag, NULL);
    g_ptr_array_extend(words, c->flags, NULL, NULL);
    /* The compiler would take these for an option, and for a file of options. */
    EACH_IN(char, path, c->sources)
        g_ptr_array_add(words, strchr("-@", *path) ? arena_printf(arena, "./%s", path) : path);
    g_ptr_array_extend(words, c->libraries, NULL, NULL);
    add_words(words, "-lm", "-o", workspace_path(options.workspace, "program"), NULL);
    if (drop_in_run(arena, compilation->diags, words, options) == 0)
        return true;
    if (!compilation->diags->errors && !interrupt_is_pending())
        diag_error(compilation->diags, (Loc){0}, "the C compiler '" CLANG "' failed");
    return false;
}

/* Returns the flag that compiles with the counts; or NULL, having reported why. */
static const char *take_profile(const Compilation *compilation, const Workspace *workspace, const char *const *trial) {
    Arena *arena = compilation->arena;
    const char *counts = workspace_path(workspace, "counts"), *profile = workspace_path(workspace, "profile");
    if (!require_program(compilation->diags, PROFILE_TOOL, "llvm-19") ||
        !build(compilation, arena_printf(arena, "-fprofile-generate=%s", counts),
               (DropInOptions){.workspace = workspace}))
        return NULL;
    GPtrArray *run = arena_list(arena), *merge = arena_list(arena);
    add_words(run, workspace_path(workspace, "program"), NULL);
    while (*++trial)
        add_words(run, *trial, NULL);
    g_unsetenv("LLVM_PROFILE_FILE");
    workspace_call(workspace, run, "/dev/null", NULL);
    if (compilation->diags->errors || interrupt_is_pending())
        return NULL;
    add_words(merge, PROFILE_TOOL, "merge", "-o", profile, counts, NULL);
    const ProcessResult *result = workspace_run(workspace, merge);
    if (result && !result->succeeded)
        diag_error(compilation->diags, (Loc){0}, "the run for --profile left no counts:\n%s", result->output);
    return result && result->succeeded ? arena_printf(arena, "-fprofile-use=%s", profile) : NULL;
}

GBytes *c_program_build(Compilation *compilation, const char *const *trial, LoopAccount *account) {
    Arena *arena = compilation->arena;
    EACH_IN(char, path, compilation->options.c.sources)
        g_ptr_array_add(compilation->dependencies, CLONE(arena, Dependency, &((Dependency){path, NULL})));
    Workspace *workspace = workspace_open(arena, compilation->diags);
    if (!workspace)
        return NULL;
    const char *flag = trial ? take_profile(compilation, workspace, trial) : NULL;
    const bool is_built =
        (flag || !trial) && build(compilation, flag, (DropInOptions){.workspace = workspace, .account = account});
    GBytes *built = is_built ? file_read(arena, compilation->diags, workspace_path(workspace, "program")) : NULL;
    workspace_close(workspace);
    return built;
}
