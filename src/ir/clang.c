/* clang.c: the command lines that give weir's C: a 32-bit target with signed chars, and no type wider than double. */
#include "ir/clang.h"

#include "base/files.h"

#include <llvm-c/BitReader.h>
#include <string.h>

enum { MEMBERS_PER_RUN = 40 };
#define SHOWN_INCLUDE_FOLDER "<libc>"

bool front_takes_flag(const char *flag) {
    return g_regex_match_simple(
        "^(-[IDU].+|-l[mc]|-std=(c|gnu|iso9899:)[0-9x]+|-ansi|-pedantic(-errors)?|-O[0-3sgz]?|-g[0-3]?|-w|-W[^,]+|"
        "-f(no-)?(wrapv|strict-aliasing|strict-overflow|common|gnu89-inline|builtin(-\\w+)?|(un)?signed-char|"
        "delete-null-pointer-checks|ms-extensions|trigraphs)|-ffreestanding)$",
        flag, G_REGEX_DOTALL | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool is_optimised(const FrontRequest *request) {
    const GPtrArray *flags = request->flags;
    for (guint i = flags ? flags->len : 0; i-- > 0;)
        if (g_str_has_prefix(flags->pdata[i], "-O"))
            return !g_str_equal(flags->pdata[i], "-O0");
    return true;
}

bool require_program(Diags *diags, const char *program, const char *package) {
    g_autofree char *path = g_find_program_in_path(program);
    if (!path)
        diag_error(diags, (Loc){0}, "compiling C needs '%s'; install the package %s", program, package);
    return path != NULL;
}

void add_words(GPtrArray *list, ...) {
    va_list words;
    va_start(words, list);
    for (char *word; (word = va_arg(words, char *));)
        g_ptr_array_add(list, word);
    va_end(words);
}

/* Clang's inner command line takes many files in one process, which saves two thirds of the time. */
static GPtrArray *member_command(Arena *arena, const Workspace *workspace) {
    GPtrArray *command = arena_list(arena);
    add_words(command, CLANG, "-cc1", "-triple", TARGET_TRIPLE, "-target-cpu", "generic-rv32", "-target-feature", "+m",
              "-target-abi", "ilp32", "-mlong-double-64", "-ffp-contract=off", "-mrelocation-model", "static",
              "-fgnuc-version=4.2.1", "-std=gnu11", "-O2", "-fno-builtin", "-fno-unroll-loops", "-relaxed-aliasing",
              "-fwrapv", "-discard-value-names", "-disable-llvm-verifier", "-emit-llvm-bc", "-w", "-nostdsysteminc",
              "-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion",
              "-Wno-incompatible-function-pointer-types", "-D_COMPILING_NEWLIB", "-include", "newlib.h", "-I",
              workspace_path(workspace, "include"), "-I", workspace_path(workspace, "libc/time"), "-I",
              workspace_path(workspace, "libm/common"),
              arena_printf(arena, "-fmacro-prefix-map=%s=", workspace_path(workspace, "")), NULL);
    return command;
}

bool clang_compile_members(Arena *arena, Diags *diags, const Workspace *workspace, const GPtrArray *paths) {
    guint runs = MIN(paths->len, MAX(g_get_num_processors(), paths->len / MEMBERS_PER_RUN));
    GPtrArray *commands = arena_list(arena);
    for (guint run = 0; run < runs; run++) {
        g_ptr_array_add(commands, member_command(arena, workspace));
        for (guint i = run; i < paths->len; i += runs)
            g_ptr_array_add(commands->pdata[run], paths->pdata[i]);
    }
    const ProcessResult *results = workspace_run_all(workspace, commands);
    for (guint i = 0; results && i < runs; i++) {
        if (!results[i].succeeded) {
            diag_error(diags, (Loc){0}, "cannot compile the C library:\n%s", results[i].output);
            return false;
        }
    }
    return results != NULL;
}

/* The path that clang is to read, which must not pass for an option. */
static const char *input_path(Arena *arena, Diags *diags, const CFile *file, const char *stem) {
    if (!file->text)
        return strchr("-@", file->path[0]) ? arena_printf(arena, "./%s", file->path) : file->path;
    g_autofree char *name = g_strescape(file->path, NULL);
    const char *path = arena_printf(arena, "%s.c", stem);
    const char *text = arena_printf(arena, "#line 1 \"%s\"\n%s", name, file->text);
    return file_write(diags, path, text, strlen(text), FILE_MODE_PRIVATE) ? path : NULL;
}

static GPtrArray *user_command(Arena *arena, const Workspace *workspace, const FrontRequest *request) {
    GPtrArray *command = arena_list(arena);
    const char *include = workspace_path(workspace, "include");
    add_words(command, CLANG, "--target=" TARGET_TRIPLE, "-march=rv32ima", "-mabi=ilp32", "-fsigned-char", "-Xclang",
              "-mlong-double-64", "-ffp-contract=off", "-fno-math-errno", "-fno-finite-loops", "-fno-strict-aliasing",
              "-fno-delete-null-pointer-checks", "-nostdlibinc", "-idirafter", include, "-D__weir__",
              "-fdebug-compilation-dir=.", "-fno-crash-diagnostics",
              arena_printf(arena, "-ffile-prefix-map=%s=" SHOWN_INCLUDE_FOLDER, include),
              "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int", "-Wno-error=int-conversion",
              "-Wno-error=incompatible-function-pointer-types", "-Wno-error=return-mismatch",
              "-Wno-deprecated-non-prototype", "-Wno-atomic-alignment", "-Wno-unknown-warning-option", NULL);
    if (!is_optimised(request))
        add_words(command, "-U__OPTIMIZE__", NULL);
    if (request->flags)
        EACH_IN(char, flag, request->flags)
            if (!strchr("lgO", flag[1]))
                g_ptr_array_add(command, flag);
    add_words(command, "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-MD", "-MT", "x", "-xc", NULL);
    return command;
}

/* Reads the paths of a rule in make's syntax. */
static void add_dependencies(Arena *arena, const char *rule, const char *unwanted_prefix, GPtrArray *files_read) {
    g_autoptr(GString) path = g_string_new("");
    for (const char *at = rule + strlen("x:"); *at; at++) {
        bool is_escape = (at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) || (at[0] == '$' && at[1] == '$');
        at += is_escape || (at[0] == '\\' && at[1] == '\n');
        if (is_escape || (*at != ' ' && *at != '\n')) {
            g_string_append_c(path, *at);
            continue;
        }
        if (path->len && !g_str_has_prefix(path->str, unwanted_prefix) &&
            !g_ptr_array_find_with_equal_func(files_read, path->str, g_str_equal, NULL))
            g_ptr_array_add(files_read, arena_printf(arena, "%s", path->str));
        g_string_truncate(path, 0);
    }
}

static const char *stem_of(Arena *arena, const Workspace *workspace, guint index) {
    return workspace_path(workspace, arena_printf(arena, "user%u", index));
}

static void pass_on(Diags *diags, const Workspace *workspace, const CFile *file, const ProcessResult *result) {
    g_autoptr(GString) output = g_string_new(result->output);
    g_string_replace(output, workspace_path(workspace, "include"), SHOWN_INCLUDE_FOLDER, 0);
    g_string_append(diags->text, output->str);
    if (!result->succeeded && strstr(output->str, "error: "))
        diags->errors++;
    else if (!result->succeeded)
        diag_error(diags, (Loc){0}, CLANG " failed on '%s'", file->path);
    /* Clang stops at another processor's constraints and registers, before weir sees the assembly. */
    if (g_regex_match_simple("error: .* in asm$", output->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        diag_note(diags, (Loc){0}, ASSEMBLY_REFUSAL);
}

GPtrArray *clang_compile_user(Arena *arena, Diags *diags, const Workspace *workspace, const FrontRequest *request,
                              bool describes_data, GPtrArray *files_read) {
    GPtrArray *commands = arena_list(arena), *modules = arena_list(arena);
    EACH_IN(CFile, file, request->files) {
        const char *stem = stem_of(arena, workspace, commands->len), *input = input_path(arena, diags, file, stem);
        if (!input)
            return NULL;
        GPtrArray *command = user_command(arena, workspace, request);
        add_words(command, describes_data ? "-g" : "-gline-tables-only", "-MF", arena_printf(arena, "%s.d", stem), "-o",
                  arena_printf(arena, "%s.bc", stem), input, NULL);
        g_ptr_array_add(commands, command);
    }
    const ProcessResult *results = workspace_run_all(workspace, commands);
    for (guint i = 0; results && i < commands->len; i++) {
        pass_on(diags, workspace, request->files->pdata[i], &results[i]);
        const char *stem = stem_of(arena, workspace, i);
        GBytes *rule = results[i].succeeded ? file_read(arena, diags, arena_printf(arena, "%s.d", stem)) : NULL;
        GBytes *bitcode = rule ? file_read(arena, diags, arena_printf(arena, "%s.bc", stem)) : NULL;
        if (!bitcode)
            continue;
        add_dependencies(arena, g_bytes_get_data(rule, NULL), workspace_path(workspace, ""), files_read);
        g_ptr_array_add(modules, bitcode);
    }
    return modules->len == commands->len ? modules : NULL;
}

LLVMModuleRef bitcode_parse(LLVMContextRef context, GBytes *bitcode) {
    gsize size;
    const char *data = g_bytes_get_data(bitcode, &size);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(data, size, "", false);
    LLVMModuleRef module;
    if (LLVMParseBitcodeInContext2(context, buffer, &module))
        g_error("LLVM cannot read what " CLANG " wrote");
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}
