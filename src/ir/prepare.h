/* prepare.h: the edits that make a linked module a whole program, with nothing in it that needs a loader. */
#ifndef WEIR_IR_PREPARE_H
#define WEIR_IR_PREPARE_H

#include "ir/front.h"

#define DESTRUCTORS_NAME "__weir_run_destructors"

/* ---- entry.c ---- */

/* Makes ENTRY_NAME: constructors, `main` and `exit`. Returns false, having reported it, if there is no `main`. */
bool add_entry(Arena *arena, Diags *diags, LLVMModuleRef module);

/* ---- prepare.c ---- */

/* There is one thread, and nothing is loaded later. Unless `is_complete`, what the library may call stays external. */
void internalise(Arena *arena, const CProgram *program, bool is_complete);
/* A field of a null pointer could pass for one of the runtime's words, which lie just above 0. This makes it fault. */
void expose_null_accesses(Arena *arena, LLVMModuleRef module);
/* Turns LLVM's own mathematical operations back into calls of libm, and asks for the smallest printf and scanf. */
void name_library_calls(Arena *arena, LLVMModuleRef module);

/* ---- overlay.c ---- */

/* Merges local arrays whose lifetimes never meet. No pass of LLVM's may follow. */
void overlay_arrays(Arena *arena, LLVMModuleRef module);

/* ---- refuse.c: these return false, having reported why ---- */

/* Adds the module's definitions to `definitions`, a table of names. */
bool check_definitions(Arena *arena, Diags *diags, LLVMModuleRef module, GHashTable *definitions);
bool check_undefined(Arena *arena, Diags *diags, LLVMModuleRef module);
/* A pointer holds only an address, so one that changed its address space would reach the wrong memory. */
bool check_address_spaces(Arena *arena, Diags *diags, LLVMModuleRef module);
/* Removes inline assembly that has no instructions, and refuses the rest. */
bool remove_assembly(Arena *arena, Diags *diags, LLVMModuleRef module);

#endif
