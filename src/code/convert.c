/* convert.c: chooses the regions that are worth if-converting.
 *
 * From each block that branches, a region takes in the blocks that follow, in the order of the flow, and is priced
 * after each. Later blocks go first, so that an inner `if` is one block by the time the outer one is looked at. */
#include "code/shaper.h"

enum { MAX_REGION_BLOCKS = 24, MAX_COPIED_SIZE = 24, COLD_ARM_SIZE = 6, SURE_ARM_SIZE = 200, SELECT_MOVES = 2 };
static const double RARE_EXIT = 0.05;

typedef struct {
    Shaper *shaper;
    CodeLoop **innermost;
    const LiveSet *live;
    int *ways_in;
    bool may_copy; /* blocks that other ways lead to as well */
} Converter;

/* A block that the region leads to. */
typedef struct {
    CodeBlock *block;
    int ways, guard_time;
    double share;
    bool refused;
} Frontier;

typedef struct {
    CodeBlock *head;
    GPtrArray *blocks; /* CodeBlock */
    GArray *frontier;  /* Frontier */
    Timing timing;
    Demand demand;
    int height, size, copied, meetings;
    double apart; /* the cycles that it takes as it is */
} Region;

static double branch_cycles(const MachineCosts *costs, double probability) {
    /* Even a jump that is seldom taken holds back stores, and ends the block where its paths meet. */
    return costs->jump * (0.6 + 2 * MIN(probability, 1 - probability));
}

static void reach(Region *region, CodeBlock *block, double share, int guard_time) {
    for (guint i = 0; i < region->frontier->len; i++) {
        Frontier *known = &g_array_index(region->frontier, Frontier, i);
        if (known->block == block) {
            *known = (Frontier){block, known->ways + 1, MAX(known->guard_time, guard_time), known->share + share,
                                known->refused};
            region->meetings++;
            return;
        }
    }
    g_array_append_val(region->frontier, ((Frontier){block, 1, guard_time, share, false}));
}

/* Prices a block as part of the region. What it copies to variables will need selects. */
static void take_in(const MachineCosts *costs, Region *region, Frontier entry) {
    bool is_head = entry.block == region->head;
    region->apart += entry.share * block_cycles(costs, entry.block);
    region->size += work_steps(entry.block);
    EACH_IN(Step, step, entry.block->steps) {
        bool selects = step->kind == STEP_COPY && !is_head;
        int done = time_step(&region->timing, step, selects || !is_harmless(step) ? entry.guard_time : 0) + selects;
        region->height = MAX(region->height, done);
        if (step->kind != STEP_JUMP) {
            demand_add(costs, &region->demand, step, 1);
            region->demand.cycles[LIMIT_MOVES] += selects * SELECT_MOVES * costs->move;
            continue;
        }
        double share = entry.share * (is_branch(step) ? step->probability : 1);
        if (is_branch(step)) {
            region->apart += entry.share * branch_cycles(costs, step->probability);
            demand_add_arithmetic(costs, &region->demand, !is_head);
            entry.guard_time = done + (is_head ? 0 : costs->latencies[OPCODE_AND]);
        }
        reach(region, step->targets[0], share, entry.guard_time);
        entry.share -= share;
    }
}

static bool may_take(const Converter *converter, const Region *region, const Frontier *entry) {
    const CodeBlock *block = entry->block;
    const CodeLoop *loop = converter->innermost[block->index];
    int size = work_steps(block);
    if (block->index <= region->head->index || loop != converter->innermost[region->head->index] ||
        size > COLD_ARM_SIZE + SURE_ARM_SIZE * entry->share || region->size + size > MAX_BLOCK_SIZE)
        return false;
    if (region->blocks->len && block->index <= ((CodeBlock *)region->blocks->pdata[region->blocks->len - 1])->index)
        return false;
    bool is_shared = entry->ways < converter->ways_in[block->index];
    return (!is_shared || (converter->may_copy && size <= MAX_COPIED_SIZE)) &&
           can_predicate(converter->shaper, block, 0);
}

