/* whole.c: links the objects' bitcode, and tells the module truly what the rest of the program can see and do. */
#include "cc/whole.h"

#include "cc/words.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>
#include <string.h>

static const char allocators[] = "malloc calloc realloc reallocarray free memalign aligned_alloc posix_memalign valloc";

/* A symbol's true name and linkage. */
typedef struct {
    const char *name, *disguised_name;
    LLVMLinkage linkage;
} Disguise;

bool stay_serial(Whole *whole, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (!whole->why_serial)
        whole->why_serial = arena_adopt(whole->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    return false;
}

static void add_all(GHashTable *set, const GPtrArray *names) {
    EACH_IN(char, name, names)
        g_hash_table_add(set, name);
}

static void rename_symbol(LLVMValueRef symbol, const char *name) {
    LLVMSetValueName2(symbol, name, strlen(name));
}

/* ---- The linker's options ---- */

/* The value of `option` if word `index` is that, with one dash or two; or NULL. */
static const char *option_value(const GPtrArray *words, guint index, const char *option) {
    const char *word = words->pdata[index], *name = word + strspn(word, "-");
    if (name == word || !g_str_has_prefix(name, option))
        return NULL;
    const char *rest = name + strlen(option);
    return *rest == '=' ? rest + 1 : !*rest && index + 1 < words->len ? words->pdata[index + 1] : NULL;
}

static void read_options(Whole *whole) {
    static const char *const naming[] = {"u", "e", "undefined", "require-defined", "entry", "init", "fini", "defsym"};
    Arena *arena = whole->arena;
    const GPtrArray *words = whole->command;
    add_names_in(arena, whole->visible, "main _start _init _fini");
    for (guint i = 1; i < words->len; i++) {
        const char *word = words->pdata[i], *value;
        for (size_t k = 0; k < G_N_ELEMENTS(naming); k++)
            if ((value = option_value(words, i, naming[k])))
                add_names_in(arena, whole->visible, value);
        if (word_is(word, "-u* -e*"))
            add_names_in(arena, whole->visible, word + 2);
        if ((value = option_value(words, i, "defsym")))
            g_hash_table_add(whole->foreign, arena_printf(arena, "%.*s", (int)strcspn(value, "= "), value));
        if ((value = option_value(words, i, "wrap"))) {
            g_hash_table_add(whole->wrapped, (char *)value);
            g_hash_table_add(whole->visible, (char *)value);
            g_hash_table_add(whole->visible, arena_printf(arena, "__wrap_%s", value));
        }
    }
}

/* ---- One object's module ---- */

/* Assembly that names a symbol relies on that name, which linking may change, and on uses that no analysis sees. */
static bool assembly_names_symbols(Arena *arena, LLVMModuleRef module) {
    size_t length;
    LLVMGetModuleInlineAsm(module, &length);
    if (length)
        return true;
    GHashTable *names = arena_table(arena, g_str_hash, g_str_equal);
    EACH_FUNCTION(function, module) {
        EACH_BLOCK(block, function) {
            EACH_INSTRUCTION(instruction, block) {
                const bool calls = LLVMIsACallInst(instruction) || LLVMGetInstructionOpcode(instruction) == LLVMCallBr;
                LLVMValueRef assembly = calls ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) : NULL;
                if (assembly)
                    add_names_in(arena, names, LLVMGetInlineAsmAsmString(assembly, &length));
            }
        }
    }
    g_autofree const char **list = (const char **)g_hash_table_get_keys_as_array(names, NULL);
    for (const char **name = list; *name; name++)
        if (ir_symbol(module, *name))
            return true;
    return false;
}

static const char *section_of(LLVMValueRef symbol) {
    const char *section = LLVMIsAGlobalAlias(symbol) ? NULL : LLVMGetSection(symbol);
    return section ? section : "";
}

