/* mesh_drawing.c: a mesh as a grid of its tiles, and its busiest tile as any core is drawn. */
#include "explore/mesh_trial.h"

#include "explore/parts.h"
#include "report/boxes.h"
#include "report/sections.h"
#include "report/usage.h"
#include "rtl/mesh_hardware.h"

enum { MOST_NAMED = 2 };

static void write_filters(Arena *arena, GString *page, const Part *part) {
    GPtrArray *names = arena_list(arena);
    EACH_IN(Piece, piece, part->pieces)
        if (!g_ptr_array_find_with_equal_func(names, node_name(piece->actor->node), g_str_equal, NULL))
            g_ptr_array_add(names, (char *)node_name(piece->actor->node));
    html(page, "<b>");
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        html(page, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > MOST_NAMED)
        html(page, " and %u more", names->len - MOST_NAMED);
    html(page, "</b>");
}

static void write_hardware(Arena *arena, GString *page, const Image *image) {
    const Machine *core = image->machine;
    const Hardware *hardware = hardware_new(arena, diags_new(arena), image, 0);
    html(page, "<br>%s LUTs<br>%d bus%s, %d connections<br>", items_text(arena, hardware_cost(hardware).luts, 0),
         core->bus_count, core->bus_count == 1 ? "" : "es", machine_connections(core));
    for (int i = 0; i < core->unit_count; i++)
        if (i != core->control)
            html(page, "%s ", core->units[i].name);
    html(page, "<br>%s instructions, %s bytes", items_text(arena, hardware->instructions, 0),
         items_text(arena, hardware->memory_bytes[0], 0));
}

const char *mesh_drawing(Arena *arena, const MeshTrial *trial) {
    const Mesh *mesh = trial->cross->mesh;
    const Spread *spread = trial->cross->spread;
    const TileCounts *counts = mesh_sim_counts(arena, trial->sim);
    GString *page = arena_string(arena);
    int busiest = spread->mapping.layout->tiles[0];
    html(page, "<div class=trimmed style=\"--width: %d\">", mesh->width);
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        const Part *part = part_on(&spread->mapping, tile);
        const double share = busy_cycles(&counts[tile]) / fmax((double)mesh_sim_cycles(trial->sim), 1);
        html(page, "<div style=\"--busy: %.0f%%\">", 100 * share);
        if (part) {
            write_filters(arena, page, part);
            write_hardware(arena, page, mesh_tile_image(arena, &spread->image->tiles[tile]));
            html(page, "<br>%.0f%% busy</div>", 100 * share);
        } else {
            html(page, "no core</div>");
        }
        busiest = busy_cycles(&counts[tile]) > busy_cycles(&counts[busiest]) ? tile : busiest;
    }
    html(page, "</div><p>The busiest tile, (%d, %d):</p>", busiest % mesh->width, busiest / mesh->width);
    draw_machine(usage_measure(arena, spread->image->tiles[busiest].image, counts[busiest].core, NULL), page);
    return arena_adopt(arena, g_utf8_make_valid(page->str, -1), g_free);
}
