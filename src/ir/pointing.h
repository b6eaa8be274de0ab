/* pointing.h: the constraints on what values point to, shared by alias.c and alias_hosted.c. */
#ifndef WEIR_IR_POINTING_H
#define WEIR_IR_POINTING_H

#include "ir/subsets.h"

typedef enum { HELD_WORD, HELD_NUMBER, HELD_ANY, HELD_KINDS } Held;

/* A way to load and store, which on the host reaches only part of an object. What is stored as an int, a short or a
 * float is not loaded as a pointer, nor the reverse; and one member of a struct is not loaded as another. Types that
 * are merely unrelated are not held apart, since many programs that work mix them. */
typedef struct {
    Held held;
    LLVMValueRef tag;
    GHashTable *loaded, *stored; /* a pointer's SetNode: that of what passes through it */
} Field;

/* What is stored in an object, or loaded from it, as one field. */
typedef struct Part {
    const Field *field;
    SetNode *node;
    struct Part *next;
} Part;

typedef struct {
    LLVMValueRef value;
    SetNode *contents, *whole; /* what any load may see, and all that is in it. For a core they are one */
    Part *stores, *loads;
    bool is_constant, is_stream;
    /* Of a function. */
    SetNode *result, *reads, *writes;
    int variable_arguments;
} Object;

struct Aliases {
    Arena *arena;
    Subsets *subsets;
    GPtrArray *objects;
    GHashTable *numbers;            /* value: its object's number */
    GHashTable *nodes;              /* value: SetNode */
    GHashTable *fields[HELD_KINDS]; /* tag: Field */
    SetNode *fixed, *exposed;       /* what a constant integer, and any integer, may point to */
    SetNode *outside;               /* what has been through a file, a port or a custom operation */
    SetNode *written, *everything;
    /* On the host. */
    bool is_hosted, has_foreign_code;
    SetNode *escaped;           /* what OBJECT_ELSEWHERE stands for besides itself */
    SetNode *elsewhere;         /* that object alone */
    GPtrArray *calls_elsewhere; /* those that do nothing, unless there turns out to be code there */
    GHashTable *widened;        /* the objects of a set: ObjectSet, with those that have escaped */
};

Aliases *pointing_new(Arena *arena, bool is_hosted);
int pointing_add_object(Aliases *aliases, LLVMValueRef value);
void pointing_add_function(Aliases *aliases, LLVMValueRef function);

static inline Object *object_at(const Aliases *aliases, int object) {
    return aliases->objects->pdata[object];
}

static inline Object *object_for(const Aliases *aliases, LLVMValueRef value) {
    return object_at(aliases, alias_object_of(aliases, value));
}

static inline void flow(Aliases *aliases, SetNode *from, SetNode *to) {
    set_flow(aliases->subsets, from, to);
}

/* NULL for what can hold no address. */
SetNode *pointing_node(Aliases *aliases, LLVMValueRef value);

static inline SetNode *operand(Aliases *aliases, LLVMValueRef user, unsigned index) {
    return pointing_node(aliases, LLVMGetOperand(user, index));
}

/* alias_fields.c. `tag` may be NULL. */
SetNode *pointing_load(Aliases *aliases, SetNode *pointer, Held held, LLVMValueRef tag);
void pointing_store(Aliases *aliases, SetNode *pointer, SetNode *value, Held held, LLVMValueRef tag);

/* For an instruction of `function` that means the same on a core and on the host. */
void pointing_constrain(Aliases *aliases, const Object *function, LLVMValueRef instruction);

#endif
