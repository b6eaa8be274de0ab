/* ranks.c: each order is a message with its kind, followed by what it needs. */
#include "parallel/ranks.h"

#include "parallel/slicer.h"

#include <stdlib.h>

typedef enum { ORDER_SPELL, ORDER_SLICES, ORDER_ANSWER, ORDER_DISMISSAL } Order;

typedef struct {
    Yard whole, sliced;
    Slicer *slicer;
} Follower;

static Bytes receive_bytes(weir_network *network, int rank) {
    Bytes bytes = {0};
    bytes.data = network->receive(network, rank, &bytes.size);
    bytes.capacity = bytes.size;
    return bytes;
}

static void send_number(weir_network *network, int rank, int number) {
    network->send(network, rank, &number, sizeof number);
}

static int receive_number(weir_network *network, int rank) {
    Bytes bytes = receive_bytes(network, rank);
    int number = 0;
    bytes_get(&bytes, &number, sizeof number);
    free(bytes.data);
    return number;
}

/* ---- Rank 0 ---- */

static Bytes pack_rank(weir_instance *self, const Layout *layout, int rank) {
    Bytes parcels = {0};
    for (int i = 0; i < crew_size(layout, rank); i++)
        parcel_pack(&parcels, self, layout, rank * layout->parts_per_site + i, NULL);
    return parcels;
}

SpellEnd ranks_run_spell(Yard *yard, weir_instance *self, const Layout *layout, double seconds, Overflow *overflow) {
    weir_network *network = yard->network;
    const int ranks = network ? network->ranks : 1;
    for (int rank = 1; rank < ranks; rank++) {
        Bytes parcels = pack_rank(self, layout, rank);
        send_number(network, rank, ORDER_SPELL);
        network->send(network, rank, layout, layout->bytes);
        network->send(network, rank, parcels.data, parcels.size);
        free(parcels.data);
    }
    Bytes parcels = pack_rank(self, layout, 0);
    const SpellEnd end = crew_run(yard, layout, &parcels, seconds);
    for (int rank = 0; rank < ranks && end < SPELL_STOPPED; rank++) {
        if (rank > 0) {
            free(parcels.data);
            parcels = receive_bytes(network, rank);
        }
        for (int i = 0; i < crew_size(layout, rank); i++)
            parcel_merge(&parcels, self, layout, rank * layout->parts_per_site + i, overflow);
    }
    free(parcels.data);
    return end;
}

bool ranks_offer_slices(weir_network *network, const Bytes *description) {
    bool accepted = true;
    for (int rank = 1; network && rank < network->ranks && accepted; rank++) {
        send_number(network, rank, ORDER_SLICES);
        network->send(network, rank, description->data, description->size);
        accepted = receive_number(network, rank);
    }
    return accepted;
}

void ranks_confirm(weir_network *network) {
    for (int rank = 1; network && rank < network->ranks; rank++)
        send_number(network, rank, ORDER_ANSWER);
    for (int rank = 1; network && rank < network->ranks; rank++)
        receive_number(network, rank);
}

void ranks_dismiss(weir_network *network) {
    for (int rank = 1; rank < network->ranks; rank++)
        send_number(network, rank, ORDER_DISMISSAL);
}

/* ---- The others ---- */

static Yard yard_for(const weir_program *program, weir_network *network) {
    static const weir_io no_ports = {0};
    return (Yard){.program = program, .graph = program->graph, .io = &no_ports, .network = network};
}

static void drop_slicer(Follower *follower) {
    yard_free(&follower->sliced);
    if (!follower->sliced.stranded)
        slicer_free(follower->slicer);
    follower->sliced = (Yard){0};
}

static void accept_slices(Follower *follower) {
    weir_network *network = follower->whole.network;
    drop_slicer(follower);
    follower->slicer = slicer_new(follower->whole.program, receive_bytes(network, 0), true);
    if (follower->slicer)
        follower->sliced = yard_for(slicer_program(follower->slicer), network);
    send_number(network, 0, follower->slicer != NULL);
}

static void follow_spell(Follower *follower) {
    weir_network *network = follower->whole.network;
    Layout *layout = (Layout *)(void *)receive_bytes(network, 0).data;
    Bytes parcels = receive_bytes(network, 0);
    Yard *yard = layout->sliced ? &follower->sliced : &follower->whole;
    if (!yard_reserve(yard, crew_size(layout, network->rank)))
        exit(host_error("out of memory: %s needs %zu bytes of state", yard->program->name, yard->program->size));
    if (crew_run(yard, layout, &parcels, 0) != SPELL_STOPPED)
        network->send(network, 0, parcels.data, parcels.size);
    free(parcels.data);
    free(layout);
}

int ranks_follow(const weir_program *program, weir_network *network) {
    Follower follower = {.whole = yard_for(program, network)};
    for (int order = 0; (order = receive_number(network, 0)) != ORDER_DISMISSAL;) {
        if (order == ORDER_SLICES)
            accept_slices(&follower);
        else if (order == ORDER_ANSWER)
            send_number(network, 0, 0);
        else
            follow_spell(&follower);
    }
    drop_slicer(&follower);
    yard_free(&follower.whole);
    return WEIR_EXIT_OK;
}
