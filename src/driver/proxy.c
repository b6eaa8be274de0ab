/* proxy.c: the host's end of runtime/core_link.h. */
#include "driver/proxy.h"

#include "core_link.h"
#include "driver/mesh_link.h"
#include "driver/speech.h"

enum { WORD_BYTES = sizeof(uint32_t), MOST_LIMIT = INT32_MAX };

/* One instance of the program. */
typedef struct {
    const Proxy *proxy;
    const weir_io *io;
    Simulation *simulation;
    /* The message that is coming in. */
    weir_saying saying;
    uint32_t number;
    GArray *words;       /* uint32_t: the part of it that has come */
    size_t awaited;      /* words that make that part whole; 0 between messages */
    uint32_t items_left; /* of a write */
    GArray *answer;      /* uint32_t: for the core to receive */
    guint answered;
    uint64_t outputs, refusals;
    weir_status status; /* as the core last gave it */
    bool ended;
    const char *error;
} Link;

static Arena *arena_of(const Proxy *proxy) {
    return proxy->cross->compilation->arena;
}

static size_t item_words(const weir_port *port) {
    return (size_t)port->width * (port->cell == WEIR_DOUBLE ? 2 : 1);
}

static const InitPrint *print_at(const GArray *prints, guint index) {
    return &g_array_index(prints, InitPrint, index);
}

/* The core is stopped at the last output that is wanted, so that no later cycle counts. */
static void count_output(Link *link, bool wants_more) {
    link->ended |= !wants_more || ++link->outputs == link->io->limit;
}

static void serve_print(Link *link, const InitPrint *print, const char *numbers) {
    count_output(link, pass_print(link->io, print, numbers));
}

static uint32_t *new_answer(Link *link, size_t words) {
    link->answered = 0;
    return (uint32_t *)(void *)g_array_set_size(link->answer, (guint)words)->data;
}

static void serve_read(Link *link, uint32_t asked) {
    const size_t width = item_words(&link->proxy->program.inputs[link->number]);
    /* The host stores whole doubles, which a count before them would put out of line. */
    void *cells = new_answer(link, asked * width);
    const uint32_t items =
        (uint32_t)link->io->read(link->io->context, (int)link->number, cells, asked, link->saying == WEIR_SAYS_AWAIT);
    g_array_set_size(link->answer, (guint)(items * width));
    g_array_prepend_val(link->answer, items);
}

static void serve_write(Link *link, const uint32_t *words) {
    if (link->items_left == 0) {
        link->items_left = *words;
    } else {
        count_output(link, link->io->write(link->io->context, (int)link->number, words, 1) == 1);
        link->items_left--;
    }
    link->awaited = link->items_left ? item_words(&link->proxy->program.outputs[link->number]) : 0;
}

static void serve_failure(Link *link, const uint32_t *words) {
    const GPtrArray *texts = link->proxy->cross->source->texts;
    const weir_node_status status = {
        .wait = link->number, .message = texts->pdata[words[0]], .shown = (int32_t)words[1]};
    link->error = word_error(arena_of(link->proxy), &status, texts->pdata[words[2]]);
}

static void serve(Link *link) {
    const uint32_t *words = (const uint32_t *)(void *)link->words->data;
    link->awaited = 0;
    if (link->saying == WEIR_SAYS_WRITE)
        serve_write(link, words);
    else if (link->saying == WEIR_SAYS_PRINT)
        serve_print(link, print_at(link->proxy->cross->source->prints, link->number), link->words->data);
    else if (link->saying == WEIR_SAYS_FAILED)
        serve_failure(link, words);
    else if (link->saying == WEIR_SAYS_DONE)
        link->status = link->number;
    else
        serve_read(link, *words);
    g_array_set_size(link->words, 0);
}

static bool is_interrupted(const Link *link) {
    return link->io->interrupted && link->io->interrupted(link->io->context);
}

