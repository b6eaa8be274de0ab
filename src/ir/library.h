/* library.h: links members of the C library into a program, as a linker does with an archive. */
#ifndef WEIR_IR_LIBRARY_H
#define WEIR_IR_LIBRARY_H

#include "base/process.h"
#include "ir/front.h"

#define LIBRARY_ATTRIBUTE "weir-library"
/* The function whose every call gives new memory has this attribute. */
#define ALLOCATOR_ATTRIBUTE "weir-allocator"

/* Returns NULL, having reported why. */
CLibrary *library_open(Arena *arena, Diags *diags, const Workspace *workspace);
bool library_defines(const CLibrary *library, const char *name);
/* Whether some member refers to `name`, so that the program's own definition must stay in its sight. */
bool library_needs(const CLibrary *library, const char *name);
/* Whether what defines `name`, with all that it needs, keeps away from the host, the heap and the library's state. */
bool library_only_computes(Arena *arena, const CProgram *program, const char *name);
/* Links what the program declares, and what that needs. The program's own definitions win. */
void library_link(Arena *arena, CProgram *program);

/* Whether a function of this name is one of the machine's operations, and neither a load nor a store. */
bool operation_leaves_memory(const char *name);

#endif
