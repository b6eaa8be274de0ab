/* mesh_tile.c: the cores of a simulated mesh, as actors, and their counts. */
#include "sim/mesh_state.h"
#include "sim/service.h"
#include "sim/state.h"

/* Of the action that it has stopped at. */
static uint64_t cycle_reached(const Core *core) {
    return core->deadline - (uint64_t)core->fuel + (uint64_t)core->next->micro->offset;
}

/* ---- The port to the host ---- */

static SimPortAnswer send_word(void *context, G_GNUC_UNUSED int channel, uint32_t word) {
    const Tile *tile = context;
    caller_hold(tile->caller, CALL_SEND, cycle_reached(tile->core), word);
    return SIM_PORT_DONE;
}

static SimPortAnswer receive_word(void *context, G_GNUC_UNUSED int channel, uint32_t *word) {
    const Tile *tile = context;
    if (caller_take(tile->caller, word))
        return SIM_PORT_DONE;
    tile->core->waits_since = cycle_reached(tile->core);
    caller_hold(tile->caller, CALL_RECEIVE, tile->core->waits_since, 0);
    tile->core->awaited = &mesh_never;
    return SIM_PORT_NOT_YET;
}

/* ---- Running ---- */

void mesh_refresh_tiles(MeshSim *sim) {
    for (Tile *tile = sim->tiles; tile < sim->tiles + mesh_tiles(sim->image->mesh); tile++)
        if (tile->core)
            tile->cells = core_updated_cells(tile->core);
}

static void stop_tile(Tile *tile, uint64_t cycles) {
    tile->actor.awaited = &mesh_never;
    tile->actor.time = tile->core->cycles = cycles;
    if (tile_outcome(tile)->cause)
        caller_hold(tile->caller, CALL_FAULT, MAX(cycles, 1) - 1, 0);
}

/* For a core that has stopped for some other reason than a queue. */
static __attribute__((noinline)) void attend_to(Tile *tile) {
    Core *core = tile->core;
    tile->actor.time = cycle_reached(core);
    actor_wake(&tile->actor);
    g_string_truncate(tile->printed, 0);
    if (core->needs_run) {
        core_find_next_run(core);
        mesh_refresh_tiles(tile->actor.sim);
    }
    if (!rig_is_running(&core->rig)) {
        core_locate(core, &core->rig);
        stop_tile(tile, tile->actor.time + 1);
    }
}

static void run_tile(Actor *actor, uint64_t horizon) {
    Tile *tile = (Tile *)actor;
    Core *core = tile->core;
    const int64_t fuel = core->fuel + (int64_t)(horizon - core->deadline);
    core->deadline = horizon;
    core->awaited = NULL;
    core->next->run(core->next, tile->cells, core, tile->memory, fuel);
    actor->time = core->waits_since;
    actor->awaited = core->awaited;
    if (G_UNLIKELY(!actor->awaited))
        attend_to(tile);
}

const SimOutcome *tile_outcome(const Tile *tile) {
    return &tile->core->rig.outcome;
}

const SourceLine *tile_waiting_line(const Tile *tile) {
    Rig rig = tile->core->rig;
    rig.outcome.cause = "";
    core_locate(tile->core, &rig);
    return rig.outcome.line;
}

/* ---- Starting ---- */

static CoreProgram *program_for(const MeshSim *sim, int tile) {
    const TileImage *images = sim->image->tiles;
    for (int earlier = 0; earlier < tile; earlier++)
        if (images[earlier].image == images[tile].image)
            return sim->tiles[earlier].core->program;
    return core_program_new(sim->arena, images[tile].image);
}

static void cover_core(Checkpoint *checkpoint, Core *core) {
    const Machine *machine = core->program->machine;
    checkpoint_cover(checkpoint, core, sizeof *core);
    checkpoint_cover(checkpoint, core->rig.host, sizeof *core->rig.host);
    checkpoint_cover(checkpoint, core->stalls, core->program->image->instruction_count * sizeof *core->stalls);
    checkpoint_cover_array(checkpoint, core->cells);
    if (core->stall_log)
        checkpoint_cover(checkpoint, core->stall_log, sizeof *core->stall_log);
    for (int i = 0; i < machine->memory_count; i++) {
        checkpoint_cover(checkpoint, core->rig.memories[i].bytes, core->rig.memories[i].size);
        checkpoint_cover(checkpoint, core->tags[i], (size_t)machine->memories[i].cache.lines * sizeof **core->tags);
    }
}

