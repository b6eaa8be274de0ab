/* mesh_layout.c: the grid of tiles as SVG. A switch is at its core's south-east corner, and links run in the streets
 * between the cores. Words keep to the right, with network 0 in the inner lane. */
#include "report/mesh_sections.h"

#include "report/sections.h"

#include <math.h>

enum {
    PAGE_WIDTH = 1150,
    STREET = 40,
    MARGIN = 46, /* around the grid, for the ports */
    INNER_LANE = 4,
    LANE_PITCH = 9,
    LEAST_CORE_WIDTH = 104,
    MOST_CORE_WIDTH = 230,
    LINE_HEIGHT = 13,
    CORE_PADDING = 6,
    BAR_HEIGHT = 5,
    LEAST_LINES = 2,
    MOST_LINES = 5,
    MOST_TITLED_KINDS = 12,
    MOST_PORT_NAME = 12,
};

static const double character_width = 6, thinnest = 0.8, thickest = 6;

typedef struct {
    double x, y;
} Point;

typedef struct {
    const MeshReport *report;
    GString *page;
    int core_width, core_height, lines;
    double most_words;
} Grid;

static Point moved(Point point, Side side, double distance) {
    return (Point){point.x + distance * ((side == SIDE_EAST) - (side == SIDE_WEST)),
                   point.y + distance * ((side == SIDE_SOUTH) - (side == SIDE_NORTH))};
}

static Point core_corner(const Grid *grid, int tile) {
    const int column = tile % grid->report->mesh->width, row = tile / grid->report->mesh->width;
    return (Point){MARGIN + column * (grid->core_width + STREET), MARGIN + row * (grid->core_height + STREET)};
}

static Point switch_centre(const Grid *grid, int tile) {
    const Point corner = core_corner(grid, tile);
    return (Point){corner.x + grid->core_width + STREET / 2.0, corner.y + grid->core_height + STREET / 2.0};
}

static Point in_lane(Point point, int network, Side heading) {
    return moved(point, (Side)((heading + 1) % SIDE_CORE), INNER_LANE + network * LANE_PITCH);
}

/* Where words cross a side of a switch. */
static Point gate(const Grid *grid, int tile, int network, Side side, bool leaves) {
    const Point centre = switch_centre(grid, tile);
    if (side == SIDE_CORE)
        return (Point){centre.x - STREET / 2.0 - 4, centre.y - STREET / 2.0 - 4};
    return in_lane(moved(centre, side, STREET / 2.0), network, leaves ? side : side_opposite(side));
}

/* From a switch's side to the next switch, or to where a port is. */
static double street_length(const Grid *grid, int tile, Side side) {
    const bool is_edge = mesh_neighbour(grid->report->mesh, tile, side) == NONE;
    const int core = side == SIDE_WEST ? grid->core_width : side == SIDE_NORTH ? grid->core_height : 0;
    if (is_edge)
        return core + MARGIN / 2.0;
    return side == SIDE_EAST || side == SIDE_WEST ? grid->core_width : grid->core_height;
}

static double thickness(const Grid *grid, int64_t words) {
    return thinnest + (thickest - thinnest) * (double)words / grid->most_words;
}

/* ---- Routes ---- */

static void draw_arrow(const Grid *grid, Point from, Side heading, double length, const Link *link, const char *name) {
    const double width = thickness(grid, link->words), barb = 2.5 + width / 2;
    const Point to = moved(from, heading, length), middle = moved(from, heading, length / 2 - barb);
    const Point tip = moved(middle, heading, 2 * barb);
    const Side right = (Side)((heading + 1) % SIDE_CORE);
    const Point one = moved(middle, right, barb), other = moved(middle, right, -barb);
    html(grid->page,
         "<g class=\"link net%d\"><title>%s: %s a round</title><path stroke-width=%.1f d=\"M%.0f %.0fL%.0f %.0f\"/>"
         "<polygon points=\"%.1f,%.1f %.1f,%.1f %.1f,%.1f\"/></g>\n",
         link->network, name, counted(grid->report->arena, (double)link->words, "word"), width, from.x, from.y, to.x,
         to.y, tip.x, tip.y, one.x, one.y, other.x, other.y);
}

