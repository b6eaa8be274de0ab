/* mesh_steps.c: encodes the program of a switch. */
#include "mesh/listing.h"
#include "rtl/design_writer.h"
#include "rtl/mesh_hardware.h"

static uint32_t last_trip(const SwitchStep *step) {
    return step->loop ? step->trips - 1 : 0;
}

SwitchShape switch_shape_for(const GArray *steps, unsigned queued_sides) {
    SwitchShape shape = {.address_bits = 1, .word_count_bits = 1, .trip_count_bits = 1};
    for (guint i = 0; i < steps->len; i++) {
        const SwitchStep *step = &g_array_index(steps, SwitchStep, i);
        shape.inputs |= 1U << step->from;
        shape.queued_outputs |= step->to & queued_sides;
        shape.address_bits = (int)g_bit_storage(i);
        shape.word_count_bits = MAX(shape.word_count_bits, (int)g_bit_storage(step->words - 1));
        shape.trip_count_bits = MAX(shape.trip_count_bits, (int)g_bit_storage(last_trip(step)));
    }
    return shape;
}

int switch_step_bits(const SwitchShape *shape) {
    return 2 * SIDES + 1 + shape->address_bits + shape->word_count_bits + shape->trip_count_bits;
}

size_t switch_step_bytes(const SwitchShape *shape) {
    return ((size_t)switch_step_bits(shape) + 7) / 8;
}

static void encode_step(uint8_t *bytes, const SwitchShape *shape, const GArray *steps, guint index) {
    const SwitchStep *step = &g_array_index(steps, SwitchStep, index);
    const struct {
        uint32_t value;
        int bits;
    } fields[] = {{1U << step->from, SIDES},
                  {step->to, SIDES},
                  {index + 1 == steps->len, 1},
                  {step->loop ? index + 1 - step->loop : 0, shape->address_bits},
                  {step->words - 1, shape->word_count_bits},
                  {last_trip(step), shape->trip_count_bits}};
    for (size_t i = 0, at = 0; i < G_N_ELEMENTS(fields); i++)
        for (int bit = 0; bit < fields[i].bits; bit++, at++)
            bytes[at / 8] |= (uint8_t)((fields[i].value >> bit & 1) << at % 8);
}

const uint8_t *switch_encode(Arena *arena, const SwitchShape *shape, const GArray *steps) {
    uint8_t *bytes = arena_alloc(arena, switch_step_bytes(shape) * steps->len);
    for (guint i = 0; i < steps->len; i++)
        encode_step(bytes + switch_step_bytes(shape) * i, shape, steps, i);
    return bytes;
}

const char *switch_file(Arena *arena, const SwitchShape *shape, const GArray *steps) {
    const uint8_t *bytes = switch_encode(arena, shape, steps);
    const size_t size = switch_step_bytes(shape);
    const int bits = switch_step_bits(shape);
    GString *text = arena_string(arena);
    for (guint i = 0; i < steps->len; i++) {
        g_string_append(text, g_strchomp(hex_words(arena, bytes + size * i, size, bits, 1)));
        listing_append_step(g_string_append(text, "  // "), steps, i);
        g_string_append_c(text, '\n');
    }
    return g_string_append(text, hex_words(arena, bytes, 0, bits, (1U << shape->address_bits) - steps->len))->str;
}
