/* graph.c: the graph as the tables of runtime/graph.h. */
#include "emit/program.h"

#include "emit/code.h"
#include "plan/steps.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Unit *unit;
    Arena *arena;
    const Plan *plan;
    GString *lists, *nodes, *channels, *routes, *preparation;
    GArray **sends, **receives; /* by node: the numbers of routes */
    int list_cells;
} Tables;

static const CodeNames *names_of(const Tables *t, const Node *node) {
    return g_hash_table_lookup(t->unit->names, t->plan->tasks[node->index].code);
}

static void add_list(Tables *t, const char *field, const GArray *numbers) {
    if (!numbers || numbers->len == 0)
        return;
    g_string_append_printf(t->nodes, ", .%s = {weir_lists + %d, %u}", field, t->list_cells, numbers->len);
    for (guint i = 0; i < numbers->len; i++)
        g_string_append_printf(t->lists, "%s%d,", t->list_cells++ % 20 ? " " : "\n    ",
                               g_array_index(numbers, int, i));
}

static void add_phase(Tables *t, const char *field, const char *function, int64_t pop, int64_t peek, int64_t push) {
    g_string_append_printf(t->nodes, ",\n     .%s = {%s, %" PRId64 ", %" PRId64 ", %" PRId64 "}", field, function, pop,
                           peek, push);
}

static void add_router(Tables *t, const Node *router) {
    const Task *task = &t->plan->tasks[router->index];
    const GPtrArray *branches = router->kind == NODE_JOIN ? router->inputs : router->outputs;
    GArray *numbers = arena_array(t->arena, sizeof(int));
    EACH_IN(Channel, branch, branches) {
        if ((router->kind == NODE_JOIN ? branch->to.rate : branch->from.rate) > 0)
            g_array_append_val(numbers, branch->index);
    }
    add_list(t, "branches", numbers);
    const char *function = task->transposes ? emit_transpose(t->unit, router, task->transposes) : "NULL";
    add_phase(t, "work", function, router->round, router->round, router->round);
}

/* The name of a constant that holds the node's first state, or NULL if that is all zeros. */
static const char *first_state(Tables *t, const Node *node, const char *member) {
    const Task *task = &t->plan->tasks[node->index];
    const CodeNames *names = names_of(t, node);
    GString *fields = arena_string(t->arena);
    for (guint i = 0; i < task->state->len; i++) {
        Var *var = task->state->pdata[i];
        const char *values = unit_initialiser(t->unit, var->type, var->values, state_cells(t->unit, task->code, var));
        if (var->origin)
            g_string_append_printf(
                t->preparation, "    memcpy(&self->%s[0].%s, &self->open.%s, sizeof self->%s[0].%s);\n", member,
                names->members[i], unit_global(t->unit, (Var *)var->origin), member, names->members[i]);
        else if (values)
            g_string_append_printf(fields, "%s.%s = %s", fields->len ? ", " : "", names->members[i],
                                   var->length || var->vector
                                       ? values
                                       : c_number(t->arena, unit_type(t->unit, var->type), var->values[0]));
    }
    if (fields->len == 0)
        return NULL;
    const char *name = unique_name(t->arena, t->unit->taken, node->stream->name, "_start");
    g_string_append_printf(t->unit->tables, "static const %s %s = {%s};\n", names->state, name, fields->str);
    return name;
}

static void add_state(Tables *t, const Node *node, bool spare) {
    const char *type = names_of(t, node)->state;
    if (!type)
        return;
    const char *member = unique_name(t->arena, t->unit->taken, node->stream->name, "_"),
               *first = first_state(t, node, member);
    g_string_append_printf(t->unit->members, "    %s %s[%d];\n", type, member, 1 + spare);
    g_string_append_printf(t->nodes, ",\n     .state = offsetof(weir_memory, %s), .state_bytes = sizeof(%s)", member,
                           type);
    if (first)
        g_string_append_printf(t->nodes, ", .first_state = &%s", first);
}

static void add_needs(Tables *t, const int64_t *need, int64_t count) {
    double *values = NEW_ARRAY(t->arena, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)need[i];
    g_string_append_printf(t->nodes, ", .need = (const uint32_t *)%s",
                           unit_table(t->unit, "need", SCALAR_INT, values, count));
}

