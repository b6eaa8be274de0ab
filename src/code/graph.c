/* graph.c: a block as a graph of steps and operands, with the order that its steps must keep and the time they have.
 *
 * Exits, effects and volatile accesses are barriers, which keep their order. Stores, and steps that set a variable
 * other than a temporary, stay between their barriers. The rest may go wherever their operands allow. */
#include "code/fusion.h"
#include "code/shaper.h"

enum { MAX_GRAPH_NODES = 1024, SETTLING_PASSES = 6 };
static const double SELECT_WORTH = 0.3, SELECT_OPERATIONS = 4;
/* Fused code needs less of the machine, so its paths must be shorter than the present demand too. */
static const double FUSED_DEMAND = 0.9;
/* An exit that is taken less often than this may be late, as long as the block's end is not. */
static const double RARE_EXIT = 0.05;
/* A longer trip only adds to the prologue of a pipelined loop, which may grow by this share of the loop's time. */
static const double PROLOGUE_SHARE = 0.02;

typedef struct {
    int sets, reads;
    bool outlives;
} VariableUse;

/* What a variable holds, or a constant. */
typedef struct {
    int value, setter;
    GArray *readers; /* int: since it was set */
    int first_value; /* that it had at the top, or NONE if that was not read */
} Holding;

typedef struct {
    Arena *arena, *scratch;
    const Subroutine *subroutine;
    const VariableUse *uses;
    const Addresses *addresses;
    MachineCosts costs;
    Features features;
    double reached; /* the runs of the step at hand */

    StepGraph *graph;
    int first; /* its position in the block */
    GArray *values;
    GHashTable *holdings[OPERAND_SUBROUTINE + 1];
    int barrier, effect;        /* the latest; an effect is a barrier that is not an exit */
    GArray *anchored, *touches; /* int: nodes since the barrier, and accesses since the effect */
} GraphBuilder;

static VariableUse *find_uses(Arena *arena, const Subroutine *subroutine) {
    VariableUse *uses = NEW_ARRAY(arena, VariableUse, subroutine->variables->len);
    const LiveSet *live = live_at_entries(arena, subroutine);
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        for (int i = 0; i < live[block->index].count; i++)
            uses[live[block->index].variables[i]].outlives = true;
        EACH_IN(Step, step, block->steps) {
            EACH_READ(variable, step)
                uses[variable].reads++;
            for (int i = 0; i < step->output_count; i++)
                uses[step->outputs[i]].sets++;
        }
    }
    return uses;
}

/* ---- Nodes and edges ---- */

static StepEdge *add_edge(const GraphBuilder *builder, int from, int to, int cycles, bool awaits_result) {
    if (from == NONE)
        return NULL;
    StepNode *nodes = builder->graph->nodes;
    StepEdge edge = {from, to, cycles * CYCLE_TICKS + 1, awaits_result, nodes[to].in, nodes[from].out};
    StepEdge *made = CLONE(builder->arena, StepEdge, &edge);
    nodes[to].in = nodes[from].out = made;
    return made;
}

static void add_edges(const GraphBuilder *builder, GArray *from, int to) {
    for (guint i = 0; i < from->len; i++)
        if (g_array_index(from, int, i) != to)
            add_edge(builder, g_array_index(from, int, i), to, 0, false);
    g_array_set_size(from, 0);
}

static int value_new(const GraphBuilder *builder, Operand operand, int maker) {
    int reads = is_variable(operand) ? builder->uses[operand.value].reads : 0;
    g_array_append_vals(builder->values, &(StepValue){.operand = operand, .maker = maker, .reads = reads}, 1);
    return (int)builder->values->len - 1;
}

static Holding *holding_of(const GraphBuilder *builder, Operand operand) {
    Holding *holding = g_hash_table_lookup(builder->holdings[operand.kind], GUINT_TO_POINTER(operand.value));
    if (!holding) {
        holding = CLONE(builder->scratch, Holding, (&(Holding){NONE, NONE, NULL, NONE}));
        g_hash_table_insert(builder->holdings[operand.kind], GUINT_TO_POINTER(operand.value), holding);
    }
    return holding;
}

static bool is_temporary(const GraphBuilder *builder, int variable) {
    const VariableUse *use = &builder->uses[variable];
    return use->sets == 1 && !use->outlives && !variable_at(builder->subroutine, variable)->home;
}

