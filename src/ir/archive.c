/* archive.c: builds the two archives. Each is one entry of the cache, so it is there whole or not at all. */
#include "ir/archive.h"

#include "base/cache.h"
#include "base/embedded.h"
#include "base/files.h"
#include "ir/clang.h"
#include "ir/ir.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RUNTIME "runtime/tta/"
#define NEWLIB_SOURCES "/usr/src/newlib/newlib-*.tar.xz"
/* Headers by name; then for each member its name, bitcode, and the symbols that it defines and needs. */
#define ARCHIVE_TYPE "(a(say)a(sayasas))"
/* Raise it when the way of compiling changes. */
#define ARCHIVE_VERSION "1"

enum { FOLDER_MODE = 0700, LOCK_POLL_MICROSECONDS = 100000 };

typedef struct {
    Arena *arena;
    Diags *diags;
    const Workspace *workspace;
    Cache cache;
} Builder;

static GPtrArray *find_paths(Arena *arena, const char *folder, const char *pattern) {
    g_autoptr(GString) escaped = g_string_new("");
    for (const char *at = folder; *at; at++)
        g_string_append_printf(escaped, *at == '/' ? "%c" : "\\%c", *at);
    GPtrArray *paths = arena_list(arena);
    glob_t found = {0};
    glob(g_string_append(escaped, pattern)->str, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, arena_printf(arena, "%s", found.gl_pathv[i] + strlen(folder)));
    globfree(&found);
    return paths;
}

static const char *newlib_source(Arena *arena) {
    const char *chosen = g_getenv("WEIR_NEWLIB");
    if (chosen && *chosen)
        return chosen;
    GPtrArray *paths = find_paths(arena, "", NEWLIB_SOURCES);
    return paths->len ? paths->pdata[paths->len - 1] : NEWLIB_SOURCES;
}

const char *front_stamp(Arena *arena) {
    g_autofree char *clang = g_find_program_in_path(CLANG);
    return arena_printf(arena, "%s, %s", file_stamp(arena, clang ? clang : ""),
                        file_stamp(arena, newlib_source(arena)));
}

/* It changes with the tools, and with the embedded files whose names start with `prefix`. */
static const char *archive_key(Arena *arena, const char *prefix) {
    GString *key = arena_string(arena);
    g_string_printf(key, "archive " ARCHIVE_VERSION " of %s by %s\n", prefix, front_stamp(arena));
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++)
        if (g_str_has_prefix(file->name, prefix))
            g_string_append_printf(key, "%s %zu\n%s", file->name, file->size, file->data);
    return key->str;
}

/* The workspace is private, so nobody can see half a file. */
static bool put_file(const Builder *builder, const char *name, const void *data, size_t size) {
    const char *path = workspace_path(builder->workspace, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, FOLDER_MODE);
    return file_write(builder->diags, path, data, size, FILE_MODE_PRIVATE);
}

static GVariant *bytes_variant(GBytes *bytes) {
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
}

static void note_symbol(LLVMValueRef symbol, GVariantBuilder *defines, GVariantBuilder *needs) {
    LLVMLinkage linkage = LLVMGetLinkage(symbol);
    if (ir_is_local(symbol) || linkage == LLVMExternalWeakLinkage || g_str_has_prefix(ir_name(symbol), "llvm."))
        return;
    bool is_needed = LLVMIsDeclaration(symbol) || linkage == LLVMAvailableExternallyLinkage;
    g_variant_builder_add(is_needed ? needs : defines, "s", ir_name(symbol));
}

static void add_member(Arena *arena, GVariantBuilder *members, const char *name, GBytes *bitcode) {
    GVariantBuilder defines, needs;
    g_variant_builder_init(&defines, G_VARIANT_TYPE_STRING_ARRAY);
    g_variant_builder_init(&needs, G_VARIANT_TYPE_STRING_ARRAY);
    LLVMContextRef context = LLVMContextCreate();
    GPtrArray *symbols = ir_symbols(arena, bitcode_parse(context, bitcode));
    EACH_VALUE(symbol, symbols)
        note_symbol(symbol, &defines, &needs);
    LLVMContextDispose(context);
    g_variant_builder_add(members, "(s@ayasas)", name, bytes_variant(bitcode), &defines, &needs);
}

