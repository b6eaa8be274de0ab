/* explain.c: a plan in words: the program as written, with its rates and notes, and then the nodes that run. */
#include "report/explain.h"

#include "report/partition.h"
#include "stream/rates.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    const Plan *plan;
    GString *text;
    GHashTable *nodes; /* a leaf Stream as written, to its Node */
    const int64_t *startup;
} Explainer;

static const char *rate_text(Arena *arena, int64_t cells, bool dynamic, const ItemType *type) {
    return dynamic ? "*" : arena_printf(arena, "%" PRId64, cells / MAX(type->width, 1));
}

const char *explain_rates(Arena *arena, const Node *node) {
    const Channel *input = node_input(node), *output = node_output(node);
    GString *text = arena_string(arena);
    if (input)
        g_string_append_printf(text, "pop %s", rate_text(arena, input->to.rate, input->to.dynamic, &input->type));
    if (input && input->to.peek > input->to.rate)
        g_string_append_printf(text, " peek %s", rate_text(arena, input->to.peek, false, &input->type));
    if (output)
        g_string_append_printf(text, "%spush %s", input ? " " : "",
                               rate_text(arena, output->from.rate, output->from.dynamic, &output->type));
    return text->len ? text->str : "no items";
}

static const char *weights_text(Arena *arena, const Stream *stream, bool joins) {
    const int64_t *weights = joins ? stream->join : stream->split;
    const Stream *inner = stream->kind == STREAM_FEEDBACK ? stream_child(stream, 0) : NULL;
    int width = MAX((inner ? (joins ? inner->input : inner->output) : joins ? stream->output : stream->input).width, 1);
    if (!joins && stream->duplicate)
        return "duplicate";
    guint count = stream->children->len;
    while (count > 1 && weights[count - 1] == weights[0])
        count--;
    GString *text = g_string_append(arena_string(arena), "roundrobin(");
    for (guint i = 0; i < (count == 1 ? 1 : stream->children->len); i++)
        g_string_append_printf(text, "%s%" PRId64, i ? ", " : "", weights[i] / width);
    return g_string_append_c(text, ')')->str;
}

static const char *stream_summary(const Explainer *e, const Stream *stream) {
    Arena *arena = e->arena;
    const Node *node = g_hash_table_lookup(e->nodes, stream);
    if (stream->kind == STREAM_SPLITJOIN || stream->kind == STREAM_FEEDBACK)
        return arena_printf(arena, "%s, split %s, join %s",
                            stream->kind == STREAM_FEEDBACK ? "feedback loop" : "split-join",
                            weights_text(arena, stream, false), weights_text(arena, stream, true));
    if (!node)
        return stream->kind == STREAM_PIPELINE ? "pipeline" : "a plain wire";
    int64_t startup = e->startup[node->index];
    return arena_printf(arena, "%s; steady state %" PRId64 "%s", explain_rates(arena, node), node->steady,
                        startup ? arena_printf(arena, ", start-up %" PRId64, startup) : "");
}

static void write_stream(const Explainer *e, GString *text, const Stream *stream, int depth) {
    g_string_append_printf(text, "%*s%s (%s->%s): %s\n", 2 * depth, "", stream->name, stream->input.name,
                           stream->output.name, stream_summary(e, stream));
    EACH_IN(char, note, stream->notes)
        g_string_append_printf(text, "%*s- %s\n", 2 * depth + 2, "", note);
    g_autoptr(GString) previous = g_string_new(NULL);
    int repeats = 0;
    for (guint i = 0; i <= stream->children->len; i++) {
        g_autoptr(GString) child = g_string_new(NULL);
        if (i < stream->children->len)
            write_stream(e, child, stream_child(stream, i), depth + 1);
        if (child->len && g_string_equal(child, previous)) {
            repeats++;
            continue;
        }
        if (repeats)
            g_string_append_printf(text, "%*s... and %d more like it\n", 2 * depth + 2, "", repeats);
        g_string_append(text, g_string_assign(previous, child->str)->str);
        repeats = 0;
    }
}

