/* ast.h: StreamIt's syntax tree. The parser builds it, and the checker fills in types and resolves names. */
#ifndef WEIR_STREAMIT_AST_H
#define WEIR_STREAMIT_AST_H

#include "stream/stream.h"

typedef struct Node Node;
typedef struct Type Type;
typedef struct Function Function;
typedef struct StreamDecl StreamDecl;
typedef struct Effects Effects;

/* The numbers are in the order in which they convert. TYPE_ERROR fits everywhere, so one mistake gives one message. */
typedef enum {
    TYPE_ERROR,
    TYPE_VOID,
    TYPE_BOOLEAN,
    TYPE_BIT,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_COMPLEX,
    TYPE_STRING,
    TYPE_PORTAL,
    TYPE_ARRAY,
    TYPE_STRUCT,
} TypeKind;

typedef struct {
    const char *name;
    Loc loc;
    GPtrArray *fields; /* Symbol */
} StructDecl;

/* An array's size is an expression, so sizes are compared only once they have been evaluated: see Shape. */
struct Type {
    TypeKind kind;
    Loc loc;
    const char *name; /* STRUCT; PORTAL: its receiver's */
    Type *element;    /* ARRAY */
    Node *size;       /* ARRAY */
    const StructDecl *record;
    const StreamDecl *receiver;
    bool checked;
};

typedef enum { SYMBOL_LOCAL, SYMBOL_FIELD, SYMBOL_STATIC, SYMBOL_STREAM_PARAMETER } SymbolKind;

typedef struct Symbol Symbol;
struct Symbol {
    const char *name;
    Loc loc;
    Type *type;
    SymbolKind kind;
    int id;                   /* unique in the program, counting from 0 */
    const StreamDecl *stream; /* the innermost stream and function that declare it, or NULL */
    const Function *function;
    bool assigned;    /* anywhere but in its declaration, or through a reference */
    bool live;        /* a parameter that is marked `live` */
    bool gives_size;  /* an array's size mentions it */
    Symbol *shadowed; /* the checker's: what the name meant before */
    int scope;
};

typedef enum {
    /* Expressions. */
    NODE_NUMBER,    /* value; imaginary if the type is complex */
    NODE_STRING,    /* name */
    NODE_NAME,      /* symbol */
    NODE_INDEX,     /* a[b] */
    NODE_FIELD,     /* a.name, which is field number `field` */
    NODE_LIST,      /* {list} */
    NODE_UNARY,     /* op a */
    NODE_BINARY,    /* a op b */
    NODE_CHOICE,    /* a ? b : c */
    NODE_CAST,      /* (written) a, or a conversion that the checker made explicit */
    NODE_STEP,      /* ++a, --a, a++ or a--, by op and `postfix` */
    NODE_TARGET,    /* in `x += y`, read as `x = TARGET + y`: what x holds */
    NODE_CALL,      /* name(list) or a.name(list)[b:c]. The checker turns some calls into the kinds below */
    NODE_MATH,      /* op(a) or op(a, b) */
    NODE_ARGUMENT,  /* arg(a) */
    NODE_CONJUGATE, /* conj(a) */
    NODE_POP,
    NODE_PEEK, /* peek(a) */
    NODE_PUSH, /* push(a) */
    NODE_ITER,
    NODE_RANDOM,     /* symbol is the generator's state */
    NODE_READ_ARRAY, /* init_array_1D_float(a, b) */
    NODE_READ_LIST,  /* read_floats(a) */
    NODE_LENGTH,     /* length(a) */
    NODE_REQUIRE,    /* require(a, b) */
    NODE_PRINT,      /* print(a), or println(a) if `newline`; a may be NULL */
    NODE_SEND,       /* a.function(list)[b:c] */
    /* Statements. An expression is one too. */
    NODE_DECLARE, /* symbol = a, where a may be NULL */
    NODE_ASSIGN,  /* a = b */
    NODE_GROUP,   /* list, in the scope around it */
    NODE_BLOCK,   /* list, in a scope of its own */
    NODE_IF,      /* list holds a condition and a body for the `if` and each `else if`; a is the last `else` */
    NODE_LOOP,    /* for (a; b; c) d, or do d while (b) if `postfix` */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, /* a may be NULL */
    NODE_ADD,    /* add stream(list) to b, where b is a LIST or NULL */
    NODE_BODY,   /* a feedback loop's `body` and `loop`, which are like ADD */
    NODE_FEEDBACK,
    NODE_SPLIT, /* list holds the weights, and is NULL for `duplicate` */
    NODE_JOIN,
    NODE_ENQUEUE, /* a */
} NodeKind;

