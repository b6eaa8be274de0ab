/* request.h: what the command line asks for, and the commands that carry it out. */
#ifndef WEIR_CLI_REQUEST_H
#define WEIR_CLI_REQUEST_H

#include "cc/program.h"
#include "check/record.h"
#include "driver/simulation.h"
#include "explore/explore.h"
#include "host/host.h"

#include <jansson.h>

enum { DEFAULT_MACHINE_OUTPUTS = 4000 }; /* of a stream program that is tried on a machine */

typedef struct {
    Arena *arena;
    Diags *diags;
    CompileOptions compile;
    weir_host_options host; /* also -o and --stats, for every command that takes them */
    const char *emit;       /* build; NULL if it was not given */
    bool dot, dump, dump_c; /* explain */
    const char *html;       /* explain */
    char **arguments;       /* of a C program, ending with NULL */
    SimulationOptions simulation;
    SearchOptions search; /* explore */
    char **next_program;  /* explore: the words after "--and", or NULL */
    bool help;
} Request;

typedef struct {
    const char *name, *operands, *summary;
    const char *examples;
    /* The names of the run-time options that it takes, ending with NULL; or NULL for all of them. */
    const char *const *host_options;
    int (*carry_out)(Request *request); /* returns the exit status */
} Command;

extern const Command run_command, build_command, explain_command, check_command, explore_command, cc_command;

/* Fills the request from the arguments after the command's name. Returns false, having reported why. If they ask for
 * help, it prints that and sets `help`. */
bool request_parse(Request *request, const Command *command, char **arguments);

/* Prints what has been reported so far, as is due before a program starts. */
void show_diagnostics(Diags *diags);
/* A C program's argv. Its name is that of its first file, without ".c". */
const char *const *program_arguments(const Request *request);
/* The same if --profile asks for a trial run, and otherwise NULL. */
const char *const *trial_arguments(const Request *request);
/* Reports it, and returns its exit status. */
int usage_error(Diags *diags, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The exit status of a compilation that failed. */
int failure_status(const Compilation *compilation);
/* Returns false, having reported it, if -o or --stats names a file that the program is made from. */
bool outputs_spare_sources(const Request *request, const Compilation *compilation);
/* Writes `figures` to the file that --stats names, and frees them. Returns false, having reported why. */
bool write_stats(const Request *request, json_t *figures);
/* What `weir explain --stats` says of any plan. */
json_t *plan_figures(const Plan *plan);
/* `weir explain` of a native C program. Returns the exit status. */
int explain_loops(const Request *request, Compilation *compilation);

/* Returns the exit status, having reported it if -i has no use or --stats would destroy an input. */
int check_inputs(const Request *request, const weir_program *program);
/* A Feed for each input. Returns NULL, having reported why. */
const GPtrArray *open_feeds(const Request *request, const weir_program *program);
/* Returns false, having reported why, if an input was bad. */
bool close_feeds(const GPtrArray *feeds);
/* Runs each version of a program on the same input. Returns false, having reported why. */
bool record_programs(const Request *request, const weir_program *const *programs, int count, Recording **recordings);

#endif
