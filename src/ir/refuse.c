/* refuse.c: what a linker or an assembler would complain of, with the line of the source. */
#include "ir/clang.h"
#include "ir/ir.h"
#include "ir/prepare.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

static bool check_file_assembly(Diags *diags, LLVMModuleRef module) {
    size_t size;
    const char *text = LLVMGetModuleInlineAsm(module, &size);
    if (strspn(text, " \t\n") >= size)
        return true;
    const char *file = LLVMGetSourceFileName(module, &size);
    diag_error(diags, (Loc){0}, "'%.*s' has inline assembly outside any function, which is not supported", (int)size,
               file);
    return false;
}

bool check_definitions(Arena *arena, Diags *diags, LLVMModuleRef module, GHashTable *definitions) {
    bool accepted = check_file_assembly(diags, module);
    GPtrArray *symbols = ir_symbols(arena, module);
    EACH_VALUE(symbol, symbols) {
        if (LLVMIsDeclaration(symbol) || LLVMGetLinkage(symbol) != LLVMExternalLinkage)
            continue;
        LLVMValueRef earlier = g_hash_table_lookup(definitions, ir_name(symbol));
        if (!earlier) {
            g_hash_table_insert(definitions, (char *)ir_name(symbol), symbol);
            continue;
        }
        diag_error(diags, ir_loc(arena, symbol), "'%s' is defined twice", ir_name(symbol));
        diag_note(diags, ir_loc(arena, earlier), "the other definition is here");
        accepted = false;
    }
    return accepted;
}

static bool is_for_the_back_end(LLVMValueRef symbol) {
    static const char *const names[] = {HOST_CALL_NAME, "setjmp", "longjmp", NULL};
    const char *name = ir_name(symbol);
    return LLVMIsAFunction(symbol) &&
           (LLVMGetIntrinsicID(symbol) || g_str_has_prefix(name, OPERATION_PREFIX) || g_strv_contains(names, name));
}

bool check_undefined(Arena *arena, Diags *diags, LLVMModuleRef module) {
    bool accepted = true;
    GPtrArray *symbols = ir_symbols(arena, module);
    EACH_VALUE(symbol, symbols) {
        if (!LLVMIsDeclaration(symbol) || !LLVMGetFirstUse(symbol) || is_for_the_back_end(symbol))
            continue;
        diag_error(diags, ir_first_use(arena, symbol), "'%s' is defined neither in the program nor in the C library",
                   ir_name(symbol));
        accepted = false;
    }
    return accepted;
}

static unsigned space_of(LLVMValueRef value) {
    return ir_is_pointer(value) ? LLVMGetPointerAddressSpace(LLVMTypeOf(value)) : 0;
}

/* Looks through a constant, but not into the variables that it names. */
static LLVMValueRef space_cast_in(LLVMValueRef value) {
    if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value))
        return NULL;
    if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast)
        return LLVMIsNull(LLVMGetOperand(value, 0)) ? NULL : value;
    LLVMValueRef cast = NULL;
    for (int i = 0; !cast && i < LLVMGetNumOperands(value); i++)
        cast = space_cast_in(LLVMGetOperand(value, i));
    return cast;
}

static bool check_casts(Arena *arena, Diags *diags, LLVMValueRef user) {
    LLVMValueRef cast = LLVMIsAAddrSpaceCastInst(user);
    for (int i = 0; !cast && i < LLVMGetNumOperands(user); i++)
        cast = space_cast_in(LLVMGetOperand(user, i));
    if (cast)
        diag_error(diags, ir_loc(arena, user),
                   "a pointer to address space %u is cast to address space %u, which is another memory",
                   space_of(LLVMGetOperand(cast, 0)), space_of(cast));
    return !cast;
}

/* The variable arguments of printf and its like need no cast. */
static bool check_library_arguments(Arena *arena, Diags *diags, LLVMValueRef instruction) {
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee || !LLVMIsDeclaration(callee) || is_for_the_back_end(callee))
        return true;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++) {
        unsigned space = space_of(LLVMGetOperand(instruction, i));
        if (space) {
            diag_error(diags, ir_loc(arena, instruction),
                       "the C library is given a pointer to address space %u, but it reaches only the first memory",
                       space);
            return false;
        }
    }
    return true;
}

bool check_address_spaces(Arena *arena, Diags *diags, LLVMModuleRef module) {
    EACH_GLOBAL(global, module)
        if (!check_casts(arena, diags, global))
            return false;
    GPtrArray *instructions = ir_instructions(arena, module);
    EACH_VALUE(instruction, instructions)
        if (!check_casts(arena, diags, instruction) || !check_library_arguments(arena, diags, instruction))
            return false;
    return true;
}

