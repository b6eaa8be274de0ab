/* timing.c: software pipelining. Each actor runs just as far ahead as its consumers need.
 *
 * An edge that crosses tiles lags by a round. A tile does the latest stages first, so that a consumer which lags reads
 * the last round's cells where they lie, before its producer overwrites them. */
#include "mesh/round.h"

#include "base/integers.h"

enum { UNSET = INT32_MIN };

typedef struct {
    Round *round;
    const GPtrArray *actors;
    int *depths;    /* by actor: the most lags between it and an end of the graph */
    bool *lags;     /* by edge */
    int64_t *lasts; /* by edge: the last of its producer's cells that its consumer needs in round 0 */
    int *edge_of;   /* by producer: for the consumer at hand */
} Timer;

static const Piece *piece_at(const GPtrArray *pieces, int64_t firing) {
    guint low = 0;
    for (guint high = pieces->len; high - low > 1;) {
        const guint middle = (low + high) / 2;
        *(((Piece *)pieces->pdata[middle])->start <= firing ? &low : &high) = middle;
    }
    return pieces->pdata[low];
}

static Origin origin_in_window(const Round *round, const Piece *piece, int64_t cell) {
    return origin_of(piece->actor, piece_first(round, piece) * piece->actor->pop - piece->actor->back + cell);
}

static Supply supply_of(const Round *round, Origin origin) {
    const Actor *from = origin.actor;
    const int64_t cell = origin.cell - round->offsets[from->index] * from->push;
    const int64_t cells = round_firings(round, from) * from->push, ago = -divide_down(cell, cells);
    const Piece *piece = piece_at(round->spans[from->index], (cell + ago * cells) / from->push);
    return (Supply){piece, cell + ago * cells - piece->start * from->push, ago};
}

Supply round_supply(const Round *round, const Piece *piece, int64_t cell) {
    return supply_of(round, origin_in_window(round, piece, cell));
}

static bool is_within_loop(const Edge *edge) {
    return edge->from->loop != NONE && edge->from->loop == edge->to->loop;
}

/* ---- Offsets ---- */

static void find_last_cells(const Timer *timer, const Actor *actor) {
    const int64_t first = timer->round->offsets[actor->index];
    const int64_t end = first * actor->pop - actor->back + actor_window(actor, round_firings(timer->round, actor));
    EACH_IN(Edge, edge, actor->inputs) {
        timer->edge_of[edge->from->index] = edge->index;
        timer->lasts[edge->index] = INT64_MIN;
    }
    for (int64_t cell = end - actor->steady * actor->pop; cell < end; cell++) {
        const Origin origin = origin_of(actor, cell);
        int64_t *last = &timer->lasts[timer->edge_of[origin.actor->index]];
        *last = MAX(*last, origin.cell);
    }
}

/* Returns whether it has changed. In a loop, a consumer may have no offset yet. */
static bool meet_demand(const Timer *timer, const Actor *actor) {
    int64_t *offsets = timer->round->offsets, offset = actor->outputs->len ? offsets[actor->index] : 0;
    const int64_t firings = round_firings(timer->round, actor);
    EACH_IN(Edge, edge, actor->outputs) {
        const bool waits = timer->lags[edge->index] ||
                           (!actor_is_port(actor) && timer->depths[actor->index] > timer->depths[edge->to->index]);
        if (offsets[edge->to->index] != UNSET)
            offset = MAX(offset, divide_down(timer->lasts[edge->index], actor->push) + 1 - (waits ? 0 : firings));
    }
    const bool changed = offset != offsets[actor->index];
    offsets[actor->index] = offset;
    if (changed)
        find_last_cells(timer, actor);
    return changed;
}

static bool needs_lag(const Timer *timer, const Edge *edge) {
    const Round *round = timer->round;
    if (actor_is_port(edge->to) || actor_is_port(edge->from))
        return actor_is_port(edge->to);
    EACH_IN(Piece, piece, round->spans[edge->to->index]) {
        for (int64_t cell = actor_window(edge->to, piece->count); cell-- > 0;) {
            const Origin origin = origin_in_window(round, piece, cell);
            const Supply supply = origin.actor == edge->from ? supply_of(round, origin) : (Supply){.ago = 1};
            if (supply.ago == 0 && supply.piece->part != piece->part)
                return true;
        }
    }
    return false;
}

/* A group is a feedback loop, or one actor. */
static void set_depth(const Timer *timer, int first, int last) {
    int depth = 0;
    for (int i = first; i <= last; i++) {
        EACH_IN(Edge, edge, ((Actor *)timer->actors->pdata[i])->outputs) {
            if (!is_within_loop(edge))
                depth = MAX(depth, timer->depths[edge->to->index] + timer->lags[edge->index]);
        }
    }
    for (int i = first; i <= last; i++)
        timer->depths[i] = depth;
}

static bool settle_group(const Timer *timer, int first, int last) {
    for (int pass = 0; pass < 4 * (last - first + 2) * (last - first + 2); pass++) {
        bool changed = false;
        for (int i = last; i >= first; i--)
            changed |= meet_demand(timer, timer->actors->pdata[i]);
        /* Nothing outside a loop may want what it gives. */
        for (int i = last; i >= first && !changed; i--) {
            if ((changed = timer->round->offsets[i] == UNSET)) {
                timer->round->offsets[i] = 0;
                find_last_cells(timer, timer->actors->pdata[i]);
            }
        }
        if (!changed)
            return true;
    }
    return false;
}

