/* coalesce.c: merges each phi with its inputs wherever their lives do not overlap, in the deepest loops first. */
#include "lower/coalesce.h"

/* The positions from `start` up to `end`. A node reads its inputs just before its position, and sets its value there.
 */
typedef struct {
    int start, end;
} LiveSpan;

typedef struct {
    const SsaBlock *block;
    int end;
} LastUse;

typedef struct {
    const SsaNode *phi, *input;
    int weight, order;
} Affinity;

struct Webs {
    Ssa *ssa;
    Web *webs;     /* by node */
    GArray **uses; /* by node: LastUse, if a phi touches it */
    int *live_to;  /* by block, while one node is traced; else 0 */
};

/* Each block has a position of its own at its top, for its phis. */
static int position_of(const SsaNode *node) {
    return node->number + node->block->index + 1;
}

static int block_start(const Webs *webs, const SsaBlock *block) {
    return block->index ? position_of(((SsaBlock *)webs->ssa->blocks->pdata[block->index - 1])->end) + 1 : 0;
}

static int block_end(const SsaBlock *block) {
    return position_of(block->end) + 1;
}

static void note_uses(Webs *webs, const SsaNode *user) {
    for (int i = 0; i < user->count; i++) {
        if (!user->in[i]->block || !webs->uses[user->in[i]->number])
            continue;
        const SsaBlock *block = user->kind == SSA_PHI ? edge_at(user->block->in, i)->from : user->block;
        LastUse use = {block, user->kind == SSA_PHI ? block_end(block) : position_of(user)};
        g_array_append_val(webs->uses[user->in[i]->number], use);
    }
}

static int compare_spans(gconstpointer a, gconstpointer b) {
    return ((const LiveSpan *)a)->start - ((const LiveSpan *)b)->start;
}

/* Sorts spans that do not overlap, and joins those that touch. */
static void join_spans(GArray *spans) {
    g_array_sort(spans, compare_spans);
    LiveSpan *all = (LiveSpan *)spans->data;
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++)
        if (kept && all[kept - 1].end == all[i].start)
            all[kept - 1].end = all[i].end;
        else
            all[kept++] = all[i];
    g_array_set_size(spans, kept);
}

/* Walks back from each use to the node. */
static void trace_life(Webs *webs, const SsaNode *node, GPtrArray *reached) {
    GArray *work = webs->uses[node->number];
    g_ptr_array_set_size(reached, 0);
    while (work->len) {
        LastUse use = g_array_index(work, LastUse, work->len - 1);
        g_array_set_size(work, work->len - 1);
        int *live_to = &webs->live_to[use.block->index];
        if (!*live_to)
            g_ptr_array_add(reached, (gpointer)use.block);
        if (!*live_to && use.block != node->block)
            EACH_IN(SsaEdge, edge, use.block->in)
                g_array_append_val(work, ((LastUse){edge->from, block_end(edge->from)}));
        *live_to = MAX(*live_to, use.end);
    }
    GArray *spans = webs->webs[node->number].spans = arena_array(webs->ssa->arena, sizeof(LiveSpan));
    EACH_IN(SsaBlock, block, reached) {
        bool starts_within = block == node->block && node->kind != SSA_PHI && node->kind != SSA_PARAMETER;
        LiveSpan span = {starts_within ? position_of(node) : block_start(webs, block), webs->live_to[block->index]};
        g_array_append_val(spans, span);
        webs->live_to[block->index] = 0;
    }
    join_spans(spans);
}

/* Whether any of the spans meets the positions from `start` up to `end`. */
static bool spans_meet(const GArray *spans, int start, int end) {
    guint low = 0, high = spans->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(spans, LiveSpan, middle).end <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < spans->len && g_array_index(spans, LiveSpan, low).start < end;
}

static void merge_if_apart(Web *large, Web *small) {
    if (large->spans->len < small->spans->len) {
        merge_if_apart(small, large);
        return;
    }
    for (guint i = 0; i < small->spans->len; i++) {
        LiveSpan span = g_array_index(small->spans, LiveSpan, i);
        if (spans_meet(large->spans, span.start, span.end))
            return;
    }
    g_array_append_vals(large->spans, small->spans->data, small->spans->len);
    join_spans(large->spans);
    large->is_flag &= small->is_flag;
    small->merged_into = large;
}

static int compare_affinities(gconstpointer first, gconstpointer second) {
    const Affinity *a = first, *b = second;
    return a->weight != b->weight ? b->weight - a->weight : a->order - b->order;
}

static void mark_touched(Webs *webs, const SsaNode *node, GPtrArray *touched) {
    if (webs->uses[node->number])
        return;
    webs->uses[node->number] = arena_array(webs->ssa->arena, sizeof(LastUse));
    g_ptr_array_add(touched, (gpointer)node);
}

static GArray *find_affinities(Webs *webs, GPtrArray *touched) {
    GArray *affinities = arena_array(webs->ssa->arena, sizeof(Affinity));
    EACH_IN(SsaBlock, block, webs->ssa->blocks)
        EACH_IN(SsaNode, phi, block->phis) {
            mark_touched(webs, phi, touched);
            EACH_IN(SsaEdge, edge, block->in) {
                const SsaNode *input = phi->in[edge->position];
                if (!input->block)
                    continue;
                int depth = MIN(block->loop ? block->loop->depth : 0, edge->from->loop ? edge->from->loop->depth : 0);
                int weight = 4 * depth + 2 * (edge->from->index >= block->index) + (edge->from->out->len > 1);
                g_array_append_val(affinities, ((Affinity){phi, input, weight, (int)affinities->len}));
                mark_touched(webs, input, touched);
            }
        }
    g_array_sort(affinities, compare_affinities);
    return affinities;
}

static void start_webs(Webs *webs, const GPtrArray *nodes) {
    EACH_IN(SsaNode, node, nodes) {
        webs->webs[node->number] = (Web){.is_flag = is_flag(node), .variable = NONE};
        note_uses(webs, node);
    }
}

Webs *webs_find(Ssa *ssa) {
    Webs *webs = NEW(ssa->arena, Webs);
    *webs = (Webs){ssa, NEW_ARRAY(ssa->arena, Web, ssa->node_count), NEW_ARRAY(ssa->arena, GArray *, ssa->node_count),
                   NEW_ARRAY(ssa->arena, int, ssa->blocks->len)};
    g_autoptr(GPtrArray) touched = g_ptr_array_new(), reached = g_ptr_array_new();
    GArray *affinities = find_affinities(webs, touched);
    start_webs(webs, ssa->parameters);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        start_webs(webs, block->phis);
        start_webs(webs, block->nodes);
        note_uses(webs, block->end);
    }
    EACH_IN(SsaNode, node, touched)
        trace_life(webs, node, reached);
    for (guint i = 0; i < affinities->len; i++) {
        const Affinity *affinity = &g_array_index(affinities, Affinity, i);
        Web *a = web_of(webs, affinity->phi), *b = web_of(webs, affinity->input);
        if (a != b)
            merge_if_apart(a, b);
    }
    return webs;
}

Web *web_of(const Webs *webs, const SsaNode *node) {
    Web *first = &webs->webs[node->number], *web = first;
    while (web->merged_into)
        web = web->merged_into;
    if (web != first)
        first->merged_into = web;
    return web;
}

bool web_is_live_in(const Webs *webs, const Web *web, const SsaBlock *block) {
    int start = block_start(webs, block);
    return spans_meet(web->spans, start, start + 1);
}