static void add_filter(Tables *t, const Node *node) {
    const Task *task = &t->plan->tasks[node->index];
    const CodeNames *names = names_of(t, node);
    const Kernel *kernel = node_kernel(node);
    const Routine *routine = node->stream->routine;
    const int64_t *need = kernel && node->stream->fusion ? node->stream->fusion->need : NULL;
    if (kernel)
        add_phase(t, "work", names->work, kernel->work.pop, kernel->work.peek, kernel->work.push);
    else
        add_phase(t, "work", names->work, routine->pop, routine->peek, routine->push);
    if (kernel && kernel->prework)
        add_phase(t, "prework", names->prework, kernel->prework->pop, kernel->prework->peek, kernel->prework->push);
    if (task->grain > 1 && task->grain <= t->plan->batch && !task->cyclic)
        g_string_append_printf(t->nodes, ", .grain = %" PRId64, task->grain);
    if (task->paced)
        g_string_append_printf(t->nodes, ", .paced = true, .most = %" PRId64, task->most);
    if (need)
        add_needs(t, need, kernel->work.push);
    add_state(t, node, need != NULL);
    add_list(t, "sends", t->sends[node->index]);
    add_list(t, "receives", t->receives[node->index]);
}

static void add_threading(Tables *t, const Node *node) {
    const Task *task = &t->plan->tasks[node->index];
    g_string_append_printf(t->nodes, "%s%s%s%s%s", task->uneven ? ", .uneven = true" : "",
                           task->wary ? ", .wary = true" : "", task->tied ? ", .tied = true" : "",
                           task->divisible ? ", .divisible = true" : "", node_speaks(node) ? ", .speaks = true" : "");
    if (task->quantum)
        g_string_append_printf(t->nodes, ", .quantum = %" PRId64, task->quantum);
    if (task->divisible && node->kind == NODE_ROUTINE)
        g_string_append_printf(t->nodes, ", .progress_bytes = %" PRId64, node->stream->routine->progress_bytes);
}

static const char *kind_name(const Node *node) {
    static const char *const kinds[] = {"FILTER", "ROUTINE", "READER", "WRITER", "DUPLICATE", "SPLIT", "JOIN"};
    return node_kernel(node) && kernel_is_dynamic(node_kernel(node)) ? "DYNAMIC" : kinds[node->kind];
}

static void add_node(Tables *t, const Node *node) {
    enum { STUCK_MESSAGE_BYTES = 112 };
    const Task *task = &t->plan->tasks[node->index];
    const Channel *input = node_input(node), *output = node_output(node);
    const char *position = loc_text(t->arena, node->loc);
    t->unit->longest_error = MAX(t->unit->longest_error, strlen(position) + STUCK_MESSAGE_BYTES);
    g_string_append_printf(
        t->nodes, "    /* %d: %s */\n    {WEIR_%s, %d, %d, .number = %d, .component = %d%s%s, .position = %s",
        node->index, c_comment(t->arena, node_description(t->arena, node)), kind_name(node), input ? input->index : -1,
        output ? output->index : -1, task->number, task->component, task->wanted ? ", .wanted = true" : "",
        task->fed ? ", .fed = true" : "", unit_text(t->unit, position));
    if (task->cycle_nodes)
        g_string_append_printf(t->nodes, ", .cycle_nodes = %d", task->cycle_nodes);
    if (t->unit->hosted)
        add_threading(t, node);
    if (task->code)
        add_filter(t, node);
    else if (node_is_router(node))
        add_router(t, node);
    else
        add_phase(t, "work", "NULL", input ? input->to.rate : 0, input ? input->to.rate : 0,
                  output ? output->from.rate : 0);
    g_string_append(t->nodes, "},\n");
}

static void add_buffer(Tables *t, int number, const Node *producer, const Node *consumer, Scalar cell) {
    const Buffer *buffer = &t->plan->buffers[number];
    const char *type = unit_type_name(t->unit, cell);
    g_string_append_printf(t->unit->members, "    %s%s channel%d[%" PRId64 "];\n", unit_alignment(t->unit), type,
                           number, buffer->cells);
    g_string_append_printf(
        t->channels, "    {%d, %d, offsetof(weir_memory, channel%d), sizeof(%s), %" PRId64 ", %" PRId64 ", %" PRId64,
        producer->index, consumer->index, number, type, buffer->limit, buffer->capacity, buffer->slack);
}

static void add_channel(Tables *t, const Channel *channel) {
    Scalar cell = channel->type.cell;
    add_buffer(t, channel->index, channel->from.node, channel->to.node, cell);
    g_string_append_printf(t->channels, ", %" PRId64 ", %" PRId64, channel->from.rate, channel->to.rate);
    bool zeros = !unit_initialiser(t->unit, cell, channel->cells, channel->cell_count);
    if (channel->cell_count)
        g_string_append_printf(t->channels, ", %s, %" PRId64,
                               zeros ? "NULL"
                                     : unit_table(t->unit, "enqueued", cell, channel->cells, channel->cell_count),
                               channel->cell_count);
    g_string_append(t->channels, "},\n");
}

