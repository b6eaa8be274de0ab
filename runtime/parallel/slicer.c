/* slicer.c: a slice runs the graph from its first state, some periods early, and drops the outputs of that warm-up.
 * A period puts every node back in step, so the rest have the very bits of an unbroken run. */
#include "parallel/slicer.h"

#include "hosted.h"

#include <stdlib.h>
#include <unistd.h>

enum { NUMBERS, SLICES, WRITER, NODE_COUNT, CHANNEL_COUNT = NODE_COUNT - 1 };
enum { SLICE_CELLS = 1 << 16, SMALL_SLICE_ITEMS = 5000, MOST_SLICE_CELLS = 1 << 23 };
enum { WAITING_NUMBERS = 8, LEAST_SLICES = 8, TRICKLE_CELLS = 2048, OVERHEADS = 12 };

/* Followed by the instance's open values. */
typedef struct {
    Extent extent;
    uint64_t periods; /* in a slice */
} Description;

/* Followed by the channel of outputs, and then by the instance that runs slices. */
typedef struct {
    weir_instance core;
    weir_fifo fifos[CHANNEL_COUNT];
    weir_node_status statuses[NODE_COUNT];
    char error[WEIR_ALIGNMENT];
    uint64_t next, numbers[WAITING_NUMBERS];
} Memory;

struct Slicer {
    weir_node nodes[NODE_COUNT]; /* first, so that a node's work can find the rest */
    weir_channel channels[CHANNEL_COUNT];
    weir_graph graph;
    weir_program program;
    const weir_program *whole;
    Description *description;
    bool elsewhere;
    void *memory;
    char no_message[1]; /* a failure's message must lie at the same distance from the nodes in every process */
};

/* Counts are in items. */
typedef struct {
    const Slicer *slicer;
    uint64_t position, end; /* in the input */
    size_t discard, wanted;
    char *out;
} Slice;

/* ---- One slice ---- */

static uint64_t warm_start(const weir_graph *graph, uint64_t period) {
    return period > graph->warm_up ? period - graph->warm_up : 0;
}

/* Routines keep the tables that they have prepared. */
static void rewind_instance(weir_instance *self) {
    weir_start_flow(self, self->graph);
    for (const weir_node *node = self->graph->nodes; node < self->graph->nodes + self->graph->node_count; node++)
        memset(weir_at(self, node->state), 0, node->progress_bytes);
}

/* Past the end it gives only a little at a time, since the filters need only what they peek at. */
static size_t read_slice(void *context, int port, void *cells, size_t items, bool wait) {
    (void)wait;
    Slice *slice = context;
    const size_t width = (size_t)slice->slicer->whole->inputs[port].width;
    items =
        host_min(items, (slice->position < slice->end ? slice->end - slice->position : 0) + TRICKLE_CELLS / width + 1);
    items = extent_read(&slice->slicer->description->extent, slice->position * width, items * width, cells) / width;
    slice->position += items;
    return items;
}

static size_t write_slice(void *context, int port, const void *cells, size_t items) {
    Slice *slice = context;
    const size_t size = host_item_size(&slice->slicer->whole->outputs[port]);
    const size_t dropped = host_min(items, slice->discard), kept = host_min(items - dropped, slice->wanted);
    memcpy(slice->out, (const char *)cells + dropped * size, kept * size);
    slice->out += kept * size;
    slice->discard -= dropped;
    slice->wanted -= kept;
    return dropped + kept;
}

static bool is_slice_whole(void *context) {
    return ((const Slice *)context)->wanted == 0;
}

static bool run_slice(const Slicer *slicer, weir_instance *runner, uint64_t number, void *out) {
    const weir_graph *graph = slicer->whole->graph;
    if (!runner->graph) {
        weir_start(runner, graph);
        memcpy(weir_at(runner, graph->open), slicer->description + 1, graph->open_bytes);
    }
    rewind_instance(runner);
    const uint64_t periods = slicer->description->periods, first = number * periods, start = warm_start(graph, first);
    Slice slice = {slicer,
                   start * graph->period_inputs,
                   (first + periods) * graph->period_inputs,
                   (first - start) * graph->period_outputs,
                   periods * graph->period_outputs,
                   out};
    weir_run(runner, &(weir_io){&slice, read_slice, write_slice, NULL, is_slice_whole, 0, false});
    return slice.wanted == 0;
}

/* ---- The program of three nodes ---- */

static size_t count_up(weir_call *call, void *state, const void *input, void *output, size_t firings) {
    (void)call;
    (void)input;
    for (size_t i = 0; i < firings; i++)
        ((uint64_t *)output)[i] = (*(uint64_t *)state)++;
    return firings;
}

static size_t run_slices(weir_call *call, void *state, const void *input, void *output, size_t firings) {
    (void)state;
    const Slicer *slicer = (const Slicer *)call->self->graph->nodes;
    const size_t bytes = call->node->work.push * slicer->channels[SLICES].cell_bytes;
    for (size_t i = 0; i < firings; i++) {
        if (!run_slice(slicer, weir_aligned(call->block.scratch), ((const uint64_t *)input)[i],
                       (char *)output + i * bytes)) {
            weir_fail(call, slicer->no_message, 0);
            return i;
        }
    }
    return firings;
}

