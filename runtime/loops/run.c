/* run.c: the entry of a parallel loop. So far each runs as written. */
#include "loops/loop.h"

#include <stdlib.h>

bool weir_loop_run(const weir_loop *loop, weir_history *history, weir_frame *frame) {
    (void)loop, (void)frame;
    history->skips = INT64_MAX;
    return false;
}

void weir_loop_before_read(weir_span *span, FILE *stream, int64_t bytes, int64_t delimiter) {
    (void)span, (void)stream, (void)bytes, (void)delimiter;
}

void weir_loop_give_up(void) {
    abort();
}
