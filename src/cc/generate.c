/* generate.c: the second half of clang's work, which each object's bitcode was taken before. */
#include "cc/whole.h"

#include "cc/words.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum { DEFAULT_PRIORITY = 65535 };

#define COMBINE "instcombine<max-iterations=1;no-use-loop-info;no-verify-fixpoint>"

/* What clang 19 runs after it has simplified a module. %c is the level. */
#define LATE_PASSES                                                                                                    \
    "elim-avail-extern,globaldce,rpo-function-attrs,require<globals-aa>,function(invalidate<aa>),"                     \
    "function<eager-inv>(float2int,lower-constant-intrinsics,loop(loop-rotate,loop-deletion),loop-distribute,"         \
    "inject-tli-mappings,loop-vectorize,infer-alignment,loop-load-elim," COMBINE ","                                   \
    "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-common-insts;"          \
    "sink-common-insts>,slp-vectorizer,vector-combine," COMBINE ",loop-unroll<O%c>,sroa<preserve-cfg>,"                \
    "infer-alignment," COMBINE ",loop-mssa(licm<allowspeculation>),alignment-from-assumptions,loop-sink,instsimplify," \
    "div-rem-pairs,tailcallelim,simplifycfg<switch-range-to-icmp;speculate-unpredictables>),"                          \
    "globaldce,constmerge,rel-lookup-table-converter"

static const char starting_threads[] = "pthread_create thrd_create clone __clone syscall dlopen dlmopen dlsym dlvsym "
                                       "timer_create mq_notify aio_* lio_listio* getaddrinfo_a";
static const char with_unlocked_twins[] = "getc fgetc getchar putc fputc putchar fgets fputs fread fwrite feof ferror";

/* ---- The target ---- */

static LLVMValueRef module_flag(LLVMModuleRef module, const char *name) {
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
    LLVMValueRef value = NULL;
    if (flag)
        LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetModuleContext(module), flag), &value);
    return value;
}

/* Objects that were compiled for an executable can end up in a library, but what weir adds to them cannot. */
static void forget_executable(Arena *arena, LLVMModuleRef module) {
    const unsigned count = LLVMGetNamedMetadataNumOperands(module, "llvm.module.flags");
    LLVMValueRef *flags = NEW_ARRAY(arena, LLVMValueRef, count + 1);
    LLVMGetNamedMetadataOperands(module, "llvm.module.flags", flags);
    for (unsigned i = 0, length; i < count; i++) {
        LLVMValueRef parts[3]; /* how it merges, its name and its value */
        LLVMGetMDNodeOperands(flags[i], parts);
        const char *name = LLVMGetMDString(parts[1], &length);
        if (g_str_equal(arena_printf(arena, "%.*s", (int)length, name), "PIE Level"))
            LLVMReplaceMDNodeOperandWith(flags[i], 2, LLVMValueAsMetadata(LLVMConstNull(LLVMTypeOf(parts[2]))));
    }
}

static LLVMCodeModel code_model(LLVMModuleRef module) {
    LLVMValueRef flag = module_flag(module, "Code Model");
    return flag ? (LLVMCodeModel)(LLVMCodeModelTiny + LLVMConstIntGetZExtValue(flag)) : LLVMCodeModelDefault;
}

static void dispose_machine(void *machine) {
    LLVMDisposeTargetMachine(machine);
}

/* Each function names its own processor and features. */
static bool find_machine(Whole *whole) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    const char *triple = LLVMGetTarget(whole->module);
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(triple, &target, NULL))
        return stay_serial(whole, "it is for another kind of machine");
    const bool moves = whole->is_shared || words_find(whole->command, "-pie --pie --pic-executable") >= 0;
    whole->machine = LLVMCreateTargetMachine(target, triple, "", "",
                                             whole->level == '3' ? LLVMCodeGenLevelAggressive : LLVMCodeGenLevelDefault,
                                             moves ? LLVMRelocPIC : LLVMRelocStatic, code_model(whole->module));
    return arena_adopt(whole->arena, whole->machine, dispose_machine);
}

