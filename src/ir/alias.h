/* alias.h: what each pointer of a whole program may point to, and what each function may read and write.
 *
 * Memory is divided into objects: each global, function and alloca, each call of malloc, the variable arguments of each
 * function, and all the rest. The answers hold for the module as it stood when it was analysed. */
#ifndef WEIR_IR_ALIAS_H
#define WEIR_IR_ALIAS_H

#include "ir/ir.h"

typedef struct Aliases Aliases;

/* The object of whatever has a fixed address, and of the heap as malloc itself sees it. */
enum { OBJECT_ELSEWHERE = 0 };

/* The numbers of objects, in rising order. */
typedef struct {
    const int *objects;
    int count;
} ObjectSet;

/* For a program that runs on a core, and has its C library linked in. */
Aliases *aliases_find(Arena *arena, LLVMModuleRef module);

/* On the host, a byval parameter and a call that opens a stream are objects too, and so are these. OBJECT_ELSEWHERE is
 * the memory of the library and of unknown code, and a set that has it also has all that has escaped to them. All the
 * constants that hold no address share one object. */
enum { OBJECT_ERRNO = 1, OBJECT_CTYPE, OBJECT_CONSTANTS, OBJECT_STDIN, OBJECT_STDOUT, OBJECT_STDERR };

/* Returns NULL if it would take too long. alias_reads and alias_writes do not apply to the result. */
Aliases *aliases_find_hosted(Arena *arena, LLVMModuleRef module);
ObjectSet alias_escaped(const Aliases *aliases);
/* Whether any code runs that is neither the module's nor in the model of the library. */
bool alias_has_foreign_code(const Aliases *aliases);
/* Whether a call of OBJECT_ELSEWHERE can lead anywhere: to such code, or to a function that has escaped. */
bool alias_has_code_elsewhere(const Aliases *aliases);
bool alias_is_stream(const Aliases *aliases, int object);

int alias_object_count(const Aliases *aliases);
/* The global, function, alloca or call of malloc; NULL for the others. */
LLVMValueRef alias_object_value(const Aliases *aliases, int object);
/* The object of such a value, or -1. */
int alias_object_of(const Aliases *aliases, LLVMValueRef value);

/* Two accesses can overlap only if these sets meet. An instruction made since the analysis may point to anything. The
 * set is never empty. */
ObjectSet alias_targets(Aliases *aliases, LLVMValueRef pointer);
/* What the pointers that are stored in these objects may point to. */
ObjectSet alias_contents(Aliases *aliases, ObjectSet set);
/* The functions that a call may reach: LLVMValueRef. */
const GPtrArray *alias_callees(Aliases *aliases, LLVMValueRef call);

/* What a call of `function` may read and write, with all that it calls. A host call reads and writes whatever can be
 * reached from its block. A longjmp counts as nothing. */
ObjectSet alias_reads(Aliases *aliases, LLVMValueRef function);
ObjectSet alias_writes(Aliases *aliases, LLVMValueRef function);
/* Whether anything but its initialiser may write the object. */
bool alias_is_written(Aliases *aliases, int object);

/* Whether a global is used other than as the very address of plain loads and stores, or a function other than by
 * calling it. This needs no analysis. */
bool alias_address_taken(LLVMValueRef global);

bool object_set_has(ObjectSet set, int object);
bool object_sets_meet(ObjectSet first, ObjectSet second);
/* It is `first` itself if `second` adds nothing. */
ObjectSet object_sets_unite(Arena *arena, ObjectSet first, ObjectSet second);

#endif
