/* own.c: calls the functions of operations by hand, through the streams of the program that serves them.
 *
 * Each module with state, in each core, has a run of that program to itself. The pure functions share one. */
#include "sim/own.h"

#include "sim/sequential.h"
#include "sim/service.h"

#include <inttypes.h>

enum {
    /* A pure function may be speculated on operands for which it loops, so it is given up on sooner. */
    MOST_PURE_STEPS = 1 << 20,
    MOST_STATEFUL_STEPS = 1 << 26,
    UNOPTIMISED_FACTOR = 16,
    MOST_ABANDONED = 10000, /* speculated calls that do not return, each of which takes about a millisecond */
    MOST_RESTARTS = 1024,   /* of a run, whose arena keeps the text of each fault */
    MOST_FAILURES_KEPT = 1 << 14,
};

typedef struct {
    Arena *arena; /* its own, or NULL before its first call */
    SequentialSim *sim;
    uint32_t request[1 + MAX_OPERATION_INPUTS], *reply;
    int request_words, received;
    unsigned restarts;
    bool is_idle;
} Server;

struct OwnFunctions {
    Arena *arena;
    OwnFunctionOptions options;
    const Sequential *code;
    GPtrArray *defined;
    uint64_t steps;
    int abandoned;
    const char *refusal;  /* if it could not be compiled */
    GPtrArray *servers;   /* Server. A word of state is an index, and the first is for pure functions */
    GHashTable *failures; /* from an OwnCall of a pure function, with outputs of 0, to its SimOutcome */
    SimOutcome failure;
    GString *cause;
};

/* ---- Servers ---- */

static SimPortAnswer give_request(void *context, G_GNUC_UNUSED int channel, uint32_t *item) {
    Server *server = context;
    server->is_idle = server->received == server->request_words;
    if (server->is_idle)
        return SIM_PORT_NOT_YET;
    *item = server->request[server->received++];
    return SIM_PORT_DONE;
}

static SimPortAnswer take_reply(void *context, G_GNUC_UNUSED int channel, uint32_t item) {
    Server *server = context;
    *server->reply++ = item;
    return SIM_PORT_DONE;
}

static void start_server(Server *server, const Sequential *code) {
    server->arena = arena_new();
    SimHost *host = sim_host_new(server->arena, (SimHostOptions){.streams = {give_request, take_reply, server}});
    server->sim = sequential_sim_new(server->arena, code, host, (SequentialOptions){0});
}

static void stop_server(void *context) {
    Server *server = context;
    g_clear_pointer(&server->arena, arena_free);
}

static void free_server(void *server) {
    stop_server(server);
    g_free(server);
}

static Server *server_for(OwnFunctions *functions, const OwnOperation *own, uint32_t *state) {
    GPtrArray *servers = functions->servers;
    if (own_has_state(own) && !*state) {
        *state = servers->len;
        g_ptr_array_add(servers, g_new0(Server, 1));
    }
    Server *server = servers->pdata[own_has_state(own) ? *state : 0];
    if (!server->arena)
        start_server(server, functions->code);
    return server;
}

void own_reset(OwnFunctions *functions, uint32_t *state) {
    if (*state)
        stop_server(functions->servers->pdata[*state]);
    *state = 0;
}

static guint hash_call(const void *key) {
    const OwnCall *call = key;
    guint hash = g_direct_hash(call->operation);
    for (int i = 0; i < MAX_OPERATION_INPUTS; i++)
        hash = hash * 31 + call->inputs[i];
    return hash;
}

