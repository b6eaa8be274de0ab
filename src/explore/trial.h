/* trial.h: the jobs that workers do, and the points that come of them. */
#ifndef WEIR_EXPLORE_TRIAL_H
#define WEIR_EXPLORE_TRIAL_H

#include "explore/change.h"
#include "explore/subject.h"

/* What every job needs. */
typedef struct {
    GPtrArray *subjects; /* Subject */
    Catalogue *catalogue;
    SimulationOptions simulation;
} Bench;

/* A machine, and once it has been tried, how it did. */
typedef struct {
    Arena *arena; /* its own */
    const Bench *bench;
    int number;
    const char *text;
    const Machine *machine; /* as it is read from that */
    const Mesh *mesh;       /* or that is, and then `machine` is its core */
    bool sizes_memory;      /* its trial is to find `memory_need` */

    json_t *figures; /* its entry in pareto.json, but for the file */
    double cycles, mhz, luts, brams;
    Measures measures;
    const char *drawing;
    GArray *changes, *cuts;
    GPtrArray *groups;    /* TileGroup: in their place, for a mesh */
    uint64_t memory_need; /* the most bytes of any program */
    bool uses_free_memory;
} Point;

/* NULL if a reader would refuse the machine. */
Point *point_new(const Bench *bench, const Machine *machine);
/* It takes a Point, or NULL. */
void point_free(void *point);

static inline double point_seconds(const Point *point) {
    return point->cycles / point->mhz / 1e6;
}

static inline double point_figure(const Point *point, const char *name) {
    return json_number_value(json_object_get(point->figures, name));
}

/* A Work, on a Point: compiles and runs every program, and studies the runs. */
json_t *trial_run(const void *context); /* a Point */
/* Fills the point in. Unless that gives RUN_RIGHT, `complaint` says why, and lasts as long as the answer. */
RunVerdict trial_read(Point *point, json_t *answer, const char **complaint);

/* The parts of an answer. */
json_t *failed_answer(const SubjectRun *run);
json_t *run_figures(const Subject *subject, const SubjectRun *run);
/* `programs` lists the figures of each run. */
json_t *set_figures(json_t *programs);
json_t *array_pack(GArray *items);
GArray *array_unpack(Arena *arena, json_t *text, size_t item_bytes);

/* ---- survey.c ---- */

/* A Work, on a Point whose machine has every operation: counts those that run, and mines patterns. */
json_t *survey_run(const void *context); /* a Point */
void survey_read(Catalogue *catalogue, json_t *answer);
/* Sequential: each program as the scheduler would get it, with measured frequencies. NULL if one cannot be run. */
GPtrArray *profiled_programs(Arena *arena, const Bench *bench, const Machine *machine);

#endif
