/* cache.c: one file an entry, named by the key's hash and holding a checksum and then the contents.
 *
 * An entry appears by one rename, so runs may race or be killed without any lock. Its time of modification is its
 * time of last use. */
#include "base/cache.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_CAPACITY = 256 << 20, NAME_LENGTH = 64, CHECKSUM_LENGTH = 32, FOLDER_MODE = 0700 };
#define SUFFIX ".weir"

typedef struct {
    const char *path;
    int64_t size, used;
} Entry;

Cache cache_default(Arena *arena) {
    const char *folder = g_getenv("WEIR_CACHE");
    if (!folder || !*folder)
        folder = arena_printf(arena, "%s/weir", g_get_user_cache_dir());
    return (Cache){folder, DEFAULT_CAPACITY};
}

static const char *entry_path(Arena *arena, const Cache *cache, const char *key) {
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return arena_printf(arena, "%s/%s" SUFFIX, cache->folder, name);
}

/* It guards against damage alone, so the quickest hash will do. */
static const char *checksum(Arena *arena, GBytes *contents) {
    return arena_adopt(arena, g_compute_checksum_for_bytes(G_CHECKSUM_MD5, contents), g_free);
}

/* Entries hold code that weir runs, so a file that another user put in a shared folder does not count. */
static GMappedFile *map_own_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct stat status;
    GMappedFile *file = NULL;
    if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() && status.st_size > CHECKSUM_LENGTH)
        file = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
    close(descriptor);
    return file;
}

GBytes *cache_load(Arena *arena, const Cache *cache, const char *key) {
    const char *path = entry_path(arena, cache, key);
    g_autoptr(GMappedFile) file = map_own_file(path);
    if (!file)
        return NULL;
    const char *data = g_mapped_file_get_contents(file);
    GBytes *contents = g_bytes_new(data + CHECKSUM_LENGTH, g_mapped_file_get_length(file) - CHECKSUM_LENGTH);
    arena_adopt(arena, contents, (GDestroyNotify)g_bytes_unref);
    if (memcmp(data, checksum(arena, contents), CHECKSUM_LENGTH) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return contents;
}

/* Entries, and the halves of entries that killed runs left. The folder may hold other files, which are not ours. */
static GArray *list_entries(Arena *arena, const Cache *cache) {
    GArray *entries = arena_array(arena, sizeof(Entry));
    g_autoptr(GDir) folder = g_dir_open(cache->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        const char *path = arena_printf(arena, "%s/%s", cache->folder, name);
        struct stat status;
        if (strlen(name) < NAME_LENGTH || !g_str_has_prefix(name + NAME_LENGTH, SUFFIX) || lstat(path, &status) != 0)
            continue;
        Entry entry = {path, status.st_size, status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec};
        g_array_append_val(entries, entry);
    }
    return entries;
}

static int latest_first(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    return (a->used < b->used) - (a->used > b->used);
}

static void make_room(Arena *arena, const Cache *cache, int64_t needed) {
    GArray *entries = list_entries(arena, cache);
    g_array_sort(entries, latest_first);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        needed += entry->size;
        if (needed > cache->capacity)
            remove(entry->path);
    }
}

void cache_store(Arena *arena, const Cache *cache, const char *key, GBytes *contents) {
    g_autoptr(GString) entry = g_string_new(checksum(arena, contents));
    g_string_append_len(entry, g_bytes_get_data(contents, NULL), (gssize)g_bytes_get_size(contents));
    if ((int64_t)entry->len > cache->capacity || g_mkdir_with_parents(cache->folder, FOLDER_MODE) != 0)
        return;
    const char *path = entry_path(arena, cache, key);
    remove(path); /* a link here would be written through */
    make_room(arena, cache, (int64_t)entry->len);
    file_write(diags_new(arena), path, entry->str, entry->len, FILE_MODE_PRIVATE);
}
