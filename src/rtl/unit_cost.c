/* unit_cost.c: the area of a datapath, and the times by which its cells are shared. */
#include "rtl/unit.h"

#include "machine/own.h"
#include "rtl/unit_datapath.h"
#include "rtl/unit_timing.h"

/* ---- Time ---- */

/* Modes come from registers, so only the choices among data count. */
int cell_multiplexer_time(const Cell *cell) {
    int most = 0;
    for (const CellInput *input = cell->inputs; input < cell->inputs + cell->input_count; input++) {
        int ways = 0;
        EACH_IN(Feed, feed, input->feeds)
            ways += !wires_are_constant(&feed->wires, NULL);
        most = MAX(most, ways ? MAX(ways, MIN(2, (int)input->feeds->len)) : 0);
    }
    most += cell->kind == PART_LATE_RESULT;
    return LUT_TIME * (most <= 1 ? 0 : most == 2 ? 1 : most <= 8 ? 2 : 3);
}

static int time_of_inputs(const Cell *cell) {
    int time = 0;
    EACH_IN(Cell, source, cell->sources)
        time = MAX(time, source->arrival);
    return time + cell_multiplexer_time(cell);
}

static void find_arrival(Datapath *datapath, Cell *cell, GPtrArray *order) {
    if (cell->visit == datapath->visits)
        return;
    cell->visit = datapath->visits;
    cell->arrival = cell->kind == PART_ARRIVING ? ARRIVAL_TIME : cell->time;
    cell->departure = cell->kind == PART_LATE_RESULT ? BUS_TIME : 0;
    if (cell->cycles || part_is_source(cell->kind))
        return;
    EACH_IN(Cell, source, cell->sources)
        find_arrival(datapath, source, order);
    cell->arrival += time_of_inputs(cell);
    g_ptr_array_add(order, cell);
}

void datapath_time(Datapath *datapath) {
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(datapath->cells->len);
    datapath->visits++;
    EACH_IN(Cell, cell, datapath->cells)
        find_arrival(datapath, cell, order);
    for (int i = (int)order->len - 1; i >= 0; i--) {
        const Cell *cell = order->pdata[i];
        int onward = cell->departure + cell->time + cell_multiplexer_time(cell);
        EACH_IN(Cell, source, cell->sources)
            source->departure = MAX(source->departure, onward);
    }
}

/* ---- Area ---- */

double part_luts(PartKind kind, const Wires *operand, double *carry_luts) {
    double scale = 1;
    if (part_stretches(kind) || kind == PART_DIVIDE_STEP) {
        scale = 0;
        for (int i = 0; i < operand->width; i++)
            scale += operand->at[i].source != WIRE_ANY;
    }
    *carry_luts = scale * part_types[kind].carry_luts;
    return scale * part_types[kind].logic_luts;
}

static void count_part(UnitCost *cost, const FunctionUnit *unit, PartKind kind, int detail, const Wires *operand) {
    double carry_luts;
    cost->logic_luts += part_luts(kind, operand, &carry_luts);
    cost->carry_luts += carry_luts;
    cost->multipliers += kind == PART_MULTIPLY;
    cost->flip_flops += kind == PART_RECEIVE ? 33 : kind == PART_SEND;
    if (kind == PART_OWN) {
        const OwnOperation *own = own_operation(unit->operations[detail].operation);
        cost->logic_luts += own->luts;
        cost->multipliers += own->multipliers;
    }
}

/* For a function of that many signals. */
static int luts_for(int inputs) {
    return (inputs + 1) / 3;
}

static void count_condition(UnitCost *cost, const Condition *condition) {
    int inputs = 0;
    for (guint i = 0; condition && i < condition->taps->len; i++)
        inputs += g_array_index(condition->taps, Tap, i).last - g_array_index(condition->taps, Tap, i).first + 1;
    cost->control_luts += luts_for(inputs);
}

static void count_span(UnitCost *cost, const Span *span, int extra_inputs) {
    for (int bit = 0; bit < span->width; bit++) {
        int inputs = extra_inputs;
        bool is_new = bit == 0 || extra_inputs;
        EACH_IN(Feed, way, span->ways) {
            Wire wire = way->wires.at[bit];
            inputs += (wire.source >= 0) + (way->condition && !(span->is_sum && wire_is_zero(wire)));
            is_new = is_new || !wire_equal(wire, way->wires.at[bit - 1]);
        }
        cost->multiplexer_luts += is_new ? luts_for(inputs) : 0;
    }
    EACH_IN(Feed, way, span->ways)
        count_condition(cost, way->condition);
}

