/* linear.c: chooses which streams to combine, by dynamic programming.
 *
 * A run of linear stages in a pipeline is cut into spans. A span becomes one filter, or if it is one stage, may stay
 * as it is with the best choices inside it. Staying is priced at what fusion would make of it. */
#include "linear/linear.h"

#include "fuse/fuse.h"
#include "linear/combine.h"
#include "linear/facts.h"
#include "linear/front.h"
#include "linear/offers.h"
#include "linear/open.h"
#include "stream/routine.h"

#include <math.h>

/* Spans up to this length are all tried. Of longer ones, only those that go as far as they can. */
enum { MOST_SPAN = 10 };
/* Each different call of a routine takes the C compiler a good part of a second. */
enum { MOST_CALLS = 12 };
enum { OUTLOOK_EFFORT = 100 * 1000 * 1000, OPEN_EFFORT = 4 * 1000 * 1000 };

/* Estimates of time are rough, so a replacement must win clearly. */
#define TIME_MARGIN 1.1
#define COUNT_MARGIN (1 + 1e-6)
/* For a vector of cells through a splitter or a joiner that cannot be fused away. */
#define ROUTER_CYCLES 3.0
/* A replacement must not lose on calls of 64 cells either. These are for each such cell: what it costs to cut a fused
 * scalar loop in two, and to run a splitter, a joiner and each branch apart. */
#define CUT_CYCLES 1.5
#define ROUTERS_CALL_CYCLES 2.5
#define BRANCH_CALL_CYCLES 1.5
#define FUSED_FLOP_CYCLES 0.4

typedef struct {
    Surveyor surveyor;
    Arena *arena;
    const Target *target;
    GHashTable *replaced;        /* Stream to Replacement */
    int64_t effort, open_effort; /* that is left for outlooks, and for tracing filters with open numbers */
} Chooser;

typedef struct {
    LinearRegion region;
    const Routine *routine;
    Stream *fallback; /* the best without it */
} Replacement;

/* The cost is for a cell of input, and means something only if the stream is linear. */
typedef struct {
    Stream *stream;
    double cost;
} Choice;

static Choice choose(Chooser *chooser, Stream *stream, Setting setting);

static Stream *note_replacement(Chooser *chooser, Stream *written, const Offer *offer, Stream *fallback) {
    const Facts *facts = facts_of(&chooser->surveyor, written);
    const Replacement replacement = {{written, offer->form, facts->states, offer->states, offer->delay,
                                      facts->flops / facts->gain * written->output.width, offer->flops,
                                      offer->error_db},
                                     offer->routine,
                                     fallback};
    g_hash_table_insert(chooser->replaced, offer->stream, CLONE(chooser->arena, Replacement, &replacement));
    return offer->stream;
}

/* ---- A stage that stays ---- */

static double leaf_cost(Chooser *chooser, Stream *leaf, Setting setting) {
    const Facts *facts = facts_of(&chooser->surveyor, leaf);
    const double moves = stateless_cost(chooser->target, 0, 1, 0) * (1 + facts->gain);
    if (facts->states == 0 || counts_operations(chooser->target))
        return stateless_cost(chooser->target, facts->unrolled_flops, 0, 0) + moves;
    return facts->scalar_cycles / setting.sharing + moves;
}

static int like_branches(const Chooser *chooser, const Stream *splitjoin) {
    const Stream *first = stream_child(splitjoin, 0);
    EACH_IN(Stream, branch, splitjoin->children) {
        if (!g_str_equal(branch->name, first->name) || stream_filters(branch) != stream_filters(first))
            return 1;
    }
    return counts_operations(chooser->target) ? 1 : MIN((int)splitjoin->children->len, chooser->target->lanes);
}

static void note_peeking(void *found, Stream *stream) {
    *(bool *)found |= stream->kernel && stream->kernel->work.peek > stream->kernel->work.pop;
}

