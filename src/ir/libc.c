/* libc.c: finds a function's row in libc.def, and reads constant formats and modes. */
#include "ir/libc.h"

#include <string.h>

enum {
    ERRNO = EFFECT_SETS_ERRNO,
    FRAGILE = EFFECT_FRAGILE, /* for all that may hold a lock or call malloc */
    ENDS = EFFECT_ENDS | FRAGILE,
    RANDOM = EFFECT_RANDOM | FRAGILE,
    FORMATS = ERRNO | FRAGILE,
    HEAP = EFFECT_HEAP | ERRNO | FRAGILE,
    INPUT = EFFECT_INPUT | ERRNO | FRAGILE,
    OUTPUT = EFFECT_OUTPUT | ERRNO | FRAGILE,
    WORLD = EFFECT_WORLD | ERRNO | FRAGILE,
    LONGEST_NAME = 63,
};

static const LibcModel models[] = {
#include "ir/libc.def"
};
static const LibcModel pure_intrinsic = {"", YIELD_ANY_ARGUMENT, "", 0, 0, 1};

static void *index_models(G_GNUC_UNUSED void *unused) {
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (const LibcModel *model = models; model < models + G_N_ELEMENTS(models); model++) {
        g_autofree char **names = g_strsplit(model->names, " ", -1);
        for (char **name = names; *name; name++)
            g_hash_table_insert(index, *name, (void *)model);
    }
    return index;
}

static const LibcModel *row_named(const char *name) {
    static GOnce indexed = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&indexed, index_models, NULL), name);
}

static bool cut_suffix(char *name, const char *suffix) {
    bool has_it = g_str_has_suffix(name, suffix);
    if (has_it)
        name[strlen(name) - strlen(suffix)] = '\0';
    return has_it;
}

static const LibcModel *function_row(char *name) {
    if (g_str_has_prefix(name, "__isoc99_") || g_str_has_prefix(name, "__isoc23_"))
        name += strlen("__isoc99_");
    if (!cut_suffix(name, "_unlocked"))
        cut_suffix(name, "64");
    const LibcModel *model = row_named(name);
    if (model || !(cut_suffix(name, "f") || cut_suffix(name, "l")))
        return model;
    model = row_named(name);
    return model && model->flags & LIBC_FLOATS ? model : NULL;
}

static const LibcModel *intrinsic_row(LLVMValueRef intrinsic, char *name) {
    for (char *dot = name + strlen(name); dot; dot = strrchr(name, '.')) {
        *dot = '\0';
        if (row_named(name))
            return row_named(name);
    }
    LLVMAttributeRef memory = LLVMGetEnumAttributeAtIndex(intrinsic, LLVMAttributeFunctionIndex,
                                                          LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
    return memory && !LLVMGetEnumAttributeValue(memory) ? &pure_intrinsic : NULL;
}

/* A program may declare a function of its own under a name that glibc also has. */
static bool suits(const LibcModel *model, LLVMValueRef call) {
    if (strlen(model->roles) > LLVMGetNumArgOperands(call))
        return false;
    for (unsigned i = 0; model->roles[i]; i++) {
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i)));
        if (model->roles[i] != ROLE_NONE &&
            kind != (model->roles[i] == ROLE_COUNT ? LLVMIntegerTypeKind : LLVMPointerTypeKind))
            return false;
    }
    if (libc_argument(model, call, ROLE_PRINT_FORMAT) || libc_argument(model, call, ROLE_SCAN_FORMAT))
        return true;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (ir_is_pointer(LLVMGetOperand(call, i)) && (i >= strlen(model->roles) || model->roles[i] == ROLE_NONE))
            return false;
    return true;
}

const LibcModel *libc_model(LLVMValueRef callee, LLVMValueRef call) {
    if (!LLVMIsDeclaration(callee) && LLVMGetLinkage(callee) != LLVMAvailableExternallyLinkage)
        return NULL;
    char name[LONGEST_NAME + 1];
    g_strlcpy(name, ir_name(callee), sizeof name);
    if (LLVMGetIntrinsicID(callee))
        return intrinsic_row(callee, name);
    const LibcModel *model = function_row(name);
    return model && suits(model, call) ? model : NULL;
}

const LibcModel *libc_model_of_call(LLVMValueRef instruction) {
    return ir_callee(instruction) ? libc_model(ir_callee(instruction), instruction) : NULL;
}

LLVMValueRef libc_argument(const LibcModel *model, LLVMValueRef call, Role role) {
    const char *found = strchr(model->roles, (char)role);
    return found ? LLVMGetOperand(call, found - model->roles) : NULL;
}

static const char *constant_text(LLVMValueRef pointer) {
    if (!LLVMIsAGlobalVariable(pointer) || !LLVMIsGlobalConstant(pointer) || !is_final_definition(pointer))
        return NULL;
    LLVMValueRef data = LLVMGetInitializer(pointer);
    if (LLVMIsNull(data))
        return "";
    size_t length;
    const char *text =
        LLVMIsAConstantDataArray(data) && LLVMIsConstantString(data) ? LLVMGetAsString(data, &length) : NULL;
    return text && memchr(text, '\0', length) ? text : NULL;
}

/* Whether a conversion may end in `letter`. Text within a scanned set of characters may be taken for one. */
static bool may_convert(LLVMValueRef format, char letter) {
    if (LLVMIsASelectInst(format))
        return may_convert(LLVMGetOperand(format, 1), letter) || may_convert(LLVMGetOperand(format, 2), letter);
    const char *text = constant_text(format);
    if (!text)
        return true;
    while ((text = strchr(text, '%'))) {
        text += 1 + strspn(text + 1, "0123456789$#-+ '.*IhlLqjzZtw");
        if (*text == letter)
            return true;
        text += *text == '%' && text[-1] == '%';
    }
    return false;
}

FormatUse libc_format_use(const LibcModel *model, LLVMValueRef call) {
    LLVMValueRef printed = libc_argument(model, call, ROLE_PRINT_FORMAT);
    LLVMValueRef scanned = libc_argument(model, call, ROLE_SCAN_FORMAT);
    if (printed)
        return (FormatUse){.reads = true,
                           .writes = may_convert(printed, 'n'),
                           .has_addresses = may_convert(printed, 'p'),
                           .uses_errno = may_convert(printed, 'm')};
    if (scanned)
        return (FormatUse){.writes = true,
                           .has_addresses = may_convert(scanned, 'p'),
                           .allocates = may_convert(scanned, 'm') || may_convert(scanned, 'a')};
    return (FormatUse){0};
}

bool libc_mode_only_reads(LLVMValueRef mode) {
    const char *text = constant_text(mode);
    return text && text[0] == 'r' && !strchr(text, '+');
}

bool is_final_definition(LLVMValueRef symbol) {
    return ir_is_local(symbol) || (!LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) == LLVMExternalLinkage);
}