static void draw_hop(const Grid *grid, const Hop *hop) {
    const Point from = gate(grid, hop->tile, hop->network, hop->from, false);
    const Point to = gate(grid, hop->tile, hop->network, hop->to, true);
    const Point centre = switch_centre(grid, hop->tile);
    const Point first = hop->from == SIDE_CORE ? centre : moved(from, hop->from, -STREET / 3.0);
    const Point second = hop->to == SIDE_CORE ? centre : moved(to, hop->to, -STREET / 3.0);
    html(grid->page, "<path class=\"hop net%d\" stroke-width=%.1f d=\"M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0f\"/>\n",
         hop->network, thickness(grid, hop->words), from.x, from.y, first.x, first.y, second.x, second.y, to.x, to.y);
}

/* An output's link has been drawn, as one that leaves a switch. */
static void draw_port(const Grid *grid, const Actor *actor, const EdgePort *port) {
    Arena *arena = grid->report->arena;
    const bool is_input = actor->node->kind == NODE_READER;
    const double length = street_length(grid, port->tile, port->side);
    const Point end = moved(gate(grid, port->tile, port->network, port->side, !is_input), port->side, length);
    const Link link = {port->tile, port->network, port->side, port_words(grid->report->round, actor)};
    if (is_input)
        draw_arrow(grid, end, side_opposite(port->side), length, &link, port_text(arena, actor));
    /* An input and an output may share a side, so each name runs away from the other's lane. */
    const Side outward = (Side)(((is_input ? side_opposite(port->side) : port->side) + 1) % SIDE_CORE);
    const bool is_upright = port->side == SIDE_EAST || port->side == SIDE_WEST;
    const Point name = moved(moved(end, outward, 8), port->side, port->network * LINE_HEIGHT);
    html(grid->page,
         "<g class=\"port net%d\"><title>%s</title><circle cx=%.0f cy=%.0f r=5 /><text text-anchor=%s "
         "transform=\"translate(%.0f %.0f) rotate(%d)\" dy=4>%s</text></g>\n",
         port->network, port_text(arena, actor), end.x, end.y,
         outward == SIDE_EAST || outward == SIDE_NORTH ? "start" : "end", name.x, name.y, is_upright ? -90 : 0,
         shortened(arena, port_name(arena, actor), MOST_PORT_NAME));
}

static void draw_routes(const Grid *grid) {
    const MeshReport *report = grid->report;
    const Layout *layout = report->mapping->layout;
    for (guint i = 0; i < layout->hops->len; i++)
        draw_hop(grid, &g_array_index(layout->hops, Hop, i));
    for (guint i = 0; i < report->links->len; i++) {
        const Link *link = &g_array_index(report->links, Link, i);
        draw_arrow(grid, gate(grid, link->tile, link->network, link->side, true), link->side,
                   street_length(grid, link->tile, link->side), link, link_text(report, link));
    }
    for (guint i = 0; i < report->round->ports->len; i++)
        draw_port(grid, report->round->ports->pdata[i], &layout->ports[i]);
}

/* ---- Tiles ---- */

static void draw_frame(const Grid *grid, int tile) {
    const Point corner = core_corner(grid, tile);
    html(grid->page, "<rect x=%.0f y=%.0f width=%d height=%d rx=6 /><text class=name x=%.0f y=%.0f>%s</text>", corner.x,
         corner.y, grid->core_width, grid->core_height, corner.x + CORE_PADDING, corner.y + LINE_HEIGHT + 2,
         tile_text(grid->report->arena, grid->report->mesh, tile));
}

/* In a narrow tile the name matters more than how much of it there is. */
static const char *filter_line(Arena *arena, const Holding *share, int room) {
    const char *all = share_text(arena, share), *name = node_name(share->first->node);
    const glong length = g_utf8_strlen(all, -1);
    return shortened(arena, length > room && length - g_utf8_strlen(name, -1) > room / 3 ? name : all, room);
}