static bool add_lags(const Timer *timer, int first, int last) {
    bool added = false;
    for (int i = first; i <= last; i++) {
        EACH_IN(Edge, edge, ((Actor *)timer->actors->pdata[i])->outputs) {
            if (!timer->lags[edge->index] && !is_within_loop(edge) && needs_lag(timer, edge))
                added = timer->lags[edge->index] = true;
        }
    }
    return added;
}

static bool time_group(const Timer *timer, int first, int last) {
    do {
        set_depth(timer, first, last);
        if (!settle_group(timer, first, last))
            return false;
    } while (add_lags(timer, first, last));
    return true;
}

/* Round 0 must come before all that anything depends on. */
static void start_from_round_0(const Timer *timer) {
    Round *round = timer->round;
    int64_t rounds = INT64_MIN;
    EACH_IN(Actor, actor, timer->actors)
        rounds = MAX(rounds, -divide_down(actor->earliest - round->offsets[actor->index], round_firings(round, actor)));
    EACH_IN(Actor, actor, timer->actors)
        round->offsets[actor->index] -= rounds * round_firings(round, actor);
}

/* ---- Order ---- */

static bool can_fire(const Round *round, const Actor *actor, const int64_t *done) {
    const int64_t start = (round->offsets[actor->index] + done[actor->index]) * actor->pop - actor->back;
    for (int64_t cell = start + actor_window(actor, 1); cell-- > start;) {
        const Origin origin = origin_of(actor, cell);
        const int from = origin.actor->index;
        if (origin.actor->loop == actor->loop &&
            origin.cell >= (round->offsets[from] + done[from]) * origin.actor->push)
            return false;
    }
    return done[actor->index] < round_firings(round, actor);
}

/* The actors of a loop take turns, each for as long as it can. */
static bool add_turns(Round *round, int first, int last, int64_t *done) {
    const int part = ((Piece *)round->spans[first]->pdata[0])->part;
    for (int i = first; i <= last; i++)
        g_ptr_array_set_size(round->spans[i], 0);
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = first; i <= last; i++) {
            Piece piece = {round->cast->actors->pdata[i], part, .start = done[i]};
            for (; can_fire(round, piece.actor, done); done[i]++)
                piece.count++;
            if (piece.count == 0)
                continue;
            Piece *turn = CLONE(round->arena, Piece, &piece);
            g_ptr_array_add(round->spans[i], turn);
            g_ptr_array_add(round->pieces, turn);
            moved = true;
        }
    }
    for (int i = first; i <= last; i++) {
        if (done[i] < round_firings(round, round->cast->actors->pdata[i]))
            return false;
    }
    return true;
}

static bool list_pieces(Round *round) {
    const GPtrArray *actors = round->cast->actors;
    int64_t *done = NEW_ARRAY(round->arena, int64_t, actors->len);
    for (int first = 0, last; first < (int)actors->len; first = last + 1) {
        const int loop = ((Actor *)actors->pdata[first])->loop;
        for (last = first;
             loop != NONE && last + 1 < (int)actors->len && ((Actor *)actors->pdata[last + 1])->loop == loop;)
            last++;
        if (loop == NONE)
            g_ptr_array_extend(round->pieces, round->spans[first], NULL, NULL);
        else if (!add_turns(round, first, last, done))
            return false;
    }
    return true;
}

static int by_depth(const void *a, const void *b, void *depths) {
    const Piece *first = *(Piece *const *)a, *second = *(Piece *const *)b;
    const int deeper = ((int *)depths)[first->actor->index] - ((int *)depths)[second->actor->index];
    return deeper ? deeper : first->number - second->number;
}

static void order_parts(const Timer *timer) {
    Round *round = timer->round;
    int number = 0;
    round->parts = NEW_ARRAY(round->arena, Part, round->part_count);
    for (Part *part = round->parts; part < round->parts + round->part_count; part++)
        part->pieces = arena_list(round->arena);
    EACH_IN(Piece, piece, round->pieces) {
        piece->number = number++;
        piece->first_cell = round->cell_count;
        round->cell_count += piece->count * piece->actor->push;
        if (piece->part == NONE)
            continue;
        g_ptr_array_add(round->parts[piece->part].pieces, piece);
        round->parts[piece->part].work += (double)piece->count * piece->actor->cycles;
    }
    for (Part *part = round->parts; part < round->parts + round->part_count; part++) {
        g_ptr_array_sort_with_data(part->pieces, by_depth, timer->depths);
        for (guint i = 0; i < part->pieces->len; i++)
            ((Piece *)part->pieces->pdata[i])->time = (int)i + 1;
    }
}

bool round_time(Round *round) {
    Arena *arena = round->arena;
    const GPtrArray *actors = round->cast->actors;
    const guint edges = round->cast->edges->len;
    const Timer timer = {round,
                         actors,
                         NEW_ARRAY(arena, int, actors->len),
                         NEW_ARRAY(arena, bool, edges),
                         NEW_ARRAY(arena, int64_t, edges),
                         NEW_ARRAY(arena, int, actors->len)};
    round->offsets = NEW_ARRAY(arena, int64_t, actors->len);
    round->pieces = arena_list(arena);
    EACH_IN(Actor, actor, actors)
        round->offsets[actor->index] = UNSET;
    for (int last = (int)actors->len - 1, first; last >= 0; last = first - 1) {
        const int loop = ((Actor *)actors->pdata[last])->loop;
        first = loop == NONE ? last : loop;
        if (!time_group(&timer, first, last))
            return false;
    }
    start_from_round_0(&timer);
    if (!list_pieces(round))
        return false;
    order_parts(&timer);
    return true;
}