bool whole_run_passes(Whole *whole, const char *passes) {
    if (!whole->machine && !find_machine(whole))
        return false;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(whole->module, passes, whole->machine, options);
    if (error)
        g_error("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
    return !whole->why_serial;
}

/* ---- stdio's locks ---- */

static bool can_start_threads(const Whole *whole) {
    EACH_IN(Input, input, whole->inputs->objects)
        if (!input->is_system && words_find(input->object->needs, starting_threads) >= 0)
            return true;
    return whole->is_shared || whole->inputs->libraries->len;
}

/* The C library skips its locks until a second thread starts, and the runtime never shares a stream between two. */
static void unlock_stdio(Whole *whole) {
    EACH_FUNCTION(function, whole->module) {
        const char *name = ir_name(function);
        if (!LLVMIsDeclaration(function) || !word_is(name, with_unlocked_twins))
            continue;
        const char *twin_name = arena_printf(whole->arena, "%s_unlocked", name);
        LLVMValueRef twin = ir_symbol(whole->module, twin_name);
        if (g_hash_table_contains(whole->foreign, name) || g_hash_table_contains(whole->foreign, twin_name) ||
            g_hash_table_contains(whole->wrapped, name) || g_hash_table_contains(whole->wrapped, twin_name))
            continue;
        if (!twin)
            LLVMSetValueName2(function, twin_name, strlen(twin_name));
        else if (LLVMIsDeclaration(twin))
            LLVMReplaceAllUsesWith(function, twin);
    }
}

/* ---- Constructors ---- */

/* Through its C interface LLVM would write .ctors, which only some linkers turn into .init_array. */
static void place_structors(Whole *whole, const char *list_name, const char *section) {
    LLVMValueRef list = LLVMGetNamedGlobal(whole->module, list_name);
    if (!list)
        return;
    LLVMValueRef entries = LLVMGetInitializer(list);
    for (unsigned i = 0; i < LLVMGetArrayLength2(LLVMTypeOf(entries)); i++) {
        LLVMValueRef entry = LLVMGetAggregateElement(entries, i), function = LLVMGetAggregateElement(entry, 1);
        const unsigned priority = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(entry, 0));
        LLVMValueRef slot = LLVMAddGlobal(whole->module, LLVMTypeOf(function), "weir.structor");
        LLVMSetInitializer(slot, function);
        LLVMSetLinkage(slot, LLVMPrivateLinkage);
        LLVMSetAlignment(slot, sizeof(void *));
        LLVMSetSection(slot,
                       priority == DEFAULT_PRIORITY ? section : arena_printf(whole->arena, "%s.%u", section, priority));
    }
    LLVMDeleteGlobal(list);
}

/* ---- The object ---- */

static bool fail_with(Whole *whole, const char *what, char *message) {
    whole->is_fault = true;
    stay_serial(whole, "%s: %s", what, g_strchomp(message));
    LLVMDisposeMessage(message);
    return false;
}

bool whole_generate(Whole *whole, const char *path) {
    char *message = NULL;
    if (LLVMVerifyModule(whole->module, LLVMReturnStatusAction, &message))
        return fail_with(whole, "the parallel code is not valid", message);
    LLVMDisposeMessage(message);
    if (whole->is_shared)
        forget_executable(whole->arena, whole->module);
    if (!whole_run_passes(whole, arena_printf(whole->arena, LATE_PASSES, whole->level)))
        return false;
    if (!can_start_threads(whole))
        unlock_stdio(whole);
    place_structors(whole, "llvm.global_ctors", ".init_array");
    place_structors(whole, "llvm.global_dtors", ".fini_array");
    if (LLVMTargetMachineEmitToFile(whole->machine, whole->module, path, LLVMObjectFile, &message))
        return fail_with(whole, "its object cannot be written", message);
    return !whole->why_serial;
}
