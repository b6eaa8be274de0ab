/* mesh_traffic.h: seeded random programs for the cores and switches of a mesh, with their lockstep model. */
#ifndef WEIR_TESTS_MESH_TRAFFIC_H
#define WEIR_TESTS_MESH_TRAFFIC_H

#include "mesh_sim_lockstep.h"

typedef struct {
    const Bench *bench;
    GRand *random;
    MeshImage *image;
    GArray *orders[MOST_MODEL_TILES]; /* Order */
    int most_work;                    /* between two words */
} Maker;

static inline int below(const Maker *maker, int limit) {
    return g_rand_int_range(maker->random, 0, limit);
}

static inline void add_order(Maker *maker, int tile, Deed deed, int detail) {
    const Order order = {deed, detail, below(maker, 2) ? TERM_GOT : below(maker, 50) + TERM_RECEIVED};
    g_array_append_val(maker->orders[tile], order);
}

static inline void add_work(Maker *maker, int tile) {
    static const Deed deeds[] = {DO_SEND, DO_SEND, DO_RECEIVE, DO_LOAD};
    for (int i = below(maker, 3) ? 0 : below(maker, maker->most_work + 1); i > 0; i--)
        add_order(maker, tile, below(maker, 12) ? DO_NOTHING : deeds[below(maker, G_N_ELEMENTS(deeds))],
                  below(maker, 2));
}

static inline void add_words(Maker *maker, int tile, Deed deed, int network, uint32_t words) {
    for (uint32_t i = 0; i < words; i++) {
        add_work(maker, tile);
        add_order(maker, tile, deed, network);
    }
}

/* Half of the time, a port of that network if there is one; else a core. */
static inline EdgePort some_end(const Maker *maker, const GArray *ports, int network) {
    const EdgePort *port = ports->len ? &g_array_index(ports, EdgePort, below(maker, (int)ports->len)) : NULL;
    if (port && port->network == network && below(maker, 2))
        return *port;
    return (EdgePort){below(maker, mesh_tiles(maker->image->mesh)), network, SIDE_CORE, 0};
}

static inline Side side_towards(const Mesh *mesh, int tile, int goal) {
    const int east = goal % mesh->width - tile % mesh->width;
    return east > 0 ? SIDE_EAST : east < 0 ? SIDE_WEST : goal > tile ? SIDE_SOUTH : SIDE_NORTH;
}

/* From one end to a few others, along a tree. */
static inline void add_transfer(Maker *maker, int network) {
    const Mesh *mesh = maker->image->mesh;
    const EdgePort source = some_end(maker, maker->image->inputs, network);
    SwitchStep steps[MOST_MODEL_TILES] = {0};
    steps[source.tile].from = source.side;
    for (int i = below(maker, 4) ? 1 : 3; i > 0; i--) {
        const EdgePort goal = some_end(maker, maker->image->outputs, network);
        for (int tile = source.tile; tile != goal.tile;) {
            const Side side = side_towards(mesh, tile, goal.tile);
            steps[tile].to |= 1U << side;
            tile = mesh_neighbour(mesh, tile, side);
            steps[tile].from = side_opposite(side);
        }
        steps[goal.tile].to |= 1U << (goal.side == steps[goal.tile].from ? SIDE_CORE : goal.side);
    }
    const bool comes_back = source.side == SIDE_CORE && steps[source.tile].to >> SIDE_CORE;
    const uint32_t words = 1 + (uint32_t)below(maker, comes_back ? mesh->queue_words : below(maker, 2) ? 2 : 12);
    if (source.side == SIDE_CORE)
        add_words(maker, source.tile, DO_PUT, network, words);
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        if (steps[tile].to)
            add_route(maker->image, tile, network, steps[tile].from, steps[tile].to, words);
        if (steps[tile].to >> SIDE_CORE)
            add_words(maker, tile, DO_GET, network, words);
    }
}

/* A few transfers, made several times: by a loop in the switches, and written out in the cores. */
static inline void add_group(Maker *maker) {
    const int tiles = mesh_tiles(maker->image->mesh), network = below(maker, MESH_NETWORKS);
    const uint32_t trips = 1 + (uint32_t)below(maker, 3);
    guint orders_before[MOST_MODEL_TILES] = {0}, steps_before[MOST_MODEL_TILES] = {0};
    for (int tile = 0; tile < tiles; tile++) {
        orders_before[tile] = maker->orders[tile]->len;
        steps_before[tile] = maker->image->tiles[tile].switches[network]->len;
    }
    for (int i = below(maker, 3); i >= 0; i--)
        add_transfer(maker, network);
    for (int tile = 0; tile < tiles && trips > 1; tile++) {
        GArray *orders = maker->orders[tile], *steps = maker->image->tiles[tile].switches[network];
        for (guint i = 0, more = (trips - 1) * (orders->len - orders_before[tile]); i < more; i++) {
            const Order order = g_array_index(orders, Order, orders_before[tile] + i);
            g_array_append_val(orders, order);
        }
        if (steps->len > steps_before[tile]) {
            g_array_index(steps, SwitchStep, steps->len - 1).loop = steps->len - steps_before[tile];
            g_array_index(steps, SwitchStep, steps->len - 1).trips = trips;
        }
    }
}

