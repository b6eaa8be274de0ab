/* fission.c: a trace keeps the order of the source, so a stage is a run of its Values. A cut may not part the reading
 * of a cell of state from the Value that replaces it. Stages are long, so that one thread loses next to nothing. */
#include "fuse/fission.h"

#include "fuse/cut.h"
#include "kernel/cost.h"

enum { MOST_STAGES = 16, LEAST_STAGE_CYCLES = 120, CYCLES_A_CROSSING = 30 };
enum { LEAST_TILE_STAGE_CYCLES = 4, CYCLES_A_TILE_CROSSING = 1 };

static bool loads_from(const Expr *value, Storage storage) {
    return value->op == OP_LOAD && value->var->storage == storage;
}

static bool reads_cell_of(const Value *value, const Update *update) {
    const Expr *load = &value->expr;
    return loads_from(load, STORAGE_STATE) && load->var == update->var &&
           (load->a ? (int)load->a->value : 0) == update->cell;
}

/* By Value id: that of the Value which replaces the state that it reads, or else its own. */
static int *find_replacements(Arena *arena, const Trace *trace) {
    int *ends = NEW_ARRAY(arena, int, trace->values->len);
    EACH_IN(Value, value, trace->values) {
        ends[value->id] = value->id;
        for (guint i = 0; loads_from(&value->expr, STORAGE_STATE) && i < trace->updates->len; i++) {
            const Update *update = &g_array_index(trace->updates, Update, i);
            if (reads_cell_of(value, update))
                ends[value->id] = as_value(update->value)->id;
        }
    }
    return ends;
}

/* Each update goes where its cell is read, unless its Value comes later, as it may if nothing reads the cell. */
static void place_updates(Cut *cut) {
    const Trace *trace = cut->trace;
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        int stage = cut->stages[as_value(update->value)->id];
        cut->update_stages[i] = stage == ANY_STAGE ? 0 : stage;
        EACH_IN(Value, value, trace->values) {
            if (reads_cell_of(value, update))
                cut->update_stages[i] = MAX(cut->update_stages[i], cut->stages[value->id]);
        }
    }
}

static double cycles_of(const Cut *cut, const Value *value) {
    return cut->uses[value->id] ? op_cost(&value->expr, 1).cycles : 0;
}

static Cut make_cut(Arena *arena, const Trace *trace, double cycles, int stages) {
    Cut cut = cut_new(arena, trace, 0, 0);
    const int *ends = find_replacements(arena, trace);
    double before = 0, own = 0;
    int open_until = -1;
    EACH_IN(Value, value, trace->values) {
        if (value->id > open_until && own >= cycles / stages && cycles - before >= 0.5 * cycles / stages) {
            cut.last++;
            own = 0;
        }
        bool free =
            !loads_from(&value->expr, STORAGE_STATE) && cut_latest_operand(&cut, &value->expr, ANY_STAGE) == ANY_STAGE;
        cut.stages[value->id] = loads_from(&value->expr, STORAGE_INPUT) ? 0 : free ? ANY_STAGE : cut.last;
        open_until = MAX(open_until, ends[value->id]);
        before += cycles_of(&cut, value);
        own += cycles_of(&cut, value);
    }
    place_updates(&cut);
    cut_find_uses(&cut);
    return cut;
}

/* Only the first stage sees the input, so no later one may work out where to look in it. */
static bool is_sound(Arena *arena, const Cut *cut, double affordable_cells) {
    EACH_IN(Value, value, cut->trace->values) {
        if (loads_from(&value->expr, STORAGE_INPUT) && cut_latest_operand(cut, &value->expr, 0) > 0)
            return false;
    }
    for (int stage = 0; stage < cut->last; stage++) {
        guint cells = cut_crossing(arena, cut, stage)->len;
        if (cells == 0 || cells > affordable_cells / (cut->last + 1))
            return false;
    }
    return cut->last > 0;
}

bool cut_into_stages(Fuser *fuser, Stream *filter, GPtrArray *streams) {
    const Target *target = fuser->target;
    const double tiles = filter->zone.end - filter->zone.start;
    const bool helps = target->tiles ? tiles > 1 : !target->library && !target->memory_budget;
    const Traits *traits = filter->kind == STREAM_FILTER && helps ? traits_of(fuser, filter) : NULL;
    if (!traits || !traits->trace || !traits->recurrent || traits->obstacle || traits->checked ||
        filter->kernel->work.push == 0 || (filter->fusion && filter->fusion->need))
        return false;
    const double cycles = block_cost(&filter->kernel->work.body, 1).cycles;
    const double most = target->tiles ? MIN(2 * tiles, cycles / LEAST_TILE_STAGE_CYCLES) : cycles / LEAST_STAGE_CYCLES;
    for (int stages = (int)MIN(most, MOST_STAGES); stages > 1; stages /= 2) {
        const Cut cut = make_cut(fuser->arena, traits->trace, cycles, stages);
        if (!is_sound(fuser->arena, &cut, cycles / (target->tiles ? CYCLES_A_TILE_CROSSING : CYCLES_A_CROSSING)))
            continue;
        stream_note(fuser->arena, filter, "cut into %d stages, which %s can run at once", cut.last + 1,
                    target->tiles ? "tiles" : "threads");
        for (int stage = 0; stage <= cut.last; stage++)
            g_ptr_array_add(streams, cut_stage(fuser->arena, filter, &cut, stage,
                                               arena_printf(fuser->arena, "stage %d", stage + 1)));
        return true;
    }
    return false;
}
