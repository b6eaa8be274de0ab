/* outlet.c: two tallies close in on the outputs, one from what is known to have happened, and one from known ends. */
#include "driver/outlet.h"

#include "driver/speech.h"
#include "mesh/sayings.h"
#include "mesh/tally.h"
#include "plan/steps.h"

typedef struct {
    int64_t step;
    const InitPrint *print;
} HeldPrint;

/* A writer, or a filter that prints or may fail. */
typedef struct {
    const Actor *actor;
    GArray *words;     /* uint32_t: of items or prints that wait */
    GArray *prints;    /* HeldPrint */
    int64_t released;  /* a writer's items */
    const char *error; /* of its first firing that failed */
} Witness;

typedef struct {
    Listener listener;
    GPtrArray *pieces; /* Piece: those that are watched */
    guint place;
    bool in_prework;
} TileWatch;

struct Outlet {
    Arena *arena;
    const Round *round;
    const weir_io *io;
    Tally sure, final;
    GPtrArray *witnesses; /* Witness, last first */
    Witness **of_node;
    TileWatch *tiles;
    int64_t *rounds_done; /* by piece */
    const Witness *pacer; /* an output, by which rounds are counted */
    int64_t most_rounds;
    uint64_t given, waiting;
    bool has_end, is_over;
    Ending ending;
};

static void add_witness(Outlet *outlet, const Actor *actor) {
    Arena *arena = outlet->arena;
    const Witness witness = {actor, arena_array(arena, sizeof(uint32_t)), arena_array(arena, sizeof(HeldPrint)), 0,
                             NULL};
    g_ptr_array_add(outlet->witnesses, outlet->of_node[actor->node->index] = CLONE(arena, Witness, &witness));
    if (!outlet->pacer && node_speaks(actor->node))
        outlet->pacer = outlet->of_node[actor->node->index];
}

Outlet *outlet_new(Arena *arena, const Spread *spread, int64_t most_rounds) {
    const Round *round = spread->mapping.round;
    const Graph *graph = spread->cast->plan->graph;
    Outlet *outlet = CLONE(arena, Outlet,
                           &((Outlet){arena, round, .sure = tally_new(arena, graph), .final = tally_new(arena, graph),
                                      .witnesses = arena_list(arena), .most_rounds = most_rounds}));
    outlet->of_node = NEW_ARRAY(arena, Witness *, graph->nodes->len);
    outlet->tiles = NEW_ARRAY(arena, TileWatch, MAX_TILES);
    outlet->rounds_done = NEW_ARRAY(arena, int64_t, round->pieces->len);
    for (guint i = spread->cast->actors->len; i-- > 0;) {
        const Actor *actor = spread->cast->actors->pdata[i];
        if (actor->node->kind == NODE_READER)
            outlet->sure.stops[actor->node->index] = 0;
        else if (actor_is_port(actor) || actor_is_watched(actor))
            add_witness(outlet, actor);
    }
    for (int part = 0; part < round->part_count; part++) {
        const int tile = spread->mapping.layout->tiles[part];
        outlet->tiles[tile] = (TileWatch){listener_new(arena, spread->sources[tile]), arena_list(arena), 0, false};
        EACH_IN(Piece, piece, round->parts[part].pieces) {
            if (actor_is_watched(piece->actor))
                g_ptr_array_add(outlet->tiles[tile].pieces, piece);
        }
    }
    return outlet;
}

static void count_outputs(Outlet *outlet, uint64_t count, bool wants_more) {
    outlet->given += count;
    if (!wants_more || (count > 0 && outlet->given == outlet->io->limit)) {
        outlet->is_over = true;
        outlet->ending = (Ending){WEIR_STOPPED, NULL};
    }
}

void outlet_connect(Outlet *outlet, const weir_io *io) {
    const GArray *remarks = outlet->io ? NULL : outlet->round->cast->plan->program->init_prints;
    outlet->io = io;
    for (guint i = 0; remarks && i < remarks->len && !outlet->is_over; i++)
        count_outputs(outlet, 1, pass_print(io, &g_array_index(remarks, InitPrint, i), NULL));
}

/* ---- Progress ---- */

static int64_t next_firing(const Outlet *outlet, const Piece *piece) {
    return piece_first(outlet->round, piece) +
           outlet->rounds_done[piece->number] * round_firings(outlet->round, piece->actor);
}

