/* scheduler.h: runs a graph in rounds, in which each node has one turn, until it can do no more.
 *
 * While input flows, nodes fire only in whole grains, which fill their vectors. When it runs short, a settling round
 * does everything that is possible, so batching never holds an output back. */
#ifndef WEIR_SCHEDULER_H
#define WEIR_SCHEDULER_H

#include "float_modes.h"
#include "routing.h"
#include "turns.h"

/* Behind a filter that has gone quiet, a grain might never fill. */
enum { WEIR_ROUNDS_TO_SETTLE = 256 };

/* Puts all but the filters' own state as it is at first. It leaves the buffers' stale cells. */
WEIR_HELPER void weir_start_flow(weir_instance *self, const weir_graph *graph) {
    *self = (weir_instance){.graph = graph, .troubled = WEIR_NONE};
    for (int i = 0; i < graph->channel_count; i++) {
        const weir_channel *channel = &graph->channels[i];
        *weir_fifo_of(self, i) = (weir_fifo){0, channel->first_count, channel->limit};
        if (channel->first_cells)
            memcpy(weir_head(self, i), channel->first_cells, channel->first_count * channel->cell_bytes);
        else
            memset(weir_head(self, i), 0, channel->first_count * channel->cell_bytes);
    }
    for (int i = 0; i < graph->node_count; i++)
        *weir_status_of(self, i) = (weir_node_status){.channel = WEIR_NONE};
}

/* Puts the graph in its first state. It leaves whatever else the instance holds. */
WEIR_HELPER void weir_start(weir_instance *self, const weir_graph *graph) {
    weir_start_flow(self, graph);
    for (int i = 0; i < graph->node_count; i++) {
        const weir_node *node = &graph->nodes[i];
        if (node->first_state)
            memcpy(weir_at(self, node->state), node->first_state, node->state_bytes);
        else
            memset(weir_at(self, node->state), 0, node->state_bytes);
    }
}

WEIR_TURN weir_call weir_call_to(weir_instance *self, int node) {
    return (weir_call){.self = self, .node = &weir_graph_of(self)->nodes[node], .status = weir_status_of(self, node)};
}

WEIR_TURN bool weir_take_turn(weir_call *call) {
    switch (call->node->kind) {
    case WEIR_FILTER:
        return weir_filter_turn(call);
    case WEIR_ROUTINE:
        return weir_routine_turn(call);
    case WEIR_DYNAMIC:
        return WEIR_DYNAMIC_RATES && weir_dynamic_turn(call);
    case WEIR_READER:
        return (call->self->feed && call->self->feed(call->self)) || weir_read(call, false);
    case WEIR_WRITER:
        return weir_write(call);
    case WEIR_DUPLICATE:
        return WEIR_ROUTERS && weir_duplicate(call);
    default:
        return WEIR_ROUTERS && weir_round_robin(call);
    }
}

typedef struct {
    bool anywhere, near_trouble;
} weir_movement;

WEIR_TURN bool weir_give_turn(weir_instance *self, int node) {
    weir_call call = weir_call_to(self, node);
    return call.node->component != WEIR_NONE && !self->halted && call.status->wait < WEIR_AT_END &&
           weir_take_turn(&call);
}

/* Gives the nodes of a cycle more turns, up to a batch of them, without troubling the rest of the graph. */
WEIR_TURN void weir_go_round(weir_instance *self, int first, int last) {
    bool moved = true;
    for (size_t lap = 0; moved && !self->stopping && lap < weir_graph_of(self)->batch; lap++) {
        moved = false;
        WEIR_EACH_NODE
        for (int i = first; i <= last; i++)
            moved |= weir_give_turn(self, i);
    }
}

/* Gives a turn to each of a run of nodes that cuts no cycle. */
WEIR_TURN weir_movement weir_play_nodes(weir_instance *self, int first, int last) {
    weir_movement movement = {false, false};
    int last_mover = WEIR_NONE;
    WEIR_EACH_NODE
    for (int i = WEIR_UNROLLED ? 0 : first; i <= (WEIR_UNROLLED ? weir_graph_of(self)->node_count - 1 : last); i++) {
        const weir_node *node = &weir_graph_of(self)->nodes[i];
        if (i < first || i > last)
            continue;
        if (weir_give_turn(self, i)) {
            last_mover = i;
            movement.anywhere = true;
            movement.near_trouble |= node->component == self->troubled;
        }
        if (node->cycle_nodes > 0 && last_mover > i - node->cycle_nodes)
            weir_go_round(self, i - node->cycle_nodes + 1, i);
    }
    return movement;
}

