/* memory.h: a loop's accesses, the dependences among them, and the copies that remove some. */
#ifndef WEIR_LOOPS_MEMORY_H
#define WEIR_LOOPS_MEMORY_H

#include "loops/table.h"

typedef struct Copy Copy;

typedef struct {
    Step *step;
    LLVMValueRef instruction;
    Access access;
    LLVMValueRef root;   /* the one pointer that its own is derived from by offsets, or NULL */
    Reach reach;         /* with no address if it is unknown */
    Reach whole;         /* that of the root's object, likewise */
    const Affine *start; /* its own address, if `reach` follows that and is not just the whole object */
    bool is_local;       /* its memory is born in each iteration */
    bool may_be_local;
    Copy *copy; /* that it goes to, if the plan uses that */
} Touch;

/* Scratch memory that each iteration fills before it reads; or a snapshot that one step reads while others write. */
struct Copy {
    LLVMValueRef root;
    GPtrArray *touches;
    GArray *checks;       /* Check: in order, with no `copy` yet */
    GPtrArray *guards;    /* Affine: with the premises that the filling is not skipped */
    GPtrArray *strays;    /* Touch: that only a guess can keep within it, by testing each address */
    Step *taker, *reader; /* of a snapshot */
};

typedef struct {
    Touch *first, *second; /* in the order of their steps */
    bool within, across;   /* iterations: where they may overlap */
    bool is_checked;       /* the survey rules the rest out */
} Conflict;

typedef struct {
    const Body *body;
    Space *space;
    Table *table;
    GPtrArray *touches, *conflicts, *copies;
    GPtrArray *locals;  /* the allocas that live only within an iteration */
    GPtrArray *assumed; /* Affine: whose premises every plan rests on */
    bool is_asserted;   /* by the pragma, no iteration touches what another writes */
    bool is_counted;
} Memory;

/* The product of all that are not NULL. */
typedef struct {
    int64_t bytes;
    LLVMValueRef factors[2];
} ObjectSize;

/* Returns NULL, with the obstacle, if the loop is too large. */
Memory *memory_of(const Body *body, Obstacle *obstacle);

/* ---- roots.c ---- */

LLVMValueRef pointer_root(const Body *body, LLVMValueRef pointer);
/* Of a global, an alloca or a block of malloc's. It is 0 for anything else. */
ObjectSize object_size(const Body *body, LLVMValueRef root);
/* 0 too unless it is a constant. */
int64_t object_bytes(const Body *body, LLVMValueRef root);
GPtrArray *find_locals(const Body *body);
/* The instructions that use a pointer, or one that is derived from it. */
GPtrArray *pointer_users(const Body *body, LLVMValueRef pointer);
/* Whether every way to the second instruction passes the first. */
bool comes_first(const Body *body, LLVMValueRef first, LLVMValueRef second);
bool touches_may_meet(const Touch *first, const Touch *second);

/* ---- conflicts.c ---- */

/* Neither `within` nor `across` nor `is_checked` is set if they never meet. */
Conflict conflict_between(const Memory *memory, Touch *first, Touch *second);
bool expects_apart(const Memory *memory, const Touch *first, const Touch *second);
bool find_conflicts(const Memory *memory);

/* ---- copies.c ---- */

void find_copies(const Memory *memory);

#endif
