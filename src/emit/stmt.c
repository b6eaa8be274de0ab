/* stmt.c: kernel statements as C. A statement on vectors is written once for each strand. */
#include "emit/function.h"

#include <inttypes.h>

enum { DEEPEST_INDENT = 24, SCRATCH_ALIGNMENT = 64 };

#define EACH_STRAND(function)                                                                                          \
    for ((function)->strand = 0; (function)->strand < (function)->strands || ((function)->strand = 0);                 \
         (function)->strand++)

void write_line(Function *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    unit_mark_line(function->unit, function->text, function->loc);
    g_string_append_printf(function->text, "%*s", 4 * MIN(function->depth, DEEPEST_INDENT), "");
    g_string_append_vprintf(function->text, format, values);
    g_string_append_c(function->text, '\n');
    va_end(values);
}

void open_brace(Function *function, const char *head) {
    write_line(function, "%s%s{", head, *head ? " " : "");
    function->depth++;
}

void close_brace(Function *function) {
    function->depth--;
    write_line(function, "}");
}

const char *declare_name(Function *function, Var *var) {
    const char *name = unique_name(function->arena, function->taken, var->name, "_");
    g_hash_table_insert(function->names, var, (char *)name);
    return name;
}

/* Large arrays lie in the instance's scratch space, since the caller's stack may be small. */
void write_array(Function *function, Var *var, bool zeroed) {
    Unit *unit = function->unit;
    const char *name = declare_name(function, var), *type = unit_type_name(unit, var->type);
    int64_t bytes = (int64_t)var->length * scalar_bytes(unit_type(unit, var->type));
    if (bytes <= function->stack_bytes) {
        function->stack_bytes -= bytes;
        write_line(function, "%s%s %s[%d];", bytes >= SCRATCH_ALIGNMENT ? unit_alignment(unit) : "", type, name,
                   var->length);
    } else {
        write_line(function, "%s *const %s = (void *)((char *)call->block.scratch + %" PRId64 ");", type, name,
                   function->scratch_bytes);
        function->scratch_bytes += (bytes / SCRATCH_ALIGNMENT + 1) * SCRATCH_ALIGNMENT;
        unit->scratch_bytes = MAX(unit->scratch_bytes, function->scratch_bytes);
    }
    if (zeroed)
        write_line(function, "memset(%s, 0, %" PRId64 ");", name, bytes);
}

static void write_vector_declaration(Function *function, const Stmt *stmt) {
    const char *suffix = vector_suffix(stmt->var->type);
    GString *values = arena_string(function->arena);
    EACH_STRAND(function) {
        const char *value = stmt->value ? write_value(function, stmt->value) : "{0}";
        g_string_append_printf(values, "%s%s", function->strand ? ", " : "", value);
    }
    const char *name = declare_name(function, stmt->var);
    if (function->strands == 1)
        write_line(function, "weir_v%s %s = %s;", suffix, name, values->str);
    else
        write_line(function, "weir_v%s %s[] = {%s};", suffix, name, values->str);
}

static void write_declaration(Function *function, const Stmt *stmt) {
    if (stmt->var->length) {
        write_array(function, stmt->var, !stmt->unset);
    } else if (stmt->var->vector) {
        write_vector_declaration(function, stmt);
    } else {
        const char *value = stmt->value ? write_value(function, stmt->value) : "0";
        write_line(function, "%s %s = %s;", unit_type_name(function->unit, stmt->var->type),
                   declare_name(function, stmt->var), value);
    }
}

static void write_vector_store(Function *function, const Stmt *stmt) {
    const char *suffix = vector_suffix(stmt->var->type), *value = write_value(function, stmt->value);
    const char *mask = stmt->mask ? write_mask(function, stmt->mask) : "weir_splat_i(-1)";
    if (stmt->index->vector) {
        const char *index = write_value(function, stmt->index);
        write_line(function, "weir_scatter_%s(%s, %s, %s, %s);", suffix, variable_name(function, stmt->var), index,
                   value, mask);
        return;
    }
    const char *start = write_span(function, stmt->var, stmt->index, stmt->stride);
    if (stmt->mask && stmt->stride == 1)
        write_line(function, "weir_blend_%s(%s, %s, %s);", suffix, start, value, mask);
    else if (stmt->mask)
        write_line(function, "weir_scatter_%s(%s, WEIR_LANE_NUMBERS * %d, %s, %s);", suffix, start, stmt->stride, value,
                   mask);
    else if (stmt->stride == 1)
        write_line(function, "weir_store_%s(%s, %s);", suffix, start, value);
    else
        write_line(function, "weir_store_strided_%s(%s, %d, %s);", suffix, start, stmt->stride, value);
}

static void write_store(Function *function, const Stmt *stmt) {
    if (stmt->index && stmt->value->vector) {
        write_vector_store(function, stmt);
        return;
    }
    const char *value = write_value(function, stmt->value);
    if (stmt->index)
        write_line(function, "%s[%s] = %s;", variable_name(function, stmt->var), write_value(function, stmt->index),
                   value);
    else
        write_line(function, "%s = %s;", scalar_place(function, stmt->var), value);
}

static void write_assignment(Function *function, const Stmt *stmt) {
    if (!stmt->value->vector) {
        write_store(function, stmt);
        return;
    }
    EACH_STRAND(function)
    write_store(function, stmt);
}

