/* message.c: portals, and the messages that go through them. A portal is a number, under which receivers are listed.
 * A sender can be added before its receivers, so the two meet only when the graph is complete. */
#include "streamit/evaluator.h"

#include <string.h>

typedef struct {
    Send *send;
    int portal;
    const char *handler;
} Site;

void open_portals(Evaluator *ev, const Place *place) {
    for (int i = 0; i < place->shape->leaf_count; i++) {
        const Leaf *leaf = &place->shape->leaves[i];
        if (leaf->kind != TYPE_PORTAL)
            continue;
        spend_steps(ev, leaf->cells);
        for (int cell = 0; cell < leaf->cells; cell++)
            place->columns[i].values[cell] = ++ev->portal_count;
    }
}

void register_receiver(Evaluator *ev, Node *portal, Kernel *kernel) {
    void *key = GINT_TO_POINTER(eval_known_int(ev, portal, "the portal"));
    GPtrArray *receivers = g_hash_table_lookup(ev->portals, key);
    if (!receivers)
        g_hash_table_insert(ev->portals, key, receivers = arena_list(ev->arena));
    if (!receivers->len || receivers->pdata[receivers->len - 1] != kernel)
        g_ptr_array_add(receivers, kernel);
}

static int eval_latency(Evaluator *ev, const Node *node) {
    int low = node->b ? eval_known_int(ev, node->b, "a latency") : 0;
    int high = node->c ? eval_known_int(ev, node->c, "a latency") : low;
    if (node->b && node->c && high < low)
        eval_fail(ev, node->c->loc, "the latency [%d:%d] ends before it starts", low, high);
    return high;
}

static int add_cells(Evaluator *ev, int cells, const Shape *shape, Loc loc) {
    if (cells + shape->cells > MAX_MESSAGE_CELLS)
        eval_fail(ev, loc, "this message is too large: the limit is %d numbers", MAX_MESSAGE_CELLS);
    return cells + shape->cells;
}

/* Returns NULL if there are no arguments. The array's length grows as they come, since only they know their sizes. */
static Var *pack_arguments(Evaluator *ev, const Node *node) {
    Column message = {0};
    int cells = 0;
    EACH_IN(Node, argument, node->list) {
        Value value = eval_value(ev, argument);
        if (value.shape->cells == 0)
            continue;
        if (!message.var)
            message.var = emit_local(ev, "message", SCALAR_DOUBLE, 1, NULL);
        place_write(ev, place_packed(value.shape, &message, known(cells)), &value);
        message.var->length = cells = add_cells(ev, cells, value.shape, argument->loc);
    }
    return message.var;
}

static void write_send(Evaluator *ev, const Node *node, int portal, Var *message, int latency) {
    GPtrArray *sends = ev->at.firing->kernel->sends;
    Send send = {node->loc, latency, message ? message->length : 0, arena_list(ev->arena)};
    Site site = {CLONE(ev->arena, Send, &send), portal, node->function->name};
    Stmt *stmt = emit(ev, STMT_SEND, NULL);
    stmt->var = message;
    stmt->site = (int)sends->len;
    g_ptr_array_add(sends, site.send);
    g_ptr_array_add(ev->sites, CLONE(ev->arena, Site, &site));
}

void eval_send(Evaluator *ev, Node *node) {
    if (!ev->at.firing || !ev->at.firing->phase)
        eval_fail(ev, node->loc, "this is reached from %s, but only 'work' and 'prework' can send a message",
                  ev->at.firing ? "a handler" : "'init'");
    Number portal = eval_number(ev, node->a);
    const GArray *candidates = number_candidates(ev, portal, node->a->loc, "the portal");
    Mark mark = mark_here(ev);
    Var *message = pack_arguments(ev, node);
    int latency = eval_latency(ev, node);
    portal = number_since(ev, mark, "portal", portal);
    Standing outer = ev->at;
    for (guint i = 0; i < candidates->len; i++) {
        double candidate = g_array_index(candidates, double, i);
        if (portal.code)
            enter_block(ev, &emit(ev, STMT_IF, int_apply(ev, OP_EQ, portal, known(candidate)).code)->body);
        write_send(ev, node, (int)candidate, message, latency);
        ev->at = outer;
    }
}

Procedure *write_handler(Evaluator *ev, const Function *handler) {
    Procedure *procedure = CLONE(ev->arena, Procedure, &((Procedure){.name = handler->name}));
    Column message = {.var = var_new(ev->arena, "message", SCALAR_DOUBLE, STORAGE_MESSAGE, 0)};
    Standing outer = ev->at;
    Scope scope = ev->scope;
    ev->loc = &handler->loc;
    enter_block(ev, &procedure->body);
    EACH_IN(Symbol, parameter, handler->parameters) {
        const Shape *shape = shape_of(ev, parameter->type);
        Value value = place_read(ev, place_packed(shape, &message, known(message.var->length)));
        message.var->length = add_cells(ev, message.var->length, shape, parameter->loc);
        scope_bind(ev, parameter, place_holding(ev, &value, parameter->name));
    }
    procedure->message = message.var->length ? message.var : NULL;
    run_function(ev, handler, NULL);
    scope_end(ev, scope);
    ev->at = outer;
    return procedure;
}

static void connect(Evaluator *ev, const Site *site, Kernel *kernel) {
    Receiver receiver = {kernel, 0};
    const Procedure *handler;
    while (handler = kernel->handlers->pdata[receiver.handler], strcmp(handler->name, site->handler) != 0)
        receiver.handler++;
    int cells = handler->message ? handler->message->length : 0;
    if (cells != site->send->cells)
        eval_fail(ev, site->send->loc, "this message holds %d numbers, but handler '%s' of '%s' takes %d",
                  site->send->cells, handler->name, kernel->name, cells);
    spend_steps(ev, 50 + receiver.handler);
    g_ptr_array_add(site->send->receivers, CLONE(ev->arena, Receiver, &receiver));
}

void connect_portals(Evaluator *ev) {
    EACH_IN(Site, site, ev->sites) {
        const GPtrArray *receivers = g_hash_table_lookup(ev->portals, GINT_TO_POINTER(site->portal));
        ev->loc = &site->send->loc;
        for (guint i = 0; receivers && i < receivers->len; i++)
            connect(ev, site, receivers->pdata[i]);
    }
}
