/* buffers.c: gives each channel enough room that the graph cannot stall, and as much more as its batches need.
 *
 * A channel that is the only way through needs room for a peek and a push. Inside a split-join or a feedback loop, one
 * path may have to hold what another is not ready for: the start-up and a steady state, of that composite alone. With
 * a dynamic rate in it nothing bounds that, so its channels grow at run time, up to a limit. */
#include "plan/steps.h"

#include "base/integers.h"
#include "stream/flow.h"
#include "stream/rates.h"

#include <inttypes.h>

enum {
    SCALAR_BATCH = 64,
    CORE_BATCH = 256, /* a turn takes a machine a few hundred cycles */
    READ_CELLS = 16384,
    MOST_EAGER_CELLS = 1 << 20, /* a channel that might need more starts smaller */
    GROWTH_CELLS = 1 << 25,     /* shared among the channels that can grow */
    LEAST_GROWTH_CELLS = 1 << 17,
    MOST_GROWTH_CELLS = 1 << 22,
    MOST_CELLS = 1 << 28,
    MESSAGE_QUEUE = 256,
    MOST_MESSAGE_CELLS = 1 << 24,
    DRIFT_CELLS = 256 + 16,
};

#define MOST_BYTES ((int64_t)16 << 30)

/* An outermost split-join or feedback loop. */
typedef struct {
    int first, last; /* nodes */
    bool dynamic;
    int64_t repeats; /* of its own steady state in the graph's */
    int64_t rounds;  /* of its own steady state in a batch */
} Composite;

typedef struct {
    Plan *plan;
    GHashTable *composites; /* Stream to Composite */
    const int64_t *startup;
    int64_t growth, first_batch;
    bool receivers_wait; /* for a sender to run ahead of them */
} Sizer;

static int64_t grain_of(const Plan *plan, const Node *node) {
    return node_is_fickle(node) ? quantum_of(plan, node) : CLAMP(plan->tasks[node->index].grain, 1, plan->batch);
}

static void find_composites(Sizer *sizer) {
    const Graph *graph = sizer->plan->graph;
    EACH_IN(Node, node, graph->nodes) {
        Composite *composite = node->outermost ? g_hash_table_lookup(sizer->composites, node->outermost) : NULL;
        if (node->outermost && !composite) {
            composite = CLONE(graph->arena, Composite, &((Composite){.first = node->index}));
            g_hash_table_insert(sizer->composites, node->outermost, composite);
        }
        if (composite) {
            composite->last = node->index;
            composite->repeats = greatest_common_divisor(node->steady, composite->repeats);
        }
    }
    EACH_IN(Channel, channel, graph->channels) {
        Composite *composite = g_hash_table_lookup(sizer->composites, channel->outermost);
        if (composite)
            composite->dynamic |= channel->from.dynamic || channel->to.dynamic;
    }
}

/* The steady states that routines on one path may hold back, as each waits for a whole quantum. */
static int64_t add_held_rounds(const Plan *plan, const void *context, const Node *node, const Channel *channel,
                               int64_t before) {
    (void)channel;
    const Composite *composite = context;
    return before + (node_is_fickle(node) ? divide_up(grain_of(plan, node), node->steady / composite->repeats) : 0);
}

/* Enough steady states for those, for two grains of every node, and for a batch on the busiest channel. */
static int64_t batch_rounds(const Plan *plan, const Composite *composite) {
    int64_t rounds = 1 + longest_path(plan, composite->first, composite->last, add_held_rounds, composite), busiest = 1;
    for (int i = composite->first; i <= composite->last; i++) {
        const Node *node = graph_node(plan->graph, (guint)i);
        int64_t steady = node->steady / composite->repeats;
        rounds = MAX(rounds, divide_up(2 * (grain_of(plan, node) - 1), steady) + 1);
        EACH_IN(Channel, channel, node->inputs)
            busiest = MAX(busiest, steady * channel->to.rate / channel->type.width);
    }
    return MAX(rounds, plan->batch / busiest);
}

static int64_t passing_limit(const Plan *plan, const Channel *channel) {
    const End *from = &channel->from, *to = &channel->to;
    int64_t width = channel->type.width;
    int64_t grains = (grain_of(plan, from->node) - 1) * from->rate + (grain_of(plan, to->node) - 1) * to->rate;
    int64_t push = MAX(MAX(from->rate, from->first_rate), width), peek = MAX(MAX(to->peek, to->first_peek), width);
    /* A system call is worth spreading over more items than a filter's turn is. */
    int64_t batch = from->node->kind == NODE_READER && !plan->frugal && !plan->target->on_core && plan->batch > 1
                        ? MAX(plan->batch, READ_CELLS / width)
                        : plan->batch;
    return channel->cell_count + peek + push - width + MAX(grains, (batch - 1) * width);
}