struct Node {
    NodeKind kind;
    Op op;
    const Type *type;
    Node *a, *b, *c, *d;
    GPtrArray *list; /* Node */
    Symbol *symbol;
    double value;
    Loc loc;
    const char *name; /* for an operator, its spelling */
    Type *written;    /* a cast's type, or the T of Identity<T> */
    Function *function;
    StreamDecl *stream;
    int field;
    int height; /* of the expression tree below it */
    bool postfix, newline;
    bool has_latency;
    bool adaptable; /* a number whose type comes only from literals: it can serve as a bit, or as an exact double */
    const Effects *effects;
};

/* `max` alone if the rate is fixed. In a range, NULL stands for `*`. */
typedef struct {
    Loc loc;
    bool given, range;
    Node *min, *average, *max;
} Rate;

typedef enum { ROLE_FUNCTION, ROLE_INIT, ROLE_WORK, ROLE_HANDLER } FunctionRole;

struct Function {
    const char *name;
    Loc loc;
    FunctionRole role;
    Type *result;
    GPtrArray *parameters; /* Symbol */
    Rate pop, peek, push;
    Node *body;
};

/* What stands between the braces of a filter, a `static` block or a `helper`. */
typedef struct {
    const char *name; /* a helper's */
    Loc loc;
    GPtrArray *fields;    /* Node: DECLARE */
    GPtrArray *functions; /* Function */
    GPtrArray *handlers;  /* Function */
    Function *init, *prework, *work;
    GHashTable *by_name; /* the functions and handlers, once the checker has entered them */
} Members;

struct StreamDecl {
    StreamKind kind;
    const char *name;
    Loc loc;
    Type *input, *output;  /* NULL if a composite leaves them to its children */
    GPtrArray *parameters; /* Symbol */
    Members members;       /* a filter's */
    Node *body;            /* a composite's */
    bool imported;
    bool added; /* by another stream */
};

/* A program: one file with all that it imports. */
typedef struct Unit Unit;
struct Unit {
    const Source *source;
    Unit *library;        /* NULL unless it is imported. Its symbols are numbered among the program's */
    GPtrArray *structs;   /* StructDecl */
    GPtrArray *statics;   /* Members */
    GPtrArray *helpers;   /* Members */
    GPtrArray *functions; /* Function */
    GPtrArray *streams;   /* StreamDecl */
    Symbol *random_state; /* a hidden field of every filter */
    int symbol_count;
};

Node *node_new(Arena *arena, NodeKind kind, Loc loc);
Node *node_item(const Node *node, guint index);
/* The variable that `a`, `a[i]` or `a.x` is part of; NULL for any other expression. */
Symbol *node_root(const Node *node);

/* `kind` is at most TYPE_STRING. */
const Type *type_basic(TypeKind kind);
Type *type_new(Arena *arena, TypeKind kind, Loc loc);
/* Array sizes are left out: "float[]". */
const char *type_name(Arena *arena, const Type *type);
/* "filter", "pipeline", "splitjoin" or "feedbackloop". */
const char *stream_kind_name(StreamKind kind);

static inline bool type_is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

/* How a value of this kind is held. Strings and portals are held as ints that name them. */
static inline Scalar scalar_of(TypeKind kind) {
    return kind == TYPE_FLOAT || kind == TYPE_COMPLEX ? SCALAR_FLOAT : kind == TYPE_DOUBLE ? SCALAR_DOUBLE : SCALAR_INT;
}

#endif
