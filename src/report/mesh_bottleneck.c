/* mesh_bottleneck.c: a round is as long as its busiest tile or port needs. If none is busy, they wait on the network.
 */
#include "report/mesh_sections.h"

#include "report/sections.h"

#include <math.h>

/* Shares of a round. */
static const double saturated = 0.75, notable = 0.15;
/* A job that must stay whole is to blame if it is so many times a tile's fair share of the work. */
static const double outsized = 1.15;
/* Times the predicted cycles. */
static const double surprising = 1.3;

/* A piece; or all those of a feedback loop, which share a tile, named by the dearest. */
typedef struct {
    const Actor *actor;
    double work;
} Burden;

/* What start-up did is no guide, so without a steady state it goes by the compiler's figures. */
static double busy_share(const MeshReport *report, int part) {
    return report->window.why_unsteady ? fmin(report->mapping->cycles[part] / report->period, 1)
                                       : 1 - report->uses[part].blocked;
}

static int busiest_part(const MeshReport *report) {
    int busiest = 0;
    for (int part = 1; part < report->round->part_count; part++)
        busiest = busy_share(report, part) > busy_share(report, busiest) ? part : busiest;
    return busiest;
}

static const Actor *busiest_port(const Round *round) {
    const Actor *busiest = NULL;
    EACH_IN(Actor, port, round->ports)
        busiest = !busiest || port_words(round, port) > port_words(round, busiest) ? port : busiest;
    return busiest;
}

static double piece_work(const Piece *piece) {
    return (double)piece->count * piece->actor->cycles;
}

static Burden greatest_burden(Arena *arena, const Round *round, int part) {
    Burden *burdens = NEW_ARRAY(arena, Burden, round->cast->actors->len), greatest = {0};
    double *dearest = NEW_ARRAY(arena, double, round->cast->actors->len);
    EACH_IN(Piece, piece, round->parts[part].pieces) {
        const int job = piece->actor->loop == NONE ? piece->actor->index : piece->actor->loop;
        burdens[job].work += piece_work(piece);
        if (piece_work(piece) >= dearest[job])
            burdens[job].actor = piece->actor;
        dearest[job] = fmax(dearest[job], piece_work(piece));
        greatest = burdens[job].work >= greatest.work ? burdens[job] : greatest;
    }
    return greatest;
}

/* Of the cycles. */
static double filter_share(const MeshReport *report, int part) {
    return busy_share(report, part) * report->uses[part].filtering;
}

static double fair_share(const MeshReport *report) {
    double sum = 0;
    for (int part = 0; part < report->round->part_count; part++)
        sum += filter_share(report, part);
    return sum / mesh_tiles(report->mesh);
}

/* "filter 'Fir' at line 3, which is not divided because it keeps state". */
static const char *burden_text(const MeshReport *report, Burden burden) {
    Arena *arena = report->arena;
    const char *name = node_description(arena, burden.actor->node);
    const int tiles = set_size(parts_with(report->round, burden.actor));
    if (burden.actor->loop != NONE)
        return arena_printf(arena, "the feedback loop around %s, which is not divided because each trip needs the last",
                            name);
    if (!burden.actor->divisible)
        return arena_printf(arena, "%s, which is not divided because it %s", name, why_whole(burden.actor));
    if (tiles > 1)
        return arena_printf(arena, "its share of %s, which is divided among %d tiles", name, tiles);
    return round_firings(report->round, burden.actor) == 1
               ? arena_printf(arena, "%s, which is not divided because a round has only one firing of it", name)
               : name;
}

/* Sets the kind, and returns what follows the name of the tile. */
static const char *tile_trouble(const MeshReport *report, int part, const char **kind) {
    Arena *arena = report->arena;
    const TileUse *use = &report->uses[part];
    const Burden burden = greatest_burden(arena, report->round, part);
    *kind = "passing";
    if (!burden.actor)
        return ", and it only passes words on";
    const double share = burden.work / report->mapping->cycles[part], fair = fair_share(report);
    const double work = filter_share(report, part), passing = 1 - use->filtering;
    const char *blame = arena_printf(arena, "%.0f%% of its time goes to %s", 100 * share, burden_text(report, burden));
    if (use->stalled > use->executing) {
        *kind = "cache";
        return arena_printf(arena, ", but stalled on its cache in %.0f%%; otherwise %s", 100 * use->stalled, blame);
    }
    if (share * busy_share(report, part) > outsized * fair && share >= passing) {
        *kind = "filter";
        return arena_printf(arena, ": %s", blame);
    }
    if (passing > 2 * notable)
        return arena_printf(arena, ": passing words and starting filters take %.0f%% of that, and %s", 100 * passing,
                            blame);
    *kind = work > outsized * fair ? "uneven" : "balanced";
    return work > outsized * fair
               ? arena_printf(arena, ": it has %.1f times a fair share of the work, and %s", work / fair, blame)
               : arena_printf(arena, ", but the work is spread evenly; %s", blame);
}

