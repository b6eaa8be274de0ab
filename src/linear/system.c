/* system.c: sums of sparse rows, and simple facts about a linear system. */
#include "linear/system.h"

#include <math.h>
#include <stdlib.h>

/* A unit of work is about one multiplication and addition. A term that is kept counts for more, to bound memory. */
enum { PROGRAM_WORK = 250 * 1000 * 1000, TASK_WORK = 80 * 1000 * 1000, KEPT_TERM_WORK = 20, ROW_WORK = 60 };

/* What is left of terms that cancel is rounding, if it is this small beside them. */
#define RESIDUE 1e-14

static Tally tally_new(Arena *arena) {
    return (Tally){arena_array(arena, sizeof(Slot)), arena_array(arena, sizeof(int64_t))};
}

Algebra algebra_new(Arena *arena) {
    return (Algebra){.arena = arena, .taps = tally_new(arena), .states = tally_new(arena), .budget = PROGRAM_WORK};
}

void algebra_begin(Algebra *algebra) {
    algebra->floor = MAX(algebra->budget - TASK_WORK, algebra->budget / 2);
    algebra->obstacle = NULL;
}

void algebra_skimp(Algebra *algebra) {
    algebra->floor = MAX(algebra->floor, PROGRAM_WORK - TASK_WORK);
}

bool algebra_spend(Algebra *algebra, int64_t work) {
    if (algebra->budget - work <= algebra->floor) {
        algebra->obstacle = "it would take too long to work out";
        return false;
    }
    algebra->budget -= work;
    return true;
}

const Linear *algebra_fail(Algebra *algebra, const char *obstacle) {
    algebra->obstacle = obstacle;
    return NULL;
}

static Slot *slot_at(Tally *tally, int64_t at) {
    const guint index = (guint)(at >= 0 ? 2 * at : -2 * at - 1);
    if (index >= tally->slots->len)
        g_array_set_size(tally->slots, 2 * index + 2);
    return &g_array_index(tally->slots, Slot, index);
}

static void tally_add(Tally *tally, int64_t at, double weight) {
    if (weight == 0)
        return;
    Slot *slot = slot_at(tally, at);
    if (slot->size == 0)
        g_array_append_val(tally->touched, at);
    slot->sum += weight;
    slot->size += fabs(weight);
}

void add_tap(Algebra *algebra, int64_t cell, double weight) {
    tally_add(&algebra->taps, cell, weight);
}

void add_state(Algebra *algebra, int64_t state, double weight) {
    tally_add(&algebra->states, state, weight);
}

void add_row(Algebra *algebra, const Row *row, double weight, int64_t shift) {
    EACH_TERM(term, row->taps)
        add_tap(algebra, term->at + shift, weight * term->weight);
    EACH_TERM(term, row->states)
        add_state(algebra, term->at, weight * term->weight);
    algebra->offset += weight * row->offset;
    algebra->budget -= 2 + row->taps.count + row->states.count;
}

static int compare_places(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static Terms take_terms(Algebra *algebra, Tally *tally) {
    if (tally->touched->len == 0)
        return (Terms){0};
    g_array_sort(tally->touched, compare_places);
    Term *terms = NEW_ARRAY(algebra->arena, Term, tally->touched->len);
    int64_t count = 0;
    for (guint i = 0; i < tally->touched->len; i++) {
        const int64_t at = g_array_index(tally->touched, int64_t, i);
        Slot *slot = slot_at(tally, at);
        if (!isfinite(slot->sum) || fabs(slot->sum) > RESIDUE * slot->size)
            terms[count++] = (Term){at, slot->sum};
        *slot = (Slot){0};
    }
    algebra->budget -= KEPT_TERM_WORK * (int64_t)tally->touched->len;
    g_array_set_size(tally->touched, 0);
    return (Terms){terms, count};
}

Row take_row(Algebra *algebra, int64_t need) {
    const Row row = {take_terms(algebra, &algebra->taps), take_terms(algebra, &algebra->states), algebra->offset, need};
    algebra->offset = 0;
    algebra->budget -= ROW_WORK;
    return row;
}

const Row *linear_row(const Linear *system, int64_t index) {
    return index < system->push ? &system->outputs[index] : &system->updates[index - system->push];
}

int64_t linear_rows(const Linear *system) {
    return system->push + system->states;
}

int64_t linear_terms(const Linear *system) {
    int64_t terms = 0;
    for (int64_t i = 0; i < linear_rows(system); i++)
        terms += linear_row(system, i)->taps.count + linear_row(system, i)->states.count;
    return terms;
}

int64_t linear_reach(const Linear *system) {
    int64_t reach = system->pop;
    for (int64_t i = 0; i < linear_rows(system); i++) {
        const Terms taps = linear_row(system, i)->taps;
        reach = taps.count ? MAX(reach, taps.terms[taps.count - 1].at + 1) : reach;
    }
    return reach;
}

double linear_tap_power(const Linear *system) {
    double power = 0;
    for (int64_t i = 0; i < system->push; i++)
        EACH_TERM(term, system->outputs[i].taps)
            power += term->weight * term->weight;
    return power / (double)system->push;
}

bool linear_only_moves(const Linear *system) {
    bool moves = system->states == 0;
    for (int64_t i = 0; moves && i < system->push; i++) {
        const Row *row = &system->outputs[i];
        moves = row->taps.count == 0 || (row->taps.count == 1 && row->taps.terms->weight == 1 && row->offset == 0);
    }
    return moves;
}

double *past_new(Arena *arena, int64_t history) {
    double *past = NEW_ARRAY(arena, double, history);
    for (int64_t i = 0; i < history; i++)
        past[i] = NAN;
    return past;
}

bool past_settle(double *past, int64_t cell, double value) {
    if (isnan(past[-1 - cell]))
        past[-1 - cell] = value;
    return past[-1 - cell] == value;
}

int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}
