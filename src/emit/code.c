/* code.c: wraps kernel code in the loops and signatures that the scheduler calls. */
#include "emit/code.h"

#include "emit/function.h"
#include "graph.h"
#include "kernel/walk.h"

#include <inttypes.h>

enum { STACK_BYTES = 16 << 10, SCALAR_STACK_BYTES = 256 };

#define WORK_HEAD                                                                                                      \
    "static size_t %s(weir_call *call, void *restrict memory, const void *restrict input,\n"                           \
    "        void *restrict output, size_t firings)"

typedef struct {
    Unit *unit;
    const Code *code;
    CodeNames *names;
    GString *text;
    const char **callees;
} Writer;

int state_cells(const Unit *unit, const Code *code, const Var *var) {
    return var->vector ? code->strands * unit->plan->target->lanes : var_cells(var);
}

static const char *function_name(const Writer *writer, const char *name, const char *suffix) {
    return unique_name(writer->unit->arena, writer->unit->taken, name, suffix);
}

static void write_state_type(const Writer *writer) {
    Unit *unit = writer->unit;
    const Code *code = writer->code;
    CodeNames *names = writer->names;
    if (code->state->len == 0 && code->kernel->functions->len == 0)
        return;
    GHashTable *taken = arena_table(unit->arena, g_str_hash, g_str_equal);
    names->state = function_name(writer, code->kernel->name, "_state");
    names->members = NEW_ARRAY(unit->arena, const char *, code->state->len);
    g_string_append(unit->types, "typedef struct {\n");
    for (guint i = 0; i < code->state->len; i++) {
        const Var *var = code->state->pdata[i];
        int cells = state_cells(unit, code, var);
        names->members[i] = unique_name(unit->arena, taken, var->name, "_");
        g_string_append_printf(unit->types, "    %s%s %s%s;\n", cells >= 16 ? unit_alignment(unit) : "",
                               unit_type_name(unit, var->type), names->members[i],
                               var->length || var->vector ? arena_printf(unit->arena, "[%d]", cells) : "");
    }
    bool resumes = kernel_is_dynamic(code->kernel) || code->state->len == 0;
    g_string_append_printf(unit->types, "%s} %s;\n\n", resumes ? "    int resume;\n" : "", names->state);
}

static Function begin_function(const Writer *writer, const char *head, const char *leave) {
    Unit *unit = writer->unit;
    const Code *code = writer->code;
    const Target *target = unit->plan->target;
    Arena *arena = arena_new();
    Function function = {.unit = unit, .arena = arena, .code = code, .text = writer->text, .strands = code->strands};
    function.names = arena_table(arena, NULL, NULL);
    function.taken = arena_table(arena, g_str_hash, g_str_equal);
    function.exact = target->exact || !target->optimise || code == unit->plan->setup;
    function.leave = leave;
    function.loc = code->kernel->loc;
    function.callees = writer->callees;
    function.stack_bytes = target->lanes == 1 ? SCALAR_STACK_BYTES : STACK_BYTES;
    g_hash_table_insert(function.names, code->kernel->input, "in");
    g_hash_table_insert(function.names, code->kernel->output, "out");
    g_hash_table_insert(function.names, code->instance, "instance");
    for (guint i = 0; i < code->state->len; i++)
        g_hash_table_insert(function.names, code->state->pdata[i],
                            arena_printf(arena, "state->%s", writer->names->members[i]));
    function.twinned = unit->hosted && !function.exact && code->across && code->across->careful;
    open_brace(&function, head);
    if (function.twinned)
        write_line(&function, "WEIR_ROUND_PRODUCTS_HERE");
    if (code->nodes->len > 1)
        write_line(&function, "const int32_t instance = call->node->number;");
    return function;
}

static void end_function(Function *function) {
    close_brace(function);
    unit_mark_line(function->unit, function->text, (Loc){0});
    g_string_append_c(function->text, '\n');
    arena_free(function->arena);
}

