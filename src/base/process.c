/* process.c: child processes and their temporary folder.
 *
 * Interrupts are blocked and waited for, never handled, so cleaning up is ordinary code and needs no global state. */
#include "base/process.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OPEN_FOLDERS = 8 };

struct Workspace {
    Arena *arena;
    Diags *diags;
    const char *folder;
    sigset_t mask_before;
};

/* A blocked signal is delivered to `sigwaitinfo` even if it is ignored, as it is under nohup; so leave those out. */
static sigset_t awaited_signals(void) {
    static const int interrupts[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++) {
        struct sigaction action;
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, interrupts[i]);
    }
    return signals;
}

sigset_t interrupts_hold(void) {
    sigset_t signals = awaited_signals(), before;
    sigprocmask(SIG_BLOCK, &signals, &before);
    return before;
}

void interrupts_release(const sigset_t *before) {
    sigprocmask(SIG_SETMASK, before, NULL);
}

bool interrupt_is_pending(void) {
    sigset_t interrupts = awaited_signals(), pending;
    sigdelset(&interrupts, SIGCHLD);
    sigpending(&pending);
    sigandset(&pending, &pending, &interrupts);
    return !sigisemptyset(&pending);
}

Workspace *workspace_open(Arena *arena, Diags *diags) {
    char *folder = arena_adopt(arena, g_build_filename(g_get_tmp_dir(), "weir-XXXXXX", NULL), g_free);
    Workspace workspace = {arena, diags, folder, interrupts_hold()};
    if (g_mkdtemp(folder))
        return CLONE(arena, Workspace, &workspace);
    diag_error(diags, (Loc){0}, "cannot make a temporary folder in '%s': %s", g_get_tmp_dir(), g_strerror(errno));
    interrupts_release(&workspace.mask_before);
    return NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place) {
    remove(path);
    return 0;
}

void workspace_close(Workspace *workspace) {
    nftw(workspace->folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    interrupts_release(&workspace->mask_before);
}

const char *workspace_path(const Workspace *workspace, const char *name) {
    return arena_printf(workspace->arena, "%s/%s", workspace->folder, name);
}

static void restore_mask(void *mask) {
    interrupts_release(mask);
}

static int open_log(const Workspace *workspace, const char *path) {
    const int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE_PRIVATE);
    if (log < 0)
        diag_error(workspace->diags, (Loc){0}, "cannot write '%s': %s", path, g_strerror(errno));
    return log;
}

/* A descriptor of -1 leaves the child weir's own. */
static bool spawn(const Workspace *workspace, const GPtrArray *arguments, GSpawnFlags flags, int output, int errors,
                  GPid *child) {
    char **vector = NEW_ARRAY(workspace->arena, char *, arguments->len + 1);
    for (guint i = 0; i < arguments->len; i++)
        vector[i] = g_ptr_array_index(arguments, i);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", workspace->folder, TRUE);
    g_autoptr(GError) error = NULL;
    sigset_t mask = workspace->mask_before;
    /* If weir inherited SIGCHLD ignored, the child's status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    flags |= G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
    if (g_spawn_async_with_fds(NULL, vector, environment, flags, restore_mask, &mask, child, -1, output, errors,
                               &error))
        return true;
    diag_error(workspace->diags, (Loc){0}, "%s", error->message);
    return false;
}

static bool start(const Workspace *workspace, const GPtrArray *arguments, const char *log_path, GPid *child) {
    const int log = open_log(workspace, log_path);
    if (log < 0)
        return false;
    const bool started = spawn(workspace, arguments, G_SPAWN_DEFAULT, log, log, child);
    close(log);
    return started;
}

typedef struct {
    const char *log_path;
    GPid child; /* 0 unless it is running */
    int status;
} Job;

/* Returns how many have ended. */
static int reap(Job *jobs, guint count) {
    int ended = 0;
    for (Job *job = jobs; job < jobs + count; job++) {
        if (job->child && waitpid(job->child, &job->status, WNOHANG) != 0) {
            job->child = 0;
            ended++;
        }
    }
    return ended;
}

