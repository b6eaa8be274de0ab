/* mesh_sim_lockstep.h: a mesh as its headers describe it, a cycle at a time. It shares no code with the simulator. */
#ifndef WEIR_TESTS_MESH_SIM_LOCKSTEP_H
#define WEIR_TESTS_MESH_SIM_LOCKSTEP_H

#include "mesh_sim_programs.h"

typedef enum { DO_NOTHING, DO_GET, DO_PUT, DO_SEND, DO_RECEIVE, DO_LOAD, DO_EXIT, DO_FAULT } Deed;

/* An instruction. It also adds to a sum, which is what the core puts and sends: the last word got, the last received,
 * or a constant. After the last instruction comes the second. */
typedef struct {
    Deed deed;
    int detail; /* the network, or the line of the cache */
    int term;
} Order;

enum { TERM_GOT = -1, TERM_RECEIVED = -2, MOST_MODEL_TILES = 16, MOST_MODEL_WORDS = 8 };

typedef struct {
    uint32_t words[MOST_MODEL_WORDS];
    int count;
    int held; /* when the cycle began */
} ModelQueue;

typedef struct {
    ModelQueue in[SIDES], out[SIDES]; /* `out` only to the core and at an edge */
    guint step;
    uint32_t words, trips;
    uint64_t moved;
} ModelSwitch;

typedef struct {
    const GArray *orders; /* Order; or NULL */
    guint at;
    uint32_t sum, got, received;
    int cached_line, miss_left;
    bool has_stopped;
    GString *doings;        /* a TileDoing for each cycle */
    uint64_t *runs, *waits; /* by address */
    ModelSwitch switches[MESH_NETWORKS];
} ModelTile;

typedef struct {
    const MeshImage *image;
    LoggingHost host;
    ModelTile tiles[MOST_MODEL_TILES];
    uint64_t led_in[MOST_LOGGED_PORTS], led_out[MOST_LOGGED_PORTS];
    uint64_t cycles;
    MeshState state;
    bool has_acted; /* in this cycle */
} Model;

static inline bool model_has_room(const Model *model, const ModelQueue *queue) {
    return queue->held < model->image->mesh->queue_words;
}

static inline uint32_t model_pop(ModelQueue *queue) {
    const uint32_t word = queue->words[0];
    memmove(queue->words, queue->words + 1, (size_t)--queue->count * sizeof word);
    return word;
}

static inline void model_push(ModelQueue *queue, uint32_t word) {
    queue->words[queue->count++] = word;
}

static inline ModelQueue *model_output(Model *model, int tile, int network, Side side) {
    const int next = side == SIDE_CORE ? NONE : mesh_neighbour(model->image->mesh, tile, side);
    return next == NONE ? &model->tiles[tile].switches[network].out[side]
                        : &model->tiles[next].switches[network].in[side_opposite(side)];
}

static inline void model_hear(Model *model, SimPortAnswer answer) {
    if (answer == SIM_PORT_ENDED)
        model->state = MESH_ENDED;
}

static inline void model_switch(Model *model, int tile, int network) {
    ModelSwitch *self = &model->tiles[tile].switches[network];
    const GArray *steps = model->image->tiles[tile].switches[network];
    if (!steps->len)
        return;
    const SwitchStep *step = &g_array_index(steps, SwitchStep, self->step);
    bool can = self->in[step->from].held > 0;
    for (Side side = 0; side < SIDES; side++)
        can &= !(step->to >> side & 1) || model_has_room(model, model_output(model, tile, network, side));
    if (!can)
        return;
    const uint32_t word = model_pop(&self->in[step->from]);
    for (Side side = 0; side < SIDES; side++)
        if (step->to >> side & 1)
            model_push(model_output(model, tile, network, side), word);
    model->has_acted = true;
    self->moved++;
    if (++self->words < step->words)
        return;
    self->words = 0;
    if (step->loop && ++self->trips < step->trips)
        self->step -= step->loop;
    else if (step->loop)
        self->trips = 0;
    self->step = (self->step + 1) % steps->len;
}