static bool grow(const Converter *converter, Region *region) {
    while (region->frontier->len > 1 && region->blocks->len < MAX_REGION_BLOCKS) {
        Frontier *all = (Frontier *)region->frontier->data, *first = NULL;
        for (Frontier *entry = all; entry < all + region->frontier->len; entry++)
            if (!entry->refused && (!first || entry->block->index < first->block->index))
                first = entry;
        if (!first)
            break;
        if ((first->refused = !may_take(converter, region, first)))
            continue;
        Frontier entry = *first;
        g_array_remove_index(region->frontier, (guint)(first - all));
        if (entry.ways < converter->ways_in[entry.block->index] || region->copied)
            region->copied += work_steps(entry.block);
        g_ptr_array_add(region->blocks, entry.block);
        take_in(&converter->shaper->costs, region, entry);
        return true;
    }
    return false;
}

static double saving(const Converter *converter, const Region *region) {
    const MachineCosts *costs = &converter->shaper->costs;
    double busy = demand_cycles(region->demand), height = region->height, exits = 0, likeliest = 0;
    int likely_exits = 0;
    /* Some of the height overlaps what follows, or in a loop the next trip. */
    height *= converter->innermost[region->head->index] ? 0.7 : 0.9;
    for (guint i = 0; i < region->frontier->len; i++) {
        double share = g_array_index(region->frontier, Frontier, i).share;
        exits += branch_cycles(costs, share);
        likeliest = MAX(likeliest, share);
        likely_exits += share > RARE_EXIT;
    }
    /* Plain side exits do better than the logic that sorts out three ways or more. */
    if (likely_exits > 2)
        return 0;
    return region->apart - MAX(busy, height) - (exits - branch_cycles(costs, likeliest));
}

/* The blocks of the best region from `head`, or NULL. */
static GPtrArray *choose_region(const Converter *converter, CodeBlock *head) {
    Shaper *shaper = converter->shaper;
    Region region = {head, arena_list(shaper->scratch), arena_array(shaper->scratch, sizeof(Frontier)),
                     .timing = timing_new(shaper->scratch, &shaper->costs)};
    take_in(&shaper->costs, &region, (Frontier){.block = head, .share = 1});
    double best = 0;
    int length = NONE, copied = 0;
    for (int meetings = 0; grow(converter, &region); meetings = region.meetings) {
        double saved = region.meetings > meetings ? saving(converter, &region) : 0;
        if (saved > best && shape_is_worth(shaper, head->frequency, saved, region.copied)) {
            best = saved;
            length = (int)region.blocks->len;
            copied = region.copied;
        }
    }
    if (length == NONE)
        return NULL;
    shaper->room -= copied;
    g_ptr_array_set_size(region.blocks, length);
    return region.blocks;
}

static void convert(Converter *converter, CodeBlock *head, const GPtrArray *blocks) {
    int position = first_exit(head), *ways_in = converter->ways_in;
    count_ways_from(ways_in, head, position, -1);
    shape_predicate(converter->shaper, converter->live, head, position, blocks);
    count_ways_from(ways_in, head, position, 1);
    shape_note(converter->shaper, head, "if-converted");
    EACH_IN(CodeBlock, block, blocks)
        if (!ways_in[block->index])
            count_ways_from(ways_in, block, 0, -1);
}

/* So that an arm that holds an `if` and what follows it is one block. */
static void join_follower(Converter *converter, CodeBlock *head) {
    const CodeBlock *next = last_step(head)->targets[0];
    if (first_exit(head) == step_count(head) - 1 && converter->ways_in[next->index] == 1 &&
        work_steps(head) + work_steps(next) <= MAX_BLOCK_SIZE)
        shape_append_target(converter->shaper, head, true);
}

static bool convert_all(Shaper *shaper, bool may_copy) {
    Arena *arena = shaper->scratch;
    const Subroutine *subroutine = shaper->subroutine;
    if (!shape_may(shaper, FEATURE_IF_CONVERSION) || !shaper->costs.can_select)
        return false;
    Converter converter = {shaper, innermost_loops(arena, subroutine), live_at_entries(arena, subroutine),
                           count_ways_in(arena, subroutine), may_copy};
    bool changed = false;
    for (int i = (int)subroutine->blocks->len; i-- > 0;) {
        CodeBlock *head = block_at(subroutine, i);
        if (!final_branch(head) || !can_predicate(shaper, head, first_exit(head)))
            continue;
        const GPtrArray *blocks = choose_region(&converter, head);
        if (!blocks)
            continue;
        convert(&converter, head, blocks);
        join_follower(&converter, head);
        changed = true;
    }
    return changed;
}

bool shape_convert_ifs(Shaper *shaper) {
    return convert_all(shaper, false);
}

bool shape_convert_tangles(Shaper *shaper) {
    return convert_all(shaper, true);
}
