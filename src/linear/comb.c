/* comb.c: finds the delay line in a filter's states or round a feedback loop, and calls runtime/recursive_comb.h. */
#include "linear/comb.h"

#include "base/integers.h"
#include "linear/combine.h"
#include "linear/fir_variant.h"
#include "linear/precision.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_TERMS = 16, LEAST_SPARE = 1024 };

/* From a store to a load of part of it. */
#define STALL_CYCLES 20.0
#define MOST_FEEDBACK 0.99999

/* ---- Finding one ---- */

/* What a state or a cell holds: the input or the line, as it was `age` firings ago. */
typedef struct {
    int64_t age;
    bool input;
} Echo;

typedef struct {
    Algebra *algebra;
    double *past, *line;
    int64_t reach; /* of those two */
} Finder;

static Finder finder_new(Algebra *algebra, int64_t reach) {
    return (Finder){algebra, past_new(algebra->arena, reach), past_new(algebra->arena, reach), reach};
}

static void add_echo(Algebra *algebra, Echo echo, double weight) {
    if (echo.input)
        add_tap(algebra, -echo.age, weight);
    else
        add_state(algebra, echo.age, weight);
}

static bool settle_echo(const Finder *finder, Echo echo, double value) {
    return isfinite(value) && past_settle(echo.input ? finder->past : finder->line, -echo.age, value);
}

/* `rows` are the output and the update. */
static Comb *comb_new(const Finder *finder, const Row *rows) {
    Arena *arena = finder->algebra->arena;
    const Row *kept = arena_copy(arena, rows, 2 * sizeof(Row));
    Comb comb = {{1, 1, 1, 1, 1, kept, kept + 1, .history = finder->reach, .past = finder->past},
                 .shortest = INT64_MAX,
                 .line = finder->line};
    for (int i = 0; i < 2; i++) {
        EACH_TERM(term, rows[i].states) {
            comb.shortest = MIN(comb.shortest, term->at);
            comb.length = MAX(comb.length, term->at);
        }
    }
    return comb.length > 0 && comb.shortest > 0 ? CLONE(arena, Comb, &comb) : NULL;
}

static bool is_copy(const Row *row, Terms terms) {
    return row->taps.count + row->states.count == 1 && terms.count == 1 && terms.terms->weight == 1 && row->offset == 0;
}

/* Returns the one state that is no copy, or -1. */
static int64_t find_echoes(Arena *arena, const Linear *system, Echo *echoes) {
    int64_t *waiting = NEW_ARRAY(arena, int64_t, system->states), head = -1;
    for (int64_t s = 0; s < system->states; s++) {
        int64_t count = 0, at = s;
        for (; !echoes[at].age && is_copy(&system->updates[at], system->updates[at].states); count++) {
            if (count == system->states)
                return -1;
            waiting[count] = at;
            at = system->updates[at].states.terms->at;
        }
        if (!echoes[at].age) {
            echoes[at] = (Echo){1, is_copy(&system->updates[at], system->updates[at].taps)};
            if (!echoes[at].input && head >= 0)
                return -1;
            head = echoes[at].input ? head : at;
        }
        for (; count > 0; at = waiting[--count])
            echoes[waiting[count - 1]] = (Echo){echoes[at].age + 1, echoes[at].input};
    }
    return head;
}

const Comb *comb_of_states(Algebra *algebra, const Linear *system) {
    if (system->pop != 1 || system->push != 1 || linear_reach(system) != 1 || system->outputs->need != 1 ||
        system->history > 0)
        return NULL;
    Echo *echoes = NEW_ARRAY(algebra->arena, Echo, system->states);
    const int64_t head = find_echoes(algebra->arena, system, echoes);
    const Finder finder = finder_new(algebra, system->states);
    bool found = head >= 0;
    for (int64_t s = 0; found && s < system->states; s++)
        found = settle_echo(&finder, echoes[s], system->initial[s]);
    if (!found)
        return NULL;
    Row rows[] = {system->outputs[0], system->updates[head]};
    for (Row *row = rows; row < rows + 2; row++) {
        EACH_TERM(term, row->states)
            add_echo(algebra, echoes[term->at], term->weight);
        row->states.count = 0;
        add_row(algebra, row, 1, 0);
        *row = take_row(algebra, 1);
    }
    return comb_new(&finder, rows);
}