static int read_operand(const GraphBuilder *builder, int node, Operand operand, int cycles) {
    Holding *holding = holding_of(builder, operand);
    if (holding->value == NONE)
        holding->value = holding->first_value = value_new(builder, operand, NONE);
    add_edge(builder, holding->setter, node, cycles, true);
    if (is_variable(operand) && !is_temporary(builder, (int)operand.value)) {
        holding->readers = holding->readers ? holding->readers : arena_array(builder->scratch, sizeof(int));
        g_array_append_val(holding->readers, node);
    }
    return holding->value;
}

/* An exit's time is when it takes effect. */
static void add_operands(const GraphBuilder *builder, int index) {
    StepNode *node = &builder->graph->nodes[index];
    const Step *step = node->step;
    int lead = step->kind >= STEP_JUMP ? builder->costs.jump : 0;
    for (int i = 0; i < step->input_count; i++) {
        int cycles = i ? 0 : step->kind == STEP_SELECT ? builder->costs.guard : lead;
        int value = read_operand(builder, index, step->inputs[i], cycles);
        if (node->kind != NONE)
            node->inputs[i] = value;
    }
    if (step->guard != NONE)
        read_operand(builder, index, variable_operand(step->guard), builder->costs.guard + lead);
    for (int i = 0; i < step->output_count; i++) {
        Holding *holding = holding_of(builder, variable_operand(step->outputs[i]));
        if (holding->setter != index)
            add_edge(builder, holding->setter, index, 0, false);
        if (holding->readers)
            add_edges(builder, holding->readers, index);
        holding->setter = index;
        node->output = holding->value = value_new(builder, variable_operand(step->outputs[i]), index);
    }
}

/* The words of low memory are the compiler's own, and the simulators know them by their plain addresses. */
static int kind_of(const GraphBuilder *builder, const Step *step) {
    if ((step->kind != STEP_SELECT && opcode_of(step) == OPCODE_CUSTOM) || step->counts_as_float ||
        step->access.is_volatile || step_has(step, OP_EFFECT) ||
        (step->output_count && !is_temporary(builder, step->outputs[0])))
        return NONE;
    if (step_has(step, OP_LOADS | OP_STORES) && is_constant(step->inputs[0]) && step->inputs[0].value < LOW_MEMORY_END)
        return NONE;
    return step->kind == STEP_SELECT ? KIND_SELECT : (int)step->operation->code;
}

static void order_access(const GraphBuilder *builder, int index) {
    const StepNode *nodes = builder->graph->nodes;
    add_edge(builder, builder->effect, index, 0, false);
    for (guint i = 0; i < builder->touches->len; i++) {
        int earlier = g_array_index(builder->touches, int, i);
        bool stores = step_has(nodes[earlier].step, OP_STORES);
        if ((stores || step_has(nodes[index].step, OP_STORES)) &&
            may_overlap(builder->addresses, builder->first + earlier, builder->first + index, 0))
            add_edge(builder, earlier, index, stores ? 1 : 0, false);
    }
    g_array_append_val(builder->touches, index);
}

static void add_order(GraphBuilder *builder, int index) {
    const StepNode *node = &builder->graph->nodes[index];
    const Step *step = node->step;
    bool is_exit = step->kind >= STEP_JUMP, is_effect = step->access.is_volatile || step_has(step, OP_EFFECT);
    if (is_exit || is_effect) {
        add_edge(builder, builder->barrier, index, is_branch(step) && !step->excludes ? builder->costs.jump : 0, false);
        add_edges(builder, builder->anchored, index);
        builder->barrier = index;
    } else if (node->kind == NONE || step_has(step, OP_STORES) || !(builder->features & FEATURE_SPECULATION)) {
        add_edge(builder, builder->barrier, index, 0, false);
        g_array_append_val(builder->anchored, index);
    }
    if (is_effect) {
        add_edges(builder, builder->touches, index);
        builder->effect = index;
    } else if (step_has(step, OP_LOADS | OP_STORES)) {
        order_access(builder, index);
    }
}