static Bottleneck blame_tile(const MeshReport *report, int part) {
    Bottleneck bottleneck = {.part = part};
    bottleneck.sentence = arena_printf(report->arena, "Tile %s is the bottleneck, busy in %.0f%% of the cycles%s.",
                                       tile_text(report->arena, report->mesh, report->uses[part].tile),
                                       100 * busy_share(report, part), tile_trouble(report, part, &bottleneck.kind));
    const double overrun = report->uses[part].executing * report->period / report->mapping->cycles[part];
    if (!report->window.why_unsteady && (overrun > surprising || overrun < 1 / surprising))
        bottleneck.sentence =
            arena_printf(report->arena,
                         "%s It takes %.1f times the cycles that the compiler expected, as when a "
                         "filter's time depends on its data, so the filters' shares are only guesses.",
                         bottleneck.sentence, overrun);
    return bottleneck;
}

static Bottleneck blame_port(const MeshReport *report, const Actor *port) {
    Arena *arena = report->arena;
    const double words = (double)port_words(report->round, port);
    return (Bottleneck){"port", NONE,
                        arena_printf(arena,
                                     "The bottleneck is %s, which passes at most a word a cycle: it has %s in "
                                     "a round of %s.",
                                     port_text(arena, port), counted(arena, words, "word"),
                                     counted(arena, report->period, "cycle")),
                        false};
}

static Bottleneck blame_network(const MeshReport *report, int part) {
    Arena *arena = report->arena;
    GString *text = arena_string(arena);
    g_string_printf(text,
                    "The network is the bottleneck: even the busiest tile, %s, is blocked in %.0f%% of the cycles, as "
                    "the %s of a round wait for one another",
                    tile_text(arena, report->mesh, report->uses[part].tile), 100 * (1 - busy_share(report, part)),
                    counted(arena, report->round->traffic.transfers->len, "transfer"));
    if (report->busiest.words)
        g_string_append_printf(text, "; the busiest link, %s, has a word in %.0f%%",
                               link_text(report, &report->busiest),
                               100 * (double)report->busiest.words / report->period);
    return (Bottleneck){"network", NONE, g_string_append_c(text, '.')->str, false};
}

/* A round of twice the length would halve the cost of its steps, if there were room for its buffers. */
static void blame_memory(const MeshReport *report, int part, Bottleneck *bottleneck) {
    const Round *round = report->round;
    const double steps = (FIRE_CYCLES * round->parts[part].pieces->len + STEP_CYCLES * round->duties[part]->len) /
                         report->mapping->cycles[part];
    const TileUse *fullest = fullest_tile(report);
    const int64_t buffers = round->parts[fullest - report->uses].buffer_bytes;
    bottleneck->lacks_memory = steps >= notable && fullest->bytes + buffers > fullest->capacity;
    if (bottleneck->lacks_memory)
        bottleneck->sentence = arena_printf(
            report->arena,
            "%s Memory keeps the rounds short: tile %s has used %s, and %.0f%% of the busiest tile's time is a cost "
            "for each round, which a larger --memory would spread.",
            bottleneck->sentence, tile_text(report->arena, report->mesh, fullest->tile),
            memory_text(report->arena, fullest), 100 * steps);
}

Bottleneck find_bottleneck(const MeshReport *report) {
    const int part = busiest_part(report);
    const Actor *port = busiest_port(report->round);
    if (port && (double)port_words(report->round, port) >= saturated * report->period)
        return blame_port(report, port);
    Bottleneck bottleneck =
        busy_share(report, part) >= saturated ? blame_tile(report, part) : blame_network(report, part);
    blame_memory(report, part, &bottleneck);
    return bottleneck;
}
