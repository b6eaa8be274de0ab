/* instances.c: run a program once, or once for each channel of its input.
 *
 * In the second case the instances take turns at one block of frames. Each is told that the input ends with the block,
 * so it gives all that it can and returns; their outputs are then interleaved, and the next block is read. Threads
 * share the instances out if their turns are slow. */
#include "host/instances.h"

#include "graph.h"
#include "host/signals.h"
#include "parallel/team.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Instances *owner;
    void *memory, *instance;
    size_t position;  /* in the block */
    uint8_t *outputs; /* that await those of the other lanes */
    size_t count, capacity;
    const char *error;
    double seconds; /* that its last turn took */
} Lane;

/* For a block, and for each of its samples: what it takes to be worth moving them between cores. */
static const double slow_block_seconds = 100e-6, slow_sample_seconds = 2e-9;

struct Instances {
    Ports *ports;
    weir_io io;
    size_t frames; /* in the block */
    uint8_t *interleaved;
    size_t capacity; /* of `interleaved`, in frames */
    Team *team;
    bool shared;  /* the team has this block */
    bool is_last; /* no block follows it */
    int count;
    Lane lanes[];
};

Instances *host_instances_new(Ports *ports, const double *parameters) {
    const weir_program *program = ports->program;
    int count = program->input_count ? ports->sources[0]->lanes : 1;
    Instances *instances = host_allocate(sizeof *instances + (size_t)count * sizeof(Lane));
    instances->ports = ports;
    instances->count = count;
    for (int i = 0; i < count; i++) {
        Lane *lane = &instances->lanes[i];
        lane->owner = instances;
        lane->memory = calloc(1, program->size);
        if (!lane->memory) {
            host_error("out of memory: %s needs %zu bytes of state", program->name, program->size);
            host_instances_free(instances);
            return NULL;
        }
        lane->instance = program->init(program, lane->memory, parameters);
    }
    return instances;
}

void host_instances_free(Instances *instances) {
    for (int i = 0; i < instances->count; i++) {
        free(instances->lanes[i].memory);
        free(instances->lanes[i].outputs);
    }
    team_free(instances->team);
    free(instances->interleaved);
    free(instances);
}

static size_t on_read(void *context, int port, void *cells, size_t items, bool wait) {
    (void)wait;
    Lane *lane = context;
    const Instances *owner = lane->owner;
    items = host_min(items, owner->frames - lane->position);
    host_source_copy_lane(owner->ports->sources[port], (int)(lane - owner->lanes), lane->position, items, cells);
    lane->position += items;
    return items;
}

static size_t on_write(void *context, int port, const void *cells, size_t items) {
    Lane *lane = context;
    const weir_io *io = &lane->owner->io;
    if (port)
        return io->write(io->context, port, cells, items);
    size_t size = host_item_size(lane->owner->ports->program->outputs);
    if (lane->count + items >= lane->capacity) {
        lane->capacity = 2 * (lane->count + items) + 1;
        lane->outputs = host_resize(lane->outputs, lane->capacity * size);
    }
    memcpy(lane->outputs + lane->count * size, cells, items * size);
    lane->count += items;
    return items;
}

static bool on_print(void *context, const weir_part *parts, int count, bool newline) {
    const weir_io *io = &((Lane *)context)->owner->io;
    return io->print(io->context, parts, count, newline);
}

static bool on_interrupted(void *context) {
    const Instances *owner = ((Lane *)context)->owner;
    return owner->shared ? host_interrupted() : owner->io.interrupted(owner->io.context);
}

/* Writes the frames to which every lane has given its item. */
static void write_frames(Instances *instances) {
    size_t frames = SIZE_MAX, lanes = (size_t)instances->count;
    for (size_t i = 0; i < lanes; i++)
        frames = host_min(frames, instances->lanes[i].count);
    if (!frames)
        return;
    size_t size = host_item_size(instances->ports->program->outputs);
    if (frames > instances->capacity) {
        instances->capacity = 2 * frames;
        instances->interleaved = host_resize(instances->interleaved, instances->capacity * lanes * size);
    }
    for (size_t i = 0; i < lanes; i++) {
        Lane *lane = &instances->lanes[i];
        host_copy_strided(instances->interleaved + i * size, lanes * size, lane->outputs, size, size, frames);
        lane->count -= frames;
        memmove(lane->outputs, lane->outputs + frames * size, lane->count * size);
    }
    instances->io.write(instances->io.context, 0, instances->interleaved, frames * lanes);
}

static void run_lane(void *context, int number) {
    Instances *instances = context;
    const weir_program *program = instances->ports->program;
    Lane *lane = &instances->lanes[number];
    const weir_io io = {lane, on_read, on_write, on_print, on_interrupted, 0, !instances->is_last};
    const double start = host_seconds();
    lane->position = 0;
    lane->error = program->run(lane->instance, &io) == WEIR_FAILED ? program->error(lane->instance) : NULL;
    lane->seconds = host_seconds() - start;
}

static bool should_share(const Instances *instances, const Parallelism *parallelism) {
    const weir_program *program = instances->ports->program;
    double seconds = 0;
    for (int i = 0; i < instances->count; i++)
        seconds += instances->lanes[i].seconds;
    const double least = slow_block_seconds + slow_sample_seconds * (double)instances->frames * instances->count;
    return parallelism->threads > 1 && program->graph->splits && !program->prints && program->output_count == 1 &&
           (parallelism->eager || seconds > least);
}

static void run_lanes(Instances *instances, Parallelism *parallelism) {
    instances->shared = should_share(instances, parallelism);
    if (!instances->shared) {
        for (int i = 0; i < instances->count; i++)
            run_lane(instances, i);
        return;
    }
    if (!instances->team) {
        parallelism->parts = (int)host_min((size_t)parallelism->threads, (size_t)instances->count);
        instances->team = team_new(parallelism->parts);
    }
    team_run(instances->team, run_lane, instances, instances->count);
    instances->io.interrupted(instances->io.context);
}

/* If several lanes fail, the error is that of the one that got least far. */
static const char *run_block(Instances *instances, Parallelism *parallelism) {
    run_lanes(instances, parallelism);
    const Lane *failed = NULL;
    for (const Lane *lane = instances->lanes; lane < instances->lanes + instances->count; lane++)
        if (lane->error && (!failed || lane->count < failed->count))
            failed = lane;
    write_frames(instances);
    return failed ? failed->error : NULL;
}

static const char *run_whole(const Instances *instances, Parallelism *parallelism) {
    const weir_program *program = instances->ports->program;
    void *instance = instances->lanes[0].instance;
    return parallel_run(instances->ports, instance, &instances->io, parallelism) == WEIR_FAILED
               ? program->error(instance)
               : NULL;
}

const char *host_instances_run(Instances *instances, Parallelism *parallelism) {
    instances->io = host_ports_connect(instances->ports);
    if (instances->ports->stopped)
        return NULL;
    if (instances->count == 1)
        return run_whole(instances, parallelism);
    /* The first block is empty, for what the program gives before any input; and so is the last, for what it keeps. */
    const char *error = run_block(instances, parallelism);
    while (!error && !instances->is_last) {
        instances->frames = host_ports_next_block(instances->ports);
        instances->is_last = instances->frames == 0;
        error = run_block(instances, parallelism);
    }
    return error;
}
