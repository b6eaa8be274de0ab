/* scheme.c: jobs, their homes, and their shares. */
#include "mesh/scheme.h"

#include "parallel/partition.h"
#include "stream/rates.h"

#include <math.h>

enum { LEVEL_STEPS = 32, SMALLEST_POURED_SHARE = 8 /* an eighth of a tile */ };

typedef struct {
    GPtrArray *actors;
    double work;     /* in a steady state, with the words that come and go */
    double overhead; /* for each share, in a round */
    int64_t units;   /* equal shares that a steady state has */
    bool divisible, poured;
    int home;
} Group;

struct Scheme {
    const Cast *cast;
    int tiles, group_count;
    Group *groups;
    int *group_of; /* by actor; NONE for a port */
};

/* ---- Jobs ---- */

static int leader_of(int *leaders, int actor) {
    while (leaders[actor] != actor)
        actor = leaders[actor] = leaders[leaders[actor]];
    return actor;
}

static int64_t halo_words(const Actor *actor) {
    return (actor_window(actor, 1) - actor->pop) * actor->input_words;
}

static int *find_leaders(Arena *arena, const Cast *cast, Grouping grouping) {
    int *leaders = NEW_ARRAY(arena, int, cast->actors->len);
    EACH_IN(Actor, actor, cast->actors)
        leaders[actor->index] = actor->loop == NONE ? actor->index : actor->loop;
    EACH_IN(Edge, edge, cast->edges) {
        if (!edge->from->divisible || !edge->to->divisible || grouping == GROUP_NONE ||
            (grouping == GROUP_UNLESS_PEEKING && halo_words(edge->to) > 0))
            continue;
        const int from = leader_of(leaders, edge->from->index), to = leader_of(leaders, edge->to->index);
        leaders[MAX(from, to)] = MIN(from, to);
    }
    return leaders;
}

static void find_groups(Arena *arena, Scheme *scheme, SchemeOptions options) {
    int *leaders = find_leaders(arena, scheme->cast, options.grouping);
    EACH_IN(Actor, actor, scheme->cast->actors) {
        const int leader = leader_of(leaders, actor->index);
        int *number = &scheme->group_of[actor->index];
        *number = actor_is_port(actor)     ? NONE
                  : leader == actor->index ? scheme->group_count++
                                           : scheme->group_of[leader];
        if (*number == NONE)
            continue;
        Group *group = &scheme->groups[*number];
        if (leader == actor->index)
            *group = (Group){arena_list(arena), .divisible = actor->divisible};
        g_ptr_array_add(group->actors, actor);
        group->work += (double)actor->steady * actor->cycles + (options.handling ? options.handling[actor->index] : 0);
        group->overhead += FIRE_CYCLES + (double)halo_words(actor) * MOVE_CYCLES;
        group->units = greatest_common_divisor(actor->steady, group->units);
    }
}

static double bytes_of(const Group *group) {
    double bytes = 0;
    EACH_IN(Actor, actor, group->actors) {
        const int64_t words =
            actor_window(actor, actor->steady) * actor->input_words + actor->steady * actor->push * actor->output_words;
        bytes += (double)(actor->state->len + actor->table_bytes + words * CELL_WORD_BYTES);
    }
    return bytes;
}

static Job *list_jobs(Arena *arena, const Scheme *scheme, double memory_weight) {
    Job *jobs = NEW_ARRAY(arena, Job, scheme->group_count);
    double work = 0, bytes = 1;
    for (const Group *group = scheme->groups; group < scheme->groups + scheme->group_count; group++) {
        work += group->work;
        bytes += bytes_of(group);
    }
    for (int i = 0; i < scheme->group_count; i++) {
        const Group *group = &scheme->groups[i];
        jobs[i].work = (1 - memory_weight) * group->work + memory_weight * bytes_of(group) / bytes * work;
        jobs[i].divisible = group->divisible && memory_weight == 0;
    }
    return jobs;
}

static void find_homes(Arena *arena, Scheme *scheme, double memory_weight) {
    Job *jobs = list_jobs(arena, scheme, memory_weight);
    Flow *flows = NEW_ARRAY(arena, Flow, scheme->cast->edges->len);
    int flow_count = 0;
    double total = 0;
    EACH_IN(Edge, edge, scheme->cast->edges) {
        const int from = scheme->group_of[edge->from->index], to = scheme->group_of[edge->to->index];
        if (from != NONE && to != NONE && from != to)
            flows[flow_count++] = (Flow){from, to, (double)edge->words * CELL_WORD_BYTES};
        else if (from != to)
            jobs[MAX(from, to)].work += (double)edge->words * WORD_CYCLES;
    }
    const double byte_cycles = (1 - memory_weight) * WORD_CYCLES / CELL_WORD_BYTES;
    const Cluster cluster = {1, scheme->tiles, byte_cycles, byte_cycles};
    Partition partition = partition_workload(&(Workload){jobs, flows, scheme->group_count, flow_count, cluster, true});
    for (int i = 0; i < scheme->group_count; i++)
        total += jobs[i].work;
    for (int i = 0; i < scheme->group_count; i++) {
        scheme->groups[i].home = partition.home[i];
        scheme->groups[i].poured =
            jobs[i].divisible && partition.parts > 1 && jobs[i].work * scheme->tiles * SMALLEST_POURED_SHARE > total;
    }
    partition_free(&partition);
}

