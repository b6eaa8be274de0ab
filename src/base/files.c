/* files.c: whole-file reading, writing and identity. */
#include "base/files.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* These three return false with the cause in `errno`. This one closes `descriptor`. */
static bool fill(int descriptor, const void *data, size_t size) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return false;
    bool complete = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && complete;
}

static bool write_through(const char *path, const void *data, size_t size, int mode) {
    return fill(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode), data, size);
}

/* GLib's own version words its errors with the temporary file's name, which means nothing to a user. */
static bool replace(const char *path, const void *data, size_t size, int mode) {
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    sigset_t before = interrupts_hold();
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
    bool replaced = fill(descriptor, data, size) && rename(temporary, path) == 0;
    int cause = errno;
    if (!replaced && descriptor >= 0)
        remove(temporary);
    interrupts_release(&before);
    errno = cause;
    return replaced;
}

bool file_write(Diags *diags, const char *path, const void *data, size_t size, int mode) {
    struct stat status;
    bool special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (special ? write_through(path, data, size, mode) : replace(path, data, size, mode))
        return true;
    diag_error(diags, (Loc){0}, "cannot write '%s': %s", path, g_strerror(errno));
    return false;
}

GBytes *file_read(Arena *arena, Diags *diags, const char *path) {
    g_autoptr(GError) error = NULL;
    char *data;
    gsize size;
    if (g_file_get_contents(path, &data, &size, &error))
        return arena_adopt(arena, g_bytes_new_take(data, size), (GDestroyNotify)g_bytes_unref);
    diag_error(diags, (Loc){0}, "%s", error->message);
    return NULL;
}

bool file_same(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *file_digest(Arena *arena, const char *path) {
    g_autofree char *data = NULL;
    gsize size;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &data, &size, NULL))
        return NULL;
    return arena_adopt(arena, g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)data, size), g_free);
}

const char *file_stamp(Arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return "missing";
    return arena_printf(arena, "%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}
