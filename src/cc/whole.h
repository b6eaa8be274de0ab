/* whole.h: the program that a link has made, as one module, and that module as an object. */
#ifndef WEIR_CC_WHOLE_H
#define WEIR_CC_WHOLE_H

#include "cc/inputs.h"
#include "ir/ir.h"

#include <llvm-c/TargetMachine.h>

/* Each table is a set of names. */
typedef struct {
    Arena *arena;
    const GPtrArray *command; /* the linker's words */
    const Inputs *inputs;
    const Object *output, *runtime;
    bool is_shared;

    LLVMModuleRef module;
    LLVMTargetMachineRef machine; /* NULL until it is needed */
    char level;                   /* the highest of its objects' */
    GHashTable *visible;          /* something outside the module may use them */
    GHashTable *foreign;          /* the program defines them outside the module, or the linker does */
    GHashTable *wrapped;
    GArray *disguises;
    const char *why_serial; /* a clause */
    bool is_fault;          /* the cause is weir's own failure, and not something in the program */
} Whole;

/* Sets `why_serial` unless it is set, and returns false. */
bool stay_serial(Whole *whole, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes the module, as `loops_parallelise` wants it, and sets each input's `is_merged`. Each of these returns false,
 * having set `why_serial`. */
bool whole_merge(Whole *whole);
/* Undoes what `whole_merge` did only to keep the analysis from assuming too much. */
void whole_unmask(Whole *whole);
/* A pipeline in the syntax of `opt -passes=`. */
bool whole_run_passes(Whole *whole, const char *passes);
/* Finishes optimising the module, and writes its object. */
bool whole_generate(Whole *whole, const char *path);

#endif
