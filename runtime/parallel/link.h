/* link.h: the queues between parts, and what a part does at their ends. Each function returns whether anything moved.
 *
 * Every part has its own instance of the program, so a channel that is cut exists twice, with a link between. A node
 * that is divided has a link from its home to each helper, and one from each of those to its consumer. */
#ifndef WEIR_PARALLEL_LINK_H
#define WEIR_PARALLEL_LINK_H

#include "parallel/parcel.h"
#include "parallel/pool.h"
#include "queue.h"

/* A packet's cells start a cache line after it. */
enum { PACKET_HEADER_BYTES = WEIR_CACHE_LINE };

typedef struct {
    weir_queue queue;
    size_t cells; /* the most in a packet */
    Pool *pool;
    int producer, consumer; /* members of the pool. Member 0 stands for another process */
} Link;

typedef struct {
    Link **at;
    int count;
} Links;

/* Sends a channel's cells away. */
typedef struct {
    int channel;
    Link *link;
    uint64_t sequence;
} Outlet;

/* Fills a channel from its links, with their packets in order. */
typedef struct {
    int channel;
    Links links;
    uint64_t sequence;
    Backlog *backlog;
    size_t copied; /* cells of the next packet that have gone into the channel since it was last empty */
} Inlet;

/* A divided node at its home, which cuts its input into packets and keeps those that no helper has room for. */
typedef struct {
    int node;
    size_t firings;
    Links helpers;
    Link *results;
    uint64_t sequence;
} Dealer;

/* A divided node at a helper. */
typedef struct {
    int node;
    Link *packets, *results;
} Helper;

/* How short a packet may be. */
typedef enum { DEAL_FULL, DEAL_GRAINS, DEAL_ANY } Dealing;

bool outlet_send(Outlet *outlet, weir_instance *self);
/* With `spill` it takes everything, into the backlog. */
bool inlet_receive(Inlet *inlet, weir_instance *self, bool spill);
/* The turn of the inlet's consumer, which is no router, on a packet where it lies. That hides the cells' passage from
 * another core behind its work. It may leave input unseen, so it does not suit a settling round. */
bool inlet_play(Inlet *inlet, weir_instance *self, int node);
bool dealer_deal(Dealer *dealer, weir_instance *self, Dealing dealing);
/* These two do one packet. */
bool dealer_work(Dealer *dealer, weir_instance *self, Dealing dealing);
bool helper_work(const Helper *helper, weir_instance *self);

#endif
