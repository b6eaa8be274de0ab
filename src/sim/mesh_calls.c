/* mesh_calls.c: holds back what cores and ports have for the host, until it can be given in the order of its cycles. */
#include "sim/mesh_state.h"

Caller *caller_new(Actor *actor) {
    Arena *arena = actor->sim->arena;
    Caller *caller = NEW(arena, Caller);
    *caller =
        (Caller){actor, .calls = arena_array(arena, sizeof(HeldCall)), .words = arena_array(arena, sizeof(uint32_t))};
    g_ptr_array_add(actor->sim->callers, caller);
    return caller;
}

void caller_hold(Caller *caller, HeldCallKind kind, uint64_t cycle, uint32_t word) {
    if (!caller->actor->sim->is_replaying)
        g_array_append_vals(caller->calls, &(HeldCall){cycle, kind, word}, 1);
}

bool caller_take(Caller *caller, uint32_t *word) {
    if (caller->words_taken == caller->words->len)
        return false;
    *word = g_array_index(caller->words, uint32_t, caller->words_taken++);
    return true;
}

static const HeldCall *next_call(const Caller *caller) {
    const bool has_one = caller->calls_made < caller->calls->len && !caller->is_starved;
    return has_one ? &g_array_index(caller->calls, HeldCall, caller->calls_made) : NULL;
}

static Caller *earliest_caller(const GPtrArray *callers) {
    Caller *earliest = NULL;
    EACH_IN(Caller, caller, callers)
        if (next_call(caller) && (!earliest || next_call(caller)->cycle < next_call(earliest)->cycle))
            earliest = caller;
    return earliest;
}

static SimPortAnswer make_call(MeshSim *sim, const Actor *actor, HeldCall *call) {
    const MeshHost *host = &sim->host;
    if (call->kind == CALL_WRITE)
        return host->write(host->context, actor->port, call->word, call->cycle);
    if (call->kind == CALL_SEND)
        return host->send(host->context, actor->tile, call->word, call->cycle);
    if (call->kind == CALL_RECEIVE)
        return host->receive(host->context, actor->tile, &call->word);
    if (call->kind == CALL_FAULT) {
        sim->failure = *tile_outcome(&sim->tiles[actor->tile]);
        sim->failed_tile = actor->tile;
    }
    return SIM_PORT_ENDED;
}

static void drop_call(Caller *caller) {
    if (++caller->calls_made == caller->calls->len)
        caller->calls_made = g_array_set_size(caller->calls, 0)->len;
}

CallsResult mesh_make_calls(MeshSim *sim, uint64_t *last_cycle) {
    g_ptr_array_set_size(sim->calling, 0);
    EACH_IN(Caller, caller, sim->callers)
        if (next_call(caller))
            g_ptr_array_add(sim->calling, caller);
    for (Caller *caller; (caller = earliest_caller(sim->calling));) {
        HeldCall call = *next_call(caller);
        const SimPortAnswer answer = make_call(sim, caller->actor, &call);
        if (answer == SIM_PORT_ENDED) {
            sim->state = call.kind == CALL_FAULT ? MESH_FAULT : MESH_ENDED;
            *last_cycle = call.cycle;
            return CALLS_ENDED;
        }
        if (answer == SIM_PORT_NOT_YET && call.kind != CALL_RECEIVE)
            return CALLS_REFUSED;
        if (answer == SIM_PORT_NOT_YET) {
            caller->is_starved = true;
            continue;
        }
        drop_call(caller);
        if (call.kind == CALL_RECEIVE) {
            g_array_append_val(caller->words, call.word);
            actor_wake(caller->actor);
            return CALLS_WOKE;
        }
    }
    return CALLS_DONE;
}
