/* dispatch.c: copies the top of an interpreter's loop, which ends in a switch, to the end of each of its busy cases, so
 * that fetching the next instruction overlaps carrying out this one.
 *
 * The loop then has many ways round, and frequencies can no longer be worked out well from probabilities. */
#include "code/shaper.h"

enum { MAX_TOP_SIZE = 40 };

static bool copy_top(Shaper *shaper, CodeBlock *top, CodeBlock *block) {
    const Step *branch = final_branch(block);
    if (branch && branch->targets[0] == top)
        swap_final_jumps(block);
    if (last_step(block)->kind != STEP_JUMP || last_step(block)->targets[0] != top)
        return false;
    const MachineCosts *costs = &shaper->costs;
    double frequency = block->frequency * share_reaching(block, step_count(block));
    double overlap = MIN(block_cycles(costs, top), block_cycles(costs, block)) * MAX(0.7 - 2 * costs->move, 0);
    /* The jump out of the loop stays, if there is one. */
    if (!shape_afford(shaper, frequency, overlap + costs->jump - 1, work_steps(top)))
        return false;
    top->frequency -= MIN(frequency, top->frequency);
    shape_append_target(shaper, block, false);
    shape_note(shaper, block, "with the next dispatch");
    return true;
}

bool shape_copy_dispatch(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_REGIONS))
        return false;
    const BlockFlow *flow = block_flow(shaper->scratch, shaper->subroutine);
    bool changed = false;
    EACH_IN(CodeBlock, top, flow->order) {
        if (last_step(top)->kind != STEP_SWITCH || work_steps(top) > MAX_TOP_SIZE)
            continue;
        EACH_WAY(way, flow->into[top->index])
            if (way->from->index > top->index)
                changed |= copy_top(shaper, top, way->from);
    }
    shaper->keeps_frequencies = true;
    return changed;
}
