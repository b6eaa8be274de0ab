/* mesh.c: the shipped meshes, and reading and writing descriptions of others. docs/machines.md gives the format. */
#include "machine/mesh.h"

#include "machine/reader.h"

#include <string.h>

enum { DEFAULT_QUEUE_WORDS = 4, DEFAULT_SWITCH_STEPS = 1024 };

#define SHIPPED_CORE "tile"

bool target_is_mesh(Arena *arena, const char *target) {
    if (!is_machine_file(target) || !g_file_test(target, G_FILE_TEST_IS_REGULAR))
        return is_mesh_name(target);
    const Source *source = machine_source(arena, diags_new(arena), target, (Loc){0});
    json_t *root = source ? json_loads(source->text, 0, NULL) : NULL;
    bool is_mesh = json_object_get(root, "mesh") != NULL;
    json_decref(root);
    return is_mesh;
}

/* `target` is as for machine_load. */
static Machine *load_core(Arena *arena, Diags *diags, const char *target, Loc loc) {
    const Source *source = machine_source(arena, diags, target, loc);
    if (!source)
        return NULL;
    Document *document = document_new(arena, diags, source);
    document->is_of_tile = true;
    return machine_of_document(document, (Entry){0});
}

Mesh *mesh_of(Arena *arena, Mesh mesh) {
    mesh.cores = NEW_ARRAY(arena, const Machine *, mesh_tiles(&mesh));
    for (int tile = 0; tile < mesh_tiles(&mesh); tile++)
        mesh.cores[tile] = mesh.core;
    return CLONE(arena, Mesh, &mesh);
}

static const Mesh *shipped_mesh(Arena *arena, Diags *diags, const char *name) {
    const guint64 width = g_ascii_strtoull(name + strlen("mesh"), NULL, 10);
    const guint64 height = g_ascii_strtoull(strchr(name, 'x') + 1, NULL, 10);
    if (MIN(width, height) < 1 || MAX(width, height) > MAX_MESH_SIDE) {
        diag_error(diags, (Loc){0}, "there is no target '%s': each side of a mesh has from 1 to %d tiles", name,
                   MAX_MESH_SIDE);
        return NULL;
    }
    Machine *core = load_core(arena, diags, SHIPPED_CORE, (Loc){0});
    if (!core)
        return NULL;
    /* It is the yardstick for the others, so it must hold whatever they can. */
    if (width * height == 1)
        core->memories->bytes *= MAX_TILES;
    return mesh_of(arena, (Mesh){arena_printf(arena, "mesh%dx%d", (int)width, (int)height), (int)width, (int)height,
                                 core, .queue_words = DEFAULT_QUEUE_WORDS, .switch_steps = DEFAULT_SWITCH_STEPS});
}

/* ---- Reading ---- */

typedef struct {
    Document *document;
    GHashTable *cores; /* Machine: by the name or path that gave it, and by its description */
} MeshReader;

static const Machine *read_inline_core(const Document *outer, Entry entry, const char *name) {
    Document *document = CLONE(outer->arena, Document, outer);
    document->notes = arena_list(outer->arena);
    document->is_of_tile = true;
    json_t *defaults = json_pack("{si ss}", "version", MACHINE_FORMAT_VERSION, "name", name);
    json_object_update_missing(entry.json, defaults);
    json_decref(defaults);
    return machine_of_document(document, entry);
}

/* `name` is for a description that is written in place, and has none. */
static const Machine *read_core(MeshReader *reader, Entry entry, const char *name) {
    Document *document = reader->document;
    const char *target = entry.json ? json_string_value(entry.json) : SHIPPED_CORE;
    if (!target && !json_is_object(entry.json))
        document_fail(document, entry.loc, "a core is a shipped machine or a path, in quotes, or a description, {...}");
    const Machine *core = target ? g_hash_table_lookup(reader->cores, target) : NULL;
    if (core)
        return core;
    core = !target ? read_inline_core(document, entry, name)
                   : load_core(document->arena, document->diags,
                               is_machine_file(target) ? path_beside(document, target) : target, entry.loc);
    if (!core)
        longjmp(document->escape, 1);
    const char *description = machine_to_json(document->arena, core);
    if (!g_hash_table_contains(reader->cores, description))
        g_hash_table_insert(reader->cores, (void *)description, (void *)core);
    core = g_hash_table_lookup(reader->cores, description);
    if (target)
        g_hash_table_insert(reader->cores, (void *)target, (void *)core);
    return core;
}

static int required_number(Document *document, Entry object, const char *key, int least, int most) {
    return (int)entry_number(document, entry_required(document, object, key), least, most, 0);
}

