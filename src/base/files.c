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

static bool write_through(const FileContents *file, int mode) {
    return fill(open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode), file->data, file->size);
}

/* GLib's own version words its errors with the temporary file's name, which means nothing to a user. */
static bool write_temporary(const FileContents *file, int mode, GPtrArray *temporaries) {
    g_autofree char *path = g_strconcat(file->path, ".XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0)
        g_ptr_array_add(temporaries, g_steal_pointer(&path));
    return fill(descriptor, file->data, file->size);
}

static bool report_unless(bool succeeded, Diags *diags, const FileContents *file) {
    if (!succeeded)
        diag_error(diags, (Loc){0}, "cannot write '%s': %s", file->path, g_strerror(errno));
    return succeeded;
}

static bool replace_all(Diags *diags, const GPtrArray *files, int mode) {
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new_with_free_func(g_free);
    sigset_t before = interrupts_hold();
    bool succeeded = true;
    EACH_IN(FileContents, file, files)
        succeeded = succeeded && report_unless(write_temporary(file, mode, temporaries), diags, file);
    for (guint i = 0; i < temporaries->len; i++) {
        const FileContents *file = files->pdata[i];
        succeeded = succeeded && report_unless(rename(temporaries->pdata[i], file->path) == 0, diags, file);
        if (!succeeded)
            remove(temporaries->pdata[i]);
    }
    interrupts_release(&before);
    return succeeded;
}

bool files_write(Diags *diags, const GPtrArray *files, int mode) {
    g_autoptr(GPtrArray) replaced = g_ptr_array_new();
    EACH_IN(FileContents, file, files) {
        struct stat status;
        if (lstat(file->path, &status) != 0 || S_ISREG(status.st_mode))
            g_ptr_array_add(replaced, file);
        else if (!report_unless(write_through(file, mode), diags, file))
            return false;
    }
    return replace_all(diags, replaced, mode);
}

bool file_write(Diags *diags, const char *path, const void *data, size_t size, int mode) {
    FileContents file = {path, data, size};
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, &file);
    return files_write(diags, files, mode);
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
