/* tidy.c: cleaning up after a pass: needless jumps and blocks here, and the steps themselves by the rewriter. */
#include "code/shaper.h"

enum { MAX_HOPS = 16, MAX_ROUNDS = 4 };

static CodeBlock *final_destination(CodeBlock *block) {
    for (int hops = 0; hops < MAX_HOPS && step_count(block) == 1 && last_step(block)->kind == STEP_JUMP; hops++)
        block = last_step(block)->targets[0];
    return block;
}

/* Returns whether it dropped a test. */
static bool thread_jumps(CodeBlock *block) {
    EACH_IN(Step, step, block->steps)
        if (step->kind != STEP_SWITCH && step->target_count)
            step->targets[0] = final_destination(step->targets[0]);
    bool dropped = false;
    const Step *branch = NULL;
    while ((branch = final_branch(block)) && branch->targets[0] == last_step(block)->targets[0]) {
        g_ptr_array_remove_index(block->steps, step_count(block) - 2);
        dropped = true;
    }
    if (branch && last_step(block)->targets[0] == block)
        swap_final_jumps(block);
    return dropped;
}

static void forget_lost_targets(Shaper *shaper, const BlockFlow *flow) {
    GArray *words = shaper->code->code_addresses;
    guint kept = 0;
    for (guint i = 0; i < words->len; i++) {
        CodeAddress word = g_array_index(words, CodeAddress, i);
        if (word.subroutine != shaper->subroutine || !word.block || flow->rank[word.block->index] != NONE)
            g_array_index(words, CodeAddress, kept++) = word;
    }
    g_array_set_size(words, kept);
}

/* Those that are left go in reverse postorder. */
static void drop_unreachable(Shaper *shaper) {
    GPtrArray *blocks = shaper->subroutine->blocks;
    const BlockFlow *flow = block_flow(shaper->scratch, shaper->subroutine);
    if (flow->order->len < blocks->len)
        forget_lost_targets(shaper, flow);
    g_ptr_array_set_size(blocks, 0);
    EACH_IN(CodeBlock, block, flow->order) {
        block->index = (int)blocks->len;
        g_ptr_array_add(blocks, block);
    }
}

/* So that it ends in a guarded jump to itself and a jump out. */
static bool split_after_loop(Shaper *shaper, CodeBlock *block) {
    for (int position = step_count(block) - 1; position-- > 0;) {
        const Step *step = step_at(block, position);
        if (step->kind != STEP_JUMP || step->targets[0] != block)
            continue;
        return step != final_branch(block) && shape_split(shaper, block, position + 1);
    }
    return false;
}

static bool merge_runs(Shaper *shaper) {
    const int *ways_in = count_ways_in(shaper->scratch, shaper->subroutine);
    bool merged = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks) {
        int size = work_steps(block);
        while (last_step(block)->kind == STEP_JUMP && !final_branch(block)) {
            const CodeBlock *next = last_step(block)->targets[0];
            if (ways_in[next->index] > 1 || (size += work_steps(next)) > MAX_BLOCK_SIZE)
                break;
            shape_append_target(shaper, block, true);
            merged = true;
        }
    }
    return merged;
}

bool shape_prune_flow(Shaper *shaper) {
    bool changed = false;
    for (int i = 0; i < (int)shaper->subroutine->blocks->len; i++) {
        changed |= thread_jumps(block_at(shaper->subroutine, i));
        changed |= split_after_loop(shaper, block_at(shaper->subroutine, i));
    }
    drop_unreachable(shaper);
    if (!merge_runs(shaper))
        return changed;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        thread_jumps(block);
    drop_unreachable(shaper);
    return true;
}

void shape_tidy(Shaper *shaper) {
    shape_prune_flow(shaper);
    for (int round = 1;; round++) {
        shape_prune_variables(shaper);
        bool freed = shape_rewrite(shaper, live_at_entries(shaper->scratch, shaper->subroutine), NULL);
        shape_renumber_variables(shaper);
        if (round > MAX_ROUNDS || !(shape_prune_flow(shaper) || freed))
            break;
    }
    if (!shaper->keeps_frequencies)
        spread_frequencies(shaper->scratch, shaper->subroutine);
}
