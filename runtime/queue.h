/* queue.h: a bounded lock-free queue of batches, from one thread to one other. Each is filled and read in place. */
#ifndef WEIR_QUEUE_H
#define WEIR_QUEUE_H

#include "scalar.h"

#include <stdatomic.h>
#include <stddef.h>

enum { WEIR_CACHE_LINE = 64 };

/* The counters are sequentially consistent, so that a thread which announces its sleep and then looks once more cannot
 * miss both the batch and the call to wake. */
typedef struct {
    _Alignas(WEIR_CACHE_LINE) atomic_size_t published;
    _Alignas(WEIR_CACHE_LINE) atomic_size_t released;
    _Alignas(WEIR_CACHE_LINE) char *memory;
    size_t slots, slot_bytes;
} weir_queue;

/* Each slot starts with this. */
typedef struct {
    size_t bytes; /* in use, with its own */
} weir_batch;

WEIR_HELPER void *weir_queue_slot(const weir_queue *queue, size_t number) {
    return queue->memory + number % queue->slots * queue->slot_bytes;
}

/* For the producer: the free slot `ahead` places after the next, or NULL. */
WEIR_HELPER void *weir_queue_vacancy(weir_queue *queue, size_t ahead) {
    const size_t number = queue->published + ahead;
    return number - queue->released < queue->slots ? weir_queue_slot(queue, number) : NULL;
}

WEIR_HELPER void weir_queue_publish(weir_queue *queue) {
    queue->published++;
}

/* For the consumer: the batch `ahead` places after the oldest, or NULL. */
WEIR_HELPER void *weir_queue_oldest(weir_queue *queue, size_t ahead) {
    const size_t number = queue->released + ahead;
    return number < queue->published ? weir_queue_slot(queue, number) : NULL;
}

WEIR_HELPER void weir_queue_release(weir_queue *queue) {
    queue->released++;
}

WEIR_HELPER size_t weir_queue_length(weir_queue *queue) {
    const size_t released = queue->released;
    return queue->published - released;
}

#endif
