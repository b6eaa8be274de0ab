/* isolate.c: cuts a trace into a front that reads no state, a core that updates it, and a back that the state does not
 * need. The values that cross a cut travel on a new tape. Each part fires once for each firing of the whole. */
#include "fuse/isolate.h"

#include "kernel/cost.h"

typedef enum { ZONE_FRONT, ZONE_CORE, ZONE_BACK, ZONE_ANY } Zone;

/* Rough cycles: for a cell to cross a cut, and the least gain that is worth another filter. */
static const double CROSSING_CYCLES = 1.2, LEAST_GAIN = 1.2;

typedef struct {
    const Trace *trace;
    const int *uses;
    Zone first, last; /* the zones that are in use */
    Zone *zones;      /* by Value id */
    Zone *last_use;   /* by Value id */
} Cut;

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

static Zone zone_of(const Cut *cut, const Expr *value, bool feeds) {
    const Expr *operands[] = {value->a, value->b, value->c};
    Storage storage = value->op == OP_LOAD ? value->var->storage : STORAGE_TABLE;
    if (storage == STORAGE_STATE)
        return ZONE_CORE;
    Zone zone = storage == STORAGE_INPUT ? cut->first : ZONE_ANY;
    for (int i = 0; i < 3 && operands[i]; i++) {
        Zone other = cut->zones[id_of(operands[i])];
        zone = zone == ZONE_ANY ? other : other == ZONE_ANY ? zone : MAX(zone, other);
    }
    bool reads_input = storage == STORAGE_INPUT;
    return zone == ZONE_ANY || zone == ZONE_FRONT || feeds || reads_input ? zone : cut->last;
}

static void note_use(Cut *cut, const Expr *value, Zone zone) {
    if (value && zone != ZONE_ANY)
        cut->last_use[id_of(value)] = MAX(cut->last_use[id_of(value)], zone);
}

static Cut make_cut(Arena *arena, const Trace *trace, Zone first, Zone last) {
    guint count = trace->values->len;
    Cut cut = {trace, trace_uses(trace), first, last, NEW_ARRAY(arena, Zone, count), NEW_ARRAY(arena, Zone, count)};
    const bool *feeds = find_feeding(arena, trace);
    EACH_IN(Value, value, trace->values) {
        Zone zone = cut.zones[value->id] = zone_of(&cut, &value->expr, feeds[value->id]);
        const Expr *operands[] = {value->expr.a, value->expr.b, value->expr.c};
        for (int i = 0; i < 3 && cut.uses[value->id]; i++)
            note_use(&cut, operands[i], zone);
    }
    for (guint i = 0; i < trace->updates->len; i++)
        note_use(&cut, g_array_index(trace->updates, Update, i).value, ZONE_CORE);
    for (int64_t i = 0; i < trace->push; i++)
        note_use(&cut, trace->outputs[i], last);
    return cut;
}

/* The Values that leave `zone` for a later one. */
static GPtrArray *crossing(Arena *arena, const Cut *cut, Zone zone) {
    GPtrArray *values = arena_list(arena);
    EACH_IN(Value, value, cut->trace->values) {
        if (cut->zones[value->id] <= zone && cut->last_use[value->id] > zone)
            g_ptr_array_add(values, value);
    }
    return values;
}

static double cycles_gained(Arena *arena, const Cut *cut, int lanes) {
    double gain = 0;
    EACH_IN(Value, value, cut->trace->values) {
        Zone zone = cut->zones[value->id];
        bool by_lane = value->expr.op == OP_LOAD ||
                       (value->expr.type == SCALAR_DOUBLE && op_info(value->expr.op)->class == CLASS_TRANSCENDENTAL);
        if (cut->uses[value->id] && !by_lane && (zone == ZONE_FRONT || zone == ZONE_BACK))
            gain += op_cost(&value->expr, 1).cycles * (1 - 1.5 / lanes);
    }
    for (Zone zone = cut->first; zone < cut->last; zone++) {
        guint cells = crossing(arena, cut, zone)->len;
        gain -= cells ? CROSSING_CYCLES * cells : 1e9;
    }
    return gain;
}

/* Doubles hold a mixture exactly. */
static ItemType tape_for(const GPtrArray *values) {
    Scalar cell = ((Expr *)values->pdata[0])->type;
    EACH_IN(Expr, value, values)
        cell = value->type == cell ? cell : SCALAR_DOUBLE;
    return (ItemType){scalar_name(cell), ITEM_NUMBER, cell, 1};
}

