/* routing.h: the turn of a splitter or a joiner. Each moves single items as soon as it can, and whole rounds faster. */
#ifndef WEIR_ROUTING_H
#define WEIR_ROUTING_H

#include "channel.h"

WEIR_TURN bool weir_duplicate(weir_call *call) {
    weir_instance *self = call->self;
    const weir_node *node = call->node;
    size_t cells = weir_available(self, node->input);
    weir_wait_for_input(call, node->input);
    for (int i = 0; i < node->branches.count && cells > 0; i++) {
        const size_t room = weir_make_room(self, node->branches.at[i]);
        if (room < cells) {
            cells = room;
            weir_wait_for_room(call, node->branches.at[i]);
        }
    }
    const size_t bytes = cells * weir_graph_of(self)->channels[node->input].cell_bytes;
    for (int i = 0; i < node->branches.count && cells > 0; i++) {
        weir_copy_cells(weir_tail(self, node->branches.at[i]), weir_head(self, node->input), bytes);
        weir_fifo_of(self, node->branches.at[i])->tail += cells;
    }
    weir_fifo_of(self, node->input)->head += cells;
    return cells > 0;
}

/* The end of a channel that a router works at. */
typedef struct {
    int channel;
    char *at;
    size_t cells, weight, *position;
} weir_side;

WEIR_TURN weir_side weir_side_of(weir_instance *self, int channel, bool pushes) {
    const weir_channel *fixed = &weir_graph_of(self)->channels[channel];
    weir_fifo *fifo = weir_fifo_of(self, channel);
    if (!pushes)
        return (weir_side){channel, weir_head(self, channel), weir_available(self, channel), fixed->join, &fifo->head};
    const size_t room = weir_make_room(self, channel);
    return (weir_side){channel, weir_tail(self, channel), room, fixed->split, &fifo->tail};
}

WEIR_TURN weir_side weir_trunk(weir_call *call) {
    const bool joins = call->node->kind == WEIR_JOIN;
    return weir_side_of(call->self, joins ? call->node->output : call->node->input, joins);
}

WEIR_TURN weir_side weir_branch(weir_call *call, int branch) {
    return weir_side_of(call->self, call->node->branches.at[branch], call->node->kind == WEIR_SPLIT);
}

WEIR_TURN size_t weir_router_cell_bytes(const weir_call *call) {
    return weir_graph_of(call->self)->channels[call->node->branches.at[0]].cell_bytes;
}

#ifndef WEIR_ON_CORE
/* Copies `count` runs. A length that the C compiler knows becomes one move. */
static void weir_copy_runs(char *to, size_t to_step, const char *from, size_t from_step, size_t bytes, size_t count) {
    const char *end = to + count * to_step;
    if (bytes == 4) {
        for (; to != end; to += to_step, from += from_step)
            memcpy(to, from, 4);
    } else if (bytes == 8) {
        for (; to != end; to += to_step, from += from_step)
            memcpy(to, from, 8);
    } else {
        for (; to != end; to += to_step, from += from_step)
            memcpy(to, from, bytes);
    }
}
#endif

/* Moves the branches' shares of some rounds. They lie side by side in `rounds`, or one to a plane in `planes`. */
static void weir_move_shares(weir_call *call, char *rounds, char *planes, size_t count) {
    const size_t cell_bytes = weir_router_cell_bytes(call), round_bytes = call->node->work.pop * cell_bytes;
    const bool joins = call->node->kind == WEIR_JOIN;
    for (int i = 0; i < call->node->branches.count; i++) {
        const weir_side branch = weir_branch(call, i);
        const size_t bytes = branch.weight * cell_bytes;
        if (planes) {
            weir_copy_cells(joins ? planes : branch.at, joins ? branch.at : planes, count * bytes);
            planes += WEIR_PLANE_ITEMS * bytes;
        } else if (joins) {
            weir_copy_runs(rounds, round_bytes, branch.at, bytes, bytes, count);
        } else {
            weir_copy_runs(branch.at, bytes, rounds, round_bytes, bytes, count);
        }
        rounds += bytes;
        *branch.position += count * branch.weight;
    }
}

static bool weir_route_rounds(weir_call *call) {
    enum { WORTH_TRANSPOSING = 8 };
    const weir_phase *round = &call->node->work;
    const weir_side trunk = weir_trunk(call);
    size_t count = weir_smaller(trunk.cells / round->pop, WEIR_PLANE_ITEMS);
    for (int i = 0; i < call->node->branches.count && count > 0; i++) {
        const weir_side branch = weir_branch(call, i);
        if (branch.cells < count * branch.weight)
            count = branch.cells / branch.weight;
    }
    if (count == 0)
        return false;
    char *planes =
        round->work && count >= WORTH_TRANSPOSING ? weir_at(call->self, weir_graph_of(call->self)->scratch) : NULL;
    if (planes && call->node->kind == WEIR_SPLIT)
        round->work(call, NULL, trunk.at, planes, count);
    weir_move_shares(call, trunk.at, planes, count);
    if (planes && call->node->kind == WEIR_JOIN)
        round->work(call, NULL, planes, trunk.at, count);
    *trunk.position += count * round->pop;
    return true;
}

/* Moves what it can of the share of the branch whose turn it is. */
WEIR_TURN bool weir_route_share(weir_call *call) {
    weir_node_status *status = call->status;
    const bool joins = call->node->kind == WEIR_JOIN;
    const weir_side trunk = weir_trunk(call), branch = weir_branch(call, status->branch);
    const weir_side *from = joins ? &branch : &trunk, *to = joins ? &trunk : &branch;
    if (from->cells == 0)
        return weir_wait_for_input(call, from->channel);
    if (to->cells == 0)
        return weir_wait_for_room(call, to->channel);
    const size_t cells = weir_smaller(branch.weight - status->ahead, weir_smaller(from->cells, to->cells));
    weir_copy_cells(to->at, from->at, cells * weir_router_cell_bytes(call));
    *from->position += cells;
    *to->position += cells;
    status->ahead += cells;
    if (status->ahead == branch.weight) {
        status->ahead = 0;
        status->branch = status->branch + 1 == call->node->branches.count ? 0 : status->branch + 1;
    }
    return true;
}

WEIR_TURN bool weir_round_robin(weir_call *call) {
    const weir_node_status *status = call->status;
    bool moved = false;
    while ((status->branch == 0 && status->ahead == 0 && weir_route_rounds(call)) || weir_route_share(call))
        moved = true;
    return moved;
}

#endif
