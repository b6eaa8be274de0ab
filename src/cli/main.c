/* main.c: finds the command, and prints whatever it had to report. */
#include "cli/request.h"

#include "base/suggest.h"

#include <errno.h>

static const Command *const commands[] = {&run_command,   &build_command,   &explain_command,
                                          &check_command, &explore_command, &cc_command};

static void print_usage(FILE *file) {
    fputs("Usage: weir COMMAND PROGRAM... [OPTION...] [-- ARGUMENT...]\n\n"
          "weir compiles StreamIt and C to native code, and for transport-triggered machines that it simulates.\n"
          "PROGRAM is one .str file, or .c files.\n\nCommands:\n",
          file);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(file, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'weir COMMAND --help' lists a command's options, and 'weir --version' prints the version.\n", file);
}

static int run_named(Request *request, const char *name, char **arguments) {
    Suggestion near = {.wanted = name};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const Command *command = commands[i];
        suggestion_offer(&near, command->name);
        if (!g_str_equal(command->name, name))
            continue;
        if (!request_parse(request, command, arguments))
            return WEIR_EXIT_USAGE;
        return request->help ? WEIR_EXIT_OK : command->carry_out(request);
    }
    if (g_str_has_suffix(name, ".str") || g_str_has_suffix(name, ".c"))
        return usage_error(request->diags, "a command must come first, as in 'weir run %s'", name);
    const char *hint = near.best ? suggestion_text(request->arena, &near) : "; 'weir --help' lists them";
    return usage_error(request->diags, "unknown command '%s'%s", name, hint);
}

static int dispatch(Request *request, char **arguments) {
    const char *first = arguments[0];
    if (!first) {
        print_usage(stderr);
        return WEIR_EXIT_USAGE;
    }
    if (g_str_equal(first, "help") && arguments[1])
        return run_named(request, arguments[1], (char *[]){"--help", NULL});
    if (g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, first))
        print_usage(stdout);
    else if (g_str_equal(first, "--version"))
        puts("weir " WEIR_VERSION);
    else
        return run_named(request, first, arguments + 1);
    return WEIR_EXIT_OK;
}

int main(G_GNUC_UNUSED int count, char **arguments) {
    Arena *arena = arena_new();
    Request *request = NEW(arena, Request);
    request->arena = arena;
    request->diags = diags_new(arena);
    int status = dispatch(request, arguments + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == WEIR_EXIT_OK) {
        diag_error(request->diags, (Loc){0}, "cannot write the standard output: %s", g_strerror(errno));
        status = WEIR_EXIT_FAILURE;
    }
    show_diagnostics(request->diags);
    arena_free(arena);
    return status;
}
