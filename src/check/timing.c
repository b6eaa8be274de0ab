/* timing.c: many short surveys in a child process, which a timer ends if a firing does not.
 *
 * The input is a sample in memory, played over and over. A program that ends or fails is started again. */
#include "check/timing.h"

#include "check/feed.h"
#include "host/prerequisites.h"
#include "parallel/survey.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLE_CELLS = 1 << 18, PATIENCE_SECONDS = 3, ROUNDS_TO_UNBLOCK = 4, ERROR_BYTES = 1024 };

/* All in CPU time. */
static const double warm_up_seconds = 0.04, timed_seconds = 0.25, survey_seconds = 0.5e-3;
/* A survey that took this much more by the clock than by the CPU was kept waiting, inside some node. */
static const double most_waiting = 1.05;

typedef struct {
    char *items;
    size_t count, bytes, next; /* `bytes` an item */
} Loop;

typedef enum { KEPT_WARM_UP, KEPT_DISTURBED, KEPT_CLEAN, KEPT_KINDS } Kept;

/* What the child leaves for its parent. */
typedef struct {
    bool cpu_suits, finished, ended, spoke;
    char error[ERROR_BYTES];
    double cpu_seconds[KEPT_KINDS];
    double sums[]; /* for each Kept: seconds by node, and then cells by channel */
} Findings;

typedef struct {
    const weir_program *program;
    Loop *loops; /* by input port */
    Findings *findings;
    int rounds_left;
} Stopwatch;

/* ---- In the child ---- */

static size_t read_items(void *context, int port, void *cells, size_t items, G_GNUC_UNUSED bool wait) {
    Loop *loop = &((Stopwatch *)context)->loops[port];
    for (size_t done = 0, count; done < items && loop->count; done += count) {
        count = MIN(items - done, loop->count - loop->next);
        memcpy((char *)cells + done * loop->bytes, loop->items + loop->next * loop->bytes, count * loop->bytes);
        loop->next = (loop->next + count) % loop->count;
    }
    return loop->count ? items : 0;
}

static size_t drop_items(void *context, G_GNUC_UNUSED int port, G_GNUC_UNUSED const void *cells, size_t items) {
    ((Stopwatch *)context)->findings->spoke |= items > 0;
    return items;
}

static bool drop_print(void *context, G_GNUC_UNUSED const weir_part *parts, G_GNUC_UNUSED int count,
                       G_GNUC_UNUSED bool newline) {
    return ((Stopwatch *)context)->findings->spoke = true;
}

static bool is_time_to_survey(void *context) {
    return --((Stopwatch *)context)->rounds_left <= 0;
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static size_t figure_count(const weir_graph *graph) {
    return (size_t)graph->node_count + (size_t)graph->channel_count;
}

static void keep(Findings *findings, const weir_graph *graph, const Survey *survey, Kept kind, double seconds) {
    double *sums = findings->sums + kind * figure_count(graph);
    for (int i = 0; i < graph->node_count; i++)
        sums[i] += survey->work[i];
    for (int i = 0; i < graph->channel_count; i++)
        sums[graph->node_count + i] += survey->cells[i];
    findings->cpu_seconds[kind] += seconds;
}

/* Only the scheduler gets to the bottom of a stall. Returns whether the program can go on. */
static bool unblock(Stopwatch *watch, void *instance, weir_io io) {
    io.interrupted = is_time_to_survey;
    watch->rounds_left = ROUNDS_TO_UNBLOCK;
    const weir_status status = watch->program->run(instance, &io);
    watch->findings->ended |= status == WEIR_DRAINED;
    if (status == WEIR_FAILED)
        g_strlcpy(watch->findings->error, watch->program->error(instance), ERROR_BYTES);
    return status == WEIR_STOPPED;
}

/* A program prepares itself at its first run, which plays no round if it is halted. */
static weir_instance *start(const Stopwatch *watch, void *memory, const weir_io *io) {
    for (int i = 0; i < watch->program->input_count; i++)
        watch->loops[i].next = 0;
    weir_instance *instance = watch->program->init(watch->program, memset(memory, 0, watch->program->size), NULL);
    instance->halted = true;
    instance->halted = watch->program->run(instance, io) == WEIR_FAILED;
    return instance;
}

static void take_surveys(Stopwatch *watch, void *memory) {
    const weir_program *program = watch->program;
    const weir_io io = {watch, read_items, drop_items, drop_print, NULL, 0, false};
    Survey survey = survey_new(program->graph);
    weir_instance *instance = start(watch, memory, &io);
    const double began = cpu_seconds();
    while (cpu_seconds() - began < warm_up_seconds + timed_seconds) {
        const double before = cpu_seconds();
        const bool going = survey_take(&survey, program, instance, &io, survey_seconds);
        const double spent = cpu_seconds() - before;
        const Kept kind = before - began < warm_up_seconds        ? KEPT_WARM_UP
                          : survey.seconds > spent * most_waiting ? KEPT_DISTURBED
                                                                  : KEPT_CLEAN;
        keep(watch->findings, program->graph, &survey, kind, spent);
        if (!going && !unblock(watch, instance, io))
            instance = start(watch, memory, &io);
    }
    survey_free(&survey);
}

static _Noreturn void be_child(Stopwatch *watch) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    close(STDERR_FILENO);
    watch->findings->cpu_suits = host_check_cpu(watch->program) == WEIR_EXIT_OK;
    if (watch->findings->cpu_suits)
        take_surveys(watch, g_malloc(MAX(watch->program->size, 1)));
    watch->findings->finished = true;
    _exit(0);
}