static void describe_graph(Slicer *slicer) {
    const weir_port *port = slicer->whole->outputs;
    const size_t width = (size_t)port->width, cell_bytes = host_cell_size(port->cell);
    const size_t cells = slicer->description->periods * slicer->whole->graph->period_outputs * width;
    slicer->nodes[NUMBERS] = (weir_node){WEIR_FILTER,
                                         WEIR_NONE,
                                         NUMBERS,
                                         .work = {count_up, 0, 0, 1},
                                         .state = offsetof(Memory, next),
                                         .state_bytes = sizeof(uint64_t)};
    slicer->nodes[SLICES] =
        (weir_node){WEIR_FILTER, NUMBERS, SLICES, .work = {run_slices, 1, 1, cells}, .divisible = true};
    slicer->nodes[WRITER] =
        (weir_node){WEIR_WRITER, SLICES, WEIR_NONE, .work = {NULL, width, width, 0}, .speaks = true, .wanted = true};
    slicer->channels[NUMBERS] = (weir_channel){NUMBERS,
                                               SLICES,
                                               offsetof(Memory, numbers),
                                               sizeof(uint64_t),
                                               .limit = WAITING_NUMBERS,
                                               .capacity = WAITING_NUMBERS};
    slicer->channels[SLICES] =
        (weir_channel){SLICES, WRITER, sizeof(Memory), cell_bytes, .limit = cells, .capacity = cells};
    slicer->graph = (weir_graph){slicer->nodes,
                                 slicer->channels,
                                 NULL,
                                 NODE_COUNT,
                                 CHANNEL_COUNT,
                                 .batch = 1,
                                 .frugal = true,
                                 .fifos = offsetof(Memory, fifos),
                                 .statuses = offsetof(Memory, statuses),
                                 .scratch = sizeof(Memory) + cells * cell_bytes,
                                 .error = offsetof(Memory, error),
                                 .error_bytes = WEIR_ALIGNMENT,
                                 .splits = true};
    slicer->program = (weir_program){.name = slicer->whole->name,
                                     .size = WEIR_ALIGNMENT + slicer->graph.scratch + slicer->whole->size,
                                     .run = weir_run,
                                     .graph = &slicer->graph,
                                     .play = weir_play};
}

/* ---- The slicer ---- */

/* A slice's output stays in the cache, unless it must be longer to dwarf the input that its neighbours read too. */
static uint64_t periods_in_slice(const weir_graph *graph, uint64_t cells_out, uint64_t items) {
    const uint64_t least = items > 0 ? OVERHEADS * (graph->warm_up + graph->look_ahead) : 0;
    const uint64_t wanted =
        host_min((items > 0 ? items : SMALL_SLICE_ITEMS) / graph->period_inputs, SLICE_CELLS / cells_out);
    return wanted > least ? wanted : least > 0 ? least : 1;
}

Bytes slicer_describe(weir_instance *self, const Ports *ports, uint64_t *items) {
    const weir_program *program = ports->program;
    const weir_graph *graph = program->graph;
    Description description = {0};
    Bytes bytes = {0};
    if (graph->period_inputs == 0 || !host_source_extent(ports->sources[0], &description.extent))
        return bytes;
    const uint64_t cells_in = graph->period_inputs * (uint64_t)program->inputs->width;
    const uint64_t cells_out = graph->period_outputs * (uint64_t)program->outputs->width;
    description.periods = periods_in_slice(graph, cells_out, *items);
    const uint64_t done = ports->outputs / graph->period_outputs;
    if (description.periods * cells_out > MOST_SLICE_CELLS ||
        (done + LEAST_SLICES * description.periods) * cells_in > description.extent.cells)
        return bytes;
    *items = description.periods * graph->period_inputs;
    bytes_put(&bytes, &description, sizeof description);
    bytes_put(&bytes, weir_at(self, graph->open), graph->open_bytes);
    return bytes;
}

Slicer *slicer_new(const weir_program *program, Bytes description, bool elsewhere) {
    Slicer *slicer = host_allocate(sizeof *slicer);
    slicer->whole = program;
    slicer->description = (Description *)(void *)description.data;
    slicer->elsewhere = elsewhere;
    describe_graph(slicer);
    if (!elsewhere || extent_reopen(&slicer->description->extent))
        return slicer;
    slicer_free(slicer);
    return NULL;
}

void slicer_free(Slicer *slicer) {
    if (!slicer)
        return;
    if (slicer->elsewhere && slicer->description->extent.descriptor >= 0)
        close(slicer->description->extent.descriptor);
    free(slicer->description);
    free(slicer->memory);
    free(slicer);
}

const weir_program *slicer_program(const Slicer *slicer) {
    return &slicer->program;
}

weir_instance *slicer_take_over(Slicer *slicer, Ports *ports) {
    const uint64_t outputs = slicer->description->periods * slicer->whole->graph->period_outputs;
    slicer->memory = host_allocate(slicer->program.size);
    Memory *memory = weir_aligned(slicer->memory);
    weir_start(&memory->core, &slicer->graph);
    memory->next = ports->outputs / outputs;
    ports->repeats = ports->outputs % outputs;
    return &memory->core;
}

void slicer_hand_back(const Slicer *slicer, weir_instance *self, Ports *ports) {
    const weir_graph *graph = slicer->whole->graph;
    uint64_t start = warm_start(graph, ports->outputs / graph->period_outputs);
    start -= start % (uint64_t)slicer->description->extent.channels;
    rewind_instance(self);
    self->outputs = start * graph->period_outputs;
    ports->repeats = ports->outputs - self->outputs;
    ports->inputs = start * graph->period_inputs;
    host_source_seek(ports->sources[0], ports->inputs);
}
