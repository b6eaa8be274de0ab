/* graph.h: a compiled stream graph as constant tables, and the state of one running instance of it.
 *
 * Sizes count cells unless they say bytes. Offsets are bytes from the start of the instance. */
#ifndef WEIR_GRAPH_H
#define WEIR_GRAPH_H

#include "block.h"
#include "program.h"
#include "scalar.h"

#include <stdio.h>
#include <string.h>

/* Generated code turns off the parts of the scheduler that its graph does not need. */
#ifndef WEIR_ROUTERS
#define WEIR_ROUTERS 1
#define WEIR_DYNAMIC_RATES 1
#define WEIR_MESSAGES 1
#endif

enum {
    WEIR_NONE = -1,
    WEIR_ALIGNMENT = 64,
    WEIR_PLANE_ITEMS = 256 /* from one plane of a transposing router to the next */
};

typedef struct weir_instance weir_instance;
typedef struct weir_call weir_call;

/* Fires a filter up to `firings` times, and returns how many it finished. */
typedef size_t weir_work(weir_call *call, void *state, const void *input, void *output, size_t firings);

typedef struct {
    weir_work *work;
    size_t pop, peek, push;
} weir_phase;

typedef enum {
    WEIR_FILTER,  /* fixed rates; it is told how often to fire */
    WEIR_ROUTINE, /* fixed rates; it does what its block allows */
    WEIR_DYNAMIC, /* it runs until it has to wait, and later goes on from there */
    WEIR_READER,
    WEIR_WRITER,
    WEIR_DUPLICATE,
    WEIR_SPLIT,
    WEIR_JOIN
} weir_kind;

typedef struct {
    const int *at;
    int count;
} weir_list;

typedef struct {
    weir_kind kind;
    int input, output;  /* channels, or WEIR_NONE */
    weir_list branches; /* a router's other channels */
    /* A reader's or writer's rate is one item, and a router's is one round. A router with `work` transposes planes. */
    weir_phase work, prework;
    size_t grain; /* the firings that it does as cheaply as one; 0 for 1 */
    /* Filters fused into one: for each cell pushed, the input that they needed for it as written. Its state is then
     * followed by room for a copy. */
    const uint32_t *need;
    bool paced;      /* a firing may take long, so it does not run far ahead of need */
    size_t most;     /* firings in a turn of a paced filter; 0 for any number */
    int cycle_nodes; /* so many nodes, ending with this one, wait for each other, and go round within a round */
    /* Under a host. A routine whose bits depend on its calls does `quantum` firings in each, until its input ends. */
    size_t quantum;
    bool tied;             /* it must be on the same thread as the node before it */
    bool divisible;        /* any run of its firings can be done anywhere, from their input alone */
    size_t progress_bytes; /* of its state, which must then be zeroed */
    bool uneven;           /* the length of a firing depends on the data */
    bool wary;             /* it might never end a firing, or bounds the lead of such a node; so do all after it */
    bool speaks;           /* it writes or prints */
    int number;            /* its port, or which of the filters that share its code it is */
    size_t state, state_bytes;
    const void *first_state;   /* NULL for zeros */
    weir_list sends, receives; /* routes */
    int component;             /* nodes with no path between them, either way, differ in this */
    bool wanted;               /* the run lasts while this node can still fire */
    bool fed;                  /* it fires on input, and not merely ahead of need */
    const char *position;
} weir_node;

typedef struct {
    int producer, consumer;
    ptrdiff_t offset;
    size_t cell_bytes;
    size_t limit,
        capacity;       /* it may hold `limit`, which grows up to `capacity` if the program cannot go on otherwise */
    size_t slack;       /* cells past its contents that its nodes may touch */
    size_t split, join; /* its weights, if it is a branch */
    const void *first_cells;
    size_t first_count;
} weir_channel;

typedef void weir_handler(weir_call *call, void *state, const double *message);

/* From one statement that sends a message to one receiver. A message from the sender's firing n is due when the
 * receiver has fired due[n] times. Past the table, each `sender_period` adds `receiver_period`. */
typedef struct {
    int site, channel;
    size_t cells;
    weir_handler *handler;
    const int64_t *due;
    int64_t due_count, sender_period, receiver_period;
} weir_route;

typedef struct weir_graph {
    const weir_node *nodes; /* producers first, but for feedback */
    const weir_channel *channels;
    const weir_route *routes;
    int node_count, channel_count;
    size_t batch; /* the most firings in a turn of a filter that no channel holds back */
    bool one_way; /* fixed rates, no cycle, no message and at most one reader */
    bool frugal;  /* buffers have no room for their contents to drift along */
    size_t fifos, statuses, scratch, error, error_bytes;
    size_t open, open_bytes; /* the values that depend on open parameters */
    bool splits;             /* it may run on several threads */
    /* If it has no state: after so many items every node is back in step. Its first state shows in the outputs of
     * `warm_up` such periods, and its filters peek `look_ahead` periods ahead. */
    uint64_t period_inputs, period_outputs, warm_up, look_ahead;
} weir_graph;

typedef struct {
    size_t head, tail, limit;
} weir_fifo;

