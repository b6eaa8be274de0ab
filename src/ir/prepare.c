/* prepare.c: linkage, and the names by which a program asks for the library. */
#include "ir/prepare.h"

#include "ir/ir.h"
#include "ir/library.h"

#include <string.h>

enum { MAX_MATH_OPERANDS = 3, RESERVED_WORDS_END = 16 };

static void drop_thread_addresses(LLVMValueRef intrinsic) {
    EACH_USE(use, intrinsic) {
        LLVMValueRef call = LLVMGetUser(use);
        LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
        LLVMInstructionEraseFromParent(call);
    }
}

/* Newlib calls these for its own ends, but ISO C leaves their names to the program, which may mean anything by them. */
static bool is_unreserved(const char *name) {
    return g_regex_match_simple(
        "^(bzero|[ef]cvtbuf|fileno|finitef?|(f|s|sn)iprintf|siscanf|getc_unlocked|memmem|mempcpy|"
        "strncasecmp|strnlen|strsignal|wcslcpy|write|[a-z]+_[lr])$",
        name, G_REGEX_RAW, 0);
}

static bool stays_external(const CProgram *program, LLVMValueRef symbol, bool is_complete) {
    const char *name = ir_name(symbol);
    if (g_str_equal(name, ENTRY_NAME) || is_complete)
        return g_str_equal(name, ENTRY_NAME);
    /* An inline definition stands in for a missing one, but not for the library's. */
    if (LLVMGetLinkage(symbol) == LLVMAvailableExternallyLinkage)
        return library_defines(program->library, name);
    return (library_needs(program->library, name) && !is_unreserved(name)) || g_str_equal(name, DESTRUCTORS_NAME);
}

static void internalise_symbol(const CProgram *program, LLVMValueRef symbol, bool is_complete) {
    if (LLVMIsAGlobalVariable(symbol))
        LLVMSetThreadLocal(symbol, false);
    if (g_str_has_prefix(ir_name(symbol), "llvm.threadlocal.address"))
        drop_thread_addresses(symbol);
    if (LLVMGetLinkage(symbol) == LLVMAppendingLinkage) {
        LLVMDeleteGlobal(symbol);
    } else if (LLVMIsDeclaration(symbol)) {
        if (is_complete && LLVMGetLinkage(symbol) == LLVMExternalWeakLinkage)
            LLVMReplaceAllUsesWith(symbol, LLVMConstNull(LLVMTypeOf(symbol)));
    } else if (!ir_is_local(symbol)) {
        if (LLVMIsAGlobalAlias(symbol))
            LLVMReplaceAllUsesWith(symbol, LLVMAliasGetAliasee(symbol));
        if (!stays_external(program, symbol, is_complete))
            LLVMSetLinkage(symbol, LLVMInternalLinkage);
        else if (LLVMGetLinkage(symbol) != LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(symbol, LLVMExternalLinkage);
    }
}

void internalise(Arena *arena, const CProgram *program, bool is_complete) {
    GPtrArray *symbols = ir_symbols(arena, program->module);
    EACH_VALUE(symbol, symbols)
        internalise_symbol(program, symbol, is_complete);
}

static bool is_near_null(LLVMValueRef pointer) {
    if (!LLVMIsAConstantExpr(pointer) || LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)))
        return false;
    LLVMValueRef base = LLVMGetOperand(pointer, 0);
    if (LLVMGetConstOpcode(pointer) == LLVMIntToPtr)
        return LLVMIsAConstantInt(base) && LLVMConstIntGetZExtValue(base) < RESERVED_WORDS_END;
    return LLVMGetConstOpcode(pointer) == LLVMGetElementPtr && (LLVMIsNull(base) || is_near_null(base));
}

void expose_null_accesses(Arena *arena, LLVMModuleRef module) {
    GPtrArray *instructions = ir_instructions(arena, module);
    EACH_VALUE(access, instructions) {
        if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
            continue;
        unsigned place = LLVMIsAStoreInst(access) ? 1 : 0;
        LLVMValueRef pointer = LLVMGetOperand(access, place);
        if (is_near_null(pointer))
            LLVMSetOperand(access, place, LLVMConstNull(LLVMTypeOf(pointer)));
    }
}