static const char *tape_type(const Writer *writer, const Var *tape) {
    return tape ? unit_type_name(writer->unit, tape->type) : "char";
}

static void write_pointers(const Writer *writer, Function *function, const char *input, const char *output) {
    const Kernel *kernel = writer->code->kernel;
    if (writer->names->state)
        write_line(function, "%s *const state = memory;", writer->names->state);
    if (kernel->input || kernel->functions->len)
        write_line(function, "const %s *in = %s;", tape_type(writer, kernel->input), input);
    if (kernel->output || kernel->functions->len)
        write_line(function, "%s *out = %s;", tape_type(writer, kernel->output), output);
    write_line(function, "size_t done = 0;");
}

/* Scalar state lives in locals during a turn, where the C compiler is sure to keep it in registers. */
static bool is_kept_local(const Code *code, const Var *var) {
    return var->length == 0 && code->kernel->functions->len == 0;
}

static void load_state(const Writer *writer, Function *function) {
    const Code *code = writer->code;
    for (guint i = 0; i < code->state->len; i++) {
        Var *var = code->state->pdata[i];
        if (!is_kept_local(code, var))
            continue;
        const char *name = declare_name(function, var), *member = writer->names->members[i];
        if (!var->vector) {
            write_line(function, "%s %s = state->%s;", unit_type_name(writer->unit, var->type), name, member);
            continue;
        }
        write_line(function, "weir_v%s %s%s;", vector_suffix(var->type), name,
                   code->strands > 1 ? arena_printf(function->arena, "[%d]", code->strands) : "");
        write_line(function, "memcpy(&%s, state->%s, sizeof %s);", name, member, name);
    }
}

static void store_state(const Writer *writer, Function *function) {
    const Code *code = writer->code;
    if (function->leaves)
        g_string_append(function->text, "leave:\n");
    for (guint i = 0; i < code->state->len; i++) {
        Var *var = code->state->pdata[i];
        const char *name = variable_name(function, var), *member = writer->names->members[i];
        if (is_kept_local(code, var) && var->vector)
            write_line(function, "memcpy(state->%s, &%s, sizeof %s);", member, name, name);
        else if (is_kept_local(code, var))
            write_line(function, "state->%s = %s;", member, name);
    }
}

static const char *tape_steps(Function *function, const Phase *phase, const char *times) {
    return arena_printf(function->arena, "%s%s",
                        phase->pop ? arena_printf(function->arena, ", in += %s%" PRId64, times, phase->pop) : "",
                        phase->push ? arena_printf(function->arena, ", out += %s%" PRId64, times, phase->push) : "");
}

static const char *turn_goes_on(const Kernel *kernel) {
    return kernel->sends->len ? "done < firings && !call->crowded" : "done < firings";
}

static void write_one_by_one(Function *function, const Phase *phase) {
    open_brace(function, arena_printf(function->arena, "for (; %s; done++%s)", turn_goes_on(function->code->kernel),
                                      tape_steps(function, phase, "")));
    write_block(function, &phase->body);
    close_brace(function);
}

static void write_lanes(Function *function, const Across *across, const char *columns) {
    const char *lane = declare_name(function, across->lane);
    if (across->chunk == across->lanes) {
        write_line(function, "const int32_t %s = 0;", lane);
        write_block(function, &across->block);
        return;
    }
    open_brace(function, arena_printf(function->arena, "for (int32_t %s = 0; %s < (int32_t)%s; %s += %d)", lane, lane,
                                      columns, lane, across->lanes));
    write_block(function, &across->block);
    close_brace(function);
}