/* Why a node did not go on at its last turn. */
typedef enum { WEIR_ON_PRODUCER, WEIR_ON_ROOM, WEIR_ON_PORT, WEIR_AT_END, WEIR_RETIRED, WEIR_BROKEN } weir_wait;

typedef struct {
    uint64_t fired;
    uint64_t quota; /* a paced filter stops when it has fired so often; 0 if it need not */
    size_t ahead;   /* cells that a router has moved for `branch`, or that a filter has pushed before its firing */
    size_t wanted;  /* cells that a dynamic filter waits for */
    size_t idle;    /* its firings since it last did anything */
    int branch, channel;
    weir_wait wait;
    int32_t shown;
    const char *message; /* WEIR_BROKEN: a format for `shown` */
} weir_node_status;

struct weir_instance {
    const weir_graph *graph;
    const weir_io *io;
    bool (*feed)(weir_instance *self); /* may stand in for the first reader's turn; NULL if nothing can */
    uint64_t outputs, messages, rounds;
    int troubled;  /* the component in which a filter first failed, or WEIR_NONE */
    bool settling; /* this round does all that it can, and not only what is efficient */
    bool flushing; /* this turn may do less than a quantum */
    bool held;     /* a node in this round had more to do than it could */
    bool stopping, halted, failed;
};

struct weir_call {
    weir_block block;
    weir_instance *self;
    const weir_node *node;
    weir_node_status *status;
    /* Arrays from outside that stand in for its channels, or NULL; and the cells of each that are left. */
    const char *lent_input;
    char *lent_output;
    size_t lent_available, lent_room;
    bool crowded; /* a sender should end its turn */
};

/* Where turns may be short and the graph is small, the C compiler sees the tables and writes out each node's turn. */
#if defined(WEIR_SMALL_GRAPH) && defined(__GNUC__)
static const weir_graph weir_this_graph;
#define weir_graph_of(self) (&weir_this_graph)
#define WEIR_TURN static inline __attribute__((always_inline))
#define WEIR_EACH_NODE _Pragma("GCC unroll 16")
#define WEIR_UNROLLED 1
#else
#define weir_graph_of(self) ((self)->graph)
#ifdef __GNUC__
#define WEIR_TURN static __attribute__((unused))
#else
#define WEIR_TURN static
#endif
#define WEIR_EACH_NODE
#define WEIR_UNROLLED 0
#endif

WEIR_HELPER size_t weir_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

WEIR_HELPER void *weir_at(weir_instance *self, size_t offset) {
    return (char *)self + offset;
}

WEIR_HELPER weir_fifo *weir_fifo_of(weir_instance *self, int channel) {
    return (weir_fifo *)weir_at(self, weir_graph_of(self)->fifos) + channel;
}

WEIR_HELPER weir_node_status *weir_status_of(weir_instance *self, int node) {
    return (weir_node_status *)weir_at(self, weir_graph_of(self)->statuses) + node;
}

/* These return false, as a node that waits has not moved. */
WEIR_HELPER bool weir_wait_for_input(weir_call *call, int channel) {
    call->status->wait = WEIR_ON_PRODUCER;
    call->status->channel = channel;
    return false;
}

WEIR_HELPER bool weir_wait_for_room(weir_call *call, int channel) {
    call->status->wait = WEIR_ON_ROOM;
    call->status->channel = channel;
    call->self->held = true;
    return false;
}

/* Stops the filter for good. The rest of the graph goes on, since its outputs may come before this error. */
WEIR_HELPER void weir_fail(weir_call *call, const char *message, int32_t shown) {
    call->status->wait = WEIR_BROKEN;
    call->status->message = message;
    call->status->shown = shown;
    if (call->self->troubled == WEIR_NONE)
        call->self->troubled = call->node->component;
}

/* The error of a node that has failed, or that can never go on. */
WEIR_HELPER void weir_word_error(char *text, size_t bytes, const weir_node_status *status, const char *position) {
    const char *stuck = status->wait == WEIR_ON_ROOM
                            ? "a channel here is full and cannot grow: its producer runs too far ahead of its consumer"
                            : "deadlock: this stream waits for items that can never come";
    if (status->wait == WEIR_BROKEN)
        snprintf(text, bytes, status->message, (long)status->shown);
    else
        snprintf(text, bytes, "%s: error: %s", position, stuck);
}

/* On a machine, core.h has its own of these. */
#ifndef WEIR_ON_CORE
#define weir_within_need(call, firings) (firings)
#define weir_copy_cells memcpy
#define weir_move_cells memmove
#define weir_take_items(call, asked, wait)                                                                             \
    (call)->self->io->read((call)->self->io->context, (call)->node->number, (call)->block.out, asked, wait)
#define weir_give_items(call, items)                                                                                   \
    (call)->self->io->write((call)->self->io->context, (call)->node->number, (call)->block.in, items)
#define weir_is_interrupted(self) ((self)->io->interrupted && (self)->io->interrupted((self)->io->context))
#endif

WEIR_HELPER bool weir_print(weir_call *call, const weir_part *parts, int count, bool newline) {
    weir_instance *self = call->self;
    self->outputs++;
    if (self->io->print(self->io->context, parts, count, newline))
        return true;
    self->halted = true;
    return false;
}

#endif
