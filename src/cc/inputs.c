/* inputs.c: follows a trace into archives. GNU ld writes "(archive)member", and the others "archive(member)". */
#include "cc/inputs.h"

#include "cc/words.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

static const char system_libraries[] = "libc.so* libc.a libc_nonshared.a libm.so* libm.a libm-2.* libmvec.* "
                                       "libpthread.* libdl.* librt.* libgcc.a libgcc_eh.a libgcc_s.*";

typedef struct {
    Bytes bytes;
    const char *path; /* in a thin archive, whose members are files of their own */
} Member;

typedef struct {
    Arena *arena;
    Inputs inputs;
    bool takes_whole_archives;
    GHashTable *archives; /* by path: a table from a name to its list of Member, less those that have been taken */
    GHashTable *defined, *needed, *libraries;
} Reader;

static bool starts_with(Bytes bytes, const char *magic) {
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

/* A project may have a libm.a or a librt.a of its own, but not among the system's other files. */
static bool is_system(const char *path) {
    static const char *const neighbours[] = {"libc.so.6", "crt1.o", "crtbegin.o"};
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours) && word_is(name, system_libraries); i++) {
        g_autofree char *neighbour = g_build_filename(folder, neighbours[i], NULL);
        if (g_file_test(neighbour, G_FILE_TEST_EXISTS))
            return true;
    }
    return word_is(name, "ld-linux* libclang_rt.builtins*");
}

/* ---- Archives ---- */

static char *member_name(Arena *arena, const struct ar_hdr *header, Bytes long_names) {
    char *name = g_strchomp(arena_printf(arena, "%.*s", (int)sizeof header->ar_name, header->ar_name));
    const size_t offset = name[0] == '/' && g_ascii_isdigit(name[1]) ? strtoull(name + 1, NULL, 10) : SIZE_MAX;
    const char *end =
        offset < long_names.size ? memchr(long_names.data + offset, '\n', long_names.size - offset) : NULL;
    if (end)
        name = arena_printf(arena, "%.*s", (int)(end - long_names.data - offset), long_names.data + offset);
    if (g_str_has_suffix(name, "/") && !word_is(name, "/ // /SYM64/"))
        name[strlen(name) - 1] = 0;
    return name;
}

static void add_member(Arena *arena, GHashTable *members, const char *name, Member member) {
    if (!g_hash_table_contains(members, name))
        g_hash_table_insert(members, (char *)name, arena_list(arena));
    g_ptr_array_add(g_hash_table_lookup(members, name), CLONE(arena, Member, &member));
}

/* NULL if the file is no archive. */
static GHashTable *read_archive(Arena *arena, const char *path) {
    const Bytes file = file_map(arena, path);
    const bool is_thin = starts_with(file, THIN_MAGIC);
    if (!is_thin && !starts_with(file, ARMAG))
        return NULL;
    GHashTable *members = arena_table(arena, g_str_hash, g_str_equal);
    g_autofree char *folder = g_path_get_dirname(path);
    Bytes long_names = {0};
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= file.size; at += at % 2) {
        const struct ar_hdr *header = (const struct ar_hdr *)(file.data + at);
        at += sizeof *header;
        const char *name = member_name(arena, header, long_names);
        const size_t size = strtoull(arena_printf(arena, "%.*s", (int)sizeof header->ar_size, header->ar_size), 0, 10);
        const Bytes bytes = {file.data + at, MIN(size, file.size - at)};
        if (is_thin && !word_is(name, "/ // /SYM64/")) {
            const char *place = *name == '/' ? name : arena_printf(arena, "%s/%s", folder, name);
            add_member(arena, members, name, (Member){.path = place});
            continue;
        }
        long_names = g_str_equal(name, "//") ? bytes : long_names;
        add_member(arena, members, name, (Member){.bytes = bytes});
        at += bytes.size;
    }
    return members;
}

static Object *member_object(Arena *arena, const Member *member) {
    return object_read(arena, member->path ? file_map(arena, member->path) : member->bytes);
}

