/* Modules for tests: in LLVM's syntax, or small C programs for the host as the loop paralleliser gets them. */
#include "ir/clang.h"
#include "ir/ir.h"

#include <glib/gstdio.h>
#include <llvm-c/IRReader.h>
#include <string.h>

static const char preamble[] = "#include <assert.h>\n#include <ctype.h>\n#include <errno.h>\n#include <setjmp.h>\n"
                               "#include <signal.h>\n#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                               "#include <string.h>\ndouble sqrt(double);\n#define F __attribute__((noinline))\n";

static inline LLVMModuleRef parse_module(Arena *arena, const char *text) {
    LLVMContextRef context = arena_adopt(arena, LLVMContextCreate(), (GDestroyNotify)LLVMContextDispose);
    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), ""), &module,
                             &message))
        g_error("%s", message);
    return module;
}

/* Only main, and what is weak or has a name that starts with "exported", stay in sight. */
static inline LLVMModuleRef hosted_module(Arena *arena, const char *source) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("weir-XXXXXX.c", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, arena_printf(arena, "%s%s", preamble, source), -1, NULL));
    const char *words[] = {CLANG, "-w", "-O2", "-flto=thin", "-fno-discard-value-names", "-S", "-o-", path, NULL};
    g_autofree char *text = NULL;
    int status;
    g_assert_true(
        g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text, NULL, &status, NULL));
    g_unlink(path);
    g_assert_cmpint(status, ==, 0);
    LLVMModuleRef module = parse_module(arena, text);
    GPtrArray *symbols = ir_symbols(arena, module);
    EACH_VALUE(symbol, symbols)
        if (!LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) == LLVMExternalLinkage &&
            !g_str_equal(ir_name(symbol), "main") && !g_str_has_prefix(ir_name(symbol), "exported"))
            LLVMSetLinkage(symbol, LLVMInternalLinkage);
    return module;
}

/* The first call of `callee` in `caller`, or NULL. */
static inline LLVMValueRef call_in(LLVMModuleRef module, const char *caller, const char *callee) {
    EACH_BLOCK(block, LLVMGetNamedFunction(module, caller))
        EACH_INSTRUCTION(instruction, block)
            if (ir_callee(instruction) && g_str_equal(ir_name(ir_callee(instruction)), callee))
                return instruction;
    return NULL;
}
