/* value.h: what the evaluator computes with. Each number is either known now, or is code that will give it. */
#ifndef WEIR_STREAMIT_VALUE_H
#define WEIR_STREAMIT_VALUE_H

#include "streamit/ast.h"

typedef struct {
    double constant;
    const Expr *code; /* NULL if it is known */
} Number;

static inline Number known(double constant) {
    return (Number){constant, NULL};
}

typedef struct {
    Number real, imag;
} Complex;

/* Arrays of structs are held as a struct of arrays. A leaf describes one of those arrays. */
typedef struct {
    TypeKind kind;
    int cells;
    bool array;
    const char *suffix; /* of the variable's name: "_real" */
} Leaf;

typedef struct Shape Shape;

typedef struct {
    const Shape *shape;
    int first_leaf, first_cell;
} ShapeField;

/* A type with its sizes evaluated. Equal shapes are the same object. A complex is a struct of two floats. */
struct Shape {
    TypeKind kind;
    const char *name;
    int cells, nesting;
    const Shape *element;
    int length;
    const ShapeField *fields;
    int field_count;
    const Leaf *leaves;
    int leaf_count;
    ItemKind item_kind;
    Scalar item_cell;
};

/* The storage of one leaf of one variable. */
typedef struct {
    const char *name;
    const Leaf *leaf;
    double *values; /* the contents, while `known` */
    Var *var;       /* where the code keeps them. While `known`, it is a TABLE of them or NULL */
    bool known;
    bool frozen; /* a kernel reads this OPEN `var`, so the setup code must change a copy */
} Column;

/* A variable, or a part of one. */
typedef struct {
    const Shape *shape;
    Column *columns; /* one a leaf */
    Number offset;   /* how many values of this shape come before it in its columns */
    bool packed;     /* on a tape or in a message: there is one column, and `offset` counts cells */
    bool fresh;      /* a whole temporary, which a variable may take over */
} Place;

/* The result of any expression. */
typedef struct {
    const Shape *shape;
    Complex number; /* a scalar is in `real` */
    Place place;    /* an array or a struct */
} Value;

static inline bool shape_is_aggregate(const Shape *shape) {
    return shape->kind == TYPE_ARRAY || shape->kind == TYPE_STRUCT;
}

#endif
