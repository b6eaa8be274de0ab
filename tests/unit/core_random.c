/* core_random.c: random programs, on the cycle-exact simulator and on a plain reading of machine.h. */
#include "sim_programs.h"

enum { PROGRAMS = 300, INSTRUCTIONS = 100, CYCLES = 600, HISTORY = 8, PORTS = 4, REGISTERS = 8 };

/* ---- The model ---- */

typedef struct {
    bool is_due;
    uint32_t value;
} Arrival;

typedef struct {
    const Machine *machine;
    uint32_t registers[HISTORY][MAX_FILES][REGISTERS]; /* as each of the last cycles began */
    uint32_t ports[MAX_UNITS][PORTS], state[1];
    Arrival results[HISTORY][MAX_UNITS][PORTS], jumps[HISTORY];
    uint8_t memory[DATA_BYTES];
    uint32_t cycle, address;
    uint64_t operations;
    GArray *sent;
} Model;

static uint32_t low(uint32_t value, int bits) {
    return (uint32_t)(value & ((1ULL << bits) - 1));
}

static bool holds(const Model *model, const Move *move) {
    if (move->guard == NONE)
        return true;
    BusGuard guard = model->machine->buses[move->bus].guards[move->guard];
    uint32_t seen = model->cycle + 1 - (uint32_t)model->machine->files[guard.file].guard_latency;
    return (model->registers[seen % HISTORY][guard.file][guard.index] & 1) != guard.inverted;
}

static void model_trigger(Model *model, int unit, const UnitOperation *use) {
    const Operation *operation = use->operation;
    uint32_t inputs[3] = {0}, outputs[2] = {0}, loaded = 0;
    for (int i = 0; i < operation->inputs; i++)
        inputs[i] = model->ports[unit][use->inputs[i]];
    model->operations++;
    if (operation->flags & OP_LOADS) {
        memcpy(&loaded, model->memory + inputs[0], (size_t)operation_bytes(operation));
        inputs[0] = loaded;
    }
    if (operation->flags & OP_STORES)
        memcpy(model->memory + inputs[0], &inputs[1], (size_t)operation_bytes(operation));
    if (operation->flags & OP_CONTROL)
        model->jumps[(model->cycle + (uint32_t)model->machine->delay_slots + 1) % HISTORY] = (Arrival){true, inputs[0]};
    if (operation->code == OPCODE_CALL)
        model->registers[(model->cycle + 1) % HISTORY][model->machine->return_address][0] =
            model->address + (uint32_t)model->machine->delay_slots + 1;
    if (operation->code == OPCODE_SEND)
        g_array_append_vals(model->sent, (uint32_t[]){model->cycle, inputs[0]}, 2);
    if (operation->code == OPCODE_CUSTOM)
        operation_run(operation, inputs, outputs, model->state);
    else
        outputs[0] = operation_result(operation->code, inputs[0], inputs[1], inputs[2]);
    for (int i = 0; i < operation->outputs; i++)
        model->results[(model->cycle + (uint32_t)use->latencies[i]) % HISTORY][unit][use->outputs[i]] =
            (Arrival){true, outputs[i]};
}

static void model_cycle(Model *model, const Instruction *instruction) {
    const Machine *machine = model->machine;
    uint32_t now = model->cycle % HISTORY, next = (now + 1) % HISTORY;
    const Move *end = instruction->moves + instruction->move_count;
    memcpy(model->registers[next], model->registers[now], sizeof model->registers[now]);
    for (const Move *move = instruction->moves; move < end; move++) {
        Terminal from = move->from, to = move->to;
        uint32_t value = low(from.kind == TERMINAL_IMMEDIATE ? from.value
                             : from.kind == TERMINAL_PORT    ? model->ports[from.owner][from.index]
                                                             : model->registers[now][from.owner][from.index],
                             machine->buses[move->bus].bits);
        if (holds(model, move) && to.kind == TERMINAL_PORT)
            model->ports[to.owner][to.index] = value;
        else if (holds(model, move))
            model->registers[next][to.owner][to.index] = low(value, machine->files[to.owner].bits);
    }
    for (int stores = 0; stores <= 1; stores++) {
        for (const Move *move = instruction->moves; move < end; move++) {
            if (move->operation == NONE || !holds(model, move))
                continue;
            const UnitOperation *use = &machine->units[move->to.owner].operations[move->operation];
            if (!!(use->operation->flags & OP_STORES) == stores)
                model_trigger(model, move->to.owner, use);
        }
    }
    for (int unit = 0; unit < machine->unit_count; unit++)
        for (int port = 0; port < PORTS; port++)
            if (model->results[next][unit][port].is_due)
                model->ports[unit][port] = model->results[next][unit][port].value;
    memset(model->results[next], 0, sizeof model->results[next]);
    model->address = model->jumps[next].is_due ? model->jumps[next].value : model->address + 1;
    model->jumps[next].is_due = false;
    model->cycle++;
}

/* ---- Programs ---- */

static const char *pick(GRand *random, const char *const *choices) {
    return choices[g_rand_int_range(random, 0, (int)g_strv_length((char **)choices))];
}

#define PICK(random, ...) pick(random, (const char *const[]){__VA_ARGS__, NULL})

