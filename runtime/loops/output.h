/* output.h: streams that keep what a batch prints until its turn. They belong to the holder of the workers. */
#ifndef WEIR_LOOPS_OUTPUT_H
#define WEIR_LOOPS_OUTPUT_H

#include <stdio.h>

enum { MOST_OUTPUTS = 128 };

typedef struct Output Output;

/* When it is full, the printing thread calls `overflow`, which must see that it is delivered. NULL if it is refused. */
Output *output_open(int index, void (*overflow)(void *context), void *context);
FILE *output_stream(Output *output);
/* For the printing thread, after a stage. */
void output_settle(Output *output);
/* Writes what it holds to `real` unless that is NULL, and flushes that where the stage flushed. */
void output_deliver(Output *output, FILE *real);

void output_free_all(void);
/* For when they may have been left in the middle of a call. */
void output_forget_all(void);

#endif
