/* search.c: several climbs share one pool of points. Each has a goal, which weighs time against logic and memory.
 *
 * A trial takes a fraction of a second, and the cost model next to nothing, so only cycles have to be guessed. A climb
 * takes the point that looks best once its changes are counted, and makes as many of those at once as it is sure of.
 * The error of each guess is kept as a normal belief for the change's habit, which every trial sharpens. Choices are
 * made on a sample of the beliefs, so that a doubtful change is tried now and then. */
#include "explore/search.h"

#include "explore/proposing.h"
#include "machine/edit.h"

enum {
    SEED_STEPS = 3,
    MOST_TRIES = 2,     /* of a change on one point: with others, and alone */
    MOST_ATTEMPTS = 60, /* to find a machine that is new */
    RECENT_POINTS = 120,
};
/* The scheduler's results scatter by about this much between machines that are as good as each other. */
static const double NOISE = 0.012;
static const double MOST_DOUBT = 0.03;    /* of changes that are made together */
static const double PROMISE_SHARE = 0.6;  /* of the expected gains of a point's changes, that counts for it */
static const double LEAST_VARIANCE = 0.1; /* since no two machines are quite alike */
static const double FAILURE = 1;          /* what a candidate that fails is taken to have added to the cycles */

typedef struct {
    double time, cycles, luts, brams, multipliers, connections, ports; /* the weights of their logarithms */
    double share;                                                      /* of the search's effort */
    bool roams;    /* it keeps below a size that moves, and so fills the gaps between the others */
    bool polishes; /* it never plans the wiring afresh */
} Goal;

static const Goal design_goals[] = {
    {.time = 1, .luts = 1, .brams = 0.03, .multipliers = 0.04, .share = 3},
    {.time = 1, .luts = 0.1, .brams = 0.01, .multipliers = 0.03, .share = 2.5},
    {.time = 1, .luts = 3, .brams = 0.1, .multipliers = 0.1, .share = 0.7},
    {.time = 1, .luts = 0.4, .brams = 0.03, .multipliers = 0.03, .share = 2.5, .roams = true},
    {.time = 1, .luts = 0.6, .brams = 0.8, .multipliers = 0.03, .share = 0.8},
};
static const Goal pruning_goals[] = {
    {.cycles = 5, .connections = 1, .ports = 0.7, .share = 1},
    {.cycles = 2.5, .connections = 1, .ports = 0.7, .share = 2, .polishes = true},
};
enum { MOST_GOALS = G_N_ELEMENTS(design_goals) };

/* Of how many standard deviations a guess is out. */
typedef struct {
    double mean, variance;
} Belief;

typedef struct {
    Point *point;
    int goal, steps;
} Debt;

struct Search {
    Arena *arena;
    const Bench *bench;
    const Ranking *ranking;
    const Goal *goals;
    int goal_count;
    double efforts[MOST_GOALS]; /* spent on each so far */
    double ceiling;             /* of the goal that roams: the logarithm of its LUTs */
    int turns_to_roam;
    GPtrArray *points, *seeds;
    GArray *debts;       /* Debt, oldest first */
    GHashTable *beliefs; /* habit to Belief */
    GHashTable *tried;   /* digests of descriptions */
    GRand *random;
};

static void free_points(void *search) {
    EACH_IN(Point, point, ((Search *)search)->points)
        point_free(point);
}

Search *search_new(Arena *arena, const Bench *bench, const Ranking *ranking) {
    const bool prunes = bench->catalogue->only_prunes;
    const Search search = {arena,
                           bench,
                           ranking,
                           prunes ? pruning_goals : design_goals,
                           prunes ? G_N_ELEMENTS(pruning_goals) : G_N_ELEMENTS(design_goals),
                           .points = arena_list(arena),
                           .seeds = arena_list(arena),
                           .debts = arena_array(arena, sizeof(Debt)),
                           .beliefs = arena_table(arena, NULL, NULL),
                           .tried = arena_table(arena, g_str_hash, g_str_equal),
                           .random = arena_adopt(arena, g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free)};
    return arena_adopt(arena, CLONE(arena, Search, &search), free_points);
}

void search_add_seed(Search *search, const Machine *machine) {
    g_ptr_array_add(search->seeds, (void *)machine);
}

