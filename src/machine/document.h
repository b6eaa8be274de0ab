/* document.h: a description as JSON values that know where they were written, and checked ways to read them. */
#ifndef WEIR_MACHINE_DOCUMENT_H
#define WEIR_MACHINE_DOCUMENT_H

#include "base/diag.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdnoreturn.h>

enum { LONGEST_PART_NAME = 255 };

typedef struct {
    Arena *arena;
    Diags *diags;
    const Source *source;
    GHashTable *places; /* from a value, the key of a member, or the name of a part, to its Loc */
    GPtrArray *notes;   /* char: what is left unused */
    bool is_of_tile;    /* it describes a core of a mesh */
    jmp_buf escape;     /* taken at the first error, since all that follows would only echo it */
} Document;

/* A value, which is NULL where it was left out, and how to speak of it. */
typedef struct {
    json_t *json;
    const char *key;
    Loc loc;
} Entry;

noreturn void document_fail(Document *document, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);
void document_place(Document *document, const void *thing, Loc loc);
/* The start of the file, for a thing with no place. */
Loc document_loc(const Document *document, const void *thing);
/* Parses the source as JSON. */
Entry document_parse(Document *document);

Entry entry_member(const Document *document, Entry object, const char *key);
/* It must be an object, with no keys but "comment" and the words of `keys`. */
void entry_check_keys(Document *document, Entry object, const char *keys);
Entry entry_required(Document *document, Entry object, const char *key);

/* Of a list, which is empty if it was left out. */
int entry_length(Document *document, Entry list, int most);
Entry entry_at(const Document *document, Entry list, int index);
/* For where one value may stand for a list of itself. */
Entry entry_as_list(Document *document, Entry entry);

int64_t entry_number(Document *document, Entry entry, int64_t least, int64_t most, int64_t fallback);
bool entry_flag(Document *document, Entry entry, bool fallback);
const char *entry_text(Document *document, Entry entry);
/* Text that could be a name in C, with a place of its own. */
const char *entry_name(Document *document, Entry entry);
/* The index of `name` among `count` structs of `stride` bytes that begin with their names, or -1. */
int find_named(const void *parts, size_t stride, int count, const char *name);
/* The same, but it fails with "there is no `noun` ...". */
int document_find(Document *document, Loc loc, const char *noun, const void *parts, size_t stride, int count,
                  const char *name);

/* The three arguments that those take, for an array. */
#define NAMED(parts, count) (parts), sizeof *(parts), (count)

#endif
