/* workers.c: a child writes its answer to a pipe and exits. */
#include "explore/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100, READ_BYTES = 1 << 16, CLOSED = -1 };

typedef struct {
    void *context;
    pid_t process;
    int pipe;
    GString *text;
} Job;

struct Workers {
    GArray *jobs;
    bool in_order;
};

static void stop_workers(void *workers) {
    workers_stop(workers);
}

Workers *workers_new(Arena *arena, bool in_order) {
    return arena_adopt(arena, CLONE(arena, Workers, &((Workers){arena_array(arena, sizeof(Job)), in_order})),
                       stop_workers);
}

int workers_busy(const Workers *workers) {
    return (int)workers->jobs->len;
}

static G_NORETURN void do_job(Work work, const void *context, double seconds, int pipe, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int nothing = open("/dev/null", O_RDWR);
    if (getppid() != parent || nothing < 0)
        _exit(EXIT_FAILURE);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        dup2(nothing, file);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (seconds > 0)
        setrlimit(RLIMIT_CPU, &(struct rlimit){(rlim_t)ceil(seconds), (rlim_t)ceil(seconds)});
    FILE *file = fdopen(pipe, "w");
    const bool written = file && json_dumpf(work(context), file, JSON_COMPACT) == 0 && fflush(file) == 0;
    _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool workers_start(Workers *workers, Work work, void *context, double seconds) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t parent = getpid(), process = fork();
    if (process == 0)
        do_job(work, context, seconds, ends[1], parent);
    const int cause = errno;
    close(ends[1]);
    if (process < 0)
        close(ends[0]);
    else
        g_array_append_vals(workers->jobs, &(Job){context, process, ends[0], g_string_new(NULL)}, 1);
    errno = cause;
    return process > 0;
}

static void read_some(Job *job) {
    char bytes[READ_BYTES];
    const ssize_t size = read(job->pipe, bytes, sizeof bytes);
    if (size > 0) {
        g_string_append_len(job->text, bytes, size);
    } else if (size == 0 || errno != EINTR) {
        close(job->pipe);
        job->pipe = CLOSED;
    }
}

static FinishedJob reap(Workers *workers, guint index) {
    const Job job = g_array_index(workers->jobs, Job, index);
    g_array_remove_index(workers->jobs, index);
    int status = 0;
    struct rusage usage = {0};
    while (wait4(job.process, &status, 0, &usage) < 0 && errno == EINTR) {
    }
    json_t *answer = json_loadb(job.text->str, job.text->len, 0, NULL);
    g_string_free(job.text, TRUE);
    return (FinishedJob){job.context, answer, WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
                         (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC};
}

static bool take_finished(Workers *workers, FinishedJob *finished) {
    for (guint i = 0; i < workers->jobs->len && (i == 0 || !workers->in_order); i++) {
        if (g_array_index(workers->jobs, Job, i).pipe == CLOSED) {
            *finished = reap(workers, i);
            return true;
        }
    }
    return false;
}

bool workers_wait(Workers *workers, FinishedJob *finished) {
    if (take_finished(workers, finished))
        return true;
    const guint count = workers->jobs->len;
    struct pollfd *pipes = g_new0(struct pollfd, count + 1);
    for (guint i = 0; i < count; i++)
        pipes[i] = (struct pollfd){g_array_index(workers->jobs, Job, i).pipe, POLLIN, 0};
    poll(pipes, count, POLL_MILLISECONDS);
    for (guint i = 0; i < count; i++)
        if (pipes[i].revents)
            read_some(&g_array_index(workers->jobs, Job, i));
    g_free(pipes);
    return take_finished(workers, finished);
}

void workers_stop(Workers *workers) {
    while (workers->jobs->len) {
        const Job *job = &g_array_index(workers->jobs, Job, 0);
        kill(job->process, SIGKILL);
        if (job->pipe != CLOSED)
            close(job->pipe);
        json_decref(reap(workers, 0).answer);
    }
}
