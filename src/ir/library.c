/* library.c: chooses members by the archives' index, so that only those needed are ever read. */
#include "ir/library.h"

#include "ir/archive.h"
#include "ir/clang.h"
#include "ir/ir.h"

#include <llvm-c/Linker.h>
#include <string.h>

#define FACT_PREFIX "__weir_has_"
#define HELPERS_FOLDER "arithmetic/"
#define CONSOLE_MEMBER "console.c"
#define OWN_HEAP_MEMBER "own_heap.c"

struct CLibrary {
    GHashTable *definers;             /* name: Member, other than the stand-ins */
    GHashTable *needed;               /* names */
    GPtrArray *helpers;               /* Member */
    const Member *console, *own_heap; /* these stand in for parts of newlib, in programs that they suit */
};

/* The members that a set of names brings in. */
typedef struct {
    const CProgram *program;
    bool with_console, with_own_heap;
    GHashTable *names;
    GPtrArray *members;
} Closure;

CLibrary *library_open(Arena *arena, Diags *diags, const Workspace *workspace) {
    GPtrArray *members = archives_open(arena, diags, workspace);
    if (!members)
        return NULL;
    CLibrary library = {.definers = arena_table(arena, g_str_hash, g_str_equal),
                        .needed = arena_table(arena, g_str_hash, g_str_equal),
                        .helpers = arena_list(arena)};
    EACH_IN(Member, member, members) {
        if (g_str_equal(member->name, CONSOLE_MEMBER))
            library.console = member;
        if (g_str_equal(member->name, OWN_HEAP_MEMBER))
            library.own_heap = member;
        if (g_str_has_prefix(member->name, HELPERS_FOLDER))
            g_ptr_array_add(library.helpers, member);
        for (const char **name = member->defines; *name && member != library.console && member != library.own_heap;
             name++)
            if (!library_defines(&library, *name))
                g_hash_table_insert(library.definers, (char *)*name, member);
        for (const char **name = member->needs; *name; name++)
            g_hash_table_add(library.needed, (char *)*name);
    }
    return CLONE(arena, CLibrary, &library);
}

bool library_defines(const CLibrary *library, const char *name) {
    return g_hash_table_contains(library->definers, name);
}

bool library_needs(const CLibrary *library, const char *name) {
    return g_hash_table_contains(library->needed, name);
}

bool front_in_library(LLVMValueRef function) {
    return ir_has_attribute(function, LIBRARY_ATTRIBUTE);
}

bool operation_leaves_memory(const char *name) {
    static const char *const accesses[] = {"ld8", "ldu8", "ld16", "ldu16", "ld32", "st8", "st16", "st32", NULL};
    return g_str_has_prefix(name, OPERATION_PREFIX) && !g_strv_contains(accesses, name + strlen(OPERATION_PREFIX));
}

static bool has_operation(const CProgram *program, const char *name) {
    GPtrArray *operations = program->request->operations;
    g_hash_table_add(program->operations_asked, g_strdup(name));
    return operations && g_ptr_array_find_with_equal_func(operations, name, g_str_equal, NULL);
}

static const Member *definer(const Closure *closure, const char *name) {
    const CLibrary *library = closure->program->library;
    if (g_str_has_prefix(name, OPERATION_PREFIX) && has_operation(closure->program, name + strlen(OPERATION_PREFIX)))
        return NULL;
    if (closure->with_own_heap && g_strv_contains(library->own_heap->defines, name))
        return library->own_heap;
    return closure->with_console && g_strv_contains(library->console->defines, name)
               ? library->console
               : g_hash_table_lookup(library->definers, name);
}

static bool overrides(const CProgram *program, const char *name) {
    LLVMValueRef own = ir_symbol(program->module, name);
    return own && !LLVMIsDeclaration(own) && !ir_is_local(own);
}

static void require(Closure *closure, const char *name) {
    if (!g_hash_table_add(closure->names, (char *)name))
        return;
    const Member *member = definer(closure, name);
    if (overrides(closure->program, name) || !member || g_ptr_array_find(closure->members, member, NULL))
        return;
    g_ptr_array_add(closure->members, (Member *)member);
    for (const char **need = member->needs; *need; need++)
        require(closure, *need);
}

