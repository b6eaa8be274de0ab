/* umts_chips.c: UMTS broadcast channel from transport blocks to scrambled chips.
 * The coefficients are a frame of the spreading code times the scrambling code, which a base station would store. */
#include "../window.h"

#include <stdint.h>

enum { BLOCK = 246, CRC = 16, TAIL = 8, CODED = BLOCK + CRC + TAIL, ROWS = 9, COLUMNS = 30 };
enum { SLOTS = 15, SLOT_SYMBOLS = 10, SYMBOL_CELLS = 2 * 256, FRAME_CELLS = SLOTS * SLOT_SYMBOLS * SYMBOL_CELLS };

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void attach_crc(int32_t bits[CODED]) {
    int32_t remainder = 0;
    for (int i = 0; i < BLOCK; i++)
        remainder = (remainder << 1 & 0xFFFF) ^ ((remainder >> 15 ^ bits[i]) & 1) * 0x1021;
    for (int i = 0; i < CRC; i++)
        bits[BLOCK + i] = remainder >> i & 1;
}

/* The first interleaver gives each of the coder's two outputs a frame of its own. */
static void code_frame(const int32_t bits[CODED], unsigned generator, float levels[CODED]) {
    static const int order[COLUMNS] = {0, 20, 10, 5, 15, 25, 3,  13, 23, 8,  18, 28, 1,  11, 21,
                                       6, 16, 26, 4, 14, 24, 19, 9,  29, 12, 2,  7,  22, 27, 17};
    float coded[CODED];
    unsigned history = 0;
    for (int i = 0; i < CODED; i++) {
        history = history >> 1 | (bits[i] & 1) << TAIL;
        coded[i] = __builtin_parity(history & generator) ? -1 : 1;
    }
    for (int column = 0; column < COLUMNS; column++)
        for (int row = 0; row < ROWS; row++)
            levels[column * ROWS + row] = coded[row * COLUMNS + order[column]];
}

static void spread(float real, float imaginary, const float *restrict code, float *restrict y) {
    for (int i = 0; i < SYMBOL_CELLS; i += 2) {
        y[i] = real * code[i] - imaginary * code[i + 1];
        y[i + 1] = real * code[i + 1] + imaginary * code[i];
    }
}

/* The first symbol of each slot is silent. */
static void send_frame(const float *levels, const float *code, float *y) {
    for (int symbol = 0; symbol < SLOTS * SLOT_SYMBOLS; symbol++, code += SYMBOL_CELLS, y += SYMBOL_CELLS) {
        if (symbol % SLOT_SYMBOLS == 0) {
            memset(y, 0, SYMBOL_CELLS * sizeof *y);
        } else {
            spread(levels[0], levels[1], code, y);
            levels += 2;
        }
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    static const unsigned generators[] = {0561, 0753};
    Filter *self = state;
    size_t blocks = window_fill(&self->window, in, count, BLOCK, BLOCK);
    for (size_t i = 0; i < blocks; i++) {
        int32_t bits[CODED] = {0};
        memcpy(bits, self->window.cells + i * BLOCK, BLOCK * sizeof *bits);
        attach_crc(bits);
        for (int frame = 0; frame < 2; frame++) {
            float levels[CODED];
            code_frame(bits, generators[frame], levels);
            send_frame(levels, self->coefficients, (float *)out + (2 * i + frame) * FRAME_CELLS);
        }
    }
    window_drop(&self->window, blocks * BLOCK);
    return 2 * blocks * FRAME_CELLS;
}
