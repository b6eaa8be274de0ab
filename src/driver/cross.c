/* cross.c: the passes in order, from source to the bits that a machine runs. */
#include "driver/cross.h"

#include "base/files.h"
#include "code/generated.h"
#include "code/passes.h"
#include "driver/cached.h"
#include "driver/spread.h"
#include "lower/lower.h"
#include "machine/own.h"
#include "tta/freeze.h"
#include "tta/schedule.h"

enum { MOST_RESERVED_BYTES = 256 << 10, SCALAR_REGISTERS = 16 };
/* FFT convolution is large, and is left out of a machine with less room than this. */
enum { ROUTINE_LANES = 4, ROUTINE_BYTES = 4 << 20, ROUTINE_INSTRUCTIONS = 1 << 18 };

typedef enum { AS_WRITTEN, LOWERED, RESHAPED, ENCODED } Stage;

typedef struct {
    Sequential *code;
    Image *image;
} Products;

static double seconds_now(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void add_dependency(Compilation *compilation, const char *path) {
    Arena *arena = compilation->arena;
    const char *digest = file_digest(arena, path);
    /* What cannot be read twice matches nothing. */
    Dependency dependency = {arena_printf(arena, "%s", path), digest ? digest : "none"};
    g_ptr_array_add(compilation->dependencies, CLONE(arena, Dependency, &dependency));
}

static void add_absences(Compilation *compilation, const GPtrArray *folders, const char *name) {
    Arena *arena = compilation->arena;
    EACH_IN(char, folder, folders) {
        const char *path = arena_printf(arena, "%s/%s", folder, name);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(compilation->dependencies, CLONE(arena, Dependency, &((Dependency){path, ABSENT_FILE})));
    }
}

static const char *full_path(Arena *arena, const char *path) {
    return arena_adopt(arena, g_canonicalize_filename(path, NULL), g_free);
}

/* What was found in an -I folder would be hidden by a file of its name in another, or beside its includer. */
static void add_files_read(Compilation *compilation, const GPtrArray *files) {
    Arena *arena = compilation->arena;
    GPtrArray *folders = arena_list(arena);
    EACH_IN(char, flag, compilation->options.c.flags)
        if (g_str_has_prefix(flag, "-I"))
            g_ptr_array_add(folders, flag + 2);
    const guint searched = folders->len;
    EACH_IN(char, path, files) {
        add_dependency(compilation, path);
        char *folder = arena_adopt(arena, g_path_get_dirname(path), g_free);
        if (!g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
            g_ptr_array_add(folders, folder);
    }
    for (guint i = 0; i < searched; i++) {
        const char *prefix = arena_printf(arena, "%s/", full_path(arena, folders->pdata[i]));
        EACH_IN(char, path, files) {
            const char *full = full_path(arena, path);
            if (g_str_has_prefix(full, prefix))
                add_absences(compilation, folders, full + strlen(prefix));
        }
    }
}

const FrontRequest *cross_front_request(const Cross *cross, bool as_written) {
    Arena *arena = cross->compilation->arena;
    const CompileOptions *options = &cross->compilation->options;
    const Machine *machine = cross->machine;
    FrontRequest request = {cross->files, arena_list(arena), arena_list(arena), machine->instructions,
                            .own = cross->plan ? NULL : own_operations(arena, machine)};
    g_ptr_array_extend(request.flags, options->c.flags, NULL, NULL);
    g_ptr_array_extend(request.flags, options->c.libraries, NULL, NULL);
    /* For a stream program, -O0 is about the graph. */
    if (as_written || (!cross->plan && !options->target.optimise))
        g_ptr_array_add(request.flags, "-O0");
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation->code != OPCODE_CUSTOM)
                g_ptr_array_add(request.operations, (char *)unit->operations[i].operation->name);
    }
    return CLONE(arena, FrontRequest, &request);
}

static void verify_pass(const Sequential *code, G_GNUC_UNUSED const char *pass, G_GNUC_UNUSED void *context) {
    code_verify(code);
}

