/* eval_stmt.c: runs statements, or writes them as code.
 *
 * The kernel IR has no jumps. The code after a statement that may have jumped goes into the arm of its `if` that did
 * not, where there is just one, and otherwise under a test of the jump's flag. */
#include "streamit/evaluator.h"

/* The ways in which a statement can end. One that runs now ends in exactly one. */
enum { FLOW_ON = 1, FLOW_BREAK = 2, FLOW_CONTINUE = 4, FLOW_RETURN = 8 };
typedef unsigned Flow;

/* A long run of `else if`, or of statements that may jump, starts again from the outside after so many levels. */
enum { LADDER_DEPTH = 24 };

static Flow run_statement(Evaluator *ev, Node *node);

static Number negated(Evaluator *ev, Number condition) {
    return int_apply(ev, OP_NOT, condition, known(0));
}

/* Whether none of the jumps in `flow` has been taken. */
static Number undisturbed(Evaluator *ev, Flow flow) {
    Number stopped = flow & FLOW_BREAK ? flag_test(ev, &ev->at.loop->stopped) : known(0);
    Number skipped = flow & FLOW_CONTINUE ? flag_test(ev, &ev->at.loop->skipped) : known(0);
    Number returned = flow & FLOW_RETURN ? flag_test(ev, &ev->at.frame->returned) : known(0);
    Number in_turn = int_apply(ev, OP_AND, negated(ev, stopped), negated(ev, skipped));
    return int_apply(ev, OP_AND, in_turn, negated(ev, returned));
}

static void enter_if(Evaluator *ev, Number condition) {
    if (condition.code)
        enter_block(ev, &emit(ev, STMT_IF, condition.code)->body);
}

void run_declaration(Evaluator *ev, const Node *node) {
    const Symbol *symbol = node->symbol;
    ev->loc = &node->loc;
    const Shape *shape = shape_of(ev, symbol->type);
    Place place;
    if (node->a) {
        Value value = eval_value(ev, node->a);
        require_shape(ev, value.shape, shape, node->a->loc);
        value.shape = shape;
        place = place_holding(ev, &value, symbol->name);
    } else {
        place = place_new(ev, shape, symbol->name);
        open_portals(ev, &place);
    }
    if (ev->at.depth > 0 && symbol->assigned)
        place_unsettle(ev, &place);
    scope_bind(ev, symbol, place);
}

/* Skips the arms whose conditions are known to be false. Returns the condition of arm `*arm`, which is the last `else`
 * if it is past the end of the list. */
static Number next_condition(Evaluator *ev, const Node *node, guint *arm) {
    for (; *arm < node->list->len; *arm += 2) {
        Number condition = eval_number(ev, node->list->pdata[*arm]);
        if (condition.code || condition.constant != 0)
            return condition;
    }
    return known(1);
}

static Flow run_arm(Evaluator *ev, const Node *node, guint arm) {
    Node *body = arm < node->list->len ? node->list->pdata[arm + 1] : node->a;
    return body ? run_statement(ev, body) : FLOW_ON;
}

static void restart_ladder(Evaluator *ev, Standing top, Mark start) {
    Flag undecided = {.name = "undecided", .mark = start};
    flag_raise(ev, &undecided);
    ev->at = top;
    enter_if(ev, flag_test(ev, &undecided));
}

/* Sets `*rest` to the end of the one arm that goes on, if all the others surely jump. */
static Flow write_if(Evaluator *ev, Node *node, guint arm, Number condition, Standing *rest) {
    if (ev->at.depth == 0 && (effects_in(ev, node)->flags & (EFFECT_BUILDS | EFFECT_JUMPS)))
        fail_unknown(ev, condition.code, node_item(node, arm)->loc, "a condition that decides the graph or its prints");
    Standing outer = ev->at, going_on = {0};
    begin_code(ev, node, condition.code);
    Standing top = ev->at;
    Mark start = mark_here(ev);
    Flow flow = 0;
    for (;; arm += 2, condition = next_condition(ev, node, &arm)) {
        Standing level = ev->at;
        Stmt *choice = condition.code ? emit(ev, STMT_IF, condition.code) : NULL;
        if (choice)
            enter_block(ev, &choice->body);
        Flow taken = run_arm(ev, node, arm);
        if (taken & FLOW_ON)
            going_on = taken == FLOW_ON && !(flow & FLOW_ON) ? ev->at : (Standing){0};
        flow |= taken;
        if (!choice)
            break;
        ev->at = level;
        enter_block(ev, &choice->otherwise);
        if (ev->at.depth - top.depth >= LADDER_DEPTH)
            restart_ladder(ev, top, start);
    }
    ev->at = outer;
    if (rest)
        *rest = going_on;
    return flow;
}