/* The function of libm on doubles that an instruction stands for, or NULL. */
static const char *math_name(Arena *arena, LLVMValueRef instruction) {
    static const char *const same[] = {"acos",  "asin",  "atan",      "ceil",  "cos",   "cosh",   "exp",     "exp2",
                                       "exp10", "floor", "fma",       "ldexp", "log",   "log10",  "log2",    "llrint",
                                       "lrint", "pow",   "nearbyint", "rint",  "round", "lround", "llround", "sin",
                                       "sinh",  "tan",   "tanh",      "trunc", NULL};
    static const char *const others[][2] = {
        {"minnum", "fmin"}, {"maxnum", "fmax"}, {"roundeven", "rint"}, {"powi", "__weir_powi"}, {"frexp", "frexp"}};
    if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
        return "fmod";
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee || !LLVMGetIntrinsicID(callee))
        return NULL;
    const char *start = ir_name(callee) + strlen("llvm.");
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(start, "."), start);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_equal(name, others[i][0]))
            return others[i][1];
    return g_strv_contains(same, name) ? name : NULL;
}

static LLVMValueRef call_named(LLVMBuilderRef builder, LLVMModuleRef module, const char *name, LLVMTypeRef result,
                               LLVMValueRef *operands, unsigned count) {
    LLVMTypeRef types[MAX_MATH_OPERANDS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(operands[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    return LLVMBuildCall2(builder, type, ir_declare(module, name, type), operands, count, "");
}

/* LLVM's frexp gives the exponent as a second result. */
static LLVMValueRef call_frexp(LLVMBuilderRef builder, LLVMModuleRef module, const char *name, LLVMValueRef original) {
    LLVMTypeRef pair = LLVMTypeOf(original), word = LLVMStructGetTypeAtIndex(pair, 1);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(ir_function_of(original));
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(entry));
    LLVMValueRef operands[] = {LLVMGetOperand(original, 0), LLVMBuildAlloca(builder, word, "")};
    ir_build_before(builder, original);
    LLVMValueRef fraction = call_named(builder, module, name, LLVMTypeOf(operands[0]), operands, 2);
    return LLVMBuildInsertValue(builder, LLVMBuildInsertValue(builder, LLVMGetPoison(pair), fraction, 0, ""),
                                LLVMBuildLoad2(builder, word, operands[1], ""), 1, "");
}

static void call_libm(Arena *arena, LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef instruction) {
    const char *name = math_name(arena, instruction);
    LLVMTypeKind kind = name ? LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) : LLVMVoidTypeKind;
    if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind)
        return;
    name = arena_printf(arena, "%s%s", name, kind == LLVMFloatTypeKind ? "f" : "");
    LLVMValueRef operands[MAX_MATH_OPERANDS];
    unsigned count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : 2;
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMGetOperand(instruction, i);
    ir_build_before(builder, instruction);
    ir_replace(instruction, g_str_has_prefix(name, "frexp")
                                ? call_frexp(builder, module, name, instruction)
                                : call_named(builder, module, name, LLVMTypeOf(instruction), operands, count));
}

static bool may_print_float(LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    if (callee && !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) == LLVMDoubleTypeKind)
            return true;
    return false;
}

static bool is_format_without_floats(LLVMValueRef format) {
    LLVMValueRef text =
        LLVMIsAGlobalVariable(format) && LLVMIsGlobalConstant(format) ? LLVMGetInitializer(format) : NULL;
    if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
        return false;
    size_t size;
    const char *bytes = LLVMGetAsString(text, &size);
    g_autofree char *copy = g_strndup(bytes, size);
    return !g_regex_match_simple("%[*0-9$lL]*[aefgAEFG]", copy, G_REGEX_RAW, 0);
}

/* newlib has a scanf for integers alone, which spares a program strtod. */
static void call_smaller_scanf(LLVMModuleRef module, LLVMValueRef call) {
    static const struct {
        const char *name, *smaller;
        unsigned format;
    } kinds[] = {{"scanf", "iscanf", 0}, {"fscanf", "fiscanf", 1}, {"sscanf", "siscanf", 1}};
    LLVMValueRef callee = ir_callee(call);
    for (size_t i = 0; callee && LLVMIsDeclaration(callee) && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(ir_name(callee), kinds[i].name) && kinds[i].format < LLVMGetNumArgOperands(call) &&
            is_format_without_floats(LLVMGetOperand(call, kinds[i].format)))
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                           ir_declare(module, kinds[i].smaller, LLVMGlobalGetValueType(callee)));
}

void name_library_calls(Arena *arena, LLVMModuleRef module) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    bool prints_floats = false;
    GPtrArray *instructions = ir_instructions(arena, module);
    EACH_VALUE(instruction, instructions) {
        if (LLVMIsACallInst(instruction)) {
            prints_floats |= may_print_float(instruction);
            call_smaller_scanf(module, instruction);
        }
        call_libm(arena, builder, module, instruction);
    }
    LLVMDisposeBuilder(builder);
    front_run_passes(module, "strip-dead-prototypes");
    if (prints_floats)
        ir_declare(module, "__weir_format_float",
                   LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetModuleContext(module)), NULL, 0, false));
}
