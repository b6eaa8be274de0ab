/* ir.h: the kernel IR, in which one filter instance's code reaches the optimiser.
 *
 * It is as small as it can be, so that each pass has few cases. There are three number types. Every variable is a
 * scalar or a flat array of one of them; complex numbers, structs and nested arrays have been taken apart. Expressions
 * are pure, immutable and cannot fail: whatever can fail is a CHECK statement before them. Control flow is `if` and
 * `while` alone. Tapes are arrays, indexed by ordinary counters, so that a rate is one more thing to CHECK. */
#ifndef WEIR_KERNEL_IR_H
#define WEIR_KERNEL_IR_H

#include "base/diag.h"

/* A constant of any of these types is held in a double, which is exact for all three. */
typedef enum { SCALAR_INT, SCALAR_FLOAT, SCALAR_DOUBLE } Scalar;

typedef enum {
    STORAGE_LOCAL,   /* lives from its DECLARE to the end of that block */
    STORAGE_STATE,   /* belongs to one kernel and lasts from firing to firing */
    STORAGE_TABLE,   /* constant; kernels may share it */
    STORAGE_OPEN,    /* written by the program's setup code, constant to kernels, which may share it */
    STORAGE_INPUT,   /* the input tape; cell 0 is the first that this firing may pop */
    STORAGE_OUTPUT,  /* the output tape; cell 0 is the first that this firing pushes */
    STORAGE_MESSAGE, /* a handler's arguments, as doubles */
} Storage;

typedef struct Var Var;
struct Var {
    const char *name; /* from the source; the emitter makes it a unique C name */
    Scalar type;
    Storage storage;
    int length;           /* cells in an array; 0 for a scalar. Tapes and messages are arrays, whatever this says */
    const double *values; /* TABLE: the contents. STATE, OPEN: the first contents. NULL means zeros */
    const Var *origin;    /* STATE: the OPEN variable that it starts as a copy of, in place of `values` */
    bool live;            /* OPEN: it may change between the calls of a library */
    bool vector;          /* a scalar that holds one number a lane; `values` and `origin` then have one a lane */
    bool lane_major;      /* an array that already has a run of lanes for each cell */
    int slot;             /* see kernel_variables */
};

typedef enum {
    OP_CONSTANT,
    OP_LOAD,    /* var, or var[a] */
    OP_CONVERT, /* a as `type`. To int it truncates and saturates, and NaN gives 0 */
    OP_SELECT,  /* a ? b : c, where all three may be evaluated */
    /* Only the vectoriser makes these. */
    OP_LANE,  /* each lane's number */
    OP_SPLAT, /* a in every lane */
    OP_SPAN,  /* var[a + lane * stride] */
    OP_ANY,   /* whether a is true in any lane */
    OP_SUM,   /* a, added up over the lanes */
#define OP(id, spelling, operands, class, on_ints, on_doubles) OP_##id,
#include "kernel/ops.def"
#undef OP
} Op;

typedef enum {
    CLASS_SPECIAL,
    CLASS_ARITHMETIC,
    CLASS_BITS,
    CLASS_LOGIC,
    CLASS_COMPARE,
    CLASS_FUNCTION,
    CLASS_TRANSCENDENTAL
} OpClass;

typedef struct Expr Expr;
struct Expr {
    Op op;
    Scalar type;
    bool vector;
    int stride; /* SPAN */
    const Expr *a, *b, *c;
    Var *var;     /* LOAD, SPAN */
    double value; /* CONSTANT */
};

typedef enum {
    STMT_DECLARE,     /* var = value. With no value it starts as zeros, or unset if `unset` */
    STMT_ASSIGN,      /* var = value, or var[index] = value */
    STMT_IF,          /* if (value) body else otherwise */
    STMT_WHILE,       /* while (value) body */
    STMT_CHECK,       /* unless value, the filter fails with `message`; a "{}" in it stands for the int `index` */
    STMT_PRINT,       /* one output, made of `parts` */
    STMT_SEND,        /* sends the double array `var` (NULL if there are no arguments) as the kernel's sends[site] */
    STMT_CALL,        /* runs the kernel's functions[site] */
    STMT_AWAIT_INPUT, /* dynamic rates: waits until the input holds `value` cells from `popped` on */
    STMT_AWAIT_ROOM,  /* dynamic rates: waits until the output has room for `value` cells from `pushed` on */
} StmtKind;