static void count_cell(UnitCost *cost, const Datapath *datapath, const Cell *cell) {
    int read = 0;
    for (int bit = 0; bit < cell->width; bit++)
        read += cell->is_read[bit];
    if (cell->kind == PART_ARRIVING)
        cost->multiplexer_luts += cell->detail == datapath->unit->trigger ? 0 : read;
    else if (part_is_source(cell->kind))
        cost->flip_flops += read;
    bool is_late = cell->kind == PART_LATE_RESULT, is_early = cell->kind == PART_EARLY_RESULT;
    if (is_early && datapath_find(datapath, PART_LATE_RESULT, cell->detail))
        cost->multiplexer_luts += cell->inputs[0].width;
    else if (is_early || is_late)
        cost->flip_flops += cell->inputs[0].width;
    cost->control_luts += cell->condition || is_early || (cell->kind == PART_PORT && read);
    count_condition(cost, cell->condition);

    Wires operand = wires_any(cell->inputs[0].width);
    for (int i = 0; i < cell->input_count; i++) {
        EACH_IN(Span, span, cell->inputs[i].spans) {
            count_span(cost, span, is_late);
            for (int bit = 0; i == 0 && span->ways->len && bit < span->width; bit++)
                operand.at[span->low + bit] = wire_constant(false);
        }
    }
    count_part(cost, datapath->unit, cell->kind, cell->detail, &operand);
}

UnitCost datapath_cost(const Datapath *datapath) {
    UnitCost cost = {0};
    EACH_IN(Cell, cell, datapath->cells)
        count_cell(&cost, datapath, cell);
    int operation_bits = unit_operation_bits(datapath->unit);
    EACH_IN(Tracker, tracker, datapath->trackers) {
        cost.flip_flops += tracker->depth;
        cost.control_luts += luts_for(operation_bits + tracker->is_exact) * (operation_bits > 6 ? 2 : 1);
    }
    return cost;
}

/* ---- One operation ---- */

/* The net of a unit that has nothing else. */
static const Net *lone_net(Arena *arena, const Operation *operation, int latency) {
    UnitOperation use = {operation, .interval = 1};
    FunctionUnit unit = {.ports = NEW_ARRAY(arena, Port, MAX_UNIT_PORTS), .operation_count = 1};
    for (int i = 0; i < MAX_UNIT_PORTS; i++)
        unit.ports[i].bits = 32;
    for (int i = 0; i < operation->inputs; i++)
        use.inputs[i] = i;
    for (int i = 0; i < operation->outputs; i++)
        use.outputs[i] = operation->inputs + i, use.latencies[i] = latency;
    unit.operations = CLONE(arena, UnitOperation, &use);
    return nets_new(arena, CLONE(arena, FunctionUnit, &unit));
}

UnitCost unit_logic_cost(const Operation *operation, double *nanoseconds) {
    Arena *arena = arena_new();
    const Net *net = lone_net(arena, operation, MAX_LATENCY);
    UnitCost cost = {0};
    *nanoseconds = net_time(net) / 10.0;
    EACH_IN(NetNode, node, net->nodes)
        if (node && !part_is_source(node->kind))
            count_part(&cost, net->unit, node->kind, node->detail, node->inputs);
    cost.flip_flops = 0;
    arena_free(arena);
    return cost;
}

int unit_natural_latency(const Operation *operation) {
    Arena *arena = arena_new();
    int period = MAX(ALU_TIME, unit_timing(lone_net(arena, operation, MAX_LATENCY), 1, 0).period);
    int latency = own_operation(operation) ? own_operation(operation)->latency : 1;
    while (unit_timing(lone_net(arena, operation, latency), 1, 0).period > period)
        latency++;
    arena_free(arena);
    return latency;
}

int unit_access_delay(const Machine *machine, int memory) {
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
            for (int i = 0; unit->memory == memory && use->operation->flags & OP_LOADS && i < use->operation->outputs;
                 i++)
                if (use->latencies[i] < 3)
                    return 0;
    return 1;
}
