/* combine.c: combines systems by firing one on the rows of another, for a steady state of the two. */
#include "linear/combine.h"

#include "linear/memory.h"
#include "stream/rates.h"

#include <math.h>

/* The rows of a recursive system fill up as it is unrolled, so that is done for this many cells at most. */
enum { MOST_UNROLLED_CELLS = 1024, MOST_PAST_AS_STATES = 16, MOST_OUTPUTS = 1 << 18 };

static const char TOO_LONG[] = "the steady state would be too long";
static const char TOO_MANY_STATES[] = "there would be too many states";
static const char IRREGULAR_START[] = "the first outputs follow another rule than the rest";

/* A stream of rows: `push` of them, and then the same again `pop` cells later, and so on in both directions. */
typedef struct {
    const Row *rows;
    int64_t pop, push;
} Feed;

static const Term FIRST_CELL = {0, 1};
static const Row FIRST_CELL_ROW = {.taps = {&FIRST_CELL, 1}};
static const Feed INPUT = {&FIRST_CELL_ROW, 1, 1};

static const Row *source_row(const Feed *source, int64_t index, int64_t *shift) {
    const int64_t round = floor_divide(index, source->push);
    *shift = round * source->pop;
    return &source->rows[index - round * source->push];
}

/* A system that is being fired on a source. Its states are rows too, over the states of the whole combination. */
typedef struct {
    const Linear *system;
    Feed source;
    int64_t fired;
    Row *states;
} Run;

static Run run_new(Algebra *algebra, const Linear *system, Feed source, int64_t first_state) {
    Run run = {system, source, 0, NEW_ARRAY(algebra->arena, Row, system->states)};
    for (int64_t s = 0; s < system->states; s++) {
        add_state(algebra, first_state + s, 1);
        run.states[s] = take_row(algebra, 0);
    }
    return run;
}

static bool substitute(Algebra *algebra, const Run *run, const Row *row, Row *result) {
    const int64_t start = run->fired * run->system->pop;
    bool affordable = algebra_spend(algebra, 1);
    EACH_TERM(term, row->taps) {
        int64_t shift;
        const Row *cell = source_row(&run->source, start + term->at, &shift);
        affordable = affordable && algebra_spend(algebra, 1);
        if (affordable)
            add_row(algebra, cell, term->weight, shift);
    }
    EACH_TERM(term, row->states)
        add_row(algebra, &run->states[term->at], term->weight, 0);
    algebra->offset += row->offset;
    *result = take_row(algebra, start + row->need);
    return affordable;
}

/* Fires until there have been `firings` in all. `outputs` has room for those of every firing from the first. */
static bool run_until(Algebra *algebra, Run *run, int64_t firings, Row *outputs) {
    const Linear *system = run->system;
    for (; run->fired < firings; run->fired++) {
        Row *next = NEW_ARRAY(algebra->arena, Row, system->states);
        for (int64_t i = 0; i < linear_rows(system); i++) {
            Row *result = i < system->push ? &outputs[run->fired * system->push + i] : &next[i - system->push];
            if (!substitute(algebra, run, linear_row(system, i), result))
                return false;
        }
        run->states = next;
    }
    return true;
}

/* A system under construction, with its arrays still open to change. */
typedef struct {
    Linear system;
    Row *outputs, *updates;
    double *initial;
} Draft;

static Draft draft_new(Arena *arena, Linear system) {
    Draft draft = {system, NEW_ARRAY(arena, Row, system.push), NEW_ARRAY(arena, Row, system.states),
                   NEW_ARRAY(arena, double, system.states)};
    draft.system.outputs = draft.outputs;
    draft.system.updates = draft.updates;
    draft.system.initial = draft.initial;
    return draft;
}

static void keep_states(Draft *draft, const Run *run, int64_t first_state) {
    for (int64_t s = 0; s < run->system->states; s++) {
        draft->updates[first_state + s] = run->states[s];
        draft->initial[first_state + s] = run->system->initial[s];
    }
}

