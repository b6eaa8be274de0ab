/* mesh_machine.c: the shipped meshes, and descriptions of others, good and bad. */
#include "descriptions.h"
#include "machine/definition.h"
#include "machine/mesh.h"

#include <glib/gstdio.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Diags *diags;
    char *folder;
    GPtrArray *paths;
} Desk;

static void set_up(Desk *desk, G_GNUC_UNUSED const void *data) {
    Arena *arena = arena_new();
    *desk = (Desk){arena, diags_new(arena), arena_adopt(arena, g_dir_make_tmp(NULL, NULL), g_free), arena_list(arena)};
}

static void tear_down(Desk *desk, G_GNUC_UNUSED const void *data) {
    EACH_IN(char, path, desk->paths)
        g_remove(path);
    g_rmdir(desk->folder);
    arena_free(desk->arena);
}

#define DESK_TEST(name) static void name(Desk *desk, G_GNUC_UNUSED const void *data)
#define ADD_DESK_TEST(name) g_test_add("/" #name, Desk, NULL, set_up, name, tear_down)

static const char *write_file(const Desk *desk, const char *name, const char *text) {
    char *path = arena_printf(desk->arena, "%s/%s", desk->folder, name);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    g_ptr_array_add(desk->paths, path);
    return path;
}

static const char *write_mesh(const Desk *desk, const char *members) {
    return write_file(desk, "grid.json",
                      g_strdelimit(arena_printf(desk->arena, "{'version': 1,\n'mesh': {%s}}", members), "'", '"'));
}

static void expect_error(const Desk *desk, const char *target, const char *message) {
    Diags *diags = diags_new(desk->arena);
    g_assert_null(mesh_load(desk->arena, diags, target));
    if (!strstr(diags->text->str, message))
        g_assert_cmpstr(diags->text->str, ==, message);
}

DESK_TEST(shipped_meshes_are_like_raw) {
    const Mesh *mesh = mesh_load(desk->arena, desk->diags, "mesh8x3");
    g_assert_true(mesh->width == 8 && mesh->height == 3 && mesh->cores[23] == mesh->core);
    g_assert_true(mesh->core->memory_count == 1 && mesh->core->memories->bytes == 32768);
    int float_units = 0;
    for (const FunctionUnit *unit = mesh->core->units; unit < mesh->core->units + mesh->core->unit_count; unit++) {
        int most = 0;
        for (int i = 0; i < unit->operation_count; i++)
            most = MAX(most, operation_floats(unit->operations[i].operation));
        float_units += most;
    }
    g_assert_cmpint(float_units, ==, 1);
}

DESK_TEST(targets_are_told_apart) {
    g_assert_true(target_is_mesh(desk->arena, "mesh2x2") && target_is_mesh(desk->arena, "mesh9x0"));
    g_assert_true(target_is_mesh(desk->arena, write_mesh(desk, "")));
    const char *others[] = {"tile", "mesh", "mesh2x", "mesh2x2\n", "absent.json", write_file(desk, "bad.json", "{")};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(target_is_mesh(desk->arena, others[i]));
}

DESK_TEST(each_tile_may_have_its_own_core) {
    const Machine *wide = machine_load(desk->arena, desk->diags, "wide");
    write_file(desk, "big.json", machine_to_json(desk->arena, wide));
    const Mesh *mesh =
        mesh_load(desk->arena, desk->diags,
                  write_mesh(desk, "'width': 2, 'height': 2, 'queue_words': 8, 'tiles': ["
                                   "{'x': 1, 'y': 0, 'core': 'tiny'}, {'x': 0, 'y': 1, 'core': 'big.json'},"
                                   "{'x': 1, 'y': 1, 'core': 'tiny'}]"));
    g_assert_cmpstr(desk->diags->text->str, ==, "");
    const char *text = mesh_to_json(desk->arena, mesh);
    const Mesh *again = mesh_load(desk->arena, desk->diags, write_file(desk, "again.json", text));
    const char *text_again = mesh_to_json(desk->arena, again);
    g_assert_cmpstr(text_again, ==, text);
    g_assert_true(again->queue_words == 8 && again->cores[0] == again->core && again->cores[1] == again->cores[3]);
    g_assert_true(again->cores[1]->bus_count == 2 && again->cores[2]->bus_count == wide->bus_count);
    g_assert_true(!network_unit(wide) && network_unit(again->cores[2]));
}

