/* superblock.c: grows blocks along their likely paths, copying what other paths lead to as well, and gives the loops
 * that become one block the shape that the scheduler pipelines. */
#include "code/shaper.h"

enum { MAX_COPIED_SIZE = 150 };
/* A successor that is less likely than this is left as a block of its own. */
static const double LEAST_SHARE = 0.15;

typedef struct {
    Shaper *shaper;
    CodeLoop **innermost;
    int *ways_in;
    double reached; /* the frequency of the end of the block that is growing */
    int size;
} Grower;

static bool may_append(Grower *grower, const CodeBlock *block, const CodeBlock *next, double share) {
    Shaper *shaper = grower->shaper;
    int size = work_steps(next);
    if (share < LEAST_SHARE || next->index <= block->index || grower->size + size > MAX_BLOCK_SIZE ||
        grower->innermost[next->index] != grower->innermost[block->index])
        return false;
    if (grower->ways_in[next->index] == 1)
        return true;
    /* Besides the jump, the end of one block overlaps the start of the other. */
    double saved = shaper->costs.jump + shaper->costs.latencies[OPCODE_LD32] / (1 + 3 * shaper->costs.move) - 1;
    return size <= MAX_COPIED_SIZE && shape_afford(shaper, grower->reached * share, saved, size - 1);
}

/* Makes the block's last jump the one to a successor that it can take in, if there is one. */
static bool choose_next(Grower *grower, CodeBlock *block) {
    const Step *branch = final_branch(block), *last = last_step(block);
    if (last->kind != STEP_JUMP || (branch && branch->targets[0] == block))
        return false;
    if (!branch)
        return may_append(grower, block, last->targets[0], 1);
    if (branch->probability > 0.5)
        swap_final_jumps(block);
    if (may_append(grower, block, last->targets[0], 1 - branch->probability))
        return true;
    swap_final_jumps(block);
    return last->targets[0] != block && branch->targets[0] != block &&
           may_append(grower, block, last->targets[0], 1 - branch->probability);
}

static bool grow(Grower *grower, CodeBlock *block) {
    bool grew = false;
    grower->size = work_steps(block);
    for (int appended = 0; appended < MAX_BLOCK_SIZE; appended++) {
        grower->reached = block->frequency * share_reaching(block, step_count(block) - 2);
        if (!choose_next(grower, block))
            break;
        CodeBlock *next = last_step(block)->targets[0];
        bool is_last_way = --grower->ways_in[next->index] == 0;
        next->frequency -= MIN(next->frequency, block->frequency * share_reaching(block, step_count(block)));
        grower->size += work_steps(next);
        if (!is_last_way)
            count_ways_from(grower->ways_in, next, 0, 1);
        shape_append_target(grower->shaper, block, is_last_way);
        grew = true;
    }
    return grew;
}

bool shape_superblocks(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_REGIONS))
        return false;
    Grower grower = {.shaper = shaper,
                     .innermost = innermost_loops(shaper->scratch, shaper->subroutine),
                     .ways_in = count_ways_in(shaper->scratch, shaper->subroutine)};
    bool changed = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        changed |= grow(&grower, block);
    return changed;
}

/* ---- Loops of one block ---- */

/* The position from which a block that jumps to itself must be predicated to be a simple loop, or NONE. */
static int position_to_close(const Shaper *shaper, const CodeBlock *block) {
    int last_branch = NONE;
    for (int i = 0; i < step_count(block); i++) {
        const Step *step = step_at(block, i);
        last_branch = is_branch(step) ? i : last_branch;
        if (step->kind == STEP_JUMP && step->targets[0] == block)
            return last_branch != NONE && can_predicate(shaper, block, last_branch) ? last_branch : NONE;
    }
    return NONE;
}

bool shape_close_loops(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_IF_CONVERSION) || !shaper->costs.can_select)
        return false;
    const LiveSet *live = NULL;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks) {
        int position = is_simple_loop(block) ? NONE : position_to_close(shaper, block);
        if (position == NONE)
            continue;
        live = live ? live : live_at_entries(shaper->scratch, shaper->subroutine);
        shape_predicate(shaper, live, block, position, arena_list(shaper->scratch));
        shape_note(shaper, block, "its exit moved to its end");
    }
    return live;
}
