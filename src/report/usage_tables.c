/* usage_tables.c: the tables of `weir explain` for a machine, each made once and shown as text or on a page. */
#include "report/usage.h"

#include "base/files.h"
#include "mine/mine.h"
#include "report/sections.h"
#include "rtl/cost.h"

enum { MOST_FUNCTIONS = 12, MOST_LINES = 16, MOST_BLOCKS = 10, MOST_QUOTED = 70, MOST_NAME_COLUMNS = 44 };

/* A block with less of the cycles is not worth a row. */
#define LEAST_BLOCK_SHARE 0.005

typedef struct {
    const char *name;
    double cycles;
    const char *remark; /* may have several lines */
} Row;

typedef struct {
    const char *title;
    GArray *rows;        /* Row */
    bool quotes;         /* its remarks are source text */
    double whole;        /* that its rows are shares of */
    const char *summary; /* lines above its rows, or NULL */
} Table;

typedef enum { FUNCTIONS, LINES, BLOCKS, PATTERNS, HARDWARE, BUSES, UNITS, PORTS, TABLE_COUNT } TableId;

static const char *count_text(const Usage *usage, double count) {
    return items_text(usage->arena, round(count), 0);
}

static void add_row(Table *table, const char *name, double cycles, const char *remark) {
    g_array_append_vals(table->rows, &(Row){name, cycles, remark}, 1);
}

/* The line's text, or "" if its file cannot be read again. */
static const char *quote(Arena *arena, const SourceLine *line) {
    GBytes *bytes =
        line && g_file_test(line->file, G_FILE_TEST_IS_REGULAR) ? file_read(arena, diags_new(arena), line->file) : NULL;
    const char *at = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    for (int number = 1; at && number < line->line; number++)
        at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
    if (!at)
        return "";
    at += strspn(at, " \t");
    char *text = arena_printf(arena, "%.*s", (int)MIN(strcspn(at, "\r\n"), MOST_QUOTED), at);
    for (char *character = text; *character; character++)
        *character = g_ascii_iscntrl(*character) ? ' ' : *character;
    return arena_adopt(arena, g_utf8_make_valid(text, -1), g_free);
}

static void add_spendings(const Usage *usage, Table *table, const GPtrArray *list, guint most) {
    double rest = 0;
    for (guint i = 0; i < list->len; i++) {
        const Spending *spending = list->pdata[i];
        if (i < most)
            add_row(table, spending->name, spending->cycles, quote(usage->arena, spending->line));
        else
            rest += spending->cycles;
    }
    if (list->len > most)
        add_row(table, arena_printf(usage->arena, "%u more", list->len - most), rest, "");
}

static const char *block_remark(const Usage *usage, const HotBlock *block) {
    const Stretch *stretch = block->stretch;
    GString *text = arena_string(usage->arena);
    if (stretch->loop_cycles)
        g_string_printf(text, "a loop of %d cycles a trip, for %s trips", stretch->loop_cycles,
                        count_text(usage, (double)block->trips));
    else
        g_string_printf(text, "a block of %u instructions, entered %s times", stretch->length,
                        count_text(usage, (double)block->entries));
    g_string_append_printf(text, ", at address %u", stretch->start);
    if (stretch->stages > 1)
        g_string_append_printf(text, "; pipelined %d deep", stretch->stages);
    if (stretch->block && stretch->block->notes)
        g_string_append_printf(text, "; %s", stretch->block->notes);
    if (stretch->spills || stretch->reloads)
        g_string_append_printf(text, "; %d spills and %d reloads", stretch->spills, stretch->reloads);
    if (stretch->bound)
        g_string_append_printf(text, "\nbound by %s", stretch->bound);
    return text->str;
}

static void add_blocks(const Usage *usage, Table *table) {
    EACH_IN(HotBlock, block, usage->blocks) {
        if (table->rows->len == MOST_BLOCKS || usage_share(usage, (double)block->cycles) < LEAST_BLOCK_SHARE)
            return;
        add_row(table,
                block->line ? arena_printf(usage->arena, "%s:%d", block->line->file, block->line->line)
                            : arena_printf(usage->arena, "(in %s)", block->stretch->subroutine->name),
                (double)block->cycles, block_remark(usage, block));
    }
}

