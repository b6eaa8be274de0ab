/* mesh_deadlock.c: finds who waits for whom in a mesh, and reports why its run failed. */
#include "sim/mesh_state.h"

#include <inttypes.h>

typedef struct {
    const Queue *queue; /* NULL unless it waits for another actor */
    bool is_for_word;   /* or else for room */
} Wait;

static Wait wait_of(const Actor *actor) {
    const MeshSim *sim = actor->sim;
    if (*actor->awaited != NEVER || actor_is_stopped(actor))
        return (Wait){0};
    const size_t slot = (size_t)((const char *)actor->awaited - (const char *)sim->slots) / sizeof(QueueSlot);
    return (Wait){&g_array_index(sim->queues, Queue, slot / (size_t)sim->image->mesh->queue_words),
                  actor->awaited == &sim->slots[slot].readable};
}

static const Actor *awaited_actor(const Actor *actor) {
    const Wait wait = actor ? wait_of(actor) : (Wait){0};
    return !wait.queue ? NULL : wait.is_for_word ? wait.queue->writer : wait.queue->reader;
}

static bool leads_to_ring(const Actor *start) {
    for (const Actor *slow = start, *fast = start; (fast = awaited_actor(awaited_actor(fast)));)
        if ((slow = awaited_actor(slow)) == fast)
            return true;
    return false;
}

const Actor *mesh_find_ring(const MeshSim *sim) {
    EACH_IN(Actor, actor, sim->actors)
        if (leads_to_ring(actor))
            return actor;
    return NULL;
}

const Actor *mesh_find_waiter(const MeshSim *sim) {
    bool has_cores = false;
    EACH_IN(Actor, actor, sim->actors) {
        if (actor->kind == ACTOR_CORE && wait_of(actor).queue)
            return actor;
        has_cores |= actor->kind == ACTOR_CORE;
    }
    return has_cores || !sim->actors->len ? NULL : sim->actors->pdata[0];
}

/* ---- The report ---- */

static const char *tile_name(const MeshSim *sim, int tile) {
    return arena_printf(sim->arena, "tile (%d, %d)", tile % sim->image->mesh->width, tile / sim->image->mesh->width);
}

static const char *actor_name(const Actor *actor) {
    const MeshSim *sim = actor->sim;
    if (actor->kind == ACTOR_CORE)
        return arena_printf(sim->arena, "the core of %s", tile_name(sim, actor->tile));
    if (actor->kind == ACTOR_SWITCH)
        return arena_printf(sim->arena, "switch %d of %s", actor->network, tile_name(sim, actor->tile));
    return arena_printf(sim->arena, "%s port %d", actor->kind == ACTOR_INPUT ? "input" : "output", actor->port);
}

static const char *whereabouts(const Actor *actor) {
    Arena *arena = actor->sim->arena;
    if (actor->kind == ACTOR_SWITCH)
        return arena_printf(arena, ", at step %d,", switch_step((const Switch *)actor));
    const SourceLine *line = actor->kind == ACTOR_CORE ? tile_waiting_line((const Tile *)actor) : NULL;
    return line && line->file ? arena_printf(arena, ", at %s:%d,", line->file, line->line) : "";
}

static const char *awaited_name(const Actor *actor, const Queue *queue) {
    const MeshSim *sim = actor->sim;
    const Actor *other = awaited_actor(actor);
    if (!other)
        return arena_printf(sim->arena, "the %s edge, which has no port", side_name(queue->side));
    const char *reason = !other->run ? ", which has no program" : actor_is_stopped(other) ? ", which has stopped" : "";
    return arena_printf(sim->arena, "%s%s", actor_name(other), reason);
}

/* One chain of waits, which ends in a ring or at something that will never act. */
static void report_deadlock(const MeshSim *sim, Diags *diags) {
    diag_error(diags, (Loc){0}, "the mesh is deadlocked after %" PRIu64 " cycle%s", sim->cycles,
               sim->cycles == 1 ? "" : "s");
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    const Actor *link = sim->has_ring ? mesh_find_ring(sim) : mesh_find_waiter(sim);
    for (Wait wait; link && (wait = wait_of(link)).queue && g_hash_table_add(shown, (void *)link);
         link = awaited_actor(link))
        diag_note(diags, (Loc){0}, "%s%s waits %s %s", actor_name(link), whereabouts(link),
                  wait.is_for_word ? "for a word from" : "to give a word to", awaited_name(link, wait.queue));
    int others = 0;
    EACH_IN(Actor, actor, sim->actors)
        others += actor->kind == ACTOR_CORE && wait_of(actor).queue && !g_hash_table_contains(shown, actor);
    if (others)
        diag_note(diags, (Loc){0}, "%d more core%s too", others, others == 1 ? " waits" : "s wait");
}

void mesh_sim_report(const MeshSim *sim, Diags *diags) {
    if (!sim_report(diags, &sim->failure))
        report_deadlock(sim, diags);
    else if (sim->failed_tile != NONE)
        diag_note(diags, (Loc){0}, "this was on %s", tile_name(sim, sim->failed_tile));
}
