/* unit_control.c: turns the feeds of each input into multiplexers, bit by bit, and makes the signals that steer them.
 * Operations are decoded in their triggers' cycle, so those signals come straight from registers. */
#include "rtl/unit_datapath.h"

#include <string.h>

enum { LAST_STAGE = MAX_LATENCY };

/* ---- Conditions ---- */

static guint hash_set(const void *key) {
    const OperationSet *set = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(set->words); i++)
        hash = hash * 31 + set->words[i];
    return g_int64_hash(&hash);
}

static gboolean sets_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(OperationSet)) == 0;
}

static Tracker *tracker_of(Datapath *datapath, const OperationSet *set) {
    Tracker *tracker = g_hash_table_lookup(datapath->tracker_table, set);
    if (!tracker) {
        tracker = NEW(datapath->arena, Tracker);
        *tracker = (Tracker){*set, .index = (int)datapath->trackers->len};
        g_hash_table_insert(datapath->tracker_table, &tracker->operations, tracker);
        g_ptr_array_add(datapath->trackers, tracker);
    }
    return tracker;
}

/* `lead` is the number of cycles by which it comes before the uses. */
static Condition *condition_new(Datapath *datapath, const GArray *uses, int lead, bool is_exact) {
    OperationSet sets[LAST_STAGE + 1] = {0};
    uint64_t stages = 0;
    for (guint i = 0; i < uses->len; i++) {
        CellUse use = cell_use(uses, i);
        sets[use.stage - lead].words[use.operation / 64] |= (uint64_t)1 << use.operation % 64;
        stages |= (uint64_t)1 << (use.stage - lead);
    }
    Condition *condition = NEW(datapath->arena, Condition);
    *condition = (Condition){arena_array(datapath->arena, sizeof(Tap)), is_exact};
    for (int stage = 0; stage <= LAST_STAGE; stage++) {
        if (!(stages >> stage & 1))
            continue;
        Tap tap = {tracker_of(datapath, &sets[stage]), stage, stage};
        while (tap.first > 0 && stage < LAST_STAGE && sets_equal(&sets[stage + 1], &sets[tap.first]))
            tap.last = ++stage;
        tap.tracker->depth = MAX(tap.tracker->depth, tap.last);
        tap.tracker->is_exact |= is_exact && tap.last > 0;
        g_array_append_val(condition->taps, tap);
    }
    return condition;
}

static Condition *any_operation_in(Datapath *datapath, int stage) {
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(CellUse));
    for (CellUse use = {0, stage}; use.operation < datapath->unit->operation_count; use.operation++)
        g_array_append_val(uses, use);
    return condition_new(datapath, uses, 0, true);
}

/* ---- Multiplexers ---- */

/* For each feed, the first that gives this bit the same wire, or NONE if any wire will do. */
static void classify(const Cell *cell, const GPtrArray *feeds, int bit, int *classes) {
    for (guint i = 0; i < feeds->len; i++) {
        Wire wire = padded_wire(cell->kind, &((const Feed *)feeds->pdata[i])->wires, bit);
        classes[i] = 0;
        while (!wire_equal(wire, padded_wire(cell->kind, &((const Feed *)feeds->pdata[classes[i]])->wires, bit)))
            classes[i]++;
        classes[i] = wire.source == WIRE_ANY ? NONE : classes[i];
    }
}

/* Of the feeds in a class. */
static Feed *way_new(Datapath *datapath, const Cell *cell, const GPtrArray *feeds, const Span *span, const int *classes,
                     int class) {
    Feed *way = NEW(datapath->arena, Feed);
    *way = (Feed){wires_any(span->width), .uses = arena_array(datapath->arena, sizeof(CellUse))};
    for (int bit = 0; bit < span->width; bit++)
        way->wires.at[bit] = padded_wire(cell->kind, &((const Feed *)feeds->pdata[class])->wires, span->low + bit);
    for (guint i = 0; i < feeds->len; i++) {
        const Feed *feed = feeds->pdata[i];
        if (classes[i] == class)
            g_array_append_vals(way->uses, feed->uses->data, feed->uses->len);
    }
    return way;
}

static bool has_use(const GArray *uses, CellUse use) {
    for (guint i = 0; i < uses->len; i++)
        if (cell_use(uses, i).operation == use.operation && cell_use(uses, i).stage == use.stage)
            return true;
    return false;
}

static bool can_be_quiet(const Cell *cell) {
    return cell->input_count > 0 && part_types[cell->kind].inputs[cell->input_count - 1].quiets;
}

/* Some parts have modes that give 0, which spares a result's multiplexer an input for each bit. */
static bool rests_at_zero(const Datapath *datapath, const Feed *way) {
    int source = way->wires.at[0].source;
    Cell *cell = source >= 0 ? datapath_cell(datapath, source) : NULL;
    bool rests = cell && can_be_quiet(cell) && cell->uses->len == way->uses->len;
    for (int bit = 0; rests && bit < way->wires.width; bit++)
        rests = way->wires.at[bit].source == source && !way->wires.at[bit].inverted;
    for (guint i = 0; rests && i < way->uses->len; i++)
        rests = has_use(cell->uses, cell_use(way->uses, i));
    if (rests)
        cell->rests_at_zero = true;
    return rests;
}