static void add_patterns(const Usage *usage, Table *table) {
    table->whole = (double)usage->counts.operations;
    for (guint i = 0; usage->patterns && i < usage->patterns->len; i++) {
        const MinedPattern *pattern = usage->patterns->pdata[i];
        const char *body = json_string_value(json_object_get(json_array_get(pattern->operations, 0), "body"));
        if (pattern->gain >= LEAST_BLOCK_SHARE)
            add_row(table, pattern->name, pattern->gain * table->whole,
                    arena_printf(usage->arena, "%s  (%.0f LUTs)", body, pattern->luts));
    }
}

static void add_hardware(const Usage *usage, Table *table) {
    static const char *const parts[HARDWARE_PARTS] = {"fetch and decode", "buses and sockets", "register files",
                                                      "function units", "around the memories"};
    Arena *arena = usage->arena;
    const HardwareCost cost = hardware_cost(usage->hardware);
    const Activity activity = {(double)usage->counts.cycles, (double)usage->moves, (double)usage->counts.operations};
    table->whole = cost.luts;
    table->summary = arena_printf(
        arena,
        "%s LUTs, %s flip-flops, %.0f block RAMs and %.0f multipliers.\n  %.0f MHz, set by a path from %s to %s.\n  "
        "This run takes %s and %s. The LUTs go to:",
        count_text(usage, cost.luts), count_text(usage, cost.flip_flops), cost.brams, cost.multipliers, cost.mhz,
        cost.path_from, cost.path_to, with_prefix(arena, activity.cycles / cost.mhz / 1e6, "s"),
        with_prefix(arena, hardware_joules(usage->hardware, activity), "J"));
    for (int part = 0; part < HARDWARE_PARTS; part++)
        add_row(table, parts[part], cost.part_luts[part], "");
}

static double row_percent(const Table *table, const Row *row) {
    return table->whole > 0 ? 100 * row->cycles / table->whole : 0;
}

static void add_buses(const Usage *usage, Table *table) {
    const Machine *machine = usage->image->machine;
    for (int bus = 0; bus < machine->bus_count; bus++) {
        const double immediates = (double)usage->immediate_cycles[bus];
        add_row(table, machine->buses[bus].name, (double)usage->counts.bus_moves[bus] + immediates,
                immediates ? arena_printf(usage->arena, "%s for long immediates", count_text(usage, immediates)) : "");
    }
}

static void add_ports(const Usage *usage, Table *table, const RegisterFile *file, const char *kind, const int *sockets,
                      int count) {
    for (int i = 0; i < count; i++)
        add_row(table, arena_printf(usage->arena, "%s, %s %d", file->name, kind, i + 1),
                (double)usage->socket_cycles[sockets[i]], "");
}

static const Table *make_tables(const Usage *usage) {
    static const char *const titles[TABLE_COUNT] = {"Cycles by function",
                                                    "Cycles by source line",
                                                    "Hot loops and blocks",
                                                    "Operations that new patterns would save",
                                                    "Hardware, as modelled for a Lattice ECP5",
                                                    "Buses in use",
                                                    "Units triggered",
                                                    "Register ports in use"};
    const Machine *machine = usage->image->machine;
    Table *tables = NEW_ARRAY(usage->arena, Table, TABLE_COUNT);
    for (int i = 0; i < TABLE_COUNT; i++)
        tables[i] =
            (Table){titles[i], arena_array(usage->arena, sizeof(Row)), i == LINES, (double)usage->counts.cycles, NULL};
    add_spendings(usage, &tables[FUNCTIONS], usage->functions, MOST_FUNCTIONS);
    add_spendings(usage, &tables[LINES], usage->lines, MOST_LINES);
    add_blocks(usage, &tables[BLOCKS]);
    add_patterns(usage, &tables[PATTERNS]);
    add_hardware(usage, &tables[HARDWARE]);
    add_buses(usage, &tables[BUSES]);
    for (int unit = 0; unit < machine->unit_count; unit++)
        add_row(&tables[UNITS], machine->units[unit].name, (double)usage->counts.unit_operations[unit], "");
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++) {
        add_ports(usage, &tables[PORTS], file, "read", file->reads, file->read_count);
        add_ports(usage, &tables[PORTS], file, "write", file->writes, file->write_count);
    }
    return tables;
}

