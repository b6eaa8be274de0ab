/* mesh_cost.c: adds up the tiles of a mesh. A switch is counted from its structure, as Yosys maps that to an ECP5. */
#include "rtl/mesh_cost.h"

#include <math.h>

enum {
    WORD_BITS = 32,
    LUT_BITS = 16,
    BANK_WORDS = 16, /* of distributed RAM */
    BANK_LUTS = 48,
    INDEX_BIT_LUTS = 8, /* a queue's two counters and their comparisons */
    COUNTER_BIT_LUTS = 2,
    SEQUENCER_LUTS = 6,
    MOST_STEPS_IN_LOGIC = 128,
    BLOCK_WORDS = 512,
    BLOCK_WORD_BITS = 36,
};

static const double multiplexer_input_luts = 0.8;

static HardwareCost switch_cost(const SwitchShape *shape, int queue_words) {
    const int inputs = __builtin_popcount(shape->inputs), queues = inputs + __builtin_popcount(shape->queued_outputs);
    const int index_bits = (int)g_bit_storage((gulong)queue_words - 1), step_bits = switch_step_bits(shape);
    const int counter_bits = shape->address_bits + shape->word_count_bits + shape->trip_count_bits;
    const double banks = ceil((double)queue_words / BANK_WORDS), steps = 1 << shape->address_bits;
    const bool in_logic = steps <= MOST_STEPS_IN_LOGIC;
    return (HardwareCost){
        .luts = queues * (banks * BANK_LUTS + index_bits * INDEX_BIT_LUTS) +
                (inputs - 1 + queues * (banks - 1)) * WORD_BITS * multiplexer_input_luts +
                counter_bits * COUNTER_BIT_LUTS + SEQUENCER_LUTS + (in_logic ? steps * step_bits / LUT_BITS : 0),
        .flip_flops = queues * (2 * index_bits + 2) + counter_bits + (in_logic ? step_bits : 0),
        .brams = in_logic ? 0 : ceil(steps / BLOCK_WORDS) * ceil((double)step_bits / BLOCK_WORD_BITS),
    };
}

static void add_area(HardwareCost *total, const HardwareCost *more) {
    total->luts += more->luts;
    total->flip_flops += more->flip_flops;
    total->multipliers += more->multipliers;
    total->brams += more->brams;
    for (int part = 0; part < HARDWARE_PARTS; part++)
        total->part_luts[part] += more->part_luts[part];
}

static void add_core(HardwareCost *total, const HardwareCost *core) {
    add_area(total, core);
    if (total->mhz && total->mhz <= core->mhz)
        return;
    total->mhz = core->mhz;
    total->path_from = core->path_from;
    total->path_to = core->path_to;
}

HardwareCost mesh_cost(const MeshHardware *hardware, UnitCosts *known) {
    HardwareCost total = {0};
    for (const TileHardware *tile = hardware->tiles; tile < hardware->tiles + mesh_tiles(hardware->mesh); tile++) {
        if (tile->core) {
            const HardwareCost core = hardware_cost_with(tile->core, known);
            add_core(&total, &core);
        }
        for (const SwitchShape *shape = tile->switches; shape < tile->switches + MESH_NETWORKS; shape++) {
            HardwareCost cost = shape->inputs ? switch_cost(shape, hardware->mesh->queue_words) : (HardwareCost){0};
            cost.part_luts[AREA_BUSES] = cost.luts;
            add_area(&total, &cost);
        }
    }
    return total;
}