static bool has_equal_combs(Chooser *chooser, Stream *splitjoin) {
    const int64_t first = facts_of(&chooser->surveyor, stream_child(splitjoin, 0))->combed;
    bool equal = first > 0;
    EACH_IN(Stream, branch, splitjoin->children)
        equal &= facts_of(&chooser->surveyor, branch)->combed == first;
    return equal;
}

/* A routine in a branch would keep the branches out of the lanes, and leave their other filters scalar. */
static bool is_better_in_lanes(Chooser *chooser, Stream *splitjoin) {
    enum { MANY_BRANCHES = 4 };
    bool peeks = false;
    stream_walk(splitjoin, note_peeking, &peeks);
    const int like = peeks ? 1 : like_branches(chooser, splitjoin);
    return (like >= MANY_BRANCHES && facts_of(&chooser->surveyor, splitjoin)->serial) ||
           (like > 1 && has_equal_combs(chooser, splitjoin));
}

static Choice choose_inside(Chooser *chooser, Stream *composite, Setting setting) {
    const Facts *facts = facts_of(&chooser->surveyor, composite);
    const bool loop = composite->kind == STREAM_FEEDBACK;
    setting.delicate |= loop;
    setting.in_loop |= loop;
    setting.sharing = loop ? 1 : MAX(setting.sharing, like_branches(chooser, composite));
    Choice choice = {CLONE(chooser->arena, Stream, composite), 0};
    choice.stream->children = arena_list(chooser->arena);
    double cells = facts->gain;
    const Sequel joined = setting.sequel;
    for (guint i = 0; i < composite->children->len; i++) {
        setting.sequel = loop ? (Sequel){0} : sequel_of_branch(chooser->surveyor.algebra.arena, joined, composite, i);
        const Choice branch = choose(chooser, stream_child(composite, i), setting);
        g_ptr_array_add(choice.stream->children, branch.stream);
        choice.cost += branch_share(composite, i) * branch.cost;
        cells += branch_share(composite, i);
    }
    if (facts->remembers && !counts_operations(chooser->target))
        choice.cost += ROUTER_CYCLES * cells / chooser->target->lanes;
    return choice;
}

/* Fusion makes one scalar loop of small recursive branches, which is hard to beat on short calls. */
static Choice choose_branches(Chooser *chooser, Stream *splitjoin, Setting setting) {
    const Facts *facts = facts_of(&chooser->surveyor, splitjoin);
    Choice inside = choose_inside(chooser, splitjoin, setting);
    if (!facts->linear || facts->states == 0 || counts_operations(chooser->target))
        return inside;
    const double fused = fmax(FUSED_FLOP_CYCLES * facts->flops / like_branches(chooser, splitjoin), 1 + facts->gain);
    const double calls = ROUTERS_CALL_CYCLES + BRANCH_CALL_CYCLES * splitjoin->children->len;
    if (inside.cost + calls < fused)
        return inside;
    return (Choice){splitjoin, fmax(fused, inside.cost)};
}

static Choice keep_as_written(Chooser *chooser, Stream *stage, Setting setting) {
    if (stage->kind == STREAM_SPLITJOIN && is_better_in_lanes(chooser, stage)) {
        stream_note(chooser->arena, stage, "no linear rewriting: its branches are better side by side in lanes");
        return (Choice){stage, 0};
    }
    if (stage->kind == STREAM_SPLITJOIN)
        return choose_branches(chooser, stage, setting);
    if (stage->kind == STREAM_FEEDBACK && !loop_is_tight(stage))
        return choose_inside(chooser, stage, setting);
    if (stage->kernel && !setting.delicate && !facts_of(&chooser->surveyor, stage)->linear)
        return (Choice){open_fir_by_fft(chooser->arena, chooser->target, stage, setting.sequel, &chooser->open_effort),
                        0};
    return (Choice){stage, stage->kind == STREAM_WIRE ? 0 : leaf_cost(chooser, stage, setting)};
}

