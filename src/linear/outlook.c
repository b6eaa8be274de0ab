/* outlook.c: sends weights back from the outputs of linear filters to their input, as fir_find.c does in a trace. */
#include "linear/outlook.h"

#include "base/integers.h"
#include "linear/fir_variant.h"
#include "stream/rates.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_CELLS = 2048,    /* in a window */
    LEAST_CAPACITY = 256, /* capacities are powers of two, so that more routines share their code */
    SEED_CELLS = 64,      /* of input, whose outputs are added up */
    VECTOR_BYTES = 64,
};

/* The part of the weights' energy that a window may leave out. Guards act well before so little is passed. */
#define NEGLIGIBLE 1e-7

static const Sequel UNFORESEEN = {NULL, true};

static Outlook *outlook_new(Arena *arena, int64_t length, int64_t period) {
    Outlook outlook = {round_up(length, period), period, {0}};
    for (int row = 0; row < OUTLOOK_ROWS; row++)
        outlook.rows[row] = NEW_ARRAY(arena, double, outlook.length);
    return CLONE(arena, Outlook, &outlook);
}

static int64_t common_multiple(int64_t a, int64_t b) {
    return a / greatest_common_divisor(a, b) * b;
}

static const Outlook *random_signs(Arena *arena, const Linear *system) {
    const int64_t cells = divide_up(SEED_CELLS, system->pop) * system->push;
    Outlook *outlook = outlook_new(arena, cells, system->push);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int row = 0; row < OUTLOOK_ROWS; row++)
        for (int64_t cell = 0; cell < cells; cell++)
            outlook->rows[row][cell] = g_rand_boolean(random) ? 1 : -1;
    return outlook;
}

/* ---- Cropping ---- */

static double energy_at(const Outlook *outlook, int64_t cell) {
    double energy = 0;
    for (int row = 0; row < OUTLOOK_ROWS; row++)
        energy += outlook->rows[row][cell] * outlook->rows[row][cell];
    return energy;
}

/* The first cell by which more than `energy` has gone by; or the last. */
static int64_t cell_after(const Outlook *outlook, double energy) {
    int64_t cell = 0;
    while (cell + 1 < outlook->length && (energy -= energy_at(outlook, cell)) >= 0)
        cell++;
    return cell;
}

/* Keeps the cells that matter, scaled to an energy of 1. If they are too many it tapers the middle ones, which blurs
 * the edges of the filters' bands. NULL if nothing is passed. */
static const Outlook *cropped(Arena *arena, const Outlook *whole) {
    double total = 0;
    for (int64_t cell = 0; cell < whole->length; cell++)
        total += energy_at(whole, cell);
    if (!isnormal(total))
        return NULL;
    const int64_t period = whole->period, most = MOST_CELLS / period * period;
    int64_t first = cell_after(whole, NEGLIGIBLE * total) / period * period;
    const int64_t length = cell_after(whole, (1 - NEGLIGIBLE) * total) + 1 - first;
    if (length > most)
        first = MAX(cell_after(whole, total / 2) - most / 2, 0) / period * period;
    Outlook *part = outlook_new(arena, MIN(length, most), period);
    for (int64_t cell = 0; cell < MIN(part->length, whole->length - first); cell++) {
        const double taper = length > most ? pow(sin(G_PI * ((double)cell + 0.5) / (double)most), 2) : 1;
        for (int row = 0; row < OUTLOOK_ROWS; row++)
            part->rows[row][cell] = whole->rows[row][first + cell] * taper / sqrt(total);
    }
    return part;
}

/* ---- Through a system ---- */

static void send_back(const Row *row, double weight, double *cells, double *states) {
    if (weight == 0)
        return;
    EACH_TERM(term, row->taps)
        cells[term->at] += weight * term->weight;
    EACH_TERM(term, row->states)
        states[term->at] += weight * term->weight;
}

/* `cells` is where the first firing's window starts. The states carry weight back to `earlier` firings before that. */
static void send_row_back(const Linear *system, const double *outputs, int64_t count, int64_t earlier, double *cells) {
    double later[LINEAR_MOST_STATES] = {0};
    for (int64_t firing = divide_up(count, system->push); firing-- > -earlier;) {
        double states[LINEAR_MOST_STATES] = {0};
        for (int64_t i = 0; firing >= 0 && i < MIN(system->push, count - firing * system->push); i++)
            send_back(&system->outputs[i], outputs[firing * system->push + i], cells + firing * system->pop, states);
        for (int64_t s = 0; s < system->states; s++)
            send_back(&system->updates[s], (float)later[s], cells + firing * system->pop, states);
        memcpy(later, states, sizeof *states * (size_t)system->states);
    }
}