static CProgram *run_front(const Cross *cross, bool as_written) {
    Compilation *compilation = cross->compilation;
    CProgram *program = front_compile(compilation->arena, compilation->diags, cross_front_request(cross, as_written));
    if (program && !cross->plan)
        add_files_read(compilation, program->files_read);
    return program;
}

/* The product of the `last` stage is NULL if it failed. */
static Products run_stages(Cross *cross, Stage last, const Profiler *profiler) {
    Compilation *compilation = cross->compilation;
    Arena *arena = compilation->arena;
    Diags *diags = compilation->diags;
    PassOptions passes = {.features = last == AS_WRITTEN ? 0 : ALL_FEATURES & ~compilation->options.without,
                          .after_pass = g_getenv("WEIR_VERIFY") ? verify_pass : NULL};
    CProgram *program = cross->program && last != AS_WRITTEN ? cross->program : run_front(cross, last == AS_WRITTEN);
    if (!program)
        return (Products){0};
    Sequential *code = lower_program(arena, diags, program, cross->machine, passes.features);
    if (code && passes.after_pass)
        code_verify(code);
    if (!code || last <= LOWERED)
        return (Products){code, NULL};
    const double paused = seconds_now();
    passes.profile = profiler ? profiler->count(profiler->context, code) : NULL;
    cross->seconds -= seconds_now() - paused;
    code_optimise(code, &passes);
    const Assembly *assembly = last == ENCODED ? schedule_code(arena, diags, code, passes.features) : NULL;
    return (Products){code, assembly ? image_encode(arena, diags, assembly) : NULL};
}

static Products timed_stages(Cross *cross, Stage last, const Profiler *profiler) {
    const double start = seconds_now();
    const Products products = run_stages(cross, last, profiler);
    cross->seconds += seconds_now() - start;
    return products;
}

Sequential *cross_lower(Cross *cross, bool as_written) {
    return run_stages(cross, as_written ? AS_WRITTEN : LOWERED, NULL).code;
}

Sequential *cross_sequential(Cross *cross, const Profiler *profiler) {
    return cross->code ? cross->code : (cross->code = timed_stages(cross, RESHAPED, profiler).code);
}

/* ---- The cache ---- */

static int by_text(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* A new header may hide one that was read, without any of those having changed. */
static void add_headers_in(Arena *arena, GString *key, const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *names = arena_list(arena);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, ".h"))
            g_ptr_array_add(names, arena_printf(arena, "%s/%s", folder, name));
    }
    g_ptr_array_sort(names, by_text);
    EACH_IN(char, name, names)
        cache_key_add(key, "header", name);
}

static void add_source(Arena *arena, GString *key, const CFile *file) {
    cache_key_add(key, "path", file->path);
    cache_key_add(key, "source", file->text ? file->text : file_digest(arena, file->path));
    if (!file->text)
        add_headers_in(arena, key, arena_adopt(arena, g_path_get_dirname(file->path), g_free));
}

/* NULL if the image must be made afresh. */
static const char *image_key(const Cross *cross) {
    Arena *arena = cross->compilation->arena;
    const CompileOptions *options = &cross->compilation->options;
    const char *description = file_digest(arena, options->machine);
    if (g_getenv("WEIR_VERIFY") || (!description && strchr(options->machine, '.')))
        return NULL;
    GString *key = cache_key_new(arena, "image");
    cache_key_add(key, "front", front_stamp(arena));
    cache_key_add(key, "machine", options->machine);
    cache_key_add(key, "description", description);
    cache_key_add(key, "as read", machine_to_json(arena, cross->machine)); /* with the places of its Verilog */
    cache_key_add(key, "memory", arena_printf(arena, "%" G_GUINT64_FORMAT, cross->machine->memories->bytes));
    cache_key_add(key, "without", arena_printf(arena, "%x", options->without));
    cache_key_add(key, "CPATH", g_getenv("CPATH"));
    cache_key_add(key, "C_INCLUDE_PATH", g_getenv("C_INCLUDE_PATH"));
    const GPtrArray *flags = cross_front_request(cross, false)->flags;
    EACH_IN(char, flag, flags) {
        cache_key_add(key, "flag", flag);
        if (g_str_has_prefix(flag, "-I"))
            add_headers_in(arena, key, flag + 2);
    }
    EACH_IN(CFile, file, cross->files)
        add_source(arena, key, file);
    return key->str;
}

