/* run.c: one run from start to end: check, open, run, complete the outputs, and only then report what went wrong. */
#include "host/instances.h"
#include "host/prerequisites.h"
#include "host/signals.h"
#include "parallel/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_t *figures(const Ports *ports, bool failed, uint64_t clipped, int threads, double init_seconds,
                       double seconds) {
    const bool early = failed || ports->stopped || host_interrupted();
    const uint64_t inputs = early ? host_ports_inputs_used(ports) : ports->inputs;
    json_t *object =
        json_pack("{s:I, s:I, s:I, s:i, s:f, s:f}", "outputs", (json_int_t)ports->outputs, "inputs", (json_int_t)inputs,
                  "clipped", (json_int_t)clipped, "threads", threads, "init_seconds", init_seconds, "seconds", seconds);
    if (ports->options->add_figures)
        ports->options->add_figures(ports->program, object);
    return object;
}

/* An error that lies beyond the last output that was wanted is none. */
static int report_ending(const Ports *ports, const char *error) {
    if (ports->stopped || (!error && !ports->input_failure))
        return WEIR_EXIT_OK;
    if (!error)
        return host_error("%s", ports->input_failure);
    fprintf(stderr, "%s\n", error);
    return WEIR_EXIT_FAILURE;
}

/* Ctrl-C or a closed pipe is the usual end of a live or endless run. Any other run they leave unfinished, and so
 * does any signal under MPI, where it may mean that a rank has died. */
static bool was_cut_short(const Ports *ports) {
    bool finite = ports->options->limited;
    if (finite && ports->outputs == ports->options->limit)
        return false;
    if (ports->options->network && host_interrupted())
        return true;
    for (int i = 0; i < ports->program->input_count; i++)
        finite |= ports->sources[i]->reader->regular;
    return finite && (ports->stopped || host_interrupted());
}

static int close_files(Ports *ports, const Writer *stats, const char *error) {
    int write_status = WEIR_EXIT_OK;
    for (Writer *writer = ports->files.writers; writer; writer = writer->next)
        write_status |= host_writer_close(writer);
    int run_status = report_ending(ports, error), status = write_status | run_status;
    bool unfinished = run_status || was_cut_short(ports);
    for (Writer *writer = ports->files.writers; writer; writer = writer->next) {
        Outcome outcome = unfinished && writer != stats ? OUTCOME_PARTIAL : OUTCOME_COMPLETE;
        status |= host_writer_settle(&ports->files, writer, write_status ? OUTCOME_DISCARDED : outcome);
    }
    return status;
}

static int run_on_ports(Ports *ports, const double *parameters, Parallelism *parallelism) {
    const char *stats_path = ports->options->stats;
    Writer *stats = stats_path ? host_writer_open(&ports->files, stats_path) : NULL;
    if (stats_path && !stats)
        return WEIR_EXIT_FAILURE;
    double created = host_seconds();
    Instances *instances = host_instances_new(ports, parameters);
    if (!instances)
        return WEIR_EXIT_FAILURE;
    double started = host_seconds();
    const char *error = host_instances_run(instances, parallelism);
    uint64_t clipped = host_ports_finish(ports);
    if (stats)
        host_writer_put_json(stats, figures(ports, error != NULL, clipped, parallelism->parts, started - created,
                                            host_seconds() - started));
    /* When a rank dies the launcher also closes stdin, which must not pass for the end of the input. */
    if (!host_interrupted())
        ranks_confirm(ports->options->network);
    int status = close_files(ports, stats, error);
    host_instances_free(instances);
    return status;
}

static int run_with_parameters(const weir_program *program, const weir_host_options *options, const double *parameters,
                               Parallelism *parallelism) {
    SavedSignals saved;
    host_signals_catch(&saved);
    Ports *ports = NULL;
    int status = host_ports_open(program, options, &ports);
    if (!status)
        status = run_on_ports(ports, parameters, parallelism);
    host_ports_free(ports);
    host_signals_release(&saved);
    return status;
}

static Eagerness find_eagerness(void) {
    const char *how = getenv("WEIR_EAGER_THREADS");
    return !how || !*how ? EAGER_NOT : strcmp(how, "slices") == 0 ? EAGER_FOR_SLICES : EAGER_FOR_PARTS;
}

static int allow_threads(const weir_program *program, const weir_host_options *options, Parallelism *parallelism) {
    const char *variable = getenv("WEIR_THREADS");
    weir_network *network = options->network && options->network->ranks > 1 ? options->network : NULL;
    *parallelism = (Parallelism){options->threads, network, find_eagerness(), 1};
    int *threads = &parallelism->threads;
    if (!*threads && variable && *variable && host_parse_threads("WEIR_THREADS", variable, threads))
        return WEIR_EXIT_USAGE;
    if (!*threads)
        *threads = program->threads ? program->threads : options->network ? options->network->cores : weir_host_cores();
    /* Which outputs reach a limit first depends on the schedule. */
    if (options->limited && program->output_count + program->prints > 1)
        *parallelism = (Parallelism){.threads = 1, .parts = 1};
    *threads = *threads < MOST_THREADS ? *threads : MOST_THREADS;
    return WEIR_EXIT_OK;
}

int weir_host_run(const weir_program *program, const weir_host_options *options) {
    double *parameters = host_allocate((size_t)program->parameter_count * sizeof *parameters);
    Parallelism parallelism;
    int status = host_check_cpu(program);
    if (!status)
        status = allow_threads(program, options, &parallelism);
    if (!status)
        status = host_bind_parameters(program, options, parameters);
    if (!status)
        status = run_with_parameters(program, options, parameters, &parallelism);
    free(parameters);
    return status;
}
