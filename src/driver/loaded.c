/* loaded.c: what the cache holds for a program, and how that becomes running code.
 *
 * The key has all that is known without parsing. Only parsing finds the imports and data files, so the entry lists
 * them with their hashes, and is used only while they still match. */
#include "driver/loaded.h"

#include "base/cache.h"
#include "base/files.h"
#include "driver/cpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The path and hash of each dependency, and the shared library. */
#define ENTRY_TYPE "(a(ayay)ay)"

static void add_to_key(GString *key, const char *label, const char *value) {
    g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;
    if (escaped)
        g_string_append_printf(key, "%s %s\n", label, escaped);
}

/* NULL if the program is not a regular file. */
static const char *cache_key(Arena *arena, const CompileOptions *options) {
    const char *digest = file_digest(arena, options->load.path);
    if (!digest)
        return NULL;
    /* Taking the target's bytes means that a new field cannot be forgotten. */
    g_autofree char *target = g_base64_encode((const guchar *)&options->target, sizeof(Target));
    GString *key = arena_string(arena);
    add_to_key(key, "weir", file_stamp(arena, "/proc/self/exe"));
    add_to_key(key, "compiler", cc_identity(arena));
    add_to_key(key, "cpu", cpu_identity(arena, options->cpu));
    add_to_key(key, "target", target);
    add_to_key(key, "path", options->load.path); /* run-time errors spell it as typed */
    add_to_key(key, "source", digest);
    add_to_key(key, "top", options->load.top);
    add_to_key(key, "open", options->load.allow_open ? "allowed" : NULL);
    for (const char *const *setting = options->load.settings; setting && *setting; setting++)
        add_to_key(key, "set", *setting);
    return key->str;
}

static GVariant *pack_entry(const GPtrArray *dependencies, GBytes *library) {
    GVariantBuilder manifest;
    g_variant_builder_init(&manifest, G_VARIANT_TYPE("a(ayay)"));
    EACH_IN(Dependency, dependency, dependencies)
        g_variant_builder_add(&manifest, "(^ay^ay)", dependency->path, dependency->sha256);
    GVariant *code = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, library, TRUE);
    return g_variant_ref_sink(g_variant_new("(a(ayay)@ay)", &manifest, code));
}

static GPtrArray *entry_dependencies(Arena *arena, GVariant *entry) {
    GPtrArray *dependencies = arena_list(arena);
    g_autoptr(GVariant) manifest = g_variant_get_child_value(entry, 0);
    for (gsize i = 0; i < g_variant_n_children(manifest); i++) {
        char *path, *sha256;
        g_variant_get_child(manifest, i, "(^ay^ay)", &path, &sha256);
        Dependency dependency = {arena_adopt(arena, path, g_free), arena_adopt(arena, sha256, g_free)};
        g_ptr_array_add(dependencies, CLONE(arena, Dependency, &dependency));
    }
    return dependencies;
}

static GVariant *find_entry(Arena *arena, const Cache *cache, const char *key) {
    GBytes *stored = cache_load(arena, cache, key);
    if (!stored)
        return NULL;
    g_autoptr(GVariant) entry = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ENTRY_TYPE), stored, FALSE));
    const GPtrArray *dependencies = entry_dependencies(arena, entry);
    EACH_IN(Dependency, dependency, dependencies)
        if (g_strcmp0(file_digest(arena, dependency->path), dependency->sha256) != 0)
            return NULL;
    return g_steal_pointer(&entry);
}

/* Compiles in an arena of its own, so that the run does not carry the compiler's memory. */
static GVariant *build_entry(Compilation *compilation, const Cache *cache, const char *key) {
    Arena *arena = arena_new();
    Compilation *inner = compilation_new(arena, compilation->diags, &compilation->options);
    GBytes *library = compile_to_binary(inner, CC_SHARED_LIBRARY);
    compilation->misused = inner->misused;
    GVariant *entry = library ? pack_entry(inner->dependencies, library) : NULL;
    if (entry && key) {
        g_autoptr(GBytes) packed = g_variant_get_data_as_bytes(entry);
        cache_store(arena, cache, key, packed);
    }
    arena_free(arena);
    return entry;
}

static void close_descriptor(void *descriptor) {
    close(GPOINTER_TO_INT(descriptor));
}

static void close_library(void *library) {
    dlclose(library);
}

/* The path of a file in memory. Code loads from there even if the cache is unwritable or forbids execution. The file
 * stays open, because the loader takes two libraries with one path to be the same. */
static const char *memory_file(Arena *arena, Diags *diags) {
    int first = memfd_create("weir-program", MFD_CLOEXEC);
    /* If stdin or stdout is closed, the file must not take its place. */
    int descriptor = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (descriptor < 0) {
        diag_error(diags, (Loc){0}, "cannot load the compiled program: %s", g_strerror(errno));
        return NULL;
    }
    close(first);
    arena_adopt(arena, GINT_TO_POINTER(descriptor), close_descriptor);
    /* A debugger reads the same path, and would take "self" to mean itself. */
    g_autofree char *process = g_file_read_link("/proc/self", NULL);
    return arena_printf(arena, "/proc/%s/fd/%d", process ? process : "self", descriptor);
}

static const weir_program *load_entry(Arena *arena, Diags *diags, GVariant *entry) {
    g_autoptr(GVariant) code = g_variant_get_child_value(entry, 1);
    const char *path = memory_file(arena, diags);
    if (!path || !file_write(diags, path, g_variant_get_data(code), g_variant_get_size(code), FILE_MODE_PRIVATE))
        return NULL;
    /* A thread may still be in a firing that never ends when the run is over. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const weir_program *program = NULL;
    if (library)
        program = dlsym(arena_adopt(arena, library, close_library), "weir_main_program");
    if (!program)
        diag_error(diags, (Loc){0}, "cannot load the compiled program: %s", dlerror());
    return program;
}

const weir_program *compile_and_load(Compilation *compilation) {
    Arena *arena = compilation->arena;
    Cache cache = cache_default(arena);
    const char *key = cache_key(arena, &compilation->options);
    g_autoptr(GVariant) entry = key ? find_entry(arena, &cache, key) : NULL;
    if (!entry)
        entry = build_entry(compilation, &cache, key);
    if (!entry)
        return NULL;
    compilation->dependencies = entry_dependencies(arena, entry);
    return load_entry(arena, compilation->diags, entry);
}