/* A comb combines with nothing, so its routine is just the best way for it to stay. */
static Choice keep(Chooser *chooser, Stream *stage, Setting setting) {
    const Facts *facts = facts_of(&chooser->surveyor, stage);
    const Choice written = keep_as_written(chooser, stage, setting);
    if (!facts->comb)
        return written;
    const Offer offer = comb_offer(chooser->arena, chooser->target, facts->comb, stage);
    if (offer.refusal)
        stream_note(chooser->arena, stage, "a comb, but not rewritten as one: %s", offer.refusal);
    if (!offer.stream || (facts->linear && written.cost < TIME_MARGIN * offer.cost))
        return written;
    return (Choice){note_replacement(chooser, stage, &offer, written.stream), offer.cost};
}

/* ---- A run of linear stages ---- */

/* The best way to do the stages before some place in a run. */
typedef struct {
    double cost;  /* for a cell into the run */
    double cells; /* that pass here, likewise */
    guint start;  /* of its last span */
    Offer offer;  /* for that span; without a stream if it is a stage that stays */
    Stream *span;
    Arena *arena; /* which holds the offer */
    bool scalar;  /* it ends in a scalar loop, which a stage that stays would join */
    bool waits;   /* that loop waits on a recurrence, which hides other work */
} Cut;

typedef struct {
    Chooser *chooser;
    Setting setting;
    GPtrArray *stages;
    GPtrArray *kept; /* Stream: each stage, if it stays */
    Cut *cuts;
    Sequel *sequels; /* by place */
} Run;

static void set_cut(Cut *cut, Cut better) {
    if (cut->arena)
        arena_free(cut->arena);
    better.cells = cut->cells;
    *cut = better;
}

/* For what ends at a place in the run. */
static Setting setting_before(const Run *run, guint place) {
    Setting setting = run->setting;
    setting.sequel = run->sequels[place];
    for (; place < run->stages->len && !setting.filtered; place++)
        setting.filtered = facts_of(&run->chooser->surveyor, run->stages->pdata[place])->remembers;
    return setting;
}

/* For a cell into the run: what it costs to take the span out of the scalar loops on either side. */
static double cutting_cost(const Run *run, Stream *span, guint start, guint end) {
    Surveyor *surveyor = &run->chooser->surveyor;
    const Facts *facts = facts_of(surveyor, span);
    if (counts_operations(run->chooser->target) || facts->states == 0)
        return 0;
    const Facts *next = end < run->stages->len ? facts_of(surveyor, run->stages->pdata[end]) : NULL;
    const bool hides = facts->recurses && next && next->states > 0 && next->chained_cycles < CUT_CYCLES;
    return CUT_CYCLES * (run->cuts[start].scalar + hides);
}

static void try_span(Run *run, guint start, guint end, const Linear *system) {
    Chooser *chooser = run->chooser;
    Stream *span = stream_pipeline(chooser->arena, run->stages, start, end - start);
    const bool counting = counts_operations(chooser->target);
    /* Fusion is at its best on filters that remember nothing, and keeps the structure of a fast transform. */
    if (span->kind == STREAM_WIRE || (!counting && !facts_of(&chooser->surveyor, span)->remembers))
        return;
    Arena *arena = arena_new();
    Algebra *algebra = &chooser->surveyor.algebra;
    algebra_begin(algebra);
    const Offer offer = best_offer(arena, algebra, chooser->target, setting_before(run, end), system, span);
    const double own = offer.cost * (counting ? COUNT_MARGIN : TIME_MARGIN) / (double)system->pop;
    const double cost = run->cuts[start].cost + run->cuts[start].cells * own + cutting_cost(run, span, start, end);
    if (!offer.stream && offer.refusal && end == start + 1)
        stream_note(chooser->arena, span, "linear, but not rewritten on its own: %s", offer.refusal);
    if (offer.stream && cost < run->cuts[end].cost)
        set_cut(&run->cuts[end], (Cut){cost, 0, start, offer, span, arena, false, false});
    else
        arena_free(arena);
}