static gboolean are_equal_calls(const void *first, const void *second) {
    const OwnCall *a = first, *b = second;
    return a->operation == b->operation && memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

OwnFunctions *own_functions_new(Arena *arena, OwnFunctionOptions options) {
    OwnFunctions functions = {
        .arena = arena,
        .options = options,
        .defined = arena_list(arena),
        .servers = arena_adopt(arena, g_ptr_array_new_with_free_func(free_server), (GDestroyNotify)g_ptr_array_unref),
        .failures = arena_table(arena, hash_call, are_equal_calls),
        .cause = arena_string(arena)};
    g_ptr_array_add(functions.servers, g_new0(Server, 1));
    return CLONE(arena, OwnFunctions, &functions);
}

void own_functions_serve(OwnFunctions *functions, SimHost *host) {
    host->own_functions = functions;
}

/* ---- Calls ---- */

void own_print_ports(GString *text, const OwnPort *ports, int count, const uint32_t *words) {
    for (const OwnPort *port = ports; port < ports + count; port++) {
        uint64_t value = words[port->word] | (own_port_words(port) == 2 ? (uint64_t)words[port->word + 1] << 32 : 0);
        g_string_append_printf(text, "%s%s = 0x%0*" PRIx64, port == ports ? "" : ", ", port->name, (port->bits + 3) / 4,
                               value);
    }
}

static bool is_compiled(OwnFunctions *functions) {
    if (functions->code || functions->refusal)
        return functions->code != NULL;
    Diags *diags = diags_new(functions->arena);
    functions->code = functions->options.compile(functions->options.context, diags, functions->defined);
    if (!functions->code)
        functions->refusal = arena_printf(functions->arena, "the functions of operations by hand cannot be run:\n%s",
                                          g_strchomp(diags->text->str));
    return functions->code != NULL;
}

GPtrArray *own_functions_defined(OwnFunctions *functions, Diags *diags) {
    if (is_compiled(functions))
        return functions->defined;
    diag_error(diags, (Loc){0}, "%s", functions->refusal);
    return NULL;
}

uint64_t own_functions_steps(const OwnFunctions *functions) {
    return functions->steps;
}

/* By name, since a machine that was edited has operations of its own. */
static uint32_t index_of(const OwnFunctions *functions, const Operation *operation) {
    const GPtrArray *operations = functions->options.operations;
    for (guint i = 0; i < operations->len; i++) {
        const Operation *other = operations->pdata[i];
        if (other == operation || g_str_equal(other->name, operation->name))
            return i;
    }
    g_error("the program was not compiled for the operation '%s'", operation->name);
}

static const SimOutcome *describe_failure(OwnFunctions *functions, const OwnCall *call, SimOutcome outcome,
                                          uint64_t steps) {
    const OwnOperation *own = own_operation(call->operation);
    GString *cause = functions->cause;
    g_string_printf(cause, "the operation '%s' has no value%s", own->name, own->input_count ? " for " : "");
    own_print_ports(cause, own->inputs, own->input_count, call->inputs);
    if (outcome.cause)
        g_string_append_printf(cause, ": %s", outcome.cause);
    else
        g_string_append_printf(cause, ": '%s' has not returned after %" PRIu64 " steps", own->function, steps);
    functions->failure = (SimOutcome){SIM_FAULT, .cause = cause->str, .line = outcome.line, .within = outcome.within};
    return &functions->failure;
}

static void keep_failure(OwnFunctions *functions, const OwnCall *call) {
    if (g_hash_table_size(functions->failures) == MOST_FAILURES_KEPT)
        return;
    SimOutcome *kept = CLONE(functions->arena, SimOutcome, &functions->failure);
    kept->cause = arena_printf(functions->arena, "%s", kept->cause);
    g_hash_table_insert(functions->failures, CLONE(functions->arena, OwnCall, call), kept);
}

static const SimOutcome *ask(OwnFunctions *functions, Server *server, OwnCall *call) {
    const OwnOperation *own = own_operation(call->operation);
    server->request[0] = index_of(functions, call->operation);
    memcpy(server->request + 1, call->inputs, sizeof call->inputs);
    server->request_words = 1 + call->operation->inputs;
    server->received = 0;
    server->is_idle = false;
    server->reply = call->outputs;
    const uint64_t steps = (uint64_t)(own_has_state(own) ? MOST_STATEFUL_STEPS : MOST_PURE_STEPS) *
                           (functions->options.is_unoptimised ? UNOPTIMISED_FACTOR : 1);
    functions->steps -= sequential_sim_steps(server->sim);
    SimOutcome outcome = *sequential_sim_run(server->sim, steps);
    functions->steps += sequential_sim_steps(server->sim);
    if (server->is_idle)
        return NULL;
    functions->abandoned += !outcome.cause;
    if (!outcome.cause)
        outcome.line = sequential_sim_line(server->sim);
    const SimOutcome *failure = describe_failure(functions, call, outcome, steps);
    if (own_has_state(own) || ++server->restarts % MOST_RESTARTS == 0)
        stop_server(server);
    else
        sequential_sim_restart(server->sim);
    if (!own_has_state(own))
        keep_failure(functions, call);
    return failure;
}

const SimOutcome *own_call(OwnFunctions *functions, OwnCall *call, uint32_t *state) {
    const OwnOperation *own = own_operation(call->operation);
    memset(call->outputs, 0, sizeof call->outputs);
    if (!is_compiled(functions)) {
        functions->failure = (SimOutcome){SIM_FAULT, .cause = functions->refusal};
        return &functions->failure;
    }
    const SimOutcome *failure =
        g_hash_table_size(functions->failures) ? g_hash_table_lookup(functions->failures, call) : NULL;
    failure = failure ? failure : ask(functions, server_for(functions, own, state), call);
    if (!failure && functions->options.observe)
        functions->options.observe(functions->options.observer, call);
    return failure;
}

/* A function may fail on operands that the program never meant it to have. */
static void fail_unless_moot(Rig *rig, const OwnFunctions *functions, const SimOutcome *failure, bool may_be_moot) {
    const bool is_too_slow = functions->abandoned > MOST_ABANDONED;
    if (may_be_moot && !functions->refusal && !is_too_slow)
        return;
    rig->outcome = *failure;
    rig->outcome.cause = arena_printf(rig->arena, "%s%s", failure->cause,
                                      may_be_moot && is_too_slow
                                          ? ". Too many calls that were speculated did not return: let it assert what "
                                            "it needs of its arguments"
                                          : "");
}

bool own_operate(Rig *rig, const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state,
                 bool may_be_moot) {
    const OwnOperation *own = own_operation(operation);
    const SimHost *host = rig->host;
    while (host->leader)
        host = host->leader;
    OwnFunctions *functions = host->own_functions;
    if (!functions)
        rig_fail(rig, SIM_FAULT, "this run has no function for the operation '%s'", own->name);
    OwnCall call = {.operation = operation};
    memcpy(call.inputs, inputs, sizeof *inputs * (size_t)operation->inputs);
    for (const OwnPort *port = own->inputs; port < own->inputs + own->input_count; port++)
        call.inputs[port->word] &= UINT32_MAX >> (32 - MIN(port->bits, 32));
    const SimOutcome *failure =
        functions && rig_is_running(rig)
            ? own_call(functions, &call, own_has_state(own) ? state + own->definition.state->word : NULL)
            : &rig->outcome;
    memcpy(outputs, call.outputs, sizeof *outputs * (size_t)operation->outputs);
    if (functions && failure && rig_is_running(rig))
        fail_unless_moot(rig, functions, failure, may_be_moot && !own_has_state(own));
    return !failure;
}
