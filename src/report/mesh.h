/* mesh.h: what `weir explain` says about a program on a mesh. */
#ifndef WEIR_REPORT_MESH_H
#define WEIR_REPORT_MESH_H

#include "mesh/mapping.h"
#include "sim/mesh.h"

typedef struct {
    Arena *arena;
    const Mapping *mapping;
    const MeshImage *image;
    const TileCounts *counts; /* by tile */
    uint64_t cycles;
    const char *ending; /* how the run ended, as a clause */
} MeshReport;

const char *mesh_report_text(const MeshReport *report);

#endif
