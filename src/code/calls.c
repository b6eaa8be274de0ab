/* calls.c: the order of the call graph. */
#include "code/flow.h"

#include "base/digraph.h"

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

/* The nodes are the subroutines, and one more that stands for any call through a pointer. */
GPtrArray *subroutines_callees_first(Arena *arena, const Sequential *code) {
    int pointer = (int)code->subroutines->len;
    const bool *pointed_to = subroutines_pointed_to(arena, code);
    Digraph graph = digraph_new(arena, pointer + 1);
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        if (pointed_to[subroutine->index])
            digraph_add(&graph, pointer, subroutine->index);
        EACH_IN(CodeBlock, block, subroutine->blocks) {
            const Step *call = last_step(block);
            if (call->kind == STEP_CALL)
                digraph_add(&graph, subroutine->index,
                            call->inputs[0].kind == OPERAND_SUBROUTINE ? (int)call->inputs[0].value : pointer);
        }
    }
    Components components = digraph_components(&graph);
    GPtrArray *order = arena_list(arena);
    for (int i = 0; i <= pointer; i++)
        if (components.nodes[i] != pointer)
            g_ptr_array_add(order, code->subroutines->pdata[components.nodes[i]]);
    return order;
}