static GBytes *make_image(Compilation *compilation, void *context) {
    Cross *cross = context, inner = *cross;
    inner.compilation = compilation;
    const Image *image = timed_stages(&inner, ENCODED, NULL).image;
    cross->seconds = inner.seconds;
    return image ? image_pack(compilation->arena, image) : NULL;
}

static const Image *cached_image(Cross *cross) {
    GBytes *packed = cached_product(cross->compilation, image_key(cross), make_image, cross);
    const Image *image = packed ? image_unpack(cross->compilation->arena, cross->machine, packed) : NULL;
    g_assert(image || !packed); /* the cache has checked its sum */
    return image;
}

const Image *cross_image(Cross *cross, const Profiler *profiler) {
    if (cross->image)
        return cross->image;
    const Image *image = cross->unfrozen =
        profiler || cross->program ? timed_stages(cross, ENCODED, profiler).image : cached_image(cross);
    return cross->image =
               image && cross->compilation->options.frozen ? image_freeze(cross->compilation->arena, image) : image;
}

/* ---- The start ---- */

/* What the planner's estimate leaves out: the scheduler's tables, the C library's, and the stack. */
static int64_t stream_budget(const Machine *machine) {
    const int64_t bytes = (int64_t)machine->memories[0].bytes;
    return bytes - MIN(bytes / 4, MOST_RESERVED_BYTES);
}

static Target stream_target(const Cross *cross, int tile_cells) {
    Target target = cross->compilation->options.target;
    target.lanes = 1;
    target.registers = SCALAR_REGISTERS;
    target.library = target.on_core = true;
    target.memory_budget = MIN(target.memory_budget ? target.memory_budget : INT64_MAX, stream_budget(cross->machine));
    target.soft_floats = !machine_latency(cross->machine, OPCODE_ADDF) || !machine_latency(cross->machine, OPCODE_MULF);
    target.tiles = tile_cells ? mesh_tiles(cross->mesh) : 0;
    target.tile_cells = tile_cells;
    if (!tile_cells && target.memory_budget >= ROUTINE_BYTES && cross->machine->instructions >= ROUTINE_INSTRUCTIONS)
        target.routine_lanes = ROUTINE_LANES;
    return target;
}

const Plan *cross_plan(Cross *cross, int tile_cells) {
    Compilation *compilation = cross->compilation;
    Program *program = compile_to_program(compilation);
    const Target target = stream_target(cross, tile_cells);
    return cross->plan = program ? plan_program(compilation->arena, compilation->diags, program, &target) : NULL;
}

static bool plan_stream(Cross *cross) {
    Arena *arena = cross->compilation->arena;
    const double start = seconds_now();
    if (!cross_plan(cross, 0))
        return false;
    cross->source = emit_for_core(arena, cross->plan);
    g_ptr_array_add(cross->files, CLONE(arena, CFile, &((CFile){CORE_SOURCE_NAME, cross->source->text})));
    cross->seconds = seconds_now() - start;
    return true;
}

/* Returns false, having reported it, if no memory has that size. */
static bool check_memory_size(Compilation *compilation, const char *user) {
    const int64_t bytes = compilation->options.target.memory_budget;
    if (bytes % MEMORY_GRAIN == 0 && bytes <= MAX_MEMORY_BYTES)
        return true;
    diag_error(compilation->diags, (Loc){0}, "for %s, --memory takes a multiple of %d, up to 1024M", user,
               MEMORY_GRAIN);
    return false;
}

