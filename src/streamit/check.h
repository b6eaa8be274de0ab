/* check.h: the type checker. It resolves names, gives each expression its type and makes conversions explicit, so
 * that the evaluator need not. It checks every declaration, used or not, and reports all the errors that it finds. */
#ifndef WEIR_STREAMIT_CHECK_H
#define WEIR_STREAMIT_CHECK_H

#include "streamit/ast.h"

typedef struct Checker Checker;

/* Returns NULL if there were errors. */
Checker *check_program(Arena *arena, Diags *diags, Unit *unit);
/* Checks a value from outside the program, which sees its globals, and converts it to `type`. */
bool check_value(Checker *checker, Node **value, const Type *type);

#endif