void mesh_start_tile(MeshSim *sim, int number) {
    Arena *arena = sim->arena;
    Tile *tile = &sim->tiles[number];
    const TileImage *image = &sim->image->tiles[number];
    tile->actor = (Actor){&mesh_never, .sim = sim, .kind = ACTOR_CORE, .tile = number};
    if (!image->image)
        return;
    tile->caller = caller_new(&tile->actor);
    tile->printed = arena_string(arena);
    SimHost *host = sim_host_new(
        arena,
        (SimHostOptions){.output = tile->printed, .streams = {receive_word, send_word, tile}, .is_sealed = true});
    Core *core = tile->core =
        core_new(arena, program_for(sim, number), host, (CoreOptions){.contents = image->contents});
    if (!rig_is_running(&core->rig)) {
        stop_tile(tile, 0);
        return;
    }
    for (Opcode code = OPCODE_GET0; code <= OPCODE_PUT1; code++) {
        const bool gets = base_operations[code].outputs;
        core->queue_ends[code - OPCODE_GET0] =
            mesh_queue_end(&tile->actor, opcode_network(code), SIDE_CORE, !gets, gets);
    }
    for (int network = 0; network < MESH_NETWORKS; network++)
        core->switches[network] = &mesh_switch(sim, number, network)->actor;
    core->stall_log = sim->options.keeps_timeline ? NEW(arena, StallLog) : NULL;
    tile->memory = core->rig.memories->bytes;
    tile->actor.run = run_tile;
    actor_wake(&tile->actor);
    cover_core(sim->checkpoint, core);
    g_ptr_array_add(sim->actors, tile);
}

/* ---- Counts ---- */

static void add_span(GArray *spans, uint64_t start, uint64_t end, TileDoing doing) {
    TileSpan *last = spans->len ? &g_array_index(spans, TileSpan, spans->len - 1) : NULL;
    if (start >= end)
        return;
    if (last && last->doing == doing)
        last->end = end;
    else
        g_array_append_vals(spans, &(TileSpan){start, end, doing}, 1);
}

/* The core has been blocked since `last_wait`, if that is before `end`. */
static GArray *timeline_of(Arena *arena, const StallLog *log, uint64_t last_wait, uint64_t end) {
    GArray *spans = arena_array(arena, sizeof(TileSpan));
    const uint64_t first = log->count - MIN(log->count, LOGGED_STALLS);
    uint64_t at = first ? log->stalls[first % LOGGED_STALLS].start : 0;
    for (uint64_t i = first; i < log->count; i++) {
        const LoggedStall *stall = &log->stalls[i % LOGGED_STALLS];
        /* The stalls of one instruction follow each other. */
        const uint64_t start = MAX(stall->start, at);
        add_span(spans, at, MIN(start, end), TILE_EXECUTING);
        at = start + stall->cycles;
        add_span(spans, start, MIN(at, end), stall->is_miss ? TILE_STALLED : TILE_BLOCKED);
    }
    add_span(spans, at, MIN(last_wait, end), TILE_EXECUTING);
    add_span(spans, MAX(at, last_wait), end, TILE_BLOCKED);
    return spans;
}

static TileCounts count_tile(Arena *arena, const Tile *tile, uint64_t cycles) {
    Core core = *tile->core;
    const uint64_t time = tile->actor.time;
    /* Time stands still for one that waits for the host. */
    if (rig_is_running(&core.rig))
        core.cycles = actor_is_stopped(&tile->actor) ? MIN(time + 1, cycles) : cycles;
    const uint64_t wait = actor_is_stopped(&tile->actor) ? 0 : core.cycles - MIN(time, core.cycles);
    core.blocked_cycles += wait;
    TileCounts counts = {.core = core_counts(arena, &core), .blocked_cycles = core.blocked_cycles};
    if (wait)
        counts.core.instructions[micro_address(core.next->micro)].stall_cycles += wait;
    if (core.stall_log)
        counts.timeline = timeline_of(arena, core.stall_log, core.cycles - wait, core.cycles);
    return counts;
}

TileCounts *mesh_sim_counts(Arena *arena, const MeshSim *sim) {
    const int tiles = mesh_tiles(sim->image->mesh);
    TileCounts *counts = NEW_ARRAY(arena, TileCounts, tiles);
    for (int tile = 0; tile < tiles; tile++) {
        if (sim->tiles[tile].core)
            counts[tile] = count_tile(arena, &sim->tiles[tile], sim->cycles);
        for (int network = 0; network < MESH_NETWORKS; network++)
            counts[tile].switch_words[network] = switch_words(mesh_switch(sim, tile, network));
    }
    return counts;
}
