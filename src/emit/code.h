/* code.h: the C functions and the state type of one Code. */
#ifndef WEIR_EMIT_CODE_H
#define WEIR_EMIT_CODE_H

#include "emit/unit.h"

/* What other parts of the file call it. */
typedef struct {
    const char *work, *prework; /* `prework` may be NULL */
    const char **handlers;
    const char *state;    /* its type, or NULL if it has none */
    const char **members; /* of that, for each of the code's state variables */
} CodeNames;

/* Writes its functions to `text`. */
const CodeNames *emit_code(Unit *unit, const Code *code, GString *text);
/* The function with which a router moves rounds to or from planes. */
const char *emit_transpose(Unit *unit, const Node *router, int share_bytes);
/* The numbers that a state variable holds, in all lanes. */
int state_cells(const Unit *unit, const Code *code, const Var *var);

#endif
