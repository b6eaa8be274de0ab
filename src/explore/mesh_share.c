/* mesh_share.c: whether a search has meshes among its points, and how its trials are shared with lone cores. */
#include "explore/exploration.h"

#include "driver/cross.h"

/* Lone cores get so many trials for each program that is compiled for a mesh, which takes about as long. */
enum { CORE_TRIALS_A_COMPILE = 3, FIRST_CORE_TRIALS = 8 };

/* For a search that was given no machine to start from. It is NULL unless every program can run on it. */
static const Mesh *usual_mesh(const Exploration *run) {
    CompileOptions options = run->machine_compilation->options;
    bool suits = !run->options->profile;
    EACH_IN(Subject, subject, run->bench.subjects)
        suits &= subject->feeds && !subject->options.compile.machine;
    options.machine = USUAL_MESH;
    return suits ? cross_mesh(compilation_new(run->arena, diags_new(run->arena), &options)) : NULL;
}

void open_meshes(Exploration *run) {
    const Mesh *largest = run->start_mesh ? run->start_mesh : usual_mesh(run);
    run->meshes = largest ? mesh_search_new(run->arena, &run->bench, largest, run->start_mesh ? 1 : 2) : NULL;
}

bool next_candidate(Exploration *run, Candidate *candidate) {
    if (!run->meshes)
        return search_next(run->search, candidate);
    const bool mesh_is_due =
        run->started >= FIRST_CORE_TRIALS + CORE_TRIALS_A_COMPILE * mesh_search_effort(run->meshes);
    return (mesh_is_due && mesh_search_next(run->meshes, candidate)) || search_next(run->search, candidate) ||
           mesh_search_next(run->meshes, candidate);
}

void learn_from(Exploration *run, const Candidate *candidate, bool succeeded) {
    if (candidate->point->mesh)
        mesh_search_learn(run->meshes, candidate->point, succeeded);
    else
        search_learn(run->search, candidate, succeeded);
}

GPtrArray *all_points(const Exploration *run, Arena *arena) {
    GPtrArray *points = arena_list(arena);
    g_ptr_array_extend(points, (GPtrArray *)search_points(run->search), NULL, NULL);
    if (run->meshes)
        g_ptr_array_extend(points, (GPtrArray *)mesh_search_points(run->meshes), NULL, NULL);
    return points;
}