/* `sources` and `headers` are names in the workspace. Returns NULL, having reported why. */
static GBytes *pack(const Builder *builder, const GPtrArray *sources, const GPtrArray *headers) {
    Arena *arena = builder->arena;
    GPtrArray *paths = arena_list(arena);
    EACH_IN(char, name, sources)
        g_ptr_array_add(paths, (char *)workspace_path(builder->workspace, name));
    if (!clang_compile_members(arena, builder->diags, builder->workspace, paths))
        return NULL;
    g_auto(GVariantBuilder) files = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(say)"));
    g_auto(GVariantBuilder) members = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(sayasas)"));
    EACH_IN(char, name, headers) {
        GBytes *text = file_read(arena, builder->diags, workspace_path(builder->workspace, name));
        if (!text)
            return NULL;
        g_variant_builder_add(&files, "(s@ay)", name, bytes_variant(text));
    }
    EACH_IN(char, name, sources) {
        const char *output = arena_printf(arena, "%.*sbc", (int)strlen(name) - 1, name);
        GBytes *bitcode = file_read(arena, builder->diags, workspace_path(builder->workspace, output));
        if (!bitcode)
            return NULL;
        add_member(arena, &members, name, bitcode);
    }
    g_autoptr(GVariant) archive = g_variant_ref_sink(g_variant_new(ARCHIVE_TYPE, &files, &members));
    return arena_adopt(arena, g_variant_get_data_as_bytes(archive), (GDestroyNotify)g_bytes_unref);
}

static bool extract_newlib(const Builder *builder) {
    const char *source = newlib_source(builder->arena);
    if (!g_file_test(source, G_FILE_TEST_IS_REGULAR)) {
        diag_error(builder->diags, (Loc){0},
                   "compiling C needs the C library's source, '%s'; install the package newlib-source", source);
        return false;
    }
    if (!require_program(builder->diags, "xz", "xz-utils"))
        return false;
    fprintf(stderr, "weir: note: compiling the C library, once, into '%s'\n", builder->cache.folder);
    GPtrArray *command = arena_list(builder->arena);
    add_words(command, "tar", "--force-local", "-xf", source, "-C", workspace_path(builder->workspace, ""),
              "--exclude=*/libc/sys", "--exclude=*/libc/iconv", "--exclude=*/lib[cm]/machine", "--strip-components=2",
              "--transform=s,libc/include,include,", "--wildcards", "*/newlib/libc", "*/newlib/libm", NULL);
    const ProcessResult *result = workspace_run(builder->workspace, command);
    if (result && !result->succeeded)
        diag_error(builder->diags, (Loc){0}, "cannot unpack '%s':\n%s", source, result->output);
    return result && result->succeeded;
}

