/* mesh_page.c: a mesh's page from top to bottom. A team of like tiles has one colour wherever it shows. */
#include "report/mesh_sections.h"

#include "report/drawing.h"
#include "report/explain.h"
#include "report/sections.h"

#include <math.h>

enum { MOST_KIND_ROWS = 16, FIRST_HUE = 212, HUE_STEP = 137 /* the golden angle, which keeps any few far apart */ };

static void write_colours(const Teams *teams, GString *page) {
    html(page, "<style>");
    EACH_IN(Team, team, teams->list)
        html(page, ".team%d{--colour:hsl(%d 62%% 50%%)}", team->index, FIRST_HUE + team->index * HUE_STEP);
    html(page, "</style>\n");
}

static bool write_graph_pair(const MeshReport *report, const Teams *teams, Diags *diags, GString *page) {
    Arena *arena = report->arena;
    const Plan *plan = report->round->cast->plan;
    html(page,
         "<section id=graphs><h2>The graph</h2>\n<div class=\"pair uneven\"><figure class=card><figcaption>"
         "<b>As written</b> %s</figcaption>\n",
         counted(arena, plan->written->nodes->len, "node"));
    if (!write_drawing(arena, diags, page, dot_as_written(arena, plan)))
        return false;
    html(page,
         "</figure>\n<figure class=card><figcaption><b>On %s</b> Like tiles share a box. Arrows are words a "
         "round.</figcaption>\n",
         counted(arena, report->round->part_count, "tile"));
    GString *dot = dot_begin(arena, "tiles");
    g_string_append(dot, "ranksep=0.25; fontname=Helvetica; fontsize=9;\n");
    write_team_graph(arena, dot, report->mapping, teams);
    if (!write_drawing(arena, diags, page, g_string_append(dot, "}\n")->str))
        return false;
    html(page, "</figure></div></section>\n");
    return true;
}

static void write_layout(const MeshReport *report, const Teams *teams, GString *page) {
    html(page,
         "<section id=layout><h2>The layout</h2>\n<p class=aside>Each tile shows its utilisation, and has its switch "
         "at its lower right.%s</p>\n",
         report->bottleneck.part == NONE ? "" : " The bottleneck has a heavy frame.");
    html(page, "<div class=card><p class=legend><span><i class=net0></i>network 0</span> "
               "<span><i class=net1></i>network 1</span>");
    if (report->busiest.words)
        html(page, " A thicker route has more words: up to %s a round.",
             items_text(report->arena, (double)report->busiest.words, 0));
    html(page, "</p>\n");
    draw_layout(report, teams, page);
    html(page, "</div></section>\n");
}

/* The bar has a segment for each tile that does some of it. */
static void write_kind(const MeshReport *report, const Teams *teams, const Holding *kind, double work, GString *page) {
    Arena *arena = report->arena;
    html(page, "<tr><th>%s <small>%s</small><td class=wide><div class=bar>", share_text(arena, kind),
         place_text(arena, kind->first->node->loc));
    for (int part = 0; part < report->round->part_count; part++) {
        EACH_IN(Holding, share, report->uses[part].shares) {
            if (is_same_kind(share->first, kind->first))
                html(page, "<i class=team%d style=\"width:%.2f%%\" title=\"tile %s\"></i>", teams->of_part[part]->index,
                     100 * share->work / work, tile_text(arena, report->mesh, report->uses[part].tile));
        }
    }
    html(page, "</div><td class=count>%.1f%%<td class=aside>%s\n", 100 * kind->work / work,
         share_division(arena, kind));
}

static void write_filters(const MeshReport *report, const Teams *teams, GString *page) {
    const GPtrArray *kinds = shares_of(report->arena, report->round, every_part(report->round));
    const double work = fmax(shares_work(kinds, 0), 1);
    html(page,
         "<section id=filters><h2>Filters, by their share of the work</h2>\n<div class=card><table class=usage>\n");
    for (guint i = 0; i < MIN(kinds->len, MOST_KIND_ROWS); i++)
        write_kind(report, teams, kinds->pdata[i], work, page);
    if (kinds->len > MOST_KIND_ROWS)
        html(page, "<tr><th>%u more<td><td class=count>%.1f%%<td>\n", kinds->len - MOST_KIND_ROWS,
             100 * shares_work(kinds, MOST_KIND_ROWS) / work);
    if (kinds->len == 0)
        html(page, "<tr><th>It does nothing but read and write.\n");
    html(page, "</table></div></section>\n");
}

const char *mesh_report_page(const MeshReport *report, Diags *diags) {
    Arena *arena = report->arena;
    const Heading heading = mesh_heading(report);
    const Teams *teams = teams_of(arena, report->round, MOST_DRAWN_TEAMS);
    GString *page = heading_page(arena, &heading);
    write_colours(teams, page);
    html(page, "<p class=\"card verdict\">%s</p>\n", report->bottleneck.sentence);
    if (!write_graph_pair(report, teams, diags, page))
        return NULL;
    write_layout(report, teams, page);
    write_timeline(report, teams, page);
    write_filters(report, teams, page);
    return finish_page(arena, page, explain_text(arena, report->round->cast->plan));
}
