/* cached.c: what the cache holds for a program.
 *
 * The key has all that is known without parsing. Only parsing finds the imports and data files, so the entry lists
 * them with their hashes, and is used only while they still match. */
#include "driver/cached.h"

#include "base/cache.h"
#include "base/files.h"
#include "driver/cpu.h"

/* The path and hash of each dependency, and the product. */
#define ENTRY_TYPE "(a(ayay)ay)"

void cache_key_add(GString *key, const char *label, const char *value) {
    g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;
    if (escaped)
        g_string_append_printf(key, "%s %s\n", label, escaped);
}

GString *cache_key_new(Arena *arena, const char *product) {
    GString *key = arena_string(arena);
    cache_key_add(key, "weir", file_stamp(arena, "/proc/self/exe"));
    cache_key_add(key, "product", product);
    return key;
}

/* NULL if the program is not a regular file. */
static const char *cache_key(Arena *arena, const CompileOptions *options, const char *product) {
    const char *digest = file_digest(arena, options->load.path);
    if (!digest)
        return NULL;
    /* Taking the target's bytes means that a new field cannot be forgotten. */
    g_autofree char *target = g_base64_encode((const guchar *)&options->target, sizeof(Target));
    GString *key = cache_key_new(arena, product);
    cache_key_add(key, "compiler", cc_identity(arena));
    cache_key_add(key, "cpu", cpu_identity(arena, options->cpu));
    cache_key_add(key, "target", target);
    cache_key_add(key, "path", options->load.path); /* run-time errors spell it as typed */
    cache_key_add(key, "source", digest);
    cache_key_add(key, "top", options->load.top);
    cache_key_add(key, "open", options->load.allow_open ? "allowed" : NULL);
    for (const char *const *setting = options->load.settings; setting && *setting; setting++)
        cache_key_add(key, "set", *setting);
    return key->str;
}

static GVariant *pack_entry(const GPtrArray *dependencies, GBytes *product) {
    GVariantBuilder manifest;
    g_variant_builder_init(&manifest, G_VARIANT_TYPE("a(ayay)"));
    EACH_IN(Dependency, dependency, dependencies)
        g_variant_builder_add(&manifest, "(^ay^ay)", dependency->path, dependency->sha256);
    GVariant *code = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, product, TRUE);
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

static bool is_unchanged(Arena *arena, const Dependency *dependency) {
    const char *digest = file_digest(arena, dependency->path);
    return g_str_equal(digest ? digest : ABSENT_FILE, dependency->sha256);
}

static GVariant *find_entry(Arena *arena, const Cache *cache, const char *key) {
    GBytes *stored = cache_load(arena, cache, key);
    if (!stored)
        return NULL;
    g_autoptr(GVariant) entry = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ENTRY_TYPE), stored, FALSE));
    const GPtrArray *dependencies = entry_dependencies(arena, entry);
    EACH_IN(Dependency, dependency, dependencies)
        if (!is_unchanged(arena, dependency))
            return NULL;
    return g_steal_pointer(&entry);
}

/* Compiles in an arena of its own, so that the run does not carry the compiler's memory. */
static GVariant *build_entry(Compilation *compilation, const Cache *cache, const char *key, ProductMaker *make,
                             void *context) {
    Arena *arena = arena_new();
    Compilation *inner = compilation_new(arena, compilation->diags, &compilation->options);
    GBytes *product = make(inner, context);
    compilation->misused = inner->misused;
    GVariant *entry = product ? pack_entry(inner->dependencies, product) : NULL;
    /* Packing also gives the entry its own copy of the product, which may lie in the arena. */
    g_autoptr(GBytes) packed = entry ? g_variant_get_data_as_bytes(entry) : NULL;
    if (packed && key)
        cache_store(arena, cache, key, packed);
    arena_free(arena);
    return entry;
}

GBytes *cached_product(Compilation *compilation, const char *key, ProductMaker *make, void *context) {
    Arena *arena = compilation->arena;
    Cache cache = cache_default(arena);
    g_autoptr(GVariant) entry = key ? find_entry(arena, &cache, key) : NULL;
    if (!entry)
        entry = build_entry(compilation, &cache, key, make, context);
    if (!entry)
        return NULL;
    g_ptr_array_extend(compilation->dependencies, entry_dependencies(arena, entry), NULL, NULL);
    g_autoptr(GVariant) made = g_variant_get_child_value(entry, 1);
    return arena_adopt(arena, g_variant_get_data_as_bytes(made), (GDestroyNotify)g_bytes_unref);
}

static GBytes *call_maker(Compilation *compilation, void *make) {
    return (*(Maker **)make)(compilation);
}

GBytes *compile_cached(Compilation *compilation, const char *product, Maker *make) {
    const char *key = cache_key(compilation->arena, &compilation->options, product);
    return cached_product(compilation, key, call_maker, (void *)&make);
}
