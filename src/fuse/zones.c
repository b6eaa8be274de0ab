/* zones.c: lays estimated work out in the order of the graph. */
#include "fuse/zones.h"

#include "kernel/cost.h"
#include "stream/rates.h"

static double work_of(const Node *node) {
    const Kernel *kernel = node_kernel(node);
    return kernel ? block_cost(&kernel->work.body, 1).cycles * (double)node->steady + 1e-9 : 0;
}

void assign_zones(Arena *arena, Stream *top, int tiles) {
    Graph *graph = graph_flatten(arena, top);
    if (!balance_graph(graph, NULL))
        return;
    double total = 0, before = 0;
    EACH_IN(Node, node, graph->nodes)
        total += work_of(node);
    EACH_IN(Node, node, graph->nodes) {
        if (!node_kernel(node))
            continue;
        const double after = before + work_of(node) / total * tiles;
        const int tile = (int)((before + after) / 2);
        node->stream->zone = (Zone){before, after, tile, tile};
        before = after;
    }
}

Zone zone_of(const Stream *stream) {
    Zone zone = stream->zone;
    EACH_IN(Stream, child, stream->children) {
        const Zone part = zone_of(child);
        if (part.end > 0)
            zone = zone.end > 0 ? (Zone){zone.start, part.end, zone.first, part.last} : part;
    }
    return zone;
}

bool spans_tiles(const Stream *first, const Stream *last) {
    const Zone from = zone_of(first), to = zone_of(last);
    return from.end > 0 && to.end > 0 && from.first != to.last;
}
