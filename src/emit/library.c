/* library.c: a program as a C library, whose functions run it between the caller's arrays. */
#include "emit/emit.h"

#include "emit/arrays.h"
#include "emit/program.h"
#include "kernel/walk.h"
#include "plan/steps.h"
#include "stream/rates.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LIVE "WEIR_LIVE(weir_aligned(self))"

typedef struct {
    Unit *unit;
    Arena *arena;
    const Stream *top;
    const char *name;
    GString *header, *source;
    const char **first_arrays; /* by parameter: the table that a live array starts from */
} Interface;

static bool is_keyword(const char *name) {
    static const char keywords[] =
        " alignas alignof and asm auto bool break case catch char class const continue default delete do double else "
        "enum"
        " explicit export extern false float for friend goto if inline int long mutable namespace new not operator or"
        " private protected public register restrict return short signed sizeof static struct switch template this "
        "throw"
        " true try typedef typename typeof union unsigned using virtual void volatile while xor memory self linux "
        "unix ";
    g_autofree char *word = g_strdup_printf(" %s ", name);
    return strstr(keywords, word) != NULL;
}

static const char *plain_name(Arena *arena, const char *wish) {
    const char *name = c_identifier(arena, wish);
    return is_keyword(name) ? arena_printf(arena, "%s_", name) : name;
}

static bool refuse(Diags *diags, Loc loc, const char *who, const char *what) {
    diag_error(diags, loc, "%s %s, which a library must not do; pass the items through the top-level stream instead",
               who, what);
    return false;
}

static bool suits_library(Arena *arena, Diags *diags, const Plan *plan) {
    const Stream *top = plan->program->top;
    EACH_IN(Node, node, plan->written->nodes) {
        if (node->stream && node->stream->path)
            return refuse(diags, node->loc, node_description(arena, node), "uses a file");
        if (node_prints(node))
            return refuse(diags, node->loc, node_description(arena, node), "prints");
    }
    if (plan->program->init_prints->len ||
        (plan->setup && block_find(&plan->setup->kernel->work.body, KIND(STMT_PRINT))))
        return refuse(diags, top->loc, arena_printf(arena, "'%s'", top->name), "prints as it starts");
    if (!top->output.width)
        diag_error(diags, top->loc, "'%s' has no output, so a library of it could give its caller nothing", top->name);
    return top->output.width > 0;
}

/* Declares a function in the header, and defines it. "@" stands for the library's name. */
static void add_function(Interface *api, const char *comment, const char *signature, const char *body) {
    GString *text = g_string_append(arena_string(api->arena), signature);
    g_string_replace(text, "@", api->name, 0);
    g_string_append_printf(api->header, "/* %s */\n%s;\n\n", comment, text->str);
    /* The type's plain name could be that of a function in libm. */
    g_string_assign(text, signature);
    g_string_replace(text, "@ *", "struct @ *", 0);
    g_string_append_printf(text, " {\n%s}\n\n", body);
    g_string_replace(text, "@", api->name, 0);
    g_string_append(api->source, text->str);
}

static const char *parameter_type(const Interface *api, const Parameter *parameter) {
    return parameter->boolean ? "bool" : unit_type_name(api->unit, parameter->var->type);
}

/* Adds a parameter to the arguments of `init`, unless it is preset, and to the statements that store them. */
static void add_first_value(Interface *api, guint number, GHashTable *taken, GString *list, GString *body) {
    const Program *program = api->unit->plan->program;
    const Parameter *parameter = program->parameters->pdata[number];
    const Var *var = parameter->var;
    const char *place = arena_printf(api->arena, "((weir_memory *)weir_aligned(memory))->parameters[%d]",
                                     parameter_cell(program, number));
    if (var->length) {
        g_string_append_printf(body, "    memcpy(&%s, %s, %d * sizeof(double));\n", place, api->first_arrays[number],
                               var->length);
    } else if (parameter->preset) {
        g_string_append_printf(body, "    %s = %s;\n", place, c_number(api->arena, SCALAR_DOUBLE, parameter->value));
    } else {
        const char *name = unique_name(api->arena, taken, parameter->name, "_");
        g_string_append_printf(list, ", %s %s", parameter_type(api, parameter), name);
        g_string_append_printf(body, "    %s = %s;\n", place, name);
    }
}

