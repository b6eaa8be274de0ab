/* memory.c: turns shift registers into taps on past input, and back. */
#include "linear/memory.h"

#include "stream/rates.h"

#include <math.h>

/* ---- States into taps ---- */

/* The states, each before those that its update reads; NULL if they form a cycle. */
static const int64_t *readers_first(Arena *arena, const Linear *system) {
    int64_t *readers = NEW_ARRAY(arena, int64_t, system->states), *order = NEW_ARRAY(arena, int64_t, system->states);
    for (int64_t s = 0; s < system->states; s++)
        EACH_TERM(term, system->updates[s].states)
            readers[term->at]++;
    int64_t count = 0;
    for (int64_t s = 0; s < system->states; s++)
        if (readers[s] == 0)
            order[count++] = s;
    for (int64_t i = 0; i < count; i++)
        EACH_TERM(term, system->updates[order[i]].states)
            if (--readers[term->at] == 0)
                order[count++] = term->at;
    return count == system->states ? order : NULL;
}

/* For each state, the past cell that it is a multiple of. The weight is zero for the rest. */
static const Term *find_copies(Arena *arena, const Linear *system, const int64_t *order) {
    Term *copies = NEW_ARRAY(arena, Term, system->states);
    for (int64_t i = system->states; i-- > 0;) {
        const Row *update = &system->updates[order[i]];
        if (update->taps.count + update->states.count != 1)
            continue;
        const Term *link = update->states.terms;
        Term copy = update->taps.count ? *update->taps.terms
                                       : (Term){copies[link->at].at, copies[link->at].weight * link->weight};
        copies[order[i]] = (Term){copy.at - system->pop, copy.weight};
    }
    return copies;
}

/* Follows the states of an output back a firing at a time, until only copies are left. A shift register thus takes
 * one step, and a transposed FIR has one state in each. */
static bool unwind(Algebra *algebra, const Linear *system, const Term *copies, Row *row) {
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_append_val(steps, *row);
    for (Row last = *row; last.states.count; g_array_append_val(steps, last)) {
        const int64_t shift = -(int64_t)(steps->len - 1) * system->pop;
        if (-shift > LINEAR_MOST_CELLS || !algebra_spend(algebra, 1))
            return false;
        EACH_TERM(term, last.states) {
            if (copies[term->at].weight != 0)
                add_tap(algebra, copies[term->at].at + shift, copies[term->at].weight * term->weight);
            else
                add_row(algebra, &system->updates[term->at], term->weight, shift - system->pop);
        }
        last = take_row(algebra, 0);
    }
    for (guint i = 0; i < steps->len; i++) {
        Row step = g_array_index(steps, Row, i);
        step.states.count = 0;
        add_row(algebra, &step, 1, 0);
    }
    *row = take_row(algebra, row->need);
    return true;
}

static bool is_causal(const Linear *system, const Term *copies) {
    for (int64_t s = 0; s < system->states; s++) {
        const Row *update = &system->updates[s];
        if (update->offset != 0 || copies[s].at < -LINEAR_MOST_CELLS ||
            (update->taps.count && update->taps.terms[update->taps.count - 1].at >= system->pop))
            return false;
    }
    return true;
}

/* Finds a past that leaves the states as they start: zeros, or whatever a plain shift register holds. */
static bool find_past(Arena *arena, const Linear *system, const Term *copies, Linear *fir) {
    bool at_rest = true, plain = true;
    for (int64_t s = 0; s < system->states; s++) {
        at_rest &= system->initial[s] == 0;
        plain &= copies[s].weight == 1;
        fir->history = MAX(fir->history, -copies[s].at);
    }
    double *past = at_rest ? NEW_ARRAY(arena, double, fir->history) : past_new(arena, fir->history);
    for (int64_t s = 0; !at_rest && plain && s < system->states; s++)
        plain = past_settle(past, copies[s].at, system->initial[s]);
    fir->past = past;
    return at_rest || plain;
}

const Linear *states_as_past(Algebra *algebra, const Linear *system) {
    Arena *arena = algebra->arena;
    const int64_t *order = readers_first(arena, system);
    const Term *copies = order ? find_copies(arena, system, order) : NULL;
    if (!copies || !is_causal(system, copies))
        return NULL;
    Linear fir = *system;
    Row *outputs = arena_copy(arena, system->outputs, sizeof(Row) * (size_t)system->push);
    for (int64_t i = 0; i < system->push; i++) {
        if (!unwind(algebra, system, copies, &outputs[i]))
            return NULL;
        fir.history = outputs[i].taps.count ? MAX(fir.history, -outputs[i].taps.terms->at) : fir.history;
    }
    fir.outputs = outputs;
    fir.states = 0;
    return find_past(arena, system, copies, &fir) ? CLONE(arena, Linear, &fir) : NULL;
}

/* ---- Taps into states ---- */

static void add_cell(Algebra *algebra, const Linear *system, int64_t cell, double weight) {
    if (cell >= 0)
        add_tap(algebra, cell, weight);
    else
        add_state(algebra, system->states - 1 - cell, weight);
}

const Linear *past_as_states(Algebra *algebra, const Linear *system) {
    Linear result = *system;
    result.states += system->history;
    result.history = 0;
    Row *rows = NEW_ARRAY(algebra->arena, Row, linear_rows(&result));
    double *initial = NEW_ARRAY(algebra->arena, double, result.states);
    for (int64_t i = 0; i < linear_rows(system); i++) {
        const Row *row = linear_row(system, i);
        add_row(algebra, &(Row){.states = row->states, .offset = row->offset}, 1, 0);
        EACH_TERM(term, row->taps)
            add_cell(algebra, system, term->at, term->weight);
        rows[i] = take_row(algebra, row->need);
    }
    for (int64_t s = 0; s < system->states; s++)
        initial[s] = system->initial[s];
    for (int64_t k = 0; k < system->history; k++) {
        add_cell(algebra, system, system->pop - 1 - k, 1);
        rows[linear_rows(system) + k] = take_row(algebra, 0);
        initial[system->states + k] = isnan(system->past[k]) ? 0 : system->past[k];
    }
    result.outputs = rows;
    result.updates = rows + result.push;
    result.initial = initial;
    return CLONE(algebra->arena, Linear, &result);
}

/* ---- Periods ---- */

static bool repeats(const Linear *system, int64_t times) {
    const int64_t pop = system->pop / times, push = system->push / times;
    for (int64_t i = push; i < system->push; i++) {
        const Row *row = &system->outputs[i], *earlier = row - push;
        if (row->need != earlier->need + pop || row->offset != earlier->offset ||
            row->taps.count != earlier->taps.count)
            return false;
        for (int64_t k = 0; k < row->taps.count; k++)
            if (row->taps.terms[k].at != earlier->taps.terms[k].at + pop ||
                row->taps.terms[k].weight != earlier->taps.terms[k].weight)
                return false;
    }
    return true;
}

const Linear *shortest_period(Arena *arena, const Linear *system) {
    Linear shortest = *system;
    int64_t common = greatest_common_divisor(system->pop / system->input_width, system->push / system->output_width);
    for (int64_t factor = 2; system->states == 0 && common > 1; factor++) {
        for (; common % factor == 0; common /= factor) {
            if (repeats(&shortest, factor)) {
                shortest.pop /= factor;
                shortest.push /= factor;
            }
        }
    }
    return CLONE(arena, Linear, &shortest);
}
