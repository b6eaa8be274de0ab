/* own_state.c: what the function of an operation by hand may reach: its arguments, constants, and state of its own. */
#include "ir/own.h"

#include "ir/ir.h"
#include "ir/library.h"

#include <string.h>

/* The symbols that some roots lead to. */
typedef struct {
    GPtrArray *symbols;
    GHashTable *users;      /* from a symbol or constant to the instruction by which it was first reached, or NULL */
    LLVMValueRef from_bits; /* an instruction that makes a pointer from an integer */
} Reached;

static Reached reached_new(Arena *arena) {
    return (Reached){arena_list(arena), arena_table(arena, NULL, NULL), NULL};
}

static void reach(Reached *reached, LLVMValueRef value, LLVMValueRef user) {
    if (!value || !LLVMIsAConstant(value) || g_hash_table_contains(reached->users, value))
        return;
    g_hash_table_insert(reached->users, value, user);
    if (LLVMIsAGlobalValue(value)) {
        g_ptr_array_add(reached->symbols, value);
        return;
    }
    if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr)
        reached->from_bits = user;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        reach(reached, LLVMGetOperand(value, i), user);
}

static void reach_from_body(Reached *reached, LLVMValueRef function) {
    EACH_BLOCK(block, function) {
        EACH_INSTRUCTION(instruction, block) {
            if (LLVMIsAIntToPtrInst(instruction))
                reached->from_bits = instruction;
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                reach(reached, LLVMGetOperand(instruction, i), instruction);
        }
    }
}

static void reach_onward(Reached *reached) {
    for (guint i = 0; i < reached->symbols->len; i++) {
        LLVMValueRef symbol = reached->symbols->pdata[i];
        if (LLVMIsAFunction(symbol))
            reach_from_body(reached, symbol);
        else if (LLVMGetNumOperands(symbol) > 0)
            reach(reached, LLVMGetOperand(symbol, 0), g_hash_table_lookup(reached->users, symbol));
    }
}

/* A static variable of a function is named "function.variable", and linking may add a number. */
static const char *source_name(Arena *arena, LLVMValueRef symbol) {
    char **parts = arena_adopt(arena, g_strsplit(ir_name(symbol), ".", 3), (GDestroyNotify)g_strfreev);
    return !parts[0] ? "" : parts[1] && !g_ascii_isdigit(*parts[1]) ? parts[1] : parts[0];
}

bool own_refuse(Diags *diags, const OwnFunction *function, Loc loc, const char *why) {
    diag_error(diags, loc.source ? loc : function->loc, "'%s' cannot be the operation '%s': %s",
               function->own->function, function->own->name, why);
    return false;
}

/* ---- Calls and pointers ---- */

bool own_gives_up(LLVMValueRef function) {
    return LLVMIsDeclaration(function) &&
           g_strv_contains((const char *const[]){"abort", "__assert_func", NULL}, ir_name(function));
}

/* NULL if it may be reached. */
static const char *why_unreachable(Arena *arena, const CProgram *program, LLVMValueRef symbol) {
    const char *name = source_name(arena, symbol);
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(symbol)))
        return arena_printf(arena, "it uses '%s', which is in one of the machine's memories", name);
    if (!LLVMIsDeclaration(symbol) || own_gives_up(symbol) || (LLVMIsAFunction(symbol) && LLVMGetIntrinsicID(symbol)))
        return NULL;
    if ((LLVMIsAFunction(symbol) || LLVMIsGlobalConstant(symbol)) && library_only_computes(arena, program, name))
        return NULL;
    if (g_str_has_prefix(name, OPERATION_PREFIX) || library_defines(program->library, name))
        return arena_printf(arena, "it uses '%s', which reaches the machine, the host or the C library's state", name);
    return arena_printf(arena, "it uses '%s', which the program does not define", name);
}

bool own_check_reach(Arena *arena, Diags *diags, const CProgram *program, OwnFunction *function) {
    Reached reached = reached_new(arena);
    reach(&reached, function->function, function->function);
    reach_onward(&reached);
    function->symbols = reached.symbols;
    function->users = reached.users;
    EACH_VALUE(symbol, reached.symbols) {
        const char *why = why_unreachable(arena, program, symbol);
        if (why)
            return own_refuse(diags, function, ir_loc(arena, g_hash_table_lookup(reached.users, symbol)), why);
    }
    return !reached.from_bits ||
           own_refuse(diags, function, ir_loc(arena, reached.from_bits),
                      "it makes a pointer from an integer, and cannot reach the program's memory");
}

