/* files.c: tell files apart by what they are and not by how they are named, since links and redirections give one
 * file many names. Only regular files count: any number of ports may share /dev/null. */
#include "host/files.h"

#include "host/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { PIPE_BYTES = 1 << 20 };

struct Claim {
    Claim *next;
    char *name;
    dev_t device;
    ino_t inode;
    bool output;
};

static const Claim *find_claim(const Files *files, const struct stat *status) {
    const Claim *claim = files->claims;
    while (claim && (claim->device != status->st_dev || claim->inode != status->st_ino))
        claim = claim->next;
    return claim;
}

static void add_claim(Files *files, const char *name, const struct stat *status, bool output) {
    if (!S_ISREG(status->st_mode))
        return;
    Claim *claim = host_allocate(sizeof *claim);
    *claim = (Claim){files->claims, host_string("%s", name), status->st_dev, status->st_ino, output};
    files->claims = claim;
}

void host_claim_input(Files *files, const char *name, const struct stat *status) {
    add_claim(files, name, status, false);
}

int host_claim_output(Files *files, const char *name, const struct stat *status) {
    const Claim *rival = find_claim(files, status);
    if (rival && rival->output)
        return host_error("two outputs would write to the same file: %s and %s", rival->name, name);
    if (rival)
        return host_error("the output (%s) is also the input (%s); write to another file", name, rival->name);
    add_claim(files, name, status, true);
    return WEIR_EXIT_OK;
}

bool host_is_claimed(const Files *files, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && find_claim(files, &status);
}

void host_claims_free(Files *files) {
    while (files->claims) {
        Claim *claim = files->claims;
        files->claims = claim->next;
        free(claim->name);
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

bool host_is_standard_stream(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

void host_widen_pipe(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}
