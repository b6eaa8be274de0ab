/* optimise.c: the pipelines of LLVM's passes.
 *
 * They differ from -O2 in that no loop is partly unrolled, peeled or vectorised,
 * since the back end unrolls and pipelines them for the machine at hand. */
#include "ir/optimise.h"

#include "ir/clang.h"
#include "ir/inline.h"
#include "ir/library.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* A move a cycle, and a few moves an operation, is the least that a machine does. */
enum { INSTRUCTIONS_PER_OPERATION = 8, UNROLLING_ROOM = 3 };

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>," COMBINE

/* With -O0, only what the back end relies on. */
static const char plain_passes[] =
    "always-inline,globaldce,function(lower-atomic,lower-expect,sroa<preserve-cfg>,lower-constant-intrinsics,sccp,"
    "simplifycfg),elim-avail-extern,globaldce";

/* Variables become values, which are still the ones that the source names. */
static const char first_passes[] =
    "globaldce,inferattrs,function(lower-atomic,lower-expect,simplifycfg,sroa<modify-cfg>)";

/* Enough to see the sizes of functions and the trips of loops. */
static const char early_passes[] =
    "function(early-cse),ipsccp,globalopt,function(mem2reg," COMBINE ",simplifycfg),globaldce";

/* Each function is simplified once its callees are inlined, and before it is inlined itself. */
static const char main_passes[] =
    "require<globals-aa>,function(invalidate<aa>),"
    "cgscc(devirt<4>(inline,function-attrs,argpromotion,function<eager-inv;no-rerun>("
    "sroa<modify-cfg>,early-cse<memssa>,jump-threading,correlated-propagation," TIDY ","
    "aggressive-instcombine,tailcallelim,simplifycfg,reassociate,constraint-elimination,"
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch<"
    "nontrivial>)"
    "," TIDY ",loop(indvars,loop-deletion,loop-unroll-full),sroa<modify-cfg>,mldst-motion,gvn,sccp,bdce," COMBINE ","
    "jump-threading,correlated-propagation,adce,memcpyopt,dse,loop-mssa(licm)," TIDY
    "),function-attrs,function(require<should-not-run-function-passes>))),"
    "function(invalidate<should-not-run-function-passes>),deadargelim,elim-avail-extern,rpo-function-attrs,"
    "function(lower-constant-intrinsics),ipsccp,globalopt,globaldce";

/* Short loops with longer bodies, where there is room. Their indices become constants, and their arrays variables. */
static const char unrolling_passes[] =
    "require<globals-aa>,function(invalidate<aa>,"
    "loop-unroll<O3;no-partial;no-peeling;no-profile-peeling;no-runtime;no-upperbound;full-unroll-max=24>,"
    "sroa<modify-cfg>,early-cse<memssa>," TIDY ",gvn,dse,loop-mssa(licm)),globalopt";

/* The loops that are left may copy or fill by words. */
static const char idiom_passes[] = "function(loop(loop-idiom,loop-deletion),simplifycfg)";

/* The library's members come optimised, so they need only lose what this program does not use. */
static const char library_passes[] =
    "globaldce,ipsccp,globalopt,function(sroa<modify-cfg>,instsimplify,simplifycfg),globaldce,deadargelim,"
    "cgscc(inline,function-attrs,function(sroa<modify-cfg>,early-cse,simplifycfg)),ipsccp,globalopt,globaldce,"
    "constmerge,recompute-globalsaa,"
    "function(invalidate<aa>," COMBINE ",loop-mssa(loop-rotate,licm),gvn,dse,float2int,div-rem-pairs,adce,"
    "simplifycfg<switch-range-to-icmp;switch-to-lookup;no-keep-loops>," COMBINE "),globaldce";

/* For functions that the others have skipped. These take linear time. */
static const char light_passes[] =
    "function(sroa<modify-cfg>,lower-constant-intrinsics,early-cse," TIDY ",adce),globaldce";