/* ---- State ---- */

static bool may_write_through(LLVMValueRef pointer, GHashTable *seen);

static bool is_only_read_by_library(const char *name, unsigned argument) {
    return g_strv_contains((const char *const[]){"memcmp", "strlen", "strcmp", "strncmp", NULL}, name) ||
           (argument == 1 && (g_str_has_prefix(name, "llvm.memcpy") || g_str_has_prefix(name, "llvm.memmove")));
}

static bool call_may_write(LLVMValueRef call, LLVMValueRef pointer, GHashTable *seen) {
    LLVMValueRef callee = ir_callee(call);
    for (unsigned i = 0; callee && i < LLVMGetNumArgOperands(call); i++) {
        if (LLVMGetOperand(call, i) != pointer)
            continue;
        if (LLVMIsDeclaration(callee)
                ? !is_only_read_by_library(ir_name(callee), i)
                : i >= LLVMCountParams(callee) || may_write_through(LLVMGetParam(callee, i), seen))
            return true;
    }
    return !callee;
}

static bool may_write_through(LLVMValueRef pointer, GHashTable *seen) {
    if (!g_hash_table_add(seen, pointer))
        return false;
    EACH_USE(use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_derived = LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
                          (LLVMIsAConstant(user) && !LLVMIsAGlobalValue(user));
        if (is_derived              ? may_write_through(user, seen)
            : LLVMIsACallInst(user) ? call_may_write(user, pointer, seen)
                                    : !LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user))
            return true;
    }
    return false;
}

/* A table that nothing writes is constant, whether or not it says so. */
static bool is_state(LLVMValueRef symbol) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return LLVMIsAGlobalVariable(symbol) && !LLVMIsGlobalConstant(symbol) && may_write_through(symbol, seen);
}

/* All that the program reaches, but through the operations. */
static Reached reach_from_program(Arena *arena, const CProgram *program, const GPtrArray *functions) {
    Reached reached = reached_new(arena);
    EACH_IN(OwnFunction, function, functions)
        g_hash_table_insert(reached.users, function->function, NULL);
    GPtrArray *symbols = ir_symbols(arena, program->module);
    EACH_VALUE(symbol, symbols)
        if (!LLVMIsDeclaration(symbol) && !ir_is_local(symbol))
            reach(&reached, symbol, NULL);
    reach_onward(&reached);
    return reached;
}

static bool check_variable(Arena *arena, Diags *diags, const OwnFunction *function, LLVMValueRef variable,
                           const Reached *rest, const OwnFunction *sharer) {
    const char *name = source_name(arena, variable);
    Loc loc = ir_loc(arena, g_hash_table_lookup(function->users, variable));
    if (g_hash_table_contains(rest->users, variable)) {
        own_refuse(diags, function, loc,
                   arena_printf(arena, "the rest of the program also uses its variable '%s'", name));
        LLVMValueRef other = g_hash_table_lookup(rest->users, variable);
        if (other)
            diag_note(diags, ir_loc(arena, other), "the other use is here; a table that both only read can be const");
        return false;
    }
    if (!own_has_state(function->own)) {
        own_refuse(diags, function, loc, arena_printf(arena, "'%s' may keep a value from call to call", name));
        diag_note(diags, function->own->loc, "an operation with state needs \"state\": true");
        return false;
    }
    return !sharer || sharer->own->module == function->own->module ||
           own_refuse(diags, function, loc,
                      arena_printf(arena, "it shares '%s' with '%s', so both must have the same module", name,
                                   sharer->own->function));
}

bool own_check_state(Arena *arena, Diags *diags, const CProgram *program, const GPtrArray *functions) {
    const Reached rest = reach_from_program(arena, program, functions);
    GHashTable *holders = arena_table(arena, NULL, NULL);
    EACH_IN(OwnFunction, function, functions) {
        EACH_VALUE(symbol, function->symbols) {
            if (is_state(symbol) &&
                !check_variable(arena, diags, function, symbol, &rest, g_hash_table_lookup(holders, symbol)))
                return false;
            g_hash_table_insert(holders, symbol, function);
        }
    }
    return true;
}
