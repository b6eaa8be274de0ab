/* frames.c: scrambles frames of bytes, and gives each its CRC-32. It is ordinary C, and builds natively too.
 *
 * On the machine of radio.json, the three small functions are operations, whose hardware is the Verilog beside them:
 *     weir check examples/own_units/frames.c --target examples/own_units/radio.json */
#include <stdint.h>
#include <stdio.h>

enum { FRAMES = 4, FRAME_BYTES = 1500 };

/* A pure function: crc_step.v is combinational. */
static uint32_t crc_step(uint32_t crc, uint8_t data) {
    crc ^= data;
    for (int bit = 0; bit < 8; bit++)
        crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    return crc;
}

/* Two functions with one state, which nothing else touches: scrambler.v keeps it in a register. */
static uint8_t shifter = 0x7f;

static void seed(uint8_t first) {
    shifter = first & 0x7f;
}

/* x^7 + x^4 + 1, as in IEEE 802.11. */
static uint8_t scramble(uint8_t plain) {
    for (int bit = 0; bit < 8; bit++) {
        int feedback = (shifter >> 6 ^ shifter >> 3) & 1;
        shifter = (shifter << 1 | feedback) & 0x7f;
        plain ^= feedback << bit;
    }
    return plain;
}

int main(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        uint32_t crc = UINT32_MAX;
        for (int i = 0; i < FRAME_BYTES; i++)
            crc = crc_step(crc, scramble((uint8_t)(i + frame)));
        printf("frame %d: %08x\n", frame, (unsigned)~crc);
        seed((uint8_t)(crc | 1));
    }
    return 0;
}