const GPtrArray *search_points(const Search *search) {
    return search->points;
}

/* ---- Scores: lower is better ---- */

static double score(const Search *search, const Goal *goal, const Measures *measures) {
    const double *of = measures->of;
    const double excess = ranking_excess(search->ranking, measures);
    const double sum = goal->time * (of[CYCLES] - of[MHZ]) + goal->cycles * of[CYCLES] + goal->luts * of[LUT_COUNT] +
                       goal->brams * of[BRAM_COUNT] + goal->multipliers * of[MULTIPLIER_COUNT] +
                       goal->connections * of[CONNECTIONS] + goal->ports * of[PORTS];
    return sum / (goal->time + goal->cycles + goal->luts + goal->brams) + 3 * excess + (excess > 0 ? 0.01 : 0) +
           (goal->roams ? fabs(of[LUT_COUNT] - search->ceiling) * (of[LUT_COUNT] > search->ceiling ? 1 : 0.3) : 0);
}

static Belief *belief_in(Search *search, const Change *change) {
    Belief *belief = g_hash_table_lookup(search->beliefs, GUINT_TO_POINTER(change->habit));
    if (!belief)
        g_hash_table_insert(search->beliefs, GUINT_TO_POINTER(change->habit),
                            belief = CLONE(search->arena, Belief, &((Belief){0, 1})));
    return belief;
}

/* Nearly normal, with a standard deviation of 1. */
static double draw(Search *search) {
    return 2 * (g_rand_double(search->random) + g_rand_double(search->random) + g_rand_double(search->random) - 1.5);
}

static Measures with_change(Search *search, Measures measures, const Change *change, double luck) {
    const Belief *belief = belief_in(search, change);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        measures.of[measure] += change->effect.of[measure];
    /* A normal belief has tails in which it pays to drop the multiplier. */
    const double guess = change->effect.of[CYCLES],
                 error = change->doubt * (belief->mean + luck * sqrt(belief->variance));
    measures.of[CYCLES] += fmax(error, -0.8 * fabs(guess) - NOISE);
    return measures;
}

/* A change that may be made to the point at hand. */
typedef struct {
    Change *change;
    double luck, loss; /* the sample of its belief, and what it then does to the score */
} Option;

static int least_loss_first(const void *first, const void *second) {
    const Option *a = first, *b = second;
    return (a->loss > b->loss) - (a->loss < b->loss);
}

/* Option, best first. */
static GArray *weigh_changes(Search *search, const Goal *goal, const Point *point, bool samples) {
    GArray *options = g_array_new(FALSE, FALSE, sizeof(Option));
    const double now = score(search, goal, &point->measures);
    for (guint i = 0; i < point->changes->len; i++) {
        Option option = {&g_array_index(point->changes, Change, i), samples ? draw(search) : 0, 0};
        const Measures after = with_change(search, point->measures, option.change, option.luck);
        option.loss = score(search, goal, &after) - now;
        option.loss += option.change->tries * (0.7 * fabs(option.loss) + NOISE / 2);
        if (option.change->tries < MOST_TRIES && (samples || option.loss < 0) &&
            !(goal->polishes && option.change->refills))
            g_array_append_val(options, option);
    }
    g_array_sort(options, least_loss_first);
    return options;
}

static double promise(Search *search, const Goal *goal, const Point *point) {
    g_autoptr(GArray) options = weigh_changes(search, goal, point, false);
    double gain = 0, share = PROMISE_SHARE;
    uint64_t topics = 0;
    for (guint i = 0; i < options->len; i++) {
        const Option *option = &g_array_index(options, Option, i);
        if (option->change->topics & topics)
            continue;
        topics |= option->change->topics;
        gain += share * option->loss;
        share *= PROMISE_SHARE;
    }
    int tries = 0;
    for (guint i = 0; i < point->changes->len; i++)
        tries += g_array_index(point->changes, Change, i).tries;
    return score(search, goal, &point->measures) + gain + tries * NOISE / 12;
}

