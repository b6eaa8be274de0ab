/* stages.c: groups firings that are alike and equally deep in the dataflow into stages, each of them one loop.
 *
 * What were channels become segments of one local array for each type, which later stages reuse. A stage reads the
 * region's input or writes its output directly where it can. */
#include "fuse/stages.h"

#include "fuse/index_map.h"
#include "kernel/alike.h"
#include "kernel/walk.h"

#include <math.h>
#include <string.h>

enum { TYPES = SCALAR_DOUBLE + 1 };

/* A run of cells in a local array, in use from one stage to another. The prologue is stage -1. */
typedef struct {
    Scalar type;
    int64_t size, start;
    int first, last;
} Segment;

typedef struct {
    int level, number;
    GArray *firings; /* int: numbers in the region */
    bool from_tape, to_tape;
    Segment outputs;
} Stage;

typedef struct {
    Stage *stage;
    int turn;
    int uses;         /* of its cells, by anything */
    int64_t *outputs; /* by cell: where it goes in the region's output, or ANY_ADDRESS */
} Placement;

typedef struct {
    Fuser *fuser;
    Arena *arena, *scratch;
    const Region *region;
    Kernel *kernel;
    GPtrArray *stages;
    Placement *placements; /* by firing */
    Segment input, constants[TYPES], *carried;
    GArray *constant_values[TYPES];
    Var *cells[TYPES], **carried_state;
} Stager;

static const Firing *firing_at(const Stager *s, int number) {
    return &g_array_index(s->region->firings, Firing, number);
}

static const Firing *stage_firing(const Stager *s, const Stage *stage, guint turn) {
    return firing_at(s, g_array_index(stage->firings, int, turn));
}

static Kernel *stage_kernel(const Stager *s, const Stage *stage) {
    return node_kernel(stage_firing(s, stage, 0)->node);
}

/* ---- Grouping ---- */

static int level_of(const Stager *s, const Firing *firing, const int *node_levels) {
    int level = firing->traits->stateful ? node_levels[firing->node->index] : 0;
    for (int64_t i = 0; i < node_kernel(firing->node)->work.peek; i++) {
        if (firing_reads(firing, i) && firing->inputs[i].origin == FROM_FIRING)
            level = MAX(level, s->placements[firing->inputs[i].source].stage->level + 1);
    }
    return level;
}

static int by_level(const void *a, const void *b) {
    return (*(Stage *const *)a)->level - (*(Stage *const *)b)->level;
}

/* A filter with state has stages of its own, so that its firings stay in order. */
static void group_firings(Stager *s) {
    GHashTable *known = arena_table(s->scratch, g_str_hash, g_str_equal);
    int *node_levels = NEW_ARRAY(s->scratch, int, s->region->graph->nodes->len);
    for (int number = 0; number < (int)s->region->firings->len; number++) {
        const Firing *firing = firing_at(s, number);
        if (!firing->live)
            continue;
        int level = node_levels[firing->node->index] = level_of(s, firing, node_levels);
        int owner = firing->traits->stateful ? firing->node->index : -1;
        char *key = arena_printf(s->scratch, "%d %d %s", level, owner, firing->traits->shape);
        Stage *stage = g_hash_table_lookup(known, key);
        if (!stage) {
            stage =
                CLONE(s->scratch, Stage, &((Stage){.level = level, .firings = arena_array(s->scratch, sizeof(int))}));
            g_hash_table_insert(known, key, stage);
            g_ptr_array_add(s->stages, stage);
        }
        s->placements[number] = (Placement){.stage = stage, .turn = (int)stage->firings->len};
        g_array_append_val(stage->firings, number);
    }
    g_ptr_array_sort(s->stages, by_level);
    for (guint i = 0; i < s->stages->len; i++)
        ((Stage *)s->stages->pdata[i])->number = (int)i;
}

/* ---- Storage ---- */

static bool same_bits(double a, double b) {
    return (a == b && signbit(a) == signbit(b)) || (isnan(a) && isnan(b));
}