static void write_chunk(Function *function, const Across *across, const Phase *work) {
    const char *columns =
        across->chunk == across->lanes ? arena_printf(function->arena, "%d", across->lanes) : "columns";
    if (across->chunk != across->lanes)
        write_line(function, "const size_t columns = (count + %d) / %d * %d;", across->lanes - 1, across->lanes,
                   across->lanes);
    Var *planes = across->input_planes, *results = across->output_planes;
    if (planes) {
        write_array(function, planes, false);
        write_line(function, "weir_deal%d(%s, %" PRId64 ", in, %" PRId64 ", %" PRId64 ", %s + %" PRId64 ");",
                   scalar_bytes(planes->type), variable_name(function, planes), across->chunk + across->lookahead,
                   work->pop, across->rows, columns, across->lookahead);
    }
    if (results)
        write_array(function, results, false);
    write_lanes(function, across, columns);
    if (results)
        write_line(function, "weir_collect%d(out, %s, %" PRId64 ", %" PRId64 ", %s);", scalar_bytes(results->type),
                   variable_name(function, results), across->chunk, work->push, columns);
    for (guint i = 0; i < across->counters->len; i++) {
        const Counter *counter = &g_array_index(across->counters, Counter, i);
        const char *name = variable_name(function, counter->var);
        write_line(function, "%s = weir_add(%s, weir_multiply((int32_t)count, (int32_t)%" PRId64 "));", name, name,
                   counter->amount);
    }
}

/* Spare lanes at the end compute junk past the ends of the tapes, unless the code is careful. */
static void write_across(Function *function, const Across *across, const Phase *work) {
    Arena *arena = function->arena;
    if (across->input_planes || across->output_planes)
        unit_require(function->unit, "transpose.h");
    function->strands = across->strands;
    function->escape = "one_by_one";
    const char *step = across->careful ? "count" : arena_printf(arena, "%" PRId64, across->chunk);
    const char *goes_on =
        across->careful ? arena_printf(arena, "firings - done >= %d", across->lanes) : "done < firings";
    open_brace(function, arena_printf(arena, "for (size_t count; %s; done += %s%s)", goes_on, step,
                                      tape_steps(function, work, arena_printf(arena, "%s * ", step))));
    write_line(function, "count = weir_smaller(firings - done, %" PRId64 ")%s;", across->chunk,
               across->careful ? arena_printf(arena, " / %d * %d", across->lanes, across->lanes) : "");
    write_chunk(function, across, work);
    close_brace(function);
    function->strands = function->code->strands;
    function->escape = NULL;
    if (block_find(&across->block, KIND(STMT_CHECK)))
        g_string_append(function->text, "one_by_one:\n");
    if (across->careful)
        write_one_by_one(function, work);
    else
        write_line(function, "done = firings;");
}

static void count_wait(void *waits, Stmt *stmt) {
    *(int *)waits += stmt->kind == STMT_AWAIT_INPUT || stmt->kind == STMT_AWAIT_ROOM;
}

static void write_resumable(Function *function, const Kernel *kernel) {
    const char *popped = variable_name(function, kernel->popped), *pushed = variable_name(function, kernel->pushed);
    write_line(function, "const int32_t available = (int32_t)call->block.available, room = (int32_t)call->block.room;");
    write_line(function, "const int resume = state->resume;");
    write_line(function, "%s = %s = state->resume = 0;", popped, pushed);
    int waits = 0;
    walk_stmts(&kernel->work.body, count_wait, &waits);
    for (int wait = 1; wait <= waits; wait++)
        write_line(function, "if (resume == %d) goto resume_%d;", wait, wait);
    open_brace(function, arena_printf(function->arena, "for (; %s; done++)", turn_goes_on(kernel)));
    write_block(function, &kernel->work.body);
    close_brace(function);
}

