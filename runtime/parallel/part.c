/* part.c: a part's own nodes come first, and it turns to packets of divided nodes when they have nothing to do. So the
 * parts with least of their own take most packets, whatever was predicted. */
#include "parallel/part.h"

#include "scheduler.h"

/* A packet that waited for ever would hold up all those behind it. */
enum { ROUNDS_TO_HELP = 4 };

static bool plays_in_place(const Part *part, const Station *station) {
    return station->first == station->last && !station->dealer && station->inlet_count == 1 && !part->self->settling &&
           part->self->graph->nodes[station->first].kind <= WEIR_WRITER;
}

static bool play_nodes(const Part *part, const Station *station, Stage stage) {
    const bool awake = stage < (station->source ? STAGE_DRAINING : STAGE_SPILLING);
    if (awake && plays_in_place(part, station))
        return inlet_play(station->inlets, part->self, station->first);
    bool moved = false;
    for (int i = 0; i < station->inlet_count; i++)
        moved |= inlet_receive(&station->inlets[i], part->self, stage == STAGE_SPILLING);
    if (awake)
        moved |= station->dealer ? dealer_deal(station->dealer, part->self, DEAL_FULL)
                                 : part->program->play(part->self, station->first, station->last);
    return moved;
}

static bool play_station(const Part *part, const Station *station, Stage stage) {
    bool moved = play_nodes(part, station, stage);
    for (int i = 0; i < station->outlet_count; i++)
        moved |= outlet_send(&station->outlets[i], part->self);
    return moved;
}

static bool play_packets(const Part *part, Stage stage, Dealing dealing) {
    bool moved = false;
    for (int i = 0; i < part->helper_count; i++)
        moved |= helper_work(&part->helpers[i], part->self);
    for (int i = 0; i < part->station_count && stage < STAGE_SPILLING; i++) {
        Dealer *dealer = part->stations[i]->dealer;
        if (dealer)
            moved |= dealer_deal(dealer, part->self, dealing) || dealer_work(dealer, part->self, dealing);
    }
    return moved;
}

bool part_play_round(Part *part, Stage stage, bool settling) {
    settling |= ++part->rounds % WEIR_ROUNDS_TO_SETTLE == 0;
    part->self->settling = settling;
    bool moved = false;
    for (int i = 0; i < part->station_count; i++)
        moved |= play_station(part, part->stations[i], stage);
    if (!moved || part->rounds % ROUNDS_TO_HELP == 0)
        moved |= play_packets(part, stage, settling ? DEAL_ANY : moved ? DEAL_FULL : DEAL_GRAINS);
    return moved;
}