static void add_node(GraphBuilder *builder, int index) {
    Step *step = step_at(builder->graph->block, builder->first + index);
    double select_worth = builder->costs.can_select ? SELECT_WORTH : SELECT_OPERATIONS;
    builder->graph->nodes[index] = (StepNode){.step = step,
                                              .kind = kind_of(builder, step),
                                              .output = NONE,
                                              .runs = builder->reached,
                                              .worth = step->kind == STEP_SELECT ? select_worth : 1,
                                              .latency = step_latency(&builder->costs, step)};
    add_operands(builder, index);
    add_order(builder, index);
    builder->reached *= is_branch(step) ? 1 - step->probability : 1;
}

static void index_nodes(Arena *arena, StepGraph *graph) {
    int counts[KIND_COUNT] = {0};
    for (const StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (int i = 0; node->kind != NONE && i < node->step->input_count; i++)
            graph->values[node->inputs[i]].reader_count++;
        if (node->kind != NONE)
            counts[node->kind]++;
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        graph->kind_starts[kind + 1] = graph->kind_starts[kind] + counts[kind];
    for (int i = 0; i < graph->value_count; i++) {
        StepValue *value = &graph->values[i];
        value->readers = NEW_ARRAY(arena, int, value->reader_count);
        value->reader_count = 0;
    }
    graph->by_kind = NEW_ARRAY(arena, int, graph->node_count);
    for (int index = 0; index < graph->node_count; index++) {
        const StepNode *node = &graph->nodes[index];
        if (node->kind == NONE)
            continue;
        graph->by_kind[graph->kind_starts[node->kind + 1] - counts[node->kind]--] = index;
        for (int i = 0; i < node->step->input_count; i++) {
            StepValue *value = &graph->values[node->inputs[i]];
            value->readers[value->reader_count++] = index;
        }
    }
}

const int *first_reader_from(const StepValue *value, int node) {
    int low = 0, high = value->reader_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (value->readers[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    return value->readers + low;
}

/* ---- Times ---- */

/* Returns whether any time changed. */
static bool raise_times(const StepGraph *graph) {
    bool raised = false;
    for (StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (const StepEdge *edge = node->in; edge; edge = edge->next_in) {
            int time = graph->nodes[edge->from].time + edge_ticks(edge, graph->nodes[edge->from].latency);
            raised |= time > node->time;
            node->time = MAX(node->time, time);
        }
    return raised;
}

/* StepEdge: from what makes the next value of each variable, to those that read the present one. */
static GPtrArray *add_recurrences(const GraphBuilder *builder) {
    const StepGraph *graph = builder->graph;
    GPtrArray *edges = arena_list(builder->scratch);
    for (int index = 0; index < graph->node_count; index++) {
        const Step *copy = graph->nodes[index].step;
        if (copy->kind != STEP_COPY || !is_variable(copy->inputs[0]))
            continue;
        const Holding *holding = holding_of(builder, variable_operand(copy->outputs[0]));
        int maker = holding_of(builder, copy->inputs[0])->setter;
        if (holding->setter != index || holding->first_value == NONE || maker == NONE)
            continue;
        const StepValue *value = &graph->values[holding->first_value];
        for (int i = 0; i < value->reader_count; i++)
            g_ptr_array_add(edges, add_edge(builder, maker, value->readers[i], 0, true));
    }
    return edges;
}

static bool times_settle(const StepGraph *graph, const GPtrArray *recurrences, int period) {
    EACH_IN(StepEdge, edge, recurrences)
        edge->ticks = (1 - period) * CYCLE_TICKS - CYCLE_TICKS / 2;
    for (int index = 0; index < graph->node_count; index++)
        graph->nodes[index].time = 0;
    for (int pass = 0; pass < SETTLING_PASSES; pass++)
        if (!raise_times(graph))
            return true;
    return false;
}

/* The effects of a pipelined trip lie in its last period. */
static void hold_stores_back(const StepGraph *graph, int period) {
    int opening = (graph->nodes[graph->node_count - 1].time / CYCLE_TICKS - period) * CYCLE_TICKS;
    for (StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        node->opening = step_has(node->step, OP_STORES) ? MAX(opening, 0) : 0;
        node->time = MAX(node->time, node->opening);
    }
    while (raise_times(graph))
        continue;
}

static void allow_longer_trips(const StepGraph *graph, int period) {
    double trips = 1 / (1 - final_branch(graph->block)->probability);
    int slack = (int)(period * fmin(PROLOGUE_SHARE * trips, 1)) * CYCLE_TICKS;
    for (StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        node->deadline += slack;
    graph->nodes[graph->node_count - 1].time += slack;
    hold_stores_back(graph, period);
}

static int last_tick_of(double cycles) {
    return ((int)cycles + 1) * CYCLE_TICKS - 1;
}

static void set_deadlines(const GraphBuilder *builder, double demand_in_all) {
    StepGraph *graph = builder->graph;
    int end = last_tick_of(fmax(FUSED_DEMAND * demand_in_all, builder->costs.jump));
    for (const StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        end = MAX(end, node->time | (CYCLE_TICKS - 1));
    Demand demand = {0};
    for (StepNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        demand_add(&builder->costs, &demand, node->step, 1);
        node->deadline = end;
        if (is_branch(node->step) && node->runs * node->step->probability >= RARE_EXIT * graph->nodes->runs)
            node->deadline = MAX(node->time | (CYCLE_TICKS - 1), last_tick_of(FUSED_DEMAND * demand_cycles(demand)));
    }
    if (!graph->is_pipelined)
        graph->cycles = (double)(end + 1) / CYCLE_TICKS;
}

static void set_times(const GraphBuilder *builder) {
    StepGraph *graph = builder->graph;
    Demand demand = {0};
    for (int index = 0; index < graph->node_count; index++)
        demand_add(&builder->costs, &demand, graph->nodes[index].step, 1);
    int period = MAX(builder->costs.jump, (int)(FUSED_DEMAND * demand_cycles(demand)));
    const GPtrArray *recurrences = graph->is_pipelined ? add_recurrences(builder) : arena_list(builder->scratch);
    while (!times_settle(graph, recurrences, period))
        period += 1 + period / 16;
    graph->cycles = period;
    if (graph->is_pipelined)
        hold_stores_back(graph, period);
    set_deadlines(builder, demand_cycles(demand));
    if (graph->is_pipelined)
        allow_longer_trips(graph, period);
    graph->cycles = fmax(graph->cycles, demand_cycles(demand));
}

/* ---- Graphs ---- */

static StepGraph *graph_new(GraphBuilder *builder, CodeBlock *block) {
    int count = MIN(step_count(block) - builder->first, MAX_GRAPH_NODES);
    StepGraph *graph = builder->graph = NEW(builder->arena, StepGraph);
    *graph = (StepGraph){.machine = builder->costs.machine,
                         .block = block,
                         .nodes = NEW_ARRAY(builder->arena, StepNode, count),
                         .node_count = count};
    const Step *back = count == step_count(block) ? final_branch(block) : NULL;
    graph->is_pipelined = back && back->targets[0] == block && builder->features & FEATURE_PIPELINING;
    builder->values = arena_array(builder->arena, sizeof(StepValue));
    for (size_t i = 0; i < G_N_ELEMENTS(builder->holdings); i++)
        builder->holdings[i] = arena_table(builder->scratch, NULL, NULL);
    builder->barrier = builder->effect = NONE;
    builder->anchored = arena_array(builder->scratch, sizeof(int));
    builder->touches = arena_array(builder->scratch, sizeof(int));
    for (int index = 0; index < count; index++)
        add_node(builder, index);
    graph->values = (StepValue *)builder->values->data;
    graph->value_count = (int)builder->values->len;
    index_nodes(builder->arena, graph);
    set_times(builder);
    return graph;
}

GPtrArray *step_graphs(Arena *arena, const Machine *machine, const Subroutine *subroutine, Features features,
                       double least_frequency) {
    GPtrArray *graphs = arena_list(arena);
    GraphBuilder builder = {.arena = arena, .subroutine = subroutine, .features = features};
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        if (block->frequency < least_frequency || work_steps(block) < 2)
            continue;
        if (!builder.uses) {
            builder.uses = find_uses(arena, subroutine);
            builder.costs = machine_costs(machine);
        }
        builder.scratch = arena_new();
        builder.addresses = block_addresses(builder.scratch, subroutine, block);
        builder.reached = block->frequency;
        for (builder.first = 0; builder.first < step_count(block); builder.first += MAX_GRAPH_NODES)
            g_ptr_array_add(graphs, graph_new(&builder, block));
        arena_free(builder.scratch);
    }
    return graphs;
}
