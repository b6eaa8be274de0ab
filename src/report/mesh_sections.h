/* mesh_sections.h: what the text and the sections of a mesh's page share. */
#ifndef WEIR_REPORT_MESH_SECTIONS_H
#define WEIR_REPORT_MESH_SECTIONS_H

#include "report/headlines.h"
#include "report/mesh.h"
#include "report/mesh_shares.h"

/* A tile that has work. */
typedef struct {
    int tile;
    double executing, blocked, stalled; /* shares of the cycles */
    double filtering;                   /* the share of `executing` that the compiler expects to be in filters */
    int64_t bytes, capacity;            /* of its data memory */
    GPtrArray *shares;                  /* Holding, dearest first */
} TileUse;

/* A way out of a switch, to a neighbour or over the edge. */
typedef struct {
    int tile, network;
    Side side;
    int64_t words; /* in a round */
} Link;

typedef struct {
    const char *kind; /* "filter", "uneven", "balanced", "passing", "cache", "port" or "network" */
    int part;         /* NONE for a port or the network */
    const char *sentence;
    bool lacks_memory; /* which keeps the rounds short */
} Bottleneck;

struct MeshReport {
    Arena *arena;
    const Mapping *mapping;
    const Round *round;
    const Mesh *mesh;
    MeshWindow window;
    double cycles, outputs, flops; /* in the window */
    double period;                 /* cycles a round: measured, if the window is steady */
    TileUse *uses;                 /* by part */
    GArray *links;                 /* Link: those in use */
    Link busiest;
    Bottleneck bottleneck;
};

Heading mesh_heading(const MeshReport *report);
Bottleneck find_bottleneck(const MeshReport *report);
/* The use of the part whose memory is fullest. */
const TileUse *fullest_tile(const MeshReport *report);
/* "input", "out.f32". */
const char *port_name(Arena *arena, const Actor *port);
/* "the input port", "the port of 'out.f32'". */
const char *port_text(Arena *arena, const Actor *port);
/* "network 0 eastward from tile (1, 2)". */
const char *link_text(const MeshReport *report, const Link *link);
/* "25% of 32 KiB". */
const char *memory_text(Arena *arena, const TileUse *use);

/* The statements of a Graphviz graph. */
void write_team_graph(Arena *arena, GString *dot, const Mapping *mapping, const Teams *teams);
/* As SVG. A team's colour is the class "teamN". */
void draw_layout(const MeshReport *report, const Teams *teams, GString *page);
void write_timeline(const MeshReport *report, const Teams *teams, GString *page);

static inline int64_t port_words(const Round *round, const Actor *port) {
    return round_firings(round, port) * actor_item_words(port);
}

#endif