static const char *vector_form(Arena *arena, const Plan *plan, const Node *node) {
    const Code *code = plan->tasks[node->index].code;
    const Fusion *fusion = node->stream->fusion;
    if (code->across)
        return arena_printf(arena, "vectorised across firings, %d at a time", code->across->lanes);
    if (fusion && fusion->branches)
        return arena_printf(arena, "vectorised across its %d branches", fusion->branches);
    const char *form = code->vector_loops ? "vectorised inside a firing" : "scalar";
    return code->why_scalar ? arena_printf(arena, "%s; not vectorised across firings: %s", form, code->why_scalar)
                            : form;
}

const char *explain_form(Arena *arena, const Plan *plan, const Node *node) {
    const Task *task = &plan->tasks[node->index];
    if (task->component < 0)
        return "never runs, as no output depends on it";
    if (node_is_router(node))
        return node->kind == NODE_DUPLICATE ? "copies"
               : task->transposes           ? "transposes in vectors"
                                            : "copies runs of items";
    if (!task->code)
        return node->kind == NODE_READER ? "reads" : node->stream && !node->stream->path ? "prints" : "writes";
    const Fusion *fusion = node->stream->fusion;
    const char *fused = fusion && fusion->filters > 1 ? arena_printf(arena, "%d filters fused, ", fusion->filters) : "";
    return arena_printf(
        arena, "%s%s", fused,
        node->stream->routine
            ? arena_printf(arena, "%s%s", plan->target->on_core ? "" : "vectorised as ", node->stream->routine->form)
            : vector_form(arena, plan, node));
}

static const char *node_line(const Explainer *e, const Node *node) {
    Arena *arena = e->arena;
    const Task *task = &e->plan->tasks[node->index];
    const char *form = explain_form(arena, e->plan, node), *name = node_description(arena, node);
    if (!task->code)
        return arena_printf(arena, "%s: %s", name, form);
    const char *shared = task->code->nodes->len > 1
                             ? arena_printf(arena, "; one of %u that share their code", task->code->nodes->len)
                             : "";
    return arena_printf(arena, "%s (%s): %s%s", name, explain_rates(arena, node), form, shared);
}

static void write_nodes(const Explainer *e) {
    const GPtrArray *nodes = e->plan->graph->nodes;
    for (guint i = 0, count; i < nodes->len; i += count) {
        const char *line = node_line(e, nodes->pdata[i]);
        for (count = 1; i + count < nodes->len && g_str_equal(line, node_line(e, nodes->pdata[i + count]));)
            count++;
        g_string_append_printf(e->text, "  %s%s\n", count > 1 ? arena_printf(e->arena, "%u times ", count) : "", line);
    }
}

static void write_totals(const Explainer *e) {
    const Plan *plan = e->plan;
    const Graph *written = plan->written;
    g_string_append(e->text, "\nTotals\n");
    if (written->input && written->output && rates_are_tied(written->input, written->output))
        g_string_append_printf(e->text, "  a steady state takes %" PRId64 " and gives %" PRId64 "\n",
                               written->input->steady, written->output->steady);
    if (isfinite(plan->flops_written))
        g_string_append_printf(e->text, "  FLOPs an output: %.6g as written, %.6g as run\n", plan->flops_written,
                               plan->flops_planned);
    if (!plan->target->tiles)
        g_string_append_printf(e->text,
                               "  memory: at most about %" PRId64 " bytes, with batches of %" PRId64 " items\n",
                               plan->memory, plan->batch);
    if (plan->target->lanes > 1)
        g_string_append_printf(e->text, "  vectors: %d floats\n", plan->target->lanes);
}

const char *explain_text(Arena *arena, const Plan *plan) {
    Explainer e = {arena, plan, arena_string(arena), arena_table(arena, NULL, NULL),
                   startup_firings(plan->written, false)};
    EACH_IN(Node, node, plan->written->nodes) {
        if (!node_is_router(node))
            g_hash_table_insert(e.nodes, node->stream, node);
    }
    g_string_append(e.text, "As written: the graph, its rates, and its schedule in firings\n");
    write_stream(&e, e.text, plan->program->top, 1);
    explain_linear(arena, plan, e.text);
    /* A mesh's own report says what runs where. */
    if (!plan->target->tiles) {
        g_string_append(e.text, "\nAs run, in the order of a round\n");
        write_nodes(&e);
    }
    if (!plan->target->on_core) {
        g_string_append(e.text, "\nThreads, as predicted from estimates. A run times its filters before it chooses\n");
        explain_threads(arena, plan, estimate_costs(arena, plan), e.text);
    }
    write_totals(&e);
    return e.text->str;
}