Cross *cross_on(Compilation *compilation, const Machine *machine) {
    Arena *arena = compilation->arena;
    Cross *cross = CLONE(arena, Cross, &((Cross){compilation, machine, .files = arena_list(arena)}));
    EACH_IN(char, path, compilation->options.c.sources)
        g_ptr_array_add(cross->files, CLONE(arena, CFile, &((CFile){path, NULL})));
    return !compilation->options.load.path || plan_stream(cross) ? cross : NULL;
}

static void note_machine(Compilation *compilation, const Machine *machine) {
    EACH_IN(char, note, machine->notes)
        diag_note(compilation->diags, (Loc){0}, "%s", note);
    const GPtrArray *verilog = own_files(compilation->arena, machine);
    EACH_IN(Source, file, verilog)
        add_dependency(compilation, file->path);
}

const Machine *cross_machine(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const CompileOptions *options = &compilation->options;
    const Machine *machine = machine_load(arena, compilation->diags, options->machine);
    if (machine && !options->load.path && options->target.memory_budget)
        machine = check_memory_size(compilation, "a C program")
                      ? machine_with_memory(arena, machine, (uint64_t)options->target.memory_budget)
                      : NULL;
    if (!machine)
        return NULL;
    if (strchr(options->machine, '.'))
        add_dependency(compilation, options->machine);
    note_machine(compilation, machine);
    return machine;
}

const Mesh *cross_mesh(Compilation *compilation) {
    CompileOptions *options = &compilation->options;
    if (!options->load.path) {
        diag_error(compilation->diags, (Loc){0}, "a mesh runs StreamIt programs; for C, try --target tta");
        return NULL;
    }
    const Mesh *mesh = mesh_load(compilation->arena, compilation->diags, options->machine);
    if (!mesh || (options->target.memory_budget && !check_memory_size(compilation, "a mesh")))
        return NULL;
    if (options->target.memory_budget)
        mesh = mesh_with_memory(compilation->arena, mesh, (uint64_t)options->target.memory_budget);
    options->target.memory_budget = 0;
    if (strchr(options->machine, '.'))
        add_dependency(compilation, options->machine);
    note_machine(compilation, mesh->core);
    return mesh;
}

Cross *cross_new(Compilation *compilation) {
    if (target_is_mesh(compilation->arena, compilation->options.machine)) {
        const Mesh *mesh = cross_mesh(compilation);
        return mesh ? cross_for_mesh(compilation, mesh) : NULL;
    }
    const Machine *machine = cross_machine(compilation);
    return machine ? cross_on(compilation, machine) : NULL;
}

/* ---- One program for many machines ---- */

Cross *cross_model(Compilation *compilation, const Machine *machine) {
    Cross *cross = cross_on(compilation, machine);
    return cross && (cross->program = run_front(cross, false)) ? cross : NULL;
}

static bool plans_alike(const Cross *first, const Cross *second) {
    const Target a = stream_target(first, 0), b = stream_target(second, 0);
    return a.memory_budget == b.memory_budget && a.soft_floats == b.soft_floats && a.routine_lanes == b.routine_lanes;
}

Cross *cross_retarget(const Cross *model, Compilation *compilation, const Machine *machine) {
    Cross cross = {compilation, machine, model->plan, model->source, model->files, .program = NULL};
    if (machine->instructions != model->machine->instructions || (model->plan && !plans_alike(model, &cross)))
        return NULL;
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++)
        if (g_hash_table_contains(model->program->operations_asked, base_operations[code].name) &&
            !machine_latency(machine, code) != !machine_latency(model->machine, code))
            return NULL;
    /* The helpers for arithmetic are made later, to suit the operations of the request. */
    cross.program = CLONE(compilation->arena, CProgram, model->program);
    cross.program->request = cross_front_request(&cross, false);
    return CLONE(compilation->arena, Cross, &cross);
}