static Point *most_promising(Search *search, const Goal *goal, double scatter) {
    static const double REACH = 0.3;
    double least = INFINITY, least_promise = INFINITY;
    Point *best = NULL;
    EACH_IN(Point, point, search->points)
        least = fmin(least, score(search, goal, &point->measures));
    EACH_IN(Point, point, search->points) {
        if (score(search, goal, &point->measures) > least + REACH)
            continue;
        const double hope = promise(search, goal, point) + scatter * draw(search);
        best = hope < least_promise ? point : best;
        least_promise = fmin(least_promise, hope);
    }
    return best;
}

/* ---- Candidates ---- */

static void choose_changes(Search *search, const Point *parent, Candidate *candidate) {
    const Goal *goal = &search->goals[candidate->goal];
    g_autoptr(GArray) options = weigh_changes(search, goal, parent, true);
    Measures measures = parent->measures;
    double variance = 0, most_variance = MOST_DOUBT * MOST_DOUBT;
    uint64_t topics = 0;
    bool refills = false;
    for (guint i = 0; i < options->len && candidate->change_count < MOST_CHANGES; i++) {
        const Option *option = &g_array_index(options, Option, i);
        Change *change = option->change;
        const double more = change->doubt * change->doubt * belief_in(search, change)->variance;
        const Measures after =
            with_change(search, measures, change, candidate->change_count ? MAX(option->luck, 0) : 0);
        const bool clashes = change->refills ? topics & TOPIC(TOPIC_WIRING) : refills && change->kind == CHANGE_PRUNE;
        if (candidate->is_owed && change->kind == CHANGE_LOOSEN)
            continue;
        const bool is_first = !candidate->change_count;
        if (!is_first && (clashes || change->topics & topics || variance + more > most_variance || change->tries ||
                          score(search, goal, &after) > score(search, goal, &measures) - NOISE / 20))
            continue;
        candidate->changes[candidate->change_count++] = *change;
        refills |= change->refills;
        if (change->grows || change->refills)
            candidate->steps_owed = MAX(candidate->steps_owed, 1 + (change->kind == CHANGE_LOOSEN || refills));
        if (is_first && change->tries++)
            return;
        most_variance = fmax(most_variance, is_first ? 1.5 * more : 0);
        variance += more;
        topics |= change->topics;
        measures = after;
    }
}

static bool is_new(Search *search, const Point *point) {
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, point->text, -1);
    return g_hash_table_add(search->tried, arena_adopt(search->arena, digest, g_free));
}

static bool make_child(Search *search, const Point *parent, Candidate *candidate) {
    candidate->parent = parent->number;
    candidate->before = parent->measures;
    choose_changes(search, parent, candidate);
    if (!candidate->change_count)
        return false;
    Arena *arena = arena_new();
    Point *point = point_new(search->bench, changes_apply(arena, search->bench->catalogue, parent->machine,
                                                          parent->cuts, candidate->changes, candidate->change_count));
    arena_free(arena);
    if (point && wiring_gaps(point->machine) <= wiring_gaps(parent->machine) && is_new(search, point))
        return (candidate->point = point);
    point_free(point);
    return false;
}

/* The goal for which a machine of that width is likeliest to be best. */
static int goal_for(const Search *search, const Machine *machine) {
    const double wanted = machine->bus_count == 1 ? 3 : machine->bus_count <= 4 ? 1 : 0;
    int best = 0;
    for (int i = 0; i < search->goal_count; i++)
        best = fabs(search->goals[i].luts - wanted) < fabs(search->goals[best].luts - wanted) ? i : best;
    return best;
}

static bool next_seed(Search *search, Candidate *candidate) {
    while (search->seeds->len) {
        Point *point = point_new(search->bench, g_ptr_array_steal_index(search->seeds, 0));
        if (point && is_new(search, point)) {
            *candidate = (Candidate){point, NONE, .goal = goal_for(search, point->machine), .steps_owed = SEED_STEPS};
            return true;
        }
        point_free(point);
    }
    return false;
}

/* It settles anywhere between the smallest point and the fastest, and so most often in the widest gap. */
static void roam(Search *search) {
    enum { TURNS_IN_A_PLACE = 8 };
    if (search->turns_to_roam-- > 0)
        return;
    const Point *smallest = search->points->pdata[0], *fastest = smallest;
    EACH_IN(Point, point, search->points) {
        smallest = point->luts < smallest->luts ? point : smallest;
        fastest = point_seconds(point) < point_seconds(fastest) ? point : fastest;
    }
    const double low = log(smallest->luts), span = log(fastest->luts) - low;
    search->ceiling = low + span * g_rand_double_range(search->random, 0.2, 0.9);
    search->turns_to_roam = TURNS_IN_A_PLACE;
}

