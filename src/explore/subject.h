/* subject.h: a program that machines are designed for. It is run once as written, and that is the only run that reads
 * input or has effects. Every other run is given the same input, and must give the same output. */
#ifndef WEIR_EXPLORE_SUBJECT_H
#define WEIR_EXPLORE_SUBJECT_H

#include "check/judge.h"
#include "driver/mesh_link.h"

/* The largest that is tried, unless one is named. */
#define USUAL_MESH "mesh4x4"

typedef struct {
    CompileOptions compile;
    const char *const *arguments; /* C: argv */
    weir_host_options host;       /* StreamIt: its input, and a limit on its outputs */
} SubjectOptions;

typedef struct {
    Arena *arena;
    SubjectOptions options;
    const char *name;
    Compilation *compilation; /* of the first model; it knows the files that the program is made from */
    GPtrArray *models;        /* Cross: one for each kind of machine that the front end tells apart */
    double front_end_seconds;
    /* C */
    SimHost *host;
    SimOutcome ending;
    /* StreamIt */
    GPtrArray *feeds;
    Recording *recordings[VERSION_COUNT];
} Subject;

/* It fails if it cannot be compiled, or passes its limit of cycles. */
typedef enum { RUN_RIGHT, RUN_FAILED, RUN_WRONG } RunVerdict;

typedef struct {
    RunVerdict verdict;
    const char *complaint; /* lines, unless it was right */
    const Simulation *simulation;
    const MeshTrial *mesh; /* in its place, on a mesh */
} SubjectRun;

/* Compiles the program's source for `machine`, and runs it as written for at most `seconds`. Returns NULL, having
 * reported why; `misused` then says whether an option was at fault. A stream program that is to run only on meshes
 * needs no machine. */
Subject *subject_open(Arena *arena, Diags *diags, const SubjectOptions *options, const Machine *machine, double seconds,
                      bool *misused);

/* Whether the front end has been run for such a machine. */
bool subject_is_ready(const Subject *subject, const Machine *machine);
/* Runs it, if not. Returns false if the source cannot be compiled for the machine. */
bool subject_get_ready(Subject *subject, const Machine *machine);

/* The subject must be ready. What this makes stays in its arena, so it suits a forked process. A sequential run is only
 * for its profile, and may not be finished. */
SubjectRun subject_run(const Subject *subject, const Machine *machine, SimulationOptions options);
/* For a stream program, which need not be ready. It fails if it cannot be spread over the tiles. */
SubjectRun subject_run_on_mesh(const Subject *subject, const Mesh *mesh, SimulationOptions options);
/* After a run that was right: about the least data memory in which the same image still runs. */
uint64_t subject_memory_need(const Subject *subject, const SubjectRun *run);

#endif