static bool has_one_stage(const Cell *cell) {
    for (guint i = 1; i < cell->uses->len; i++)
        if (cell_use(cell->uses, i).stage != cell_use(cell->uses, 0).stage)
            return false;
    return true;
}

static bool is_result(const Cell *cell) {
    return cell->kind == PART_LATE_RESULT || cell->kind == PART_EARLY_RESULT;
}

static void steer(Datapath *datapath, const Cell *cell, Span *span, bool is_gated) {
    GPtrArray *ways = span->ways;
    bool is_exact = is_gated || !has_one_stage(cell);
    span->is_sum = is_gated || ways->len > 2;
    if (!span->is_sum && ways->len == 2) {
        Feed *a = ways->pdata[0], *b = ways->pdata[1], *rarer = a->uses->len <= b->uses->len ? a : b;
        ways->pdata[0] = rarer;
        ways->pdata[1] = rarer == a ? b : a;
        rarer->condition = condition_new(datapath, rarer->uses, 0, is_exact);
    }
    for (int i = (int)ways->len - 1; span->is_sum && i >= 0; i--) {
        Feed *way = ways->pdata[i];
        if (wires_significant(&way->wires) == 0)
            g_ptr_array_remove_index(ways, (guint)i);
        else if (!is_result(cell) || !rests_at_zero(datapath, way))
            way->condition = condition_new(datapath, way->uses, 0, is_exact);
    }
}

static void connect_input(Datapath *datapath, Cell *cell, int index) {
    CellInput *input = &cell->inputs[index];
    const PartPort *port = &part_types[cell->kind].inputs[index];
    const GPtrArray *feeds = input->feeds;
    int *classes = NEW_ARRAY(datapath->arena, int, feeds->len), *next = NEW_ARRAY(datapath->arena, int, feeds->len);
    input->spans = arena_list(datapath->arena);
    for (int low = 0, high; low < input->width; low = high) {
        classify(cell, feeds, low, classes);
        for (high = low + 1; high < input->width; high++) {
            classify(cell, feeds, high, next);
            if (memcmp(classes, next, sizeof(int) * feeds->len) != 0)
                break;
        }
        Span *span = NEW(datapath->arena, Span);
        *span = (Span){low, high - low, .ways = arena_list(datapath->arena)};
        for (guint i = 0; i < feeds->len; i++)
            if (classes[i] == (int)i)
                g_ptr_array_add(span->ways, way_new(datapath, cell, feeds, span, classes, (int)i));
        steer(datapath, cell, span, port->is_gated || (cell->rests_at_zero && port->quiets));
        g_ptr_array_add(input->spans, span);
    }
    EACH_IN(Feed, feed, feeds)
        for (const Wire *wire = feed->wires.at; wire < feed->wires.at + feed->wires.width; wire++)
            if (wire->source >= 0)
                datapath_cell(datapath, wire->source)->is_read[wire->bit] = true;
}

/* ---- Registers ---- */

int cell_read_range(const Cell *cell, int *low) {
    int high = cell->width;
    while (high > 0 && !cell->is_read[high - 1])
        high--;
    for (*low = 0; *low < high && !cell->is_read[*low];)
        ++*low;
    return high - *low;
}

static void connect_register(Datapath *datapath, Cell *cell) {
    int low, count = cell_read_range(cell, &low);
    Cell *source = cell->kind == PART_DELAY ? cell->delayed : datapath_find(datapath, PART_PORT, cell->detail);
    if (cell->kind == PART_ARRIVING && cell->detail == datapath->unit->trigger)
        return;
    for (int bit = low; bit < low + count; bit++)
        source->is_read[bit] |= cell->is_read[bit];
    if (cell->kind == PART_DELAY && cell->detail && count)
        cell->condition = any_operation_in(datapath, cell->detail - 1);
}

void datapath_connect(Datapath *datapath) {
    datapath->trackers = arena_list(datapath->arena);
    datapath->tracker_table = arena_table(datapath->arena, hash_set, sets_equal);
    EACH_IN(Cell, cell, datapath->cells) {
        if (cell->delayed) /* which later uses may have widened */
            cell->width = cell->delayed->width;
        for (int i = 0; is_result(cell) && i < cell->input_count; i++)
            connect_input(datapath, cell, i);
        if (cell->kind == PART_LATE_RESULT)
            cell->condition = condition_new(datapath, cell->uses, 1, true);
    }
    EACH_IN(Cell, cell, datapath->cells)
        for (int i = 0; !is_result(cell) && i < cell->input_count; i++)
            connect_input(datapath, cell, i);
    for (int i = (int)datapath->cells->len - 1; i >= 0; i--) {
        Cell *cell = datapath_cell(datapath, i);
        if (cell->kind == PART_DELAY || cell->kind == PART_ARRIVING)
            connect_register(datapath, cell);
    }
}
