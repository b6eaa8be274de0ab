/* tape.c: `push`, `pop` and `peek`, and the checks that hold a filter to its fixed rates. */
#include "streamit/evaluator.h"

static Firing *firing_for(Evaluator *ev, const Node *node) {
    if (!ev->at.firing || !ev->at.firing->phase)
        eval_fail(ev, node->loc, "'%s' is reached from %s, but only 'work' and 'prework' can use the tapes", node->name,
                  ev->at.firing ? "a handler" : "'init'");
    return ev->at.firing;
}

static const char *items(Evaluator *ev, const Tape *tape, int64_t cells) {
    int64_t count = cells / tape->item->cells;
    return arena_printf(ev->arena, "%" G_GINT64_FORMAT " item%s", count, count == 1 ? "" : "s");
}

static const char *phase_name(const Firing *firing) {
    return firing->phase == firing->kernel->prework ? "prework" : "work";
}

/* Makes sure that one more item may move, and returns its place. */
static Place next_item(Evaluator *ev, const Node *node, Tape *tape, int64_t rate, StmtKind wait) {
    const Firing *firing = ev->at.firing;
    if (tape->count)
        emit_check(ev, node->loc, int_apply(ev, OP_LT, number_in(ev, tape->count), known((double)rate)), known(0),
                   "%s %s more than the %s that its '%s' declares", ev->at.title,
                   wait == STMT_AWAIT_ROOM ? "pushes" : "pops", items(ev, tape, rate), phase_name(firing));
    if (kernel_is_dynamic(firing->kernel))
        emit(ev, wait, expr_int(ev->arena, tape->item->cells));
    return place_packed(tape->item, &tape->column, number_in(ev, tape->position));
}

static void advance(Evaluator *ev, const Tape *tape) {
    emit_increment(ev, tape->position, tape->item->cells);
    if (tape->count && tape->count != tape->position)
        emit_increment(ev, tape->count, tape->item->cells);
}

void eval_push(Evaluator *ev, Node *node) {
    Firing *firing = firing_for(ev, node);
    Value value = eval_value(ev, node->a);
    require_shape(ev, value.shape, firing->output.item, node->a->loc);
    place_write(ev, next_item(ev, node, &firing->output, firing->phase->push, STMT_AWAIT_ROOM), &value);
    advance(ev, &firing->output);
}

Value eval_pop(Evaluator *ev, const Node *node, bool wanted) {
    Firing *firing = firing_for(ev, node);
    Place item = next_item(ev, node, &firing->input, firing->phase->pop, STMT_AWAIT_INPUT);
    Value value = place_read(ev, item);
    /* A large item is read where it lies, unless a wait could take it off the tape first. */
    if (wanted && shape_is_aggregate(item.shape) && !kernel_is_dynamic(firing->kernel))
        value.place.offset = int_apply(ev, OP_ADD, item.offset, known(-item.shape->cells));
    else if (wanted)
        value = place_read(ev, place_holding(ev, &value, "item"));
    advance(ev, &firing->input);
    return value;
}

static void check_peek(Evaluator *ev, const Node *node, Number index) {
    const Firing *firing = ev->at.firing;
    const Tape *tape = &firing->input;
    Phase *phase = firing->phase;
    int width = tape->item->cells, furthest = MAX_RATE_CELLS / width;
    Number ahead = int_apply(ev, OP_GE, index, known(0));
    if (phase->dynamic_input) {
        phase->unbounded_peek |= index.code || (index.constant + 1) * width > (double)phase->peek;
        emit_check(ev, node->loc, int_apply(ev, OP_AND, ahead, int_apply(ev, OP_LT, index, known(furthest))), index,
                   "peek({}) is out of range: %s can peek from 0 to %d", ev->at.title, furthest - 1);
        return;
    }
    Number cells_left = int_apply(ev, OP_SUB, known((double)phase->peek), number_in(ev, tape->count));
    Number inside = int_apply(ev, OP_LT, index, int_apply(ev, OP_DIV, cells_left, known(width)));
    emit_check(ev, node->loc, int_apply(ev, OP_AND, ahead, inside), index,
               "peek({}) is outside the %s that the '%s' of %s declares, counting those popped",
               items(ev, tape, phase->peek), phase_name(firing), ev->at.title);
}

Place eval_peek(Evaluator *ev, Node *node) {
    Firing *firing = firing_for(ev, node);
    Tape *tape = &firing->input;
    Number index = number_share(ev, "index", eval_number(ev, node->a)), width = known(tape->item->cells);
    check_peek(ev, node, index);
    Number cells = int_apply(ev, OP_MUL, index, width);
    if (kernel_is_dynamic(firing->kernel))
        emit(ev, STMT_AWAIT_INPUT, number_code(ev, SCALAR_INT, int_apply(ev, OP_ADD, cells, width)));
    return place_packed(tape->item, &tape->column, int_apply(ev, OP_ADD, number_in(ev, tape->position), cells));
}

static void begin_tape(Evaluator *ev, Tape *tape, Var *kept, const Rate *rate, const char *name) {
    bool counted = !kept || (!rate->range && tape->item->cells > 0);
    tape->count = counted ? emit_local(ev, name, SCALAR_INT, 0, expr_int(ev->arena, 0)) : NULL;
    tape->position = kept ? kept : tape->count;
}

void tapes_begin(Evaluator *ev, const Function *work) {
    Firing *firing = ev->at.firing;
    const Kernel *kernel = firing->kernel;
    begin_tape(ev, &firing->input, kernel->popped, &work->pop, kernel->popped ? "pops" : "popped");
    begin_tape(ev, &firing->output, kernel->pushed, &work->push, kernel->pushed ? "pushes" : "pushed");
}

static void end_tape(Evaluator *ev, const Tape *tape, const Rate *declared, int64_t rate, const char *verb) {
    if (!tape->count || rate == 0)
        return;
    Number count = number_in(ev, tape->count);
    emit_check(ev, declared->loc, int_apply(ev, OP_EQ, count, known((double)rate)),
               int_apply(ev, OP_DIV, count, known(tape->item->cells)), "%s %s only {} of the %s that its '%s' declares",
               ev->at.title, verb, items(ev, tape, rate), phase_name(ev->at.firing));
}

void tapes_end(Evaluator *ev, const Function *work) {
    const Firing *firing = ev->at.firing;
    end_tape(ev, &firing->input, &work->pop, firing->phase->pop, "pops");
    end_tape(ev, &firing->output, &work->push, firing->phase->push, "pushes");
}