static void start_message(Link *link, uint32_t word) {
    link->saying = word & ((1U << WEIR_SAYING_BITS) - 1);
    link->number = word >> WEIR_SAYING_BITS;
    link->awaited = link->saying == WEIR_SAYS_PRINT
                        ? print_words(print_at(link->proxy->cross->source->prints, link->number))
                    : link->saying == WEIR_SAYS_FAILED ? 3
                                                       : link->saying != WEIR_SAYS_DONE;
    link->ended |= is_interrupted(link);
}

static SimPortAnswer on_send(void *context, G_GNUC_UNUSED int channel, uint32_t word) {
    Link *link = context;
    if (link->ended)
        return SIM_PORT_ENDED;
    if (link->awaited)
        g_array_append_val(link->words, word);
    else
        start_message(link, word);
    if (link->words->len == link->awaited && !link->ended)
        serve(link);
    return link->ended ? SIM_PORT_ENDED : SIM_PORT_DONE;
}

static SimPortAnswer on_receive(void *context, G_GNUC_UNUSED int channel, uint32_t *word) {
    Link *link = context;
    if (link->ended)
        return SIM_PORT_ENDED;
    if (link->answered == link->answer->len) {
        link->refusals++;
        return SIM_PORT_NOT_YET;
    }
    *word = g_array_index(link->answer, uint32_t, link->answered++);
    return SIM_PORT_DONE;
}

/* ---- As a weir_program ---- */

static void *init(const weir_program *program, void *memory, G_GNUC_UNUSED const double *parameters) {
    const Proxy *proxy = (const Proxy *)program;
    Link *link = memory;
    *link = (Link){proxy, .words = arena_array(arena_of(proxy), WORD_BYTES),
                   .answer = arena_array(arena_of(proxy), WORD_BYTES)};
    return link;
}

const char *proxy_fault(const Proxy *proxy, Diags *diags) {
    char *text = g_strchomp(arena_printf(arena_of(proxy), "%s", diags->text->str));
    g_string_truncate(diags->text, 0);
    g_ptr_array_add(proxy->faults, text);
    return text;
}

static weir_status fail(Link *link, Diags *diags) {
    link->error = proxy_fault(link->proxy, diags);
    return WEIR_FAILED;
}

static void start(Link *link) {
    const Proxy *proxy = link->proxy;
    const GArray *remarks = proxy->cross->plan->program->init_prints;
    for (guint i = 0; i < remarks->len && !link->ended; i++)
        serve_print(link, print_at(remarks, i), NULL);
    const uint64_t limit = link->io->limit;
    *new_answer(link, 1) = limit && limit <= MOST_LIMIT ? (uint32_t)(limit - link->outputs) : 0;
    const SimHostOptions options = {.streams = {on_receive, on_send, link},
                                    .records = proxy->options.profile || proxy->options.records};
    link->simulation = simulation_new(proxy->cross, proxy->options, sim_host_new(arena_of(proxy), options));
    if (link->simulation)
        g_ptr_array_add(proxy->simulations, link->simulation);
}

static weir_status run(void *instance, const weir_io *io) {
    Link *link = instance;
    link->io = io;
    if (link->simulation)
        *new_answer(link, 1) = 0;
    else if (!link->error)
        start(link);
    if (!link->simulation)
        return link->error ? WEIR_FAILED : fail(link, link->proxy->cross->compilation->diags);
    const SimOutcome *outcome;
    link->refusals = 0;
    do
        outcome = simulation_advance(link->simulation);
    while (outcome->state == SIM_RUNNING && !link->refusals && (link->ended || !is_interrupted(link)));
    link->simulation->idle_cycles += link->refusals;
    if (link->refusals)
        return link->status;
    Diags *diags = diags_new(arena_of(link->proxy));
    return sim_report(diags, outcome) ? fail(link, diags) : WEIR_STOPPED;
}

