/* mesh_graph.c: the graph after partitioning, for Graphviz: a box for each team of tiles, and the words between them.
 */
#include "report/mesh_sections.h"

#include "base/bits.h"
#include "report/explain.h"
#include "report/sections.h"

#include <math.h>

enum { MOST_BOX_LINES = 5, MOST_LINE_LENGTH = 40, MOST_PORT_BOXES = 8, MOST_ARROWS = 32, MOST_LABELLED_ARROWS = 20 };

/* The teams come first, and then the ports. Those past the limit are one box. */
enum { BOXES = MOST_DRAWN_TEAMS + MOST_PORT_BOXES };

typedef struct {
    int from, to;
    int64_t words;
} Arrow;

static int port_box(int port) {
    return MOST_DRAWN_TEAMS + MIN(port, MOST_PORT_BOXES - 1);
}

static void write_team(Arena *arena, GString *dot, const Mapping *mapping, const Team *team) {
    GString *label = g_string_append(arena_string(arena), team_title(arena, mapping, team));
    for (guint i = 0; i < MIN(team->shares->len, MOST_BOX_LINES); i++) {
        const Holding *share = team->shares->pdata[i];
        g_string_append_printf(label, "\n%s%s", shortened(arena, share_text(arena, share), MOST_LINE_LENGTH),
                               share->divided ? ", divided" : "");
    }
    if (team->shares->len > MOST_BOX_LINES)
        g_string_append_printf(label, "\nand %u more", team->shares->len - MOST_BOX_LINES);
    g_string_append_printf(dot, "t%d [label=%s, shape=box, class=\"filter team team%d\"%s];\n", team->index,
                           dot_quoted(arena, label->str), team->index,
                           set_size(team->parts) > 1 ? ", peripheries=2" : "");
}

static void write_ports(Arena *arena, GString *dot, const GPtrArray *ports) {
    for (guint i = 0; i < MIN(ports->len, MOST_PORT_BOXES); i++) {
        const char *name = i + 1 == MOST_PORT_BOXES && ports->len > MOST_PORT_BOXES
                               ? arena_printf(arena, "%u more ports", ports->len - i)
                               : shortened(arena, port_name(arena, ports->pdata[i]), MOST_LINE_LENGTH);
        g_string_append_printf(dot, "t%d [label=%s, class=plumbing];\n", port_box((int)i), dot_quoted(arena, name));
    }
}

/* A word counts once for each box that gets it. */
static void add_burst(Arrow *arrows, const Teams *teams, const Burst *burst, int port) {
    const int from = burst->from == NONE ? port_box(port) : teams->of_part[burst->from]->index;
    uint64_t boxes = burst->to || burst->from == NONE ? 0 : 1ULL << port_box(port);
    EACH_BIT(part, burst->to)
        boxes |= 1ULL << teams->of_part[part]->index;
    EACH_BIT(to, boxes)
        arrows[from * BOXES + to] = (Arrow){from, to, arrows[from * BOXES + to].words + burst->words};
}

static int heaviest_first(const void *first, const void *second) {
    const Arrow *a = first, *b = second;
    return a->words != b->words ? (a->words < b->words) - (a->words > b->words)
                                : (a->from - b->from) * BOXES + a->to - b->to;
}

/* Heaviest first, and then some with no words. */
static const Arrow *find_arrows(Arena *arena, const Round *round, const Teams *teams) {
    Arrow *arrows = NEW_ARRAY(arena, Arrow, BOXES * BOXES);
    for (guint i = 0; i < round->traffic.transfers->len; i++) {
        const Transfer *transfer = &g_array_index(round->traffic.transfers, Transfer, i);
        for (guint j = 0; j < transfer->bursts->len; j++)
            add_burst(arrows, teams, &g_array_index(transfer->bursts, Burst, j), transfer->port);
    }
    qsort(arrows, (size_t)BOXES * BOXES, sizeof(Arrow), heaviest_first);
    return arrows;
}

/* Past the limit, an arrow is drawn only if it is the heaviest into its box, or out of it. Returns how
 * many are not. */
static int write_arrows(Arena *arena, GString *dot, const Arrow *arrows) {
    const bool labels = arrows[MOST_LABELLED_ARROWS].words == 0;
    uint64_t sources = 0, sinks = 0;
    int left_out = 0;
    for (const Arrow *arrow = arrows; arrow->words; arrow++) {
        if (arrow - arrows >= MOST_ARROWS && sources >> arrow->from & sinks >> arrow->to & 1) {
            left_out++;
            continue;
        }
        sources |= (uint64_t)(arrow->from != arrow->to) << arrow->from;
        sinks |= (uint64_t)(arrow->from != arrow->to) << arrow->to;
        const double weight = (double)arrow->words / (double)arrows->words;
        g_string_append_printf(dot, "t%d -> t%d [penwidth=%.1f, label=\"%s%s\"];\n", arrow->from, arrow->to,
                               0.5 + 2.5 * weight, labels ? "  " : "",
                               labels ? items_text(arena, (double)arrow->words, 0) : "");
    }
    return left_out;
}

void write_team_graph(Arena *arena, GString *dot, const Mapping *mapping, const Teams *teams) {
    EACH_IN(Team, team, teams->list)
        write_team(arena, dot, mapping, team);
    write_ports(arena, dot, mapping->round->ports);
    const int left_out = write_arrows(arena, dot, find_arrows(arena, mapping->round, teams));
    if (left_out)
        g_string_append_printf(dot, "note [label=\"%s left out\", class=plumbing];\n",
                               counted(arena, left_out, "light arrow"));
}

const char *mesh_dot_cluster(Arena *arena, const Mapping *mapping) {
    GString *dot = g_string_append(arena_string(arena), "  subgraph cluster_tiles {\n    label=\"on tiles\";\n");
    write_team_graph(arena, dot, mapping, teams_of(arena, mapping->round, MOST_DRAWN_TEAMS));
    return g_string_append(dot, "  }\n")->str;
}