static int neediest_goal(Search *search) {
    int best = 0;
    for (int i = 0; i < search->goal_count; i++)
        if (search->efforts[i] / search->goals[i].share < search->efforts[best] / search->goals[best].share)
            best = i;
    if (search->goals[best].roams)
        roam(search);
    return best;
}

static bool find_candidate(Search *search, Candidate *candidate) {
    enum { ATTEMPTS_AT_A_DEBT = 4 };
    if (next_seed(search, candidate))
        return true;
    while (search->debts->len) {
        const Debt debt = g_array_index(search->debts, Debt, 0);
        g_array_remove_index(search->debts, 0);
        for (int i = 0; i < ATTEMPTS_AT_A_DEBT; i++) {
            *candidate = (Candidate){.goal = debt.goal, .steps_owed = debt.steps - 1, .is_owed = true};
            if (make_child(search, debt.point, candidate))
                return true;
        }
    }
    for (int i = 0; i < MOST_ATTEMPTS && search->points->len; i++) {
        *candidate = (Candidate){.goal = neediest_goal(search)};
        if (make_child(search, most_promising(search, &search->goals[candidate->goal], NOISE / 4 * (1 + i)), candidate))
            return true;
        search->efforts[candidate->goal]++;
    }
    return false;
}

/* A wide machine takes longer to compile for. The clock is not asked, so that a search can be repeated. */
bool search_next(Search *search, Candidate *candidate) {
    enum { FIXED_EFFORT = 4 };
    if (!find_candidate(search, candidate))
        return false;
    search->efforts[candidate->goal] += FIXED_EFFORT + candidate->point->machine->bus_count;
    return true;
}

/* ---- Learning ---- */

/* The surprise is shared among the changes by their variances. */
static void update_beliefs(Search *search, const Candidate *candidate, double cycles) {
    Measures expected = candidate->before;
    double variance = NOISE * NOISE;
    for (const Change *change = candidate->changes; change < candidate->changes + candidate->change_count; change++) {
        expected = with_change(search, expected, change, 0);
        variance += change->doubt * change->doubt * belief_in(search, change)->variance;
    }
    for (const Change *change = candidate->changes; change < candidate->changes + candidate->change_count; change++) {
        Belief *belief = belief_in(search, change);
        const double gain = belief->variance * change->doubt / variance;
        belief->mean += CLAMP(gain * (cycles - expected.of[CYCLES]), -3, 3);
        belief->variance = fmax(belief->variance * (1 - gain * change->doubt), LEAST_VARIANCE);
    }
}

void search_forget(Search *search, Point *point) {
    for (guint i = search->debts->len; i-- > 0;)
        if (g_array_index(search->debts, Debt, i).point == point)
            g_array_remove_index(search->debts, i);
    g_ptr_array_remove(search->points, point);
    point_free(point);
}

/* One that is beaten may still lead somewhere, so it is kept for a while. */
static void retire_a_point(Search *search) {
    for (guint i = 0; i + RECENT_POINTS < search->points->len; i++) {
        if (is_beaten(search->ranking, search->points->pdata[i], search->points)) {
            search_forget(search, search->points->pdata[i]);
            return;
        }
    }
}

/* A few steps may take off most of a seed's logic, but pruning never brings back cycles. */
static bool may_meet_limits(const Search *search, const Point *point) {
    return ranking_excess(search->ranking, &point->measures) <= (search->ranking->by_connections ? 0 : log(2.5));
}

void search_learn(Search *search, const Candidate *candidate, bool succeeded) {
    Point *point = candidate->point;
    update_beliefs(search, candidate, succeeded ? point->measures.of[CYCLES] : candidate->before.of[CYCLES] + FAILURE);
    if (!succeeded) {
        point_free(point);
        return;
    }
    is_new(search, point);
    g_ptr_array_add(search->points, point);
    if (candidate->steps_owed > 0 && may_meet_limits(search, point))
        g_array_append_vals(search->debts, &(Debt){point, candidate->goal, candidate->steps_owed}, 1);
    retire_a_point(search);
}
