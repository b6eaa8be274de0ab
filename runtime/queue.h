/* queue.h: a bounded lock-free queue of batches, from one thread to one other. Each is filled and read in place. */
#ifndef WEIR_QUEUE_H
#define WEIR_QUEUE_H

#include "scalar.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { WEIR_CACHE_LINE = 64 };

/* A cache line can take half a microsecond to come from another core. So each side writes its counter without waiting,
 * and reads the other's only when what it last saw of it is not enough. */
typedef struct {
    _Alignas(WEIR_CACHE_LINE) atomic_size_t published;
    _Alignas(WEIR_CACHE_LINE) atomic_size_t released;
    _Alignas(WEIR_CACHE_LINE) size_t written, seen_released; /* the producer's */
    _Alignas(WEIR_CACHE_LINE) size_t read, seen_published;   /* the consumer's */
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

/* For the producer: the batches that have not been released. */
WEIR_HELPER size_t weir_queue_length(weir_queue *queue) {
    queue->seen_released = atomic_load_explicit(&queue->released, memory_order_acquire);
    return queue->written - queue->seen_released;
}

/* For the producer: the free slot `ahead` places after the next, or NULL. */
WEIR_HELPER void *weir_queue_vacancy(weir_queue *queue, size_t ahead) {
    const size_t number = queue->written + ahead;
    const bool vacant = number - queue->seen_released < queue->slots || weir_queue_length(queue) + ahead < queue->slots;
    return vacant ? weir_queue_slot(queue, number) : NULL;
}

WEIR_HELPER void weir_queue_publish(weir_queue *queue) {
    atomic_store_explicit(&queue->published, ++queue->written, memory_order_release);
}

/* For the consumer: the batch `ahead` places after the oldest, or NULL. */
WEIR_HELPER void *weir_queue_oldest(weir_queue *queue, size_t ahead) {
    const size_t number = queue->read + ahead;
    if (number >= queue->seen_published)
        queue->seen_published = atomic_load_explicit(&queue->published, memory_order_acquire);
    if (number + 1 < queue->seen_published)
        __builtin_prefetch(weir_queue_slot(queue, number + 1));
    return number < queue->seen_published ? weir_queue_slot(queue, number) : NULL;
}

WEIR_HELPER void weir_queue_release(weir_queue *queue) {
    atomic_store_explicit(&queue->released, ++queue->read, memory_order_release);
}

#endif
