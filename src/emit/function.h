/* function.h: one C function in the making. expr.c and stmt.c write kernel code into it. */
#ifndef WEIR_EMIT_FUNCTION_H
#define WEIR_EMIT_FUNCTION_H

#include "emit/unit.h"

typedef struct {
    Unit *unit;
    Arena *arena;
    const Code *code;
    GString *text;
    int depth;
    Loc loc;           /* of what is being written */
    GHashTable *names; /* Var to the C that names it here */
    GHashTable *taken;
    int strands, strand; /* a vector is `strands` registers, and this is the one being written */
    bool exact;          /* functions of floats are computed in double precision, as at compile time */
    bool twinned;        /* its scalar code must give the bits of its vector code */
    bool cannot_wrap;    /* of the statement being written */
    const char *escape;  /* the label for a failed check of many lanes; NULL where a check reports its own error */
    const char *leave;   /* the statement that ends the turn */
    bool leaves;         /* it has been used */
    const char *const *callees; /* the names of the kernel's functions */
    int waits;
    int64_t stack_bytes; /* left for arrays */
    int64_t scratch_bytes;
} Function;

void write_line(Function *function, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* These two also change the depth. */
void open_brace(Function *function, const char *head);
void close_brace(Function *function);

const char *variable_name(Function *function, Var *var);
/* A scalar variable, or the register at hand of a vector one. */
const char *scalar_place(Function *function, Var *var);
/* Gives a local a name of its own. */
const char *declare_name(Function *function, Var *var);
const char *vector_suffix(Scalar type);

/* These may first write lines that hold parts of a very deep expression. */
const char *write_value(Function *function, const Expr *expr);
/* A vector of 0 and 1 as a mask of 0 and -1. */
const char *write_mask(Function *function, const Expr *expr);
/* Where the register at hand starts in `var[index + lane * stride]`. */
const char *write_span(Function *function, Var *var, const Expr *index, int stride);
bool needs_lines(const Expr *expr);

void write_block(Function *function, const Block *block);
void write_array(Function *function, Var *var, bool zeroed);

#endif
