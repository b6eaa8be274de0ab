/* window.c: times a system's outputs, and lays its rows out as the routines want them. */
#include "linear/window.h"

#include "linear/fir_find.h"

#include <math.h>

enum { MOST_BAND_CELLS = 1 << 21, MOST_DENSE_PEEK = 1024 };

bool window_of(Arena *arena, const Linear *system, Window *window) {
    int64_t lead = MAX(1 - system->outputs->need, 0);
    for (int64_t i = 0; i < linear_rows(system); i++) {
        const Terms taps = linear_row(system, i)->taps;
        lead = taps.count ? MAX(lead, -taps.terms->at) : lead;
    }
    lead = -floor_divide(-lead, system->input_width) * system->input_width;
    int64_t *need = NEW_ARRAY(arena, int64_t, system->push), last = 0, peek = system->pop;
    bool causal = true;
    for (int64_t i = 0; i < linear_rows(system); i++) {
        const Row *row = linear_row(system, i);
        const int64_t end = row->taps.count ? row->taps.terms[row->taps.count - 1].at + 1 + lead : 0;
        if (i < system->push) {
            need[i] = last = MAX(last, row->need + lead);
            causal &= end <= last;
        }
        peek = MAX(peek, MAX(last, end));
    }
    *window = (Window){system, lead, peek, need, need[0] < peek};
    return causal && (last == peek || system->pop + need[0] >= peek);
}

const double *window_lead(Arena *arena, const Window *window) {
    const Linear *system = window->system;
    double *cells = NEW_ARRAY(arena, double, window->lead);
    for (int64_t k = 0; k < MIN(window->lead, system->history); k++)
        cells[window->lead - 1 - k] = isnan(system->past[k]) ? 0 : system->past[k];
    return cells;
}

static void spread(Terms terms, int64_t shift, double *cells) {
    EACH_TERM(term, terms)
        cells[term->at + shift] = term->weight;
}

const Fir *window_fir(Arena *arena, const Window *window) {
    const Linear *system = window->system;
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, system->push);
    for (int64_t i = 0, cells = 0; i < system->push; i++) {
        const Terms terms = system->outputs[i].taps;
        const int64_t first = terms.count ? terms.terms->at : -window->lead;
        const int64_t count = terms.count ? terms.terms[terms.count - 1].at + 1 - first : 0;
        cells += count;
        if (cells > MOST_BAND_CELLS)
            return NULL;
        double *taps = NEW_ARRAY(arena, double, count);
        spread(terms, -first, taps);
        outputs[i] = (FirOutput){first + window->lead, count, taps, NULL, {system->outputs[i].offset}, window->need[i]};
    }
    return fir_in_pairs(arena, &(Fir){system->pop, window->peek, system->push, 1, outputs, NULL, 0});
}

typedef struct {
    double *of_states, *of_inputs, *offsets;
} DenseRows;

static DenseRows dense_rows(Arena *arena, const Window *window, const Row *rows, int64_t count) {
    const int64_t states = window->system->states;
    const DenseRows dense = {NEW_ARRAY(arena, double, count *states), NEW_ARRAY(arena, double, count * window->peek),
                             NEW_ARRAY(arena, double, count)};
    for (int64_t i = 0; i < count; i++) {
        spread(rows[i].states, i * states, dense.of_states);
        spread(rows[i].taps, i * window->peek + window->lead, dense.of_inputs);
        dense.offsets[i] = rows[i].offset;
    }
    return dense;
}

const StateSpace *window_state_space(Arena *arena, const Window *window) {
    const Linear *system = window->system;
    if (window->peek > MOST_DENSE_PEEK || system->push > MOST_DENSE_PEEK)
        return NULL;
    const DenseRows updates = dense_rows(arena, window, system->updates, system->states);
    const DenseRows outputs = dense_rows(arena, window, system->outputs, system->push);
    const StateSpace dense = {.states = system->states,
                              .pop = system->pop,
                              .peek = window->peek,
                              .push = system->push,
                              .channels = 1,
                              .a = updates.of_states,
                              .b = updates.of_inputs,
                              .c = outputs.of_states,
                              .d = outputs.of_inputs,
                              .state_offset = updates.offsets,
                              .output_offset = outputs.offsets,
                              .initial = system->initial,
                              .need = window->early ? window->need : NULL};
    return CLONE(arena, StateSpace, &dense);
}

/* ---- Which states reach which. A set of states is a word of bits. ---- */

static uint64_t nonzeros(const double *cells, int64_t count, int64_t step) {
    uint64_t set = 0;
    for (int64_t i = 0; i < count; i++)
        set |= (uint64_t)(cells[i * step] != 0) << i;
    return set;
}

