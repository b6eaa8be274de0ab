/* mesh_run.c: loads a Verilated mesh, serves its streams, and compares what they give with the simulator's words. */
#include "rtl/mesh_run.h"

#include "sim/service.h"

#include <inttypes.h>

enum { WORD = 4, LOAD_INSTRUCTIONS = 0, LOAD_FIRST_MEMORY = 1 };

typedef struct {
    uint64_t cycle;
    uint32_t word;
} TimedWord;

typedef struct {
    GArray *words; /* TimedWord */
    guint taken;
} Backlog;

typedef struct {
    const char *name;
    weir_mesh_streams *pins;
    int index; /* among those */
    uint64_t lead;
    Backlog simulated; /* what the simulator has taken or given, and the Verilog has not */
    Backlog verilated; /* what only the Verilog has given */
    bool was_refused;  /* by the host, so that the simulator will give its last word again */
} Stream;

struct MeshRun {
    Arena *arena;
    const weir_mesh_model *model;
    void *instance;
    weir_mesh_pins pins;
    MeshHost host;
    int tiles;
    GPtrArray *sources, *sinks; /* Stream: those of the tiles, and then those at the edges */
    uint64_t cycles, compared;
    uint64_t last_call, end; /* the cycle of the simulator's last word, and the one after its latest */
    const char *difference;
};

static const TimedWord *backlog_first(const Backlog *backlog) {
    return backlog->taken < backlog->words->len ? &g_array_index(backlog->words, TimedWord, backlog->taken) : NULL;
}

static void backlog_add(const Backlog *backlog, uint64_t cycle, uint32_t word) {
    g_array_append_vals(backlog->words, &(TimedWord){cycle, word}, 1);
}

static void backlog_drop(Backlog *backlog) {
    if (2 * ++backlog->taken < backlog->words->len)
        return;
    g_array_remove_range(backlog->words, 0, backlog->taken);
    backlog->taken = 0;
}

/* ---- Loading ---- */

static void give_clock(MeshRun *run) {
    run->model->clock(run->instance, &run->pins);
}

/* Each entry of the memory is `size` bytes. */
static void load_entries(MeshRun *run, int target, const uint8_t *bytes, uint32_t size, uint32_t count) {
    run->pins.load_target = (uint8_t)target;
    for (uint32_t address = 0; address < count; address++) {
        for (uint32_t at = 0; at < size; at += WORD) {
            run->pins.load_address = address;
            run->pins.load_data = load_bytes(bytes + (size_t)address * size + at, MIN(size - at, WORD));
            give_clock(run);
        }
    }
}

static void load_tile(MeshRun *run, const TileHardware *hardware, const TileImage *tile) {
    for (int network = 0; network < MESH_NETWORKS; network++) {
        const SwitchShape *shape = &hardware->switches[network];
        const GArray *steps = tile->switches[network];
        load_entries(run, LOAD_FIRST_SWITCH + network, switch_encode(run->arena, shape, steps),
                     (uint32_t)switch_step_bytes(shape), steps->len);
    }
    if (!tile->image)
        return;
    const Image *image = mesh_tile_image(run->arena, tile);
    if (!hardware->core->rom)
        load_entries(run, LOAD_INSTRUCTIONS, image->words, (uint32_t)encoding_bytes(image->encoding),
                     image->instruction_count);
    for (int i = 0; i < image->machine->memory_count; i++)
        load_entries(run, LOAD_FIRST_MEMORY + i, image->contents[i].bytes, WORD,
                     (image->contents[i].size + WORD - 1) / WORD);
}

static void load_and_start(MeshRun *run, const MeshHardware *hardware, const MeshImage *image) {
    run->pins.reset = true;
    give_clock(run);
    run->pins.load_write = true;
    for (int tile = 0; tile < run->tiles; tile++) {
        run->pins.load_tile = (uint8_t)tile;
        run->pins.runs |= (uint64_t)(image->tiles[tile].image != NULL) << tile;
        load_tile(run, &hardware->tiles[tile], &image->tiles[tile]);
    }
    run->pins.load_write = run->pins.reset = false;
    while (!run->pins.ticking)
        give_clock(run);
}

static void add_stream(const MeshRun *run, GPtrArray *streams, Stream stream) {
    stream.simulated.words = arena_array(run->arena, sizeof(TimedWord));
    stream.verilated.words = arena_array(run->arena, sizeof(TimedWord));
    g_ptr_array_add(streams, CLONE(run->arena, Stream, &stream));
}

static void add_edge_streams(const MeshRun *run, GPtrArray *streams, weir_mesh_streams *pins, const GArray *ports,
                             const GArray *built) {
    for (guint i = 0; i < ports->len; i++) {
        const EdgePort *port = &g_array_index(ports, EdgePort, i);
        add_stream(run, streams,
                   (Stream){arena_printf(run->arena, "port %u", i), pins,
                            edge_port_at(built, port->tile, port->network, port->side), .lead = port->lead});
    }
}

MeshRun *mesh_run_new(Arena *arena, const weir_mesh_model *model, const MeshHardware *hardware, const MeshImage *image,
                      MeshHost host) {
    MeshRun *run = NEW(arena, MeshRun);
    *run = (MeshRun){arena,
                     model,
                     arena_adopt(arena, model->create(), model->destroy),
                     .host = host,
                     .tiles = mesh_tiles(image->mesh),
                     .sources = arena_list(arena),
                     .sinks = arena_list(arena)};
    for (int tile = 0; tile < run->tiles; tile++) {
        const char *name = arena_printf(arena, "tile (%d, %d)", tile % image->mesh->width, tile / image->mesh->width);
        add_stream(run, run->sources, (Stream){name, &run->pins.receive, .index = tile});
        add_stream(run, run->sinks, (Stream){name, &run->pins.send, .index = tile});
    }
    add_edge_streams(run, run->sources, &run->pins.in, image->inputs, hardware->inputs);
    add_edge_streams(run, run->sinks, &run->pins.out, image->outputs, hardware->outputs);
    load_and_start(run, hardware, image);
    EACH_IN(Stream, sink, run->sinks)
        sink->pins->ready |= (uint64_t)1 << sink->index;
    return run;
}