static const Linear *extended(Run *run, const Linear *system, guint next) {
    Surveyor *surveyor = &run->chooser->surveyor;
    const Linear *stage = next < run->stages->len ? system_of(surveyor, run->stages->pdata[next]) : NULL;
    algebra_begin(&surveyor->algebra);
    const Linear *longer = stage ? linear_series(&surveyor->algebra, system, stage) : NULL;
    if (stage && !longer) {
        /* A wire is not in the program as written, but the filter whose prework filled it is. */
        const bool wire = ((Stream *)run->stages->pdata[next])->kind == STREAM_WIRE;
        stream_note(surveyor->arena, run->stages->pdata[next - wire], "not combined with all that precedes it: %s",
                    surveyor->algebra.obstacle);
    }
    return longer;
}

/* Tries the spans from `start`, and returns where the longest ends. */
static guint try_spans(Run *run, guint start, bool far) {
    guint end = start + 1;
    for (const Linear *system = system_of(&run->chooser->surveyor, run->stages->pdata[start]); system; end++) {
        const Linear *longer = far || end - start < MOST_SPAN ? extended(run, system, end) : NULL;
        if (end - start <= MOST_SPAN || !longer)
            try_span(run, start, end, system);
        if (!longer)
            break;
        system = longer;
    }
    return end;
}

static void try_keeping(Run *run, guint start) {
    Chooser *chooser = run->chooser;
    Stream *stage = run->stages->pdata[start];
    const Facts *facts = facts_of(&chooser->surveyor, stage);
    const Cut *before = &run->cuts[start];
    const Choice kept = keep(chooser, stage, setting_before(run, start + 1));
    const bool joins = before->scalar && !facts->remembers;
    const bool scalar = kept.stream == stage && !counts_operations(chooser->target) && (facts->states > 0 || joins);
    const bool chained = scalar && before->waits && facts->chained_cycles > 0;
    const double cost = before->cost + before->cells * (chained ? fmin(kept.cost, facts->chained_cycles) : kept.cost);
    g_ptr_array_add(run->kept, kept.stream);
    if (cost <= run->cuts[start + 1].cost)
        set_cut(&run->cuts[start + 1], (Cut){.cost = cost,
                                             .start = start,
                                             .scalar = scalar,
                                             .waits = scalar && (before->waits || facts->recurses)});
}

/* Only a stage with memory can have a guard, so none is needed before the first such. */
static void find_sequels(Run *run) {
    Chooser *chooser = run->chooser;
    Surveyor *surveyor = &chooser->surveyor;
    guint first = 0;
    while (first < run->stages->len && !facts_of(surveyor, run->stages->pdata[first])->remembers)
        first++;
    Sequel sequel = run->sequels[run->stages->len] = run->setting.sequel;
    for (guint place = run->stages->len; place-- > first + 1; run->sequels[place] = sequel) {
        Stream *stage = run->stages->pdata[place];
        if (!sequel.outlook && !facts_of(surveyor, stage)->remembers)
            continue;
        const Linear *system = chooser->target->memory_budget ? NULL : system_of(surveyor, stage);
        sequel = sequel_before(surveyor->algebra.arena, sequel, system, &chooser->effort);
    }
}

static void find_cuts(Run *run) {
    Chooser *chooser = run->chooser;
    const guint count = run->stages->len;
    bool worth_trying = counts_operations(chooser->target);
    run->cuts[0].cells = 1;
    for (guint i = 0; i < count; i++) {
        const Facts *facts = facts_of(&chooser->surveyor, run->stages->pdata[i]);
        run->cuts[i + 1] = (Cut){.cost = INFINITY, .cells = run->cuts[i].cells * facts->gain, .start = i};
        worth_trying |= facts->remembers;
    }
    for (guint start = 0, frontier = 0; start < count; start++) {
        try_keeping(run, start);
        const guint end = worth_trying ? try_spans(run, start, start == frontier) : count;
        frontier = start == frontier ? end : frontier;
    }
}

static void free_arena(void *arena) {
    arena_free(arena);
}

