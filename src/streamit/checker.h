/* checker.h: what the files of the type checker share. */
#ifndef WEIR_STREAMIT_CHECKER_H
#define WEIR_STREAMIT_CHECKER_H

#include "base/suggest.h"
#include "streamit/check.h"

/* Where the code being checked stands. */
typedef struct {
    StreamDecl *stream;
    const Members *members;
    const Function *function;
    bool sets_statics;
    bool in_size;
    int loops;
} Context;

struct Checker {
    Arena *arena;
    Diags *diags;
    Unit *unit;
    const Checker *library; /* once it has been imported, or searched for an unknown name */
    GHashTable *structs, *streams, *helpers, *functions, *symbols; /* by name */
    GPtrArray *declared;                                           /* Symbol: those in scope, oldest first */
    GPtrArray *references; /* the arrays and structs passed to functions, until check_references */
    int scope;
    Context context;
    const Node *target; /* of the assignment being checked */
};

/* ---- check.c ---- */

/* Reports an error, and returns TYPE_ERROR for the expression that has it. */
const Type *check_error(Checker *checker, Loc loc, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Searching every name for each of thousands of errors would take long, and only the first are shown. */
bool worth_suggesting(const Checker *checker);
/* What `name` means in `table`. If nothing, reports an unknown `what`. */
void *check_lookup(Checker *checker, GHashTable *table, const char *what, const char *name, Loc loc);
/* Advice to import the standard library, if `name` would then be in `table`; otherwise NULL. */
const char *advice_to_import(Checker *checker, const GHashTable *table, const char *name);
void scope_open(Checker *checker);
void scope_close(Checker *checker);
void check_type(Checker *checker, Type *type);
void check_declaration(Checker *checker, Node *node, SymbolKind kind);
void check_stream(Checker *checker, StreamDecl *stream);

/* ---- check_expr.c ---- */

const Type *check_expression(Checker *checker, Node *node);
/* Checks an expression and converts it to `type`. `what` names its place in a message: "the condition". */
void check_as(Checker *checker, Node **node, const Type *type, const char *what);
/* The same, for an expression that has been checked. */
void coerce(Checker *checker, Node **node, const Type *type, const char *what);
/* The type to which both numbers convert, at least `least`. Reports it if there is none. `b` may be NULL. */
const Type *common_number_type(Checker *checker, const Node *user, const Node *a, const Node *b, TypeKind least);
/* Why the code being checked may not assign to `symbol`, or NULL. */
const char *why_read_only(const Context *context, const Symbol *symbol);
void check_target(Checker *checker, Node *target);
void check_printable(Checker *checker, const Node *node);

/* ---- check_call.c ---- */

const Type *check_call(Checker *checker, Node *node);
void check_arguments(Checker *checker, Node *call, const GPtrArray *parameters);
/* For a call that is in error, whose arguments may have errors of their own. */
void check_stray_arguments(Checker *checker, Node *call);

/* ---- check_reference.c ---- */

void note_references(Checker *checker, const Node *call);
/* Marks what is assigned through the references noted so far. Every function must have been checked. */
void check_references(Checker *checker);

/* ---- check_stmt.c ---- */

void check_statement(Checker *checker, Node *node);
void check_function_body(Checker *checker, const Function *function);

#endif
