/* mesh_text.c: the report in a screenful or two, however many tiles and filters there are. */
#include "report/mesh_sections.h"

#include "base/bits.h"
#include "report/explain.h"
#include "report/sections.h"

#include <math.h>

enum { COLUMNS = 116, MOST_PLAN_LINES = 25, MOST_TEAMS = 10, MOST_KINDS = 10, MOST_TEAM_KINDS = 3, MOST_PLACES = 8 };

static void append_wrapped(GString *text, const char *words) {
    while (*words) {
        const char *end = words + MIN(strlen(words), COLUMNS);
        while (*end && *end != ' ' && end > words)
            end--;
        end = end > words ? end : words + 1 + strcspn(words + 1, " ");
        g_string_append_printf(text, "  %.*s\n", (int)(end - words), words);
        words = end + strspn(end, " ");
    }
}

/* Each long section is cut short. */
static void append_plan(const MeshReport *report, GString *text) {
    g_auto(GStrv) sections = g_strsplit(explain_text(report->arena, report->round->cast->plan), "\n\n", 0);
    for (char **section = sections; *section; section++) {
        g_auto(GStrv) lines = g_strsplit(g_strchomp(*section), "\n", 0);
        const guint count = g_strv_length(lines), shown = count > 2 * MOST_PLAN_LINES ? MOST_PLAN_LINES : count;
        for (guint i = 0; i < shown; i++)
            g_string_append_printf(text, "%s\n", lines[i]);
        if (shown < count)
            g_string_append_printf(text, "  ... and %u more lines, which --html has\n", count - shown);
        g_string_append_c(text, '\n');
    }
}

static void append_filters(const MeshReport *report, GString *text) {
    Arena *arena = report->arena;
    const GPtrArray *shares = shares_of(arena, report->round, every_part(report->round));
    const double work = fmax(shares_work(shares, 0), 1);
    g_string_append(text, shares->len ? "\nFilters, by their share of the work\n" : "");
    for (guint i = 0; i < MIN(shares->len, MOST_KINDS); i++) {
        const Holding *share = shares->pdata[i];
        g_string_append_printf(text, "  %5.1f%%  %s: %s\n", 100 * share->work / work, share_text(arena, share),
                               share_division(arena, share));
    }
    if (shares->len > MOST_KINDS)
        g_string_append_printf(text, "  %5.1f%%  %u more\n", 100 * shares_work(shares, MOST_KINDS) / work,
                               shares->len - MOST_KINDS);
}

typedef struct {
    double low, high;
} Range;

static Range widened(Range range, double value) {
    return (Range){fmin(range.low, value), fmax(range.high, value)};
}

static const char *range_text(Arena *arena, Range range) {
    const double low = round(100 * range.low), high = round(100 * range.high);
    return low == high ? arena_printf(arena, "%.0f%%", low) : arena_printf(arena, "%.0f-%.0f%%", low, high);
}

static void append_team_use(const MeshReport *report, const Team *team, GString *text) {
    Arena *arena = report->arena;
    Range executing = {1, 0}, blocked = executing, stalled = executing, memory = executing;
    GString *places = arena_string(arena);
    int count = 0;
    EACH_BIT(part, team->parts) {
        const TileUse *use = &report->uses[part];
        executing = widened(executing, use->executing);
        blocked = widened(blocked, use->blocked);
        stalled = widened(stalled, use->stalled);
        memory = widened(memory, (double)use->bytes / (double)use->capacity);
        if (count++ < MOST_PLACES)
            g_string_append_printf(places, " %s", tile_text(arena, report->mesh, use->tile));
    }
    g_string_append_printf(text, "  %9s %9s %9s %9s  %s", range_text(arena, executing), range_text(arena, blocked),
                           range_text(arena, stalled), range_text(arena, memory),
                           team_title(arena, report->mapping, team));
    if (count > 1)
        g_string_append_printf(text, ":%s%s", places->str, count > MOST_PLACES ? " ..." : "");
    g_string_append_c(text, '\n');
}

static void append_team_filters(Arena *arena, const Team *team, GString *text) {
    enum { INDENT = 45 };
    for (guint i = 0; i < MIN(team->shares->len, MOST_TEAM_KINDS); i++) {
        const guint rest = i + 1 == MOST_TEAM_KINDS ? team->shares->len - MOST_TEAM_KINDS : 0;
        g_string_append_printf(text, "%*s%s%s\n", INDENT, "", share_text(arena, team->shares->pdata[i]),
                               rest ? arena_printf(arena, ", and %u more", rest) : "");
    }
}

static void append_network(const MeshReport *report, GString *text) {
    Arena *arena = report->arena;
    const Round *round = report->round;
    g_string_append_printf(text, "\nNetwork: %s a round, on %s\n",
                           counted(arena, round->traffic.transfers->len, "transfer"),
                           counted(arena, report->links->len, "link"));
    if (report->busiest.words)
        g_string_append_printf(text, "  the busiest link is %s: %s a round\n", link_text(report, &report->busiest),
                               counted(arena, (double)report->busiest.words, "word"));
    for (guint i = 0; i < MIN(round->ports->len, MOST_PLACES); i++) {
        const EdgePort *port = &report->mapping->layout->ports[i];
        g_string_append_printf(text, "  %s is %s of tile %s, on network %d: %s a round\n",
                               port_text(arena, round->ports->pdata[i]), side_name(port->side),
                               tile_text(arena, report->mesh, port->tile), port->network,
                               counted(arena, (double)port_words(round, round->ports->pdata[i]), "word"));
    }
    if (round->ports->len > MOST_PLACES)
        g_string_append_printf(text, "  and %u more ports\n", round->ports->len - MOST_PLACES);
}

const char *mesh_report_text(const MeshReport *report) {
    Arena *arena = report->arena;
    GString *text = arena_string(arena);
    append_plan(report, text);
    const Heading heading = mesh_heading(report);
    g_string_append_printf(text, "%s\nBottleneck\n", heading_text(arena, &heading)->str);
    append_wrapped(text, report->bottleneck.sentence);
    append_filters(report, text);
    g_string_append(text, "\nTiles\n  executing   blocked   stalled    memory\n");
    const Teams *teams = teams_of(arena, report->round, MOST_TEAMS);
    EACH_IN(Team, team, teams->list) {
        append_team_use(report, team, text);
        append_team_filters(arena, team, text);
    }
    append_network(report, text);
    return text->str;
}
