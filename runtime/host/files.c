/* files.c: tell files apart by what they are and not by how they are named, since links and redirections give one
 * file many names. Only regular files count: any number of ports may share /dev/null. */
#include "host/files.h"

#include "host/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40, PIPE_BYTES = 1 << 20 };

struct Claim {
    Claim *next;
    char *name;
    char *target; /* only for a file that does not exist yet */
    dev_t device;
    ino_t inode;
    bool output;
};

static const Claim *find_claim(const Files *files, const struct stat *status, const char *target) {
    for (const Claim *claim = files->claims; claim; claim = claim->next) {
        if (status ? !claim->target && claim->device == status->st_dev && claim->inode == status->st_ino
                   : claim->target && strcmp(claim->target, target) == 0)
            return claim;
    }
    return NULL;
}

static void add_claim(Files *files, const char *name, const struct stat *status, const char *target, bool output) {
    if (status && !S_ISREG(status->st_mode))
        return;
    Claim *claim = host_allocate(sizeof *claim);
    *claim = (Claim){.next = files->claims, .name = host_string("%s", name), .output = output};
    if (status) {
        claim->device = status->st_dev;
        claim->inode = status->st_ino;
    } else {
        claim->target = host_string("%s", target);
    }
    files->claims = claim;
}

void host_claim_input(Files *files, const char *name, const struct stat *status) {
    add_claim(files, name, status, NULL, false);
}

int host_claim_output(Files *files, const char *name, const struct stat *status, const char *target) {
    const Claim *rival = find_claim(files, status, target);
    if (rival && rival->output)
        return host_error("two outputs would write to the same file: %s and %s", rival->name, name);
    if (rival)
        return host_error("the output (%s) is also the input (%s); write to another file", name, rival->name);
    add_claim(files, name, status, target, true);
    return WEIR_EXIT_OK;
}

bool host_is_claimed(const Files *files, const char *path) {
    struct stat status;
    return find_claim(files, stat(path, &status) == 0 ? &status : NULL, path) != NULL;
}

void host_claims_free(Files *files) {
    while (files->claims) {
        Claim *claim = files->claims;
        files->claims = claim->next;
        free(claim->name);
        free(claim->target);
        free(claim);
    }
}

const char *host_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *host_path_beside(const char *path, const char *name) {
    return host_string("%.*s%s", (int)(host_base_name(path) - path), path, name);
}

/* `realpath` alone would not do: the file that a link names need not exist yet. */
static char *follow_links(const char *path) {
    char *current = host_string("%s", path);
    for (int depth = 0; depth < MOST_LINKS; depth++) {
        char link[PATH_MAX] = "";
        if (readlink(current, link, sizeof link - 1) < 0)
            return current;
        char *next = host_path_beside(link[0] == '/' ? "" : current, link);
        free(current);
        current = next;
    }
    free(current);
    errno = ELOOP;
    return NULL;
}

char *host_resolve_target(const char *path) {
    char *file = follow_links(path);
    if (!file)
        return NULL;
    char *folder = host_path_beside(file, "."), absolute[PATH_MAX];
    char *target = realpath(folder, absolute) ? host_string("%s/%s", absolute, host_base_name(file)) : NULL;
    free(folder);
    free(file);
    return target;
}

bool host_is_standard_stream(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

void host_widen_pipe(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}