WEIR_TURN weir_movement weir_play_round(weir_instance *self) {
    self->held = !weir_graph_of(self)->one_way;
    return weir_play_nodes(self, 0, weir_graph_of(self)->node_count - 1);
}

/* The node that a waiting node is waiting for in the end, or one of a ring that wait for each other. */
static int weir_find_cause(weir_instance *self, int node) {
    for (int steps = 0; steps < weir_graph_of(self)->node_count; steps++) {
        const weir_node_status *status = weir_status_of(self, node);
        if (status->wait != WEIR_ON_PRODUCER || status->channel == WEIR_NONE)
            break;
        node = weir_graph_of(self)->channels[status->channel].producer;
    }
    return node;
}

static bool weir_grow(weir_instance *self, int channel) {
    weir_fifo *fifo = weir_fifo_of(self, channel);
    const size_t limit = fifo->limit;
    fifo->limit = weir_smaller(2 * limit, weir_graph_of(self)->channels[channel].capacity);
    return fifo->limit > limit;
}

/* Grows the first channel that can, among the full ones that a node is waiting for in turn. So a run is stuck only if
 * it would be with every channel at its capacity, whichever have grown so far. */
static bool weir_make_way(weir_instance *self, int node) {
    for (int steps = 0; steps < weir_graph_of(self)->node_count; steps++) {
        const weir_node_status *status = weir_status_of(self, node);
        if (status->wait != WEIR_ON_ROOM || status->channel == WEIR_NONE)
            return false;
        if (weir_grow(self, status->channel))
            return true;
        node = weir_find_cause(self, weir_graph_of(self)->channels[status->channel].consumer);
    }
    return false;
}

/* What holds up the nodes that the run is for: one node for each reason, or WEIR_NONE. */
typedef struct {
    int cause[WEIR_BROKEN + 1];
    bool grew;
} weir_diagnosis;

static weir_diagnosis weir_diagnose(weir_instance *self, int component) {
    weir_diagnosis diagnosis = {{WEIR_NONE, WEIR_NONE, WEIR_NONE, WEIR_NONE, WEIR_NONE, WEIR_NONE}, false};
    for (int i = 0; i < weir_graph_of(self)->node_count && !diagnosis.grew; i++) {
        const weir_node *node = &weir_graph_of(self)->nodes[i];
        if (!node->wanted || (component != WEIR_NONE && node->component != component))
            continue;
        const int cause = weir_find_cause(self, i);
        diagnosis.cause[weir_status_of(self, cause)->wait] = cause;
        diagnosis.grew = weir_make_way(self, cause);
    }
    return diagnosis;
}

static weir_status weir_report_status(weir_instance *self, const weir_node_status *status, const char *position) {
#ifdef WEIR_ON_CORE
    weir_say_failure(status, position);
#else
    weir_word_error(weir_at(self, weir_graph_of(self)->error), weir_graph_of(self)->error_bytes, status, position);
#endif
    self->failed = true;
    return WEIR_FAILED;
}

static weir_status weir_report(weir_instance *self, int node) {
    return weir_report_status(self, weir_status_of(self, node), weir_graph_of(self)->nodes[node].position);
}

/* Runs the code that depends on parameters which were open until now. */
WEIR_HELPER void weir_set_up(weir_instance *self, weir_work *setup, void *state) {
    weir_node_status status = {.channel = WEIR_NONE};
    weir_call call = {.self = self, .node = weir_graph_of(self)->nodes, .status = &status};
    call.block.scratch = weir_at(self, weir_graph_of(self)->scratch);
    setup(&call, state, NULL, NULL, 1);
    if (status.wait == WEIR_BROKEN)
        weir_report_status(self, &status, NULL);
}

