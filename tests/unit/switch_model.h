/* switch_model.h: runs a layout cycle by cycle, with cores and ports that check the number of each word they take. */
#ifndef WEIR_TESTS_SWITCH_MODEL_H
#define WEIR_TESTS_SWITCH_MODEL_H

#include "mesh/layout.h"

#include <math.h>

enum { ROUNDS = 24, SETTLING = 12, MOST_QUEUED = 8 };

static TileSet only(int part) {
    return (TileSet)1 << part;
}

typedef struct {
    int64_t words[MOST_QUEUED];
    int64_t pushed, popped;
    int64_t last_push, last_pop; /* cycles */
} Queue;

/* What a core or a port does with one word. */
typedef struct {
    bool is_sending;
    int network;
    int word;  /* its number in the round */
    int pause; /* before it */
} Duty;

typedef struct {
    GArray *duties;
    int tile, work, word_cycles;
    Side side;
    int64_t done, free;
    int64_t ends[ROUNDS];
} Talker;

typedef struct {
    guint step;
    uint32_t word, trip;
} Counter;

typedef struct {
    const Traffic *traffic;
    const Layout *layout;
    Queue inputs[MESH_NETWORKS][MAX_TILES][SIDES], outputs[MESH_NETWORKS][MAX_TILES][SIDES];
    Counter counters[MESH_NETWORKS][MAX_TILES];
    Talker *talkers; /* the parts, and then the ports */
    int talker_count, round_words;
    int64_t cycle, last_move;
} Model;

static bool has_word(const Model *model, const Queue *queue) {
    return queue->pushed - (queue->last_push == model->cycle) > queue->popped;
}

static bool has_room(const Model *model, const Queue *queue) {
    return queue->pushed - queue->popped + (queue->last_pop == model->cycle) < model->traffic->mesh->queue_words;
}

static void push(Model *model, Queue *queue, int64_t word) {
    queue->words[queue->pushed++ % MOST_QUEUED] = word;
    queue->last_push = model->last_move = model->cycle;
}

static int64_t pop(Model *model, Queue *queue) {
    queue->last_pop = model->last_move = model->cycle;
    return queue->words[queue->popped++ % MOST_QUEUED];
}

static void advance(Counter *counter, const GArray *steps) {
    const SwitchStep *step = &g_array_index(steps, SwitchStep, counter->step);
    if (++counter->word < step->words)
        return;
    counter->word = 0;
    if (step->loop && ++counter->trip < step->trips) {
        counter->step -= step->loop - 1;
        return;
    }
    counter->trip = step->loop ? 0 : counter->trip;
    counter->step = (counter->step + 1) % steps->len;
}

static void run_switch(Model *model, int network, int tile) {
    const GArray *steps = model->layout->switches[tile].switches[network];
    if (!steps->len)
        return;
    const SwitchStep *step = &g_array_index(steps, SwitchStep, model->counters[network][tile].step);
    Queue *source = &model->inputs[network][tile][step->from], *targets[SIDES];
    if (!has_word(model, source))
        return;
    int count = 0;
    for (Side side = 0; side < SIDES; side++) {
        if (!(step->to >> side & 1U))
            continue;
        const int next = side == SIDE_CORE ? NONE : mesh_neighbour(model->traffic->mesh, tile, side);
        targets[count] =
            next == NONE ? &model->outputs[network][tile][side] : &model->inputs[network][next][side_opposite(side)];
        if (!has_room(model, targets[count++]))
            return;
    }
    const int64_t word = pop(model, source);
    for (int i = 0; i < count; i++)
        push(model, targets[i], word);
    advance(&model->counters[network][tile], steps);
}

/* Returns whether it has rounds to go. */
static bool run_talker(Model *model, Talker *talker) {
    const int64_t duties = talker->duties->len;
    if (!duties || talker->done == ROUNDS * duties)
        return false;
    const int64_t round = talker->done / duties;
    const Duty *duty = &g_array_index(talker->duties, Duty, talker->done % duties);
    Queue *queue = &(duty->is_sending ? model->inputs : model->outputs)[duty->network][talker->tile][talker->side];
    if (model->cycle < talker->free + duty->pause || !(duty->is_sending ? has_room : has_word)(model, queue))
        return true;
    const int64_t word = round * model->round_words + duty->word;
    if (duty->is_sending)
        push(model, queue, word);
    else
        g_assert_cmpint(pop(model, queue), ==, word);
    talker->free = model->cycle + talker->word_cycles;
    if (++talker->done % duties == 0)
        talker->ends[round] = talker->free += talker->work;
    return true;
}

