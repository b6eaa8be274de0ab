/* mesh_network.c: the queues, switches and edge ports of a simulated mesh. */
#include "sim/mesh_state.h"
#include "sim/rig.h"

/* ---- Queues ---- */

static int place_count(const Mesh *mesh) {
    return mesh_tiles(mesh) * MESH_NETWORKS * SIDES * 2;
}

void mesh_start_queues(MeshSim *sim) {
    const Mesh *mesh = sim->image->mesh;
    sim->queues = arena_array(sim->arena, sizeof(Queue));
    sim->slots = NEW_ARRAY(sim->arena, QueueSlot, place_count(mesh) * mesh->queue_words);
    sim->queue_places = NEW_ARRAY(sim->arena, int, place_count(mesh));
}

static int add_queue(MeshSim *sim, Queue queue) {
    const int words = sim->image->mesh->queue_words;
    QueueSlot *slots = sim->slots + (size_t)sim->queues->len * (size_t)words;
    for (int i = 0; i < words; i++)
        slots[i] = (QueueSlot){.readable = NEVER, .next = &slots[(i + 1) % words]};
    return (int)g_array_append_val(sim->queues, queue)->len;
}

static int queue_number(MeshSim *sim, int tile, int network, Side side, bool leads_in) {
    const int neighbour = side == SIDE_CORE ? NONE : mesh_neighbour(sim->image->mesh, tile, side);
    if (neighbour != NONE && !leads_in)
        return queue_number(sim, neighbour, network, side_opposite(side), true);
    int *place = &sim->queue_places[((tile * MESH_NETWORKS + network) * SIDES + (int)side) * 2 + leads_in];
    Actor *own = &mesh_switch(sim, tile, network)->actor;
    Actor *other = side == SIDE_CORE   ? &sim->tiles[tile].actor
                   : neighbour != NONE ? &mesh_switch(sim, neighbour, network)->actor
                                       : NULL;
    if (!*place)
        *place = add_queue(sim, (Queue){leads_in ? own : other, leads_in ? other : own, side});
    return *place - 1;
}

QueueSlot *mesh_queue_end(Actor *actor, int network, Side side, bool leads_in, bool reads) {
    MeshSim *sim = actor->sim;
    const int number = queue_number(sim, actor->tile, network, side, leads_in);
    Queue *queue = &g_array_index(sim->queues, Queue, number);
    *(reads ? &queue->reader : &queue->writer) = actor;
    return sim->slots + (size_t)number * (size_t)sim->image->mesh->queue_words;
}

static inline const uint64_t *later(const uint64_t *a, const uint64_t *b) {
    return *b > *a ? b : a;
}

/* ---- Switches ---- */

/* A SwitchStep, with its ends in the switch. */
struct Route {
    QueueSlot **from, **to[SIDES];
    int to_count, number;
    uint32_t words, trips;
    const Route *next, *again; /* `again` is NULL unless it ends a loop */
};

static inline const Route *next_route(Switch *self, const Route *route) {
    if (route->again && ++self->trips_made < route->trips) {
        route = route->again;
    } else {
        self->trips_made = route->again ? 0 : self->trips_made;
        route = route->next;
    }
    self->words_begun += route->words;
    return route;
}

static void run_broadcasts(Actor *actor, uint64_t horizon);

/* For as long as its steps each lead to one side. Most of the time of a network is spent here. */
static void run_switch(Actor *actor, uint64_t horizon) {
    Switch *self = (Switch *)actor;
    const Route *route = self->route;
    uint32_t left = self->words_left;
    uint64_t time = actor->time;
    for (; route->to_count == 1; route = next_route(self, route), left = route->words) {
        QueueSlot *from = *route->from, *to = **route->to;
        for (uint64_t cycle; left && (cycle = MAX(time, MAX(from->readable, to->writable))) < horizon; left--) {
            queue_write(&to, cycle, queue_read(&from, cycle));
            time = cycle + 1;
        }
        *route->from = from;
        **route->to = to;
        if (left) {
            actor->awaited = from->readable >= horizon ? &from->readable
                             : to->writable >= horizon ? &to->writable
                                                       : &actor->time;
            break;
        }
    }
    self->route = route;
    self->words_left = left;
    actor->time = time;
    if (route->to_count != 1)
        TAIL run_broadcasts(actor, horizon);
}

static __attribute__((noinline)) void run_broadcasts(Actor *actor, uint64_t horizon) {
    Switch *self = (Switch *)actor;
    for (const Route *route; (route = self->route)->to_count != 1;) {
        actor->awaited = later(&actor->time, &(*route->from)->readable);
        for (int i = 0; i < route->to_count; i++)
            actor->awaited = later(actor->awaited, &(*route->to[i])->writable);
        const uint64_t cycle = *actor->awaited;
        if (cycle >= horizon)
            return;
        const uint32_t word = queue_read(route->from, cycle);
        for (int i = 0; i < route->to_count; i++)
            queue_write(route->to[i], cycle, word);
        actor->time = cycle + 1;
        if (!--self->words_left) {
            self->route = next_route(self, route);
            self->words_left = self->route->words;
        }
    }
    TAIL run_switch(actor, horizon);
}

