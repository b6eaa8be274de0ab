/* design_writer.h: names the modules of a design, and gathers its files, for one processor or a mesh of them. */
#ifndef WEIR_RTL_DESIGN_WRITER_H
#define WEIR_RTL_DESIGN_WRITER_H

#include "rtl/core_module.h"
#include "rtl/names.h"

typedef struct {
    Arena *arena;
    VerilogNames *names;
    GPtrArray *files;      /* Source */
    GPtrArray *own_files;  /* Source: the user's Verilog, of all the machines */
    GPtrArray *processors; /* DesignParts */
    GHashTable *library;   /* char: the embedded files that are needed */
} DesignWriter;

/* `machines` are all that the design will have. */
DesignWriter *design_writer_new(Arena *arena, const GPtrArray *machines);
const char *design_module_name(const DesignWriter *writer, const char *owner, const char *role);

void design_add_file(DesignWriter *writer, const char *path, const char *text);
void design_add_module(DesignWriter *writer, const char *name, const char *text);
/* From an embedded file, in which each of `changes` is replaced by the text after it. NULL ends them. */
void design_add_adapted(DesignWriter *writer, const char *name, const char *embedded, const char *const *changes);
/* A name with a space on each side, for those. */
const char *design_word(const DesignWriter *writer, const char *name);

/* Adds the modules of a processor, but for those that an earlier one can share. */
const DesignParts *design_add_processor(DesignWriter *writer, const Hardware *hardware);
/* Adds the files that fill its memories, with `prefix` before their names. Returns false, having reported why. */
bool design_add_contents(DesignWriter *writer, Diags *diags, const DesignParts *parts, const Hardware *hardware,
                         const char *prefix);
/* Adds the library and the user's files; and, unless `top` is NULL, the list of files. Returns false likewise. */
bool design_finish(DesignWriter *writer, Diags *diags, const char *top);

/* Lines for $readmemh. Words are little-endian, and those past `size` bytes are 0. */
char *hex_words(Arena *arena, const uint8_t *bytes, size_t size, int word_bits, size_t count);

#endif