/* Returns the interrupt that has come by now, or 0. */
static int await_signal(const Job *jobs, guint count, int interrupt) {
    sigset_t signals = awaited_signals();
    int received = sigwaitinfo(&signals, NULL);
    if (received <= 0 || received == SIGCHLD)
        return interrupt;
    for (const Job *job = jobs; job < jobs + count; job++)
        if (job->child)
            kill(job->child, interrupt ? SIGKILL : received);
    return received;
}

/* An interrupt is left pending again, to end weir when the workspace closes. */
static bool run_jobs(const Workspace *workspace, const GPtrArray *commands, Job *jobs) {
    int running = 0, interrupt = 0, cores = (int)g_get_num_processors();
    bool startable = true;
    for (guint next = 0;;) {
        for (; startable && !interrupt && next < commands->len && running < cores; next++) {
            jobs[next] = (Job){workspace_path(workspace, arena_printf(workspace->arena, "log%u", next)), 0, -1};
            startable = start(workspace, commands->pdata[next], jobs[next].log_path, &jobs[next].child);
            running += startable;
        }
        if (!running)
            break;
        interrupt = await_signal(jobs, next, interrupt);
        running -= reap(jobs, next);
    }
    if (interrupt)
        raise(interrupt);
    return startable && !interrupt;
}

const ProcessResult *workspace_run_all(const Workspace *workspace, const GPtrArray *commands) {
    Job *jobs = NEW_ARRAY(workspace->arena, Job, commands->len);
    if (!run_jobs(workspace, commands, jobs))
        return NULL;
    ProcessResult *results = NEW_ARRAY(workspace->arena, ProcessResult, commands->len);
    for (guint i = 0; i < commands->len; i++) {
        GBytes *log = file_read(workspace->arena, workspace->diags, jobs[i].log_path);
        if (!log)
            return NULL;
        results[i] = (ProcessResult){g_spawn_check_wait_status(jobs[i].status, NULL), g_bytes_get_data(log, NULL)};
    }
    return results;
}

const ProcessResult *workspace_run(const Workspace *workspace, const GPtrArray *arguments) {
    GPtrArray *commands = arena_list(workspace->arena);
    g_ptr_array_add(commands, (void *)arguments);
    return workspace_run_all(workspace, commands);
}

/* Returns its wait status. An interrupt is left pending again. */
static int await_child(GPid child) {
    Job job = {NULL, child, -1};
    int interrupt = 0;
    while (!reap(&job, 1))
        interrupt = await_signal(&job, 1, interrupt);
    if (interrupt)
        raise(interrupt);
    return job.status;
}

int workspace_call(const Workspace *workspace, const GPtrArray *arguments, const char *output, const char *errors) {
    const sigset_t before = interrupts_hold(); /* they are not held under `workspace_fork` */
    const int logs[] = {output ? open_log(workspace, output) : -1, errors ? open_log(workspace, errors) : -1};
    GPid child;
    const bool started = (!output || logs[0] >= 0) && (!errors || logs[1] >= 0) && !interrupt_is_pending() &&
                         spawn(workspace, arguments, G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                               logs[0], logs[1], &child);
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        if (logs[i] >= 0)
            close(logs[i]);
    const int status = started ? await_child(child) : 0;
    if (WIFSIGNALED(status) && !interrupt_is_pending())
        diag_error(workspace->diags, (Loc){0}, "'%s' was ended by a signal: %s", (char *)arguments->pdata[0],
                   g_strsignal(WTERMSIG(status)));
    interrupts_release(&before);
    return started && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

bool workspace_fork(const Workspace *workspace, void (*work)(void *context), void *context) {
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        interrupts_release(&workspace->mask_before);
        work(context);
        _exit(0);
    }
    return child > 0 && await_child(child) == 0;
}