static const char *write_phase(const Writer *writer, const Phase *phase, const char *suffix) {
    const Code *code = writer->code;
    const Kernel *kernel = code->kernel;
    const char *name = function_name(writer, kernel->name, suffix);
    /* On a machine, inlining would lose what `restrict` says. */
    const char *head =
        arena_printf(writer->unit->arena, "%s" WORK_HEAD, writer->unit->core ? "__attribute__((noinline)) " : "", name);
    Function function = begin_function(writer, head, "goto leave;");
    write_pointers(writer, &function, "input", "output");
    load_state(writer, &function);
    if (kernel_is_dynamic(kernel))
        write_resumable(&function, kernel);
    else if (code->across && phase == &kernel->work)
        write_across(&function, code->across, phase);
    else
        write_one_by_one(&function, phase);
    store_state(writer, &function);
    if (kernel_is_dynamic(kernel)) {
        write_line(&function, "call->block.consumed = (size_t)%s;", variable_name(&function, kernel->popped));
        write_line(&function, "call->block.produced = (size_t)%s;", variable_name(&function, kernel->pushed));
    }
    write_line(&function, "return done;");
    end_function(&function);
    return name;
}

static const char *write_handler(const Writer *writer, const Procedure *handler) {
    const char *name = function_name(writer, handler->name, "_handler");
    const char *head =
        arena_printf(writer->unit->arena, "static void %s(weir_call *call, void *memory, const double *message)", name);
    Function function = begin_function(writer, head, "return;");
    if (handler->message)
        g_hash_table_insert(function.names, handler->message, "message");
    write_pointers(writer, &function, "NULL", "NULL");
    write_block(&function, &handler->body);
    end_function(&function);
    return name;
}

static const char *callee_head(const Writer *writer, guint number) {
    const Kernel *kernel = writer->code->kernel;
    return arena_printf(writer->unit->arena,
                        "static bool %s(weir_call *call, %s *state, const %s *in, %s *out, size_t done)",
                        writer->callees[number], writer->names->state, tape_type(writer, kernel->input),
                        tape_type(writer, kernel->output));
}

/* Each returns false if the turn must end. */
static void write_callees(Writer *writer) {
    const GPtrArray *functions = writer->code->kernel->functions;
    writer->callees = NEW_ARRAY(writer->unit->arena, const char *, functions->len);
    for (guint i = 0; i < functions->len; i++) {
        writer->callees[i] = function_name(writer, ((Procedure *)functions->pdata[i])->name, "_function");
        g_string_append_printf(writer->text, "%s;\n", callee_head(writer, i));
    }
    for (guint i = 0; i < functions->len; i++) {
        Function function = begin_function(writer, callee_head(writer, i), "return false;");
        function.stack_bytes = INT64_MAX;
        write_block(&function, &((Procedure *)functions->pdata[i])->body);
        write_line(&function, "return true;");
        end_function(&function);
    }
}

static void write_kernel(Writer *writer) {
    const Kernel *kernel = writer->code->kernel;
    CodeNames *names = writer->names;
    write_state_type(writer);
    write_callees(writer);
    names->work = write_phase(writer, &kernel->work, "_work");
    names->prework = kernel->prework ? write_phase(writer, kernel->prework, "_prework") : NULL;
    names->handlers = NEW_ARRAY(writer->unit->arena, const char *, kernel->handlers->len);
    for (guint i = 0; i < kernel->handlers->len; i++)
        names->handlers[i] = write_handler(writer, kernel->handlers->pdata[i]);
}

/* What `$number` stands for in a routine's call. */
static const char *routine_table(const Writer *writer, guint number) {
    Unit *unit = writer->unit;
    Var *table = writer->code->routine->tables->pdata[number];
    if (table->storage == STORAGE_OPEN)
        return arena_printf(unit->arena, "WEIR_OPEN(call->self).%s", unit_global(unit, table));
    if (writer->code->nodes->len == 1)
        return unit_global(unit, table);
    GString *list = arena_string(unit->arena);
    EACH_IN(Node, node, writer->code->nodes)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                               unit_global(unit, node->stream->routine->tables->pdata[number]));
    const char *name = function_name(writer, table->name, "_tables");
    g_string_append_printf(unit->tables, "static const %s *const %s[] = {%s};\n", unit_type_name(unit, table->type),
                           name, list->str);
    return arena_printf(unit->arena, "%s[call->node->number]", name);
}

