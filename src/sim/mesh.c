/* mesh.c: runs the actors of a mesh from one horizon to the next. mesh_state.h has the design. */
#include "sim/mesh_state.h"

enum {
    TILE_CYCLES_AN_ADVANCE = 1 << 19,
    LEAST_CHECKPOINT_CYCLES = 1 << 16,
};

const uint64_t mesh_never = NEVER;

static void save_checkpoint(MeshSim *sim) {
    checkpoint_save(sim->checkpoint);
    sim->checkpoint_cycles = sim->cycles;
    EACH_IN(Caller, caller, sim->callers) {
        g_array_remove_range(caller->words, 0, caller->words_taken);
        caller->words_taken = 0;
    }
}

/* Saving a byte takes a few hundredths of the time of a cycle. */
static bool checkpoint_is_due(const MeshSim *sim) {
    const uint64_t tile_bytes = checkpoint_bytes(sim->checkpoint) / (size_t)mesh_tiles(sim->image->mesh);
    return sim->cycles - sim->checkpoint_cycles >= MAX(LEAST_CHECKPOINT_CYCLES, tile_bytes);
}

static void start_ports(MeshSim *sim, ActorKind kind, const GArray *ports) {
    for (guint i = 0; ports && i < ports->len; i++)
        mesh_start_port(sim, kind, (int)i);
}

MeshSim *mesh_sim_new(Arena *arena, const MeshImage *image, MeshHost host, MeshOptions options) {
    const int tiles = mesh_tiles(image->mesh);
    MeshSim *sim = NEW(arena, MeshSim);
    *sim = (MeshSim){arena,
                     image,
                     host,
                     options,
                     .tiles = NEW_ARRAY(arena, Tile, tiles),
                     .switches = NEW_ARRAY(arena, Switch, tiles * MESH_NETWORKS),
                     .actors = arena_list(arena),
                     .callers = arena_list(arena),
                     .calling = arena_list(arena),
                     .checkpoint = checkpoint_new(arena),
                     .failed_tile = NONE};
    if (!options.cycle_limit)
        sim->options.cycle_limit = NEVER;
    mesh_start_queues(sim);
    for (int tile = 0; tile < tiles; tile++) {
        mesh_start_tile(sim, tile);
        for (int network = 0; network < MESH_NETWORKS; network++)
            mesh_start_switch(sim, tile, network);
    }
    start_ports(sim, ACTOR_OUTPUT, image->outputs);
    start_ports(sim, ACTOR_INPUT, image->inputs);
    mesh_refresh_tiles(sim);
    checkpoint_cover(sim->checkpoint, sim->tiles, (size_t)tiles * sizeof(Tile));
    checkpoint_cover(sim->checkpoint, sim->switches, (size_t)tiles * MESH_NETWORKS * sizeof(Switch));
    checkpoint_cover(sim->checkpoint, sim->slots,
                     sim->queues->len * (size_t)image->mesh->queue_words * sizeof(QueueSlot));
    save_checkpoint(sim);
    return sim;
}

/* Looking at every actor costs less than keeping a list of those that can run. */
static void run_actors(const MeshSim *sim, uint64_t horizon) {
    for (bool has_run = true; has_run;) {
        has_run = false;
        EACH_IN(Actor, actor, sim->actors) {
            if (*actor->awaited < horizon) {
                actor->run(actor, horizon);
                has_run = true;
            }
        }
    }
}

/* The first cycle in which any may act. */
static uint64_t next_cycle(const MeshSim *sim) {
    uint64_t next = NEVER;
    EACH_IN(Actor, actor, sim->actors)
        next = MIN(next, *actor->awaited);
    return next;
}

/* The first cycle in which none has acted. */
static uint64_t idle_cycle(const MeshSim *sim) {
    uint64_t idle = 0;
    EACH_IN(Actor, actor, sim->actors)
        idle = MAX(idle, actor->time);
    return idle;
}

/* Those that did not need a word that the host kept back may have been past `cycles` at the checkpoint already. */
static void end_after(MeshSim *sim, uint64_t cycles) {
    checkpoint_restore(sim->checkpoint);
    mesh_refresh_tiles(sim);
    sim->is_replaying = true;
    sim->cycles = MAX(cycles, sim->checkpoint_cycles);
    EACH_IN(Caller, caller, sim->callers) {
        const Actor *actor = caller->actor;
        caller->words_taken = 0;
        if (actor->kind != ACTOR_CORE || tile_outcome(&sim->tiles[actor->tile])->state == SIM_RUNNING)
            actor_wake(caller->actor);
    }
    run_actors(sim, sim->cycles);
}

static bool is_starved(const MeshSim *sim) {
    EACH_IN(Caller, caller, sim->callers)
        if (caller->is_starved)
            return true;
    return false;
}

static void ask_host_again(const MeshSim *sim) {
    EACH_IN(Caller, caller, sim->callers) {
        if (caller->is_starved && caller->actor->kind == ACTOR_INPUT)
            actor_wake(caller->actor);
        caller->is_starved = false;
    }
}

/* Once all calls have been made. A ring is given until the next horizon, for the words that have left it to arrive. */
static MeshState judge(MeshSim *sim) {
    const uint64_t next = next_cycle(sim);
    const bool had_ring = sim->has_ring;
    sim->has_ring = mesh_find_ring(sim);
    if (sim->has_ring && (had_ring || next == NEVER))
        return MESH_FAULT;
    if (next == NEVER)
        return is_starved(sim) ? MESH_WAITING : mesh_find_waiter(sim) ? MESH_FAULT : MESH_ENDED;
    if (next < sim->options.cycle_limit)
        return MESH_RUNNING;
    sim->cycles = sim->options.cycle_limit;
    sim->failure = sim_limit_outcome(sim->arena, sim->cycles);
    return MESH_FAULT;
}

static uint64_t next_horizon(const MeshSim *sim) {
    const uint64_t start = MIN(next_cycle(sim), sim->cycles);
    return MIN(start + TILE_CYCLES_AN_ADVANCE / (uint64_t)mesh_tiles(sim->image->mesh), sim->options.cycle_limit);
}

MeshState mesh_sim_advance(MeshSim *sim) {
    if (sim->state == MESH_ENDED || sim->state == MESH_FAULT)
        return sim->state;
    /* While the host has no room, calls must not pile up. A port that it starves must not hold the others back. */
    if (!sim->was_refused)
        sim->horizon = next_horizon(sim);
    ask_host_again(sim);
    uint64_t last_cycle = 0;
    CallsResult result = CALLS_WOKE;
    while (result == CALLS_WOKE) {
        run_actors(sim, sim->horizon);
        result = mesh_make_calls(sim, &last_cycle);
    }
    sim->cycles = MAX(sim->cycles, next_cycle(sim) == NEVER ? idle_cycle(sim) : sim->horizon);
    sim->was_refused = result == CALLS_REFUSED;
    if (result == CALLS_ENDED)
        end_after(sim, last_cycle + 1);
    else
        sim->state = sim->was_refused ? MESH_WAITING : judge(sim);
    if (result == CALLS_DONE && checkpoint_is_due(sim))
        save_checkpoint(sim);
    return sim->state;
}

uint64_t mesh_sim_cycles(const MeshSim *sim) {
    return sim->cycles;
}
