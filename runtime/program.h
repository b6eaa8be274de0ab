/* program.h: how a compiled stream program meets whatever gives it input and takes its output. */
#ifndef WEIR_PROGRAM_H
#define WEIR_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { WEIR_INT, WEIR_FLOAT, WEIR_DOUBLE } weir_cell; /* int32_t, float, double */
typedef enum { WEIR_NUMBER, WEIR_BIT, WEIR_BOOLEAN, WEIR_COMPLEX } weir_item_kind;

typedef enum {
    WEIR_PORT_TOP,    /* an end of the top-level stream; it is port 0 if there is one */
    WEIR_PORT_FILE,   /* a FileReader or FileWriter */
    WEIR_PORT_PRINT,  /* each item is a `print` */
    WEIR_PORT_PRINTLN /* each item is a `println` */
} weir_port_role;

typedef struct {
    weir_port_role role;
    const char *path;      /* WEIR_PORT_FILE */
    const char *position;  /* "file:line:column" */
    const char *item_name; /* "float[2]" */
    weir_item_kind kind;
    weir_cell cell;
    int width; /* cells an item; a complex is two */
    /* Items through this port in one steady state, or 0 if a dynamic rate lies between the ports. The ratio of two
     * ports' figures is the change of sample rate between them. */
    int64_t steady_items;
    /* The top-level input: the items that the first filter or splitter takes at a time, and whether it is a splitter
     * that deals one item to each branch. They tell a program for interleaved channels from one for a single signal. */
    int64_t group;
    bool dealt;
} weir_port;

typedef enum { WEIR_PART_TEXT, WEIR_PART_BOOLEAN, WEIR_PART_INT, WEIR_PART_FLOAT, WEIR_PART_DOUBLE } weir_part_kind;

/* A piece of one `print`. */
typedef struct {
    weir_part_kind kind;
    const char *text;
    double number;
} weir_part;

/* The calls run with denormals flushed to zero. */
typedef struct {
    void *context;
    /* Fills `cells` with at most `items` whole items of an input port, and returns how many. Without `wait` it must
     * not block. With `wait` the program has done all that it can, and 0 means that this run gets no more here. */
    size_t (*read)(void *context, int port, void *cells, size_t items, bool wait);
    /* Takes items from an output port and returns how many. Fewer than `items` stops the run; the rest are kept. */
    size_t (*write)(void *context, int port, const void *cells, size_t items);
    /* One `print` or `println`. False stops the program for good. */
    bool (*print)(void *context, const weir_part *parts, int count, bool newline);
    /* Asked between rounds of work, even if there is no input or output. True stops the run. May be NULL. */
    bool (*interrupted)(void *context);
    uint64_t limit; /* the outputs after which the run will be stopped, or 0. It only saves needless work */
    bool goes_on;   /* a later run will bring more input, so outputs may be kept until then */
} weir_io;

typedef enum {
    WEIR_DRAINED, /* every output that the input so far allows is out; a later run goes on from here */
    WEIR_STOPPED, /* `write`, `print` or `interrupted` asked for it */
    WEIR_FAILED   /* a run-time error, after all the outputs that precede it */
} weir_status;

typedef struct {
    const char *name;
    weir_part_kind kind; /* not text */
} weir_parameter;

/* A program built for a host exports one of these as `weir_main_program`. It is plain data, so a host can read
 * `cpu_features` before it runs any of the program's code. */
typedef struct weir_program {
    const char *name;
    const char *cpu_features; /* the instruction sets that it was compiled for, as in /proc/cpuinfo: "avx2 fma " */
    const weir_port *inputs, *outputs;
    int input_count, output_count;
    bool prints; /* it may call `print` */
    const weir_parameter *parameters;
    int parameter_count;
    size_t size; /* bytes of state, aligned as malloc aligns them */
    /* `memory` is zeroed. `parameters` has a value for each open parameter. Returns the instance. */
    void *(*init)(const struct weir_program *program, void *memory, const double *parameters);
    weir_status (*run)(void *instance, const weir_io *io);
    const char *(*error)(const void *instance); /* after WEIR_FAILED: "file:line:column: error: cause" */
    /* For threads: the tables of graph.h, a turn for each of some nodes, and the most to use by default, or 0. */
    const struct weir_graph *graph;
    bool (*play)(void *instance, int first, int last);
    int threads;
    bool computes; /* on floats, so that which NaN it gives may depend on its batches */
} weir_program;

#endif