/* ---- In weir ---- */

static bool fill_loop(Arena *arena, Feed *feed, const weir_port *port, Loop *loop) {
    const size_t most = MAX(SAMPLE_CELLS / (size_t)port->width, 1);
    loop->bytes = (size_t)port->width * (port->cell == WEIR_DOUBLE ? sizeof(double) : sizeof(float));
    loop->items = arena_alloc(arena, most * loop->bytes);
    for (size_t count = 1; count && loop->count < most; loop->count += count)
        count = feed_read(feed, loop->count, most - loop->count, port->cell, loop->items + loop->count * loop->bytes);
    return feed_close(feed);
}

static bool is_same_graph(const Plan *plan, const weir_graph *graph) {
    bool same =
        graph->node_count == (int)plan->graph->nodes->len && graph->channel_count >= (int)plan->graph->channels->len;
    EACH_IN(Channel, channel, plan->graph->channels)
        same = same && graph->channels[channel->index].producer == channel->from.node->index &&
               graph->channels[channel->index].consumer == channel->to.node->index;
    return same;
}

/* A FileReader's pipe or device is meant for a real run, and might never give anything. */
static const char *find_obstacle(Arena *arena, const Plan *plan, const weir_program *program) {
    if (!is_same_graph(plan, program->graph))
        return "It was not timed, as its source changed meanwhile.";
    for (int i = 0; i < program->input_count; i++) {
        const weir_port *port = &program->inputs[i];
        if (port->role == WEIR_PORT_FILE && !g_file_test(port->path, G_FILE_TEST_IS_REGULAR))
            return arena_printf(arena, "It was not timed: that needs '%s' to be a file that it can read.", port->path);
    }
    return NULL;
}

static const char *input_remark(Arena *arena, const Stopwatch *watch, const weir_host_options *options) {
    if (watch->program->input_count == 0)
        return "";
    const weir_port *port = &watch->program->inputs[0];
    const char *path = port->role == WEIR_PORT_TOP ? options->input : port->path;
    return path ? arena_printf(arena, ", on the first %zu items of '%s' over and over", watch->loops[0].count, path)
                : ", on noise; -i FILE gives it real input";
}

static const char *fate_remark(Arena *arena, const Findings *findings) {
    if (!findings->finished)
        return arena_printf(arena, " It was stopped in a firing that crashed, or had not ended after %d seconds.",
                            PATIENCE_SECONDS);
    if (findings->error[0])
        return arena_printf(arena, " It failed, and was started again each time: %s.", findings->error);
    return !findings->spoke  ? " It gave no output in that time."
           : findings->ended ? " It came to its end, and was started again each time."
                             : "";
}

/* The clean surveys, if they are a fair part of all; otherwise all that there are. */
static void conclude(Arena *arena, const Stopwatch *watch, const weir_host_options *options, Timing *timing) {
    const Findings *findings = watch->findings;
    const weir_graph *graph = watch->program->graph;
    const size_t count = figure_count(graph);
    double *sums = NEW_ARRAY(arena, double, count), total = 0;
    const bool enough = findings->cpu_seconds[KEPT_CLEAN] >= timed_seconds / 10;
    for (size_t i = enough ? KEPT_CLEAN * count : 0; i < KEPT_KINDS * count; i++) {
        sums[i % count] += findings->sums[i];
        total += findings->sums[i];
    }
    if (!findings->cpu_suits) {
        timing->remark = "It was not timed: this CPU lacks instructions that its --cpu has.";
    } else if (total == 0) {
        timing->remark = arena_printf(arena, "It was not timed.%s", fate_remark(arena, findings));
    } else {
        timing->seconds = sums;
        timing->cells = sums + graph->node_count;
        timing->remark = arena_printf(arena, "Measured on one thread of this machine%s.%s",
                                      input_remark(arena, watch, options), fate_remark(arena, findings));
    }
}

static bool run_child(Arena *arena, Diags *diags, Stopwatch *watch, const weir_host_options *options, Timing *timing) {
    const size_t bytes = sizeof(Findings) + KEPT_KINDS * figure_count(watch->program->graph) * sizeof(double);
    watch->findings = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = watch->findings == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        diag_error(diags, (Loc){0}, "cannot start a process to time the program: %s", g_strerror(errno));
        return false;
    }
    if (child == 0)
        be_child(watch);
    waitpid(child, NULL, 0);
    conclude(arena, watch, options, timing);
    munmap(watch->findings, bytes);
    return true;
}

bool time_program(Arena *arena, Diags *diags, const Plan *plan, const weir_program *program,
                  const weir_host_options *options, Timing *timing) {
    timing->remark = find_obstacle(arena, plan, program);
    if (timing->remark)
        return true;
    Stopwatch watch = {.program = program, .loops = NEW_ARRAY(arena, Loop, program->input_count)};
    for (int i = 0; i < program->input_count; i++) {
        Feed *feed = feed_open(arena, diags, &program->inputs[i], options);
        if (feed && i == 0 && feed_rate(feed) > 0)
            timing->rate = feed_rate(feed);
        if (!feed || !fill_loop(arena, feed, &program->inputs[i], &watch.loops[i]))
            return false;
    }
    return run_child(arena, diags, &watch, options, timing);
}
