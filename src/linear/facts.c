/* facts.c: examines filters, and adds up what it finds for composites. */
#include "linear/facts.h"

#include "fuse/fuse.h"
#include "kernel/cost.h"
#include "kernel/passes.h"
#include "kernel/walk.h"
#include "linear/combine.h"
#include "linear/extract.h"
#include "linear/fir_find.h"

#include <math.h>

/* A recurrence that multiplies and adds waits this long for its own last result. */
#define RECURRENCE_CYCLES 4.0
#define FLOP_CYCLES 0.4

static int64_t state_cells(Kernel *kernel) {
    Arena *scratch = arena_new();
    GPtrArray *written = written_state(scratch, kernel);
    int64_t cells = 0;
    EACH_IN(Var, var, written)
        cells += var_cells(var);
    arena_free(scratch);
    return cells;
}

static bool peeks(const Kernel *kernel) {
    return kernel->work.peek > kernel->work.pop;
}

static void note_memory(void *found, Stream *stream) {
    if (!*(bool *)found && stream->input.width && stream->input.cell != SCALAR_INT)
        *(bool *)found =
            stream->item_cells || (stream->kernel && (peeks(stream->kernel) || state_cells(stream->kernel)));
}

bool may_remember(Stream *stream) {
    bool found = false;
    stream_walk(stream, note_memory, &found);
    return found;
}

static void note_type(void *types, const Expr *expr) {
    *(unsigned *)types |= 1U << expr->type;
}

bool works_in_more_precision(const Stream *filter) {
    unsigned types = 0;
    walk_exprs(&filter->kernel->work.body, note_type, &types);
    return filter->input.cell == SCALAR_FLOAT && (types & 1U << SCALAR_DOUBLE);
}

/* Less if it only adds, and more if there are further terms to add. */
static double recurrence_cycles(double flops) {
    return RECURRENCE_CYCLES * (flops <= 1 ? 0.5 : flops <= 3 ? 1 : 1.5);
}

static Facts filter_facts(Surveyor *surveyor, Stream *filter) {
    Kernel *kernel = filter->kernel;
    const Cost cost = block_cost(&kernel->work.body, 1);
    Facts facts = {.states = state_cells(kernel), .combined = true};
    facts.remembers = facts.states || peeks(kernel);
    facts.serial = facts.states > 0;
    facts.brief = facts.serial && cost.cycles <= RECURRENCE_CYCLES && !kernel_is_dynamic(kernel);
    facts.harmless = filter->output.width == 0 && cost.operations == 0 && kernel->sends->len == 0;
    if (!carries_reals(filter))
        return facts;
    if (works_in_more_precision(filter)) {
        stream_note(surveyor->arena, filter, "not taken as linear: it works in doubles, which other forms would round");
        return facts;
    }
    algebra_begin(&surveyor->algebra);
    const Extraction found = extract_filter(&surveyor->algebra, filter);
    if (!found.system && !found.comb) {
        stream_note(surveyor->arena, filter, "not taken as linear: %s", surveyor->algebra.obstacle);
        return facts;
    }
    const double pop = (double)kernel->work.pop;
    facts.system = found.system;
    facts.comb = found.comb;
    facts.combed = found.comb ? found.comb->length : 0;
    facts.linear = found.system != NULL;
    facts.harmless = true;
    facts.serial = facts.brief = false;
    facts.gain = (double)kernel->work.push / pop;
    facts.flops = cost.flops / pop;
    facts.unrolled_flops = found.flops / pop;
    facts.chained_cycles = FLOP_CYCLES * facts.unrolled_flops;
    facts.recurses = !found.system || found.system->states > 0;
    const double wait = facts.recurses ? recurrence_cycles(found.flops) : 0;
    /* Several firings of a comb overlap, and the C compiler makes little of its copies. */
    facts.scalar_cycles = found.comb && found.comb->shortest > 1
                              ? 1 + facts.chained_cycles + wait / (double)found.comb->shortest
                              : fmax(cost.cycles, wait) / pop;
    return facts;
}

double branch_share(const Stream *splitjoin, guint branch) {
    const int64_t round = total_weight(splitjoin->split, splitjoin->children->len);
    return splitjoin->duplicate || round == 0 ? 1 : (double)splitjoin->split[branch] / (double)round;
}