/* The states that `set` leads to in one firing or more. */
static uint64_t reached_from(const StateSpace *system, uint64_t set) {
    uint64_t reached = 0, done = 0;
    while ((set | reached) & ~done) {
        const int state = __builtin_ctzll((set | reached) & ~done);
        done |= (uint64_t)1 << state;
        reached |= nonzeros(system->a + state, system->states, system->states);
    }
    return reached;
}

bool state_space_is_mixed(const StateSpace *system) {
    const int64_t states = system->states, inputs = system->peek / system->channels;
    uint64_t cyclic = 0;
    for (int64_t s = 0; s < states; s++)
        cyclic |= reached_from(system, (uint64_t)1 << s) & (uint64_t)1 << s;
    for (int64_t input = 0; input < inputs; input++) {
        const uint64_t fed = nonzeros(system->b + input, states, inputs);
        const uint64_t spoilt = reached_from(system, (fed | reached_from(system, fed)) & cyclic);
        for (int64_t output = 0; fed && output < system->push / system->channels; output++) {
            const uint64_t read = nonzeros(system->c + output * states, states, 1);
            if (read && !(read & spoilt))
                return false;
        }
    }
    return true;
}

/* ---- Complex items ---- */

/* Half the rows and columns of a matrix. Each index list has a real and an imaginary part in turn, and NULL stands for
 * 0, 1, 2... Returns NULL unless the two parts are alike and do not meet. */
static const double *halved(Arena *arena, const double *matrix, const int64_t *rows, int64_t height,
                            const int64_t *columns, int64_t width) {
    double *half = NEW_ARRAY(arena, double, height / 2 * (width / 2));
    for (int64_t i = 0; i < height; i++) {
        for (int64_t k = 0; k < width; k++) {
            const double value = matrix[(rows ? rows[i] : i) * width + (columns ? columns[k] : k)];
            double *kept = &half[i / 2 * (width / 2) + k / 2];
            if (i % 2 == 0 && k % 2 == 0)
                *kept = value;
            if (value != (i % 2 == k % 2 ? *kept : 0))
                return NULL;
        }
    }
    return half;
}

static const double *reordered(Arena *arena, const double *values, const int64_t *order, int64_t count) {
    double *result = NEW_ARRAY(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        result[i] = values[order[i]];
    return result;
}

/* The states that even cells reach and the rest, in turn; NULL unless they are as many. */
static const int64_t *states_in_pairs(Arena *arena, const StateSpace *whole) {
    uint64_t real = 0;
    for (int64_t input = 0; input < whole->peek; input += 2)
        real |= nonzeros(whole->b + input, whole->states, whole->peek);
    real |= reached_from(whole, real);
    if (2 * (int64_t)__builtin_popcountll(real) != whole->states)
        return NULL;
    int64_t *order = NEW_ARRAY(arena, int64_t, whole->states), counts[2] = {0, 0};
    for (int64_t s = 0; s < whole->states; s++) {
        const int part = !(real >> s & 1);
        order[2 * counts[part]++ + part] = s;
    }
    return order;
}

const StateSpace *state_space_in_pairs(Arena *arena, const StateSpace *whole) {
    const int64_t states = whole->states;
    const int64_t *order = (whole->pop | whole->peek | whole->push) % 2 ? NULL : states_in_pairs(arena, whole);
    if (!order)
        return whole;
    StateSpace pairs = *whole;
    pairs.states = states / 2;
    pairs.channels = 2;
    pairs.a = halved(arena, whole->a, order, states, order, states);
    pairs.b = halved(arena, whole->b, order, states, NULL, whole->peek);
    pairs.c = halved(arena, whole->c, NULL, whole->push, order, states);
    pairs.d = halved(arena, whole->d, NULL, whole->push, NULL, whole->peek);
    pairs.state_offset = reordered(arena, whole->state_offset, order, states);
    pairs.initial = reordered(arena, whole->initial, order, states);
    bool alike = pairs.a && pairs.b && pairs.c && pairs.d;
    int64_t *need = NEW_ARRAY(arena, int64_t, whole->push / 2);
    for (int64_t i = 0; whole->need && i < whole->push; i += 2) {
        need[i / 2] = whole->need[i];
        alike &= whole->need[i] == whole->need[i + 1] && whole->need[i] % 2 == 0;
    }
    pairs.need = whole->need ? need : NULL;
    return alike ? CLONE(arena, StateSpace, &pairs) : whole;
}
