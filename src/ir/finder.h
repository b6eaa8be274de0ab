/* finder.h: what the parts of effects.h share. */
#ifndef WEIR_IR_FINDER_H
#define WEIR_IR_FINDER_H

#include "ir/libc.h"

enum { NO_PARAMETER = -1 };

/* An access by a function or its callees, in terms that hold for each call of it. */
typedef struct {
    int parameter;     /* from which the address is derived, or NO_PARAMETER */
    uint64_t bytes;    /* at most so many from the parameter on; 0 if unknown */
    ObjectSet objects; /* for NO_PARAMETER */
    LLVMValueRef tag;
    bool writes;
} Reach;

typedef struct Summary {
    LLVMValueRef function, culprit;
    int index;
    bool calls_unknown, is_recursive; /* the second even through unknown code */
    unsigned traits;
    GArray *reaches;    /* Reach. NULL until the summary is begun */
    GPtrArray *callees; /* Summary */
    GPtrArray *cycle;   /* Summary: those that call each other, with this one; NULL if there are none */
} Summary;

struct EffectFinder {
    Arena *arena;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    Aliases *aliases;
    GHashTable *effects;   /* instruction: Effects */
    GHashTable *summaries; /* function with a body: Summary */
    GHashTable *variable;  /* the objects of a set: ObjectSet, without the constant ones */
    GHashTable *kept;      /* parameter or allocation: whether its address may be kept */
    GPtrArray *handlers;   /* Summary: the functions, other than main, that unknown code may call */
    ObjectSet reopened;    /* the streams that freopen may open for writing */
    bool reopens_any, has_code_elsewhere;
    bool opens_streams; /* it has the macros of <stdio.h> that reach into a FILE */
    bool sets_locale;
};

/* An instruction, and its effects so far. */
typedef struct {
    EffectFinder *finder;
    LLVMValueRef instruction;
    Effects *effects;
} Inquiry;

/* effects.c */
void inquire(const Inquiry *inquiry);
void note_unknown(const Inquiry *inquiry, LLVMValueRef culprit);
/* Finds the objects from the pointer, if it has one. */
void note_access(const Inquiry *inquiry, Access access);
LLVMValueRef byte_count(const Inquiry *inquiry, uint64_t bytes);
/* `arguments` stand for the function's parameters. */
void note_call(const Inquiry *inquiry, LLVMValueRef function, const LLVMValueRef *arguments, unsigned count,
               bool are_exact);
/* The functions that a pointer may lead to. Returns false if it may also lead to unknown code. */
bool find_callees(EffectFinder *finder, LLVMValueRef pointer, GPtrArray *callees);

/* effects_libc.c */
void note_library_call(const Inquiry *inquiry, const LibcModel *model);

/* effects_kept.c */
bool is_temporary(EffectFinder *finder, LLVMValueRef value);

/* effects_summary.c */
void find_call_graph(EffectFinder *finder);
/* Within a cycle of calls that is being summarised, it is what is known so far. */
const Summary *summary_of(EffectFinder *finder, LLVMValueRef function);

#endif
