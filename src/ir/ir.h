/* ir.h: walking an LLVM module, and placing its values in the source. */
#ifndef WEIR_IR_IR_H
#define WEIR_IR_IR_H

#include "base/diag.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

/* The body may remove `item`, but not the one after it. */
#define EACH_LINKED(Type, item, first, next)                                                                           \
    for (Type item = (first), item##_next; item && (item##_next = next(item), true); item = item##_next)

#define EACH_FUNCTION(item, module) EACH_LINKED(LLVMValueRef, item, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define EACH_GLOBAL(item, module) EACH_LINKED(LLVMValueRef, item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define EACH_BLOCK(item, function)                                                                                     \
    EACH_LINKED(LLVMBasicBlockRef, item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_INSTRUCTION(item, block)                                                                                  \
    EACH_LINKED(LLVMValueRef, item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define EACH_VALUE(item, list) EACH_IN(struct LLVMOpaqueValue, item, list)
#define EACH_USE(item, value) EACH_LINKED(LLVMUseRef, item, LLVMGetFirstUse(value), LLVMGetNextUse)

const char *ir_name(LLVMValueRef value);
bool ir_is_pointer(LLVMValueRef value);
LLVMValueRef ir_function_of(LLVMValueRef instruction);
/* The function that an instruction calls by name, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef instruction);

/* Whether it is an alloca of a constant size at the start of its function. */
bool ir_is_fixed_local(LLVMValueRef value);
LLVMTargetDataRef ir_layout_of(LLVMValueRef instruction);

/* The functions, variables and aliases of a module. */
GPtrArray *ir_symbols(Arena *arena, LLVMModuleRef module);
GPtrArray *ir_instructions(Arena *arena, LLVMModuleRef module);
/* NULL if there is none of that name. */
LLVMValueRef ir_symbol(LLVMModuleRef module, const char *name);
bool ir_is_local(LLVMValueRef symbol);
/* The external symbol of that name, declared if need be. A local one that has the name gives it up. */
LLVMValueRef ir_declare(LLVMModuleRef module, const char *name, LLVMTypeRef function_type);

bool ir_has_attribute(LLVMValueRef function, const char *name);
/* For a function or a call. */
void ir_add_attribute(LLVMValueRef value, const char *name);
void ir_remove_attribute(LLVMValueRef function, const char *name);
/* The type of what a function or a call has copied for it as that argument; NULL unless it is `byval`. */
LLVMTypeRef ir_byval_type(LLVMValueRef value, unsigned index);
/* An instruction's metadata of that kind, or NULL. */
LLVMValueRef ir_metadata(LLVMValueRef instruction, const char *kind);
/* Whether a node of metadata starts with that string. */
bool ir_node_is(LLVMValueRef node, const char *name);

/* What is built next goes before `instruction`, on its line. */
void ir_build_before(LLVMBuilderRef builder, LLVMValueRef instruction);
/* Erases `instruction`. `value` may be NULL if it has no uses. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);

/* Where an instruction or a symbol is, for a message. It reads the source file. */
Loc ir_loc(Arena *arena, LLVMValueRef value);
/* The earliest line that uses a value, itself or in a constant. */
Loc ir_first_use(Arena *arena, LLVMValueRef value);

#endif