/* NULL if it would take too long, or its period would not fit in a window. */
static const Outlook *outlook_before(Arena *arena, const Outlook *after, const Linear *system, int64_t *effort) {
    const int64_t period = common_multiple(after->period, system->push) / system->push * system->pop;
    const int64_t firings = divide_up(after->length, system->push);
    const int64_t earlier = system->states ? divide_up(MOST_CELLS, system->pop) : 0;
    const int64_t lead = round_up(earlier * system->pop + system->history, period);
    const int64_t length = lead + (firings - 1) * system->pop + linear_reach(system);
    const int64_t work = OUTLOOK_ROWS * ((firings + earlier) * linear_terms(system) + 8 * length);
    if (period > MOST_CELLS || length > LINEAR_MOST_CELLS || work > *effort)
        return NULL;
    *effort -= work;
    Arena *scratch = arena_new();
    const Outlook *whole = outlook_new(scratch, length, period);
    for (int row = 0; row < OUTLOOK_ROWS; row++)
        send_row_back(system, after->rows[row], after->length, earlier, whole->rows[row] + lead);
    const Outlook *part = cropped(arena, whole);
    arena_free(scratch);
    return part;
}

Sequel sequel_before(Arena *arena, Sequel after, const Linear *system, int64_t *effort) {
    if (!system || system->pop > MOST_CELLS || system->push > MOST_CELLS)
        return UNFORESEEN;
    if (!after.outlook && linear_only_moves(system))
        return after;
    after.outlook = outlook_before(arena, after.outlook ? after.outlook : random_signs(arena, system), system, effort);
    return after.outlook ? after : UNFORESEEN;
}

Sequel sequel_of_branch(Arena *arena, Sequel after, const Stream *splitjoin, guint branch) {
    const Outlook *joined = after.outlook;
    const int64_t weight = splitjoin->join[branch], round = total_weight(splitjoin->join, splitjoin->children->len);
    if (!joined || weight == 0)
        return (Sequel){NULL, after.unforeseen};
    const int64_t first = total_weight(splitjoin->join, branch);
    const int64_t period = common_multiple(joined->period, round) / round * weight;
    if (period > MOST_CELLS)
        return UNFORESEEN;
    Outlook *own = outlook_new(arena, divide_up(joined->length, round) * weight, period);
    for (int64_t cell = 0; cell < own->length; cell++) {
        const int64_t place = cell / weight * round + first + cell % weight;
        for (int row = 0; row < OUTLOOK_ROWS && place < joined->length; row++)
            own->rows[row][cell] = joined->rows[row][place];
    }
    after.outlook = cropped(arena, own);
    return after.outlook ? after : UNFORESEEN;
}

/* ---- In a routine ---- */

const char *outlook_argument(Arena *arena, const Outlook *outlook, Routine *routine) {
    if (!outlook)
        return "(weir_outlook){0}";
    int64_t capacity = LEAST_CAPACITY;
    while (capacity < outlook->length)
        capacity *= 2;
    double *table = NEW_ARRAY(arena, double, OUTLOOK_ROWS *capacity + 1), total = 0;
    for (int64_t cell = 0; cell < outlook->length; cell++)
        total += energy_at(outlook, cell);
    for (int row = 0; row < OUTLOOK_ROWS; row++)
        for (int64_t cell = 0; cell < outlook->length; cell++)
            table[row * capacity + cell] = outlook->rows[row][cell] / sqrt(total);
    table[OUTLOOK_ROWS * capacity] = (double)outlook->length;
    const char *name = fir_add_table(arena, routine, "outlook", SCALAR_FLOAT, table, OUTLOOK_ROWS * capacity + 1);
    const int64_t window = round_up(routine->state_bytes, VECTOR_BYTES);
    routine->state_bytes = window + capacity * (int64_t)sizeof(float);
    return arena_printf(arena, "(weir_outlook){%s, %" PRId64 ", %" PRId64 "}", name, capacity, window);
}