/* The joiner gives a cell of the input and then one of the loop. */
static Echo joined_cell(const Stream *loop, int64_t cell) {
    const bool input = cell % 2 == 0;
    return (Echo){(input ? 0 : loop->item_cells) - floor_divide(cell, 2), input};
}

/* From the joiner to one side of the splitter. */
static const Linear *up_to_split(Algebra *algebra, const Stream *loop, const Linear *body, int side) {
    if (loop->duplicate)
        return body;
    const Linear *share =
        linear_selector(algebra, 1, loop->split[0] + loop->split[1], side ? loop->split[0] : 0, loop->split[side]);
    return share ? linear_series(algebra, body, share) : NULL;
}

static bool is_short_sum(const Linear *path) {
    return path && path->pop == 2 && path->push == 1 && path->states == 0 && linear_reach(path) == 2 &&
           path->outputs->need <= 2 && path->outputs->taps.count <= MOST_TERMS && !path->cancels && !path->levels_off;
}

const Comb *comb_of_loop(Algebra *algebra, const Stream *loop, const Linear *body, const Linear *back) {
    if (loop->join[0] != 1 || loop->join[1] != 1 || loop->input.width != 1 || loop->output.width != 1)
        return NULL;
    const Linear *fed = up_to_split(algebra, loop, body, 1);
    const Linear *paths[] = {up_to_split(algebra, loop, body, 0), fed ? linear_series(algebra, fed, back) : NULL};
    if (!is_short_sum(paths[0]) || !is_short_sum(paths[1]) || paths[0]->outputs->need < 1)
        return NULL;
    const int64_t reach = loop->item_cells + MAX(paths[0]->history, paths[1]->history) / 2 + 1;
    if (reach > LINEAR_MOST_CELLS || !algebra_spend(algebra, 8 * reach))
        return NULL;
    const Finder finder = finder_new(algebra, reach);
    bool agrees = true;
    for (int64_t i = 0; i < loop->item_cells; i++)
        agrees &= settle_echo(&finder, joined_cell(loop, 2 * i + 1), loop->items[i]);
    Row rows[2];
    for (int i = 0; i < 2; i++) {
        for (int64_t k = 0; k < paths[i]->history; k++)
            agrees &= isnan(paths[i]->past[k]) || settle_echo(&finder, joined_cell(loop, -1 - k), paths[i]->past[k]);
        EACH_TERM(term, paths[i]->outputs->taps)
            add_echo(algebra, joined_cell(loop, term->at), term->weight);
        algebra->offset = paths[i]->outputs->offset;
        rows[i] = take_row(algebra, 1);
    }
    Comb *comb = agrees ? comb_new(&finder, rows) : NULL;
    if (comb)
        comb->system.leak_db = paths[0]->leak_db;
    return comb;
}

/* ---- Its routine ---- */

double comb_error_db(const Comb *comb, bool *as_written) {
    double feedback = 0;
    *as_written = true;
    EACH_TERM(term, comb->system.updates->states) {
        feedback += fabs(term->weight);
        *as_written &= term->weight == (float)term->weight;
    }
    feedback = fmin(feedback, MOST_FEEDBACK);
    /* Roundings pile up as noise does, but a rounded coefficient moves the height of every peak. */
    const double growth = *as_written ? 1 / (1 - feedback * feedback) : pow(1 - feedback, -2);
    return sum_error_db(&comb->system, SCALAR_FLOAT) + 10 * log10(growth);
}

static int64_t row_terms(const Row *row) {
    return row->taps.count + row->states.count;
}