static void add_duties(Model *model, int number) {
    const Traffic *traffic = model->traffic;
    const Transfer *transfer = &g_array_index(traffic->transfers, Transfer, number);
    int port = NONE;
    if (transfer->port != NONE) {
        port = g_array_index(traffic->ports, TrafficPort, transfer->port).part;
        port = port == NONE ? traffic->part_count + transfer->port : port;
    }
    for (int i = 0; i < model->talker_count; i++) {
        const bool is_part = i < traffic->part_count;
        Duty duty = {false, model->layout->networks[number], model->round_words,
                     is_part * (int)traffic->transfer_cycles};
        for (guint b = 0; b < transfer->bursts->len; b++) {
            const Burst *burst = &g_array_index(transfer->bursts, Burst, b);
            duty.is_sending = i == (burst->from == NONE ? port : burst->from);
            const bool has_share = duty.is_sending || (burst->to ? is_part && burst->to & only(i) : i == port);
            for (int word = 0; has_share && word < burst->words; word++, duty.word++, duty.pause = 0)
                g_array_append_val(model->talkers[i].duties, duty);
            duty.word += has_share ? 0 : (int)burst->words;
        }
        if (i == model->talker_count - 1)
            model->round_words = duty.word;
    }
}

static Model *model_new(Arena *arena, const Traffic *traffic, const Layout *layout) {
    Model *model = NEW(arena, Model);
    model->traffic = traffic;
    model->layout = layout;
    model->talker_count = traffic->part_count + (int)traffic->ports->len;
    Talker *talker = model->talkers = NEW_ARRAY(arena, Talker, model->talker_count);
    for (int part = 0; part < traffic->part_count; part++)
        *talker++ = (Talker){.tile = layout->tiles[part],
                             .side = SIDE_CORE,
                             .work = (int)traffic->cycles[part],
                             .word_cycles = (int)traffic->word_cycles};
    for (guint port = 0; port < traffic->ports->len; port++)
        *talker++ = (Talker){.tile = layout->ports[port].tile, .side = layout->ports[port].side, .word_cycles = 1};
    for (int i = 0; i < model->talker_count; i++)
        model->talkers[i].duties = arena_array(arena, sizeof(Duty));
    for (guint i = 0; i < traffic->transfers->len; i++)
        add_duties(model, layout->order[i]);
    return model;
}

/* The hops must account for every word that was taken from a queue, and none may be left. */
static void check_hops(const Model *model) {
    int64_t expected = 0, moved = 0;
    for (guint i = 0; i < model->layout->hops->len; i++)
        expected += ROUNDS * g_array_index(model->layout->hops, Hop, i).words;
    for (int network = 0; network < MESH_NETWORKS; network++) {
        for (int tile = 0; tile < mesh_tiles(model->traffic->mesh); tile++) {
            for (Side side = 0; side < SIDES; side++) {
                const Queue *input = &model->inputs[network][tile][side],
                            *output = &model->outputs[network][tile][side];
                g_assert_cmpint(input->pushed + output->pushed, ==, input->popped + output->popped);
                const bool is_link = side != SIDE_CORE && mesh_neighbour(model->traffic->mesh, tile, side) != NONE;
                moved += is_link ? input->pushed : output->pushed;
            }
        }
    }
    g_assert_cmpint(moved, ==, expected);
}

/* Returns the period. */
static double run_model(Arena *arena, const Traffic *traffic, const Layout *layout) {
    Model *model = model_new(arena, traffic, layout);
    double period = 0;
    for (int part = 0; part < traffic->part_count; part++)
        period = fmax(period, traffic->cycles[part]);
    for (bool is_running = true; is_running;) {
        is_running = false;
        model->cycle++;
        g_assert_cmpfloat(model->cycle - model->last_move, <, period + 20); /* or it has deadlocked */
        for (int i = 0; i < model->talker_count; i++)
            is_running |= run_talker(model, &model->talkers[i]);
        for (int network = 0; network < MESH_NETWORKS; network++)
            for (int tile = 0; tile < mesh_tiles(traffic->mesh); tile++)
                run_switch(model, network, tile);
    }
    check_hops(model);
    for (const Talker *talker = model->talkers; talker < model->talkers + traffic->part_count; talker++)
        period = fmax(period, (double)(talker->ends[ROUNDS - 1] - talker->ends[SETTLING - 1]) / (ROUNDS - SETTLING));
    return period;
}

#endif