static void *start_llvm(G_GNUC_UNUSED void *unused) {
    static const char *const options[] = {"weir", "-unroll-allow-peeling=false", "-unroll-peel-max-count=0",
                                          "-unroll-threshold-aggressive=1400"};
    LLVMInitializeRISCVTargetInfo();
    LLVMInitializeRISCVTarget();
    LLVMInitializeRISCVTargetMC();
    LLVMParseCommandLineOptions(G_N_ELEMENTS(options), options, "");
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(TARGET_TRIPLE, &target, NULL))
        g_error("LLVM lacks the target " TARGET_TRIPLE);
    return target;
}

void front_run_passes(LLVMModuleRef module, const char *passes) {
    static GOnce started = G_ONCE_INIT;
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(g_once(&started, start_llvm, NULL), TARGET_TRIPLE, "generic-rv32", "+m",
                                LLVMCodeGenLevelDefault, LLVMRelocStatic, LLVMCodeModelDefault);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    if (error)
        g_error("%s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
    LLVMDisposeTargetMachine(machine);
}

/* Tells LLVM that operations touch no variable but their outputs, so that others can stay in registers round them. */
static void describe_operations(const CProgram *program) {
    enum { CHANGES_ARGUMENTS = 3, CHANGES_INACCESSIBLE_MEMORY = 3 << 2 };
    LLVMAttributeRef memory =
        LLVMCreateEnumAttribute(program->context, LLVMGetEnumAttributeKindForName("memory", strlen("memory")),
                                CHANGES_ARGUMENTS | CHANGES_INACCESSIBLE_MEMORY);
    EACH_FUNCTION(function, program->module) {
        bool is_operation = operation_leaves_memory(ir_name(function));
        if (!LLVMIsDeclaration(function) || !(is_operation || g_str_equal(ir_name(function), HOST_CALL_NAME)))
            continue;
        ir_add_attribute(function, "nocallback");
        ir_add_attribute(function, "nosync");
        if (is_operation && !ir_has_attribute(function, "memory"))
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, memory);
    }
}

/* Takes `optnone` from every function, and returns whether any had it. */
static bool unshield(LLVMModuleRef module) {
    bool found = false;
    EACH_FUNCTION(function, module) {
        found |= ir_has_attribute(function, "optnone");
        ir_remove_attribute(function, "optnone");
    }
    return found;
}

static void shield_giants(LLVMModuleRef module) {
    EACH_FUNCTION(function, module)
        if (LLVMCountBasicBlocks(function) > MAX_OPTIMISED_BLOCKS)
            ir_add_attribute(function, "optnone");
}

void optimise_program(Arena *arena, const CProgram *program) {
    unshield(program->module);
    if (!is_optimised(program->request)) {
        front_run_passes(program->module, plain_passes);
        return;
    }
    uint32_t instructions = program->request->instructions ? program->request->instructions : UINT32_MAX;
    double limit = (double)instructions / INSTRUCTIONS_PER_OPERATION;
    describe_operations(program);
    front_run_passes(program->module, first_passes);
    unrestrict_compared_parameters(arena, program->module);
    front_run_passes(program->module, early_passes);
    mark_hot_calls(arena, program->module, limit);
    shield_giants(program->module);
    front_run_passes(program->module, main_passes);
    if (ir_instructions(arena, program->module)->len * UNROLLING_ROOM < limit)
        front_run_passes(program->module, unrolling_passes);
    front_run_passes(program->module, idiom_passes);
}

void optimise_with_library(const CProgram *program) {
    EACH_FUNCTION(function, program->module)
        if (!LLVMIsDeclaration(function))
            ir_add_attribute(function, "no-builtins");
    describe_operations(program);
    front_run_passes(program->module, is_optimised(program->request) ? library_passes : plain_passes);
    if (unshield(program->module))
        front_run_passes(program->module, light_passes);
}
