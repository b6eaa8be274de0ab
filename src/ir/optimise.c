/* optimise.c: the pipelines of LLVM's passes.
 *
 * They differ from -O2 in leaving loops as loops (none becomes a memset, and none is partly unrolled, peeled or
 * vectorised), since the back end unrolls and pipelines them for the machine at hand. */
#include "ir/optimise.h"

#include "ir/clang.h"
#include "ir/ir.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>," COMBINE

#define EARLY_PASSES                                                                                                   \
    "globaldce,inferattrs,function(lower-atomic,lower-expect,simplifycfg,sroa<modify-cfg>,early-cse),ipsccp,"          \
    "globalopt,function(mem2reg," COMBINE ",simplifycfg),globaldce"

#define SIMPLIFY                                                                                                       \
    "sroa<modify-cfg>,early-cse<memssa>,jump-threading,correlated-propagation," TIDY ",aggressive-instcombine,"        \
    "tailcallelim,simplifycfg,reassociate,constraint-elimination,"                                                     \
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch)"    \
    "," TIDY ",loop(indvars,loop-deletion,loop-unroll-full),sroa<modify-cfg>,mldst-motion,gvn,sccp,bdce," COMBINE      \
    ",jump-threading,correlated-propagation,adce,memcpyopt,dse,loop-mssa(licm)," TIDY

#define MAIN_PASSES                                                                                                    \
    "require<globals-aa>,function(invalidate<aa>),cgscc(devirt<4>(inline,function-attrs,argpromotion,"                 \
    "function<eager-inv;no-rerun>(" SIMPLIFY "),function-attrs,function(require<should-not-run-function-passes>))),"   \
    "function(invalidate<should-not-run-function-passes>),deadargelim,elim-avail-extern,rpo-function-attrs,"           \
    "function(lower-constant-intrinsics),ipsccp,globalopt,globaldce"

#define LIBRARY_PASSES                                                                                                 \
    "globaldce,ipsccp,globalopt,function(sroa<modify-cfg>,instsimplify,simplifycfg),globaldce,deadargelim,"            \
    "cgscc(inline,function-attrs,function(sroa<modify-cfg>,early-cse,simplifycfg)),ipsccp,globalopt,globaldce,"        \
    "constmerge,recompute-globalsaa,function(invalidate<aa>,sroa<modify-cfg>," COMBINE                                 \
    ",loop-mssa(loop-rotate,licm),gvn,dse,"                                                                            \
    "float2int,div-rem-pairs,adce,simplifycfg<switch-range-to-icmp;switch-to-lookup;no-keep-loops>," COMBINE           \
    "),globaldce"

static void *start_llvm(G_GNUC_UNUSED void *unused) {
    static const char *const options[] = {"weir", "-unroll-allow-peeling=false", "-unroll-peel-max-count=0"};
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

void optimise_program(G_GNUC_UNUSED Arena *arena, const CProgram *program) {
    front_run_passes(program->module, EARLY_PASSES);
    front_run_passes(program->module, MAIN_PASSES);
}

void optimise_with_library(const CProgram *program) {
    EACH_FUNCTION(function, program->module)
        if (!LLVMIsDeclaration(function))
            ir_add_attribute(function, "no-builtins");
    front_run_passes(program->module, LIBRARY_PASSES);
}
