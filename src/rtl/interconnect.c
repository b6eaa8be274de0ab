/* interconnect.c: the decoder, the buses and the sockets.
 *
 * A move's source and destination are decoded whatever its guard is, since the machine's rules keep two moves of one
 * instruction from sharing a socket. The guard then only enables the write. */
#include "rtl/datapath.h"

enum { WORD_BITS = 32 };

/* A signal that is worked out from the instruction that is being decoded, for the cycle in which that runs. */
static Net *decoded(Datapath *path, const char *name, int bits, const char *value) {
    return path->decodes_ahead ? module_register(path->module, name, bits, value)
                               : module_wire(path->module, name, bits, value);
}

static const char *if_else_zero(Datapath *path, const char *condition, const char *value, int bits) {
    return TEXT(path->module, "%s ? %s : %s", condition, value, module_number(path->module, bits, 0));
}

/* ---- Fields ---- */

static Net *write_field(Datapath *path, const char *owner, const char *role, BitField field) {
    Module *module = path->module;
    return field.bits ? module_wire(module, NAME(module, "%s_%s", owner, role), field.bits,
                                    net_bits(module, path->instruction, field.start, field.bits))
                      : NULL;
}

static Net *given_up(Datapath *path, int bus) {
    Module *module = path->module;
    GPtrArray *terms = arena_list(module->arena);
    for (int i = 0; i < path->machine->template_count; i++)
        if (path->machine->templates[i].buses >> bus & 1)
            ADD(terms, TEXT(module, "%s == %s", net_whole(module, path->template),
                            module_number(module, path->template->bits, (uint64_t)i + 1)));
    if (!terms->len)
        return NULL;
    const char *name = NAME(module, "%s_is_given_up", path->machine->buses[bus].name);
    return module_wire(module, name, 1, module_join(module, terms, " || ", ""));
}

static void write_lane_fields(Datapath *path, int bus) {
    const MoveSlot *slot = &path->hardware->encoding->slots[bus];
    const char *name = path->machine->buses[bus].name;
    Lane *lane = &path->lanes[bus];
    lane->guard = write_field(path, name, "guard_field", slot->guard);
    lane->source = write_field(path, name, "source", slot->source.field);
    lane->destination = write_field(path, name, "destination", slot->destination.field);
    lane->is_given_up = given_up(path, bus);
}

/* ---- Endpoints ---- */

static const TerminalField *field_of(const Datapath *path, int bus, bool is_destination) {
    const MoveSlot *slot = &path->hardware->encoding->slots[bus];
    return is_destination ? &slot->destination : &slot->source;
}

static bool is_same_port(Terminal a, Terminal b) {
    return a.kind == b.kind && a.owner == b.owner && a.index == b.index && a.socket == b.socket;
}

/* An idle slot is zeros, and one that is given up holds anything, so either may seem to name a port. */
static bool may_seem_named(const Datapath *path, const Tap *tap) {
    return tap->range->first == 0 || path->lanes[tap->bus].is_given_up;
}

static void add_endpoint(Datapath *path, Endpoint endpoint) {
    Module *module = path->module;
    EACH_IN(Endpoint, other, path->endpoints)
        if (is_same_port(other->terminal, endpoint.terminal))
            return; /* two ports of a file on one socket */
    endpoint.taps = arena_array(module->arena, sizeof(Tap));
    for (int bus = 0; bus < path->machine->bus_count; bus++) {
        const TerminalField *field = field_of(path, bus, endpoint.is_input);
        for (int i = 0; i < field->range_count; i++) {
            const Tap tap = {bus, &field->ranges[i]};
            if (!is_same_port(tap.range->terminal, endpoint.terminal))
                continue;
            /* The first tap is the one that is taken if no other is named, so its match is not waited for. */
            g_array_insert_val(endpoint.taps, may_seem_named(path, &tap) ? 0 : endpoint.taps->len, tap);
            break;
        }
    }
    if (!endpoint.is_input)
        endpoint.data = module_wire(module, NAME(module, "%s", endpoint.name), endpoint.bits, NULL);
    ADD(path->endpoints, CLONE(module->arena, Endpoint, &endpoint));
}