static const char *size_obstacle(const Linear *system) {
    if (system->states > LINEAR_MOST_STATES)
        return TOO_MANY_STATES;
    const bool fits = system->pop <= (system->states ? MOST_UNROLLED_CELLS : LINEAR_MOST_CELLS) &&
                      system->push <= (system->states ? MOST_UNROLLED_CELLS : MOST_OUTPUTS);
    return fits ? NULL : TOO_LONG;
}

static int64_t furthest_need(const Linear *system) {
    int64_t furthest = linear_reach(system);
    for (int64_t i = 0; i < system->push; i++)
        furthest = MAX(furthest, system->outputs[i].need);
    return furthest;
}

/* ---- Errors on input that is stopped ---- */

/* Their power as written, over that of one rounding of the input. */
static double written_noise(const Linear *system) {
    return linear_tap_power(system) * pow(10, -system->leak_db / 10);
}

static void set_leak(Linear *system, double noise) {
    const double power = linear_tap_power(system);
    system->leak_db = power > 0 && noise > 0 ? 10 * log10(power / noise) : 0;
}

/* ---- Moves ---- */

const Linear *linear_selector(Algebra *algebra, int width, int64_t pop, int64_t first, int64_t count) {
    const Linear shape = {.pop = pop, .push = count, .input_width = width, .output_width = width};
    if (size_obstacle(&shape) || ABS(first) > LINEAR_MOST_CELLS || !algebra_spend(algebra, 16 * count))
        return algebra_fail(algebra, TOO_LONG);
    Draft draft = draft_new(algebra->arena, shape);
    for (int64_t i = 0; i < count; i++) {
        add_tap(algebra, first + i, 1);
        draft.outputs[i] = take_row(algebra, first + (i / width + 1) * width);
    }
    return CLONE(algebra->arena, Linear, &draft.system);
}

const Linear *linear_wire(Algebra *algebra, const Stream *wire) {
    const int width = wire->input.width;
    const Linear *shift = linear_selector(algebra, width, width, -wire->item_cells, width);
    if (!shift)
        return NULL;
    double *past = NEW_ARRAY(algebra->arena, double, wire->item_cells);
    for (int64_t k = 0; k < wire->item_cells; k++) {
        past[k] = wire->items[wire->item_cells - 1 - k];
        if (!isfinite(past[k]))
            return algebra_fail(algebra, "it starts with an item that is not finite");
    }
    Linear *delay = CLONE(algebra->arena, Linear, shift);
    delay->history = wire->item_cells;
    delay->past = past;
    return delay;
}

/* ---- Pipelines ---- */

static bool settle_all(double *past, const Linear *system) {
    bool agrees = true;
    for (int64_t k = 0; agrees && k < system->history; k++)
        agrees = isnan(system->past[k]) || past_settle(past, -1 - k, system->past[k]);
    return agrees;
}

/* Whether an output from before the start can have been `wanted`. Free cells of the past are chosen to suit. */
static bool could_have_been(const Row *row, int64_t shift, double wanted, double *past) {
    double value = row->offset;
    EACH_TERM(term, row->taps) {
        if (term->at + shift >= 0)
            return false;
        const double solved = (float)((wanted - row->offset) / term->weight);
        past_settle(past, term->at + shift, row->taps.count == 1 && isfinite(solved) ? solved : 0);
        value += term->weight * past[-1 - term->at - shift];
    }
    return value == wanted;
}

/* Finds a past from which `first` would have made the past of `second`. */
static bool extend_past(Algebra *algebra, const Linear *first, const Linear *second, Linear *both) {
    const int64_t firings = -floor_divide(-second->history, first->push);
    both->history = first->history + firings * first->pop;
    if ((firings && first->states) || both->history > LINEAR_MOST_CELLS || !algebra_spend(algebra, 8 * both->history))
        return false;
    double *past = past_new(algebra->arena, both->history);
    both->past = past;
    settle_all(past, first);
    for (int64_t k = 0; k < second->history; k++) {
        int64_t shift;
        const Row *row = source_row(&(Feed){first->outputs, first->pop, first->push}, -1 - k, &shift);
        if (!algebra_spend(algebra, row->taps.count) ||
            (!isnan(second->past[k]) && !could_have_been(row, shift, second->past[k], past)))
            return false;
    }
    return true;
}