static Flow run_if(Evaluator *ev, Node *node, Standing *rest) {
    guint arm = 0;
    Number condition = next_condition(ev, node, &arm);
    return condition.code ? write_if(ev, node, arm, condition, rest) : run_arm(ev, node, arm);
}

static Flow write_list(Evaluator *ev, const Node *node) {
    Standing outer = ev->at, home = ev->at;
    Flow jumps = 0, flow = FLOW_ON;
    for (guint i = 0; i < node->list->len && (flow & FLOW_ON); i++) {
        Node *statement = node_item(node, i);
        Standing rest = {0};
        ev->loc = &statement->loc;
        flow = statement->kind == NODE_IF ? run_if(ev, statement, &rest) : run_statement(ev, statement);
        jumps |= flow & ~(Flow)FLOW_ON;
        /* What follows a declaration must stay in its block. */
        if (statement->kind == NODE_DECLARE || statement->kind == NODE_GROUP)
            home = ev->at;
        if (flow == FLOW_ON || !(flow & FLOW_ON) || i + 1 == node->list->len)
            continue;
        if (rest.block && rest.depth - home.depth < LADDER_DEPTH) {
            ev->at = rest;
        } else {
            ev->at = home;
            enter_if(ev, undisturbed(ev, jumps));
        }
    }
    ev->at = outer;
    return jumps | (flow & FLOW_ON);
}

static Flow run_list(Evaluator *ev, const Node *node) {
    if (ev->at.depth > 0)
        return write_list(ev, node);
    Flow flow = FLOW_ON;
    for (guint i = 0; i < node->list->len && flow == FLOW_ON; i++)
        flow = run_statement(ev, node->list->pdata[i]);
    return flow;
}

static Flow run_block(Evaluator *ev, const Node *node) {
    Scope scope = ev->scope;
    Flow flow = run_list(ev, node);
    scope_end(ev, scope);
    return flow;
}

/* A step that only moves the loop's own counter is harmless after a `break`, and is best left last and unguarded. */
static bool only_counts(const Evaluator *ev, const Node *loop, Block step) {
    return loop->a && loop->a->kind == NODE_DECLARE && step.first == step.last && step.first->kind == STMT_ASSIGN &&
           step.first->var == ev->bindings[loop->a->symbol->id]->place.columns->var;
}

static Flow write_turn(Evaluator *ev, Node *loop) {
    Standing outer = ev->at;
    ev->at.loop->skipped.mark = mark_here(ev);
    Flow flow = run_statement(ev, loop->d);
    flag_finish(&ev->at.loop->skipped);
    if (!loop->c || !(flow & (FLOW_ON | FLOW_CONTINUE)))
        return flow;
    Block step = {0};
    ev->at.block = &step;
    run_statement(ev, loop->c);
    ev->at = outer;
    if (step.first && !only_counts(ev, loop, step))
        enter_if(ev, undisturbed(ev, flow & (FLOW_BREAK | FLOW_RETURN)));
    block_splice(ev->at.block, step);
    ev->at = outer;
    return flow;
}

static Flow stop_unless(Evaluator *ev, Number condition) {
    if (!condition.code && condition.constant != 0)
        return 0;
    enter_if(ev, negated(ev, condition));
    flag_raise(ev, &ev->at.loop->stopped);
    return FLOW_BREAK;
}

static Flow write_do_turn(Evaluator *ev, Node *loop) {
    Flow flow = write_turn(ev, loop);
    if (!(flow & (FLOW_ON | FLOW_CONTINUE)))
        return flow;
    enter_if(ev, undisturbed(ev, flow & (FLOW_BREAK | FLOW_RETURN)));
    return flow | stop_unless(ev, eval_number(ev, loop->b));
}

/* A condition that needs statements before it is tested inside the loop. Otherwise it is left in `*condition`. */
static Flow write_while_turn(Evaluator *ev, Node *loop, Number *condition) {
    Number test = loop->b ? eval_number(ev, loop->b) : known(1);
    if (!ev->at.block->first)
        *condition = test;
    if (!test.code && test.constant == 0)
        return ev->at.block->first ? stop_unless(ev, test) : FLOW_BREAK;
    if (!ev->at.block->first || !test.code)
        return write_turn(ev, loop);
    Standing outer = ev->at;
    Stmt *choice = emit(ev, STMT_IF, test.code);
    enter_block(ev, &choice->body);
    Flow flow = write_turn(ev, loop);
    ev->at = outer;
    enter_block(ev, &choice->otherwise);
    return flow | stop_unless(ev, known(0));
}