/* How a run ends when nothing is left to do. A source that failed while running ahead has harmed nothing. */
static weir_status weir_conclude(weir_instance *self, const weir_diagnosis *diagnosis) {
    for (int i = weir_graph_of(self)->node_count - 1; i >= 0 && self->troubled != WEIR_NONE; i--) {
        if (weir_status_of(self, i)->wait == WEIR_BROKEN && weir_graph_of(self)->nodes[i].fed)
            return weir_report(self, i);
    }
    if (diagnosis->cause[WEIR_AT_END] != WEIR_NONE || diagnosis->cause[WEIR_RETIRED] != WEIR_NONE)
        return WEIR_DRAINED;
    const int stuck = diagnosis->cause[diagnosis->cause[WEIR_ON_ROOM] != WEIR_NONE ? WEIR_ON_ROOM : WEIR_ON_PRODUCER];
    return stuck == WEIR_NONE ? WEIR_DRAINED : weir_report(self, stuck);
}

/* Lets the first routine that can do so fire on less than a quantum. Those after it may then have whole ones. */
static bool weir_flush(weir_instance *self) {
    bool moved = false;
    for (int i = 0; i < weir_graph_of(self)->node_count && weir_graph_of(self)->splits && !moved; i++) {
        self->settling = self->flushing = true;
        moved = weir_graph_of(self)->nodes[i].quantum > 0 && weir_give_turn(self, i);
        self->flushing = false;
    }
    return moved;
}

/* After a settling round that left nothing to do, in the whole graph or where a filter failed. Returns whether the
 * run can go on, and if not sets `result`. */
static bool weir_unblock(weir_instance *self, bool everywhere, weir_status *result) {
    for (;;) {
        const weir_diagnosis diagnosis = weir_diagnose(self, everywhere ? WEIR_NONE : self->troubled);
        if (diagnosis.grew || (!everywhere && diagnosis.cause[WEIR_BROKEN] == WEIR_NONE) || weir_flush(self))
            return true;
        if (diagnosis.cause[WEIR_BROKEN] != WEIR_NONE) {
            *result = weir_report(self, diagnosis.cause[WEIR_BROKEN]);
            return false;
        }
        if (diagnosis.cause[WEIR_ON_PORT] == WEIR_NONE) {
            *result = weir_conclude(self, &diagnosis);
            return false;
        }
        weir_call reader = weir_call_to(self, diagnosis.cause[WEIR_ON_PORT]);
        if (weir_read(&reader, true))
            return true;
    }
}

/* Whether a round that began with a reader running short has done all that the input allows. */
WEIR_HELPER bool weir_has_caught_up(weir_instance *self) {
    return self->settling && !self->held && self->troubled == WEIR_NONE &&
           weir_graph_of(self)->nodes[0].kind == WEIR_READER;
}

static weir_status weir_play_rounds(weir_instance *self) {
    weir_status result = WEIR_DRAINED;
    for (bool stalled = false;;) {
        const bool settles = stalled || self->troubled != WEIR_NONE || ++self->rounds % WEIR_ROUNDS_TO_SETTLE == 0;
        self->settling = settles;
        const weir_movement movement = weir_play_round(self);
        if (self->halted || self->stopping || weir_is_interrupted(self))
            return WEIR_STOPPED;
        stalled = !movement.anywhere;
        if (weir_has_caught_up(self)) {
            weir_call reader = weir_call_to(self, 0);
            if (!weir_read(&reader, true))
                return WEIR_DRAINED;
            stalled = false;
        } else if (settles && (stalled || (self->troubled != WEIR_NONE && !movement.near_trouble)) &&
                   !weir_unblock(self, stalled, &result)) {
            return result;
        }
    }
}

WEIR_HELPER weir_status weir_run(void *instance, const weir_io *io) {
    weir_instance *self = instance;
    if (self->failed || self->halted)
        return self->failed ? WEIR_FAILED : WEIR_STOPPED;
    self->io = io;
    self->stopping = false;
    WEIR_EACH_NODE
    for (int i = 0; i < weir_graph_of(self)->node_count; i++) {
        if (weir_graph_of(self)->nodes[i].kind == WEIR_READER)
            weir_status_of(self, i)->wait = WEIR_ON_PORT;
    }
    const unsigned long modes = weir_enter_filter_modes();
    const weir_status status = weir_play_rounds(self);
    weir_leave_filter_modes(modes);
    return status;
}

WEIR_HELPER const char *weir_error(const void *instance) {
    const weir_instance *self = instance;
    return self->failed ? (const char *)instance + weir_graph_of(self)->error : NULL;
}

/* Where the instance lies in the memory that its user gave. */
WEIR_HELPER void *weir_aligned(const void *memory) {
    return (char *)memory + (0 - (uintptr_t)memory) % WEIR_ALIGNMENT;
}

#endif
