/* digraph.c: Cooper, Harvey and Kennedy's dominators, and Tarjan's components. Neither recurses. */
#include "base/digraph.h"

typedef struct {
    int from, to;
} Arc;

/* The neighbours of node n are ends[starts[n]] up to ends[starts[n + 1]]. */
typedef struct {
    int *starts, *ends;
} Neighbours;

Digraph digraph_new(Arena *arena, int count) {
    return (Digraph){arena, count, arena_array(arena, sizeof(Arc))};
}

void digraph_add(Digraph *graph, int from, int to) {
    g_array_append_vals(graph->edges, &(Arc){from, to}, 1);
}

static int *filled(const Digraph *graph, int value) {
    int *numbers = NEW_ARRAY(graph->arena, int, graph->count);
    for (int i = 0; i < graph->count; i++)
        numbers[i] = value;
    return numbers;
}

static Neighbours neighbours_of(const Digraph *graph, bool backwards) {
    const Arc *arcs = (Arc *)graph->edges->data;
    Neighbours found = {NEW_ARRAY(graph->arena, int, graph->count + 1),
                        NEW_ARRAY(graph->arena, int, graph->edges->len)};
    for (guint i = 0; i < graph->edges->len; i++)
        found.starts[backwards ? arcs[i].to : arcs[i].from]++;
    for (int node = 0; node < graph->count; node++)
        found.starts[node + 1] += found.starts[node];
    for (guint i = graph->edges->len; i-- > 0;)
        found.ends[--found.starts[backwards ? arcs[i].to : arcs[i].from]] = backwards ? arcs[i].from : arcs[i].to;
    return found;
}

DigraphOrder digraph_order(const Digraph *graph) {
    Neighbours out = neighbours_of(graph, false);
    int *next = arena_copy(graph->arena, out.starts, graph->count * sizeof(int)), *stack = filled(graph, 0);
    int *nodes = filled(graph, 0), *rank = filled(graph, NO_VERTEX), finished = graph->count;
    rank[0] = 0;
    for (int depth = 1; depth;) {
        int top = stack[depth - 1];
        if (next[top] == out.starts[top + 1]) {
            nodes[--finished] = stack[--depth];
            continue;
        }
        int to = out.ends[next[top]++];
        if (rank[to] == NO_VERTEX)
            stack[depth++] = to;
        rank[to] = 0;
    }
    for (int i = finished; i < graph->count; i++)
        rank[nodes[i]] = i - finished;
    return (DigraphOrder){nodes + finished, graph->count - finished, rank};
}

/* ---- Dominators and loops ---- */

/* What has the stamp is known to be under `so_far`, so that a node with many ways in climbs each path once. */
static int common_dominator(const Dominance *found, int so_far, int other, int *stamps, int stamp) {
    while (other != so_far && stamps[other] != stamp) {
        int *later = found->order.rank[other] > found->order.rank[so_far] ? &other : &so_far;
        stamps[*later] = stamp;
        *later = found->dominator[*later];
    }
    return so_far;
}

static void find_dominators(const Digraph *graph, Neighbours in, const Dominance *found) {
    int *stamps = filled(graph, 0), stamp = 0;
    found->dominator[0] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 1; i < found->order.count; i++) {
            int node = found->order.nodes[i], best = found->dominator[node];
            stamp++;
            for (const int *from = in.ends + in.starts[node]; from < in.ends + in.starts[node + 1]; from++)
                if (found->dominator[*from] != NO_VERTEX)
                    best = best == NO_VERTEX ? *from : common_dominator(found, best, *from, stamps, stamp);
            changed |= best != found->dominator[node];
            found->dominator[node] = best;
        }
    }
}

/* Sizes go up the tree in one pass, and numbers come down in another. Meanwhile `last` is the last given out. */
static void number_tree(const Digraph *graph, const Dominance *found) {
    int *sizes = filled(graph, 1);
    for (int i = found->order.count - 1; i > 0; i--)
        sizes[found->dominator[found->order.nodes[i]]] += sizes[found->order.nodes[i]];
    found->first[0] = found->last[0] = 0;
    for (int i = 1; i < found->order.count; i++) {
        int node = found->order.nodes[i], *given = &found->last[found->dominator[node]];
        found->first[node] = found->last[node] = *given + 1;
        *given += sizes[node];
    }
}

