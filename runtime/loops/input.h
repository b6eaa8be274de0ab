/* input.h: whether a read may go ahead of the output of earlier iterations. */
#ifndef WEIR_LOOPS_INPUT_H
#define WEIR_LOOPS_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

enum { KNOWN_FILES = 4 };

/* What a spell has found out about the files that it reads. It is zeros at first. */
typedef struct {
    struct {
        dev_t device;
        ino_t inode;
        bool written;
    } files[KNOWN_FILES];
    int count;
    const FILE *free_stream; /* it reads a file that is not written, as was seen when it had so many bytes left: */
    int64_t free_buffered;
} Inputs;

/* Whether the read, as for weir_loop_before_read, will neither wait nor see what this process writes. */
bool input_is_ready(Inputs *inputs, FILE *stream, int64_t bytes, int64_t delimiter);

#endif