static Flow write_loop(Evaluator *ev, Node *loop) {
    Standing outer = ev->at;
    LoopFlags flags = {{.name = "stopped", .mark = mark_here(ev)}, {.name = "skipped"}};
    Block body = {0};
    Number condition = known(1);
    enter_block(ev, &body);
    ev->at.loop = &flags;
    Flow flow = loop->postfix ? write_do_turn(ev, loop) : write_while_turn(ev, loop, &condition);
    Number goes_on = int_apply(ev, OP_AND, undisturbed(ev, flow & (FLOW_BREAK | FLOW_RETURN)), condition);
    ev->at = outer;
    ev->loc = &loop->loc;
    if (goes_on.code || goes_on.constant != 0)
        emit(ev, STMT_WHILE, number_code(ev, SCALAR_INT, goes_on))->body = body;
    return (flow & FLOW_RETURN) | (condition.code || (flow & FLOW_BREAK) ? FLOW_ON : 0);
}

static Flow run_turns(Evaluator *ev, Node *loop) {
    Scope scope = ev->scope;
    for (bool tested = !loop->postfix;; tested = true) {
        ev->loc = &loop->loc;
        spend_steps(ev, 1);
        if (tested && loop->b &&
            !eval_known_int(ev, loop->b, "the condition of a loop that builds the graph or prints"))
            return FLOW_ON;
        Flow flow = run_statement(ev, loop->d);
        if (flow & (FLOW_BREAK | FLOW_RETURN))
            return flow == FLOW_RETURN ? flow : FLOW_ON;
        if (loop->c)
            run_statement(ev, loop->c);
        scope_end(ev, scope);
    }
}

/* A loop that returns can be deferred only with its whole function, which has had its chance. */
static bool should_defer_loop(Evaluator *ev, Node *loop) {
    return ev->at.depth == 0 && should_defer(ev, loop) && !(effects_in(ev, loop)->flags & EFFECT_JUMPS);
}

static Flow run_loop(Evaluator *ev, Node *loop) {
    Scope scope = ev->scope;
    Standing outer = ev->at;
    /* Starting an outer counter makes it known again. The loop's own counter is declared as code if the loop is. */
    bool declares = loop->a && loop->a->kind != NODE_ASSIGN;
    if (loop->a && !declares)
        run_statement(ev, loop->a);
    if (should_defer_loop(ev, loop))
        begin_code(ev, loop, NULL);
    if (declares)
        run_statement(ev, loop->a);
    Flow flow = ev->at.depth > 0 ? write_loop(ev, loop) : run_turns(ev, loop);
    ev->at = outer;
    scope_end(ev, scope);
    return flow;
}

/* A result that is set under a condition is declared where its function begins. */
static void declare_result(Evaluator *ev, const Frame *frame) {
    Block declaration = {0}, *block = ev->at.block;
    ev->at.block = &declaration;
    place_unsettle(ev, &frame->result);
    ev->at.block = block;
    mark_insert(frame->returned.mark, declaration);
}

static Flow run_return(Evaluator *ev, Node *node) {
    Frame *frame = ev->at.frame;
    bool conditional = ev->at.depth > frame->depth;
    if (node->a) {
        Value value = eval_value(ev, node->a);
        require_shape(ev, value.shape, frame->result.shape, node->a->loc);
        if (conditional)
            declare_result(ev, frame);
        place_write(ev, frame->result, &value);
    }
    if (conditional)
        flag_raise(ev, &frame->returned);
    return FLOW_RETURN;
}

static Flow run_jump(Evaluator *ev, Flow jump) {
    if (ev->at.depth > 0)
        flag_raise(ev, jump == FLOW_BREAK ? &ev->at.loop->stopped : &ev->at.loop->skipped);
    return jump;
}

static Flow run_statement(Evaluator *ev, Node *node) {
    ev->loc = &node->loc;
    spend_steps(ev, 1);
    switch (node->kind) {
    case NODE_DECLARE:
        run_declaration(ev, node);
        return FLOW_ON;
    case NODE_ASSIGN:
        eval_assignment(ev, node);
        return FLOW_ON;
    case NODE_GROUP:
        return run_list(ev, node);
    case NODE_BLOCK:
        return run_block(ev, node);
    case NODE_IF:
        return run_if(ev, node, NULL);
    case NODE_LOOP:
        return run_loop(ev, node);
    case NODE_BREAK:
        return run_jump(ev, FLOW_BREAK);
    case NODE_CONTINUE:
        return run_jump(ev, FLOW_CONTINUE);
    case NODE_RETURN:
        return run_return(ev, node);
    default:
        (node->kind >= NODE_ADD ? run_graph_statement : eval_effects)(ev, node);
        return FLOW_ON;
    }
}

void run_body(Evaluator *ev, Node *body, const Place *result) {
    Frame frame = {.depth = ev->at.depth, .returned = {.name = "returned", .mark = mark_here(ev)}};
    if (result)
        frame.result = *result;
    Frame *caller = ev->at.frame;
    const Loc *loc = ev->loc;
    ev->at.frame = &frame;
    run_statement(ev, body);
    flag_finish(&frame.returned);
    ev->at.frame = caller;
    ev->loc = loc;
}
