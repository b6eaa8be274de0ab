/* compile.h: the passes in order, from a program's path to a plan and on to machine code. */
#ifndef WEIR_DRIVER_COMPILE_H
#define WEIR_DRIVER_COMPILE_H

#include "code/features.h"
#include "driver/cc.h"
#include "plan/plan.h"
#include "streamit/streamit.h"

/* Each is a list of strings. */
typedef struct {
    GPtrArray *sources;
    GPtrArray *flags;     /* for the C compiler, each one word */
    GPtrArray *libraries; /* "-lm" and "-Lfolder" */
} CSources;

/* Everything that a user can ask for that changes the generated code. */
typedef struct {
    LoadOptions load; /* its path is NULL for a C program */
    CSources c;
    Target target; /* the CPU gives `registers`, and `lanes` too if it is 0 */
    const char *cpu;
    bool mpi;            /* of an executable */
    const char *machine; /* NULL for native code */
    bool frozen;         /* its hardware is cut down to this one program */
    Features without;
} CompileOptions;

typedef struct {
    Arena *arena;
    Diags *diags;
    CompileOptions options;
    GPtrArray *dependencies; /* Dependency: the files read so far */
    bool misused;            /* it failed because of an option, and not because of the program */
} Compilation;

Compilation *compilation_new(Arena *arena, Diags *diags, const CompileOptions *options);

/* Each of these starts from the source, and returns NULL having reported why. */
Program *compile_to_program(Compilation *compilation);
Plan *compile_to_plan(Compilation *compilation);
GBytes *compile_to_binary(Compilation *compilation, CcProduct product);

/* Returns false, having reported it, if writing `path` would destroy a file that the program is made from. */
bool compilation_spares(const Compilation *compilation, const char *path);

#endif