/* ---- Cycles ---- */

static bool is_asked(const Stream *source) {
    return source->pins->ready >> source->index & 1;
}

static bool has_word(const Stream *source) {
    return source->lead || backlog_first(&source->simulated);
}

static void feed(Stream *source) {
    if (!is_asked(source) || !has_word(source))
        return;
    source->pins->valid |= (uint64_t)1 << source->index;
    source->pins->data[source->index] = source->lead ? 0 : backlog_first(&source->simulated)->word;
    if (source->lead)
        source->lead--;
    else
        backlog_drop(&source->simulated);
}

static void collect(Stream *sink, uint64_t cycle) {
    if (!(sink->pins->valid >> sink->index & 1))
        return;
    if (sink->lead)
        sink->lead--;
    else
        backlog_add(&sink->verilated, cycle, sink->pins->data[sink->index]);
}

static bool lacks_a_word(const MeshRun *run) {
    EACH_IN(Stream, source, run->sources)
        if (is_asked(source) && !has_word(source))
            return true;
    return false;
}

static void run_cycle(MeshRun *run) {
    run->pins.in.valid = run->pins.receive.valid = 0;
    EACH_IN(Stream, source, run->sources)
        feed(source);
    EACH_IN(Stream, sink, run->sinks)
        collect(sink, run->cycles);
    give_clock(run);
    run->cycles++;
}

/* ---- Comparing ---- */

static const char *deed(Arena *arena, const TimedWord *given) {
    return given ? arena_printf(arena, "0x%08x in cycle %" PRIu64, given->word, given->cycle) : "no word by then";
}

/* The simulator has given all its words of the cycles before `settled`. */
static void compare(MeshRun *run, Stream *sink, uint64_t settled) {
    while (!run->difference) {
        const TimedWord *found = backlog_first(&sink->verilated), *wanted = backlog_first(&sink->simulated);
        if (found && wanted && found->word == wanted->word && found->cycle == wanted->cycle) {
            backlog_drop(&sink->verilated);
            backlog_drop(&sink->simulated);
            run->compared++;
        } else if (wanted ? found || wanted->cycle < run->cycles : found && found->cycle < settled) {
            run->difference = arena_printf(run->arena, "%s gives %s in the Verilog, and %s in the simulator",
                                           sink->name, deed(run->arena, found), deed(run->arena, wanted));
        } else {
            return;
        }
    }
}

bool mesh_run_finish(MeshRun *run, Diags *diags) {
    while (!run->difference && run->cycles < run->end)
        run_cycle(run);
    EACH_IN(Stream, sink, run->sinks)
        compare(run, sink, run->last_call);
    if (run->difference)
        diag_error(diags, (Loc){0}, "the Verilog and the simulator disagree: %s", run->difference);
    return !run->difference;
}

uint64_t mesh_run_compared(const MeshRun *run) {
    return run->compared;
}

/* ---- The simulator's calls ---- */

typedef SimPortAnswer Take(void *context, int number, uint32_t *word);
typedef SimPortAnswer Give(void *context, int number, uint32_t word, uint64_t cycle);

static SimPortAnswer take(const MeshRun *run, const Stream *source, Take *from_host, int number, uint32_t *word) {
    const SimPortAnswer answer = from_host(run->host.context, number, word);
    if (answer == SIM_PORT_DONE)
        backlog_add(&source->simulated, 0, *word);
    return answer;
}

static SimPortAnswer give(MeshRun *run, Stream *sink, Give *to_host, int number, TimedWord given) {
    if (!sink->was_refused)
        backlog_add(&sink->simulated, given.cycle, given.word);
    run->last_call = given.cycle;
    run->end = MAX(run->end, given.cycle + 1);
    while (run->cycles < run->end && !lacks_a_word(run))
        run_cycle(run);
    compare(run, sink, 0);
    const SimPortAnswer answer =
        run->difference ? SIM_PORT_ENDED : to_host(run->host.context, number, given.word, given.cycle);
    sink->was_refused = answer == SIM_PORT_NOT_YET;
    return answer;
}

static SimPortAnswer read_port(void *context, int port, uint32_t *word) {
    const MeshRun *run = context;
    return take(run, run->sources->pdata[run->tiles + port], run->host.read, port, word);
}

static SimPortAnswer write_port(void *context, int port, uint32_t word, uint64_t cycle) {
    MeshRun *run = context;
    return give(run, run->sinks->pdata[run->tiles + port], run->host.write, port, (TimedWord){cycle, word});
}

static SimPortAnswer receive_for_tile(void *context, int tile, uint32_t *word) {
    const MeshRun *run = context;
    return take(run, run->sources->pdata[tile], run->host.receive, tile, word);
}

static SimPortAnswer send_for_tile(void *context, int tile, uint32_t word, uint64_t cycle) {
    MeshRun *run = context;
    return give(run, run->sinks->pdata[tile], run->host.send, tile, (TimedWord){cycle, word});
}

MeshHost mesh_run_host(MeshRun *run) {
    return (MeshHost){read_port, write_port, receive_for_tile, send_for_tile, run};
}
