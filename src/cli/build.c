/* build.c: `weir build` makes something that works without weir. Parameters that --set leaves out stay open. */
#include "cli/machine.h"

#include "base/files.h"
#include "driver/image_file.h"
#include "mesh/listing.h"
#include "package/package.h"
#include "rtl/mesh_design.h"
#include "tta/listing.h"

#include <errno.h>
#include <string.h>

static int build_executable(const Request *request, Compilation *compilation) {
    GBytes *executable = request->compile.load.path ? compile_to_binary(compilation, CC_EXECUTABLE)
                                                    : c_program_build(compilation, trial_arguments(request), NULL);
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
    EACH_IN(FileContents, file, files) {
        file->path = arena_printf(request->arena, "%s/%s", request->host.output, file->path);
        if (!compilation_spares(compilation, file->path))
            return false;
    }
    EACH_IN(FileContents, file, files) {
        g_autofree char *folder = g_path_get_dirname(file->path);
        if (!make_folder(request->diags, folder))
            return false;
    }
    return files_write(request->diags, files, FILE_MODE_DATA);
}

static int build_package(const Request *request, Compilation *compilation) {
    GPtrArray *files = g_str_equal(request->emit, "python")     ? package_python(compilation)
                       : g_str_equal(request->emit, "gnuradio") ? package_gnuradio(compilation)
                                                                : package_c(compilation);
    return files && write_package(request, compilation, files) ? WEIR_EXIT_OK : failure_status(compilation);
}

static void note_sizes(Diags *diags, const Design *design, const Hardware *hardware, bool is_stream) {
    const Image *image = hardware->image;
    diag_note(diags, (Loc){0}, "%s holds %u instructions of %d bits, and %u bytes of data", design->top,
              hardware->instructions, image->instruction_bits, hardware->memory_bytes[0]);
    if (!is_stream && image->uses_free_memory && hardware->memory_bytes[0] < hardware->machine->memories->bytes)
        diag_note(diags, (Loc){0}, "that leaves %u bytes for the heap and the stack; --memory sets another size",
                  hardware->memory_bytes[0] - hardware_static_bytes(image, 0));
}

static bool write_design(const Request *request, const Cross *cross, const Design *design) {
    GPtrArray *files = arena_list(request->arena);
    EACH_IN(Source, file, design->files)
        package_add_text(request->arena, files, file->path, file->text);
    return write_package(request, cross->compilation, files);
}

static int build_verilog(const Request *request, const Cross *cross) {
    const Hardware *hardware = cross_tried_hardware(cross);
    const Design *design =
        design_for_streams(request->arena, request->diags, hardware, cross->plan ? proxy_layout(cross) : NULL);
    if (!design || !write_design(request, cross, design))
        return WEIR_EXIT_FAILURE;
    note_sizes(request->diags, design, hardware, cross->plan != NULL);
    return WEIR_EXIT_OK;
}

static int build_mesh_verilog(const Request *request, const Cross *cross) {
    const MeshHardware *hardware = mesh_hardware_new(request->arena, cross->spread->image);
    const Design *design = mesh_design_new(request->arena, request->diags, hardware, proxy_layout(cross));
    if (!design || !write_design(request, cross, design))
        return WEIR_EXIT_FAILURE;
    diag_note(request->diags, (Loc){0}, "%s has a core in %d of its %d tiles", design->top,
              cross->spread->mapping.round->part_count, mesh_tiles(cross->mesh));
    return WEIR_EXIT_OK;
}

static int write_output(const Request *request, const GString *contents) {
    return file_write(request->diags, request->host.output, contents->str, contents->len, FILE_MODE_DATA)
               ? WEIR_EXIT_OK
               : WEIR_EXIT_FAILURE;
}

static bool emits(const Request *request, const char *kind) {
    return g_str_equal(request->emit ? request->emit : "exe", kind);
}

static int build_for_mesh(const Request *request, const Cross *cross) {
    if (!outputs_spare_sources(request, cross->compilation))
        return WEIR_EXIT_FAILURE;
    if (emits(request, "verilog"))
        return build_mesh_verilog(request, cross);
    GString *contents = arena_string(request->arena);
    listing_append_mesh(contents, cross->spread->image);
    return write_output(request, contents);
}

static int build_for_machine(const Request *request) {
    if (emits(request, "exe") && target_is_mesh(request->arena, request->compile.machine))
        return usage_error(request->diags, "a mesh has no single image; give --emit verilog or --emit asm");
    if (request->simulation.profile && request->compile.load.path)
        return usage_error(request->diags, "'weir build' takes no input for a stream program, so it has no --profile");
    Cross *cross = open_cross(request);
    if (!cross ||
        (request->simulation.profile && !start_simulation(request, cross, host_for(request, (SimHostOptions){0}))))
        return WEIR_EXIT_FAILURE;
    if (cross->spread)
        return build_for_mesh(request, cross);
    if (cross->why_one_tile)
        diag_note(request->diags, (Loc){0}, "this is for one core of %s by itself, since %s", cross->mesh->name,
                  cross->why_one_tile);
    const Image *image = cross_image(cross, NULL);
    if (!image || !outputs_spare_sources(request, cross->compilation))
        return WEIR_EXIT_FAILURE;
    if (emits(request, "verilog"))
        return build_verilog(request, cross);
    GString *contents = arena_string(request->arena);
    (emits(request, "asm") ? listing_append_image : image_file_append)(contents, image);
    return write_output(request, contents);
}

static int build(Request *request) {
    const bool executable = emits(request, "exe"), listing = emits(request, "asm"), verilog = emits(request, "verilog");
    if (!request->host.output || !*request->host.output)
        return usage_error(request->diags, "'weir build' needs -o and the %s to write",
                           executable || listing ? "file" : "folder");
    if ((listing || verilog) && !request->compile.machine)
        return usage_error(request->diags, "--emit %s, and needs a machine, such as --target tta",
                           listing ? "asm lists moves" : "verilog writes a processor");
    if (!executable && !listing && !verilog && (request->compile.machine || !request->compile.load.path))
        return usage_error(request->diags, "--emit %s is for a StreamIt program and --target native", request->emit);
    if (request->compile.machine)
        return build_for_machine(request);
    request->compile.load.allow_open = true;
    request->compile.load.allow_live = request->compile.target.library = !executable;
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    return executable ? build_executable(request, compilation) : build_package(request, compilation);
}

const Command build_command = {
    .name = "build",
    .operands = "PROGRAM... -o OUT",
    .summary = "make an executable, a C library, a Python module, a GNU Radio block, or a machine's image or Verilog",
    .examples = "  weir build radio.str -o radio\n"
                "  weir build radio.str --emit c --cpu neon -o generated\n"
                "  weir build low_pass.str --emit c --scalar --memory 16K -o firmware\n"
                "  weir build radio.str --emit python -o modules\n"
                "  weir build radio.str --emit gnuradio -o gr-radio\n"
                "  weir build crc.c --target tiny --emit asm -o crc.asm\n"
                "  weir build crc.c --target tiny --emit verilog -o crc_core\n",
    .host_options = (const char *const[]){NULL},
    .carry_out = build,
};