static Facts composite_facts(Surveyor *surveyor, Stream *composite) {
    const bool pipeline = composite->kind == STREAM_PIPELINE;
    Facts facts = {.linear = carries_reals(composite), .harmless = true, .remembers = composite->item_cells > 0};
    facts.gain = pipeline || composite->kind == STREAM_WIRE;
    for (guint i = 0; i < composite->children->len; i++) {
        const Facts *part = facts_of(surveyor, stream_child(composite, i));
        const double share = pipeline ? facts.gain : branch_share(composite, i);
        facts.linear &= part->linear && (pipeline || (composite->split[i] && composite->join[i]));
        facts.harmless &= part->harmless;
        facts.remembers |= part->remembers;
        facts.serial |= part->serial;
        facts.combed += part->combed;
        facts.recurses |= part->recurses;
        facts.states += part->states;
        facts.flops += share * part->flops;
        facts.gain = share * part->gain + (pipeline ? 0 : facts.gain);
    }
    return facts;
}

static const Comb *loop_comb(Surveyor *surveyor, Stream *loop) {
    const Linear *body = system_of(surveyor, stream_child(loop, 0)), *back = system_of(surveyor, stream_child(loop, 1));
    algebra_begin(&surveyor->algebra);
    return body && back ? comb_of_loop(&surveyor->algebra, loop, body, back) : NULL;
}

/* Fusion already knows how to run a tight loop as one filter, with the items that go round as its state. */
static Facts loop_facts(Surveyor *surveyor, Stream *loop) {
    Facts parts = composite_facts(surveyor, loop);
    if (parts.linear && loop_is_tight(loop)) {
        Block no_setup = {0};
        Stream *fused = fuse_stream(surveyor->arena, surveyor->target, tune_fir, loop, &no_setup);
        const Facts whole = fused->kind == STREAM_FILTER ? filter_facts(surveyor, fused) : (Facts){0};
        if (whole.linear || whole.comb)
            return whole;
    }
    parts.comb = parts.linear ? loop_comb(surveyor, loop) : NULL;
    if (parts.comb) {
        const Facts *body = facts_of(surveyor, stream_child(loop, 0));
        parts.flops = 2 * body->flops + facts_of(surveyor, stream_child(loop, 1))->flops;
        parts.states += loop->item_cells;
        parts.gain = 1;
    } else if (parts.linear) {
        stream_note(surveyor->arena, loop, "linear, but not combined: it is neither a few states nor a plain comb");
    }
    parts.harmless = parts.comb != NULL;
    parts.linear = false;
    return parts;
}

static Facts find_facts(Surveyor *surveyor, Stream *stream) {
    switch (stream->kind) {
    case STREAM_FILTER:
        return filter_facts(surveyor, stream);
    case STREAM_FEEDBACK:
        return loop_facts(surveyor, stream);
    case STREAM_WIRE:
    case STREAM_PIPELINE:
    case STREAM_SPLITJOIN:
        return composite_facts(surveyor, stream);
    default:
        return (Facts){.harmless = stream->kind == STREAM_WRITER};
    }
}

static Facts *own_facts(Surveyor *surveyor, Stream *stream) {
    Facts *facts = g_hash_table_lookup(surveyor->facts, stream);
    if (!facts) {
        const Facts found = find_facts(surveyor, stream);
        facts = CLONE(surveyor->algebra.arena, Facts, &found);
        g_hash_table_insert(surveyor->facts, stream, facts);
    }
    return facts;
}

const Facts *facts_of(Surveyor *surveyor, Stream *stream) {
    return own_facts(surveyor, stream);
}

static const Linear *combine_parts(Surveyor *surveyor, Stream *stream) {
    Algebra *algebra = &surveyor->algebra;
    const Linear **parts = NEW_ARRAY(algebra->arena, const Linear *, stream->children->len);
    for (guint i = 0; i < stream->children->len; i++) {
        parts[i] = system_of(surveyor, stream_child(stream, i));
        if (!parts[i])
            return NULL;
    }
    algebra_begin(algebra);
    const Linear *whole = stream->kind == STREAM_WIRE        ? linear_wire(algebra, stream)
                          : stream->kind == STREAM_SPLITJOIN ? linear_splitjoin(algebra, stream, parts)
                                                             : parts[0];
    for (guint i = 1; whole && stream->kind == STREAM_PIPELINE && i < stream->children->len; i++)
        whole = linear_series(algebra, whole, parts[i]);
    if (!whole)
        stream_note(surveyor->arena, stream, "linear, but not combined whole: %s", algebra->obstacle);
    return whole;
}

const Linear *system_of(Surveyor *surveyor, Stream *stream) {
    Facts *facts = own_facts(surveyor, stream);
    if (!facts->combined)
        facts->system = combine_parts(surveyor, stream);
    facts->combined = true;
    return facts->system;
}