/* Each of these groups of destinations takes one move a cycle. Addresses are immediates. */
static void append_move(GString *text, GRand *random, unsigned *used, bool is_narrow) {
    static const char *const groups[][5] = {{"r.0"},
                                            {"r.1"},
                                            {"r.2"},
                                            {"r.3"},
                                            {"flag.0"},
                                            {"flag.1"},
                                            {"slow.0"},
                                            {"alu.in2"},
                                            {"mul.in2"},
                                            {"lsu.in2"},
                                            {"alu.add", "alu.xor", "alu.gt", "alu.sub"},
                                            {"mul.mul"},
                                            {"sfu.tally"},
                                            {"out.send"},
                                            {"lsu.st32", "lsu.st8", "lsu.ld32", "lsu.ld16"},
                                            {"aux.ld32", "aux.ld8"}};
    int group = g_rand_int_range(random, 0, G_N_ELEMENTS(groups));
    bool is_access = group >= (int)G_N_ELEMENTS(groups) - 2;
    if (*used >> group & 1 || (is_access && is_narrow))
        return;
    *used |= 1U << group;
    const char *guard = PICK(random, "", "", "", "", "", "?flag.0 ", "!flag.0 ", "?flag.1 ", "!slow.0 ");
    const char *source = is_access
                             ? PICK(random, "512", "516")
                             : PICK(random, "r.0", "r.1", "r.2", "r.3", "flag.0", "alu.out1", "alu.out1", "mul.out1",
                                    "lsu.out1", "aux.out1", "sfu.out1", "sfu.out2", "ra.0", "3", "-77");
    g_string_append_printf(text, "%s%s>%s", guard, source, pick(random, groups[group]));
}

/* Jumps are apart, but for pairs with opposite guards whose flag is left alone in between. */
static const char *random_program(const Bench *bench, GRand *random) {
    GString *text = arena_string(bench->arena);
    int spacing = g_rand_int_range(random, 5, INSTRUCTIONS), pair = NONE;
    for (int address = 0; address < INSTRUCTIONS; address++) {
        unsigned used = 0;
        int target = g_rand_int_range(random, 1, INSTRUCTIONS - 3);
        target += target % spacing == 2; /* not the second of a pair */
        if (address == INSTRUCTIONS - 3) {
            g_string_append_printf(text, "%d>control.jump", target);
        } else if (address == pair) {
            g_string_append_printf(text, "!flag.1 %d>control.jump", target);
        } else if (address % spacing == 1 && address < INSTRUCTIONS - 7 && g_rand_boolean(random)) {
            g_string_append_printf(text, "?flag.1 %d>control.jump", target);
            used = 1 << 5;
            pair = address + 1;
        } else if (address % spacing == 1 && address < INSTRUCTIONS - 7) {
            const char *guard = PICK(random, "", "?flag.0 ", "!slow.0 ");
            g_string_append_printf(text, "%s%d>control.%s", guard, target, PICK(random, "jump", "call"));
        }
        for (int bus = 1; bus < bench->machine->bus_count; bus++)
            append_move(g_string_append_c(text, ','), random, &used, bench->machine->buses[bus].bits < 32);
        g_string_append_c(text, ';');
    }
    return text->str;
}

typedef struct {
    GArray *sent;
    uint32_t cycle;
} Listener;

static SimPortAnswer hear(void *context, G_GNUC_UNUSED int channel, uint32_t item) {
    Listener *listener = context;
    g_array_append_vals(listener->sent, (uint32_t[]){listener->cycle, item}, 2);
    return SIM_PORT_DONE;
}

/* Each item must be sent in the very slice that its cycle falls in. */
static void compare(const Bench *bench, CoreProgram *program, const Model *model, uint32_t slice) {
    Listener listener = {arena_array(bench->arena, sizeof(uint32_t)), 0};
    SimHost *host = sim_host_new(bench->arena, (SimHostOptions){.streams = {NULL, hear, &listener}});
    Core *core = core_new(bench->arena, program, host, (CoreOptions){0});
    for (; listener.cycle < CYCLES; listener.cycle += slice)
        g_assert_cmpstr(core_run(core, slice)->cause, ==, NULL);
    g_assert_cmpuint(listener.sent->len, ==, model->sent->len);
    for (guint i = 0; i < model->sent->len; i++) {
        uint32_t expected = g_array_index(model->sent, uint32_t, i);
        g_assert_cmpuint(g_array_index(listener.sent, uint32_t, i), ==, i % 2 ? expected : expected / slice * slice);
    }
    /* Guarded triggers in the last run may be counted early, or if they are jumps, late. */
    g_assert_cmpint(llabs((int64_t)(core_counts(bench->arena, core).operations - model->operations)), <, 60);
}

BENCH_TEST(random_programs_match_the_model) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int i = 0; i < PROGRAMS; i++) {
        const Assembly *assembly = assemble(bench, random_program(bench, random));
        Model model = {.machine = bench->machine, .sent = arena_array(bench->arena, sizeof(uint32_t))};
        while (model.cycle < CYCLES)
            model_cycle(&model, &assembly->instructions[model.address]);
        CoreProgram *program = program_of(bench, assembly);
        compare(bench, program, &model, CYCLES);
        compare(bench, program, &model, 1);
        compare(bench, program, &model, 6);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_BENCH_TEST(random_programs_match_the_model);
    return g_test_run();
}