static void add_ways_in(const Dominance *found, Neighbours in, int node, int header, GArray *work) {
    for (const int *from = in.ends + in.starts[node]; from < in.ends + in.starts[node + 1]; from++)
        if (found->first[header] <= found->first[*from] && found->first[*from] <= found->last[header])
            g_array_append_vals(work, from, 1);
}

/* Walks back from the edges to the header. Inner loops are known already, and are crossed in one stride. */
static void find_loop(const Dominance *found, Neighbours in, int header, GArray *work) {
    add_ways_in(found, in, header, header, work);
    if (work->len)
        found->loop[header] = header;
    while (work->len) {
        int node = g_array_index(work, int, work->len - 1), inner = found->loop[node];
        g_array_set_size(work, work->len - 1);
        while (inner != NO_VERTEX && found->outer_loop[inner] != NO_VERTEX)
            inner = found->outer_loop[inner];
        if (inner == header)
            continue;
        *(inner == NO_VERTEX ? &found->loop[node] : &found->outer_loop[inner]) = header;
        add_ways_in(found, in, inner == NO_VERTEX ? node : inner, header, work);
    }
}

Dominance digraph_dominance(const Digraph *graph) {
    Dominance found = {digraph_order(graph),     filled(graph, NO_VERTEX), filled(graph, NO_VERTEX),
                       filled(graph, NO_VERTEX), filled(graph, NO_VERTEX), filled(graph, NO_VERTEX)};
    Neighbours in = neighbours_of(graph, true);
    find_dominators(graph, in, &found);
    number_tree(graph, &found);
    GArray *work = arena_array(graph->arena, sizeof(int));
    for (int i = found.order.count; i-- > 0;)
        find_loop(&found, in, found.order.nodes[i], work);
    return found;
}

/* ---- Components ---- */

typedef struct {
    Neighbours out;
    int *next;       /* by node: the edge to follow */
    int *reached_at; /* 0 before its visit, and INT_MAX once its component is known */
    int *earliest;   /* of the unfinished nodes that it leads to */
    int *path, *open, depth, open_count, clock, finished;
    Components found;
} ComponentSearch;

static void enter(ComponentSearch *search, int node) {
    search->reached_at[node] = ++search->clock;
    search->earliest[node] = INT_MAX;
    search->path[search->depth++] = search->open[search->open_count++] = node;
}

static void leave(ComponentSearch *search, int node) {
    int time = search->reached_at[node], earliest = search->earliest[node];
    search->depth--;
    if (earliest < time) {
        int *above = &search->earliest[search->path[search->depth - 1]];
        *above = MIN(*above, earliest);
        return;
    }
    for (int member = NO_VERTEX; member != node;) {
        member = search->found.nodes[search->finished++] = search->open[--search->open_count];
        search->found.cycle[member] = earliest == time ? time : 0;
        search->reached_at[member] = INT_MAX;
    }
}

Components digraph_components(const Digraph *graph) {
    Neighbours out = neighbours_of(graph, false);
    ComponentSearch search = {out,
                              arena_copy(graph->arena, out.starts, graph->count * sizeof(int)),
                              .reached_at = filled(graph, 0),
                              .earliest = filled(graph, 0),
                              .path = filled(graph, 0),
                              .open = filled(graph, 0),
                              .found = {filled(graph, 0), filled(graph, 0)}};
    for (int root = 0; root < graph->count; root++) {
        if (!search.reached_at[root])
            enter(&search, root);
        while (search.depth) {
            int node = search.path[search.depth - 1];
            int to = search.next[node] < out.starts[node + 1] ? out.ends[search.next[node]++] : NO_VERTEX;
            if (to == NO_VERTEX)
                leave(&search, node);
            else if (!search.reached_at[to])
                enter(&search, to);
            else
                search.earliest[node] = MIN(search.earliest[node], search.reached_at[to]);
        }
    }
    return search.found;
}