static int64_t balancing_limit(const Sizer *sizer, const Channel *channel, Composite *composite) {
    const Node *producer = channel->from.node;
    composite->rounds = composite->rounds ? composite->rounds : batch_rounds(sizer->plan, composite);
    int64_t steady = producer->steady / composite->repeats;
    double firings = (double)sizer->startup[producer->index] + (double)steady * (double)composite->rounds;
    double steps = firings * (double)producer->round;
    return channel->cell_count + (steps < (double)ENDLESS ? cells_moved(&channel->from, (int64_t)steps) : ENDLESS);
}

static bool may_grow(const Sizer *sizer, const Channel *channel) {
    const Composite *composite = g_hash_table_lookup(sizer->composites, channel->outermost);
    const Kernel *consumer = node_kernel(channel->to.node);
    return sizer->receivers_wait || (composite && composite->dynamic) || (consumer && consumer->work.unbounded_peek);
}

static Buffer with_memory(const Plan *plan, int64_t limit, int64_t capacity, int64_t slack) {
    return (Buffer){limit, capacity, slack, (plan->frugal ? capacity : 2 * capacity + DRIFT_CELLS) + slack};
}

static Buffer size_channel(const Sizer *sizer, const Channel *channel) {
    const Plan *plan = sizer->plan;
    Composite *composite = g_hash_table_lookup(sizer->composites, channel->outermost);
    int64_t limit = passing_limit(plan, channel), capacity = limit;
    if (composite && !composite->dynamic) {
        int64_t balancing = balancing_limit(sizer, channel, composite);
        capacity = MAX(limit, MIN(balancing, MOST_CELLS));
        limit = MAX(limit, MIN(balancing, MOST_EAGER_CELLS));
    }
    if (may_grow(sizer, channel))
        capacity = MAX(capacity, limit + sizer->growth);
    int64_t slack =
        MAX(plan->tasks[channel->from.node->index].output_slack, plan->tasks[channel->to.node->index].input_slack);
    return with_memory(plan, limit, capacity, slack);
}

/* A loop that depends on the data counts as a few turns. */
static double sends_in(const Block *block, int site) {
    enum { UNKNOWN_TRIPS = 16 };
    double sends = 0;
    EACH_STMT(stmt, block) {
        double times = stmt->kind != STMT_WHILE ? 1 : stmt->trips > 0 ? stmt->trips : UNKNOWN_TRIPS;
        sends += (stmt->kind == STMT_SEND && stmt->site == site) +
                 times * (sends_in(&stmt->body, site) + sends_in(&stmt->otherwise, site));
    }
    return sends;
}

/* The sender has to get through its latency, its start-up and a period before a message is sure to be taken. */
static Buffer size_route(const Sizer *sizer, const Route *route) {
    const Kernel *sender = route->sender;
    const Send *send = sender->sends->pdata[route->site];
    int64_t cells = 2 + send->cells, limit = cells * MIN(MESSAGE_QUEUE, sizer->plan->batch);
    double burst = sends_in(&sender->work.body, route->site) +
                   (sender->prework ? sends_in(&sender->prework->body, route->site) : 0);
    double waiting = (double)cells * MAX(burst, 1) * (route->due->len + ABS((double)send->latency) + 2);
    int64_t spare = MIN(sizer->growth, LEAST_GROWTH_CELLS);
    return with_memory(sizer->plan, limit, limit + (int64_t)MIN(waiting, MOST_MESSAGE_CELLS) + spare, 0);
}

/* Sizes every buffer for the plan's batch, and returns their bytes. */
static int64_t size_all(Sizer *sizer) {
    Plan *plan = sizer->plan;
    g_hash_table_remove_all(sizer->composites);
    find_composites(sizer);
    int64_t growing = 1, bytes = 0;
    EACH_IN(Channel, channel, plan->graph->channels)
        growing += may_grow(sizer, channel);
    sizer->growth = CLAMP(GROWTH_CELLS / growing, LEAST_GROWTH_CELLS, MOST_GROWTH_CELLS);
    /* Growth gets a share of a budget, which shrinks with the batch. */
    int64_t share = plan->target->memory_budget / 32 / (growing + plan->routes->len) * plan->batch / sizer->first_batch;
    if (plan->target->memory_budget)
        sizer->growth = MIN(sizer->growth, MAX(share, 16));
    EACH_IN(Channel, channel, plan->graph->channels) {
        plan->buffers[channel->index] = size_channel(sizer, channel);
        bytes += plan->buffers[channel->index].cells * scalar_bytes(channel->type.cell);
    }
    for (guint i = 0; i < plan->routes->len; i++) {
        plan->buffers[plan->graph->channels->len + i] = size_route(sizer, plan->routes->pdata[i]);
        bytes += plan->buffers[plan->graph->channels->len + i].cells * scalar_bytes(SCALAR_DOUBLE);
    }
    return bytes;
}

