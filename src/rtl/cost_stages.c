/* cost_stages.c: finds the slowest paths through a unit's datapath, and says what they are made of.
 *
 * The generator's own times only have to cut a unit into stages. After routing, a chain of adders takes longer than
 * they say and a multiplexer less, so each kind of cell has a weight of its own. */
#include "rtl/cost_terms.h"

#include "rtl/unit_datapath.h"

static const CostTerm kind_terms[DELAY_KINDS] = {
    [DELAY_LOGIC] = TERM_LOGIC_DELAY,     [DELAY_CHOICE] = TERM_CHOICE_DELAY, [DELAY_CARRY] = TERM_CARRY_DELAY,
    [DELAY_PRODUCT] = TERM_PRODUCT_DELAY, [DELAY_FLOAT] = TERM_FLOAT_DELAY,   [DELAY_OWN] = TERM_OWN_DELAY};

/* The slowest path to one place, from each kind of start. */
typedef struct {
    StagePath from[STAGE_STARTS];
    bool is_known;
} Arrival;

Tally stage_delays(const StagePath *path) {
    Tally delays = {0};
    for (DelayKind kind = 0; kind < DELAY_KINDS; kind++)
        delays.of[kind_terms[kind]] = path->of[kind];
    return delays;
}

static double weighed(const StagePath *path) {
    double total = 0;
    for (DelayKind kind = 0; kind < DELAY_KINDS; kind++)
        total += path->of[kind] * term_weight(kind_terms[kind]);
    return total;
}

static void keep_slower(StagePath *slowest, const StagePath *path) {
    if (path->exists && (!slowest->exists || weighed(path) > weighed(slowest)))
        *slowest = *path;
}

static DelayKind kind_of(PartKind part) {
    switch (part) {
    case PART_ADD:
    case PART_NEGATE:
    case PART_DIVIDE_STEP:
        return DELAY_CARRY;
    case PART_MULTIPLY:
        return DELAY_PRODUCT;
    case PART_OWN:
        return DELAY_OWN;
    default:
        return part >= PART_FLOAT_ORDER ? DELAY_FLOAT : DELAY_LOGIC;
    }
}

static void extend(Arrival *arrival, DelayKind kind, int tenths) {
    for (StagePath *path = arrival->from; path < arrival->from + STAGE_STARTS; path++)
        path->of[kind] += tenths / 10.0;
}

static const Arrival *at_value(Arrival *arrivals, const Cell *cell);

static Arrival at_inputs(Arrival *arrivals, const Cell *cell) {
    Arrival arrival = {.from[FROM_REGISTER].exists = true}; /* as its modes do */
    EACH_IN(Cell, source, cell->sources)
        for (StageStart start = 0; start < STAGE_STARTS; start++)
            keep_slower(&arrival.from[start], &at_value(arrivals, source)->from[start]);
    extend(&arrival, DELAY_CHOICE, cell_multiplexer_time(cell));
    return arrival;
}

static const Arrival *at_value(Arrival *arrivals, const Cell *cell) {
    Arrival *arrival = &arrivals[cell->index];
    if (arrival->is_known)
        return arrival;
    if (cell->cycles || part_is_source(cell->kind))
        arrival->from[cell->kind == PART_ARRIVING ? FROM_BUS
                      : cell->kind == PART_MEMORY ? FROM_MEMORY
                                                  : FROM_REGISTER]
            .exists = true;
    else
        *arrival = at_inputs(arrivals, cell);
    extend(arrival, kind_of(cell->kind), cell->kind == PART_MEMORY ? 0 : cell->time);
    arrival->is_known = true;
    return arrival;
}

static void end_paths(UnitPaths *paths, const Arrival *arrival, StageEnd end) {
    for (StageStart start = 0; start < STAGE_STARTS; start++)
        keep_slower(&paths->between[start][end], &arrival->from[start]);
}

static UnitPaths datapath_paths(const Datapath *datapath) {
    Arrival *arrivals = NEW_ARRAY(datapath->arena, Arrival, datapath->cells->len);
    UnitPaths paths = {0};
    EACH_IN(Cell, cell, datapath->cells) {
        if (part_is_source(cell->kind))
            continue;
        end_paths(&paths, at_value(arrivals, cell), cell->kind == PART_LATE_RESULT ? TO_BUS : TO_REGISTER);
        if (cell->cycles) {
            const Arrival inputs = at_inputs(arrivals, cell);
            end_paths(&paths, &inputs, cell->kind == PART_MEMORY ? TO_MEMORY : TO_REGISTER);
        }
    }
    return paths;
}

UnitStudy study_unit(const FunctionUnit *unit) {
    Arena *arena = arena_new();
    const Datapath *datapath = datapath_new(arena, unit, 0);
    const UnitStudy study = {datapath_cost(datapath), datapath_paths(datapath)};
    arena_free(arena);
    return study;
}
