/* verilator.c: runs Verilator and g++. The model is one translation unit, since most of the time would go on reading
 * Verilator's headers; and Verilator's own library, which is the same for every machine, is cached apart. */
#include "driver/verilator.h"

#include "base/cache.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/process.h"
#include "driver/cached.h"
#include "driver/loaded.h"
#include "ir/clang.h"
#include "rtl/mesh_design.h"

#include <string.h>

static const char VERILATOR[] = "verilator", COMPILER[] = "g++";
static const char *const PROCESSOR_HARNESS[] = {"rtl/weir_model.cpp", "rtl_model.h", NULL};
static const char *const MESH_HARNESS[] = {"rtl/weir_mesh_model.cpp", "rtl_mesh_model.h", NULL};
static const char LIBRARY_SOURCE[] = "#include \"verilated.cpp\"\n"
                                     "#if __has_include(\"verilated_threads.cpp\")\n"
                                     "#include \"verilated_threads.cpp\"\n"
                                     "#endif\n";

typedef struct {
    Arena *arena;
    Diags *diags;
    const Design *design;
    const char *const *harness; /* embedded files */
    Cache cache;
    const char *library_key;
    Workspace *workspace;
    const char *headers; /* Verilator's folder of them */
} ModelBuild;

/* NULL, having reported it, if one is missing. */
static GString *tools_key(Arena *arena, Diags *diags, const char *product) {
    GString *key = cache_key_new(arena, product);
    cache_key_add(key, "root", g_getenv("VERILATOR_ROOT"));
    for (const char *const *tool = (const char *[]){VERILATOR, COMPILER, NULL}; *tool; tool++) {
        g_autofree char *path = g_find_program_in_path(*tool);
        if (!path) {
            diag_error(diags, (Loc){0}, "--rtl needs '%s'; install the package %s", *tool, *tool);
            return NULL;
        }
        cache_key_add(key, *tool, file_stamp(arena, path));
    }
    return key;
}

/* Returns its path, or NULL having reported why. */
static const char *put_file(const ModelBuild *build, const char *name, const void *data, size_t size) {
    g_autofree char *base = g_path_get_basename(name);
    const char *path = workspace_path(build->workspace, base);
    return file_write(build->diags, path, data, size, FILE_MODE_PRIVATE) ? path : NULL;
}

static bool succeeded(const ModelBuild *build, const ProcessResult *result, const char *tool) {
    if (result && !result->succeeded)
        diag_error(build->diags, (Loc){0}, "%s failed on the processor's Verilog:\n%s", tool, result->output);
    return result && result->succeeded;
}

static bool find_headers(ModelBuild *build) {
    GPtrArray *command = arena_list(build->arena);
    add_words(command, VERILATOR, "--getenv", "VERILATOR_ROOT", NULL);
    const ProcessResult *result = workspace_run(build->workspace, command);
    if (!succeeded(build, result, VERILATOR))
        return false;
    /* Perl may warn of the locale first. */
    const char *output = g_strchomp(arena_printf(build->arena, "\n%s", result->output));
    build->headers = arena_printf(build->arena, "%s/include", strrchr(output, '\n') ? strrchr(output, '\n') + 1 : "");
    return true;
}

static bool run_verilator(const ModelBuild *build) {
    GPtrArray *command = arena_list(build->arena);
    add_words(command, VERILATOR, "--cc", "-O3", "--prefix", "Vmodel", "--top-module", build->design->processor,
              "--Mdir", workspace_path(build->workspace, "."), "--x-assign", "0", "--x-initial", "0", "-Wno-fatal",
              "--no-timing", "--unroll-count", "1024", NULL);
    EACH_IN(Source, file, build->design->files) {
        const char *path = put_file(build, file->path, file->text, strlen(file->text));
        if (!path)
            return false;
        add_words(command, path, NULL);
    }
    return succeeded(build, workspace_run(build->workspace, command), VERILATOR);
}

