/* drop_in.c: runs clang.
 *
 * For a call that links, clang only lists its jobs, and weir runs them. That takes no more processes than clang alone
 * would, keeps the objects of `cc main.c`, and gives the linker's exact command. */
#include "cc/drop_in.h"

#include "cc/object.h"
#include "cc/pragma.h"
#include "ir/clang.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    Diags *diags;
    Call call;
    GPtrArray *words;  /* the user's */
    GPtrArray *extras; /* weir's, which go first so that the user's override them */
    const Workspace *workspace;
    LoopAccount *account;
} Driver;

/* The object is then native code as ever, and also holds the bitcode from before vectorising. */
static char *const keeping_bitcode[] = {"-flto=thin", "-ffat-lto-objects"};

static void add_inner_flag(Driver *driver, const char *flag) {
    add_words(driver->extras, "-Xclang", flag, NULL);
}

static GPtrArray *clang_command(const Driver *driver) {
    GPtrArray *command = arena_list(driver->arena);
    add_words(command, CLANG, NULL);
    if (driver->extras->len) {
        add_words(command, "--start-no-unused-arguments", NULL);
        g_ptr_array_extend(command, driver->extras, NULL, NULL);
        add_words(command, "--end-no-unused-arguments", NULL);
    }
    g_ptr_array_extend(command, driver->words, NULL, NULL);
    return command;
}

static int run_clang(const Driver *driver) {
    return job_run(driver->arena, driver->workspace, clang_command(driver), NULL, NULL);
}

static bool remap_files(Driver *driver, const GPtrArray *files) {
    for (guint i = 0; i < files->len; i++) {
        const FileContents *file = files->pdata[i];
        const char *copy = workspace_path(driver->workspace, arena_printf(driver->arena, "source%u", i));
        if (strchr(file->path, ';'))
            continue; /* clang would split the name there */
        if (!file_write(driver->diags, copy, file->data, file->size, FILE_MODE_PRIVATE))
            return false;
        add_inner_flag(driver, "-remap-file");
        add_inner_flag(driver, arena_printf(driver->arena, "%s;%s", file->path, copy));
    }
    return true;
}

static int compile(Driver *driver) {
    for (size_t i = 0; i < G_N_ELEMENTS(keeping_bitcode); i++)
        add_inner_flag(driver, keeping_bitcode[i]);
    const int status = run_clang(driver);
    if (status == 0)
        EACH_IN(CSource, source, driver->call.sources)
            object_seal(driver->arena, source->object, driver->call.level);
    return status;
}

/* ---- Calls that link ---- */

static bool is_clangs_own(const GPtrArray *job) {
    return job->len > 1 && word_is(job->pdata[1], "-cc1 -cc1as");
}

static void show_remarks(const Driver *driver, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && (driver->call.is_verbose || strstr(*line, "warning: ") || strstr(*line, "note: ")))
            fprintf(stderr, "%s\n", *line);
}

/* NULL unless clang accepts the call, and would end it by linking. */
static GPtrArray *list_jobs(const Driver *driver) {
    Arena *arena = driver->arena;
    GPtrArray *command = clang_command(driver);
    g_ptr_array_insert(command, 1, "-###");
    const char *terminal = g_getenv("TERM"), *path = workspace_path(driver->workspace, "jobs");
    if (isatty(STDERR_FILENO) && terminal && !g_str_equal(terminal, "dumb") && !g_getenv("NO_COLOR"))
        g_ptr_array_insert(command, 1, "-fcolor-diagnostics");
    GBytes *text = job_run(arena, driver->workspace, command, "/dev/null", path) == 0
                       ? file_read(arena, driver->diags, path)
                       : NULL;
    GString *rest = arena_string(arena);
    GPtrArray *jobs = jobs_parse(arena, text && g_bytes_get_size(text) ? g_bytes_get_data(text, NULL) : "", rest);
    const GPtrArray *last = jobs->len ? jobs->pdata[jobs->len - 1] : NULL;
    if (!last || is_clangs_own(last) || !words_value(last, "-o"))
        return NULL;
    show_remarks(driver, rest->str);
    return jobs;
}