/* The steps that the mesh has got through, whether they count or not. */
static int64_t steps_done(const Outlet *outlet, const Witness *witness) {
    const Actor *actor = witness->actor;
    if (actor_is_port(actor))
        return witness->released + witness->words->len / actor_item_words(actor);
    int64_t next = INT64_MAX;
    EACH_IN(Piece, piece, outlet->round->spans[actor->index])
        next = MIN(next, next_firing(outlet, piece));
    return MAX(next, 0) + (actor->prework_firing && next > actor->prework_firing);
}

int64_t outlet_rounds(const Outlet *outlet) {
    return steps_done(outlet, outlet->pacer) / round_firings(outlet->round, outlet->pacer->actor);
}

static void release_items(Outlet *outlet, Witness *writer) {
    const Actor *actor = writer->actor;
    const int64_t words = actor_item_words(actor);
    int64_t items = MIN(steps_done(outlet, writer), tally_steps(&outlet->sure, actor->node)) - writer->released;
    if (outlet->io->limit)
        items = (int64_t)MIN((uint64_t)items, outlet->io->limit - outlet->given);
    if (items == 0)
        return;
    const size_t taken =
        outlet->io->write(outlet->io->context, actor->task->number, writer->words->data, (size_t)items);
    g_array_remove_range(writer->words, 0, (guint)(items * words));
    writer->released += items;
    outlet->waiting -= (uint64_t)items;
    count_outputs(outlet, (uint64_t)items, taken == (size_t)items);
}

static void release_prints(Outlet *outlet, const Witness *printer) {
    guint count = 0, words = 0;
    for (; count < printer->prints->len && !outlet->is_over; count++) {
        const HeldPrint held = g_array_index(printer->prints, HeldPrint, count);
        if (held.step >= outlet->sure.allowed[printer->actor->node->index])
            break;
        count_outputs(
            outlet, 1,
            pass_print(outlet->io, held.print,
                       words ? (char *)&g_array_index(printer->words, uint32_t, words) : printer->words->data));
        words += (guint)print_words(held.print);
    }
    g_array_remove_range(printer->prints, 0, count);
    g_array_remove_range(printer->words, 0, words);
    outlet->waiting -= count;
}

/* Whether a filter has failed in a firing that the program does reach. */
static bool has_failed(const Outlet *outlet, const Node *node) {
    const Witness *witness = outlet->of_node[node->index];
    return witness && witness->error && outlet->final.stops[node->index] < outlet->final.allowed[node->index];
}

/* As in runtime/scheduler.h: a source that failed while running ahead has harmed nothing. */
static const char *final_error(const Outlet *outlet) {
    EACH_IN(Witness, witness, outlet->witnesses) {
        const Node *cause =
            node_speaks(witness->actor->node) ? tally_cause(&outlet->final, witness->actor->node) : NULL;
        if (cause && has_failed(outlet, cause))
            return outlet->of_node[cause->index]->error;
    }
    EACH_IN(Witness, witness, outlet->witnesses) {
        if (witness->actor->task->fed && has_failed(outlet, witness->actor->node))
            return witness->error;
    }
    return NULL;
}

/* A firing that fails is the last that has to be done. */
static int64_t steps_due(const Tally *tally, const Witness *witness) {
    const int index = witness->actor->node->index;
    return MIN(tally->allowed[index], witness->error ? tally->stops[index] + 1 : ENDLESS);
}

static bool matters(const Outlet *outlet, const Witness *witness) {
    return node_speaks(witness->actor->node) ||
           (witness->actor->task->fed && steps_due(&outlet->final, witness) < ENDLESS);
}

static bool has_done_enough(const Outlet *outlet) {
    EACH_IN(Witness, witness, outlet->witnesses) {
        if (steps_done(outlet, witness) < steps_due(&outlet->final, witness) && matters(outlet, witness))
            return false;
    }
    return true;
}