static bool can_merge(Arena *arena, LLVMModuleRef module) {
    /* Such entries would lose their places among the constructors. */
    EACH_GLOBAL(global, module)
        if (word_is(section_of(global), ".init_array* .fini_array* .ctors* .dtors*"))
            return false;
    return !assembly_names_symbols(arena, module);
}

static bool is_defined(LLVMValueRef symbol) {
    return !LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) != LLVMAvailableExternallyLinkage;
}

/* The linker wraps only what an object leaves undefined, and after merging it could no longer tell. */
static void apply_wrapping(Whole *whole, LLVMModuleRef module) {
    const GPtrArray *symbols = ir_symbols(whole->arena, module);
    EACH_VALUE(symbol, symbols) {
        if (is_defined(symbol) || !g_hash_table_contains(whole->wrapped, ir_name(symbol)))
            continue;
        const char *name = arena_printf(whole->arena, "__wrap_%s", ir_name(symbol));
        if (ir_symbol(module, name))
            LLVMReplaceAllUsesWith(symbol, ir_symbol(module, name));
        else
            rename_symbol(symbol, name);
    }
}

static bool merge_input(Whole *whole, Input *input) {
    const Object *object = input->object;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(object->bitcode.data, object->bitcode.size, input->name, false);
    LLVMModuleRef module;
    const bool failed = LLVMParseBitcodeInContext2(LLVMGetModuleContext(whole->module), buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        return stay_serial(whole, "the bitcode of %s cannot be read", input->name);
    if (!can_merge(whole->arena, module)) {
        LLVMDisposeModule(module);
        return true;
    }
    /* Only the code generator or assembly asks for these. */
    EACH_IN(char, name, object->needs)
        if (!ir_symbol(module, name))
            g_hash_table_add(whole->visible, name);
    apply_wrapping(whole, module);
    input->is_merged = true;
    whole->level = whole->level == '3' || object->level == '3' || object->level == 'f' ? '3' : '2';
    return !LLVMLinkModules2(whole->module, module) || stay_serial(whole, "%s cannot be merged", input->name);
}

/* ---- What the outside sees ---- */

static void read_outside(Whole *whole, const GPtrArray *inputs) {
    EACH_IN(Input, input, inputs) {
        if (input->is_merged)
            continue;
        add_all(whole->visible, input->object->needs);
        add_all(whole->visible, input->object->defines);
        if (!input->is_system)
            add_all(whole->foreign, input->object->defines);
    }
}

static bool is_programs_own(const Whole *whole, const char *name) {
    LLVMValueRef symbol = ir_symbol(whole->module, name);
    return (symbol && is_defined(symbol) && !ir_is_local(symbol)) || g_hash_table_contains(whole->foreign, name) ||
           g_hash_table_contains(whole->wrapped, name);
}

static bool leaves_libc_alone(Whole *whole) {
    GPtrArray *names = arena_list(whole->arena);
    for (char **name = arena_adopt(whole->arena, g_strsplit(allocators, " ", -1), (GDestroyNotify)g_strfreev); *name;)
        g_ptr_array_add(names, *name++);
    g_ptr_array_extend(names, whole->runtime->needs, NULL, NULL);
    g_ptr_array_extend(names, whole->runtime->defines, NULL, NULL);
    EACH_IN(char, name, names)
        if (!word_is(name, "__dso_handle _GLOBAL_OFFSET_TABLE_") && is_programs_own(whole, name))
            return stay_serial(whole, "it has its own '%s', which weir's threads rely on", name);
    return true;
}

static bool can_be_internal(const Whole *whole, LLVMValueRef symbol) {
    return !g_hash_table_contains(whole->visible, ir_name(symbol)) && !*section_of(symbol) &&
           LLVMGetLinkage(symbol) != LLVMAppendingLinkage && (LLVMIsAGlobalAlias(symbol) || !LLVMGetComdat(symbol));
}

/* Whether calls may reach another body than the one here. */
static bool can_be_replaced(const Whole *whole, LLVMValueRef function, GHashTable *exported) {
    const char *name = ir_name(function);
    if (!whole->is_shared || !g_hash_table_contains(exported, name))
        return g_hash_table_contains(whole->foreign, name) && !g_hash_table_contains(exported, name);
    return LLVMGetVisibility(function) == LLVMDefaultVisibility &&
           words_find(whole->command, "-Bsymbolic -Bsymbolic-functions") < 0;
}

static void disguise(Whole *whole, LLVMValueRef symbol, const char *prefix, LLVMLinkage linkage) {
    const char *name = arena_printf(whole->arena, "%s", ir_name(symbol));
    const Disguise entry = {name, arena_printf(whole->arena, "%s%s", prefix, name), LLVMGetLinkage(symbol)};
    g_array_append_val(whole->disguises, entry);
    rename_symbol(symbol, entry.disguised_name);
    LLVMSetLinkage(symbol, linkage);
}

/* A name that starts with \1 means the same to the linker, but is not taken for one of the C library's. */
static void restrict_symbols(Whole *whole) {
    GHashTable *exported = arena_table(whole->arena, g_str_hash, g_str_equal);
    add_all(exported, whole->output->defines);
    add_all(whole->visible, whole->output->defines);
    const GPtrArray *symbols = ir_symbols(whole->arena, whole->module);
    EACH_VALUE(symbol, symbols) {
        if (ir_is_local(symbol))
            continue;
        if (!is_defined(symbol) && g_hash_table_contains(whole->foreign, ir_name(symbol)))
            disguise(whole, symbol, "\1", LLVMGetLinkage(symbol));
        else if (is_defined(symbol) && can_be_internal(whole, symbol))
            LLVMSetLinkage(symbol, LLVMInternalLinkage);
        else if (is_defined(symbol) && !LLVMIsAGlobalVariable(symbol) && can_be_replaced(whole, symbol, exported))
            disguise(whole, symbol, "", LLVMWeakAnyLinkage);
    }
}

void whole_unmask(Whole *whole) {
    for (guint i = 0; i < whole->disguises->len; i++) {
        const Disguise *entry = &g_array_index(whole->disguises, Disguise, i);
        LLVMValueRef symbol = ir_symbol(whole->module, entry->disguised_name);
        if (symbol && LLVMGetLinkage(symbol) == LLVMWeakAnyLinkage)
            LLVMSetLinkage(symbol, entry->linkage);
        if (symbol && !ir_symbol(whole->module, entry->name))
            rename_symbol(symbol, entry->name);
    }
}

/* ---- The whole ---- */

static void hear_llvm(LLVMDiagnosticInfoRef message, void *whole) {
    if (LLVMGetDiagInfoSeverity(message) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(message);
    stay_serial(whole, "LLVM says: %s", text);
    LLVMDisposeMessage(text);
}

static void dispose_context(void *context) {
    LLVMContextDispose(context);
}

bool whole_merge(Whole *whole) {
    Arena *arena = whole->arena;
    LLVMContextRef context = arena_adopt(arena, LLVMContextCreate(), dispose_context);
    LLVMContextSetDiagnosticHandler(context, hear_llvm, whole);
    whole->module = LLVMModuleCreateWithNameInContext("weir", context);
    whole->visible = arena_table(arena, g_str_hash, g_str_equal);
    whole->foreign = arena_table(arena, g_str_hash, g_str_equal);
    whole->wrapped = arena_table(arena, g_str_hash, g_str_equal);
    whole->disguises = arena_array(arena, sizeof(Disguise));
    read_options(whole);
    EACH_IN(Input, input, whole->inputs->objects)
        if (input->object->bitcode.data && !merge_input(whole, input))
            return false;
    if (!whole->level)
        return stay_serial(whole,
                           "each of its C files has assembly that names symbols, or places its own constructors");
    read_outside(whole, whole->inputs->objects);
    read_outside(whole, whole->inputs->libraries);
    if (!leaves_libc_alone(whole))
        return false;
    restrict_symbols(whole);
    return whole_run_passes(whole, "globaldce");
}
