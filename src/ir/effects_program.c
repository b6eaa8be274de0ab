/* effects_program.c: what a program does anywhere that no loop of it can run in parallel with. */
#include "ir/finder.h"

#include <signal.h>

typedef struct {
    const char *names, *clause;
} Obstacle;

static const Obstacle obstacles[] = {
    {"feenableexcept feraiseexcept", "the program makes floating-point exceptions trap"},
    {"fetestexcept fegetexceptflag", "the program tests the floating-point flags, which each thread has for itself"},
    {"fesetround fesetenv feupdateenv fesetmode llvm.x86.sse.ldmxcsr llvm.x86.sse.stmxcsr llvm.set.rounding",
     "the program uses the floating-point environment, which each thread has for itself"},
    {"uselocale", "the program gives a thread a locale of its own"},
    {"flockfile ftrylockfile", "the program locks streams, so that no other thread can use them"},
    {"register_printf_function register_printf_specifier", "the program adds conversions to printf"},
    {"mallinfo mallinfo2 malloc_stats malloc_info mtrace", "the program inspects the heap"},
    {"seccomp_load", "the program limits its system calls"},
};
static const char installers[] = "signal __sysv_signal sysv_signal bsd_signal sigset sigaction";
static const char jumps[] = "longjmp _longjmp siglongjmp __longjmp_chk setcontext swapcontext llvm.eh.sjlj.longjmp";
static const char upset_by_threads[] =
    "pthread_exit thrd_exit unshare setns clone prctl syscall capset setfsuid setfsgid ptrace setrlimit setrlimit64 "
    "prlimit prlimit64 mlockall";

/* The uses of the functions of those names that the program declares. */
static GPtrArray *users_of(EffectFinder *finder, const char *names) {
    GPtrArray *users = arena_list(finder->arena);
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        LLVMValueRef function = LLVMGetNamedFunction(finder->module, *name);
        if (function && LLVMIsDeclaration(function))
            EACH_USE(use, function)
                g_ptr_array_add(users, LLVMGetUser(use));
    }
    return users;
}

static void add_reachable(const Summary *summary, GHashTable *reached) {
    if (g_hash_table_add(reached, summary->function))
        EACH_IN(Summary, callee, summary->callees)
            add_reachable(callee, reached);
}

static bool may_catch_fault(LLVMValueRef installer) {
    if (!ir_callee(installer) || LLVMGetNumArgOperands(installer) < 2 ||
        !LLVMIsAConstantInt(LLVMGetOperand(installer, 0)))
        return false;
    long long number = LLVMConstIntGetSExtValue(LLVMGetOperand(installer, 0));
    return (number == SIGSEGV || number == SIGBUS || number == SIGFPE) && !LLVMIsNull(LLVMGetOperand(installer, 1));
}

static const char *signal_obstacle(EffectFinder *finder, LLVMValueRef *culprit) {
    GPtrArray *installing = users_of(finder, installers);
    if (!installing->len)
        return NULL;
    GHashTable *reached = arena_table(finder->arena, NULL, NULL);
    EACH_IN(Summary, handler, finder->handlers)
        add_reachable(handler, reached);
    GPtrArray *jumping = users_of(finder, jumps);
    EACH_VALUE(jump, jumping) {
        *culprit = LLVMIsAInstruction(jump);
        if (!ir_callee(jump) || g_hash_table_contains(reached, ir_function_of(jump)))
            return "a signal handler may leave by longjmp";
    }
    EACH_VALUE(installer, installing) {
        *culprit = installer;
        if (finder->handlers->len && may_catch_fault(installer))
            return "the program catches its own faults";
    }
    return *culprit = NULL, NULL;
}

const char *program_obstacle(EffectFinder *finder, LLVMValueRef *culprit) {
    *culprit = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
        GPtrArray *users = users_of(finder, obstacles[i].names);
        if (users->len) {
            *culprit = LLVMIsAInstruction(users->pdata[0]);
            return obstacles[i].clause;
        }
    }
    LLVMValueRef allocator = LLVMGetNamedFunction(finder->module, "malloc");
    if (allocator && !LLVMIsDeclaration(allocator) && !ir_is_local(allocator))
        return "the program replaces malloc, which the C library may then call from any thread";
    return signal_obstacle(finder, culprit);
}

bool program_minds_threads(EffectFinder *finder) {
    return users_of(finder, upset_by_threads)->len;
}