static void add_lifecycle(Interface *api) {
    GString *list = arena_string(api->arena), *body = arena_string(api->arena);
    GHashTable *taken = arena_table(api->arena, g_str_hash, g_str_equal);
    for (guint i = 0; i < api->unit->plan->program->parameters->len; i++)
        add_first_value(api, i, taken, list, body);
    add_function(api, "Bytes of state.", "size_t @_size(void)", "    return sizeof(weir_memory) + WEIR_ALIGNMENT;\n");
    add_function(api, "Back to the first state, with the same parameters.", "void @_reset(@ *self)",
                 "    weir_begin(weir_aligned(self));\n    weir_prepare(weir_aligned(self));\n");
    add_function(api, "`memory` is aligned as malloc aligns it, and is what this returns. Nothing else is allocated.",
                 arena_printf(api->arena, "@ *@_init(void *memory%s)", list->str),
                 arena_printf(api->arena, "%s    @_reset(memory);\n    return memory;\n", body->str));
    add_function(api, "NULL, or the run-time error after which it gives no more: \"file:line:column: error: cause\".",
                 "const char *@_error(const @ *self)", "    return weir_error(weir_aligned(self));\n");
}

static const char *setter_name(const Interface *api, const Parameter *parameter) {
    return arena_printf(api->arena, "%s_set_%s", api->name, parameter->name);
}

/* Comes before the program is written, so that nothing in it takes the name of a setter. */
static void reserve_for_setters(Interface *api) {
    const GPtrArray *parameters = api->unit->plan->program->parameters;
    api->first_arrays = NEW_ARRAY(api->arena, const char *, parameters->len);
    EACH_IN(Parameter, parameter, parameters) {
        if (parameter->live)
            g_hash_table_insert(api->unit->taken, (char *)setter_name(api, parameter), GUINT_TO_POINTER(1));
    }
    for (guint i = 0; i < parameters->len; i++) {
        const Var *var = ((Parameter *)parameters->pdata[i])->var;
        if (var->length)
            api->first_arrays[i] = unit_table(api->unit, var->name, SCALAR_DOUBLE, var->values, var->length);
    }
}

static void add_setter(Interface *api, guint number) {
    Arena *arena = api->arena;
    const Program *program = api->unit->plan->program;
    const Parameter *parameter = program->parameters->pdata[number];
    const char *type = parameter_type(api, parameter);
    const int length = parameter->var->length, cell = parameter_cell(program, number);
    const char *store =
        length ? arena_printf(arena, "    for (int i = 0; i < %d; i++)\n        live->asked[%d + i] = values[i];\n",
                              length, cell)
               : arena_printf(arena, "    live->asked[%d] = value;\n", cell);
    add_function(api,
                 length ? arena_printf(arena, "Changes all %d numbers of '%s', from the next sample on.", length,
                                       parameter->name)
                        : arena_printf(arena, "Changes '%s', from the next sample on.", parameter->name),
                 arena_printf(arena, length ? "void %s(@ *self, const %s *values)" : "void %s(@ *self, %s value)",
                              setter_name(api, parameter), type),
                 arena_printf(arena, "    weir_live *const live = " LIVE ";\n%s    weir_change(live, %d, %d, %d);\n",
                              store, cell, var_cells(parameter->var), live_bit(number)));
}

static void add_setters(Interface *api) {
    const GPtrArray *parameters = api->unit->plan->program->parameters;
    for (guint i = 0; i < parameters->len; i++) {
        if (((Parameter *)parameters->pdata[i])->live)
            add_setter(api, i);
    }
    add_function(
        api, "NULL, or why the latest change was refused and left all as it was: \"file:line:column: error: cause\".",
        "const char *@_refusal(const @ *self)", "    return weir_refusal(" LIVE ");\n");
}