static void draw_filters(const Grid *grid, const TileUse *use, Point corner) {
    Arena *arena = grid->report->arena;
    const guint count = use->shares->len;
    const int room = (int)((grid->core_width - 2 * CORE_PADDING) / character_width);
    for (guint i = 0; i < MIN(count, (guint)grid->lines); i++) {
        const bool is_rest = i + 1 == (guint)grid->lines && count > i + 1;
        const char *line =
            is_rest ? arena_printf(arena, "and %u more", count - i) : filter_line(arena, use->shares->pdata[i], room);
        html(grid->page, "<text x=%.0f y=%.0f>%s</text>", corner.x + CORE_PADDING,
             corner.y + (i + 2) * LINE_HEIGHT + BAR_HEIGHT + CORE_PADDING, line);
    }
}

static void draw_core(const Grid *grid, int part, const Team *team) {
    Arena *arena = grid->report->arena;
    const TileUse *use = &grid->report->uses[part];
    const Point corner = core_corner(grid, use->tile);
    html(grid->page, "<g class=\"core team team%d%s\"><title>%.0f%% executing; %s", team->index,
         part == grid->report->bottleneck.part ? " slowest" : "", 100 * use->executing, memory_text(arena, use));
    for (guint i = 0; i < MIN(use->shares->len, MOST_TITLED_KINDS); i++)
        html(grid->page, "\n%s", share_text(arena, use->shares->pdata[i]));
    html(grid->page, "</title>");
    draw_frame(grid, use->tile);
    html(grid->page, "<text text-anchor=end x=%.0f y=%.0f>%.0f%%</text>", corner.x + grid->core_width - CORE_PADDING,
         corner.y + LINE_HEIGHT + 2, 100 * use->executing);
    html(grid->page, "<path class=gauge stroke-width=%d d=\"M%.0f %.0fh%.0f\"/>", BAR_HEIGHT - 1,
         corner.x + CORE_PADDING, corner.y + LINE_HEIGHT + 8, use->executing * (grid->core_width - 2 * CORE_PADDING));
    draw_filters(grid, use, corner);
    html(grid->page, "</g>\n");
}

static void draw_tiles(const Grid *grid, const Teams *teams) {
    const MeshReport *report = grid->report;
    TileSet working = 0;
    for (int part = 0; part < report->round->part_count; part++) {
        draw_core(grid, part, teams->of_part[part]);
        working |= 1ULL << report->uses[part].tile;
    }
    for (int tile = 0; tile < mesh_tiles(report->mesh); tile++) {
        if (working >> tile & 1)
            continue;
        html(grid->page, "<g class=\"core idle\"><title>idle</title>");
        draw_frame(grid, tile);
        html(grid->page, "</g>\n");
    }
}

static void draw_switches(const Grid *grid) {
    for (int tile = 0; tile < mesh_tiles(grid->report->mesh); tile++) {
        const Point centre = switch_centre(grid, tile);
        html(grid->page, "<circle class=switch cx=%.0f cy=%.0f r=%d />", centre.x, centre.y, STREET / 2 + 2);
    }
}

void draw_layout(const MeshReport *report, const Teams *teams, GString *page) {
    const Mesh *mesh = report->mesh;
    const int room = (PAGE_WIDTH - 2 * MARGIN) / mesh->width - STREET;
    Grid grid = {report, page, CLAMP(room, LEAST_CORE_WIDTH, MOST_CORE_WIDTH), .lines = LEAST_LINES, .most_words = 1};
    for (int part = 0; part < report->round->part_count; part++)
        grid.lines = CLAMP((int)report->uses[part].shares->len, grid.lines, MOST_LINES - (mesh->height > 4));
    grid.core_height = (grid.lines + 1) * LINE_HEIGHT + BAR_HEIGHT + 2 * CORE_PADDING + 2;
    grid.most_words = fmax(grid.most_words, (double)report->busiest.words);
    for (guint i = 0; i < report->mapping->layout->hops->len; i++)
        grid.most_words = fmax(grid.most_words, (double)g_array_index(report->mapping->layout->hops, Hop, i).words);
    const int width = mesh->width * (grid.core_width + STREET) + 2 * MARGIN;
    html(page, "<svg class=layout viewBox=\"0 0 %d %d\" style=\"max-width:%dpx\" role=img aria-label=\"The layout\">\n",
         width, mesh->height * (grid.core_height + STREET) + 2 * MARGIN, width);
    draw_switches(&grid);
    draw_routes(&grid);
    draw_tiles(&grid, teams);
    html(page, "</svg>\n");
}
