/* pointing.h: the constraints on what values point to, shared by alias.c and alias_hosted.c. */
#ifndef WEIR_IR_POINTING_H
#define WEIR_IR_POINTING_H

#include "ir/subsets.h"

/* On the host, what is stored as an int, a short or a float cannot be loaded as a pointer or a long, nor the reverse.
 */
typedef enum { HELD_WORD, HELD_NUMBER, HELD_ANY, HELD_KINDS } Held;

typedef struct {
    LLVMValueRef value;
    SetNode *contents, *numbers; /* HELD_WORD and HELD_NUMBER. For a core, all is in the first */
    bool is_constant, is_stream;
    /* Of a function. */
    SetNode *result, *reads, *writes;
    int variable_arguments;
} Object;

struct Aliases {
    Arena *arena;
    Subsets *subsets;
    GPtrArray *objects;
    GHashTable *numbers;                                 /* value: its object's number */
    GHashTable *nodes;                                   /* value: SetNode */
    GHashTable *loaded[HELD_KINDS], *stored[HELD_KINDS]; /* a pointer's SetNode: that of what passes through it */
    SetNode *exposed;                                    /* what an integer may point to */
    SetNode *outside; /* what has been through a file, a port or a custom operation */
    SetNode *written, *everything;
    /* On the host. */
    bool is_hosted, has_foreign_code;
    SetNode *escaped;    /* what OBJECT_ELSEWHERE stands for besides itself */
    SetNode *elsewhere;  /* that object alone */
    GHashTable *widened; /* the objects of a set: ObjectSet, with those that have escaped */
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

SetNode *pointing_load(Aliases *aliases, SetNode *pointer, Held held);
void pointing_store(Aliases *aliases, SetNode *pointer, SetNode *value, Held held);
/* Puts a value in an object, even a constant one. */
void pointing_fill(Aliases *aliases, const Object *object, SetNode *value);
/* For an instruction of `function` that means the same on a core and on the host. */
void pointing_constrain(Aliases *aliases, const Object *function, LLVMValueRef instruction);

#endif