static void write_routine(const Writer *writer, const Stream *stream) {
    Unit *unit = writer->unit;
    const Routine *routine = writer->code->routine;
    GString *call = g_string_append(arena_string(unit->arena), routine->call);
    for (guint number = routine->tables->len; number-- > 0;)
        g_string_replace(call, arena_printf(unit->arena, "$%u", number), routine_table(writer, number), 0);
    unit_require(unit, routine->runtime_file);
    int64_t state_bytes = 0;
    EACH_IN(Node, node, writer->code->nodes) {
        state_bytes = MAX(state_bytes, node->stream->routine->state_bytes);
        unit->scratch_bytes = MAX(unit->scratch_bytes, node->stream->routine->scratch_bytes);
    }
    if (state_bytes) {
        writer->names->state = function_name(writer, stream->name, "_state");
        g_string_append_printf(unit->types, "typedef struct {\n    %schar bytes[%" PRId64 "];\n} %s;\n\n",
                               unit_alignment(unit), state_bytes, writer->names->state);
    }
    writer->names->work = function_name(writer, stream->name, "_work");
    g_string_append_printf(
        writer->text,
        "static size_t %s(weir_call *call, void *state, const void *in, void *out, size_t firings) {\n"
        "    weir_block *const block = &call->block;\n",
        writer->names->work);
    unit_mark_line(unit, writer->text, stream->loc);
    g_string_append_printf(writer->text, "    %s\n", call->str);
    unit_mark_line(unit, writer->text, (Loc){0});
    g_string_append(writer->text, "    return 0;\n}\n\n");
}

const CodeNames *emit_code(Unit *unit, const Code *code, GString *text) {
    Arena *arena = unit->arena;
    Writer writer = {unit, code, NEW(arena, CodeNames), text, NULL};
    const Stream *stream = code->nodes->len ? ((Node *)code->nodes->pdata[0])->stream : NULL;
    const char *others = code->nodes->len > 1 ? arena_printf(arena, ", and %u more like it", code->nodes->len - 1) : "";
    if (stream)
        g_string_append_printf(text, "/* %s, from %s%s */\n", c_comment(arena, stream->name),
                               c_comment(arena, loc_text(arena, stream->loc)), others);
    if (code->across || code->vector_loops || (stream && stream->fusion && stream->fusion->branches))
        unit_require(unit, "lanes.h");
    if (stream && code->routine)
        write_routine(&writer, stream);
    else
        write_kernel(&writer);
    return writer.names;
}

const char *emit_transpose(Unit *unit, const Node *router, int share_bytes) {
    bool joins = router->kind == NODE_JOIN;
    guint branches = (joins ? router->inputs : router->outputs)->len;
    char *name = arena_printf(unit->arena, "%s_%u_by_%d_bytes", joins ? "join" : "split", branches, share_bytes);
    if (!g_hash_table_add(unit->taken, name))
        return name;
    unit_require(unit, "transpose.h");
    unit->scratch_bytes = MAX(unit->scratch_bytes, (unit_padded(unit, branches) + 1) * WEIR_PLANE_ITEMS * share_bytes);
    g_string_append_printf(
        unit->functions,
        WORK_HEAD " {\n    const size_t columns = (firings + WEIR_LANES - 1) / WEIR_LANES * WEIR_LANES;\n", name);
    if (joins)
        g_string_append_printf(unit->functions, "    weir_collect%d(output, input, WEIR_PLANE_ITEMS, %u, columns);\n",
                               share_bytes, branches);
    else
        g_string_append_printf(unit->functions, "    weir_deal%d(output, WEIR_PLANE_ITEMS, input, %u, %u, columns);\n",
                               share_bytes, branches, branches);
    g_string_append(unit->functions, "    return firings;\n}\n\n");
    return name;
}
