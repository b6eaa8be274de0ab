/* frame.c: hands out slots as they are first needed. */
#include "tta/frame.h"

static uint32_t take_slot(Frame *frame, bool is_busy) {
    uint32_t *next = is_busy && frame->end.low < LOW_MEMORY_END ? &frame->end.low : &frame->end.high;
    *next += sizeof(uint32_t);
    return *next - sizeof(uint32_t);
}

uint32_t frame_slot(Frame *frame, int variable) {
    if (!frame->slots[variable])
        frame->slots[variable] = take_slot(frame, frame->weights[variable] >= frame->busy_weight);
    return frame->slots[variable];
}

uint32_t frame_spare(Frame *frame, guint index, double frequency) {
    bool is_busy = frequency >= frame->busy_weight;
    GArray *spares = frame->spares[is_busy];
    while (spares->len <= index) {
        uint32_t address = take_slot(frame, is_busy);
        g_array_append_val(spares, address);
    }
    return g_array_index(spares, uint32_t, index);
}