static const char *error_of(const void *instance) {
    return ((const Link *)instance)->error;
}

static const weir_port *describe_ports(Arena *arena, const Plan *plan, const GPtrArray *nodes) {
    weir_port *ports = NEW_ARRAY(arena, weir_port, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        ports[i] = describe_port(arena, plan, nodes->pdata[i]);
    return ports;
}

static GArray *lay_out_ports(Arena *arena, const Plan *plan, const GPtrArray *nodes) {
    GArray *layout = arena_array(arena, sizeof(DesignPort));
    const weir_port *ports = describe_ports(arena, plan, nodes);
    for (const weir_port *port = ports; port < ports + nodes->len; port++) {
        const char *file = port->role == WEIR_PORT_FILE ? arena_printf(arena, " of the file '%s'", port->path) : "";
        const DesignPort laid = {arena_printf(arena, "each %s%s", port->item_name, file), item_words(port)};
        g_array_append_val(layout, laid);
    }
    return layout;
}

static const char *describe_print(Arena *arena, const InitPrint *print) {
    GString *text = g_string_assign(arena_string(arena), "the numbers of each print of '");
    for (const PrintPart *part = print->parts; part < print->parts + print->part_count; part++)
        g_string_append(text, part->kind == PRINT_TEXT            ? part->text
                              : part->value->type == SCALAR_INT   ? "<int>"
                              : part->value->type == SCALAR_FLOAT ? "<float>"
                                                                  : "<double>");
    return g_string_append_c(text, '\'')->str;
}

const StreamLayout *proxy_layout(const Cross *cross) {
    Arena *arena = cross->compilation->arena;
    const Plan *plan = cross->plan;
    const StreamLayout layout = {lay_out_ports(arena, plan, plan->inputs), lay_out_ports(arena, plan, plan->outputs),
                                 arena_array(arena, sizeof(DesignPort))};
    for (guint i = 0; !cross->spread && i < cross->source->prints->len; i++) {
        const InitPrint *print = print_at(cross->source->prints, i);
        g_array_append_vals(layout.prints, &(DesignPort){describe_print(arena, print), print_words(print)}, 1);
    }
    return CLONE(arena, StreamLayout, &layout);
}

Proxy *proxy_new(Cross *cross, SimulationOptions options) {
    static const weir_graph opaque_graph;
    Arena *arena = cross->compilation->arena;
    const Plan *plan = cross->plan;
    if (cross->spread && (options.profile || options.sequential)) {
        diag_error(cross->compilation->diags, (Loc){0}, "--%s is for one core, and not for a mesh",
                   options.profile ? "profile" : "sequential");
        return NULL;
    }
    if (!cross->spread && !options.profile &&
        !(options.sequential ? cross_sequential(cross, NULL) != NULL : cross_image(cross, NULL) != NULL))
        return NULL;
    weir_program program = {
        .name = plan->program->top->name,
        .cpu_features = "",
        .inputs = describe_ports(arena, plan, plan->inputs),
        .outputs = describe_ports(arena, plan, plan->outputs),
        .input_count = (int)plan->inputs->len,
        .output_count = (int)plan->outputs->len,
        .prints = plan->prints || plan->program->init_prints->len,
        .size = sizeof(Link),
        .init = init,
        .run = run,
        .error = error_of,
        .graph = &opaque_graph,
        .computes = plan->flops_written > 0,
    };
    if (cross->spread)
        mesh_link_install(&program);
    return CLONE(arena, Proxy,
                 &((Proxy){program, cross, options, arena_list(arena), arena_list(arena), arena_list(arena)}));
}

void proxy_figures(const weir_program *program, void *figures) {
    EACH_IN(Simulation, simulation, ((const Proxy *)program)->simulations)
        simulation_figures(simulation, figures);
    EACH_IN(MeshTrial, trial, ((const Proxy *)program)->meshes)
        mesh_trial_figures(trial, figures);
}
