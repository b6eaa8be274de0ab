/* build.c: `weir build` makes something that works without weir. Parameters that --set leaves out stay open. */
#include "cli/request.h"

#include "base/files.h"
#include "emit/emit.h"

#include <errno.h>

static int build_executable(const Request *request, Compilation *compilation) {
    GBytes *executable = compile_to_binary(compilation, CC_EXECUTABLE);
    if (!executable || !outputs_spare_sources(request, compilation) ||
        !file_write(request->diags, request->host.output, g_bytes_get_data(executable, NULL),
                    g_bytes_get_size(executable), FILE_MODE_PROGRAM))
        return failure_status(compilation);
    return WEIR_EXIT_OK;
}

static const char *file_stem(Arena *arena, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    return arena_printf(arena, "%.*s", (int)(strrchr(name, '.') - name), name);
}

static bool make_folder(Diags *diags, const char *path) {
    if (g_mkdir_with_parents(path, FILE_MODE_PROGRAM) == 0)
        return true;
    diag_error(diags, (Loc){0}, "cannot make the folder '%s': %s", path, g_strerror(errno));
    return false;
}

static int build_library(const Request *request, Compilation *compilation) {
    Diags *diags = request->diags;
    const char *stem = file_stem(request->arena, request->compile.load.path), *folder = request->host.output;
    const char *header = arena_printf(request->arena, "%s/%s.h", folder, stem);
    const char *source = arena_printf(request->arena, "%s/%s.c", folder, stem);
    const Plan *plan = compile_to_plan(compilation);
    const Library *library = plan ? emit_library(request->arena, diags, plan, stem) : NULL;
    bool written = library && compilation_spares(compilation, header) && compilation_spares(compilation, source) &&
                   make_folder(diags, folder) &&
                   file_write(diags, header, library->header, strlen(library->header), FILE_MODE_DATA) &&
                   file_write(diags, source, library->source, strlen(library->source), FILE_MODE_DATA);
    return written ? WEIR_EXIT_OK : failure_status(compilation);
}

static int build(Request *request) {
    bool executable = !request->emit || g_str_equal(request->emit, "exe");
    if (!request->host.output || !*request->host.output)
        return usage_error(request->diags, "'weir build' needs -o and the %s to write",
                           executable ? "executable" : "folder");
    request->compile.load.allow_open = true;
    request->compile.load.allow_live = !executable;
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    return executable ? build_executable(request, compilation) : build_library(request, compilation);
}

const Command build_command = {
    .name = "build",
    .operands = "PROGRAM.str -o OUT",
    .summary = "make an executable or a C library from a program",
    .examples = "  weir build radio.str -o radio\n"
                "  weir build radio.str --emit c --cpu neon -o generated\n"
                "  weir build low_pass.str --emit c --scalar --memory 16K -o firmware\n",
    .host_options = (const char *const[]){NULL},
    .carry_out = build,
};
