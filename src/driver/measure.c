/* measure.c: the tile says when each piece starts and ends. */
#include "driver/measure.h"

#include "base/integers.h"
#include "mesh/sayings.h"
#include "sim/mesh.h"

#include <math.h>

enum {
    ROUND_CYCLES = 100 * 1000,
    MOST_REPEATS = 256,
    ENOUGH_CYCLES = 1000 * 1000, /* once every filter has started */
    MOST_CYCLES = 60 * 1000 * 1000,
    NOISE_LEVELS = 256,
};

typedef struct {
    double cycles, firings;
    bool failed;
} Sum;

typedef struct {
    const Round *round;
    Listener listener;
    Sum *sums;                   /* by actor */
    int64_t rounds, first_round; /* in which all have started */
    guint place;                 /* in the order of the pieces */
    uint64_t start, timed;
    GRand *random;
    uint64_t *words_read; /* by port */
} Stopwatch;

static SimPortAnswer read_noise(void *context, int port, uint32_t *word) {
    Stopwatch *watch = context;
    const ItemType type = node_output(watch->round->cast->plan->inputs->pdata[port])->type;
    const bool is_bit = type.kind == ITEM_BIT || type.kind == ITEM_BOOLEAN;
    const double value = type.cell == SCALAR_INT ? g_rand_int_range(watch->random, 0, is_bit ? 2 : NOISE_LEVELS)
                                                 : g_rand_double_range(watch->random, -1, 1);
    g_autoptr(GByteArray) cell = g_byte_array_new();
    append_cells(cell, type.cell, &value, 1);
    memcpy(word, cell->data + watch->words_read[port]++ * sizeof *word % cell->len, sizeof *word);
    return SIM_PORT_DONE;
}

static SimPortAnswer drop_word(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int port, G_GNUC_UNUSED uint32_t word,
                               G_GNUC_UNUSED uint64_t cycle) {
    return SIM_PORT_DONE;
}

static SimPortAnswer hear(void *context, G_GNUC_UNUSED int tile, uint32_t word, uint64_t cycle) {
    Stopwatch *watch = context;
    const GPtrArray *pieces = watch->round->parts->pieces;
    const Piece *piece = pieces->pdata[watch->place];
    Sum *sum = &watch->sums[piece->actor->index];
    if (!listener_take(&watch->listener, word))
        return SIM_PORT_DONE;
    sum->failed |= watch->listener.kind == WEIR_TILE_FAILS;
    if (watch->listener.kind != WEIR_TILE_PASSES)
        return SIM_PORT_DONE;
    const uint64_t cycles = cycle - watch->start;
    watch->start = cycle;
    watch->timed += watch->rounds >= watch->first_round ? cycles : 0;
    if (watch->listener.number == 0)
        return SIM_PORT_DONE;
    if (!sum->failed &&
        piece_first(watch->round, piece) + watch->rounds * round_firings(watch->round, piece->actor) >= 0) {
        sum->cycles += fmax((double)cycles - FIRE_CYCLES - ANNOUNCE_CYCLES, (double)piece->count);
        sum->firings += (double)piece->count;
    }
    watch->place = (watch->place + 1) % pieces->len;
    watch->rounds += watch->place == 0;
    return watch->place == 0 && watch->timed >= ENOUGH_CYCLES ? SIM_PORT_ENDED : SIM_PORT_DONE;
}

static void run_stopwatch(Arena *arena, const MeshImage *image, Stopwatch *watch) {
    const Round *round = watch->round;
    const Cast *cast = round->cast;
    watch->sums = NEW_ARRAY(arena, Sum, cast->actors->len);
    watch->random = arena_adopt(arena, g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free);
    watch->words_read = NEW_ARRAY(arena, uint64_t, cast->plan->inputs->len);
    EACH_IN(Actor, actor, cast->actors)
        watch->first_round =
            MAX(watch->first_round, divide_up(-round->offsets[actor->index], round_firings(round, actor)));
    MeshSim *sim = mesh_sim_new(arena, image, (MeshHost){read_noise, drop_word, NULL, hear, watch},
                                (MeshOptions){.cycle_limit = MOST_CYCLES});
    while (mesh_sim_advance(sim) == MESH_RUNNING)
        continue;
    EACH_IN(Actor, actor, cast->actors) {
        const Sum *sum = &watch->sums[actor->index];
        actor->cycles = sum->firings > 0 ? sum->cycles / sum->firings : actor->cycles;
    }
}

void measure_actors(const Cast *cast, const Mesh *mesh, const TileProgram *program, const CoreSource *source) {
    Arena *arena = arena_new();
    const Machine *core = program->image->machine;
    const Mesh one = {mesh->name, 1, 1, core, &core, mesh->queue_words, MAX_SWITCH_STEPS};
    const Scheme *scheme = scheme_new(arena, cast, 1, (SchemeOptions){0});
    const int64_t repeats = (int64_t)fmin(ceil(ROUND_CYCLES / scheme_period(scheme, 2) * 2), MOST_REPEATS);
    const Mapping mapping =
        mapping_try(arena, scheme, repeats, &one, (Overhead){.bytes = image_static_bytes(program->image)});
    if (mapping.layout && mapping.round->parts->pieces->len) {
        MeshImage *image = mapping_image(arena, &mapping);
        const TileProgram timed = {program->image, program->entries, true};
        image->tiles->image = program->image;
        image->tiles->contents = table_contents(arena, mapping.round, mapping.layout, 0, &timed);
        run_stopwatch(arena, image, &(Stopwatch){.round = mapping.round, .listener = listener_new(arena, source)});
    }
    arena_free(arena);
}