/* Turns needs that count outputs of `first` into needs that count its inputs. An output waits for all before it, and
 * the rule for that repeats only if it may count outputs from before the start too. Returns whether it may. */
static bool pass_needs_back(Arena *arena, const Linear *first, Row *outputs, int64_t count) {
    int64_t *waits = NEW_ARRAY(arena, int64_t, first->push);
    for (int64_t i = 0; i < first->push; i++)
        waits[i] = i ? MAX(waits[i - 1], first->outputs[i].need) : first->outputs[i].need;
    const int64_t before_start = waits[first->push - 1] - first->pop, least = outputs[0].need;
    for (int64_t i = 0; i < count; i++) {
        const int64_t last = outputs[i].need - 1, firing = floor_divide(last, first->push);
        outputs[i].need = firing * first->pop + MAX(waits[last - firing * first->push], before_start);
    }
    return before_start <= 0 || (least > 0 && before_start <= waits[MIN(least, first->push) - 1]);
}

/* The outputs of `first` as a source, good for `cells` of them. Its states go in the draft. */
static bool unroll(Algebra *algebra, const Linear *first, int64_t cells, Draft *draft, Feed *source) {
    *source = (Feed){first->outputs, first->pop, first->push};
    if (first->states == 0)
        return true;
    const int64_t firings = (cells + first->push - 1) / first->push;
    if (firings * MAX(first->pop, first->push) > MOST_UNROLLED_CELLS)
        return algebra_fail(algebra, TOO_LONG);
    Row *rows = NEW_ARRAY(algebra->arena, Row, firings * first->push);
    *source = (Feed){rows, 0, firings * first->push};
    Run run = run_new(algebra, first, INPUT, 0);
    if (!run_until(algebra, &run, draft->system.pop / first->pop, rows))
        return false;
    keep_states(draft, &run, 0);
    return run_until(algebra, &run, firings, rows);
}

const Linear *linear_series(Algebra *algebra, const Linear *first, const Linear *second) {
    if (first->cancels && !linear_only_moves(second))
        return algebra_fail(algebra, "an exact difference of inputs would be lost in rounding");
    Linear both = {.input_width = first->input_width, .output_width = second->output_width};
    if (!extend_past(algebra, first, second, &both)) {
        if (second->history == 0 || second->history > MOST_PAST_AS_STATES)
            return algebra_fail(algebra, algebra->obstacle ? algebra->obstacle : IRREGULAR_START);
        return linear_series(algebra, first, past_as_states(algebra, second));
    }
    const int64_t common = greatest_common_divisor(first->push, second->pop), firings = first->push / common;
    const int64_t before_last = (firings - 1) * second->pop;
    both.pop = second->pop / common * first->pop;
    both.push = firings * second->push;
    both.states = first->states + second->states;
    both.cancels = first->cancels || (second->cancels && linear_only_moves(first));
    const bool across_time = second->history > 0 || linear_reach(second) > second->pop;
    both.levels_off = first->levels_off || second->levels_off || (second->cancels && across_time && !both.cancels);
    if (size_obstacle(&both))
        return algebra_fail(algebra, size_obstacle(&both));
    if ((before_last + furthest_need(second)) / first->push * first->pop + furthest_need(first) > LINEAR_MOST_CELLS)
        return algebra_fail(algebra, TOO_LONG);
    if (!algebra_spend(algebra, 16 * (both.push + first->push)))
        return NULL;
    Draft draft = draft_new(algebra->arena, both);
    Feed source;
    if (!unroll(algebra, first, before_last + linear_reach(second), &draft, &source))
        return NULL;
    Run run = run_new(algebra, second, source, first->states);
    if (!run_until(algebra, &run, firings, draft.outputs))
        return NULL;
    keep_states(&draft, &run, first->states);
    if (!pass_needs_back(algebra->arena, first, draft.outputs, both.push))
        return algebra_fail(algebra, IRREGULAR_START);
    draft.system.leak_db = second->leak_db;
    if (!linear_only_moves(first))
        set_leak(&draft.system, written_noise(first) * linear_tap_power(second));
    return shortest_period(algebra->arena, &draft.system);
}