static bool same_terms(Terms a, Terms b) {
    bool same = a.count == b.count;
    for (int64_t i = 0; same && i < a.count; i++)
        same = a.terms[i].at == b.terms[i].at && a.terms[i].weight == b.terms[i].weight;
    return same;
}

static void append(GArray *numbers, double value) {
    g_array_append_val(numbers, value);
}

/* The most recent echoes come last, as they are the last to be ready. */
static void append_row(GArray *places, GArray *weights, const Row *row, int64_t lead) {
    append(weights, row->offset);
    EACH_TERM(term, row->taps) {
        append(places, (double)(term->at + lead));
        append(weights, term->weight);
    }
    for (int64_t i = row->states.count; i-- > 0;) {
        append(places, (double)-row->states.terms[i].at);
        append(weights, row->states.terms[i].weight);
    }
}

static const char *add_numbers(Arena *arena, Routine *routine, const char *name, Scalar type, const GArray *numbers) {
    return fir_add_table(arena, routine, name, type, &g_array_index(numbers, double, 0), numbers->len);
}

static const char *add_line(Arena *arena, Routine *routine, const Comb *comb, int64_t length) {
    double *cells = NEW_ARRAY(arena, double, length);
    bool any = false;
    for (int64_t k = 0; k < comb->length; k++) {
        cells[length - 1 - k] = isnan(comb->line[k]) ? 0 : comb->line[k];
        any |= cells[length - 1 - k] != 0;
    }
    return any ? fir_add_table(arena, routine, "line", SCALAR_FLOAT, cells, length) : "NULL";
}

const Routine *comb_routine(Arena *arena, const Target *target, const Comb *comb, const Window *window) {
    const Row *fed = comb->system.updates, *output = comb->system.outputs;
    const int64_t lanes = target->lanes, length = round_up(comb->length, lanes), spare = MAX(length, LEAST_SPARE);
    const int64_t bytes = (length + spare + 2 * lanes) * (int64_t)sizeof(float);
    if (lanes < 4 || comb->shortest < lanes || MAX(row_terms(fed), row_terms(output)) > MOST_TERMS ||
        (target->memory_budget && bytes > target->memory_budget))
        return NULL;
    const bool same =
        same_terms(fed->taps, output->taps) && same_terms(fed->states, output->states) && fed->offset == output->offset;
    GArray *places = arena_array(arena, sizeof(double)), *weights = arena_array(arena, sizeof(double));
    g_array_append_vals(places, (double[]){(double)window->peek, (double)length, (double)spare}, 3);
    append_row(places, weights, fed, window->lead);
    if (!same)
        append_row(places, weights, output, window->lead);
    const double terms = (double)(row_terms(fed) + (same ? 0 : row_terms(output)));
    Routine *routine = NEW(arena, Routine);
    *routine = (Routine){.form = arena_printf(arena, "a comb, vectorised across its delay of %" PRId64, comb->shortest),
                         .runtime_file = "recursive_comb.h",
                         .tables = arena_list(arena),
                         .pop = 1,
                         .peek = window->peek,
                         .push = 1,
                         .batch = lanes,
                         .slack = lanes,
                         .state_bytes = bytes,
                         .cycles = fmax((terms + 4) / (double)lanes, STALL_CYCLES / (double)comb->shortest),
                         .flops = 2 * terms};
    const char *place_table = add_numbers(arena, routine, "places", SCALAR_INT, places);
    const char *weight_table = add_numbers(arena, routine, "weights", SCALAR_FLOAT, weights);
    routine->call = arena_printf(arena,
                                 "weir_recursive_comb(block, (weir_comb_shape){.fed = {%" PRId64 ", %" PRId64
                                 "}, .output = {%" PRId64 ", %" PRId64 "}, .same = %d},\n        %s, %s, %s);",
                                 fed->taps.count, fed->states.count, output->taps.count, output->states.count, same,
                                 place_table, weight_table, add_line(arena, routine, comb, length));
    return routine;
}