typedef enum { PRINT_TEXT, PRINT_BOOLEAN, PRINT_NUMBER } PrintKind;

typedef struct {
    PrintKind kind;
    const char *text;
    const Expr *value;
} PrintPart;

typedef struct Stmt Stmt;
typedef struct {
    Stmt *first, *last;
} Block;

struct Stmt {
    StmtKind kind;
    Stmt *next;
    Loc loc;
    Var *var;
    const Expr *index, *value;
    Block body, otherwise;
    const char *message;
    const PrintPart *parts;
    int part_count, site;
    bool newline, unset;
    /* Set by passes. */
    bool cannot_wrap; /* no int operation in this statement's own expressions overflows */
    int stride;       /* ASSIGN of a vector to var[index + lane * stride] */
    const Expr *mask; /* ASSIGN of a vector: the lanes that store, or NULL for all */
    double trips;     /* WHILE: turns each time that it is reached, on average; 0 unless it surely ends */
    int slot;         /* a number for the use of the pass at work */
};

#define EACH_STMT(stmt, block) for (Stmt *stmt = (block)->first; stmt; stmt = stmt->next)

/* ---- Operations ---- */

typedef struct {
    const char *spelling;
    int operands;
    OpClass class;
} OpInfo;

const OpInfo *op_info(Op op);
/* The type that an operation of ops.def gives on operands of `type`. */
Scalar op_result_type(Op op, Scalar type);
/* The value that an operation of ops.def gives on operands of `type`. A unary one ignores `b`. */
double op_fold(Op op, Scalar type, double a, double b);
double convert_constant(Scalar to, double value);
const char *scalar_name(Scalar type);
int scalar_bytes(Scalar type);

/* ---- Building. These fold constants, and drop int identities such as `x + 0`. ---- */

Var *var_new(Arena *arena, const char *name, Scalar type, Storage storage, int length);
/* The numbers that one lane of it holds: 1 for a scalar. */
int var_cells(const Var *var);
double var_initial(const Var *var, int cell);

const Expr *expr_constant(Arena *arena, Scalar type, double value);
const Expr *expr_int(Arena *arena, int64_t value);
/* `index` is NULL for a scalar. A constant index into a table gives a constant. */
const Expr *expr_load(Arena *arena, Var *var, const Expr *index);
const Expr *expr_convert(Arena *arena, Scalar to, const Expr *a);
const Expr *expr_unary(Arena *arena, Op op, const Expr *a);
const Expr *expr_binary(Arena *arena, Op op, const Expr *a, const Expr *b);
const Expr *expr_select(Arena *arena, const Expr *condition, const Expr *yes, const Expr *no);
/* a * factor + b, on ints. */
const Expr *expr_scale_add(Arena *arena, const Expr *a, int64_t factor, const Expr *b);
/* `expr` on other operands. */
const Expr *expr_rebuild(Arena *arena, const Expr *expr, const Expr *a, const Expr *b, const Expr *c);
bool expr_is_constant(const Expr *expr, double value);
bool expr_equal(const Expr *a, const Expr *b);
bool expr_reads(const Expr *expr, const Var *var);

/* Each of these appends a statement to `block` and returns it. */
Stmt *block_add(Arena *arena, Block *block, StmtKind kind, Loc loc);
Stmt *block_declare(Arena *arena, Block *block, Loc loc, Var *var, const Expr *value);
Stmt *block_assign(Arena *arena, Block *block, Loc loc, Var *var, const Expr *index, const Expr *value);
Stmt *block_if(Arena *arena, Block *block, Loc loc, const Expr *condition);
Stmt *block_while(Arena *arena, Block *block, Loc loc, const Expr *condition);
/* Declares a new local that holds `value`, and returns a load of it. */
const Expr *block_let(Arena *arena, Block *block, Loc loc, const char *name, const Expr *value);
/* Appends `for (counter = 0; counter < count; counter++) body`. `counter` is a local that is not yet declared. */
Stmt *block_repeat(Arena *arena, Block *block, Loc loc, Var *counter, int64_t count, Block body);
void block_append(Block *block, Stmt *stmt);
/* Moves the statements of `tail` to the end of `block`. */
void block_splice(Block *block, Block tail);

#endif
