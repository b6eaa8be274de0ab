/* cache.c: what the cache keeps when it is full. tests/test_cache.py has the rest. */
#include "base/cache.h"
#include "base/files.h"
#include "base/process.h"

/* The clock that stamps files ticks at least this often. */
enum { ENTRY_BYTES = 1000, TICK_MICROSECONDS = 20000 };

typedef struct {
    Arena *arena;
    Workspace *workspace;
    Cache cache; /* with room for three entries */
} Fixture;

static void set_up(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    fixture->arena = arena_new();
    fixture->workspace = workspace_open(fixture->arena, diags_new(fixture->arena));
    fixture->cache = (Cache){workspace_path(fixture->workspace, "."), ENTRY_BYTES * 7 / 2};
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    workspace_close(fixture->workspace);
    arena_free(fixture->arena);
}

static void store(Fixture *fixture, const char *key, size_t size) {
    g_autoptr(GBytes) contents = g_bytes_new_take(g_strnfill(size, key[0]), size);
    g_usleep(TICK_MICROSECONDS);
    cache_store(fixture->arena, &fixture->cache, key, contents);
}

static bool holds(Fixture *fixture, const char *key) {
    g_usleep(TICK_MICROSECONDS);
    GBytes *contents = cache_load(fixture->arena, &fixture->cache, key);
    return contents && *(const char *)g_bytes_get_data(contents, NULL) == key[0];
}

static void test_least_recently_used_goes(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    store(fixture, "a", ENTRY_BYTES);
    store(fixture, "b", ENTRY_BYTES);
    store(fixture, "c", ENTRY_BYTES);
    g_assert_true(holds(fixture, "a"));
    store(fixture, "d", ENTRY_BYTES);
    g_assert_false(holds(fixture, "b"));
    g_assert_true(holds(fixture, "a") && holds(fixture, "c") && holds(fixture, "d"));
}

static void test_oversized_entry_evicts_nothing(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    store(fixture, "a", ENTRY_BYTES);
    store(fixture, "b", 4 * ENTRY_BYTES);
    g_assert_true(holds(fixture, "a"));
    g_assert_false(holds(fixture, "b"));
}

static void test_other_files_stay(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    const char *path = workspace_path(fixture->workspace, "notes.weir");
    static const char notes[4 * ENTRY_BYTES];
    g_assert_true(file_write(diags_new(fixture->arena), path, notes, sizeof notes, FILE_MODE_DATA));
    store(fixture, "a", ENTRY_BYTES);
    g_assert_true(g_file_test(path, G_FILE_TEST_EXISTS));
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add("/cache/least-recently-used-goes", Fixture, NULL, set_up, test_least_recently_used_goes, tear_down);
    g_test_add("/cache/oversized-entry", Fixture, NULL, set_up, test_oversized_entry_evicts_nothing, tear_down);
    g_test_add("/cache/other-files-stay", Fixture, NULL, set_up, test_other_files_stay, tear_down);
    return g_test_run();
}