/* The body of a function that runs the program, up to its `return`. Only a `bounded` call can leave output behind. */
static const char *run_body(const Interface *api, const char *in, const char *count, const char *capacity,
                            bool bounded) {
    const Plan *plan = api->unit->plan;
    const char *run = emit_array_run(api->unit, in, count, capacity);
    if (!plan->changed)
        return run;
    if (plan->gating == GATING_BY_OUTPUT)
        run = arena_printf(api->arena, "    weir_open_gates(" LIVE ", %s);\n%s", capacity, run);
    return arena_printf(api->arena, "%s    weir_note_run(" LIVE ", &arrays, %s, %s);\n", run,
                        bounded && plan->graph->input && plan->gating != GATING_BY_OUTPUT ? "true" : "false",
                        plan->gating == GATING_BY_INPUT ? "true" : "false");
}

/* A change that waits for held output takes effect once a call with no input has got all of that out. */
static const char *finish_held_output(const Interface *api) {
    if (!api->unit->plan->changed)
        return "";
    return arena_printf(
        api->arena,
        "    weir_live *const live = " LIVE ";\n"
        "    if (live->waiting && count > 0 && (const void *)in != out) {\n"
        "        const size_t held = @_process_some(self, NULL, 0, out, capacity, consumed);\n"
        "        if (live->waiting)\n            return held;\n"
        "        return held + @_process_some(self, in, count, out + held * %d, capacity - held, consumed);\n"
        "    }\n    if (count > 0)\n        weir_apply_waiting(live);\n",
        api->top->output.width);
}

/* The outputs that items held over from earlier calls, or there from the start, could add to a call's share. */
static double most_held_over(const Graph *graph) {
    double outputs = 0;
    EACH_IN(Channel, channel, graph->channels) {
        const End *from = &channel->from, *to = &channel->to;
        if (to->node->group != graph->output->group || to->rate == 0)
            continue;
        int64_t held =
            to->rate - (node_is_router(to->node) && to->node->kind != NODE_DUPLICATE ? 0 : channel->type.width);
        held += MAX(to->first_peek - to->first_rate - (to->peek - to->rate), 0);
        bool has_prework =
            from->first_rate != from->rate ||
            (node_input(from->node) && node_input(from->node)->to.first_rate != node_input(from->node)->to.rate);
        /* Items that only fill a window, as the zeros before a FIR do, give no output. */
        const int64_t window = to->first_rate == to->rate && to->first_peek == to->peek ? to->peek - to->rate : 0;
        held += channel->cell_count + (has_prework ? MAX(from->first_rate - window, 0) : 0);
        outputs += (double)held * (double)graph->output->steady / ((double)to->rate * (double)to->node->steady);
    }
    return outputs;
}

/* In integers if they can hold it, since a short call would wait for arithmetic on doubles. */
static const char *share_of_remainder(Arena *arena, int64_t takes, int64_t gives) {
    if (gives >= INT64_MAX / takes)
        return arena_printf(arena, " + (size_t)ceil((double)(count %% %" PRId64 ") * %" PRId64 " / %" PRId64 ")", takes,
                            gives, takes);
    return arena_printf(arena,
                        " + (size_t)(((uint64_t)(count %% %" PRId64 ") * %" PRId64 " + %" PRId64 ") / %" PRId64 ")",
                        takes, gives, takes - 1, takes);
}

