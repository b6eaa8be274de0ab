/* front.h: from C files to one optimised LLVM module, with all that it needs of the C library.
 *
 * The module is for riscv32: 32-bit pointers, little-endian, `long double` as `double`. Everything in it is internal
 * except ENTRY_NAME, which takes nothing and never returns. It has no aliases, inline assembly, vectors that the source
 * did not ask for, `frem`, or intrinsics of libm other than fabs, copysign and sqrt. Only these stay undefined:
 *   void __weir_host_call(void *block)   the volatile store of `block` at HOST_CALL_ADDRESS
 *   weir_op_NAME                         the machine's operation NAME; see runtime/tta/include/weir/machine.h
 *   weir_op_own.NAME                     the operation by hand NAME, whose narrow inputs need no extending
 *   setjmp, longjmp                      a jmp_buf is 32 words
 * The user's code has line tables. The library's has none, so what is inlined of it takes the line of the call. */
#ifndef WEIR_IR_FRONT_H
#define WEIR_IR_FRONT_H

#include "base/diag.h"

#include <llvm-c/Core.h>

#define ENTRY_NAME "_start"
#define HOST_CALL_NAME "__weir_host_call"
#define OPERATION_PREFIX "weir_op_"
#define OWN_OPERATION_PREFIX OPERATION_PREFIX "own." /* which no call in C can name */

typedef struct {
    const char *path;
    const char *text; /* if not NULL, it is compiled under that name, and no file is read */
} CFile;

typedef struct {
    GPtrArray *files;      /* CFile */
    GPtrArray *flags;      /* char: the user's, each one word that `front_takes_flag`. May be NULL */
    GPtrArray *operations; /* char: the machine's base operations, by name, for the runtime to suit. May be NULL */
    uint32_t instructions; /* that the machine holds, which bounds inlining and unrolling; 0 for plenty */
    GPtrArray *own;        /* Operation: those by hand. Calls of their functions become them. May be NULL */
    bool serves_own;       /* in place of the program, make one that runs those functions; see ir/own.h */
} FrontRequest;

typedef struct CLibrary CLibrary;

/* The arena owns it all. */
typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    GPtrArray *files_read; /* char: the paths of the sources, and of the headers that are not the library's */
    /* The names, present or not, that were looked for among the request's `operations`. No others shaped the module. */
    GHashTable *operations_asked;
    GPtrArray *own_defined; /* Operation: those of the request's `own` whose functions it has */
    CLibrary *library;
    const FrontRequest *request;
} CProgram;

/* Whether this is one of a C compiler's options that weir knows, with its value attached: -Idir, -DX=1, -UX, -lm,
 * -std=c99, -O0, -w, -Wall, -fwrapv and the like. */
bool front_takes_flag(const char *flag);

/* Returns NULL, having reported why. Warnings are added to `diags->text` too, so print that either way. */
CProgram *front_compile(Arena *arena, Diags *diags, const FrontRequest *request);

/* A module apart, in the same context, that defines the functions of runtime/tta/arithmetic.h. */
LLVMModuleRef front_helpers(Arena *arena, CProgram *program);

/* Runs a pipeline in the syntax of `opt -passes=`. */
void front_run_passes(LLVMModuleRef module, const char *passes);

/* Whether a function comes from the C library or the runtime. */
bool front_in_library(LLVMValueRef function);

/* Text that changes when clang or the C library's source does, for cache keys. It loads and starts nothing. */
const char *front_stamp(Arena *arena);

#endif
