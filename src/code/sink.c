/* sink.c: moves what only a rare exit needs out of its block, to a new block on the way to its target. */
#include "code/shaper.h"

enum { SHARED = -2 };
static const double RARE = 0.3;

typedef struct {
    Shaper *shaper;
    const LiveSet *live;
    const int *ways_in;
    CodeBlock *block;
    GHashTable *wanted_by; /* variable -> the position of the one exit that wants its value, or SHARED */
    int *owners;           /* by position: likewise for each step */
} Sinker;

static int wanter(const Sinker *sinker, int variable) {
    void *exit = NULL;
    return g_hash_table_lookup_extended(sinker->wanted_by, GINT_TO_POINTER(variable), NULL, &exit)
               ? GPOINTER_TO_INT(exit)
               : NONE;
}

static void want(Sinker *sinker, int variable, int exit) {
    int other = wanter(sinker, variable);
    g_hash_table_insert(sinker->wanted_by, GINT_TO_POINTER(variable),
                        GINT_TO_POINTER(other == NONE || other == exit ? exit : SHARED));
}

static void find_owners(Sinker *sinker) {
    g_hash_table_remove_all(sinker->wanted_by);
    for (int position = step_count(sinker->block); position-- > 0;) {
        const Step *step = step_at(sinker->block, position);
        int owner = is_function(step) && step->output_count == 1 ? wanter(sinker, step->outputs[0]) : SHARED;
        sinker->owners[position] = owner = owner == NONE ? SHARED : owner;
        for (int slot = 0; slot < step->target_count; slot++) {
            LiveSet live = sinker->live[step->targets[slot]->index];
            for (int i = 0; i < live.count; i++)
                want(sinker, live.variables[i], step->kind == STEP_JUMP ? position : SHARED);
        }
        for (int i = 0; i < step->output_count; i++)
            g_hash_table_remove(sinker->wanted_by, GINT_TO_POINTER(step->outputs[i]));
        EACH_READ(variable, step)
            want(sinker, variable, owner);
    }
}

/* The cycles that the block is spared, once it keeps in registers what the exit's steps read. */
static double spared_cycles(const Sinker *sinker, int exit) {
    const MachineCosts *costs = &sinker->shaper->costs;
    GHashTable *unkept = arena_table(sinker->shaper->scratch, NULL, NULL);
    Demand demand = {0};
    for (int position = 0; position < exit; position++) {
        const Step *step = step_at(sinker->block, position);
        if (sinker->owners[position] == exit) {
            demand_add(costs, &demand, step, 1);
            demand.cycles[LIMIT_MOVES] += step->kind == STEP_COPY ? costs->move : 0;
            EACH_READ(variable, step)
                demand.cycles[LIMIT_MOVES] -= costs->move * g_hash_table_remove(unkept, GINT_TO_POINTER(variable));
            continue;
        }
        for (int i = 0; i < step->output_count; i++)
            g_hash_table_add(unkept, GINT_TO_POINTER(step->outputs[i]));
    }
    return demand.cycles[LIMIT_MOVES] > 0 ? demand_cycles(demand) : 0;
}

/* Each step leaves behind copies of its inputs, since variables may be set again before the exit. */
static void sink_to(Sinker *sinker, int exit, GPtrArray **after) {
    Shaper *shaper = sinker->shaper;
    Step *jump = step_at(sinker->block, exit);
    CodeBlock *stub = block_new(shaper->code, shaper->subroutine);
    GHashTable *sunk = arena_table(shaper->scratch, NULL, NULL);
    for (int position = 0; position < exit; position++) {
        Step *step = step_at(sinker->block, position);
        if (sinker->owners[position] != exit)
            continue;
        EACH_READ(variable, step) {
            if (g_hash_table_contains(sunk, GINT_TO_POINTER(variable)))
                continue;
            int copy = variable_new(shaper->subroutine,
                                    (Variable){.is_flag = variable_at(shaper->subroutine, variable)->is_flag});
            shape_copy(shaper, shape_after(shaper, after, position), copy, variable_operand(variable), step->line);
            set_variable_read(step, variable_slot, copy);
        }
        g_hash_table_add(sunk, GINT_TO_POINTER(step->outputs[0]));
        g_ptr_array_add(stub->steps, step);
        sinker->block->steps->pdata[position] = NULL;
    }
    shape_jump(shaper, stub->steps, jump->targets[0], jump->line);
    jump->targets[0] = stub;
}

static bool sink_block(Sinker *sinker, CodeBlock *block) {
    Shaper *shaper = sinker->shaper;
    if (first_exit(block) == step_count(block) - 1)
        return false;
    sinker->block = block;
    sinker->owners = NEW_ARRAY(shaper->scratch, int, step_count(block));
    find_owners(sinker);
    bool *owns = NEW_ARRAY(shaper->scratch, bool, step_count(block));
    for (int position = 0; position < step_count(block); position++)
        if (sinker->owners[position] >= 0)
            owns[sinker->owners[position]] = true;
    GArray *exits = arena_array(shaper->scratch, sizeof(int));
    double reached = 1;
    for (int position = 0; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        if (step->kind != STEP_JUMP)
            continue;
        double share = reached * (is_branch(step) ? step->probability : 1);
        reached -= share;
        double detour = sinker->ways_in[step->targets[0]->index] > 1 && is_branch(step) ? shaper->costs.jump + 1 : 1;
        if (owns[position] && share < RARE && step->targets[0] != block &&
            spared_cycles(sinker, position) * (1 - share) > detour * share)
            g_array_append_val(exits, position);
    }
    if (!exits->len)
        return false;
    GPtrArray **after = shape_insertions(shaper, block);
    for (guint i = 0; i < exits->len; i++)
        sink_to(sinker, g_array_index(exits, int, i), after);
    shape_insert(shaper, block, after);
    return true;
}

bool shape_sink(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_REGIONS))
        return false;
    Subroutine *subroutine = shaper->subroutine;
    Sinker sinker = {.shaper = shaper,
                     .live = live_at_entries(shaper->scratch, subroutine),
                     .ways_in = count_ways_in(shaper->scratch, subroutine),
                     .wanted_by = arena_table(shaper->scratch, NULL, NULL)};
    bool changed = false;
    for (int i = 0, count = (int)subroutine->blocks->len; i < count; i++)
        changed |= sink_block(&sinker, block_at(subroutine, i));
    return changed;
}