/* All that Verilator has written, and the harness. Returns NULL, having reported why. */
static const char *model_source(const ModelBuild *build) {
    for (const char *const *name = build->harness; *name; name++)
        if (!put_file(build, *name, embedded_file(*name)->data, embedded_file(*name)->size))
            return NULL;
    GString *text = arena_string(build->arena);
    g_autoptr(GDir) folder = g_dir_open(workspace_path(build->workspace, "."), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".cpp"))
            g_string_append_printf(text, "#include \"%s\"\n", name);
    return put_file(build, "model.cc", text->str, text->len);
}

static GPtrArray *compile_command(const ModelBuild *build, const char *level, const char *source, const char *object) {
    GPtrArray *command = arena_list(build->arena);
    add_words(command, COMPILER, "-c", level, "-w", "-fPIC", "-fvisibility=hidden", "-I", build->headers, "-I",
              arena_printf(build->arena, "%s/vltstd", build->headers), source, "-o", object, NULL);
    return command;
}

static bool compile_objects(const ModelBuild *build, const char *model_object, const char *library_object) {
    GBytes *library = cache_load(build->arena, &build->cache, build->library_key);
    const char *model = model_source(build);
    const char *source =
        library ? put_file(build, library_object, g_bytes_get_data(library, NULL), g_bytes_get_size(library))
                : put_file(build, "library.cc", LIBRARY_SOURCE, strlen(LIBRARY_SOURCE));
    if (!model || !source)
        return false;
    GPtrArray *commands = arena_list(build->arena);
    g_ptr_array_add(commands, compile_command(build, "-O1", model, model_object));
    if (!library)
        g_ptr_array_add(commands, compile_command(build, "-O0", source, library_object));
    const ProcessResult *results = workspace_run_all(build->workspace, commands);
    if (!succeeded(build, results, COMPILER) || (!library && !succeeded(build, results + 1, COMPILER)))
        return false;
    GBytes *made = library ? NULL : file_read(build->arena, build->diags, library_object);
    if (made)
        cache_store(build->arena, &build->cache, build->library_key, made);
    return library || made;
}

static GBytes *build_model(ModelBuild *build) {
    const char *model = workspace_path(build->workspace, "model.o"),
               *shared = workspace_path(build->workspace, "model.so");
    const char *library = workspace_path(build->workspace, "library.o");
    if (!find_headers(build) || !run_verilator(build) || !compile_objects(build, model, library))
        return NULL;
    GPtrArray *command = arena_list(build->arena);
    add_words(command, COMPILER, "-shared", "-s", "-pthread", model, library, "-o", shared, NULL);
    return succeeded(build, workspace_run(build->workspace, command), COMPILER)
               ? file_read(build->arena, build->diags, shared)
               : NULL;
}

static const void *load_model(Arena *arena, Diags *diags, const Design *design, const char *const *harness) {
    GString *key = design ? tools_key(arena, diags, "verilated") : NULL;
    if (!key)
        return NULL;
    ModelBuild build = {arena, diags, design, harness, .cache = cache_default(arena)};
    build.library_key = arena_printf(arena, "%s", key->str);
    EACH_IN(Source, file, build.design->files)
        cache_key_add(key, file->path, file->text);
    GBytes *code = cache_load(arena, &build.cache, key->str);
    if (!code && (build.workspace = workspace_open(arena, diags))) {
        code = build_model(&build);
        workspace_close(build.workspace);
        if (code)
            cache_store(arena, &build.cache, key->str, code);
    }
    return code ? load_symbol(arena, diags, code, "weir_main_model") : NULL;
}

const weir_model *verilate(Arena *arena, Diags *diags, const Hardware *hardware) {
    return load_model(arena, diags, design_new(arena, diags, hardware), PROCESSOR_HARNESS);
}

MeshRun *verilate_mesh(Arena *arena, Diags *diags, const MeshImage *image, MeshHost host) {
    const MeshHardware *hardware = mesh_hardware_as_described(arena, image);
    const Design *design = mesh_needs_no_host(diags, image) ? mesh_design_new(arena, diags, hardware, NULL) : NULL;
    const weir_mesh_model *model = load_model(arena, diags, design, MESH_HARNESS);
    return model ? mesh_run_new(arena, model, hardware, image, host) : NULL;
}
