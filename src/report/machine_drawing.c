/* machine_drawing.c: units and register files in a row, with a socket down from each port across the buses. */
#include "report/sections.h"
#include "report/usage.h"

enum {
    PORT_PITCH = 18,
    BUS_PITCH = 18,
    BOX_GAP = 10,
    BOX_HEIGHT = 58,
    SOCKET_TOP = BOX_HEIGHT + 16,
    FIRST_BUS = SOCKET_TOP + 16,
    CHARACTER_WIDTH = 7,
    LEAST_BOX_WIDTH = 58,
    SHARE_WIDTH = 44, /* of the figure after a bus */
    HEATS = 5,
};

typedef struct {
    const Usage *usage;
    const Machine *machine;
    GString *boxes, *sockets;
    int x; /* where the next box goes */
} Drawing;

typedef struct {
    const char *name, *detail, *title;
    double share;
    int sockets[2 * MAX_FILE_PORTS], socket_count;
    int trigger; /* among them, or NONE */
} Part;

static int heat(double share) {
    return (int)MIN(ceil(share * HEATS), HEATS);
}

static int text_width(const char *text) {
    return CHARACTER_WIDTH * (int)strlen(text) + BOX_GAP;
}

static int bus_height(int bus) {
    return FIRST_BUS + bus * BUS_PITCH;
}

static void draw_socket(const Drawing *drawing, int number, int x, bool triggers) {
    const Usage *usage = drawing->usage;
    const Socket *socket = &drawing->machine->sockets[number];
    const double share = usage_share(usage, (double)usage->socket_cycles[number]);
    const int bottom = socket->buses ? bus_height(MAX_BUSES - 1 - __builtin_clzll(socket->buses)) + 7 : SOCKET_TOP + 8;
    html(drawing->sockets,
         "<g class=\"socket heat%d\"><title>%s%s: %.1f%%</title><rect x=%d y=%d width=10 height=%d rx=5 />"
         "<path class=%s d=\"M%d %dh10l-5 %dz\"/></g>\n",
         heat(share), socket->name, triggers ? ", the trigger" : "", 100 * share, x - 5, SOCKET_TOP,
         bottom - SOCKET_TOP, triggers ? "trigger" : "port", x - 5, BOX_HEIGHT + (socket->is_input ? 13 : 3),
         socket->is_input ? -10 : 10);
    for (int bus = 0; bus < drawing->machine->bus_count; bus++) {
        if (!(socket->buses >> bus & 1))
            continue;
        const double used =
            usage_share(usage, (double)usage->connection_moves[number * drawing->machine->bus_count + bus]);
        html(drawing->sockets, "<circle class=%s cx=%d cy=%d r=%.1f><title>%s and %s: %.1f%%</title></circle>\n",
             used > 0 ? "used" : "unused", x, bus_height(bus), 2.2 + 3.8 * sqrt(used), socket->name,
             drawing->machine->buses[bus].name, 100 * used);
    }
}

static void draw_part(Drawing *drawing, const Part *part) {
    const int width = MAX(MAX(part->socket_count * PORT_PITCH, LEAST_BOX_WIDTH), text_width(part->name));
    const int middle = drawing->x + width / 2;
    html(drawing->boxes,
         "<g class=\"part heat%d\"><title>%s</title><rect x=%d y=1 width=%d height=%d rx=%d />"
         "<text class=name x=%d y=19>%s</text><text x=%d y=35>%s</text><text x=%d y=50>%.0f%%</text></g>\n",
         heat(part->share), part->title, drawing->x, width, BOX_HEIGHT, part->trigger == NONE ? 0 : 9, middle,
         part->name, middle, part->detail, middle, 100 * part->share);
    for (int i = 0; i < part->socket_count; i++)
        draw_socket(drawing, part->sockets[i], middle + (2 * i + 1 - part->socket_count) * PORT_PITCH / 2,
                    i == part->trigger);
    drawing->x += width + BOX_GAP;
}

static void draw_unit(Drawing *drawing, int number) {
    Arena *arena = drawing->usage->arena;
    const FunctionUnit *unit = &drawing->machine->units[number];
    GString *operations = arena_string(arena);
    for (int i = 0; i < unit->operation_count; i++)
        g_string_append_printf(operations, "%s%s", i ? " " : "", unit->operations[i].operation->name);
    Part part = {unit->name,
                 arena_printf(arena, "%d op%s", unit->operation_count, unit->operation_count == 1 ? "" : "s"),
                 operations->str, usage_share(drawing->usage, (double)drawing->usage->counts.unit_operations[number]),
                 .trigger = MAX(unit->trigger, 0)};
    for (int i = 0; i < unit->port_count; i++)
        part.sockets[part.socket_count++] = unit->ports[i].socket;
    draw_part(drawing, &part);
}

/* A file is as busy as its busiest port. */
static void draw_file(Drawing *drawing, const RegisterFile *file) {
    Arena *arena = drawing->usage->arena;
    Part part = {file->name, arena_printf(arena, "%d × %d", file->size, file->bits),
                 arena_printf(arena, "%d registers of %d bits", file->size, file->bits), .trigger = NONE};
    for (int i = 0; i < file->write_count + file->read_count; i++) {
        const int socket = i < file->write_count ? file->writes[i] : file->reads[i - file->write_count];
        part.sockets[part.socket_count++] = socket;
        part.share = fmax(part.share, usage_share(drawing->usage, (double)drawing->usage->socket_cycles[socket]));
    }
    draw_part(drawing, &part);
}

static void draw_buses(const Drawing *drawing, GString *page, int left) {
    for (int bus = 0; bus < drawing->machine->bus_count; bus++) {
        const double share = bus_share(drawing->usage, bus);
        const int y = bus_height(bus);
        html(page,
             "<g class=\"bus heat%d\"><rect x=%d y=%d width=%d height=7 /><text x=%d y=%d>%s</text>"
             "<text x=%d y=%d>%.0f%%</text></g>\n",
             heat(share), left, y - 3, drawing->x - left, left - 6, y + 4, drawing->machine->buses[bus].name,
             drawing->x + SHARE_WIDTH - 6, y + 4, 100 * share);
    }
}

void draw_machine(const Usage *usage, GString *page) {
    const Machine *machine = usage->image->machine;
    int left = 0;
    for (int bus = 0; bus < machine->bus_count; bus++)
        left = MAX(left, text_width(machine->buses[bus].name));
    Drawing drawing = {usage, machine, arena_string(usage->arena), arena_string(usage->arena), left + BOX_GAP};
    for (int unit = 0; unit < machine->unit_count; unit++)
        draw_unit(&drawing, unit);
    for (int file = 0; file < machine->file_count; file++)
        draw_file(&drawing, &machine->files[file]);
    const int width = drawing.x + SHARE_WIDTH, height = bus_height(machine->bus_count);
    html(page, "<svg class=machine viewBox=\"0 0 %d %d\" style=\"min-width:%dpx;max-width:%dpx\">\n", width, height,
         width * 2 / 3, width * 3 / 2);
    draw_buses(&drawing, page, left);
    g_string_append_printf(page, "%s%s</svg>", drawing.sockets->str, drawing.boxes->str);
}
