/* ir.c: small questions about LLVM's values. */
#include "ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

const char *ir_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool ir_is_pointer(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

LLVMValueRef ir_function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef ir_callee(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

bool ir_is_fixed_local(LLVMValueRef value) {
    return LLVMIsAAllocaInst(value) && LLVMIsAConstantInt(LLVMGetOperand(value, 0)) &&
           LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(ir_function_of(value));
}

LLVMTargetDataRef ir_layout_of(LLVMValueRef instruction) {
    return LLVMGetModuleDataLayout(LLVMGetGlobalParent(ir_function_of(instruction)));
}

GPtrArray *ir_symbols(Arena *arena, LLVMModuleRef module) {
    GPtrArray *symbols = arena_list(arena);
    EACH_FUNCTION(function, module)
        g_ptr_array_add(symbols, function);
    EACH_GLOBAL(global, module)
        g_ptr_array_add(symbols, global);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias))
        g_ptr_array_add(symbols, alias);
    return symbols;
}

GPtrArray *ir_instructions(Arena *arena, LLVMModuleRef module) {
    GPtrArray *instructions = arena_list(arena);
    EACH_FUNCTION(function, module)
        EACH_BLOCK(block, function)
            EACH_INSTRUCTION(instruction, block)
                g_ptr_array_add(instructions, instruction);
    return instructions;
}

LLVMValueRef ir_symbol(LLVMModuleRef module, const char *name) {
    LLVMValueRef symbol = LLVMGetNamedFunction(module, name);
    symbol = symbol ? symbol : LLVMGetNamedGlobal(module, name);
    return symbol ? symbol : LLVMGetNamedGlobalAlias(module, name, strlen(name));
}

bool ir_is_local(LLVMValueRef symbol) {
    return LLVMGetLinkage(symbol) == LLVMInternalLinkage || LLVMGetLinkage(symbol) == LLVMPrivateLinkage;
}

LLVMValueRef ir_declare(LLVMModuleRef module, const char *name, LLVMTypeRef function_type) {
    LLVMValueRef symbol = ir_symbol(module, name);
    if (symbol && !ir_is_local(symbol))
        return symbol;
    if (symbol) {
        g_autofree char *other = g_strconcat(name, ".local", NULL);
        LLVMSetValueName2(symbol, other, strlen(other));
    }
    return LLVMAddFunction(module, name, function_type);
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name) {
    unsigned kind = attribute_kind(name);
    return kind ? LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind)
                : LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

void ir_add_attribute(LLVMValueRef value, const char *name) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(value));
    unsigned kind = attribute_kind(name);
    LLVMAttributeRef attribute = kind ? LLVMCreateEnumAttribute(context, kind, 0)
                                      : LLVMCreateStringAttribute(context, name, strlen(name), "", 0);
    if (LLVMIsAFunction(value))
        LLVMAddAttributeAtIndex(value, LLVMAttributeFunctionIndex, attribute);
    else
        LLVMAddCallSiteAttribute(value, LLVMAttributeFunctionIndex, attribute);
}

void ir_remove_attribute(LLVMValueRef function, const char *name) {
    if (attribute_kind(name))
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
    else
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

LLVMTypeRef ir_byval_type(LLVMValueRef value, unsigned index) {
    LLVMAttributeRef byval = LLVMIsAFunction(value)
                                 ? LLVMGetEnumAttributeAtIndex(value, index + 1, attribute_kind("byval"))
                                 : LLVMGetCallSiteEnumAttribute(value, index + 1, attribute_kind("byval"));
    return byval ? LLVMGetTypeAttributeValue(byval) : NULL;
}

LLVMValueRef ir_metadata(LLVMValueRef instruction, const char *kind) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
    return LLVMGetMetadata(instruction, LLVMGetMDKindIDInContext(context, kind, strlen(kind)));
}

bool ir_node_is(LLVMValueRef node, const char *name) {
    LLVMValueRef first = node && LLVMIsAMDNode(node) && LLVMGetNumOperands(node) ? LLVMGetOperand(node, 0) : NULL;
    unsigned length = 0;
    const char *text = first ? LLVMGetMDString(first, &length) : NULL;
    return text && length == strlen(name) && !memcmp(text, name, length);
}

void ir_build_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value) {
    if (value)
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

/* Reading a pipe again would wait for ever. */
static const char *source_text(Arena *arena, const char *path) {
    g_autofree char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return "";
    return arena_adopt(arena, g_utf8_make_valid(text, -1), g_free);
}

Loc ir_loc(Arena *arena, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) && !LLVMGetDebugLocLine(value))
        value = ir_function_of(value);
    if (LLVMIsAGlobalAlias(value))
        return (Loc){0};
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    if (!length || !LLVMGetDebugLocLine(value))
        return (Loc){0};
    Source source = {.path = arena_printf(arena, "%.*s", (int)length, file)};
    source.text = source_text(arena, source.path);
    int column = LLVMIsAInstruction(value) ? (int)LLVMGetDebugLocColumn(value) : 1;
    return (Loc){CLONE(arena, Source, &source), (int)LLVMGetDebugLocLine(value), MAX(column, 1)};
}

Loc ir_first_use(Arena *arena, LLVMValueRef value) {
    LLVMValueRef best = NULL;
    EACH_USE(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAInstruction(user) && !LLVMIsAGlobalVariable(user)) {
            Loc loc = ir_first_use(arena, user);
            if (loc.source)
                return loc;
        } else if (!best || LLVMGetDebugLocLine(user) - 1 < LLVMGetDebugLocLine(best) - 1) {
            best = user;
        }
    }
    return best ? ir_loc(arena, best) : (Loc){0};
}
