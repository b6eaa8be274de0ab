/* results.c: a machine file is named after a digest of its text. So a name never changes its meaning, and a file is
 * weir's to remove exactly when nobody has edited or renamed it. */
#include "explore/results.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { LEAST_DIGITS = 6, MOST_DIGITS = 64 };

#define FRONT_FILE "pareto.json"
#define PAGE_FILE "index.html"

struct Results {
    Diags *diags;
    const char *folder, *spared;
};

static const char *path_in(Arena *arena, const Results *results, const char *name) {
    return arena_adopt(arena, g_build_filename(results->folder, name, NULL), g_free);
}

static bool is_free(const char *path) {
    return !g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static bool is_a_front(const char *path) {
    json_t *list = json_load_file(path, 0, NULL);
    bool is_front = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        is_front &=
            json_object_get(json_array_get(list, i), "machine") && json_object_get(json_array_get(list, i), "luts");
    json_decref(list);
    return is_front;
}

static bool is_a_page(const char *path) {
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, PAGE_MARK);
}

static bool may_replace(Arena *arena, const Results *results, const char *name, bool (*is_ours)(const char *)) {
    const char *path = path_in(arena, results, name);
    if (is_free(path) || (g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_ours(path)))
        return true;
    diag_error(results->diags, (Loc){0}, "'%s' is not from 'weir explore'; move it, or name another folder", path);
    return false;
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

/* It stays if anything was written. */
static void remove_folder(void *folder) {
    rmdir(folder);
}

Results *results_open(Arena *arena, Diags *diags, const char *folder, const char *spared) {
    Results *results = CLONE(arena, Results, &((Results){diags, folder, spared}));
    const bool is_new = is_free(folder);
    const int lock = g_mkdir_with_parents(folder, FILE_MODE_PROGRAM) == 0 && access(folder, W_OK) == 0
                         ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                         : -1;
    if (lock < 0) {
        diag_error(diags, (Loc){0}, "cannot write in the folder '%s': %s", folder, g_strerror(errno));
        return NULL;
    }
    arena_adopt(arena, CLONE(arena, int, &lock), close_descriptor);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        diag_error(diags, (Loc){0}, "another 'weir explore' is writing to '%s'", folder);
        return NULL;
    }
    if (is_new)
        arena_adopt(arena, (void *)folder, remove_folder);
    return may_replace(arena, results, FRONT_FILE, is_a_front) && may_replace(arena, results, PAGE_FILE, is_a_page)
               ? results
               : NULL;
}

static bool write_text(Arena *arena, const Results *results, const char *name, const char *text) {
    return file_write(results->diags, path_in(arena, results, name), text, strlen(text), FILE_MODE_DATA);
}

/* Returns its name, which is longer if the usual one is taken by a file that has been edited; or NULL. */
static const char *write_machine(Arena *arena, const Results *results, const Point *point) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, point->text, -1);
    const char *stem = point->mesh ? arena_printf(arena, "mesh%dx%d", point->mesh->width, point->mesh->height)
                                   : arena_printf(arena, "bus%d", point->machine->bus_count);
    for (int digits = LEAST_DIGITS; digits <= MOST_DIGITS; digits++) {
        const char *name = arena_printf(arena, "%s_%.*s.json", stem, digits, digest);
        const char *path = path_in(arena, results, name);
        if (is_free(path))
            return write_text(arena, results, name, point->text) ? name : NULL;
        if (g_strcmp0(file_digest(arena, path), digest) == 0)
            return name;
    }
    diag_error(results->diags, (Loc){0}, "every name for a machine file is taken in '%s'", results->folder);
    return NULL;
}

static const char *front_json(const Findings *findings) {
    GString *text = g_string_append(arena_string(findings->arena), "[");
    for (guint i = 0; i < findings->front->len; i++) {
        const Point *point = findings->front->pdata[i];
        json_t *entry = json_pack("{ss}", "machine", findings->files[i]);
        json_object_update(entry, point->figures);
        json_object_set_new(entry, "meets_limits", json_boolean(meets_limits(findings->ranking, point)));
        g_autofree char *line = json_dumps(entry, JSON_REAL_PRECISION(10));
        g_string_append_printf(text, "%s\n  %s", i ? "," : "", line);
        json_decref(entry);
    }
    return g_string_append(text, "\n]\n")->str;
}

static void remove_stale(const Results *results, const Findings *findings) {
    g_autoptr(GDir) listing = g_dir_open(results->folder, 0, NULL);
    g_autoptr(GRegex) pattern = g_regex_new("^(?:bus[0-9]+|mesh[0-9]x[0-9])_([0-9a-f]{6,64})\\.json$", 0, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_str_is_ascii(name) || !g_regex_match(pattern, name, 0, &match) || g_strv_contains(findings->files, name))
            continue;
        g_autofree char *digits = g_match_info_fetch(match, 1);
        const char *path = path_in(findings->arena, results, name), *digest = file_digest(findings->arena, path);
        if (digest && g_str_has_prefix(digest, digits) && !file_same(path, results->spared))
            unlink(path);
    }
}

bool results_write(Results *results, Findings *findings) {
    Arena *arena = findings->arena;
    findings->files = NEW_ARRAY(arena, const char *, findings->front->len + 1);
    for (guint i = 0; i < findings->front->len; i++)
        if (!(findings->files[i] = write_machine(arena, results, findings->front->pdata[i])))
            return false;
    if (!write_text(arena, results, FRONT_FILE, front_json(findings)) ||
        !write_text(arena, results, PAGE_FILE, findings_page(findings)))
        return false;
    remove_stale(results, findings);
    return true;
}