DESK_TEST(the_manuals_meshes_load) {
    write_file(desk, "fft_core.json", machine_to_json(desk->arena, must_load(desk->arena, "wide")));
    EACH_IN(char, text, manual_examples(desk->arena, true)) {
        const Mesh *mesh = mesh_load(desk->arena, desk->diags, write_file(desk, "example.json", text));
        g_assert_cmpstr(desk->diags->text->str, ==, "");
        g_assert_nonnull(mesh);
    }
}

DESK_TEST(bad_meshes_are_refused) {
    static const char *const cases[][2] = {
        {"'width': 2", "'height'"},
        {"'width': 9, 'height': 1", "from 1 to 8"},
        {"'width': 1, 'height': 1, 'queue_words': 1", "from 2 to 1024"},
        {"'width': 1, 'height': 1, 'core': 'tine'", "there is no shipped core 'tine'"},
        {"'width': 1, 'height': 1, 'core': 3", "a core is a shipped machine or a path"},
        {"'width': 1, 'height': 1, 'core': 'mesh2x2'", "'mesh2x2' is a mesh, where a single core is needed"},
        {"'width': 1, 'height': 1, 'core': 'grid.json'", "this describes a mesh, where a single core is needed"},
        {"'width': 2, 'height': 1, 'tiles': [{'x': 2, 'y': 0, 'core': 'tta'}]", "from 0 to 1"},
        {"'width': 1, 'height': 1, 'tiles': [{'x': 0, 'y': 0, 'core': 'tta'}, {'x': 0, 'y': 0, 'core': 'tta'}]",
         "the tile (0, 0) is described twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        expect_error(desk, write_mesh(desk, cases[i][0]), cases[i][1]);
        expect_error(desk, write_mesh(desk, cases[i][0]), "grid.json:2:");
    }
    expect_error(desk, "mesh9x1", "each side of a mesh has from 1 to 8 tiles");
    expect_error(desk, "mesh1x0", "each side of a mesh has from 1 to 8 tiles");
    expect_error(desk, "mesh4294967297x1", "each side of a mesh has from 1 to 8 tiles");
}

DESK_TEST(the_network_is_one_unit) {
    GString *text = g_string_assign(arena_string(desk->arena),
                                    machine_to_json(desk->arena, machine_load(desk->arena, desk->diags, "tta")));
    g_assert_cmpuint(g_string_replace(text, "\"stdout\"", "\"put1\"", 0), ==, 1);
    write_file(desk, "one.json", text->str);
    g_assert_nonnull(
        mesh_load(desk->arena, desk->diags, write_mesh(desk, "'width': 1, 'height': 1, 'core': 'one.json'")));
    g_assert_cmpuint(g_string_replace(text, "\"send\"", "\"put0\"", 0), ==, 1);
    write_file(desk, "two.json", text->str);
    expect_error(desk, write_mesh(desk, "'width': 1, 'height': 1, 'core': 'two.json'"),
                 "'stream' has 'put0', but only one unit may reach the networks, and 'console' does");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_DESK_TEST(shipped_meshes_are_like_raw);
    ADD_DESK_TEST(targets_are_told_apart);
    ADD_DESK_TEST(each_tile_may_have_its_own_core);
    ADD_DESK_TEST(the_manuals_meshes_load);
    ADD_DESK_TEST(bad_meshes_are_refused);
    ADD_DESK_TEST(the_network_is_one_unit);
    return g_test_run();
}
