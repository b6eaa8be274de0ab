/* propose.c: the changes to a machine's connections, buses, immediates, registers and instruction memory.
 *
 * Each guess at cycles is a rule of thumb on the traffic. It need only be of the right size: the search learns how far
 * each is out, and nothing is believed until it has been run. */
#include "explore/proposing.h"

enum { MOST_BUSES = 12, MOST_PORTS = 8, MOST_WORD_FILES = 4, MOST_CONNECTS = 8, FEWEST_INSTRUCTIONS = 256 };
/* Of the logic that a change adds, the share that is expected to outlast the pruning after it. */
static const double LASTING_GROWTH = 0.7;

static Measures measures_of(const Proposing *proposing, const Machine *machine, Hardware hardware) {
    hardware.machine = machine;
    hardware.encoding = encoding_new(proposing->traffic->arena, machine);
    return measures_from(1, hardware_cost_with(&hardware, proposing->unit_costs), machine);
}

Measures measures_after(const Proposing *proposing, const Change *change) {
    Arena *arena = proposing->traffic->arena;
    Hardware hardware = *proposing->hardware;
    if (change->kind == CHANGE_INSTRUCTIONS)
        hardware.instructions = MIN((uint32_t)change->value, 2 * hardware.instructions);
    return measures_of(proposing,
                       changes_apply(arena, proposing->catalogue, proposing->machine, proposing->cuts, change, 1),
                       hardware);
}

static bool is_in_scope(const Catalogue *catalogue, ChangeKind kind) {
    return !catalogue->only_prunes || kind == CHANGE_PRUNE || kind == CHANGE_DROP_OPERATIONS ||
           kind == CHANGE_DROP_PORT || kind == CHANGE_DROP_FILE || kind == CHANGE_DROP_BUS ||
           (catalogue->may_rewire && kind == CHANGE_LOOSEN);
}

/* Wiring that was cut to suit a busy part suits the rest badly once that has gone. */
static bool upsets_wiring(const Catalogue *catalogue, const Change *change, double guess) {
    static const double HARMLESS = 0.004;
    return catalogue->only_prunes && catalogue->may_rewire && change->kind != CHANGE_PRUNE && guess > HARMLESS;
}

/* Pruning gives no cycles for what leaves the wiring as it is. */
static bool is_pointless(const Catalogue *catalogue, const Change *change, double guess) {
    return catalogue->only_prunes && change->kind != CHANGE_PRUNE && guess > 0 &&
           change->effect.of[CONNECTIONS] + change->effect.of[PORTS] >= 0;
}

void propose(const Proposing *proposing, Change change, double guess, const char *format, ...) {
    if (!is_in_scope(proposing->catalogue, change.kind))
        return;
    va_list values;
    va_start(values, format);
    g_vsnprintf(change.name, sizeof change.name, format, values);
    va_end(values);
    /* What holds for a narrow machine need not for a wide one. */
    change.habit =
        (change.habit ? change.habit : g_str_hash(change.name)) + g_bit_storage(proposing->machine->bus_count);
    const Measures after = change.kind == CHANGE_LOOSEN ? proposing->measures : measures_after(proposing, &change);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        change.effect.of[measure] =
            (after.of[measure] - proposing->measures.of[measure]) * (change.grows ? LASTING_GROWTH : 1);
    change.effect.of[CYCLES] = guess < 0 ? -log1p(-guess) : log1p(guess);
    change.doubt += 0.6 * fabs(change.effect.of[CYCLES]) + 0.002;
    change.refills = upsets_wiring(proposing->catalogue, &change, guess);
    if (!is_pointless(proposing->catalogue, &change, guess))
        g_array_append_val(proposing->changes, change);
}

/* ---- Connections ---- */

/* The share of cycles that it adds to put off so many moves a cycle. */
static double delay_of(const Proposing *proposing, double loss) {
    return loss / sqrt(proposing->machine->bus_count) / 2;
}

static void propose_pruning(const Proposing *proposing) {
    static const double losses[] = {0.002, 0.004, 0.008, 0.013, 0.02, 0.033, 0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4};
    const GArray *cuts = proposing->cuts;
    for (guint i = 0, count = 0; i < G_N_ELEMENTS(losses); i += proposing->catalogue->only_prunes ? 1 : 2) {
        const guint before = count;
        while (count < cuts->len && g_array_index(cuts, Cut, count).loss <= losses[i])
            count++;
        if (count == before)
            continue;
        const double loss = g_array_index(cuts, Cut, count - 1).loss;
        propose(proposing,
                (Change){CHANGE_PRUNE, .value = (int)count, .topics = TOPIC(TOPIC_WIRING), .doubt = 0.004,
                         .habit = 16 * (i / 4 + 1)},
                delay_of(proposing, loss), "prune %u", count);
    }
}

