/* webs.c: gives a variable of its own to each set of assignments and uses that hang together, so that what is known of
 * one use of a variable is not spoilt by another. */
#include "code/shaper.h"

/* The nodes are the variables that are live at the top of each block, and the outputs of steps. */
typedef struct {
    Shaper *shaper;
    const LiveSet *live;
    int *first_nodes; /* by block */
    GArray *leaders;  /* int, by node */
    int *current;     /* by variable: its node at the step at hand */
    int *names;       /* by leader: one more than its new variable, or 0 */
} Webs;

static int leader_of(const Webs *webs, int node) {
    int *leaders = (int *)webs->leaders->data;
    while (leaders[node] != node)
        node = leaders[node] = leaders[leaders[node]];
    return node;
}

static int node_new(Webs *webs) {
    int node = (int)webs->leaders->len;
    g_array_append_val(webs->leaders, node);
    return node;
}

static void enter(Webs *webs, const CodeBlock *block) {
    LiveSet live = webs->live[block->index];
    for (int i = 0; i < live.count; i++)
        webs->current[live.variables[i]] = webs->first_nodes[block->index] + i;
}

static void join_block(Webs *webs, const CodeBlock *block) {
    enter(webs, block);
    EACH_IN(Step, step, block->steps) {
        for (int i = 0; i < step->output_count; i++)
            webs->current[step->outputs[i]] = node_new(webs);
        for (int slot = 0; slot < step->target_count; slot++) {
            int target = step->targets[slot]->index;
            for (int i = 0; i < webs->live[target].count; i++) {
                int there = leader_of(webs, webs->first_nodes[target] + i);
                int here = leader_of(webs, webs->current[webs->live[target].variables[i]]);
                g_array_index(webs->leaders, int, MAX(here, there)) = MIN(here, there);
            }
        }
    }
}

static int name_of(Webs *webs, int variable) {
    Subroutine *subroutine = webs->shaper->subroutine;
    Variable old = *variable_at(subroutine, variable);
    if (old.home || variable == subroutine->return_address)
        return variable;
    int *name = &webs->names[leader_of(webs, webs->current[variable])];
    if (!*name)
        *name = 1 + variable_new(subroutine, old);
    return *name - 1;
}

static void rename_block(Webs *webs, const CodeBlock *block, int *next_node) {
    enter(webs, block);
    EACH_IN(Step, step, block->steps) {
        EACH_READ(variable, step)
            set_variable_read(step, variable_slot, name_of(webs, variable));
        for (int i = 0; i < step->output_count; i++) {
            webs->current[step->outputs[i]] = (*next_node)++;
            step->outputs[i] = name_of(webs, step->outputs[i]);
        }
    }
}

bool shape_split_webs(Shaper *shaper) {
    Arena *arena = shaper->scratch;
    Subroutine *subroutine = shaper->subroutine;
    Webs webs = {.shaper = shaper,
                 .live = live_at_entries(arena, subroutine),
                 .first_nodes = NEW_ARRAY(arena, int, subroutine->blocks->len),
                 .leaders = arena_array(arena, sizeof(int)),
                 .current = NEW_ARRAY(arena, int, subroutine->variables->len)};
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        webs.first_nodes[block->index] = (int)webs.leaders->len;
        for (int i = 0; i < webs.live[block->index].count; i++)
            node_new(&webs);
    }
    int next_node = (int)webs.leaders->len;
    EACH_IN(CodeBlock, block, subroutine->blocks)
        join_block(&webs, block);
    webs.names = NEW_ARRAY(arena, int, webs.leaders->len);
    enter(&webs, block_at(subroutine, 0));
    for (int i = 0; i < subroutine->parameter_count; i++)
        if (live_set_has(webs.live[0], subroutine->parameters[i]))
            subroutine->parameters[i] = name_of(&webs, subroutine->parameters[i]);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        rename_block(&webs, block, &next_node);
    return true;
}
