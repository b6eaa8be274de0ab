/* build.c: `weir build` makes something that works without weir. Parameters that --set leaves out stay open. */
#include "cli/machine.h"

#include "base/files.h"
#include "driver/image_file.h"
#include "package/package.h"
#include "tta/listing.h"

#include <errno.h>

static int build_executable(const Request *request, Compilation *compilation) {
    GBytes *executable = request->compile.load.path ? compile_to_binary(compilation, CC_EXECUTABLE)
                                                    : compile_c_to_executable(compilation);
    if (!executable || !outputs_spare_sources(request, compilation) ||
        !file_write(request->diags, request->host.output, g_bytes_get_data(executable, NULL),
                    g_bytes_get_size(executable), FILE_MODE_PROGRAM))
        return failure_status(compilation);
    return WEIR_EXIT_OK;
}

static bool make_folder(Diags *diags, const char *path) {
    if (g_mkdir_with_parents(path, FILE_MODE_PROGRAM) == 0)
        return true;
    diag_error(diags, (Loc){0}, "cannot make the folder '%s': %s", path, g_strerror(errno));
    return false;
}

static bool write_package(const Request *request, const Compilation *compilation, GPtrArray *files) {
    EACH_IN(PackageFile, file, files) {
        file->path = arena_printf(request->arena, "%s/%s", request->host.output, file->path);
        if (!compilation_spares(compilation, file->path))
            return false;
    }
    EACH_IN(PackageFile, file, files) {
        g_autofree char *folder = g_path_get_dirname(file->path);
        if (!make_folder(request->diags, folder) ||
            !file_write(request->diags, file->path, file->data, file->size, FILE_MODE_DATA))
            return false;
    }
    return true;
}

static int build_package(const Request *request, Compilation *compilation) {
    GPtrArray *files = g_str_equal(request->emit, "python")     ? package_python(compilation)
                       : g_str_equal(request->emit, "gnuradio") ? package_gnuradio(compilation)
                                                                : package_c(compilation);
    return files && write_package(request, compilation, files) ? WEIR_EXIT_OK : failure_status(compilation);
}

static int build_for_machine(const Request *request, bool listing) {
    if (request->simulation.profile && request->compile.load.path)
        return usage_error(request->diags, "'weir build' takes no input for a stream program, so it has no --profile");
    Cross *cross = open_cross(request);
    if (!cross ||
        (request->simulation.profile && !start_simulation(request, cross, host_for(request, (SimHostOptions){0}))))
        return WEIR_EXIT_FAILURE;
    const Image *image = cross_image(cross, NULL);
    if (!image || !outputs_spare_sources(request, cross->compilation))
        return WEIR_EXIT_FAILURE;
    GString *contents = arena_string(request->arena);
    (listing ? listing_append_image : image_file_append)(contents, image);
    return file_write(request->diags, request->host.output, contents->str, contents->len, FILE_MODE_DATA)
               ? WEIR_EXIT_OK
               : WEIR_EXIT_FAILURE;
}

static int build(Request *request) {
    const bool executable = !request->emit || g_str_equal(request->emit, "exe");
    const bool listing = !g_strcmp0(request->emit, "asm");
    if (!request->host.output || !*request->host.output)
        return usage_error(request->diags, "'weir build' needs -o and the %s to write",
                           executable || listing ? "file" : "folder");
    if (listing && !request->compile.machine)
        return usage_error(request->diags, "--emit asm lists moves, and needs a machine, such as --target tta");
    if (!executable && !listing && (request->compile.machine || !request->compile.load.path))
        return usage_error(request->diags, "--emit %s is for a StreamIt program and --target native", request->emit);
    if (request->compile.machine)
        return build_for_machine(request, listing);
    request->compile.load.allow_open = true;
    request->compile.load.allow_live = request->compile.target.library = !executable;
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    return executable ? build_executable(request, compilation) : build_package(request, compilation);
}

const Command build_command = {
    .name = "build",
    .operands = "PROGRAM... -o OUT",
    .summary = "make an executable, a C library, a Python module, a GNU Radio block or a machine's image",
    .examples = "  weir build radio.str -o radio\n"
                "  weir build radio.str --emit c --cpu neon -o generated\n"
                "  weir build low_pass.str --emit c --scalar --memory 16K -o firmware\n"
                "  weir build radio.str --emit python -o modules\n"
                "  weir build radio.str --emit gnuradio -o gr-radio\n"
                "  weir build crc.c --target tiny --emit asm -o crc.asm\n",
    .host_options = (const char *const[]){NULL},
    .carry_out = build,
};
