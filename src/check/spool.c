/* spool.c: temporary files with no name, and cells of any type as doubles. */
#include "check/spool.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void close_file(void *file) {
    fclose(file);
}

FILE *spool_new(Arena *arena, Diags *diags) {
    Workspace *workspace = workspace_open(arena, diags);
    if (!workspace)
        return NULL;
    FILE *spool = fopen(workspace_path(workspace, "spool"), "w+be");
    if (!spool)
        diag_error(diags, (Loc){0}, "cannot make a temporary file: %s", g_strerror(errno));
    workspace_close(workspace);
    return spool ? arena_adopt(arena, spool, close_file) : NULL;
}

bool spool_rewind(Diags *diags, FILE *spool) {
    if (!ferror(spool) && fseeko(spool, 0, SEEK_SET) == 0)
        return true;
    diag_error(diags, (Loc){0}, "cannot write a temporary file in '%s'; is the disk full?", g_get_tmp_dir());
    return false;
}

bool spool_unshare(FILE *spool) {
    const int shared = fileno(spool);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", shared);
    const int own = open(path, O_RDONLY | O_CLOEXEC);
    if (own < 0)
        return false;
    const bool replaced = lseek(own, lseek(shared, 0, SEEK_CUR), SEEK_SET) >= 0 && dup2(own, shared) >= 0;
    close(own);
    return replaced;
}

double cell_load(weir_cell type, const void *cells, size_t index) {
    if (type == WEIR_INT)
        return ((const int32_t *)cells)[index];
    return type == WEIR_FLOAT ? ((const float *)cells)[index] : ((const double *)cells)[index];
}

void cell_store(weir_cell type, void *cells, size_t index, double value) {
    if (type == WEIR_INT)
        ((int32_t *)cells)[index] = (int32_t)value;
    else if (type == WEIR_FLOAT)
        ((float *)cells)[index] = (float)value;
    else
        ((double *)cells)[index] = value;
}