static Stream *accept(Run *run, Cut *cut, guint end) {
    Chooser *chooser = run->chooser;
    arena_adopt(chooser->arena, g_steal_pointer(&cut->arena), free_arena);
    return note_replacement(chooser, cut->span, &cut->offer,
                            stream_pipeline(chooser->arena, run->kept, cut->start, end - cut->start));
}

/* Puts the streams for a run before those in `chosen`, and returns their cost. `before` may be NULL. */
static double choose_run(Chooser *chooser, Stream *before, GPtrArray *stages, Setting setting, GPtrArray *chosen) {
    Cut *cuts = NEW_ARRAY(chooser->surveyor.algebra.arena, Cut, stages->len + 1);
    Sequel *sequels = NEW_ARRAY(chooser->surveyor.algebra.arena, Sequel, stages->len + 1);
    Run run = {chooser, setting, stages, arena_list(chooser->arena), cuts, sequels};
    /* A recurrence of the run's own would be the longer wait. */
    cuts[0].scalar = before && facts_of(&chooser->surveyor, before)->brief;
    EACH_IN(Stream, stage, stages)
        cuts[0].scalar &= !facts_of(&chooser->surveyor, stage)->recurses;
    cuts[0].waits = cuts[0].scalar;
    find_sequels(&run);
    find_cuts(&run);
    const double cost = cuts[stages->len].cost;
    for (guint end = stages->len; end > 0; end = cuts[end].start)
        g_ptr_array_insert(chosen, 0,
                           cuts[end].offer.stream ? accept(&run, &cuts[end], end) : run.kept->pdata[end - 1]);
    for (guint end = 1; end <= stages->len; end++)
        set_cut(&cuts[end], (Cut){0});
    return cost;
}

/* ---- Pipelines ---- */

typedef struct {
    Stream *whole, *back;
} Split;

/* Puts two stages in place of each filter that has a front to split off. `splits` gets a Split for each front. */
static void split_fronts(Chooser *chooser, GPtrArray *stages, GHashTable *splits) {
    Algebra *algebra = &chooser->surveyor.algebra;
    for (guint i = stages->len; i-- > 0;) {
        Stream *stage = stages->pdata[i];
        const Facts *facts = facts_of(&chooser->surveyor, stage);
        if (stage->kind != STREAM_FILTER || !facts->remembers || (facts->comb && !facts->linear) ||
            works_in_more_precision(stage) || (facts->linear && !(facts->system->states && facts->system->cancels)))
            continue;
        algebra_begin(algebra);
        const FrontKind kind = facts->linear ? FRONT_DIFFERENCES : FRONT_SUMS;
        const Stream *halves = split_linear_front(algebra, chooser->arena, stage, kind);
        if (!halves)
            continue;
        const Split split = {stage, stream_child(halves, 1)};
        stages->pdata[i] = split.back;
        g_ptr_array_insert(stages, (int)i, stream_child(halves, 0));
        g_hash_table_insert(splits, stream_child(halves, 0), CLONE(algebra->arena, Split, &split));
    }
}

/* A filter goes back to its own code if neither half has found a better form. */
static void rejoin_fronts(GPtrArray *chosen, GHashTable *splits) {
    for (guint i = 0; i + 1 < chosen->len; i++) {
        const Split *split = g_hash_table_lookup(splits, chosen->pdata[i]);
        if (split && chosen->pdata[i + 1] == split->back) {
            g_ptr_array_remove_index(chosen, i);
            chosen->pdata[i] = split->whole;
        }
    }
}

/* The only routines so far are those for open coefficients. */
static void note_open(void *found, Stream *stream) {
    *(bool *)found |= stream->kind == STREAM_ROUTINE || has_open_numbers(stream);
}

