/* calls.c: the order of the call graph, by Tarjan's strongly connected components. */
#include "code/flow.h"

/* The nodes are the subroutines, and one more that stands for any call through a pointer. */
typedef struct {
    const Sequential *code;
    const bool *pointed_to;
    int *reached_at; /* 0 before its visit, and INT_MAX once it is in `order` */
    int *stack, depth, clock;
    GPtrArray *order;
} CallWalk;

bool *subroutines_pointed_to(Arena *arena, const Sequential *code) {
    bool *pointed_to = NEW_ARRAY(arena, bool, code->subroutines->len);
    for (guint i = 0; i < code->code_addresses->len; i++) {
        const CodeAddress *address = &g_array_index(code->code_addresses, CodeAddress, i);
        pointed_to[address->subroutine->index] |= !address->block;
    }
    EACH_IN(Subroutine, subroutine, code->subroutines)
        EACH_IN(CodeBlock, block, subroutine->blocks)
            EACH_IN(Step, step, block->steps)
                for (int i = step->kind == STEP_CALL; i < step->input_count; i++)
                    if (step->inputs[i].kind == OPERAND_SUBROUTINE)
                        pointed_to[step->inputs[i].value] = true;
    return pointed_to;
}

/* Returns the earliest time of any unfinished node that it leads to. */
static int visit(CallWalk *walk, int node) {
    if (walk->reached_at[node])
        return walk->reached_at[node];
    int pointer = (int)walk->code->subroutines->len, base = walk->depth;
    int earliest = walk->reached_at[node] = ++walk->clock;
    walk->stack[walk->depth++] = node;
    if (node == pointer) {
        for (int i = 0; i < pointer; i++) {
            int reached = walk->pointed_to[i] ? visit(walk, i) : INT_MAX;
            earliest = MIN(earliest, reached);
        }
    } else {
        const Subroutine *subroutine = walk->code->subroutines->pdata[node];
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            const Step *call = last_step(block);
            if (call->kind != STEP_CALL)
                continue;
            int reached =
                visit(walk, call->inputs[0].kind == OPERAND_SUBROUTINE ? (int)call->inputs[0].value : pointer);
            earliest = MIN(earliest, reached);
        }
    }
    if (earliest < walk->reached_at[node])
        return earliest;
    while (walk->depth > base) {
        int done = walk->stack[--walk->depth];
        walk->reached_at[done] = INT_MAX;
        if (done != pointer)
            g_ptr_array_add(walk->order, walk->code->subroutines->pdata[done]);
    }
    return INT_MAX;
}

GPtrArray *subroutines_callees_first(Arena *arena, const Sequential *code) {
    int count = (int)code->subroutines->len;
    CallWalk walk = {.code = code,
                     .pointed_to = subroutines_pointed_to(arena, code),
                     .reached_at = NEW_ARRAY(arena, int, count + 1),
                     .stack = NEW_ARRAY(arena, int, count + 1),
                     .order = arena_list(arena)};
    for (int i = 0; i < count; i++)
        visit(&walk, i);
    return walk.order;
}
