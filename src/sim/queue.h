/* queue.h: a queue of a mesh, as a ring of slots that say when they can next be used.
 *
 * So its two ends need not be at the same cycle. The reader learns when each word came, and the writer when the room
 * for it was made, and each can run on until it meets a slot whose time is not yet known. */
#ifndef WEIR_SIM_QUEUE_H
#define WEIR_SIM_QUEUE_H

#include <stdint.h>

#define NEVER UINT64_MAX

typedef struct QueueSlot QueueSlot;

struct QueueSlot {
    uint64_t readable, writable; /* from these cycles on. One of them is NEVER */
    QueueSlot *next;
    uint32_t word;
};

/* Each of these moves an end of a queue on by a slot. */

static inline uint32_t queue_read(QueueSlot **end, uint64_t cycle) {
    QueueSlot *slot = *end;
    slot->readable = NEVER;
    slot->writable = cycle + 1;
    *end = slot->next;
    return slot->word;
}

static inline void queue_write(QueueSlot **end, uint64_t cycle, uint32_t word) {
    QueueSlot *slot = *end;
    slot->readable = cycle + 1;
    slot->writable = NEVER;
    slot->word = word;
    *end = slot->next;
}

#endif
