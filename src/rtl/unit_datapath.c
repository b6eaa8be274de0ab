/* unit_datapath.c: merges the nets of a unit's operations into one datapath.
 *
 * Each node takes the cell that saves the most, or a new one. Two uses may have one cell if the machine's rules keep
 * them out of the same cycle. That covers one adder for many operations, one rounder for operations of different
 * latencies, and a divider that uses one step many times within its interval. */
#include "rtl/unit_datapath.h"

#include "rtl/unit_timing.h"

enum {
    SHARING_TIME = 2 * LUT_TIME, /* that multiplexers may add to the period */
    MOST_SHARED_CELLS = 2000,    /* of a unit, past which the search would take too long */
};

/* In LUTs for each bit. */
static const double NEW_WAY = 0.8, CONSTANT_WAY = 0.3, KNOWN_WAY = 0.1, SAVED_WAY = 0.5;

typedef struct {
    Datapath *datapath;
    GPtrArray *logic[PART_KINDS]; /* Cell */
    Staging staging;
    int operation;
    Cell **cells;  /* by node */
    bool is_timed; /* the cells' times are up to date */
} Binder;

/* A way to carry out a node. */
typedef struct {
    Cell *cell; /* NULL for a new one */
    int stage;
    bool is_swapped;
    double gain;
} Binding;

/* ---- Cells ---- */

static Cell *cell_new(Datapath *datapath, PartKind kind, int detail, int width) {
    Cell *cell = NEW(datapath->arena, Cell);
    *cell = (Cell){kind,
                   (int)datapath->cells->len,
                   detail,
                   width,
                   .sources = arena_list(datapath->arena),
                   .uses = arena_array(datapath->arena, sizeof(CellUse))};
    g_ptr_array_add(datapath->cells, cell);
    return cell;
}

static void *single_key(PartKind kind, int detail, const Cell *delayed) {
    return GSIZE_TO_POINTER((gsize)(delayed ? delayed->index : 0) << 32 | (gsize)detail << 8 | kind);
}

Cell *datapath_find(const Datapath *datapath, PartKind kind, int detail) {
    return g_hash_table_lookup(datapath->singles, single_key(kind, detail, NULL));
}

static Cell *single(Datapath *datapath, PartKind kind, int detail, int width, Cell *delayed) {
    Cell *cell = g_hash_table_lookup(datapath->singles, single_key(kind, detail, delayed));
    if (!cell) {
        cell = cell_new(datapath, kind, detail, width);
        cell->delayed = delayed;
        g_hash_table_insert(datapath->singles, single_key(kind, detail, delayed), cell);
    }
    return cell;
}

/* No operation follows within the interval, so a register that only one stage loads keeps its value for that long. */
static Cell *value_in_stage(const Binder *binder, int index, int stage) {
    const Net *net = binder->staging.net;
    const NetNode *node = net_node(net, index);
    Cell *cell = binder->cells[index];
    if (node->kind == PART_PORT && stage == 0)
        return single(binder->datapath, PART_ARRIVING, node->detail, node->width, NULL);
    int interval = net->use->interval;
    int until = node->kind == PART_PORT ? interval : binder->staging.ready[index].stage;
    while (until < stage) {
        bool keeps = interval > 1 && (stage - until > 1 || node->readers > 1);
        cell = single(binder->datapath, PART_DELAY, keeps ? until + 1 : 0, cell->width, cell);
        until += keeps ? interval : 1;
    }
    return cell;
}

static void inputs_in_stage(const Binder *binder, const NetNode *node, int stage, Wires *inputs) {
    int source = NONE, cell = NONE;
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
        for (Wire *wire = inputs[i].at; wire < inputs[i].at + inputs[i].width; wire++) {
            if (wire->source >= 0 && wire->source != source)
                cell = value_in_stage(binder, source = wire->source, stage)->index;
            if (wire->source >= 0)
                wire->source = cell;
        }
    }
}

static bool wires_agree(Wire a, Wire b) {
    return a.source == WIRE_ANY || b.source == WIRE_ANY || wire_equal(a, b);
}

static Feed *feed_like(const Cell *cell, int input, const Wires *wires) {
    EACH_IN(Feed, feed, cell->inputs[input].feeds) {
        int bit = MAX(wires->width, feed->wires.width) - 1;
        while (bit >= 0 && wires_agree(padded_wire(cell->kind, wires, bit), padded_wire(cell->kind, &feed->wires, bit)))
            bit--;
        if (bit < 0)
            return feed;
    }
    return NULL;
}