static void write_if(Function *function, const Stmt *stmt) {
    open_brace(function, arena_printf(function->arena, "if (%s)", write_value(function, stmt->value)));
    write_block(function, &stmt->body);
    /* A long chain of `else if` must not nest. */
    while (stmt->otherwise.first && stmt->otherwise.first == stmt->otherwise.last &&
           stmt->otherwise.first->kind == STMT_IF && !needs_lines(stmt->otherwise.first->value)) {
        stmt = stmt->otherwise.first;
        function->cannot_wrap = stmt->cannot_wrap;
        function->depth--;
        open_brace(function, arena_printf(function->arena, "} else if (%s)", write_value(function, stmt->value)));
        write_block(function, &stmt->body);
    }
    if (stmt->otherwise.first) {
        function->depth--;
        open_brace(function, "} else");
        write_block(function, &stmt->otherwise);
    }
    close_brace(function);
}

static void write_while(Function *function, const Stmt *stmt) {
    if (needs_lines(stmt->value)) {
        open_brace(function, "for (;;)");
        write_line(function, "if (!(%s)) break;", write_value(function, stmt->value));
    } else {
        open_brace(function, arena_printf(function->arena, "while (%s)", write_value(function, stmt->value)));
    }
    write_block(function, &stmt->body);
    close_brace(function);
}

/* Ends the turn unless `condition` holds, after the statement `first` if there is one. */
static void leave_unless(Function *function, const char *condition, const char *first) {
    open_brace(function, arena_printf(function->arena, "if (!(%s))", condition));
    if (first)
        write_line(function, "%s", first);
    write_line(function, "%s", function->leave);
    function->leaves = true;
    close_brace(function);
}

static const char *failure(Function *function, Loc loc, const char *message, const Expr *shown) {
    return arena_printf(function->arena, "weir_fail(call, %s, %s);", unit_error(function->unit, loc, message),
                        shown ? write_value(function, shown) : "0");
}

static void write_check(Function *function, const Stmt *stmt) {
    const char *holds = write_value(function, stmt->value);
    if (function->escape)
        write_line(function, "if (!(%s)) goto %s;", holds, function->escape);
    else
        leave_unless(function, holds, failure(function, stmt->loc, stmt->message, stmt->index));
}

static const char *print_part(Function *function, const PrintPart *part) {
    if (part->kind == PRINT_TEXT)
        return c_text_part(function->arena, part->text);
    return c_value_part(function->arena, part->kind, unit_type(function->unit, part->value->type),
                        write_value(function, part->value));
}

static void write_print_on_core(Function *function, const Stmt *stmt) {
    GArray *prints = function->unit->core->prints;
    write_line(function, "weir_say_print(call, %u);", prints->len);
    g_array_append_vals(prints, &(InitPrint){stmt->parts, stmt->part_count, stmt->newline}, 1);
    for (const PrintPart *part = stmt->parts; part < stmt->parts + stmt->part_count; part++) {
        if (part->kind != PRINT_TEXT)
            write_line(function, "weir_say_%s(%s);", unit_type_name(function->unit, part->value->type),
                       write_value(function, part->value));
    }
}

static void write_print(Function *function, const Stmt *stmt) {
    if (function->unit->core) {
        write_print_on_core(function, stmt);
        return;
    }
    GString *parts = g_string_append(arena_string(function->arena), stmt->part_count ? "(const weir_part[]){" : "NULL");
    for (int i = 0; i < stmt->part_count; i++)
        g_string_append_printf(parts, "%s%s", print_part(function, &stmt->parts[i]),
                               i + 1 < stmt->part_count ? ", " : "}");
    leave_unless(function,
                 arena_printf(function->arena, "weir_print(call, %s, %d, %s)", parts->str, stmt->part_count,
                              stmt->newline ? "true" : "false"),
                 NULL);
}

static void write_send(Function *function, const Stmt *stmt) {
    const char *arguments = stmt->var ? variable_name(function, stmt->var) : "NULL";
    leave_unless(function, arena_printf(function->arena, "weir_send(call, %d, done, %s)", stmt->site, arguments),
                 failure(function, stmt->loc, "too many messages from here are waiting to be delivered", NULL));
}

/* The function goes on from the label at its next turn. */
static void write_await(Function *function, const Stmt *stmt) {
    bool room = stmt->kind == STMT_AWAIT_ROOM;
    const Kernel *kernel = function->code->kernel;
    write_line(function, "resume_%d:;", ++function->waits);
    const char *cells = write_value(function, stmt->value);
    const char *enough = arena_printf(function->arena, "%s - %s >= (%s)", room ? "room" : "available",
                                      scalar_place(function, room ? kernel->pushed : kernel->popped), cells);
    leave_unless(function, enough,
                 arena_printf(function->arena, "weir_await(call, %s, %s), state->resume = %d;", room ? "true" : "false",
                              cells, function->waits));
}

static void write_stmt(Function *function, const Stmt *stmt) {
    static void (*const writers[])(Function *, const Stmt *) = {
        [STMT_DECLARE] = write_declaration, [STMT_ASSIGN] = write_assignment, [STMT_IF] = write_if,
        [STMT_WHILE] = write_while,         [STMT_CHECK] = write_check,       [STMT_PRINT] = write_print,
        [STMT_SEND] = write_send,           [STMT_AWAIT_INPUT] = write_await, [STMT_AWAIT_ROOM] = write_await};
    const Loc outer = function->loc;
    function->loc = stmt->loc.source ? stmt->loc : outer;
    function->cannot_wrap = stmt->cannot_wrap;
    if (stmt->kind == STMT_CALL)
        leave_unless(function,
                     arena_printf(function->arena, "%s(call, state, in, out, done)", function->callees[stmt->site]),
                     NULL);
    else
        writers[stmt->kind](function, stmt);
    function->loc = outer;
}

void write_block(Function *function, const Block *block) {
    EACH_STMT(stmt, block)
        write_stmt(function, stmt);
}
