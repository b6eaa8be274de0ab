/* files.h: which files a run reads and writes, so that no output lands on an input or on another output. */
#ifndef WEIR_HOST_FILES_H
#define WEIR_HOST_FILES_H

#include <stdbool.h>
#include <sys/stat.h>

typedef struct Claim Claim;
typedef struct Writer Writer;

/* All zeros is empty. Inputs are claimed before outputs. */
typedef struct {
    Claim *claims;
    Writer *writers; /* kept by writer.c */
    bool relayed;    /* a launcher takes stdout through a terminal of its own, and passes every byte on */
} Files;

void host_claim_input(Files *files, const char *name, const struct stat *status);
/* Returns an exit status, having reported a clash. */
int host_claim_output(Files *files, const char *name, const struct stat *status);
bool host_is_claimed(const Files *files, const char *path);
void host_claims_free(Files *files);

/* The path of `name` in the folder that holds `path`. The caller frees it. */
char *host_path_beside(const char *path, const char *name);
const char *host_base_name(const char *path);
bool host_is_standard_stream(const char *path);

/* Gives a pipe room for long reads and writes. Other files are left as they are. */
void host_widen_pipe(int descriptor);

#endif