static int64_t constant_index(Stager *s, Scalar type, double value) {
    GArray *values = s->constant_values[type];
    for (guint i = 0; i < values->len; i++) {
        if (same_bits(g_array_index(values, double, i), value))
            return i;
    }
    s->constants[type].size++;
    return g_array_append_val(values, value)->len - 1;
}

/* The segment that holds a cell of a channel of this type, and its place there. */
static Segment *segment_of(Stager *s, const Cell *cell, Scalar type, int64_t *offset) {
    *offset = cell->origin == FROM_CONSTANT ? constant_index(s, type, cell->value) : cell->index;
    if (cell->origin != FROM_FIRING)
        return cell->origin == FROM_INPUT      ? &s->input
               : cell->origin == FROM_CONSTANT ? &s->constants[type]
                                               : &s->carried[cell->source];
    const Placement *placement = &s->placements[cell->source];
    *offset += placement->turn * stage_kernel(s, placement->stage)->work.push;
    return &placement->stage->outputs;
}

static void use_cell(Stager *s, const Cell *cell, Scalar type, int stage) {
    int64_t offset;
    Segment *segment = segment_of(s, cell, type, &offset);
    segment->last = MAX(segment->last, stage);
    if (cell->origin == FROM_FIRING)
        s->placements[cell->source].uses++;
}

static int64_t address_of(Stager *s, const Cell *cell, Scalar type) {
    int64_t offset;
    return segment_of(s, cell, type, &offset)->start + offset;
}

static void use_inputs(Stager *s, Stage *stage) {
    const Kernel *kernel = stage_kernel(s, stage);
    stage->from_tape = true;
    for (int pass = 0; pass < 2; pass++) {
        for (guint turn = 0; turn < stage->firings->len; turn++) {
            const Firing *firing = stage_firing(s, stage, turn);
            for (int64_t i = 0; i < kernel->work.peek; i++) {
                if (firing_reads(firing, i) && pass == 0)
                    stage->from_tape &= firing->inputs[i].origin == FROM_INPUT;
                else if (firing_reads(firing, i) && !stage->from_tape)
                    use_cell(s, &firing->inputs[i], kernel->input->type, stage->number);
            }
        }
    }
}

/* Notes where in the output each firing's cells go. A cell that goes to two places counts as used otherwise. */
static void place_outputs(Stager *s) {
    for (int64_t i = 0; i < s->region->push; i++) {
        const Cell *cell = &s->region->outputs[i];
        if (cell->origin != FROM_FIRING)
            continue;
        Placement *placement = &s->placements[cell->source];
        int64_t push = stage_kernel(s, placement->stage)->work.push;
        if (!placement->outputs)
            placement->outputs = memset(NEW_ARRAY(s->scratch, int64_t, push), 0xff, sizeof(int64_t) * (size_t)push);
        placement->uses += placement->outputs[cell->index] != ANY_ADDRESS;
        placement->outputs[cell->index] = i;
    }
}

static bool only_feeds_output(const Stager *s, const Stage *stage) {
    for (guint turn = 0; turn < stage->firings->len; turn++) {
        const Placement *placement = &s->placements[g_array_index(stage->firings, int, turn)];
        if (placement->uses > 0 || !placement->outputs)
            return false;
        for (int64_t i = 0; i < stage_kernel(s, stage)->work.push; i++) {
            if (placement->outputs[i] == ANY_ADDRESS)
                return false;
        }
    }
    return true;
}

static bool is_written_directly(const Stager *s, const Cell *cell) {
    return cell->origin == FROM_FIRING && s->placements[cell->source].stage->to_tape;
}

