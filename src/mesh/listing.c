/* listing.c: lists the ports, switches and programs of a mesh. */
#include "mesh/listing.h"

#include "tta/listing.h"

#include <inttypes.h>

void listing_append_step(GString *text, const GArray *steps, guint index) {
    const SwitchStep *step = &g_array_index(steps, SwitchStep, index);
    g_string_append_printf(text, "%u: %u from %s to", index, step->words, side_name(step->from));
    for (Side side = SIDE_NORTH; side < SIDES; side++)
        if (step->to >> side & 1)
            g_string_append_printf(text, "%s %s", step->to & ((1U << side) - 1) ? "," : "", side_name(side));
    g_string_append(text, step->to ? "" : " nowhere");
    if (step->loop)
        g_string_append_printf(text, "; a loop from %u, of %u trips", index + 1 - step->loop, step->trips);
}

static void list_ports(GString *text, const GArray *ports, const char *kind, const char *lead) {
    for (guint i = 0; i < ports->len; i++) {
        const EdgePort *port = &g_array_index(ports, EdgePort, i);
        g_string_append_printf(text, "# %s %u: %s of tile %d, on network %d, after %" PRIu64 " %s\n", kind, i,
                               side_name(port->side), port->tile, port->network, port->lead, lead);
    }
}

static void list_program(GString *text, const MeshImage *image, int tile) {
    const Image *program = image->tiles[tile].image;
    int first = 0;
    while (image->tiles[first].image != program)
        first++;
    if (!program)
        g_string_append(text, "# its core is idle\n");
    else if (first < tile)
        g_string_append_printf(text, "# its core runs the instructions of tile %d, on data of its own\n", first);
    else
        listing_append_image(text, program);
}

void listing_append_mesh(GString *text, const MeshImage *image) {
    const Mesh *mesh = image->mesh;
    g_string_append_printf(text, "# %s: %d x %d tiles\n", mesh->name, mesh->width, mesh->height);
    list_ports(text, image->inputs, "input", "zeros");
    list_ports(text, image->outputs, "output", "words that are dropped");
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        g_string_append_printf(text, "\n# tile %d, at (%d, %d)\n", tile, tile % mesh->width, tile / mesh->width);
        for (int network = 0; network < MESH_NETWORKS; network++) {
            const GArray *steps = image->tiles[tile].switches[network];
            for (guint i = 0; i < steps->len; i++) {
                g_string_append_printf(text, "switch %d, step ", network);
                listing_append_step(text, steps, i);
                g_string_append_c(text, '\n');
            }
        }
        list_program(text, image, tile);
    }
}
