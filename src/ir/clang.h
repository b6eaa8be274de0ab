/* clang.h: C to bitcode, by running clang. */
#ifndef WEIR_IR_CLANG_H
#define WEIR_IR_CLANG_H

#include "base/process.h"
#include "ir/front.h"

#define CLANG "clang-19"
#define TARGET_TRIPLE "riscv32-unknown-elf"
#define ASSEMBLY_REFUSAL "inline assembly is not supported; <weir/machine.h> reaches the machine's operations"

/* False if the last -O is -O0. */
bool is_optimised(const FrontRequest *request);
/* Returns false, having named its package, if `program` is not on the PATH. */
bool require_program(Diags *diags, const char *program, const char *package);
/* Appends the words up to a NULL. */
void add_words(GPtrArray *list, ...) G_GNUC_NULL_TERMINATED;

/* Compiles files of the workspace, named NAME.c, to optimised NAME.bc, as members of the library. */
bool clang_compile_members(Arena *arena, Diags *diags, const Workspace *workspace, const GPtrArray *paths);

/* Compiles the user's files against the workspace's include/, and adds to `files_read`. Returns the bitcode of each, as
 * GBytes and not optimised; or NULL. With `describes_data`, the debug information places variables too. */
GPtrArray *clang_compile_user(Arena *arena, Diags *diags, const Workspace *workspace, const FrontRequest *request,
                              bool describes_data, GPtrArray *files_read);

LLVMModuleRef bitcode_parse(LLVMContextRef context, GBytes *bitcode);

#endif
