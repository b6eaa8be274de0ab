/* actors.c: follows each cell back through the routers. */
#include "mesh/actors.h"

#include "base/integers.h"
#include "emit/emit.h"
#include "kernel/cost.h"
#include "kernel/walk.h"
#include "mesh/obstacles.h"
#include "plan/steps.h"

enum { LAPS_WITHOUT_A_FILTER = 16 };

static const Channel *joined_branch(const Node *joiner, int64_t step) {
    guint low = 0;
    for (guint high = joiner->inputs->len; high - low > 1;) {
        const guint middle = (low + high) / 2;
        *(((Channel *)joiner->inputs->pdata[middle])->to.offset <= step ? &low : &high) = middle;
    }
    return joiner->inputs->pdata[low];
}

/* `cell` counts those that the channel starts with. There is no actor if it would circle for ever. */
static Origin trace_cell(const Cast *cast, const Channel *channel, int64_t cell) {
    for (guint hops = 0; hops < LAPS_WITHOUT_A_FILTER * cast->plan->graph->nodes->len; hops++) {
        const End *from = &channel->from;
        const Node *node = from->node;
        cell -= channel->cell_count;
        if (!node_is_router(node))
            return (Origin){cast->of_node[node->index],
                            cell - (node_kernel(node) && node_kernel(node)->prework ? from->first_rate : 0)};
        if (node->kind == NODE_JOIN) {
            channel = joined_branch(node, modulo(cell, node->round));
            cell = divide_down(cell, node->round) * channel->to.rate + modulo(cell, node->round) - channel->to.offset;
            continue;
        }
        if (node->kind == NODE_SPLIT)
            cell = divide_down(cell, from->rate) * node->round + from->offset + modulo(cell, from->rate);
        channel = node_input(node);
    }
    return (Origin){0};
}

Origin origin_of(const Actor *actor, int64_t cell) {
    const int64_t period = actor->steady * actor->pop, periods = divide_down(cell, period);
    Origin origin = actor->origins[cell - periods * period];
    origin.cell += periods * origin.actor->steady * origin.actor->push;
    return origin;
}

static bool has_check(const Kernel *kernel) {
    return block_find(&kernel->work.body, KIND(STMT_CHECK)) ||
           (kernel->prework && block_find(&kernel->prework->body, KIND(STMT_CHECK)));
}

/* It runs just before the first of its cells is due, and that firing's window is widened to hold its own. */
static void place_prework(Actor *actor, const Phase *prework) {
    actor->prework_firing = actor->earliest = -MAX(actor->push ? divide_up(prework->push, actor->push) : 0, 1);
    if (prework->peek == 0)
        return;
    const int64_t start = actor->prework_firing * actor->pop;
    actor->back = MAX(start + prework->pop, 0);
    actor->reach = MAX(actor->reach, prework->peek - prework->pop - start);
}

static Actor *actor_new(Arena *arena, const Cast *cast, const Node *node) {
    const Channel *input = node_input(node), *output = node_output(node);
    Actor actor = {(int)cast->actors->len, node, &cast->plan->tasks[node->index], node->steady, .loop = NONE};
    actor.inputs = arena_list(arena);
    actor.outputs = arena_list(arena);
    if (input) {
        actor.pop = input->to.rate;
        actor.reach = input->to.peek;
        actor.input_words = scalar_bytes(input->type.cell) / CELL_WORD_BYTES;
    }
    if (output) {
        actor.push = output->from.rate;
        actor.output_words = scalar_bytes(output->type.cell) / CELL_WORD_BYTES;
    }
    const Kernel *kernel = node_kernel(node);
    if (kernel) {
        actor.may_fail = has_check(kernel);
        actor.prints = node_prints(node);
        actor.state = tile_first_state(arena, actor.task->state);
        actor.table_bytes = kernel_bytes(arena, node_kernel(node), STORAGE_TABLE);
        actor.cycles = block_cost(&kernel->work.body, 1).cycles + (double)(actor.pop + actor.push);
    }
    if (kernel && kernel->prework)
        place_prework(&actor, kernel->prework);
    return CLONE(arena, Actor, &actor);
}

static void add_word(Arena *arena, Cast *cast, Actor *from, Actor *to) {
    /* A consumer's edges are all made in one go, so the one to it would be its producer's latest. */
    Edge *edge = from->outputs->len ? from->outputs->pdata[from->outputs->len - 1] : NULL;
    if (!edge || edge->to != to) {
        edge = CLONE(arena, Edge, &((Edge){from, to, (int)cast->edges->len, 0}));
        g_ptr_array_add(cast->edges, edge);
        g_ptr_array_add(from->outputs, edge);
        g_ptr_array_add(to->inputs, edge);
    }
    edge->words += to->input_words;
}

static bool connect_actor(Arena *arena, Cast *cast, Actor *actor) {
    const Kernel *kernel = node_kernel(actor->node);
    const int64_t period = actor->steady * actor->pop, first = kernel && kernel->prework ? kernel->prework->pop : 0;
    actor->origins = NEW_ARRAY(arena, Origin, period);
    for (int64_t cell = 0; cell < period; cell++) {
        actor->origins[cell] = trace_cell(cast, node_input(actor->node), cell + first);
        if (!actor->origins[cell].actor)
            return false;
        add_word(arena, cast, actor->origins[cell].actor, actor);
    }
    for (int64_t cell = -first; cell < period - first; cell++) {
        const Origin origin = origin_of(actor, cell);
        origin.actor->earliest = MIN(origin.actor->earliest, divide_down(origin.cell, origin.actor->push));
    }
    return true;
}

static void find_loops(const Cast *cast) {
    EACH_IN(Node, last, cast->plan->graph->nodes) {
        int loop = NONE;
        for (int i = last->index + 1 - cast->plan->tasks[last->index].cycle_nodes; i <= last->index; i++) {
            if (cast->of_node[i])
                cast->of_node[i]->loop = loop = loop == NONE ? cast->of_node[i]->index : loop;
        }
    }
}

static void find_divisible(const Cast *cast) {
    EACH_IN(Actor, actor, cast->actors)
        actor->divisible = !actor_is_port(actor) && actor->task->state->len == 0 && !actor->prework_firing &&
                           !actor->prints && actor->loop == NONE;
}

Cast *cast_of(Arena *arena, const Plan *plan, const char **obstacle) {
    if ((*obstacle = graph_obstacle(arena, plan)))
        return NULL;
    Cast *cast = CLONE(arena, Cast, &((Cast){plan, arena_list(arena), arena_list(arena), NULL}));
    cast->of_node = NEW_ARRAY(arena, Actor *, plan->graph->nodes->len);
    EACH_IN(Node, node, plan->graph->nodes) {
        if (!node_is_router(node) && plan->tasks[node->index].component >= 0)
            g_ptr_array_add(cast->actors, cast->of_node[node->index] = actor_new(arena, cast, node));
    }
    EACH_IN(Actor, actor, cast->actors) {
        if (!connect_actor(arena, cast, actor)) {
            *obstacle = "items go round a feedback loop that has no filter";
            return NULL;
        }
    }
    find_loops(cast);
    find_divisible(cast);
    return (*obstacle = cast_obstacle(arena, cast)) ? NULL : cast;
}
