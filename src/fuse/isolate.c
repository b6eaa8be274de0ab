/* isolate.c: cuts a trace into a front that reads no state, a core that updates it, and a back that the state does not
 * need. */
#include "fuse/isolate.h"

#include "fuse/cut.h"
#include "kernel/cost.h"

enum { ZONE_FRONT, ZONE_CORE, ZONE_BACK };

/* Rough cycles: for a cell to cross a cut, and the least gain that is worth another filter. */
static const double CROSSING_CYCLES = 1.2, LEAST_GAIN = 1.2;

static int id_of(const Expr *value) {
    return as_value(value)->id;
}

static void mark_operands(const Expr *value, bool *marks) {
    const Expr *operands[] = {value->a, value->b, value->c};
    for (int i = 0; i < 3 && operands[i]; i++)
        marks[id_of(operands[i])] = true;
}

/* By Value id: whether the new state depends on it. */
static const bool *find_feeding(Arena *arena, const Trace *trace) {
    bool *feeds = NEW_ARRAY(arena, bool, trace->values->len);
    for (guint i = 0; i < trace->updates->len; i++)
        feeds[id_of(g_array_index(trace->updates, Update, i).value)] = true;
    for (guint id = trace->values->len; id-- > 0;) {
        if (feeds[id])
            mark_operands(trace->values->pdata[id], feeds);
    }
    return feeds;
}

static int zone_for(const Cut *cut, const Expr *value, bool feeds) {
    Storage storage = value->op == OP_LOAD ? value->var->storage : STORAGE_TABLE;
    if (storage == STORAGE_STATE)
        return ZONE_CORE;
    int zone = cut_latest_operand(cut, value, storage == STORAGE_INPUT ? cut->first : ANY_STAGE);
    return zone == ANY_STAGE || zone == ZONE_FRONT || feeds || storage == STORAGE_INPUT ? zone : cut->last;
}

static Cut make_cut(Arena *arena, const Trace *trace, int first, int last) {
    Cut cut = cut_new(arena, trace, first, last);
    const bool *feeds = find_feeding(arena, trace);
    EACH_IN(Value, value, trace->values)
        cut.stages[value->id] = zone_for(&cut, &value->expr, feeds[value->id]);
    for (guint i = 0; i < trace->updates->len; i++)
        cut.update_stages[i] = ZONE_CORE;
    cut_find_uses(&cut);
    return cut;
}

static double cycles_gained(Arena *arena, const Cut *cut, int lanes) {
    double gain = 0;
    EACH_IN(Value, value, cut->trace->values) {
        int zone = cut->stages[value->id];
        bool by_lane = value->expr.op == OP_LOAD ||
                       (value->expr.type == SCALAR_DOUBLE && op_info(value->expr.op)->class == CLASS_TRANSCENDENTAL);
        if (cut->uses[value->id] && !by_lane && (zone == ZONE_FRONT || zone == ZONE_BACK))
            gain += op_cost(&value->expr, 1).cycles * (1 - 1.5 / lanes);
    }
    for (int zone = cut->first; zone < cut->last; zone++) {
        guint cells = cut_crossing(arena, cut, zone)->len;
        gain -= cells ? CROSSING_CYCLES * cells : 1e9;
    }
    return gain;
}

/* The lanes or the tiles that would share what has no state. */
static int sharers(const Fuser *fuser, const Stream *filter) {
    return filter->zone.end - filter->zone.start > 1 ? fuser->target->tiles : fuser->target->lanes;
}

static Cut best_cut(Fuser *fuser, const Trace *trace, int lanes) {
    Cut best = {0};
    double most = LEAST_GAIN;
    for (int first = ZONE_FRONT; first <= ZONE_CORE; first++) {
        for (int last = ZONE_CORE; last <= ZONE_BACK; last++) {
            Cut cut = make_cut(fuser->arena, trace, first, last);
            double gain = cycles_gained(fuser->arena, &cut, lanes);
            if (gain > most) {
                best = cut;
                most = gain;
            }
        }
    }
    return best;
}

void isolate_recurrence(Fuser *fuser, Stream *filter, GPtrArray *streams) {
    static const char *const roles[] = {"front", "recurrence", "back"};
    const Traits *traits = filter->kind == STREAM_FILTER ? traits_of(fuser, filter) : NULL;
    bool suits = traits && traits->trace && traits->recurrent && !traits->obstacle && !traits->checked &&
                 !filter->fusion && filter->kernel->work.push > 0 && sharers(fuser, filter) > 1;
    Cut cut = suits ? best_cut(fuser, traits->trace, sharers(fuser, filter)) : (Cut){0};
    if (!cut.trace) {
        g_ptr_array_add(streams, filter);
        return;
    }
    stream_note(fuser->arena, filter, "split, so that only what updates its state stays %s",
                fuser->target->tiles ? "on one tile" : "scalar");
    for (int zone = cut.first; zone <= cut.last; zone++)
        g_ptr_array_add(streams, cut_stage(fuser->arena, filter, &cut, zone, roles[zone]));
}
