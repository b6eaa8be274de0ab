/* costs.c: a rough model of what the scheduler makes of some steps: the greater of their height and their demand on the
 * busiest resource. */
#include "code/shaper.h"

enum { CUSTOM_LATENCY = 2 };
/* The share of results that go to a register, and of moves that come from one. */
static const double KEPT_RESULTS = 0.6, REGISTER_READS = 0.4;

static void count_units(MachineCosts *costs) {
    double rates[OPCODE_CUSTOM + 1] = {0};
    for (const FunctionUnit *unit = costs->machine->units; unit < costs->machine->units + costs->machine->unit_count;
         unit++)
        for (int i = 0; i < unit->operation_count; i++)
            rates[unit->operations[i].operation->code] += 1.0 / MAX(unit->operations[i].interval, 1);
    for (Opcode code = 0; code < OPCODE_CUSTOM; code++) {
        costs->latencies[code] = machine_latency(costs->machine, code);
        costs->occupation[code] = rates[code] > 0 ? 1 / rates[code] : 0;
    }
}

bool can_guard(const MachineCosts *costs, const Step *step) {
    return guards_hold_back(costs->machine, &costs->guards, step->operation, step->access.memory);
}

MachineCosts machine_costs(const Machine *machine) {
    MachineCosts costs = {.machine = machine, .jump = machine->delay_slots + 1, .guard = 1};
    int read_ports = 0;
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++) {
        if (file->kind != FILE_GENERAL)
            continue;
        costs.guard = MAX(costs.guard, file->guard_latency);
        if (file->bits < 32)
            continue;
        costs.registers += file->size;
        read_ports += file->read_count;
    }
    costs.guards = machine_guards(machine);
    costs.can_select = guards_select(machine, &costs.guards);
    costs.move = MAX(1.0 / machine->bus_count, REGISTER_READS / MAX(read_ports, 1));
    count_units(&costs);
    return costs;
}

bool is_short_immediate(const Machine *machine, uint32_t value) {
    for (int i = 0; i < machine->bus_count; i++)
        if (immediate_fits(value, machine->buses[i].immediate_bits, machine->buses[i].immediate_signed))
            return true;
    return false;
}

int step_latency(const MachineCosts *costs, const Step *step) {
    if (step->kind != STEP_OPERATE)
        return step->kind == STEP_SELECT;
    return step->operation->code == OPCODE_CUSTOM ? CUSTOM_LATENCY : costs->latencies[step->operation->code];
}

void demand_add(const MachineCosts *costs, Demand *demand, const Step *step, double times) {
    if (step->kind == STEP_COPY)
        return;
    double moves = step->kind == STEP_JUMP ? 2 : step->input_count + KEPT_RESULTS * step->output_count;
    for (int i = 0; i < step->input_count; i++)
        moves += is_constant(step->inputs[i]) && !is_short_immediate(costs->machine, step->inputs[i].value);
    demand->cycles[LIMIT_MOVES] += times * moves * costs->move;
    if (step->kind != STEP_OPERATE)
        return;
    Opcode code = step->operation->code;
    Limit limit = step_has(step, OP_LOADS | OP_STORES) ? LIMIT_MEMORY
                  : code < OPCODE_MUL                  ? LIMIT_ARITHMETIC
                                                       : LIMIT_OTHER_UNITS;
    demand->cycles[limit] += times * (code == OPCODE_CUSTOM ? 1 : costs->occupation[code]);
}

void demand_add_arithmetic(const MachineCosts *costs, Demand *demand, double times) {
    demand->cycles[LIMIT_MOVES] += times * (2 + KEPT_RESULTS) * costs->move;
    demand->cycles[LIMIT_ARITHMETIC] += times * costs->occupation[OPCODE_ADD];
}

double demand_cycles(Demand demand) {
    double most = 0;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        most = MAX(most, demand.cycles[limit]);
    return most;
}

int work_steps(const CodeBlock *block) {
    int size = 0;
    EACH_IN(Step, step, block->steps)
        size += step->kind != STEP_COPY;
    return size;
}

Timing timing_new(Arena *arena, const MachineCosts *costs) {
    return (Timing){costs, arena_table(arena, NULL, NULL)};
}

int ready_time(const Timing *timing, int variable) {
    return GPOINTER_TO_INT(g_hash_table_lookup(timing->ready, GINT_TO_POINTER(variable)));
}

void set_ready_time(Timing *timing, int variable, int time) {
    g_hash_table_insert(timing->ready, GINT_TO_POINTER(variable), GINT_TO_POINTER(time));
}

int time_step(Timing *timing, const Step *step, int earliest) {
    EACH_READ(variable, step) {
        bool guards = variable == step->guard || (step->kind == STEP_SELECT && variable_slot == 0);
        int ready = ready_time(timing, variable) + (guards ? timing->costs->guard : 0);
        earliest = MAX(earliest, ready);
    }
    int done = earliest + step_latency(timing->costs, step);
    for (int i = 0; i < step->output_count; i++)
        set_ready_time(timing, step->outputs[i], done);
    return done;
}

Demand block_demand(const MachineCosts *costs, const CodeBlock *block) {
    Demand demand = {0};
    EACH_IN(Step, step, block->steps)
        demand_add(costs, &demand, step, 1);
    return demand;
}

int block_height(const MachineCosts *costs, const CodeBlock *block) {
    g_autoptr(GHashTable) ready = g_hash_table_new(NULL, NULL);
    int height = 0;
    EACH_IN(Step, step, block->steps) {
        int done = time_step(&(Timing){costs, ready}, step, 0);
        height = MAX(height, done);
    }
    return height;
}

double block_cycles(const MachineCosts *costs, const CodeBlock *block) {
    return fmax(block_height(costs, block), demand_cycles(block_demand(costs, block)));
}

double recurrence_cycles(Arena *arena, const MachineCosts *costs, const CodeBlock *block) {
    enum { SETTLING_TRIPS = 3, TIMED_TRIPS = 2 };
    Timing timing = timing_new(arena, costs);
    int latest = 0, settled = 0;
    for (int trip = 1; trip <= SETTLING_TRIPS + TIMED_TRIPS; trip++) {
        EACH_IN(Step, step, block->steps) {
            int done = time_step(&timing, step, 0);
            latest = MAX(latest, done);
        }
        settled = trip == SETTLING_TRIPS ? latest : settled;
    }
    return (double)(latest - settled) / TIMED_TRIPS;
}

int count_inputs(Arena *arena, const CodeBlock *block) {
    GHashTable *seen = arena_table(arena, NULL, NULL);
    int count = 0;
    EACH_IN(Step, step, block->steps) {
        EACH_READ(variable, step)
            count += g_hash_table_add(seen, GINT_TO_POINTER(variable));
        for (int i = 0; i < step->output_count; i++)
            g_hash_table_add(seen, GINT_TO_POINTER(step->outputs[i]));
    }
    return count;
}
