/* bounds.h: where the front end gives up, so that no input exhausts time, memory or stack. docs/language.md lists
 * these for users. */
#ifndef WEIR_STREAMIT_BOUNDS_H
#define WEIR_STREAMIT_BOUNDS_H

enum {
    MAX_SOURCE_BYTES = 8 << 20, /* of a program with its imports */
    MAX_DATA_BYTES = 256 << 20, /* of a file of numbers */
    MAX_NESTING = 200,          /* of brackets, statements and imports; C compilers stop at 256 */
    MAX_EXPRESSION_HEIGHT = 2000,
    MAX_CALL_DEPTH = 1000,
    MAX_STREAM_DEPTH = 500,
    MAX_STREAMS = 200000,
    MAX_STEPS = 400000000,
    MAX_FILTER_CODE = 1000000, /* operations, once functions are inlined */
    MAX_PROGRAM_CODE = 10000000,
    MAX_ARRAY_CELLS = 1 << 26,
    MAX_STRUCT_LEAVES = 1024,
    MAX_MEMORY_BYTES = 1 << 30,
    MAX_RATE_CELLS = 1 << 26,
    MAX_ENQUEUED_CELLS = 1 << 24,
    MAX_MESSAGE_CELLS = 1 << 16,
    MAX_STRING_BYTES = 1 << 16,
    MAX_INIT_PRINTS = 100000,
    MAX_OWN_STACK_BYTES = 5 << 20,   /* the evaluator's, where several kinds of nesting add up */
    MAX_RUN_STACK_BYTES = 768 << 10, /* of recursive functions in the compiled program */
};

#endif