void outlet_release(Outlet *outlet) {
    if (outlet->is_over)
        return;
    EACH_IN(Witness, witness, outlet->witnesses) {
        const int index = witness->actor->node->index;
        if (witness->actor->may_fail)
            outlet->sure.stops[index] = MIN(steps_done(outlet, witness), outlet->final.stops[index]);
    }
    tally_update(&outlet->sure);
    bool is_settled = outlet->has_end;
    EACH_IN(Witness, witness, outlet->witnesses) {
        if (!outlet->is_over && actor_is_port(witness->actor))
            release_items(outlet, witness);
        else if (witness->prints->len)
            release_prints(outlet, witness);
        is_settled =
            is_settled && (outlet->sure.allowed[witness->actor->node->index] >= steps_due(&outlet->final, witness) ||
                           !matters(outlet, witness));
    }
    if (outlet->is_over || !is_settled || !has_done_enough(outlet))
        return;
    const char *error = final_error(outlet);
    outlet->ending = (Ending){error ? WEIR_FAILED : WEIR_DRAINED, error};
    outlet->is_over = true;
}

/* So that a run ends in the cycle of its last output. */
static void release_if_last(Outlet *outlet) {
    const uint64_t limit = outlet->io->limit;
    const bool is_last_round = outlet->most_rounds && outlet_rounds(outlet) >= outlet->most_rounds;
    if (is_last_round || (limit && outlet->given + outlet->waiting >= limit) ||
        (outlet->has_end && has_done_enough(outlet)))
        outlet_release(outlet);
    if (is_last_round && !outlet->is_over)
        count_outputs(outlet, 0, false);
}

const Ending *outlet_ending(const Outlet *outlet) {
    return outlet->is_over ? &outlet->ending : NULL;
}

/* ---- Events ---- */

static void set_stop(Outlet *outlet, const Node *node, int64_t steps) {
    outlet->final.stops[node->index] = steps;
    outlet->has_end = true;
    tally_update(&outlet->final);
}

void outlet_note_input(Outlet *outlet, int port, size_t items) {
    const Node *reader = outlet->round->cast->plan->inputs->pdata[port];
    outlet->sure.stops[reader->index] += (int64_t)items;
    if (items == 0)
        set_stop(outlet, reader, outlet->sure.stops[reader->index]);
}

void outlet_take_output(Outlet *outlet, int port, uint32_t word) {
    const Node *node = outlet->round->cast->plan->outputs->pdata[port];
    Witness *writer = outlet->of_node[node->index];
    if (outlet->has_end && steps_done(outlet, writer) >= outlet->final.allowed[node->index])
        return;
    if (g_array_append_val(writer->words, word)->len % actor_item_words(writer->actor) != 0)
        return;
    outlet->waiting++;
    release_if_last(outlet);
}

static void hear_filter(Outlet *outlet, const TileWatch *tile, const Piece *piece) {
    const Listener *message = &tile->listener;
    const Node *node = piece->actor->node;
    Witness *witness = outlet->of_node[node->index];
    const int64_t step =
        tile->in_prework ? 0
                         : MAX(next_firing(outlet, piece), 0) + message->number + (piece->actor->prework_firing != 0);
    if (step >= MIN(outlet->final.allowed[node->index], outlet->final.stops[node->index]))
        return;
    const uint32_t *words = (const uint32_t *)(void *)message->words->data;
    if (message->kind == WEIR_TILE_PRINTS) {
        g_array_append_vals(witness->prints, &(HeldPrint){step, message->print}, 1);
        g_array_append_vals(witness->words, words, message->words->len);
        outlet->waiting++;
        return;
    }
    const weir_node_status status = {
        .wait = WEIR_BROKEN, .message = message->source->texts->pdata[words[0]], .shown = (int32_t)words[1]};
    witness->error = word_error(outlet->arena, &status, NULL);
    set_stop(outlet, node, step);
}

void outlet_take_saying(Outlet *outlet, int number, uint32_t word) {
    TileWatch *tile = &outlet->tiles[number];
    if (!listener_take(&tile->listener, word))
        return;
    if (tile->listener.kind == WEIR_TILE_PREWORK) {
        tile->in_prework = tile->listener.number;
        return;
    }
    const Piece *piece = tile->pieces->pdata[tile->place];
    if (tile->listener.kind == WEIR_TILE_PASSES) {
        outlet->rounds_done[piece->number]++;
        tile->place = (tile->place + 1) % tile->pieces->len;
    } else {
        hear_filter(outlet, tile, piece);
    }
    release_if_last(outlet);
}
