/* table.c: writes the words that runtime/tile.h goes through. */
#include "mesh/table.h"

#include "base/integers.h"
#include "code/code.h"
#include "mesh/copies.h"
#include "plan/steps.h"
#include "tile_steps.h"

enum { ALIGNMENT = 16 };

typedef struct {
    const Round *round;
    int part;
    const TileProgram *program; /* NULL if only the cost is wanted */
    StepTable steps;
    GByteArray *memory; /* with a program */
    uint32_t end;       /* of what has been laid out */
    GHashTable *places; /* Actor to Places */
} Writer;

typedef struct {
    uint32_t state, start;
} Places;

static void pad_memory(GByteArray *memory, uint32_t size) {
    const guint old = memory->len;
    memset(g_byte_array_set_size(memory, size)->data + old, 0, size - old);
}

/* Returns their address. */
static uint32_t add_bytes(Writer *writer, const void *bytes, size_t count) {
    const uint32_t address = (uint32_t)round_up(writer->end, count % sizeof(double) ? CELL_WORD_BYTES : sizeof(double));
    writer->end = address + (uint32_t)count;
    if (writer->memory) {
        pad_memory(writer->memory, address);
        g_byte_array_append(writer->memory, bytes, (guint)count);
    }
    return address;
}

static TileEntry entry_of(const Writer *writer, const Actor *actor) {
    return writer->program ? writer->program->entries[actor->node->index] : (TileEntry){0};
}

static uint32_t add_start(Writer *writer, const Actor *actor) {
    const Channel *output = node_output(actor->node);
    const Phase *prework = node_kernel(actor->node)->prework;
    const bool is_loaded = output && !cells_are_zeros(output->cells, output->cell_count);
    if (!prework && !is_loaded)
        return 0;
    g_autoptr(GByteArray) cells = g_byte_array_new();
    if (is_loaded)
        append_cells(cells, output->type.cell, output->cells, output->cell_count);
    const uint32_t loaded_bytes = cells->len;
    if (prework && output)
        append_cells(cells, output->type.cell, NULL, prework->push);
    weir_start start = {add_bytes(writer, cells->data, cells->len), cells->len / CELL_WORD_BYTES, 0, 0, 0, 0};
    if (prework) {
        start.function = entry_of(writer, actor).prework;
        start.early = (int32_t)-actor->prework_firing;
        start.input =
            (int32_t)(-prework->pop - actor->prework_firing * actor->pop) * actor->input_words * CELL_WORD_BYTES;
        start.output = start.words + loaded_bytes;
    }
    return add_bytes(writer, &start, sizeof start);
}

/* The pieces of one actor in a part share these. */
static const Places *places_of(Writer *writer, const Actor *actor) {
    Places *places = g_hash_table_lookup(writer->places, actor);
    if (!places) {
        places = g_new(Places, 1);
        places->state = add_bytes(writer, actor->state->data, actor->state->len);
        places->start = add_start(writer, actor);
        g_hash_table_insert(writer->places, (void *)actor, places);
    }
    return places;
}

static void announce(Writer *writer, bool is_end) {
    const uint32_t step[] = {WEIR_ANNOUNCE, is_end};
    table_add(&writer->steps, step, sizeof step);
    writer->steps.cycles += ANNOUNCE_CYCLES - STEP_CYCLES;
}

static void add_piece(Writer *writer, const Piece *piece) {
    const Actor *actor = piece->actor;
    const Places *places = places_of(writer, actor);
    const TileEntry entry = entry_of(writer, actor);
    const uint32_t cell_bytes = (uint32_t)actor->input_words * CELL_WORD_BYTES, base = writer->steps.base;
    const weir_fire_step step = {WEIR_FIRE,
                                 entry.work,
                                 entry.number,
                                 places->state,
                                 base + piece->input + (uint32_t)actor->back * cell_bytes,
                                 base + piece->output,
                                 (uint32_t)piece->count,
                                 (int32_t)MAX(-piece_first(writer->round, piece), 0),
                                 (uint32_t)round_firings(writer->round, actor),
                                 (uint32_t)actor->pop * cell_bytes,
                                 (uint32_t)(actor->push * actor->output_words),
                                 places->start};
    const bool is_timed = writer->program && writer->program->is_timed;
    table_add_copies(&writer->steps, WEIR_MOVE, piece->saves, false);
    table_add_copies(&writer->steps, WEIR_MOVE, piece->gathers, true);
    if (is_timed)
        announce(writer, false);
    table_add(&writer->steps, &step, sizeof step);
    writer->steps.cycles += FIRE_CYCLES - STEP_CYCLES + (double)piece->count * actor->cycles;
    if (is_timed || actor_is_watched(actor))
        announce(writer, true);
}