static void add_file_endpoints(Datapath *path, int owner) {
    const RegisterFile *file = &path->machine->files[owner];
    for (int i = 0; i < file->read_count + file->write_count; i++) {
        const bool is_input = i >= file->read_count;
        const int port = is_input ? i - file->read_count : i;
        add_endpoint(
            path, (Endpoint){
                      .terminal = {TERMINAL_REGISTER, owner, 0, is_input ? file->writes[port] : file->reads[port], 0},
                      .name = TEXT(path->module, "%s_%s%d", file->name, is_input ? "write" : "read", port),
                      .is_input = is_input,
                      .bits = hardware_file_bits(path->hardware, owner),
                      .index_bits = file->size > 1 ? index_bits_for((uint64_t)file->size) : 0,
                  });
    }
}

static void add_unit_endpoints(Datapath *path, int owner) {
    const FunctionUnit *unit = &path->machine->units[owner];
    for (int i = 0; i < unit->port_count; i++) {
        const Port *port = &unit->ports[i];
        const bool chooses = i == unit->trigger && unit->operation_count > 1;
        const bool is_input = path->machine->sockets[port->socket].is_input;
        if (owner == path->machine->control && is_input && i != unit->trigger)
            continue;
        add_endpoint(path, (Endpoint){
                               .terminal = {TERMINAL_PORT, owner, i, port->socket, 0},
                               .name = TEXT(path->module, "%s_%s", unit->name, port->name),
                               .is_input = is_input,
                               .bits = owner == path->machine->control ? path->address_bits : port->bits,
                               .index_bits = chooses ? index_bits_for((uint64_t)unit->operation_count) : 0,
                           });
    }
}

void datapath_write_fields(Datapath *path) {
    const Machine *machine = path->machine;
    module_section(path->module, "The fields of the instruction that is being decoded.");
    path->template = write_field(path, "template", "field", path->hardware->encoding->template);
    for (int bus = 0; bus < machine->bus_count; bus++)
        write_lane_fields(path, bus);
    module_section(path->module, "What the register files and the units give.");
    for (int i = 0; i < machine->file_count; i++)
        add_file_endpoints(path, i);
    for (int i = 0; i < machine->unit_count; i++)
        add_unit_endpoints(path, i);
}

Endpoint *datapath_unit_port(const Datapath *path, int unit, int port) {
    EACH_IN(Endpoint, endpoint, path->endpoints)
        if (endpoint->terminal.kind == TERMINAL_PORT && endpoint->terminal.owner == unit &&
            endpoint->terminal.index == port)
            return endpoint;
    return NULL;
}

GPtrArray *datapath_file_ports(const Datapath *path, int file, bool is_input) {
    GPtrArray *ports = arena_list(path->module->arena);
    EACH_IN(Endpoint, endpoint, path->endpoints)
        if (endpoint->terminal.kind == TERMINAL_REGISTER && endpoint->terminal.owner == file &&
            endpoint->is_input == is_input)
            ADD(ports, endpoint);
    return ports;
}

/* ---- Matching ---- */

/* Whether a code of another range has the same bits above this one, and so needs it to be told apart. */
static bool bit_matters(const TerminalField *field, const CodeRange *range, int bit) {
    for (const CodeRange *other = field->ranges; other < field->ranges + field->range_count; other++)
        if ((other->first ^ range->first) >> bit == 1)
            return true;
    return false;
}

/* Codes that mean nothing may match too. */
static const char *range_match(Datapath *path, int bus, bool is_destination, const CodeRange *range) {
    Module *module = path->module;
    const TerminalField *field = field_of(path, bus, is_destination);
    Net *net = is_destination ? path->lanes[bus].destination : path->lanes[bus].source;
    GPtrArray *slices = arena_list(module->arena);
    GString *digits = arena_string(module->arena);
    for (int low = range->count > 1 ? index_bits_for(range->count) : 0, end = low; low < field->field.bits;
         low = ++end) {
        for (; end < field->field.bits && bit_matters(field, range, end); end++)
            g_string_prepend_c(digits, range->first >> end & 1 ? '1' : '0');
        if (end > low)
            ADD(slices, net_bits(module, net, low, end - low));
    }
    return slices->len ? TEXT(module, "%s == %zu'b%s", module_vector(module, slices), digits->len, digits->str)
                       : "1'b1";
}

