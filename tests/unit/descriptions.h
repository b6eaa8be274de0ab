/* descriptions.h: machines for tests, read from text, from files and from random_machines.py. */
#ifndef WEIR_TESTS_DESCRIPTIONS_H
#define WEIR_TESTS_DESCRIPTIONS_H

#include "machine/machine.h"

#include <string.h>

static inline const Machine *must_parse(Arena *arena, const char *path, const char *text) {
    Diags *diags = diags_new(arena);
    const Machine *machine = machine_parse(arena, diags, &(Source){path, text});
    g_assert_cmpstr(diags->text->str, ==, "");
    return machine;
}

static inline const Machine *must_load(Arena *arena, const char *target) {
    Diags *diags = diags_new(arena);
    const Machine *machine = machine_load(arena, diags, target);
    g_assert_cmpstr(diags->text->str, ==, "");
    return machine;
}

/* The text of the manual's examples that are whole descriptions: of meshes, or else of cores. */
static inline GPtrArray *manual_examples(Arena *arena, bool meshes) {
    g_autofree char *manual = NULL;
    g_assert_true(g_file_get_contents("../docs/machines.md", &manual, NULL, NULL));
    g_auto(GStrv) pieces = g_strsplit(manual, "```", -1);
    GPtrArray *examples = arena_list(arena);
    for (char **piece = pieces; *piece; piece++)
        if (g_str_has_prefix(*piece, "json\n{") && (strstr(*piece, "\"mesh\":") != NULL) == meshes)
            g_ptr_array_add(examples, arena_printf(arena, "%s", *piece + sizeof "json"));
    g_assert_cmpuint(examples->len, >, 0);
    return examples;
}

/* The shipped ones, those of tests/machines, and some random ones. */
static inline GPtrArray *many_machines(Arena *arena) {
    GPtrArray *machines = arena_list(arena);
    static const char *const targets[] = {"tiny", "tta", "wide", "machines/assorted.json", "machines/assorted.adf"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        g_ptr_array_add(machines, (void *)must_load(arena, targets[i]));

    char *command[] = {"/usr/bin/python3", "-Bc",
                       "from random_machines import *; print(*map(random_machine_text, range(100)), sep='@')", NULL};
    g_autofree char *output = NULL;
    int status;
    g_assert_true(g_spawn_sync(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    g_auto(GStrv) texts = g_strsplit(output, "@", -1);
    for (char **text = texts; *text; text++)
        g_ptr_array_add(machines, (void *)must_parse(arena, "random.json", *text));
    return machines;
}

#endif
