/* headlines.c: a title, a notice and a few figures. */
#include "report/headlines.h"

#include "base/embedded.h"
#include "report/sections.h"

GString *heading_text(Arena *arena, const Heading *heading) {
    GString *text = arena_string(arena);
    g_string_printf(text, "%s on %s: %s\n", heading->program, heading->machine, heading->ending);
    if (heading->notice)
        g_string_append_printf(text, "  NOTE: %s\n", heading->notice);
    for (int i = 0; i < KEY_FIGURES; i++)
        g_string_append_printf(text, "  %s %s\n", heading->lines[i].figure, heading->lines[i].meaning);
    return text;
}

GString *heading_page(Arena *arena, const Heading *heading) {
    GString *page = g_string_append(arena_string(arena), embedded_file("report_head.html")->data);
    html(page, "<title>%s on %s: weir explain</title>\n<header><h1>%s on %s</h1><p class=aside>%s</p></header>\n",
         heading->program, heading->machine, heading->program, heading->machine, heading->ending);
    if (heading->notice)
        html(page, "<p class=\"card notice\">%s</p>\n", heading->notice);
    html(page, "<ul class=tiles>\n");
    for (int i = 0; i < KEY_FIGURES; i++)
        html(page, "<li class=card><b>%s</b>%s\n", heading->lines[i].figure, heading->lines[i].meaning);
    html(page, "</ul>\n");
    return page;
}

const char *finish_page(Arena *arena, GString *page, const char *plan) {
    if (plan)
        html(page, "<section><h2>The stream program</h2><pre class=\"card plan\">%s</pre></section>\n", plan);
    /* A file's name may be any bytes. */
    return arena_adopt(arena, g_utf8_make_valid(page->str, -1), g_free);
}