static inline void add_ports(Maker *maker, GArray *ports) {
    const Mesh *mesh = maker->image->mesh;
    for (Side side = 0; side < SIDE_CORE; side++) {
        const int tile = below(maker, mesh_tiles(mesh));
        if (mesh_neighbour(mesh, tile, side) == NONE)
            add_port(ports, tile, below(maker, MESH_NETWORKS), side, (uint64_t)below(maker, 7));
    }
}

static inline const char *text_of(Arena *arena, const GArray *orders, guint delay_slots) {
    static const char *const formats[] = {
        "",         "0>net.get%d", "alu.out1>net.put%d", "alu.out1>host.send", "0>host.receive", "%d>far.ld32",
        EXIT_MOVES, "0>aux.ld32"};
    GString *text = arena_string(arena);
    for (guint i = 0; i < orders->len; i++) {
        const Order order = g_array_index(orders, Order, i);
        const char *term = order.term == TERM_GOT        ? "net.out1"
                           : order.term == TERM_RECEIVED ? "host.out1"
                                                         : arena_printf(arena, "%d", order.term);
        g_string_append_printf(text, "%s%s>alu.in2, alu.out1>alu.add, %s,", i ? ";" : "", term,
                               i + 1 + delay_slots == orders->len ? "1>control.jump" : "");
        g_string_append_printf(text, formats[order.deed], order.detail * (order.deed == DO_LOAD ? 16 : 1));
    }
    return text->str;
}

/* An order that is not in the plan may stop a core, or lead to a deadlock. */
static inline void spoil(Maker *maker) {
    static const Deed deeds[] = {DO_EXIT, DO_FAULT, DO_GET, DO_PUT};
    GArray *orders = maker->orders[below(maker, mesh_tiles(maker->image->mesh))];
    const Order order = {deeds[below(maker, G_N_ELEMENTS(deeds))], below(maker, MESH_NETWORKS), 0};
    g_array_insert_val(orders, 1 + (guint)below(maker, (int)orders->len), order);
}

/* A port that no order fills holds 0, but a frozen core would not have it. */
static inline void avoid_empty_port(GArray *orders, Deed deed, int term) {
    Order *first = (Order *)orders->data, *end = first + orders->len;
    for (const Order *order = first; order < end; order++)
        if (order->deed == deed)
            return;
    for (Order *order = first; order < end; order++)
        order->term = order->term == term ? 0 : order->term;
}

/* Fills an empty mesh. */
static inline Model *add_traffic(const Bench *bench, MeshImage *image, GRand *random, bool is_spoilt) {
    Arena *arena = bench->arena;
    Maker *maker = &(Maker){bench, random, .image = image};
    const int tiles = mesh_tiles(image->mesh);
    maker->most_work = below(maker, 2) ? 3 : 40;
    for (int tile = 0; tile < tiles; tile++)
        maker->orders[tile] = g_array_set_size(arena_array(arena, sizeof(Order)), 1);
    add_ports(maker, maker->image->inputs);
    add_ports(maker, maker->image->outputs);
    for (int i = below(maker, 6); i >= 0; i--)
        add_group(maker);
    if (is_spoilt)
        spoil(maker);
    Model *model = CLONE(arena, Model, &(Model){.image = maker->image});
    for (int tile = 0; tile < tiles; tile++) {
        GArray *orders = maker->orders[tile];
        if (orders->len == 1)
            continue;
        avoid_empty_port(orders, DO_GET, TERM_GOT);
        avoid_empty_port(orders, DO_RECEIVE, TERM_RECEIVED);
        const Bench own = {arena, .machine = image->mesh->cores ? image->mesh->cores[tile] : bench->machine};
        const guint delay_slots = (guint)own.machine->delay_slots;
        g_array_set_size(orders, MAX(orders->len, delay_slots + 2));
        image->tiles[tile].image = image_of(&own, text_of(arena, orders, delay_slots));
        model->tiles[tile] = (ModelTile){orders, .cached_line = NONE, .doings = arena_string(arena),
                                         .runs = NEW_ARRAY(arena, uint64_t, orders->len),
                                         .waits = NEW_ARRAY(arena, uint64_t, orders->len)};
    }
    return model;
}

#endif