/* Once the run has ended, the host hears no more of that cycle. */
static inline void model_carry_out(Model *model, int tile, Order order) {
    ModelTile *self = &model->tiles[tile];
    const bool host_hears = model->state == MESH_RUNNING;
    const uint32_t sum = self->sum;
    self->sum += order.term == TERM_GOT        ? self->got
                 : order.term == TERM_RECEIVED ? self->received
                                               : (uint32_t)order.term;
    if (order.deed == DO_GET)
        self->got = model_pop(&self->switches[order.detail].out[SIDE_CORE]);
    if (order.deed == DO_PUT)
        model_push(&self->switches[order.detail].in[SIDE_CORE], sum);
    if (order.deed == DO_SEND && host_hears)
        model_hear(model, log_send(&model->host, tile, sum, model->cycles));
    if (order.deed == DO_RECEIVE && host_hears)
        model_hear(model, log_receive(&model->host, tile, &self->received));
    if (order.deed == DO_LOAD && self->cached_line != order.detail) {
        self->cached_line = order.detail;
        self->miss_left = MISS_CYCLES;
    }
    if (order.deed == DO_FAULT && host_hears)
        model->state = MESH_FAULT;
    self->has_stopped = order.deed == DO_EXIT || order.deed == DO_FAULT;
}

static inline TileDoing model_core(Model *model, int tile) {
    ModelTile *self = &model->tiles[tile];
    if (self->miss_left) {
        self->miss_left--;
        return TILE_STALLED;
    }
    const Order order = g_array_index(self->orders, Order, self->at);
    if ((order.deed == DO_GET && !self->switches[order.detail].out[SIDE_CORE].held) ||
        (order.deed == DO_PUT && !model_has_room(model, &self->switches[order.detail].in[SIDE_CORE]))) {
        self->waits[self->at]++;
        return TILE_BLOCKED;
    }
    model_carry_out(model, tile, order);
    self->runs[self->at]++;
    self->at = self->at + 1 < self->orders->len ? self->at + 1 : 1;
    return TILE_EXECUTING;
}

static inline void model_ports(Model *model) {
    for (guint i = 0; i < model->image->outputs->len; i++) {
        const EdgePort *port = &g_array_index(model->image->outputs, EdgePort, i);
        ModelQueue *queue = model_output(model, port->tile, port->network, port->side);
        if (!queue->held)
            continue;
        model->has_acted = true;
        const uint32_t word = model_pop(queue);
        if (model->led_out[i]++ >= port->lead && model->state == MESH_RUNNING)
            model_hear(model, log_write(&model->host, (int)i, word, model->cycles));
    }
    for (guint i = 0; i < model->image->inputs->len && model->state == MESH_RUNNING; i++) {
        const EdgePort *port = &g_array_index(model->image->inputs, EdgePort, i);
        ModelQueue *queue = &model->tiles[port->tile].switches[port->network].in[port->side];
        uint32_t word = 0;
        if (!model_has_room(model, queue))
            continue;
        model->has_acted = true;
        if (model->led_in[i]++ >= port->lead)
            model_hear(model, give_word(&model->host, (int)i, &word));
        model_push(queue, word);
    }
}

static inline void model_begin_cycle(Model *model) {
    model->has_acted = false;
    for (ModelTile *tile = model->tiles; tile < model->tiles + mesh_tiles(model->image->mesh); tile++) {
        for (ModelSwitch *self = tile->switches; self < tile->switches + MESH_NETWORKS; self++) {
            for (Side side = 0; side < SIDES; side++) {
                self->in[side].held = self->in[side].count;
                self->out[side].held = self->out[side].count;
            }
        }
    }
}

static inline void model_cycle(Model *model) {
    model_begin_cycle(model);
    for (int tile = 0; tile < mesh_tiles(model->image->mesh); tile++) {
        ModelTile *self = &model->tiles[tile];
        if (self->orders && !self->has_stopped) {
            const TileDoing doing = model_core(model, tile);
            g_string_append_c(self->doings, (char)doing);
            model->has_acted |= doing != TILE_BLOCKED;
        }
        for (int network = 0; network < MESH_NETWORKS; network++)
            model_switch(model, tile, network);
    }
    model_ports(model);
    model->cycles++;
}

#endif
