/* cc.c: `weir cc` has a C compiler's options, and just one of its own. */
#include "cli/request.h"

#include "cc/drop_in.h"
#include "report/loops.h"

static int cc(Request *request) {
    GPtrArray *words = arena_list(request->arena);
    LoopAccount account = {0};
    DropInOptions options = {0};
    for (char **word = request->arguments; *word; word++) {
        if (g_str_equal(*word, "--explain"))
            options.account = &account;
        else
            g_ptr_array_add(words, *word);
    }
    const int status = drop_in_run(request->arena, request->diags, words, options);
    if (status == WEIR_EXIT_OK && (account.loops || account.why_serial))
        fputs(loops_text(request->arena, &account), stderr);
    return status;
}

const Command cc_command = {
    .name = "cc",
    .operands = "[--explain] ARGUMENT...",
    .summary = "be a C compiler, with clang's options, whose programs run their loops on all cores",
    .examples = "  weir cc main.c -o main -lm\n"
                "  make CC=\"weir cc\"\n"
                "  make CC=\"weir cc --explain\"\n",
    .carry_out = cc,
};