static void note_route(Tables *t, GArray **routes, int number) {
    *routes = *routes ? *routes : arena_array(t->arena, sizeof(int));
    g_array_append_val(*routes, number);
}

static void add_route(Tables *t, int number) {
    const Route *route = t->plan->routes->pdata[number];
    const Node *sender = g_hash_table_lookup(t->plan->graph->messengers, route->sender);
    const Node *receiver = g_hash_table_lookup(t->plan->graph->messengers, route->receiver);
    int channel = (int)t->plan->graph->channels->len + number;
    note_route(t, &t->sends[sender->index], number);
    note_route(t, &t->receives[receiver->index], number);
    add_buffer(t, channel, sender, receiver, SCALAR_DOUBLE);
    g_string_append(t->channels, "},\n");
    g_string_append_printf(t->routes, "    {%d, %d, %d, %s, (const int64_t[]){", route->site, channel,
                           ((Send *)route->sender->sends->pdata[route->site])->cells,
                           names_of(t, receiver) ? names_of(t, receiver)->handlers[route->handler] : "NULL");
    for (guint i = 0; i < route->due->len; i++)
        g_string_append_printf(t->routes, "%s%" PRId64,
                               i == 0   ? ""
                               : i % 16 ? ", "
                                        : ",\n     ",
                               g_array_index(route->due, int64_t, i));
    g_string_append_printf(t->routes, "}, %u, %" PRId64 ", %" PRId64 "},\n", route->due->len, route->sender_period,
                           route->receiver_period);
}

/* The name of the table, or "NULL" if it would be empty. */
static const char *define_table(const Tables *t, const char *type, const char *name, const GString *rows) {
    if (rows->len == 0)
        return "NULL";
    g_string_append_printf(t->unit->graph, "static const %s %s[] = {%s%s};\n\n", type, name,
                           *rows->str == '\n' ? "" : "\n", rows->str);
    return name;
}

static void define_graph(const Tables *t) {
    const Plan *plan = t->plan;
    define_table(t, "int", "weir_lists", t->lists);
    const char *nodes = define_table(t, "weir_node", "weir_nodes", t->nodes);
    const char *channels = define_table(t, "weir_channel", "weir_channels", t->channels);
    const char *routes = define_table(t, "weir_route", "weir_routes", t->routes);
    g_string_append_printf(
        t->unit->graph,
        "static const weir_graph weir_this_graph = {\n    %s, %s, %s, %u, %u, %" PRId64 ", %s, %s,\n"
        "    offsetof(weir_memory, fifos), offsetof(weir_memory, statuses), offsetof(weir_memory, scratch),\n"
        "    offsetof(weir_memory, error), sizeof((weir_memory *)0)->error,\n    %s, %s, %" PRId64 ", %" PRId64
        ", %" PRId64 ", %" PRId64 "};\n\n",
        nodes, channels, routes, plan->graph->nodes->len, plan->graph->channels->len + plan->routes->len, plan->batch,
        plan->one_way ? "true" : "false", plan->frugal ? "true" : "false",
        t->unit->open->len ? "offsetof(weir_memory, open), sizeof((weir_memory *)0)->open" : "0, 0",
        t->unit->hosted && !plan->why_one_thread ? "true" : "false", plan->period.inputs, plan->period.outputs,
        plan->period.warm_up, plan->period.look_ahead);
}

void emit_graph(Unit *unit, GString *preparation) {
    Arena *arena = unit->arena;
    const Plan *plan = unit->plan;
    Tables t = {unit,
                arena,
                plan,
                arena_string(arena),
                arena_string(arena),
                arena_string(arena),
                arena_string(arena),
                preparation,
                NEW_ARRAY(arena, GArray *, plan->graph->nodes->len),
                NEW_ARRAY(arena, GArray *, plan->graph->nodes->len),
                0};
    EACH_IN(Code, code, plan->codes)
        g_hash_table_insert(unit->names, code, (void *)emit_code(unit, code, unit->functions));
    EACH_IN(Channel, channel, plan->graph->channels)
        add_channel(&t, channel);
    for (int number = 0; number < (int)plan->routes->len; number++)
        add_route(&t, number);
    /* State goes before the buffers, most of whose pages may never be touched. */
    GString *buffers = unit->members;
    unit->members = arena_string(arena);
    EACH_IN(Node, node, plan->graph->nodes)
        add_node(&t, node);
    g_string_append(unit->members, buffers->str);
    define_graph(&t);
}
