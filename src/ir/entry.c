/* entry.c: start-up code, made to measure so that a program pays only for what it has. */
#include "ir/ir.h"
#include "ir/library.h"
#include "ir/prepare.h"

typedef struct {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef nothing, word, pointer;
} Writer;

static LLVMValueRef call(const Writer *writer, LLVMValueRef function, LLVMValueRef *arguments, unsigned count) {
    return LLVMBuildCall2(writer->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

static LLVMValueRef call_library(const Writer *writer, const char *name, LLVMTypeRef result, LLVMValueRef argument) {
    LLVMTypeRef type = LLVMFunctionType(result, (LLVMTypeRef[]){writer->word}, argument != NULL, false);
    return LLVMBuildCall2(writer->builder, type, ir_declare(writer->module, name, type), &argument, argument != NULL,
                          "");
}

static void begin_function(const Writer *writer, const char *name, LLVMValueRef model) {
    LLVMValueRef clash = ir_symbol(writer->module, name);
    if (clash)
        LLVMSetValueName2(clash, "renamed", sizeof "renamed" - 1);
    LLVMValueRef function = LLVMAddFunction(writer->module, name, LLVMFunctionType(writer->nothing, NULL, 0, false));
    ir_add_attribute(function, "nounwind");
    ir_add_attribute(function, LIBRARY_ATTRIBUTE);
    /* LLVM inlines only between functions for the same processor. */
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMGetStringAttributeAtIndex(model, LLVMAttributeFunctionIndex, "target-features",
                                                          sizeof "target-features" - 1));
    LLVMPositionBuilderAtEnd(writer->builder,
                             LLVMAppendBasicBlockInContext(LLVMGetModuleContext(writer->module), function, ""));
}

static int by_priority(const void *first, const void *second) {
    return (int)(LLVMConstIntGetSExtValue(LLVMGetOperand(*(const LLVMValueRef *)first, 0)) -
                 LLVMConstIntGetSExtValue(LLVMGetOperand(*(const LLVMValueRef *)second, 0)));
}

/* Calls the functions of one of LLVM's lists of priorities and functions, and removes the list. */
static void call_listed(Arena *arena, const Writer *writer, LLVMValueRef list, bool backwards) {
    GPtrArray *entries = arena_list(arena);
    for (int i = 0; i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++)
        g_ptr_array_add(entries, LLVMGetOperand(LLVMGetInitializer(list), i));
    g_ptr_array_sort(entries, by_priority);
    for (guint i = 0; i < entries->len; i++) {
        LLVMValueRef function = LLVMGetOperand(entries->pdata[backwards ? entries->len - 1 - i : i], 1);
        LLVMBuildCall2(writer->builder, LLVMFunctionType(writer->nothing, NULL, 0, false), function, NULL, 0, "");
    }
    LLVMDeleteGlobal(list);
}

/* Clang's code stores each parameter in a variable, so one that is not used has a store to a place with no other use.
 */
static bool is_read(LLVMValueRef parameter) {
    EACH_USE(use, parameter) {
        LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
        if (!store || !LLVMIsAAllocaInst(LLVMGetOperand(store, 1)) ||
            LLVMGetNextUse(LLVMGetFirstUse(LLVMGetOperand(store, 1))))
            return true;
    }
    return false;
}

/* The environment is empty, so argv's null pointer serves as all of it. */
static LLVMValueRef call_main(Arena *arena, const Writer *writer, LLVMValueRef main) {
    unsigned count = LLVMCountParams(main);
    LLVMValueRef *arguments = NEW_ARRAY(arena, LLVMValueRef, count + 3);
    bool wanted = false;
    for (unsigned i = 0; i < count; i++)
        wanted |= is_read(LLVMGetParam(main, i));
    if (wanted) {
        LLVMValueRef block = call_library(writer, "__weir_arguments", writer->pointer, NULL);
        LLVMValueRef one = LLVMConstInt(writer->word, 1, false);
        arguments[0] = LLVMBuildLoad2(writer->builder, writer->word, block, "");
        arguments[1] = LLVMBuildGEP2(writer->builder, writer->pointer, block, &one, 1, "");
        arguments[2] = LLVMBuildGEP2(writer->builder, writer->pointer, arguments[1], arguments, 1, "");
    }
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(main, i));
        if (!arguments[i] || LLVMTypeOf(arguments[i]) != type)
            arguments[i] = LLVMConstNull(type);
    }
    LLVMValueRef status = call(writer, main, arguments, count);
    return LLVMTypeOf(status) == writer->word ? status : LLVMConstNull(writer->word);
}

/* It stays a function of its own, since start-up code has no source lines. */
static void settle_main(LLVMValueRef main) {
    ir_remove_attribute(main, "alwaysinline");
    ir_add_attribute(main, "noinline");
}

bool add_entry(Arena *arena, Diags *diags, LLVMModuleRef module) {
    LLVMValueRef main = LLVMGetNamedFunction(module, "main");
    if (!main || LLVMIsDeclaration(main)) {
        diag_error(diags, (Loc){0}, "the program has no function 'main'");
        return false;
    }
    settle_main(main);
    LLVMContextRef context = LLVMGetModuleContext(module);
    Writer writer = {module, LLVMCreateBuilderInContext(context), LLVMVoidTypeInContext(context),
                     LLVMInt32TypeInContext(context), LLVMPointerTypeInContext(context, 0)};
    LLVMValueRef list = LLVMGetNamedGlobal(module, "llvm.global_dtors");
    if (list) {
        begin_function(&writer, DESTRUCTORS_NAME, main);
        call_listed(arena, &writer, list, true);
        LLVMBuildRetVoid(writer.builder);
    }
    begin_function(&writer, ENTRY_NAME, main);
    ir_add_attribute(LLVMGetNamedFunction(module, ENTRY_NAME), "norecurse");
    if ((list = LLVMGetNamedGlobal(module, "llvm.global_ctors")))
        call_listed(arena, &writer, list, false);
    call_library(&writer, "__weir_exit", writer.nothing, call_main(arena, &writer, main));
    LLVMBuildUnreachable(writer.builder);
    LLVMDisposeBuilder(writer.builder);
    return true;
}
