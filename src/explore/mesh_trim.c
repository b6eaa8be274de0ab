/* mesh_trim.c: chooses among the changes that are proposed for any core those that take hardware out of a tile.
 *
 * A trial of a mesh is dear, so many are made at once. Cycles are given a price, which rises until the changes that pay
 * at that price fit the allowance. */
#include "explore/mesh_trial.h"

#include "explore/proposing.h"

enum { MOST_TRIMS = 16, PRICES = 14, LEAST_DATA_BYTES = 2048, SPARE_BYTES = 512 };
static const double LEAST_PRICE = 0.05, PRICE_STEP = 1.7, LEAST_PROFIT = 0.001;

typedef struct {
    Change *changes[MOST_TRIMS];
    int count;
    double loss;
} Trims;

const Catalogue *tile_catalogue(Arena *arena, const Machine *core) {
    Catalogue *catalogue = catalogue_new(arena, core);
    catalogue->may_rewire = true;
    return catalogue;
}

/* The long immediates stay, since a tile's program is compiled for a larger memory than it has. */
static bool is_a_trim(const Machine *core, const Change *change) {
    switch (change->kind) {
    case CHANGE_DROP_OPERATIONS: /* A unit that is merged leaves its connections behind, and one that is dropped not. */
        return !(change->topics & TOPIC(TOPIC_UNITS));
    case CHANGE_PRUNE:
    case CHANGE_MERGE_UNITS:
    case CHANGE_REGISTERS:
    case CHANGE_DROP_PORT:
    case CHANGE_IMMEDIATE:
    case CHANGE_DROP_BUS:
    case CHANGE_INSTRUCTIONS:
        return change->effect.of[CYCLES] >= 0;
    case CHANGE_DROP_FILE:
        return holds_words(&core->files[change->part]);
    default:
        return false;
    }
}

static bool drops_unused(const Change *change) {
    return change->kind == CHANGE_DROP_OPERATIONS && change->part == NONE;
}

/* Cuts are planned for the buses and units as they are. */
static uint64_t topics_of(const Change *change) {
    return change->topics |
           (change->kind == CHANGE_DROP_BUS || change->kind == CHANGE_MERGE_UNITS ? TOPIC(TOPIC_WIRING) : 0);
}

static double loss_of(const Change *change) {
    return (change->effect.of[CYCLES] + change->doubt / 2) * (1 + 2 * change->tries);
}

static double profit_of(const Change *change, double price) {
    return -tile_expense(&change->effect) - price * loss_of(change);
}

/* Of those that share none of the topics; or NULL if none pays. */
static Change *best_trim(const TileGroup *group, uint64_t topics, double price) {
    Change *best = NULL;
    for (guint i = 0; i < group->changes->len; i++) {
        Change *change = &g_array_index(group->changes, Change, i);
        if (!(topics_of(change) & topics) && is_a_trim(group->core, change) && !drops_unused(change) &&
            profit_of(change, price) > (best ? profit_of(best, price) : LEAST_PROFIT))
            best = change;
    }
    return best;
}

/* Unused operations go at any price, and with any other change. */
static Trims trims_at(const TileGroup *group, double price) {
    Trims trims = {.count = 0};
    for (guint i = 0; i < group->changes->len && !trims.count; i++)
        if (drops_unused(&g_array_index(group->changes, Change, i)))
            trims.changes[trims.count++] = &g_array_index(group->changes, Change, i);
    uint64_t topics = 0;
    for (Change *best; trims.count < MOST_TRIMS && (best = best_trim(group, topics, price));) {
        topics |= topics_of(best);
        trims.changes[trims.count++] = best;
        trims.loss += loss_of(best);
    }
    return trims;
}

/* Changes that are each sound may not be so together: the core must still be able to run any program. */
static Machine *make_trims(Arena *arena, const Catalogue *catalogue, const TileGroup *group, const Trims *trims) {
    Machine *core = machine_copy(arena, group->core);
    Change made[MOST_TRIMS];
    for (int i = 0, count = 0; i < trims->count; i++) {
        made[count] = *trims->changes[i];
        trims->changes[i]->tries++;
        Machine *smaller = changes_apply(arena, catalogue, group->core, group->cuts, made, count + 1);
        const char *text;
        const Machine *read = machine_reread(arena, smaller, &text);
        if (read && wiring_gaps(read) <= wiring_gaps(group->core)) {
            core = smaller;
            count++;
        }
    }
    return core;
}

Machine *tile_trim(Arena *arena, const Catalogue *catalogue, const TileGroup *group, double allowance) {
    Trims trims = trims_at(group, LEAST_PRICE);
    for (int step = 1; step <= PRICES && trims.loss > allowance; step++)
        trims = trims_at(group, step < PRICES ? LEAST_PRICE * pow(PRICE_STEP, step) : INFINITY);
    Machine *core = make_trims(arena, catalogue, group, &trims);
    core->memories->bytes =
        MIN(core->memories->bytes, MAX(hardware_data_bytes(group->bytes + SPARE_BYTES), LEAST_DATA_BYTES));
    return core;
}
