/* mesh_report.c: the figures of a stretch of a run, as the difference of the counts at its two ends. */
#include "report/mesh_sections.h"

#include "plan/steps.h"
#include "report/sections.h"

#include <math.h>

enum { KIBIBYTE = 1024 };

int64_t rounds_to_fill(const Round *round) {
    int64_t rounds = 0;
    EACH_IN(Actor, actor, round->cast->actors)
        rounds = MAX(rounds, actor_stage(round, actor));
    return rounds;
}

int64_t rounds_to_settle(const Round *round) {
    const int64_t fill = rounds_to_fill(round);
    int64_t first_output = fill;
    EACH_IN(Actor, actor, round->cast->actors)
        first_output = MIN(first_output, node_speaks(actor->node) ? actor_stage(round, actor) : fill);
    return fill - first_output;
}

static void measure_part(MeshReport *report, int part, const MeshImage *image) {
    const int tile = report->mapping->layout->tiles[part];
    const TileCounts *end = &report->window.end.counts[tile];
    const TileCounts start = report->window.start.counts ? report->window.start.counts[tile] : (TileCounts){0};
    const double cycles = fmax(report->cycles, 1);
    const double waits = (double)end->core.stall_cycles - (double)start.core.stall_cycles;
    const double blocked = (double)end->blocked_cycles - (double)start.blocked_cycles;
    report->uses[part] = (TileUse){tile,
                                   (report->cycles - waits) / cycles,
                                   blocked / cycles,
                                   (waits - blocked) / cycles,
                                   report->round->parts[part].work / fmax(report->mapping->cycles[part], 1),
                                   image->tiles[tile].contents->size,
                                   (int64_t)report->mesh->cores[tile]->memories->bytes,
                                   shares_of(report->arena, report->round, 1ULL << part)};
    report->flops += (double)end->core.float_operations - (double)start.core.float_operations;
}

static void find_links(MeshReport *report) {
    Link links[MAX_TILES * MESH_NETWORKS * SIDES] = {0};
    const GArray *hops = report->mapping->layout->hops;
    for (guint i = 0; i < hops->len; i++) {
        const Hop *hop = &g_array_index(hops, Hop, i);
        Link *link = &links[(hop->tile * MESH_NETWORKS + hop->network) * SIDES + (int)hop->to];
        *link = (Link){hop->tile, hop->network, hop->to, link->words + hop->words};
    }
    report->links = arena_array(report->arena, sizeof(Link));
    for (const Link *link = links; link < links + G_N_ELEMENTS(links); link++) {
        if (link->words == 0 || link->side == SIDE_CORE)
            continue;
        g_array_append_val(report->links, *link);
        report->busiest = link->words > report->busiest.words ? *link : report->busiest;
    }
}

const MeshReport *mesh_report_new(Arena *arena, const Mapping *mapping, const MeshImage *image, MeshWindow window) {
    MeshReport *report = CLONE(arena, MeshReport,
                               &((MeshReport){arena, mapping, mapping->round, image->mesh, window,
                                              .cycles = (double)(window.end.cycles - window.start.cycles),
                                              .outputs = (double)(window.end.outputs - window.start.outputs)}));
    report->period = window.why_unsteady ? fmax(mapping->layout->period, 1)
                                         : report->cycles / (double)(window.end.rounds - window.start.rounds);
    report->uses = NEW_ARRAY(arena, TileUse, mapping->round->part_count);
    for (int part = 0; part < mapping->round->part_count; part++)
        measure_part(report, part, image);
    find_links(report);
    report->bottleneck = find_bottleneck(report);
    return report;
}

const TileUse *fullest_tile(const MeshReport *report) {
    const TileUse *fullest = report->uses;
    for (const TileUse *use = report->uses; use < report->uses + report->round->part_count; use++)
        fullest = use->bytes * fullest->capacity > fullest->bytes * use->capacity ? use : fullest;
    return fullest;
}

/* Of all the tiles, idle ones too. */
static double utilisation(const MeshReport *report) {
    double sum = 0;
    for (int part = 0; part < report->round->part_count; part++)
        sum += report->uses[part].executing;
    return sum / mesh_tiles(report->mesh);
}

/* ---- In words ---- */

const char *port_name(Arena *arena, const Actor *port) {
    const Stream *stream = port->node->stream;
    if (!stream || !stream->path)
        return node_name(port->node);
    g_autofree char *name = g_path_get_basename(stream->path);
    return arena_adopt(arena, g_utf8_make_valid(name, -1), g_free);
}

