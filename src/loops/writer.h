/* writer.h: one function of a loop while it is being written. Each value has a variable, which LLVM then removes. */
#ifndef WEIR_LOOPS_WRITER_H
#define WEIR_LOOPS_WRITER_H

#include "loops/code.h"

typedef struct {
    LoopCode *code;
    const LoopPlan *plan;
    const Role *role;
    LLVMValueRef function, frame, span;
    LLVMValueRef start;          /* the branch that ends the first block */
    LLVMValueRef number, record; /* of the iteration, which counts from the start of the span */
    GHashTable *variables;       /* by value */
    GHashTable *fixed;           /* what the first block has for a value from outside */
    GHashTable *touches;         /* by instruction: a list of those that go to copies or are fenced */
} Writer;

/* What is built between these two goes to the first block. */
LLVMBasicBlockRef writer_go_to_start(const Writer *writer);
void writer_come_back(const Writer *writer, LLVMBasicBlockRef block);
LLVMValueRef writer_span_field(const Writer *writer, LLVMTypeRef type, size_t offset);
LLVMValueRef writer_new_variable(const Writer *writer, LLVMTypeRef type);

LLVMValueRef writer_get(const Writer *writer, LLVMValueRef value);
void writer_set(const Writer *writer, LLVMValueRef value, LLVMValueRef to);
/* A copy with this function's operands, though with the same successors. It is not yet in a block. */
LLVMValueRef writer_clone(const Writer *writer, LLVMValueRef instruction);

/* Stores in the record all that the function makes and others receive. */
void writer_publish(const Writer *writer);
/* Tells the runtime that so many iterations more than `number` are done. */
void writer_report(const Writer *writer, int64_t more);

/* ---- access_code.c ---- */

void writer_find_touches(const Writer *writer);
/* For any but a phi or a branch. */
void write_instruction(const Writer *writer, LLVMValueRef instruction);
LLVMValueRef write_logged_load(const Writer *writer, LLVMTypeRef type, LLVMValueRef address);
void write_snapshots(const Writer *writer, const Step *taker);

#endif
