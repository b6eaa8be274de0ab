/* stream.h: a stream program as a tree, after elaboration. Rates and weights count cells, not items. */
#ifndef WEIR_STREAM_STREAM_H
#define WEIR_STREAM_STREAM_H

#include "kernel/kernel.h"

typedef enum { ITEM_NUMBER, ITEM_BIT, ITEM_BOOLEAN, ITEM_COMPLEX, ITEM_MIXED } ItemKind;

/* What travels on a tape. An array or a struct is its leaves in order, and its `kind` is theirs. If they differ in
 * number type it is ITEM_MIXED, and all travel as doubles. */
typedef struct {
    const char *name; /* as the source spells it, with sizes evaluated: "float[2]" */
    ItemKind kind;
    Scalar cell;
    int width; /* cells an item; 0 for void */
} ItemType;

typedef enum {
    STREAM_FILTER,
    STREAM_ROUTINE,   /* a filter that the optimiser has replaced with tuned run-time code */
    STREAM_WIRE,      /* Identity, which may start with `items` on it */
    STREAM_READER,    /* FileReader */
    STREAM_WRITER,    /* FileWriter, or a filter that only prints its items */
    STREAM_PIPELINE,  /* one child or more */
    STREAM_SPLITJOIN, /* one child or more */
    STREAM_FEEDBACK,  /* the children are the body and the loop; weights are in the order (outside, loop) */
} StreamKind;

typedef struct Routine Routine;

typedef struct Stream Stream;

typedef struct {
    /* For each cell pushed, the input cells that must be there for it, if some need less than the whole peek. */
    const int64_t *need;
    int filters;   /* as written */
    int branches;  /* that run side by side in the lanes of its vectors; 0 if its code is scalar */
    int strands;   /* registers that one of those vectors takes */
    int64_t slack; /* cells past its input that the spare lanes read */
} Fusion;

/* Where a stream's work lies, if all work is laid out in order along the tiles: 2.5 is the middle of the third. */
typedef struct {
    double start, end;
    int first, last; /* the tiles that hold most of its first filter, and of its last */
} Zone;

struct Stream {
    StreamKind kind;
    const char *name; /* the declaration's, or for an anonymous stream its kind */
    Loc loc;          /* of its `add`; of its declaration for the top level */
    ItemType input, output;
    Kernel *kernel;         /* FILTER */
    const Routine *routine; /* ROUTINE */
    const char *path;       /* READER, WRITER; NULL for a writer that prints */
    bool newline;           /* a WRITER that prints */
    GPtrArray *children;    /* Stream */
    bool duplicate;         /* the splitter copies; its weights are then one item, or 0 for a void branch */
    int64_t *split, *join;  /* weights, one a branch; 0 at a void end */
    Loc split_loc, join_loc;
    const double *items; /* cells that are there at the start: a WIRE's, or what a FEEDBACK enqueued */
    int64_t item_cells;
    const Fusion *fusion; /* a FILTER that was made from several streams */
    Zone zone;            /* for a mesh */
    GPtrArray *notes;     /* strings for `weir explain`: what the optimiser did here, and why not more */
};

/* A top-level parameter whose value comes at run time. */
typedef struct {
    const char *name;
    bool boolean;
    Var *var;    /* OPEN, and holds the value before `setup` runs. A live array starts as its `values` */
    bool live;   /* it may change between calls of a library */
    bool preset; /* it is live and had a --set, so it starts at `value` and is not asked for */
    double value;
} Parameter;

typedef struct {
    Stream *top;
    GPtrArray *parameters; /* Parameter */
    Kernel *setup;         /* its `work` runs once at the start, and fills the OPEN variables; NULL if none is needed */
    GArray *init_prints;   /* InitPrint: what was printed while the graph was built, which each run prints first */
} Program;

/* The values of the parts are constants. */
typedef struct {
    const PrintPart *parts;
    int part_count;
    bool newline;
} InitPrint;

/* A stream with no children and no notes. */
Stream *stream_new(Arena *arena, StreamKind kind, const char *name, Loc loc, ItemType input, ItemType output);
Stream *stream_child(const Stream *stream, guint index);
/* A pipeline of `count` of `streams`, from `first`, which take their input and output from their neighbours. */
Stream *stream_pipeline(Arena *arena, const GPtrArray *streams, guint first, guint count);
/* Adds the streams of a pipeline, and of the pipelines in it, but not plain wires. Any other stream adds itself. */
void stream_list_stages(Stream *stream, GPtrArray *stages);
/* The cells in a round of a splitter or a joiner. */
int64_t total_weight(const int64_t *weights, guint count);
/* The filters, readers and writers in it, counting those that have been fused. */
int stream_filters(const Stream *stream);
/* Calls `visit` on the stream and then on all that are in it. */
void stream_walk(Stream *stream, void (*visit)(void *context, Stream *stream), void *context);
/* Adds a remark for `weir explain`, unless it is there already. */
void stream_note(Arena *arena, Stream *stream, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The tree as text, with each filter's IR if `kernels`. */
void stream_print(GString *text, const Stream *stream, bool kernels);

#endif