/* Near the end, which cuts the scheduler can bear is partly luck, so there are several small ones to try. */
static void propose_trimming(const Proposing *proposing) {
    enum { TRIMS = 6, CONNECTIONS_TO_A_CUT = 30 };
    const GArray *cuts = proposing->cuts;
    const int count = 1 + machine_connections(proposing->machine) / CONNECTIONS_TO_A_CUT;
    double before = 0;
    for (int first = 0; first < TRIMS * count && first + count <= (int)cuts->len; first += count) {
        const double loss = g_array_index(cuts, Cut, first + count - 1).loss;
        propose(proposing,
                (Change){CHANGE_PRUNE, 0, first, count, .topics = TOPIC(TOPIC_WIRING), .doubt = 0.004, .habit = 1},
                delay_of(proposing, loss - before), "prune %d after %d", count, first);
        before = loss;
    }
}

static double socket_pressure(const Proposing *proposing, int socket) {
    const BusSet buses = proposing->machine->sockets[socket].buses;
    const int count = __builtin_popcountll(buses);
    return buses == machine_all_buses(proposing->machine)
               ? 0
               : cycle_share(proposing, proposing->traffic->sockets[socket]) / (count * count);
}

static int idlest_bus(const Proposing *proposing, BusSet buses) {
    const double *moves = proposing->traffic->bus_moves;
    int best = NONE;
    for (int bus = 0; bus < proposing->machine->bus_count; bus++)
        if (buses >> bus & 1 && (best == NONE || moves[bus] < moves[best]))
            best = bus;
    return best;
}

static void propose_connections(const Proposing *proposing) {
    const Machine *machine = proposing->machine;
    bool *is_done = NEW_ARRAY(proposing->traffic->arena, bool, machine->socket_count);
    for (int count = 0; count < MOST_CONNECTS; count++) {
        int best = NONE;
        for (int i = 0; i < machine->socket_count; i++)
            if (!is_done[i] && (best == NONE || socket_pressure(proposing, i) > socket_pressure(proposing, best)))
                best = i;
        if (best == NONE || socket_pressure(proposing, best) == 0)
            break;
        is_done[best] = true;
        const int bus = idlest_bus(proposing, ~machine->sockets[best].buses);
        propose(proposing, (Change){CHANGE_CONNECT, best, bus, .topics = TOPIC(TOPIC_WIRING), .doubt = 0.004},
                -0.03 * socket_pressure(proposing, best), "connect %s to %s", machine->sockets[best].name,
                machine->buses[bus].name);
    }
    if (machine_connections(machine) < machine->socket_count * machine->bus_count * 3 / 4)
        propose(proposing,
                (Change){CHANGE_LOOSEN, 0, machine_connections(machine), 1, .topics = UINT64_MAX, .grows = true,
                         .doubt = 0.01},
                0, "loosen");
}

/* ---- Buses ---- */

static void propose_buses(const Proposing *proposing) {
    const Machine *machine = proposing->machine;
    const int count = machine->bus_count;
    const double full = cycle_share(proposing, proposing->traffic->busy_buses[count]);
    const uint64_t topics = TOPIC(TOPIC_BUSES) | TOPIC(TOPIC_IMMEDIATES);
    int busiest = 0;
    for (int bus = 0; bus < count; bus++)
        busiest = proposing->traffic->bus_moves[bus] > proposing->traffic->bus_moves[busiest] ? bus : busiest;
    if (count < MOST_BUSES)
        propose(proposing, (Change){CHANGE_ADD_BUS, busiest, .topics = topics, .grows = true},
                -(0.05 + 0.7 * full) / count, "add a bus");
    const int idlest = idlest_bus(proposing, UINT64_MAX);
    const int next = idlest == NONE ? NONE : idlest_bus(proposing, ~((BusSet)1 << idlest));
    if (next != NONE)
        propose(proposing, (Change){CHANGE_DROP_BUS, idlest, next, .topics = topics}, (0.03 + 0.7 * full) / (count - 1),
                "drop a bus");
}

/* The share of cycles with an immediate that needs more than `bits`. */
static double wider_immediates(const Proposing *proposing, int bits) {
    double cycles = 0;
    for (int i = bits + 1; i < (int)G_N_ELEMENTS(proposing->traffic->immediates); i++)
        cycles += proposing->traffic->immediates[i];
    return cycle_share(proposing, cycles);
}

