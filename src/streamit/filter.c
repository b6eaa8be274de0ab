/* filter.c: turns one instance of a filter into a kernel. It runs `init`, evaluates the rates, makes state of the
 * fields that change after that, and writes the rest as code. */
#include "streamit/evaluator.h"

static int eval_bound(Evaluator *ev, Node *bound) {
    int items = eval_known_int(ev, bound, "a rate");
    if (items < 0)
        eval_fail(ev, bound->loc, "a rate cannot be negative, but this is %d", items);
    return items;
}

/* In cells. A range gives its maximum, or else one item. */
static int64_t eval_rate(Evaluator *ev, const Rate *rate, const Shape *item, const char *end) {
    if (!rate->given)
        return 0;
    int least = rate->min ? eval_bound(ev, rate->min) : 0;
    int most = rate->max ? eval_bound(ev, rate->max) : 1;
    if (rate->max && most < least)
        eval_fail(ev, rate->loc, "this rate's minimum, %d, is above its maximum, %d", least, most);
    if (item->kind == TYPE_VOID && most > 0 && !rate->range)
        eval_fail(ev, rate->loc, "the %s of %s is void, so this rate must be 0, not %d", end, ev->at.title, most);
    int64_t cells = (int64_t)(rate->range ? MAX(most, 1) : most) * item->cells;
    if (cells > MAX_RATE_CELLS && rate->range)
        return item->cells;
    if (cells > MAX_RATE_CELLS)
        eval_fail(ev, rate->loc, "a rate of %d is too large: the limit is %d numbers", most, MAX_RATE_CELLS);
    return cells;
}

static Phase eval_rates(Evaluator *ev, const Function *work, const Built *ends) {
    Phase phase = {.loc = work->loc};
    ev->loc = &work->loc;
    phase.pop = eval_rate(ev, &work->pop, ends->input, "input");
    phase.peek = eval_rate(ev, &work->peek, ends->input, "input");
    phase.peek = MAX(phase.peek, phase.pop);
    phase.push = eval_rate(ev, &work->push, ends->output, "output");
    phase.dynamic_input = ends->input->cells && (work->pop.range || work->peek.range);
    phase.dynamic_output = ends->output->cells && work->push.range;
    return phase;
}

static bool is_dynamic(const Phase *phase) {
    return phase && (phase->dynamic_input || phase->dynamic_output);
}

static void make_state(Evaluator *ev, const Function *function) {
    if (!function)
        return;
    EACH_IN(Symbol, symbol, effects_in(ev, function->body)->writes) {
        if (symbol->kind == SYMBOL_FIELD)
            place_make_state(ev, &ev->bindings[symbol->id]->place);
    }
}

static Tape tape_new(Evaluator *ev, const Shape *item, const char *name, Storage storage) {
    return (Tape){.item = item,
                  .column.var = item->cells ? var_new(ev->arena, name, item->item_cell, storage, 0) : NULL};
}

static void write_phase(Evaluator *ev, const Function *work, Phase *phase) {
    Standing outer = ev->at;
    Firing *firing = ev->at.firing;
    firing->phase = phase;
    ev->outlines = (Outlines){0};
    ev->loc = &work->loc;
    enter_block(ev, &phase->body);
    tapes_begin(ev, work);
    run_function(ev, work, NULL);
    tapes_end(ev, work);
    if (phase == &firing->kernel->work && firing->firings)
        emit_increment(ev, firing->firings, 1);
    ev->at = outer;
}

Number eval_iter(Evaluator *ev) {
    Firing *firing = ev->at.firing;
    if (!firing || (firing->phase && firing->phase == firing->kernel->prework))
        return known(0);
    if (!firing->firings)
        firing->firings = var_new(ev->arena, "iter", SCALAR_INT, STORAGE_STATE, 0);
    return number_in(ev, firing->firings);
}

/* `work` comes last, since it counts the firings if any of the others asks for them. */
static void write_code(Evaluator *ev, const Members *members, Firing *firing, bool receives) {
    Kernel *kernel = firing->kernel;
    make_state(ev, members->prework);
    make_state(ev, members->work);
    for (guint i = 0; receives && i < members->handlers->len; i++)
        make_state(ev, members->handlers->pdata[i]);
    ev->at.firing = firing;
    ev->kernel_code = 0;
    ev->outlines = (Outlines){0};
    for (guint i = 0; receives && i < members->handlers->len; i++)
        g_ptr_array_add(kernel->handlers, write_handler(ev, members->handlers->pdata[i]));
    if (members->prework)
        write_phase(ev, members->prework, kernel->prework);
    write_phase(ev, members->work, &kernel->work);
    ev->at.firing = NULL;
}

Kernel *build_kernel(Evaluator *ev, const StreamDecl *filter, const Built *ends, bool receives) {
    const Members *members = &filter->members;
    bind_random_state(ev);
    EACH_IN(Node, field, members->fields)
        run_declaration(ev, field);
    if (members->init)
        run_function(ev, members->init, NULL);

    Kernel *kernel = kernel_new(ev->arena, filter->name, filter->loc);
    kernel->work = eval_rates(ev, members->work, ends);
    if (members->prework) {
        kernel->prework = NEW(ev->arena, Phase);
        *kernel->prework = eval_rates(ev, members->prework, ends);
    }
    if (is_dynamic(&kernel->work) || is_dynamic(kernel->prework)) {
        kernel->popped = var_new(ev->arena, "popped", SCALAR_INT, STORAGE_STATE, 0);
        kernel->pushed = var_new(ev->arena, "pushed", SCALAR_INT, STORAGE_STATE, 0);
    }
    Firing firing = {.kernel = kernel,
                     .input = tape_new(ev, ends->input, "input", STORAGE_INPUT),
                     .output = tape_new(ev, ends->output, "output", STORAGE_OUTPUT)};
    kernel->input = firing.input.column.var;
    kernel->output = firing.output.column.var;
    write_code(ev, members, &firing, receives);
    return kernel;
}
