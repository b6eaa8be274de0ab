/* unit_wires.c: makes and rearranges bundles of wires. */
#include "rtl/unit_wires.h"

Wires wires_repeat(Wire wire, int width) {
    g_assert(width <= MAX_WIRES);
    Wires wires = {.width = width};
    for (int i = 0; i < width; i++)
        wires.at[i] = wire;
    return wires;
}

Wires wires_constant(uint32_t value, int width) {
    Wires wires = wires_repeat(wire_constant(false), width);
    for (int i = 0; i < MIN(width, 32); i++)
        wires.at[i].inverted = value >> i & 1;
    return wires;
}

Wires wires_any(int width) {
    return wires_repeat((Wire){.source = WIRE_ANY}, width);
}

Wires wires_of(int source, int width) {
    Wires wires = wires_repeat((Wire){.source = source}, width);
    for (int i = 0; i < width; i++)
        wires.at[i].bit = i;
    return wires;
}

Wires wires_slice(Wires wires, int low, int width) {
    Wires slice = wires_constant(0, width);
    for (int i = MAX(0, -low); i < MIN(width, wires.width - low); i++)
        slice.at[i] = wires.at[low + i];
    return slice;
}

Wires wires_join(Wires high, Wires low) {
    g_assert(low.width + high.width <= MAX_WIRES);
    for (int i = 0; i < high.width; i++)
        low.at[low.width++] = high.at[i];
    return low;
}

Wires wires_not(Wires wires) {
    for (int i = 0; i < wires.width; i++)
        wires.at[i] = wire_not(wires.at[i]);
    return wires;
}

Wires wires_reversed(Wires wires) {
    Wires reversed = {.width = wires.width};
    for (int i = 0; i < wires.width; i++)
        reversed.at[i] = wires.at[wires.width - 1 - i];
    return reversed;
}

Wires wires_signed(Wires wires, int bits, int width) {
    Wires low = wires_slice(wires, 0, bits);
    return wires_join(wires_repeat(low.at[bits - 1], width - bits), low);
}

int wires_significant(const Wires *wires) {
    int width = wires->width;
    while (width > 0 && wire_is_zero(wires->at[width - 1]))
        width--;
    return width;
}

bool wires_are_constant(const Wires *wires, uint32_t *value) {
    uint32_t bits = 0;
    for (int i = 0; i < wires->width; i++) {
        if (wires->at[i].source >= 0)
            return false;
        bits |= i < 32 ? (uint32_t)wires->at[i].inverted << i : 0;
    }
    if (value)
        *value = bits;
    return true;
}