static const char *tap_match(Datapath *path, const Endpoint *endpoint, const Tap *tap) {
    return range_match(path, tap->bus, endpoint->is_input, tap->range);
}

/* Unlike its match, this holds only if the slot has a move. */
static const char *tap_is_named(Datapath *path, const Endpoint *endpoint, const Tap *tap) {
    Module *module = path->module;
    const Lane *lane = &path->lanes[tap->bus];
    const char *named = tap_match(path, endpoint, tap);
    if (tap->range->first == 0)
        named = TEXT(module, "%s && %s != 0", named, net_whole(module, lane->guard));
    return lane->is_given_up ? TEXT(module, "%s && !%s", named, net_whole(module, lane->is_given_up)) : named;
}

#define EACH_TAP(tap, endpoint)                                                                                        \
    for (Tap *tap = (Tap *)(void *)(endpoint)->taps->data, *tap##_first = tap;                                         \
         tap && tap < tap##_first + (endpoint)->taps->len; tap++)

const char *endpoint_decoded_index(Datapath *path, const Endpoint *endpoint) {
    Module *module = path->module;
    const char *index = module_number(module, MAX(endpoint->index_bits, 1), 0);
    EACH_TAP(tap, endpoint) {
        if (!endpoint->index_bits)
            break;
        const Lane *lane = &path->lanes[tap->bus];
        const char *own =
            net_bits(module, endpoint->is_input ? lane->destination : lane->source, 0, endpoint->index_bits);
        index = tap == tap_first ? own : TEXT(module, "%s ? %s : %s", tap_is_named(path, endpoint, tap), own, index);
    }
    return index;
}

const char *endpoint_index(Datapath *path, const Endpoint *endpoint) {
    Module *module = path->module;
    const char *index = endpoint_decoded_index(path, endpoint);
    if (!endpoint->index_bits)
        return index;
    const char *role = endpoint->terminal.kind == TERMINAL_PORT ? "operation" : "index";
    return net_whole(module, decoded(path, NAME(module, "%s_%s", endpoint->name, role), endpoint->index_bits, index));
}

/* ---- Buses ---- */

static const char *guard_value(Datapath *path, const BusGuard *guard) {
    return TEXT(path->module, "%s%s", guard->inverted ? "!" : "",
                net_bits(path->module, path->guard_bits[guard->file], guard->index, 1));
}

static Net *write_enable(Datapath *path, int index) {
    Module *module = path->module;
    const Bus *bus = &path->machine->buses[index];
    const Lane *lane = &path->lanes[index];
    const int bits = lane->guard->bits;
    const char *name = NAME(module, bus->guard_count ? "%s_guard" : "%s_enable", bus->name);
    const char *field = net_whole(module, lane->guard), *is_empty = net_whole(module, path->is_empty);
    if (lane->is_given_up)
        field = if_else_zero(path, TEXT(module, "!%s", net_whole(module, lane->is_given_up)), field, bits);
    Net *code = path->decodes_ahead
                    ? module_register_with_reset(module, name, bits, field, is_empty, 0)
                    : module_wire(module, name, bits, TEXT(module, "%s ? %d'd0 : %s", is_empty, bits, field));
    if (!bus->guard_count)
        return code;
    GPtrArray *values = arena_list(module->arena);
    ADD(values, "2'b10");
    for (int i = 0; i < (1 << bits) - GUARD_FIRST; i++) {
        /* A code that means nothing repeats the one that differs only in its top bit, which takes the least logic. */
        const int same = i < bus->guard_count ? i : i - (1 << (bits - 1));
        ADD(values, same >= 0 ? guard_value(path, &bus->guards[same]) : same == -1 ? "1'b1" : "1'b0");
    }
    Net *guards = module_wire(module, NAME(module, "%s_guards", bus->name), 1 << bits, module_vector(module, values));
    return module_wire(module, NAME(module, "%s_enable", bus->name), 1,
                       TEXT(module, "%s[%s]", net_whole(module, guards), net_whole(module, code)));
}

/* What is known to the decoder goes through a register that is 0 unless it is chosen, and so needs no gate. */
static const char *write_known_source(Datapath *path, const char *name, const char *match, Net *value, int used,
                                      int bits, bool is_signed) {
    Module *module = path->module;
    const int kept = MIN(used, bits);
    const char *bits_kept = net_bits(module, value, 0, kept);
    Net *net = path->decodes_ahead
                   ? module_register_with_reset(module, name, kept, bits_kept, TEXT(module, "run && !(%s)", match), 0)
                   : module_wire(module, name, kept, if_else_zero(path, match, bits_kept, kept));
    return net_resized(module, net, kept, bits, is_signed);
}

static const char *write_source(Datapath *path, const Endpoint *endpoint, const Tap *tap, int bits) {
    Module *module = path->module;
    const char *name = NAME(module, "%s_from_%s", path->machine->buses[tap->bus].name, endpoint->name);
    const char *match = tap_match(path, endpoint, tap);
    const RegisterFile *file =
        endpoint->terminal.kind == TERMINAL_REGISTER ? &path->machine->files[endpoint->terminal.owner] : NULL;
    if (file && file->kind == FILE_IMMEDIATE)
        return write_known_source(path, name, match, endpoint->data, endpoint->bits, bits, file->is_signed);
    const char *is_chosen = net_whole(module, decoded(path, name, 1, match));
    return TEXT(module, "{%d{%s}} & %s", bits, is_chosen, net_resized(module, endpoint->data, WORD_BITS, bits, false));
}

/* No more than its widest destination takes. */
static int lane_bits(const Datapath *path, int bus) {
    int bits = 0;
    EACH_IN(Endpoint, endpoint, path->endpoints)
        EACH_TAP(tap, endpoint)
    bits = endpoint->is_input && tap->bus == bus ? MAX(bits, endpoint->bits) : bits;
    return MIN(bits, path->machine->buses[bus].bits);
}

static void write_bus(Datapath *path, int index) {
    Module *module = path->module;
    const Bus *bus = &path->machine->buses[index];
    Lane *lane = &path->lanes[index];
    const int bits = lane_bits(path, index);
    if (!bits)
        return;
    module_section(module, "The bus %s.", bus->name);
    lane->enable = write_enable(path, index);
    GPtrArray *terms = arena_list(module->arena);
    const TerminalField *field = field_of(path, index, false);
    for (const CodeRange *range = field->ranges; range < field->ranges + field->range_count; range++)
        if (range->terminal.kind == TERMINAL_IMMEDIATE)
            ADD(terms, write_known_source(path, NAME(module, "%s_immediate", bus->name),
                                          range_match(path, index, false, range), lane->source, bus->immediate_bits,
                                          bits, bus->immediate_signed));
    EACH_IN(Endpoint, endpoint, path->endpoints)
        EACH_TAP(tap, endpoint)
    if (!endpoint->is_input && tap->bus == index)
        ADD(terms, write_source(path, endpoint, tap, bits));
    lane->data = module_wire(module, NAME(module, "%s_data", bus->name), bits,
                             module_join(module, terms, " | ", module_number(module, bits, 0)));
}

void datapath_write_buses(Datapath *path) {
    for (int bus = 0; bus < path->machine->bus_count; bus++)
        write_bus(path, bus);
}

/* ---- Input sockets ---- */

const char *endpoint_strobe(Datapath *path, const Endpoint *endpoint) {
    Module *module = path->module;
    GPtrArray *terms = arena_list(module->arena);
    EACH_TAP(tap, endpoint) {
        const char *name = NAME(module, "%s_to_%s", path->machine->buses[tap->bus].name, endpoint->name);
        /* With an idle bus the gates do no harm, and they make this the same register as the socket's. */
        Net *is_named = decoded(path, name, 1, (tap == tap_first ? tap_match : tap_is_named)(path, endpoint, tap));
        ADD(terms,
            TEXT(module, "%s && %s", net_whole(module, path->lanes[tap->bus].enable), net_whole(module, is_named)));
    }
    const char *any = module_join(module, terms, " || ", "1'b0");
    return net_whole(module, module_wire(module, NAME(module, "%s_strobe", endpoint->name), 1, any));
}

/* A tree of two-way choices among the values from `first`, by the bits of `select` below `level`. */
static const char *choice_tree(Module *module, const GPtrArray *values, Net *select, guint first, int level) {
    if (level == 0)
        return values->pdata[first];
    const guint second = first + (1U << (level - 1));
    const char *low = choice_tree(module, values, select, first, level - 1);
    if (second >= values->len)
        return low;
    const char *high = choice_tree(module, values, select, second, level - 1);
    return TEXT(module, level == select->bits ? "%s ? %s : %s" : "(%s ? %s : %s)",
                net_bits(module, select, level - 1, 1), high, low);
}

/* The buses of a socket in the order in which it numbers them, and its widest port. */
typedef struct {
    int buses[MAX_BUSES], count, bits;
    int numbers[MAX_BUSES]; /* by bus, plus 1 */
} SocketPlan;

static bool is_on(const Endpoint *endpoint, int socket) {
    return endpoint->is_input && endpoint->terminal.socket == socket;
}

static SocketPlan plan_socket(const Datapath *path, int socket) {
    SocketPlan plan = {0};
    EACH_IN(Endpoint, endpoint, path->endpoints) {
        EACH_TAP(tap, endpoint) {
            if (!is_on(endpoint, socket))
                break;
            plan.bits = MAX(plan.bits, endpoint->bits);
            if (!plan.numbers[tap->bus]) {
                plan.buses[plan.count++] = tap->bus;
                plan.numbers[tap->bus] = plan.count;
            }
        }
    }
    return plan;
}

static const char *select_bit(Datapath *path, int socket, const SocketPlan *plan, int bit) {
    GPtrArray *terms = arena_list(path->module->arena);
    EACH_IN(Endpoint, endpoint, path->endpoints)
        EACH_TAP(tap, endpoint)
    if (is_on(endpoint, socket) && (plan->numbers[tap->bus] - 1) >> bit & 1)
        ADD(terms, tap_is_named(path, endpoint, tap));
    return module_join(path->module, terms, " || ", "");
}

static Net *write_socket(Datapath *path, int socket, const char *name) {
    Module *module = path->module;
    const SocketPlan plan = plan_socket(path, socket);
    if (plan.count == 1)
        return path->lanes[plan.buses[0]].data;
    GPtrArray *bits = arena_list(module->arena), *values = arena_list(module->arena);
    for (int bit = 0; bit < index_bits_for((uint64_t)plan.count); bit++)
        ADD(bits, select_bit(path, socket, &plan, bit));
    Net *select = decoded(path, NAME(module, "%s_bus", name), (int)bits->len, module_vector(module, bits));
    for (int i = 0; i < plan.count; i++)
        ADD(values, net_resized(module, path->lanes[plan.buses[i]].data, WORD_BITS, plan.bits, false));
    return module_wire(module, NAME(module, "%s_data", name), plan.bits,
                       choice_tree(module, values, select, 0, select->bits));
}

const char *endpoint_data(Datapath *path, const Endpoint *endpoint) {
    Net **socket = &path->sockets[endpoint->terminal.socket];
    if (!endpoint->taps->len)
        return module_number(path->module, endpoint->bits, 0);
    if (!*socket)
        *socket = write_socket(path, endpoint->terminal.socket, endpoint->name);
    return net_resized(path->module, *socket, WORD_BITS, endpoint->bits, false);
}