static void feed_input(Datapath *datapath, Cell *cell, int index, const Wires *wires, CellUse use) {
    CellInput *input = &cell->inputs[index];
    if (!input->feeds)
        input->feeds = arena_list(datapath->arena);
    Feed *feed = feed_like(cell, index, wires);
    if (!feed) {
        feed = NEW(datapath->arena, Feed);
        feed->uses = arena_array(datapath->arena, sizeof(CellUse));
        g_ptr_array_add(input->feeds, feed);
    }
    for (int bit = 0, last = NONE; bit < wires->width; bit++) {
        Wire wire = wires->at[bit];
        if (bit >= feed->wires.width || wire.source != WIRE_ANY)
            feed->wires.at[bit] = wire;
        if (wire.source < 0 || wire.source == last)
            continue;
        Cell *source = datapath_cell(datapath, last = wire.source);
        if (!g_ptr_array_find(cell->sources, source, NULL))
            g_ptr_array_add(cell->sources, source);
    }
    feed->wires.width = MAX(feed->wires.width, wires->width);
    input->width = MAX(input->width, wires->width);
    g_array_append_val(feed->uses, use);
}

/* ---- Sharing ---- */

/* Whether an operation cannot be triggered `distance` cycles after another. */
static bool never_follows(const UnitOperation *first, const UnitOperation *second, int distance) {
    bool collide = false;
    for (int i = 0; i < first->operation->outputs; i++)
        for (int j = 0; j < second->operation->outputs; j++)
            collide |=
                first->outputs[i] == second->outputs[j] && first->latencies[i] == distance + second->latencies[j];
    return distance < first->interval || collide;
}

static bool is_free(const FunctionUnit *unit, const Cell *cell, CellUse use) {
    for (guint i = 0; i < cell->uses->len; i++) {
        CellUse other = cell_use(cell->uses, i);
        CellUse first = other.stage > use.stage ? other : use, second = other.stage > use.stage ? use : other;
        if (first.stage == second.stage
                ? first.operation == second.operation
                : second.stage == 0 || !never_follows(&unit->operations[first.operation],
                                                      &unit->operations[second.operation], first.stage - second.stage))
            return false;
    }
    return true;
}

static double feeding_luts(const Cell *cell, int input, const Wires *wires) {
    if (feed_like(cell, input, wires))
        return 0;
    double luts = 1;
    for (int bit = 0; bit < wires->width; bit++) {
        bool is_known = false;
        EACH_IN(Feed, feed, cell->inputs[input].feeds)
            is_known = is_known || wires_agree(wires->at[bit], padded_wire(cell->kind, &feed->wires, bit));
        luts += is_known ? KNOWN_WAY : wires->at[bit].source < 0 ? CONSTANT_WAY : NEW_WAY;
    }
    return luts;
}

static bool leads_to(const Cell *from, Cell *to, int visit) {
    if (to == from)
        return true;
    if (to->visit == visit || to->cycles)
        return false;
    to->visit = visit;
    EACH_IN(Cell, source, to->sources)
        if (leads_to(from, source, visit))
            return true;
    return false;
}

static bool makes_a_loop(Binder *binder, const NetNode *node, const Cell *cell, int stage) {
    int visit = ++binder->datapath->visits;
    for (int i = 0; i < node->source_count; i++)
        if (leads_to(cell, value_in_stage(binder, node->sources[i], stage), visit))
            return true;
    return false;
}

/* Sharing joins the paths of different operations. No data takes such a path, but tools would find it all the same. */
static bool keeps_time(Binder *binder, int index, const Cell *cell, int stage) {
    if (!binder->is_timed)
        datapath_time(binder->datapath);
    binder->is_timed = true;
    const NetNode *node = net_node(binder->staging.net, index);
    int start = 0, period = binder->staging.timing.period;
    for (int i = 0; i < node->source_count; i++)
        start = MAX(start, value_in_stage(binder, node->sources[i], stage)->arrival);
    Moment latest = binder->staging.latest[index];
    int after = MAX(cell->departure, stage == latest.stage ? period - latest.time - node->time : 0);
    int path = MAX(cell->arrival, start + LUT_TIME + node->time) + after;
    return path <= MAX(MAX(period, ALU_TIME) + SHARING_TIME, cell->arrival + cell->departure);
}

static bool commutes(PartKind kind) {
    return kind == PART_ADD || kind == PART_LOGIC || kind == PART_EQUAL || kind == PART_MULTIPLY;
}

/* Takes the cell as `best` if it is better. */
static void consider(Binder *binder, int index, const Wires *inputs, Binding binding, Binding *best) {
    const NetNode *node = net_node(binder->staging.net, index);
    double carry_luts, saved = part_luts(node->kind, inputs, &carry_luts), spent = 0;
    bool adds_data = false;
    for (int i = 0; i < node->input_count; i++) {
        const Wires *wires = &inputs[i < 2 ? i ^ binding.is_swapped : i];
        double luts = feeding_luts(binding.cell, i, wires);
        adds_data |= luts > 0 && !wires_are_constant(wires, NULL);
        spent += luts;
    }
    binding.gain += saved + carry_luts + part_types[node->kind].worth + SAVED_WAY * node->width - spent;
    if (binding.gain <= best->gain || makes_a_loop(binder, node, binding.cell, binding.stage))
        return;
    if (!adds_data || node->kind == PART_DIVIDE_STEP || keeps_time(binder, index, binding.cell, binding.stage))
        *best = binding;
}