static bool is_needed(const Reader *reader, const Object *object) {
    if (object)
        EACH_IN(char, name, object->defines)
            if (g_hash_table_contains(reader->needed, name) && !g_hash_table_contains(reader->defined, name))
                return true;
    return false;
}

/* Of several with one name, a linker takes the first that defines something that it lacks. */
static Object *take_member(Reader *reader, GPtrArray *namesakes) {
    guint chosen = 0;
    for (guint i = namesakes->len; namesakes->len > 1 && !reader->takes_whole_archives && i-- > 0;)
        chosen = is_needed(reader, member_object(reader->arena, namesakes->pdata[i])) ? i : chosen;
    const Member *member = namesakes->len > 1 ? g_ptr_array_steal_index(namesakes, chosen) : namesakes->pdata[0];
    return member_object(reader->arena, member);
}

/* ---- The trace ---- */

static void add_input(Reader *reader, Input input) {
    if (!input.object) {
        reader->inputs.unknown = input.name;
        return;
    }
    EACH_IN(char, name, input.object->defines)
        g_hash_table_add(reader->defined, name);
    EACH_IN(char, name, input.object->needs)
        g_hash_table_add(reader->needed, name);
    g_ptr_array_add(input.object->is_linked ? reader->inputs.libraries : reader->inputs.objects,
                    CLONE(reader->arena, Input, &input));
}

static bool read_member(Reader *reader, const char *archive, const char *name) {
    GHashTable *members = g_hash_table_lookup(reader->archives, archive);
    if (!members && !(members = read_archive(reader->arena, archive)))
        return false;
    g_hash_table_insert(reader->archives, (char *)archive, members);
    GPtrArray *namesakes = g_hash_table_lookup(members, name);
    Object *object =
        namesakes ? take_member(reader, namesakes) : object_read(reader->arena, file_map(reader->arena, name));
    add_input(reader, (Input){arena_printf(reader->arena, "%s(%s)", archive, name), object, .is_member = true,
                              .is_system = is_system(archive)});
    return true;
}

/* A path may have brackets of its own, so each is tried. */
static bool read_member_line(Reader *reader, const char *line) {
    Arena *arena = reader->arena;
    for (const char *at = line; (at = strpbrk(at + 1, "()"));) {
        const int before = (int)(at - line), after = (int)strlen(at + 1);
        if (*at == ')' ? *line == '(' && read_member(reader, arena_printf(arena, "%.*s", before - 1, line + 1), at + 1)
                       : g_str_has_suffix(at, ")") && read_member(reader, arena_printf(arena, "%.*s", before, line),
                                                                  arena_printf(arena, "%.*s", after - 1, at + 1)))
            return true;
    }
    return false;
}

/* Archives and linker scripts are named too, and a shared library perhaps several times. */
static void read_file_line(Reader *reader, const char *path) {
    const Bytes bytes = is_system(path) ? (Bytes){0} : file_map(reader->arena, path);
    if (!starts_with(bytes, "\177ELF") && !starts_with(bytes, "BC\xc0\xde"))
        return;
    Object *object = object_read(reader->arena, bytes);
    if (!object || !object->is_linked || g_hash_table_add(reader->libraries, (char *)path))
        add_input(reader, (Input){.name = path, .object = object});
}

const Inputs *inputs_read(Arena *arena, const char *trace, bool takes_whole_archives) {
    Reader reader = {arena,
                     {.objects = arena_list(arena), .libraries = arena_list(arena)},
                     takes_whole_archives,
                     arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal),
                     arena_table(arena, g_str_hash, g_str_equal)};
    char **lines = arena_adopt(arena, g_strsplit(trace, "\n", -1), (GDestroyNotify)g_strfreev);
    for (; *lines && !reader.inputs.has_other_text; lines++) {
        if (g_file_test(*lines, G_FILE_TEST_EXISTS))
            read_file_line(&reader, *lines);
        else if (**lines && !read_member_line(&reader, *lines))
            reader.inputs.has_other_text = true;
    }
    return CLONE(arena, Inputs, &reader.inputs);
}
