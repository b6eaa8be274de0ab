/* rounds.c: readies a program for a mesh, where every filter works ahead of need, and on zeros after the input ends. */
#include "plan/steps.h"

#include <math.h>

enum { MOST_TRIPS = 1 << 26 };

static void prepend(Block *block, Block front) {
    block_splice(&front, *block);
    *block = front;
}

/* A tile that never ends a firing would hold up outputs that do not depend on it. */
static void limit_trips(Arena *arena, const Kernel *kernel, Phase *phase) {
    const GPtrArray *loops = unproven_loops(arena, kernel, &phase->body);
    if (loops->len == 0)
        return;
    Var *trips = var_new(arena, "trips", SCALAR_INT, STORAGE_LOCAL, 0);
    const Expr *count = expr_load(arena, trips, NULL);
    EACH_IN(Stmt, loop, loops) {
        Block counting = {0};
        block_assign(arena, &counting, loop->loc, trips, NULL, expr_binary(arena, OP_ADD, count, expr_int(arena, 1)));
        Stmt *check = block_add(arena, &counting, STMT_CHECK, loop->loc);
        check->value = expr_binary(arena, OP_LT, count, expr_int(arena, MOST_TRIPS));
        check->index = count;
        check->message = "this loop has made {} trips in one firing, which is the limit on a mesh";
        prepend(&loop->body, counting);
    }
    Block start = {0};
    block_declare(arena, &start, phase->loc, trips, expr_int(arena, 0));
    prepend(&phase->body, start);
}

static Stream *copying_filter(Arena *arena, const Stream *beside, ItemType type) {
    Stream *filter = stream_new(arena, STREAM_FILTER, beside->name, beside->loc, type, type);
    Kernel *kernel = filter->kernel = kernel_new(arena, beside->name, beside->loc);
    kernel->input = var_new(arena, "in", type.cell, STORAGE_INPUT, 0);
    kernel->output = var_new(arena, "out", type.cell, STORAGE_OUTPUT, 0);
    kernel->work = (Phase){.loc = beside->loc, .pop = 1, .peek = 1, .push = 1};
    const Expr *first = expr_int(arena, 0);
    block_assign(arena, &kernel->work.body, beside->loc, kernel->output, first, expr_load(arena, kernel->input, first));
    return filter;
}

static Stream *in_series(Arena *arena, Stream *first, Stream *second) {
    GPtrArray *both = arena_list(arena);
    g_ptr_array_add(both, first);
    g_ptr_array_add(both, second);
    return stream_pipeline(arena, both, 0, 2);
}

bool cells_are_zeros(const double *cells, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (cells[i] != 0 || signbit(cells[i]))
            return false;
    }
    return true;
}

static bool ends_in_filter(const Stream *stream) {
    return stream->kind == STREAM_PIPELINE ? ends_in_filter(stream_child(stream, stream->children->len - 1))
                                           : stream->kind == STREAM_FILTER;
}

static Stream *ready_stream(Arena *arena, Stream *stream, bool follows_filter) {
    Kernel *kernel = stream->kernel;
    if (kernel && !kernel_is_dynamic(kernel)) {
        limit_trips(arena, kernel, &kernel->work);
        if (kernel->prework)
            limit_trips(arena, kernel, kernel->prework);
    }
    const bool is_loaded = !cells_are_zeros(stream->items, stream->item_cells);
    if (stream->children->len == 0)
        return is_loaded && !follows_filter ? in_series(arena, copying_filter(arena, stream, stream->output), stream)
                                            : stream;
    Stream *copy = CLONE(arena, Stream, stream);
    copy->children = arena_list(arena);
    EACH_IN(Stream, child, stream->children) {
        Stream *ready = ready_stream(arena, child, follows_filter && stream->kind == STREAM_PIPELINE);
        follows_filter = ends_in_filter(ready);
        const bool closes = is_loaded && copy->children->len == 1 && !follows_filter;
        g_ptr_array_add(copy->children,
                        closes ? in_series(arena, ready, copying_filter(arena, stream, ready->output)) : ready);
    }
    return copy;
}

Stream *ready_for_rounds(Arena *arena, Stream *stream) {
    return ready_stream(arena, stream, false);
}
