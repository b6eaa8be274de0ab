/* hardware.c: chooses the sizes of memories. */
#include "rtl/hardware.h"

#include "base/integers.h"
#include "rtl/rom.h"

#include <string.h>

enum {
    HEAP_AND_STACK_BYTES = 16 << 10,
    /* Up to these depths, synthesis puts block RAMs side by side, and needs no multiplexer behind them. */
    BLOCK_WORDS = 2048,
    DATA_BLOCK_WORDS = 16384,
    FEWEST_WORDS = 16,
    WORD_BYTES = 4,
    STACK_POINTER_ALIGNMENT = 8,
    /* Of hardware for simulation, so that one model of a machine serves nearly every program. */
    SIMULATED_INSTRUCTIONS = 1 << 17,
};

static uint64_t power_of_two_from(uint64_t count) {
    return (uint64_t)1 << g_bit_storage(MAX(count, 2) - 1);
}

static uint64_t in_blocks(uint64_t words, int64_t block) {
    return words > (uint64_t)block ? (uint64_t)round_up((int64_t)words, block)
                                   : power_of_two_from(MAX(words, FEWEST_WORDS));
}

uint64_t hardware_depth(uint64_t instructions) {
    return in_blocks(instructions, BLOCK_WORDS);
}

uint64_t hardware_data_bytes(uint64_t bytes) {
    return in_blocks(bytes / WORD_BYTES, DATA_BLOCK_WORDS) * WORD_BYTES;
}

/* In the first memory, the scheduler's slots lie between the contents and the heap. */
uint32_t hardware_static_bytes(const Image *image, int memory) {
    uint32_t heap_start = 0;
    if (memory == 0)
        memcpy(&heap_start, image->contents->bytes + HEAP_START_ADDRESS, sizeof heap_start);
    return MAX(image->contents[memory].size, GUINT32_FROM_LE(heap_start));
}

static uint32_t bytes_for(const Image *image, int memory) {
    const uint64_t described = image->machine->memories[memory].bytes;
    const uint64_t needed = (uint64_t)hardware_static_bytes(image, memory) +
                            (memory == 0 && image->uses_free_memory ? HEAP_AND_STACK_BYTES : 0);
    const uint64_t bytes = hardware_data_bytes(needed);
    return (uint32_t)(described <= MOST_KEPT_BYTES ? described : MIN(described, bytes));
}

static const Image *with_stack_at(Arena *arena, const Image *image, uint32_t end) {
    Image *moved = CLONE(arena, Image, image);
    moved->contents = arena_copy(arena, image->contents, sizeof(Contents) * (size_t)image->machine->memory_count);
    moved->contents->bytes = arena_copy(arena, image->contents->bytes, image->contents->size);
    const uint32_t word = GUINT32_TO_LE(end & -(uint32_t)STACK_POINTER_ALIGNMENT);
    memcpy(moved->contents->bytes + STACK_POINTER_ADDRESS, &word, sizeof word);
    return moved;
}

static void freeze_program(Arena *arena, Hardware *hardware, const Image *image) {
    if (!image->is_frozen)
        return;
    hardware->instructions = image->instruction_count;
    hardware->rom = rom_new(arena, image);
}

Hardware *hardware_new(Arena *arena, Diags *diags, const Image *image, uint32_t data_bytes) {
    const Machine *machine = image->machine;
    if (data_bytes && data_bytes < hardware_static_bytes(image, 0)) {
        diag_error(diags, (Loc){0}, "too little memory: the program has %u bytes of data, and the memory holds %u",
                   hardware_static_bytes(image, 0), data_bytes);
        return NULL;
    }
    Hardware hardware = {machine, image->encoding, .instructions = machine->instructions};
    if (machine->instructions > MOST_KEPT_INSTRUCTIONS)
        hardware.instructions = (uint32_t)MIN(machine->instructions, hardware_depth(image->instruction_count));
    freeze_program(arena, &hardware, image);
    for (int i = 0; i < machine->memory_count; i++)
        hardware.memory_bytes[i] = i == 0 && data_bytes ? data_bytes & -(uint32_t)WORD_BYTES : bytes_for(image, i);
    hardware.image = with_stack_at(arena, image, hardware.memory_bytes[0]);
    return CLONE(arena, Hardware, &hardware);
}

Hardware *hardware_as_described(Arena *arena, const Image *image) {
    const Machine *machine = image->machine;
    const uint64_t depth = power_of_two_from(MAX(image->instruction_count, SIMULATED_INSTRUCTIONS));
    Hardware hardware = {machine, image->encoding, .instructions = (uint32_t)MIN(machine->instructions, depth)};
    freeze_program(arena, &hardware, image);
    for (int i = 0; i < machine->memory_count; i++)
        hardware.memory_bytes[i] = (uint32_t)machine->memories[i].bytes;
    return CLONE(arena, Hardware, &hardware);
}
