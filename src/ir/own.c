/* own.c: finds the functions of operations by hand, and sees that they can be operations. */
#include "ir/own.h"

#include "base/files.h"
#include "ir/ir.h"

#include <string.h>

/* Linking adds a number to a static function whose name is taken. */
static bool has_name(LLVMValueRef function, const char *name) {
    if (!g_str_has_prefix(ir_name(function), name))
        return false;
    const char *rest = ir_name(function) + strlen(name);
    return !*rest || (*rest == '.' && !rest[strspn(rest, "." G_CSET_DIGITS)]);
}

static bool is_same_place(Loc first, Loc second) {
    return first.source && second.source && first.line == second.line &&
           file_same(first.source->path, second.source->path);
}

/* A static function in a header is one operation, in however many files. With state, each would have its own. */
static bool check_copy(Diags *diags, const OwnFunction *first, const OwnFunction *copy) {
    if (!is_same_place(first->loc, copy->loc)) {
        diag_error(diags, copy->loc, "two functions are named '%s', and only one can be the operation '%s'",
                   copy->own->function, copy->own->name);
        diag_note(diags, first->loc, "the other is here");
        return false;
    }
    if (own_has_state(copy->own))
        diag_error(diags, copy->loc, "several files have a copy of '%s', and the operation '%s' has only one state",
                   copy->own->function, copy->own->name);
    return !own_has_state(copy->own);
}

static bool find_functions(Arena *arena, Diags *diags, const CProgram *program, int index, GPtrArray *found) {
    const Operation *operation = program->request->own->pdata[index];
    const OwnFunction *first = NULL;
    EACH_FUNCTION(function, program->module) {
        const OwnOperation *own = own_operation(operation);
        if (LLVMIsDeclaration(function) || front_in_library(function) || !has_name(function, own->function))
            continue;
        OwnFunction *one = NEW(arena, OwnFunction);
        *one = (OwnFunction){operation, own, index, function, .loc = ir_loc(arena, function)};
        if (!own_check_signature(diags, one) || (first && !check_copy(diags, first, one)))
            return false;
        first = first ? first : one;
        g_ptr_array_add(found, one);
    }
    if (first)
        g_ptr_array_add(program->own_defined, (void *)operation);
    return true;
}

bool apply_own_operations(Arena *arena, Diags *diags, CProgram *program) {
    const FrontRequest *request = program->request;
    GPtrArray *functions = arena_list(arena);
    program->own_defined = arena_list(arena);
    for (guint i = 0; request->own && i < request->own->len; i++)
        if (!find_functions(arena, diags, program, (int)i, functions))
            return false;
    if (functions->len == 0)
        return true;
    front_run_passes(program->module, "function(sroa<preserve-cfg>)");
    EACH_IN(OwnFunction, function, functions)
        if (!own_check_reach(arena, diags, program, function))
            return false;
    if (!own_check_state(arena, diags, program, functions))
        return false;
    if (request->serves_own) {
        own_become_server(program->module, functions);
        return true;
    }
    EACH_IN(OwnFunction, function, functions)
        own_become_operation(arena, function);
    return true;
}
