/* layout.h: which part runs each node of a graph, as one block of plain data that can be sent to other processes. */
#ifndef WEIR_PARALLEL_LAYOUT_H
#define WEIR_PARALLEL_LAYOUT_H

#include "parallel/partition.h"
#include "parallel/survey.h"

/* A helper's short queue keeps packets for those who are free. The home's long one lets it work on past a packet that
 * a busy helper holds. */
enum { CHANNEL_SLOTS = 16, HELPER_SLOTS = 4, RESULT_SLOTS = 8, HOME_RESULT_SLOTS = 24 };

typedef struct {
    int home;
    int first_helper, helper_count; /* other parts, which take packets of its firings */
    size_t packet;                  /* the firings in one */
} Placement;

typedef struct {
    size_t bytes;
    int parts, parts_per_site, node_count;
    bool sliced;       /* it is for the slicer's program */
    double speed_up;   /* as predicted */
    Placement nodes[]; /* followed by the helpers */
} Layout;

static inline int layout_helper(const Layout *layout, int node, int number) {
    return ((const int *)(layout->nodes + layout->node_count))[layout->nodes[node].first_helper + number];
}

/* The model of the machine, with costs in seconds. */
Cluster layout_cluster(int ranks, int threads);
Pin layout_pin(bool speaks, bool reads);
/* For a program in slices that takes `seconds` on one thread, of which `writing` go on its `bytes` of output. */
double layout_sliced_speed_up(Cluster cluster, double seconds, double writing, double bytes);

/* The most in a packet of a channel that is cut. */
size_t layout_packet_cells(weir_instance *self, int channel);

/* With `wary`, the wary nodes stay in one part. The caller frees it. */
Layout *layout_choose(weir_instance *self, const Survey *survey, Cluster cluster, bool wary);
/* Whether no channel that may fill up could hold more in this layout than it can on one thread. That is so when a
 * layout is chosen, and may cease to be after a spell. */
bool layout_fits(const Layout *layout, weir_instance *self);

#endif