static void read_tiles(MeshReader *reader, Entry list, Mesh *mesh) {
    Document *document = reader->document;
    bool is_given[MAX_TILES] = {0};
    for (int i = 0, count = entry_length(document, list, MAX_TILES); i < count; i++) {
        Entry entry = entry_at(document, list, i);
        entry_check_keys(document, entry, "x y core");
        const int x = required_number(document, entry, "x", 0, mesh->width - 1);
        const int y = required_number(document, entry, "y", 0, mesh->height - 1), tile = y * mesh->width + x;
        if (is_given[tile])
            document_fail(document, entry.loc, "the tile (%d, %d) is described twice", x, y);
        is_given[tile] = true;
        mesh->cores[tile] = read_core(reader, entry_required(document, entry, "core"),
                                      arena_printf(document->arena, "%s_%d_%d", mesh->name, x, y));
    }
}

static const Mesh *read_mesh(Document *document) {
    Arena *arena = document->arena;
    Entry root = document_parse(document);
    check_version(document, root);
    Entry grid = entry_required(document, root, "mesh");
    entry_check_keys(document, root, "version name mesh");
    entry_check_keys(document, grid, "width height core tiles queue_words switch_steps");
    MeshReader reader = {document, arena_table(arena, g_str_hash, g_str_equal)};
    Mesh read = {.name = read_machine_name(document, root)};
    read.width = required_number(document, grid, "width", 1, MAX_MESH_SIDE);
    read.height = required_number(document, grid, "height", 1, MAX_MESH_SIDE);
    read.queue_words = (int)entry_number(document, entry_member(document, grid, "queue_words"), 2, MAX_QUEUE_WORDS,
                                         DEFAULT_QUEUE_WORDS);
    read.switch_steps = (int)entry_number(document, entry_member(document, grid, "switch_steps"), 1, MAX_SWITCH_STEPS,
                                          DEFAULT_SWITCH_STEPS);
    read.core = read_core(&reader, entry_member(document, grid, "core"), arena_printf(arena, "%s_core", read.name));
    Mesh *mesh = mesh_of(arena, read);
    read_tiles(&reader, entry_member(document, grid, "tiles"), mesh);
    return mesh;
}

static const Mesh *mesh_of_document(Document *document) {
    if (setjmp(document->escape) != 0)
        return NULL;
    return read_mesh(document);
}

const Mesh *mesh_parse(Arena *arena, Diags *diags, const Source *source) {
    return mesh_of_document(document_new(arena, diags, source));
}

const Mesh *mesh_load(Arena *arena, Diags *diags, const char *target) {
    if (is_mesh_name(target))
        return shipped_mesh(arena, diags, target);
    const Source *source = machine_source(arena, diags, target, (Loc){0});
    return source ? mesh_parse(arena, diags, source) : NULL;
}

/* ---- Writing ---- */

static void append_core(Arena *arena, GString *text, const Machine *core, const char *new_line) {
    g_autoptr(GString) description = g_string_new(machine_to_json(arena, core));
    g_string_replace(g_string_truncate(description, description->len - 1), "\n", new_line, 0);
    g_string_append_printf(text, "\"core\": %s", description->str);
}

const char *mesh_to_json(Arena *arena, const Mesh *mesh) {
    GString *text = arena_string(arena);
    g_string_printf(text,
                    "{\n  \"version\": %d,\n  \"name\": \"%s\",\n  \"mesh\": {\n"
                    "    \"width\": %d, \"height\": %d, \"queue_words\": %d, \"switch_steps\": %d,\n    ",
                    MACHINE_FORMAT_VERSION, mesh->name, mesh->width, mesh->height, mesh->queue_words,
                    mesh->switch_steps);
    append_core(arena, text, mesh->core, "\n    ");
    bool has_list = false;
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        if (mesh->cores[tile] == mesh->core)
            continue;
        g_string_append_printf(text, "%s\n      {\"x\": %d, \"y\": %d, ", has_list ? "," : ",\n    \"tiles\": [",
                               tile % mesh->width, tile / mesh->width);
        append_core(arena, text, mesh->cores[tile], "\n      ");
        g_string_append_c(text, '}');
        has_list = true;
    }
    g_string_append_printf(text, "%s\n  }\n}\n", has_list ? "\n    ]" : "");
    return text->str;
}

const Mesh *mesh_with_memory(Arena *arena, const Mesh *mesh, uint64_t bytes) {
    Mesh *resized = CLONE(arena, Mesh, mesh);
    resized->core = machine_with_memory(arena, mesh->core, bytes);
    resized->cores = NEW_ARRAY(arena, const Machine *, mesh_tiles(mesh));
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        resized->cores[tile] =
            mesh->cores[tile] == mesh->core ? resized->core : machine_with_memory(arena, mesh->cores[tile], bytes);
    return resized;
}
