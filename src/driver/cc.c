/* cc.c: the C compiler's command lines. Every flag here must suit both clang and gcc. */
#include "driver/cc.h"

#include "base/embedded.h"
#include "base/files.h"
#include "base/process.h"

#include <string.h>

#define DEFAULT_COMPILER "clang-19"
#define HOST_LIBRARY "libweir_shipped_host.a"

enum { MAX_SHOWN_BYTES = 4000 };

/* How generated code is compiled, whatever it is linked into. */
static const char *const code_flags[] = {"-O2", "-fno-math-errno", "-w", NULL};

/* The system's linker starts sooner than lld. -nostdlib would save some 10 ms more, but without libm's symbol versions
 * the code would bind to its oldest and slowest functions. */
static const char *const shared_library_flags[] = {"-shared", "-fPIC", "-lm", NULL};
static const char *const executable_flags[] = {"-Wl,--as-needed", "-lsndfile", "-ljansson", "-pthread", "-lm", NULL};

static const char *command_text(void) {
    const char *text = g_getenv("WEIR_CC");
    return text && *text ? text : DEFAULT_COMPILER;
}

static void add_arguments(GPtrArray *command, const char *const *arguments) {
    for (; *arguments; arguments++)
        g_ptr_array_add(command, (char *)*arguments);
}

/* The compiler's path and any flags that the user gave it. Returns NULL, having reported why. */
static GPtrArray *find_compiler(Arena *arena, Diags *diags) {
    char **words;
    if (!g_shell_parse_argv(command_text(), NULL, &words, NULL)) {
        diag_error(diags, (Loc){0}, "WEIR_CC is not a command: %s", command_text());
        return NULL;
    }
    arena_adopt(arena, words, (GDestroyNotify)g_strfreev);
    char *path = arena_adopt(arena, g_find_program_in_path(words[0]), g_free);
    if (!path) {
        diag_error(diags, (Loc){0}, "cannot find the C compiler '%s'; install it, or name another in WEIR_CC",
                   words[0]);
        return NULL;
    }
    GPtrArray *command = arena_list(arena);
    g_ptr_array_add(command, path);
    add_arguments(command, (const char *const *)words + 1);
    return command;
}

const char *cc_identity(Arena *arena) {
    GPtrArray *command = find_compiler(arena, diags_new(arena));
    return command ? arena_printf(arena, "%s %s", command_text(), file_stamp(arena, command->pdata[0])) : "missing";
}

const char *cc_macros(Arena *arena, Diags *diags, const char *march) {
    GPtrArray *command = find_compiler(arena, diags);
    Workspace *workspace = command ? workspace_open(arena, diags) : NULL;
    if (!workspace)
        return NULL;
    const char *flag = arena_printf(arena, "-march=%s", march);
    add_arguments(command, (const char *const[]){flag, "-E", "-dM", "-x", "c", "/dev/null", NULL});
    const ProcessResult *result = workspace_run(workspace, command);
    workspace_close(workspace);
    if (!result)
        return NULL;
    return result->succeeded ? result->output : "";
}

static bool put_file(Diags *diags, const Workspace *workspace, const EmbeddedFile *file) {
    return file_write(diags, workspace_path(workspace, file->name), file->data, file->size, FILE_MODE_PRIVATE);
}

static bool add_input(Diags *diags, const Workspace *workspace, GPtrArray *command, const EmbeddedFile *file) {
    g_ptr_array_add(command, (char *)workspace_path(workspace, file->name));
    return put_file(diags, workspace, file);
}

/* Adds what Open MPI's wrapper says that it would add, when asked with `question`. */
static bool add_mpi_flags(Arena *arena, Diags *diags, const Workspace *workspace, GPtrArray *command,
                          const char *question) {
    GPtrArray *wrapper = arena_list(arena);
    const char *path = arena_adopt(arena, g_find_program_in_path("mpicc"), g_free);
    add_arguments(wrapper, (const char *const[]){path, question, NULL});
    const ProcessResult *result = path ? workspace_run(workspace, wrapper) : NULL;
    char **words;
    if (!result || !result->succeeded || !g_shell_parse_argv(result->output, NULL, &words, NULL)) {
        diag_error(diags, (Loc){0}, "--mpi needs Open MPI's 'mpicc'; on Debian, install libopenmpi-dev");
        return false;
    }
    add_arguments(command, arena_adopt(arena, words, (GDestroyNotify)g_strfreev));
    return true;
}

static bool add_mpi(Arena *arena, Diags *diags, const Workspace *workspace, GPtrArray *command) {
    for (const char *const *name = (const char *const[]){"network.h", "queue.h", "scalar.h", NULL}; *name; name++)
        if (!put_file(diags, workspace, embedded_file(*name)))
            return false;
    return add_mpi_flags(arena, diags, workspace, command, "--showme:compile") &&
           add_input(diags, workspace, command, embedded_file("mpi.c")) &&
           add_mpi_flags(arena, diags, workspace, command, "--showme:link");
}

static GBytes *build_in(Arena *arena, Diags *diags, const Workspace *workspace, GPtrArray *command, const char *source,
                        CcProduct product) {
    if (!add_input(diags, workspace, command, &(EmbeddedFile){"program.c", source, strlen(source)}))
        return NULL;
    if (product == CC_MPI_EXECUTABLE && !add_mpi(arena, diags, workspace, command))
        return NULL;
    if (product != CC_SHARED_LIBRARY && !add_input(diags, workspace, command, embedded_file(HOST_LIBRARY)))
        return NULL;
    const char *output = workspace_path(workspace, "program");
    add_arguments(command, product == CC_SHARED_LIBRARY ? shared_library_flags : executable_flags);
    add_arguments(command, (const char *const[]){"-o", output, NULL});
    const ProcessResult *result = workspace_run(workspace, command);
    if (!result)
        return NULL;
    if (result->succeeded)
        return file_read(arena, diags, output);
    const char *said = g_strchomp(arena_printf(arena, "%.*s", MAX_SHOWN_BYTES, result->output));
    diag_error(diags, (Loc){0}, "the C compiler '%s' failed on the generated code%s%s", command_text(),
               *said ? ":\n" : "", said);
    return NULL;
}

GBytes *cc_build(Arena *arena, Diags *diags, const char *source, const char *const *flags, CcProduct product) {
    GPtrArray *command = find_compiler(arena, diags);
    Workspace *workspace = command ? workspace_open(arena, diags) : NULL;
    if (!workspace)
        return NULL;
    add_arguments(command, code_flags);
    add_arguments(command, flags);
    GBytes *built = build_in(arena, diags, workspace, command, source, product);
    workspace_close(workspace);
    return built;
}