static void find_lifetimes(Stager *s) {
    const Region *region = s->region;
    int end = (int)s->stages->len;
    EACH_IN(Stage, stage, s->stages) {
        const Kernel *kernel = stage_kernel(s, stage);
        stage->outputs = (Segment){kernel->output ? kernel->output->type : SCALAR_INT,
                                   kernel->work.push * stage->firings->len, 0, stage->number, stage->number};
        use_inputs(s, stage);
    }
    for (guint i = 0; i < region->carries->len; i++) {
        const Carry *carry = &g_array_index(region->carries, Carry, i);
        for (int64_t k = 0; k < carry->channel->cell_count; k++)
            use_cell(s, &carry->next[k], carry->channel->type.cell, end);
    }
    place_outputs(s);
    EACH_IN(Stage, stage, s->stages)
        stage->to_tape = only_feeds_output(s, stage);
    for (int64_t i = 0; i < region->push; i++) {
        if (region->outputs[i].origin != FROM_INPUT && !is_written_directly(s, &region->outputs[i]))
            use_cell(s, &region->outputs[i], s->kernel->output->type, end);
    }
}

/* Takes the lowest place that is free for as long as the segment is in use. */
static void allocate(Stager *s, GPtrArray *placed, Segment *segment) {
    if (segment->last < 0 || segment->size == 0)
        return;
    for (bool moved = true; moved;) {
        moved = false;
        EACH_IN(Segment, other, placed) {
            if (other->type == segment->type && other->last >= segment->first &&
                other->start < segment->start + segment->size && segment->start < other->start + other->size) {
                segment->start = other->start + other->size;
                moved = true;
            }
        }
    }
    g_ptr_array_add(placed, segment);
    Var *cells = s->cells[segment->type];
    cells->length = MAX(cells->length, (int)(segment->start + segment->size));
}

static void allocate_segments(Stager *s) {
    GPtrArray *placed = arena_list(s->scratch);
    allocate(s, placed, &s->input);
    for (int type = 0; type < TYPES; type++)
        allocate(s, placed, &s->constants[type]);
    for (guint i = 0; i < s->region->carries->len; i++)
        allocate(s, placed, &s->carried[i]);
    EACH_IN(Stage, stage, s->stages) {
        if (!stage->to_tape)
            allocate(s, placed, &stage->outputs);
    }
}

/* ---- Code ---- */

/* The counter of a loop of `turns`, or the constant 0 if there need be no loop. */
static const Expr *turn_counter(Stager *s, const char *name, int64_t turns) {
    return turns == 1 ? expr_int(s->arena, 0)
                      : expr_load(s->arena, var_new(s->arena, name, SCALAR_INT, STORAGE_LOCAL, 0), NULL);
}

static void add_loop(Stager *s, const Expr *turn, int64_t turns, Block body) {
    if (turns == 1)
        block_splice(&s->kernel->work.body, body);
    else
        block_repeat(s->arena, &s->kernel->work.body, s->kernel->loc, turn->var, turns, body);
}

static const Expr *listed(Stager *s, const int64_t *numbers, int64_t count, const Expr *turn) {
    IndexMap map = index_map_fit(s->arena, numbers, count, 1);
    return index_map_apply(s->arena, &map, turn, expr_int(s->arena, 0));
}

/* to[targets[i]] = from[sources[i]]. Either list may be NULL, for cells in order from `start`. */
static void add_copy(Stager *s, Var *to, const int64_t *targets, Var *from, const int64_t *sources, int64_t start,
                     int64_t count) {
    if (count == 0)
        return;
    const Expr *turn = turn_counter(s, "cell", count);
    const Expr *in_order = expr_scale_add(s->arena, turn, 1, expr_int(s->arena, start));
    Block body = {0};
    block_assign(s->arena, &body, s->kernel->loc, to, targets ? listed(s, targets, count, turn) : in_order,
                 expr_load(s->arena, from, sources ? listed(s, sources, count, turn) : turn))
        ->cannot_wrap = true;
    add_loop(s, turn, count, body);
}

static void load_segment(Stager *s, const Segment *segment, Var *from) {
    if (segment->last >= 0)
        add_copy(s, s->cells[segment->type], NULL, from, NULL, segment->start, segment->size);
}

