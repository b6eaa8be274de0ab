/* own.h: the program's functions that its machine has as operations by hand. */
#ifndef WEIR_IR_OWN_H
#define WEIR_IR_OWN_H

#include "ir/front.h"
#include "machine/own.h"

/* Gives each such function a body that is just its operation. The module must be linked, and not yet optimised. Returns
 * false, having reported it, if one cannot be an operation.
 *
 * With FrontRequest.serves_own the functions stay, and the program becomes a loop that runs them. It receives an index
 * in FrontRequest.own and that operation's input words, and sends its output words. */
bool apply_own_operations(Arena *arena, Diags *diags, CProgram *program);

/* ---- Between own.c, own_state.c and own_words.c ---- */

typedef struct {
    const Operation *operation;
    const OwnOperation *own;
    int index; /* in FrontRequest.own */
    LLVMValueRef function;
    Loc loc;
    GPtrArray *symbols; /* the functions and variables that it reaches, itself first */
    GHashTable *users;  /* from each of those to an instruction that leads there */
} OwnFunction;

/* Reports it, and returns false. */
bool own_refuse(Diags *diags, const OwnFunction *function, Loc loc, const char *why);
/* These three return false, having reported why. */
bool own_check_signature(Diags *diags, const OwnFunction *function);
/* Fills in `symbols`. Local variables must have become values. */
bool own_check_reach(Arena *arena, Diags *diags, const CProgram *program, OwnFunction *function);
/* Of a list of OwnFunction. */
bool own_check_state(Arena *arena, Diags *diags, const CProgram *program, const GPtrArray *functions);

/* Whether it is the library's `abort` or failed `assert`, by which a function says that it has no value. */
bool own_gives_up(LLVMValueRef function);

void own_become_operation(Arena *arena, const OwnFunction *function);
void own_become_server(LLVMModuleRef module, const GPtrArray *functions);

#endif