static int64_t variable_bytes(const GPtrArray *variables, bool locals) {
    int64_t bytes = 0;
    EACH_IN(Var, var, variables)
        bytes += (var->storage == STORAGE_LOCAL) == locals ? (int64_t)var_cells(var) * scalar_bytes(var->type) : 0;
    return bytes;
}

/* What does not depend on the batch: state, tables, the largest working space, and the scheduler's own records. */
static int64_t fixed_bytes(const Plan *plan) {
    enum { RECORD_BYTES = 64, FIFO_BYTES = 24, INSTANCE_BYTES = 448, OPEN_CELL_BYTES = 8, LIVE_CELL_BYTES = 24 };
    int64_t bytes = INSTANCE_BYTES + RECORD_BYTES * plan->graph->nodes->len + FIFO_BYTES * plan->graph->channels->len;
    EACH_IN(Parameter, parameter, plan->program->parameters)
        bytes += (plan->changed ? LIVE_CELL_BYTES : OPEN_CELL_BYTES) * (int64_t)var_cells(parameter->var);
    int64_t working = 0;
    EACH_IN(Code, code, plan->codes) {
        const Routine *routine = code->routine;
        const GPtrArray *variables = routine ? routine->tables : kernel_variables(plan->arena, code->kernel);
        int64_t state =
            routine ? routine->state_bytes + variable_bytes(variables, false) : variable_bytes(code->state, false);
        bytes += variable_bytes(variables, false) + state * code->nodes->len;
        int64_t own = routine ? routine->scratch_bytes : variable_bytes(variables, true);
        if (code->across)
            own = (own + 8 * (code->kernel->work.peek + code->kernel->work.push + 32)) * code->across->chunk;
        working = MAX(working, own);
    }
    return bytes + working;
}

static bool always_prints(const Block *block) {
    EACH_STMT(stmt, block) {
        if (stmt->kind == STMT_PRINT || (stmt->kind == STMT_WHILE && stmt->trips > 0 && always_prints(&stmt->body)))
            return true;
    }
    return false;
}

/* A filter that prints only now and then, as a warning does, is not worth slowing the program for. */
static int count_printers(const Graph *graph) {
    int printers = 0;
    EACH_IN(Node, node, graph->nodes)
        printers += node_kernel(node) ? always_prints(&node_kernel(node)->work.body) : node_prints(node);
    return printers;
}

static bool has_negative_latency(const Plan *plan) {
    EACH_IN(Route, route, plan->routes) {
        if (((Send *)route->sender->sends->pdata[route->site])->latency < 0)
            return true;
    }
    return false;
}

bool size_buffers(Plan *plan, Diags *diags) {
    const Target *target = plan->target;
    g_autoptr(GHashTable) composites = g_hash_table_new(NULL, NULL);
    Sizer sizer = {plan, composites, startup_firings(plan->graph, true), 0, 0, has_negative_latency(plan)};
    plan->buffers = NEW_ARRAY(plan->arena, Buffer, plan->graph->channels->len + plan->routes->len);
    plan->frugal = !target->on_core && (target->memory_budget || target->lanes == 1);
    /* What several filters print should interleave as it would if each item went through on its own. */
    plan->batch = count_printers(plan->graph) > 1 ? 1
                  : target->on_core               ? CORE_BATCH
                  : target->lanes == 1            ? SCALAR_BATCH
                                                  : FULL_BATCH;
    if (plan->batch == 1)
        stream_note(plan->arena, plan->program->top,
                    "not run in batches: several filters print at every firing, and take turns");
    sizer.first_batch = plan->batch;
    int64_t fixed = fixed_bytes(plan), budget = target->memory_budget ? target->memory_budget : MOST_BYTES;
    plan->frugal |= target->on_core && fixed + size_all(&sizer) > budget;
    while ((plan->memory = fixed + size_all(&sizer)) > budget && plan->batch > 1)
        plan->batch /= 2;
    plan_threads(plan);
    if (plan->memory <= budget || target->tiles)
        return true;
    diag_error(diags, plan->program->top->loc,
               "'%s' needs %" PRId64 " bytes for its state, tables and buffers, but %s %" PRId64,
               plan->program->top->name, plan->memory,
               target->on_core         ? "its share of the machine's memory is"
               : target->memory_budget ? "--memory allows"
                                       : "the limit is",
               budget);
    return false;
}
