/* frequency.c: from the probabilities of jumps to the frequencies of blocks, through loops and calls. */
#include "code/shaper.h"

/* Trips of a loop that has no way out, entries of a recursive subroutine for each from outside, and a cap on anything.
 */
static const double ENDLESS_TRIPS = 1000, RECURSIONS = 8, MOST_OFTEN = 1e18;
/* How many runs of a profile an estimate counts for. */
static const double ESTIMATE_WEIGHT = 1e-3;
/* A cycle with two ways in is followed until so little is still going round, or for so many trips. */
static const double SETTLED = 1e-4;
enum { MAX_SWEEPS = 100 };

Profile *profile_new(Arena *arena, const Sequential *code) {
    Profile profile = {NEW_ARRAY(arena, BlockCounts *, code->subroutines->len)};
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        profile.blocks[subroutine->index] = NEW_ARRAY(arena, BlockCounts, subroutine->blocks->len);
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            int targets = 0;
            EACH_IN(Step, step, block->steps)
                targets += step->target_count;
            profile.blocks[subroutine->index][block->index].exits = NEW_ARRAY(arena, uint64_t, targets);
        }
    }
    return CLONE(arena, Profile, &profile);
}

double way_share(const Way *way, double *reached) {
    if (way->step->kind == STEP_SWITCH)
        return *reached * way->step->odds[way->slot];
    double share = *reached * (is_branch(way->step) ? way->step->probability : 1);
    *reached -= share;
    return share;
}

typedef struct {
    const BlockFlow *flow;
    CodeLoop **innermost;
    double *trips;              /* by header, once known */
    double *entries, *arriving; /* by block */
    double returns;
} Spreader;

static bool goes_round(const Spreader *spreader, const Way *way) {
    const CodeLoop *loop = spreader->innermost[way_target(way)->index];
    return loop && loop->header == way_target(way) && code_loop_holds(spreader->innermost, loop, way->from);
}

/* Passes on what has arrived. Returns how much went back up a cycle that is no loop, having two ways in. */
static double sweep(Spreader *spreader, const GPtrArray *blocks) {
    const CodeBlock *first = blocks->pdata[0];
    double gone_back = 0;
    EACH_IN(CodeBlock, block, blocks) {
        double trips = block != first && spreader->trips[block->index] > 0 ? spreader->trips[block->index] : 1;
        double entries = MIN(spreader->arriving[block->index] * trips, MOST_OFTEN), reached = 1;
        spreader->arriving[block->index] = 0;
        spreader->entries[block->index] += entries;
        EACH_WAY(way, spreader->flow->out_of[block->index]) {
            double passing = entries * way_share(way, &reached);
            int target = way_target(way)->index;
            if (target == first->index) {
                spreader->returns += passing;
            } else if (!goes_round(spreader, way)) {
                spreader->arriving[target] += passing;
                gone_back += spreader->flow->rank[target] < spreader->flow->rank[block->index] ? passing : 0;
            }
        }
    }
    return gone_back;
}

/* Enters the first of `blocks` once, and returns how often control comes back to it. */
static double spread(Spreader *spreader, const GPtrArray *blocks) {
    EACH_IN(CodeBlock, block, blocks) {
        spreader->entries[block->index] = 0;
        spreader->arriving[block->index] = block == blocks->pdata[0];
    }
    spreader->returns = 0;
    for (int sweeps = 1; sweep(spreader, blocks) > SETTLED && sweeps < MAX_SWEEPS;)
        sweeps++;
    return spreader->returns;
}

void spread_frequencies(Arena *arena, const Subroutine *subroutine) {
    const BlockFlow *flow = block_flow(arena, subroutine);
    guint count = subroutine->blocks->len;
    Spreader spreader = {flow,
                         loops_of_flow(arena, subroutine, flow),
                         NEW_ARRAY(arena, double, count),
                         NEW_ARRAY(arena, double, count),
                         NEW_ARRAY(arena, double, count),
                         0};
    for (guint rank = flow->order->len; rank-- > 0;) {
        const CodeBlock *block = flow->order->pdata[rank];
        const CodeLoop *loop = spreader.innermost[block->index];
        if (!loop || loop->header != block)
            continue;
        double leaving = 1 - spread(&spreader, loop->blocks);
        spreader.trips[block->index] = leaving > 1e-11 ? 1 / leaving : ENDLESS_TRIPS;
    }
    spread(&spreader, flow->order);
    double calls = block_at(subroutine, 0)->frequency;
    EACH_IN(CodeBlock, block, subroutine->blocks)
        block->frequency = MIN(spreader.entries[block->index] * calls, MOST_OFTEN);
}

