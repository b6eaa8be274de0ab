/* object.h: ELF files of this machine, and the objects among them that `weir cc` compiled. */
#ifndef WEIR_CC_OBJECT_H
#define WEIR_CC_OBJECT_H

#include "base/arena.h"

typedef struct {
    const char *data;
    size_t size;
} Bytes;

typedef struct {
    Bytes bytes;
    bool is_linked; /* an executable or a shared library, whose symbols here are its dynamic ones */
    int machine;
    GPtrArray *defines, *needs; /* char: global symbols, without their versions */
    GPtrArray *lists;           /* char: sections whose contents run or are read in the order of linking */
    Bytes bitcode;              /* empty unless the object is sealed */
    char level;                 /* of a sealed object: what followed -O */
} Object;

/* The arena keeps the file mapped. `data` is NULL unless it is a regular file with something in it. */
Bytes file_map(Arena *arena, const char *path);
/* NULL unless the bytes are 64-bit ELF. */
Object *object_read(Arena *arena, Bytes bytes);
/* Marks an object that clang has just written with its bitcode. Does nothing to any other file. */
void object_seal(Arena *arena, const char *path, char level);
/* A copy whose global definitions a shared library would not export. */
Bytes object_hidden(Arena *arena, const Object *object);

#endif
