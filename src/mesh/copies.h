/* copies.h: a list of words to get, put or move, as few steps of runtime/tile_steps.h. */
#ifndef WEIR_MESH_COPIES_H
#define WEIR_MESH_COPIES_H

#include "mesh/round.h"

typedef struct {
    GArray *words; /* uint32_t */
    uint32_t base; /* the address of the buffers */
    double cycles; /* that the steps take */
} StepTable;

/* `kind` is a weir_step_kind. With `any_order`, no copy overwrites what another reads. */
void table_add_copies(StepTable *table, uint32_t kind, const GArray *copies, bool any_order);
void table_add(StepTable *table, const void *step, size_t bytes);

#endif
