/* mesh.h: what `weir explain` says about a program on a mesh. */
#ifndef WEIR_REPORT_MESH_H
#define WEIR_REPORT_MESH_H

#include "mesh/mapping.h"
#include "sim/mesh.h"

#include <jansson.h>

/* A run from its start up to some cycle. */
typedef struct {
    const TileCounts *counts; /* by tile */
    uint64_t cycles, outputs;
    int64_t rounds; /* whole ones, of output */
} MeshMoment;

/* The stretch of a run that the figures are of. */
typedef struct {
    MeshMoment start, end;    /* `end` has timelines */
    const char *why_unsteady; /* sentences; NULL if the stretch is whole rounds of the steady state */
} MeshWindow;

typedef struct MeshReport MeshReport;

/* The rounds that pass before every filter is at work. */
int64_t rounds_to_fill(const Round *round);
/* Those of them that have output already, as when a channel starts with many items. */
int64_t rounds_to_settle(const Round *round);

const MeshReport *mesh_report_new(Arena *arena, const Mapping *mapping, const MeshImage *image, MeshWindow window);
const char *mesh_report_text(const MeshReport *report);
/* Returns NULL, having reported why, if Graphviz fails. */
const char *mesh_report_page(const MeshReport *report, Diags *diags);
json_t *mesh_report_figures(const MeshReport *report);
/* For explain_dot: the tiles, their filters, and the words that pass between them. */
const char *mesh_dot_cluster(Arena *arena, const Mapping *mapping);

#endif
