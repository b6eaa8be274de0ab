/* cover.c: chooses among matches that overlap.
 *
 * It takes next the match that gains most over what its nodes could gain in others. A node that has few others left is
 * worth little in them, so the ends of chains are taken first, and few nodes are stranded. */
#include "code/fusion.h"

/* A node's price changes little until it has so few matches. */
enum { FEW_MATCHES = 3 };

typedef struct {
    double share; /* the most that any match gains for each of its nodes */
    int *matches, count;
    int open; /* how many of those could still be chosen */
} NodeOffers;

typedef struct {
    double merit;
    int match;
} Bid;

typedef struct {
    const StepGraph *graph;
    const PatternMatch **matches;
    int match_count;
    bool *is_closed; /* by match */
    NodeOffers *offers;
    GArray *bids; /* Bid: a heap. Merits only rise, so a match's latest bid comes out first */
    Timetable *timetable;
    uint64_t units_of[KIND_COUNT];
    double busy[MAX_UNITS]; /* cycles */
} Coverer;

/* ---- Bids ---- */

static bool comes_before(Bid a, Bid b) {
    return a.merit > b.merit || (a.merit == b.merit && a.match < b.match);
}

static void bid_for(const Coverer *coverer, int index) {
    const PatternMatch *match = coverer->matches[index];
    Bid bid = {match->gain, index};
    for (int i = 0; i < match->size; i++) {
        const NodeOffers *offers = &coverer->offers[match->nodes[i]];
        bid.merit -= offers->share * (1 - 1.0 / offers->open);
    }
    guint at = coverer->bids->len;
    Bid *heap = (Bid *)g_array_set_size(coverer->bids, at + 1)->data;
    for (; at && comes_before(bid, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = bid;
}

static int take_best_bid(GArray *bids) {
    Bid *heap = (Bid *)bids->data, best = heap[0], last = heap[bids->len - 1];
    guint count = bids->len - 1, at = 0;
    for (guint child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    g_array_set_size(bids, count);
    return best.match;
}

static void close_match(const Coverer *coverer, int index, const PatternMatch *const *chosen) {
    const PatternMatch *match = coverer->matches[index];
    if (coverer->is_closed[index])
        return;
    coverer->is_closed[index] = true;
    for (int i = 0; i < match->size; i++) {
        NodeOffers *offers = &coverer->offers[match->nodes[i]];
        bool rises = --offers->open <= FEW_MATCHES && !chosen[match->nodes[i]];
        for (int j = 0; rises && j < offers->count; j++)
            if (!coverer->is_closed[offers->matches[j]])
                bid_for(coverer, offers->matches[j]);
    }
}

/* ---- Units ---- */

static void occupy(double *busy, uint64_t units, double cycles) {
    for (uint64_t rest = units; rest; rest &= rest - 1)
        busy[__builtin_ctzll(rest)] += cycles / __builtin_popcountll(units);
}

static void occupy_units(Coverer *coverer) {
    const StepGraph *graph = coverer->graph;
    for (int unit = 0; unit < graph->machine->unit_count; unit++)
        for (int i = 0; i < graph->machine->units[unit].operation_count; i++)
            coverer->units_of[graph->machine->units[unit].operations[i].operation->code] |= (uint64_t)1 << unit;
    coverer->units_of[KIND_SELECT] = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        occupy(coverer->busy, coverer->units_of[kind], graph->kind_starts[kind + 1] - graph->kind_starts[kind]);
}

/* It may not make its units what the block waits for. */
static bool try_match(Coverer *coverer, const PatternMatch *match) {
    const OperationPattern *pattern = match->pattern;
    double busy[MAX_UNITS];
    size_t bytes = sizeof *busy * (size_t)coverer->graph->machine->unit_count;
    memcpy(busy, coverer->busy, bytes);
    occupy(busy, pattern->where.units, pattern->where.interval);
    int latencies[MAX_FUSED];
    for (int i = 0; i < match->size; i++) {
        occupy(busy, coverer->units_of[coverer->graph->nodes[match->nodes[i]].kind], -1);
        latencies[i] = 1;
        for (int output = 0; output < pattern->operation->outputs; output++)
            latencies[i] = match->outputs[output] == match->nodes[i] ? pattern->where.latencies[output] : latencies[i];
    }
    for (uint64_t rest = pattern->where.units; rest; rest &= rest - 1)
        if (busy[__builtin_ctzll(rest)] > fmax(coverer->graph->cycles, coverer->busy[__builtin_ctzll(rest)] + 1e-9))
            return false;
    if (!timetable_join(coverer->timetable, match->nodes, latencies, match->size, true))
        return false;
    memcpy(coverer->busy, busy, bytes);
    return true;
}

/* ---- The choice ---- */

static uint64_t nodes_key(const PatternMatch *match) {
    uint64_t key = 0;
    for (int i = 0; i < match->size; i++) {
        uint64_t mixed = (uint64_t)(match->nodes[i] + 1) * 0x9e3779b97f4a7c15;
        key += (mixed ^ mixed >> 29) * mixed;
    }
    return key;
}

/* Keeps the best match of each set of nodes. */
static void take_matches(Arena *arena, Coverer *coverer, const GPtrArray *matches) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    coverer->matches = NEW_ARRAY(arena, const PatternMatch *, matches->len);
    EACH_IN(PatternMatch, match, matches) {
        void *key = GSIZE_TO_POINTER(nodes_key(match));
        int place = GPOINTER_TO_INT(g_hash_table_lookup(places, key));
        if (!place)
            g_hash_table_insert(places, key, GINT_TO_POINTER(place = ++coverer->match_count));
        if (!coverer->matches[place - 1] || match->gain > coverer->matches[place - 1]->gain)
            coverer->matches[place - 1] = match;
    }
}

static void list_offers(Arena *arena, const Coverer *coverer) {
    for (int index = 0; index < coverer->match_count; index++)
        for (int i = 0; i < coverer->matches[index]->size; i++)
            coverer->offers[coverer->matches[index]->nodes[i]].open++;
    for (int node = 0; node < coverer->graph->node_count; node++)
        coverer->offers[node].matches = NEW_ARRAY(arena, int, coverer->offers[node].open);
    for (int index = 0; index < coverer->match_count; index++) {
        const PatternMatch *match = coverer->matches[index];
        for (int i = 0; i < match->size; i++) {
            NodeOffers *offers = &coverer->offers[match->nodes[i]];
            offers->matches[offers->count++] = index;
            offers->share = fmax(offers->share, match->gain / match->size);
        }
    }
}

const PatternMatch **choose_cover(Arena *arena, const StepGraph *graph, const GPtrArray *matches) {
    const PatternMatch **chosen = NEW_ARRAY(arena, const PatternMatch *, graph->node_count);
    g_autoptr(GArray) bids = g_array_sized_new(false, false, sizeof(Bid), 2 * matches->len);
    Coverer coverer = {.graph = graph,
                       .is_closed = NEW_ARRAY(arena, bool, matches->len),
                       .offers = NEW_ARRAY(arena, NodeOffers, graph->node_count),
                       .bids = bids,
                       .timetable = timetable_new(arena, graph)};
    take_matches(arena, &coverer, matches);
    list_offers(arena, &coverer);
    occupy_units(&coverer);
    for (int index = 0; index < coverer.match_count; index++)
        bid_for(&coverer, index);
    while (bids->len) {
        int index = take_best_bid(bids);
        const PatternMatch *match = coverer.matches[index];
        if (coverer.is_closed[index] || !try_match(&coverer, match)) {
            close_match(&coverer, index, chosen);
            continue;
        }
        for (int i = 0; i < match->size; i++)
            chosen[match->nodes[i]] = match;
        for (int i = 0; i < match->size; i++)
            for (int j = 0; j < coverer.offers[match->nodes[i]].count; j++)
                close_match(&coverer, coverer.offers[match->nodes[i]].matches[j], chosen);
    }
    return chosen;
}