/* ---- Split-joins ---- */

/* Each branch with its share of the splitter, so that all of them take the whole input. */
static const Linear **behind_splitter(Algebra *algebra, const Stream *splitjoin, const Linear *const *branches) {
    const guint count = splitjoin->children->len;
    const Linear **whole = arena_copy(algebra->arena, branches, sizeof(Linear *) * count);
    const int64_t round = total_weight(splitjoin->split, count);
    int64_t first = 0;
    for (guint i = 0; i < count && !splitjoin->duplicate; first += splitjoin->split[i++]) {
        const Linear *share = linear_selector(algebra, splitjoin->input.width, round, first, splitjoin->split[i]);
        whole[i] = share ? linear_series(algebra, share, branches[i]) : NULL;
        if (!whole[i])
            return NULL;
    }
    return whole;
}

/* The rates and sizes of the combination, in which every branch fires whole times and the joiner goes whole rounds. */
static Linear joined_shape(const Stream *splitjoin, const Linear *const *branches) {
    Linear shape = {.input_width = splitjoin->input.width, .output_width = splitjoin->output.width};
    int64_t rounds = 1;
    for (guint i = 0; i < splitjoin->children->len && rounds <= MOST_OUTPUTS; i++) {
        const Linear *branch = branches[i];
        const int64_t own = branch->push / greatest_common_divisor(branch->push, splitjoin->join[i]);
        rounds *= own / greatest_common_divisor(own, rounds);
        shape.states += branch->states;
        shape.history = MAX(shape.history, branch->history);
        shape.cancels |= branch->cancels;
        shape.levels_off |= branch->levels_off;
    }
    const int64_t round = total_weight(splitjoin->join, splitjoin->children->len);
    shape.push = MIN(rounds, MOST_OUTPUTS + 1) * MIN(round, MOST_OUTPUTS + 1);
    shape.pop = shape.push <= MOST_OUTPUTS ? rounds * splitjoin->join[0] / branches[0]->push * branches[0]->pop : 0;
    return shape;
}

static bool join_branch(Algebra *algebra, Draft *draft, Run *run, int64_t first, int64_t weight, int64_t round) {
    const int64_t cells = draft->system.push / round * weight;
    Row *rows = NEW_ARRAY(algebra->arena, Row, cells);
    if (!run_until(algebra, run, cells / run->system->push, rows))
        return false;
    for (int64_t i = 0; i < cells; i++)
        draft->outputs[i / weight * round + first + i % weight] = rows[i];
    return true;
}

const Linear *linear_splitjoin(Algebra *algebra, const Stream *splitjoin, const Linear *const *branches) {
    const guint count = splitjoin->children->len;
    const Linear **whole = behind_splitter(algebra, splitjoin, branches);
    if (!whole)
        return NULL;
    Linear shape = joined_shape(splitjoin, whole);
    if (size_obstacle(&shape))
        return algebra_fail(algebra, size_obstacle(&shape));
    if (!algebra_spend(algebra, 32 * shape.push + (8 + count) * shape.history))
        return NULL;
    double *past = past_new(algebra->arena, shape.history);
    shape.past = past;
    Draft draft = draft_new(algebra->arena, shape);
    const int64_t round = total_weight(splitjoin->join, count);
    int64_t first = 0, first_state = 0;
    double noise = 0;
    for (guint i = 0; i < count; first += splitjoin->join[i], first_state += whole[i++]->states) {
        if (!settle_all(past, whole[i]))
            return algebra_fail(algebra, "its branches start with different items in their delays");
        Run run = run_new(algebra, whole[i], INPUT, first_state);
        if (!join_branch(algebra, &draft, &run, first, splitjoin->join[i], round))
            return NULL;
        keep_states(&draft, &run, first_state);
        noise += written_noise(whole[i]) * (double)splitjoin->join[i] / (double)round;
    }
    set_leak(&draft.system, noise);
    return shortest_period(algebra->arena, &draft.system);
}
