/* record.c: a `weir_io` that reads feeds and writes samples. */
#include "check/record.h"

#include "check/spool.h"

#include <time.h>

enum { PATIENCE_SECONDS = 5 };

typedef struct {
    const weir_program *program;
    const GPtrArray *feeds;
    uint64_t *items_read; /* one an input port */
    Track **port_tracks;  /* one an output port */
    Track *printed;
    Recording *recording;
    uint64_t limit;
    uint64_t outputs_seen; /* at `last_progress` */
    clock_t last_progress;
} Recorder;

static size_t read_items(void *context, int port, void *cells, size_t items, G_GNUC_UNUSED bool wait) {
    Recorder *recorder = context;
    weir_cell type = recorder->program->inputs[port].cell;
    items = feed_read(g_ptr_array_index(recorder->feeds, port), recorder->items_read[port], items, type, cells);
    recorder->items_read[port] += items;
    return items;
}

static void add_sample(Track *track, SampleKind kind, double value) {
    Sample sample = {value, kind};
    fwrite_unlocked(&sample, sizeof sample, 1, track->samples);
}

static void count_output(Recorder *recorder, Track *track) {
    track->outputs++;
    recorder->recording->outputs++;
}

static bool has_room(const Recorder *recorder) {
    return recorder->recording->outputs < recorder->limit;
}

static void end_print(Track *track, guint text_hash, bool newline) {
    add_sample(track, SAMPLE_TEXT, 2.0 * text_hash + newline);
}

static bool port_prints(const weir_port *port) {
    return port->role == WEIR_PORT_PRINT || port->role == WEIR_PORT_PRINTLN;
}

static size_t write_items(void *context, int index, const void *cells, size_t items) {
    Recorder *recorder = context;
    const weir_port *port = &recorder->program->outputs[index];
    Track *track = recorder->port_tracks[index];
    size_t taken = 0;
    for (; taken < items && has_room(recorder); taken++) {
        for (int i = 0; i < port->width; i++)
            add_sample(track, port->cell == WEIR_INT ? SAMPLE_INT : SAMPLE_FLOAT,
                       cell_load(port->cell, cells, taken * port->width + i));
        if (port_prints(port))
            end_print(track, 0, port->role == WEIR_PORT_PRINTLN);
        count_output(recorder, track);
    }
    return taken;
}

static bool print_parts(void *context, const weir_part *parts, int count, bool newline) {
    Recorder *recorder = context;
    if (!has_room(recorder))
        return false;
    guint text_hash = 0;
    for (int i = 0; i < count; i++) {
        bool is_float = parts[i].kind == WEIR_PART_FLOAT || parts[i].kind == WEIR_PART_DOUBLE;
        if (parts[i].kind != WEIR_PART_TEXT)
            add_sample(recorder->printed, is_float ? SAMPLE_FLOAT : SAMPLE_INT, parts[i].number);
        else
            for (const char *at = parts[i].text; *at; at++)
                text_hash = text_hash * 33 + (guchar)*at;
    }
    end_print(recorder->printed, text_hash, newline);
    count_output(recorder, recorder->printed);
    return has_room(recorder);
}

/* Noise never ends, and a generator may print a few lines and then nothing for ever. */
static bool should_stop(void *context) {
    Recorder *recorder = context;
    clock_t now = clock();
    if (recorder->outputs_seen != recorder->recording->outputs) {
        recorder->outputs_seen = recorder->recording->outputs;
        recorder->last_progress = now;
    }
    return !has_room(recorder) || now - recorder->last_progress > PATIENCE_SECONDS * CLOCKS_PER_SEC;
}

static Track *add_track(Arena *arena, Diags *diags, Recording *recording, const char *name) {
    Track *track = CLONE(arena, Track, (&(Track){name, spool_new(arena, diags), 0}));
    g_ptr_array_add(recording->tracks, track);
    return track->samples ? track : NULL;
}

/* One version may print by calls where another has a port that prints, so all printing shares a track. */
static bool add_tracks(Arena *arena, Diags *diags, Recorder *recorder) {
    recorder->printed = add_track(arena, diags, recorder->recording, "printed");
    bool added = recorder->printed != NULL;
    for (int i = 0; i < recorder->program->output_count && added; i++) {
        const weir_port *port = &recorder->program->outputs[i];
        const char *name = port->role == WEIR_PORT_FILE ? port->path : "output";
        recorder->port_tracks[i] =
            port_prints(port) ? recorder->printed : add_track(arena, diags, recorder->recording, name);
        added = recorder->port_tracks[i] != NULL;
    }
    return added;
}

static bool run(Arena *arena, Diags *diags, Recorder *recorder) {
    const weir_program *program = recorder->program;
    g_autofree void *memory = g_try_malloc0(MAX(program->size, 1));
    if (!memory) {
        diag_error(diags, (Loc){0}, "not enough memory for the program's %zu bytes of state", program->size);
        return false;
    }
    void *instance = program->init(program, memory, NULL);
    recorder->last_progress = clock();
    weir_status status = program->run(
        instance, &(weir_io){recorder, read_items, write_items, print_parts, should_stop, recorder->limit, false});
    Recording *recording = recorder->recording;
    if (!has_room(recorder)) {
        recording->ending = END_LIMIT;
    } else if (status == WEIR_FAILED) {
        recording->ending = END_FAILED;
        recording->error = arena_printf(arena, "%s", program->error(instance));
    } else {
        recording->ending = status == WEIR_DRAINED ? END_DRAINED : END_SILENT;
    }
    return true;
}

Recording *record_program(Arena *arena, Diags *diags, const weir_program *program, const GPtrArray *feeds,
                          uint64_t limit) {
    Recording *recording = NEW(arena, Recording);
    recording->tracks = arena_list(arena);
    Recorder recorder = {.program = program, .feeds = feeds, .recording = recording, .limit = limit};
    recorder.items_read = NEW_ARRAY(arena, uint64_t, program->input_count);
    recorder.port_tracks = NEW_ARRAY(arena, Track *, program->output_count);
    if (!add_tracks(arena, diags, &recorder) || !run(arena, diags, &recorder))
        return NULL;
    EACH_IN(Track, track, recording->tracks)
        if (!spool_rewind(diags, track->samples))
            return NULL;
    return recording;
}