static bool is_excluded(const GPtrArray *exclusions, const char *name) {
    EACH_IN(char, pattern, exclusions)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

/* A member is a file that defines its macros and includes newlib's. */
static bool add_source(const Builder *builder, GPtrArray *sources, const char *name, char **macros) {
    g_autoptr(GString) text = g_string_new("");
    for (; *macros; macros++)
        g_string_append_printf(text, "#define %s 1\n", *macros);
    g_string_append_printf(text, "#include \"../%s\"\n", name);
    char *member = arena_printf(builder->arena, "members/%u_%s", sources->len, strrchr(name, '/') + 1);
    g_ptr_array_add(sources, member);
    return put_file(builder, member, text->str, text->len);
}

static GPtrArray *newlib_members(const Builder *builder) {
    GPtrArray *sources = arena_list(builder->arena), *exclusions = arena_list(builder->arena);
    g_auto(GStrv) lines = g_strsplit(embedded_file(RUNTIME "newlib/members.txt")->data, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (**line == '!')
            g_ptr_array_add(exclusions, *line + 1);
        if (!g_ascii_isalpha(**line))
            continue;
        g_auto(GStrv) words = g_strsplit(*line, " ", 0);
        GPtrArray *names = find_paths(builder->arena, workspace_path(builder->workspace, ""), words[0]);
        EACH_IN(char, name, names)
            if (!is_excluded(exclusions, name) && !add_source(builder, sources, name, words + 1))
                return NULL;
    }
    return sources;
}

static GPtrArray *find_headers(const Builder *builder, const char *pattern) {
    return find_paths(builder->arena, workspace_path(builder->workspace, ""), pattern);
}

static GBytes *build_newlib(const Builder *builder) {
    const EmbeddedFile *choices = embedded_file(RUNTIME "newlib/newlib.h");
    if (!extract_newlib(builder) || !put_file(builder, "include/newlib.h", choices->data, choices->size))
        return NULL;
    remove(workspace_path(builder->workspace, "include/stdatomic.h")); /* it does not compile, and clang has one */
    GPtrArray *sources = newlib_members(builder), *headers = find_headers(builder, "include/*.h");
    g_ptr_array_extend(headers, find_headers(builder, "include/*/*.h"), NULL, NULL);
    return sources ? pack(builder, sources, headers) : NULL;
}

static GBytes *build_runtime(const Builder *builder) {
    GPtrArray *sources = arena_list(builder->arena), *headers = arena_list(builder->arena);
    const EmbeddedFile *file;
    for (size_t i = 0; (file = embedded_file_at(i)); i++) {
        if (!g_str_has_prefix(file->name, RUNTIME))
            continue;
        const char *name = file->name + strlen(RUNTIME);
        if (!put_file(builder, name, file->data, file->size))
            return NULL;
        if (g_str_has_suffix(name, ".c"))
            g_ptr_array_add(sources, (char *)name);
        else if (g_str_has_prefix(name, "include/"))
            g_ptr_array_add(headers, (char *)name);
    }
    return pack(builder, sources, headers);
}

/* Runs that start together take turns, so that one builds and the others find its work. The lock is only a saving, so
 * a run that cannot have it goes on. Returns false if an interrupt came, which the workspace is holding back. */
static bool await_turn(int lock) {
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (interrupt_is_pending())
            return false;
        g_usleep(LOCK_POLL_MICROSECONDS);
    }
    return true;
}

static GBytes *obtain(const Builder *builder, const char *key, GBytes *(*build)(const Builder *)) {
    GBytes *archive = cache_load(builder->arena, &builder->cache, key);
    if (archive)
        return archive;
    g_mkdir_with_parents(builder->cache.folder, FOLDER_MODE);
    int lock = open(builder->cache.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (await_turn(lock) && !(archive = cache_load(builder->arena, &builder->cache, key)) && (archive = build(builder)))
        cache_store(builder->arena, &builder->cache, key, archive);
    if (lock >= 0)
        close(lock);
    return archive;
}

/* Writes the headers, and puts the members before those in `members`. */
static bool unpack(const Builder *builder, GBytes *bytes, GPtrArray *members) {
    Arena *arena = builder->arena;
    g_autoptr(GVariant) archive =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ARCHIVE_TYPE), bytes, TRUE));
    g_autoptr(GVariantIter) files = NULL, entries = NULL;
    g_variant_get(archive, ARCHIVE_TYPE, &files, &entries);
    bool written = true;
    Member member;
    GVariant *data;
    while (g_variant_iter_loop(files, "(&s@ay)", &member.name, &data))
        written = written && put_file(builder, member.name, g_variant_get_data(data), g_variant_get_size(data));
    for (int i = 0;
         g_variant_iter_next(entries, "(&s@ay^a&s^a&s)", &member.name, &data, &member.defines, &member.needs); i++) {
        member.bitcode = arena_adopt(arena, g_variant_get_data_as_bytes(data), (GDestroyNotify)g_bytes_unref);
        g_variant_unref(data);
        arena_adopt(arena, member.defines, g_free);
        arena_adopt(arena, member.needs, g_free);
        g_ptr_array_insert(members, i, CLONE(arena, Member, &member));
    }
    return written;
}

GPtrArray *archives_open(Arena *arena, Diags *diags, const Workspace *workspace) {
    Builder builder = {arena, diags, workspace, cache_default(arena)};
    const char *folder = g_getenv("WEIR_LIBC_CACHE");
    if (folder && *folder)
        builder.cache.folder = folder;
    GPtrArray *members = arena_list(arena);
    GBytes *newlib = obtain(&builder, archive_key(arena, RUNTIME "newlib/"), build_newlib);
    if (!newlib || !unpack(&builder, newlib, members))
        return NULL;
    GBytes *runtime = obtain(&builder, archive_key(arena, RUNTIME), build_runtime);
    return runtime && unpack(&builder, runtime, members) ? members : NULL;
}