static void make_headlines(const Usage *usage, KeyFigure *headlines) {
    Arena *arena = usage->arena;
    const CoreCounts *counts = &usage->counts;
    const Image *image = usage->image;
    *headlines++ = (KeyFigure){count_text(usage, (double)counts->cycles),
                               arena_printf(arena, "cycles, %.0f%% empty and %.0f%% stalled",
                                            100 * usage_share(usage, (double)usage->empty_cycles),
                                            100 * usage_share(usage, (double)counts->stall_cycles))};
    *headlines++ =
        (KeyFigure){count_text(usage, (double)counts->operations),
                    arena_printf(arena, "operations, %.2f a cycle", usage_share(usage, (double)counts->operations))};
    *headlines++ = (KeyFigure){count_text(usage, (double)counts->float_operations), "operations on floats"};
    *headlines++ = (KeyFigure){count_text(usage, (double)usage->moves),
                               arena_printf(arena, "moves, %.2f a cycle", usage_share(usage, (double)usage->moves))};
    *headlines++ = (KeyFigure){count_text(usage, image->instruction_count),
                               arena_printf(arena, "instructions of %d bits", image->instruction_bits)};
    *headlines = (KeyFigure){count_text(usage, image->contents[0].size), "bytes of static data"};
}

/* ---- Text ---- */

static void append_table(const Usage *usage, GString *text, const Table *table) {
    const int figures = (int)strlen(count_text(usage, fmax(table->whole, (double)usage->counts.cycles)));
    int names = 0;
    for (guint i = 0; i < table->rows->len; i++)
        names = MAX(names, MIN((int)strlen(g_array_index(table->rows, Row, i).name), MOST_NAME_COLUMNS));
    g_string_append_printf(text, "\n%s\n", table->title);
    if (table->summary)
        g_string_append_printf(text, "  %s\n", table->summary);
    for (guint i = 0; i < table->rows->len; i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        GString *remark = g_string_append(arena_string(usage->arena), row->remark);
        g_string_replace(remark, "\n", arena_printf(usage->arena, "\n%*s", figures + names + 14, ""), 0);
        g_string_append_printf(text, "  %*s %6.1f%%  %-*s%s%s\n", figures, count_text(usage, row->cycles),
                               row_percent(table, row), remark->len ? names : 0, row->name, remark->len ? "  " : "",
                               remark->str);
    }
}

const char *usage_text(const Usage *usage, Heading heading) {
    make_headlines(usage, heading.lines);
    GString *text = heading_text(usage->arena, &heading);
    const Table *tables = make_tables(usage);
    for (int i = 0; i < TABLE_COUNT; i++)
        append_table(usage, text, &tables[i]);
    return text->str;
}

/* ---- The page ---- */

static void write_table(const Usage *usage, GString *page, const Table *table) {
    html(page, "<section><h2>%s</h2>\n", table->title);
    if (table->summary)
        html(page, "<p class=aside>%s</p>\n", table->summary);
    html(page, "<div class=card><table class=usage>\n");
    for (guint i = 0; i < table->rows->len; i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        const double percent = row_percent(table, row);
        html(page,
             "<tr><th>%s<td class=share><div class=bar><i class=c0 style=\"width:%.2f%%\"></i></div>"
             "<td class=count>%.1f%%<td class=count>%s<td class=%s>%s\n",
             row->name, percent, percent, count_text(usage, row->cycles), table->quotes ? "quote" : "aside",
             row->remark);
    }
    html(page, "</table></div></section>\n");
}

const char *usage_page(const Usage *usage, Heading heading, const char *plan) {
    make_headlines(usage, heading.lines);
    GString *page = heading_page(usage->arena, &heading);
    html(page, "<section><h2>The machine</h2>\n<p class=aside>%s</p>\n<div class=card>", MACHINE_DRAWING_KEY);
    draw_machine(usage, page);
    html(page, "</div></section>\n");
    const Table *tables = make_tables(usage);
    for (TableId id = FUNCTIONS; id < TABLE_COUNT; id++) {
        g_string_append(page, id == BUSES ? "<div class=trio>\n" : "");
        write_table(usage, page, &tables[id]);
    }
    html(page, "</div>\n");
    return finish_page(usage->arena, page, plan);
}