bool library_only_computes(Arena *arena, const CProgram *program, const char *name) {
    static const char *const outside[] = {HOST_CALL_NAME, "_impure_ptr", "_global_impure_ptr", "environ", "_sbrk",
                                          "sbrk",         "atexit",      "at_quick_exit"};
    Closure closure = {program, .names = arena_table(arena, g_str_hash, g_str_equal), .members = arena_list(arena)};
    require(&closure, name);
    for (size_t i = 0; i < G_N_ELEMENTS(outside); i++)
        if (g_hash_table_contains(closure.names, outside[i]))
            return false;
    return library_defines(program->library, name) && !g_str_has_prefix(name, OPERATION_PREFIX);
}

static Closure close_over(Arena *arena, const CProgram *program, bool with_console) {
    Closure closure = {program, with_console, overrides(program, "malloc") && overrides(program, "free"),
                       arena_table(arena, g_str_hash, g_str_equal), arena_list(arena)};
    GPtrArray *symbols = ir_symbols(arena, program->module);
    EACH_VALUE(symbol, symbols)
        if (LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) != LLVMExternalWeakLinkage)
            require(&closure, ir_name(symbol));
    return closure;
}

/* Code that calls the allocator is told that each block is an object apart, so it must never see inside. */
static void mark_allocator(LLVMValueRef function) {
    static const char *const names[] = {"_malloc_r", "_free_r", "_realloc_r", "_calloc_r", "_memalign_r", NULL};
    if (g_strv_contains(names, ir_name(function)))
        ir_add_attribute(function, "noinline");
    if (g_str_equal(ir_name(function), names[0]))
        ir_add_attribute(function, ALLOCATOR_ATTRIBUTE);
}

/* Of several definitions, the program's is strongest, and then that of the member that the index names. */
static LLVMModuleRef load_member(Arena *arena, const Closure *closure, const Member *member) {
    LLVMModuleRef module = bitcode_parse(closure->program->context, member->bitcode);
    GPtrArray *symbols = ir_symbols(arena, module);
    EACH_VALUE(symbol, symbols) {
        if (LLVMIsDeclaration(symbol))
            continue;
        if (LLVMIsAFunction(symbol)) {
            ir_add_attribute(symbol, LIBRARY_ATTRIBUTE);
            if (!closure->with_own_heap)
                mark_allocator(symbol);
        }
        if (!ir_is_local(symbol) && LLVMGetLinkage(symbol) != LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(symbol,
                           definer(closure, ir_name(symbol)) == member ? LLVMWeakAnyLinkage : LLVMLinkOnceAnyLinkage);
    }
    return module;
}

static void settle_facts(const CProgram *program, LLVMModuleRef module) {
    EACH_GLOBAL(fact, module) {
        if (!LLVMIsDeclaration(fact) || !g_str_has_prefix(ir_name(fact), FACT_PREFIX))
            continue;
        bool holds = has_operation(program, ir_name(fact) + strlen(FACT_PREFIX));
        LLVMSetInitializer(fact, LLVMConstInt(LLVMGlobalGetValueType(fact), holds, false));
        LLVMSetLinkage(fact, LLVMPrivateLinkage);
    }
}

static void link_or_die(LLVMModuleRef into, LLVMModuleRef from) {
    if (LLVMLinkModules2(into, from))
        g_error("cannot link the C library");
}

/* Each link walks all of its destination, so the members are joined before they meet the program. */
static LLVMModuleRef join_members(Arena *arena, const Closure *closure) {
    LLVMModuleRef joined = LLVMModuleCreateWithNameInContext("", closure->program->context);
    LLVMSetDataLayout(joined, LLVMGetDataLayoutStr(closure->program->module));
    LLVMSetTarget(joined, LLVMGetTarget(closure->program->module));
    EACH_IN(Member, member, closure->members)
        link_or_die(joined, load_member(arena, closure, member));
    settle_facts(closure->program, joined);
    return joined;
}

void library_link(Arena *arena, CProgram *program) {
    Closure closure = close_over(arena, program, true);
    if (g_hash_table_contains(closure.names, "__sinit") || g_hash_table_contains(closure.names, "_write") ||
        overrides(program, "_write"))
        closure = close_over(arena, program, false);
    link_or_die(program->module, join_members(arena, &closure));
}

LLVMModuleRef front_helpers(Arena *arena, CProgram *program) {
    Closure closure = {.program = program, .members = arena_list(arena)};
    g_ptr_array_extend(closure.members, program->library->helpers, NULL, NULL);
    LLVMModuleRef helpers = join_members(arena, &closure);
    EACH_FUNCTION(function, helpers)
        if (LLVMGetLinkage(function) == LLVMWeakAnyLinkage)
            LLVMSetLinkage(function, LLVMExternalLinkage);
    front_run_passes(helpers, "function(sccp,instsimplify,simplifycfg,adce),globaldce");
    return helpers;
}