static void write_prologue(Stager *s) {
    for (int type = 0; type < TYPES; type++) {
        if (s->cells[type]->length)
            block_declare(s->arena, &s->kernel->work.body, s->kernel->loc, s->cells[type], NULL)->unset = true;
        const GArray *values = s->constant_values[type];
        if (values->len == 0)
            continue;
        Var *table = var_new(s->arena, "constants", (Scalar)type, STORAGE_TABLE, (int)values->len);
        table->values = arena_copy(s->arena, values->data, sizeof(double) * values->len);
        load_segment(s, &s->constants[type], table);
    }
    load_segment(s, &s->input, s->kernel->input);
    for (guint i = 0; i < s->region->carries->len; i++)
        load_segment(s, &s->carried[i], s->carried_state[i]);
}

typedef struct {
    const Kernel *kernel;
    Var *input, *output;
    IndexMap inputs, outputs;
    const Expr *turn;
} Wiring;

static void rewire(Rewriter *rewriter, Var **var, const Expr **index) {
    const Wiring *wiring = rewriter->context;
    if (*var != wiring->kernel->input && *var != wiring->kernel->output)
        return;
    bool reads = *var == wiring->kernel->input;
    *var = reads ? wiring->input : wiring->output;
    *index = index_map_apply(rewriter->arena, reads ? &wiring->inputs : &wiring->outputs, wiring->turn, *index);
}

static IndexMap input_map(Stager *s, const Stage *stage) {
    const Kernel *kernel = stage_kernel(s, stage);
    int64_t peek = kernel->work.peek, *addresses = NEW_ARRAY(s->scratch, int64_t, peek * stage->firings->len);
    for (guint turn = 0; turn < stage->firings->len; turn++) {
        const Firing *firing = stage_firing(s, stage, turn);
        for (int64_t i = 0; i < peek; i++)
            addresses[turn * peek + i] = !firing_reads(firing, i) ? ANY_ADDRESS
                                         : stage->from_tape       ? firing->inputs[i].index
                                                            : address_of(s, &firing->inputs[i], kernel->input->type);
    }
    return index_map_fit(s->arena, addresses, stage->firings->len, peek);
}

static IndexMap output_map(Stager *s, const Stage *stage) {
    int64_t push = stage_kernel(s, stage)->work.push;
    if (!stage->to_tape)
        return (IndexMap){{stage->outputs.start, push, NULL}, {0, 1, NULL}, 0};
    int64_t *addresses = NEW_ARRAY(s->scratch, int64_t, push * stage->firings->len);
    for (guint turn = 0; turn < stage->firings->len; turn++)
        memcpy(addresses + turn * push, s->placements[g_array_index(stage->firings, int, turn)].outputs,
               sizeof *addresses * (size_t)push);
    return index_map_fit(s->arena, addresses, stage->firings->len, push);
}

/* One kernel that acts, at each turn, as the filter whose firing that is. */
static const Kernel *merge_stage(Stager *s, const Stage *stage, const Expr *turn) {
    GPtrArray *kernels = arena_list(s->scratch);
    GHashTable *numbers = arena_table(s->scratch, NULL, NULL);
    int64_t *instances = NEW_ARRAY(s->scratch, int64_t, stage->firings->len);
    for (guint i = 0; i < stage->firings->len; i++) {
        Kernel *kernel = node_kernel(stage_firing(s, stage, i)->node);
        if (!g_hash_table_contains(numbers, kernel)) {
            g_hash_table_insert(numbers, kernel, GUINT_TO_POINTER(kernels->len));
            g_ptr_array_add(kernels, kernel);
        }
        instances[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, kernel));
    }
    Merge merge = {MERGE_IN_TURN, listed(s, instances, stage->firings->len, turn), s->fuser->setup};
    return merge_kernels(s->arena, kernels, &merge);
}

