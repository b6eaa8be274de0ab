/* sigmf.h: SigMF recordings: raw samples in NAME.sigmf-data, described by JSON in NAME.sigmf-meta. */
#ifndef WEIR_HOST_SIGMF_H
#define WEIR_HOST_SIGMF_H

#include "host/decoder.h"
#include "host/encoder.h"

/* `path` names either file or their common stem. Sets `*reader` to the samples' reader, or to NULL having reported
 * why there is none. */
Decoder *host_decode_sigmf(Files *files, const char *path, weir_cell cell, Reader **reader);
/* Returns an exit status. */
int host_encode_sigmf(Files *files, const char *path, Format format, const Signal *signal, Encoder **encoder);

#endif