static QueueSlot **switch_end(Switch *self, Side side, bool is_input) {
    QueueSlot **end = is_input ? &self->inputs[side] : &self->outputs[side];
    *end = mesh_queue_end(&self->actor, self->actor.network, side, is_input, is_input);
    return end;
}

static const Route *routes_of(Switch *self, const GArray *steps) {
    Route *routes = NEW_ARRAY(self->actor.sim->arena, Route, steps->len);
    for (guint i = 0; i < steps->len; i++) {
        const SwitchStep *step = &g_array_index(steps, SwitchStep, i);
        g_assert(step->words && step->loop <= i + 1);
        Route *route = &routes[i];
        *route = (Route){.from = switch_end(self, step->from, true),
                         .number = (int)i,
                         .words = step->words,
                         .trips = step->trips,
                         .next = &routes[(i + 1) % steps->len],
                         .again = step->loop ? route + 1 - step->loop : NULL};
        for (Side side = 0; side < SIDES; side++)
            if (step->to >> side & 1)
                route->to[route->to_count++] = switch_end(self, side, false);
    }
    return routes;
}

void mesh_start_switch(MeshSim *sim, int tile, int network) {
    Switch *self = mesh_switch(sim, tile, network);
    self->actor = (Actor){&mesh_never, .sim = sim, .kind = ACTOR_SWITCH, .tile = tile, .network = network};
    const GArray *steps = sim->image->tiles[tile].switches[network];
    if (!steps || !steps->len)
        return;
    self->route = routes_of(self, steps);
    self->words_begun = self->words_left = self->route->words;
    self->actor.run = run_switch;
    actor_wake(&self->actor);
    g_ptr_array_add(sim->actors, self);
}

uint64_t switch_words(const Switch *actor) {
    return actor->words_begun - actor->words_left;
}

int switch_step(const Switch *actor) {
    return actor->route->number;
}

/* ---- Ports ---- */

typedef struct {
    Actor actor;
    QueueSlot *end;
    uint64_t lead; /* that is left */
    Caller *caller;
} EdgeActor;

static bool fetch_word(EdgeActor *self, uint64_t cycle, uint32_t *word) {
    const MeshSim *sim = self->actor.sim;
    Caller *caller = self->caller;
    if (sim->is_replaying)
        return caller_take(caller, word);
    const SimPortAnswer answer = sim->host.read(sim->host.context, self->actor.port, word);
    if (answer == SIM_PORT_DONE)
        caller->words_taken = g_array_append_vals(caller->words, word, 1)->len;
    else if (answer == SIM_PORT_ENDED)
        caller_hold(caller, CALL_INPUT_ENDED, cycle, 0);
    else
        caller->is_starved = true;
    return answer == SIM_PORT_DONE;
}

static void run_input(Actor *actor, uint64_t horizon) {
    EdgeActor *self = (EdgeActor *)actor;
    for (uint64_t cycle; (cycle = *(actor->awaited = later(&actor->time, &self->end->writable))) < horizon;) {
        uint32_t word = 0;
        if (self->lead) {
            self->lead--;
        } else if (!fetch_word(self, cycle, &word)) {
            actor->awaited = &mesh_never;
            return;
        }
        queue_write(&self->end, cycle, word);
        actor->time = cycle + 1;
    }
}

static void run_output(Actor *actor, uint64_t horizon) {
    EdgeActor *self = (EdgeActor *)actor;
    for (uint64_t cycle; (cycle = *(actor->awaited = later(&actor->time, &self->end->readable))) < horizon;) {
        const uint32_t word = queue_read(&self->end, cycle);
        if (self->lead)
            self->lead--;
        else
            caller_hold(self->caller, CALL_WRITE, cycle, word);
        actor->time = cycle + 1;
    }
}

void mesh_start_port(MeshSim *sim, ActorKind kind, int number) {
    const bool is_input = kind == ACTOR_INPUT;
    const EdgePort *port = &g_array_index(is_input ? sim->image->inputs : sim->image->outputs, EdgePort, number);
    g_assert(port->side != SIDE_CORE && mesh_neighbour(sim->image->mesh, port->tile, port->side) == NONE);
    EdgeActor *self = NEW(sim->arena, EdgeActor);
    self->actor =
        (Actor){&self->actor.time, 0, is_input ? run_input : run_output, sim, kind, port->tile, port->network, number};
    self->end = mesh_queue_end(&self->actor, port->network, port->side, is_input, !is_input);
    self->lead = port->lead;
    self->caller = caller_new(&self->actor);
    checkpoint_cover(sim->checkpoint, self, sizeof *self);
    g_ptr_array_add(sim->actors, self);
}
