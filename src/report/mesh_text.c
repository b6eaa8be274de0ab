/* mesh_text.c: the round, and each tile's share of it. */
#include "report/mesh.h"

#include <inttypes.h>

static void write_part(const MeshReport *report, int part, GString *text) {
    const Mapping *mapping = report->mapping;
    const int tile = mapping->layout->tiles[part], width = report->image->mesh->width;
    g_string_append_printf(text,
                           "  tile (%d, %d): %.0f cycles a round, %.0f of them in filters; %u bytes; blocked %.0f%%\n",
                           tile % width, tile / width, mapping->cycles[part], mapping->round->parts[part].work,
                           report->image->tiles[tile].contents->size,
                           100.0 * (double)report->counts[tile].blocked_cycles / (double)MAX(report->cycles, 1));
    EACH_IN(Piece, piece, mapping->round->parts[part].pieces)
        g_string_append_printf(text, "    %s: %" PRId64 " of %" PRId64 " firings, at %.1f cycles\n",
                               node_description(report->arena, piece->actor->node), piece->count,
                               round_firings(mapping->round, piece->actor), piece->actor->cycles);
}

const char *mesh_report_text(const MeshReport *report) {
    const Round *round = report->mapping->round;
    GString *text = arena_string(report->arena);
    g_string_printf(text, "On %s: %s\n  a round is %" PRId64 " steady states, and should take %.0f cycles\n",
                    report->image->mesh->name, report->ending, round->repeats, report->mapping->layout->period);
    for (int part = 0; part < round->part_count; part++)
        write_part(report, part, text);
    return text->str;
}