/* By Value id, its twin in `part`. `takes` is NULL for the part that reads the filter's own input. */
static const Expr **copy_zone(Arena *arena, const Cut *cut, Zone zone, Trace *part, Var *input,
                              const GPtrArray *takes) {
    const Expr **twins = NEW_ARRAY(arena, const Expr *, cut->trace->values->len);
    for (guint i = 0; takes && i < takes->len; i++) {
        const Expr *value = takes->pdata[i];
        twins[id_of(value)] = trace_intern(part, expr_convert(arena, value->type, trace_cell(part, input, i)));
    }
    EACH_IN(Value, value, cut->trace->values) {
        if (cut->uses[value->id] && (cut->zones[value->id] == zone || cut->zones[value->id] == ZONE_ANY))
            trace_adopt(part, value, twins);
    }
    return twins;
}

static Stream *empty_part(Arena *arena, const Stream *filter, Zone zone, const GPtrArray *takes,
                          const GPtrArray *gives) {
    static const char *const roles[] = {"front", "recurrence", "back"};
    const Kernel *whole = filter->kernel;
    const char *name = arena_printf(arena, "%s (%s)", filter->name, roles[zone]);
    Stream *part = stream_new(arena, STREAM_FILTER, name, filter->loc, takes ? tape_for(takes) : filter->input,
                              gives ? tape_for(gives) : filter->output);
    Kernel *kernel = part->kernel = kernel_new(arena, filter->name, whole->loc);
    kernel->input = takes ? var_new(arena, "in", part->input.cell, STORAGE_INPUT, 0) : whole->input;
    kernel->output = gives ? var_new(arena, "out", part->output.cell, STORAGE_OUTPUT, 0) : whole->output;
    kernel->work.pop = takes ? takes->len : whole->work.pop;
    kernel->work.peek = takes ? takes->len : whole->work.peek;
    kernel->work.push = gives ? gives->len : whole->work.push;
    return part;
}

static Stream *make_part(Arena *arena, const Stream *filter, const Cut *cut, Zone zone) {
    const GPtrArray *takes = zone > cut->first ? crossing(arena, cut, zone - 1) : NULL;
    const GPtrArray *gives = zone < cut->last ? crossing(arena, cut, zone) : NULL;
    Stream *part = empty_part(arena, filter, zone, takes, gives);
    Kernel *kernel = part->kernel;
    Trace *trace = trace_new(arena, kernel->work.push);
    const Expr **twins = copy_zone(arena, cut, zone, trace, kernel->input, takes);
    for (int64_t i = 0; i < trace->push; i++) {
        const Expr *value = twins[id_of(gives ? gives->pdata[i] : cut->trace->outputs[i])];
        trace->outputs[i] = trace_intern(trace, expr_convert(arena, kernel->output->type, value));
    }
    for (guint i = 0; zone == ZONE_CORE && i < cut->trace->updates->len; i++) {
        Update update = g_array_index(cut->trace->updates, Update, i);
        update.value = twins[id_of(update.value)];
        g_array_append_val(trace->updates, update);
    }
    kernel->work.body = trace_to_block(arena, trace, kernel->output, filter->kernel->work.loc);
    return part;
}

static Cut best_cut(Fuser *fuser, const Trace *trace) {
    Cut best = {0};
    double most = LEAST_GAIN;
    for (Zone first = ZONE_FRONT; first <= ZONE_CORE; first++) {
        for (Zone last = ZONE_CORE; last <= ZONE_BACK; last++) {
            Cut cut = make_cut(fuser->arena, trace, first, last);
            double gain = cycles_gained(fuser->arena, &cut, fuser->target->lanes);
            if (gain > most) {
                best = cut;
                most = gain;
            }
        }
    }
    return best;
}

void isolate_recurrence(Fuser *fuser, Stream *filter, GPtrArray *streams) {
    const Traits *traits = filter->kind == STREAM_FILTER ? traits_of(fuser, filter) : NULL;
    bool suits = traits && traits->trace && traits->recurrent && !traits->obstacle && !traits->checked &&
                 !filter->fusion && filter->kernel->work.push > 0 && fuser->target->lanes > 1;
    Cut cut = suits ? best_cut(fuser, traits->trace) : (Cut){0};
    if (!cut.trace) {
        g_ptr_array_add(streams, filter);
        return;
    }
    stream_note(fuser->arena, filter, "split, so that only what updates its state stays scalar");
    for (Zone zone = cut.first; zone <= cut.last; zone++)
        g_ptr_array_add(streams, make_part(fuser->arena, filter, &cut, zone));
}
