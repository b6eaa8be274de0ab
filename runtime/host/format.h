/* format.h: the file formats, and the choice of one from an option or an extension. */
#ifndef WEIR_HOST_FORMAT_H
#define WEIR_HOST_FORMAT_H

#include "host/samples.h"

typedef enum {
    FORMAT_UNSPECIFIED,
    FORMAT_RAW,
    FORMAT_TEXT,
    FORMAT_AUDIO,
    FORMAT_SIGMF,
    FORMAT_FOREIGN /* known by its extension only so that it is not mistaken for raw items */
} FormatKind;

typedef struct {
    const char *name;
    FormatKind kind;
    Sample sample; /* if unspecified, it follows from the port */
    bool iq;       /* samples come in I/Q pairs */
    int audio;     /* libsndfile's container, with the codec if it has only one */
    char separator;
} Format;

/* Parses "cu8", "wav" or "wav:s16". Returns an exit status, having reported an unknown name. */
int host_format_parse(const char *name, Format *format);
/* The format of a top-level port or of prints. `name` and `path` may be NULL. Returns an exit status. */
int host_format_choose(const char *name, const char *path, bool output, Format *format);
/* The format of a FileReader or FileWriter. */
Format host_format_of_file_port(const char *path);

#endif
