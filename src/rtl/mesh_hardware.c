/* mesh_hardware.c: chooses the cores, links and edges that a mesh is built with. */
#include "rtl/mesh_hardware.h"

enum { ALL_SIDES = (1 << SIDES) - 1, FULL_COUNT_BITS = 32 };

const Image *mesh_tile_image(Arena *arena, const TileImage *tile) {
    Image *image = CLONE(arena, Image, tile->image);
    image->contents = tile->contents ? tile->contents : image->contents;
    return image;
}

int edge_port_at(const GArray *ports, int tile, int network, Side side) {
    for (guint i = 0; i < ports->len; i++) {
        const EdgePort *port = &g_array_index(ports, EdgePort, i);
        if (port->tile == tile && port->network == network && port->side == side)
            return (int)i;
    }
    return NONE;
}

static bool has_host_streams(const Machine *machine) {
    bool receives = false, sends = false;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        receives |= machine_unit_operation(unit, OPCODE_RECEIVE) != NULL;
        sends |= machine_unit_operation(unit, OPCODE_SEND) != NULL;
    }
    return receives && sends;
}

/* In a simulator, host calls stand in for those streams. They take no time there, which a mesh could not copy. */
bool mesh_needs_no_host(Diags *diags, const MeshImage *image) {
    for (int i = 0; i < mesh_tiles(image->mesh); i++) {
        const Image *program = image->tiles[i].image;
        if (program && program->calls_host && !has_host_streams(program->machine)) {
            diag_error(diags, (Loc){0}, "for Verilog, the core of tile (%d, %d) needs a unit with 'receive' and 'send'",
                       i % image->mesh->width, i / image->mesh->width);
            return false;
        }
    }
    return true;
}

static unsigned queued_sides(const Mesh *mesh, int tile) {
    unsigned sides = 1U << SIDE_CORE;
    for (Side side = SIDE_NORTH; side < SIDE_CORE; side++)
        sides |= (unsigned)(mesh_neighbour(mesh, tile, side) == NONE) << side;
    return sides;
}

const MeshHardware *mesh_hardware_new(Arena *arena, const MeshImage *image) {
    TileHardware *tiles = NEW_ARRAY(arena, TileHardware, mesh_tiles(image->mesh));
    for (int i = 0; i < mesh_tiles(image->mesh); i++) {
        const TileImage *tile = &image->tiles[i];
        tiles[i].core = tile->image ? hardware_new(arena, NULL, mesh_tile_image(arena, tile), 0) : NULL;
        for (int network = 0; network < MESH_NETWORKS; network++)
            tiles[i].switches[network] = switch_shape_for(tile->switches[network], queued_sides(image->mesh, i));
    }
    return CLONE(arena, MeshHardware, &((MeshHardware){image->mesh, image, tiles, image->inputs, image->outputs}));
}

static GArray *every_edge(Arena *arena, const Mesh *mesh) {
    GArray *ports = arena_array(arena, sizeof(EdgePort));
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        for (int network = 0; network < MESH_NETWORKS; network++)
            for (Side side = SIDE_NORTH; side < SIDE_CORE; side++)
                if (mesh_neighbour(mesh, tile, side) == NONE)
                    g_array_append_vals(ports, &(EdgePort){tile, network, side, 0}, 1);
    return ports;
}

const MeshHardware *mesh_hardware_as_described(Arena *arena, const MeshImage *image) {
    const Mesh *mesh = image->mesh;
    const int address_bits = (int)g_bit_storage((gulong)mesh->switch_steps - 1);
    TileHardware *tiles = NEW_ARRAY(arena, TileHardware, mesh_tiles(mesh));
    for (int i = 0; i < mesh_tiles(mesh); i++) {
        const TileImage *tile = &image->tiles[i];
        const Image idle = {mesh->cores[i], .encoding = encoding_new(arena, mesh->cores[i])};
        tiles[i].core = hardware_as_described(arena, tile->image ? tile->image : &idle);
        for (int network = 0; network < MESH_NETWORKS; network++)
            tiles[i].switches[network] =
                (SwitchShape){ALL_SIDES, queued_sides(mesh, i),
                              MAX(address_bits, switch_shape_for(tile->switches[network], 0).address_bits),
                              FULL_COUNT_BITS, FULL_COUNT_BITS};
    }
    GArray *edges = every_edge(arena, mesh);
    return CLONE(arena, MeshHardware, &((MeshHardware){mesh, NULL, tiles, edges, edges}));
}
