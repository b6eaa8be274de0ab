/* code.h: a plan as functions for runtime/loops, with the frame and the records that they share. */
#ifndef WEIR_LOOPS_CODE_H
#define WEIR_LOOPS_CODE_H

#include "loops/plan.h"

/* What one function does of an iteration. A value here may also be an inner loop's header, for the way out that it
 * took. */
typedef struct {
    int first, last; /* its stages */
    bool is_serial;  /* it uses no record and no copy */
    bool is_parallel, guesses, commits, sets_exit;
    bool holds_all_state; /* it follows the phis of a front that guesses */
    bool *keeps;          /* by step: it runs it, or takes the way that it chose */
    GPtrArray *received;  /* values */
} Role;

/* Places for values, in bytes. */
typedef struct {
    GHashTable *offsets;
    GPtrArray *values;
    int64_t bytes;
} Shelf;

typedef struct {
    const LoopPlan *plan;
    const Body *body;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef word, pointer;
    Shelf state, inputs, results; /* in the frame */
    Shelf record, partials;
    int64_t frame_bytes, state_offset, guess_offset, state_bytes, log_room;
} LoopCode;

/* Writes the functions, and makes the loop's own function call the runtime before it. */
void write_parallel_loop(const LoopPlan *plan, const char *name);

/* ---- roles.c ---- */

Role stage_role(const LoopPlan *plan, int stage);
Role serial_role(const LoopPlan *plan);
Role redo_role(const LoopPlan *plan);
bool role_owns(const LoopPlan *plan, const Role *role, const Step *step);
/* The step that makes a value, or NULL. */
const Step *value_step(const Body *body, LLVMValueRef value);
/* The stage that hands a value on to the code after the loop. */
int result_stage(const LoopPlan *plan, LLVMValueRef value);
/* The one of a parallel stage that this is the phi or the last value of; or NULL. */
const Reduction *parallel_reduction(const LoopPlan *plan, LLVMValueRef value);

/* ---- frame.c ---- */

/* With all laid out but the inputs, which get their places as they are used. */
LoopCode loop_code_new(const LoopPlan *plan, const Role *roles, int role_count);
bool shelf_has(const Shelf *shelf, LLVMValueRef value);
int64_t shelf_offset(const Shelf *shelf, LLVMValueRef value);
int64_t input_offset(LoopCode *code, LLVMValueRef value);
LLVMTypeRef value_type(LLVMValueRef value);
LLVMValueRef code_word(const LoopCode *code, int64_t value);
LLVMValueRef code_at(const LoopCode *code, LLVMValueRef base, LLVMValueRef offset);
LLVMValueRef code_load(const LoopCode *code, LLVMTypeRef type, LLVMValueRef base, int64_t offset);
LLVMValueRef code_store(const LoopCode *code, LLVMValueRef value, LLVMValueRef base, int64_t offset);
/* Of a function of the runtime. */
LLVMValueRef code_call(const LoopCode *code, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                       unsigned count);
/* An internal function of two pointers, for the same processor as the loop's. The builder is put in its first block. */
LLVMValueRef code_function(const LoopCode *code, const char *name, LLVMTypeRef result);
LLVMBasicBlockRef code_block(LLVMValueRef function);

/* ---- stage_code.c ---- */

LLVMValueRef write_stage(LoopCode *code, const Role *role, const char *name);
/* NULL if there is nothing to merge. */
LLVMValueRef write_merge(const LoopCode *code, const char *name);

#endif