/* For a stage that has no system. A comb is linear all the same, and one with open coefficients may be. */
static Sequel sequel_before_unknown(Stream *stage, const Facts *facts, Sequel after) {
    bool may_be_linear = facts->harmless, peeks = false;
    stream_walk(stage, note_open, &may_be_linear);
    stream_walk(stage, note_peeking, &peeks);
    const bool filters = peeks || stage->kind == STREAM_ROUTINE || (facts->harmless && facts->remembers);
    return (Sequel){.unforeseen = may_be_linear && (filters || after.outlook || after.unforeseen)};
}

/* It goes from the last stage to the first, since what follows a region decides how exact that must be. */
static Choice choose(Chooser *chooser, Stream *stream, Setting setting) {
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    g_autoptr(GPtrArray) run = g_ptr_array_new();
    GPtrArray *chosen = arena_list(chooser->arena);
    g_autoptr(GHashTable) splits = g_hash_table_new(NULL, NULL);
    stream_list_stages(stream, stages);
    split_fronts(chooser, stages, splits);
    double cost = 0;
    for (guint i = stages->len; i-- > 0;) {
        Stream *stage = stages->pdata[i];
        const Facts *facts = facts_of(&chooser->surveyor, stage);
        if (!facts->linear) {
            g_ptr_array_insert(chosen, 0, keep(chooser, stage, setting).stream);
            setting.delicate = setting.delicate ||
                               !(facts->harmless || (!setting.filtered && is_open_gain(chooser->surveyor.algebra.arena,
                                                                                       stage, &chooser->open_effort)));
            setting.filtered |= facts->remembers;
            setting.sequel = sequel_before_unknown(stage, facts, setting.sequel);
            continue;
        }
        g_ptr_array_insert(run, 0, stage);
        if (i == 0 || !facts_of(&chooser->surveyor, stages->pdata[i - 1])->linear) {
            cost = choose_run(chooser, i ? stages->pdata[i - 1] : NULL, run, setting, chosen);
            bool remembers = false;
            EACH_IN(Stream, done, run)
                remembers |= facts_of(&chooser->surveyor, done)->remembers;
            setting.filtered |= remembers;
            setting.sequel = (Sequel){.unforeseen = remembers || setting.sequel.outlook || setting.sequel.unforeseen};
            g_ptr_array_set_size(run, 0);
        }
    }
    rejoin_fronts(chosen, splits);
    return (Choice){chosen->len ? stream_pipeline(chooser->arena, chosen, 0, chosen->len) : stream, cost};
}

/* ---- The whole program ---- */

typedef struct {
    GHashTable *replaced, *calls;
    GPtrArray *regions;
    Arena *arena;
} Census;

/* Lists the replacements that made it into the tree, and undoes those that would take too long to compile. */
static void count_replacement(void *context, Stream *stream) {
    Census *census = context;
    for (Replacement *found = g_hash_table_lookup(census->replaced, stream); found;) {
        const char *call = found->routine ? found->routine->call : NULL;
        if (!call || g_hash_table_contains(census->calls, call) || g_hash_table_size(census->calls) < MOST_CALLS) {
            if (call)
                g_hash_table_add(census->calls, (char *)call);
            g_ptr_array_add(census->regions, &found->region);
            return;
        }
        stream_note(census->arena, found->region.written, "linear, but the program has too many kinds of routine");
        *stream = *found->fallback;
        found = g_hash_table_lookup(census->replaced, found->fallback);
    }
}

Stream *optimise_linear(Arena *arena, const Target *target, Stream *top, GPtrArray *regions) {
    if (!counts_operations(target) && !may_remember(top))
        return top;
    Arena *scratch = arena_new();
    Chooser chooser = {{arena, target, algebra_new(scratch), arena_table(scratch, NULL, NULL)},
                       arena,
                       target,
                       arena_table(scratch, NULL, NULL),
                       OUTLOOK_EFFORT,
                       OPEN_EFFORT};
    Stream *chosen = choose(&chooser, top, (Setting){.sharing = 1}).stream;
    Census census = {chooser.replaced, arena_table(scratch, g_str_hash, g_str_equal), regions, arena};
    stream_walk(chosen, count_replacement, &census);
    arena_free(scratch);
    return chosen;
}
