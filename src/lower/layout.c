/* layout.c: drops blocks that only jump, and puts the rest in an order in which most run on into the next. */
#include "lower/lowering.h"

static CodeBlock *past_empty_blocks(CodeBlock *block, guint limit) {
    while (limit-- && block->steps->len == 1 && last_step(block)->kind == STEP_JUMP)
        block = last_step(block)->targets[0];
    return block;
}

/* Puts off guarded jumps, and then takes the latest whose target is still not placed. */
void order_code_blocks(Arena *arena, Subroutine *subroutine) {
    guint count = subroutine->blocks->len;
    bool *is_placed = NEW_ARRAY(arena, bool, count);
    GPtrArray *order = arena_list(arena), *waiting = arena_list(arena);
    g_ptr_array_add(waiting, subroutine->blocks->pdata[0]);
    while (waiting->len) {
        CodeBlock *block = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (is_placed[block->index])
            continue;
        is_placed[block->index] = true;
        g_ptr_array_add(order, block);
        EACH_IN(Step, step, block->steps)
            for (int i = step->target_count - 1; i >= 0; i--) {
                if (step->kind != STEP_SWITCH)
                    step->targets[i] = past_empty_blocks(step->targets[i], count);
                g_ptr_array_add(waiting, step->targets[i]);
            }
    }
    g_ptr_array_set_size(subroutine->blocks, 0);
    EACH_IN(CodeBlock, block, order) {
        block->index = (int)subroutine->blocks->len;
        g_ptr_array_add(subroutine->blocks, block);
    }
}