static void add_duty(Writer *writer, const Duty *duty, int network) {
    table_add_copies(&writer->steps, (uint32_t)((duty->puts ? WEIR_PUT : WEIR_GET) + network), duty->copies, false);
}

static int by_transfer(const void *transfer, const void *duty) {
    return *(const int *)transfer - ((const Duty *)duty)->transfer;
}

static void add_duties(Writer *writer, const Layout *layout) {
    const GArray *duties = writer->round->duties[writer->part];
    for (guint i = 0; !layout && i < duties->len; i++)
        add_duty(writer, &g_array_index(duties, Duty, i), 0);
    for (guint i = 0; layout && duties->len && i < writer->round->traffic.transfers->len; i++) {
        const Duty *duty = bsearch(&layout->order[i], duties->data, duties->len, sizeof(Duty), by_transfer);
        if (duty)
            add_duty(writer, duty, layout->networks[duty->transfer]);
    }
}

/* The last word is the address of the steps. */
static void write_table(Writer *writer, const Layout *layout) {
    const Part *part = &writer->round->parts[writer->part];
    g_autoptr(GArray) words = writer->steps.words = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GHashTable) places = writer->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    writer->end = writer->steps.base + part->buffer_bytes;
    table_add_copies(&writer->steps, WEIR_MOVE, part->saves, false);
    add_duties(writer, layout);
    EACH_IN(Piece, piece, part->pieces)
        add_piece(writer, piece);
    table_add(&writer->steps, &(uint32_t){WEIR_AGAIN}, sizeof(uint32_t));
    const uint32_t first = add_bytes(writer, words->data, words->len * sizeof(uint32_t));
    writer->end = (uint32_t)(round_up(writer->end + (int64_t)sizeof first, ALIGNMENT) - (int64_t)sizeof first);
    add_bytes(writer, &first, sizeof first);
}

TableCost table_cost(const Round *round, int part) {
    Writer writer = {.round = round, .part = part};
    write_table(&writer, NULL);
    return (TableCost){writer.end, writer.steps.cycles};
}

static double copy_cycles(uint32_t kind, const GArray *copies) {
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    StepTable table = {words, 0, 0};
    table_add_copies(&table, kind, copies, kind == WEIR_MOVE);
    return table.cycles;
}

static double words_of(const Piece *piece) {
    return (double)(piece->count * actor_item_words(piece->actor));
}

/* A part is held for the whole of a transfer that goes round several, a few words at a time. */
static double duty_excess(const Round *round, const Duty *duty) {
    const GArray *bursts = g_array_index(round->traffic.transfers, Transfer, duty->transfer).bursts;
    double words = 0;
    for (guint i = 0; i < bursts->len; i++)
        words += (double)g_array_index(bursts, Burst, i).words;
    return MAX(copy_cycles(duty->puts ? WEIR_PUT : WEIR_GET, duty->copies), words) - duty->copies->len * WORD_CYCLES;
}

const double *table_handling(Arena *arena, const Round *round) {
    double *handling = NEW_ARRAY(arena, double, round->cast->actors->len);
    for (int part = 0; part < round->part_count; part++) {
        double excess = 0, words = 1;
        for (guint i = 0; i < round->duties[part]->len; i++)
            excess += duty_excess(round, &g_array_index(round->duties[part], Duty, i));
        EACH_IN(Piece, piece, round->parts[part].pieces)
            words += words_of(piece);
        EACH_IN(Piece, piece, round->parts[part].pieces)
            handling[piece->actor->index] +=
                (copy_cycles(WEIR_MOVE, piece->gathers) + excess * words_of(piece) / words) / (double)round->repeats;
    }
    return handling;
}

uint32_t image_static_bytes(const Image *image) {
    uint32_t end;
    memcpy(&end, image->contents->bytes + HEAP_START_ADDRESS, sizeof end);
    return end;
}

Contents *table_contents(Arena *arena, const Round *round, const Layout *layout, int part, const TileProgram *program) {
    const Image *image = program->image;
    Writer writer = {round, part, program, .steps = {.base = image_static_bytes(image)}};
    writer.memory = arena_adopt(arena, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
    g_byte_array_append(writer.memory, image->contents->bytes, image->contents->size);
    write_table(&writer, layout);
    const uint32_t stack = (uint32_t)image->machine->memories->bytes;
    memcpy(writer.memory->data + HEAP_START_ADDRESS, &writer.end, sizeof writer.end);
    memcpy(writer.memory->data + STACK_POINTER_ADDRESS, &stack, sizeof stack);
    Contents *contents = arena_copy(arena, image->contents, sizeof(Contents) * (size_t)image->machine->memory_count);
    *contents = (Contents){writer.memory->data, writer.end};
    return contents;
}