static void propose_immediate(const Proposing *proposing, int bus, int from, int to, double weight) {
    const Machine *machine = proposing->machine;
    const double guess =
        (wider_immediates(proposing, to) - wider_immediates(proposing, from)) * weight / machine->bus_count;
    propose(proposing, (Change){CHANGE_IMMEDIATE, bus, .value = to, .topics = TOPIC(TOPIC_IMMEDIATES)}, guess,
            "%d-bit immediates on %s", to, bus == NONE ? "all buses" : machine->buses[bus].name);
}

static void propose_immediates(const Proposing *proposing) {
    static const int widths[] = {6, 8, 10, 12, 14, 16, 18, 32};
    const Machine *machine = proposing->machine;
    int widest = 0, holders = 0;
    for (int bus = 0; bus < machine->bus_count; bus++)
        widest = MAX(widest, machine->buses[bus].immediate_bits);
    for (int bus = 0; bus < machine->bus_count; bus++)
        holders += machine->buses[bus].immediate_bits == widest;
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (widths[i] != widest)
            propose_immediate(proposing, NONE, widest, widths[i], 1.1);
    for (int bus = 0; bus < MIN(machine->bus_count, 4) && machine->bus_count > 1; bus++) {
        const int bits = machine->buses[bus].immediate_bits;
        if (bits < widest)
            propose_immediate(proposing, bus, bits, widest, 0.1 / holders);
        if (bits > widths[0] && (bits < widest || holders > 1))
            propose_immediate(proposing, bus, bits, widths[0], 0.4 / holders);
    }
    const double share = cycle_share(proposing, proposing->traffic->long_immediates) / machine->bus_count;
    const int taken = machine->template_count == 1 ? __builtin_popcountll(machine->templates->buses) : NONE;
    for (int count = 1; count <= MIN(machine->bus_count, 2) && taken != NONE; count++)
        propose(proposing,
                (Change){CHANGE_TEMPLATE, idlest_bus(proposing, UINT64_MAX), .value = count,
                         .topics = TOPIC(TOPIC_IMMEDIATES)},
                share * (count - taken - 0.05), "long immediates take %d buses", count);
}

/* ---- Register files ---- */

static uint64_t file_topic(int file, bool for_writing) {
    return TOPIC(TOPIC_FIRST_FILE + file_end(file, for_writing) % (64 - TOPIC_FIRST_FILE));
}

static void propose_sizes(const Proposing *proposing, int index) {
    static const int word_sizes[] = {8, 12, 16, 24, 32, 48, 64, 0}, small_sizes[] = {1, 2, 3, 4, 7, 0};
    const RegisterFile *file = &proposing->machine->files[index];
    const double spills = cycle_share(proposing, proposing->traffic->spills) * operation_cycles(proposing);
    const double longs = cycle_share(proposing, proposing->traffic->long_immediates);
    for (const int *size = holds_words(file) ? word_sizes : small_sizes; *size; size++) {
        if (*size == file->size || *size > 2 * file->size + 1 || 2 * *size + 1 < file->size)
            continue;
        const double shortage = 1.0 / *size - 1.0 / file->size;
        const double guess = holds_words(file) ? shortage * ((shortage > 0 ? 1.5 : 0.3) + spills * file->size)
                             : file->kind == FILE_GENERAL ? shortage * 0.04
                                                          : shortage * longs * 0.3;
        propose(proposing, (Change){CHANGE_REGISTERS, index, .value = *size, .topics = file_topic(index, true)}, guess,
                "%d registers in %s, from %d", *size, file->name, file->size);
    }
}

static void propose_ports(const Proposing *proposing, int index, bool for_writing) {
    const CoreTraffic *traffic = proposing->traffic;
    const RegisterFile *file = &proposing->machine->files[index];
    const int *sockets = for_writing ? file->writes : file->reads,
              count = for_writing ? file->write_count : file->read_count;
    const double full = cycle_share(proposing, traffic->busy_ports[file_end(index, for_writing)][count]);
    const char *kind = for_writing ? "write" : "read";
    if (count && count < MIN(proposing->machine->bus_count, MOST_PORTS) && full > 0.1)
        propose(
            proposing,
            (Change){CHANGE_ADD_PORT, index, 0, for_writing, .topics = file_topic(index, for_writing), .grows = true},
            -0.25 * full * full / count, "add %s port %d to %s", kind, count + 1, file->name);
    int idlest = 0;
    for (int i = 0; i < count; i++)
        idlest = traffic->sockets[sockets[i]] < traffic->sockets[sockets[idlest]] ? i : idlest;
    if (count > 1)
        propose(proposing,
                (Change){CHANGE_DROP_PORT, index, idlest, for_writing, .topics = file_topic(index, for_writing)},
                0.35 * full / (count - 1), "drop %s port %d of %s", kind, count, file->name);
}