static void add_fixed_rate_calls(Interface *api, const char *in, const char *out) {
    const Graph *graph = api->unit->plan->written;
    int64_t common = greatest_common_divisor(graph->input->steady, graph->output->steady);
    int64_t takes = graph->input->steady / common, gives = graph->output->steady / common;
    const char *share = takes == 1 ? "" : arena_printf(api->arena, " / %" PRId64, takes);
    const char *rest = takes == 1 ? "" : share_of_remainder(api->arena, takes, gives);
    add_function(api, "The room that `out` needs for `count` items of input.", "size_t @_max_output(size_t count)",
                 arena_printf(api->arena, "    return count%s * %" PRId64 "%s + %.0f;\n", share, gives, rest,
                              ceil(most_held_over(graph))));
    add_function(api, "Takes all `count` items, writes every item that the input so far allows, and returns how many.",
                 arena_printf(api->arena, "size_t @_process(@ *self, const %s *in, size_t count, %s *out)", in, out),
                 arena_printf(api->arena, "%s%s    return arrays.produced;\n",
                              api->unit->plan->changed ? "    weir_apply_waiting(" LIVE ");\n" : "",
                              run_body(api, "in", "count", "@_max_output(count)", false)));
}

static void add_calls(Interface *api) {
    const Graph *graph = api->unit->plan->written;
    const char *in = unit_type_name(api->unit, api->top->input.cell),
               *out = unit_type_name(api->unit, api->top->output.cell);
    if (!graph->input) {
        add_function(
            api, "Writes the next `count` items, and returns how many: fewer only if the program has ended.",
            arena_printf(api->arena, "size_t @_generate(@ *self, %s *out, size_t count)", out),
            arena_printf(api->arena, "%s    return arrays.produced;\n", run_body(api, "NULL", "0", "count", true)));
        return;
    }
    if (rates_are_tied(graph->input, graph->output))
        add_fixed_rate_calls(api, in, out);
    add_function(
        api,
        "Writes at most `capacity` items and returns how many. It takes `*consumed` of the input; give it the rest\n"
        " * again. A call that fills `out` may have more to write, even for a `count` of 0.",
        arena_printf(api->arena,
                     "size_t @_process_some(@ *self, const %s *in, size_t count, %s *out, size_t capacity,\n        "
                     "size_t *consumed)",
                     in, out),
        arena_printf(api->arena, "%s%s    *consumed = arrays.consumed;\n    return arrays.produced;\n",
                     finish_held_output(api), run_body(api, "in", "count", "capacity", true)));
}

static void open_header(Interface *api) {
    Arena *arena = api->arena;
    const Stream *top = api->top;
    const char *guard = arena_adopt(arena, g_ascii_strup(api->name, -1), g_free);
    g_string_append_printf(
        api->header,
        "/* %s, from %s. Generated by weir, and yours to use with no conditions.\n *\n"
        " * Counts are in items: %s in, of %d numbers each, and %s out, of %d. Instances are independent. No call\n"
        " * allocates, prints or changes the floating-point modes. `in` may equal `out` if the rates are 1:1. */\n"
        "#ifndef %s_STREAM_H\n#define %s_STREAM_H\n\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\ntypedef struct %s %s;\n\n",
        c_comment(arena, top->name), c_comment(arena, loc_text(arena, top->loc)), c_comment(arena, top->input.name),
        top->input.width, c_comment(arena, top->output.name), top->output.width, guard, guard, api->name, api->name);
}

const Library *emit_library(Arena *arena, Diags *diags, const Plan *plan, const char *stem) {
    if (!suits_library(arena, diags, plan))
        return NULL;
    Interface api = {
        unit_new(arena, plan), arena, plan->program->top, plain_name(arena, stem), arena_string(arena), NULL, NULL};
    reserve_for_setters(&api);
    api.unit->short_calls = true;
    require_array_run(api.unit);
    api.source = emit_program(api.unit);
    g_string_append_printf(api.source, "struct %s;\n\n", api.name);
    open_header(&api);
    add_lifecycle(&api);
    add_calls(&api);
    if (plan->changed)
        add_setters(&api);
    g_string_append(api.header, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return CLONE(arena, Library, &((Library){api.name, api.header->str, api.source->str}));
}