static double blend(uint64_t taken, double reached, double estimate) {
    double probability = ((double)taken + ESTIMATE_WEIGHT * estimate) / (MAX(reached, 0) + ESTIMATE_WEIGHT);
    return MIN(probability, 1);
}

static void apply_counts(const CodeBlock *block, BlockCounts counts) {
    double reached = (double)counts.entries;
    const uint64_t *exits = counts.exits;
    EACH_IN(Step, step, block->steps) {
        if (is_branch(step)) {
            step->probability = blend(*exits, reached, step->probability);
            reached -= (double)*exits;
        }
        for (int i = 0; step->kind == STEP_SWITCH && i < step->target_count; i++)
            step->odds[i] = blend(exits[i], reached, step->odds[i]);
        exits += step->target_count;
    }
}

/* Callers first, so that each subroutine's entries are known before its own calls are counted. */
static void spread_calls(Arena *arena, const Sequential *code) {
    const GPtrArray *order = subroutines_callees_first(arena, code);
    const bool *pointed_to = subroutines_pointed_to(arena, code);
    double *calls = NEW_ARRAY(arena, double, order->len), through_pointers = 0;
    int pointers = 0;
    for (guint i = 0; i < order->len; i++)
        pointers += pointed_to[i];
    calls[0] = 1;
    for (guint i = order->len; i-- > 0;) {
        const Subroutine *subroutine = order->pdata[i];
        double entries = calls[subroutine->index];
        if (pointed_to[subroutine->index])
            entries += through_pointers / pointers;
        else if (subroutine->is_open && !is_library(subroutine))
            entries *= RECURSIONS;
        block_at(subroutine, 0)->frequency = MAX(entries, ESTIMATE_WEIGHT);
        spread_frequencies(arena, subroutine);
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            const Step *call = last_step(block);
            if (call->kind == STEP_CALL && call->inputs[0].kind == OPERAND_SUBROUTINE)
                calls[call->inputs[0].value] += block->frequency;
            else if (call->kind == STEP_CALL)
                through_pointers += block->frequency;
        }
    }
}

/* A loop that the run ended in was never left, so its jumps do not tell its trips. The entry's frequency then makes up
 * for that, lest the subroutine seem far hotter or colder than the others. */
static void scale_unfinished(const Subroutine *subroutine, const BlockCounts *counts) {
    double counted = 0, spread_out = 0, returns = 0;
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        counted += (double)counts[block->index].entries;
        returns += last_step(block)->kind == STEP_RETURN ? (double)counts[block->index].entries : 0;
        spread_out += block->frequency;
    }
    if (returns >= (double)counts[0].entries || (counted < 2 * spread_out && spread_out < 2 * counted))
        return;
    EACH_IN(CodeBlock, block, subroutine->blocks)
        block->frequency *= counted / spread_out;
}

static void apply_profile(Arena *arena, const Subroutine *subroutine, const BlockCounts *counts) {
    EACH_IN(CodeBlock, block, subroutine->blocks)
        apply_counts(block, counts[block->index]);
    block_at(subroutine, 0)->frequency = MAX((double)counts[0].entries, ESTIMATE_WEIGHT);
    spread_frequencies(arena, subroutine);
    scale_unfinished(subroutine, counts);
}

static void give_even_odds(Arena *arena, Step *step) {
    step->odds = NEW_ARRAY(arena, double, step->target_count);
    for (int i = 0; i < step->target_count; i++)
        step->odds[i] = 1.0 / step->target_count;
}

void code_set_frequencies(Sequential *code, const Profile *profile) {
    Arena *scratch = arena_new();
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        EACH_IN(CodeBlock, block, subroutine->blocks)
            if (last_step(block)->kind == STEP_SWITCH && !last_step(block)->odds)
                give_even_odds(code->arena, last_step(block));
        estimate_probabilities(scratch, subroutine);
        if (profile)
            apply_profile(scratch, subroutine, profile->blocks[subroutine->index]);
    }
    if (!profile)
        spread_calls(scratch, code);
    arena_free(scratch);
}