static void show_job(const Driver *driver, const GPtrArray *job) {
    if (driver->call.is_verbose)
        fprintf(stderr, " \"%s\"%s", (char *)job->pdata[0],
                words_quote(driver->arena, (const char *const *)job->pdata + 1, job->len - 1));
}

static int run_before_link(const Driver *driver, GPtrArray *job) {
    const char *language = words_value(job, "-x");
    const bool is_c = words_find(job, "-emit-obj") >= 0 && language && word_is(language, "c cpp-output");
    for (size_t i = 0; is_c && i < G_N_ELEMENTS(keeping_bitcode); i++)
        g_ptr_array_insert(job, 2, keeping_bitcode[i]);
    show_job(driver, job);
    const int status = job_run(driver->arena, driver->workspace, job, NULL, NULL);
    if (is_c && status == 0)
        object_seal(driver->arena, words_value(job, "-o"), driver->call.level);
    return status;
}

static int compile_and_link(const Driver *driver) {
    const GPtrArray *jobs = list_jobs(driver);
    if (!jobs)
        return run_clang(driver);
    int status = EXIT_SUCCESS;
    for (guint i = 0; i + 1 < jobs->len; i++) {
        const int own = run_before_link(driver, jobs->pdata[i]);
        status = status ? status : own;
    }
    if (status != EXIT_SUCCESS)
        return status;
    show_job(driver, jobs->pdata[jobs->len - 1]);
    status = link_program(driver->arena, driver->workspace, jobs->pdata[jobs->len - 1], driver->account);
    if (status != EXIT_SUCCESS && !interrupt_is_pending())
        diag_error(driver->diags, (Loc){0}, "linker command failed with exit code %d (use -v to see invocation)",
                   status);
    return status;
}

/* ---- Any call ---- */

static void become_clang(const Driver *driver) {
    GPtrArray *command = clang_command(driver);
    g_ptr_array_add(command, NULL);
    execvp(CLANG, (char *const *)command->pdata);
}

static bool is_plain(const Call *call) {
    return call->plain_flag || call->kind == CALL_OTHER;
}

static int run_in(Driver *driver, const Workspace *workspace, const GPtrArray *translated) {
    driver->workspace = workspace;
    if (!remap_files(driver, translated))
        return EXIT_FAILURE;
    if (is_plain(&driver->call))
        return run_clang(driver);
    return driver->call.kind == CALL_COMPILE ? compile(driver) : compile_and_link(driver);
}

int drop_in_run(Arena *arena, Diags *diags, const GPtrArray *words, DropInOptions options) {
    if (!require_program(diags, CLANG, CLANG))
        return EXIT_FAILURE;
    /* An @file may be a pipe, which can be read only once. */
    GPtrArray *expanded = words_expand(arena, words);
    Driver driver = {arena, diags, call_classify(arena, expanded), expanded, arena_list(arena), NULL, options.account};
    Call *call = &driver.call;
    if (!call->level && call->has_inputs)
        add_words(driver.extras, "-O2", NULL);
    call->level = call->level ? call->level : '2';
    if (options.account && call->kind != CALL_OTHER)
        add_words(driver.extras, "-gline-tables-only", NULL);
    if (options.account && call->plain_flag && call->kind == CALL_LINK)
        options.account->why_serial = arena_printf(arena, "it is built with %s", call->plain_flag);
    const GPtrArray *translated = call->only_preprocesses ? arena_list(arena) : pragmas_translate(arena, call);
    if (options.workspace)
        return run_in(&driver, options.workspace, translated);
    if (is_plain(call) && !translated->len)
        become_clang(&driver); /* it returns if the command is too long */
    Workspace *workspace = workspace_open(arena, diags);
    if (!workspace)
        return EXIT_FAILURE;
    const int status = run_in(&driver, workspace, translated);
    workspace_close(workspace);
    return status;
}