static LLVMValueRef assembly_of(LLVMValueRef instruction) {
    bool is_call = LLVMIsACallInst(instruction) || LLVMIsACallBrInst(instruction);
    return is_call ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) : NULL;
}

static LLVMTypeRef integer_like(LLVMValueRef call, LLVMTypeRef type) {
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(ir_function_of(call)));
    return LLVMIntTypeInContext(LLVMGetTypeContext(type), (unsigned)LLVMSizeOfTypeInBits(layout, type));
}

/* The same bits as another type, as a register would pass them on. */
static LLVMValueRef reinterpreted(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef value, LLVMTypeRef type) {
    if (LLVMTypeOf(value) == type)
        return value;
    value = LLVMBuildCast(builder, ir_is_pointer(value) ? LLVMPtrToInt : LLVMBitCast, value,
                          integer_like(call, LLVMTypeOf(value)), "");
    value = LLVMBuildIntCast2(builder, value, integer_like(call, type), false, "");
    return LLVMBuildCast(builder, LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMIntToPtr : LLVMBitCast, value,
                         type, "");
}

/* An output that may be in memory is an argument: its address. */
static void store_output(LLVMBuilderRef builder, LLVMValueRef call, unsigned argument, LLVMValueRef value) {
    unsigned kind = LLVMGetEnumAttributeKindForName("elementtype", strlen("elementtype"));
    LLVMTypeRef type = LLVMGetTypeAttributeValue(LLVMGetCallSiteEnumAttribute(call, argument + 1, kind));
    LLVMValueRef place = LLVMGetOperand(call, argument);
    LLVMValueRef store = LLVMBuildStore(builder, reinterpreted(builder, call, value, integer_like(call, type)), place);
    LLVMSetAlignment(store, LLVMIsAAllocaInst(place) ? LLVMGetAlignment(place) : 1);
}

/* The number of the output that an input is tied to, in any of its alternatives; or -1. */
static long tied_output(const char *constraint) {
    const char *number = constraint + strcspn(constraint, "0123456789{*");
    return g_ascii_isdigit(*number) ? strtol(number, NULL, 10) : -1;
}

/* With no instructions, an output takes the value of the input that is tied to it. The constraints are like
 * "=r,=*m,0,*m,~{memory}": outputs in registers are results, the rest take an argument, and a number is a tie. */
static LLVMValueRef unchanged_outputs(LLVMBuilderRef builder, LLVMValueRef call) {
    LLVMTypeRef type = LLVMTypeOf(call);
    size_t size;
    g_auto(GStrv) constraints = g_strsplit(LLVMGetInlineAsmConstraintString(assembly_of(call), &size), ",", 0);
    LLVMValueRef outputs = LLVMGetTypeKind(type) == LLVMVoidTypeKind ? NULL : LLVMConstNull(type);
    unsigned argument = 0;
    for (char **at = constraints; *at && **at != '~'; at++) {
        if (**at == '=' && !strchr(*at, '*'))
            continue;
        LLVMValueRef input = LLVMGetOperand(call, argument++);
        long output = tied_output(*at);
        if (output < 0)
            continue;
        unsigned in_memory = 0;
        for (long i = 0; i < output; i++)
            in_memory += strchr(constraints[i], '*') != NULL;
        unsigned result = (unsigned)output - in_memory;
        if (strchr(constraints[output], '*'))
            store_output(builder, call, in_memory, input);
        else if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
            outputs = LLVMBuildInsertValue(builder, outputs,
                                           reinterpreted(builder, call, input, LLVMStructGetTypeAtIndex(type, result)),
                                           result, "");
        else
            outputs = reinterpreted(builder, call, input, type);
    }
    return outputs;
}

bool remove_assembly(Arena *arena, Diags *diags, LLVMModuleRef module) {
    bool accepted = true;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    GPtrArray *instructions = ir_instructions(arena, module);
    EACH_VALUE(instruction, instructions) {
        LLVMValueRef assembly = assembly_of(instruction);
        if (!assembly)
            continue;
        size_t size;
        const char *text = LLVMGetInlineAsmAsmString(assembly, &size);
        if (strspn(text, " \t\n") < size || LLVMIsACallBrInst(instruction)) {
            diag_error(diags, ir_loc(arena, instruction), ASSEMBLY_REFUSAL);
            accepted = false;
            continue;
        }
        ir_build_before(builder, instruction);
        ir_replace(instruction, unchanged_outputs(builder, instruction));
    }
    LLVMDisposeBuilder(builder);
    return accepted;
}