static void charge_edges(const Scheme *scheme) {
    EACH_IN(Edge, edge, scheme->cast->edges) {
        const int ends[] = {scheme->group_of[edge->from->index], scheme->group_of[edge->to->index]};
        const Group *from = ends[0] == NONE ? NULL : &scheme->groups[ends[0]];
        const Group *to = ends[1] == NONE ? NULL : &scheme->groups[ends[1]];
        if (from == to || (from && to && from->home == to->home && !from->poured && !to->poured))
            continue;
        /* Consumers of one duplicate in one job get each word once. */
        const Actor *producer = edge->from;
        int64_t wanted = 0;
        EACH_IN(Edge, other, producer->outputs)
            wanted += scheme->group_of[other->to->index] == ends[1] ? other->words : 0;
        const double given = (double)(producer->steady * producer->push * producer->output_words);
        for (int i = 0; i < 2; i++) {
            if (ends[i] != NONE)
                scheme->groups[ends[i]].work += (double)edge->words * fmin(given / (double)wanted, 1) * WORD_CYCLES;
        }
    }
}

const Scheme *scheme_new(Arena *arena, const Cast *cast, int tiles, SchemeOptions options) {
    Scheme *scheme =
        CLONE(arena, Scheme, &((Scheme){cast, tiles, .groups = NEW_ARRAY(arena, Group, cast->actors->len)}));
    scheme->group_of = NEW_ARRAY(arena, int, cast->actors->len);
    find_groups(arena, scheme, options);
    if (scheme->group_count > 0)
        find_homes(arena, scheme, options.memory_weight);
    charge_edges(scheme);
    return scheme;
}

int scheme_jobs(const Scheme *scheme) {
    return scheme->group_count;
}

/* ---- Shares ---- */

static void add_pieces(Round *round, const Group *group, int part, int64_t first_unit, int64_t units) {
    EACH_IN(Actor, actor, group->actors) {
        const int64_t firings = actor->steady / group->units;
        const Piece piece = {actor, part, .start = first_unit * firings, .count = units * firings};
        g_ptr_array_add(round->spans[actor->index], CLONE(round->arena, Piece, &piece));
    }
}

static double load_whole_jobs(const Scheme *scheme, int64_t repeats, double *loads) {
    double most = 0;
    for (const Group *group = scheme->groups; group < scheme->groups + scheme->group_count; group++) {
        if (!group->poured)
            most = fmax(most, loads[group->home] += group->work * (double)repeats + group->overhead);
    }
    return most;
}

/* Whether all fits below the level. With a `round`, it makes the pieces. */
static bool pour(const Scheme *scheme, int64_t repeats, const double *base, double level, Round *round) {
    int part = 0;
    double load = base[0];
    for (const Group *group = scheme->groups; group < scheme->groups + scheme->group_count; group++) {
        const double unit = group->work / (double)group->units, overhead = group->overhead + 2 * STEP_CYCLES;
        for (int64_t done = 0, all = group->poured ? repeats * group->units : 0; done < all;) {
            const int64_t units = (int64_t)fmin(floor((level - load - overhead) / unit), (double)(all - done));
            if (units > 0 && round)
                add_pieces(round, group, part, done, units);
            done += MAX(units, 0);
            load += (double)units * unit + overhead;
            if (done < all && ++part == scheme->tiles)
                return false;
            load = done < all ? base[part] : load;
        }
    }
    return true;
}

static double lowest_level(const Scheme *scheme, int64_t repeats, const double *base) {
    double low = 0, high = base[0] + 1;
    for (const Group *group = scheme->groups; group < scheme->groups + scheme->group_count; group++)
        high += group->poured ? group->work * (double)repeats + group->overhead + 2 * STEP_CYCLES + 1 : 0;
    for (int step = 0; step < LEVEL_STEPS; step++) {
        const double middle = (low + high) / 2;
        *(pour(scheme, repeats, base, middle, NULL) ? &high : &low) = middle;
    }
    return high;
}

double scheme_period(const Scheme *scheme, int64_t repeats) {
    double base[MAX_TILES] = {0}, period = load_whole_jobs(scheme, repeats, base);
    EACH_IN(Actor, actor, scheme->cast->actors)
        period = fmax(period, actor_is_port(actor) ? (double)(repeats * actor->steady * actor_item_words(actor)) : 0);
    return fmax(period, lowest_level(scheme, repeats, base)) + 3 * STEP_CYCLES;
}

/* A part that has nothing to do needs no tile. */
static void number_parts(Round *round) {
    int numbers[MAX_TILES] = {0};
    EACH_IN(Actor, actor, round->cast->actors) {
        EACH_IN(Piece, piece, round->spans[actor->index]) {
            if (piece->part == NONE)
                continue;
            numbers[piece->part] = numbers[piece->part] ? numbers[piece->part] : ++round->part_count;
            piece->part = numbers[piece->part] - 1;
        }
    }
    round->part_count = MAX(round->part_count, 1);
}

Round *scheme_round(Arena *arena, const Scheme *scheme, int64_t repeats) {
    Round *round = CLONE(arena, Round, &((Round){.arena = arena, .cast = scheme->cast, .repeats = repeats}));
    round->spans = NEW_ARRAY(arena, GPtrArray *, scheme->cast->actors->len);
    EACH_IN(Actor, actor, scheme->cast->actors) {
        round->spans[actor->index] = arena_list(arena);
        const Piece port = {actor, NONE, .count = round_firings(round, actor)};
        if (actor_is_port(actor))
            g_ptr_array_add(round->spans[actor->index], CLONE(arena, Piece, &port));
    }
    for (const Group *group = scheme->groups; group < scheme->groups + scheme->group_count; group++) {
        if (!group->poured)
            add_pieces(round, group, group->home, 0, repeats * group->units);
    }
    double base[MAX_TILES] = {0};
    load_whole_jobs(scheme, repeats, base);
    pour(scheme, repeats, base, lowest_level(scheme, repeats, base), round);
    number_parts(round);
    return round;
}