/* Steps that begin with a cycle, never wait and keep their places are the same in every cycle. So only the first of a
 * cycle needs multiplexers. */
static Binding best_binding(Binder *binder, int index) {
    const Staging *staging = &binder->staging;
    const NetNode *node = net_node(staging->net, index);
    int first = staging_earliest(staging, index).stage, last = staging->latest[index].stage,
        previous = net_previous_step(staging->net, node), place = 0;
    if (previous != NONE) {
        last = first;
        place = staging->ready[previous].stage == first ? binder->cells[previous]->place + 1 : 0;
    }

    Binding best = {.stage = first};
    binder->is_timed = false;
    for (int stage = first; stage <= last && binder->datapath->cells->len < MOST_SHARED_CELLS; stage++) {
        Wires inputs[MAX_PART_INPUTS] = {0};
        bool has_inputs = false;
        EACH_IN(Cell, cell, binder->logic[node->kind]) {
            if (cell->detail != node->detail || cell->place != place ||
                (!part_stretches(node->kind) && cell->width != node->width) ||
                !is_free(staging->net->unit, cell, (CellUse){binder->operation, stage}))
                continue;
            if (!has_inputs)
                inputs_in_stage(binder, node, stage, inputs);
            has_inputs = true;
            for (int swaps = 0; swaps <= commutes(node->kind); swaps++)
                consider(binder, index, inputs, (Binding){cell, stage, swaps, first - stage}, &best);
        }
    }
    if (!best.cell) {
        best.cell = cell_new(binder->datapath, node->kind, node->detail, node->width);
        best.cell->place = place;
        g_ptr_array_add(binder->logic[node->kind], best.cell);
    }
    return best;
}

/* ---- Operations ---- */

static void use_cell(Binder *binder, const NetNode *node, Binding binding) {
    Wires inputs[MAX_PART_INPUTS];
    inputs_in_stage(binder, node, binding.stage, inputs);
    Cell *cell = binding.cell;
    cell->input_count = node->input_count;
    if (cell->kind == PART_EARLY_RESULT)
        inputs[cell->input_count++] = wires_flag(true);
    CellUse use = {binder->operation, binding.stage};
    for (int i = 0; i < cell->input_count; i++)
        feed_input(binder->datapath, cell, i, &inputs[i < 2 ? i ^ binding.is_swapped : i], use);
    g_array_append_val(cell->uses, use);
    cell->width = MAX(cell->width, node->width);
    cell->time = MAX(cell->time, node->time);
    cell->cycles = node->cycles;
}

static void bind_node(Binder *binder, int index) {
    const NetNode *node = net_node(binder->staging.net, index);
    Binding binding = {.stage = binder->staging.latest[index].stage};
    if (part_is_logic(node->kind)) {
        binding = best_binding(binder, index);
    } else {
        bool is_early = node->kind == PART_LATE_RESULT && staging_earliest(&binder->staging, index).stage < node->due;
        binding.stage -= is_early;
        binding.cell =
            single(binder->datapath, is_early ? PART_EARLY_RESULT : node->kind, node->detail, node->width, NULL);
    }
    use_cell(binder, node, binding);
    staging_place(&binder->staging, index, binding.stage);
    binder->cells[index] = binding.cell;
}

typedef struct {
    int operation, latency, time;
} Urgency;

/* Those with the least room go first, and the others wait where that lets them share. */
static int compare_urgency(const void *left, const void *right) {
    const Urgency *a = left, *b = right;
    return a->latency != b->latency ? a->latency - b->latency
           : a->time != b->time     ? b->time - a->time
                                    : a->operation - b->operation;
}

Datapath *datapath_new(Arena *arena, const FunctionUnit *unit, int access_stage) {
    Datapath *datapath = NEW(arena, Datapath);
    *datapath = (Datapath){arena, unit, arena_list(arena), .singles = arena_table(arena, NULL, NULL)};
    Binder binder = {.datapath = datapath};
    for (int kind = PART_ADD; kind < PART_KINDS; kind++)
        binder.logic[kind] = arena_list(arena);

    int count = unit->operation_count;
    const Net *nets = nets_new(arena, unit);
    UnitTiming timing = unit_timing(nets, count, access_stage);
    Urgency *order = NEW_ARRAY(arena, Urgency, count + 1);
    for (int i = 0; i < count; i++)
        order[i] = (Urgency){i, unit->operations[i].latencies[0], net_time(&nets[i])};
    qsort(order, (size_t)count, sizeof *order, compare_urgency);

    for (int i = 0; i < count; i++) {
        const Net *net = &nets[binder.operation = order[i].operation];
        binder.staging = staging_new(net, timing);
        binder.cells = NEW_ARRAY(arena, Cell *, net->nodes->len);
        for (guint node = 0; node < net->nodes->len; node++)
            if (net_node(net, (int)node))
                bind_node(&binder, (int)node);
    }
    datapath_connect(datapath);
    datapath_time(datapath);
    return datapath;
}
