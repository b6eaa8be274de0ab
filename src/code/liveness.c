/* liveness.c: which variables are live at the top of each block.
 *
 * Each variable is followed back from its uses until it meets its assignments, so the work is in proportion to the size
 * of the answer. */
#include "code/flow.h"

/* A block that reads a variable before any assignment, or the first assignment in a block. */
typedef struct Mention {
    int block, position; /* NONE for a read */
    struct Mention *next;
} Mention;

typedef struct {
    int variable, position;
} Assigned;

typedef struct {
    const BlockFlow *flow;
    Assigned *assigned; /* by block: valid if it names the variable at hand */
    int *last_live;     /* by block: the last variable found live there */
    GArray *found;      /* int: blocks, for one variable after another */
} Search;

static void mention(Arena *arena, Mention **list, int block, int position) {
    bool seen = *list && (*list)->block == block;
    if (!seen || (position != NONE && (*list)->position == NONE))
        *list = CLONE(arena, Mention, (&(Mention){block, position, *list}));
}

static Mention **find_mentions(Arena *arena, const Subroutine *subroutine) {
    Mention **mentions = NEW_ARRAY(arena, Mention *, subroutine->variables->len);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        for (int position = 0; position < step_count(block); position++) {
            const Step *step = step_at(block, position);
            EACH_READ(variable, step)
                mention(arena, &mentions[variable], block->index, NONE);
            for (int i = 0; i < step->output_count; i++)
                mention(arena, &mentions[step->outputs[i]], block->index, position);
        }
    return mentions;
}

static void mark_live(Search *search, int variable, int block) {
    if (search->last_live[block] == variable)
        return;
    search->last_live[block] = variable;
    g_array_append_val(search->found, block);
}

static void follow(Search *search, int variable, const Mention *mentions) {
    guint next = search->found->len;
    for (; mentions; mentions = mentions->next)
        if (mentions->position == NONE)
            mark_live(search, variable, mentions->block);
        else
            search->assigned[mentions->block] = (Assigned){variable, mentions->position};
    for (; next < search->found->len; next++) {
        Ways into = search->flow->into[g_array_index(search->found, int, next)];
        EACH_WAY(way, into) {
            Assigned assigned = search->assigned[way->from->index];
            if (assigned.variable != variable || assigned.position > way->position)
                mark_live(search, variable, way->from->index);
        }
    }
}

LiveSet *live_at_entries(Arena *arena, const Subroutine *subroutine) {
    int blocks = (int)subroutine->blocks->len, variables = (int)subroutine->variables->len;
    Arena *scratch = arena_new();
    Search search = {block_flow(scratch, subroutine), NEW_ARRAY(scratch, Assigned, blocks),
                     NEW_ARRAY(scratch, int, blocks), arena_array(scratch, sizeof(int))};
    for (int i = 0; i < blocks; i++)
        search.assigned[i].variable = search.last_live[i] = NONE;
    Mention **mentions = find_mentions(scratch, subroutine);
    guint *ends = NEW_ARRAY(scratch, guint, variables);
    for (int variable = 0; variable < variables; variable++) {
        follow(&search, variable, mentions[variable]);
        ends[variable] = search.found->len;
    }

    LiveSet *live = NEW_ARRAY(arena, LiveSet, blocks);
    for (guint i = 0; i < search.found->len; i++)
        live[g_array_index(search.found, int, i)].count++;
    for (int i = 0; i < blocks; i++)
        live[i] = (LiveSet){NEW_ARRAY(arena, int, live[i].count), 0};
    guint next = 0;
    for (int variable = 0; variable < variables; variable++)
        for (; next < ends[variable]; next++) {
            LiveSet *set = &live[g_array_index(search.found, int, next)];
            set->variables[set->count++] = variable;
        }
    arena_free(scratch);
    return live;
}

bool live_set_has(LiveSet set, int variable) {
    int low = 0, high = set.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (set.variables[middle] < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return low < set.count && set.variables[low] == variable;
}
