/* flow.c: counts cells and steps, and with them finds feedback loops that run dry. */
#include "stream/flow.h"

#include "stream/rates.h"

#include <inttypes.h>

/* Node visits that the search for a deadlock may make in one loop. The run itself reports one that lies beyond. */
enum { MOST_VISITS = 20 * 1000 * 1000 };

static int64_t times_plus(int64_t a, int64_t b, int64_t c) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product >= ENDLESS ? ENDLESS : MIN(product + c, ENDLESS);
}

int64_t cells_moved(const End *end, int64_t steps) {
    int64_t round = end->node->round;
    if (steps == 0 || round == 0)
        return 0;
    if (node_is_router(end->node))
        return times_plus(steps / round, end->rate, CLAMP(steps % round - end->offset, 0, end->rate));
    return times_plus(steps - 1, end->rate, end->first_rate);
}

int64_t cells_needed(const End *end, int64_t steps) {
    if (steps == 0 || node_is_router(end->node))
        return cells_moved(end, steps);
    return steps == 1 ? end->first_peek : MAX(end->first_peek, MIN(cells_moved(end, steps - 1) + end->peek, ENDLESS));
}

/* The steps of a router before the one that moves cell number `cell`, from 0, of this end. */
static int64_t steps_before(const End *end, int64_t cell) {
    return times_plus(cell / end->rate, end->node->round, end->offset + cell % end->rate);
}

int64_t steps_to_push(const Channel *channel, int64_t cells) {
    const End *from = &channel->from;
    cells -= channel->cell_count;
    if (cells <= 0)
        return 0;
    if (node_is_router(from->node))
        return from->rate ? steps_before(from, cells - 1) + 1 : ENDLESS;
    if (cells <= from->first_rate)
        return 1;
    return from->rate ? 1 + (cells - from->first_rate + from->rate - 1) / from->rate : ENDLESS;
}

int64_t steps_allowed(const Channel *channel, int64_t cells) {
    const End *to = &channel->to;
    if (node_is_router(to->node))
        return to->rate ? steps_before(to, cells) : ENDLESS;
    if (cells < to->first_peek)
        return 0;
    if (cells < to->first_rate + to->peek)
        return 1;
    return to->rate ? 2 + (cells - to->first_rate - to->peek) / to->rate : ENDLESS;
}

typedef struct {
    const Graph *graph;
    const Channel *back;
    int first, last; /* the loop's nodes */
    int64_t repeats; /* of its own steady state in the graph's */
    int64_t *steps;  /* by node */
    int64_t visits;
} Trial;

/* What comes from outside the loop, or at a dynamic rate, is taken to be endless. */
static int64_t steps_possible(const Trial *trial, const Node *node, int64_t extra) {
    int64_t steps = ENDLESS;
    EACH_IN(Channel, channel, node->inputs) {
        int producer = channel->from.node->index;
        if (producer < trial->first || producer > trial->last || !channel_is_fixed(channel) ||
            trial->steps[producer] >= ENDLESS)
            continue;
        int64_t cells = cells_moved(&channel->from, trial->steps[producer]) + channel->cell_count;
        steps = MIN(steps, steps_allowed(channel, cells + (channel == trial->back ? extra : 0)));
    }
    return steps;
}

/* Whether the loop runs for ever with `extra` more cells in it. Once every node has got a steady state past its first
 * step, any later standstill would have happened one steady state earlier too. */
static bool survives(Trial *trial, int64_t extra) {
    for (int i = trial->first; i <= trial->last; i++)
        trial->steps[i] = 0;
    for (bool moved = true; moved;) {
        bool through = true;
        moved = false;
        for (int i = trial->first; i <= trial->last; i++) {
            const Node *node = graph_node(trial->graph, (guint)i);
            int64_t steps = steps_possible(trial, node, extra);
            moved |= steps > trial->steps[i];
            trial->steps[i] = steps;
            through &=
                node->group != trial->back->to.node->group || steps > node->steady / trial->repeats * node->round;
        }
        trial->visits += trial->last - trial->first + 1;
        if (through || trial->visits > MOST_VISITS)
            return true;
    }
    return false;
}

static int64_t items_lacking(Trial *trial) {
    int width = trial->back->type.width;
    int64_t too_few = 0, enough = 1;
    for (; enough < ENDLESS >> 24 && !survives(trial, enough * width); enough *= 2)
        too_few = enough;
    while (enough - too_few > 1) {
        int64_t middle = too_few + (enough - too_few) / 2;
        *(survives(trial, middle * width) ? &enough : &too_few) = middle;
    }
    return enough;
}

/* A loop's last node is the producer of its back channel, or the end of a branch beside that. */
static bool check_loop(Trial *trial, Diags *diags, const Channel *back) {
    const Node *joiner = back->to.node;
    *trial = (Trial){trial->graph, back, joiner->index, back->from.node->index, 0, trial->steps, 0};
    trial->repeats = steady_repeats(trial->graph, trial->first, trial->last, joiner->group);
    if (survives(trial, 0))
        return true;
    int64_t lacking = items_lacking(trial), enqueued = back->cell_count / back->type.width;
    diag_error(diags, joiner->stream->loc,
               "feedback loop '%s' would deadlock: it lacks %" PRId64 " item%s; it starts with %" PRId64
               " and needs %" PRId64,
               joiner->stream->name, lacking, lacking == 1 ? "" : "s", enqueued, enqueued + lacking);
    return false;
}

bool check_feedback(const Graph *graph, Diags *diags) {
    Trial trial = {.graph = graph, .steps = NEW_ARRAY(graph->arena, int64_t, graph->nodes->len)};
    /* Inner loops close first. */
    EACH_IN(Channel, channel, graph->channels) {
        if (channel->back && channel_is_fixed(channel) && !check_loop(&trial, diags, channel))
            return false;
    }
    return true;
}