static void write_stage(Stager *s, const Stage *stage) {
    const Expr *turn = turn_counter(s, stage_kernel(s, stage)->name, stage->firings->len);
    const Kernel *kernel = merge_stage(s, stage, turn);
    Wiring wiring = {kernel, s->kernel->input, s->kernel->output, input_map(s, stage), output_map(s, stage), turn};
    if (!stage->from_tape)
        wiring.input = s->cells[kernel->input->type];
    if (!stage->to_tape)
        wiring.output = s->cells[stage->outputs.type];
    Rewriter rewriter = {.arena = s->arena, .context = &wiring, .place = rewire};
    add_loop(s, turn, stage->firings->len, rewrite_block(&rewriter, &kernel->work.body));
}

/* Copies the outputs that no stage wrote: those that come from the input, or the rest. */
static void write_remaining_outputs(Stager *s, bool from_input) {
    const Region *region = s->region;
    Var *output = s->kernel->output;
    int64_t *targets = NEW_ARRAY(s->scratch, int64_t, region->push), count = 0;
    int64_t *sources = NEW_ARRAY(s->scratch, int64_t, region->push);
    for (int64_t i = 0; i < region->push; i++) {
        const Cell *cell = &region->outputs[i];
        if ((cell->origin == FROM_INPUT) != from_input || is_written_directly(s, cell))
            continue;
        targets[count] = i;
        sources[count++] = from_input ? cell->index : address_of(s, cell, output->type);
    }
    add_copy(s, output, targets, from_input ? s->kernel->input : s->cells[output->type], sources, 0, count);
}

static void write_carry(Stager *s, guint number) {
    const Carry *carry = &g_array_index(s->region->carries, Carry, number);
    Var *state = s->carried_state[number];
    int64_t *sources = NEW_ARRAY(s->scratch, int64_t, state->length);
    for (int i = 0; i < state->length; i++)
        sources[i] = address_of(s, &carry->next[i], state->type);
    add_copy(s, state, NULL, s->cells[state->type], sources, 0, state->length);
}

static void prepare_storage(Stager *s) {
    const Region *region = s->region;
    s->input = (Segment){s->kernel->input ? s->kernel->input->type : SCALAR_INT, region->peek, 0, -1, -1};
    for (int type = 0; type < TYPES; type++) {
        s->cells[type] = var_new(s->arena, "cells", (Scalar)type, STORAGE_LOCAL, 0);
        s->constants[type] = (Segment){(Scalar)type, 0, 0, -1, -1};
        s->constant_values[type] = arena_array(s->scratch, sizeof(double));
    }
    s->carried = NEW_ARRAY(s->scratch, Segment, region->carries->len);
    s->carried_state = NEW_ARRAY(s->scratch, Var *, region->carries->len);
    for (guint i = 0; i < region->carries->len; i++) {
        const Channel *channel = g_array_index(region->carries, Carry, i).channel;
        s->carried[i] = (Segment){channel->type.cell, channel->cell_count, 0, -1, -1};
        s->carried_state[i] = var_new(s->arena, "delayed", channel->type.cell, STORAGE_STATE, (int)channel->cell_count);
        s->carried_state[i]->values =
            arena_copy(s->arena, channel->cells, sizeof(double) * (size_t)channel->cell_count);
    }
}

void write_stages(Fuser *fuser, const Region *region, Kernel *kernel) {
    Arena *scratch = region->graph->arena;
    Stager s = {.fuser = fuser, .arena = fuser->arena, .scratch = scratch, .region = region, .kernel = kernel};
    s.stages = arena_list(scratch);
    s.placements = NEW_ARRAY(scratch, Placement, region->firings->len);
    prepare_storage(&s);
    group_firings(&s);
    find_lifetimes(&s);
    allocate_segments(&s);
    write_prologue(&s);
    EACH_IN(Stage, stage, s.stages)
        write_stage(&s, stage);
    write_remaining_outputs(&s, true);
    write_remaining_outputs(&s, false);
    for (guint i = 0; i < region->carries->len; i++)
        write_carry(&s, i);
}