const char *port_text(Arena *arena, const Actor *port) {
    return arena_printf(arena, port->node->stream ? "the port of '%s'" : "the %s port", port_name(arena, port));
}

const char *link_text(const MeshReport *report, const Link *link) {
    return arena_printf(report->arena, "network %d %sward from tile %s", link->network, side_name(link->side),
                        tile_text(report->arena, report->mesh, link->tile));
}

const char *memory_text(Arena *arena, const TileUse *use) {
    return arena_printf(arena, "%.1f of %g KiB", (double)use->bytes / KIBIBYTE, (double)use->capacity / KIBIBYTE);
}

static const char *window_text(const MeshReport *report) {
    Arena *arena = report->arena;
    const MeshWindow *window = &report->window;
    const char *all = arena_printf(arena, "%s in %s", counted(arena, report->outputs, "output"),
                                   counted(arena, report->cycles, "cycle"));
    if (window->why_unsteady)
        return arena_printf(arena, "%s, from the start", all);
    return arena_printf(arena, "%s, which are %s of the steady state; the pipeline fills in %s", all,
                        counted(arena, (double)(window->end.rounds - window->start.rounds), "round"),
                        items_text(arena, (double)rounds_to_fill(report->round), 0));
}

static const char *pace_text(const MeshReport *report) {
    if (report->outputs == 0)
        return "n/a";
    const double pace = report->cycles / report->outputs;
    return pace < 1000 ? arena_printf(report->arena, "%.*f", pace < 10 ? 2 : 1, pace)
                       : items_text(report->arena, round(pace), 0);
}

Heading mesh_heading(const MeshReport *report) {
    Arena *arena = report->arena;
    const char *predicted = items_text(arena, round(report->mapping->layout->period), 0);
    return (Heading){
        report->round->cast->plan->program->top->name,
        report->mesh->name,
        window_text(report),
        report->window.why_unsteady,
        {{pace_text(report), "cycles an output"},
         {arena_printf(arena, "%.2f", report->flops / fmax(report->cycles, 1)), "FLOPs a cycle"},
         {arena_printf(arena, "%.0f%%", 100 * utilisation(report)),
          arena_printf(arena, "utilisation; %d of %s used", report->round->part_count,
                       counted(arena, mesh_tiles(report->mesh), "tile"))},
         {items_text(arena, round(report->period), 0),
          arena_printf(arena, "cycles a round, %s predicted", report->window.why_unsteady ? "as" : predicted)},
         {items_text(arena, (double)report->round->repeats, 0),
          report->round->repeats == 1 ? "steady state a round" : "steady states a round"},
         {memory_text(arena, fullest_tile(report)), "in the fullest tile"}}};
}

/* ---- As JSON ---- */

static json_t *tile_figures(const MeshReport *report, const TileUse *use) {
    json_t *filters = json_array();
    EACH_IN(Holding, share, use->shares)
        json_array_append_new(filters, json_pack("{s:s,s:f,s:f}", "name", node_name(share->first->node), "amount",
                                                 share->amount, "cycles", share->work));
    return json_pack("{s:i,s:i,s:f,s:f,s:f,s:I,s:o}", "x", use->tile % report->mesh->width, "y",
                     use->tile / report->mesh->width, "executing", use->executing, "blocked", use->blocked, "stalled",
                     use->stalled, "bytes", (json_int_t)use->bytes, "filters", filters);
}

json_t *mesh_report_figures(const MeshReport *report) {
    json_t *tiles = json_array();
    for (int part = 0; part < report->round->part_count; part++)
        json_array_append_new(tiles, tile_figures(report, &report->uses[part]));
    const Bottleneck *bottleneck = &report->bottleneck;
    return json_pack("{s:b,s:I,s:o?,s:f,s:f,s:f,s:f,s:I,s:{s:s,s:b,s:s},s:o}", "steady", !report->window.why_unsteady,
                     "rounds", (json_int_t)(report->window.end.rounds - report->window.start.rounds),
                     "cycles_per_output", report->outputs ? json_real(report->cycles / report->outputs) : NULL,
                     "flops_per_cycle", report->flops / fmax(report->cycles, 1), "utilisation", utilisation(report),
                     "round_cycles", report->period, "predicted_round_cycles", report->mapping->layout->period,
                     "round_steady_states", (json_int_t)report->round->repeats, "bottleneck", "kind", bottleneck->kind,
                     "lacks_memory", bottleneck->lacks_memory, "sentence", bottleneck->sentence, "tiles", tiles);
}