static bool has_short_addresses(const Machine *machine) {
    Machine without = *machine;
    without.template_count = 0;
    return wiring_gaps(&without) == wiring_gaps(machine);
}

static void propose_files(const Proposing *proposing) {
    const Machine *machine = proposing->machine;
    const uint64_t topics = UINT64_MAX << TOPIC_FIRST_FILE;
    const int hub = hub_file(machine);
    int word_files = 0;
    for (int index = 0; index < machine->file_count; index++) {
        const RegisterFile *file = &machine->files[index];
        if (file->kind == FILE_RETURN_ADDRESS)
            continue;
        word_files += holds_words(file);
        propose_sizes(proposing, index);
        propose_ports(proposing, index, false);
        propose_ports(proposing, index, true);
        const double use = 1 - cycle_share(proposing, proposing->traffic->busy_ports[file_end(index, false)][0]);
        if (index != hub && (holds_words(file) || (file->kind == FILE_IMMEDIATE && has_short_addresses(machine))))
            propose(proposing, (Change){CHANGE_DROP_FILE, index, .topics = topics | TOPIC(TOPIC_IMMEDIATES)},
                    0.2 * MAX(use, 0), "drop %s", file->name);
        if (index != hub && holds_words(file) && proposing->catalogue->may_rewire)
            propose(proposing, (Change){CHANGE_DROP_FILE, index, .value = true, .topics = topics}, 0.15 * MAX(use, 0),
                    "fold %s into %s", file->name, machine->files[hub].name);
    }
    const RegisterFile *file = &machine->files[hub];
    const double full = cycle_share(proposing, proposing->traffic->busy_ports[file_end(hub, true)][file->write_count]);
    if (word_files < MIN(MOST_WORD_FILES, machine->bus_count))
        propose(proposing, (Change){CHANGE_COPY_FILE, hub, .topics = topics, .grows = true},
                -(0.2 * full * full + cycle_share(proposing, proposing->traffic->spills)) / word_files,
                "add register file %d", word_files + 1);
}

/* The compiler unrolls and inlines less for a smaller memory. */
static void propose_instructions(const Proposing *proposing) {
    const uint32_t described = proposing->machine->instructions, built = proposing->hardware->instructions;
    const uint32_t smaller = 1U << (g_bit_storage(built - 1) - 1);
    if (smaller >= FEWEST_INSTRUCTIONS && smaller <= MOST_KEPT_INSTRUCTIONS)
        propose(proposing, (Change){CHANGE_INSTRUCTIONS, .value = (int)smaller, .topics = UINT64_MAX}, 0.2,
                "%u instructions, from %u", smaller, built);
    if (described == built && 2 * built <= MIN(MOST_KEPT_INSTRUCTIONS, proposing->catalogue->start->instructions))
        propose(proposing, (Change){CHANGE_INSTRUCTIONS, .value = (int)(2 * built), .topics = UINT64_MAX}, -0.08,
                "%u instructions, from %u", 2 * built, built);
}

GArray *changes_propose(const Catalogue *catalogue, const CoreTraffic *traffic, const GArray *cuts,
                        const Hardware *hardware) {
    Proposing proposing = {catalogue,
                           traffic,
                           traffic->machine,
                           cuts,
                           hardware,
                           unit_costs_new(traffic->arena),
                           .changes = arena_array(traffic->arena, sizeof(Change))};
    proposing.measures = measures_of(&proposing, traffic->machine, *hardware);
    propose_pruning(&proposing);
    propose_connections(&proposing);
    propose_buses(&proposing);
    propose_immediates(&proposing);
    propose_files(&proposing);
    propose_instructions(&proposing);
    propose_operations(&proposing);
    if (catalogue->only_prunes) {
        propose_trimming(&proposing);
    } else {
        propose_units(&proposing);
        propose_timings(&proposing);
    }
    return proposing.changes;
}

Measures measures_from(double cycles, HardwareCost cost, const Machine *machine) {
    return (Measures){{log(MAX(cycles, 1)), log(cost.mhz), log(cost.luts), log(cost.brams + 1),
                       log(cost.multipliers + 4), log(machine_connections(machine)),
                       log(machine_register_ports(machine))}};
}
